"""`fewform align`."""

from typing import Any

import click

import fewform
from fewform.bilingual.settings import SYMMETRISATIONS
from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results
from fewform.cli.files import Files, refuse


@click.command(cls=wildcards.Command)
@click.argument("source", type=options.FILE, default="-")
@click.argument("target", type=options.FILE, required=False)
@click.option("-o", "--output", metavar="FILE", help="Write here, and not to standard output.")
@click.option(
    "--symmetrise",
    "--symmetrize",
    type=options.choice(SYMMETRISATIONS),
    default=SYMMETRISATIONS[0],
    show_default=True,
    help="How the two directions are joined.",
)
@click.option("--tokenized", is_flag=True, hidden=True)
@options.file_options
@options.cluster_option
@options.common_options
def align(
    source: str, target: str | None, output: str | None, symmetrise: str, quiet: bool, **given: Any
) -> None:
    """Link the words of SOURCE and TARGET, and print a line such as `0-0 1-2` for each pair.

    Without TARGET, SOURCE has lines of `source ||| target`. Plain text is split at spaces only.
    """
    from fewform.formats.links import render

    if source == target == "-":
        raise click.UsageError("only one of the two files can be standard input.")
    with reporting(quiet):
        if output not in (None, "-"):
            options.check_output(str(output), [source, target])
        refuse(given, "tag_column", "a command that reads or writes tags")
        paths = [source, target] if target else [source]
        files = Files(given, paths).text(paths)
        how = {"symmetrise": symmetrise, "workers": given["workers"]}
        with options.executor(given) as executor:
            links = fewform.align(*files, **how, executor=executor)
        with results(output) as write:
            write("".join(map(render, links)))
