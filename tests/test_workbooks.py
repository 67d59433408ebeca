"""Tables in workbooks, JSON arrays and CSV, in and out."""

import csv
import io
import json
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from test_tables import texts

import fewform as library
from fewform import InputError, InputWarning, Segmenter, TextFile
from fewform.formats import evidence, morphs, workbook
from fewform.formats.displayed import displayed

RECORDS = ["Mr Bo Dakilo; 12 Gale Street; rent $ 500", "Mr Al Tem; tel 555-0101"]
ROWS = [["id", "text"], ["007", RECORDS[0]], ["=1+1", RECORDS[1]]]


@pytest.fixture
def book(tmp_path):
    """Writes a workbook with a sheet for each list of rows."""

    def write(*sheets, name="a.xlsx"):
        with xlsxwriter.Workbook(tmp_path / name, {"strings_to_formulas": False}) as made:
            for rows in sheets:
                sheet = made.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / name

    return write


def cells_in(path):
    return [[cell.value or "" for cell in row] for row in openpyxl.load_workbook(path).active]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (1200, "General", "1200"),
        (0.1 + 0.2, "General", "0.3"),
        (4915112345678.0, "General", "4915112345678"),
        (-1.5, "@", "-1.5"),
        (7, "00000", "00007"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.##", ".5"),
        (1234567.8, "#,##0", "1,234,568"),
        (0.125, "0.0%", "12.5%"),
        (1150, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "$1,150.00"),
        (-5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($5.00)"),
        (9.5, "#,##0.00\\ [$€-407]", "9.50 €"),
        (5550101, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0101"),
        (2125550101, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(212) 555-0101"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.5, "# ?/?", "1.5"),
        (True, "General", "TRUE"),
        (datetime(2024, 3, 5), "mm-dd-yy", "2024-03-05"),
        (date(2024, 3, 5), "dd/mm/yyyy;@", "05/03/2024"),
        (datetime(2024, 3, 5), "[$-409]d\\-mmm\\-yy", "5-Mar-24"),
        (datetime(2024, 3, 5, 14, 7), "mmmm d, h:mm AM/PM", "March 5, 2:07 PM"),
        (time(0, 4, 9, 500000), "mm:ss.0", "04:09.5"),
        (timedelta(hours=30, minutes=5), "[h]:mm", "30:05"),
    ],
)
def test_a_cell_reads_as_it_shows(value, code, shown):
    assert displayed(value, code) == shown


@given(
    st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.datetimes() | st.times(),
    st.lists(st.sampled_from([*'0#?.,%;"\\/[]_*@ymdhs', "E+00", "[<=5]", "[h]"])).map("".join),
)
def test_any_format_shows_something(value, code):
    assert isinstance(displayed(value, code), str)


def test_every_sheet_with_the_column_is_read_below_its_titles(book):
    titled = [["Survey"], [], ["", "id", "Text"], ["", 1, "a\rb"], [], ["", 2.5, 12, "note"]]
    path = book([["Read me"]], titled, [["text"], ["c"]])
    assert texts(path) == ["a\rb", "12", "c"]
    rows = [sentence.row for sentence in TextFile(path).sentences()]
    assert rows[1] == {"id": "2.5", "Text": "12", "#4": "note"}
    with pytest.raises(InputError, match=r"no header with the column 'body'.*--column"):
        texts(path, columns=["body"])


def test_a_formula_reads_as_its_result_and_hidden_sheets_stay_hidden(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as made:
        for value in "a b", "hidden":
            sheet = made.add_worksheet()
            sheet.write_column(0, 0, ["text", "first"])
            sheet.write_formula(3, 0, '="a "&"b"', None, value)
        sheet.hide()
    assert texts(tmp_path / "a.xlsx") == ["first", "a b"]
    uncomputed = openpyxl.Workbook()
    uncomputed.active.append(["text"])
    uncomputed.active.append(["=1+1"])
    uncomputed.save(tmp_path / "b.xlsx")
    assert texts(tmp_path / "b.xlsx") == ["=1+1"]


def test_cells_are_written_as_text_and_read_back_exactly(write):
    cells = ["=1+1", "007", "1/2", "http://a.org", "a\x1b\rb", "<r>&</r>", "_x000D_", "'a", "😀"]
    path = write("a.xlsx", workbook.written([["text"], *([cell] for cell in cells)]))
    assert [row.cells["text"] for row in TextFile(path).records()] == cells
    assert {row[0].data_type for row in openpyxl.load_workbook(path).active} == {"s"}
    with pytest.raises(InputError, match="row 2 does not fit"):
        workbook.written([["text"], ["a" * 40_000]])


@pytest.mark.parametrize("name", ["out.xlsx", "out.json", "out.csv"])
@pytest.mark.parametrize("kind", ["xlsx", "json"])
def test_a_table_goes_out_and_comes_back_as_labels(kind, name, book, write, fewform, models):
    listed = json.dumps([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]], indent=1)
    path = book(ROWS) if kind == "xlsx" else write("a.json", listed)
    output, lines = path.with_name(name), path.with_name("out.jsonl")
    for target in output, lines:
        fewform("run", models("fields"), path, "--column", "text", "-o", target)
    wanted = [json.loads(line) for line in lines.read_text().splitlines()]
    assert [one["record"]["id"] for one in wanted] == ["007", "=1+1"]
    if name == "out.json":
        assert json.loads(output.read_text()) == wanted
    if name == "out.xlsx":
        assert [row[:2] for row in cells_in(output)] == ROWS
    scores = json.loads(fewform("score", output, lines, "--task", "fields", "--json").stdout)
    assert scores["span_f1"] == 1
    spans = [s.spans for s in evidence.load(None, output, None, as_fields=True)[1]]
    assert [[span.text for span in own] for own in spans] == [
        [span["text"] for span in one["spans"]] for one in wanted
    ]


def test_flat_objects_are_a_corrected_table(write):
    rows = [{"text": "400 g rye", "QTY": 400, "FOOD": ["rye"]}, {"text": "salt", "FOOD": "salt"}]
    found = evidence.load(None, write("a.json", json.dumps(rows)), None, as_fields=True)[1]
    assert [list(sentence.labels) for sentence in found] == [["QTY", "O", "FOOD"], ["FOOD"]]


@pytest.mark.parametrize(
    "content",
    [
        '[{"text": "a"}, {"text": "b"}]',
        '\ufeff[\r\n"a",\r\n"b"\r\n]\r\n',
        '{"text": "a"}\n{"text": "b"}',
    ],
)
def test_json_holds_an_array_or_lines(content, write):
    assert texts(write("a.json", content)) == ["a", "b"]


def test_an_array_under_another_name_and_on_a_pipe(write, fewform, model):
    content = '[\n {"body": "the dog"}\n]'
    for name in "a.jsonl", "a.txt":
        assert texts(write(name, content), columns=["body"]) == ["the dog"]
    found = fewform("run", model, "--column", "body", "--format", "json", input=content).stdout
    assert [(one["text"], one["line"]) for one in json.loads(found)] == [("the dog", 2)]
    assert json.loads(fewform("run", model, "--format", "json", input="").stdout) == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "a"},\n{"text": ]', "line 2: not JSON"),
        ("a.json", '[{"text": "a"}', "the array does not end"),
        ("a.json", "[1]", "not a JSON object"),
        ("a.xlsx", "text\na\n", "not a whole Excel workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
)
def test_a_broken_table_is_named(name, content, message, write):
    with pytest.raises(InputError, match=message):
        texts(write(name, content))


def test_a_workbook_past_a_limit_is_refused(book, monkeypatch):
    path = book([["text"], *[["a" * 1000]] * 50])
    monkeypatch.setattr(workbook, "MAX_BYTES", 40_000)
    with pytest.raises(InputError, match="40,000 characters"):
        texts(path)
    monkeypatch.undo()
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 20_000_000)
    with pytest.raises(InputError, match="200 times its size"):
        texts(path)


def test_tags_go_to_a_workbook_with_a_row_for_each_token(fewform, model, write, tmp_path):
    text, path = write("a.txt", "the dog =1+1\na house\n"), tmp_path / "a.xlsx"
    fewform("run", model, text, "--tokenized", "-o", path)
    assert [row[0] for row in cells_in(path)] == ["token", "the", "dog", "=1+1", "", "a", "house"]
    tabbed = fewform("run", model, text, "--tokenized", "--format", "tsv").stdout
    assert fewform("run", model, path, "--format", "tsv").stdout == tabbed
    assert library.score_tags(path, write("a.tsv", tabbed)).accuracy == 1
    fewform("run", model, text, "-o", tmp_path / "a.xls", status=2)


@pytest.mark.filterwarnings("ignore:the list is small")
@pytest.mark.parametrize("kind", ["xlsx", "csv", "json"])
def test_lists_of_words_may_be_tables(kind, book, write):
    def table(*rows):
        if kind == "json":
            return write(
                "a.json", json.dumps([dict(zip(rows[0], r, strict=True)) for r in rows[1:]])
            )
        lines = "".join(";".join(map(str, row)) + "\r\n" for row in rows)
        return book(rows) if kind == "xlsx" else write("a.csv", lines)

    entries = table(["word", "label"], ["can", "AUX NOUN"])
    assert evidence.load(None, None, entries)[0].dictionary == {"can": ["AUX", "NOUN"]}
    assert list(morphs.segmented(table(["word", "morphs"], ["dogs", "dog s"]))) == [
        ("dogs", [["dog", "s"]])
    ]
    assert list(Segmenter().fit(table(["Wort", "Anzahl"], ["dogs", 1200])).fitted.counts) == [1200]
    if kind != "json":
        (found,) = evidence.load(None, table(["a", "DET"], ["dog", "NOUN"]), None)[1]
        assert (found.words, found.labels) == (["a", "dog"], ["DET", "NOUN"])


def test_a_list_is_the_longest_sheet(book):
    path = book([["Read me"]], [["can", "AUX"], ["dog", "NOUN"]])
    with pytest.warns(InputWarning, match="only its longest sheet, 'Sheet2'"):
        assert list(evidence.load(None, None, path)[0].dictionary) == ["can", "dog"]


@pytest.mark.parametrize("on_a_pipe", [False, True])
@pytest.mark.parametrize(
    ("separator", "encoding", "start"),
    [
        (";", "utf-8-sig", "\ufeffid;text;"),
        (";", "utf-8", "id;text;"),
        ("|", "utf-8", "id|text|"),
        (",", "utf-8", "id,text,"),
        (";", "cp1252", "\ufeffid;text;"),
    ],
)
def test_csv_comes_back_as_it_came(separator, encoding, start, on_a_pipe, write, fewform, models):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([ROWS[0], ["é", RECORDS[0]]])
    content = stream.getvalue().encode(encoding)
    how = "--column", "text", "--format", "csv", "--encoding", encoding.removesuffix("-sig")
    source = "-" if on_a_pipe else write("a.csv", content)
    found = fewform("run", models("fields"), source, *how, input=content).stdout_bytes.decode()
    assert found.startswith(start)
    assert list(csv.reader(io.StringIO(found), delimiter=separator))[1][:2] == ["é", RECORDS[0]]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("end", ["\r\n", "\n", "\r"])
def test_a_header_cell_may_hold_a_line_end(separator, end, write):
    content = f'"Price\nin €"{separator}"Ad\ntext"{end}5{separator}a b{end}'
    assert texts(write("a.csv", content), columns=["Ad text"]) == ["a b"]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_one_column_has_no_separator(name, write):
    content = 'text\r\na; b\r\nc, d | e\r\n"f; ""g""\nh"\r\n"Sunny" flat\r\n'
    wanted = ["a; b", "c, d | e", 'f; "g"\nh', '"Sunny" flat']
    assert texts(write(name, content), columns=["text"]) == wanted


def test_fields_in_capitals_may_stand_before_their_text(write):
    path = write("a.csv", "QTY,FOOD,text,id\n400,rye,400 g rye,1\n")
    assert list(evidence.load(None, path, None, as_fields=True)[1][0].labels) == [
        "QTY",
        "O",
        "FOOD",
    ]
    with pytest.raises(InputError, match="no header with the column 'text'"):
        evidence.load(None, write("a.csv", "id,FOOD,QTY\n1,rye,400\n"), None, as_fields=True)


def test_a_number_whose_style_is_missing_is_plain(book, tmp_path):
    with (
        zipfile.ZipFile(book([["text"], [5]])) as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="A2"', b'r="A2" s="9"'))
    assert texts(tmp_path / "b.xlsx") == ["5"]


def test_a_sheet_without_the_fields_holds_no_labels(book):
    done = [["text", "FOOD"], ["some rye", "rye"]]
    with pytest.warns(InputWarning, match="left out: 'Sheet1'"):
        found = evidence.load(None, book([["text"], ["salt"]], done, done), None, as_fields=True)[1]
    assert [list(sentence.labels) for sentence in found] == [["O", "FOOD"]] * 2
    with pytest.raises(InputError, match="row 2 of 'Sheet2', column FOOD"):
        evidence.load(
            {"FOOD": ["rye"]}, book(done, [done[0], ["salt", "rye"]]), None, as_fields=True
        )


def test_a_workbook_is_gold_for_a_pipe(book, fewform):
    gold, how = book([["text", "FOOD"], ["some rye", "rye"]]), ("--input-format", "csv", "--json")
    found = fewform("score", gold, "-", *how, input="text,FOOD\nsome rye,rye\n").stdout
    assert json.loads(found)["span_f1"] == 1


def test_trees_read_back_from_an_array(fewform, models, tmp_path):
    fewform("run", models("parser"), "-o", tmp_path / "a.json", input="the dog ran\n")
    assert library.score_trees(tmp_path / "a.json", tmp_path / "a.json").f1 == 1
