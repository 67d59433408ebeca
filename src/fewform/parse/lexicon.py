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
from fewform.runtime.hashing import Keys
from fewform.runtime.jit import kernel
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
_FOLDED, _SHAPE = 1, 2

# A saved parser smooths with these four as it runs.
# What a word's groups suggest counts as so many sightings of the word.
_WORD_PRIOR = 4.0
# The wider estimate counts as so many words of a group.
_GROUP_PRIOR = 4.0
# A sighting of the word in another case counts for this much.
_OTHER_CASE_WEIGHT = 0.5
# Any word takes the values of its tag at large with this share, so that it rules none out.
_TAG_SHARE = 0.03


def entry_keys(features: Ids, tags: Ids) -> Keys:
    """Tokens × groups."""
    return features[:, _GROUPS].astype(np.uint64) << np.uint64(16) | tags.astype(np.uint64)[:, None]


@dataclass(frozen=True)
class Entries(Uncached):
    keys: Keys

    @classmethod
    def of(cls, features: Ids, tags: Ids) -> tuple["Entries", Ids]:
        """The entries of some tokens, and each token's."""
        keys = entry_keys(features, tags)
        _, firsts, numbers = np.unique(keys[:, 0], return_index=True, return_inverse=True)
        return cls(keys[firsts]), numbers.astype(np.int32)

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
    def group_keys(self) -> Keys:
        return np.unique(self.keys)

    @cached_property
    def groups(self) -> Ids:
        return self.groups_of(self.keys)

    def groups_of(self, keys: Keys) -> Ids:
        """Each key's place in `group_keys`, or -1."""
        places = self.group_keys.searchsorted(keys).clip(max=len(self.group_keys) - 1)
        return np.where(self.group_keys[places] == keys, places, -1).astype(np.int32)

    @cached_property
    def by_group(self) -> Ids:
        """For each group that is one word, its entry. The last stands for no group."""
        entries = np.full(len(self.group_keys) + 1, -1, np.int32)
        entries[self.groups[:, 0]] = np.arange(len(self.keys))
        return entries


class Lexicon:
    def __init__(self, entries: Entries, counts: Floats, sizes: Ids, smooths: bool) -> None:
        """`counts` is entries × padded values."""
        self._entries, self._counts, self._sizes, self._smooths = entries, counts, sizes, smooths
        self.totals = one_hot(entries.tags, len(sizes)).T @ counts
        sums = self.totals.sum(axis=1, keepdims=True) + np.float32(1e-9)
        self._shares = self.totals / sums
        self._sums = np.zeros((len(entries.group_keys), counts.shape[1]), np.float32)
        _add_groups(entries.groups, entries.tags, sizes, counts, self._sums)

    def lifts(self, groups: Ids, tags: Ids) -> Floats:
        """P(value | word, tag) / P(value | tag). `groups` is from `groups_of`."""
        found = np.zeros((len(tags), self._counts.shape[1]), np.float32)
        rows = self._entries.by_group[groups[:, 0]]
        priors = (_WORD_PRIOR, _OTHER_CASE_WEIGHT, _TAG_SHARE)
        priors = priors if self._smooths else (1e-9, 0.0, 0.0)
        tables = self._counts, self._sums, self._shares
        _lifts(groups, rows, tags, self._sizes, *tables, priors, found)
        return found


@kernel
def _add_groups(groups: Ids, tags: Ids, sizes: Ids, counts: Floats, sums: Floats) -> None:
    """An entry counts as the root of its count, but in full among its word's other cases."""
    for entry in range(len(groups)):
        size, mass = sizes[tags[entry]], np.float32(1e-9)
        for a in range(size):
            mass += counts[entry, a]
        damping = np.float32(1) / np.sqrt(mass)
        for column in range(_FOLDED, groups.shape[1]):
            group = np.uint64(groups[entry, column])
            weight = np.float32(1) if column == _FOLDED else damping
            for a in range(size):
                sums[group, a] += weight * counts[entry, a]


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
) -> None:
    word_prior, other_case_weight, tag_share = priors
    width, zero = counts.shape[1], np.float32(0)
    own, guess = np.zeros(width, np.float32), np.zeros(width, np.float32)
    inverse = np.zeros(width, np.float32)
    for i in range(len(tags)):
        tag, size, mass = tags[i], sizes[tags[i]], np.float32(1e-9)
        for a in range(size):
            own[a] = counts[rows[i], a] if rows[i] >= 0 else 0
            mass += own[a]
        # The guess starts from the other words of the same shape.
        damping, guessed, known = np.float32(1) / np.sqrt(mass), 1e-30, 0.0
        for a in range(size):
            guess[a] = _GROUP_PRIOR * shares[tag, a] + 1e-9
            if groups[i, _SHAPE] >= 0:
                guess[a] += max(sums[groups[i, _SHAPE], a] - damping * own[a], zero)
            guessed += guess[a]
        for a in range(size):
            guess[a] /= guessed
            inverse[a] = 1 / (_GROUP_PRIOR * guess[a])
        # Each further group multiplies it by the root of its lift over the shape's shares.
        for column in range(_SHAPE + 1, groups.shape[1]):
            group = groups[i, column]
            for a in range(size if group >= 0 else 0):
                others = max(sums[np.uint64(group), a] - damping * own[a], zero)
                guess[a] *= np.sqrt(others * inverse[a] + np.float32(1))
        guessed = 1e-30
        for a in range(size):
            guessed += guess[a]
            if groups[i, _FOLDED] >= 0:
                own[a] += other_case_weight * max(sums[groups[i, _FOLDED], a] - own[a], zero)
            known += own[a]
        for a in range(size):
            chance = (own[a] + word_prior * guess[a] / guessed) / (known + word_prior)
            lift = chance / (shares[tag, a] + 1e-9)
            found[i, a] = max((1 - tag_share) * lift + tag_share, 1e-8)
