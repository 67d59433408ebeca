"""What labelled sentences taught a tagger: a CRF over each token's features.

Its offsets are the word scores that were learnt without them, so with few labels it changes little.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.chain.crf import Crf, sum_of_rows
from fewform.data.arrays import Floats, Ids, Longs
from fewform.model import store
from fewform.runtime.hashing import Keys, KeyTable
from fewform.words import features
from fewform.words.features import CLASSES, FOLDED, FOR_TAGS, NO_CLASS, PLACES
from fewform.words.lookup import Tables

BOUNDARY = ""
"""The word, and the guess, beyond a sentence's edges."""
# The CRF's own features repeat part of what the offsets say.
OFFSET_WEIGHT = 0.78
# Enough for the words of most texts, and few enough to keep a model's file small.
_READY_SCORES = 300_000
_PARTS = np.arange(len(PLACES), dtype=np.int32)


def offsets_of(scores: Floats) -> Floats:
    return np.asarray(OFFSET_WEIGHT * (scores - scores.max(axis=1, keepdims=True)), np.float32)


@dataclass(frozen=True)
class TaggerCrf(store.Uncached):
    keys: Keys
    """Of the sparse features, in the order of their weights."""
    weights: Crf
    classes: Ids
    """The model's words × `CLASSES`, and then a column with the label first guessed for each."""
    ready: Tables = ()
    """The `word_tables` of the commonest words and the boundary, so that tagging starts fast."""

    def classes_of(self, rows: Longs, scores: Floats) -> Ids:
        """For some rows of the model's words. A new word has the row -1, and only its guess."""
        classes, is_new = self.classes.take(rows, axis=0), rows < 0
        classes[is_new] = NO_CLASS
        classes[is_new, -1] = scores[is_new].argmax(axis=1)
        return classes

    def with_ready(self, words: list[str], scores: Floats, labels: Keys) -> "TaggerCrf":
        """From the model's words, commonest first, and their scores."""
        size = min(len(words), _READY_SCORES // scores.shape[1])
        classes = np.pad(self.classes[:size], ((0, 1), (0, 0)), constant_values=NO_CLASS)
        scores = np.pad(scores[:size], ((0, 1), (0, 0)))
        ready = self.word_tables([*words[:size], BOUNDARY], scores, classes, labels)
        return replace(self, ready=ready)

    def word_tables(
        self, words: Sequence[str], scores: Floats, classes: Ids, labels: Keys
    ) -> Tables:
        """For each word, what it adds to the token at each of `PLACES`, and its keys for pairs.

        `scores` has the words' offsets with their dense features' part.
        """
        keys = FOR_TAGS.keys(words, classes[:, :-1])
        added = self.scores(keys, FOR_TAGS.bounds)
        added[:, : scores.shape[1]] += scores
        return added, np.column_stack([keys[:, FOLDED], labels[classes[:, -1]]])

    def token_scores(self, rows: Ids, bounds: Longs, tables: Tables) -> Floats:
        """Tokens × labels, from each token's row in `word_tables`. The boundary's is the last."""
        added, paired = tables
        windows = features.windows(rows, bounds, len(added) - 1)
        parts = windows * np.int32(len(PLACES)) + _PARTS
        scores = sum_of_rows(added.reshape(-1, self.weights.sparse.shape[1]), parts)
        scores += self.scores(features.pair_keys(paired, windows))
        return scores[:, : self.weights.labels]

    def scores(self, keys: Keys, groups: Longs | None = None) -> Floats:
        """The sum of the weights of each row of keys, as `sum_of_rows` gives it."""
        return sum_of_rows(self.weights.sparse, self._table.find(keys), groups)

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    def to_stored(self) -> dict[str, NDArray[Any]]:
        sparse = self.weights.sparse[:, : self.weights.labels]
        return {
            "keys": self.keys,
            "sparse": sparse,
            "dense": self.weights.dense,
            "classes": self.classes,
            "added": self.ready[0],
            "paired": self.ready[1],
        }

    @classmethod
    def from_stored(
        cls, arrays: Mapping[str, NDArray[Any]], transitions: Floats, words: int
    ) -> "TaggerCrf":
        keys, sparse, dense, classes = (arrays[k] for k in ("keys", "sparse", "dense", "classes"))
        added, paired, labels = arrays["added"], arrays["paired"], len(transitions) - 1
        weights = Crf.of(sparse, dense, transitions)
        store.require(
            store.fits(keys, np.uint64, len(sparse)),
            store.fits(sparse, np.float32, len(keys), labels),
            store.fits(dense, np.float32, len(dense), labels),
            store.fits(classes, np.int32, words, len(CLASSES) + 1),
            store.fits(classes[:, -1], np.int32, words, below=labels),
            store.fits(paired, np.uint64, len(added), 2),
            added.dtype == np.float32 and added.shape[1] == len(PLACES) * weights.sparse.shape[1],
            0 < len(added) <= words + 1 and added.ndim == 2 and (added < np.inf).all(),
        )
        return cls(keys, weights, classes, (added, paired))
