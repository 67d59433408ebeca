"""Folders and long lines on the way in; spreadsheets, terminals and CoNLL-U on the way out."""

import gzip
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform import InputError, Segmenter, TextFile
from fewform.cli import console
from fewform.formats import formulas, lines, longlines
from fewform.formats.parts import parts_of
from fewform.text.tokenizer import Tokenizer


@pytest.fixture
def folder(tmp_path, write):
    (tmp_path / "texts/b").mkdir(parents=True)
    for name, content in {"c.txt": "three", "a.txt": "one", "b/x.csv": "text\ntwo"}.items():
        write(f"texts/{name}", content)
    for name in ".DS_Store", "~$a.xlsx", "Thumbs.db":
        write(f"texts/{name}", b"\0\xff")
    return tmp_path / "texts"


def test_a_folder_is_its_files_in_name_order(folder, tagger, fewform, model):
    for text in folder, str(folder), [folder], iter([folder]), TextFile(folder):
        assert [s.words for s in tagger.annotate(text)] == [["one"], ["two"], ["three"]]
    assert re.findall(r"(\w+)/", fewform("run", model, folder).stdout) == ["one", "two", "three"]
    assert "also an input" in fewform("run", model, folder, "-o", folder / "a.txt", status=1).stderr
    (folder / "empty").mkdir()
    assert "no files" in fewform("run", model, folder / "empty", status=1).stderr


def test_a_folder_may_hold_labels(tmp_path, write, fewform, training):
    (tmp_path / "gold").mkdir()
    write("gold/a.tsv", "the\tFIRST\n")
    write("gold/b.conllu", "1\tdog\t_\tSECOND\t_\t_\t_\t_\t_\t_\n")
    fewform(*training, "--labeled", tmp_path / "gold", "-o", tmp_path / "m")
    scores = fewform("score", tmp_path / "gold", tmp_path / "gold").stdout
    assert "FIRST" in scores
    assert "SECOND" in scores


@pytest.fixture
def short_pieces(monkeypatch):
    for module in lines, longlines:
        monkeypatch.setattr(module, "PIECE", 300)
    monkeypatch.setattr(longlines, "_SEARCHED", 200)


@pytest.mark.parametrize("sentence", ["The dog ran home. ", "我去北京。", "A dog\rran. "])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_long_line_reads_as_if_it_were_whole(sentence, end, short_pieces, write, tagger):
    text = f"Hi.{end}{sentence * 200}{end}{end}{sentence * 200}"
    wanted = [(s.words, s.start, s.line) for s in tagger.tokenizer.split_text(text)]
    file = TextFile(write("a.txt", text))
    for found in file.sentences(tagger.tokenizer), tagger.annotate(file):
        assert [(s.words, s.start, s.line) for s in found] == wanted
    assert len(list(parts_of(file, tagger.tokenizer, 10**6))) > 4


def test_a_long_line_with_no_stop_is_cut_between_words(short_pieces, write):
    words = ["dog"] * 500 + ["x" * 1000, "end"]
    found = list(TextFile(write("a.txt", " ".join(words))).sentences())
    assert [word for sentence in found for word in sentence.words] == words
    assert max(map(len, found)) < 150


def test_a_long_line_is_never_held(write, monkeypatch):
    file = TextFile(write("a.txt.gz", gzip.compress(b"The dog ran home. " * 600_000, 1)))
    next(Tokenizer().split_text("Warm up."))
    tracemalloc.start()
    first = next(file.sentences())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert first.text == "The dog ran home."
    assert peak < 8_000_000
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 1_000_000)
    with pytest.raises(InputError, match="line 1: longer than the limit"):
        next(file.sentences())


@pytest.mark.parametrize("how", [["text"], ["bpe", "--tokenized"], ["morfessor"], ["tsv"]])
def test_a_segmenter_leaves_no_trace_of_a_cut(how, request, fewform, models, write, monkeypatch):
    path = write("a.txt", "walked,talks  " * 200 + "\nthe end\n")
    whole = fewform("run", models("segmenter"), path, "--format", *how).stdout
    request.getfixturevalue("short_pieces")
    sizes, annotate = [], Segmenter.annotate_in_place

    def noted(self, sentences):
        sizes.extend(map(len, sentences))
        annotate(self, sentences)

    monkeypatch.setattr(Segmenter, "annotate_in_place", noted)
    found = fewform("run", models("segmenter"), path, "--workers", "1", "--format", *how).stdout
    assert found == whole
    assert 0 < max(sizes) < 150


def test_conllu_says_where_sentences_touch(short_pieces, fewform, model, write):
    text = "我去北京。" * 200 + " 你好。\n再见。"
    found = fewform("run", model, write("a.txt", text), "--format", "conllu").stdout
    ends = [block.rpartition("\t")[2] for block in found.strip().split("\n\n")]
    assert ends == ["SpaceAfter=No"] * 199 + ["_"] * 3


def test_each_sent_id_comes_once(fewform, model, write):
    text = write("a.txt", "The dog ran. A dog ran.")
    first = write("a.conllu", fewform("run", model, text, "--format", "conllu").stdout)
    found = fewform("run", model, first, text, first, "--format", "conllu").stdout
    assert re.findall("sent_id = (.*)", found) == ["1", "2", "1-2", "2-2", "1-3", "2-3"]


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "parser"])
def test_tsv_holds_no_formula_and_reads_back_exactly(kind, fewform, models, write):
    risky = ["=1+1", "@SUM(A1)", "-2+3", "+A1*2", '"=1+1"', "'=1+1", "＝1+1"]
    inert = ["-", "--", "=", "-5", "+1.5", "@name", "-ing", "-LRB-", "'s"]
    how = "--tokenized", "--format", "tsv"
    found = fewform("run", models(kind), *how, input=" ".join(risky + inert)).stdout
    rows = [line.split("\t") for line in found.strip().split("\n")]
    assert [row[0] for row in rows] == ["'" + word for word in risky] + inert
    assert not any(re.match(r"=.*\w", row[1]) for row in rows)
    assert next(TextFile(write("a.tsv", found)).sentences()).words == risky + inert


@given(st.text("'\"=-+@a1( ", min_size=1))
def test_any_token_comes_back_from_its_escape(token):
    assert formulas.unescaped_token(formulas.escaped_tokens(token)) == token


@pytest.mark.parametrize(
    ("kind", "format"),
    [
        *(("segmenter", format) for format in ["text", "bpe", "morfessor", "tsv"]),
        *(("parser", format) for format in ["text", "brackets", "conllu"]),
        ("fields", "csv"),
        ("tagger", "jsonl"),
    ],
)
def test_a_terminal_gets_no_commands(kind, format, fewform, models, monkeypatch):
    monkeypatch.setattr(console, "is_a_terminal", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    how = "--tokenized", "--format", format
    found = fewform("run", models(kind), *how, input="a\x1b]0;b\x07 \x9b2J").stdout_bytes.decode()
    assert "9b" in found
    assert found.replace("\n", "").replace("\t", "").isprintable()
