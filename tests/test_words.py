"""What is counted and learnt about words."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

from fewform.data.corpus import Corpus
from fewform.data.shapes import Shape, outline, shape_of, sized_shape
from fewform.words import clusters, neighbours
from fewform.words.lexicon import INITIAL, RAISED
from fewform.words.space import WordSpace


def test_a_corpus_joins_unicode_forms_and_sorts_by_count():
    corpus = Corpus.of(iter([["b", "ca\u0300"], [], ["cà", "B"]]))
    assert (corpus.words, corpus.counts.tolist()) == (["cà", "B", "b"], [2, 1, 1])
    assert (corpus.ids.tolist(), corpus.bounds.tolist()) == ([2, 0, 0, 1], [0, 2, 4])


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1), min_size=1), st.sampled_from([1, 2]))
def test_neighbour_counts_match_plain_counting(text, distance):
    corpus = Corpus.of(text)
    boundary = len(corpus.words)
    expected = np.zeros((boundary + 1, boundary + 1))
    for words in text:
        ids = [boundary] * distance + [corpus.index[word] for word in words] + [boundary] * distance
        np.add.at(expected, (ids[:-distance], ids[distance:]), 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_TOKENS_AT_ONCE", 5)
        assert np.array_equal(neighbours.following(corpus, distance).toarray(), expected)


def test_capitals_are_read_by_their_use():
    text = ["Go to Rome .", "Maybe go on and on", "we go ON"]
    corpus = Corpus.of(map(str.split, text))
    shapes = dict(zip(corpus.words, WordSpace.of(corpus).lexicon.groups["shape"], strict=True))
    found = [shapes[word] for word in ("Go", "Rome", "Maybe", "ON", ".")]
    assert found == [Shape.LOWER, Shape.CAPITALISED, INITIAL, RAISED, Shape.PUNCTUATION]


def test_exchange_ends_where_no_move_raises_the_likelihood(monkeypatch):
    random = np.random.default_rng(0)
    steps = random.dirichlet(np.full(12, 0.5), 12)
    text = [[0] for _ in range(300)]
    for sentence in text:
        for _ in range(8):
            sentence.append(random.choice(12, p=steps[sentence[-1]]))
    corpus = Corpus.of([[f"w{word}" for word in sentence] for sentence in text])
    lexicon = WordSpace.of(corpus).lexicon
    monkeypatch.setattr(clusters, "_PASSES", 20)
    monkeypatch.setattr(clusters, "_SPELLING_WEIGHTS", {"shape": 0.0})
    (classes,) = clusters.clusterings(lexicon, neighbours.neighbours_of(corpus), [4], 0, 1)
    sentences = [corpus.ids[start:end] for start, end in pairwise(corpus.bounds)]

    def x_log_x(counts):
        return sum(count * np.log(count) for count in counts.values())

    def likelihood(classes):
        pairs = Counter(pair for ids in sentences for pair in pairwise([-1, *classes[ids], -1]))
        sizes = sum(np.log(np.arange(1, size + 1)).sum() for size in np.bincount(classes))
        return x_log_x(pairs) - 2 * x_log_x(Counter(classes[corpus.ids])) + sizes

    words = np.arange(len(classes))
    moved = [np.where(words == word, other, classes) for word in words for other in range(4)]
    assert likelihood(classes) == pytest.approx(max(map(likelihood, moved)))


def test_classes_follow_the_toy_languages_labels():
    corpus = Corpus.of(toy.text())
    lexicon = WordSpace.of(corpus).lexicon
    label_of = {word: label for label, words in toy.WORDS.items() for word in words}
    (classes,) = clusters.clusterings(lexicon, neighbours.neighbours_of(corpus), [10], 0, 1)
    pairs = Counter(zip(classes, map(label_of.get, corpus.words), strict=True))
    purest = {found: count for (found, _), count in reversed(pairs.most_common())}
    assert sum(purest.values()) / len(classes) > 0.95


def test_a_tiny_text_still_has_classes():
    text = [
        "the dog runs .",
        "a cat sees the bird .",
        "the fox eats a dog .",
        "a bird sleeps .",
    ] * 5
    space = WordSpace.of(Corpus.of(map(str.split, text)), groups=8)
    group_of = dict(zip(space.lexicon.words, space.groups, strict=True))
    assert len({group_of[word] for word in ("the", "dog", "runs", ".")}) == 4


@pytest.mark.parametrize(
    ("word", "outlined", "shape"),
    [
        ("McDonald's", "XxXx'x", Shape.CAPITALISED),
        ("U.S.", "X.X.", Shape.UPPER),
        ("A", "X", Shape.CAPITALISED),
        ("e\u0301te\u0301", "x", Shape.LOWER),
        ("हिन्दी", "x", Shape.LOWER),
        ("٣.٥٠", "9.9", Shape.NUMBER),
        ("B2b", "X9x", Shape.MIXED),
        ("...", ".", Shape.PUNCTUATION),
        ("(€)", "(€)", Shape.SYMBOL),
    ],
)
def test_a_word_has_an_outline_and_a_coarse_shape(word, outlined, shape):
    assert (outline(word), shape_of(word)) == (outlined, shape)


def test_a_sized_shape_tells_lengths_years_and_punctuation():
    wanted = {"7": "9", "2024": "1999", "4096": "9999", "12345678": "999999", "3rd": "9x"}
    wanted |= {"A4": "x9", "I": "X", "NASA": "XXX", "Bo": "Xx", "Paris": "Xxxx", "place": "xxx"}
    wanted |= {"؟": "!", "。": ".", "«": "“", "£": "$", "~": "*"}
    assert {piece: sized_shape(piece) for piece in wanted} == wanted
