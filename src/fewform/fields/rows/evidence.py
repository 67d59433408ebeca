"""What the user knows of the fields, set against the pieces of one text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.data.corpus import Vocabulary
from fewform.data.fields import OUTSIDE
from fewform.data.forms import canonical
from fewform.data.knowledge import BOUNDARY
from fewform.data.privacy import COMMON, is_private
from fewform.data.sentence import Sentence
from fewform.data.shapes import sized_shape
from fewform.fields.rows.inference import no_counts
from fewform.fields.rows.kernel import Counts
from fewform.fields.rows.pieces import SHAPES, pieces_of, shape_number

Steps = Counter[tuple[str, str, int, bool, str]]
"""Labelled records as counts, from which no record can be read back.

A step has the label before, the label, the shape before, whether inside a token, and the piece.
A piece of a rare private token is replaced by a plain example of its shape.
"""


def is_withheld(word: str, count: int) -> bool:
    """Whether a token seen so often must stay out of a model."""
    return count < COMMON and is_private(word)


def steps_in(records: Sequence[Sentence], text: Vocabulary | None = None) -> Steps:
    """A token is rare unless these records or the `text` have it often."""
    counts = Counter(word for record in records for word in map(canonical, record.words))
    withheld = {word for word, count in counts.items() if is_withheld(word, count)}
    if text:
        in_text = {word: text.counts[text.index[word]] for word in withheld & text.index.keys()}
        withheld = {word for word in withheld if is_withheld(word, in_text.get(word, 0))}
    steps: Steps = Counter()
    for record in records:
        before, shape = BOUNDARY, 0
        for word, label in zip(map(canonical, record.words), record.labels or (), strict=True):
            for position, piece in enumerate(pieces_of(word)):
                if label:
                    kept = sized_shape(piece) if word in withheld else piece
                    steps[before, label, shape, position > 0, kept] += 1
                before, shape = label, shape_number(piece)
        if before:
            steps[before, BOUNDARY, shape, False, ""] += 1
    return steps


@dataclass(frozen=True)
class States:
    """A state for each field, and then `others` for the text that belongs to none."""

    fields: list[str]
    others: int

    @property
    def labels(self) -> list[str]:
        return [*self.fields, OUTSIDE]

    @property
    def members(self) -> Floats:
        """Labels × states, with a 1 where the state has the label."""
        owners = np.minimum(np.arange(len(self.fields) + self.others), len(self.fields))
        return np.asarray(np.arange(len(self.fields) + 1)[:, None] == owners, np.float32)

    @property
    def spread(self) -> Floats:
        """Labels × states: the share of a label's evidence that each state gets."""
        return np.asarray(self.members / np.maximum(self.members.sum(axis=1, keepdims=True), 1))


def labelled_counts(
    steps: Steps, states: States, index: Mapping[str, int], keys: Ids, key_count: int
) -> Counts:
    """As the kernel would count the labelled records. `fields` has one row, for them all."""
    size, shapes = len(states.fields) + states.others, len(SHAPES)
    counts = no_counts(len(index), key_count, size, 1)
    rows = dict(zip(states.labels, states.spread, strict=True))
    for (before, label, shape, inside, piece), count in sorted(steps.items()):
        if label == BOUNDARY:
            counts.leaves[shape, :size] += count * rows[before]
            counts.moves[-1, :size] += count * rows[before]
            continue
        word, amount = index[piece], count * rows[label]
        counts.words[word, :size] += amount
        counts.sizes[0, :size] += amount
        if before == label:
            counts.stays[(inside * shapes + shape) * shapes + shape_number(piece), :size] += amount
        elif before == BOUNDARY:
            counts.moves[size, :size] += amount
        elif before:
            counts.leaves[shape, :size] += count * rows[before]
            counts.moves[:size, :size] += np.outer(rows[before], amount)
        if before:
            counts.keys[keys[word], :size] += amount
            counts.openings[keys[word], :size] += amount * (before != label)
            counts.fields[0, :size] += amount * (before != label)
    return counts
