"""`fewform train`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from fewform.cli import options
from fewform.cli.console import note, reporting
from fewform.errors import InputError, warn
from fewform.estimator import Settings
from fewform.tag.settings import METHODS

if TYPE_CHECKING:
    from fewform.tag.tagger import Tagger


@click.group()
def train() -> None:
    """Train a model and save it."""


@train.command()
@click.argument("text", nargs=-1, type=options.FILE)
@click.option("--prototypes", type=options.FILE, help="Lines such as 'DET: the a an'.")
@click.option(
    "--labeled", multiple=True, type=options.FILE, help="Sentences with some or all labels."
)
@click.option("--dictionary", type=options.FILE, help="Lines of word<TAB>label label.")
@click.option(
    "--from", "start", metavar="MODEL", help="Reuse what it learnt from its text; TEXT is optional."
)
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
    labeled: tuple[str, ...],
    dictionary: str | None,
    start: str | None,
    output: str,
    extra_text: tuple[str, ...],
    changes: tuple[str, ...],
    quiet: bool,
    **given: Any,
) -> None:
    """Learn to label words from TEXT and a few prototypes a label.

    With -, or with neither TEXT nor --from, it reads standard input. With no prototypes, labels or
    dictionary it finds unnamed classes.
    """
    from fewform.formats.reading import TextFile
    from fewform.models import load
    from fewform.tag.tagger import Tagger

    if output == "-":
        raise click.BadParameter("a model needs a file name.", param_hint="-o")
    if start and extra_text and not text:
        raise click.UsageError("--text needs TEXT too: new text means learning anew.")
    with reporting(quiet):
        model = (load(start) if start else Tagger()).set_params(**options.model_settings(given))
        _apply(changes, model)
        text = text or (() if start else ("-",))
        options.check_output(output, [*text, *extra_text, *labeled, prototypes, dictionary])
        encoding = given["encoding"]
        # --input-format and --column describe TEXT, so labelled files go by their names.
        evidence: dict[str, Any] = {
            "prototypes": options.prototype_list(prototypes, given),
            "labeled": [
                TextFile(path, encoding=encoding, tag_column=given["tag_column"])
                for path in labeled
            ],
            "dictionary": None if dictionary is None else TextFile(dictionary, encoding=encoding),
        }
        if start:
            _warn_of_dropped_evidence(model, start, evidence)
        if text:
            texts = options.text_files(text, given)
            model.fit(texts, extra_text=options.text_files(extra_text, given), **evidence)
        else:
            model.relearn(**evidence)
        model.save(output)
        kind = (
            "labels" if any(evidence.values()) else "unnamed classes; `fewform suggest` shows them"
        )
        note(f"Wrote {output}: {len(model.model_.words):,} words, {len(model.labels_)} {kind}.")


def _apply(changes: Iterable[str], model: Settings) -> None:
    try:
        for change in changes:
            name, equals, value = change.partition("=")
            if not equals:
                raise InputError(f"expected KEY=VALUE, found {change!r}.")
            model.set_from_text(name.strip().replace("-", "_"), value)
        model.check()
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--set") from None


def _warn_of_dropped_evidence(model: "Tagger", path: str, evidence: dict[str, Any]) -> None:
    old = model.basis_.knowledge
    had = {
        "prototypes": old.prototypes.labels,
        "labeled": old.tallies.words,
        "dictionary": old.dictionary,
    }
    for name, content in had.items():
        if content and not evidence[name]:
            warn(f"was trained with --{name}, which --from does not carry over.", path)
