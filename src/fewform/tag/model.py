"""A trained tagger, whichever method made it: scores for words, spellings and transitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.chain.inference import Chain, emission_table, potentials
from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.data.corpus import cut
from fewform.data.forms import canonical
from fewform.data.patterns import KINDS, Pattern
from fewform.data.privacy import kept_form
from fewform.model import store
from fewform.runtime.hashing import Keys
from fewform.tag.crf import BOUNDARY, TaggerCrf, offsets_of
from fewform.tag.evidence import pattern_matches
from fewform.words.casing import Casing
from fewform.words.features import FOR_TAGS, string_keys
from fewform.words.lookup import Lookup, Tables
from fewform.words.spelling import TEMPLATES, Spellings, describe

# A longer sequence is tagged in pieces, which bounds the lattice's memory.
LONGEST_SEQUENCE = 2000
# In nats: enough to outweigh a word's spelling and its context together.
PATTERN_BONUS = 9.0

# A word may have a use that its twin in another case lacks, as `Will` has.
_TWIN_FLOOR = 0.02


@dataclass(frozen=True)
class TagModel(store.Uncached):
    labels: list[str]
    words: list[str]
    word_scores: Floats
    """Words × labels, as logs. -inf forbids a label."""
    features: dict[str, list[str]]
    """For each spelling template, the values that have a row in `feature_scores`, in order."""
    feature_scores: Floats
    """A word that is not in `words` scores the sum of its features' rows."""
    twin_weight: float
    """Plus so much of the scores of the known word that differs from it in case alone."""
    patterns: list[tuple[Pattern, int]]
    """Plus `PATTERN_BONUS` for the label of a pattern that it matches."""
    transitions: Floats
    unseen_uses: float = 0.0
    """How often a token is wrong though the model is sure, because its word has another use."""
    crf: TaggerCrf | None = None
    """If sentences were labelled. The scores of words, known or new, are then its offsets."""

    def decode(self, sentences: Sequence[Sequence[str]]) -> tuple[list[str], Doubles]:
        """The label and the confidence of each token, in one run through the sentences."""
        labels, confidences = self.decode_numbers(sentences)
        return self._label_names[labels].tolist(), confidences

    def best_labels(self, sentences: Sequence[Sequence[str]]) -> list[str]:
        labels = self._chain.decode(*self._lattice(sentences))[0]
        return self._label_names.take(labels).tolist()  # type: ignore[no-any-return]

    def decode_numbers(self, sentences: Sequence[Sequence[str]]) -> tuple[Ids, Doubles]:
        labels, posteriors = self._chain.decode(*self._lattice(sentences))
        return labels, self.confidences(posteriors)

    def confidences(self, posteriors: Doubles) -> Doubles:
        """The surest lose most. The order of tokens by confidence stays the same."""
        return np.asarray(
            (posteriors - self.unseen_uses * np.square(np.square(posteriors))).round(4)
        )

    def posteriors(self, words: Sequence[str]) -> Floats:
        """Tokens × labels."""
        return self._chain.marginals(*self._lattice([words])).posteriors[:, : len(self.labels)]

    def guess_parts(self, word: str) -> dict[str, Floats]:
        """The scores that add up to a new word's, by their cause."""
        spellings = Spellings([word], self.casing)
        causes = [describe(template, word) for template in self.features]
        parts = [*self._rows[self._row_numbers(spellings)], self._from_patterns([word])]
        causes += "the same word in another case", "a pattern in the list"
        totals: dict[str, Floats] = {}
        for cause, rows in zip(causes, parts, strict=True):
            totals[cause] = totals.get(cause, 0) + rows[0]
        return totals

    def _lattice(self, sentences: Sequence[Sequence[str]]) -> tuple[Floats, Ids, Longs]:
        sentences = self.casing.calmed(sentences)
        lengths = list(map(len, sentences))
        bounds = np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)
        ids, tables = self._lookup.rows_of(list(chain.from_iterable(sentences)))
        if max(lengths, default=0) > LONGEST_SEQUENCE:
            bounds = cut(bounds, LONGEST_SEQUENCE)
        if self.crf is None:
            return tables[0], ids, bounds
        emissions, _ = emission_table(self.crf.token_scores(ids, bounds, tables))
        return emissions, np.arange(len(ids), dtype=np.int32), bounds

    def guess(self, words: list[str]) -> Floats:
        """The scores that these words would have if they were new."""
        spellings = Spellings(words, self.casing)
        scores = np.add.reduce(self._rows.take(self._row_numbers(spellings), axis=0))
        if self.patterns:
            scores += self._from_patterns(words)
        return scores  # type: ignore[no-any-return]

    def described(self, tokens: list[str]) -> tuple[list[str], Longs, Floats]:
        """The form under which each token is looked up, its row or -1, and its scores."""
        spelt, index = list(map(canonical, tokens)), self.index
        words = [kept_form(word, index) for word in spelt]
        rows = np.fromiter(map(index.get, words, repeat(-1)), np.int64, len(words))
        scores, new = np.zeros((len(rows), len(self.labels)), np.float32), (rows < 0).nonzero()[0]
        scores[rows >= 0] = self.word_scores.take(rows[rows >= 0], axis=0)
        if len(new):
            guessed = self.guess([spelt[i] for i in new.tolist()])
            scores[new] = offsets_of(guessed) if self.crf else guessed
        if self.patterns:
            hidden = [i for i, row in enumerate(rows) if row >= 0 and words[i] != spelt[i]]
            scores[hidden] += self._from_patterns([spelt[i] for i in hidden])
        return words, rows, scores

    def scores_alone(self, tokens: list[str]) -> Floats:
        """With the CRF's features of each token's own word, but none of any neighbour."""
        words, rows, scores = self.described(tokens)
        if self.crf:
            keys = FOR_TAGS.keys(words, self.crf.classes_of(rows, scores)[:, :-1])
            scores += self.crf.scores(keys, FOR_TAGS.bounds)[:, : len(self.labels)]
        return scores

    def _tables_for(self, tokens: list[str]) -> Tables:
        words, rows, scores = self.described(tokens)
        if self.crf is None:
            return [potentials(scores)]
        return self.crf.word_tables(
            words, scores, self.crf.classes_of(rows, scores), self.label_keys
        )

    def _row_numbers(self, spellings: Spellings) -> Ids:
        """(Templates + 1) × words, as rows of `_rows`. The last is each word's twin."""
        index, missing = self.index, repeat(-1)
        numbers = [
            map(own.get, TEMPLATES[template](spellings), missing)
            for template, own in self._feature_index.items()
        ]
        first = len(self.feature_scores)
        twins = [
            first + twin if twin != index.get(word) else -1
            for word, low in zip(spellings.words, spellings.folded, strict=True)
            for twin in [index.get(low, index.get(low.capitalize(), -1 - first))]
        ]
        return np.fromiter(chain(*numbers, twins), np.int32).reshape(-1, len(twins))

    def _from_patterns(self, words: Sequence[str]) -> Floats:
        return PATTERN_BONUS * pattern_matches(self.patterns, words, len(self.labels))

    @cached_property
    def _label_names(self) -> NDArray[np.object_]:
        return np.array(self.labels, object)

    @cached_property
    def casing(self) -> Casing:
        return Casing(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _feature_index(self) -> dict[str, dict[str, int]]:
        rows = count()
        return {
            name: dict(zip(values, rows, strict=False)) for name, values in self.features.items()
        }

    @cached_property
    def _rows(self) -> Floats:
        """The features' scores, each word's as a twin, and zeros for what training never saw."""
        as_twins = self.twin_weight * np.log(potentials(self.word_scores) + _TWIN_FLOOR)
        nothing = np.zeros((1, len(self.labels)), np.float32)
        return np.vstack([self.feature_scores, as_twins, nothing], dtype=np.float32)

    @cached_property
    def _lookup(self) -> Lookup:
        if self.crf is None:
            return Lookup(self.index, [emission_table(self.word_scores)[0]], self._tables_for)
        ready = dict(zip(self.words[: len(self.crf.ready[0]) - 1], count()))
        return Lookup(ready, self.crf.ready, self._tables_for)

    @cached_property
    def label_keys(self) -> Keys:
        """For each label and the boundary. They stay the same when a label is added."""
        return string_keys([*self.labels, BOUNDARY])

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.transitions)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        values = {
            "labels": self.labels,
            "templates": [[name, len(values)] for name, values in self.features.items()],
            "twin_weight": self.twin_weight,
            "unseen_uses": self.unseen_uses,
            "patterns": [[*pattern, label] for pattern, label in self.patterns],
        }
        return values, {
            "words": store.pack(self.words),
            "word_scores": self.word_scores,
            "features": store.pack(list(chain.from_iterable(self.features.values()))),
            "feature_scores": self.feature_scores,
            "transitions": self.transitions,
            **store.within("crf", self.crf.to_stored() if self.crf else {}),
        }

    @classmethod
    def from_stored(cls, stored: store.Stored) -> "TagModel":
        """Raises ValueError, LookupError or TypeError unless the parts fit together."""
        values, arrays = stored.values, stored.arrays
        unread, features = store.unpack_strings(arrays["features"]), {}
        for name, size in values["templates"]:
            features[name], unread = unread[:size], unread[size:]
        model = cls(
            labels=list(values["labels"]),
            words=store.unpack_strings(arrays["words"]),
            word_scores=arrays["word_scores"],
            features=features,
            feature_scores=arrays["feature_scores"],
            twin_weight=float(values["twin_weight"]),
            patterns=[
                (Pattern(kind, str(text)), label) for kind, text, label in values["patterns"]
            ],
            transitions=arrays["transitions"],
            unseen_uses=float(values["unseen_uses"]),
        )
        labels = len(model.labels)
        tables = model.word_scores, model.feature_scores, model.transitions
        if not (
            labels
            and all(isinstance(label, str) for label in model.labels)
            and features
            and features.keys() <= TEMPLATES.keys()
            and all(table.dtype == np.float32 for table in tables)
            and model.word_scores.shape == (len(model.words), labels)
            and model.feature_scores.shape == (sum(map(len, features.values())), labels)
            and np.isfinite(model.feature_scores).all()
            and all(pattern.kind in KINDS and k in range(labels) for pattern, k in model.patterns)
            and 0 <= model.unseen_uses <= 0.25
            and 0 <= model.twin_weight <= 100
            and model._chain.states == labels + 1
            and np.isfinite(model.transitions).all()
            and np.isfinite(model.word_scores.max(axis=1)).all()
        ):
            raise ValueError("the tables do not fit together")
        if crf := store.under("crf", arrays):
            return replace(
                model, crf=TaggerCrf.from_stored(crf, model.transitions, len(model.words))
            )
        return model
