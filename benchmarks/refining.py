"""What a few more minutes of labelling bring, and whether confidence means what it says."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from accuracy import sets_in, text_of, words_in
from common import Table, calibration_error, row

from fewform import Tagger, TextFile, score_tags
from fewform.data.forms import canonical

ROUND = 25
BANDS = [0, 0.4, 0.6, 0.8, 0.9]


def questioned(folder: Path, rounds: int) -> Iterator[Tagger]:
    """After each round. An answer is the word's commonest label in the development set."""
    answers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in TextFile(folder / "dev.tsv").sentences():
        for word, label in zip(sentence.words, sentence.labels, strict=True):
            answers[canonical(word)][label] += 1
    listed = words_in(folder / "prototypes.txt")
    tagger = Tagger().fit(text_of(folder), prototypes=listed)
    for _ in range(rounds):
        for word in [one.word for one in tagger.suggest(8 * ROUND) if one.word in answers][:ROUND]:
            listed.setdefault(answers[word].most_common(1)[0][0], []).append(word)
        yield tagger.relearn(prototypes=listed)


def more_evidence(data: Path, split: str) -> Table:
    def scores(folder: Path) -> Iterator[float]:
        def score(tagger: Tagger) -> float:
            return score_tags(folder / split, tagger.annotate(folder / split)).accuracy

        for done, tagger in enumerate(questioned(folder, 6), 1):
            if done in (2, 6):
                yield score(tagger)
        labelled = folder / "labeled-1000.tsv"
        yield score(tagger.relearn(prototypes=folder / "prototypes.txt", labeled=labelled))
        yield score(tagger.relearn(prototypes={}, labeled=labelled))

    folders = sets_in(data)
    yield ["", *(folder.name for folder in folders), "mean"]
    names = (
        "50 questions",
        "150 questions",
        "1,000 labelled tokens",
        "those tokens, and no prototypes",
    )
    yield from map(row, names, zip(*map(scores, folders), strict=True))


def confidence(data: Path, split: str) -> Table:
    """Expected calibration error is the mean gap between confidence and accuracy in ten bins."""
    sure, right, errors = [], [], []
    for folder in sets_in(data):
        gold = list(TextFile(folder / split).sentences())
        tagged = list(
            Tagger().fit(text_of(folder), prototypes=folder / "prototypes.txt").annotate(gold)
        )
        sure.append(np.concatenate([sentence.confidences for sentence in tagged]))
        right.append(
            np.concatenate([s.labels for s in tagged]) == np.concatenate([s.labels for s in gold])
        )
        errors.append(calibration_error(sure[-1], right[-1]))
    sure, right = np.concatenate(sure), np.concatenate(right)
    yield ["confidence", "share of tokens", "mean confidence", "accuracy"]
    for band, least in enumerate(BANDS, 1):
        if (inside := np.digitize(sure, BANDS) == band).any():
            yield row(f"from {least}", [inside.mean(), sure[inside].mean(), right[inside].mean()])[
                :-1
            ]
    yield [
        f"calibration error: mean {np.mean(errors):.3f}, worst set {max(errors):.3f}",
        "",
        "",
        "",
    ]
