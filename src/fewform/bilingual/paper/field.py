"""The sides of a parallel text and their links, laid out as one graph for the sampler."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fewform.bilingual.pairs import LONGEST_SENTENCE, Side
from fewform.bilingual.paper.gibbs import Graph, State, Weights, sweep
from fewform.bilingual.projection import Labelled, Ties
from fewform.data.arrays import Doubles, Flags, Ids, Longs
from fewform.runtime.matrices import one_hot
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.paper.features import WordFeatures, allowed_labels

_TEMPLATES = "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "capital", "digit"


@dataclass
class Part:
    """One side: a row for each word or, where the side is tagged, for each label."""

    side: Side
    labels: list[str]
    rows: Ids
    allowed: Flags
    features: WordFeatures
    evidence: Evidence | None = None

    @classmethod
    def tagged(cls, given: Labelled) -> "Part":
        size = len(given.labels)
        rows = np.where(given.chances.any(axis=1), given.chances.argmax(axis=1), size)
        allowed = np.vstack([np.eye(size, dtype=np.bool_), np.ones(size, np.bool_)])
        features = WordFeatures(one_hot(np.arange(size + 1)), {})
        return cls(given.side, given.labels, rows.astype(np.int32), allowed, features)

    @classmethod
    def untagged(cls, side: Side, evidence: Evidence) -> "Part":
        every_word = np.arange(len(evidence.words), dtype=np.int32)
        features = WordFeatures.of(evidence.words, _TEMPLATES, every_word)
        allowed = allowed_labels(evidence)
        return cls(side, evidence.labels, side.corpus.ids, allowed, features, evidence)

    @property
    def possible(self) -> Flags:
        """Rows × labels: what the normaliser of the likelihood sums over.

        It is the text's words, each with every label. So the weights must learn to keep a word from
        the labels that its dictionary rules out, and that carries over to words spelt like it.
        """
        if self.evidence is None:
            return self.allowed
        return np.arange(len(self.allowed))[:, None] < len(self.side.corpus.words)

    def tagger(self, weights: Doubles, transitions: Doubles) -> TagModel | None:
        """A side that came tagged needs none."""
        if self.evidence is None:
            return None
        return self.features.tagger(self.evidence, weights, transitions)


class Field:
    """The target is the last part, and `ties` link each other part to it."""

    def __init__(self, parts: Sequence[Part], ties: Sequence[Ties], seed: int) -> None:
        self.parts, self.random = parts, np.random.default_rng(seed)
        self.firsts = np.cumsum([0, *(len(part.labels) + 1 for part in parts)])
        row_firsts = np.cumsum([0, *(len(part.allowed) for part in parts)])
        self.places, sentences, size = [], [], 0
        for part in parts:
            bounds = part.side.corpus.bounds
            shifts = size + 1 + np.arange(len(bounds) - 1)
            self.places.append(np.arange(bounds[-1]) + shifts.repeat(np.diff(bounds)))
            sentences.append(np.stack([bounds[:-1] + shifts, bounds[1:] + shifts], axis=1))
            size += bounds[-1] + len(bounds)
        rows, self._owners, self._edges = np.zeros((3, size), np.int32)
        for number, (part, places) in enumerate(zip(parts, self.places, strict=True)):
            rows[places], self._owners[places] = row_firsts[number] + part.rows, number
            self._edges[places[0] - 1 :] = self.firsts[number + 1] - 1
        theirs = np.concatenate([p[tie.theirs] for p, tie in zip(self.places, ties, strict=False)])
        ours = np.concatenate([self.places[-1][tie.ours] for tie in ties])
        ends = np.append(theirs, ours), np.append(ours, theirs)
        links = sparse.csr_array((np.ones(len(ends[0])), ends), (size, size))
        shared = np.vstack(sentences), links.indptr.astype(np.int64), links.indices.astype(np.int32)
        self.observed = self._graph(rows, [part.allowed for part in parts], *shared)
        # With its word summed out, a token has one row, in which every label is allowed.
        anything = [np.ones((1, len(part.labels)), np.bool_) for part in parts]
        self.wordless = self._graph(self._owners, anything, *shared)

    def _graph(
        self, rows: Ids, allowed: list[Flags], sentences: Longs, link_bounds: Longs, links: Ids
    ) -> Graph:
        options = [
            np.nonzero(own)[1] + first for own, first in zip(allowed, self.firsts, strict=False)
        ]
        bounds = np.append(0, np.concatenate([own.sum(axis=1) for own in allowed]).cumsum())
        return Graph(
            sentences, rows, bounds, np.hstack(options).astype(np.int32), link_bounds, links
        )

    def start(self, graph: Graph) -> State:
        labels, places = self._edges.copy(), np.concatenate(self.places)
        firsts, ends = (graph.option_bounds[graph.rows[places] + step] for step in (0, 1))
        labels[places] = graph.options[self.random.integers(firsts, ends)]
        order = np.arange(len(labels), dtype=np.int32)
        return State(labels, order, graph.sentences[:, 0].astype(np.int32))

    def sample(
        self, graph: Graph, weights: Weights, state: State, reorders: bool = False
    ) -> Weights:
        """One sweep's counts."""
        counts = Weights._make(map(np.zeros_like, weights))
        scratch = np.zeros(max(LONGEST_SENTENCE, self.firsts[-1]))
        sweep(
            graph, weights, state, reorders, self.random.random(len(state.labels)), counts, scratch
        )
        return counts

    def tables(self, by_option: Doubles) -> list[Doubles]:
        """For each part, rows × labels, with 0 where a label is not allowed."""
        found, done = [], 0
        for part in self.parts:
            found.append(np.zeros(part.allowed.shape))
            found[-1][part.allowed] = by_option[done : (done := done + part.allowed.sum())]
        return found
