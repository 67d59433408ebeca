"""Suggestions, doubts and explanations."""

import copy

import numpy as np
import pytest
import toy

import fewform as library
from fewform import InputError, Tagger
from fewform.tag import suggest
from fewform.tag.regression import RIDGE

LABEL_OF = {word: label for label, words in toy.WORDS.items() for word in words}


def test_suggestions_are_new_varied_and_shown_in_context(tagger):
    found = tagger.suggest(12, toy.text())
    words = [one.word for one in found]
    assert len(set(words)) == 12
    assert not set(words) & {word for listed in toy.PROTOTYPES.values() for word in listed}
    assert len({one.guess for one in found}) >= 4
    assert all(one.examples and {e.word for e in one.examples} == {one.word} for one in found)
    assert [one.word for one in tagger.suggest(5)] == words[:5]
    assert words[0] not in [one.word for one in tagger.suggest(5, without=words[:1])]


def test_the_sentences_to_label_are_the_doubtful_ones_and_differ(tagger):
    odd = [["the", "zorp", "blick", "quux", "."], ["a", "wug", "fendle", "."]]
    text = [*toy.text(30), odd[0], [], odd[0], [*odd[0], "."], odd[1]]
    first, second = tagger.suggest_sentences(text, 2)
    assert {first.number, second.number} in ({31, 35}, {34, 35})
    assert first.doubt > 0.5
    assert first.sentence.labels[0] == "DET"
    numbers = [pick.number for pick in tagger.suggest_sentences(text, 99, without=[31])]
    assert not {31, 32, 33} & set(numbers)
    assert len(numbers) == len(set(numbers)) > 20


def test_the_command_numbers_records_by_their_lines(models, fewform, write):
    text = write("t.txt", "Mr Bo; tel 555\n\n=zzz\tqqq xx\nMs Al; rent $ 500;\n")
    line = "suggest", models("fields"), "--sentences", "--text", text
    rows = sorted(row.split("\t") for row in fewform(*line, "--format", "tsv").stdout.splitlines())
    assert [row[::2] for row in rows] == [
        ["1", "Mr Bo; tel 555"],
        ["3", "'=zzz qqq xx"],
        ["4", "Ms Al; rent $ 500;"],
    ]
    assert float(rows[1][1]) > max(0.5, float(rows[0][1]), float(rows[2][1]))
    assert "1  [NAME Mr Bo;] [PHONE tel 555]\n" in fewform(*line).stdout
    assert "needs --text" in fewform(*line[:3], status=2).stderr
    line = "suggest", models("segmenter"), "--sentences", "--text", text
    assert "learns from words" in fewform(*line, status=1).stderr


def test_the_words_of_a_missing_label_come_first(tagger):
    without = {label: words for label, words in toy.PROTOTYPES.items() if label != "DET"}
    found = copy.copy(tagger).relearn(prototypes=without).suggest(2)
    assert "DET" in [LABEL_OF[one.word] for one in found]


def test_asking_for_more_than_there_are_gives_each_word_once(tagger, monkeypatch):
    monkeypatch.setattr(suggest, "_CANDIDATES", 50)
    words = [one.word for one in tagger.suggest(10**6)]
    assert len(words) == len(set(words)) == len(tagger.model_.words) - 11
    assert tagger.suggest(0) == []


def test_the_greedy_picks_match_conditioning_from_scratch():
    random = np.random.default_rng(0)
    points, stakes = random.normal(size=(20, 5)), random.random(20)
    covariance = first = points @ points.T
    expected = []
    for _ in range(8):
        variances = covariance.diagonal()
        gains = suggest._OTHERS_WEIGHT * (covariance**2 @ stakes) / (variances + RIDGE)
        gains += stakes * variances / first.diagonal()
        gains[expected] = -np.inf
        expected.append(best := gains.argmax())
        covariance = covariance - np.outer(covariance[best], covariance[best]) / (
            variances[best] + RIDGE
        )
    assert suggest._most_telling(first.astype(np.float32), stakes.astype(np.float32), 8) == expected


def test_a_misplaced_prototype_is_doubted(fewform, tagger, tmp_path):
    assert tagger.doubts() == []
    wrong = copy.copy(tagger).relearn(
        prototypes=toy.PROTOTYPES | {"NOUN": ["dog", "house", "every"]}
    )
    wrong.save(tmp_path / "a")
    result = fewform("suggest", tmp_path / "a", "--format", "tsv")
    assert result.stderr == "Warning: 'every' is listed under NOUN, but is used like DET.\n"


def test_the_command_prints_tsv_or_text(fewform, tagger, model, training):
    rows = fewform("suggest", model, "-n", 7, "--format", "tsv", "--text", training[2]).stdout
    rows = [line.split("\t") for line in rows.splitlines()]
    assert [row[:2] for row in rows] == [[one.word, one.guess] for one in tagger.suggest(7)]
    assert all(f"[{row[0]}]" in row[5] for row in rows)
    assert fewform("suggest", model).stdout.startswith(f"{rows[0][0]}  {rows[0][1]}?")


def test_from_nothing_it_proposes_groups_that_make_a_list(fewform, training, write, tmp_path):
    model = tmp_path / "a"
    fewform(*training[:3], "--set", "classes=8", "-o", model)
    proposed = fewform("suggest", model, "--text", training[2]).stdout
    groups = [line.split()[1:] for line in proposed.splitlines() if not line.startswith("# ")]
    assert sum(len({LABEL_OF[word] for word in group}) == 1 for group in groups) >= 6
    assert {LABEL_OF[word] for group in groups for word in group[:3]} == set(toy.WORDS)
    named = "".join(f"{LABEL_OF[word]}: {word}\n" for group in groups for word in group[:3])
    for listed in proposed, named:
        fewform(
            "train",
            "tagger",
            "--from",
            model,
            "--prototypes",
            write("new.txt", listed),
            "-o",
            model,
        )
    assert toy.accuracy(library.load(model)) > 0.97


def test_the_fused_network_is_the_one_that_was_fitted(tagger):
    network, features = tagger.state_.scorer.networks[-1], tagger.state_.spread.features
    plain = network.output(network.hidden(features.arrays(slice(None))[1]))
    assert np.allclose(network.scores(features), plain.T, atol=1e-4)


@pytest.mark.parametrize("method", ["spread", "mrf"])
def test_reasons_add_up_to_the_odds_of_the_label_given(method, tmp_path):
    listed = toy.PROTOTYPES | {"VERB (suffix)": ["ed"]}
    labelled = [[("this", "DET")]]
    Tagger(method=method, iterations=9).fit(toy.text(), prototypes=listed, labeled=labelled).save(
        tmp_path / "a"
    )
    tagger = library.load(tmp_path / "a")
    words = ["this", toy.WORDS["NOUN"][5], toy.WORDS["VERB"][4], "Every", "quuxment", "!"]
    (sentence,) = tagger.annotate([words])
    for position, posterior in enumerate(tagger.model_.posteriors(words)):
        why = tagger.explain(sentence, position)
        assert (why.label, why.confidence) == (
            sentence.labels[position],
            sentence.confidences[position],
        )
        second, first = np.sort(posterior)[-2:]
        assert sum(reason.weight for reason in why.reasons) == pytest.approx(
            np.log(first / second), abs=0.05
        )


def test_an_explanation_names_prototypes_features_and_limits(fewform, tagger, model):
    words = ["the", toy.WORDS["NOUN"][5], "quuxed"]
    limited, known, new = (tagger.explain(words, position) for position in range(3))
    assert (limited.limit, limited.runner_up) == ("it is a prototype of DET", None)
    assert {found.word for found in known.prototypes if found.weight > 0} == {"dog", "house"}
    assert dict(known.reasons)["likeness to the prototypes"] > 0
    assert dict(new.reasons)["its ending, -xed"] > 0
    shown = fewform("explain", model, "--word", "quuxed", input=" ".join(words)).stdout
    assert shown.startswith(f"the {words[1]} [quuxed]\n  VERB,")
    assert "no token 'x'" in fewform("explain", model, "--word", "x", input="a", status=1).stderr


def test_the_papers_method_cannot_suggest():
    with pytest.raises(InputError, match="default method"):
        Tagger(method="mrf", iterations=1).fit(toy.text(), prototypes=toy.PROTOTYPES).suggest()
