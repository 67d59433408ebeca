"""`fewform suggest`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results
from fewform.cli.files import Files
from fewform.errors import warn

if TYPE_CHECKING:
    from fewform.data.advice import Pick, Suggestion

_DOUBTS_SHOWN = 10


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.option(
    "--text", multiple=True, type=options.FILE, help="Where examples come from. Repeatable."
)
@click.option(
    "-n", "wanted", type=click.IntRange(0), default=25, show_default=True, help="How many."
)
@click.option("--sentences", is_flag=True, help="List sentences or records of --text, not words.")
@click.option("--format", type=options.choice(["text", "tsv"]), default="text", show_default=True)
@options.text_options
@options.common_options
def suggest(
    model_path: str,
    text: tuple[str, ...],
    wanted: int,
    sentences: bool,
    format: str,
    quiet: bool,
    **given: Any,
) -> None:
    """List the words whose labels would help MODEL most, and warn of doubtful prototypes.

    For a model that was trained with no labels, it lists groups of words to name.
    """
    from fewform.formats.formulas import escaped_tokens
    from fewform.formats.readable import printable
    from fewform.model.base import Refinable

    if sentences and not text:
        raise click.UsageError("--sentences needs --text, to choose from.")
    with reporting(quiet, bars=False), results() as write:
        model = options.loaded(model_path, given, Refinable)
        if sentences:
            picks = model.suggest_sentences(Files(given, text).text(text), wanted)
            write(_pick_rows(picks) if format == "tsv" else _pick_lines(picks, model.labels_))
            return
        found = model.suggest(wanted, Files(given, text).text(text) or None)
        if format == "tsv":
            write(escaped_tokens("".join(map(_row, found))))
        else:
            is_unnamed = model.LAYER != "morphs" and not model.knowledge_.labels()
            lines = _groups(found) if is_unnamed else _questions(found)
            write("".join(printable(line) + "\n" for line in lines))
        for doubt in model.doubts()[:_DOUBTS_SHOWN]:
            warn(
                f"{doubt.word!r} is listed under {doubt.label}, but is used like {doubt.resembles}."
            )


def _pick_rows(picks: list["Pick"]) -> str:
    from fewform.formats.formulas import escaped_tokens

    rows = (f"{number}\t{doubt}\t{' '.join(own.text.split())}\n" for number, own, doubt in picks)
    return escaped_tokens("".join(rows))


def _pick_lines(picks: list["Pick"], labels: list[str]) -> str:
    from fewform.formats.readable import bracketed, endings, tagged

    lines = []
    for number, own, _ in picks:
        is_tagged = own.fields is None
        shown = tagged(own, endings(labels, False)) if is_tagged else bracketed(own, labels, False)
        lines.append(f"{number}  {shown.rstrip()}\n")
    return "".join(lines)


def _row(found: "Suggestion") -> str:
    cells = [found.word, found.guess, found.confidence, found.count, " ".join(found.similar)]
    return "\t".join(map(str, [*cells, *found.examples])) + "\n"


def _questions(found: list["Suggestion"]) -> Iterator[str]:
    for one in found:
        like = f", like {' '.join(one.similar)}" if one.similar else ""
        yield f"{one.word}  {one.guess}? {one.confidence:.0%} sure, seen {one.count:,}×{like}"
        yield from (f"    {example}" for example in one.examples)


def _groups(found: list["Suggestion"]) -> Iterator[str]:
    yield "# Name the groups that make sense, remove the words that do not fit, and train on this."
    firsts = {one.guess: one for one in reversed(found)}
    for one in found:
        if firsts[one.guess] is one:
            yield f"{one.guess}: {' '.join([one.word, *one.similar])}"
            yield from (f"#   {example}" for example in one.examples)
