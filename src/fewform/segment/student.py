"""A quick model for words outside the list, which learns to cut as the slow one did inside it.

It is a logistic regression on the characters around a gap, and on whether either side is a word.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from fewform.data.arrays import Floats, Ids
from fewform.model import store
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel
from fewform.segment.letters import ALL, Gaps, Letters

# The weights are saved under keys made from these, so a change needs a new model format.
_CONTEXTS = [
    *((ALL, 0), (0, ALL), (1, 1), (2, 1), (1, 2), (2, 2)),
    *((reach, 0) for reach in (2, 3, 5)),
    *((0, reach) for reach in (2, 3, 5)),
]
_EPOCHS, _RATE = 4, 0.4
_GAPS_AT_ONCE = 16_000


def _features(letters: Letters, gaps: Gaps, words: KeyTable) -> Keys:
    keys = letters.context_keys(_CONTEXTS, gaps, more=5)
    left, right = ((found >= 0).astype(np.uint64) for found in letters.parts_in(words, gaps))
    before, after = (np.minimum(sizes, 9).astype(np.uint64) for sizes in gaps[2:])
    keys[:, -5] = 10 * before + after + 100 * left
    keys[:, -4] = 10 * before + after + 100 * right + 200
    keys[:, -3] = np.minimum(before, after) + 10 * left + 20 * right + 400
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
        features = np.where(is_kept, is_kept.cumsum() - 1, -1).astype(np.int32)[table.numbers]
        weights, squares = np.zeros((2, int(is_kept.sum())), np.float32)
        order = np.random.default_rng(seed).permutation(len(features))
        _descend(features[order], chances[order].astype(np.float32), weights, squares)
        return cls(table.keys[is_kept], weights)

    def chances(self, letters: Letters, gaps: Gaps, words: KeyTable) -> Floats:
        sums = np.zeros(len(gaps.words), np.float32)
        for first in range(0, len(sums), _GAPS_AT_ONCE):
            rows = slice(first, first + _GAPS_AT_ONCE)
            features = self._table.find(_features(letters, gaps.only(rows), words))
            sums[rows] = self._weights.take(features) @ np.ones(features.shape[1], np.float32)
        return expit(sums)

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _weights(self) -> Floats:
        return np.append(self.weights, np.float32(0))


@kernel
def _descend(features: Ids, targets: Floats, weights: Floats, squares: Floats) -> None:
    """AdaGrad on the log loss."""
    for _ in range(_EPOCHS):
        for row in range(len(features)):
            total = np.float32(0)
            for feature in features[row]:
                total += weights[feature] if feature >= 0 else np.float32(0)
            error = np.float32(1 / (1 + np.exp(-total)) - targets[row])
            for feature in features[row]:
                if feature >= 0:
                    squares[feature] += error * error
                    weights[feature] -= np.float32(_RATE) * error / np.sqrt(squares[feature] + 1)
