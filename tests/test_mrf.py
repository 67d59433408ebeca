"""The paper's model against enumeration and finite differences."""

from itertools import pairwise, product

import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from fewform import Tagger
from fewform.chain.inference import Chain, emission_table
from fewform.data.corpus import Corpus, cut
from fewform.tag.paper.mrf import Likelihood
from fewform.tag.paper.similarity import resemblances
from fewform.tag.settings import TaggerSettings

# Three words, two labels, and word 0 locked to label 0.
FEATURES = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]], np.float32)
ALLOWED = np.array([[True, False], [True, True], [True, True]])
SENTENCES = [(0, 1), (2,), (1, 0, 2, 2), (0, 1, 2)]
VARIANCE = 0.5


@pytest.fixture
def likelihood():
    ids = np.concatenate(SENTENCES).astype(np.int32)
    bounds = np.cumsum([0, *map(len, SENTENCES)])
    return Likelihood(sparse.csr_array(FEATURES), np.arange(3), ALLOWED, ids, bounds, VARIANCE)


@pytest.fixture(params=range(3))
def weights(likelihood, request):
    return np.random.default_rng(request.param).normal(0, 1, likelihood.size)


def everything(weights):
    """Every labelled sentence of up to four words, with its score and its trigrams."""
    nodes, trigrams = FEATURES @ weights[:8].reshape(4, 2), weights[8:].reshape(3, 3, 3)
    for length in range(1, 5):
        for pairs in product(product(range(3), range(2)), repeat=length):
            labels = [2, 2, *(label for _, label in pairs), 2]
            steps = [tuple(labels[i : i + 3]) for i in range(length + 1)]
            score = sum(nodes[pair] for pair in pairs) + sum(trigrams[step] for step in steps)
            yield pairs, steps, score


def enumerated(weights):
    """The negative log likelihood at the best length bias, and each labelled sentence's chance."""
    listed = list(everything(weights))
    words = [tuple(word for word, _ in pairs) for pairs, _, _ in listed]
    scores, lengths = np.array([score for *_, score in listed]), np.array(list(map(len, words)))
    allowed = np.array([all(ALLOWED[pair] for pair in pairs) for pairs, _, _ in listed])
    matches = [allowed & [other == sentence for other in words] for sentence in SENTENCES]

    def log_chances(bias):
        return scores + bias * lengths - logsumexp(scores + bias * lengths)

    best = minimize_scalar(
        lambda bias: -sum(logsumexp(log_chances(bias)[m]) for m in matches), tol=1e-12
    )
    return best.fun, np.exp(log_chances(best.x)), logsumexp(scores + best.x * (lengths - 2.5))


def test_partition_function_and_expectations_match_enumeration(likelihood, weights):
    _, chances, log_z = enumerated(weights)
    word_counts, trigram_counts = np.zeros((3, 2)), np.zeros((3, 3, 3))
    for (pairs, steps, _), chance in zip(everything(weights), chances, strict=True):
        np.add.at(word_counts, tuple(zip(*pairs, strict=True)), chance)
        np.add.at(trigram_counts, tuple(zip(*steps, strict=True)), chance)
    nodes, trigrams = likelihood.unpack(weights)
    found = likelihood.partition(Chain(trigrams), *emission_table(FEATURES @ nodes))
    assert found[0] == pytest.approx(log_z, abs=1e-4)
    assert np.allclose(found[1], word_counts, atol=1e-4)
    assert np.allclose(found[2], trigram_counts, atol=1e-4)


def test_objective_matches_enumeration(likelihood, weights):
    prior = weights @ weights / (2 * VARIANCE)
    assert likelihood(weights)[0] == pytest.approx(enumerated(weights)[0] + prior, abs=1e-4)


def test_gradient_matches_finite_differences(likelihood, weights):
    step = 0.01
    differences = [
        (likelihood(weights + move)[0] - likelihood(weights - move)[0]) / (2 * step)
        for move in step * np.eye(len(weights))
    ]
    assert np.allclose(likelihood(weights)[1], differences, atol=2e-3)


def test_words_resemble_the_prototypes_of_their_own_label():
    corpus = Corpus.of(toy.text())
    prototypes = np.array([corpus.index[word] for word in ("the", "dog", "saw", "big")], np.int32)
    found = resemblances(corpus, prototypes, TaggerSettings(dimensions=8, nearest=1)).toarray()
    rows = [corpus.index[word] for word in ("every", "house", "liked", "old")]
    assert found[rows].tolist() == np.eye(4).tolist()


@pytest.mark.parametrize("similarity", [False, True])
def test_prototypes_teach_the_toy_language(similarity):
    tagger = Tagger(method="mrf", similarity=similarity, iterations=40)
    assert toy.accuracy(tagger.fit(toy.text(), prototypes=toy.PROTOTYPES)) > 0.9


def test_extra_text_ties_its_words_to_prototypes():
    extra = [
        ["the", "zug", noun, "saw", "a", "zug", noun, "."] for noun in toy.WORDS["NOUN"][:9]
    ] + toy.text(2000)
    tagger = Tagger(method="mrf", iterations=40, dimensions=10)
    tagger.fit(toy.text(), prototypes=toy.PROTOTYPES, extra_text=extra)
    scores = tagger.model_.word_scores[tagger.model_.words.index("zug")]
    assert tagger.labels_[scores.argmax()] == "ADJ"


def test_sentences_over_the_cap_are_cut():
    bounds = cut(np.array([0, 3, 13, 17]), 4)
    assert [end - start for start, end in pairwise(bounds)] == [3, 4, 4, 2, 4]
