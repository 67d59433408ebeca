"""Which values of a tag's feature a word takes.

An entry is a word with a tag. Its counts back off to the other entries of the tag that share its
shape, endings and clusters, so rare and new words get the values of words like them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.model.store import Uncached, fits, require
from fewform.parse.treebank import Skeleton
from fewform.parse.words import COLUMNS
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, add_to, at_least, filled, load, root, store, total, zeros
from fewform.runtime.matrices import one_hot

# The word itself, then in any case, then what all the rest are compared with, and then the rest.
_GROUPS = [
    COLUMNS.index(name)
    for name in (
        "word",
        "folded",
        "shape",
        "suffix2",
        "suffix3",
        "prefix5",
        "cluster96",
        "cluster24",
    )
]
_WORD_PRIOR, _GROUP_PRIOR, _TWIN_WEIGHT = 4.0, 4.0, 0.5
_TO_THE_MEAN = 0.03
_ONE = (0,)


def entry_keys(features: Ids, tags: Ids) -> Keys:
    """Tokens × groups."""
    return features[:, _GROUPS].astype(np.uint64) << np.uint64(16) | tags.astype(np.uint64)[:, None]


@dataclass(frozen=True)
class Entries(Uncached):
    keys: Keys

    @classmethod
    def from_stored(cls, keys: Keys, skeleton: Skeleton) -> "Entries":
        require(fits(keys, np.uint64, len(keys), len(_GROUPS)))
        entries = cls(keys)
        require(skeleton.phrases <= entries.tags.min() <= entries.tags.max() < len(skeleton.names))
        return entries

    @cached_property
    def tags(self) -> Ids:
        return (self.keys[:, 0] & np.uint64(0xFFFF)).astype(np.int32)

    @cached_property
    def table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def by_group(self) -> Ids:
        """For each group that is one word, its entry. The last stands for no group."""
        entries = np.full(len(self.table.keys) + 1, -1, np.int32)
        entries[self.table.numbers[:, 0]] = np.arange(len(self.keys))
        return entries


class Lexicon:
    def __init__(self, entries: Entries, counts: Floats, sizes: Ids, smooths: bool) -> None:
        """`counts` is entries × padded values."""
        self._entries, self._counts, self._sizes, self._smooths = entries, counts, sizes, smooths
        self.totals = one_hot(entries.tags, len(sizes)).T @ counts
        sums = self.totals.sum(axis=1, keepdims=True) + np.float32(1e-9)
        self._shares = self.totals / sums
        self._sums = zeros(len(entries.table.keys), counts.shape[1])
        _add_groups(entries.table.numbers, entries.tags, sizes, counts, self._sums)

    def lifts(self, groups: Ids, tags: Ids) -> Floats:
        """P(value | word, tag) / P(value | tag). `groups` numbers `entry_keys`, or is -1."""
        found = zeros(len(tags), self._counts.shape[1])
        rows = self._entries.by_group[groups[:, 0]]
        priors = (_WORD_PRIOR, _GROUP_PRIOR, _TWIN_WEIGHT, _TO_THE_MEAN)
        priors = priors if self._smooths else (1e-9, _GROUP_PRIOR, 0.0, 0.0)
        tables = self._counts, self._sums, self._shares
        _lifts(groups, rows, tags, self._sizes, *tables, priors, found, zeros(2, found.shape[1]))
        return found


@kernel
def _add_groups(groups: Ids, tags: Ids, sizes: Ids, counts: Floats, sums: Floats) -> None:
    """An entry counts as the root of its count, but among its twins in full."""
    width = counts.shape[1]
    for entry in range(len(groups)):
        mass = filled(0.0, _ONE)
        for a in range(0, sizes[tags[entry]], PART):
            mass += load(counts, entry * width + a, _ONE)
        weight = 1 / np.sqrt(total(mass) + 1e-9)
        for a in range(0, sizes[tags[entry]], PART):
            own = load(counts, entry * width + a, _ONE)
            add_to(sums, groups[entry, 1] * width + a, own)
            for column in range(2, groups.shape[1]):
                add_to(sums, groups[entry, column] * width + a, own * weight)


@kernel
def _lifts(
    groups: Ids,
    rows: Ids,
    tags: Ids,
    sizes: Ids,
    counts: Floats,
    sums: Floats,
    shares: Floats,
    priors: tuple[float, ...],
    found: Floats,
    scratch: Floats,
) -> None:
    word_prior, group_prior, twin_weight, to_the_mean = priors
    width = counts.shape[1]
    for i in range(len(tags)):
        size, row, mass = sizes[tags[i]], rows[i], np.float32(1e-9)
        for a in range(size):
            scratch[0, a] = counts[row, a] if row >= 0 else 0
            mass += scratch[0, a]
        weight, guessed, known = 1 / np.sqrt(mass), 1e-30, 0.0
        for a in range(size):
            base = group_prior * shares[tags[i], a] + 1e-9
            if groups[i, 2] >= 0:
                base += max(sums[groups[i, 2], a] - weight * scratch[0, a], 0)
            scratch[1, a] = base
            guessed += base
        for a in range(size):
            scratch[1, a] /= guessed
            found[i, a] = 1 / (group_prior * scratch[1, a])
        # Each group multiplies the guess by the root of its lift over the shape's shares.
        for a in range(0, size, PART):
            guess, inverse = load(scratch, width + a, _ONE), load(found, i * width + a, _ONE)
            own = load(scratch, a, _ONE) * weight
            for column in range(3, groups.shape[1]):
                if groups[i, column] >= 0:
                    others = at_least(load(sums, groups[i, column] * width + a, _ONE) - own, 0.0)
                    guess *= root(others * inverse + 1.0)
            store(scratch, width + a, guess)
        guessed = 1e-30
        for a in range(size):
            guessed += scratch[1, a]
            if groups[i, 1] >= 0:
                scratch[0, a] += twin_weight * max(sums[groups[i, 1], a] - scratch[0, a], 0)
            known += scratch[0, a]
        for a in range(size):
            chance = (scratch[0, a] + word_prior * scratch[1, a] / guessed) / (known + word_prior)
            lift = chance / (shares[tags[i], a] + 1e-9)
            found[i, a] = max((1 - to_the_mean) * lift + to_the_mean, 1e-8)
