"""Small matrix operations that word representations are built from."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh

from fewform.data.arrays import Floats

Sparse: TypeAlias = "sparse.csr_array[Any, tuple[int, int]]"


def one_hot(columns: NDArray[np.integer], width: int | None = None) -> Sparse:
    """Row i has a 1 in `columns[i]`."""
    rows = len(columns)
    shape = rows, int(columns.max(initial=0)) + 1 if width is None else width
    starts = np.arange(rows + 1, dtype=np.int32)
    return sparse.csr_array((np.ones(rows, np.float32), columns.astype(np.int32), starts), shape)


def dense(matrix: Any) -> Floats:
    return np.asarray(matrix if isinstance(matrix, np.ndarray) else matrix.toarray())


def with_boundary(features: Floats) -> Floats:
    """Words × features, with a last row and a last column for the sentence boundary."""
    padded = np.pad(features, ((0, 1), (0, 1)))
    padded[-1, -1] = 1
    return padded


def unit_rows(matrix: Floats) -> Floats:
    """Each row at length 1. A row of zeros stays so."""
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", matrix, matrix) + np.float32(1e-9))
    return matrix / lengths[:, None]


def row_sums(matrix: Floats) -> Floats:
    """As a column. A product with ones is many times quicker than `sum` along a short axis."""
    return matrix @ np.ones((matrix.shape[1], 1), np.float32)


def row_maxima(matrix: Floats) -> Floats:
    """As a column. Finding the place and fetching it is quicker than `max` along a short axis."""
    return np.take_along_axis(matrix, matrix.argmax(axis=1)[:, None], axis=1)


def softmax(scores: Floats) -> Floats:
    # The floor keeps denormal numbers, which are slow, out of later products.
    weights: Floats = np.exp(np.maximum(scores - row_maxima(scores), -30))
    return weights / row_sums(weights)


def leading_eigenvectors(symmetric: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` eigenvalues, largest first, and their vectors as columns."""
    size = len(symmetric)
    values, vectors = eigh(symmetric, subset_by_index=(max(0, size - count), size - 1))
    return values[::-1].astype(np.float32), np.ascontiguousarray(vectors[:, ::-1], np.float32)
