"""`fewform review`."""

from typing import Any

import click
from click.core import ParameterSource

from fewform.cli import options, wildcards
from fewform.cli.console import is_a_terminal, note, reporting, results
from fewform.cli.files import Files
from fewform.runtime.shell import command_line


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.option(
    "--text", multiple=True, required=True, type=options.FILE, help="Where examples come from."
)
@click.option(
    "--prototypes",
    required=True,
    type=click.Path(readable=False),
    help="The list that answers are saved to. It need not exist yet.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.text_options
@options.common_options
def review(
    model_path: str,
    text: tuple[str, ...],
    prototypes: str,
    port: int,
    no_browser: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Label suggested words in a local page, one key at a time. Ctrl-C ends it."""
    import webbrowser

    from fewform.model.base import Refinable
    from fewform.review.listfile import ListFile
    from fewform.review.server import server_for
    from fewform.review.session import Session

    if prototypes == "-":
        raise click.BadParameter("answers need a file name.", param_hint="--prototypes")
    with reporting(quiet, bars=False):
        options.check_output(prototypes, [model_path, *text])
        model = options.loaded(model_path, given, Refinable)
        files = Files(given, text, [prototypes])
        listed = ListFile(prototypes, files.encoding(prototypes))
        session = Session(model, files.text(text), listed)
        server, address = server_for(session, port)
        with results() as write:
            write(address + "\n")
        note("Open that address to review. Ctrl-C ends it.")
        if is_a_terminal() and not no_browser:
            webbrowser.open(address)
        server.serve_forever()  # It returns on Ctrl-C.
        if session.answers:
            command = ["--from", model_path, "--prototypes", prototypes, "-o", model_path]
            if model.KIND == "fields":
                command = [*(text if session.has_whole_text else ["TEXT"]), *command]
                command += _as_typed(given)
            elif listed.encoding != "utf-8":
                command += "--encoding", f"{prototypes}={listed.encoding}"
            note(
                f"Your answers are in {prototypes}. To put them in the model:\n"
                f"  fewform train {model.KIND} {command_line(command)}"
            )
            if not session.has_whole_text:
                note("TEXT is the whole text that it was trained on.")


def _as_typed(given: dict[str, Any]) -> list[str]:
    """Those of these options that the command line had."""
    context, words = click.get_current_context(), []
    for option in context.command.params:
        name = str(option.name)
        if name in given and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            for value in given[name] if option.multiple else [given[name]]:
                words.append(option.opts[0] if value is True else f"{option.opts[0]}={value}")
    return words
