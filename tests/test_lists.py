"""Cues, regular expressions and long lists of values in a prototype list."""

import json

import pytest
import toy

from fewform import InputError, Segmenter, Tagger, load
from fewform.data import expressions
from fewform.data.knowledge import Knowledge
from fewform.data.patterns import Pattern
from fewform.data.prototypes import Cue
from fewform.formats import evidence, prototypes
from fewform.review.listfile import ListFile

MARKED = 'PORT (after): port "on port"\nQTY (Before): kg, "fl oz"\nID (regex): [a-z]+, "\\d+" # x\n'


def found(expression, *texts):
    spans = Pattern("regex", expression).spans_in(texts)
    return [(number, texts[number][start:end]) for number, start, end in spans]


def test_cues_keep_their_side_and_line(write):
    labels = prototypes.load(write("list.txt", MARKED)).labels
    assert labels["PORT"].cues == {Cue("after", "port"): 1, Cue("after", "on port"): 1}
    assert labels["QTY"].cues == {Cue("before", "kg"): 2, Cue("before", "fl oz"): 2}
    assert not labels["PORT"].words


def test_cues_and_expressions_are_saved_and_written_back(write, tmp_path):
    listed = prototypes.load(write("list.txt", MARKED))
    opened = Knowledge.from_json(json.loads(json.dumps(Knowledge(listed).to_json()))).prototypes
    file = ListFile(tmp_path / "new.txt")
    file.start_from(opened)
    for again in (opened, file.parse(file.lines())):
        for name, label in listed.labels.items():
            assert list(again.labels[name].entries()) == list(label.entries())


def test_models_refuse_the_marks_that_they_cannot_use(write):
    with pytest.raises(InputError, match=r"line 1: \(after\) names cues .* a tagger cannot"):
        Tagger().fit(toy.text(), prototypes=write("list.txt", MARKED))
    for mark in ("before", "regex"):
        with pytest.raises(InputError, match="a segmenter cannot use"):
            Segmenter().fit(["walked walks"], prototypes={f"suffix ({mark})": "ed"})


@pytest.mark.parametrize("expression", ['a, b "c d" # e', r"\d+: \W", "Ａ²e\u0301", "x,y"])
@pytest.mark.parametrize("head", ["X (regex): ", "X(REGEX):", "X ( regex ) :\t"])
def test_an_expression_is_taken_as_typed(write, head, expression):
    for source in (write("list.txt", f"{head}{expression} \r\n"), {"X (regex)": expression}):
        assert prototypes.load(source).labels["X"].entries().keys() == {
            Pattern("regex", expression)
        }


def test_a_mapping_may_list_several_expressions():
    assert len(prototypes.load({"X (regex)": ["a b", "c"]}).labels["X"].patterns) == 2


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("(a", "is not valid"),
        ("(?au)a", "is not valid"),
        (r"\d*", "matches the empty string"),
        ("", "matches the empty string"),
        ("a{200000}", "is too large"),
        (r"((a{60}[)]){60}\)(?#)){60}", "is too large"),
        ("(?x) (a {6 00}) {600}", "is too large"),
        ("(" * 17 + "a" + ")+" * 17, "is too large"),
        ("(" * 2000 + "a" + ")" * 2000, "is too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_expression_is_refused_with_its_line(write, expression, cause):
    with pytest.raises(InputError, match=f"line 2: the expression .* {cause}"):
        prototypes.load(write("list.txt", f"A: a\nX (regex): {expression}"))


def test_repeats_side_by_side_are_not_too_large():
    assert found(r"(\d{4}-)+" * 40 + "x{0,9999999}", "1234-" * 40) == [(0, "1234-" * 40)]


def test_the_value_is_the_whole_match_or_the_group_of_that_name():
    assert found(r"\d+(\.\d+)?", "3.5 or 4", "", "7") == [(0, "3.5"), (0, "4"), (2, "7")]
    assert found(r"port (?P<value>\d+)|none", "none, port 22") == [(0, "22")]
    assert found(r"(?<=a)\d*", "a a1") == [(0, "1")]
    assert found(r"\w+ \d+", "किताब ४२") == [(0, "किताब ४२")]
    assert found("b", *["a" * 9000 + "b"] * 7) == [(number, "b") for number in range(7)]


def test_a_tagger_matches_whole_words_also_once_saved(tmp_path):
    listed = {**toy.PROTOTYPES, "NOUN (regex)": r"q\d+"}
    Tagger().fit([*toy.text(), ["the", "q1"]], prototypes=listed).save(tmp_path / "model")
    assert load(tmp_path / "model").predict([["q77", "q78"]]) == [["NOUN", "NOUN"]]
    assert not Pattern("regex", r"q\d+").matches("q77x")


@pytest.fixture
def little_grace(monkeypatch):
    monkeypatch.setattr(expressions, "_SECONDS_OF_GRACE", 0.1)


@pytest.mark.usefixtures("little_grace")
def test_a_slow_expression_is_stopped_and_named():
    pattern = Pattern("regex", "(a|aa)+$")
    endless, slow = "a" * 200 + "!", "a" * 18 + "!"
    for run in (
        lambda: pattern.matches(endless),
        lambda: pattern.spans_in(["b", endless]),
        lambda: pattern.spans_in([slow] * 100_000),
        lambda: [pattern.spans_in([slow]) for _ in range(100_000)],
        lambda: [pattern.matches(slow) for _ in range(100_000)],
    ):
        with pytest.raises(InputError, match=r"'\(a\|aa\)\+\$' takes too long"):
            run()
    assert pattern.spans_in(["baa"]) == [(0, 1, 3)]


def test_time_spent_waiting_for_a_processor_does_not_count():
    def starved(timeout):
        if timeout < 100:
            raise TimeoutError
        return "done"

    assert expressions._within(1, starved) == "done"


def test_a_long_record_earns_its_time():
    assert len(found(r"\b\w+@\w+", "some words a@b " * 100_000)) == 100_000


@pytest.mark.parametrize("between", [" ", ", ", "\nCITY: "])
def test_a_long_list_of_quoted_values(write, between):
    values = ["Paris", "Washington,DC area", '"a"', *(f"New York{n}" for n in range(20_000))]
    path = write("list.txt", "CITY: " + between.join(f'"{value}"' for value in values))
    assert list(prototypes.load(path).labels["CITY"].words) == values


def test_a_dictionary_of_values(write):
    path = write("places.tsv", "Label\tValue\ncity\tNew  York\nSTATE COUNTRY\tGeorgia\n")
    knowledge, _ = evidence.load({"CITY (after)": "in"}, None, path, as_fields=True)
    assert knowledge.dictionary == {"New York": ["CITY"], "Georgia": ["COUNTRY", "STATE"]}
