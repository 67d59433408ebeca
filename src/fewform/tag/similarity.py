"""The paper's distributional similarity, which ties each word to the prototypes nearest to it."""

import numpy as np
from scipy import sparse

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import Corpus
from fewform.learn.matrices import Sparse, leading_eigenvectors, unit_rows
from fewform.learn.neighbours import following
from fewform.tag.settings import TaggerSettings


def context_vectors(corpus: Corpus, context_words: int, dimensions: int) -> Floats:
    """Unit rows of the left singular vectors of the commonest words' counts at ±1 and ±2."""
    words = len(corpus.words)
    common = min(context_words, words)
    sides = [following(corpus, distance) for distance in (1, 2)]
    counts = sparse.hstack(
        [side[:words, :common] for after in sides for side in (after, after.T.tocsr())], "csr"
    )
    # Raw counts would let a few common words claim all the singular vectors.
    counts.data = np.sqrt(counts.data / counts.sum(axis=1).repeat(np.diff(counts.indptr)))
    squares, directions = leading_eigenvectors((counts.T @ counts).toarray(), dimensions)
    # U = A V / σ. Directions that the counts do not span are dropped.
    spanned = squares > squares[0] * 1e-7
    return unit_rows(counts @ (directions[:, spanned] / np.sqrt(squares[spanned])))


def resemblances(corpus: Corpus, prototypes: Ids, settings: TaggerSettings) -> Sparse:
    """Words × prototypes, with a 1 for each of a word's nearest prototypes above the threshold."""
    vectors = context_vectors(corpus, settings.context_words, settings.dimensions)
    cosines = vectors @ vectors[prototypes].T
    nearest = np.argsort(-cosines, axis=1, kind="stable")[:, : settings.nearest]
    words, ranks = np.nonzero(np.take_along_axis(cosines, nearest, axis=1) > settings.threshold)
    ones = np.ones(len(words), np.float32)
    return sparse.csr_array((ones, (words, nearest[words, ranks])), cosines.shape)
