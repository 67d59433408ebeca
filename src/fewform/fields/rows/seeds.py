"""What the prototype list says of the pieces and the records of one text."""

from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.fields.rows.evidence import States
from fewform.fields.rows.pieces import pieces_of
from fewform.fields.rows.text import Text
from fewform.runtime.matrices import one_hot, row_sums


@dataclass(frozen=True)
class Seeds:
    pinned: Longs
    """The pieces that are prototypes, in this case or another."""
    targets: Floats
    """Pinned pieces × states. A row sums to 1."""
    by_record: Floats
    """Records × states: how many of the record's pieces the list gives to the state."""
    by_word: Floats
    """Pieces × states, likewise."""

    @classmethod
    def of(cls, text: Text, states: States, matches: Ids) -> "Seeds":
        """`matches` are those of phrases and patterns, for each piece of the text's sample."""
        sample, listed = text.sample, _listed(text, states)
        is_listed: Flags = row_sums(listed) > 0
        shares = np.where(is_listed, listed, text.lexicon.with_twins(listed, 1.0))
        pinned = np.flatnonzero(row_sums(shares))
        shares[pinned] /= row_sums(shares[pinned])

        places = np.flatnonzero(is_listed[sample.ids, 0] | (matches > 0))
        words, matched = sample.ids[places], matches[places]
        found = np.where(matched[:, None], states.spread[matched - 1], shares[words])
        records = text.slot_records[text.slots[places]]
        return cls(
            pinned,
            shares[pinned],
            by_record=one_hot(records, len(sample.bounds) - 1).T @ found,
            by_word=one_hot(words, len(text.words)).T @ found,
        )


def _listed(text: Text, states: States) -> Floats:
    """Pieces × states, above 0 where the piece is a prototype of the state's label."""
    spread = states.spread
    listed = np.zeros((len(text.words), spread.shape[1]), np.float32)
    for label in text.knowledge.prototypes.labels.values():
        rows = [text.index[word] for word in label.words if len(pieces_of(word)) == 1]
        listed[rows] += spread[states.labels.index(label.name)]
    # A prototype that the text has only in another case hands its place to that one.
    stand_ins = text.lexicon.with_twins(listed * (text.counts == 0)[:, None], 1.0)
    return np.where(row_sums(listed) > 0, listed, stand_ins)
