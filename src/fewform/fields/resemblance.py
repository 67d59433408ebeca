"""What pretrained vectors add to a guess of the values: words resemble others of their field.

As in `values`, a score is a weighted sum of traits, and `benchmarks/tune_fields.py` fits it.
"""

from collections.abc import Callable, Iterator

import numpy as np

from fewform.chain.spans import CLOSING, GOING, OPENING
from fewform.data.arrays import Floats
from fewform.fields.examples import INSIDE, Examples
from fewform.fields.sample import Sample
from fewform.fields.values import RoleTrait, mean_cosines, weighted
from fewform.runtime.matrices import unit_rows
from fewform.words.pretrained import Ridge
from fewform.words.space import PRETRAINED

WEIGHTS = {
    "the guess without vectors": 0.55,
    "a word": 0.13,
    "mean cosine with the examples": -6.13,
    "cosine with their mean": 4.64,
    "cosine with any field's mean": -1.6,
    "edge": -0.49,
    "edge like the examples'": 3.19,
    "edge between like words": -0.78,
    "predicted share": -1.79,
    "predicted share, standardised": 0.85,
    "predicted share of any field, standardised": 0.13,
    "predicted share of no field": -1.29,
    "usual share": 0.5,
}
# With so few examples, the later dimensions are only noise.
_DIMENSIONS = 80
# Each round predicts the last one's guesses from the vectors.
_ROUNDS = 3
# From the share of the guesses' variance that vectors explain to their weight. Vectors that do not
# know the language explain less than the first figure.
_TRUST = (0.3, 0.5), (0.0, 1.0)
# Added to a word's predicted share, and to a field's share of the text, before their logs.
_FLOOR, _USUAL_FLOOR = np.float32(0.05), np.float32(0.002)
_TINY = np.float32(1e-3)


class Resemblance:
    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._vectors = unit_rows(sample.space.view(PRETRAINED)[:, :_DIMENSIONS])
        self._uses = sample.by_word.sum(axis=1).astype(np.float32)[:, None]
        self._ridge = Ridge(self._vectors, np.sqrt(self._uses[:, 0]))
        in_order = self._vectors[sample.ids]
        self._bonds = np.append(0, np.einsum("ij,ij->i", in_order[1:], in_order[:-1]))[:, None]
        self._bonds[sample.parts.bounds[:-1][np.diff(sample.parts.bounds) > 0]] = 0

    def refined(
        self, examples: Examples, first: Floats, roles_of: Callable[[Floats], Floats]
    ) -> Floats:
        """Better scores than the `first`, which have all the parts."""
        sample, scores, trust = self._sample, first, None
        fixed = weighted(sample, self.fixed_traits(examples, first), WEIGHTS)
        is_known = np.asarray(self._ridge.is_known)[sample.ids, None]
        for _ in range(_ROUNDS):
            traits, explained = self.predicted_traits(examples, roles_of(scores))
            trust = np.float32(np.interp(explained, *_TRUST)) if trust is None else trust
            change = fixed + weighted(sample, traits, WEIGHTS) - first
            scores = first + trust * is_known * change
        return scores

    def fixed_traits(self, examples: Examples, first: Floats) -> Iterator[RoleTrait]:
        ids, fields, one = self._sample.ids, self._sample.fields, np.ones((1, 1), np.float32)
        opening, going, closing = first[:, :, :fields].swapaxes(0, 1)
        for role, table in (INSIDE, going), (OPENING, opening - going), (CLOSING, closing):
            yield role, "the guess without vectors", table
        counts, shares = examples.counts[:, :, :fields], examples.shares[:, None, :fields]
        means = counts * shares / np.maximum(counts[:, [INSIDE]], 1)
        means = (means / (means.sum(axis=0) + _TINY)).swapaxes(0, 1)
        alike = [mean_cosines(self._vectors, mean) for mean in means]
        cosines = alike[INSIDE] / (np.linalg.norm(self._vectors.T @ means[INSIDE], axis=0) + _TINY)
        yield INSIDE, "a word", one
        yield INSIDE, "mean cosine with the examples", alike[INSIDE][ids]
        yield INSIDE, "cosine with their mean", cosines[ids]
        yield INSIDE, "cosine with any field's mean", cosines.max(axis=1, keepdims=True)[ids]
        for role, bonds in (OPENING, self._bonds), (CLOSING, np.roll(self._bonds, -1)):
            yield role, "edge", one
            yield role, "edge like the examples'", (alike[role] - alike[INSIDE])[ids]
            yield role, "edge between like words", bonds

    def predicted_traits(self, examples: Examples, roles: Floats) -> tuple[list[RoleTrait], float]:
        """From the other words' shares in these roles. With the variance that they explain."""
        sample, ids, fields = self._sample, self._sample.ids, self._sample.fields
        inside = roles[:, OPENING, : fields + 1] + roles[:, GOING, : fields + 1]
        shown = np.flatnonzero(examples.shown)
        inside[shown] = examples.all[shown, INSIDE]
        shares = sample.by_word @ inside / np.maximum(self._uses, 1)
        found, usual, spread, explained = self._ridge.predicted(shares)
        standardised = ((found - usual) / (np.sqrt(spread) + _TINY))[:, :fields]
        best = standardised.max(axis=1, keepdims=True)
        no_field = np.log(np.maximum(found[:, fields:], 0) + _FLOOR)
        return [
            (INSIDE, "predicted share", found[ids, :fields]),
            (INSIDE, "predicted share, standardised", standardised[ids]),
            (INSIDE, "predicted share of any field, standardised", best[ids]),
            (INSIDE, "predicted share of no field", no_field[ids]),
            (INSIDE, "usual share", np.log(usual[:, :fields] + _USUAL_FLOOR)),
        ], explained
