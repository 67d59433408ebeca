"""A quick model for words outside the list, which learns to cut as the slow one did inside it.

It is a logistic regression on the characters around a gap, and on whether either side is a word.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fewform.data.arrays import Flags, Floats, Ids
from fewform.model import store
from fewform.nn.adagrad import AdaGrad
from fewform.runtime.hashing import Keys, KeyTable
from fewform.segment.letters import ALL, Gaps, Letters

# The weights are saved under keys made from these, so a change needs a new model format.
_CONTEXTS = [
    *((ALL, 0), (0, ALL), (1, 1), (2, 1), (1, 2), (2, 2)),
    *((reach, 0) for reach in (2, 3, 5)),
    *((0, reach) for reach in (2, 3, 5)),
]
# A side of a gap with more characters than this counts as this long. It is one digit of a key.
_LONGEST_SIDE = 9
# The column of the feature that says nothing of the characters, and least of the lengths.
_BROADEST = -3
# So few passes keep it from learning the list by heart.
_EPOCHS = 4
# Each step costs as much as there are weights, so a list of any size has this many in an epoch.
_BATCHES = 16
# AdaGrad's. It is also the most that a weight moves in one step.
_RATE = 0.4
# It bounds the memory that their keys take.
_GAPS_AT_ONCE = 16_000


def _features(letters: Letters, gaps: Gaps, words: KeyTable) -> Keys:
    """Gaps × features. The arithmetic only gives each combination a key of its own."""
    keys = letters.context_keys(_CONTEXTS, gaps, more=5)
    left, right = ((found >= 0).astype(np.uint64) for found in letters.parts_in(words, gaps))
    before, after = (np.minimum(sizes, _LONGEST_SIDE).astype(np.uint64) for sizes in gaps[2:])
    # Both sides' lengths, with whether the left is a word, and with whether the right is.
    keys[:, -5] = 10 * before + after + 100 * left
    keys[:, -4] = 10 * before + after + 100 * right + 200
    # The shorter side's length, with which sides are words.
    keys[:, _BROADEST] = np.minimum(before, after) + 10 * left + 20 * right + 400
    # Each whole side, with whether the other is a word.
    keys[:, -2], keys[:, -1] = keys[:, 0] * 3 + right, keys[:, 1] * 3 + left
    return keys


@dataclass(frozen=True)
class Student(store.Uncached):
    keys: Keys
    weights: Floats

    @classmethod
    def of(cls, letters: Letters, words: KeyTable, chances: Floats, seed: int) -> "Student":
        table = KeyTable(_features(letters, letters.gaps, words))
        # What one gap alone has would only learn that gap by heart.
        is_kept = np.bincount(table.numbers.ravel(), minlength=len(table.keys)) > 1
        weights = _fitted_weights(table.numbers, is_kept, chances, np.random.default_rng(seed))
        return cls(table.keys[is_kept], weights)

    def chances(self, letters: Letters, gaps: Gaps, words: KeyTable) -> Floats:
        found = np.zeros(len(gaps.words), np.float32)
        for first in range(0, len(found), _GAPS_AT_ONCE):
            rows = slice(first, first + _GAPS_AT_ONCE)
            features = self._table.find(_features(letters, gaps.only(rows), words))
            found[rows] = _chances(self._weights, features)
        return found

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _weights(self) -> Floats:
        return np.append(self.weights, np.float32(0))


def _fitted_weights(
    features: Ids, is_kept: Flags, targets: Floats, random: np.random.Generator
) -> Floats:
    """Of the kept features, by AdaGrad on the log loss."""
    # The other features share a last weight, which stays 0.
    count, width = int(is_kept.sum()), features.shape[1]
    weights = np.zeros(count + 1, np.float32)
    columns = np.where(is_kept, is_kept.cumsum() - 1, count)
    # The broadest feature starts at its own log odds, so that the others learn only how a context
    # differs from the usual, and a gap among unknown characters is not left at even odds.
    broadest = features[:, _BROADEST]
    cuts, uses = np.bincount(broadest, targets)[broadest], np.bincount(broadest)[broadest]
    weights[columns[broadest]] = logit((cuts + 0.5) / (uses + 1)) * is_kept[broadest]
    batches = [
        (columns.take(features.take(rows, axis=0)), targets[rows])
        for rows in np.array_split(random.permutation(len(targets)), _BATCHES)
    ]
    optimiser = AdaGrad(weights[None, :count], _RATE)
    for own, wanted in batches * _EPOCHS:
        errors = _chances(weights, own) - wanted
        slopes = np.bincount(own.ravel(), errors.astype(np.float64).repeat(width), count)
        optimiser.step(slopes[None, :count].astype(np.float32))
    return weights[:count]


def _chances(weights: Floats, features: NDArray[np.integer]) -> Floats:
    return expit(weights.take(features) @ np.ones(features.shape[1], np.float32))
