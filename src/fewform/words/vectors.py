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

# Each view is a byte a dimension a word in the saved model.
_DIMENSIONS = 32
# The first few directions tell only the large classes apart, which helps where a word is rare.
_COARSE_DIMENSIONS = 6
# A word's contexts are mixed with this many tokens' worth of its classes' contexts.
_CLASS_PRIOR = 3.5
# In a mean over words, each counts by this power of its count: a common word is better known, but
# a rare one is more typical.
COUNT_POWER = 0.3
# The words of an affix are mixed with so many words' worth of the next shorter affix's. Those of a
# stem need less, since they are few and closely related.
_AFFIX_PRIOR, _STEM_PRIOR = 8, 2
# In the joint vector, each view of a word's paradigm counts half as much as its use.
_PARADIGM_WEIGHT = 0.5
# Part of the way to whitening (-0.5), so that the first few directions do not decide alone.
_WHITENING = -0.2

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
    twins = space.centred(space.pooled(context, ["folded"], 0, power=1))
    by_suffix = space.pooled(context, _SUFFIXES)
    # Verbs' stems take verbs' endings: so describe a stem by its other endings, and an ending by
    # the stems that take it.
    by_stem_endings = space.pooled(by_suffix, _STEMS, _STEM_PRIOR, others_only=True)
    by_ending_stems = space.centred(space.pooled(by_stem_endings, _SUFFIXES))
    by_suffix = space.centred(by_suffix)
    affixes = lexicon.alternations.sign()
    by_affix = (affixes.T @ context) / (affixes.sum(axis=0)[:, None] + _AFFIX_PRIOR)
    by_alternation = space.centred(np.asarray(affixes @ by_affix))

    by_stem = space.centred(space.pooled(context, _STEMS, _STEM_PRIOR, others_only=True))
    blend = unit_rows(context + twins + by_suffix + by_alternation + by_stem)
    paradigm = np.hstack([by_ending_stems, space.centred(by_stem_endings)])
    joint, _ = space.principal(unit_rows(np.hstack([blend, _PARADIGM_WEIGHT * paradigm])))
    return {
        "context": twins,
        "coarse": unit_rows(joint[:, :_COARSE_DIMENSIONS]),
        "company": space.company(joint),
        "prefix": space.centred(space.pooled(context, _PREFIXES)),
        "suffix": by_suffix,
        "paradigm": by_ending_stems,
        "alternation": by_alternation,
    }


def partly_whitened(components: Floats, variances: Floats) -> Floats:
    return unit_rows(components * np.maximum(variances, 1e-6) ** _WHITENING)


class _Space:
    def __init__(self, lexicon: Lexicon, neighbours: Neighbours, classes: Sparse) -> None:
        self.lexicon, self.neighbours, self.classes = lexicon, neighbours, classes
        self.counts = lexicon.counts.astype(np.float32)[:, None]

    def contexts(self, near: Ids, far: Ids) -> Floats:
        """From the square roots of the shares that classes have among a word's neighbours."""
        roots = []
        for offset, neighbours in self.neighbours.items():
            classes = near if abs(offset) == 1 else far
            sums = self.summed(neighbours, one_hot(np.append(classes, classes.max() + 1)))
            roots.append(np.sqrt(self.steadied(sums, self.counts)))
        return partly_whitened(*self.principal(np.hstack(roots)))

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
        means, weights = sums / totals, np.sqrt(totals)
        typical: Floats = self.classes @ (
            (self.classes.T @ (means * weights)) / (self.classes.T @ weights + 1e-6)
        )
        typical *= _CLASS_PRIOR
        typical += sums
        typical /= totals + _CLASS_PRIOR
        return typical

    def pooled(
        self,
        vectors: Floats,
        templates: Sequence[str],
        prior: float = _AFFIX_PRIOR,
        power: float = COUNT_POWER,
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

    def principal(self, features: Floats) -> tuple[Floats, Floats]:
        """Principal components and their variances, weighting each word by its count's root."""
        weights = np.sqrt(self.counts) / np.sqrt(self.counts).sum()
        features = features - weights.T @ features
        scaled = features * np.sqrt(weights)
        variances, directions = leading_eigenvectors(scaled.T @ scaled, _DIMENSIONS)
        return features @ directions, variances
