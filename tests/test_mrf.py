"""The paper's model against enumeration and finite differences."""

from itertools import pairwise, product

import numpy as np
import pytest
import toy
from scipy import sparse
from scipy.special import logsumexp

from fewform import FieldExtractor, Tagger, load
from fewform.data.corpus import Corpus, cut
from fewform.tag.paper.likelihood import Likelihood, Weights
from fewform.tag.paper.partition import partition
from fewform.tag.paper.similarity import resemblances
from fewform.tag.settings import TaggerSettings

# Three words and two labels. Word 0 is locked to label 0, and row 3 is word 2 given label 1.
FEATURES = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]], np.float32)
ROW_WORDS = np.array([0, 1, 2, 2])
ALLOWED = np.array([[True, False], [True, True], [True, True], [False, True]])
SENTENCES = [(0, 1), (2,), (1, 0, 3, 2), (0, 1, 2, 1)]
VARIANCE = 0.5


def likelihood_with(allowed):
    ids = np.concatenate(SENTENCES).astype(np.int32)
    bounds = np.cumsum([0, *map(len, SENTENCES)])
    return Likelihood(sparse.csr_array(FEATURES), ROW_WORDS, allowed, ids, bounds, VARIANCE)


@pytest.fixture(params=[(2, 0), (2, 1), (3, 0), (3, 1)])
def weights(request):
    """With bigrams or with trigrams."""
    axes, seed = request.param
    random = np.random.default_rng(seed)
    return Weights(random.normal(size=(4, 2)), random.normal(size=(3,) * axes))


def steps_of(path, axes, boundary=2):
    labels = [*[boundary] * (axes - 1), *path, boundary]
    return [tuple(labels[i : i + axes]) for i in range(len(path) + 1)]


def log_mass(weights, rows):
    """Of all the labellings of one sentence."""
    nodes, transitions = (FEATURES @ weights.nodes)[ROW_WORDS], weights.transitions
    return logsumexp(
        [
            nodes[rows, path].sum()
            + sum(transitions[step] for step in steps_of(path, transitions.ndim))
            for path in product(range(2), repeat=len(rows))
            if ALLOWED[rows, path].all()
        ]
    )


def test_one_pass_gives_the_partition_function_of_every_length():
    random = np.random.default_rng(0)
    trigrams, any_word = random.random((4, 4, 4)), 5 * random.random(3)
    by_length = np.array([0, 2, 0, 1, 3])
    log_z, counts = 0.0, np.zeros_like(trigrams)
    for length, sentences in enumerate(by_length):
        z, own = 0.0, np.zeros_like(trigrams)
        for path in product(range(3), repeat=length):
            steps = steps_of(path, 3, boundary=3)
            mass = any_word[list(path)].prod() * np.prod([trigrams[step] for step in steps])
            z += mass
            np.add.at(own, tuple(zip(*steps, strict=True)), mass)
        log_z += sentences * np.log(z)
        counts += sentences * own / z
    found = partition(trigrams, any_word, by_length)
    assert found[0] == pytest.approx(log_z)
    assert np.allclose(found[1], counts)


def test_objective_matches_enumeration(weights):
    expected = weights.flat() @ weights.flat() / (2 * VARIANCE)
    for sentence in SENTENCES:
        as_long = product(range(3), repeat=len(sentence))
        expected += logsumexp([log_mass(weights, words) for words in as_long])
        expected -= log_mass(weights, sentence)
    assert likelihood_with(ALLOWED)(weights)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("allowed", [ALLOWED, np.tile([True, False], (4, 1))])
def test_gradient_matches_finite_differences(weights, allowed):
    """In the second case, no word can take the second label."""
    likelihood, flat, step = likelihood_with(allowed), weights.flat(), 0.01

    def value(point):
        return likelihood(weights.with_values(point))[0]

    moves = step * np.eye(len(flat))
    differences = [(value(flat + move) - value(flat - move)) / (2 * step) for move in moves]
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


def test_prototypes_that_are_kept_apart_resemble_themselves_alone():
    corpus = Corpus.of(toy.text())
    prototypes = np.array([corpus.index[word] for word in ("dog", "house", "the")], np.int32)
    found = resemblances(corpus, prototypes, TaggerSettings(dimensions=8), apart=True).toarray()
    assert found[prototypes].tolist() == np.eye(3).tolist()


ADDRESS_LIST = {
    "NUMBER": ["12", "31"],
    "STREET": ["Elm", "Oak"],
    "KIND": ["St"],
    "UNIT": ["Flat"],
    "DOOR": ["99", "400"],
    "TOWN": ["Ayr", "Hull"],
}


def addresses(count, comma=","):
    """Fields of one token. Houses have three digits too, though only such a door is listed."""
    random = np.random.default_rng(0)
    streets = ["Elm", "Oak", "Ash", "Mill", "High", "Park", "Bank", "King"]
    for _ in range(count):
        number = random.choice([12, 31, random.integers(10, 99), random.integers(100, 400)])
        record = [(str(number), "NUMBER"), (random.choice(streets), "STREET")]
        record.append((random.choice(["St", "Rd", "Ave"]), "KIND"))
        if random.random() < 0.4:
            door = random.choice([99, 400, random.integers(10, 99)])
            record += [(random.choice(["Flat", "Unit"]), "UNIT"), (str(door), "DOOR")]
        record.append((comma, record[-1][1]))
        record.append((random.choice(["Ayr", "Hull", "Bath", "York"]), "TOWN"))
        yield [str(word) for word, _ in record], [label for _, label in record]


@pytest.mark.parametrize("comma", [",", "،", "、"])
def test_fields_of_one_token_are_learnt(comma):
    records, labels = zip(*addresses(400, comma), strict=True)
    model = FieldExtractor(method="mrf").fit(records, prototypes=ADDRESS_LIST)
    assert model.score(records, labels) > 0.95


def test_a_listed_number_is_locked_and_those_written_like_it_are_not(tmp_path):
    records = [words for words, _ in addresses(400)]
    FieldExtractor(method="mrf").fit(records, prototypes=ADDRESS_LIST).save(tmp_path / "model")
    numbers = ["250", "57", "400", "99"]
    found = load(tmp_path / "model").predict([[n, "Elm", "St", ",", "Ayr"] for n in numbers])
    assert [labels[0] for labels in found] == ["NUMBER", "NUMBER", "DOOR", "DOOR"]


def test_a_listed_number_that_the_text_lacks_stands_for_its_form():
    records = [words for words, _ in addresses(400)]
    listed = ADDRESS_LIST | {"DOOR": ["99", "777"]}
    model = FieldExtractor(method="mrf", iterations=5).fit(records, prototypes=listed)
    assert model.predict([["250", "Elm", "St"]]) == [["DOOR", "STREET", "KIND"]]


def test_a_listed_mark_is_no_boundary():
    records = [words for words, _ in addresses(400)]
    listed = ADDRESS_LIST | {"TOWN": ["Ayr", ","]}
    model = FieldExtractor(method="mrf", iterations=5).fit(records, prototypes=listed)
    assert model.predict([["Elm", "St", ",", "Ayr"]]) == [["STREET", "KIND", "TOWN", "TOWN"]]


def test_labelled_sentences_give_their_spellings_a_start():
    labelled = [list(zip(*pair, strict=True)) for pair in toy.labelled(20, seed=2)]
    tagger = Tagger(method="mrf", similarity=False, iterations=1)
    assert toy.accuracy(tagger.fit(toy.text(), labeled=labelled)) > 0.9
