"""The paper's distributional similarity, which ties each word to the prototypes nearest to it."""

import numpy as np
from scipy import sparse

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import Corpus
from fewform.runtime.matrices import Sparse, leading_eigenvectors, unit_rows
from fewform.tag.settings import MrfSettings
from fewform.words.neighbours import following


def context_vectors(
    corpus: Corpus, context_words: int, dimensions: int, topical: bool = False
) -> Floats:
    """Unit rows of the left singular vectors of the commonest words' counts at ±1 and ±2.

    Topical counts are summed over a window of ±3, with no regard to side or distance.
    """
    words = len(corpus.words)
    common = min(context_words, words)
    after = [following(corpus, distance) for distance in ((1, 2, 3) if topical else (1, 2))]
    sides = [side[:words, :common] for counts in after for side in (counts, counts.T.tocsr())]
    counts = sum(sides[1:], sides[0]) if topical else sparse.hstack(sides, "csr")
    # Raw counts would let a few common words claim all the singular vectors.
    counts.data = np.sqrt(counts.data / counts.sum(axis=1).repeat(np.diff(counts.indptr)))
    squares, directions = leading_eigenvectors((counts.T @ counts).toarray(), dimensions)
    # U = A V / σ. Directions that the counts do not span are dropped.
    spanned = squares > squares[0] * 1e-7
    return unit_rows(counts @ (directions[:, spanned] / np.sqrt(squares[spanned])))


def resemblances(
    corpus: Corpus,
    prototypes: Ids,
    settings: MrfSettings,
    topical: bool = False,
    apart: bool = False,
) -> Sparse:
    """Words × prototypes, with a 1 for each of a word's nearest prototypes above the threshold.

    With `apart`, a prototype resembles itself alone.
    """
    vectors = context_vectors(corpus, settings.context_words, settings.dimensions, topical)
    cosines = vectors @ vectors[prototypes].T
    if apart:
        cosines[prototypes] = np.where(np.eye(len(prototypes)), 1, -np.inf)
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : settings.nearest]
    words, ranks = np.nonzero(np.take_along_axis(cosines, nearest, axis=1) > settings.threshold)
    ones = np.ones(len(words), np.float32)
    return sparse.csr_array((ones, (words, nearest[words, ranks])), cosines.shape)
