"""Grammars whose symbols have a latent feature, and inside-outside with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Floats, Ids
from fewform.model import store
from fewform.parse import kernels
from fewform.parse.forest import Forest, Pass
from fewform.parse.tables import MOST_VALUES, Layout, padded_width
from fewform.parse.treebank import NOTHING, Skeleton
from fewform.runtime.lanes import zeros

_NO_COUNTS = zeros(0)


def _start(forest: Forest, leaves: Floats, nothing: int) -> Pass:
    """`nothing` is the number of values that node 0 has."""
    insides, outsides = np.zeros((2, forest.nodes, leaves.shape[1]), np.float32)
    scales, end = np.full(forest.nodes, -np.inf), len(leaves) + 1
    insides[0], insides[1:end] = np.arange(leaves.shape[1]) < nothing, leaves
    scales[0], scales[1:end] = 0, forest.leaf_biases
    return Pass(insides, outsides, scales, np.zeros(len(forest.edges), np.float32))


@dataclass(frozen=True)
class FullGrammar:
    """Each rule has a weight for every value of its parent and its children."""

    layout: Layout
    weights: Floats
    word_counts: Floats
    """Entries × padded values."""

    @property
    def sizes(self) -> Ids:
        return self.layout.sizes

    def parameters(self) -> int:
        sizes = self.sizes[self.layout.rules[:, :3]]
        return int(np.where(self.layout.is_rank_one, sizes.sum(axis=1), sizes.prod(axis=1)).sum())

    def inside_outside(self, forest: Forest, leaves: Floats, counts: Floats = _NO_COUNTS) -> Pass:
        """`leaves` has each leaf's weights. `counts` is added to, and lacks the rules' weights."""
        layout, found = self.layout, _start(forest, leaves, 1)
        scratch = zeros(2, layout.width**2)
        tables: Any = layout.shapes, layout.offsets, self.weights, *found, counts, *scratch
        kernels.inside_outside(forest.edges, forest.biases, forest.roots, *tables)
        return found

    def to_stored(self) -> dict[str, NDArray[Any]]:
        tables = {"weights": self.weights, "word_counts": self.word_counts}
        return self.layout.to_stored() | {name: _halved(table) for name, table in tables.items()}


@dataclass(frozen=True)
class InheritGrammar(store.Uncached):
    """A child has its parent's value or, if it does not inherit, draws its own."""

    skeleton: Skeleton
    by_value: Floats
    """Rules × values: P(rule | the parent's value)."""
    patterns: Floats
    """Rules × 4: the chances of passing the value to the left, the right, both and neither."""
    drawn: Floats
    """P_ann: a row of values for each symbol, and then those that rules have for their children."""
    word_counts: Floats

    @cached_property
    def draws(self) -> Ids:
        return draw_rows(self.skeleton, len(self.drawn))

    @cached_property
    def sizes(self) -> Ids:
        return np.full(len(self.skeleton.names), self.drawn.shape[1], np.int32)

    def parameters(self) -> int:
        """A rule that is the same for all values has one weight."""
        is_split = np.ptp(self.by_value, axis=1) > 0
        by_value = np.where(is_split, self.by_value.shape[1], 1).sum()
        return int(by_value + np.count_nonzero(self.patterns) + self.drawn.size)

    def inside_outside(
        self, forest: Forest, leaves: Floats, counts: tuple[Floats, Floats, Floats] | None = None
    ) -> Pass:
        found, tables = (
            _start(forest, leaves, leaves.shape[1]),
            (self.by_value, self.patterns, self.drawn),
        )
        counts = counts or self.no_counts()
        kernels.inherit(
            forest.edges, forest.biases, forest.roots, self.draws, tables, *found, counts
        )
        return found

    def no_counts(self) -> tuple[Floats, Floats, Floats]:
        return np.zeros_like(self.by_value), np.zeros_like(self.patterns), np.zeros_like(self.drawn)

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {
            name: getattr(self, name) for name in ("by_value", "patterns", "drawn", "word_counts")
        }


Grammar = FullGrammar | InheritGrammar


def draw_rows(skeleton: Skeleton, rows: int) -> Ids:
    """Rules × 2: the row of P_ann from which each child draws its value.

    It is the row of the child's symbol, but for the commonest rules, which share out the rest.
    """
    draws, symbols = skeleton.rules[:, 1:3].flatten(), len(skeleton.names)
    ranked = np.argsort(-skeleton.counts.repeat(2), kind="stable")
    with_own_row = ranked[draws[ranked] != NOTHING][: rows - symbols]
    draws[with_own_row] = symbols + np.arange(len(with_own_row))
    return draws.reshape(-1, 2)


def grammar_from(arrays: Mapping[str, NDArray[Any]], skeleton: Skeleton, entries: int) -> Grammar:
    symbols, rules = len(skeleton.names), skeleton.rules
    if "sizes" in arrays:
        layout = Layout.from_stored(arrays, skeleton)
        weights, word_counts = _whole(arrays["weights"]), _whole(arrays["word_counts"])
        store.require(
            store.fits(weights, np.float32, int(layout.offsets[-1])),
            store.fits(word_counts, np.float32, entries, layout.width),
        )
        return FullGrammar(layout, weights, word_counts)
    grammar = InheritGrammar(skeleton, **arrays)
    rows, values = grammar.drawn.shape
    store.require(
        0 < values <= MOST_VALUES,
        store.fits(grammar.by_value, np.float32, len(rules), values),
        store.fits(grammar.patterns, np.float32, len(rules), 4),
        rows >= symbols,
        store.fits(grammar.drawn, np.float32, rows, values),
        store.fits(grammar.word_counts, np.float32, entries, padded_width(values)),
    )
    return grammar


def _halved(table: Floats) -> NDArray[np.uint16]:
    """The upper half of each float, rounded: all its range, and three digits."""
    return ((table.view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16)).astype(np.uint16)


def _whole(halves: NDArray[Any]) -> Floats:
    table = zeros(*halves.shape)
    np.left_shift(halves, 16, out=table.view(np.uint32), dtype=np.uint32)
    return table


def as_saved(grammar: FullGrammar) -> FullGrammar:
    """Rounded as its file will be, so that saving and loading change nothing."""
    return FullGrammar(
        grammar.layout, *(_whole(_halved(t)) for t in (grammar.weights, grammar.word_counts))
    )
