"""First guesses of the roles of a sample's parts: as values among other words, or as rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from fewform.chain.span_crf import scores_of
from fewform.chain.spans import CLOSING, GOING, OPENING, expected
from fewform.data.arrays import Flags, Floats, Longs
from fewform.data.corpus import Corpus
from fewform.data.sentence import Sentence
from fewform.fields.examples import Examples
from fewform.fields.resemblance import Resemblance
from fewform.fields.rows import training as rows
from fewform.fields.rows.edges import edge_costs
from fewform.fields.rows.evidence import steps_in
from fewform.fields.rows.text import Text
from fewform.fields.sample import Sample, hold
from fewform.fields.template import Template, template_of
from fewform.fields.values import Likeness
from fewform.runtime.matrices import row_sums

# An edge may move to where the chain all but ruled it out.
_FLOOR = 1e-3


class Teacher(Protocol):
    sample: Sample

    def roles(self, hidden: Flags | None = None) -> Floats:
        """Of all parts. With some labelled records `hidden` from it, only of those labelled."""


class ValueTeacher:
    def __init__(self, sample: Sample, workers: int | None) -> None:
        self.sample, self._workers = sample, workers

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.sample, self._workers)

    @cached_property
    def resemblance(self) -> Resemblance | None:
        return Resemblance(self.sample) if self.sample.space.pretrained else None

    @cached_property
    def examples(self) -> Examples:
        return Examples(self.sample, self.sample.is_given)

    @cached_property
    def template(self) -> Template | None:
        return template_of(self.sample, self.examples)

    @cached_property
    def constraints(self) -> Floats:
        """What the list and the template settle."""
        sample = self.sample
        scores = sample.no_scores()
        sample.listed.pin(scores, sample.matched.examples)
        if template := self.template:
            free = template.in_lines[np.isfinite(scores[template.in_lines, OPENING, sample.fields])]
            scores[np.ix_(free, (OPENING, GOING), template.confined)] = -np.inf
            hold(scores, template.firsts, template.ends, template.labels, sample.parts.bounds)
        return scores

    def roles(self, hidden: Flags | None = None) -> Floats:
        sample, examples = self.sample, self.examples
        if hidden is not None:
            examples = Examples(sample, sample.is_given & ~hidden[sample.owners])
        bounds = sample.parts.bounds if hidden is None else sample.labelled_bounds
        return self.posteriors(*self.scores(examples, bounds[-1]))

    def scores(self, examples: Examples, size: int) -> tuple[Floats, Floats]:
        """Of the first `size` parts, with the transitions."""
        if self.resemblance is None:
            return self.likeness.scores(examples, size)
        first, transitions = self.likeness.scores(examples, len(self.sample.ids))
        roles_of = partial(self.posteriors, transitions=transitions)
        return self.resemblance.refined(examples, first, roles_of)[:size], transitions

    def posteriors(self, scores: Floats, transitions: Floats) -> Floats:
        bounds = self.sample.parts.bounds
        scores = scores + self.sample.softened(self.constraints[: len(scores)])
        return expected(scores, transitions, bounds[bounds <= len(scores)]).roles


class RowTeacher:
    def __init__(self, sample: Sample, corpus: Corpus, seed: int, is_whole: bool | None) -> None:
        self.sample, self._corpus, self._seed = sample, corpus, seed
        self._is_whole = is_whole

    @cached_property
    def is_whole(self) -> bool:
        if self._is_whole is None:
            return rows.covers(self._text(self.sample.labelled), self.sample.labels[:-1])
        return self._is_whole

    def roles(self, hidden: Flags | None = None) -> Floats:
        sample, labelled, bounds = self.sample, self.sample.labelled, self.sample.parts.bounds
        if hidden is not None:
            labelled = [record for record, no in zip(labelled, hidden, strict=True) if not no]
            bounds = sample.labelled_bounds
        model = rows.train(self._text(labelled), rows.states_for(sample.labels[:-1], self.is_whole))
        sequences = sample.parts.sequences[: len(bounds) - 1]
        roles = roles_of(model.posteriors(model.lattice(sequences)), bounds, sample)
        if sample.labelled or not self.is_whole:
            return roles
        scores = scores_of(roles, bounds, _FLOOR) + sample.no_scores(1)
        scores[:, OPENING] -= edge_costs(
            sample.kinds, sample.ids, row_sums(roles[:, OPENING])[:, 0], bounds
        )[:, None]
        scores[:, :, sample.fields] = -np.inf
        return expected(scores, sample.no_transitions(), bounds).roles

    def _text(self, labelled: Sequence[Sentence]) -> Text:
        sample, space = self.sample, self.sample.space
        vectors = space.pretrained.of(self._corpus.words) if space.pretrained else None
        prototypes = sample.listed.only(set(sample.listed.examples)).knowledge.prototypes
        knowledge = replace(sample.listed.knowledge, prototypes=prototypes)
        return Text(self._corpus, knowledge, steps_in(labelled), self._seed, vectors)


def roles_of(posteriors: Floats, bounds: Longs, sample: Sample) -> Floats:
    """From parts × labels, as if a field went on wherever it can."""
    labels, roles = posteriors.shape[1], np.zeros_like(sample.no_scores(len(posteriors)))
    going = np.minimum(posteriors, np.roll(posteriors, 1, axis=0))
    going[bounds[:-1][np.diff(bounds) > 0]] = going[:, sample.fields] = 0
    roles[:, OPENING, :labels], roles[:, GOING, :labels] = posteriors - going, going
    roles[:, CLOSING, :labels] = posteriors - np.roll(going, -1, axis=0)
    return roles
