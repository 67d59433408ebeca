"""A trained tagger, whichever method made it: scores for words, spellings and transitions."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import accumulate, chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform import store
from fewform.chain.inference import Chain, emission_table
from fewform.data.arrays import Doubles, Floats
from fewform.data.corpus import cut
from fewform.data.forms import canonical
from fewform.learn.spelling import TEMPLATES, Spellings
from fewform.tag.lookup import Lookup

# A longer sequence is tagged in pieces, which bounds the lattice's memory.
LONGEST_SEQUENCE = 2000

_TWIN_FLOOR = 0.02


@dataclass(frozen=True)
class TagModel:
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
    transitions: Floats

    def decode(self, sentences: Sequence[Sequence[str]]) -> tuple[list[str], Doubles]:
        """The label and the confidence of each token, in one run through the sentences."""
        lengths = list(map(len, sentences))
        bounds = np.fromiter(accumulate(lengths, initial=0), np.int64, len(lengths) + 1)
        tokens = list(chain.from_iterable(sentences))
        ids, emissions = self._lookup.rows_of(tokens)
        if max(lengths, default=0) > LONGEST_SEQUENCE:
            bounds = cut(bounds, LONGEST_SEQUENCE)
        labels, confidences = self._chain.decode(emissions, ids, bounds)
        return self._label_names[labels].tolist(), confidences

    def _guess(self, tokens: list[str]) -> Floats:
        """The scores of tokens that are not spelt as any known word."""
        words = list(map(canonical, tokens))
        spellings, index = Spellings(words), self._index
        features = [
            list(map(numbers.get, spellings.values(template), repeat(-1)))
            for template, numbers in self._feature_index.items()
        ]
        scores = self._padded_feature_scores[np.array(features, np.int32)].sum(axis=0)
        rows, twins = [], []
        for row, word in enumerate(words):
            if word in index:
                scores[row] = self.word_scores[index[word]]
            elif self.twin_weight:
                lower = spellings.folded[row]
                twin = index.get(lower, index.get(lower.capitalize()))
                if twin is not None:
                    rows.append(row)
                    twins.append(twin)
        if twins:
            odds = emission_table(self.word_scores[twins])[0][:-1, : len(self.labels)]
            scores[rows] += self.twin_weight * np.log(odds + _TWIN_FLOOR)
        return np.asarray(scores)

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts without what this one has cached."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    @cached_property
    def _label_names(self) -> NDArray[np.object_]:
        return np.array(self.labels, object)

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _feature_index(self) -> dict[str, dict[str, int]]:
        rows = count()
        return {
            name: dict(zip(values, rows, strict=False)) for name, values in self.features.items()
        }

    @cached_property
    def _padded_feature_scores(self) -> Floats:
        """With a last row of zeros, for values that training never saw."""
        return np.pad(self.feature_scores, ((0, 1), (0, 0)))

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self._index, self.word_scores, self._guess)

    @cached_property
    def _chain(self) -> Chain:
        return Chain(self.transitions)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        values = {
            "labels": self.labels,
            "templates": [[name, len(values)] for name, values in self.features.items()],
            "twin_weight": self.twin_weight,
        }
        return values, {
            "words": store.pack_strings(self.words),
            "word_scores": self.word_scores,
            "features": store.pack_strings(list(chain.from_iterable(self.features.values()))),
            "feature_scores": self.feature_scores,
            "transitions": self.transitions,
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
            transitions=arrays["transitions"],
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
            and 0 <= model.twin_weight <= 100
            and model._chain.states == labels + 1
            and np.isfinite(model.word_scores.max(axis=1)).all()
        ):
            raise ValueError("the tables do not fit together")
        return model
