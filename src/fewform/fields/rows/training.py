"""Which states a text needs, and the model that fitting them gives."""

import numpy as np

from fewform.data.arrays import Floats, Longs
from fewform.fields.rows import inference
from fewform.fields.rows.evidence import States
from fewform.fields.rows.fit import Fit, Round
from fewform.fields.rows.kernel import Records
from fewform.fields.rows.lexicon import Lexicon, tempered
from fewform.fields.rows.model import RowModel
from fewform.fields.rows.pieces import SHAPES
from fewform.fields.rows.text import Text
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


def train(text: Text, states: States) -> RowModel:
    fit = Fit(text, states)
    return _model(fit, fit.run(_ROUNDS, _HEAD_START))


def states_for(fields: list[str], is_whole: bool) -> States:
    return States(fields, 0 if is_whole else _OTHER_STATES)


def covers(text: Text, fields: list[str]) -> bool:
    """Whether these fields leave next to nothing for other states."""
    sizes = Fit(text, states_for(fields, False)).run(_TRIAL_ROUNDS, 0.0).counts.sizes[0]
    return bool(sizes[len(fields) :].sum() <= _UNCOVERED * sizes.sum())


def _model(fit: Fit, found: Round) -> RowModel:
    text = fit.text
    if text.has_rest:
        records = _count_the_rest(fit, found)
        text.lexicon = Lexicon(text.words, text.shapes, records, text.vectors)
    counts = np.ascontiguousarray(found.counts.words[:, : fit.size])
    by_shape, by_band = text.lexicon.backed_off(counts, found.shapes)

    rows = text.shareable()
    words = [text.words[row] for row in rows.tolist()]
    affixes, affix_counts = text.lexicon.affixes_among(rows, counts)
    return RowModel(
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
