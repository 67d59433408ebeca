"""`fewform morphs`."""

from typing import Any

import click

import fewform
from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results
from fewform.data.morphs import KINDS


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.option("--kind", type=options.choice(KINDS), help="Only morphs of this kind.")
@click.option(
    "-n", "wanted", type=click.IntRange(1), default=25, show_default=True, help="Of each kind."
)
@options.common_options
def morphs(model_path: str, kind: str | None, wanted: int, quiet: bool, **given: Any) -> None:
    """List a segmenter's commonest morphs: kind, morph, number of words, and examples."""
    from fewform.formats.formulas import escaped_tokens
    from fewform.formats.readable import printable

    with reporting(quiet, bars=False), results() as write:
        found = options.loaded(model_path, given, fewform.Segmenter).morphs()
        for name in [kind] if kind else KINDS:
            for morph in [morph for morph in found if morph.kind == name][:wanted]:
                row = f"{name}\t{morph.text}\t{morph.words}\t{' '.join(morph.examples)}\n"
                write(escaped_tokens(printable(row)))
