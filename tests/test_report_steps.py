"""What a report says to do next, and that doing it helps."""

from pathlib import Path

import pytest
import toy
import toys

from fewform import FieldExtractor, Segmenter, Tagger, load, make_report
from fewform.formats import prototypes
from fewform.report.steps import line_of

pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")

GOLD = [list(zip(*pair, strict=True)) for pair in toy.labelled(60)]


def lines_of(report):
    return [str(line) for one in report.sections if one.kind == "lines" for line in one.items]


def followed(listed, report):
    lines = [f"{label}: {' '.join(words)}" for label, words in listed.items()]
    return prototypes.parse(enumerate(lines + lines_of(report)))


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "bilingual", "parser"])
def test_every_report_opens_with_steps(kind, models):
    for text in None, ["the zork sees a blorp ."]:
        first = make_report(load(models(kind)), text).sections[0]
        assert first.title == "What to do next"
        assert first.items


@pytest.mark.parametrize(
    "name", ["tagger-mrf", "tagger-hmm", "tagger-unnamed", "fields-mrf", "fields-runs"]
)
def test_other_methods_have_steps_too(name):
    model = load(Path(__file__).with_name("models") / f"format-1/{name}.model")
    pairs = list(toys.records(20) if model.KIND == "fields" else toy.labelled(20, 5))
    text = [[*words, "zork"] for words, _ in pairs]
    gold = [list(zip(words, labels[::-1], strict=True)) for words, labels in pairs]
    assert make_report(model).sections[0].title == "What to do next"
    assert lines_of(make_report(model, text))
    assert lines_of(make_report(model, None, gold))


def test_a_taggers_lines_mend_its_worst_label():
    listed = {label: words for label, words in toy.PROTOTYPES.items() if label != "ADJ"}
    tagger = Tagger().fit(toy.text(), prototypes=listed)
    report, before = make_report(tagger, None, GOLD), tagger.score(GOLD)
    worst = report.sections[0].items[0]
    assert worst.label == worst.line.label == "ADJ"
    assert "taken for" in worst.causes[0].what
    assert worst.causes[0].examples[0].word in toy.WORDS["ADJ"]
    assert tagger.relearn(prototypes=followed(listed, report)).score(GOLD) > before + 0.03


def test_an_extractors_lines_mend_its_worst_field():
    records = list(toys.records(120))
    gold = [list(zip(*record, strict=True)) for record in records]
    lacking, *others = toys.FIELDS
    listed = {label: toys.FIELDS[label] for label in others}
    model = FieldExtractor().fit([words for words, _ in records], prototypes=listed)
    report, before = make_report(model, None, gold[:40]), model.score(gold[40:])
    assert report.sections[0].items[0].label == lacking
    assert model.relearn(prototypes=followed(listed, report)).score(gold[40:]) > before + 0.1


def test_a_segmenters_lines_teach_how_finely_to_cut(models):
    coarse = [[morphs[0], "".join(morphs[1:])] for morphs in toys.analyses().values() if morphs[1:]]
    model = load(models("segmenter"), Segmenter)
    report, before = make_report(model, None, coarse[:200]), model.score(coarse[200:])
    assert report.sections[0].items[0].label == "Needless cuts"
    assert model.relearn(prototypes=followed({}, report)).score(coarse[200:]) > before + 0.03


def test_a_parser_names_its_worst_phrase_and_the_sentences_with_new_words(models):
    gold = [str(tree).replace("(PP", "(XP") for tree in toys.trees(30)]
    text = [["the", "dog", "sees", "."], ["the", "zork", "sees", "."]]
    steps, scores, sentences, *_ = make_report(load(models("parser")), text, gold).sections
    assert steps.items[0].label == scores.items[0][0] == "XP"
    assert "taken for PP" in steps.items[0].causes[0].what
    assert [row[0] for row in sentences.items] == ["the zork sees ."]


def test_without_gold_the_lines_hold_the_models_questions(tagger):
    listed = followed({}, make_report(tagger, toy.text(50))).labels
    assert all(one.word in listed[one.guess].words for one in tagger.suggest(10))


def test_an_extractor_without_gold_offers_records(models):
    records = [words for words, _ in toys.records(50)]
    found = {one.title: one for one in make_report(load(models("fields")), records).sections}
    assert all(record.words in records for record in found["Records to label"].items)
    assert found["Records to label"].items


def test_gold_in_another_tag_set_is_called_so(tagger):
    report = make_report(tagger, None, [[(w, f"x{label}") for w, label in s] for s in GOLD])
    assert "another tag set" in report.sections[0].hint
    assert "have the right label" not in report.html()
    assert "the" in followed({}, report).labels["xDET"].words


@pytest.mark.parametrize(
    "entries", [["a,", "b,", "c"], ["New York", '"', "x"], ["a,b"], [",", "."]]
)
def test_a_line_reads_back_as_its_entries(entries):
    line = line_of("X", entries)
    read = list(prototypes.parse([(1, str(line))]).labels["X"].words)
    assert set(read) <= set(entries)
    assert len(read) == len(line.entries)
