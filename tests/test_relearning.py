"""`relearn`, `train --from` and `review` keep all that they are not told to replace."""

import shlex
from dataclasses import replace
from unittest import mock

import pytest
import toy
import toys

import fewform as library
from fewform import FieldExtractor, InputError, Parser, Tagger
from fewform.model import store
from fewform.nn.network import fitted_networks
from fewform.review.listfile import ListFile
from fewform.review.session import Session

pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def as_list(prototypes):
    return "".join(f"{label}: {' '.join(words)}\n" for label, words in prototypes.items())


def as_tsv(sentences):
    return "\n".join("".join(f"{word}\t{label}\n" for word, label in s) for s in sentences)


@pytest.fixture
def calls(write, tmp_path, monkeypatch):
    """For each kind, the arguments that give its text, and those that give all its evidence."""
    monkeypatch.chdir(tmp_path)
    records, (source, target, _) = list(toys.records(80)), zip(*toys.translations(150), strict=True)
    words = {word for sentence in [*toy.text(200), *(r for r, _ in records)] for word in sentence}
    for name, content in {
        "text.txt": "\n".join(map(" ".join, toy.text(200))),
        "other.txt": "\n".join(map(" ".join, toy.text(300))),
        "tags.txt": as_list(toy.PROTOTYPES),
        "tags.tsv": as_tsv(zip(*sentence, strict=True) for sentence in toy.labelled(20)),
        "known.tsv": "can\tNOUN VERB\n",
        "words.vec": "".join(f"{w} {len(w)} {ord(w[0])} {ord(w[-1])}\n" for w in sorted(words)),
        "ads.csv": ("id;Annonce\n" + "".join(f'é;"{" ".join(r)}"\n' for r, _ in records)).encode(
            "cp1252"
        ),
        "fields.txt": as_list(toys.FIELDS),
        "fields.tsv": as_tsv(zip(*record, strict=True) for record in records[:5]),
        "words.txt": "\n".join(toys.analyses(80)),
        "morphs.txt": "suffix: lar\n",
        "morphs.tsv": "bakitlar\tbakit lar\n",
        "source.tsv": as_tsv(source),
        "target.txt": "\n".join(" ".join(word for word, _ in sentence) for sentence in target),
        "target-tags.txt": "ARTICLE: ehto\n",
        "target.tsv": "godo\tNOUN\n",
        "trees.mrg": "\n".join(map(str, toys.trees(60))),
        "heads.txt": "NP left DT\n",
    }.items():
        write(name, content)
    found = {
        "tagger": (
            "text.txt",
            "--prototypes tags.txt --labeled tags.tsv --dictionary known.tsv --vectors words.vec",
        ),
        "fields": (
            "ads.csv --column Annonce --encoding cp1252",
            "--prototypes fields.txt --labeled fields.tsv --vectors words.vec",
        ),
        "segmenter": ("words.txt", "--prototypes morphs.txt --labeled morphs.tsv"),
        "bilingual": (
            "--source source.tsv --target target.txt",
            "--prototypes target-tags.txt --target-dictionary target.tsv",
        ),
        "parser": ("trees.mrg --method pcfg", "--heads heads.txt"),
    }
    return {kind: [part.split() for part in parts] for kind, parts in found.items()}


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "bilingual", "parser"])
def test_from_with_nothing_new_gives_the_same_model(kind, calls, fewform, tmp_path):
    text, evidence = calls[kind]
    fewform("train", kind, *text, *evidence, "-o", "m")
    for given in [text] if kind in ("fields", "parser") else [text, []]:
        fewform("train", kind, *given, "--from", "m", "-o", "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


@pytest.mark.parametrize(
    ("kind", "first", "then", "message"),
    [
        ("tagger", "--labeled tags.tsv", "other.txt", "Pass --labeled again"),
        ("tagger", "--labeled tags.tsv", "text.txt --seed 1", "Pass --labeled again"),
        ("tagger", "--labeled tags.tsv", "text.txt --method mrf", "Pass --labeled again"),
        ("tagger", "--labeled tags.tsv", "--prototypes lower.txt", "the list now has det"),
        ("tagger", "--vectors words.vec", "other.txt", "train with the vectors again"),
        ("tagger", "--vectors words.vec", "text.txt --method hmm", "need the default method"),
        ("fields", "--labeled fields.tsv", "text.txt --method mrf", "Pass --labeled again"),
        ("fields", "--vectors words.vec", "other.txt", "train with the vectors again"),
    ],
)
def test_from_stops_where_it_cannot_keep_evidence(
    kind, first, then, message, calls, fewform, write
):
    write("lower.txt", "det: the\n")
    fewform("train", kind, *calls[kind][0], *first.split(), "-o", model := write("m", ""))
    before = model.read_bytes()
    assert (
        message in fewform("train", kind, *then.split(), "--from", "m", "-o", "m", status=1).stderr
    )
    assert model.read_bytes() == before


def test_relearn_replaces_what_it_is_given_and_an_empty_value_removes(calls):
    tagger = Tagger().fit("text.txt", prototypes="tags.txt", labeled="tags.tsv")
    assert tagger.relearn(dictionary={"x": ["DET"]}).fitted.crf
    assert not tagger.relearn(labeled=()).knowledge_.tallies.words
    assert (tagger.labels_, tagger.knowledge_.dictionary) == ([*toy.PROTOTYPES], {"x": ["DET"]})
    assert tagger.relearn(prototypes={}, dictionary={}).labels_[0] == "C1"

    extractor = FieldExtractor().fit([r for r, _ in toys.records(80)], prototypes=toys.FIELDS)
    assert extractor.relearn(prototypes=toys.FIELDS | {"END": [";"]}).labels_[-1] == "END"
    extractor.save("m")
    with pytest.raises(InputError, match="needs TEXT"):
        library.load("m").relearn(prototypes=toys.FIELDS)


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "bilingual"])
@pytest.mark.parametrize("listed", [None, "# Mine"])
def test_review_with_a_new_list_and_the_command_that_it_prints(kind, listed, calls, fewform, write):
    text, evidence = calls[kind]
    fewform("train", kind, *text, *evidence, "-o", "my model")
    before, reviewed = library.load("my model").knowledge_, []
    if listed:
        write("new.txt", listed)

    def answering(session, port):
        session.prefer("word")
        question = session.state()["question"]
        session.answer(question["word"], question["guess"])
        session.settle()
        reviewed.append(session.model)
        return mock.Mock(), "address"

    text = ["target.txt"] if kind == "bilingual" else text
    with mock.patch("fewform.review.server.server_for", answering):
        result = fewform("review", "my model", "--prototypes", "new.txt", "--text", *text)
    fewform(*shlex.split(result.stderr.splitlines()[-1])[1:])

    after = library.load("my model")
    assert (after.knowledge_.tallies, after.knowledge_.dictionary) == (
        before.tallies,
        before.dictionary,
    )
    old, new = (k.prototypes.labels_by_word().keys() for k in (before, after.knowledge_))
    assert (old <= new, len(new - old)) == (True, 1)
    assert list(after.annotate("other.txt")) == list(reviewed[0].annotate("other.txt"))


def test_review_starts_a_list_with_the_models_marks_phrases_and_patterns(tmp_path):
    listed = toys.FIELDS | {"NAME (open)": ["Mr", "Dr Who"], "PHONE (digits)": ["###-####"]}
    records = [words for words, _ in toys.records(80)]
    model = FieldExtractor().fit(records, prototypes=listed)
    before = model.knowledge_.to_json()
    session = Session(model, records[:40], ListFile(tmp_path / "new.txt"))
    assert (session.model.knowledge_.to_json(), session.has_whole_text) == (before, False)


def test_reasons_and_questions_outlive_a_refit_of_the_shipped_networks(model, monkeypatch):
    def advice():
        tagger = library.load(model)
        asked = tagger.suggest(5)
        return asked, tagger.explain(["the", asked[0].word], 1)

    before = advice()
    for network in fitted_networks("tag"):
        monkeypatch.setitem(network.weights, "output", -network.weights["output"])
    assert advice() == before


def test_an_older_format_passes_through_each_migration(model, tmp_path, monkeypatch):
    from fewform.model import migrations

    stored, newer = store.read(model), store.FORMAT_VERSION + 1
    monkeypatch.setattr(migrations, "FORMAT_VERSION", newer)
    labels = [label.lower() for label in stored.values["labels"]]
    step = lambda old: replace(old, values={**old.values, "labels": labels})  # noqa: E731
    monkeypatch.setitem(migrations._MIGRATIONS, newer - 1, step)
    assert library.load(model).predict([["the"]]) == [["det"]]


@pytest.mark.parametrize(
    ("kind", "arguments", "status", "message"),
    [
        ("tagger", "--set variance=0.5", 2, "variance needs method=mrf"),
        ("tagger", "--method mrf --set similarity=no --set nearest=2", 2, "needs similarity=true"),
        ("tagger", "--prototypes tags.txt --set classes=5", 2, "needs a model with no labels"),
        ("tagger", "--method mrf --text other.txt", 1, "only for similarity"),
        ("fields", "--method mrf --set coverage=part", 2, "coverage needs method=runs"),
        ("segmenter", "--set samples=2", 2, "samples needs method=loglinear"),
        ("bilingual", "--set objective=likelihood", 2, "objective needs method=mrf"),
        ("bilingual", "--method mrf --text other.txt", 1, "Leave out --text"),
        ("parser", "--set values=2", 2, "values needs method=latent or inherit"),
        ("parser", "--dev trees.mrg", 1, "--dev only picks the number of cycles"),
    ],
)
def test_an_option_with_no_effect_is_refused(kind, arguments, status, message, calls, fewform):
    result = fewform("train", kind, *calls[kind][0], *arguments.split(), "-o", "m", status=status)
    assert message in " ".join(result.stderr.split())


def test_another_method_leaves_the_old_ones_settings_behind(calls, fewform):
    fewform("train", "tagger", "text.txt", "--method", "hmm", "--set", "iterations=2", "-o", "m")
    result = fewform("train", "tagger", "text.txt", "--from", "m", "--method", "spread", "-o", "m")
    assert "iterations" not in result.stderr + repr(library.load("m"))
    fewform("train", "tagger", "--from", "m", "--set", "unit=line", "-o", "m", status=2)
    with pytest.warns(library.InputWarning, match="values needs method=latent"):
        Parser(method="pcfg", values=2).fit("trees.mrg")
