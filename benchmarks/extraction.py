"""The field extractor beside looking up its list, and beside CRFsuite."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean

import numpy as np
import pycrfsuite
from accuracy import text_of, words_in
from common import Table, calibration_error, compared, fewform_cost, one_core, row, seconds, some

from fewform import FieldExtractor, Sentence, score_fields
from fewform.data.fields import labels_of
from fewform.data.shapes import outline
from fewform.formats import evidence

WANTED = "AUTHOR", "EMAIL", "PHONE", "DATE"
VALUES, WORDS = "prototypes-values.txt", "prototypes.txt"
ENCODER = "FacebookAI/xlm-roberta-base"
# The number of labelled records, and of the blocks of that many whose figures are averaged.
BLOCKS = {0: 1, 20: 3, 200: 1}

Labeller = Callable[[list[Sentence]], list[Sentence]]
shape = cache(outline)


def sets_with(data: Path, list_name: str) -> list[Path]:
    return some(sorted(path.parent for path in data.glob(f"fields/*/{list_name}")))


def records(path: Path) -> list[Sentence]:
    return evidence.load(None, path, None, as_fields=True)[1]


def list_in(folder: Path) -> Path:
    return folder / (VALUES if (folder / VALUES).exists() else WORDS)


def looking_up(listed: Path) -> Callable[[list[str]], list[str]]:
    """BIO labels for words in lower case. The longest listed value wins."""
    values = {tuple(v.lower().split()): k for k, own in words_in(listed).items() for v in own}
    firsts, longest = {value[0] for value in values}, max(map(len, values))

    def labels(lower: list[str]) -> list[str]:
        found = ["O"] * len(lower)
        for first in (i for i, word in enumerate(lower) if word in firsts):
            for end in range(min(first + longest, len(lower)), first, -1):
                if found[first] == "O" and (label := values.get(tuple(lower[first:end]))):
                    found[first:end] = [f"B-{label}"] + [f"I-{label}"] * (end - first - 1)
        return found

    return labels


def features(words: list[str], look_up: Callable[[list[str]], list[str]]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes, matches = ["<s>", *map(shape, words), "</s>"], look_up(lower[2:-2])
    return [
        [
            *("word=" + word, "end=" + word[-3:], "end2=" + word[-2:], "start=" + word[:3]),
            *("-2=" + lower[i], "-1=" + lower[i + 1], "+1=" + lower[i + 3], "+2=" + lower[i + 4]),
            *(f"before={lower[i + 1]} {word}", f"after={word} {lower[i + 3]}"),
            *("shape=" + shapes[i + 1], "shape-1=" + shapes[i], "shape+1=" + shapes[i + 2]),
            *("listed=" + matches[i], f"place={10 * i // len(words)}"),
        ]
        for i, word in enumerate(lower[2:-2])
    ]


def peer(listed: Path, labelled: list[Sentence]) -> Labeller:
    """CRFsuite, or with nothing labelled the list itself."""
    look_up, tagger = looking_up(listed), pycrfsuite.Tagger()
    if labelled:
        trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
        for record in labelled:
            trainer.append(
                features(record.words, look_up), labels_of(record.fields, len(record), "BIO")
            )
        with tempfile.TemporaryDirectory() as scratch:
            trainer.train(f"{scratch}/model")
            tagger.open(f"{scratch}/model")

    def labels(words: list[str]) -> list[str]:
        if labelled:
            return tagger.tag(features(words, look_up))
        return look_up([word.lower() for word in words])

    return lambda given: [Sentence(r.words, r.text, labels=labels(r.words)) for r in given]


def fitted(listed: Path, **given: object) -> FieldExtractor:
    return FieldExtractor().fit(text_of(listed.parent), prototypes=listed, **given)


def labeller(model: FieldExtractor) -> Labeller:
    return lambda given: list(model.annotate([record.words for record in given]))


def own(listed: Path, labelled: list[Sentence]) -> Labeller:
    return labeller(fitted(listed, labeled=labelled or None))


def pool_and_gold(folder: Path, split: str) -> tuple[list[Sentence], list[Sentence]]:
    """The records that may be labelled, and those that are scored."""
    dev = records(folder / "dev.tsv")
    if split == "dev.tsv":
        return dev[: len(dev) // 2], dev[len(dev) // 2 :]
    return dev, records(folder / split)


def trials(listed: Path, split: str, size: int, train: Callable) -> list[tuple[list, list]]:
    """Gold and guesses, for each block of `size` labelled records."""
    dev, gold = pool_and_gold(listed.parent, split)
    blocks = (dev[n * size : (n + 1) * size] for n in some(range(BLOCKS[size])))
    return [(gold, train(listed, block)(gold)) for block in blocks]


def span_f1(pairs: list[tuple[list, list]]) -> float:
    return mean(score_fields(gold, found).span_f1 for gold, found in pairs)


def span_calibration(pairs: list[tuple[list, list]]) -> float:
    spans = [
        (run.confidence, run[:3] in {right[:3] for right in truth.fields})
        for gold, found in pairs
        for truth, guess in zip(gold, found, strict=True)
        for run in guess.fields
    ]
    return calibration_error(*np.array(spans).T)


def accuracy(data: Path, split: str) -> Table:
    for marker, other in (VALUES, WORDS), ("prototypes-distinctive.txt",) * 2:
        lists, errors = list(map(list_in, sets_with(data, marker))), []
        yield ["span F1", *(listed.parent.name for listed in lists), "mean"]
        for size in BLOCKS:
            found = [trials(listed, split, size, own) for listed in lists]
            yield row(f"fewform, {size} labelled" if size else "fewform", map(span_f1, found))
            errors.append(row(f"calibration error, {size} labelled", map(span_calibration, found)))
            name = f"CRFsuite, {size} labelled" if size else "looking up the list"
            yield row(name, (span_f1(trials(listed, split, size, peer)) for listed in lists))
        others = (span_f1(trials(listed.with_name(other), split, 0, own)) for listed in lists)
        yield row(f"fewform with `{other}`", others)
        yield from errors
        yield []


def chosen(data: Path, split: str) -> Table:
    names = "bookings", "ingredients", "restaurants", "swahili-news", "wikipedia"
    lists = some(data / "fields" / name / VALUES for name in names)

    def score(listed: Path, size: int, chooses: bool) -> float:
        pool, gold = pool_and_gold(listed.parent, split)
        numbers = [] if chooses else list(range(1, size + 1))
        while True:
            model = fitted(listed, labeled=[pool[number - 1] for number in numbers] or None)
            if len(numbers) >= size:
                return span_f1([(gold, labeller(model)(gold))])
            picks = model.suggest_sentences([record.words for record in pool], 20, numbers)
            numbers += [pick.number for pick in picks]

    yield ["span F1", *(listed.parent.name for listed in lists), "mean"]
    for name, size, chooses in (
        ("the first 100", 100, False),
        ("100, chosen in rounds of 20", 100, True),
        ("the first 200", 200, False),
    ):
        yield row(name, (score(listed, size, chooses) for listed in lists))


def with_encoder(data: Path, split: str) -> Table:
    lists = [data / "fields" / name / VALUES for name in ("bookings", "restaurants", "wikipedia")]
    yield ["span F1", *(listed.parent.name for listed in lists), "mean"]
    # Relearning keeps the vectors, so each text is encoded once.
    models = {listed: fitted(listed, encoder=ENCODER) for listed in lists}

    def helped(listed: Path, labelled: list[Sentence]) -> Labeller:
        return labeller(models[listed].relearn(labeled=labelled) if labelled else models[listed])

    for size in 0, 20:
        for name, train in ("alone", own), ("with the encoder", helped):
            found = (span_f1(trials(listed, split, size, train)) for listed in lists)
            yield row(f"{name}, {size} labelled", found)


def untokenised(words: list[str]) -> str:
    """Spaced as people type: addresses, numbers and punctuation close up."""
    text = re.sub(r" ?([-@/~]) ?", r"\1", " ".join(words))
    text = re.sub(r"(?<=\w) \. (?=[a-z0-9])", ".", text)
    return re.sub(r"(?<=[(\[]) | (?=[.,;:!?)\]])", "", text)


def some_fields(data: Path, split: str) -> Table:
    folder = data / "fields/headers"
    gold = [
        replace(r, labels=[k if k in WANTED else "O" for k in r.labels], fields=None)
        for r in records(folder / split)
    ]
    listed = {name: words_in(folder / WORDS)[name] for name in WANTED}
    raw = [untokenised(record.words) for record in text_of(folder).sentences()]
    yield ["headers, four fields", "span F1"]
    for name, text, scored in (
        ("fewform", text_of(folder), gold),
        ("fewform, untokenised", raw, [untokenised(record.words) for record in gold]),
    ):
        found = FieldExtractor().fit(text, prototypes=listed).annotate(scored)
        yield row(name, [score_fields(gold, found).span_f1])[:-1]


def speed(data: Path, split: str) -> Table:
    yield ["one core", "fewform, s", "peer, s", "speed-up"]
    with one_core() as scratch:
        for name in some(["swahili-news", "ingredients", "headers"]):
            listed = list_in(folder := data / "fields" / name)
            labelled, gold = records(folder / "dev.tsv")[:200], records(folder / split)
            model = fitted(listed, labeled=labelled)
            words, crfsuite = [record.words for record in gold], peer(listed, labelled)
            yield compared(
                f"`extract` on {name}, against CRFsuite",
                seconds(partial(model.extract, words), 7),
                seconds(partial(crfsuite, gold), 7),
            )
        folder = data / "fields/swahili-news"
        blocks = (folder / "dev.tsv").read_text("utf-8").split("\n\n")
        (scratch / "some.tsv").write_text("\n\n".join(blocks[:200]), "utf-8")
        line = folder / "text.txt", "--tokenized", "-o", scratch / "m", "--prototypes"
        costs = (
            fewform_cost("train", kind, *line, *given, runs=3).seconds
            for kind, *given in (
                ("fields", folder / VALUES, "--labeled", scratch / "some.tsv"),
                ("tagger", data / "tag/swahili" / WORDS),
            )
        )
        yield compared(
            "training command on swahili-news, 200 labelled, against the tagger's", *costs
        )
