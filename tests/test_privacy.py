"""People share models, so a model tells neither contact details nor which rare words met."""

import pickle
import random
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
import toy
import toys

import fewform as library
from fewform import BilingualTagger, FieldExtractor, Parser, Segmenter, Tagger, Tree
from fewform.data.privacy import masked
from fewform.words import features

DETAILS = [
    "quux.w@jxqz.org",
    "https://jxqz.com/quux",
    "www.jxqz.de",
    "@quuxly",
    "+1-555-867-5309",
    "tel8675309",
]
pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def trained(kind, method):
    said = [["the", detail, "saw", "a", "dog", "."] for detail in DETAILS]
    tagged = [
        list(zip(s, ["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"], strict=True)) for s in said
    ]
    steps = {"iterations": 3} if method == "mrf" else {}
    if kind == "tagger":
        model = Tagger(method=method, **steps)
        return model.fit([*toy.text(200), *said], prototypes=toy.PROTOTYPES, labeled=tagged)
    if kind == "fields":
        records = [*(words for words, _ in toys.records(60)), *said]
        labelled = [[("call", "PHONE"), (detail, "PHONE")] for detail in DETAILS]
        model = FieldExtractor(method=method, **steps)
        return model.fit(records, prototypes=toys.FIELDS, labeled=labelled)
    if kind == "segmenter":
        return Segmenter().fit([*toys.analyses(50), *DETAILS])
    if kind == "bilingual":
        source, target, _ = zip(*toys.translations(100), strict=True)
        target, more = [[w for w, _ in s] for s in target], {} if steps else {"extra_text": said}
        model = BilingualTagger(method=method, **steps)
        return model.fit([*source, *tagged], [*target, *said], **more)
    trees = [Tree(words, ["DT", "NN", "VB", "DT", "NN", "."], []) for words in said]
    return Parser(method=method).fit([*toys.trees(60), *trees], extra_text=said * 3)


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *(("tagger", method) for method in ("spread", "mrf", "hmm")),
        *(("fields", method) for method in ("runs", "mrf")),
        *(("bilingual", method) for method in ("projection", "mrf")),
        ("segmenter", "lattice"),
        ("parser", "pcfg"),
    ],
)
def test_no_rare_contact_detail_is_saved_or_pickled(kind, method, tmp_path):
    (model := trained(kind, method)).save(tmp_path / "m")
    for content in (tmp_path / "m").read_bytes(), pickle.dumps(model):
        assert [part for part in (b"quux", b"jxqz", b"8675", b"5309") if part in content] == []


def test_a_listed_detail_is_kept_and_new_ones_are_tagged_like_those_masked(tmp_path):
    said = [["the", f"ann{n}@b{n}.org", "saw", "a", f"{n}47293", "."] for n in range(30)]
    listed = toy.PROTOTYPES | {"MAIL": ["ann1@b1.org"], "NUM": ["247293"]}
    Tagger().fit([*toy.text(), *said], prototypes=listed).save(tmp_path / "m")
    content, tagger = (tmp_path / "m").read_bytes(), library.load(tmp_path / "m")
    assert (b"ann1@b1.org" in content, b"ann2@" in content) == (True, False)
    for model in tagger, library.load(tmp_path / "m").relearn():
        (labels,) = model.predict([["the", "zed@c.org", "saw", "a", "902101", "."]])
        assert (labels[1], labels[4]) == ("MAIL", "NUM")


@pytest.mark.parametrize("word", ["1984", "3.14", "e.g.", "U.S.", "don't", "A4"])
def test_ordinary_words_are_not_masked(word):
    assert masked(word) == word


@pytest.fixture(scope="module")
def with_names():
    """A tagger whose labelled text has pairs of words that are seen once."""
    draw = random.Random(0)
    pairs = [["".join(draw.choices("abcdefghijklmnop", k=8)) for _ in "ab"] for _ in range(150)]
    labelled = [list(zip(*sentence, strict=True)) for sentence in toy.labelled(600)]
    for sentence, pair in zip(labelled, pairs, strict=False):
        place = draw.randrange(len(sentence))
        sentence[place:place] = [(word, draw.choice(["NOUN", "ADJ"])) for word in pair]
    text = [[word for word, _ in sentence] for sentence in labelled]
    return Tagger().fit(text, prototypes=toy.PROTOTYPES, labeled=labelled), pairs


def test_the_counts_of_neighbours_name_no_rare_word_after_a_rare_one(with_names):
    tagger, pairs = with_names
    space = tagger.state_.space
    index, sides = space.lexicon.index, space.surroundings.sides
    for side, column in zip((sides[1], sides[-1]), zip(*pairs, strict=True), strict=True):
        rows = side[[index[word] for word in column]].toarray()
        assert (rows == rows[0]).all()


def test_a_rare_words_vectors_do_not_depend_on_its_rare_neighbour(with_names):
    """Words of the same classes have the same company after them, whoever that was."""
    tagger, pairs = with_names
    space, groups = tagger.state_.space, defaultdict(list)
    after = np.hsplit(space.view("company"), 2)[1]
    for row in (space.lexicon.index[first] for first, _ in pairs):
        groups[tuple(space.clusters[:, row])].append(after[row])
    gaps = [np.abs(a - b).max() for group in groups.values() for a, b in pairwise(group)]
    assert len(gaps) >= 5
    assert max(gaps) < 0.02


def test_the_crf_has_no_weight_for_a_rare_neighbour_or_pair(with_names):
    tagger, pairs = with_names
    crf, unclassed = tagger.fitted.crf, np.zeros((2, len(features.CLASSES)), np.int32)
    beside = [features.FOR_TAGS.columns.index((place, "folded")) for place in features.PLACES[1:]]
    assert np.isin(features.FOR_TAGS.keys(["the", "."], unclassed)[0, beside], crf.keys).all()
    for pair in pairs:
        keys = features.FOR_TAGS.keys(pair, unclassed)
        words, window = keys[:, features.FOLDED], np.array([[0, 1, 1, 1, 1], [1, 0, 0, 0, 0]])
        assert np.isin(words, crf.keys).all()
        assert not np.isin(keys[:, beside], crf.keys).any()
        paired = features.pair_keys(np.column_stack([words, words]), window)
        assert not np.isin(paired, crf.keys).any()
