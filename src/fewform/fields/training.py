"""The default method.

A teacher guesses the roles of the text's parts. Labelled records train a CRF that corrects it. The
model is another CRF, which learns from the corrected guesses, and needs no teacher to run.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewform.chain import span_crf
from fewform.chain.crf import Crf, Schedule
from fewform.chain.spans import GOING, OPENING
from fewform.data.knowledge import Knowledge, Tallies
from fewform.data.sentence import Sentence, batches
from fewform.data.vectors import WordVectors
from fewform.errors import warn
from fewform.fields.advice import unlearnt_fields
from fewform.fields.carrying import carried_over
from fewform.fields.confidence import Calibration
from fewform.fields.decoding import Trained
from fewform.fields.learning import Described, shortened
from fewform.fields.lesson import Lesson, lesson_for
from fewform.fields.model import FieldModel
from fewform.fields.parts import Splitter
from fewform.fields.sampling import sampled, splitter_for
from fewform.fields.settings import FieldSettings
from fewform.model.inputs import Pretrained, Records
from fewform.runtime import progress
from fewform.runtime.matrices import row_sums
from fewform.words.features import classes_in

_FINAL = Schedule(passes=20, sparse_rate=0.06, dense_rate=0.1, transition_rate=0.1, dropout=0.4)
_FINAL_BATCH = 600
# It takes fewer passes if that is enough to see so many tokens.
_FINAL_TOKENS = 250_000
# Labelled records come up to this often in a pass, until they are this share of it.
_MOST_REPEATS, _LABELLED_SHARE = 5, 0.3
# Enough to tell how sure the model is of each field.
_CHECKED_TOKENS = 50_000
# Weights nearer to 0 than this change no value, and would double the model's size.
_NEGLIGIBLE = 0.02


def train(
    text: Records,
    knowledge: Knowledge,
    labelled: Sequence[Sentence],
    settings: FieldSettings,
    pretrained: Pretrained,
    earlier: tuple[Trained, Knowledge] | None = None,
) -> tuple[FieldModel, WordVectors | None]:
    """With `earlier`, a model and its evidence, which stand in for its labelled records."""
    splitter = splitter_for(knowledge, labelled, text.corpus)
    if earlier and isinstance(earlier[0], FieldModel):
        splitter = Splitter(*map(frozenset.union, splitter, earlier[0].listed.splitter))
    sample, corpus = sampled(text, knowledge, labelled, splitter, settings, pretrained)
    random = np.random.default_rng(settings.seed)
    with progress.step("Learning fields"):
        described = Described(sample)
        lesson = lesson_for(described, corpus, settings, random)
        if earlier:
            lesson = carried_over(sample, lesson, *earlier)
        repeats = _LABELLED_SHARE * len(sample.ids) // max(len(sample.owners), 1)
        sequences = np.append(
            np.arange(len(sample.parts.bounds) - 1),
            np.tile(np.arange(len(sample.labelled_bounds) - 1), int(min(repeats, _MOST_REPEATS))),
        )
        schedule = shortened(_FINAL, _FINAL_TOKENS, len(sample.ids))
        crf = described.learnt(sequences, lesson.roles, None, schedule, _FINAL_BATCH, random)
        model = _model(described, crf, lesson)
    checked = next(batches(sample.records[::-1], _CHECKED_TOKENS))
    if earlier and isinstance(earlier[0], FieldModel):
        model = replace(model, calibration=earlier[0].calibration)
    else:
        matched = sample.listed(checked)
        chances = model.spans(model.roles(matched), matched.parts.bounds).chances
        calibration = Calibration.of(lesson.by_rows, len(sample.values[0]), chances)
        model = replace(model, calibration=calibration)
    for message in unlearnt_fields(model, checked).values() if knowledge.labels() else ():
        warn(message)
    return model, sample.space.pretrained


def _model(described: Described, crf: Crf, lesson: Lesson) -> FieldModel:
    sample = described.sample
    listed, lexicon = sample.listed, sample.space.lexicon
    labels, words = len(sample.labels), len(lexicon.words)
    weights = span_crf.as_roles(crf.sparse, labels)[:, :, :labels]
    is_kept = np.abs(weights).max(axis=(1, 2)) > _NEGLIGIBLE
    by_vectors = span_crf.as_roles(described.dense[:words] @ crf.dense, labels)[:, :, :labels]
    inside = (lesson.roles[:, OPENING] + lesson.roles[:, GOING])[:, :labels]
    counts = sample.by_word @ inside
    return FieldModel(
        listed=replace(listed, knowledge=replace(listed.knowledge, tallies=Tallies())),
        is_firm=lesson.is_firm,
        is_whole=lesson.is_whole,
        words=lexicon.words,
        uses=lexicon.counts,
        shares=(counts / np.maximum(row_sums(counts), 1)).astype(np.float16),
        classes=classes_in(sample.space).astype(np.int16),
        word_scores=by_vectors.astype(np.float16),
        keys=described.keys[is_kept],
        weights=weights[is_kept].astype(np.float16),
        transitions=crf.transitions,
    )
