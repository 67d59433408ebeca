"""`fewform score`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from fewform.cli import options
from fewform.cli.console import reporting, results

if TYPE_CHECKING:
    from fewform.score.tags import TagScores


@click.command()
@click.argument("gold", type=options.FILE)
@click.argument("predicted", type=options.FILE)
@click.option("--task", type=options.choice(["tags"]), default="tags", show_default=True)
@click.option(
    "--prototypes", type=options.FILE, help="Also score the tokens that it does not list."
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object, with shares from 0 to 1."
)
@options.file_options
@options.common_options
def score(
    gold: str, predicted: str, prototypes: str | None, as_json: bool, quiet: bool, **given: Any
) -> None:
    """Compare the labels in PREDICTED with those in GOLD.

    Each is TSV, CoNLL-U or JSON Lines, and they hold the same tokens. A file whose name does not
    say, such as - for standard input, is taken for TSV.
    """
    if gold == predicted == "-":
        raise click.UsageError("only one of the two files can be standard input.")

    import json
    from dataclasses import asdict

    from fewform.formats.readable import printable
    from fewform.score.tags import score_tags

    with reporting(quiet, bars=False), results() as write:
        gold_file, predicted_file = (
            f.with_labels() for f in options.text_files([gold, predicted], given)
        )
        scores = score_tags(gold_file, predicted_file, options.prototype_list(prototypes, given))
        write(
            (json.dumps(asdict(scores)) if as_json else printable("\n".join(_table(scores)))) + "\n"
        )


def _table(scores: "TagScores") -> Iterator[str]:
    yield f"{'accuracy':24}{scores.accuracy:7.2%}  of {scores.tokens:,} tokens"
    if scores.non_prototype_accuracy is not None:
        share, tokens = scores.non_prototype_accuracy, scores.non_prototype_tokens
        yield f"{'non-prototype accuracy':24}{share:7.2%}  of {tokens:,} tokens"
    yield f"{'many-to-one':24}{scores.many_to_one:7.2%}"
    yield f"{'one-to-one':24}{scores.one_to_one:7.2%}"
    width = max(len("label"), *map(len, scores.labels))
    yield f"\n{'label':{width}}  precision   recall       F1       gold  predicted"
    for name, row in sorted(scores.labels.items(), key=lambda entry: -entry[1].gold):
        shares = f"{row.precision:11.2%}{row.recall:9.2%}{row.f1:9.2%}"
        yield f"{name:{width}}{shares}{row.gold:11,}{row.predicted:11,}"
