"""Adam with decoupled weight decay (Loshchilov and Hutter, 2019), and its schedule of rates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Floats, Ids
from fewform.nn.rows import moved_rows
from fewform.runtime.jit import kernel

# How much of the running mean of the slopes, and of their squares, outlasts a step: β₁ and β₂.
MEAN_MEMORY = 0.9
SQUARE_MEMORY = 0.99
# The share of the steps in which the rate rises, while the running means are still unreliable.
_WARM_UP = 0.1
# Added to each slope and each square, it keeps out division by zero and slow denormal numbers.
_TINY = 1e-16


def pace(step: int, steps: int) -> float:
    """The share of the top rate at a step, from 0. It rises, and then falls toward nothing."""
    return min((step + 1) / (_WARM_UP * steps), 1) * (1 - step / steps)


class Adam:
    """Moves `weights`, a contiguous table of rows, in place, for a run of so many `steps`."""

    def __init__(self, weights: Floats, steps: int, rate: float, decay: float = 0.0) -> None:
        """Each step also shrinks the weights that it moves by its rate times `decay`."""
        self._weights, self._steps, self._rate, self._decay = weights, steps, rate, decay
        self._means, self._squares = np.zeros_like(weights), np.zeros_like(weights)
        self._done = 0

    def step(self, slopes: Floats, rows: NDArray[np.integer[Any]] | None = None) -> None:
        """With `rows`, `slopes` has a row for each of them, and only they move."""
        moved, slopes = moved_rows(self._weights, slopes, rows)
        rate = self._rate * pace(self._done, self._steps)
        self._done += 1
        # Both running means start at 0, and so are too small at first.
        correction = (1 - SQUARE_MEMORY**self._done) ** 0.5 / (1 - MEAN_MEMORY**self._done)
        stride, kept = np.float32(rate * correction), np.float32(1 - rate * self._decay)
        _step(self._weights, self._means, self._squares, moved, slopes, stride, kept)


@kernel
def _step(
    weights: Floats,
    all_means: Floats,
    all_squares: Floats,
    rows: Ids,
    slopes: Floats,
    stride: np.float32,
    kept: np.float32,
) -> None:
    tiny = np.float32(_TINY)
    for i in range(len(rows)):
        values, own = weights[rows[i]], slopes[i]
        means, squares = all_means[rows[i]], all_squares[rows[i]]
        for j in range(len(own)):
            means[j] += np.float32(1 - MEAN_MEMORY) * (own[j] + tiny - means[j])
            squares[j] += np.float32(1 - SQUARE_MEMORY) * (own[j] * own[j] + tiny - squares[j])
            values[j] = kept * values[j] - stride * means[j] / np.sqrt(squares[j])
