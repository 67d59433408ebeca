"""Posteriors and partition functions of label chains, over the unchecked kernels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewform.chain import kernels, trigrams
from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, padded, shape_for, zeros

# Potentials are kept within this many nats of the largest, so no sum underflows single precision.
_RANGE = 20.0
# For each order, the axes of the two tables of transitions that its kernel reads.
_LAYOUTS: dict[int, list[tuple[int, ...]]] = {1: [(0, 1), (1, 0)], 2: [(1, 0, 2), (2, 0, 1)]}
NO_PATH = "the constraints leave a sequence without a path"


def _width(states: int) -> int:
    return states + -states % kernels.LANES


def emission_table(scores: NDArray[np.floating]) -> tuple[Floats, Doubles]:
    """Potentials from words × labels of log scores, in which -inf forbids a label.

    Each row is divided by its largest potential, whose log is returned too. The table gets one more
    row, for the boundary.
    """
    words, labels = scores.shape
    table, offsets = zeros(words + 1, _width(labels + 1)), np.zeros(words)
    if not _shift(scores, table, offsets):
        raise ValueError("every word needs a label with a finite score")
    np.exp(table, out=table)
    return table, offsets


@kernel
def _shift(scores: Floats, table: Floats, offsets: Doubles) -> bool:
    """Fills the table with the logs of its potentials. False if a row has no finite largest."""
    (words, labels), is_finite = scores.shape, True
    for row in range(words + 1):
        for k in range(table.shape[1]):
            table[row, k] = -np.inf
    table[words, labels] = 0
    for word in range(words):
        top = scores[word, 0]
        for k in range(labels):
            top = max(top, scores[word, k])
        for k in range(labels):
            is_finite &= scores[word, k] - top <= 0
            if scores[word, k] > -np.inf:
                table[word, k] = max(scores[word, k] - top, -_RANGE)
        offsets[word] = top
    return is_finite


def potentials(scores: NDArray[np.floating]) -> Floats:
    """Each row over its largest."""
    return _exponentials(scores - scores.max(axis=1, keepdims=True))


def _exponentials(shifted: NDArray[np.floating]) -> Floats:
    found: Floats = np.exp(np.maximum(shifted, -_RANGE, dtype=np.float32))
    found *= shifted > -np.inf
    return found


@dataclass(frozen=True)
class Marginals:
    posteriors: Floats
    """Rows × padded labels."""
    log_z: Doubles
    """For each sequence, without the offsets of its words' emission rows."""
    transition_counts: Doubles
    """Empty unless the sequences were given weights."""


class Chain:
    """A chain whose log transition scores are `[a, b]` or `[a, b, c]`, in reading order.

    The last state is the boundary, which stands before a sequence and once after it. A score of
    -inf forbids a transition. The `potentials` are the scores' exponentials, over that of `offset`.
    """

    def __init__(self, scores: NDArray[np.floating]) -> None:
        self.states = len(scores)
        if scores.shape not in ((self.states,) * 2, (self.states,) * 3) or self.states < 2:
            raise ValueError(f"transitions of shape {scores.shape} are not square")
        if not np.isfinite(scores.max()):
            raise ValueError("transition scores must be finite, or -inf")
        self.order = scores.ndim - 1
        self.offset = float(scores.max())
        self.potentials = np.exp(np.maximum(scores - self.offset, -_RANGE)) * (scores > -np.inf)
        self._shape = shape_for(_width(self.states) if self.order == 1 else self.states)
        first, second = (
            padded(self.potentials.transpose(axes), len(self._shape) * PART)
            for axes in _LAYOUTS[self.order]
        )
        self._tables = first, second

    def marginals(
        self,
        emissions: Floats,
        ids: Ids,
        bounds: Longs,
        rows: Ids | None = None,
        weights: Floats | None = None,
    ) -> Marginals:
        """Forward-backward over the sequences `ids[bounds[s]:bounds[s + 1]]`.

        `emissions` comes from `emission_table`. Token i's posterior is added to row `rows[i]`, by
        default its own. With `weights`, one for each sequence, it returns weighted posteriors and
        the expected count of each transition.
        """
        width, lengths = _width(self.states), bounds[1:] - bounds[:-1]
        if emissions.shape[1] != width or emissions.dtype != np.float32:
            raise ValueError("the emissions are not an emission table for this chain")
        check_bounds(bounds, len(ids))
        if len(ids) and not 0 <= ids.min() <= ids.max() < len(emissions) - 1:
            raise ValueError("a token has no row of emissions")
        if rows is None:
            rows, row_count = np.arange(len(ids), dtype=np.int32), len(ids)
        elif len(rows) != len(ids) or rows.min(initial=0) < 0:
            raise ValueError("each token needs a row for its posterior")
        else:
            row_count = int(rows.max(initial=-1)) + 1
        if weights is not None and len(weights) != len(lengths):
            raise ValueError("each sequence needs a weight")

        out, log_z = np.zeros((row_count, width), np.float32), np.zeros(len(lengths))
        emissions, positions = np.ascontiguousarray(emissions), lengths.max(initial=0) + 3
        lattice = self._tables[0].shape[1:]
        counted = 0 if weights is None else self.states
        counts = [zeros(counted, *lattice) for _ in range(self.order)]
        each = np.ones(len(lengths), np.float32) if weights is None else weights
        alpha, beta = zeros(2, positions, *lattice)
        shared = (emissions, ids, bounds, *self._tables, rows, out, log_z, each, counts[0])
        if self.order == 1:
            kernels.first_order(*shared, alpha, beta)
        else:
            scales = np.zeros(positions, np.float32)
            words, sizes = np.zeros((2, positions), np.int32)
            states = np.zeros((positions, lattice[-1]), np.int32)
            scratch = alpha, beta, scales, words, sizes, states
            trigrams.second_order(*shared, counts[1], *scratch, self._shape)
        transition_counts: Doubles = np.zeros(0 if weights is None else self.potentials.shape)
        if weights is not None:
            for table, axes in zip(counts, _LAYOUTS[self.order], strict=False):
                transition_counts += table[..., : self.states].transpose(np.argsort(axes))
            transition_counts *= self.potentials
        return Marginals(out, log_z + (lengths + 1) * self.offset, transition_counts)

    def decode(self, emissions: Floats, ids: Ids, bounds: Longs) -> tuple[Ids, Doubles]:
        """Each token's likeliest label, and that label's posterior probability."""
        labels, confidences = np.zeros(len(ids), np.int32), np.zeros(len(ids))
        if self.order == 2:
            posteriors = self.marginals(emissions, ids, bounds).posteriors
            kernels.best_labels(posteriors, labels, confidences)
        elif not kernels.decode(emissions, ids, bounds, *self._tables, labels, confidences):
            raise ValueError("the emissions, tokens and bounds do not fit together")
        return labels, confidences


def best_path(scores: Floats, transitions: Floats, bounds: Longs) -> Ids:
    """Each token's label on its sequence's likeliest path, from log scores of the first order."""
    labels = scores.shape[1]
    if transitions.shape != (labels + 1,) * 2 or not labels:
        raise ValueError("the transitions do not fit the labels")
    check_bounds(bounds, len(scores))
    path, longest = np.zeros(len(scores), np.int32), int(np.diff(bounds).max(initial=0))
    scores, transitions = (np.ascontiguousarray(t, np.float32) for t in (scores, transitions))
    scratch = np.zeros((2, labels), np.float32), np.zeros((longest, labels), np.int32)
    if not kernels.viterbi(scores, transitions, bounds, path, *scratch):
        raise ValueError(NO_PATH)
    return path


def check_bounds(bounds: Longs, tokens: int) -> None:
    if bounds[0] != 0 or bounds[-1] != tokens or (bounds[1:] < bounds[:-1]).any():
        raise ValueError("the bounds do not divide the tokens")
