"""`fewform train`."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

import fewform
from fewform.bilingual import settings as bilingual_settings
from fewform.cli import options, wildcards
from fewform.cli.console import note, reporting, results
from fewform.cli.files import Files, refuse
from fewform.errors import InputError
from fewform.fields import settings as field_settings
from fewform.formats.names import OUTPUT_FORMATS, format_of
from fewform.model.settings import Settings
from fewform.parse import settings as parser_settings
from fewform.segment import settings as segmenter_settings
from fewform.tag import settings as tagger_settings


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
            help="Keep its settings, text and evidence, but for those that are given.",
        ),
        click.option(
            "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Any setting. Repeatable."
        ),
        options.text_options,
        options.common_options,
    )

    def register(function: Callable[..., None]) -> click.Command:
        command = train.command(cls=wildcards.Command)(function)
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


_pretrained = options.together(
    click.option("--vectors", type=options.FILE, help="Word vectors, in word2vec's text format."),
    click.option("--encoder", metavar="NAME", help="A Hugging Face model, by name or folder."),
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
@_pretrained
@options.cluster_option
def tagger(
    text: tuple[str, ...], dictionary: str | None, extra_text: tuple[str, ...], **given: Any
) -> None:
    """Learn to label words from TEXT and a few prototypes a label.

    With -, or with neither TEXT nor --from, it reads standard input; if that is empty, the labelled
    files are the text too. With no prototypes, labels or dictionary it finds unnamed classes.
    """
    from fewform.tag.base import BaseTagger

    text = _text_or_default(text, given)
    if not text:
        refuse(given, "scheduler", "TEXT, since relearning stays on this machine")
    # A tagger that learnt from translations can relearn too, and keeps what they taught.
    wanted = fewform.Tagger if text else BaseTagger
    with _training(wanted, given, [*text, *extra_text], [dictionary]) as (model, files, executor):
        evidence = _given_evidence(given, files) | {"dictionary": files.named(dictionary)}
        if text:
            evidence |= _given_text(text, extra_text, given, files) | {"executor": executor}
        elif extra_text or given["vectors"] or given["encoder"]:
            raise click.UsageError("--text, --vectors and --encoder need TEXT too.")
        (model.relearn if given["start"] else model.fit)(**evidence)


@_command(field_settings.METHODS)
@_text
@_evidence("RENT: rent deposit", "Records with their fields, such as a corrected table.")
@click.option("--dictionary", type=options.FILE, help="Known values: lines of value<TAB>label.")
@_extra_text
@_pretrained
@options.cluster_option
def fields(
    text: tuple[str, ...], dictionary: str | None, extra_text: tuple[str, ...], **given: Any
) -> None:
    """Learn to extract fields from the records of TEXT, or of standard input."""
    if given["start"] and not text:
        raise click.UsageError("a field extractor keeps no records, so --from needs TEXT too.")
    text = _text_or_default(text, given)
    with _training(fewform.FieldExtractor, given, [*text, *extra_text], [dictionary]) as (
        model,
        files,
        executor,
    ):
        arguments = _given_text(text, extra_text, given, files) | _given_evidence(given, files)
        arguments |= {"dictionary": files.named(dictionary)}
        (model.relearn if given["start"] else model.fit)(executor=executor, **arguments)


@_command(segmenter_settings.METHODS)
@click.argument("words", nargs=-1, type=options.FILE)
@_evidence("suffix: ed ing", "Lines of word<TAB>morph morph.")
def segmenter(words: tuple[str, ...], **given: Any) -> None:
    """Learn to split words into morphs. WORDS is running text, or lines of `count word`.

    With -, or with neither WORDS nor --from, it reads standard input.
    """
    words = _text_or_default(words, given)
    with _training(fewform.Segmenter, given, words) as (model, files, _):
        text = _main_text(words, given, files) or None
        (model.relearn if given["start"] else model.fit)(text, **_given_evidence(given, files))


@_command(bilingual_settings.METHODS)
@click.option(
    "--source",
    "sources",
    multiple=True,
    type=options.FILE,
    help="A translation, tagged unless it has a dictionary. Repeatable.",
)
@click.option("--target", type=options.FILE, help="The text to learn to tag.")
@click.option(
    "--links", multiple=True, type=options.FILE, help="One file for each source; else it aligns."
)
@click.option("--prototypes", type=options.FILE, help="Of the target, such as 'DET: the a an'.")
@click.option("--source-dictionary", type=options.FILE, help="Lines of word<TAB>tag tag.")
@click.option("--target-dictionary", type=options.FILE, help="Likewise.")
@click.option("--text", "extra_text", multiple=True, type=options.FILE, help="More target text.")
@click.option("--source-model", metavar="MODEL", help="Also write the source's tagger.")
@click.option("--source-tags", metavar="FILE", help="Write the source with its inferred tags.")
@click.option("--target-tags", metavar="FILE", help="Write the target with its inferred tags.")
@options.cluster_option
def bilingual(
    sources: tuple[str, ...],
    target: str | None,
    links: tuple[str, ...],
    extra_text: tuple[str, ...],
    source_model: str | None,
    **given: Any,
) -> None:
    """Learn to tag the target's language from its translations. A line of text is a sentence.

    With --from and neither --source nor --target, it relearns from the model's own links.
    """
    from fewform.formats.writing import Writer

    if not (sources and target):
        of_pairs = "source_dictionary", "source_tags", "target_tags", "scheduler"
        if not given["start"] or any(
            [sources, target, links, extra_text, source_model, *map(given.get, of_pairs)]
        ):
            raise click.UsageError("give both --source and --target.")
        with _training(fewform.BilingualTagger, given, [], [given["target_dictionary"]]) as found:
            model, files, _ = found
            dictionary = files.named(given["target_dictionary"])
            model.relearn(prototypes=files.prototypes(given["prototypes"]), dictionary=dictionary)
        return
    if links and len(links) != len(sources):
        raise click.UsageError("give --links once for each --source, or not at all.")
    if source_model and not given["source_dictionary"]:
        raise click.UsageError("--source-model needs --source-dictionary.")
    dictionaries = {name: given[name] for name in ("source_dictionary", "target_dictionary")}
    tag_paths = given["source_tags"], given["target_tags"]
    formats = [format_of(path or "", "tsv") for path in tag_paths]
    if any("tags" not in OUTPUT_FORMATS.get(name, ()) for name in formats):
        raise click.UsageError("tags are written as .tsv, .conllu or .jsonl.")
    if links and not extra_text:
        refuse(given, "scheduler", "pairs to align, and --links leaves none")
    text, others = [*sources, target, *extra_text], [*links, *dictionaries.values()]
    inputs = [*text, *others, given["prototypes"]]
    used = ["tag_column"] if "conllu" in formats else []
    with _training(fewform.BilingualTagger, given, text, others, used=used) as training:
        model, files, executor = training
        outputs = [path for path in (given["output"], source_model, *tag_paths) if path]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise click.UsageError("each output needs a name of its own.")
        for path in outputs:
            options.check_output(path, inputs)
        link_files = [files.named(path) for path in links or [None] * len(sources)]
        first, *more = zip(files.text(sources), link_files, strict=True)
        learn, own = (
            (model.relearn, "dictionary") if given["start"] else (model.fit, "target_dictionary")
        )
        learn(
            first[0],
            files.text([target]),
            links=first[1],
            prototypes=files.prototypes(given["prototypes"]),
            source_dictionary=files.named(given["source_dictionary"]),
            more_sources=more,
            extra_text=files.text(extra_text),
            executor=executor,
            **{own: files.named(given["target_dictionary"])},
        )
        if source_model:
            model.source_tagger_.save(source_model)
        for side, (path, name) in enumerate(zip(tag_paths, formats, strict=True)):
            if path:
                writer = Writer(name, {"tags": []}, tag_column=given["tag_column"])
                with results(path) as write:
                    for piece in writer.join([writer.render(model.parallel_tags()[side])]):
                        write(piece)


@_command(parser_settings.METHODS)
@click.argument("trees", nargs=-1, type=options.FILE)
@click.option("--dev", type=options.FILE, help="Trees that pick the number of cycles.")
@click.option(
    "--text", "extra_text", multiple=True, type=options.FILE, help="Raw text. Repeatable."
)
@click.option("--heads", type=options.FILE, help="Lines such as 'NP right NN NNS'.")
@options.cluster_option
def parser(
    trees: tuple[str, ...],
    dev: str | None,
    extra_text: tuple[str, ...],
    heads: str | None,
    **given: Any,
) -> None:
    """Learn to parse from TREES in Penn brackets, or from standard input.

    If it is stopped, the same command goes on from its last finished cycle.
    """
    trees, checkpoint = trees or ("-",), Path(given["output"] + ".unfinished")
    # Beside raw text, --input-format and --column describe that, and not the trees.
    text, also_text = (extra_text, trees) if extra_text else (trees, ())
    with _training(fewform.Parser, given, text, [dev, heads], also_text=also_text) as training:
        model, files, executor = training
        model.fit(
            list(map(files.named, trees)) if extra_text else files.text(trees),
            dev=files.named(dev),
            extra_text=files.text(extra_text),
            heads=files.named(heads) or getattr(model, "heads_", None),
            checkpoint=checkpoint if checkpoint.parent != Path("/dev") else None,
            executor=executor,
        )
    if model.method in parser_settings.WITH_CYCLES and model.cycles != 0:
        checkpoint.unlink(missing_ok=True)


@contextmanager
def _training(
    wanted: Any,
    given: dict[str, Any],
    text: Sequence[str],
    others: Sequence[str | None] = (),
    *,
    also_text: Sequence[str] = (),
    used: Sequence[str] = (),
) -> Iterator[tuple[Any, Files, Any]]:
    """A model with the given settings, its `Files` and an executor. It is saved afterwards."""
    output, start = given["output"], given["start"]
    if output == "-":
        raise click.BadParameter("a model needs a file name.", param_hint="-o")
    with reporting(given["quiet"]):
        model = options.loaded(start, {}, wanted) if start else wanted()
        changed = _apply(given["changes"], model.set_params(**options.model_settings(given)))
        if not text and (splitting := changed & {"unit", "word_characters"}):
            raise click.BadParameter(f"{splitting.pop()} needs text to split.", param_hint="--set")
        others = [*others, given.get("prototypes"), given.get("vectors"), *given.get("labeled", ())]
        options.check_output(output, [*text, *also_text, *others])
        # A model that learns from text keeps these, and splits later text by them.
        used = [*used, "unit", "word_characters"] if text else used
        files = Files(given, text, others, also_text=also_text, used=used)
        with options.executor(given) as executor:
            yield model, files, executor
        if "classes" in changed and model.knowledge_.labels():
            raise click.BadParameter("classes needs a model with no labels.", param_hint="--set")
        model.save(output)
        note(f"Wrote {output}: {model.summary()}.")


def _text_or_default(text: tuple[str, ...], given: dict[str, Any]) -> tuple[str, ...]:
    """With no TEXT: none for --from, or else standard input, or else the labelled files."""
    from fewform.formats.lines import input_is_empty

    if text or given["start"]:
        return text
    took_several = click.get_current_context().meta.get(wildcards.TOOK_LABELLED)
    given["labeled_is_text"] = bool(given["labeled"]) and (took_several or input_is_empty())
    return given["labeled"] if given["labeled_is_text"] else ("-",)


def _main_text(text: Sequence[str], given: dict[str, Any], files: Files) -> list[Any]:
    found = files.text(text)
    return [file.with_labels() for file in found] if given.get("labeled_is_text") else found


def _given_evidence(given: dict[str, Any], files: Files) -> dict[str, Any]:
    return {
        "prototypes": files.prototypes(given["prototypes"]),
        "labeled": list(map(files.named, given["labeled"])) or None,
    }


def _given_text(
    text: Sequence[str], extra_text: Sequence[str], given: dict[str, Any], files: Files
) -> dict[str, Any]:
    return {
        "text": _main_text(text, given, files),
        "extra_text": files.text(extra_text),
        "vectors": files.named(given["vectors"]),
        "encoder": given["encoder"],
    }


def _apply(changes: Iterable[str], model: Settings) -> set[str]:
    """Returns the names that were set. With another method, the old one's settings go."""
    names = set()
    try:
        for change in changes:
            name, equals, value = change.partition("=")
            if not equals:
                raise InputError(f"expected KEY=VALUE, found {change!r}.")
            names.add(name := name.strip().replace("-", "_"))
            model.set_from_text(name, value)
        for why in filter(None, map(model.why_unused, sorted(names))):
            raise InputError(why)
        model.without_unused().check()
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="--set") from None
    return names
