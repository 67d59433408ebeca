"""The objective of Haghighi and Klein (2006): the likelihood of the words, under a Gaussian prior.

    score(x, y) = Σ_i θ·f(x_i, y_i) + θ[y_{i-2}, y_{i-1}, y_i]
    p(x) = Σ_y exp score(x, y) / Z

Z sums over every labelled sentence of the same length as x. Prototypes are locked to their labels
in both sums. A token costs up to K³ operations for K labels, or K² with bigrams for trigrams.
"""

from typing import NamedTuple

import numpy as np

from fewform.chain.inference import Chain, Marginals, emission_table
from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.data.corpus import shares
from fewform.runtime.matrices import Sparse, one_hot
from fewform.runtime.parallel import ordered_map
from fewform.tag.paper.partition import partition

# A thread's share. It is fixed, so that sums are the same for any number of threads.
_TOKENS_IN_A_SHARE = 16_000


class Weights(NamedTuple):
    nodes: Doubles
    """Features × labels."""
    transitions: Doubles
    """Of bigrams or of trigrams. The last state is the boundary."""

    def flat(self) -> Doubles:
        return np.concatenate([self.nodes.ravel(), self.transitions.ravel()])

    def with_values(self, flat: Doubles) -> "Weights":
        nodes, transitions = np.split(flat, [self.nodes.size])
        return Weights(nodes.reshape(self.nodes.shape), transitions.reshape(self.transitions.shape))


class _Share(NamedTuple):
    ids: Ids
    bounds: Longs
    rows: Ids
    """The distinct ones among `ids`."""
    places: Ids
    """Each token's place in `rows`."""


class Likelihood:
    """The negative log posterior of the weights, and its gradient."""

    def __init__(
        self,
        features: Sparse,
        row_words: Ids,
        allowed: Flags,
        ids: Ids,
        bounds: Longs,
        variance: float,
        workers: int | None = 1,
    ) -> None:
        """`features` has a row for each word that a sentence can hold.

        `ids` index rows, each of which is the word `row_words[row]` with the labels `allowed[row]`.
        """
        self._features, self._variance, self._workers = features, variance, workers
        self._row_words, self._rows = row_words, one_hot(row_words, features.shape[0])
        self._ruled_out_for_rows = ~allowed
        self._ruled_out_for_words = self._rows.T @ allowed.astype(np.float32) == 0
        self._counts = np.bincount(ids, minlength=len(allowed))
        self._by_length = np.bincount(np.diff(bounds))
        self._shares = []
        for part in shares(bounds, _TOKENS_IN_A_SHARE):
            tokens = ids[part[0] : part[-1]]
            rows, places = np.unique(tokens, return_inverse=True)
            self._shares.append(_Share(tokens, part - part[0], rows, places.astype(np.int32)))

    def __call__(self, weights: Weights) -> tuple[float, Doubles]:
        """The gradient is flat: what the model expects of any words, less what it does of these."""
        scores = self._features @ weights.nodes.astype(np.float32)
        scores[self._ruled_out_for_words] = -np.inf
        chain = Chain(weights.transitions)
        log_z, any_words, any_transitions = self._of_any_text(chain, scores)
        log_mass, words, transitions = self._of_the_text(chain, scores)
        gradient = Weights(self._features.T @ (any_words - words), any_transitions - transitions)
        flat = weights.flat()
        prior = float(flat @ flat) / (2 * self._variance)
        return log_z - log_mass + prior, gradient.flat() + flat / self._variance

    def _of_any_text(self, chain: Chain, scores: Floats) -> tuple[float, Floats, Doubles]:
        """Σ log Z, and the expected counts of words × labels and of transitions."""
        emissions, offsets = emission_table(scores)
        labels, top = scores.shape[1], offsets.max()
        potentials = emissions[:-1, :labels] * np.exp(offsets - top)[:, None]
        # A label that no word can take would otherwise divide by zero.
        any_word = potentials.sum(axis=0) + 1e-300
        trigrams = np.broadcast_to(chain.potentials, (chain.states,) * 3)
        log_z, counts = partition(trigrams, any_word, self._by_length)
        tokens, sentences = self._counts.sum(), self._by_length.sum()
        log_z += tokens * top + (tokens + sentences) * chain.offset
        words = potentials / any_word * counts.sum(axis=(0, 1))[:labels]
        return log_z, words.astype(np.float32), counts if chain.order == 2 else counts.sum(axis=0)

    def _of_the_text(self, chain: Chain, scores: Floats) -> tuple[float, Floats, Doubles]:
        """The same sums, over the labellings of the text's own words."""
        scores = scores[self._row_words]
        scores[self._ruled_out_for_rows] = -np.inf
        emissions, offsets = emission_table(scores)

        def expect(share: _Share) -> tuple[Ids, Marginals]:
            ones = np.ones(len(share.bounds) - 1, np.float32)
            return share.rows, chain.marginals(
                emissions, share.ids, share.bounds, share.places, ones
            )

        log_mass = float(self._counts @ offsets)
        by_row, transitions = np.zeros_like(scores), np.zeros(chain.potentials.shape)
        for rows, found in ordered_map(expect, self._shares, self._workers):
            log_mass += found.log_z.sum()
            by_row[rows] += found.posteriors[:, : scores.shape[1]]
            transitions += found.transition_counts
        return log_mass, self._rows.T @ by_row, transitions
