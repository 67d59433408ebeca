"""`fewform train`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

import fewform
from fewform.cli import options
from fewform.cli.console import note, reporting
from fewform.errors import InputError, warn
from fewform.estimator import Settings
from fewform.fields import settings as field_settings
from fewform.segment import settings as segmenter_settings
from fewform.tag import settings as tagger_settings

if TYPE_CHECKING:
    from fewform.formats.reading import TextFile


@click.group()
def train() -> None:
    """Train a model and save it."""


def _command(methods: tuple[str, ...]) -> Callable[[Callable[..., None]], click.Command]:
    """With the options that all kinds of model share."""
    shared = options.together(
        click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write."),
        click.option("--method", type=options.choice(methods), help=f"By default {methods[0]}."),
        click.option(
            "--from",
            "start",
            metavar="MODEL",
            help="Reuse its settings, and what it learnt without evidence.",
        ),
        click.option(
            "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Any setting. Repeatable."
        ),
        options.text_options,
        options.common_options,
    )

    def register(function: Callable[..., None]) -> click.Command:
        command = train.command()(function)
        shared(command)
        return command

    return register


_text = click.argument("text", nargs=-1, type=options.FILE)
_extra_text = click.option(
    "--text",
    "extra_text",
    multiple=True,
    type=options.FILE,
    help="More text, which mrf uses only to compare words. Repeatable.",
)


def _evidence(prototypes: str, labeled: str) -> Callable[[Any], Any]:
    return options.together(
        click.option("--prototypes", type=options.FILE, help=f"Lines such as '{prototypes}'."),
        click.option("--labeled", multiple=True, type=options.FILE, help=labeled + " Repeatable."),
    )


@_command(tagger_settings.METHODS)
@_text
@_evidence("DET: the a an", "Sentences with some or all labels.")
@click.option("--dictionary", type=options.FILE, help="Lines of word<TAB>label label.")
@_extra_text
def tagger(
    text: tuple[str, ...], dictionary: str | None, extra_text: tuple[str, ...], **given: Any
) -> None:
    """Learn to label words from TEXT and a few prototypes a label.

    With -, or with neither TEXT nor --from, it reads standard input. With no prototypes, labels or
    dictionary it finds unnamed classes.
    """
    if given["start"] and extra_text and not text:
        raise click.UsageError("--text needs TEXT too: new text means learning anew.")
    text = text or (() if given["start"] else ("-",))
    with _training("Tagger", [*text, *extra_text, dictionary], given) as (model, executor):
        evidence = _given_evidence(given) | {"dictionary": _named_file(dictionary, given)}
        if given["start"]:
            old = model.knowledge_
            had = old.prototypes.labels, model.has_labels, old.dictionary
            _warn_of_dropped_evidence(given["start"], evidence, had)
        if text:
            texts, more = (options.text_files(paths, given) for paths in (text, extra_text))
            model.fit(texts, extra_text=more, executor=executor, **evidence)
        else:
            model.relearn(**evidence)


@_command(field_settings.METHODS)
@_text
@_evidence("RENT: rent deposit", "Records with their fields, such as corrected output.")
@_extra_text
def fields(text: tuple[str, ...], extra_text: tuple[str, ...], **given: Any) -> None:
    """Learn to extract fields from the records of TEXT, or of standard input."""
    if given["start"] and not text:
        raise click.UsageError("a field extractor keeps no records, so --from needs TEXT too.")
    with _training("FieldExtractor", [*(text or "-"), *extra_text], given) as (model, executor):
        texts, more = (options.text_files(paths, given) for paths in (text or "-", extra_text))
        model.fit(texts, extra_text=more, executor=executor, **_given_evidence(given))


@_command(segmenter_settings.METHODS)
@click.argument("words", nargs=-1, type=options.FILE)
@_evidence("suffix: ed ing", "Lines of word<TAB>morph morph.")
def segmenter(words: tuple[str, ...], **given: Any) -> None:
    """Learn to split words into morphs. WORDS is running text, or lines of `count word`.

    With -, or with neither WORDS nor --from, it reads standard input.
    """
    words = words or (() if given["start"] else ("-",))
    with _training("Segmenter", words, given) as (model, _):
        evidence = _given_evidence(given)
        if given["start"]:
            had = model.knowledge_.prototypes.labels, model.has_labels
            _warn_of_dropped_evidence(given["start"], evidence, had)
        if words:
            model.fit(options.text_files(words, given), **evidence)
        else:
            model.relearn(**evidence)


@contextmanager
def _training(
    kind: str, inputs: Iterable[str | None], given: dict[str, Any]
) -> Iterator[tuple[Any, Any]]:
    """A model with the given settings, and an executor if any. The model is saved afterwards."""
    output, start = given["output"], given["start"]
    if output == "-":
        raise click.BadParameter("a model needs a file name.", param_hint="-o")
    with reporting(given["quiet"]):
        wanted = getattr(fewform, kind)
        model = options.loaded(start, {}, wanted) if start else wanted()
        _apply(given["changes"], model.set_params(**options.model_settings(given)))
        evidence = [given.get("prototypes"), *given.get("labeled", ())]
        options.check_output(output, [*inputs, *evidence])
        with options.executor(given) as executor:
            yield model, executor
        model.save(output)
        note(f"Wrote {output}: {model.summary()}.")


def _named_file(path: str | None, given: dict[str, Any]) -> "TextFile | None":
    """--input-format and --column describe the text, so other files go by their names."""
    plain = given | {"input_format": None, "columns": ()}
    return None if path is None else options.text_files([path], plain)[0]


def _given_evidence(given: dict[str, Any]) -> dict[str, Any]:
    return {
        "prototypes": options.prototype_list(given["prototypes"], given),
        "labeled": [_named_file(path, given) for path in given["labeled"]],
    }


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


def _warn_of_dropped_evidence(path: str, evidence: dict[str, Any], had: Iterable[object]) -> None:
    for (name, given), content in zip(evidence.items(), had, strict=True):
        if content and not given:
            warn(f"was trained with --{name}, which --from does not carry over.", path)
