"""A trained extractor of the default method: the lists, and one CRF over spans."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.chain.crf import sum_of_rows
from fewform.chain.spans import (
    GOING,
    OPENING,
    Spans,
    best_spans,
    expected,
    likeliest_runs,
    width_for,
)
from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.data.fields import OUTSIDE, Run
from fewform.data.forms import canonical
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import kept_form
from fewform.data.sentence import Sentence
from fewform.fields import features
from fewform.fields.confidence import Calibration
from fewform.fields.features import BOUNDARY, LAYOUT
from fewform.fields.finder import NO_ENTRY
from fewform.fields.listed import Listed, Matched, covered
from fewform.fields.parts import Splitter
from fewform.model import store
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.lanes import padded
from fewform.words.casing import Casing
from fewform.words.features import CLASSES, NO_CLASS, PLACES, windows
from fewform.words.lookup import Lookup, Tables

Halves = NDArray[np.float16]

# A value adds to F1 if its chance is above half of F1, and F1 is about 0.6 where this matters.
LEAST_CHANCE = 0.3
# No sound model has a class's number, or a calibration's, as large.
_WILD = 500
_PLACES = np.arange(len(PLACES), dtype=np.int32)


class Decoded(NamedTuple):
    labels: Ids
    """Of each token, in one run through the records."""
    confidences: Doubles
    runs: Callable[[], list[list[Run]]]
    """Gives each record's."""


@dataclass(frozen=True)
class FieldModel(store.Uncached):
    listed: Listed
    is_firm: Flags
    """For each of the list's examples, whether it always gets its label."""
    is_whole: bool
    """Whether every token is in a field."""
    words: list[str]
    uses: Longs
    shares: Halves
    """Words × labels: where the training text has each."""
    classes: NDArray[np.int16]
    word_scores: Halves
    """Words × 3 × labels: what a word's vectors add to its roles."""
    keys: Keys
    weights: Halves
    """Keys × 3 × labels."""
    transitions: Floats
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def labels(self) -> list[str]:
        return self.listed.labels

    def decode(self, records: Sequence[Sentence]) -> Decoded:
        """A token that several values share has the label of the first."""
        matched = self.listed(records)
        parts, roles = matched.parts, self.roles(matched)
        firsts, ends, found, _ = spans = self.spans(roles, parts.bounds)
        inside, labels = covered(firsts, ends), np.full(len(roles), len(self.labels) - 1, np.int32)
        labels[inside] = found.repeat(ends - firsts)
        places = parts.leading(inside)
        labels = labels[places]
        sure = roles[places, OPENING, labels] + roles[places, GOING, labels]

        def runs() -> list[list[Run]]:
            confidences = self.confidences(spans, matched).tolist()
            return parts.runs(firsts, ends, self._names[found].tolist(), confidences)

        is_listed = matched.examples.entries[places] != NO_ENTRY
        return Decoded(labels, self.calibration(sure.astype(float), is_listed), runs)

    def values(self, records: Sequence[Sentence]) -> Iterable[tuple[int, str, str]]:
        """The record, the field and the text of each. It skips all else that `decode` gives."""
        matched = self.listed(records)
        parts = matched.parts
        firsts, ends, found, _ = self.spans(self.roles(matched), parts.bounds)
        owners, names = parts.records_of(firsts).tolist(), self._names[found].tolist()
        return zip(owners, names, parts.texts(records, firsts, ends), strict=True)

    def spans(self, roles: Floats, bounds: Longs) -> Spans:
        if self.is_whole:
            return likeliest_runs(roles, bounds, len(self.labels) - 1)
        return best_spans(roles, bounds, len(self.labels) - 1, LEAST_CHANCE)

    def confidences(self, spans: Spans, matched: Matched) -> Doubles:
        listed = np.append(0, (matched.examples.entries != NO_ENTRY).cumsum())
        return self.calibration(spans.chances, listed[spans.ends] > listed[spans.firsts])

    def roles(self, matched: Matched) -> Floats:
        """The posteriors of each part."""
        rows, (added, described) = self._lookup.rows_of(matched.parts.spellings)
        around = windows(rows[matched.parts.ids], matched.parts.bounds, len(added) - 1)
        by_place = added.reshape(len(added) * len(PLACES), -1)
        flat = sum_of_rows(by_place, around * np.int32(len(PLACES)) + _PLACES)
        flat += self.weights_of(features.context_keys(described, around, matched))
        scores = flat.reshape(len(flat), 3, width_for(len(self.labels)))
        scores[:, slice(None) if self.is_whole else GOING, len(self.labels) - 1] = -np.inf
        if self.is_firm.any():
            self.listed.pin(scores, matched.examples, self.is_firm)
        return expected(scores, self.transitions, matched.parts.bounds).roles

    def weights_of(self, keys: Keys, groups: Longs | None = None) -> Floats:
        """The sum of the weights of each row of keys, as `sum_of_rows` gives it."""
        return sum_of_rows(self._weights, self._table.find(keys), groups)

    def described(self, spellings: Sequence[str]) -> tuple[Keys, Keys, Floats]:
        """As `features.word_keys`, and the scores of each word's vectors."""
        words = [kept_form(canonical(spelling), self.index) for spelling in spellings]
        rows = np.array([self._row_of(word) for word in words], np.int64)
        classes: Ids = np.where(rows[:, None] < 0, NO_CLASS, self.classes[rows]).astype(np.int32)
        scores = self.word_scores[rows] * (rows >= 0)[:, None, None]
        return *features.word_keys(words, classes), _in_lanes(scores)

    def _row_of(self, word: str) -> int:
        """A new word goes by its commonest twin, if it has one."""
        return self.index[word] if word in self.index else self._casing.twin(word)

    def _tables_for(self, spellings: list[str]) -> Tables:
        keys, described, scores = self.described(spellings)
        added = self.weights_of(keys, LAYOUT.bounds)
        added[:, : scores.shape[1]] += scores
        return added, described

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _casing(self) -> Casing:
        return Casing(self.words)

    @cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array(self.labels, object)

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _weights(self) -> Floats:
        return _in_lanes(self.weights)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup({}, self._tables_for([BOUNDARY]), self._tables_for)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays["words"] = store.pack(self.words)
        arrays["lowered"] = store.pack(sorted(self.listed.lowered))
        arrays["splitter"] = store.pack(self.listed.splitter.to_json())
        calibration = list(self.calibration)
        return {"spans": self.labels, "whole": self.is_whole, "calibration": calibration}, arrays

    @classmethod
    def from_stored(cls, stored: store.Stored, knowledge: Knowledge) -> "FieldModel":
        arrays, labels = stored.arrays, store.strings(stored.values["spans"])
        lowered = frozenset(store.unpack_strings(arrays["lowered"]))
        splitter = Splitter.from_json(store.unpack(arrays["splitter"]))
        model = cls(
            listed=Listed(knowledge, labels, lowered, splitter),
            is_whole=bool(stored.values["whole"]),
            calibration=Calibration(*map(float, stored.values["calibration"])),
            words=store.unpack_strings(arrays["words"]),
            **{name: arrays[name] for name in _ARRAYS},
        )
        words, size = len(model.words), len(labels)
        store.require(
            words > 0 and size > 1 and labels[-1] == OUTSIDE,
            bool(np.all(np.abs(model.calibration) < _WILD)),
            set(knowledge.labels()) <= set(labels),
            not (model.is_whole and OUTSIDE in knowledge.prototypes.labels),
            store.fits(model.is_firm, np.bool_, len(model.listed.examples)),
            store.fits(model.uses, np.int64, words),
            store.fits(model.shares, np.float16, words, size),
            store.fits(model.classes, np.int16, words, len(CLASSES)),
            NO_CLASS <= model.classes.min() <= model.classes.max() < _WILD,
            store.fits(model.word_scores, np.float16, words, 3, size),
            store.fits(model.keys, np.uint64, len(model.weights)),
            store.fits(model.weights, np.float16, len(model.keys), 3, size),
            store.fits(model.transitions, np.float32, size + 1, size + 1),
        )
        return model


_ARRAYS = "is_firm", "uses", "shares", "classes", "word_scores", "keys", "weights", "transitions"


def _in_lanes(roles: Halves) -> Floats:
    """From rows × 3 × labels, a row of padded labels for each."""
    width = width_for(roles.shape[2])
    return padded(roles, width).reshape(len(roles), 3 * width)
