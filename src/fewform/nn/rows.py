"""The check that an optimiser makes before its kernel moves some rows of a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Floats, Ids


def moved_rows(
    weights: Floats, slopes: Floats, rows: NDArray[np.integer[Any]] | None
) -> tuple[Ids, Floats]:
    """The rows, by default all, and their slopes, as a kernel takes them."""
    moved = np.arange(len(weights)) if rows is None else rows
    are_inside = not len(moved) or 0 <= moved.min() <= moved.max() < len(weights)
    if slopes.shape != (len(moved), weights.shape[1]) or not are_inside:
        raise ValueError("the slopes do not fit the weights")
    return moved.astype(np.int32), np.ascontiguousarray(slopes, weights.dtype)
