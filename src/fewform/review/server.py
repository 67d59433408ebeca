"""The review page's server. It listens on loopback, and answers its own page alone."""

import logging
import secrets
import socket
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from werkzeug.serving import BaseWSGIServer, make_server

from fewform.errors import InputError
from fewform.review.session import MOVED_ON, Session

HOST = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Flask would ask Windows' registry, and a browser runs no script that it calls plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_ELSEWHERE = "This address is no longer in use. Open the one that `fewform review` printed last."


def application(session: Session, secret: str) -> Flask:
    """Every address begins with `secret`, which other sites and other users cannot know."""
    app = Flask(__name__, static_folder=None)
    # A site whose own name is made to point at this machine is refused by that name.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=1_000_000)
    lock = Lock()
    actions: dict[str, tuple[Callable[..., None], dict[str, type]]] = {
        "answer": (session.answer, {"word": str, "label": str}),
        "correct": (session.correct, {"marks": list}),
        "skip": (session.skip, {}),
        "undo": (session.undo, {}),
        "prefer": (session.prefer, {"kind": str}),
        "open-word": (session.open_word, {"word": str}),
        "open-sentence": (session.open_sentence, {"number": int, "position": int}),
    }

    def given(fields: dict[str, type]) -> list[Any]:
        body = request.get_json()
        if not isinstance(body, dict) or any(type(body.get(f)) is not t for f, t in fields.items()):
            abort(400)
        return [body[field] for field in fields]

    @app.errorhandler(InputError)
    def explain(error: InputError) -> Response:
        with lock:
            return jsonify(session.state() | {"error": str(error)})

    @app.errorhandler(404)
    def point_elsewhere(error: Exception) -> Response:
        return Response(_ELSEWHERE, 404, mimetype="text/plain")

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get(f"/{secret}/")
    @app.get(f"/{secret}/static/<name>")
    def file(name: str = "review.html") -> Response:
        kind = _TYPES.get(Path(name).suffix) or abort(404)
        return send_from_directory("static", name, mimetype=kind)

    @app.get(f"/{secret}/state")
    def state() -> Response:
        with lock:
            return jsonify(session.state())

    @app.post(f"/{secret}/search")
    def search() -> Response:
        (query,) = given({"query": str})
        with lock:
            return jsonify(session.search(query))

    @app.post(f"/{secret}/save")
    def save() -> Response:
        given({})
        session.settle()  # Outside the lock, so that the user can go on meanwhile.
        with lock:
            session.save()
            return jsonify(session.state())

    @app.post(f"/{secret}/<name>")
    def act(name: str) -> Response:
        action, fields = actions.get(name) or abort(404)
        turn, *arguments = given({"turn": int, **fields})
        with lock:
            if turn != session.turn:
                raise InputError(MOVED_ON)
            action(*arguments)
            return jsonify(session.state())

    return app


def server_for(session: Session, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is listening but not yet serving, and its page's address."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    secret = secrets.token_urlsafe(16)
    try:
        with socket.create_server((HOST, port)) as listener:
            app = application(session, secret)
            server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
            return server, f"http://{HOST}:{listener.getsockname()[1]}/{secret}/"
    except OSError as error:
        # `os.strerror` does not know the numbers of Windows' sockets.
        cause = str(error.strerror).partition(" (while")[0].rstrip(".")
        raise InputError(f"cannot listen on port {port}: {cause}. Pass another --port.") from None
