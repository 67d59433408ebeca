"""Gradients against finite differences, and the optimisers against their formulas."""

import numpy as np
import pytest

from fewform.nn import adam, layers
from fewform.nn.adagrad import AdaGrad
from fewform.nn.adam import Adam
from fewform.nn.network import Features, Network

OPTIMISERS = [lambda weights: AdaGrad(weights, 0.1), lambda weights: Adam(weights, 10, 0.1, 0.5)]


def finite_differences(loss, point):
    """`loss` reads `point`, which is in double precision."""
    found = np.zeros_like(point)
    for cell in np.ndindex(point.shape):
        value = point[cell]
        point[cell] = value + 1e-6
        ahead = loss()
        point[cell] = value - 1e-6
        found[cell] = (ahead - loss()) / 2e-6
        point[cell] = value
    return found


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_rectified_affine_layers_gradients_match_finite_differences(order):
    draw = np.random.default_rng(0)
    inputs = np.asarray(draw.normal(size=(6, 3)), order=order)
    table, pulls = draw.normal(size=(4, 5)), draw.normal(size=(6, 5))

    def outputs():
        return layers.rectify(layers.affine(inputs, table))

    assert np.allclose(outputs(), np.maximum(inputs @ table[:3] + table[3], 0))
    by_sum = layers.rectifier_gradient(outputs(), pulls.copy())
    found = layers.affine_gradients(inputs, table, by_sum)
    for gradient, point in zip(found, (table, inputs), strict=True):
        assert np.allclose(gradient, finite_differences(lambda: (outputs() * pulls).sum(), point))


@pytest.mark.parametrize("size", [30, 3000])
def test_initial_weights_give_outputs_of_one_size_for_any_number_of_inputs(size):
    draw = np.random.default_rng(0)
    outputs = draw.normal(size=(200, size)) @ layers.initial_weights((size, 200), draw)
    assert outputs.var() == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize("word_features", [0, 2])
def test_the_networks_gradients_match_finite_differences(word_features):
    draw = np.random.default_rng(0)
    shapes = {"pairs": (3, 4, 6), "words": (word_features, 6), "labels": (2, 4)}
    features = {kind: draw.normal(size=shape) for kind, shape in shapes.items()}
    names = {kind: list("abc"[: len(values)]) for kind, values in features.items()}
    start = Network.untrained(names, 5, draw)
    network = Network(names, {kind: table.astype(float) for kind, table in start.weights.items()})
    pulls = draw.normal(size=(4, 6))

    def loss():
        return (network.output(network.hidden(features)) * pulls).sum()

    found = network.gradients(features, network.hidden(features), pulls)
    assert found.keys() == network.weights.keys()
    for kind, weights in network.weights.items():
        assert np.allclose(found[kind], finite_differences(loss, weights), atol=1e-5)


def test_the_fused_kernel_scores_as_the_layers_do():
    draw = np.random.default_rng(0)
    pairs, words, labels = (draw.normal(size=shape) for shape in ((3, 3000), 3000, 3))
    features = Features({"w": words}, {"l": labels}, lambda rows: {"p": pairs[:, rows]})
    names, arrays = features.arrays(slice(None))
    network = Network.untrained(names, 5, draw)
    wanted = network.output(network.hidden(arrays)).T
    assert np.allclose(network.scores(features), wanted, atol=1e-5)


def test_adam_follows_its_formula():
    draw, steps, rate, decay = np.random.default_rng(0), 30, 0.1, 0.2
    weights = draw.standard_normal((3, 4), np.float32)
    optimiser, wanted = Adam(weights, steps, rate, decay), weights.astype(float)
    first, second, mean, square = adam.MEAN_MEMORY, adam.SQUARE_MEMORY, 0, 0
    for t, slopes in enumerate(draw.normal(size=(steps, 3, 4)), 1):
        optimiser.step(slopes)
        mean = first * mean + (1 - first) * slopes
        square = second * square + (1 - second) * slopes**2
        direction = mean / (1 - first**t) / np.sqrt(square / (1 - second**t))
        wanted -= rate * min(t / 3, 1) * (1 - (t - 1) / steps) * (direction + decay * wanted)
        assert np.allclose(weights, wanted, atol=1e-5)


def test_adagrad_follows_its_formula():
    draw = np.random.default_rng(0)
    weights, slopes = np.zeros((3, 4), np.float32), draw.normal(size=(20, 3, 4))
    optimiser = AdaGrad(weights, 0.3, first_square=2.0)
    for own in slopes:
        optimiser.step(own)
    steps = 0.3 * slopes / np.sqrt(2 + (slopes**2).cumsum(axis=0))
    assert np.allclose(weights, -steps.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_given_rows_move_as_a_table_of_their_own_and_no_others_move(optimiser):
    weights, alone = np.ones((4, 2), np.float32), np.ones((2, 2), np.float32)
    some, every = optimiser(weights), optimiser(alone)
    for slopes in np.random.default_rng(0).normal(size=(5, 2, 2)):
        some.step(slopes, np.array([3, 1]))
        every.step(slopes)
    assert (weights[[3, 1]] == alone).all()
    assert (alone != 1).all()
    assert (weights[[0, 2]] == 1).all()


@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize(
    ("shape", "rows"), [((3, 2), None), ((1, 3), [0]), ((1, 2), [4]), ((1, 2), [-1])]
)
def test_slopes_that_do_not_fit_are_refused(optimiser, shape, rows):
    with pytest.raises(ValueError, match="do not fit"):
        optimiser(np.ones((4, 2), np.float32)).step(np.ones(shape), rows and np.array(rows))
