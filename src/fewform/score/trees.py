"""Labelled brackets, counted as EVALB counts them with COLLINS.prm.

Punctuation is judged by gold's tags on both sides, so no sentence is dropped.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from fewform.data.forms import canonical
from fewform.data.trees import Tree, escaped
from fewform.errors import InputError, quoted
from fewform.formats.trees import Trees, trees_in
from fewform.score.tags import label_score

Brackets = Counter[tuple[str, int, int]]

_PUNCTUATION = {",", ":", "``", "''", "."}
_SAME = {"PRT": "ADVP"}


@dataclass(frozen=True)
class TreeScores:
    sentences: int
    precision: float
    recall: float
    f1: float
    complete_match: float
    no_crossing: float
    tagging_accuracy: float
    matched: int
    gold: int
    predicted: int
    crossing: int


def score_trees(gold: Trees, predicted: Trees) -> TreeScores:
    """An empty predicted tree, such as `(())`, counts as one with no brackets."""
    truths, guesses = list(trees_in(gold)), list(trees_in(predicted))
    if len(truths) != len(guesses):
        truths = [entry for entry in truths if entry[0].words]
    if len(truths) != len(guesses) or not truths:
        message = f"gold has {len(truths):,} trees and the prediction {len(guesses):,}."
        raise InputError(f"{message} Both need the same sentences.")
    sums: Counter[str] = Counter()
    for (truth, _, _), (guess, name, line) in zip(truths, guesses, strict=True):
        wanted_words, words = ([canonical(escaped(w)) for w in t.words] for t in (truth, guess))
        if words and words != wanted_words:
            found, other = (quoted(" ".join(own), 60) for own in (words, wanted_words))
            message = (
                f"has the words {found} where gold has {other}. Run the model on the gold file."
            )
            raise InputError(message, name or "the prediction", line)
        counted = [tag not in _PUNCTUATION for tag in truth.tags]
        (wanted, made), places = brackets_of(truth, guess)
        starts, ends = np.array([key[1:] for key in wanted]).reshape(-1, 2).T
        crossing = sum(
            count
            for (_, i, j), count in made.items()
            if (
                (starts < i) & (i < ends) & (ends < j) | (i < starts) & (starts < j) & (j < ends)
            ).any()
        )
        tags = zip(counted, truth.tags, guess.tags, strict=False)
        sums.update(
            matched=(wanted & made).total(),
            gold=wanted.total(),
            predicted=made.total(),
            crossing=crossing,
            complete=wanted == made,
            uncrossed=not crossing,
            words=places[-1],
            tagged=sum(counts and own == other for counts, own, other in tags),
        )
    counts = sums["matched"], sums["gold"], sums["predicted"]
    overall, size = label_score(*counts), len(truths)
    shares = (
        sums["complete"] / size,
        sums["uncrossed"] / size,
        sums["tagged"] / max(sums["words"], 1),
    )
    return TreeScores(
        size, overall.precision, overall.recall, overall.f1, *shares, *counts, sums["crossing"]
    )


def brackets_of(truth: Tree, guess: Tree) -> tuple[tuple[Brackets, Brackets], list[int]]:
    """Those of each tree, and each token's place. Places do not count gold's punctuation."""
    places = list(accumulate((tag not in _PUNCTUATION for tag in truth.tags), initial=0))
    return (_brackets(truth, places), _brackets(guess, places)), places


def _brackets(tree: Tree, places: list[int]) -> Brackets:
    return Counter(
        (_SAME.get(label, label), places[first], places[end])
        for label, first, end, _ in tree.constituents
        if places[first] < places[end]
    )
