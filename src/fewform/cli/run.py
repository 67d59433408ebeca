"""`fewform run`."""

import os
import sys
from typing import Any

import click

from fewform import progress
from fewform.cli import options
from fewform.cli.console import reporting, results
from fewform.formats.names import OUTPUT_FORMATS, format_of


@click.command()
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.FILE)
@click.option(
    "--format",
    type=options.choice(OUTPUT_FORMATS),
    help="By default as -o's extension says, or text.",
)
@click.option("-o", "--output", metavar="FILE", help="Write here, and not to standard output.")
@options.text_options
@options.common_options
def run(
    model_path: str,
    files: tuple[str, ...],
    format: str | None,
    output: str | None,
    quiet: bool,
    **given: Any,
) -> None:
    """Label each FILE, or standard input, with MODEL.

    Raw text is split as the model's training text was, unless options say otherwise.
    """
    output = None if output == "-" else output
    format = format or format_of(output or "")
    if format not in OUTPUT_FORMATS:
        choices = ", ".join(OUTPUT_FORMATS)
        raise click.UsageError(f"a tagger writes no {format}. Pass --format, one of {choices}.")

    from fewform.formats.writing import renderer

    on_screen = not output and sys.stdout.isatty()
    # Bars would be drawn over results, or over what a person types.
    with reporting(quiet, bars=bool(output and files)):
        files = files or ("-",)
        if output:
            options.check_output(output, [model_path, *files])
        model = options.loaded(model_path, given)
        coloured = on_screen and not os.environ.get("NO_COLOR")
        render = renderer(format, model.labels_, coloured, given["tag_column"])
        with results(output) as write, progress.step("Tagging tokens") as advance:
            for batch in model.tag_batches(options.text_files(files, given)):
                write("".join(map(render, batch)))
                advance(sum(map(len, batch)))
