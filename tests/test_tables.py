"""Records in tables and JSON Lines, line ends, and encodings."""

import csv
import gzip
import io
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fewform as library
from fewform import InputError, Segmenter, TextFile
from fewform.model.base import Annotator
from fewform.text.tokenizer import Tokenizer

TABLE = "id\ttext\n1\tthe dog, a house\n2\ta café\n"
TEXTS = ["the dog, a house", "a café"]


def texts(path, **how):
    found = TextFile(path, **how).sentences(Tokenizer("line", whole_strings=True))
    return [sentence.text for sentence in found]


@pytest.fixture
def run(fewform, model):
    def objects(*arguments, **how):
        output = fewform("run", model, *arguments, "--format", "jsonl", **how).stdout
        return [json.loads(line) for line in output.split("\n") if line]

    return objects


@pytest.mark.parametrize("name", ["a.tsv", "a.txt", "a.tsv.gz", "a"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_naming_a_column_says_that_a_file_is_a_table(name, encoding, run, write):
    content = TABLE.replace("text", "body").encode(encoding)
    path = write(name, gzip.compress(content) if name.endswith(".gz") else content)
    found = run(path, "--column", "body", "--encoding", encoding)
    assert [(one["text"], one["record"]["id"]) for one in found] == [*zip(TEXTS, "12", strict=True)]
    assert texts(path, columns="body", encoding=encoding) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        'id,text\n1,"the dog, a house"\n2,a café\n',
        "text\nthe dog, a house\na café\n",
        '{"text": "the dog, a house"}\n{"text": "a café"}\n',
    ],
)
def test_records_on_standard_input(content, run):
    assert [one["text"] for one in run("--column", "text", input=content)] == TEXTS


def test_a_tabbed_table_is_never_read_as_tokens(write, fewform, model):
    assert texts(write("a.tsv", TABLE)) == texts(write("a.tsv", "Key\tAd\n" + TABLE)) == TEXTS
    assert texts(write("a.tsv", "id\ttext\n")) == []
    with pytest.raises(InputError, match="--column"):
        texts(write("a.tsv", TABLE.replace("text", "body")))
    assert (
        "--column" in fewform("run", model, "--input-format", "tsv", input=TABLE, status=1).stderr
    )
    assert texts(write("a.tsv", "text\tNOUN\nHà Nội\tPROPN\nis\tAUX\n")) == ["text Hà Nội is"]


def test_quotes_that_enclose_no_tabbed_cell_are_text(write):
    cells = ['"Sunny" flat', '"never closed', 'a 12" pipe', 'ends at 3"', '"last']
    content = "id\ttext\n" + "".join(f"1\t{cell}\n" for cell in cells)
    assert texts(write("a.tsv", content), columns=["text"]) == cells


@given(st.lists(st.lists(st.text('a "\n,', min_size=1), min_size=3, max_size=3), max_size=4))
def test_tabbed_cells_read_as_a_spreadsheet_wrote_them(tmp_path_factory, rows):
    rows = [[f"{row[0]}a", *row[1:]] for row in rows]
    stream, path = io.StringIO(), tmp_path_factory.getbasetemp() / "cells.tsv"
    csv.writer(stream, "excel-tab").writerows([["a", "text", "b"], *rows])
    path.write_bytes(stream.getvalue().encode())
    found = TextFile(path, columns=["text"]).sentences(Tokenizer("line", whole_strings=True))
    assert [list(sentence.row.values()) for sentence in found] == rows


@pytest.mark.filterwarnings("ignore:the list is small")
@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv"])
def test_a_segmenter_reads_the_named_column(name, write):
    path = write(name, "word\tcount\texample\nwalked\t3\tdogs bark\n")
    assert set(Segmenter().fit(TextFile(path, columns=["example"])).fitted.words) == {
        "dogs",
        "bark",
    }
    assert list(Segmenter().fit(TextFile(path, columns=["word"])).fitted.counts) == [3]


def test_a_format_without_columns_refuses_one(write, tagger):
    for file in (
        TextFile(write("a.mrg", "(S (N a))"), columns=["text"]),
        TextFile(write("a.txt", "a"), "text", columns=["text"]),
    ):
        with pytest.raises(InputError, match="no columns"):
            list(tagger.annotate(file))


def test_plain_text_beside_a_table_stays_plain(run, write):
    found = run(write("a.tsv", TABLE), write("b.txt", "a dog\n"), "--column", "text")
    assert [one["text"] for one in found] == [*TEXTS, "a dog"]


@pytest.mark.parametrize("stray", ["\r", "\x85", "\u2028", "\x0b", "\x0c", "\x1c"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "a{}b\nc{}d"),
        ("a.csv", "id,text\r\n1,a{}b\r\n2,c{}d\r\n"),
        ("a.tsv", "id\ttext\n1\ta{}b\n2\tc{}d\n"),
        ("a.jsonl", '{{"text": "a{}b"}}\n{{"text": "c{}d"}}\n'),
    ],
)
def test_only_a_line_end_ends_a_record(stray, name, content, write, tagger, monkeypatch):
    monkeypatch.setattr(Annotator, "CHARACTERS_IN_A_PART", 1)
    found = tagger.annotate(TextFile(write(name, content.format(stray, stray)), tokenized=True))
    assert [sentence.words for sentence in found] == [["a", "b"], ["c", "d"]]


def test_rows_may_end_in_returns_while_cells_hold_line_feeds(write):
    assert texts(write("a.csv", 'id,text\r1,"a\nb"\r2,c\r')) == ["a\nb", "c"]
    assert len(texts(write("a.txt", "a\r" * 3000))) == 3000


def test_pairs_are_lines(write, fewform):
    def links(*contents, status=0):
        paths = (write(f"{i}.txt", content) for i, content in enumerate(contents))
        return fewform("align", *paths, status=status)

    clean = links("a b\nc\nd\n", "x y\nz\nw\n").stdout
    assert links("a\rb\nc\nd\n", "x y\nz\nw\n\n").stdout == clean
    assert links("a b\rc\rd\r", "x y\r\r\nz\r\r\nw").stdout == clean
    assert links("a\rb ||| x y\nc ||| z\nd ||| w\n").stdout == clean
    assert "has 3 sentences" in links("a\n\nc\n", "x\ny\n", status=1).stderr
    with pytest.raises(InputError, match="has 3 sentences"):
        library.align(write("a.tsv", "a\tX\n\nb\tX\n"), write("b.txt", "x\n\ny\n"))
    gold = write("g.align", "0-0\r1-1\n0-1\n")
    assert library.score_links(gold, [[(0, 0), (1, 1)], [(0, 1)]]).aer == 0


OWN = {"start": 100, "end": 107, "line": 9, "record": "r7", "tree": "oak", "fallback": 1}
OWN |= {"constituents": ["x"], "column": 3}


@pytest.mark.parametrize(
    "annotation",
    [
        {"tokens": ["the", "dog"]},
        {"tokens": [{"text": "the", "start": 0, "end": 3}, {"text": "dog", "start": 4, "end": 7}]},
        {"spans": [{"label": "A", "start": 4, "end": 7}]},
        {"spans": []},
    ],
)
@pytest.mark.parametrize("own", [OWN, {"start": 100, "end": 107, "line": 9}])
def test_a_records_own_fields_come_back(annotation, own, run, write, fewform, models):
    path = write("a.jsonl", json.dumps({"text": "the dog", **own, **annotation}))
    (found,) = run(path)
    assert found["record"] == own
    assert [token["start"] for token in found["tokens"]] == [0, 4]
    assert run(write("b.jsonl", json.dumps(found))) == [found]
    table = fewform("run", models("fields"), path, "--format", "csv").stdout
    (row,) = csv.DictReader(io.StringIO(table))
    assert (row["text"], row["start"], row["end"], row["line"]) == ("the dog", "100", "107", "9")


def test_a_field_named_column_is_kept(run, write):
    first, _ = run(write("a.csv", "a,b,column\nx,y,7\n"), "--column", "a", "--column", "b")
    assert first["record"] == {"column": "7", "_column": "a"}


def test_output_with_offsets_into_a_file_reads_back(fewform, models, write):
    arguments = "run", models("fields"), "--format", "jsonl"
    output = fewform(*arguments, input="Mr Bo; rent $ 5\ncall 555-0134\n").stdout
    assert fewform(*arguments, write("a.jsonl", output)).stdout == output


def test_an_encoding_describes_the_text_alone(fewform, write, tmp_path):
    table = write("a.csv", ("text\n" + "café near rent 5\n" * 60).encode("cp1252"))
    listed, path = write("list.txt", "PLACE: café\nRENT: rent\n"), tmp_path / "m"
    train = "train", "fields", table, "--encoding", "cp1252", "-o", path, "--prototypes"
    fewform(*train, listed)
    corrected = tmp_path / "corrected.jsonl"
    fewform("run", path, table, "--encoding", "cp1252", "-o", corrected)
    fewform(*train, listed, "--labeled", corrected)
    assert {word for word, _ in library.load(path).knowledge_.tallies.words if "caf" in word} == {
        "café"
    }
    gold = write("g.tsv", corrected.read_text("utf-8").encode("cp1252"))
    score = "score", gold, corrected, "--input-format", "jsonl", "--task", "fields", "--json"
    assert json.loads(fewform(*score, "--encoding", "cp1252").stdout)["span_f1"] == 1

    old = write("old list.txt", "PLACE: café\nRENT: rent\n".encode("cp1252"))
    message = fewform(*train, old, status=1).stderr
    fewform(*train, old, *shlex.split(message.partition("as in ")[2].partition(" (or")[0]))
    assert "café" in library.load(path).knowledge_.prototypes.labels["PLACE"].words
