"""Scores, against figures worked out by hand."""

import json

import pytest

import fewform as library

WORDS = "abcdefg"


def tsv(labels, words=WORDS):
    return "".join(f"{word}\t{label.strip()}\n" for word, label in zip(words, labels, strict=False))


def test_figures(write):
    gold, predicted = write("g.tsv", tsv("NNNNVVD")), write("p.tsv", tsv("NNVVVVV"))
    scores = library.score_tags(gold, predicted, {"N": ["a"], "D": ["g"]})
    assert (scores.tokens, scores.accuracy) == (7, 4 / 7)
    assert (scores.non_prototype_tokens, scores.non_prototype_accuracy) == (5, 3 / 5)
    noun, verb, determiner = (scores.labels[label] for label in "NVD")
    assert (noun.precision, noun.recall, noun.f1) == (1, 0.5, 2 / 3)
    assert (verb.precision, verb.recall, verb.gold, verb.predicted) == (0.4, 1, 2, 5)
    assert determiner.f1 == 0


def test_the_one_to_one_mapping_is_the_best_and_not_the_greedy_one(write):
    # Class 1 meets N three times and V twice, and class 2 meets N twice.
    scores = library.score_tags(write("g.tsv", tsv("NNNVVNN")), write("p.tsv", tsv("1111122")))
    assert (scores.accuracy, scores.many_to_one, scores.one_to_one) == (0, 5 / 7, 4 / 7)


def test_unlabelled_gold_tokens_and_sentence_borders_are_ignored(write):
    scores = library.score_tags(
        write("g.tsv", "a\tN\nb\t\n\ncà\tV\n"), write("p.tsv", "a\tN\nb\tN\nca\u0300\tV")
    )
    assert (scores.tokens, scores.accuracy) == (2, 1)


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (tsv("NNN", "abx"), "p.tsv, line 3: found 'x' where"),
        (tsv("NN"), "p.tsv: ends after 2 tokens"),
        (tsv("NNNN"), "g.tsv: ends after 3 tokens"),
        (tsv("N N"), "p.tsv, line 2: 'b' has no label"),
    ],
)
def test_files_that_do_not_match_are_refused(fewform, write, predicted, message):
    result = fewform("score", write("g.tsv", tsv("NNN")), write("p.tsv", predicted), status=1)
    assert message in result.stderr


def test_the_command_prints_a_table_or_json(fewform, write):
    gold, listed = write("g.tsv", tsv("NNVV")), write("list.txt", "N: a")
    table = fewform("score", gold, "-", "--prototypes", listed, input=tsv("NVVV")).stdout
    assert table.split()[:2] == ["accuracy", "75.00%"]
    assert "non prototype accuracy 66.67%" in " ".join(table.split())
    figures = json.loads(fewform("score", gold, "-", "--json", input=tsv("NVVV")).stdout)
    assert (figures["accuracy"], figures["labels"]["N"]["recall"]) == (0.75, 0.5)


@pytest.mark.parametrize("extension", ["tsv", "conllu", "jsonl"])
def test_what_run_writes_can_be_scored(fewform, model, write, tmp_path, extension):
    gold = write("g.tsv", "the\tDET\ndog\tVERB\n\n")
    fewform("run", model, gold, "-o", tmp_path / f"p.{extension}")
    assert library.score_tags(gold, tmp_path / f"p.{extension}").accuracy == 0.5
