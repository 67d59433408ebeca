"""The records that an extractor learns from, with all that is known of their parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewform.chain.spans import CLOSING, GOING, OPENING, width_for
from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.data.forms import canonical
from fewform.data.privacy import blanked, kept_form
from fewform.data.sentence import Sentence
from fewform.fields.finder import NO_ENTRY
from fewform.fields.listed import Listed, Matched, covered
from fewform.fields.parts import Parts, Placed
from fewform.fields.rows.pieces import KINDS, shapes_of
from fewform.runtime.matrices import Sparse, one_hot
from fewform.words.space import WordSpace

# In nats, and more than any evidence can make up.
_UNLIKELY = -40.0


@dataclass(frozen=True)
class Sample:
    """The labelled records come first."""

    listed: Listed
    records: Sequence[Sentence]
    matched: Matched
    space: WordSpace
    labelled: Sequence[Sentence] = ()

    @property
    def parts(self) -> Parts:
        return self.matched.parts

    @property
    def labels(self) -> list[str]:
        return self.listed.labels

    @property
    def fields(self) -> int:
        """Their number, which is also that of the label OUTSIDE."""
        return len(self.labels) - 1

    @cached_property
    def ids(self) -> Ids:
        """Each part's word in the space."""
        index = self.space.lexicon.index
        words = (kept_form(canonical(word), index) for word in self.parts.spellings)
        # A spelling that was cut wherever it stood has no word, and no part that would need one.
        rows = [index[word] if word in index else index.get(blanked(word), 0) for word in words]
        return np.array(rows, np.int32)[self.parts.ids]

    @property
    def kinds(self) -> Ids:
        """Each part's `Kind`."""
        return np.asarray(KINDS[shapes_of(self.parts.spellings)][self.parts.ids])

    @cached_property
    def by_word(self) -> Sparse:
        """Words × parts: a product with it sums over each word's parts."""
        return one_hot(self.ids, len(self.space.lexicon.words)).T.tocsr()

    def no_scores(self, size: int | None = None) -> Floats:
        """Parts × 3 × padded labels. They only keep a part in no field from going on."""
        shape = len(self.ids) if size is None else size, 3, width_for(len(self.labels))
        scores = np.zeros(shape, np.float32)
        scores[:, GOING, self.fields] = -np.inf
        return scores

    def no_transitions(self) -> Floats:
        return np.zeros((len(self.labels) + 1,) * 2, np.float32)

    def softened(self, scores: Floats) -> Floats:
        """With what they rule out only very unlikely, so that no two constraints can clash."""
        return np.asarray(np.maximum(scores, np.float32(_UNLIKELY)) + self.no_scores(1))

    def contradicted(self, settled: Floats) -> Flags:
        """For each example, whether it rules out what is `settled` for some of the first parts."""
        matches, size, labels = self.matched.examples, len(settled), len(self.labels)
        pinned = self.no_scores()
        self.listed.pin(pinned, matches)
        clashes = ~np.isfinite(pinned[:size, :2, :labels] + settled[:, :2, :labels]).any(
            axis=(1, 2)
        )
        places = np.flatnonzero(clashes)
        # An expression also rules out going on after its end.
        after = places[matches.entries[places] == NO_ENTRY] - 1
        found = np.zeros(len(self.listed.examples) + 1, np.bool_)
        found[matches.entries[np.append(places, after)]] = True
        return found[:-1]

    @cached_property
    def owners(self) -> Longs:
        """The record of each part of the labelled records."""
        records = self.parts.records_of(np.arange(len(self.ids)))
        return records[: np.searchsorted(records, len(self.labelled))]

    @property
    def labelled_bounds(self) -> Longs:
        bounds = self.parts.bounds
        return bounds[: np.searchsorted(bounds, len(self.owners)) + 1]

    @cached_property
    def values(self) -> tuple[Longs, Longs, Longs]:
        """The first part, the end and the label of each labelled value."""
        runs, numbers = runs_in(self.labelled), {name: k for k, name in enumerate(self.labels)}
        labels = np.array([numbers[run.label] for _, run in runs], np.int64)
        return *self.parts.extents(runs), labels

    @cached_property
    def is_given(self) -> Flags:
        """For each part of the labelled records, whether its label is known."""
        given = np.array([bool(k) for record in self.labelled for k in record.labels or ()], bool)
        places = self.parts.places
        given = given if places is None else given[places[: len(self.owners), 0]]
        given[covered(*self.values[:2])] = True
        return given

    @cached_property
    def gold(self) -> Floats:
        """Scores for the parts of the labelled records that rule out all but their labels."""
        scores = self.no_scores(len(self.owners))
        outside = np.flatnonzero(self.is_given)
        hold(scores, outside, outside + 1, np.full(len(outside), self.fields), self.parts.bounds)
        hold(scores, *self.values, self.parts.bounds)
        return scores


def runs_in(records: Sequence[Sentence]) -> list[Placed]:
    return [Placed(n, run) for n, record in enumerate(records) for run in record.fields or ()]


def hold(scores: Floats, firsts: Longs, ends: Longs, labels: Longs, bounds: Longs) -> None:
    """Leaves the parts of these spans just the roles that they have there."""
    inside, owners = covered(firsts, ends), labels.repeat(ends - firsts)
    after = np.setdiff1d(ends[ends < len(scores)], inside)
    scores[after, GOING] = -np.inf
    scores[inside, :CLOSING] = -np.inf
    opens = np.isin(inside, firsts) | np.isin(inside, bounds)
    scores[inside, np.where(opens, OPENING, GOING), owners] = 0
