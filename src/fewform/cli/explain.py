"""`fewform explain`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results
from fewform.cli.files import Files
from fewform.errors import InputError

if TYPE_CHECKING:
    from fewform.data.advice import Explanation


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.FILE)
@click.option("--word", "words", multiple=True, help="Explain only this word's tokens. Repeatable.")
@click.option(
    "-n", "wanted", type=click.IntRange(1), default=25, show_default=True, help="The most tokens."
)
@options.text_options
@options.common_options
def explain(
    model_path: str,
    files: tuple[str, ...],
    words: tuple[str, ...],
    wanted: int,
    quiet: bool,
    **given: Any,
) -> None:
    """Say why MODEL gives the tokens of each FILE, or standard input, their labels."""
    from itertools import islice

    from fewform.data.contexts import context_of
    from fewform.data.forms import canonical
    from fewform.formats.readable import printable

    with reporting(quiet, bars=False), results() as write:
        model, asked = options.loaded(model_path, given), set(map(canonical, words))
        if not hasattr(model, "explain"):
            raise InputError("only taggers and field extractors explain themselves.", model_path)
        texts = Files(given, files or ["-"]).text(files or ["-"])
        tokens = (
            (sentence, position)
            for sentence in model.annotate(texts)
            for position, word in enumerate(sentence.words)
            if not asked or canonical(word) in asked
        )
        for sentence, position in islice(tokens, wanted):
            context = context_of(sentence, sentence.starts(), position)
            write(
                printable("\n".join([str(context), *_lines(model.explain(sentence, position))]))
                + "\n\n"
            )
            words = ()
        if words:
            raise InputError(f"the text has no token {words[0]!r}. Check its case and spelling.")


def _lines(why: "Explanation") -> Iterator[str]:
    rather = f", rather than {why.runner_up}" if why.runner_up else ""
    yield f"  {why.label}, {why.confidence:.0%} sure{rather}" + (
        f": {why.limit}" if why.limit else ""
    )
    yield from (f"  {reason.weight:+6.2f}  {reason.cause}" for reason in why.reasons)
    if why.prototypes:
        yield "  It is like " + ", ".join(
            f"{p.word} ({p.label}, {p.weight:+.2f})" for p in why.prototypes
        )
