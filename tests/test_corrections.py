"""Tables of fields that come back as labelled records."""

import csv
import io
import json
import warnings
from itertools import pairwise, product

import pandas
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st

from fewform import InputError, InputWarning, Sentence, TextFile, load, score_fields
from fewform.data.fields import Run
from fewform.formats import evidence
from fewform.formats.labelled import BY_RECORD
from fewform.formats.spans import runs_at
from fewform.formats.writing import Writer
from fewform.text.tokenizer import Tokenizer

ROWS = [
    ["id", "brand", "text", "QTY", "UNIT", "NAME"],
    ["1", "Acme", "1 cup Acme flour, sifted", "1", "cup", "flour"],
    ["2", "Bolt", "'- 400g Bolt rice or 2 yams", "400 | 2", "g", "rice | yams"],
    ["3", "Core", "3 ways with Core", "", "", ""],
]
VALUES = [
    [("QTY", "1"), ("UNIT", "cup"), ("NAME", "flour")],
    [("QTY", "400"), ("UNIT", "g"), ("NAME", "rice"), ("QTY", "2"), ("NAME", "yams")],
    [],
]
LISTED = {"QTY": "1", "UNIT": "cup", "NAME": "flour"}


def saved(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def labelled(source, prototypes=None, **more):
    return evidence.load(prototypes, source, None, as_fields=True, **more)[1]


def values(records):
    return [[(span.label, span.text) for span in record.spans] for record in records]


@pytest.fixture
def row(write):
    """The one record of a table with these cells."""

    def read(text, **cells):
        path = write("t.csv", saved([["text", *cells], [text, *cells.values()]]))
        return labelled(path, dict.fromkeys(cells, "x"))[0]

    return read


@pytest.mark.parametrize("prototypes", [LISTED, None])
@pytest.mark.parametrize(
    ("name", "separator", "ending"),
    [("t.csv", ",", "\r\n"), ("t.csv", ";", "\n"), ("t.tsv", "\t", "\r"), ("t.txt", "\t", "\n")],
)
def test_a_table_as_spreadsheets_save_it(write, name, separator, ending, prototypes):
    notes = ["notes", "flour", "ask Bo", ""]
    rows = [[*(f" {c} " for c in own), note] for own, note in zip(ROWS, notes, strict=True)]
    rows = [["Mended"], rows[0], rows[2], [""] * 7, rows[3], rows[1]]
    path = write(name, "\ufeff" + saved(rows, delimiter=separator, lineterminator=ending))
    found = labelled(path, prototypes)
    assert values(found) == [VALUES[1], VALUES[2], VALUES[0]]
    assert found[0].labels == ["O", "QTY", "O", "NAME", "O", "QTY", "NAME"]


def fields_of(write, header, prototypes=None, **more):
    """Each column has another word of the text."""
    words = [f"w{number}" for number in range(len(header))]
    cells = [
        " ".join(words) if n.lower() in ("text", "body") else w
        for n, w in zip(header, words, strict=True)
    ]
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        (record,) = labelled(write("t.csv", saved([header, cells])), prototypes, **more)
    return {header[int(span.text[1:])]: span.label for span in record.spans}


@pytest.mark.parametrize(
    ("header", "listed", "fields"),
    [
        ("id,TEXT,city,qty,New one", "QTY", {"qty": "QTY", "New one": "New_one"}),
        ("ID,CITY,text,city2,A,b,notes", "", {"A": "A", "b": "b"}),
        ("text,ID,NEW,A,NOTE", "A", {"NEW": "NEW", "A": "A", "NOTE": "NOTE"}),
        ("text,id,a,b,comment", "", {"a": "a", "b": "b"}),
        ("text,name,A,NAME_field", "NAME A", {"A": "A", "NAME_field": "NAME"}),
        ("text,name,NAME", "NAME", {"NAME": "NAME"}),
        ("text,name,NAME", "", {"NAME": "NAME"}),
        ("text,TEXT_field,NAME_field", "", {"TEXT_field": "TEXT", "NAME_field": "NAME"}),
        ("text,A,A_field,A_field_field", "", {"A_field_field": "A"}),
        ("text,play_field", "", {"play_field": "play_field"}),
        ("id,B,A,text", "A", {"A": "A", "B": "B"}),
    ],
)
def test_which_columns_are_fields(write, header, listed, fields):
    prototypes = dict.fromkeys(listed.split(), "x") or None
    assert fields_of(write, header.split(","), prototypes) == fields


def test_the_text_tells_its_column_and_the_other_input(write):
    text = TextFile(write("in.csv", "body,CITY\nx y,x\n"), columns=["body"])
    assert fields_of(write, ["new", "body", "CITY", "a"], text=[text]) == {"new": "new", "a": "a"}
    itself = TextFile(write("out.csv", "body,A\nx y,x\n"), columns=["body"])
    assert fields_of(write, ["body", "A"], text=itself) == {"A": "A"}
    assert fields_of(write, ["body", "A", "B"], {"A": "x"}, text=itself) == {"A": "A", "B": "B"}


def test_doubts_about_columns_are_told(write):
    with pytest.warns(InputWarning, match="taken for no fields: 'brand'"):
        labelled(write("t.csv", saved(ROWS)))
    with pytest.warns(InputWarning, match="no column for SIZE"):
        labelled(write("t.csv", "text,A\na b,a\n"), {"SIZE": "x"})
    with pytest.raises(InputError, match="holds no labels"):
        labelled(write("t.csv", "id,text\n1,1 cup\n"))


def test_a_token_spelt_like_the_header_makes_no_table(write):
    assert labelled(write("t.tsv", "text\tO\nOslo\tCITY\nme\tO\n"))[0].labels == ["O", "CITY", "O"]


@pytest.mark.parametrize(
    ("text", "cells", "starts"),
    [
        ("12 or 2 in 2nd", {"A": "2"}, [6]),
        ("a b a b", {"A": "b | a"}, [2, 4]),
        ("a a a", {"A": "a | a | a"}, [0, 2, 4]),
        ("New York, York", {"A": "York", "B": "New York"}, [0, 10]),
        ("12:33-48", {"A": "12", "B": "33-48"}, [0, 3]),
        ("5 and 5g", {"A": "5 | 5"}, [0, 6]),
        ("a b c", {"A": "c|a"}, [0, 4]),
        ("a|b c", {"A": "a|b"}, [0]),
        ("x =a", {"A": "'=a"}, [2]),
        ("comparison in Paris", {"A": "paris"}, [14]),
        ("at Bo's  cafe\u0301", {"A": "Bo’s café"}, [3]),
        ("7 and 007", {"A": "7", "B": "007"}, [0, 6]),
    ],
)
def test_a_value_is_placed_by_all_that_the_row_says(row, text, cells, starts):
    record = row(text, **cells)
    assert [span.start for span in record.spans] == starts
    assert all(record.labels)


@pytest.mark.parametrize(
    ("text", "cells", "labels"),
    [
        ("a b a", {"A": "a", "B": "b"}, ["", "B", ""]),
        ("a to a", {"A": "a", "B": "a"}, ["", "O", ""]),
        ("a | b c", {"A": "a | b"}, ["", "", "", "O"]),
        ("7 or 007", {"A": "7"}, ["", "O", ""]),
        ("400g or g", {"A": "400", "B": "g"}, ["", "O", ""]),
        ("1/2 or 2/1", {"A": "2-Jan"}, ["", "O", ""]),
    ],
)
def test_what_stays_ambiguous_is_unlabelled(row, text, cells, labels):
    with pytest.warns(InputWarning, match="row 2, column"):
        record = row(text, **cells)
    assert record.labels == labels
    assert [run.label for run in record.fields] == [label for label in labels if label == "B"]


@pytest.mark.parametrize(
    ("original", "cell"),
    [
        ("007", "7"),
        ("1.50", "1.5"),
        ("1.50", "1,5"),
        ("5.00", "5"),
        (".5", "0.5"),
        ("12", "12.0"),
        ("1,150", "1150"),
        ("$1,150", "$1,150.00"),
        ("-3.0", "-3"),
        ("15%", "15.00%"),
        ("+442079460958", "442079460958"),
        ("442079460958", "4.42079E+11"),
        ("4000123412341239", "4000123412341230"),
        ("1e5", "1.00E+05"),
        ("1/2", "2-Jan"),
        ("1/2", "01/02/27"),
        ("3-4", "2027-03-04"),
        ("1/2", "01. Feb"),
        ("3/1999", "Mar-99"),
        ("March 3, 2020", "3-Mar-20"),
        ("2020-03-04", "3/4/2020"),
        ("2020-03-04 12:30:05", "3/4/2020 12:30"),
        ("2020-03-04", "04.03.2020"),
        ("2020-03-04", "43894"),
        ("1250.75", "1\u00a0250,75"),
        ("7:05", "07:05:00 AM"),
        ("7pm", "7:00 PM"),
        ("true", "TRUE"),
    ],
)
def test_what_a_spreadsheet_did_to_a_value_is_undone(row, original, cell):
    assert values([row(f"of 88 {original} on 9/9 at 9:19", A=cell)]) == [[("A", original)]]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("flower,", "row 3, column A: 'flower' is not in the text 'rye flour'"),
        (",2-Jan", "row 3, column B: '2-Jan' is not in the text"),
        ("rye | rye,", "row 3, column A: 'rye' is given more often"),
        ("rye flour,rye", "row 3, column B: 'rye' overlaps 'rye flour' of A"),
    ],
)
def test_a_value_that_has_no_place_is_named_with_its_cell(write, cells, message):
    path = write("t.csv", f'text,A,B\n"two\nlines",two,lines\nrye flour,{cells}\n')
    with pytest.raises(InputError, match=f"t.csv, {message}"):
        labelled(path, {"A": "x", "B": "x"})


def table_of(records, labels):
    writer = Writer("csv", {"fields": labels})
    return "".join(writer.join([writer.render(records)]))


def arrangements(words, spans):
    """Every set of spans over whole tokens that would have been written as the same row."""
    spans = sorted(spans, key=lambda span: span[0])
    options = [
        [(label, i, i + b - a) for i in range(len(words)) if words[i : i + b - a] == words[a:b]]
        for label, a, b in spans
    ]
    for chosen in product(*options):
        tokens = [token for _, first, end in chosen for token in range(first, end)]
        if len(set(tokens)) == len(tokens) and list(chosen) == sorted(chosen):
            yield chosen


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
@settings(max_examples=400)
@given(
    st.lists(
        st.tuples(
            st.lists(
                st.sampled_from(["a", "b", "ab", "7", "=", ",", '"', "é"]), min_size=1, max_size=2
            ),
            st.sampled_from("ABCO"),
        ),
        min_size=1,
        max_size=6,
    )
)
def test_the_written_table_gives_back_every_span_that_it_decides(tmp_path_factory, pieces):
    words, spans = [], []
    for own, label in pieces:
        spans += [(label, len(words), len(words) + len(own))] * (label != "O")
        words += own
    record = Sentence(words, " ".join(words), fields=[Run(*span) for span in spans])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table_of([record], "ABC").encode())
    (found,) = labelled(path, dict.fromkeys("ABC", "x"))
    by_value = [set(places) for places in zip(*arrangements(words, spans), strict=True)]
    assert [run[:3] for run in found.fields] == [span for span in spans if {span} in by_value]
    unsure = [span for places in by_value if len(places) > 1 for span in places]
    unknown = {token for _, first, end in unsure for token in range(first, end)}
    assert {token for token, label in enumerate(found.labels) if not label} == unknown


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
@given(st.text("abcdefghij", min_size=2), st.data())
def test_the_written_table_gives_back_edges_inside_tokens(tmp_path_factory, letters, data):
    text = "".join(dict.fromkeys(letters)).replace("e", " ").replace("f", "4").strip()
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    places = [(a, b) for a, b in pairwise(edges) if text[a:b] == text[a:b].strip()]
    record = Sentence(BY_RECORD.words(text), text)
    record.fields = runs_at(record, [(data.draw(st.sampled_from("ABO")), p) for p in places], [])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table_of([record], "AB").encode())
    assert labelled(path, {"A": "x", "B": "x"})[0].spans == record.spans


@pytest.mark.parametrize(("repeats", "decided"), [(3000, 3000), (1500, 0)])
def test_a_long_record_of_one_word(row, repeats, decided):
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        assert len(row("a " * 3000, A=" | ".join("a" * repeats)).fields) == decided


def test_rows_are_split_as_the_extractor_splits_its_text(write):
    path = write("t.csv", 'text,A\n"a-b c\n\nd e",a-b | c d\n')
    first, second = labelled(path, tokenizer=Tokenizer("paragraph", "-"))
    assert (first.words, second.words) == (["a-b", "c"], ["d", "e"])
    assert values([first, second]) == [[("A", "a-b"), ("A", "c")], [("A", "d")]]


def test_a_data_frame(write):
    frame = pandas.read_csv(write("t.csv", saved(ROWS)))
    assert values(labelled(frame, LISTED)) == values(labelled([frame[:1], frame[1:]])) == VALUES
    frame = pandas.DataFrame({"body": ["agent 007 at 1.50", "none", None]}, ["x", "y", "z"])
    frame["A"], frame["B"] = [7, None, None], pandas.array([1.5, None, None], "Float64")
    frame["C"], frame["D"] = pandas.array(["at", None, None], "string"), [["agent"], [], None]
    wanted = [[("D", "agent"), ("A", "007"), ("C", "at"), ("B", "1.50")], []]
    assert values(labelled(frame, text=frame["body"])) == wanted
    with pytest.raises(InputError, match="no column 'text'"):
        labelled(frame)
    frame.loc["y", "C"] = "some"
    with pytest.raises(InputError, match="row y, column C: 'some'"):
        labelled(frame, text=frame["body"])


def test_a_table_is_gold_whatever_rows_it_has_kept(write, fewform):
    written = write("written.csv", saved(ROWS))
    mended = [[name.lower() for name in ROWS[0]], [*ROWS[2][:5], "Bolt rice | yams"], ROWS[1]]
    gold = write("gold.csv", saved(mended))
    assert json.loads(fewform("score", gold, written, "--json").stdout)["span_f1"] == 7 / 8
    assert score_fields(pandas.read_csv(gold), labelled(written)).span_f1 == 7 / 8


def test_golds_columns_are_no_predictions_in_a_table_that_was_run_again(write):
    gold = write("gold.csv", "text,A,NEW\n'- a b,a,b\n")
    again = write("again.csv", "text,A,NEW,A_field\n'- a b,a,b,a\n")
    assert score_fields(gold, again).span_recall == 0.5
    assert (
        score_fields(
            gold, [Sentence(["'", "-", "a", "b"], "'- a b", labels=list("OOAO"))]
        ).span_recall
        == 0.5
    )


def test_the_output_table_is_trained_on(models, fewform, write, tmp_path):
    text = write("t.txt", "".join(" ".join(words) + "\n" for words, _ in toys.records(200)))
    header, *rows = fewform("run", models("fields"), text, "--format", "csv").stdout.splitlines()
    header = header.replace("PHONE", "CONTACT")
    tables = [write(f"t{n}.csv", "\n".join([header, *rows[n::20]])) for n in (1, 2)]
    result = fewform("train", "fields", text, "--labeled", *tables, "-o", tmp_path / "m")
    assert "also takes" in result.stderr
    assert "CONTACT" in load(tmp_path / "m").labels_
