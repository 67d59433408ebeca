"""The command line. It only parses arguments and prints; heavy imports wait for a command."""

import atexit
import gc
from typing import Any

import click

from fewform.cli import console
from fewform.cli.align import align
from fewform.cli.explain import explain
from fewform.cli.export import export
from fewform.cli.morphs import morphs
from fewform.cli.report import report
from fewform.cli.review import review
from fewform.cli.run import run
from fewform.cli.score import score
from fewform.cli.suggest import suggest
from fewform.cli.train import train
from fewform.runtime import accelerate


class _Program(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        console.prepare()
        # Click would also expand what is no file, such as the `*` of --word-characters.
        return super().main(*arguments, **options, windows_expand_args=False)


@click.group(
    cls=_Program,
    commands=[train, run, score, suggest, explain, review, report, morphs, align, export],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="fewform")
def main() -> None:
    """Learn the structure of language from raw text and a few example words.

    \b
    fewform train tagger book.txt --prototypes english.txt -o english.model
    fewform run english.model letter.txt
    """
    # A command makes many small lists and almost no cycles, so the collector mostly wastes time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    accelerate.limit_process()
