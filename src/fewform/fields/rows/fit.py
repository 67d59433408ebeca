"""Expectation maximisation, held to the prototypes.

Left alone, the states would turn into word classes or kinds of record. Four things prevent it:
a field seldom comes twice in a record; a word's own record does not vote on it; records that hold
a field's prototypes count for more in its structure; and a field's size follows its prototypes'.
"""

from dataclasses import dataclass

import numpy as np

from fewform.data.arrays import Doubles, Floats
from fewform.data.knowledge import BOUNDARY
from fewform.fields.rows import inference
from fewform.fields.rows.evidence import States, labelled_counts
from fewform.fields.rows.kernel import Counts, Learning, Records, Structure
from fewform.fields.rows.matches import Matcher
from fewform.fields.rows.pieces import IS_WORD, SHAPES
from fewform.fields.rows.seeds import Seeds
from fewform.fields.rows.structure import Priors, estimate
from fewform.fields.rows.text import Text
from fewform.runtime.lanes import padded, zeros
from fewform.runtime.matrices import one_hot

# The chance that a prototype, or a match of one, is in another field. Lists are seldom exact.
_EXCEPTIONS = 0.02
# Each round moves the price of opening a field in a record by so much of the log of its number
# there, until the record has just one.
_REPEAT_STEP = 2.4
# No price rises above these log odds, so that a field which does come twice still can.
_DEAREST_REPEAT = 16.0
# A record with a field's prototypes counts for the records that lack them, to this power.
_ANCHOR_POWER = 1.2
# A field that outgrows its prototypes' share is slower to open, by this power of its surplus.
_SIZE_POWER = 0.15

# However long the list, a record is first taken to have no more fields than this.
_MOST_FIELDS = 8
# Nor is a field first likelier than this to end at a gap, or short records would fall to pieces.
_HIGHEST_HAZARD = 0.7
# Fields start short, by this factor on going on, and may grow only as they are learnt.
_FIRST_STAY = 0.043
# The factor is milder where some text is in no field, since that text runs long.
_FIRST_STAY_IN_PART = 0.15
# Each round keeps this share of the factor's log.
_STAY_DECAY = 0.85
# At first punctuation says where fields end, at so many times the weight of their own counts.
# Otherwise each would find habits of its own.
_USUAL_ENDS = 5.0
# Each round keeps this share of that weight.
_USUAL_ENDS_DECAY = 0.75

# A factor on opening a state of no field, or those would also take the ends of fields.
_OTHER_OPENING = 0.25
# Each round keeps this share of their head start.
_HEAD_START_DECAY = 0.8

# A labelled word is worth so many guessed ones.
_LABELLED_WORD = 3.0
# With this many labelled records, their structure counts as much as the prototypes' hints.
_LABELLED_PRIOR = 15.0


@dataclass
class Round:
    structure: Structure
    shapes: Floats
    counts: Counts


class Fit:
    def __init__(self, text: Text, states: States) -> None:
        self.text, self.states, sample = text, states, text.sample
        self.size, self.length = states.spread.shape[1], len(sample.bounds) - 1
        self.matcher = Matcher(text.knowledge.prototypes, states.labels)
        matches = self.matcher(text.words, sample)
        self.records = Records(sample.ids, matches, sample.inside, sample.bounds)
        self.seeds = Seeds.of(text, states, matches)

        keys = len(text.key_shapes)
        self.given = labelled_counts(text.steps, states, text.index, text.keys, keys)
        labelled = sum(count for step, count in text.steps.items() if step[0] == BOUNDARY)
        self.trust = labelled / (labelled + _LABELLED_PRIOR)
        self.given_weight = max(1.0, self.trust * self.length / max(labelled, 1))

        listed, given = self.seeds.by_record.sum(axis=0), self.given.sizes[0, : self.size]
        self.is_other = np.arange(self.size) >= len(states.fields)
        self.is_seeded = (listed + given > 0) & ~self.is_other
        self.wanted_sizes = (1 - self.trust) * (listed + 1) / (listed + 1).sum()
        self.wanted_sizes += self.trust * (given + 1) / (given + 1).sum()
        self.priors = self._priors()

    def _priors(self) -> Priors:
        text = self.text
        shapes = text.shapes[text.sample.ids]
        before = np.roll(shapes, 1)
        before[text.sample.bounds[:-1]] = 0
        gaps = np.bincount(before * len(SHAPES) + shapes, minlength=len(SHAPES) ** 2) + 1e-3
        examples = np.minimum(self.seeds.by_word, 1) + self.given.words[:, : self.size]
        fields = min(self.size, _MOST_FIELDS) * self.length
        return Priors(
            key_shapes=text.key_shapes,
            gaps=gaps.reshape(len(SHAPES), -1),
            shapes=(one_hot(text.shapes, len(SHAPES)).T @ examples) * IS_WORD[:, None],
            hazard=min(_HIGHEST_HAZARD, fields / len(shapes)),
            matched=np.vstack([np.ones(self.size), np.maximum(self.states.members, _EXCEPTIONS)]),
            fields=fields,
        )

    def run(self, rounds: int, head_start: float) -> Round:
        """`head_start` favours the other states at first, so that no field takes their text."""
        text, size, width = self.text, self.size, inference.width_for(self.size)
        counts = inference.no_counts(len(text.words), len(text.key_shapes), size, self.length)
        shares_in_slots = (1 / np.bincount(text.slots)).astype(np.float32)
        own, slots = zeros(len(shares_in_slots), width), text.slots.astype(np.int32)
        prices, weights = np.zeros((self.length, size)), np.ones((self.length, size))
        for done in range(rounds):
            found = self._estimate(counts, done, head_start)
            lifts, discounts = self.lifts(found, left_out=float(done > 0))
            if not done:
                lifts *= self._first_nudge()
            tables = (padded(table, width) for table in (discounts, np.exp(-prices), weights))
            learning = Learning(slots, shares_in_slots, own, *tables)
            counts = inference.expected_counts(
                padded(lifts, width), text.keys, found.structure, self.records, learning
            )
            fields = counts.fields[:, :size]
            prices = np.clip(prices + _REPEAT_STEP * np.log(fields + 1e-3), 0, _DEAREST_REPEAT)
            weights = self._record_weights(fields)
        return self._estimate(counts, rounds, head_start)

    def _record_weights(self, fields: Floats) -> Doubles:
        """Records × states, like `fields`. They keep each state's number of fields as it is."""
        numbers, is_anchored = fields.sum(axis=0) + 1e-3, self.seeds.by_record > 0
        rarity = numbers / ((fields * is_anchored).sum(axis=0) + 1)
        weights = np.where(is_anchored, (rarity + 1) ** _ANCHOR_POWER, 1)
        return np.asarray(weights * (numbers / ((weights * fields).sum(axis=0) + 1e-3)))

    def _first_nudge(self) -> Floats:
        """States with no evidence start apart: each likes words from its own stretch of records."""
        ids, bounds, words = self.text.sample.ids, self.text.sample.bounds, len(self.text.words)
        lengths = np.diff(bounds)
        positions = np.arange(bounds[-1]) - bounds[:-1].repeat(lengths)
        places = (positions + 0.5) / lengths.repeat(lengths)
        mean_places = (np.bincount(ids, places, words) + 0.5) / (np.bincount(ids, None, words) + 1)
        free = np.flatnonzero(~self.is_seeded)
        middles = (np.arange(len(free)) + 0.5) / len(free)
        nudge = np.ones((words, self.size), np.float32)
        nudge[:, free] = np.exp(-((mean_places[:, None] - middles) ** 2))
        return nudge

    def _estimate(self, counts: Counts, done: int, head_start: float) -> Round:
        size, seeded, is_other = self.size, self.is_seeded, self.is_other
        numbers, sizes = counts.fields.sum(axis=0)[:size] + 1e-3, counts.sizes[0, :size] + 1e-3
        surplus, brevity = np.zeros(size), numbers / sizes * (done > 0)
        if done and seeded.any():
            surplus[seeded] = np.log(sizes / self.wanted_sizes)[seeded]
            surplus[seeded] -= np.average(surplus[seeded], weights=numbers[seeded])
        # Labelled records take the place of each first guess.
        doubt, joined = 1 - self.trust, self._with_labelled(counts)
        first_stay = _FIRST_STAY_IN_PART if is_other.any() else _FIRST_STAY
        structure, shapes = estimate(
            joined,
            self.priors,
            usual_ends=0.0 if is_other.any() else doubt * _USUAL_ENDS * _USUAL_ENDS_DECAY**done,
            # A field of one piece looks like its prototypes, but a long one need not.
            held=doubt * seeded * brevity**2,
            favour=np.exp(is_other * doubt * head_start * _HEAD_START_DECAY**done),
            eagerness=np.exp(-_SIZE_POWER * surplus) * np.where(is_other, _OTHER_OPENING, 1),
            stay=first_stay ** (doubt * _STAY_DECAY**done),
        )
        return Round(structure, shapes, joined)

    def _with_labelled(self, counts: Counts) -> Counts:
        """`fields` and `sizes` stay those of the text."""
        given, weight = self.given, self.given_weight
        return counts._replace(
            words=counts.words + _LABELLED_WORD * given.words,
            openings=counts.openings + weight * given.openings,
            keys=counts.keys + weight * given.keys,
            stays=counts.stays + weight * given.stays,
            leaves=counts.leaves + weight * given.leaves,
            moves=counts.moves + weight * given.moves,
        )

    def lifts(self, found: Round, left_out: float) -> tuple[Floats, Floats]:
        """As `Lexicon.lifts`, with the prototypes pinned to their states."""
        text, pinned = self.text, self.seeds.pinned
        counts = np.ascontiguousarray(found.counts.words[:, : self.size])
        lifts, discounts = text.lexicon.lifts(counts, found.shapes, left_out)
        usual = found.shapes * (found.counts.sizes[0, : self.size] + 1e-3)
        usual = (usual / usual.sum(axis=1, keepdims=True))[text.shapes[pinned]]
        as_listed = self.seeds.targets / (usual + 1e-6)
        lifts[pinned] = _EXCEPTIONS * lifts[pinned] + (1 - _EXCEPTIONS) * as_listed
        discounts[pinned] *= _EXCEPTIONS
        return lifts, discounts
