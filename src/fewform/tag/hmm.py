"""A first-order hidden Markov model, trained by expectation maximisation."""

import numpy as np

from fewform.chain.inference import Chain, emission_table
from fewform.data.corpus import Corpus, cut
from fewform.runtime import progress
from fewform.runtime.matrices import row_sums
from fewform.tag.evidence import Evidence, pattern_matches
from fewform.tag.model import LONGEST_SEQUENCE, PATTERN_BONUS, TagModel
from fewform.tag.paper.features import allowed_labels
from fewform.tag.settings import TaggerSettings
from fewform.tag.tokens import spelling_scores
from fewform.words.lexicon import Lexicon, written_shapes

# Added to every count, so that what one pass finds unlikely the next can still choose.
_SMOOTHING = 0.01
# The spread of the first counts' logs. Without it, labels with no evidence would stay alike.
_STARTING_NOISE = 0.1
# Training stops when a pass adds less than this to a token's log likelihood.
_LEAST_GAIN = 1e-4


def train(corpus: Corpus, evidence: Evidence, settings: TaggerSettings) -> TagModel:
    """Labelled sentences add their counts to those that the text is expected to have."""
    size, labels = len(corpus.words), len(evidence.labels)
    given = _SMOOTHING * allowed_labels(evidence).astype(np.float32)
    given[evidence.tallied] += evidence.tallies
    noise = np.random.default_rng(settings.seed).normal(0, _STARTING_NOISE, given.shape)
    counts, pairs = given * np.exp(noise, dtype=np.float32), evidence.pairs + _SMOOTHING
    # At first each word is spread evenly, or as its labelled tokens are.
    counts[:size] *= (corpus.counts[:, None] + row_sums(given)[:size]) / row_sums(given)[:size]
    bounds, previous = cut(corpus.bounds, LONGEST_SEQUENCE), -np.inf
    with progress.step("Fitting the HMM", settings.iterations) as advance:
        for _ in range(settings.iterations):
            scores = evidence.constrained(np.log(counts / counts.sum(axis=0) + 1e-30))
            emissions, offsets = emission_table(scores)
            found = Chain(np.log(pairs / row_sums(pairs))).marginals(
                emissions, corpus.ids, bounds, corpus.ids, np.ones(len(bounds) - 1, np.float32)
            )
            counts = given.copy()
            counts[:size] += found.posteriors[:, :labels]
            pairs = evidence.pairs + _SMOOTHING + found.transition_counts.astype(np.float32)
            advance(1)
            likelihood = (found.log_z.sum() + offsets[:size] @ corpus.counts) / len(corpus.ids)
            if likelihood - previous < _LEAST_GAIN:
                break
            previous = likelihood
    # P(word | label) P(label | before) is P(label | word) P(label | before) / P(label) · P(word).
    guesses, totals = counts / row_sums(counts), row_sums(counts)[:, 0].astype(np.int64) + 1
    lexicon = Lexicon.of(evidence.words, totals, written_shapes(evidence.words), totals)
    features, feature_scores, _ = spelling_scores(lexicon, guesses)
    bonus = PATTERN_BONUS * pattern_matches(evidence.patterns, evidence.words, labels)
    return TagModel(
        evidence.labels,
        evidence.words,
        evidence.constrained(np.log(guesses + np.float32(1e-30)) + bonus),
        features,
        feature_scores,
        0.0,
        evidence.patterns,
        np.log(pairs / row_sums(pairs) / (pairs.sum(axis=0) / pairs.sum())),
    )
