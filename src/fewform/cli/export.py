"""`fewform export`."""

from typing import Any

import click

import fewform
from fewform.cli import options, wildcards
from fewform.cli.console import reporting, results


@click.command(cls=wildcards.Command)
@click.argument("model_path", metavar="MODEL", type=options.FILE)
@click.option("-o", "--output", required=True, metavar="FILE", help="Such as tokenizer.json.")
@options.common_options
def export(model_path: str, output: str, quiet: bool, **given: Any) -> None:
    """Write a segmenter as a file that Hugging Face's tokenizers loads alone."""
    from fewform.integrations.tokenizers import to_tokenizer

    with reporting(quiet, bars=False):
        options.check_output(output, [model_path])
        tokenizer = to_tokenizer(options.loaded(model_path, given, fewform.Segmenter))
        with results(output) as write:
            write(tokenizer.to_str(pretty=True))
