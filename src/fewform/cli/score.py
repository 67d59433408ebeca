"""`fewform score`."""

from collections.abc import Iterator, Mapping
from typing import Any

import click

import fewform
from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results
from fewform.cli.files import Files, refuse
from fewform.formats.names import TABLE_FORMATS, format_of

_TASKS = "tags", "fields", "morphs", "links", "trees"
_USUAL_TASKS = {
    "brackets": "trees",
    "links": "links",
    **dict.fromkeys(["bio", "conll", *TABLE_FORMATS], "fields"),
}


@click.command(cls=wildcards.Command)
@click.argument("gold", type=options.FILE)
@click.argument("predicted", type=options.FILE)
@click.option(
    "--task", type=options.choice(_TASKS), help="By default as GOLD's extension says, or tags."
)
@click.option(
    "--prototypes", type=options.FILE, help="Also score the tokens that it does not list."
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, with shares from 0 to 1."
)
@options.file_options
@options.common_options
def score(
    gold: str,
    predicted: str,
    task: str | None,
    prototypes: str | None,
    as_json: bool,
    quiet: bool,
    **given: Any,
) -> None:
    """Compare PREDICTED with GOLD. Both hold the same text, and one may be - for standard input.

    Tags and fields are TSV, CoNLL or JSON, and fields may be a table. A file whose name
    does not say is taken for TSV.
    """
    task = task or _USUAL_TASKS.get(format_of(gold), "tags")
    if gold == predicted == "-":
        raise click.UsageError("only one of the two files can be standard input.")
    if prototypes and task not in ("tags", "fields"):
        raise click.UsageError("--prototypes is for tags and fields.")
    if task == "links":
        refuse(given, "input_format", "another task, since links have formats of their own")

    import json
    from dataclasses import asdict, replace

    from fewform.formats.readable import printable

    with reporting(quiet, bars=False), results() as write:
        files = Files(given, [gold], [predicted, prototypes])
        # What fewform wrote is UTF-8, but on a pipe only --input-format can tell its format.
        guesses = files.named(predicted)
        assert guesses
        if format_of(predicted) != "xlsx":
            guesses = replace(guesses, format=given["input_format"])
        arguments: list[Any] = [*files.text([gold]), guesses]
        if task == "tags":
            arguments = [file.with_labels() for file in arguments]
        if task in ("tags", "fields"):
            arguments.append(files.prototypes(prototypes))
        scores = asdict(getattr(fewform, f"score_{task}")(*arguments))
        write((json.dumps(scores) if as_json else printable("\n".join(_lines(scores)))) + "\n")


def _lines(scores: Mapping[str, Any]) -> Iterator[str]:
    """Shares are the floats, and counts the integers."""
    for name, value in sorted(scores.items(), key=lambda entry: isinstance(entry[1], int)):
        title = name.replace("_", " ").replace("f1", "F1")
        if isinstance(value, float | int):
            yield f"{title:24}" + (f"{value:9.2%}" if isinstance(value, float) else f"{value:9,}")
    for name, rows in scores.items():
        if isinstance(rows, dict):
            width = max(map(len, [name, *rows]))
            yield f"\n{name:{width}}  precision   recall       F1       gold  predicted"
            for label, row in sorted(rows.items(), key=lambda entry: -entry[1]["gold"]):
                shares = f"{row['precision']:11.2%}{row['recall']:9.2%}{row['f1']:9.2%}"
                yield f"{label:{width}}{shares}{row['gold']:11,}{row['predicted']:11,}"
