"""Finding values among other words, by how much they are like the examples.

A field's score for a role is a weighted sum of traits that mean the same for every field, text and
language. OUTSIDE scores 0. `benchmarks/tune_fields.py` fits the weights.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np

from fewform.chain.spans import CLOSING, OPENING
from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.shapes import Shape
from fewform.fields.background import word_guesses
from fewform.fields.examples import INSIDE, Examples
from fewform.fields.sample import Sample
from fewform.runtime.matrices import one_hot, row_sums
from fewform.words.lexicon import INITIAL, RAISED

SAME_FIELD = "a value right after one of its field"
WEIGHTS = {
    "a word": 0.71,
    "the tagger's guess": 0.37,
    "contexts like the examples'": 2.54,
    "contexts like any field's": 1.03,
    "classes like any field's": -0.22,
    "the examples' shape": 0.15,
    "an example's beginning": 0.82,
    "in an example": 2.14,
    "mostly in examples": -1.0,
    "beside examples": -1.43,
    "punctuation": 1.39,
    "rarity": 0.53,
    "rare words in its classes": 0.34,
    "unlike the examples in rarity": -0.4,
    "capitals": 0.71,
    "unlike the examples in capitals": -1.92,
    "capital only at the start": 1.38,
    "common examples": -0.29,
    "in a known phrase": 1.0,
    "a field with known values": -0.36,
    "edge": -2.3,
    "edge of common examples": 0.19,
    "edge of a match": 1.19,
    "edge of a known value": 1.0,
    "edge word of examples": 2.43,
    "edge beside the examples' cues": 0.5,
    "edge at punctuation": -1.93,
    "edge beside punctuation": 0.48,
    "edge of capitals": 0.59,
    "edge in a usual pair": -1.34,
    "labelled so": -0.65,
    "labelled as in no field": -0.05,
    "labelled words in its classes": 0.24,
    "labelled words of its shape": 0.11,
    "labelled share": -0.16,
    SAME_FIELD: -0.95,
}
# No one trait rules a field out.
_FLOOR = np.float32(0.05)
_GUESS_FLOOR = np.float32(0.01)

Trait = tuple[str, Floats]
"""A name, and rows × fields. Either may have length 1."""
RoleTrait = tuple[int, str, Floats]
"""The same after its role, with a row for each part."""


def weighted(
    sample: Sample,
    traits: Iterable[RoleTrait],
    weights: Mapping[str, float],
    size: int | None = None,
) -> Floats:
    """The scores of the first `size` parts. One that opens a value is also inside it."""
    scores = np.zeros_like(sample.no_scores(size))
    sums = np.zeros((3, len(scores), sample.fields), np.float32)
    for role, name, table in traits:
        sums[role] += np.float32(weights[name]) * table
    sums[OPENING] += sums[INSIDE]
    scores[:, :, : sample.fields] = sums.swapaxes(0, 1)
    return scores


def mean_cosines(vectors: Floats, mean: Floats) -> Floats:
    """Words × fields: with the examples other than the word itself, as `mean` weighs them."""
    return np.asarray(vectors @ (vectors.T @ mean) - row_sums(vectors**2) * mean)


def _log(values: Floats, floor: np.float32 = _FLOOR) -> Floats:
    return np.asarray(np.log(values + floor), np.float32)


class _Side:
    """The neighbour on one side of each part, and how well it announces a field's edge."""

    def __init__(self, sample: Sample, step: int) -> None:
        lexicon, ids, bounds = sample.space.lexicon, sample.ids, sample.parts.bounds
        size, filled = len(lexicon.words), np.diff(bounds) > 0
        self.ids = np.roll(ids, -step)
        self.ids[bounds[:-1][filled] if step < 0 else bounds[1:][filled] - 1] = size
        pairs, self._pair_of, counts = _distinct(self.ids, ids)
        (beside, own), uses = pairs, np.bincount(ids, minlength=size + 1) + np.float32(0.5)
        bonds = (counts - 1) * (1 / uses[own] + 1 / uses[beside]) * (beside < size)
        self.bonds = bonds.astype(np.float32)[self._pair_of, None]
        # A common pair counts for less, so that a cue is what stands beside many values.
        self._weights = np.sqrt(counts, dtype=np.float32)[:, None]
        folded = lexicon.groups["folded"]
        self._levels = []
        for kinds in lexicon.groups["shape"], sample.space.clusters[2], folded:
            cues = np.append(kinds, kinds.max() + 1)[beside]
            with_word = _distinct(cues, folded[own])[1]
            self._levels.append([(groups, one_hot(groups).T) for groups in (cues, with_word)])

    def lifts(self, edges: Floats) -> Floats:
        """Parts × fields, from the examples' edges. A word's own pairs do not speak for it.

        The lift of the neighbour's shape is the prior for that of its class, and that for its own.
        """
        places = np.flatnonzero(edges.any(axis=1))
        by_pair = one_hot(self._pair_of[places], len(self._weights)).T @ edges[places]
        table = np.hstack([by_pair / self._weights, self._weights])
        usual, lifts = (table[:, :-1].sum(axis=0) + 0.01) / self._weights.sum(), np.float32(1)
        for (cues, by_cue), (with_word, by_word) in self._levels:
            others = np.maximum((by_cue @ table)[cues] - (by_word @ table)[with_word], 0)
            lifts = lifts * (others[:, :-1] + 1) / (others[:, -1:] * usual * lifts + 1)
        return _log(np.asarray(lifts))[self._pair_of]


def _distinct(first: Ids, second: Ids) -> tuple[tuple[Longs, Longs], Longs, Longs]:
    """The distinct pairs, the number of each that was given, and their counts."""
    keys, numbers, counts = np.unique(
        first.astype(np.int64) << 32 | second, return_inverse=True, return_counts=True
    )
    return (keys >> 32, keys & 0xFFFFFFFF), numbers, counts


class Likeness:
    def __init__(self, sample: Sample, workers: int | None) -> None:
        self._sample, self._workers, self._space = sample, workers, sample.space
        lexicon = sample.space.lexicon
        self._sides = {OPENING: _Side(sample, -1), CLOSING: _Side(sample, 1)}
        self._uses = np.bincount(sample.ids, minlength=len(lexicon.words)).astype(np.float32)[
            :, None
        ]
        shapes = lexicon.groups["shape"]
        self._shapes = np.where(shapes == RAISED, Shape.CAPITALISED, shapes)

    def scores(self, examples: Examples, size: int) -> tuple[Floats, Floats]:
        """For the first `size` parts, with the transitions."""
        fields, transitions = self._sample.fields, self._sample.no_transitions()
        by_word = np.zeros((len(self._uses), fields), np.float32)
        for name, table in self._word_traits(examples):
            by_word += np.float32(WEIGHTS[name]) * table
        scores = weighted(self._sample, self._part_traits(examples, size), WEIGHTS, size)
        scores[:, :CLOSING, :fields] += by_word[self._sample.ids[:size], None]
        transitions[range(fields), range(fields)] = WEIGHTS[SAME_FIELD]
        return scores, transitions

    def traits(self, examples: Examples, size: int) -> Iterator[RoleTrait]:
        """All of them for the first `size` parts, each after its role."""
        for name, table in self._word_traits(examples):
            yield INSIDE, name, table if len(table) == 1 else table[self._sample.ids[:size]]
        yield from self._part_traits(examples, size)

    def _part_traits(self, examples: Examples, size: int) -> Iterator[RoleTrait]:
        opens, inside, closes = examples.known[:, :, :-1].swapaxes(0, 1)
        yield INSIDE, "in a known phrase", (inside - opens * closes)[:size]
        yield OPENING, "a field with known values", np.sign(inside.sum(axis=0, keepdims=True))
        for role in self._sides:
            for name, table in self._edge_traits(examples, role, size):
                yield role, name, table

    def _word_traits(self, examples: Examples) -> Iterator[Trait]:
        space, lexicon, fields = self._space, self._space.lexicon, self._sample.fields
        shares, mean = examples.shares[:, :fields], self._mean_of(examples)
        guesses = _log(word_guesses(space, examples.shares, self._workers), _GUESS_FLOOR)
        yield "a word", np.ones((1, 1), np.float32)
        yield "the tagger's guess", guesses[:, :fields] - guesses[:, fields:]
        contexts = mean_cosines(space.view("context"), mean)
        yield "contexts like the examples'", contexts
        yield "contexts like any field's", contexts.max(axis=1, keepdims=True)
        classes = np.mean([self._lifts(kinds, shares, 2.0) for kinds in space.clusters], axis=0)
        yield "classes like any field's", classes.max(axis=1, keepdims=True)
        yield "the examples' shape", self._lifts(self._shapes, shares, 0.5)
        beginnings = lexicon.groups["prefix3"]
        yield "an example's beginning", np.minimum(one_hot(beginnings).T @ shares, 1)[beginnings]
        yield "in an example", np.sign(examples.listed_shares[:, :fields])
        yield "mostly in examples", np.log1p(50 * examples.listed_shares[:, :fields])
        table = examples.all[:, :, :fields]
        beside = np.roll(table[:, OPENING], -1, axis=0) + np.roll(table[:, CLOSING], 1, axis=0)
        yield "beside examples", self._sample.by_word @ beside / (self._uses + 1)
        yield "punctuation", self._is_punctuation[:-1]
        yield "rare words in its classes", space.traits["rare words in class"][:, None]
        for name, trait in ("rarity", "rarity"), ("capitals", "capital inside"):
            values = space.traits[trait][:, None]
            yield name, values
            yield f"unlike the examples in {name}", np.abs(values - values.T @ mean)
        is_initial = (self._shapes == INITIAL)[:, None]
        yield "capital only at the start", is_initial * (self._is_capital[:-1].T @ mean)
        yield "common examples", self._commonness(mean)
        if examples.shown.any():
            yield from self._labelled_traits(examples)

    def _labelled_traits(self, examples: Examples) -> Iterator[Trait]:
        """Only labelled records show what is in no field, and how common each field is."""
        space, counts = self._space, examples.labelled
        folded = space.lexicon.groups["folded"]
        own = np.log1p(3 * (one_hot(folded).T @ counts))[folded]
        yield "labelled so", own[:, :-1]
        yield "labelled as in no field", own[:, -1:]
        roots = np.sqrt(counts)
        usual = (roots.sum(axis=0) + 0.5) / (roots.sum() + 0.5)

        def lifts(kinds: Ids) -> Floats:
            found = np.log((one_hot(kinds).T @ roots) / usual + 1)
            return np.asarray(found[:, :-1] - found[:, -1:])[kinds]

        yield "labelled words in its classes", np.mean(list(map(lifts, space.clusters)), axis=0)
        yield "labelled words of its shape", lifts(self._shapes)
        yield "labelled share", np.log(30 * usual[None, :-1])

    def _edge_traits(self, examples: Examples, role: int, size: int) -> Iterator[Trait]:
        """For opening or closing a value at each of the first `size` parts."""
        side, fields, mean = self._sides[role], self._sample.fields, self._mean_of(examples)
        ids, beside, counts = (
            self._sample.ids[:size],
            side.ids[:size],
            examples.counts[:, :, :fields],
        )
        yield "edge", np.ones((1, 1), np.float32)
        yield "edge of common examples", self._commonness(mean)
        yield "edge of a match", examples.listed[:size, role, :fields]
        yield "edge of a known value", examples.known[:size, role, :fields]
        at_the_edge = counts[:, role] / (counts[:, INSIDE] + 0.5) - np.sign(counts[:, INSIDE]) / 2
        yield "edge word of examples", at_the_edge[ids]
        damping = np.maximum(counts[:, INSIDE], 1) ** -0.25
        edges = examples.all[:, role, :fields] * damping[self._sample.ids]
        yield "edge beside the examples' cues", side.lifts(edges)[:size]
        yield "edge at punctuation", self._is_punctuation[ids]
        yield "edge beside punctuation", self._is_punctuation[beside]
        changes = self._is_capital[ids] != self._is_capital[beside]
        yield "edge of capitals", changes * (self._is_capital[:-1].T @ mean)
        yield "edge in a usual pair", side.bonds[:size]

    def _mean_of(self, examples: Examples) -> Floats:
        """Words × fields: the weights that give the mean of each field's examples."""
        shares = examples.shares[:, : self._sample.fields]
        return np.asarray(shares / (shares.sum(axis=0) + np.float32(1e-3)))

    def _lifts(self, kinds: Ids, shares: Floats, prior: float) -> Floats:
        """The log of how much likelier each word's kind is among the examples than in the text."""
        by_kind = one_hot(kinds).T
        usual = by_kind @ np.sqrt(self._uses) / np.sqrt(self._uses).sum() + np.float32(1e-9)
        found = (by_kind @ shares + prior * usual) / (shares.sum(axis=0) + prior)
        return _log(found / usual)[kinds]

    def _commonness(self, mean: Floats) -> Floats:
        """1 × fields: the examples' mean log count in 10,000 tokens."""
        counts = self._space.lexicon.counts
        return np.asarray(_log(counts / counts.sum() * 10_000, np.float32(0.5))[None] @ mean)

    @cached_property
    def _is_punctuation(self) -> Floats:
        """Words × 1, and a row for a record's edge."""
        shapes = np.append(self._space.lexicon.written_shapes, Shape.PUNCTUATION)
        return np.asarray(shapes == Shape.PUNCTUATION, np.float32)[:, None]

    @cached_property
    def _is_capital(self) -> Floats:
        shapes = np.append(self._space.lexicon.written_shapes, Shape.PUNCTUATION)
        return np.isin(shapes, (Shape.UPPER, Shape.CAPITALISED)).astype(np.float32)[:, None]
