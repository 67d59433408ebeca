"""The small network that weighs features into a score for each word and label.

It has the same weights for every word, label and language, and sees no word or label by name.
The scripts `benchmarks/tune_*.py` fit them.
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.nn.layers import initial_weights, linear, linear_gradient, rectifier_gradient, rectify
from fewform.runtime.jit import kernel
from fewform.runtime.parallel import ordered_map

Rows = slice | Ids

# A block is one task for a thread, and bounds the memory that its features take.
_PAIRS_IN_A_BLOCK = 20_000
# A tile's features stay in the processor's cache while all the units read them.
_WORDS_IN_A_TILE = 384


@dataclass(frozen=True)
class Features:
    """Named numbers about words, about labels, and about each word with each label."""

    words: dict[str, Floats]
    labels: dict[str, Floats]
    pairs: Callable[[Rows], dict[str, Floats]]
    """Labels × the words asked for. All the words at once would take too much memory."""

    def arrays(self, rows: Rows) -> tuple[dict[str, list[str]], dict[str, Floats]]:
        """For each kind of feature, its names, and its values stacked along a first axis."""
        kinds = {
            "pairs": self.pairs(rows),
            "words": {name: values[rows] for name, values in self.words.items()},
            "labels": self.labels,
        }
        names = {kind: list(features) for kind, features in kinds.items()}
        return names, {
            kind: np.array(list(features.values()), np.float32) for kind, features in kinds.items()
        }


@dataclass(frozen=True)
class Network:
    """One hidden layer, whose units are rectified but for the first."""

    names: dict[str, list[str]]
    weights: dict[str, Floats]
    """For each kind of feature, features × units; and "output", one for each unit."""

    @classmethod
    def untrained(
        cls, names: dict[str, list[str]], units: int, random: np.random.Generator
    ) -> "Network":
        weights = {kind: initial_weights((len(own), units), random) for kind, own in names.items()}
        weights["output"] = initial_weights((units,), random)
        # So it starts close to a linear model.
        weights["output"][0] = 1
        return cls(names, weights)

    def hidden(self, features: dict[str, Floats]) -> Floats:
        """Units × labels × words."""
        by_kind = {
            kind: linear(_as_rows(values), self.weights[kind]).T
            for kind, values in features.items()
        }
        sums = by_kind["pairs"].reshape(-1, *features["pairs"].shape[1:])
        sums += by_kind["words"][:, None, :]
        sums += by_kind["labels"][:, :, None]
        rectify(sums[1:])
        return sums

    def output(self, hidden: Floats) -> Floats:
        """Labels × words."""
        return linear(_as_rows(hidden), self.weights["output"]).reshape(hidden.shape[1:])

    def gradients(
        self, features: dict[str, Floats], hidden: Floats, slopes: Floats
    ) -> dict[str, Floats]:
        """In the weights, from the slopes in `output(hidden)`."""
        by_sum = self.weights["output"][:, None, None] * slopes.astype(np.float32)
        rectifier_gradient(hidden[1:], by_sum[1:])
        by_kind = {"pairs": by_sum, "words": by_sum.sum(axis=1), "labels": by_sum.sum(axis=2)}
        found = {
            kind: linear_gradient(_as_rows(features[kind]), _as_rows(own))
            for kind, own in by_kind.items()
        }
        return found | {"output": linear_gradient(_as_rows(hidden), slopes.ravel())}

    def scores(self, features: Features, workers: int | None = 1) -> Floats:
        """Words × labels of log odds: `output(hidden(...))`, without keeping the units."""

        def score(rows: slice) -> Floats:
            names, arrays = features.arrays(rows)
            assert names == self.names, "the features have changed: fit the networks again"
            by_word, by_label = (
                self.weights[kind].T @ arrays[kind] for kind in ("words", "labels")
            )
            pairs, output = arrays["pairs"], self.weights["output"]
            found = np.zeros(pairs.shape[1:], np.float32)
            _score(
                pairs, (0,) * len(pairs), self.weights["pairs"], by_word, by_label, output, found
            )
            return found.T

        words, labels = (
            len(next(iter(kind.values()))) for kind in (features.words, features.labels)
        )
        blocks = _blocks(words, _PAIRS_IN_A_BLOCK // max(labels, 8))
        return np.ascontiguousarray(np.vstack(list(ordered_map(score, blocks, workers))))

    def to_json(self) -> dict[str, Any]:
        rounded = {
            kind: array.astype(float).round(3).tolist() for kind, array in self.weights.items()
        }
        named = {
            kind: dict(zip(names, rounded[kind], strict=True)) for kind, names in self.names.items()
        }
        return rounded | named

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Network":
        names = {kind: list(rows) for kind, rows in stored.items() if kind != "output"}
        shape = -1, len(stored["output"])
        weights = {k: np.array(list(stored[k].values()), np.float32).reshape(shape) for k in names}
        return cls(names, weights | {"output": np.array(stored["output"], np.float32)})


@kernel
def _score(
    pairs: Floats,
    one_for_each_feature: tuple[int, ...],
    weights: Floats,
    by_word: Floats,
    by_label: Floats,
    output: Floats,
    scores: Floats,
) -> None:
    """A tuple's length is known when compiling, so the loop over features unrolls."""
    labels, words = scores.shape
    for first in range(0, words, _WORDS_IN_A_TILE):
        # Unsigned indices need no test for being negative.
        tile = np.uint64(first), np.uint64(min(first + _WORDS_IN_A_TILE, words))
        for label in range(labels):
            for unit in range(len(output)):
                floor = np.float32(0 if unit else -np.inf)
                start, weight = by_label[unit, label], output[unit]
                for word in range(*tile):
                    total = start + by_word[unit, word]
                    for feature in range(len(one_for_each_feature)):
                        total += weights[feature, unit] * pairs[feature, label, word]
                    scores[label, word] += weight * (total if total > floor else floor)


@cache
def fitted_networks(package: str) -> list[Network]:
    """The network of each round."""
    stored = json.loads((files(f"fewform.{package}") / "networks.json").read_text("utf-8"))
    return list(map(Network.from_json, stored))


def _as_rows(stacked: Floats) -> Floats:
    """A view with a column for each entry of the first axis."""
    return stacked.reshape(len(stacked), math.prod(stacked.shape[1:])).T


def _blocks(total: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, total, size))
