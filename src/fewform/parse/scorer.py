"""A small network that scores each word's tags, and each span's labels, from the words around.

A word is the sum of its features' vectors. Three layers each add to it what they make of it and
two neighbours. A span is seen through its first word, its last, its mean and its length.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.model import store
from fewform.nn.layers import (
    affine,
    affine_gradients,
    linear_gradient,
    rectifier_gradient,
    rectify,
)
from fewform.runtime.matrices import Sparse, softmax

# Saved tables were fitted with these four, so a change needs a new model format.
WIDTH = 96
"""Of a word's vector and of every layer."""
REACHES = 1, 2, 4
"""How far off each layer's two neighbours are. Together they see seven words on each side."""
# Spans whose lengths lie between two of these share a vector.
_LENGTH_BANDS = np.array([2, 3, 4, 5, 6, 8, 11, 15, 21, 30])
# A span's sum is divided by this power of its length, which is between a sum and a mean.
_LENGTH_POWER = 0.75


def shapes(features: int, tags: int, labels: int) -> dict[str, tuple[int, int]]:
    """Each table's. The last row of a layer's is its bias."""
    return {
        "features": (features, WIDTH),
        "edges": (2, WIDTH),
        **{f"layer{reach}": (3 * WIDTH + 1, WIDTH) for reach in REACHES},
        "tags": (WIDTH + 1, tags),
        "ends": (WIDTH + 1, 3 * WIDTH),
        "lengths": (len(_LENGTH_BANDS) + 1, WIDTH),
        "labels": (WIDTH + 1, labels),
    }


def all_spans(bounds: Longs) -> tuple[Longs, Longs]:
    """Each span's first token and end, in the order of first tokens and then of ends."""
    sizes = bounds[1:].repeat(np.diff(bounds)) - np.arange(bounds[-1])
    firsts = np.arange(bounds[-1]).repeat(sizes)
    return firsts, firsts + 1 + np.arange(len(firsts)) - (sizes.cumsum() - sizes).repeat(sizes)


def rows_of(columns: NDArray[Any], values: NDArray[Any], width: int) -> Sparse:
    """Sparse inputs, in which row i has `values[i]` in `columns[i]`."""
    starts = np.arange(len(columns) + 1, dtype=np.int32) * columns.shape[1]
    parts = values.ravel(), columns.astype(np.int32, copy=False).ravel(), starts
    return sparse.csr_array(parts, (len(columns), width))


class _Layer(NamedTuple):
    inputs: Floats
    outputs: Floats
    dropout: Floats | np.float32
    is_near: Flags
    """For each token from the layer's reach on, whether its left neighbour is in its sentence."""


class Forward:
    """One run through some sentences, with all that the gradient needs."""

    def __init__(
        self,
        tables: dict[str, Floats],
        words: Floats,
        bounds: Longs,
        spans: tuple[Longs, Longs],
        masks: Iterator[Floats] | None = None,
    ) -> None:
        """`words` has each token's sum of vectors. `masks` are for dropout."""
        self.tables, size = tables, len(words)
        before = np.arange(size) - bounds[:-1].repeat(np.diff(bounds))
        after = bounds[1:].repeat(np.diff(bounds)) - np.arange(size) - 1
        self.at_edges = np.stack([before == 0, after == 0], axis=1).astype(np.float32)
        state = words + self.at_edges @ tables["edges"]
        self.layers: list[_Layer] = []
        for reach in REACHES:
            is_near = (before >= reach)[reach:, None]
            seen = np.zeros((size, 3 * WIDTH), np.float32)
            seen[:, :WIDTH] = state
            np.multiply(state[:-reach], is_near, out=seen[reach:, WIDTH : 2 * WIDTH])
            np.multiply(state[reach:], is_near, out=seen[:-reach, 2 * WIDTH :])
            made = rectify(affine(seen, tables[f"layer{reach}"]))
            dropout = next(masks) if masks else np.float32(1)
            self.layers.append(_Layer(seen, made, dropout, is_near))
            state += made * dropout
        self.mask = next(masks) if masks else np.float32(1)
        self.state = state * self.mask
        self.tag_scores = affine(self.state, tables["tags"])

        firsts, ends = spans
        as_first, as_last, inner = np.hsplit(affine(self.state, tables["ends"]), 3)
        sums = np.zeros((size + 1, WIDTH), np.float32)
        np.cumsum(inner, axis=0, out=sums[1:])
        bands = 3 * size + 1 + np.searchsorted(_LENGTH_BANDS, ends - firsts, "right")
        columns = np.stack(
            [firsts, size + ends - 1, 2 * size + firsts, 2 * size + ends, bands], axis=1
        )
        values = np.ones(columns.shape, np.float32)
        values[:, 3] = (ends - firsts) ** -_LENGTH_POWER
        values[:, 2] = -values[:, 3]
        parts = np.vstack([as_first, as_last, sums, tables["lengths"]])
        self.views = rows_of(columns, values, len(parts))
        self.hidden = rectify(self.views @ parts)
        self.span_scores = affine(self.hidden, tables["labels"])

    def gradients(self, by_tag: Floats, by_span: Floats) -> tuple[dict[str, Floats], Floats]:
        """Of the tables but the features', and of `words`, from those of the two kinds of score."""
        found, size = dict[str, Floats](), len(by_tag)

        def back(name: str, inputs: Floats, slopes: Floats) -> Floats:
            found[name], by_input = affine_gradients(inputs, self.tables[name], slopes)
            return by_input

        by_hidden = rectifier_gradient(self.hidden, back("labels", self.hidden, by_span))
        by_part = np.vsplit(self.views.T @ by_hidden, [size, 2 * size, 3 * size + 1])
        found["lengths"] = by_part[3]
        by_inner = by_part[2][:0:-1].cumsum(axis=0)[::-1]
        slopes = back("ends", self.state, np.hstack([by_part[0], by_part[1], by_inner]))
        slopes = (slopes + back("tags", self.state, by_tag)) * self.mask
        for reach, layer in zip(REACHES[::-1], self.layers[::-1], strict=True):
            by_sum = rectifier_gradient(layer.outputs, slopes * layer.dropout)
            own, left, right = np.hsplit(back(f"layer{reach}", layer.inputs, by_sum), 3)
            slopes += own
            slopes[:-reach] += left[reach:] * layer.is_near
            slopes[reach:] += right[:-reach] * layer.is_near
        found["edges"] = linear_gradient(self.at_edges, slopes)
        return found, slopes


@dataclass(frozen=True)
class Scorer:
    tables: dict[str, Floats]

    def scores(self, features: Ids, bounds: Longs, with_spans: bool) -> tuple[Floats, Floats]:
        """Tokens × tags of log chances, and `all_spans` × labels of log odds."""
        vectors = self.tables["features"]
        words = rows_of(features, (features > 0).astype(np.float32), len(vectors)) @ vectors
        spans = all_spans(bounds if with_spans else bounds[:1])
        found = Forward(self.tables, words, bounds, spans)
        return np.log(softmax(found.tag_scores)), found.span_scores

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {name: table.astype(np.float16) for name, table in self.tables.items()}

    @classmethod
    def from_stored(cls, arrays: Any, features: int, tags: int, labels: int) -> "Scorer":
        wanted = shapes(features, tags, labels)
        tables = {name: arrays[name].astype(np.float32) for name in wanted}
        store.require(
            *(store.fits(tables[name], np.float32, *shape) for name, shape in wanted.items())
        )
        return cls(tables)
