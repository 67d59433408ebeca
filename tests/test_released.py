"""What was saved with a release opens whole, and answers as it did."""

import json
from pathlib import Path

import pytest
import released

import fewform

FOLDER = Path(__file__).with_name("models")
ANSWERS = sorted(FOLDER.glob("*/*.json"))
pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return ["(", *(leaf for item in value for leaf in leaves(item)), ")"]
    return [value]


def assert_as_saved(model, path):
    """Another processor may round a number's last digit another way."""
    wanted = leaves(json.loads(path.read_text()))
    assert leaves(released.answers(model)) == pytest.approx(wanted, abs=0.011)


def test_every_kind_and_method_has_a_released_model():
    models = [fewform.load(path.with_suffix(".model")) for path in ANSWERS]
    methods = {
        (kind, method)
        for kind in set(map(type, models))
        for method in kind.__dataclass_fields__["method"].metadata["choices"]
    }
    assert {(type(model), model.method) for model in models} == methods
    assert len(methods) == 14


@pytest.mark.parametrize("path", ANSWERS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_model_answers_as_it_did_also_when_saved_again(path, tmp_path):
    model = fewform.load(path.with_suffix(".model"))
    assert_as_saved(model, path)
    model.save(tmp_path / "again")
    assert_as_saved(fewform.load(tmp_path / "again"), path)


def test_a_model_of_format_1_opens_whole():
    tagger = fewform.load(FOLDER / "format-1/first.model")
    expected = [["DET", "NOUN", "VERB", "NUM", "PUNCT"]]
    assert tagger.predict(["the bird sleeps 12."]) == expected
    assert tagger.word_characters == "-"
    knowledge = tagger.state_.knowledge
    assert knowledge.dictionary == {"can": ["NOUN", "VERB"]}
    assert knowledge.tallies.words == {("fox", "NOUN"): 1}
    assert knowledge.prototypes.labels["DET"].is_open is False
    assert tagger.relearn().predict(["the bird sleeps 12."]) == expected
