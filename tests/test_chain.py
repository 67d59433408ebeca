"""The chain kernels against exhaustive enumeration."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform.chain.inference import Chain, emission_table


def enumerate_paths(scores, transitions):
    """One sequence's log Z, posteriors and expected transition counts, path by path."""
    length, labels = scores.shape
    order = transitions.ndim - 1
    z, posteriors, counts = 0.0, np.zeros(scores.shape), np.zeros(transitions.shape)
    for path in product(range(labels), repeat=length):
        padded = (labels,) * order + path + (labels,)
        steps = [padded[i : i + order + 1] for i in range(length + 1)]
        weight = np.exp(scores[range(length), path].sum() + sum(transitions[s] for s in steps))
        z += weight
        posteriors[range(length), path] += weight
        for step in steps:
            counts[step] += weight
    return np.log(z), posteriors / z, counts / z


@given(
    order=st.sampled_from([1, 2]),
    labels=st.sampled_from([1, 2, 3, 7, 8]),
    lengths=st.lists(st.integers(0, 4), min_size=1, max_size=3),
    seed=st.integers(0, 2**16),
)
def test_marginals_match_enumeration(order, labels, lengths, seed):
    random = np.random.default_rng(seed)
    scores = random.normal(0, 2, (5, labels))
    scores[(random.random(scores.shape) < 0.4) & (scores < scores.max(1, keepdims=True))] = -np.inf
    transitions = random.normal(0, 2, (labels + 1,) * (order + 1))
    ids = random.integers(5, size=sum(lengths), dtype=np.int32)
    bounds = np.cumsum([0, *lengths])
    weights = random.random(len(lengths), np.float32)
    table, offsets = emission_table(scores)

    found = Chain(transitions).marginals(table, ids, bounds, weights=weights)

    counts = np.zeros(transitions.shape)
    for s, (start, end) in enumerate(pairwise(bounds)):
        log_z, posteriors, own_counts = enumerate_paths(scores[ids[start:end]], transitions)
        weight = weights[s]
        assert found.log_z[s] + offsets[ids[start:end]].sum() == pytest.approx(log_z, abs=1e-4)
        assert np.allclose(found.posteriors[start:end, :labels], weight * posteriors, atol=1e-5)
        counts += weight * own_counts
    assert np.allclose(found.transition_counts, counts, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_a_long_sequence_with_extreme_scores_stays_finite(order):
    random = np.random.default_rng(0)
    table, _ = emission_table(random.normal(0, 60, (50, 5)))
    ids = random.integers(50, size=5000, dtype=np.int32)
    chain = Chain(random.normal(0, 60, (6,) * (order + 1)))
    found = chain.marginals(table, ids, np.array([0, 5000]))
    assert np.isfinite(found.log_z).all()
    assert np.allclose(found.posteriors.sum(axis=1), 1, atol=1e-3)


@pytest.mark.parametrize("order", [1, 2])
def test_posteriors_add_up_in_the_rows_given(order):
    random = np.random.default_rng(1)
    table, _ = emission_table(random.normal(size=(3, 4)))
    ids, bounds = np.array([0, 1, 0, 2, 0], np.int32), np.array([0, 2, 5])
    chain = Chain(random.normal(size=(5,) * (order + 1)))
    by_token = chain.marginals(table, ids, bounds).posteriors
    by_word = chain.marginals(table, ids, bounds, rows=ids).posteriors
    assert np.allclose(by_word[0], by_token[[0, 2, 4]].sum(axis=0))
    labels, confidences = chain.decode(table, ids, bounds)
    assert labels.tolist() == by_token.argmax(axis=1).tolist()
    assert np.allclose(confidences, by_token.max(axis=1), atol=1e-4)


@pytest.mark.parametrize(
    ("ids", "bounds"), [([0, 3], [0, 2]), ([0, -1], [0, 2]), ([0, 1], [0, 3]), ([0], [0, 2, 1])]
)
def test_indices_out_of_range_never_reach_a_kernel(ids, bounds):
    table, _ = emission_table(np.zeros((3, 2)))
    with pytest.raises(ValueError, match="token"):
        Chain(np.zeros((3, 3))).marginals(table, np.array(ids, np.int32), np.array(bounds))
