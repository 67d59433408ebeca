"""The review page's server. It listens on loopback, and answers its own page alone."""

import logging
import secrets
import socket
from collections.abc import Callable
from threading import Lock

from flask import Flask, Response, abort, jsonify, request, send_from_directory
from werkzeug.serving import BaseWSGIServer, make_server

from fewform.errors import InputError
from fewform.review.session import Session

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
_FILES = {"review.html": "text/html", "review.css": "text/css", "review.js": "text/javascript"}


def application(session: Session, secret: str) -> Flask:
    """Every address begins with `secret`, which other sites and other users cannot know."""
    app = Flask(__name__, static_folder=None)
    # A site whose own name is made to point at this machine is refused by that name.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=1_000_000)
    lock = Lock()
    actions: dict[str, tuple[Callable[..., None], tuple[str, ...]]] = {
        "answer": (session.answer, ("word", "label")),
        "skip": (session.skip, ("word",)),
        "undo": (session.undo, ()),
    }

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
        return send_from_directory("static", name, mimetype=_FILES.get(name) or abort(404))

    @app.get(f"/{secret}/state")
    def state() -> Response:
        with lock:
            return jsonify(session.state())

    @app.post(f"/{secret}/<any(answer, skip, undo):name>")
    def act(name: str) -> Response:
        action, fields = actions[name]
        given = request.get_json()
        if not isinstance(given, dict) or not all(isinstance(given.get(f), str) for f in fields):
            abort(400)
        with lock:
            try:
                action(*(given[field] for field in fields))
            except InputError as error:
                return jsonify(session.state() | {"error": str(error)})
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
