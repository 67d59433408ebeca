"""The layers that all networks are made of, each with its gradient.

The last axis of an input runs over its features. A gradient takes the slopes of the loss in the
layer's outputs.
"""

import numpy as np

from fewform.data.arrays import Floats


def initial_weights(shape: tuple[int, ...], random: np.random.Generator) -> Floats:
    """Scaled by the number of inputs, so that outputs start a little smaller than inputs."""
    spread = (2 * max(shape[0], 1)) ** -0.5
    return random.standard_normal(shape, np.float32) * np.float32(spread)


def linear(inputs: Floats, weights: Floats) -> Floats:
    """Rows × outputs, laid out in memory as the inputs are, so that a long axis stays innermost."""
    return (weights.T @ inputs.T).T if inputs.flags.f_contiguous else inputs @ weights


def linear_gradient(inputs: Floats, slopes: Floats) -> Floats:
    """In the weights. That in the inputs is `linear(slopes, weights.T)`."""
    return inputs.T @ slopes


def affine(inputs: Floats, table: Floats) -> Floats:
    """The table's last row is the bias."""
    outputs = linear(inputs, table[:-1])
    outputs += table[-1]
    return outputs


def affine_gradients(inputs: Floats, table: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """In the table, and in the inputs."""
    by_bias = np.ones(len(slopes), np.float32) @ slopes
    return np.vstack([linear_gradient(inputs, slopes), by_bias]), linear(slopes, table[:-1].T)


def rectify(sums: Floats) -> Floats:
    """In place."""
    return np.maximum(sums, 0, out=sums)


def rectifier_gradient(outputs: Floats, slopes: Floats) -> Floats:
    """In the sums. It overwrites `slopes`."""
    slopes *= outputs > 0
    return slopes
