"""Keeping what labelled records taught an earlier model, once they are no longer at hand."""

from dataclasses import replace

import numpy as np

from fewform.chain.span_crf import scores_of
from fewform.chain.spans import CLOSING, GOING, OPENING, expected
from fewform.data.knowledge import Knowledge
from fewform.data.sentence import batches
from fewform.fields.decoding import Trained, decoded
from fewform.fields.lesson import Lesson
from fewform.fields.parts import Placed
from fewform.fields.sample import Sample, hold

# In nats for each part: what it costs to go against the earlier model.
_AGAINST = 4.0
# As for any teacher, a role that it finds unlikely stays possible.
_FLOOR = 1e-4
_TOKENS = 50_000


def carried_over(
    sample: Sample,
    lesson: Lesson,
    earlier: Trained,
    its_knowledge: Knowledge,
) -> Lesson:
    """The earlier model's values stand, but for new entries of the list and for new fields."""
    found = (
        own for batch in batches(sample.records, _TOKENS) for own in decoded(earlier, batch).runs()
    )
    numbers, bounds = {name: k for k, name in enumerate(sample.labels)}, sample.parts.bounds
    runs = [Placed(n, run) for n, own in enumerate(found) for run in own if run.label in numbers]
    firsts, ends = sample.parts.extents(runs)
    labels = np.array([numbers[run.label] for _, run in runs], np.int64)
    scores, is_kept = sample.no_scores(), firsts < ends
    scores[:, :CLOSING, : sample.fields] = -np.inf
    hold(scores, firsts[is_kept], ends[is_kept], labels[is_kept], bounds)
    scores = np.maximum(scores, np.float32(-_AGAINST)) + sample.no_scores(1)

    new = [k for k, name in enumerate(sample.labels[:-1]) if name not in earlier.labels]
    if new:
        others = 1 - (lesson.roles[:, OPENING, new] + lesson.roles[:, GOING, new]).sum(axis=1)
        scores[:, :, new] = scores_of(lesson.roles, bounds, _FLOOR)[:, :, new]
        scores[:, :CLOSING] += np.log(others.clip(_FLOOR))[:, None, None] * ~np.isin(
            np.arange(scores.shape[2]), new
        )
    listed = sample.listed
    before = {(e, k.name) for k in its_knowledge.prototypes.labels.values() for e in k.entries()}
    added = {
        entry
        for label in listed.knowledge.prototypes.labels.values()
        for entry in label.entries()
        if (entry, label.name) not in before
    }
    is_added = np.array([entry in added for entry in listed.examples], np.bool_)
    is_firm = is_added | (lesson.is_firm & ~sample.contradicted(np.where(scores < 0, -np.inf, 0)))
    listed.pin(scores, sample.matched.examples, is_firm)
    roles = expected(sample.softened(scores), sample.no_transitions(), bounds).roles
    return replace(lesson, roles=roles, is_firm=is_firm)
