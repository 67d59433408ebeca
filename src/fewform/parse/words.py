"""What the parser knows of words: their spelling and their clusters, as numbered features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Ids
from fewform.data.corpus import Corpus
from fewform.data.forms import canonical
from fewform.data.privacy import kept_form
from fewform.data.shapes import outline
from fewform.data.trees import escaped
from fewform.model import store
from fewform.words.casing import Casing
from fewform.words.spelling import Spellings

_SPELLING = (
    *("folded", "shape", "suffix1", "suffix2", "suffix3", "suffix4"),
    *("prefix1", "prefix2", "prefix3", "prefix5"),
)
_CLUSTERS = 96, 48, 24
COLUMNS = ("word", "outline", *_SPELLING, *(f"cluster{size}" for size in _CLUSTERS))
# The cluster of a rarer word says too little.
_CLUSTERED_FROM = 3


def form_of(token: str) -> str:
    return canonical(escaped(token))


@dataclass(frozen=True)
class Words(store.Uncached):
    values: list[list[str]]
    """For each column, the values that the treebank has. They are numbered from 1, in turn."""
    clustered: list[str]
    clusters: Ids
    """Those words × clusterings."""

    @classmethod
    def of(cls, treebank: Sequence[str], corpus: Corpus, seed: int, workers: int | None) -> "Words":
        """`treebank` has its distinct forms, and `corpus` its sentences and any more text."""
        from fewform.words.clusters import clusterings
        from fewform.words.lexicon import Lexicon, inner_counts, written_shapes
        from fewform.words.neighbours import neighbours_of

        corpus = corpus.masked()
        treebank = [kept_form(form, corpus.index) for form in treebank]
        neighbours, shapes = neighbours_of(corpus), written_shapes(corpus.words)
        lexicon = Lexicon.of(corpus.words, corpus.counts, shapes, inner_counts(neighbours, shapes))
        clusters = np.array(clusterings(lexicon, neighbours, _CLUSTERS, seed, workers), np.int32).T
        common = int(np.sum(corpus.counts >= _CLUSTERED_FROM))
        words = cls([], corpus.words[:common], np.ascontiguousarray(clusters[:common]))
        values = [sorted(set(column)) for column in words._columns(treebank)]
        return cls(values, words.clustered, words.clusters)

    @property
    def size(self) -> int:
        return 1 + sum(map(len, self.values))

    def features(self, tokens: Sequence[str]) -> Ids:
        """Tokens × columns, with 0 for a value that the treebank lacks."""
        numbers: dict[str, int] = {}
        rows = [numbers.setdefault(token, len(numbers)) for token in tokens]
        columns = zip(
            self._indexes, self._columns(list(map(self._known_form, numbers))), strict=True
        )
        found = [list(map(index.get, column, repeat(0))) for index, column in columns]
        return np.array(found, np.int32).T[rows]

    def _known_form(self, token: str) -> str:
        """A private word that the treebank lacks stands as those that it had masked."""
        form = form_of(token)
        kept = kept_form(form, self._indexes[0])
        return kept if kept in self._indexes[0] else form

    def _columns(self, forms: Sequence[str]) -> list[list[str]]:
        spellings, index = Spellings(forms, self.casing), self._cluster_index
        rows = [
            index.get(w, index.get(low, -1)) for w, low in zip(forms, spellings.folded, strict=True)
        ]
        clusters = self._padded_clusters[rows].T.astype(str).tolist()
        return [
            list(forms),
            list(map(outline, forms)),
            *map(spellings.values, _SPELLING),
            *clusters,
        ]

    @cached_property
    def casing(self) -> Casing:
        return Casing(self.clustered)

    @cached_property
    def _cluster_index(self) -> dict[str, int]:
        return dict(zip(self.clustered, count()))

    @cached_property
    def _padded_clusters(self) -> Ids:
        return np.pad(self.clusters, ((0, 1), (0, 0)), constant_values=-1)

    @cached_property
    def _indexes(self) -> list[dict[str, int]]:
        numbers = count(1)
        return [dict(zip(values, numbers, strict=False)) for values in self.values]

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {"words": store.pack([self.clustered, *self.values]), "clusters": self.clusters}

    @classmethod
    def from_stored(cls, arrays: Any) -> "Words":
        clustered, *values = map(store.strings, store.unpack(arrays["words"]))
        store.require(
            len(values) == len(COLUMNS),
            store.fits(arrays["clusters"], np.int32, len(clustered), len(_CLUSTERS)),
        )
        return cls(values, clustered, arrays["clusters"])
