"""The bilingual Markov random field of Chen, Dyer, Cohen and Smith (2011).

    score = Σ θ·f(word, tag) + Σ θ[tag before, tag] + Σ over links of θ[source tag, target tag]

Training raises the observed pairs against a normaliser. For contrastive estimation that sums over
swapping one pair of neighbours in each sentence; for likelihood, over all words in the same places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from fewform.bilingual.pairs import LONGEST_SENTENCE, Side
from fewform.bilingual.paper.gibbs import Graph, State, Weights, sweep
from fewform.bilingual.projection import Labelled, Ties
from fewform.bilingual.settings import BilingualSettings
from fewform.data.arrays import Doubles, Flags, Ids, Longs
from fewform.nn.adagrad import AdaGrad
from fewform.runtime import progress
from fewform.runtime.matrices import one_hot
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.paper.features import WordFeatures, allowed_labels

_TEMPLATES = "prefix1", "prefix2", "prefix3", "suffix1", "suffix2", "suffix3", "capital", "digit"
# The samples that vote on the training text's own labels. More would take longer to change few.
_DECODING_SWEEPS = 30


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


def train(
    parts: Sequence[Part], ties: Sequence[Ties], settings: BilingualSettings
) -> list[tuple[TagModel | None, Labelled]]:
    """For each part, its tagger unless it came tagged, and the labels inferred for its tokens."""
    field, contrasts = Field(parts, ties, settings.seed), settings.objective == "contrastive"
    names = np.array([name for part in parts for name in (*part.labels, "")])
    means = [np.zeros((part.features.table.shape[1], len(part.labels))) for part in parts]
    # Links start by favouring labels of one name. Without that, a tagged source would name nothing.
    means += np.zeros((len(names),) * 2), (names[:, None] == names).astype(np.float64)
    theta = [mean.copy() for mean in means]
    optimisers = [AdaGrad(own, settings.rate) for own in theta]
    observed, other, wordless = map(field.start, [field.observed, field.observed, field.wordless])
    # Swaps leave links as they are, so contrast alone would not tie tags to a tagged source.
    first_steps = settings.iterations * (contrasts and parts[0].evidence is None)
    steps = first_steps + settings.iterations
    with progress.step("Fitting weights", steps) as advance:
        for done in range(steps + 1):
            scores = [part.features.table @ own for part, own in zip(parts, theta, strict=False)]
            by_option = [own[part.allowed] for part, own in zip(parts, scores, strict=True)]
            weights = Weights(np.concatenate(by_option), theta[-2], theta[-1])
            if done == steps:
                break
            seen = field.sample(field.observed, weights, observed)
            if contrasts and done >= first_steps:
                expected = field.sample(field.observed, weights, other, reorders=True)
                by_row = field.tables(expected.nodes)
            else:
                expected, by_row = _without_words(field, scores, weights, wordless)
            slopes = [
                part.features.table.T @ (others - own)
                for part, own, others in zip(parts, field.tables(seen.nodes), by_row, strict=True)
            ]
            slopes += expected.transitions - seen.transitions, expected.links - seen.links
            if done < first_steps:
                other.labels[:] = observed.labels
            for own, mean, optimiser, slope in zip(theta, means, optimisers, slopes, strict=True):
                optimiser.step(slope + (own - mean) / settings.variance)
            advance(1)
    taggers = map(Part.tagger, parts, theta, _blocks(field, theta[-2]))
    return list(zip(taggers, _decoded(field, weights, observed), strict=True))


def _without_words(
    field: Field, scores: list[Doubles], weights: Weights, state: State
) -> tuple[Weights, list[Doubles]]:
    """Counts under the model with any words, and for each part those of rows × labels."""
    potentials = [np.exp(s) * p.allowed + 1e-300 for p, s in zip(field.parts, scores, strict=True)]
    totals = [own.sum(axis=0) for own in potentials]
    counts = field.sample(field.wordless, weights._replace(nodes=np.log(np.hstack(totals))), state)
    by_label = np.split(counts.nodes, np.cumsum(list(map(len, totals))))
    return counts, [a * (c / b) for a, b, c in zip(potentials, totals, by_label, strict=False)]


def _blocks(field: Field, transitions: Doubles) -> list[Doubles]:
    return [transitions[first:end, first:end] for first, end in pairwise(field.firsts)]


def _decoded(field: Field, weights: Weights, state: State) -> list[Labelled]:
    """The share of samples in which each token has each label."""
    counts = [np.zeros((len(part.rows), len(part.labels)), np.float32) for part in field.parts]
    for _ in range(_DECODING_SWEEPS):
        field.sample(field.observed, weights, state)
        for own, places, first in zip(counts, field.places, field.firsts, strict=False):
            own[np.arange(len(own)), state.labels[places] - first] += 1 / _DECODING_SWEEPS
    return [Labelled(p.side, p.labels, own) for p, own in zip(field.parts, counts, strict=True)]
