"""The tagger with labelled sentences, beside CRFsuite on the same sentences."""

import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pycrfsuite
from common import Table, calibration_error, compared, one_core, row, seconds, some

from fewform import Sentence, Tagger, TextFile, load
from fewform.data.shapes import outline

# Nothing is tuned on the languages of the test.
LANGUAGES = {
    "dev.tsv": [
        "armenian",
        "danish",
        "erzya",
        "hebrew",
        "japanese",
        "lithuanian",
        "naija",
        "uyghur",
    ],
    "test.tsv": [
        "croatian",
        "finnish",
        "irish",
        "korean",
        "maltese",
        "persian",
        "vietnamese",
        "welsh",
    ],
}
SIZES = {"1,000": 1000, "5,000": 5000, "all": None}
PROTOTYPES = 3

Predict = Callable[[list[list[str]]], list[list[str]]]
shape = lru_cache(None)(outline)


@dataclass(frozen=True)
class Language:
    """The last fifth of its sentences is scored. The rest, in a random order, may be labelled."""

    pool: list[Sentence]
    scored: list[Sentence]

    @classmethod
    def of(cls, path: Path) -> "Language":
        sentences = list(TextFile(path).sentences())
        pool, scored = sentences[: len(sentences) * 4 // 5], sentences[len(sentences) * 4 // 5 :]
        random.Random(0).shuffle(pool)
        return cls(pool, scored)

    def labelled(self, tokens: int | None) -> list[Sentence]:
        ends = list(accumulate(map(len, self.pool)))
        return self.pool if tokens is None else self.pool[: np.searchsorted(ends, tokens) + 1]

    def prototypes(self) -> dict[str, list[str]]:
        """For each label, the commonest words that have it more often than any other."""
        uses = Counter(pair for s in self.pool for pair in zip(s.words, s.labels, strict=True))
        found, met = defaultdict(list), set()
        for (word, label), _ in uses.most_common():
            found[label] += [word] * (word not in met)
            met.add(word)
        return {label: words[:PROTOTYPES] for label, words in found.items() if words}

    def text(self, has_scored: bool = True) -> list[list[str]]:
        return [sentence.words for sentence in (*self.pool, *self.scored * has_scored)]

    def tagger(self, tokens: int | None, has_scored: bool = True) -> Tagger:
        evidence = {"prototypes": self.prototypes(), "labeled": self.labelled(tokens)}
        return Tagger().fit(self.text(has_scored), **evidence)

    def accuracy(self, predict: Predict) -> float:
        found = predict([sentence.words for sentence in self.scored])
        return np.mean(np.concatenate(found) == np.concatenate([s.labels for s in self.scored]))

    def calibration_error(self, tagger: Tagger) -> float:
        tagged = list(tagger.annotate(self.scored))
        labels, truth = (np.concatenate([s.labels for s in side]) for side in (tagged, self.scored))
        return calibration_error(np.concatenate([s.confidences for s in tagged]), labels == truth)


def features(words: list[str]) -> list[list[str]]:
    low = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", *map(shape, words), "</s>"]
    return [
        [
            *("bias", "w=" + w, "-2=" + low[i], "-1=" + low[i + 1], "+1=" + low[i + 3]),
            *("+2=" + low[i + 4], "-1w=" + low[i + 1] + " " + w, "w+1=" + w + " " + low[i + 3]),
            *("p1=" + w[:1], "p2=" + w[:2], "p3=" + w[:3], "p4=" + w[:4]),
            *("s1=" + w[-1:], "s2=" + w[-2:], "s3=" + w[-3:], "s4=" + w[-4:]),
            *("shape=" + shapes[i + 1], "shape-1=" + shapes[i], "shape+1=" + shapes[i + 2]),
        ]
        for i, w in enumerate(low[2:-2])
    ]


def crfsuite(labelled: list[Sentence]) -> Predict:
    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 100}, verbose=False)
    for sentence in labelled:
        trainer.append(features(sentence.words), sentence.labels)
    tagger = pycrfsuite.Tagger()
    with tempfile.TemporaryDirectory() as scratch:
        trainer.train(f"{scratch}/model")
        tagger.open(f"{scratch}/model")
    return lambda text: [tagger.tag(features(words)) for words in text]


def languages_in(data: Path, split: str) -> dict[str, Language]:
    return {name: Language.of(data / f"languages/{name}.tsv") for name in some(LANGUAGES[split])}


def accuracy(data: Path, split: str) -> Table:
    languages = languages_in(data, split)
    yield ["labelled tokens", *languages, "mean"]
    for name, size in SIZES.items():
        pairs = [(language, language.tagger(size)) for language in languages.values()]
        yield row(f"{name}: fewform", (own.accuracy(tagger.predict) for own, tagger in pairs))
        yield row(
            "scored sentences unseen",
            (own.accuracy(own.tagger(size, has_scored=False).predict) for own, _ in pairs),
        )
        yield row("CRFsuite", (own.accuracy(crfsuite(own.labelled(size))) for own, _ in pairs))
        yield row("calibration error", (own.calibration_error(tagger) for own, tagger in pairs))


def speed(data: Path, split: str) -> Table:
    """Geometric means over the languages. A model is loaded anew for each run of tagging."""

    def times(language: Language, scratch: Path) -> dict[str, tuple[float, float]]:
        text, scored = language.text(), [sentence.words for sentence in language.scored]
        evidence = {"prototypes": language.prototypes(), "labeled": language.pool}
        Tagger().fit(text, **evidence).save(scratch / "model")
        peer = crfsuite(language.pool)

        def tagging(job: Callable[[Predict], object]) -> tuple[float, float]:
            fresh = [load(scratch / "model") for _ in range(3)]
            return seconds(lambda: job(fresh.pop().predict)), seconds(lambda: job(peer))

        return {
            "training on all the labels": (
                seconds(lambda: Tagger().fit(text, **evidence), 2),
                seconds(lambda: crfsuite(language.pool), 1),
            ),
            "`predict` on the whole text": tagging(lambda predict: predict(text)),
            "`predict` on the scored fifth": tagging(lambda predict: predict(scored)),
            "that, a sentence a call": tagging(lambda predict: [predict([s]) for s in scored]),
        }

    yield ["one core", "fewform, s", "CRFsuite, s", "speed-up"]
    with one_core() as scratch:
        found = [times(language, scratch) for language in languages_in(data, split).values()]
    for job in found[0]:
        yield compared(job, *map(geometric_mean, zip(*(own[job] for own in found), strict=True)))
