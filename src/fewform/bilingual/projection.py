"""The default method: labels cross the links as votes, and then the two sides agree on tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewform.bilingual.pairs import Side
from fewform.chain.inference import Chain, emission_table
from fewform.data.arrays import Flags, Floats, Longs
from fewform.data.knowledge import Votes
from fewform.data.links import Links
from fewform.data.shapes import Shape
from fewform.runtime.matrices import one_hot, row_sums
from fewform.tag.model import TagModel
from fewform.words.lexicon import written_shapes

# Smaller votes are not kept, which would fill a model with every label for every word.
_LEAST_VOTE = 0.02
# A link repeats some of what the word's own scores learnt from it, so it counts by this power.
_LINK_POWER = 0.6


@dataclass(frozen=True)
class Labelled:
    """A side whose tokens have labels, or chances of them."""

    side: Side
    labels: list[str]
    chances: Floats
    """Tokens × labels. The row of a token with no label is 0."""

    @classmethod
    def given(cls, side: Side) -> "Labelled":
        tags = [tag for s in side.sentences for tag in s.labels or [""] * len(s)]
        labels = sorted(set(tags) - {"", "_"})
        position = {label: k for k, label in enumerate(labels)}
        rows = [position.get(tag, -1) for tag in tags]
        return cls(side, labels, np.eye(len(labels) + 1, len(labels), dtype=np.float32)[rows])

    @classmethod
    def guessed(cls, side: Side, model: TagModel, extra: Floats | None = None) -> "Labelled":
        """`extra` is added to each token's scores."""
        scores = model.word_scores[[model.index[word] for word in side.corpus.words]]
        emissions, _ = emission_table(scores[side.corpus.ids] + (0 if extra is None else extra))
        ids = np.arange(len(side.corpus.ids), dtype=np.int32)
        found = Chain(model.transitions).marginals(emissions, ids, side.corpus.bounds)
        return cls(side, model.labels, found.posteriors[:, : len(model.labels)])


@dataclass(frozen=True)
class Ties:
    """Links as positions among all the tokens of two sides."""

    theirs: Longs
    ours: Longs

    @classmethod
    def of(cls, links: Links, source: Side, target: Side) -> "Ties":
        starts = source.bounds[links.pairs], target.bounds[links.pairs]
        return cls(starts[0] + links.sources, starts[1] + links.targets)

    def reversed(self) -> "Ties":
        return Ties(self.ours, self.theirs)


def meetings(other: Labelled, own: Labelled, ties: Ties) -> Floats:
    """The other side's labels × this side's: how often links join them."""
    return np.asarray(other.chances[ties.theirs].T @ own.chances[ties.ours] + np.float32(1e-6))


def renamed(other: Labelled, own: Labelled, ties: Ties) -> Labelled:
    """In this side's labels. One that this side lacks stands for those that it is linked to."""
    # Squaring favours the labels that it is linked to most over those of stray links.
    mapping = meetings(other, own, ties) ** 2
    for row, label in enumerate(other.labels):
        if label in own.labels:
            mapping[row] = np.array(own.labels) == label
    return Labelled(other.side, own.labels, other.chances @ (mapping / row_sums(mapping)))


def votes_for(side: Side, sources: Sequence[tuple[Labelled, Ties]]) -> Votes:
    labels = sorted({label for source, _ in sources for label in source.labels})
    corpus, is_punctuation = side.corpus, _are_punctuation(side)
    counts = np.zeros((len(corpus.words), len(labels)))
    linked, totals, of_punctuation = np.zeros((3, len(labels)))
    for source, ties in sources:
        columns, their_ids = list(map(labels.index, source.labels)), source.side.corpus.ids
        words, their_punctuation = corpus.ids[ties.ours], _are_punctuation(source.side)[their_ids]
        links = one_hot(words, len(corpus.words))
        links.data *= their_punctuation[ties.theirs] == is_punctuation[words]
        counts[:, columns] += links.T @ source.chances[ties.theirs]
        linked[columns] += source.chances[np.unique(ties.theirs)].sum(axis=0)
        totals[columns] += source.chances.sum(axis=0)
        of_punctuation[columns] += their_punctuation @ source.chances
    # Punctuation with no link is still punctuation.
    unlinked = np.maximum(len(sources) * corpus.counts - counts.sum(axis=1), 0)
    counts[:, of_punctuation.argmax()] += is_punctuation * unlinked * of_punctuation.any()
    counts /= len(sources)
    rates = (linked + 1) / (totals + 1)
    rows, cells = np.nonzero(counts > _LEAST_VOTE)
    return Votes(
        corpus.words,
        labels,
        [rows.tolist(), cells.tolist(), counts[rows, cells].round(3).tolist()],
        corpus.counts.tolist(),
        (rates / np.average(rates, weights=linked + 1)).round(4).tolist(),
    )


def jointly(side: Side, model: TagModel, sources: Sequence[tuple[Labelled, Ties]]) -> Labelled:
    """Each link weighs in by how much oftener than by chance links join the two labels."""
    alone = Labelled.guessed(side, model)
    extra = np.zeros_like(alone.chances)
    for source, ties in sources:
        counts = meetings(source, alone, ties)
        lifts = counts / counts.sum(axis=0) / (row_sums(counts) / counts.sum())
        pulls = np.log(source.chances[ties.theirs] @ lifts + np.float32(1e-6))
        extra += one_hot(ties.ours, len(extra)).T @ pulls
    return Labelled.guessed(side, model, np.float32(_LINK_POWER) * extra)


def _are_punctuation(side: Side) -> Flags:
    return np.asarray(written_shapes(side.corpus.words) == Shape.PUNCTUATION)
