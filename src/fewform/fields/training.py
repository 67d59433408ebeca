"""The default method: expectation maximisation, held to the prototypes.

Left alone, the states would turn into word classes or kinds of record. Four things prevent it:
a field seldom comes twice in a record; a word's own record does not vote on it; records that hold
a field's prototypes count for more in its structure; and a field's size follows its prototypes'.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.corpus import Corpus
from fewform.data.fields import OUTSIDE
from fewform.data.knowledge import BOUNDARY, Knowledge
from fewform.fields import inference
from fewform.fields.evidence import States, Steps, check_prototypes, labelled_counts
from fewform.fields.kernel import Counts, Learning, Records, Structure
from fewform.fields.lexicon import Lexicon, tempered
from fewform.fields.matches import Finder, Matcher
from fewform.fields.model import FieldModel
from fewform.fields.pieces import IS_WORD, SHAPES, pieces_of
from fewform.fields.settings import FieldSettings
from fewform.fields.structure import Priors, estimate
from fewform.fields.text import Text
from fewform.runtime import progress
from fewform.runtime.lanes import padded, zeros
from fewform.runtime.matrices import one_hot, row_sums

_ROUNDS = 16
_PINNED, _AGAINST_A_MATCH = 0.98, 0.02
# Each round moves the price of opening a field in a record, until the record has just one.
_REPEAT_STEP, _DEAREST_REPEAT = 2.4, 16.0
_ANCHOR_POWER = 1.2
_SIZE_POWER, _SIZE_BY_OPENING, _SIZE_BY_PIECE = 0.95, 0.15, 0.17
# Fields start short, and may grow only as they are learnt. Where punctuation is plentiful they
# start as long as the stretches between it, or a field would shrink to its first word.
_FIRST_FIELDS, _FIRST_STAY, _STAY_DECAY = 1.0, 0.043, 0.85
# At first fields end where punctuation says, or each would find habits of its own.
_USUAL_ENDS, _USUAL_ENDS_DECAY = 5.0, 0.75
_LABELLED_WORD, _LABELLED_PRIOR = 3.0, 15.0

# Where the list leaves text out, other states take it. They are slow to open, or they would also
# take the ends of fields. A list covers its records unless they win some share in a short trial.
_OTHER_STATES, _OTHER_OPENING, _FIRST_STAY_IN_PART = 8, 0.25, 0.15
_HEAD_START, _HEAD_START_DECAY = 0.5, 0.8
_PROBING_ROUNDS, _UNCOVERED = 4, 0.07


@dataclass
class Round:
    structure: Structure
    shapes: Floats
    counts: Counts


def train(
    corpus: Corpus,
    knowledge: Knowledge,
    steps: Steps,
    settings: FieldSettings,
    pretrained: Floats | None = None,
) -> FieldModel:
    text = Text(corpus, knowledge, steps, settings.seed, pretrained)
    check_prototypes(knowledge, text.words, text.counts, Finder(text.words, text.sample))
    labels = knowledge.labels()
    fields = [label for label in labels if label != OUTSIDE]
    with progress.step("Learning fields"):
        if not fields:
            names = [f"C{number}" for number in range(1, settings.classes + 1)]
            return Fit(text, States(names, 0), settings.seed).model()
        coverage = "part" if OUTSIDE in labels else settings.coverage
        if coverage == "auto" and steps and not knowledge.tallies.unlabelled:
            coverage = "whole"
        states = States(fields, _OTHER_STATES)
        if coverage == "auto":
            sizes = Fit(text, states, settings.seed).run(_PROBING_ROUNDS, 0.0).counts.sizes[0]
            coverage = "part" if sizes[len(fields) :].sum() > _UNCOVERED * sizes.sum() else "whole"
        return Fit(text, states if coverage == "part" else States(fields, 0), settings.seed).model()


class Fit:
    def __init__(self, text: Text, states: States, seed: int) -> None:
        self.text, self.states, self.seed = text, states, seed
        sample, prototypes, spread = text.sample, text.knowledge.prototypes, states.spread
        self.size, self.length = spread.shape[1], len(sample.bounds) - 1
        self.matcher = Matcher(prototypes, states.labels)
        matches = self.matcher(text.words, sample)
        self.records = Records(sample.ids, matches, sample.inside, sample.bounds)

        listed = np.zeros((len(text.words), self.size), np.float32)
        for label in prototypes.labels.values():
            rows = [text.index[word] for word in label.words if not pieces_of(word)[1:]]
            listed[rows] += spread[states.labels.index(label.name)]
        # A prototype that the text has only in another case hands its place to that one.
        stand_ins = text.lexicon.with_twins(listed * (text.counts == 0)[:, None], 1.0)
        listed = np.where(row_sums(listed) > 0, listed, stand_ins)
        twins, is_listed = text.lexicon.with_twins(listed, 1.0), row_sums(listed) > 0
        targets = np.where(is_listed, listed, twins)
        self.pinned = np.flatnonzero(row_sums(targets))
        self.targets = targets[self.pinned] / row_sums(targets[self.pinned])
        self.pins = np.where(is_listed[self.pinned], _PINNED, 0.8 * _PINNED).astype(np.float32)
        listed[self.pinned] = self.targets * is_listed[self.pinned]

        places = np.flatnonzero(is_listed[sample.ids, 0] | (matches > 0))
        evidence = np.where(
            matches[places, None], spread[matches[places] - 1], listed[sample.ids[places]]
        )
        by_record = one_hot(text.slot_records[text.slots[places]], self.length).T @ evidence
        self.anchored = by_record > 0
        by_word = one_hot(sample.ids[places], len(text.words)).T @ evidence

        self.given = labelled_counts(
            text.steps, states, text.index, text.keys, len(text.key_shapes)
        )
        given_words, given_sizes = (t[:, : self.size] for t in (self.given.words, self.given.sizes))
        labelled = sum(n for step, n in text.steps.items() if step[0] == BOUNDARY)
        self.trust = labelled / (labelled + _LABELLED_PRIOR)
        self.given_weight = max(1.0, self.trust * self.length / max(labelled, 1))
        self.is_seeded = ((by_record + given_sizes).sum(axis=0) > 0) & (
            np.arange(self.size) < len(states.fields)
        )
        wanted = (np.minimum(by_record, 3).sum(axis=0) + 1) ** _SIZE_POWER
        given_sizes = given_sizes[0] + 1
        self.wanted = (1 - self.trust) * wanted / wanted.sum()
        self.wanted += self.trust * given_sizes / given_sizes.sum()

        shapes = text.shapes[sample.ids]
        before = np.roll(shapes, 1)
        before[sample.bounds[:-1]] = 0
        gaps = np.bincount(before * len(SHAPES) + shapes, minlength=len(SHAPES) ** 2) + 1e-3
        own_shapes = one_hot(text.shapes, len(SHAPES)).T @ (np.minimum(by_word, 1) + given_words)
        self.priors = Priors(
            text.key_shapes,
            gaps.reshape(len(SHAPES), -1),
            own_shapes * IS_WORD[:, None],
            min(0.7, _FIRST_FIELDS * min(self.size, 8) * self.length / len(shapes)),
            np.vstack([np.ones(self.size), np.maximum(states.members, _AGAINST_A_MATCH)]),
            min(self.size, 8) * self.length,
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
            numbers = fields.sum(axis=0) + 1e-3
            rarity = numbers / ((fields * self.anchored).sum(axis=0) + 1)
            weights = np.where(self.anchored, (rarity + 1) ** _ANCHOR_POWER, 1)
            weights *= numbers / ((weights * fields).sum(axis=0) + 1e-3)
        return self._estimate(counts, rounds, head_start)

    def _first_nudge(self) -> Floats:
        """States with no evidence start apart: each likes words from its own stretch of records."""
        text, bounds = self.text, self.text.sample.bounds
        lengths = np.diff(bounds)
        places = (np.arange(bounds[-1]) - bounds[:-1].repeat(lengths) + 0.5) / lengths.repeat(
            lengths
        )
        sums, totals = (np.bincount(text.sample.ids, x, len(text.words)) for x in (places, None))
        free = np.flatnonzero(~self.is_seeded)
        distances = ((sums + 0.5) / (totals + 1))[:, None] - (np.arange(len(free)) + 0.5) / len(
            free
        )
        nudge = np.ones((len(text.words), self.size), np.float32)
        nudge[:, free] = np.exp(-(distances**2))
        return nudge

    def _estimate(self, counts: Counts, done: int, head_start: float) -> Round:
        size, seeded = self.size, self.is_seeded
        numbers, sizes = counts.fields.sum(axis=0)[:size] + 1e-3, counts.sizes[0, :size] + 1e-3
        surplus, brevity = np.zeros(size), numbers / sizes * (done > 0)
        if done and seeded.any():
            surplus[seeded] = np.log(sizes / self.wanted)[seeded]
            surplus[seeded] -= np.average(surplus[seeded], weights=numbers[seeded])
        favour = np.exp(-_SIZE_BY_PIECE * surplus * brevity)
        doubt = 1 - self.trust
        is_other = np.arange(size) >= len(self.states.fields)
        favour[is_other] *= np.exp(doubt * head_start * _HEAD_START_DECAY**done)
        weights = [_LABELLED_WORD, *[self.given_weight] * 5, 0.0, 0.0]
        joined = Counts._make(map(lambda a, b, c: a + b * c, counts, self.given, weights))
        structure, shapes = estimate(
            joined,
            self.priors,
            usual_ends=(not is_other.any()) * doubt * _USUAL_ENDS * _USUAL_ENDS_DECAY**done,
            held=doubt * seeded * brevity**2,
            favour=favour,
            eagerness=np.exp(-_SIZE_BY_OPENING * surplus) * np.where(is_other, _OTHER_OPENING, 1),
            stay=(_FIRST_STAY_IN_PART if is_other.any() else _FIRST_STAY)
            ** (doubt * _STAY_DECAY**done),
        )
        return Round(structure, shapes, joined)

    def lifts(self, found: Round, left_out: float) -> tuple[Floats, Floats]:
        text, pins = self.text, self.pins
        counts = np.ascontiguousarray(found.counts.words[:, : self.size])
        lifts, discounts = text.lexicon.lifts(counts, found.shapes, left_out)
        usual = found.shapes * (found.counts.sizes[0, : self.size] + 1e-3)
        usual = (usual / usual.sum(axis=1, keepdims=True))[text.shapes[self.pinned]]
        lifts[self.pinned] = (1 - pins) * lifts[self.pinned] + pins * self.targets / (usual + 1e-6)
        discounts[self.pinned] *= 1 - pins
        return lifts, discounts

    def model(self) -> FieldModel:
        text, width = self.text, inference.width_for(self.size)
        found = self.run(_ROUNDS, _HEAD_START)
        lifts = padded(tempered(self.lifts(found, 0.0)[0]), width)
        records = text.records.copy()
        for stream in text.rest():
            matches = self.matcher(text.words, stream)
            rest = Records(stream.ids, matches, stream.inside, stream.bounds)
            posteriors = inference.posteriors(lifts, text.keys, found.structure, rest)
            _, slot_words, slots = text.slots_of(stream)
            members = one_hot(stream.ids, len(text.words))
            members.data /= np.bincount(slots)[slots]
            found.counts.words[:] += members.T @ posteriors
            records += np.bincount(slot_words, minlength=len(records))
        if (records != text.records).any():
            text.lexicon = Lexicon(text.words, text.shapes, records, text.vectors)
        counts = np.ascontiguousarray(found.counts.words[:, : self.size])
        by_shape, by_band = text.lexicon.backed_off(counts, found.shapes)
        lifts = padded(tempered(self.lifts(found, 0.0)[0]), width)
        rows = text.shareable()
        words = [text.words[row] for row in rows.tolist()]
        lexicon = Lexicon(words, text.shapes[rows], records[rows], None)
        return FieldModel(
            states=self.states,
            prototypes=text.knowledge.prototypes,
            words=words,
            uses=text.counts[rows] * [word in text.corpus.index for word in words],
            counts=counts[rows],
            lifts=lifts[rows],
            keys=text.keys[rows],
            structure=found.structure,
            affixes=list(chain.from_iterable(names for _, names in lexicon.affixes)),
            affix_counts=np.vstack(lexicon.affix_counts(counts[rows])),
            by_shape=np.stack([by_shape, by_band[: len(SHAPES)]]),
        )
