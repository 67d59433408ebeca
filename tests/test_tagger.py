"""The tagger through the library."""

import copy
import pickle
from collections import Counter

import numpy as np
import pytest
import toy
from hypothesis import given
from hypothesis import strategies as st

import fewform
from fewform import InputError, InputWarning, Tagger, TextFile
from fewform.words import lookup

both_methods = pytest.mark.parametrize("method", ["spread", "mrf"])
quiet = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def fitted(text=None, prototypes=toy.PROTOTYPES, **settings):
    return Tagger(iterations=15, **settings).fit(text or toy.text(), prototypes=prototypes)


def test_it_learns_the_toy_language(tagger):
    assert toy.accuracy(tagger) > 0.97


def test_label_names_need_not_be_standard():
    names = {label: f"class{i}" for i, label in enumerate(toy.PROTOTYPES)}
    renamed = {names[label]: words for label, words in toy.PROTOTYPES.items()}
    assert toy.accuracy(fitted(prototypes=renamed), names) > 0.97


def test_new_words_are_tagged_by_spelling_context_and_case(tagger):
    sentence = ["EVERY", "quuxish", "quuxment", "quuxed", "The", "ŋŋŋ", "."]
    assert tagger.predict([sentence]) == [["DET", "ADJ", "NOUN", "VERB", "DET", "NOUN", "PUNCT"]]


def test_a_mark_moves_rare_words_toward_the_open_label():
    def share_of_first(first, second):
        others = {label: words for label, words in toy.PROTOTYPES.items() if label != "NOUN"}
        tagger = fitted(prototypes={first: ["dog"], second: ["house"], **others})
        labels = tagger.predict([["the", noun] for noun in toy.WORDS["NOUN"][2:]])
        return np.mean([noun == "A" for _, noun in labels])

    assert share_of_first("A (open)", "B (closed)") > 0.9
    assert share_of_first("A (closed)", "B (open)") < 0.1


@both_methods
def test_prototypes_keep_their_labels_and_context_chooses_among_several(method):
    text = [
        [{"house": "can", "liked": "can"}.get(word, word) for word in words] for words in toy.text()
    ]
    listed = toy.PROTOTYPES | {"NOUN": ["dog", "can"], "VERB": ["saw", "can"]}
    found = fitted(text, listed, method=method).predict(["the can can a dog .", "dog the saw"])
    assert found == [["DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT"], ["NOUN", "DET", "VERB"]]


def test_words_match_across_unicode_forms_and_come_back_unchanged():
    text = [[{"dog": "ca\u0300"}.get(word, word) for word in words] for words in toy.text()]
    tagger = fitted(text, toy.PROTOTYPES | {"NOUN": ["cà"]})
    (sentence,) = tagger.annotate(["ca\u0300 cà"])
    assert sentence.tokens == [("ca\u0300", 0, 3, "NOUN", 0.93), ("cà", 4, 6, "NOUN", 0.93)]


@both_methods
def test_with_no_prototypes_it_finds_classes(method):
    tagger = Tagger(method=method, classes=8, iterations=60).fit(toy.text())
    sentences, truths = zip(*toy.labelled(200), strict=True)
    pairs = Counter(
        zip(np.concatenate(tagger.predict(sentences)), np.concatenate(truths), strict=True)
    )
    best = {guess: count for (guess, _), count in reversed(pairs.most_common())}
    assert tagger.labels_ == [f"C{i}" for i in range(1, 9)]
    assert sum(best.values()) / pairs.total() > 0.7


@both_methods
def test_the_same_seed_gives_the_same_bytes_with_any_workers(method, tmp_path):
    text = toy.text(5000)
    for name, settings in {"a": {"workers": 1}, "b": {"workers": 3}, "c": {"seed": 1}}.items():
        fitted(text, method=method, **settings).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    first, reseeded = fewform.load(tmp_path / "a"), fewform.load(tmp_path / "c")
    assert not np.array_equal(first.model_.word_scores, reseeded.model_.word_scores)
    assert first.set_params(workers=1).predict(text) == first.set_params(workers=3).predict(text)


@both_methods
def test_saving_and_loading_change_nothing(method, tmp_path):
    tagger = fitted(method=method, unit="line", word_characters="-")
    tagger.save(tmp_path / "a")
    loaded = fewform.load(tmp_path / "a")
    loaded.save(tmp_path / "b")
    text = ["A new-ish thing. It saw\nthe dog"]
    assert list(loaded.annotate(text)) == list(tagger.annotate(text))
    assert [len(sentence) for sentence in loaded.annotate(text)] == [6, 2]
    assert loaded.get_params() == tagger.get_params()
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_used_tagger_can_be_sent_to_another_process(tagger):
    expected = tagger.predict(["the blick ."])
    assert pickle.loads(pickle.dumps(tagger)).predict(["the blick ."]) == expected


def test_every_kind_of_text_gives_the_same_model(tagger, write):
    lines = [" ".join(words) for words in toy.text()]
    path = write("text.txt", "\n".join(lines))
    listed = write("list.txt", "".join(f"{k}: {' '.join(v)}\n" for k, v in toy.PROTOTYPES.items()))
    for text in iter(lines), str(path), [path], TextFile(path, tokenized=True):
        other = Tagger(unit="line").fit(text, prototypes=listed)
        assert np.array_equal(other.model_.word_scores, tagger.model_.word_scores)


def test_predict_gives_a_list_for_each_item(tagger, write):
    path = write("a.txt", "The dog.\n\nThe house.")
    found = tagger.predict([[], "", "The dog. The dog.", ("a", "dog"), path])
    assert list(map(len, found)) == [0, 0, 6, 2, 3, 3]
    assert tagger.predict([]) == []


def test_a_sentence_is_tagged_the_same_alone_as_among_others(tagger):
    sentences = [words for words, _ in toy.labelled(3000, seed=2)]
    together = list(tagger.annotate(sentences))
    assert [sentence.labels for sentence in together] == tagger.predict(sentences)
    assert [next(tagger.annotate([words])) for words in sentences[::100]] == together[::100]


@both_methods
def test_a_very_long_sequence_is_tagged(method):
    words = [word for sentence in toy.text() for word in sentence]
    (labels,) = fitted([words], method=method).predict([words])
    assert {label for word, label in zip(words, labels, strict=True) if word == "dog"} == {"NOUN"}


@quiet
@both_methods
@given(st.lists(st.lists(st.sampled_from(["a", "B", "1", ".", "ab", "$"]), min_size=1), min_size=1))
def test_any_tiny_text_gives_a_sound_model(method, text):
    listed = {"X": [text[0][0]], "Y": [text[-1][-1]]}
    for prototypes in listed, {"X": listed["X"]}, None:
        tagger = fitted(text, prototypes, method=method, classes=3)
        for sentence in tagger.annotate([*text, ["new", "B"]]):
            assert set(sentence.labels) <= set(tagger.labels_)
            assert all(0 < confidence <= 1 for confidence in sentence.confidences)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("qqqq", "not in the text. Check its spelling"),
        ("houze", "Did you mean 'house'"),
        ("House", "only in another case or form, as 'house'"),
        ("ment", "only inside longer tokens"),
        ("dog-house", "--word-characters '-'"),
    ],
)
def test_doubtful_prototypes_get_a_remedy(word, message):
    text = [*toy.text(), ["dog", "-", "house"]]
    with pytest.warns(InputWarning, match=f"NOUN's prototype '{word}' .*{message}"):
        tagger = fitted(text, toy.PROTOTYPES | {"NOUN": ["dog", word]})
    assert tagger.predict([[word]]) == [["NOUN"]]
    with pytest.raises(InputError, match=f"NOUN has no prototype in the text.*{message}"):
        fitted(text, toy.PROTOTYPES | {"NOUN": [word]})


def test_rare_prototypes_and_little_text_are_pointed_out():
    with pytest.warns(InputWarning, match=r"rare in the text.*'yak' \(NOUN, 1×\)"):
        fitted([*toy.text(), ["yak"]], toy.PROTOTYPES | {"NOUN": ["dog", "yak"]})
    with pytest.warns(InputWarning, match="only 9 tokens"):
        fitted([["the", "dog", "."]] * 3, {"DET": ["the"]})


def test_settings_follow_scikit_learn():
    tagger = Tagger(method="mrf", classes=5)
    assert Tagger(**tagger.get_params()).get_params() == tagger.get_params()
    assert copy.copy(tagger).set_params(seed=3).seed == 3
    with pytest.raises(ValueError, match="no setting 'sed'"):
        tagger.set_params(sed=3)
    with pytest.raises(AttributeError, match="not fitted"):
        tagger.predict([["a"]])


@pytest.mark.parametrize(
    ("settings", "text", "message"),
    [
        ({"method": "crf"}, ["a"], "method must be one of spread, mrf"),
        ({"classes": 0}, ["a"], "classes must be from 1 to 256"),
        ({"seed": "1"}, ["a"], "seed must be a whole number"),
        ({"method": "mrf", "classes": 200}, ["a " * 3000], "at most 100 labels"),
        ({}, [" ", []], "holds no words"),
        ({}, "The dog barks.", "pass text in a list"),
        ({}, [[1, 2]], "expected a string, a list of strings or a path"),
        ({}, [["a", ""]], "empty token"),
    ],
)
def test_wrong_arguments_are_explained(settings, text, message):
    with pytest.raises(InputError, match=message):
        Tagger(**settings).fit(text)


def test_forgetting_guessed_words_changes_no_label(tagger, model, monkeypatch):
    sentences = [words for words, _ in toy.labelled(300, seed=3)]
    expected = tagger.predict(sentences)
    monkeypatch.setattr(lookup, "_REMEMBERED", 2)
    forgetful = fewform.load(model)
    assert [forgetful.predict([words])[0] for words in sentences] == expected


def test_a_word_that_is_used_like_punctuation_is_still_no_punctuation():
    text = [["stop" if word == "!" else word for word in words] for words in toy.text()]
    assert fitted(text).predict(["the dog saw a house stop"])[0][-1] != "PUNCT"
