"""The chain over spans, and its CRF."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform.chain import span_crf
from fewform.chain.crf import Tokens
from fewform.chain.spans import (
    CLOSING,
    GOING,
    OPENING,
    best_spans,
    expected,
    likeliest_runs,
    width_for,
)


def segmentations(length, labels, first=0):
    """Each is a list of (first, end, label)."""
    if first == length:
        yield []
    for end, label in product(range(first + 1, length + 1), range(labels)):
        for rest in segmentations(length, labels, end):
            yield [(first, end, label), *rest]


def enumerated(scores, transitions):
    """Z, the roles, the transitions' counts, and each span's chance."""
    labels, total, chances = len(transitions) - 1, 0.0, {}
    roles, moves = np.zeros(scores.shape), np.zeros(transitions.shape)
    for spans in segmentations(len(scores), labels):
        used, steps = np.zeros(scores.shape, bool), np.zeros(transitions.shape)
        for first, end, label in spans:
            used[first, OPENING, label] = used[end - 1, CLOSING, label] = True
            used[first + 1 : end, GOING, label] = True
        path = [labels, *(label for *_, label in spans), labels]
        np.add.at(steps, (path[:-1], path[1:]), 1)
        weight = np.exp(scores[used].sum(dtype=float) + np.sum(steps * transitions))
        total, roles, moves = total + weight, roles + weight * used, moves + weight * steps
        for span in spans:
            chances[span] = chances.get(span, 0) + weight
    return total, roles / total, moves / total, {k: v / total for k, v in chances.items()}


def drawn(labels, length, seed):
    draw = np.random.default_rng(seed)
    scores = draw.normal(0, 1.5, (length, 3, width_for(labels))).astype(np.float32)
    scores[:, GOING, labels - 1] = -np.inf
    return scores, draw.normal(size=(labels + 1, labels + 1)).astype(np.float32)


@given(labels=st.sampled_from([1, 2, 3, 9]), length=st.integers(1, 3), seed=st.integers(0, 999))
def test_the_kernel_matches_enumeration(labels, length, seed):
    scores, transitions = drawn(labels, length, seed)
    total, roles, moves, _ = enumerated(scores, transitions)
    # The same sequence twice, with an empty one between.
    bounds = np.array([0, length, length, 2 * length])
    found = expected(np.vstack([scores, scores]), transitions, bounds)
    assert found.log_z == pytest.approx(2 * np.log(total), abs=1e-3)
    assert np.allclose(found.roles, np.vstack([roles, roles]), atol=1e-4)
    assert np.allclose(found.transitions, 2 * moves, atol=1e-3)


@given(length=st.integers(1, 4), seed=st.integers(0, 999))
def test_the_best_spans_have_their_chances_and_the_most_gain(length, seed):
    scores, transitions = drawn(3, length, seed)
    chances, bounds = enumerated(scores, transitions)[3], np.array([0, length])
    roles = expected(scores, transitions, bounds).roles
    best = best_spans(roles, bounds, 2, 0.2)
    for found in best, likeliest_runs(roles, bounds, 2):
        for *span, chance in zip(*found, strict=True):
            assert chance == pytest.approx(chances[tuple(span)], abs=1e-3)
    most = max(
        sum(chances[span] - 0.2 for span in spans if span[2] < 2)
        for spans in segmentations(length, 3)
    )
    assert np.sum(best.chances - 0.2) == pytest.approx(most, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_wild_scores_on_a_long_sequence_still_give_chances(seed):
    scores, transitions = drawn(5, 3000, seed)
    roles = expected(30 * scores, 10 * transitions, np.array([0, 3000])).roles
    assert np.allclose(roles[:, :CLOSING].sum(axis=(1, 2)), 1, atol=1e-2)


def test_the_gradient_matches_finite_differences():
    draw, labels, bounds = np.random.default_rng(0), 3, np.array([0, 3, 5])
    crf, offsets = span_crf.untrained(4, 2, labels), drawn(labels, 5, 1)[0]
    for table in crf:
        table += draw.normal(0, 0.3, table.shape).astype(np.float32)
    dense = draw.normal(size=(5, 2)).astype(np.float32)
    tokens = Tokens(draw.integers(4, size=(5, 2), dtype=np.int32), dense, offsets, bounds)
    wanted = expected(*drawn(labels, 5, 2), bounds).roles
    found, sparse = span_crf.gradient(crf, tokens, wanted), np.zeros_like(crf.sparse)
    sparse[found.features] = found.sparse
    for table, slopes in zip(crf, (sparse, found.dense, found.transitions), strict=True):
        for cell in np.ndindex(table.shape):
            losses = []
            for step in 0.01, -0.01:
                table[cell] += step
                losses.append(span_crf.gradient(crf, tokens, wanted).loss)
                table[cell] -= step
            assert slopes[cell] == pytest.approx((losses[0] - losses[1]) / 0.02, abs=5e-3)
