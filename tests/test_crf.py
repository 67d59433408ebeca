"""The CRF against enumeration and finite differences, and what it can learn."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform.chain.crf import NO_FEATURE, Crf, Schedule, Tokens, train

SPARSE, DENSE = 6, 2
problems = given(
    labels=st.sampled_from([1, 2, 3, 9]),
    lengths=st.lists(st.integers(0, 3), min_size=1, max_size=3).filter(any),
    labelled=st.sampled_from(["all", "some"]),
    seed=st.integers(0, 2**16),
)


def problem(labels, lengths, labelled, seed):
    """Some labels and transitions are forbidden, but never those of one path, which is allowed."""
    random, size = np.random.default_rng(seed), sum(lengths)
    bounds, path = np.cumsum([0, *lengths]), random.integers(labels, size=size)
    is_on_path = path[:, None] == np.arange(labels)
    transitions = random.normal(size=(labels + 1,) * 2)
    is_forbidden = random.random(transitions.shape) < 0.3
    for start, end in pairwise(bounds):
        for step in pairwise([labels, *path[start:end], labels]):
            is_forbidden[step] = False
    transitions[is_forbidden] = -np.inf
    offsets = random.normal(size=(size, labels)).astype(np.float32)
    offsets[~is_on_path & (random.random(offsets.shape) < 0.2)] = -np.inf
    sparse = random.integers(NO_FEATURE, SPARSE, (size, 3), np.int32)
    tokens = Tokens(sparse, random.normal(size=(size, DENSE)).astype(np.float32), offsets, bounds)
    crf = Crf.of(*(random.normal(0, 0.7, (n, labels)) for n in (SPARSE, DENSE)), transitions)
    return crf, tokens, is_on_path | (labelled == "some") & (random.random(offsets.shape) < 0.5)


def paths(crf, tokens):
    """For each sequence, each path's rows, labels and score, in double precision."""
    scores = tokens.offsets + tokens.dense.astype(float) @ crf.dense
    for row, features in enumerate(tokens.sparse):
        scores[row] += crf.sparse[features[features != NO_FEATURE], : crf.labels].sum(axis=0)
    for start, end in pairwise(tokens.bounds):
        rows, found = np.arange(start, end), {}
        for path in product(range(crf.labels), repeat=end - start):
            steps = pairwise([crf.labels, *path, crf.labels])
            found[path] = scores[rows, list(path)].sum() + sum(crf.transitions[s] for s in steps)
        yield rows, found


def loss(crf, tokens, allowed):
    total = 0.0
    for rows, found in paths(crf, tokens):
        held = [score for path, score in found.items() if allowed[rows, list(path)].all()]
        total += np.logaddexp.reduce(list(found.values())) - np.logaddexp.reduce(held)
    return total


@problems
def test_marginals_the_best_path_and_the_loss_match_enumeration(labels, lengths, labelled, seed):
    crf, tokens, allowed = problem(labels, lengths, labelled, seed)
    marginals, best = np.zeros(allowed.shape), []
    for rows, found in paths(crf, tokens):
        log_z = np.logaddexp.reduce(list(found.values()))
        for path, score in found.items():
            marginals[rows, list(path)] += np.exp(score - log_z)
        best += max(found, key=found.get)
    assert np.allclose(crf.marginals(tokens), marginals, atol=1e-5)
    assert crf.best_path(tokens).tolist() == best
    assert crf.gradient(tokens, allowed).loss == pytest.approx(loss(crf, tokens, allowed), abs=1e-4)


@problems
def test_the_gradient_matches_finite_differences(labels, lengths, labelled, seed):
    crf, tokens, allowed = problem(labels, lengths, labelled, seed)
    found, random = crf.gradient(tokens, allowed), np.random.default_rng(seed)
    sparse = np.zeros(crf.sparse.shape)
    sparse[found.features] = found.sparse
    assert not sparse[:, labels:].any()
    for name, slopes in zip(Crf._fields, (sparse, found.dense, found.transitions), strict=True):
        table, step = getattr(crf, name).astype(float), 1e-5 * random.normal(size=slopes.shape)
        up, down = (loss(crf._replace(**{name: table + s}), tokens, allowed) for s in (step, -step))
        assert np.sum(slopes * step) == pytest.approx((up - down) / 2, abs=1e-8)


def sequences(labels, starts):
    """Each label has its own feature, but only every other token shows it. The rest count on."""
    path = ((starts[:, None] + np.arange(4)) % labels).ravel()
    sparse = np.where(np.arange(len(path)) % 2, NO_FEATURE, path).astype(np.int32)[:, None]
    nothing = np.zeros((len(path), labels), np.float32)
    return Tokens(sparse, nothing[:, :0], nothing, np.arange(0, len(path) + 1, 4)), path


def learnt(labels, count, labelled=1.0, transitions=None):
    random = np.random.default_rng(0)

    def one_pass():
        for starts in random.permutation(count).reshape(-1, 100):
            tokens, path = sequences(labels, starts)
            is_free = random.random((len(path), 1)) >= labelled
            yield tokens, is_free | (path[:, None] == np.arange(labels))

    transitions = np.zeros((labels + 1,) * 2) if transitions is None else transitions
    crf = train(Crf.untrained(labels, 0, transitions), one_pass, Schedule(4, 4, 0, 4, 0), random)
    return crf, *sequences(labels, random.integers(labels, size=40))


@pytest.mark.parametrize(("labels", "count", "labelled"), [(7, 500, 0.3), (1000, 1000, 1.0)])
def test_it_learns_from_partial_labels_and_with_a_thousand(labels, count, labelled):
    crf, tokens, path = learnt(labels, count, labelled)
    assert np.mean(crf.best_path(tokens) == path) > 0.95
    assert np.mean(crf.marginals(tokens).argmax(axis=1) == path) > 0.95


def test_a_forbidden_transition_stays_forbidden():
    transitions = np.zeros((4, 4))
    transitions[0, 2] = -np.inf
    crf, tokens, _ = learnt(3, 200, transitions=transitions)
    tokens.offsets[0, 0] = tokens.offsets[1, 2] = 15
    assert crf.transitions[0, 2] == -np.inf
    assert crf.best_path(tokens)[:2].tolist() != [0, 2]
    marginals = crf.marginals(tokens)
    assert marginals[0, 0] + marginals[1, 2] <= 1.0001


def test_labels_that_the_constraints_forbid_and_false_features_are_refused():
    crf = Crf.untrained(1, 0, np.array([[-np.inf, 0, 0], [0, 0, 0], [0, 0, 0]]))
    zeros = np.zeros((3, 2), np.float32)
    tokens = Tokens(np.zeros((3, 1), np.int32), zeros[:, :0], zeros, np.array([0, 3]))
    for last in False, True:
        with pytest.raises(ValueError, match="without a path"):
            crf.gradient(tokens, np.array([[True, False], [True, False], [True, last]]))
    with pytest.raises(ValueError, match="without a path"):
        crf.best_path(tokens._replace(offsets=zeros - [0, np.inf]))
    for feature in 1, -2:
        with pytest.raises(ValueError, match="no weights"):
            crf.marginals(tokens._replace(sparse=np.full((3, 1), feature, np.int32)))
