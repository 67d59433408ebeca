"""Kernel ridge regression from the example words to their labels.

    kernel(u, v) = exp(Σ weight · (likeness(u, v) - 1)) + Σ weight · likeness(u, v)

Each likeness runs up to 1: the cosine in a view, or whether two words share a shape or an affix.
"""

from collections.abc import Mapping

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.nn.network import Rows
from fewform.tag.evidence import Evidence
from fewform.words.space import PRETRAINED, WordSpace

RIDGE = 1.1

_VIEWS_IN_THE_EXPONENT = {
    "context": 2,
    "coarse": 0.45,
    "company": 0.45,
    "prefix": 0.5,
    "suffix": 0.3,
    PRETRAINED: 0.6,
}
_GROUPS_IN_THE_EXPONENT = {"shape": 0.35, "prefix1": 0.3, "suffix1": 0.2}
_VIEWS_ADDED = {
    "context": 0.015,
    "coarse": 0.02,
    "company": 0.06,
    "prefix": 0.06,
    "class": 0.04,
    "paradigm": 0.055,
    PRETRAINED: 0.2,
}
_SHAPE_ADDED, _CLASSES_ADDED, _ALTERNATIONS_ADDED = 0.2, 0.05, 0.1
# Solving takes cubic time, so much evidence is represented by each label's commonest words.
_MOST_EXAMPLES = 2000


class Kernel:
    """`mixing @ kernel(words, rows)` for any rows. The added part is mixed once, ahead of them."""

    def __init__(self, space: WordSpace, words: Ids, mixing: Floats | None = None) -> None:
        self._space, self._mixing = space, mixing
        groups = space.lexicon.groups
        self._groups = {name: groups[name][words, None] for name in _GROUPS_IN_THE_EXPONENT}
        shapes = groups["shape"][words, None] == np.arange(groups["shape"].max() + 1)
        views, self._shapes, classes, alternations = (
            part if mixing is None else mixing @ part
            for part in (
                self._weighted(words, _VIEWS_ADDED),
                np.float32(_SHAPE_ADDED) * shapes,
                _CLASSES_ADDED * space.classes[words].sign().toarray(),
                _ALTERNATIONS_ADDED * space.lexicon.alternations[words].toarray(),
            )
        )
        # One product serves both parts, since reading the vectors is most of its cost.
        both = np.vstack([self._weighted(words, _VIEWS_IN_THE_EXPONENT), views])
        self._views, self._words = (
            both[:, : np.flatnonzero(both.any(axis=0)).max(initial=0) + 1],
            len(words),
        )
        self._classes, self._alternations = classes.T.copy(), alternations.T.copy()

    def __call__(self, rows: Rows) -> Floats:
        space, groups = self._space, self._space.lexicon.groups
        near, added = np.vsplit(
            self._views @ space.vectors[rows, : self._views.shape[1]].T, [self._words]
        )
        near -= sum(_VIEWS_IN_THE_EXPONENT.get(name, 0) for name in space.view_widths)
        for name, weight in _GROUPS_IN_THE_EXPONENT.items():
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
    def __init__(self, space: WordSpace, evidence: Evidence) -> None:
        marked = evidence.targets > 0
        places = np.where(marked, marked.cumsum(axis=0), len(marked)).min(axis=1)
        kept = np.sort(np.argsort(places, kind="stable")[:_MOST_EXAMPLES])
        self.examples, self.targets = evidence.examples[kept], evidence.targets[kept]
        self.kernel = Kernel(space, self.examples)
        self.gram = self.kernel(self.examples) + RIDGE * np.eye(len(kept))
        self.coefficients = np.linalg.solve(self.gram, self.targets).T.astype(np.float32)
        """Labels × examples."""
        self.scores = Kernel(space, self.examples, self.coefficients)
        """Gives labels × words."""
