"""From counts to each word's lift: how much likelier it is in a state than its shape is."""

from collections.abc import Sequence

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.forms import folded
from fewform.fields.kernel import LEAST_LIFT
from fewform.fields.pieces import SHAPES
from fewform.runtime.matrices import one_hot, row_sums
from fewform.words.pretrained import Ridge
from fewform.words.spelling import numbered

_BANDS = 2, 4, 12
# What the coarser estimate is worth, in records.
_BAND_PRIOR, _AFFIX_PRIOR, _WORD_PRIOR = 40.0, 12.0, 0.55
_PRETRAINED_POWER = 0.5
TWIN_WEIGHT = 0.8


def affixes(forms: Sequence[str], shapes: Ids) -> tuple[list[str], list[str]]:
    """Each folded word's ending and beginning, with its shape."""
    pairs = list(zip(map(chr, (shapes + ord("0")).tolist()), forms, strict=True))
    return (
        [f"{shape}-{form[-3:]}" for shape, form in pairs],
        [f"{shape}+{form[: 2 if form[0].isdecimal() else 4]}" for shape, form in pairs],
    )


def tempered(lifts: Floats) -> Floats:
    """The power that the kernel takes while it learns: words in a row are not independent."""
    return np.asarray(np.maximum(lifts, np.float32(LEAST_LIFT)) ** np.float32(0.75))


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
        self._weights = np.maximum(records, 1).astype(np.float32)[:, None] ** np.float32(-0.8)
        self._ridge = None if vectors is None else Ridge(vectors, (records + 1e-3) ** 0.3)

    def with_twins(self, table: Floats, weight: float = TWIN_WEIGHT) -> Floats:
        """Each row plus so much of the rows of the same word in other cases."""
        return np.asarray((1 - weight) * table + weight * (self._by_twin @ table)[self.twins])

    def backed_off(self, counts: Floats, shapes: Floats) -> tuple[Floats, Floats]:
        """The states' shares for each shape, and for each shape in each band of frequency."""
        by_band = (self._by_band @ counts).reshape(-1, *shapes.shape)
        by_shape = _shares(by_band.sum(axis=0) + shapes.astype(np.float32) * 9 + np.float32(1e-6))
        return by_shape, _shares((by_band + _BAND_PRIOR * by_shape).reshape(-1, shapes.shape[1]))

    def affix_counts(self, counts: Floats) -> list[Floats]:
        return [by_affix @ (counts * self._weights) for by_affix in self._by_affix]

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
        shares = shares * (counts / prior + _AFFIX_PRIOR)
    return _shares(shares)


def lifted(
    counts: Floats, guesses: Floats, usual: Floats, left_out: float
) -> tuple[Floats, Floats]:
    totals = np.maximum(row_sums(counts) - left_out, 0) + _WORD_PRIOR
    for_each = 1 / (totals * usual)
    return (counts + _WORD_PRIOR * guesses) * for_each, for_each
