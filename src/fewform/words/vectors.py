"""Word vectors from contexts, steadied by word classes and by words that are spelt alike."""

from collections.abc import Sequence

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.runtime.matrices import (
    Sparse,
    dense,
    leading_eigenvectors,
    one_hot,
    unit_rows,
    with_boundary,
)
from fewform.words.lexicon import Lexicon
from fewform.words.neighbours import Neighbours, rare_pairs

_DIMENSIONS = 32
_JOINT_DIMENSIONS = 24
_COARSE_DIMENSIONS = 6
_FAR_WEIGHT = 0.5
_CLASS_PRIOR = 3.5
"""A word's contexts are mixed with this many tokens' worth of its classes' contexts."""

_SUFFIXES = "suffix1", "suffix2", "suffix3", "suffix4"
_PREFIXES = "prefix1", "prefix2", "prefix3"
_STEMS = "prefix3", "prefix4", "prefix5"


def word_views(
    lexicon: Lexicon, neighbours: Neighbours, classes: Sparse, near: Ids, far: Ids
) -> dict[str, Floats]:
    """Several unit vectors for each word.

    `classes` holds all the clusterings side by side. Adjacent words are described by their class
    in `near`, and those a step further by theirs in `far`.
    """
    space = _Space(lexicon, neighbours, classes)
    context = space.contexts(near, far)
    twins = space.centred(space.pooled(context, ["folded"], 0.1, power=1))
    by_suffix = space.pooled(context, _SUFFIXES, 8)
    # Verbs' stems take verbs' endings: so describe a stem by its other endings, and an ending by
    # the stems that take it.
    by_stem_endings = space.pooled(by_suffix, _STEMS, 2, others_only=True)
    by_ending_stems = space.centred(space.pooled(by_stem_endings, _SUFFIXES, 8))
    by_suffix = space.centred(by_suffix)
    affixes = lexicon.alternations.sign()
    by_affix = (affixes.T @ context) / (affixes.sum(axis=0)[:, None] + 5)
    by_alternation = space.centred(np.asarray(affixes @ by_affix))

    by_stem = space.centred(space.pooled(context, _STEMS, 2, others_only=True))
    blend = context + twins + 0.7 * by_suffix + 0.5 * by_alternation + 0.5 * by_stem
    parts = unit_rows(blend), 0.5 * by_ending_stems, 0.4 * space.centred(by_stem_endings)
    joint, _ = space.principal(unit_rows(np.hstack(parts)), _JOINT_DIMENSIONS, power=0.3)
    return {
        "context": twins,
        "coarse": unit_rows(joint[:, :_COARSE_DIMENSIONS]),
        "company": space.company(joint),
        "prefix": space.centred(space.pooled(context, _PREFIXES, 8)),
        "suffix": by_suffix,
        "class": space.centred(space.class_mean(joint, np.ones((len(joint), 1), np.float32))),
        "paradigm": by_ending_stems,
        "alternation": by_alternation,
    }


class _Space:
    def __init__(self, lexicon: Lexicon, neighbours: Neighbours, classes: Sparse) -> None:
        self.lexicon, self.neighbours, self.classes = lexicon, neighbours, classes
        self.counts = lexicon.counts.astype(np.float32)[:, None]

    def contexts(self, near: Ids, far: Ids) -> Floats:
        """From the square roots of the shares that classes have among a word's neighbours."""
        roots = []
        for offset, neighbours in self.neighbours.items():
            classes, weight = (near, 1) if abs(offset) == 1 else (far, _FAR_WEIGHT)
            sums = self.summed(neighbours, one_hot(np.append(classes, classes.max() + 1)))
            roots.append(weight * np.sqrt(self.steadied(sums, self.counts)))
        vectors, variances = self.principal(np.hstack(roots), _DIMENSIONS, power=0.5)
        # Part of the way to whitening, so that the first few directions do not decide alone.
        return unit_rows(vectors * np.maximum(variances, 1e-6) ** -0.2)

    def company(self, vectors: Floats) -> Floats:
        """The mean vector of the words before, and of those after; a repeated pair counts less."""
        padded, sides = with_boundary(vectors), []
        for offset in (-1, 1):
            neighbours = self.neighbours[offset].sqrt()
            totals: Floats = neighbours.sum(axis=1)[:-1, None]
            sides.append(self.centred(self.steadied(self.summed(neighbours, padded), totals)))
        return unit_rows(np.hstack(sides))

    def summed(self, neighbours: Sparse, features: "Floats | Sparse") -> Floats:
        """Each word's sum over its neighbours. A rare pair adds only what is usual in its class.

        A word seen once would otherwise keep its neighbour's very features, and so name it.
        """
        hidden = rare_pairs(neighbours, self.lexicon.counts)
        times = hidden.sum(axis=1)[:-1, None]
        by_class = dense(self.classes.T @ (hidden @ features)[:-1]) / (
            self.classes.T @ times + 1e-6
        )
        sums = dense((neighbours - hidden) @ features)[:-1]
        sums += times * (self.classes @ by_class)
        return sums

    def steadied(self, sums: Floats, totals: Floats) -> Floats:
        """`sums / totals`, drawn toward what is typical of the word's classes."""
        # No word counts for more than ten tokens in its class.
        typical = self.class_mean(sums / totals, totals / (1 + totals / 10))
        typical *= _CLASS_PRIOR
        typical += sums
        typical /= totals + _CLASS_PRIOR
        return typical

    def class_mean(self, features: Floats, weights: Floats) -> Floats:
        means = (self.classes.T @ (features * weights)) / (self.classes.T @ weights + 1e-6)
        return np.asarray(self.classes @ means)

    def pooled(
        self,
        vectors: Floats,
        templates: Sequence[str],
        prior: float,
        power: float = 0.3,
        others_only: bool = False,
    ) -> Floats:
        """The mean vector of words that share the last template, backed off through the rest."""
        weights = self.counts**power
        weighted, mean = vectors * weights, np.zeros_like(vectors)
        for template in templates:
            groups = self.lexicon.groups[template]
            members = one_hot(groups).T
            sums, totals = (members @ weighted)[groups], (members @ weights)[groups]
            if others_only:
                sums, totals = sums - weighted, totals - weights
            mean = (sums + prior * mean) / (totals + prior)
        return mean

    def centred(self, vectors: Floats) -> Floats:
        weights = np.sqrt(self.counts)
        return unit_rows(vectors - (weights.T @ vectors) / weights.sum())

    def principal(self, features: Floats, dimensions: int, power: float) -> tuple[Floats, Floats]:
        """Principal components and their variances, weighting each word by a power of its count."""
        weights = self.counts**power / (self.counts**power).sum()
        features = features - weights.T @ features
        scaled = features * np.sqrt(weights)
        variances, directions = leading_eigenvectors(scaled.T @ scaled, dimensions)
        return features @ directions, variances
