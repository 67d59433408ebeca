"""What pretrained vectors or an encoder know of a text's words."""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.corpus import Corpus
from fewform.data.forms import folded
from fewform.errors import InputError, warn
from fewform.formats import vectors as vector_format
from fewform.formats.lines import FilePath, name_of
from fewform.runtime.matrices import leading_eigenvectors, unit_rows
from fewform.words.encoder import Depth, encoded
from fewform.words.vectors import COUNT_POWER, partly_whitened

# Each one is a byte a word in the saved model, and the later ones add little.
_DIMENSIONS = 200
# Vectors that cover less of the text are probably of another language or spelling.
_FEW_TOKENS = 0.5
# A predicted share can be 0 or less, and must not rule its label out.
_SHARE_FLOOR = np.float32(0.03)


def pretrained_vectors(
    corpus: Corpus, vectors: FilePath | None, encoder: str | None, seed: int, depth: Depth
) -> Floats:
    """Words × dimensions, of length 1 or, for a word that neither knows, 0."""
    parts = [] if vectors is None else [_from_file(corpus, vectors)]
    if encoder is not None:
        parts.append(encoded(corpus, encoder, seed, depth))
    found = np.hstack(list(map(unit_rows, parts)))
    is_known = found.any(axis=1, keepdims=True)
    weights = (corpus.counts[:, None] ** COUNT_POWER * is_known).astype(np.float32)
    weights /= weights.sum()
    found = (found - weights.T @ found) * is_known
    variances, directions = leading_eigenvectors((found * weights).T @ found, _DIMENSIONS)
    return partly_whitened(found @ directions, variances)


def _from_file(corpus: Corpus, path: FilePath) -> Floats:
    """A word that the file lacks takes the first vector of the same word in another case."""
    forms = list(map(folded, corpus.words))
    exact, alike = {}, dict[str, Floats]()
    for word, vector in vector_format.read(path, set(forms)):
        exact[word] = vector
        alike.setdefault(folded(word), vector)
    if not exact:
        raise InputError("has no word of the text. Give vectors of its language.", name_of(path))
    missing = np.zeros_like(next(iter(exact.values())))
    pairs = zip(corpus.words, forms, strict=True)
    found = np.array([exact.get(word, alike.get(form, missing)) for word, form in pairs])
    if (share := corpus.counts @ found.any(axis=1) / len(corpus.ids)) < _FEW_TOKENS:
        warn(f"has vectors for only {share:.0%} of the text's tokens.", name_of(path))
    return found


class Predicted(NamedTuple):
    shares: Floats
    usual: Floats
    """1 × labels: the mean of the shares that were given."""
    variances: Floats
    """Likewise."""
    explained: float


class Ridge:
    """Predicts each word's shares from its vector, having learnt from all the other words."""

    def __init__(self, vectors: Floats, weights: Floats) -> None:
        self.is_known = vectors.any(axis=1, keepdims=True)
        self._weights = (weights[:, None] * self.is_known).astype(np.float32)
        self._inputs = np.hstack([vectors, np.ones((len(vectors), 1), np.float32)])
        gram = (self._inputs * self._weights).T @ self._inputs + np.eye(self._inputs.shape[1])
        self._solved = self._inputs @ np.linalg.inv(gram).astype(np.float32)
        self._own = (self._solved * self._inputs).sum(axis=1, keepdims=True) * self._weights

    def predicted(self, shares: Floats) -> Predicted:
        weights = self._weights / self._weights.sum()
        found = self._solved @ (self._inputs.T @ (self._weights * shares))
        found, usual = (found - self._own * shares) / (1 - self._own), weights.T @ shares
        errors, spread = (weights.T @ (shares - x) ** 2 for x in (found, usual))
        return Predicted(found, usual, spread, float(1 - errors.sum() / (spread.sum() + 1e-9)))

    def lifts(self, shares: Floats, prior_power: float) -> tuple[Floats, float]:
        """The predictions over a power of the usual shares, and how much variance they explain."""
        found, usual, _, explained = self.predicted(shares)
        lifts = (np.maximum(found, 0) + _SHARE_FLOOR) / (usual + _SHARE_FLOOR) ** prior_power
        return np.where(self.is_known, lifts, np.float32(1)), explained
