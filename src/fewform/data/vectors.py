"""Word vectors as models keep them: a byte for each number from -1 to 1."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Floats

Bytes = NDArray[np.int8]
_SCALE = 127


def as_bytes(vectors: Floats) -> Bytes:
    return np.asarray(np.rint(vectors * _SCALE), np.int8)


def from_bytes(vectors: Bytes) -> Floats:
    return np.multiply(vectors, np.float32(1 / _SCALE))


@dataclass(frozen=True)
class WordVectors:
    words: list[str]
    table: Bytes

    def only(self, kept: Container[str]) -> "WordVectors":
        rows = [row for row, word in enumerate(self.words) if word in kept]
        return WordVectors([self.words[row] for row in rows], self.table[rows])

    def of(self, words: Sequence[str]) -> Floats:
        """A word that has no vector gets zeros."""
        index, table = dict(zip(self.words, count())), np.pad(self.table, ((0, 1), (0, 0)))
        return from_bytes(table[[index.get(word, -1) for word in words]])
