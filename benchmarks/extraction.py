"""The field extractor beside CRFsuite and hmmlearn."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
import pycrfsuite
from accuracy import text_of, words_in
from common import Table, compared, fewform_cost, one_core, row, seconds, some

from fewform import FieldExtractor, Sentence, TextFile, score_fields
from fewform.data.shapes import outline

WANTED = "AUTHOR", "EMAIL", "PHONE", "DATE"


def sets_in(data: Path) -> list[Path]:
    """The sets whose records are rows of fields, which have both prototype lists."""
    return some(sorted(path.parent for path in data.glob("fields/*/prototypes-distinctive.txt")))


def records(path: Path) -> list[Sentence]:
    return list(TextFile(path).sentences())


def features(words: list[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *(_SHAPES.get(w) or _SHAPES.setdefault(w, outline(w)) for w in words), "</s>"]
    return [
        [
            *(
                "word=" + lower[i + 2],
                "end=" + word[-3:],
                "start=" + word[:3],
                "shape=" + shapes[i + 1],
            ),
            *("-2=" + lower[i], "-1=" + lower[i + 1], "+1=" + lower[i + 3], "+2=" + lower[i + 4]),
            *("shape-1=" + shapes[i], "shape+1=" + shapes[i + 2], f"place={10 * i // len(words)}"),
        ]
        for i, word in enumerate(words)
    ]


_SHAPES: dict[str, str] = {}


def crfsuite(labelled: list[Sentence]) -> Callable[[list[Sentence]], list[Sentence]]:
    trainer, tagger = (
        pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False),
        pycrfsuite.Tagger(),
    )
    for record in labelled:
        trainer.append(features(record.words), record.labels)
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(f"{scratch}/model")
        tagger.open(f"{scratch}/model")
    return lambda given: [replace(r, labels=tagger.tag(features(r.words))) for r in given]


def fitted(
    folder: Path, list_name: str = "prototypes.txt", labeled=None, **settings
) -> FieldExtractor:
    return FieldExtractor(**settings).fit(
        text_of(folder), prototypes=folder / list_name, labeled=labeled
    )


def accuracy(data: Path, split: str) -> Table:
    folders = sets_in(data)

    def over_blocks(folder: Path, size: int, train: Callable) -> float:
        dev, gold = records(folder / "dev.tsv"), records(folder / split)
        if split == "dev.tsv":
            gold = gold[3 * size :]
        blocks = (dev[first : first + size] for first in some(range(0, 3 * size, size)))
        return mean(score_fields(gold, train(block)(gold)).accuracy for block in blocks)

    def with_labels(folder: Path, block: list[Sentence]) -> Callable:
        return fitted(folder, labeled=block).annotate

    yield ["token accuracy", *(folder.name for folder in folders), "mean"]
    scores = [score_fields(f / split, fitted(f).annotate(f / split)) for f in folders]
    yield row("fewform", (found.accuracy for found in scores))
    yield row("its span F1", (found.span_f1 for found in scores))
    yield row(
        "distinctive prototypes",
        (fitted(f, "prototypes-distinctive.txt").score(f / split) for f in folders),
    )
    yield row(
        "with 20 labelled records", (over_blocks(f, 20, partial(with_labels, f)) for f in folders)
    )
    for size in 5, 20:
        yield row(
            f"CRFsuite, {size} labelled records", (over_blocks(f, size, crfsuite) for f in folders)
        )


def untokenised(words: list[str]) -> str:
    """Spaced as people type: addresses, numbers and punctuation close up."""
    text = re.sub(r" ?([-@/~]) ?", r"\1", " ".join(words))
    text = re.sub(r"(?<=\w) \. (?=[a-z0-9])", ".", text)
    return re.sub(r"(?<=[(\[]) | (?=[.,;:!?)\]])", "", text)


def some_fields(data: Path, split: str) -> Table:
    folder = data / "fields/headers"
    dev, gold = (
        [
            replace(r, labels=[k if k in WANTED else "O" for k in r.labels])
            for r in records(folder / name)
        ]
        for name in ("dev.tsv", split)
    )
    listed = {name: words_in(folder / "prototypes.txt")[name] for name in WANTED}
    raw = [untokenised(record.words) for record in text_of(folder).sentences()]
    yield ["headers, four fields", "span F1"]
    for name, text, scored in (
        ("fewform", text_of(folder), gold),
        ("fewform, untokenised", raw, [untokenised(record.words) for record in gold]),
    ):
        found = FieldExtractor().fit(text, prototypes=listed).annotate(scored)
        yield row(name, [score_fields(gold, found).span_f1])[:-1]
    if split == "dev.tsv":
        gold = gold[15:]
    peers = (crfsuite(dev[first : first + 5]) for first in (0, 5, 10))
    yield row(
        "CRFsuite, 5 labelled records", [mean(score_fields(gold, p(gold)).span_f1 for p in peers)]
    )[:-1]


def speed(data: Path, split: str) -> Table:
    from hmmlearn.hmm import CategoricalHMM

    from fewform.fields import evidence, inference
    from fewform.fields.fit import Fit
    from fewform.fields.text import Text
    from fewform.formats import evidence as evidence_format
    from fewform.model.inputs import read_corpus

    folder = data / "fields/headers"
    yield ["headers, one core", "fewform, s", "peer, s", "speed-up"]
    with one_core() as scratch:
        model, gold = fitted(folder), records(folder / split)
        corpus = read_corpus(text_of(folder), model.tokenizer)[0]
        knowledge = evidence_format.load(folder / "prototypes.txt", None, None)[0]
        fit = Fit(Text(corpus, knowledge, evidence.Steps(), 0), evidence.States(model.labels_, 0))
        with mock.patch.object(
            inference, "expected_counts", wraps=inference.expected_counts
        ) as counting:
            fit.run(3, 0.0)
        own = seconds(lambda: inference.expected_counts(*counting.call_args.args), 5)
        peer = CategoricalHMM(
            len(model.labels_), n_iter=1, implementation="scaling", random_state=0
        )
        peer.fit(corpus.ids[:, None], np.diff(corpus.bounds))
        passing = seconds(lambda: peer._do_estep(corpus.ids[:, None], np.diff(corpus.bounds)))
        yield compared("a training pass, against hmmlearn", own, passing)

        tagger, words = (
            crfsuite(records(folder / "dev.tsv")[:20]),
            [record.words for record in gold],
        )
        labelling = seconds(lambda: tagger(gold))
        yield compared(
            "`predict`, against CRFsuite", seconds(lambda: model.predict(words)), labelling
        )
        yield compared(
            "`extract`, against CRFsuite", seconds(lambda: model.extract(words)), labelling
        )

        english, tokens = [], 0
        for sentence in text_of(data / "tag/english").sentences():
            tokens += len(sentence)
            english += [" ".join(sentence.words) + "\n"] * (tokens <= len(corpus.ids))
        (scratch / "english").write_text("".join(english), "utf-8")
        costs = [
            fewform_cost(
                "train",
                kind,
                text,
                "--tokenized",
                "--prototypes",
                listed / "prototypes.txt",
                "-o",
                scratch / "m",
                runs=3,
            )
            for kind, text, listed in (
                ("fields", folder / "text.txt", folder),
                ("tagger", scratch / "english", data / "tag/english"),
            )
        ]
        yield compared(
            "training command, against the tagger's on as many tokens", *(c.seconds for c in costs)
        )
