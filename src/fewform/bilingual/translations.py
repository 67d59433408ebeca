"""The aligner's table: how much likelier each word is beside a word of the other side.

The estimate for two words backs off to their first five letters, and that to their first three.
"""

from dataclasses import dataclass

import numpy as np
import regex

from fewform.data.arrays import Doubles, Floats, Ids
from fewform.data.corpus import Corpus
from fewform.data.forms import folded
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel
from fewform.words.spelling import numbered

# The letters that stand for a stem, so that a word's inflected forms share their counts.
_STEMS = 5, 3
# What the coarser estimate is worth, in links.
_PRIOR = 15.0
# A pair's mean count in one place is mostly taken out, or rare words would confirm any guess.
_LEFT_OUT = 0.7
# The first lift of words that begin alike, as names, numbers and cognates do.
_ALIKE = 4.0
# And of a word with punctuation, which is in most pairs and would else attract rare words.
_PUNCTUATION_WITH_WORD = 0.01
_EDGES = regex.compile(r"^[^\w]+(?=\w)|(?<=\w)[^\w]+$")


@dataclass(frozen=True)
class Forms:
    """One side's words without case or outer punctuation, or their beginnings."""

    values: list[str]
    shares: Doubles
    of_finer: Ids

    @classmethod
    def of(cls, corpus: Corpus) -> "Forms":
        forms = [word if word.isalnum() else _EDGES.sub("", word) for word in corpus.words]
        numbers, values = numbered(list(map(folded, forms)))
        return cls(values, np.bincount(numbers, corpus.counts) / len(corpus.ids), numbers)

    def shortened(self, length: int) -> "Forms":
        numbers, values = numbered([value[:length] for value in self.values])
        return Forms(values, np.bincount(numbers, self.shares).astype(np.float64), numbers)


@dataclass(frozen=True)
class _Level:
    sources: Ids
    targets: Ids
    forms: tuple[Forms, Forms]
    meetings: Floats
    coarser: Ids


class Translations:
    def __init__(self, keys: Keys, meetings: Floats, source: Forms, target: Forms) -> None:
        """Each key holds a source form's number above a target form's."""
        self._levels = []
        for length in (*_STEMS, 0):
            sources, targets = (keys >> np.uint64(32)).astype(np.int32), keys.astype(np.int32)
            forms, own, coarser = (source, target), meetings, np.arange(len(keys), dtype=np.int32)
            if length:
                source, target = source.shortened(length), target.shortened(length)
                table = KeyTable(pair_keys(source.of_finer[sources], target.of_finer[targets]))
                keys, coarser = table.keys, table.numbers
                meetings = np.bincount(coarser, meetings).astype(np.float32)
            self._levels.append(_Level(sources, targets, forms, own, coarser))
        is_word = [np.array([value[0].isalnum() for value in side.values]) for side in forms]
        shared = numbered(source.values + target.values)[0]
        prior = np.where(is_word[0][sources] != is_word[1][targets], _PUNCTUATION_WITH_WORD, 1)
        prior[shared[sources] == shared[len(source.values) + targets]] = _ALIKE
        self._prior = np.stack([prior, prior], axis=1).astype(np.float32)

    def lifts(self, counts: Floats) -> Floats:
        """Pairs × 2: for the target word given the source word, and the other way."""
        sums = []
        for level, following in zip(
            self._levels, [*self._levels[1:], self._levels[-1]], strict=True
        ):
            totals = [np.zeros(len(side.values), np.float32) for side in level.forms]
            coarser = np.zeros(len(following.sources), np.float32)
            _add_up(
                counts, level.sources, level.targets, level.coarser, totals[0], totals[1], coarser
            )
            sums.append((counts, totals))
            counts = coarser
        lifts = self._prior
        for level, (counts, totals) in zip(self._levels[::-1], sums[::-1], strict=True):
            finer = np.zeros((len(counts), 2), np.float32)
            rarities = [(1 / side.shares).astype(np.float32) for side in level.forms]
            pairs = level.sources, level.targets, level.coarser
            _estimate(counts, level.meetings, *pairs, (*totals, *rarities), lifts, finer)
            lifts = finer
        return lifts


def pair_keys(sources: Ids, targets: Ids) -> Keys:
    return np.asarray(sources.astype(np.uint64) << np.uint64(32) | targets.astype(np.uint64))


@kernel
def _add_up(
    counts: Floats,
    sources: Ids,
    targets: Ids,
    coarser: Ids,
    by_source: Floats,
    by_target: Floats,
    by_coarser: Floats,
) -> None:
    for pair in range(len(counts)):
        if counts[pair]:
            by_source[sources[pair]] += counts[pair]
            by_target[targets[pair]] += counts[pair]
            by_coarser[coarser[pair]] += counts[pair]


@kernel
def _estimate(
    counts: Floats,
    meetings: Floats,
    sources: Ids,
    targets: Ids,
    coarser: Ids,
    by_form: tuple[Floats, ...],
    priors: Floats,
    lifts: Floats,
) -> None:
    """(count / the word's share + prior · coarser lift) / (the given word's count + prior)"""
    by_source, by_target, source_rarities, target_rarities = by_form
    prior = np.float32(_PRIOR)
    for pair in range(len(counts)):
        s, t, above = np.uint32(sources[pair]), np.uint32(targets[pair]), np.uint32(coarser[pair])
        own = np.float32(_LEFT_OUT) * counts[pair] / meetings[pair]
        count, rest = counts[pair] - own, prior - own
        lifts[pair, 0] = (count * target_rarities[t] + prior * priors[above, 0]) / (
            by_source[s] + rest
        )
        lifts[pair, 1] = (count * source_rarities[s] + prior * priors[above, 1]) / (
            by_target[t] + rest
        )
