"""Fitting and writing the small networks that ship with fewform."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fewform.nn.network import Network

# Features, and a function from the network's scores to the gradient of the loss in them.
Batch = tuple[dict, Callable[[np.ndarray], np.ndarray]]


def gradients(network: Network, features: dict, slope: Callable) -> dict[str, np.ndarray]:
    hidden = network.hidden(features)
    by_score = slope(network.output(hidden))
    active = hidden > 0
    active[0] = True
    by_sum, output = active * by_score, network.weights["output"]
    flat = (len(hidden), -1)
    return {
        "output": hidden.reshape(flat) @ by_score.ravel(),
        "pairs": features["pairs"].reshape(len(features["pairs"]), -1)
        @ by_sum.reshape(flat).T
        * output,
        "words": features["words"] @ by_sum.sum(axis=1).T * output,
        "labels": features["labels"] @ by_sum.sum(axis=2).T * output,
    }


def fit_network(
    names: dict,
    units: int,
    steps: int,
    batch: Callable[[int], Batch],
    random: np.random.Generator,
    top_rate: float = 0.01,
    decay: float = 0.1,
) -> Network:
    """AdamW, with a rate that rises for a tenth of the steps and then falls to nothing."""
    shapes = {kind: (len(listed), units) for kind, listed in names.items()} | {"output": (units,)}
    weights = {
        kind: random.normal(0, 0.5 / np.sqrt(max(shape[0], 1)), shape).astype(np.float32)
        for kind, shape in shapes.items()
    }
    weights["output"][0] = 1
    network = Network(names, weights)
    means, squares = ({kind: np.zeros_like(w) for kind, w in weights.items()} for _ in range(2))
    for step in range(1, steps + 1):
        done = step / steps
        rate = top_rate * min(10 * done, 1) * (1 + np.cos(np.pi * done)) / 2
        for kind, gradient in gradients(network, *batch(step - 1)).items():
            means[kind] += 0.1 * (gradient - means[kind])
            squares[kind] += 0.005 * (gradient**2 - squares[kind])
            spread = np.sqrt(squares[kind] / (1 - 0.995**step)) + 1e-8
            weights[kind] -= rate * (means[kind] / spread + decay * weights[kind])
    return network


def write(networks: list[Network], path: Path) -> None:
    written = json.dumps([network.to_json() for network in networks], indent=1)
    # One line for each feature.
    path.write_text(re.sub(r"\s+(?=-?\d|\])(?<![a-z] )", "", written) + "\n", "utf-8")
