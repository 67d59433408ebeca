"""An option takes every file of a wildcard, and takes effect or is refused."""

import pytest
import toys
from test_linguists import FLEX, eaf

import fewform as library
from fewform import InputError, TextFile


@pytest.fixture
def call(fewform, write, models, tmp_path, monkeypatch):
    """Runs a line in a folder of small files. A word such as `@tagger` is a model of that kind."""
    monkeypatch.chdir(tmp_path)
    for name, label in ("a", "A"), ("b", "B"), ("c", "C"):
        write(f"{name}.tsv", f"the\tDET\n{name}\t{label}\n\n")
        write(f"{name}.flextext", FLEX.replace("proper noun", label))
    write("book.txt", "the dog saw a house\n")
    write("more.txt", "the zebra\n")
    write("a.conllu", "1\tthe\t_\tX\t_\t_\t_\t_\t_\t_\n\n")
    write("a.align", "0-0\n")

    def run(line, **how):
        words = (models(word[1:]) if word[0] == "@" else word for word in line.split())
        return fewform(*words, **how)

    return run


@pytest.mark.parametrize(
    ("line", "labels"),
    [
        ("--labeled a.flextext b.flextext c.flextext", "A B C"),
        ("a.flextext b.flextext --labeled a.flextext b.flextext", "A B"),
        ("--labeled a.flextext", "A"),
        ("--labeled a.tsv b.tsv c.tsv", "A B C DET"),
        ("--labeled=a.tsv b.tsv book.txt", "A B DET"),
        ("book.txt --labeled c.tsv a.tsv", "A C DET"),
        ("--labeled a.tsv book.txt", "A DET"),
        ("--labeled a.tsv a.conllu", "A DET"),
        ("--labeled a.tsv -- b.tsv", "A DET"),
    ],
)
def test_labeled_takes_the_files_of_a_wildcard(line, labels, call):
    call(f"train tagger -o m {line}")
    assert sorted(library.load("m").labels_) == labels.split()


def test_labels_are_never_learnt_silently_from_what_may_be_text(call):
    result = call("train tagger --labeled c.tsv a.tsv -o m", status=2)
    assert "a.tsv could be TEXT" in result.stderr
    assert "also takes b.tsv" in call("train tagger --labeled a.tsv b.tsv c.tsv -o m").stderr
    call("train tagger --labeled a.tsv -o m", input="a zebra")
    assert "zebra" in library.load("m").fitted.words


def test_a_word_list_after_labels_stays_the_text(call, write):
    write("labels.txt", "walked\twalk ed\n")
    write("words.txt", "3 talks\n2 talked\n")
    call("train segmenter --labeled labels.txt words.txt -o m")
    assert "talks" in library.load("m").fitted.words


def test_an_unanalysed_text_among_a_linguists_is_text(call, tmp_path):
    eaf(tmp_path / "a.eaf", analysed=False)
    eaf(tmp_path / "b.eaf")
    assert "a.eaf: holds no labels" in call("train tagger --labeled a.eaf b.eaf -o m").stderr
    assert library.load("m").labels_ == ["noun"]


def test_other_repeatable_options_take_several_files(call, write, tmp_path):
    wanted = call("suggest @tagger --text book.txt --text more.txt").stdout
    assert call("suggest @tagger --text book.txt more.txt").stdout == wanted
    assert call("suggest --text book.txt more.txt @tagger").stdout == wanted
    wanted = call("run @tagger book.txt --also @segmenter --also @fields").stdout
    assert call("run @tagger --also @segmenter @fields book.txt").stdout == wanted
    assert call("run --also @segmenter @tagger book.txt --also @fields").stdout == wanted
    write("t.mrg", "\n".join(map(str, toys.trees(20))))
    call("train parser --method pcfg --text book.txt more.txt t.mrg -o m")
    write("b.align", "1-1\n")
    sources = "--source a.tsv b.tsv --links a.align b.align"
    call(f"train bilingual {sources} --target more.txt -o m")
    assert "B" in library.load("m").labels_


@pytest.mark.parametrize(
    ("line", "option"),
    [
        ("report @tagger --text book.txt --links a.align -o p", "--links"),
        ("report @bilingual --links a.align -o p", "--links"),
        ("report @tagger --tokenized -o p", "--tokenized"),
        ("run @fields book.txt --also @tagger --format csv", "--also"),
        ("run @segmenter book.txt --also @tagger --format bpe", "--also"),
        ("run @tagger a.flextext --also @fields --format flextext", "--also"),
        ("run @tagger book.txt --morph-tier mb", "--morph-tier"),
        ("run @tagger a.flextext --morph-tier mb", "--morph-tier"),
        ("run @tagger book.txt --tag-tier ps", "--tag-tier"),
        ("run @tagger book.txt --tag-column xpos", "--tag-column"),
        ("run @tagger a.flextext --tokenized", "--tokenized"),
        ("run @tagger a.tsv --unit paragraph", "--unit"),
        ("run @tagger book.txt --tokenized --word-characters x", "--word-characters"),
        ("run @tagger a.conllu --column text", "--column"),
        ("run @tagger a.flextext --encoding cp1252", "--encoding"),
        ("run @tagger book.txt --encoding more.txt=cp1252", "--encoding"),
        ("suggest @tagger --input-format tsv", "--input-format"),
        ("score a.align a.align --input-format tsv", "--input-format"),
        ("score a.tsv a.tsv --scheduler none", "--scheduler"),
        ("train segmenter book.txt --scheduler none -o m", "--scheduler"),
        ("train tagger --from @tagger --scheduler none -o m", "--scheduler"),
        ("train tagger --from @tagger --word-characters x -o m", "--word-characters"),
        ("train tagger book.txt --dictionary a.tsv --dictionary b.tsv -o m", "--dictionary"),
    ],
)
def test_an_option_without_effect_is_refused(line, option, call):
    assert option in call(line, status=2).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "line",
    [
        "a.tsv --tokenized --seed 1 --workers 1 --quiet",
        "book.txt --tokenized --unit line",
        "book.txt --tag-column xpos --format conllu",
        "a.flextext --encoding utf-8",
    ],
)
def test_an_option_whose_promise_holds_is_accepted(line, call):
    assert "DET" in call(f"run @tagger book.txt {line}").stdout


def test_the_library_refuses_too(tagger, models, write, tmp_path):
    for model in tagger, library.load(models("bilingual")):
        with pytest.raises(InputError, match="links need"):
            library.make_report(model, ["the dog"], links=[[(0, 0)]])
    two = write("a.flextext", FLEX.replace('lang="xx">Dogs', 'lang="yy">Dogs'))
    with pytest.raises(InputError, match="one writing system"):
        TextFile(two, columns=["xx", "yy"]).sentences()
    with pytest.raises(InputError, match="no words above the tier 'ft@A'"):
        TextFile(eaf(tmp_path / "a.eaf"), tag_tier="ft@A").sentences()
