"""`fewform train`."""

import logging
from typing import Any

import click

from fewform.cli import options
from fewform.cli.console import reporting
from fewform.errors import InputError
from fewform.tag.settings import METHODS


@click.group()
def train() -> None:
    """Train a model and save it."""


@train.command()
@click.argument("text", nargs=-1, type=options.FILE)
@click.option("--prototypes", type=options.FILE, help="Lines such as 'DET: the a an'.")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option(
    "--method", type=options.choice(METHODS), help="By default spread; mrf is the paper's."
)
@click.option(
    "--text",
    "extra_text",
    multiple=True,
    type=options.FILE,
    help="More text, which mrf uses only to compare words. Repeatable.",
)
@click.option(
    "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change any setting. Repeatable."
)
@options.text_options
@options.common_options
def tagger(
    text: tuple[str, ...],
    prototypes: str | None,
    output: str,
    extra_text: tuple[str, ...],
    changes: tuple[str, ...],
    quiet: bool,
    **given: Any,
) -> None:
    """Learn to label words from TEXT and a few prototypes a label.

    With no TEXT, or with -, it reads standard input. With no prototypes it finds unnamed classes.
    """
    from fewform.formats import prototypes as prototype_format
    from fewform.tag.tagger import Tagger

    model = Tagger(**options.model_settings(given))
    try:
        for change in changes:
            name, equals, value = change.partition("=")
            if not equals:
                raise InputError(f"expected KEY=VALUE, found {change!r}.")
            model.set_from_text(name.strip().replace("-", "_"), value)
        model.check()
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--set") from None
    if output == "-":
        raise click.BadParameter("a model needs a file name.", param_hint="-o")

    with reporting(quiet):
        text = text or ("-",)
        options.check_output(output, [*text, *extra_text, prototypes])
        model.fit(
            options.text_files(text, given),
            prototypes=None
            if prototypes is None
            else prototype_format.load(prototypes, given["encoding"]),
            extra_text=options.text_files(extra_text, given),
        )
        model.save(output)
        kind = "labels" if prototypes else "unnamed classes (name labels with --prototypes)"
        logging.getLogger("fewform").info(
            f"Wrote {output}: {len(model.model_.words):,} words, {len(model.labels_)} {kind}."
        )
