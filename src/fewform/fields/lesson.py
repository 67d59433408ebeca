"""The roles that the final CRF learns: a teacher's guesses, as labelled records correct them."""

from dataclasses import dataclass

import numpy as np

from fewform.chain import span_crf
from fewform.chain.crf import Schedule
from fewform.chain.spans import expected
from fewform.data.arrays import Flags, Floats
from fewform.data.corpus import Corpus
from fewform.data.fields import OUTSIDE
from fewform.fields.choice import are_rows
from fewform.fields.learning import Described, shortened
from fewform.fields.sample import Sample
from fewform.fields.settings import FieldSettings
from fewform.fields.teacher import RowTeacher, Teacher, ValueTeacher

# The correcting CRF must learn how far to trust a teacher on records that it has not seen.
_FOLDS = 3
# With fewer labelled records, the list decides which teacher suits.
_ENOUGH_RECORDS = 5
# Labelled values of this many parts on average may be the fields of rows.
_LONG_VALUES = 3.0
# No teacher rules a role out, so labels can overrule it.
_FLOOR = 0.01
# The correcting CRF's steps grow with this power of the number of values, up to so many.
_STEP_POWER, _MANY_VALUES = 0.75, 600
_CORRECTING = Schedule(
    passes=10, sparse_rate=0.12, dense_rate=0.08, transition_rate=0.1, dropout=0.6
)
_CORRECTING_BATCH = 100
# With many labels, its own features repeat part of what the teacher says.
_TEACHER_WEIGHTS = 1.05, 0.7
# It takes fewer passes if that is enough to see so many tokens.
_CORRECTING_TOKENS = 150_000


@dataclass(frozen=True)
class Lesson:
    roles: Floats
    is_firm: Flags
    """For each of the list's examples, whether it always gets its label."""
    is_whole: bool
    by_rows: bool


def lesson_for(
    described: Described, corpus: Corpus, settings: FieldSettings, random: np.random.Generator
) -> Lesson:
    sample, teachers = described.sample, _teachers(described.sample, corpus, settings)
    is_whole = any(isinstance(teacher, RowTeacher) and teacher.is_whole for teacher in teachers)
    if sample.labelled:
        teacher, offsets = _offsets(sample, teachers)
    else:
        teacher = teachers[0]
    by_rows = isinstance(teacher, RowTeacher)
    is_firm = sample.listed.is_exact.copy() if by_rows else np.ones_like(sample.listed.is_exact)
    if isinstance(teacher, ValueTeacher) and teacher.template:
        is_firm &= ~sample.contradicted(teacher.constraints)
    is_firm &= ~sample.contradicted(sample.gold)
    if sample.labelled:
        scores, transitions = _corrected(described, offsets, random)
    else:
        roles = teacher.roles()
        scores = span_crf.scores_of(roles, sample.parts.bounds, 1e-6) + sample.no_scores(1)
        transitions = sample.no_transitions()
    sample.listed.pin(scores, sample.matched.examples, is_firm)
    scores = sample.softened(scores)
    scores[: len(sample.owners)] += sample.gold
    roles = expected(scores, transitions, sample.parts.bounds).roles
    return Lesson(roles, is_firm, is_whole, by_rows)


def _teachers(sample: Sample, corpus: Corpus, settings: FieldSettings) -> list[Teacher]:
    """Those that may suit. Only labelled records can decide between two."""
    knowledge, values = sample.listed.knowledge, ValueTeacher(sample, settings.workers)
    has_cues = knowledge.prototypes.has_cues
    is_whole = {"whole": True, "part": False}.get(settings.coverage)
    if is_whole is None and (has_cues or OUTSIDE in knowledge.labels()):
        is_whole = False
    elif is_whole is None and (not knowledge.labels() or _is_all_in_fields(sample)):
        is_whole = True
    rows = RowTeacher(sample, corpus, settings.seed, is_whole)
    if not set(knowledge.labels()) - {OUTSIDE}:
        return [rows]
    if settings.coverage != "whole" and values.template:
        return [values]
    if len(sample.labelled) >= _ENOUGH_RECORDS:
        firsts, ends, _ = sample.values
        is_long = np.sum(ends - firsts) > _LONG_VALUES * len(firsts)
        return [rows, values] if is_whole or is_long else [values]
    if settings.coverage == "whole" or (is_whole and sample.labelled):
        return [rows]
    if has_cues:
        return [values]
    return [rows if are_rows(sample, rows.is_whole, settings.seed, settings.workers) else values]


def _is_all_in_fields(sample: Sample) -> bool:
    tallies = sample.listed.knowledge.tallies
    return bool(tallies.words) and not tallies.unlabelled


def _offsets(sample: Sample, teachers: list[Teacher]) -> tuple[Teacher, Floats]:
    """The teacher that best guesses labelled records that it has not seen, and its scores."""
    folds, size = np.arange(len(sample.labelled)) % _FOLDS, len(sample.owners)
    guesses = []
    for teacher in teachers:
        guesses.append(unseen := np.zeros_like(sample.gold))
        for fold in np.unique(folds):
            own = folds[sample.owners] == fold
            unseen[own] = teacher.roles(folds == fold)[own]
    in_values = (sample.gold[:, :2, : sample.fields] == 0) & sample.is_given[:, None, None]
    merits = [np.sum(unseen[:, :2, : sample.fields], where=in_values) for unseen in guesses]
    best = int(np.argmax(merits))
    roles = teachers[best].roles()
    roles[:size] = guesses[best]
    return teachers[best], span_crf.scores_of(roles, sample.parts.bounds, _FLOOR)


def _corrected(
    described: Described, offsets: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The scores and the transitions of a CRF that learns from the labelled records alone."""
    sample = described.sample
    share = min(len(sample.values[0]) / _MANY_VALUES, 1)
    offsets = offsets * np.float32(
        np.interp(np.sqrt(share), (0, 1), _TEACHER_WEIGHTS)
    ) + sample.no_scores(1)
    bounds, size = sample.labelled_bounds, len(sample.owners)
    # An unlabelled part is left to the teacher.
    wanted = expected(offsets[:size] + sample.gold, sample.no_transitions(), bounds).roles
    schedule = shortened(_CORRECTING, _CORRECTING_TOKENS, size)._replace(
        sparse_rate=_CORRECTING.sparse_rate * share**_STEP_POWER,
        dense_rate=_CORRECTING.dense_rate * share**_STEP_POWER,
    )
    sequences = np.arange(len(bounds) - 1)
    crf = described.learnt(sequences, wanted, offsets, schedule, _CORRECTING_BATCH, random)
    return described.scores(crf, offsets), crf.transitions
