"""Kernel ridge regression from the example words to their labels.

    kernel(u, v) = exp(Σ weight · (likeness(u, v) - 1)) + Σ weight · likeness(u, v)

Each likeness runs up to 1: the cosine in a view, or whether two words share a shape or an affix.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.nn.network import Rows
from fewform.tag.evidence import Evidence
from fewform.words.space import PRETRAINED, WordSpace

# About an example's likeness to itself, so that one odd example is only half believed.
RIDGE = 1.1
# Solving takes cubic time, so much evidence is represented by each label's commonest words.
_MOST_EXAMPLES = 2000


class KernelWeights(NamedTuple):
    """By the name of a view or a group. A view that is not named has none."""

    views_in_the_exponent: Mapping[str, float]
    groups_in_the_exponent: Mapping[str, float]
    added: Mapping[str, float]
    """Of views, and of "shape", "classes" and "alternations"."""


# The exponent asks for likeness in all ways at once, and above all in context. The added part lets
# one shared thing count alone, which matters most with many examples, as a dictionary gives.
KERNEL_WEIGHTS = KernelWeights(
    {"context": 2, "coarse": 0.45, "company": 0.45, "prefix": 0.5, PRETRAINED: 0.6},
    {"prefix1": 0.3, "suffix1": 0.2},
    {
        "context": 0.015,
        "coarse": 0.02,
        "prefix": 0.06,
        "paradigm": 0.055,
        PRETRAINED: 0.2,
        "shape": 0.2,
        "classes": 0.05,
        "alternations": 0.1,
    },
)


class Kernel:
    """`mixing @ kernel(words, rows)` for any rows. The added part is mixed once, ahead of them."""

    def __init__(
        self, space: WordSpace, weights: KernelWeights, words: Ids, mixing: Floats | None = None
    ) -> None:
        self._space, self._weights, self._mixing = space, weights, mixing
        groups, added = space.lexicon.groups, weights.added
        self._groups = {name: groups[name][words, None] for name in weights.groups_in_the_exponent}
        shapes = groups["shape"][words, None] == np.arange(groups["shape"].max() + 1)

        def mixed(part: Floats) -> Floats:
            return part if mixing is None else mixing @ part

        self._shapes = mixed(np.float32(added["shape"]) * shapes)
        self._classes, self._alternations = (
            mixed(added[name] * table.toarray()).T.copy()
            for name, table in (
                ("classes", space.classes[words].sign()),
                ("alternations", space.lexicon.alternations[words]),
            )
        )
        # One product serves both parts, since reading the vectors is most of its cost.
        near = self._weighted(words, weights.views_in_the_exponent)
        both = np.vstack([near, mixed(self._weighted(words, added))])
        self._views, self._words = (
            both[:, : np.flatnonzero(both.any(axis=0)).max(initial=0) + 1],
            len(words),
        )

    def __call__(self, rows: Rows) -> Floats:
        space, groups = self._space, self._space.lexicon.groups
        near, added = np.vsplit(
            self._views @ space.vectors[rows, : self._views.shape[1]].T, [self._words]
        )
        near -= sum(self._weights.views_in_the_exponent.get(name, 0) for name in space.view_widths)
        for name, weight in self._weights.groups_in_the_exponent.items():
            near -= np.float32(weight) * (self._groups[name] != groups[name][rows])
        np.exp(near, out=near)
        found: Floats = near if self._mixing is None else self._mixing @ near
        found += added
        found += self._shapes[:, groups["shape"][rows]]
        found += (space.classes[rows] @ self._classes).T
        found += (space.lexicon.alternations[rows] @ self._alternations).T
        return found

    def _weighted(self, words: Ids, weights: Mapping[str, float]) -> Floats:
        widths = self._space.view_widths
        by_view = [np.float32(weights.get(name, 0)) for name in widths]
        return np.asarray(self._space.vectors[words] * np.repeat(by_view, list(widths.values())))


class Regression:
    def __init__(self, space: WordSpace, evidence: Evidence, weights: KernelWeights) -> None:
        has_label = evidence.targets > 0
        places = np.where(has_label, has_label.cumsum(axis=0), len(has_label)).min(axis=1)
        kept = np.sort(np.argsort(places, kind="stable")[:_MOST_EXAMPLES])
        self.examples, self.targets = evidence.examples[kept], evidence.targets[kept]
        self.kernel = Kernel(space, weights, self.examples)
        self.gram = self.kernel(self.examples) + RIDGE * np.eye(len(kept))
        self.coefficients = np.linalg.solve(self.gram, self.targets).T.astype(np.float32)
        """Labels × examples."""
        self.scores = Kernel(space, weights, self.examples, self.coefficients)
        """Gives labels × words."""
