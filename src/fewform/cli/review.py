"""`fewform review`."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import fewform
from fewform.cli import options, wildcards
from fewform.cli.console import is_a_terminal, note, reporting, results
from fewform.cli.files import Files
from fewform.errors import InputWarning, warn
from fewform.formats.folders import files_in
from fewform.formats.names import format_of
from fewform.runtime.shell import command_line

if TYPE_CHECKING:
    from fewform.review.session import Session

_CLASSES = {"tagger": "Tagger", "fields": "FieldExtractor", "segmenter": "Segmenter"}
_WRITTEN = click.Path(readable=False)


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="[MODEL]", type=options.FILE, required=False)
@click.option("--text", multiple=True, type=options.FILE, help="The text to correct. Repeatable.")
@click.option(
    "--kind",
    type=options.choice(_CLASSES),
    help="What to build with no MODEL; by default a tagger.",
)
@click.option(
    "--prototypes", type=_WRITTEN, help="The list that words are saved to. It need not exist yet."
)
@click.option("--corrections", type=_WRITTEN, help="The .jsonl file that sentences are saved to.")
@click.option(
    "--labeled",
    multiple=True,
    type=options.FILE,
    help="Labelled files that MODEL learnt from. They are only read. Repeatable.",
)
@click.option("-o", "--output", metavar="MODEL", help="Where Save writes; by default to MODEL.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="By default any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.text_options
@options.common_options
def review(
    model_path: str | None,
    text: tuple[str, ...],
    kind: str | None,
    prototypes: str | None,
    corrections: str | None,
    labeled: tuple[str, ...],
    output: str | None,
    port: int,
    no_browser: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Correct words, sentences and records in a local page, and save the better model.

    With a text and no MODEL, it first builds one. Ctrl-C ends it.
    """
    import webbrowser

    from fewform.model.base import Refinable
    from fewform.review.listfile import ListFile
    from fewform.review.server import server_for
    from fewform.review.session import Session
    from fewform.review.work import Work

    if model_path and not text and not wildcards.is_model(model_path):
        text, model_path = tuple(files_in(model_path)), None
    if not text:
        raise click.UsageError("give the text to correct, with --text.")
    if kind and model_path:
        raise click.UsageError("--kind is for a review with no MODEL. Leave one of them out.")
    if not model_path and "-" in text:
        raise click.UsageError("with no MODEL the text is read twice, so it must be a file.")
    kind = kind or "tagger"
    output = output or model_path or f"{Path(text[0]).stem}.{kind}.model"
    with reporting(quiet, bars=False):
        prototypes, corrections = _places(output, prototypes, corrections)
        labeled = tuple(k for k in labeled if os.path.realpath(k) != os.path.realpath(corrections))
        model: Any = model_path and options.loaded(model_path, given, Refinable)
        options.check_output(output, [*text, *labeled])
        for path in prototypes, corrections:
            options.check_output(path, [model_path, *text, *labeled])
        used = () if model_path else ("unit", "word_characters")
        files = Files(given, text, [prototypes, *labeled], used=used)
        listed = ListFile(prototypes, files.encoding(prototypes))
        if not model_path:
            note(f"Building a model of the kind {kind}. --kind picks another.")
            model = getattr(fewform, _CLASSES[kind])(**options.model_settings(given))
            model.fit(files.text(text), prototypes=listed.parse(listed.lines()))
        if labeled and model.LAYER == "morphs":
            raise click.UsageError("a segmenter holds its labelled words. Leave out --labeled.")
        work = Work(Path(output), Path(corrections), list(filter(None, map(files.named, labeled))))
        session = Session(model, files.text(text), listed, work)
        for notice in session.notices:
            warn(notice)
        server, address = server_for(session, port)
        with results() as write:
            write(address + "\n")
        note("Open that address to review. Ctrl-C ends it.")
        if is_a_terminal() and not no_browser:
            webbrowser.open(address)
        # The first relearning has given the warnings that every other would repeat.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            server.serve_forever()  # It returns on Ctrl-C.
        if session.is_saved:
            note(f"The model is saved in {output}.")
        elif session.answers:
            _say_how_to_save(session, model_path, text, given)


def _places(model: str, prototypes: str | None, corrections: str | None) -> tuple[str, str]:
    """By default they are beside the model, or beside the list if that folder is read-only."""
    from fewform.review.work import CORRECTIONS, LIST, beside

    if "-" in (model, prototypes, corrections):
        raise click.UsageError("the model and the answers need file names.")
    if corrections and format_of(corrections) != "jsonl":
        raise click.BadParameter("its name must end in .jsonl.", param_hint="--corrections")
    home = Path(model).with_name(Path(model).name or "_")
    if prototypes and not os.access(home.parent, os.W_OK):
        home = Path(prototypes).parent / home.name
    found = prototypes or str(beside(home, LIST)), corrections or str(beside(home, CORRECTIONS))
    if len(set(map(os.path.realpath, [model, *found]))) < 3:
        raise click.UsageError("the model, the list and the corrections need a name each.")
    return found


def _say_how_to_save(
    session: "Session", start: str | None, text: tuple[str, ...], given: dict[str, Any]
) -> None:
    listed, kind = session.listed, session.model.KIND
    labelled = [str(file.path) for file in session.labelled_files() or ()]
    command = ["--from", start] if start else []
    if Path(listed.path).exists() and listed.parse(listed.lines()).labels:
        command += "--prototypes", os.fspath(listed.path)
    command += [word for path in labelled for word in ("--labeled", path)]
    command += "-o", str(session.work.model)
    if kind == "fields" or not start:
        command = [*(text if session.has_whole_text else ["TEXT"]), *command, *_as_typed(given)]
    else:
        if listed.encoding != "utf-8":
            command += "--encoding", f"{listed.path}={listed.encoding}"
        if any(format_of(path) == "conllu" for path in labelled):
            command += _as_typed({"tag_column": given["tag_column"]})
    note(
        "Your answers are kept, but the model is not saved. Review again and press Save, or run:\n"
        f"  fewform train {'tagger' if labelled and kind == 'bilingual' else kind} "
        + command_line(command)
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
