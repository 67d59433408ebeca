"""Kernel ridge regression from the prototypes to their labels.

    kernel(u, v) = exp(Σ weight · (likeness(u, v) - 1)) + Σ weight · likeness(u, v)

Each likeness runs up to 1: the cosine in a view, or whether two words share a shape or an affix.
"""

from collections.abc import Mapping

import numpy as np

from fewform.data.arrays import Floats
from fewform.learn.space import WordSpace
from fewform.tag.evidence import Evidence
from fewform.tag.network import Rows

_IN_THE_EXPONENT = {
    "context": 2.0,
    "coarse": 0.45,
    "company": 0.45,
    "prefix": 0.5,
    "suffix": 0.3,
    "shape": 0.35,
    "prefix1": 0.3,
    "suffix1": 0.2,
}
_ADDED = {
    "context": 0.015,
    "coarse": 0.02,
    "company": 0.06,
    "prefix": 0.06,
    "class": 0.04,
    "paradigm": 0.055,
    "shape": 0.2,
    "classes": 0.05,
    "alternations": 0.1,
}
_RIDGE = 1.1
# Solving takes cubic time, so a long list is represented by each label's commonest words.
_MOST_EXAMPLES = 2000


class Regression:
    def __init__(self, space: WordSpace, evidence: Evidence) -> None:
        self.space = space
        marked = evidence.example_labels
        kept = (marked & (marked.cumsum(axis=0) <= _MOST_EXAMPLES // marked.shape[1])).any(axis=1)
        self.examples = evidence.examples[kept]
        self.targets = (marked[kept] / marked[kept].sum(axis=1, keepdims=True)).astype(np.float32)
        """Examples × labels."""
        self._sparse = {
            "classes": (space.classes, space.classes[self.examples].sign().toarray().T.copy()),
            "alternations": (
                space.lexicon.alternations,
                space.lexicon.alternations[self.examples].toarray().T.copy(),
            ),
        }
        gram = self.kernel(self.likenesses(self.examples)) + _RIDGE * np.eye(len(self.examples))
        self.coefficients = np.linalg.solve(gram, self.targets).T.astype(np.float32)
        """Labels × examples."""

    def likenesses(self, rows: Rows) -> dict[str, Floats]:
        """Examples × words, for each likeness of the kernel and for being twins ("folded")."""
        found = {}
        for name in {**_IN_THE_EXPONENT, **_ADDED, "folded": 0}:
            if name in self._sparse:
                matrix, examples = self._sparse[name]
                found[name] = (matrix[rows] @ examples).T
            elif name in self.space.views:
                view = self.space.views[name]
                found[name] = view[self.examples] @ view[rows].T
            else:
                groups = self.space.lexicon.groups[name]
                found[name] = (groups[self.examples, None] == groups[rows]).astype(np.float32)
        return found

    @staticmethod
    def kernel(likenesses: Mapping[str, Floats]) -> Floats:
        exponent, added = (
            sum(weight * likenesses[name] for name, weight in weights.items())
            for weights in (_IN_THE_EXPONENT, _ADDED)
        )
        return np.asarray(np.exp(exponent - sum(_IN_THE_EXPONENT.values())) + added)
