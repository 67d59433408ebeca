"""AdaGrad: each weight's step shrinks with the root of its squared slopes so far."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Floats, Ids
from fewform.nn.rows import moved_rows
from fewform.runtime.jit import kernel


class AdaGrad:
    """Moves `weights`, a contiguous table of rows, against their slopes, in place."""

    def __init__(self, weights: Floats, rate: float, first_square: float = 1.0) -> None:
        """Slopes count as small until their squares add up to `first_square`."""
        self._weights, self._rate = weights, rate
        self._squares = np.full_like(weights, first_square)

    def step(self, slopes: Floats, rows: NDArray[np.integer[Any]] | None = None) -> None:
        """With `rows`, `slopes` has a row for each of them, and only they move."""
        weights = self._weights
        moved, slopes = moved_rows(weights, slopes, rows)
        _step(weights, self._squares, moved, slopes, weights.dtype.type(self._rate))


@kernel
def _step(weights: Floats, squares: Floats, rows: Ids, slopes: Floats, rate: np.floating) -> None:
    for i in range(len(rows)):
        values, sums, own = weights[rows[i]], squares[rows[i]], slopes[i]
        for j in range(len(own)):
            sums[j] += own[j] * own[j]
            values[j] -= rate * own[j] / np.sqrt(sums[j])
