"""The trigram Markov random field of Haghighi and Klein (2006).

    score(x, y) = Σ_i θ·f(x_i, y_i) + θ[y_{i-2}, y_{i-1}, y_i]
    p(x) = Σ_y exp score(x, y) / Z

Z sums over every labelled sentence of 1 to L words. Training maximises Σ log p(x) under a Gaussian
prior, at K³ operations a token for K labels. A prototype is locked in Σ_y but not in Z, so the
weights must learn to keep it from other labels, and that carries over to words with its features.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from fewform.chain.inference import Chain, Marginals, emission_table
from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.data.corpus import Corpus, cut, shares
from fewform.errors import InputError
from fewform.nn.lbfgs import minimise
from fewform.runtime import progress
from fewform.runtime.matrices import Sparse, one_hot
from fewform.runtime.parallel import ordered_map
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.paper.features import WordFeatures, allowed_labels
from fewform.tag.paper.similarity import resemblances
from fewform.tag.settings import MrfSettings

# A token costs the cube of the number of labels.
MAX_LABELS = 100

# As in the paper.
_TEMPLATES = ("suffix1", "suffix2", "suffix3", "capital", "hyphen", "digit")
# Each is a feature, and is compared with every word. A dictionary would bring too many.
_MOST_PROTOTYPES = 2000
# The spread of the first weights. Without it, labels with no prototypes would stay alike.
_STARTING_NOISE = 0.01
# Fields start with these log odds that a label goes on, or the labels settle into word classes.
# It needs similarity to tie words to labels. Without that, one label would take whole records.
_STARTING_STAY = 3.0
# A step is scaled by this power of its weight's curvature. At -0.5 the curvatures would be even,
# and each word would settle before the features that words share do.
_STEP_POWER = -0.25
# A thread's share. It is fixed, so that sums are the same for any number of threads.
_TOKENS_IN_A_SHARE = 16_000


class Likelihood:
    """The negative log posterior of the weights: features × labels, then the trigrams."""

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
        self.features, self.variance, self.workers = features, variance, workers
        self.labels = allowed.shape[1]
        self.size = features.shape[1] * self.labels + (self.labels + 1) ** 3
        self.sentences, self.longest = len(bounds) - 1, int(np.diff(bounds).max())
        self._mean_length = len(ids) / self.sentences
        self._forbidden = np.nonzero(~allowed)
        self._rows = one_hot(row_words, features.shape[0])
        self._counts = np.bincount(ids, minlength=len(allowed))
        self._shares = []
        for part in shares(bounds, _TOKENS_IN_A_SHARE):
            tokens = ids[part[0] : part[-1]]
            words, rows = np.unique(tokens, return_inverse=True)
            self._shares.append((tokens, part - part[0], rows.astype(np.int32), words))

    def unpack(self, weights: Doubles) -> tuple[Floats, Doubles]:
        """The trigrams are a view of `weights`."""
        nodes, trigrams = np.split(weights, [self.features.shape[1] * self.labels])
        return (
            nodes.reshape(-1, self.labels).astype(np.float32),
            trigrams.reshape((self.labels + 1,) * 3),
        )

    def __call__(self, weights: Doubles) -> tuple[float, Doubles]:
        nodes, trigrams = self.unpack(weights)
        scores = self.features @ nodes
        chain = Chain(trigrams)
        log_z, word_counts, trigram_counts = self.partition(chain, *emission_table(scores))
        scores = self._rows @ scores
        scores[self._forbidden] = -np.inf
        row_counts = np.zeros_like(scores)
        emissions, offsets = emission_table(scores)

        def expect(share: tuple[Ids, Longs, Ids, Ids]) -> tuple[Ids, Marginals]:
            ids, bounds, rows, words = share
            ones = np.ones(len(bounds) - 1, np.float32)
            return words, chain.marginals(emissions, ids, bounds, rows, ones)

        # The gradient is what the model expects of any sentence, less what it expects of these.
        value = self.sentences * log_z - float(self._counts @ offsets)
        word_counts *= self.sentences
        trigram_counts *= self.sentences
        for words, found in ordered_map(expect, self._shares, self.workers):
            value -= found.log_z.sum()
            row_counts[words] += found.posteriors[:, : self.labels]
            trigram_counts -= found.transition_counts
        word_counts -= self._rows.T @ row_counts
        gradient = np.concatenate([(self.features.T @ word_counts).ravel(), trigram_counts.ravel()])
        gradient += weights / self.variance
        return value + float(weights @ weights) / (2 * self.variance), gradient

    def partition(
        self, chain: Chain, emissions: Floats, offsets: Doubles
    ) -> tuple[float, Floats, Doubles]:
        """log Z, and the counts of word-label pairs and of trigrams expected in one sentence.

        Every position offers every word, so the words sum out into one potential for each label.
        """
        potentials = emissions[:-1, : self.labels] * np.exp(offsets - offsets.max())[:, None]
        totals = potentials.sum(axis=0) + 1e-300
        any_word, (offset,) = emission_table(np.log(totals)[None] + offsets.max())
        lengths = np.arange(1, self.longest + 1)
        bounds = np.append(0, lengths.cumsum())
        ids = np.zeros(bounds[-1], np.int32)
        by_length = chain.marginals(any_word, ids, bounds, ids).log_z + lengths * offset
        by_length += self._length_bias(by_length) * (lengths - self._mean_length)
        log_z = float(np.logaddexp.reduce(by_length))
        # The floor keeps denormal numbers, which are slow, out of the kernel.
        chances = np.exp(np.maximum(by_length - log_z, -30)).astype(np.float32)
        found = chain.marginals(any_word, ids, bounds, ids, chances)
        word_counts = potentials * (found.posteriors[0, : self.labels] / totals)
        return log_z, word_counts.astype(np.float32), found.transition_counts

    def _length_bias(self, by_length: Doubles) -> float:
        """The best constant to add to every trigram's weight: it makes the mean length the text's.

        The likelihood is far steeper along this one direction than any other, which stalls L-BFGS
        unless it is solved for here. It changes no posterior over labels.
        """
        surplus = np.arange(1, self.longest + 1) - self._mean_length

        def expected_surplus(bias: float) -> float:
            return float(softmax(by_length + bias * surplus) @ surplus)

        if not surplus[0] < 0 < surplus[-1]:
            return 0.0
        # At either end of this bracket, one length has all the chance.
        reach = np.abs(np.diff(by_length)).max() + 50
        return float(brentq(expected_surplus, -reach, reach))

    def step_sizes(self) -> Doubles:
        """Scales that partly even out the weights' curvatures, so that L-BFGS needs fewer steps."""
        uses = self.features.T @ (self._rows.T @ self._counts)
        by_feature = uses.repeat(self.labels) / self.labels
        by_trigram = np.full((self.labels + 1) ** 3, self._counts.sum() / self.labels**3)
        curvatures = np.concatenate([by_feature, by_trigram]) + 1 / self.variance
        return np.asarray(curvatures**_STEP_POWER)


def train(
    corpus: Corpus,
    sentences: int,
    evidence: Evidence,
    given: Sequence[str],
    settings: MrfSettings,
    topical: bool = False,
) -> TagModel:
    """Fits the first `sentences` of the corpus. The others serve similarity only.

    `given` holds the labels of the corpus's first tokens, and is empty for one that has none.
    With `topical`, as for fields, words have no spelling features and are compared by topic.
    """
    labels = len(evidence.labels)
    if labels > MAX_LABELS:
        raise InputError(f"mrf takes at most {MAX_LABELS} labels. Merge some, or use the default.")
    bounds = cut(corpus.bounds[: sentences + 1], settings.max_length)
    seen, ids = np.unique(corpus.ids[: bounds[-1]], return_inverse=True)

    features = WordFeatures.of(corpus.words, () if topical else _TEMPLATES, seen)
    compares = settings.similarity and len(evidence.examples) > 0
    if compares:
        with progress.step("Comparing words"):
            prototypes = evidence.examples[:_MOST_PROTOTYPES]
            features = features.extended(resemblances(corpus, prototypes, settings, topical))

    # Each word has a row, and each labelled token one of its own.
    allowed = allowed_labels(evidence)[seen]
    positions = np.array([i for i, label in enumerate(given) if label], np.int64)
    held = np.array([[label == name for name in evidence.labels] for label in given if label])
    row_words = np.append(np.arange(len(seen)), ids[positions]).astype(np.int32)
    ids[positions] = len(seen) + np.arange(len(positions))
    likelihood = Likelihood(
        features.table[seen],
        row_words,
        np.vstack([allowed, held.reshape(-1, labels).astype(np.bool_)]),
        ids.astype(np.int32),
        bounds,
        settings.variance,
        settings.workers,
    )
    weights = _fit(likelihood, settings, _STARTING_STAY if topical and compares else 0.0)
    return features.tagger(evidence, *likelihood.unpack(weights))


def _fit(likelihood: Likelihood, settings: MrfSettings, stay: float) -> Doubles:
    """Starts from weights near 0, but for `stay` on each label that follows itself."""
    steps = likelihood.step_sizes()

    def scaled(point: Doubles) -> tuple[float, Doubles]:
        value, gradient = likelihood(point * steps)
        return value, gradient * steps

    start = np.random.default_rng(settings.seed).normal(0, _STARTING_NOISE, likelihood.size)
    trigrams, labels = likelihood.unpack(start)[1], np.arange(likelihood.labels)
    trigrams[:, labels, labels] += stay
    return minimise(scaled, start / steps, settings.iterations) * steps
