"""The occurrences of values that the evidence points to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewform.chain.spans import CLOSING, GOING, OPENING
from fewform.data.arrays import Flags, Floats, Longs
from fewform.data.prototypes import Cue
from fewform.data.shapes import Shape
from fewform.fields.listed import Matches
from fewform.fields.sample import Sample
from fewform.runtime.matrices import one_hot, row_sums
from fewform.words.lexicon import RAISED

INSIDE = GOING
"""In the tables here, that role stands for every part of a value."""
# A known value of one word among this commonest share of the tokens is more likely a plain word.
_PLAIN_WORDS = 0.6
# Known values stand in for examples where a field has fewer distinct words than this from those.
_ENOUGH_WORDS = 3


@dataclass(frozen=True)
class Examples:
    sample: Sample
    shown: Flags
    """For each part of the labelled records, whether its label may be used."""

    @cached_property
    def listed(self) -> Floats:
        """Parts × 3 × labels: the matches of the list."""
        return self._table(self.sample.matched.examples)

    @cached_property
    def known(self) -> Floats:
        """Likewise for the known values that do not look like plain words."""
        matches, space, ids = self.sample.matched.known, self.sample.space, self.sample.ids
        lexicon = space.lexicon
        shapes = lexicon.groups["shape"]
        is_plain = (space.traits["rarity"] < 3 * _PLAIN_WORDS) & (shapes == Shape.LOWER)
        is_plain |= (shapes == Shape.LOWER) & (lexicon.written_shapes != Shape.LOWER)
        is_plain |= (shapes == RAISED) | (shapes == Shape.PUNCTUATION)
        is_doubtful = matches.opens & matches.closes & is_plain[ids]
        table = self._table(matches._replace(groups=matches.groups * ~is_doubtful))
        # Words that fit one pattern, one after another, are one value.
        joined = np.flatnonzero(matches.entries[1:] == matches.entries[:-1])
        joined = joined[~is_doubtful[joined] & ~is_doubtful[joined + 1]]
        table[joined, CLOSING] = table[joined + 1, OPENING] = 0
        return table

    @cached_property
    def all(self) -> Floats:
        """Likewise for the list, with the labels that are shown in its place."""
        sample, table = self.sample, self.listed.copy()
        is_lacking = (
            np.count_nonzero(self.sample.by_word @ table[:, INSIDE], axis=0) < _ENOUGH_WORDS
        )
        is_free = row_sums(table[:, INSIDE]) == 0
        table += self.known * (is_free * is_lacking)[:, None]
        places = np.flatnonzero(self.shown)
        allowed = sample.gold[places, :, : len(sample.labels)] == 0
        table[places, OPENING] = allowed[:, OPENING]
        table[places, INSIDE] = allowed[:, OPENING] | allowed[:, GOING]
        table[places, CLOSING] = 0
        _, ends, labels = sample.values
        table[ends - 1, CLOSING, labels] += self.shown[ends - 1]
        return table

    @cached_property
    def counts(self) -> Floats:
        """Words × 3 × labels."""
        flat = self.sample.by_word @ self.all.reshape(len(self.all), -1)
        return np.asarray(flat.reshape(-1, *self.all.shape[1:]))

    @cached_property
    def labelled(self) -> Floats:
        """Words × labels, as counts of the parts that are shown."""
        places, words = np.flatnonzero(self.shown), len(self.sample.space.lexicon.words)
        return np.asarray(one_hot(self.sample.ids[places], words).T @ self.all[places, INSIDE])

    @cached_property
    def listed_shares(self) -> Floats:
        """Words × labels: the share of a word's parts that are in matches."""
        uses = np.maximum(self.sample.by_word.sum(axis=1), 1)[:, None]
        return np.asarray(np.maximum(self.counts[:, INSIDE] - self.labelled, 0) / uses, np.float32)

    @cached_property
    def shares(self) -> Floats:
        """Words × labels: how much of a word's use the evidence gives to each.

        Labelled parts show all its uses there, and the list only some among all its parts.
        """
        both = self.labelled + self.listed_shares
        return np.asarray(both / np.maximum(row_sums(both), 1))

    @cached_property
    def is_whole(self) -> Flags:
        """For each part, whether an example there is a whole value, and not a word of one."""
        listed, entries = self.sample.listed, self.sample.matched.examples.entries
        is_cue = np.array([isinstance(entry, Cue) for entry in listed.examples], np.bool_)
        found = np.append(listed.is_exact | is_cue, False)[entries]
        found[: len(self.shown)] |= self.shown
        return np.asarray(found)

    def spans(self) -> tuple[Longs, Longs, Longs]:
        """The first part, the end and the field of each example that has both its edges."""
        table = self.all[:, :, : self.sample.fields]
        firsts, labels = np.nonzero(table[:, OPENING])
        closings, own = np.nonzero(table[:, CLOSING])
        keys = np.sort(own * len(table) + closings)
        found = np.append(keys, -1)[np.searchsorted(keys, labels * len(table) + firsts)]
        ends, inside = found % len(table) + 1, np.append(0, row_sums(table[:, INSIDE]).cumsum())
        kept = (found // len(table) == labels) & (
            inside[ends] - inside[firsts] > ends - firsts - 0.5
        )
        return firsts[kept], ends[kept], labels[kept]

    def _table(self, matches: Matches) -> Floats:
        members = self.sample.listed.members
        shares = (members / np.maximum(members.sum(axis=1, keepdims=True), 1)).astype(np.float32)
        table = np.zeros((len(matches.groups), 3, members.shape[1]), np.float32)
        places = np.flatnonzero(matches.groups)
        roles = np.column_stack([matches.opens, matches.groups > 0, matches.closes])[places]
        table[places] = roles[:, :, None] * shares[matches.groups[places], None]
        return table
