"""Learning from segmented words: a semi-Markov CRF on top of what was learnt without them.

score = Σ over cuts of (the unlabelled log odds + θ·(its contexts, its features))
      + Σ over morphs of θ·(the morph, and its length, each with its place in the word)
"""

import numpy as np
from scipy import sparse
from scipy.special import expit

from fewform.data.arrays import Doubles, Floats, Longs
from fewform.nn.lbfgs import minimise
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel
from fewform.runtime.matrices import Sparse
from fewform.segment.features import SUREST
from fewform.segment.letters import ALL, Letters

# How many characters before and after a gap make each of its contexts.
CONTEXTS = [
    *((reach, 0) for reach in (1, 2, 3, 4, 5, 6, ALL)),
    *((0, reach) for reach in (1, 2, 3, 4, 5, 6, ALL)),
    *((1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3)),
]

# The L2 penalty is this over the number of labelled words, since a few may well be unusual.
_PENALTY = 20.0
# The dense features are many and say much the same, so they are shrunk more than the contexts.
_FEATURE_SCALE = 0.3
# A morph that was seen says more than a context, so it is shrunk less.
_MORPH_SCALE = 1.5
# Of L-BFGS. More gain nothing.
_ITERATIONS = 70
# Scores are kept within this, so that their products over a word seldom overflow.
_RANGE = -40, 20
# A morph is inside its word, at its end, at its start, or all of it.
_PLACES = 4


def cut_chances(letters: Letters, features: Floats, log_odds: Floats, given: Floats) -> Floats:
    """For each gap. `given` is 1 or 0 in a labelled word, and else -1. A feature has a row."""
    gaps, spans = letters.gaps, letters.spans
    log_odds = log_odds.clip(-SUREST, SUREST)
    labelled = np.flatnonzero(given >= 0)
    words = np.unique(gaps.words[labelled])
    centred = features - features.mean(axis=1, keepdims=True)
    dense = np.vstack([_FEATURE_SCALE * centred, np.ones_like(log_odds)]).T

    keys = letters.context_keys(CONTEXTS, gaps)
    contexts = KeyTable(keys[labelled])
    span_keys = _span_keys(letters)
    is_labelled = np.zeros(len(letters.lengths), np.bool_)
    is_labelled[words] = True
    in_words = np.flatnonzero(is_labelled.repeat(np.diff(spans.bounds)))
    kinds, scales = KeyTable(span_keys[in_words]), np.array([1, _MORPH_SCALE, _MORPH_SCALE])

    is_cut = letters.by_place(given, 1) == 1
    starts, ends, passed = spans.starts[in_words], spans.ends[in_words], is_cut.cumsum()
    is_morph = is_cut[starts] & is_cut[ends] & (passed[ends - 1] == passed[starts])
    by_gap, by_span = _matrix(contexts, np.ones(len(CONTEXTS))), _matrix(kinds, scales)
    own_dense, truth = dense[labelled].astype(np.float64), given[labelled]
    penalty = _PENALTY / len(words)
    borders = np.cumsum([len(contexts.keys), len(kinds.keys)])

    def objective(weights: Doubles) -> tuple[float, Doubles]:
        for_contexts, for_spans, for_features = np.split(weights, borders)
        cuts = (by_gap @ for_contexts + own_dense @ for_features + log_odds[labelled]).clip(*_RANGE)
        pieces = (by_span @ for_spans).clip(*_RANGE)
        log_z, cut_shares, span_shares = marginals(letters.lengths[words], cuts, pieces)
        errors = cut_shares - truth
        parts = errors @ by_gap, (span_shares - is_morph) @ by_span, errors @ own_dense
        value = log_z - cuts @ truth - pieces @ is_morph + penalty / 2 * weights @ weights
        return float(value), np.concatenate(parts) + penalty * weights

    weights = minimise(objective, np.zeros(borders[-1] + dense.shape[1]), _ITERATIONS)
    for_contexts, for_spans, for_features = np.split(weights, borders)
    cuts = (
        np.append(for_contexts, 0)[contexts.find(keys)].sum(axis=1)
        + dense @ for_features
        + log_odds
    )
    pieces = np.append(for_spans, 0)[kinds.find(span_keys)] @ scales
    chances = marginals(letters.lengths, cuts, pieces)[1]
    # A long word whose weights overflow keeps its unlabelled guess.
    chances = np.where(np.isfinite(chances), chances, expit(log_odds))
    return np.where(given >= 0, given, chances).astype(np.float32)


def _span_keys(letters: Letters) -> Keys:
    """Spans × 3: its length in its place in the word, its morph in that place, and its morph."""
    spans, codes = letters.spans, letters.codes
    places = 2 * (codes[spans.starts - 1] == 0) + (codes[spans.ends] == 0)
    lengths = _PLACES * (spans.ends - spans.starts)
    morphs = _PLACES * ALL + (_PLACES + 1) * spans.morphs.astype(np.int64)
    return np.stack([lengths + places, morphs + places, morphs + _PLACES], 1).astype(np.uint64)


def _matrix(table: KeyTable, scales: Doubles) -> Sparse:
    rows, columns = len(table.numbers), len(scales)
    parts = np.tile(scales, rows), table.numbers.ravel(), np.arange(rows + 1) * columns
    return sparse.csr_array(parts, (rows, len(table.keys)))


def marginals(lengths: Longs, cuts: Doubles, spans: Doubles) -> tuple[float, Doubles, Doubles]:
    """Σ log Z, and the chance of each cut and each span, from their scores."""
    if len(cuts) != (lengths - 1).sum() or len(spans) != (lengths * (lengths + 1) // 2).sum():
        raise ValueError("the scores do not fit the words")
    cuts, spans = np.exp(cuts.clip(*_RANGE)), np.exp(spans.clip(*_RANGE))
    return _marginals(lengths, cuts, spans, np.zeros((2, lengths.max() + 1))), cuts, spans


@kernel
def _marginals(lengths: Longs, cuts: Doubles, spans: Doubles, scratch: Doubles) -> float:
    """Turns the weights into chances. α_j = cut_j Σ_i α_i w(i, j), and β likewise from the end."""
    alpha, beta = scratch[0], scratch[1]
    gap, span, log_z = -1, 0, 0.0
    for length in lengths:
        for i in range(length + 1):
            alpha[i] = i == 0
        for i in range(length):
            alpha[i] *= cuts[gap + i] if i else 1.0
            for j in range(i + 1, length + 1):
                alpha[j] += alpha[i] * spans[span]
                span += 1
        log_z += np.log(alpha[length])
        beta[length], back = 1 / alpha[length], span
        for i in range(length - 1, -1, -1):
            onward = 0.0
            for j in range(length, i, -1):
                back -= 1
                onward += spans[back] * beta[j]
                spans[back] *= alpha[i] * beta[j]
            if i:
                beta[i], cuts[gap + i] = onward * cuts[gap + i], onward * alpha[i]
        gap += length - 1
    return log_z
