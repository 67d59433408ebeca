"""Fitting and writing the small networks that ship with fewform."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from fewform.nn.adam import Adam
from fewform.nn.network import Network

# Features, and a function from the network's scores to the gradient of the loss in them.
Batch = tuple[dict, Callable[[np.ndarray], np.ndarray]]


def fit_network(
    names: dict,
    units: int,
    steps: int,
    batch: Callable[[int], Batch],
    random: np.random.Generator,
    top_rate: float = 0.01,
    decay: float = 0.1,
) -> Network:
    network = Network.untrained(names, units, random)
    optimisers = {
        kind: Adam(np.atleast_2d(weights), steps, top_rate, decay)
        for kind, weights in network.weights.items()
    }
    for step in range(steps):
        features, slopes_of = batch(step)
        hidden = network.hidden(features)
        slopes = slopes_of(network.output(hidden))
        for kind, gradient in network.gradients(features, hidden, slopes).items():
            optimisers[kind].step(np.atleast_2d(gradient))
    return network


def write(networks: list[Network], path: Path) -> None:
    written = json.dumps([network.to_json() for network in networks], indent=1)
    # One line for each feature.
    path.write_text(re.sub(r"\s+(?=-?\d|\])(?<![a-z] )", "", written) + "\n", "utf-8")
