"""From counts to each word's lift: how much likelier it is in a state than its shape is."""

from collections.abc import Sequence

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.forms import folded
from fewform.fields.rows.kernel import LEAST_LIFT
from fewform.fields.rows.pieces import SHAPES
from fewform.runtime.matrices import one_hot, row_sums
from fewform.words.pretrained import Ridge
from fewform.words.spelling import numbered

# Words are banded by their number of records, since a new word behaves as the rare ones do.
_BANDS = 2, 4, 12
# Pretrained vectors say much of what affixes say, so their lifts count by this power.
_PRETRAINED_POWER = 0.5
# In the regression on those vectors, a word weighs its records to this power: common ones are
# surer, but new ones are rare.
_RIDGE_POWER = 0.3

# Saved models guess new words with the numbers below, so a change needs a new model format.

# What the coarser estimate is worth, in records, beside the counts of a shape, band or affix.
_GROUP_PRIOR = 12.0
# And what the guess is worth beside a word's own counts. It is little, as words keep to fields.
_WORD_PRIOR = 0.55
# So much of the counts of the same word in other cases is added to its own.
TWIN_WEIGHT = 0.8
# The power that the kernel takes while it learns: words in a row are not independent.
_TEMPER = 0.75
# The letters of an ending, which is about as long as a suffix.
_ENDING = 3
# The letters of a beginning, which is about as long as a stem.
_BEGINNING = 4
# A number's first digits give its century or its region.
_FIRST_DIGITS = 2


def affixes(forms: Sequence[str], shapes: Ids) -> tuple[list[str], list[str]]:
    """Each folded word's ending and beginning, with its shape."""
    pairs = list(zip(map(chr, (shapes + ord("0")).tolist()), forms, strict=True))
    endings = [f"{shape}-{form[-_ENDING:]}" for shape, form in pairs]
    beginnings = [
        f"{shape}+{form[: _FIRST_DIGITS if form[0].isdecimal() else _BEGINNING]}"
        for shape, form in pairs
    ]
    return endings, beginnings


def tempered(lifts: Floats) -> Floats:
    return np.asarray(np.maximum(lifts, np.float32(LEAST_LIFT)) ** np.float32(_TEMPER))


def _shares(table: Floats) -> Floats:
    return table / row_sums(table)


class Lexicon:
    def __init__(
        self, words: Sequence[str], shapes: Ids, records: Longs, vectors: Floats | None
    ) -> None:
        """`records` counts those that each word is in."""
        self.shapes, forms = shapes, list(map(folded, words))
        self.twins = numbered(forms)[0]
        bands = np.digitize(np.bincount(self.twins, records)[self.twins], _BANDS)
        self._bands = bands * len(SHAPES) + shapes
        self.affixes = [numbered(values) for values in affixes(forms, shapes)]
        self._by_twin = one_hot(self.twins).T
        self._by_band = one_hot(self._bands, (len(_BANDS) + 1) * len(SHAPES)).T
        self._by_affix = [one_hot(groups).T for groups, _ in self.affixes]
        # Each word has one vote on its affixes, however common it is.
        self._weights = 1 / np.maximum(records, 1).astype(np.float32)[:, None]
        self._ridge = None if vectors is None else Ridge(vectors, (records + 1e-3) ** _RIDGE_POWER)

    def with_twins(self, table: Floats, weight: float = TWIN_WEIGHT) -> Floats:
        """Each row plus so much of the rows of the same word in other cases."""
        return np.asarray((1 - weight) * table + weight * (self._by_twin @ table)[self.twins])

    def backed_off(self, counts: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        """The states' shares for each shape, and for each shape in each band of frequency."""
        by_band = (self._by_band @ counts).reshape(-1, *shapes.shape)
        prior = _GROUP_PRIOR * shapes.astype(np.float32) + np.float32(1e-6)
        by_shape = _shares(by_band.sum(axis=0) + prior)
        return by_shape, _shares((by_band + _GROUP_PRIOR * by_shape).reshape(-1, shapes.shape[1]))

    def affix_counts(self, counts: Floats) -> list[Floats]:
        return [by_affix @ (counts * self._weights) for by_affix in self._by_affix]

    def affixes_among(self, rows: Longs, counts: Floats) -> tuple[list[str], Floats]:
        """The affixes and their counts as if there were only these words, sorted by spelling."""
        own = np.zeros_like(counts)
        own[rows] = counts[rows]
        names, tables = [], []
        for (groups, values), sums in zip(self.affixes, self.affix_counts(own), strict=True):
            kept = sorted(np.unique(groups[rows]).tolist(), key=values.__getitem__)
            names += [values[group] for group in kept]
            tables.append(sums[kept])
        return names, np.vstack(tables)

    def lifts(self, counts: Floats, shapes: Floats, left_out: float) -> tuple[Floats, Floats]:
        """The lifts, and what each loses for one count less, once `left_out` counts are gone."""
        by_shape, by_band = self.backed_off(counts, shapes)
        own = counts * self._weights
        others = [
            np.maximum(sums[groups] - own, 0)
            for sums, (groups, _) in zip(self.affix_counts(counts), self.affixes, strict=True)
        ]
        guesses = guessed(by_band[self._bands], others)
        if self._ridge and counts.any():
            lifts = self._ridge.lifts(_shares(counts + np.float32(1e-6)), 1.0)[0]
            guesses = _shares(guesses * lifts**_PRETRAINED_POWER)
        return lifted(self.with_twins(counts), guesses, by_shape[self.shapes], left_out)


def guessed(prior: Floats, affix_counts: Sequence[Floats]) -> Floats:
    """The states' shares for words, by their band and by other words with their affixes."""
    shares = prior
    for counts in affix_counts:
        shares = shares * (counts / prior + _GROUP_PRIOR)
    return _shares(shares)


def lifted(
    counts: Floats, guesses: Floats, usual: Floats, left_out: float
) -> tuple[Floats, Floats]:
    totals = np.maximum(row_sums(counts) - left_out, 0) + _WORD_PRIOR
    for_each = 1 / (totals * usual)
    return (counts + _WORD_PRIOR * guesses) * for_each, for_each
