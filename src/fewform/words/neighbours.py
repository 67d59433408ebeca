"""How often each word stands near each other word."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.corpus import Corpus, shares
from fewform.data.privacy import COMMON
from fewform.runtime.matrices import Sparse, one_hot, with_boundary

Neighbours = dict[int, Sparse]
"""For the offsets ±1 and ±2, how often each word stands that far from each word."""

# This bounds the memory of counting.
_TOKENS_AT_ONCE = 4_000_000


def following(corpus: Corpus, distance: int) -> Sparse:
    """`[a, b]` counts b standing `distance` after a, within a sentence or at its boundary.

    The boundary is the last row and column.
    """
    boundary = len(corpus.words)
    shape = boundary + 1, boundary + 1
    counts: Sparse = sparse.diags_array(np.zeros(boundary + 1, np.float32)).tocsr()
    for bounds in shares(corpus.bounds, _TOKENS_AT_ONCE):
        ids = corpus.ids[bounds[0] : bounds[-1]]
        stream = np.insert(ids, np.repeat(bounds - bounds[0], distance), boundary)
        first, second = stream[:-distance], stream[distance:]
        # Sorting packed pairs is much quicker than letting SciPy merge the duplicates.
        pairs, times = np.unique(first.astype(np.int64) << 32 | second, return_counts=True)
        cells = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
        counts = counts + sparse.csr_array((times.astype(np.float32), cells), shape)
    return counts


def neighbours_of(corpus: Corpus) -> Neighbours:
    after = {distance: following(corpus, distance) for distance in (1, 2)}
    return after | {-distance: counts.T.tocsr() for distance, counts in after.items()}


def rare_pairs(beside: Sparse, counts: Longs) -> Sparse:
    """The cells in which both words are rare. A model must not tell which these are.

    Otherwise one could follow rare words from each to the next, and read sentences back.
    """
    is_rare = sparse.diags_array(np.append(counts < COMMON, False).astype(np.float32))
    return sparse.csr_array(is_rare @ beside @ is_rare)


@dataclass(frozen=True)
class Surroundings:
    """The words next to each word, in a form that a model may keep.

    A rare neighbour of a common word is counted under its class. All rare neighbours of rare words
    are counted in one more column.
    """

    pools: Ids
    """For each word and the boundary, its column."""
    counts: Longs
    sides: dict[int, Sparse]
    """For the offsets ±1, words and the boundary × columns."""

    @classmethod
    def of(cls, neighbours: Neighbours, counts: Longs, classes: Ids) -> "Surroundings":
        common = int(np.sum(counts >= COMMON))
        pools = np.concatenate([np.arange(common), common + classes[common:]])
        pools = np.append(pools, pools.max() + 1).astype(np.int32)
        sides = {}
        for offset in -1, 1:
            hidden = rare_pairs(neighbours[offset], counts)
            shown = (neighbours[offset] - hidden) @ one_hot(pools)
            sides[offset] = sparse.hstack(
                [shown, sparse.csr_array(hidden.sum(axis=1)[:, None])], "csr"
            )
            sides[offset].sort_indices()  # The order of a product's entries would give words away.
        return cls(pools, counts, sides)

    def pooled(self, features: Floats) -> Floats:
        """Columns × features, from words × features. The boundary has a feature of its own."""
        return np.asarray(self._members @ with_boundary(features))

    @cached_property
    def _members(self) -> Sparse:
        """Columns × words: each word's share of the column."""
        members = one_hot(self.pools)
        members.data[:-1] = self.counts
        in_rare_pairs: Any = self.sides[-1][:, [-1]] + self.sides[1][:, [-1]]
        members = sparse.hstack([members, in_rare_pairs], "csr")
        return sparse.csr_array((members / np.maximum(members.sum(axis=0), 1)).T)

    def to_stored(self) -> dict[str, NDArray[Any]]:
        both = sparse.vstack([self.sides[-1], self.sides[1]], "csr")
        return {
            "pools": self.pools,
            "times": both.data,
            "columns": both.indices,
            "rows": both.indptr,
        }

    @classmethod
    def from_stored(cls, arrays: Mapping[str, NDArray[Any]], counts: Longs) -> "Surroundings":
        pools, size = arrays["pools"], len(counts) + 1
        if pools.shape != (size,) or not 0 <= pools.min() <= pools.max() < size + 1000:
            raise ValueError("the neighbours do not fit the words")
        parts = arrays["times"], arrays["columns"], arrays["rows"]
        both = sparse.csr_array(parts, (2 * size, int(pools.max()) + 2))
        both.check_format(full_check=True)
        return cls(pools, counts, {-1: both[:size], 1: both[size:]})
