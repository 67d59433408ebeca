"""`fewform run`."""

from pathlib import Path
from typing import Any

import click

from fewform.cli import options, wildcards
from fewform.cli.console import is_a_terminal, reporting, results, shows_colours
from fewform.cli.files import Files
from fewform.formats.names import (
    BINARY_FORMATS,
    DOCUMENT_FORMATS,
    OTHER_SPREADSHEETS,
    OUTPUT_FORMATS,
    extension_of,
    format_of,
    formats_holding,
)


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.FILE)
@click.option(
    "--also",
    multiple=True,
    type=options.FILE,
    metavar="MODEL",
    help="Another model for the same text. Repeatable.",
)
@click.option(
    "--format",
    type=options.choice(OUTPUT_FORMATS),
    help="By default as -o's extension says; else brackets for a parser, and text for the others.",
)
@click.option("-o", "--output", metavar="FILE", help="Write here, and not to standard output.")
@options.text_options
@options.cluster_option
@options.common_options
def run(
    model_path: str,
    files: tuple[str, ...],
    also: tuple[str, ...],
    format: str | None,
    output: str | None,
    quiet: bool,
    **given: Any,
) -> None:
    """Run MODEL on each FILE or folder, or on standard input.

    Raw text is split as the model's training text was, unless options say otherwise.
    """
    from fewform.formats.writing import Writer
    from fewform.model.base import Pipeline
    from fewform.model.running import written

    output = None if output == "-" else output
    # Bars would be drawn over results, or over what a person types.
    with reporting(quiet, bars=bool(output and files)):
        files = files or ("-",)
        if output:
            options.check_output(output, [model_path, *also, *files])
        pipeline = Pipeline(options.loaded(path, given) for path in (model_path, *also))
        if not format and extension_of(output or "") in (*OTHER_SPREADSHEETS, ".xlsm"):
            raise click.UsageError("a workbook is written as .xlsx. Give -o that extension.")
        format = format or format_of(output or "", "")
        writes_tags = format == "conllu" and "tags" in pipeline.layers
        texts = Files(given, files, used=["tag_column"] if writes_tags else []).text(files)
        if not format and output and Path(output).suffix == Path(files[0]).suffix:
            format = "toolbox" if texts[0].known_format == "toolbox" else ""
        format = format or ("brackets" if list(pipeline.layers) == ["trees"] else "text")
        if format not in (fitting := formats_holding(pipeline.layers.keys())):
            lost = [m for m in pipeline.models if m.LAYER not in OUTPUT_FORMATS.get(format, ())]
            hint = ", or leave out --also" if also else ""
            raise click.UsageError(
                f"a {lost[0].KIND} writes no {format}. "
                f"Pass --format, one of {', '.join(fitting)}{hint}."
            )
        if format in BINARY_FORMATS and not output and is_a_terminal():
            raise click.UsageError(f"{format} is no text to show. Name a file with -o.")
        coloured = format == "text" and not output and shows_colours()
        writer = Writer(format, pipeline.layers, coloured, given["tag_column"], len(files) > 1)
        if format in DOCUMENT_FORMATS and [text.known_format for text in texts] != [format]:
            raise click.UsageError(f"{format} output is a copy of the input: give one such file.")
        with results(output, coloured) as write, options.executor(given) as executor:
            for piece in written(pipeline, texts, writer, given["workers"], executor):
                write(piece)
