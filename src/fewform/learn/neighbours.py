"""How often each word stands near each other word."""

import numpy as np
from scipy import sparse

from fewform.data.corpus import Corpus, shares
from fewform.learn.matrices import Sparse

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
