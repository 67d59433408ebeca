"""Which of a word's morphs are prefixes, stems and suffixes.

A word is a chain of kinds, (prefix* stem suffix*)+, and each kind draws morphs from its own
lexicon. EM learns both from the segmented list. So a morph that follows many stems is a suffix,
and what stands before it is then a stem, however short and common that is.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count
from unicodedata import category

import numpy as np

from fewform.data.arrays import Doubles, Longs
from fewform.data.morphs import KINDS

_PREFIX, _STEM, _EDGE = KINDS.index("prefix"), KINDS.index("stem"), len(KINDS)
# Which kind may follow which. The last row and column stand for the word's edges.
_ALLOWED = np.array([[1, 1, 0, 0], [1, 1, 1, 1], [1, 1, 1, 1], [1, 1, 0, 0]], np.float64)

# More rounds gain nothing.
_ROUNDS = 8
# At first a morph's log odds of being a stem are this for each character, less its log count.
_STEM_ODDS_A_CHARACTER = 0.7
# A morph that starts with these log odds, and is so long, stays a stem. Compounds need it.
_SURE_STEM = 1.0
_LONG = 6
# Characters beyond so many change no kind.
_LONGEST = 12
# How many words' worth of each kind's lexicon is kept for new morphs. Stems are an open class.
_NEW_AFFIXES = 1000.0
_NEW_STEMS_A_WORD = 1.0
# The chance that a new affix is a character longer.
_AFFIX_A_CHARACTER = 0.4
# The chance of each length of a new stem.
_STEM_LENGTH = 0.15
# Of n uses beside the same morph, each counts for n to the minus this.
_REPEATED = 0.5
# A hyphen or the like is no stem, and seldom a prefix.
_SEPARATOR = 0.01, 1e-9, 1.0
# An affix's count c is worth c² / (c + this), so that a few words do not make one.
_AFFIX_DISCOUNT = 10.0
# What is left of a kind's weight where the user's list or the morph's length rules it out.
_RULED_OUT = 1e-9
_RULED_OUT_BY_LIST = 1e-30


class Kinds:
    """Morphs are given in the form that is segmented."""

    def __init__(self, words: Sequence[Sequence[str]], known: Mapping[str, Sequence[str]]) -> None:
        self._known = {morph: KINDS.index(kind) for kind, own in known.items() for morph in own}
        self._uses = Counter(chain.from_iterable(words))
        self._letters = Counter("".join(self._uses))
        self._new = np.array([_NEW_AFFIXES, 1 + _NEW_STEMS_A_WORD * len(words), _NEW_AFFIXES])
        self._moves = _ALLOWED
        morphs, groups = _grouped(words)
        self._rows = dict(zip(morphs, count()))
        # The last row is that of every morph that the list lacks.
        self._counts = np.zeros((len(morphs) + 1, len(KINDS)))
        priors, limits = self._described(morphs)
        first = limits.copy()
        first[:, _STEM] *= np.exp(self._first_odds(morphs))
        ids = [own for _, own in groups]
        worth = _worth(ids, len(morphs))
        shares = self._count(ids, [first[own] for own in ids], worth)
        for _ in range(_ROUNDS):
            # Each word is judged by the others' counts alone.
            weights = [
                self._weights(self._counts[own] - share, priors[own]) * limits[own]
                for own, share in zip(ids, shares, strict=True)
            ]
            shares = self._count(ids, weights, worth)

    def of(self, words: Sequence[Sequence[str]]) -> list[list[str]]:
        morphs, groups = _grouped(words)
        priors, limits = self._described(morphs)
        counts = self._counts[[self._rows.get(morph, -1) for morph in morphs]]
        weights, names = self._weights(counts, priors) * limits, np.array(KINDS, object)
        found: list[list[str]] = [[]] * len(words)
        for rows, ids in groups:
            kinds = names[_likeliest(weights[ids], self._moves)].tolist()
            for row, own in zip(rows, kinds, strict=True):
                found[row] = own
        return found

    def _first_odds(self, morphs: Sequence[str]) -> Doubles:
        lengths = np.array([min(len(morph), _LONGEST) for morph in morphs])
        return np.asarray(
            _STEM_ODDS_A_CHARACTER * lengths - np.log1p([self._uses[m] for m in morphs])
        )

    def _described(self, morphs: Sequence[str]) -> tuple[Doubles, Doubles]:
        """Morphs × kinds: the chance of each as a new morph, and what rules a kind out."""
        total = self._letters.total() + 1
        shares = {letter: uses / total for letter, uses in self._letters.items()}
        spelling, lengths = np.ones(len(morphs)), np.zeros(len(morphs))
        limits = np.ones((len(morphs), len(KINDS)))
        for row, morph in enumerate(morphs):
            chance = 1.0
            for letter in morph[:_LONGEST]:
                chance *= shares.get(letter, 1 / total)
            spelling[row], lengths[row] = chance, min(len(morph), _LONGEST)
        affix = _AFFIX_A_CHARACTER**lengths
        stem = np.full(len(morphs), _STEM_LENGTH)
        is_stem = (lengths >= _LONG) & (self._first_odds(morphs) >= _SURE_STEM)
        limits[is_stem] = np.where(np.arange(len(KINDS)) == _STEM, 1, _RULED_OUT)
        for row, morph in enumerate(morphs):
            if len(morph) == 1 and category(morph)[0] in "PSZ":
                limits[row] = _SEPARATOR
            if morph in self._known:
                limits[row] = _RULED_OUT_BY_LIST
                limits[row, self._known[morph]] = 1
        return spelling[:, None] * np.stack([affix, stem, affix], axis=1), limits

    def _weights(self, counts: Doubles, priors: Doubles) -> Doubles:
        counts = counts.clip(0)
        kept = counts**2 / (counts + np.array([_AFFIX_DISCOUNT, 1e-9, _AFFIX_DISCOUNT]))
        return np.asarray((kept + self._new * priors) / (self._counts.sum(axis=0) + self._new))

    def _count(
        self, ids: list[Longs], weights: list[Doubles], worth: list[Doubles]
    ) -> list[Doubles]:
        """One round of EM. Returns what each morph of each word added to each kind's count."""
        moves, shares = _ALLOWED.copy(), []
        self._counts = np.zeros_like(self._counts)
        for own, own_weights, own_worth in zip(ids, weights, worth, strict=True):
            shares.append(own_worth * _posteriors(own_weights, self._moves, moves))
            np.add.at(self._counts, own, shares[-1])
        self._moves = moves / moves.sum(axis=1, keepdims=True)
        return shares


def _worth(ids: list[Longs], size: int) -> list[Doubles]:
    """Words × morphs × kinds: what a use counts for. Uses beside the same morph count for less.

    Else a common stem and a suffix that follows little else could pass for a prefix and a stem.
    """
    pairs = [own[:, :-1] * size + own[:, 1:] for own in ids]
    keys, uses = np.unique(np.concatenate([own.ravel() for own in pairs]), return_counts=True)
    found = [np.ones((*own.shape, len(KINDS))) for own in ids]
    for worth, own in zip(found, pairs, strict=True):
        shared = uses[np.searchsorted(keys, own)] ** -_REPEATED
        worth[:, :-1, _PREFIX], worth[:, 1:, _STEM] = shared, shared
    return found


def _grouped(words: Sequence[Sequence[str]]) -> tuple[list[str], list[tuple[list[int], Longs]]]:
    """The distinct morphs, and for each number of morphs, its words' rows and morphs' numbers."""
    numbers, by_size = defaultdict[str, int](count().__next__), defaultdict[int, list[int]](list)
    for row, morphs in enumerate(words):
        by_size[len(morphs)].append(row)
    groups = [
        (rows, np.array([numbers[m] for row in rows for m in words[row]]).reshape(-1, size))
        for size, rows in by_size.items()
    ]
    return list(numbers), groups


def _normal(table: Doubles) -> Doubles:
    return np.asarray(table / table.sum(axis=-1, keepdims=True))


def _posteriors(weights: Doubles, moves: Doubles, taken: Doubles) -> Doubles:
    """Words × morphs × kinds, by forward-backward. The expected moves are added to `taken`."""
    inner, size = moves[:_EDGE, :_EDGE], weights.shape[1]
    ahead, behind = np.zeros_like(weights), np.zeros_like(weights)
    ahead[:, 0], behind[:, -1] = _normal(moves[_EDGE, :_EDGE] * weights[:, 0]), moves[:_EDGE, _EDGE]
    for i in range(1, size):
        ahead[:, i] = _normal(ahead[:, i - 1] @ inner * weights[:, i])
    for i in range(size - 1, 0, -1):
        rest = behind[:, i] * weights[:, i]
        behind[:, i - 1] = _normal(rest @ inner.T)
        totals = (ahead[:, i - 1] @ inner * rest).sum(axis=1, keepdims=True)
        taken[:_EDGE, :_EDGE] += inner * (ahead[:, i - 1].T @ (rest / totals))
    shares = _normal(ahead * behind)
    taken[_EDGE, :_EDGE] += shares[:, 0].sum(axis=0)
    taken[:_EDGE, _EDGE] += shares[:, -1].sum(axis=0)
    return shares


def _likeliest(weights: Doubles, moves: Doubles) -> Longs:
    """Words × morphs: the best chain of kinds."""
    best, steps = moves[_EDGE, :_EDGE] * weights[:, 0], []
    for i in range(1, weights.shape[1]):
        ways = _normal(best)[:, :, None] * moves[:_EDGE, :_EDGE]
        steps.append(ways.argmax(axis=1))
        best = ways.max(axis=1) * weights[:, i]
    path = [(best * moves[:_EDGE, _EDGE]).argmax(axis=1)]
    for step in reversed(steps):
        path.append(step[np.arange(len(step)), path[-1]])
    return np.stack(path[::-1], axis=1)
