"""Labelled sentences, dictionaries, patterns and relearning."""

import copy

import numpy as np
import pytest
import toy

import fewform as library
from fewform import InputError, InputWarning, Tagger
from fewform.formats import evidence
from fewform.words.space import WordSpace

both_methods = pytest.mark.parametrize("method", ["spread", "mrf"])


def pairs(sentences):
    return [list(zip(*sentence, strict=True)) for sentence in toy.labelled(sentences)]


def fitted(method="spread", text=None, **given):
    settings = {"iterations": 40} if method == "mrf" else {}
    return Tagger(method=method, **settings).fit(text or toy.text(), **given)


def labels_of(tagger, sentence):
    return " ".join(tagger.predict([sentence.split()])[0])


@both_methods
def test_labelled_sentences_alone_teach_the_language(method):
    assert toy.accuracy(fitted(method, labeled=pairs(40))) > 0.95


@both_methods
def test_partial_labels_bring_a_label_that_the_list_lacks(method):
    partial = [[(w, "BANG" if w == "!" else None) for w, _ in sentence] for sentence in pairs(400)]
    tagger = fitted(method, prototypes=toy.PROTOTYPES, labeled=partial)
    assert tagger.labels_ == [*toy.PROTOTYPES, "BANG"]
    assert labels_of(tagger, "the dog saw a house !") == "DET NOUN VERB DET NOUN BANG"


def test_labelled_sentences_give_a_prototype_its_second_use():
    rename = {"liked": "dog"}
    labelled = [[(rename.get(word, word), label) for word, label in s] for s in pairs(800)]
    text = [[word for word, _ in sentence] for sentence in labelled]
    listed = toy.PROTOTYPES | {"VERB": ["saw"]}
    tagger = fitted(text=text, prototypes=listed, labeled=labelled[:100])
    assert labels_of(tagger, "the dog dog a dog .") == "DET NOUN VERB DET NOUN PUNCT"


@both_methods
def test_a_dictionary_limits_words_seen_or_not_and_is_saved(method, tmp_path):
    noun = toy.WORDS["NOUN"][3]
    dictionary = {noun: ["ADJ"], "zork": "NOUN VERB", "zorkment": ["ADP"]}
    fitted(method, prototypes=toy.PROTOTYPES, dictionary=dictionary).save(tmp_path / "a")
    tagger = library.load(tmp_path / "a")
    assert labels_of(tagger, "the zork zork a dog .") == "DET NOUN VERB DET NOUN PUNCT"
    assert labels_of(tagger, f"the {noun} saw a zorkment .") == "DET ADJ VERB DET ADP PUNCT"


def test_a_dictionary_alone_is_enough_and_has_the_last_word():
    dictionary = {word: [label] for label, words in toy.WORDS.items() for word in words[:9]}
    assert toy.accuracy(fitted(dictionary=dictionary)) > 0.97
    with pytest.warns(InputWarning, match="dictionary overrules 1 labels .* 'dog/NOUN'"):
        tagger = fitted(prototypes=toy.PROTOTYPES, dictionary={"dog": ["VERB"]})
    assert labels_of(tagger, "the dog") == "DET VERB"


def test_a_label_known_only_from_outside_the_text_takes_no_other_word():
    tagger = fitted(prototypes=toy.PROTOTYPES, labeled=[[("wow", "INTJ")]])
    assert labels_of(tagger, "wow") == "INTJ"
    assert toy.accuracy(tagger) > 0.97


def test_evidence_files_as_people_type_them(write):
    labelled = write("some.txt", "\ufeffthe\tdet\r\ndog\t_\r\nbarks\r\n")
    dictionary = write(
        "dictionary.tsv", "word\ttags\nHà Nội\tPROPN\n\ncan\tAUX, NOUN\ncan\tVERB det\n"
    )
    found, _ = evidence.load({"DET": ["a"]}, labelled, dictionary)
    assert (dict(found.tallies.words), found.tallies.unlabelled) == ({("the", "DET"): 1}, 2)
    assert found.dictionary == {"Hà Nội": ["PROPN"], "can": ["AUX", "DET", "NOUN", "VERB"]}


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("dictionary", "a\tDET\ncan AUX\n", "line 2: expected word<TAB>label label"),
        ("dictionary", "can\tAUX\t153\n", "line 1: a third column"),
        ("dictionary", "\n", "holds no entries"),
        ("dictionary", "".join(f"DET\tw{i}\n" for i in range(300)), "columns swapped"),
        ("dictionary", "absent\tDET\n", "no word .* is in the text"),
        ("labeled", "the\ndog\n", "holds no labels"),
        ("labeled", "the\tproper noun\n", "line 1: the label 'proper noun' must be one word"),
    ],
    ids=range(7),
)
def test_bad_evidence_is_refused(write, kind, content, message):
    with pytest.raises(InputError, match=message):
        fitted(**{kind: write("a.tsv", content)})


@both_methods
def test_patterns_settle_rare_and_new_words(method, tmp_path):
    text = [
        *toy.text(),
        ["the", "1984", "saw", "the", "kuzzle", "."],
        ["a", "7", "saw", "a", "3.5"],
    ]
    patterns = {
        "NUM (shape)": ["99", "0.25"],
        "ADJ (prefix)": ["kuz-"],
        "VERB (suffix)": ["-lament"],
    }
    fitted(method, text, prototypes=toy.PROTOTYPES | patterns).save(tmp_path / "a")
    tagger = library.load(tmp_path / "a")
    for word, label in {
        "1984": "NUM",
        "8.75": "NUM",
        "kuzzle": "ADJ",
        "Kuzby": "ADJ",
        "xylament": "VERB",
    }.items():
        assert tagger.predict([[word]]) == [[label]]


def test_patterns_take_no_word_away_and_are_checked(write):
    listed = write("list.txt", "A: -ed (suffix) * Xx\nB (suffix): ed qqq\nA (shape): 9")
    with pytest.warns(InputWarning) as caught:
        tagger = fitted(
            text=[*toy.text(), ["-ed", "(suffix)", "*", "Xx", "1"] * 3], prototypes=listed
        )
    assert ["line 2: B's prototype 'suffix qqq' matches no" in str(w.message) for w in caught] == [
        True
    ]
    assert labels_of(tagger, "-ed (suffix) * Xx") == "A A A A"


def test_relearning_gives_the_bytes_of_training_anew(tagger, model, tmp_path, monkeypatch):
    given = {
        "prototypes": toy.PROTOTYPES | {"BANG": ["!"]},
        "labeled": pairs(9),
        "dictionary": {"x": "DET"},
    }
    Tagger().fit(toy.text(), **given).save(tmp_path / "anew")
    monkeypatch.delattr(WordSpace, "of")
    for again in (
        copy.copy(tagger).relearn(**given),
        library.load(model).relearn(**given),
        library.load(model).fit(toy.text(), **given),
    ):
        again.save(tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / "anew").read_bytes()


def test_fitting_on_other_text_reuses_nothing(model):
    again = library.load(model).fit(toy.text(700), prototypes=toy.PROTOTYPES)
    anew = Tagger().fit(toy.text(700), prototypes=toy.PROTOTYPES)
    assert np.array_equal(again.model_.word_scores, anew.model_.word_scores)


def test_train_from_a_model(fewform, training, write, tmp_path):
    model, listed = tmp_path / "a.model", training[-1]
    fewform(*training, "--dictionary", write("d.tsv", "x\tDET"), "--unit", "line", "-o", model)
    listed.write_text(listed.read_text() + "BANG: !\n")
    labelled = write("some.tsv", "a\tDET\n")
    result = fewform(
        "train",
        "tagger",
        "--from",
        model,
        "--prototypes",
        listed,
        "--labeled",
        labelled,
        "-o",
        model,
    )
    assert "Warning" not in result.stderr
    assert library.load(model).knowledge_.dictionary == {"x": ["DET"]}
    assert fewform("run", model, input="a dog!\na").stdout == "a/DET dog/NOUN !/BANG\na/DET\n"
    result = fewform("train", "tagger", "--from", model, "--seed", "4", "-o", model, status=1)
    assert "needs the text" in result.stderr


def test_a_model_holds_no_sentence(tmp_path):
    secret = ["zeta", "alpha", "omega", "kappa", "beta"]
    tagger = fitted(
        text=[*toy.text(), secret],
        prototypes=toy.PROTOTYPES,
        labeled=[[(w, "NOUN") for w in secret]],
    )
    tagger.save(tmp_path / "a")
    space = library.load(tmp_path / "a").state_.space
    rows = [space.lexicon.index[word] for word in secret]
    assert sorted(rows) == [space.lexicon.index[word] for word in sorted(secret)]
    assert b'"zeta","alpha"' not in (tmp_path / "a").read_bytes()
    # A rare word's neighbour is one of many that share a column.
    assert space.surroundings.sides[1].shape[1] < len(space.lexicon.words) / 2 + 96
