"""Whether a list is for values among other words, or for records that are rows of fields."""

import numpy as np

from fewform.chain.spans import GOING, OPENING
from fewform.data.arrays import Flags, Floats
from fewform.data.corpus import Corpus
from fewform.data.sentence import batches
from fewform.data.shapes import Shape
from fewform.fields.finder import NO_ENTRY
from fewform.fields.rows.edges import share_at_stops
from fewform.fields.sample import Sample
from fewform.fields.teacher import RowTeacher, Teacher, ValueTeacher

# Each trial leaves out one example of every field, and learns from this many tokens.
_TRIALS, _TOKENS = 3, 20_000
# Where those are fewer records than this, it takes up to so many times more.
_RECORDS, _MOST_GROWTH = 300, 3
# After a lead of this many nats, more trials would change nothing.
_PLAIN_LEAD = 1.0
# Chances under this are all alike: the field was not found.
_FLOOR = 0.02
# A word is surely in no field above this chance. Rows of fields have under this share of those.
_SURE, _USUAL_BACKGROUND = 0.8, 0.6
# A chain that fits its records is surer of them than this, and each point counts for three.
_USUAL_CERTAINTY, _CERTAINTY_WEIGHT = 0.94, 3
# Values seldom end with punctuation, and the fields of rows often do.
_USUAL_BREAKS, _BREAK_WEIGHT = 0.12, 2.5


def are_rows(sample: Sample, is_whole: bool, seed: int, workers: int | None) -> bool:
    """Asks which teacher better finds the examples that were kept from it.

    Where fields are as short as the parts of an address, the two come close. So rows also gain if
    they end at punctuation, leave no background to be seen, and have a teacher that is sure.
    """
    wanted = _RECORDS * len(sample.ids) // len(sample.records)
    records = next(batches(sample.records, min(max(wanted, _TOKENS), _MOST_GROWTH * _TOKENS)))
    matched = sample.listed(records)
    sample = Sample(sample.listed, records, matched, sample.space)
    corpus, entries = Corpus.joined([matched.parts.spelt]), matched.examples.entries
    is_word = sample.space.lexicon.written_shapes[sample.ids] != Shape.PUNCTUATION
    leads, bonus = [], 0.0
    for left_out in _left_out(sample):
        kept = set(sample.listed.examples) - {sample.listed.examples[n] for n, _ in left_out}
        listed = sample.listed.only(kept | set(sample.listed.known))
        trial = Sample(listed, records, listed(records), sample.space)
        if len(trial.ids) != len(sample.ids):
            continue
        values = _chances(ValueTeacher(trial, workers))
        rows = _chances(RowTeacher(trial, corpus, seed, is_whole))
        changes = np.diff(rows.argmax(axis=1), prepend=0) != 0
        breaks = share_at_stops(sample.kinds, changes.astype(np.float32), sample.parts.bounds)
        bonus = _BREAK_WEIGHT * (breaks - _USUAL_BREAKS)
        if is_whole:
            bonus += _USUAL_BACKGROUND - np.mean(values[is_word, sample.fields] > _SURE)
            bonus += _CERTAINTY_WEIGHT * (rows.max(axis=1).mean() - _USUAL_CERTAINTY)
        for entry, field in left_out:
            own = entries == entry
            leads.append(_merit(rows, own, field) - _merit(values, own, field))
        if abs(np.mean(leads) + bonus) > _PLAIN_LEAD:
            break
    return bool(np.mean(leads) + bonus > 0) if leads else is_whole


def _left_out(sample: Sample) -> list[list[tuple[int, int]]]:
    """For each trial, an entry and its field, for each field that has another in the sample."""
    matches, trials = sample.matched.examples, [list[tuple[int, int]]() for _ in range(_TRIALS)]
    found = np.unique(np.column_stack([matches.entries, matches.groups]), axis=0)
    found = found[found[:, 0] != NO_ENTRY]
    members = sample.listed.members[found[:, 1]]
    for field in range(sample.fields):
        own = found[members[:, field] & (members.sum(axis=1) == 1), 0].tolist()
        for trial, entry in zip(trials, own[::-1] if own[1:] else (), strict=False):
            trial.append((entry, field))
    return list(filter(None, trials))


def _chances(teacher: Teacher) -> Floats:
    """Parts × padded labels."""
    roles = teacher.roles()
    return np.asarray(roles[:, OPENING] + roles[:, GOING])


def _merit(chances: Floats, parts: Flags, field: int) -> float:
    """The log lift of the field on these parts, plus the share of them that get it."""
    lift = (chances[parts, field].mean() + _FLOOR) / (chances[:, field].mean() + _FLOOR)
    return float(np.log(lift) + np.mean(chances[parts].argmax(axis=1) == field))
