"""The default method: which states a text needs, and the model that fitting them gives."""

import numpy as np

from fewform.data.arrays import Floats, Longs
from fewform.data.corpus import Corpus
from fewform.data.fields import OUTSIDE
from fewform.data.knowledge import Knowledge
from fewform.fields import inference
from fewform.fields.evidence import States, Steps, check_prototypes
from fewform.fields.fit import Fit, Round
from fewform.fields.kernel import Records
from fewform.fields.lexicon import Lexicon, tempered
from fewform.fields.matches import Finder
from fewform.fields.model import FieldModel
from fewform.fields.pieces import SHAPES
from fewform.fields.settings import FieldSettings
from fewform.fields.text import Text
from fewform.runtime import progress
from fewform.runtime.lanes import padded
from fewform.runtime.matrices import one_hot

# Enough for the first guesses about the fields' lengths to fade.
_ROUNDS = 16
# Where the list leaves text out, so many states take it. One could not fit all its kinds.
_OTHER_STATES = 8
# They start with these log odds on each piece, or the fields would take that text first.
_HEAD_START = 0.5
# The rounds of the trial that tells whether a list covers its records. It gives no head start.
_TRIAL_ROUNDS = 4
# The list does not cover them if the other states win this share of the pieces in that trial.
_UNCOVERED = 0.07


def train(
    corpus: Corpus,
    knowledge: Knowledge,
    steps: Steps,
    settings: FieldSettings,
    pretrained: Floats | None = None,
) -> FieldModel:
    text = Text(corpus, knowledge, steps, settings.seed, pretrained)
    check_prototypes(knowledge, text.words, text.counts, Finder(text.words, text.sample))
    with progress.step("Learning fields"):
        fit = Fit(text, _states(text, settings))
        return _model(fit, fit.run(_ROUNDS, _HEAD_START))


def _states(text: Text, settings: FieldSettings) -> States:
    labels = text.knowledge.labels()
    fields = [label for label in labels if label != OUTSIDE]
    if not fields:
        return States([f"C{number}" for number in range(1, settings.classes + 1)], 0)
    whole, part = States(fields, 0), States(fields, _OTHER_STATES)
    if OUTSIDE in labels or settings.coverage == "part":
        return part
    if settings.coverage == "whole" or (text.steps and not text.knowledge.tallies.unlabelled):
        return whole
    sizes = Fit(text, part).run(_TRIAL_ROUNDS, 0.0).counts.sizes[0]
    return part if sizes[len(fields) :].sum() > _UNCOVERED * sizes.sum() else whole


def _model(fit: Fit, found: Round) -> FieldModel:
    text = fit.text
    if text.has_rest:
        records = _count_the_rest(fit, found)
        text.lexicon = Lexicon(text.words, text.shapes, records, text.vectors)
    counts = np.ascontiguousarray(found.counts.words[:, : fit.size])
    by_shape, by_band = text.lexicon.backed_off(counts, found.shapes)

    rows = text.shareable()
    words = [text.words[row] for row in rows.tolist()]
    affixes, affix_counts = text.lexicon.affixes_among(rows, counts)
    return FieldModel(
        states=fit.states,
        prototypes=text.knowledge.prototypes,
        words=words,
        uses=text.counts[rows] * [word in text.corpus.index for word in words],
        counts=counts[rows],
        lifts=_final_lifts(fit, found)[rows],
        keys=text.keys[rows],
        structure=found.structure,
        affixes=affixes,
        affix_counts=affix_counts,
        by_shape=np.stack([by_shape, by_band[: len(SHAPES)]]),
    )


def _count_the_rest(fit: Fit, found: Round) -> Longs:
    """Adds the words outside the sample to `found`, and gives each word's number of records."""
    text, lifts = fit.text, _final_lifts(fit, found)
    records = text.records.copy()
    for stream in text.rest():
        rest = Records(stream.ids, fit.matcher(text.words, stream), stream.inside, stream.bounds)
        posteriors = inference.posteriors(lifts, text.keys, found.structure, rest)
        _, words, slots = text.slots_of(stream)
        members = one_hot(stream.ids, len(text.words))
        members.data /= np.bincount(slots)[slots]
        found.counts.words[:] += members.T @ posteriors
        records += np.bincount(words, minlength=len(records))
    return records


def _final_lifts(fit: Fit, found: Round) -> Floats:
    return padded(tempered(fit.lifts(found, 0.0)[0]), inference.width_for(fit.size))
