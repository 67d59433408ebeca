"""A lexicon of morphs with soft counts, learnt by leaving each word out in turn.

A word is prefix* (stem suffix*)+. A morph with the expected count c among the other words weighs

    [c² / (c + d) + θ·P₀] / (its kind's total + θ)

The discount d keeps chance repeats from becoming morphs. Each cut is weighed by a given score.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.data.morphs import KINDS
from fewform.runtime.hashing import KeyTable
from fewform.runtime.jit import kernel
from fewform.segment.letters import LONGEST_WORD, Letters

PREFIX, STEM, SUFFIX, EDGE = range(4)

# Passes over the list. The counts have nearly settled after these.
_SWEEPS = 4
# A longer morph can only be a stem.
_LONGEST_AFFIX = 4
# In P₀ a stem's length is Poisson with this mean.
_MEAN_STEM = 8.0
# θ for affixes, which are a small closed class. For stems it is the number of words.
_AFFIX_CONCENTRATION = 200.0
# Chance repeats grow with the list, and so d grows by 1 for so many words, up to a limit.
_WORDS_FOR_A_DISCOUNT = 1000
_MOST_DISCOUNT = 8.0
# A morph that the user gave counts as if this share of the words had it.
_KNOWN_SHARE = 0.1
# A character's chance backs off to the shorter context, which counts as so many sightings.
_BACKOFF = 5
# A smaller share of a count is dropped, which spares most of the writes to memory.
_NEGLIGIBLE = 1e-6
# Which kind may follow which, in the order PREFIX, STEM, SUFFIX, EDGE.
_MAY_FOLLOW = np.array([[1, 1, 0, 0], [0, 1, 1, 1], [0, 1, 1, 1], [1, 1, 0, 0]], np.float64)


def letter_chances(letters: Letters) -> Doubles:
    """3 × places: the log chance of each character, given none, one and two before it."""
    places = np.arange(len(letters.codes))

    def others(start: int, end: int) -> Longs:
        numbers = KeyTable(letters.keys(np.maximum(places - start, 0), places + end)).numbers
        return np.asarray(np.bincount(numbers)[numbers] - 1)

    alone = (others(0, 1) + 1) / len(places)
    second = (others(1, 1) + _BACKOFF * alone) / (others(1, 0) + _BACKOFF)
    third = (others(2, 1) + _BACKOFF * second) / (others(2, 0) + _BACKOFF)
    return np.log([alone * len(places) / letters.lengths.sum(), second, third])


class Lattice:
    def __init__(
        self, letters: Letters, chances: Doubles, known: Mapping[str, Sequence[str]]
    ) -> None:
        """`known` holds the morphs of each kind that the user gave."""
        self._letters, spans, size = letters, letters.spans, len(letters.lengths)
        starts, ends = spans.starts[spans.firsts], spans.ends[spans.firsts]
        lengths, sums = ends - starts, np.pad(chances.cumsum(axis=1), ((0, 0), (1, 0)))
        alone = sums[0, ends] - sums[0, starts]
        chained = chances[0, starts] + (lengths > 1) * chances[1, starts + 1]
        chained += sums[2, ends] - sums[2, np.minimum(starts + 2, ends)]
        possible = np.arange(LONGEST_WORD + 1)
        by_length = possible * np.log(_MEAN_STEM) - _MEAN_STEM - gammaln(possible + 1)
        self._concentrations = np.array([_AFFIX_CONCENTRATION, size, _AFFIX_CONCENTRATION])
        self._discount = min(size / _WORDS_FOR_A_DISCOUNT, _MOST_DISCOUNT)
        affix = np.exp(alone) * (lengths <= _LONGEST_AFFIX)
        # A stem's spelling has the geometric mean of its unigram and trigram chances.
        stem = np.exp(by_length[lengths] + (alone + chained) / 2)
        self._priors = np.stack([affix, stem, affix], axis=1) * self._concentrations
        if known:
            morphs = KeyTable(letters.keys(starts, ends))
            for kind, listed in known.items():
                found = morphs.find(Letters.of(listed).word_keys)
                self._priors[found[found >= 0], KINDS.index(kind)] += _KNOWN_SHARE * size

    def cuts(self, scores: Floats) -> Floats:
        """Gaps × kind before × kind after: the chance of each kind of cut."""
        letters, spans = self._letters, self._letters.spans
        is_first, is_last = letters.codes[spans.starts - 1] == 0, letters.codes[spans.ends] == 0
        is_short = spans.ends - spans.starts <= _LONGEST_AFFIX
        # At first every short string at a word's edge counts as an affix.
        own = np.zeros((len(is_short), 3), np.float32)
        own[:, PREFIX] = is_short & is_first & ~is_last
        own[:, SUFFIX] = is_short & is_last & ~is_first
        counts: Any = np.stack([np.bincount(spans.morphs, column) for column in own.T], axis=1)
        totals, moves = counts.sum(axis=0), _MAY_FOLLOW.copy()
        weights = letters.by_place(np.exp(scores, dtype=np.float64))
        cuts = np.zeros((len(weights), 3, 3), np.float32)
        for _ in range(_SWEEPS):
            chances, moves = moves / moves.sum(axis=1, keepdims=True), _MAY_FOLLOW.copy()
            _sweep(
                letters.starts,
                spans.bounds,
                spans.morphs,
                weights,
                chances,
                self._priors,
                self._concentrations,
                self._discount,
                own,
                counts,
                totals,
                moves,
                cuts,
                np.zeros((int(np.diff(spans.bounds).max()), 3)),
                np.zeros((4, LONGEST_WORD + 1, 3)),
            )
        return cuts[letters.gaps.places]


@kernel
def _sweep(
    starts: Longs,
    bounds: Longs,
    morphs: Ids,
    cut_weights: Doubles,
    follows: Doubles,
    priors: Doubles,
    concentrations: Doubles,
    discount: float,
    own: Floats,
    counts: Doubles,
    totals: Doubles,
    moves: Doubles,
    cuts: Floats,
    weights: Doubles,
    scratch: Doubles,
) -> None:
    """Forward-backward over each word's spans. `own` holds each span's part in `counts`."""
    ended, entered, after, begun = scratch[0], scratch[1], scratch[2], scratch[3]
    for word in range(len(bounds) - 1):
        start, length, first = starts[word], starts[word + 1] - starts[word] - 1, bounds[word]
        for kind in range(3):
            mine = 0.0
            for span in range(first, bounds[word + 1]):
                if own[span, kind] > 0:
                    counts[morphs[span], kind] -= own[span, kind]
                    mine += own[span, kind]
            totals[kind] -= mine
            for i in range(length + 1):
                ended[i, kind] = begun[i, kind] = 0
        # ended_j(k) = Σ_i entered_i(k) w(i, j, k), entered_i(k) = cut_i Σ_a ended_i(a) T(a, k)
        span = 0
        for i in range(length):
            for kind in range(3):
                into = 0.0 if i else follows[EDGE, kind]
                for a in range(3):
                    into += ended[i, a] * follows[a, kind] * cut_weights[start + i]
                entered[i, kind] = into
            for j in range(i + 1, length + 1):
                morph = morphs[first + span]
                for kind in range(3):
                    weight, prior = 0.0, priors[morph, kind]
                    if prior > 0:
                        c = max(counts[morph, kind], 0.0)
                        weight = c * c / (c + discount)
                        weight = (weight + prior) / (totals[kind] + concentrations[kind])
                        ended[j, kind] += entered[i, kind] * weight
                    weights[span, kind] = weight
                span += 1
        whole = ended[length, STEM] * follows[STEM, EDGE]
        whole += ended[length, SUFFIX] * follows[SUFFIX, EDGE] + 1e-300
        for kind in range(3):
            after[length, kind] = follows[kind, EDGE] / whole
            moves[kind, EDGE] += after[length, kind] * ended[length, kind]
        for i in range(length - 1, -1, -1):
            for j in range(length, i, -1):
                span -= 1
                for kind in range(3):
                    onward = weights[span, kind] * after[j, kind]
                    share = onward * entered[i, kind]
                    begun[i, kind] += onward
                    own[first + span, kind] = share if share > _NEGLIGIBLE else 0
                    if share > _NEGLIGIBLE:
                        counts[morphs[first + span], kind] += share
            for a in range(3):
                totals[a] += begun[i, a] * entered[i, a]
                moves[EDGE, a] += 0.0 if i else begun[0, a] * entered[0, a]
                after[i, a] = 0
                for kind in range(3):
                    onward = follows[a, kind] * begun[i, kind] * cut_weights[start + i]
                    after[i, a] += onward
                    moves[a, kind] += onward * ended[i, a]
                    cuts[start + i, a, kind] = onward * ended[i, a]
