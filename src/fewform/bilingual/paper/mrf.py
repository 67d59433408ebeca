"""The bilingual Markov random field of Chen, Dyer, Cohen and Smith (2011).

    score = Σ θ·f(word, tag) + Σ θ[tag before, tag] + Σ over links of θ[source tag, target tag]

Training raises the observed pairs against a normaliser. For contrastive estimation that sums over
swapping one pair of neighbours in each sentence; for likelihood, over all words in the same places.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewform.bilingual.paper.field import Field, Part
from fewform.bilingual.paper.gibbs import Weights
from fewform.bilingual.projection import Labelled, Ties
from fewform.bilingual.settings import BilingualSettings
from fewform.data.arrays import Doubles, Flags
from fewform.nn.adagrad import AdaGrad
from fewform.runtime import progress
from fewform.tag.model import TagModel

# The first weight of a link between labels of one name. At 0, a tagged source would name nothing.
_SAME_NAME = 2.0
# Training opens with so many steps on the likelihood, since a swap keeps every word and so cannot
# show which labels a spelling goes with. The links of a label that both sides have
# keep their first weights meanwhile, or they would fit the early errors.
_OPENING_STEPS = 40
# The samples that vote on the training text's own labels. More would take longer to change few.
_DECODING_SWEEPS = 30
# Steps in which each side learns to give those labels alone, since new text has no links.
_CLOSING_STEPS = 20


class _Counts(NamedTuple):
    by_row: list[Doubles]
    """For each part, rows × labels."""
    transitions: Doubles
    links: Doubles


class _Table:
    """Weights under a Gaussian prior, whose mean is where they start."""

    def __init__(self, mean: Doubles, settings: BilingualSettings) -> None:
        self.weights, self._mean, self._variance = mean.copy(), mean, settings.variance
        self._optimiser = AdaGrad(self.weights, settings.rate)

    def step(self, slopes: Doubles, held: Flags | bool = False) -> None:
        with_prior = slopes + (self.weights - self._mean) / self._variance
        self._optimiser.step(np.where(held, 0, with_prior))


class _Trainer:
    """The weights, with a Gibbs chain for each expectation that goes on from step to step."""

    def __init__(self, field: Field, settings: BilingualSettings) -> None:
        self.field, parts = field, field.parts
        names = np.array([name for part in parts for name in (*part.labels, "")])
        shapes = [(part.features.table.shape[1], len(part.labels)) for part in parts]
        self.emissions = [_Table(np.zeros(shape), settings) for shape in shapes]
        self.transitions = _Table(np.zeros((len(names), len(names))), settings)
        are_namesakes = names[:, None] == names
        self.links = _Table(_SAME_NAME * are_namesakes, settings)
        is_shared = are_namesakes.sum(axis=1) > 1
        self.of_shared_labels: Flags = is_shared[:, None] | is_shared
        self._observed, self._swapped = field.start(field.observed), field.start(field.observed)
        self._wordless = field.start(field.wordless)
        self._score_rows()

    def observed(self) -> _Counts:
        return self._counted(self.field.sample(self.field.observed, self._weights, self._observed))

    def swapped(self) -> _Counts:
        field = self.field
        return self._counted(field.sample(field.observed, self._weights, self._swapped, True))

    def with_any_words(self) -> _Counts:
        """The words sum out into one potential for each label."""
        field = self.field
        potentials = [
            np.exp(scores) * part.possible + 1e-300
            for part, scores in zip(field.parts, self._scores, strict=True)
        ]
        totals = [own.sum(axis=0) for own in potentials]
        weights = self._weights._replace(nodes=np.log(np.hstack(totals)))
        counts = field.sample(field.wordless, weights, self._wordless)
        by_label = np.split(counts.nodes, np.cumsum(list(map(len, totals)))[:-1])
        by_row = [
            own * (count / total)
            for own, count, total in zip(potentials, by_label, totals, strict=True)
        ]
        return _Counts(by_row, counts.transitions, counts.links)

    def step(self, seen: _Counts, expected: _Counts, held: Flags | bool) -> None:
        """`held` is for the links' weights that stay as they are."""
        for number, (part, table) in enumerate(zip(self.field.parts, self.emissions, strict=True)):
            table.step(part.features.table.T @ (expected.by_row[number] - seen.by_row[number]))
        self.transitions.step(expected.transitions - seen.transitions)
        self.links.step(expected.links - seen.links, held)
        self._score_rows()

    def start_swapping(self) -> None:
        self._swapped.labels[:] = self._observed.labels

    def drop_links(self) -> None:
        self.links.weights[:] = 0

    def decoded(self) -> tuple[list[Labelled], _Counts]:
        """The share of samples in which each token has each label, and the samples' mean counts."""
        field, parts = self.field, self.field.parts
        shares = [np.zeros((len(part.rows), len(part.labels)), np.float32) for part in parts]
        means = Weights._make(map(np.zeros_like, self._weights))
        for _ in range(_DECODING_SWEEPS):
            counts = field.sample(field.observed, self._weights, self._observed)
            for mean, own in zip(means, counts, strict=True):
                mean += own / _DECODING_SWEEPS
            for share, places, first in zip(shares, field.places, field.firsts, strict=False):
                labels = self._observed.labels[places] - first
                share[np.arange(len(share)), labels] += 1 / _DECODING_SWEEPS
        found = [Labelled(p.side, p.labels, own) for p, own in zip(parts, shares, strict=True)]
        return found, self._counted(means)

    def taggers(self) -> list[TagModel | None]:
        blocks = (slice(first, end) for first, end in pairwise(self.field.firsts))
        return [
            part.tagger(table.weights, self.transitions.weights[block, block])
            for part, table, block in zip(self.field.parts, self.emissions, blocks, strict=True)
        ]

    def _score_rows(self) -> None:
        parts = self.field.parts
        self._scores = [
            part.features.table @ table.weights
            for part, table in zip(parts, self.emissions, strict=True)
        ]
        nodes = [own[part.allowed] for part, own in zip(parts, self._scores, strict=True)]
        self._weights = Weights(np.concatenate(nodes), self.transitions.weights, self.links.weights)

    def _counted(self, counts: Weights) -> _Counts:
        return _Counts(self.field.tables(counts.nodes), counts.transitions, counts.links)


def train(
    parts: Sequence[Part], ties: Sequence[Ties], settings: BilingualSettings
) -> list[tuple[TagModel | None, Labelled]]:
    """For each part, its tagger unless it came tagged, and the labels inferred for its tokens."""
    trainer = _Trainer(Field(parts, ties, settings.seed), settings)
    normaliser = trainer.swapped if settings.objective == "contrastive" else trainer.with_any_words
    steps = _OPENING_STEPS + settings.iterations + _CLOSING_STEPS
    with progress.step("Fitting weights", steps) as advance:
        for _ in range(_OPENING_STEPS):
            trainer.step(trainer.observed(), trainer.with_any_words(), trainer.of_shared_labels)
            advance(1)
        trainer.start_swapping()
        for _ in range(settings.iterations):
            trainer.step(trainer.observed(), normaliser(), held=False)
            advance(1)
        labelled, seen = trainer.decoded()
        trainer.drop_links()
        for _ in range(_CLOSING_STEPS):
            trainer.step(seen, trainer.with_any_words(), held=True)
            advance(1)
    return list(zip(trainer.taggers(), labelled, strict=True))
