"""Reading files as people save them."""

import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewform import InputError, InputWarning, TextFile
from fewform.formats import lines, prototypes

CONLLU = (
    "# text = Hi you\n1\tHi\t_\tINTJ\tUH\t_\t_\t_\t_\t_\n2\tyou\t_\tPRON\tPRP\t_\t_\t_\t_\t_\n\n"
)
SAMPLES = {
    "a.txt": "Hi you\n",
    "a.tsv": "Hi\tINTJ\nyou\tPRON\n\n",
    "a.conllu": CONLLU,
    "a.jsonl": '{"text": "Hi you", "tokens": 2}\n',
    "a.csv": "id,text\n1,Hi you\n",
}


def words(path, **options):
    return [sentence.words for sentence in TextFile(path, **options).sentences() if sentence.words]


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    "change",
    [
        str,
        str.rstrip,
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n \n" + text + "\n\n",
    ],
)
def test_every_format_reads_however_it_was_saved(write, name, change):
    content = change(SAMPLES[name])
    assert words(write(name, content)) == [["Hi", "you"]]
    assert words(write(name.upper() + ".GZ", gzip.compress(content.encode()))) == [["Hi", "you"]]
    assert words(write(name, content.encode("utf-16")), encoding="utf-16") == [["Hi", "you"]]


def test_tokenized_text_is_never_split_again(write):
    path = write("a.txt", "\ufeffdon't  a-b. 我去北京\n")
    (sentence,) = TextFile(path, tokenized=True).sentences()
    assert [token[:3] for token in sentence.tokens] == [
        ("don't", 1, 6),
        ("a-b.", 8, 12),
        ("我去北京", 13, 17),
    ]


def test_tsv_cells(write):
    content = '#sale\tO\nHà Nội\tPROPN\tmore\n"\tP\n""""\tP\n"a"\t"B"\n"a"\tB\nbare\n\t\nx\tY'
    first, second = TextFile(write("a.tsv", content)).sentences()
    assert first.words == ["#sale", "Hà Nội", '"', '"', "a", '"a"', "bare"]
    assert first.labels == ["O", "PROPN", "P", "P", "B", "B", ""]
    assert (second.words, second.line) == (["x"], 9)


def test_a_tsv_header_names_the_columns_and_titles_above_it_are_skipped(write):
    (sentence,) = TextFile(
        write("a.tsv", "My words\t\n\nid\tTag\tToken\n1\tDET\tthe\n")
    ).sentences()
    assert (sentence.words, sentence.labels, sentence.line) == (["the"], ["DET"], 4)


def test_records_name_their_text(write):
    path = write(
        "a.jsonl", '{"id": 1, "Title": "One", "body": "Two. Three"}\n{"Title": null, "body": 4}'
    )
    found = list(TextFile(path, columns=["title", "body"]).sentences())
    assert [sentence.words for sentence in found] == [["One"], ["Two", "."], ["Three"], [], ["4"]]
    assert (found[2].record, found[2].start) == ({"id": 1, "column": "body"}, 5)
    assert words(write("b.jsonl", '{"tokens": ["a b", {"text": "c"}]}')) == [["a b", "c"]]


def test_csv_as_a_spreadsheet_saves_it(write):
    path = write("a.csv", 'Survey, spring;;\n;;\nid;Text;id\n1;"a, ""b""\nc";2\n;;\n')
    (sentence,) = TextFile(path).sentences()
    assert sentence.words == ["a", ",", '"', "b", '"', "c"]
    assert (sentence.record, sentence.line) == ({"id": "1", "id#3": "2"}, 4)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"ok\n" * 9000 + b"caf\xe9\n", "line 9001: not UTF-8 .* --encoding"),
        ("a.txt", "Hi".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a.txt.gz", b"plain", "not a whole gzip file"),
        ("a.txt.gz", gzip.compress(b"word " * 999)[:-9], "not a whole gzip file"),
        ("a.tsv", "a\tX\nthe DET\n", "line 2: expected token<TAB>label"),
        ("a.tsv", "the,DET\n", "line 1: expected token<TAB>label"),
        ("a.tsv", "Bo,B-PER\n", "line 1: expected token<TAB>label"),
        ("a.tsv", "a\tX\rb\tY\n", "line 1: a carriage return inside a label"),
        ("a.tsv", "\tDET\n", "line 1: expected token<TAB>label"),
        ("a.tsv", CONLLU.partition("\n")[2], "--input-format conllu"),
        ("a.conllu", CONLLU.replace("\tPRP", ""), "line 3: expected 10 columns"),
        ("a.conllu", CONLLU.strip() + "\n" + CONLLU, "line 5: expected the word number 3"),
        ("a.jsonl", '{"text": "a"}\n{"text": ', "line 2: not JSON"),
        ("a.jsonl", "[1]", "not a JSON object"),
        ("a.jsonl", '{"body": "a"}', "found: 'body'.* --column"),
        ("a.jsonl", '{"tokens": ["a\\tb"]}', "may not .* hold a tab"),
        ("a.jsonl", '{"text": "\\ud800"}', "surrogate"),
        ("a.jsonl", '{"a":' * 100_000, "deeper than the limit"),
        ("a.csv", "id,body\n1,a\n", "no header with the column 'text'.* --column"),
        ("a.csv", "id,text\n1,a\n2,b,c\n", "line 3: not CSV"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "line 2: not CSV"),
        ("a.align", "0-0", "--input-format"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_named_with_line_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        words(write(name, content))


def test_an_overlong_line_is_refused(write, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE_LENGTH", 1000)
    with pytest.raises(InputError, match="line 2: longer than the limit of 1,000"):
        words(write("a.txt", "ok\n" + "z" * 2000))


def parsed(text):
    found = prototypes.parse(enumerate(text.split("\n"), 1), "list")
    return {label.name: (list(label.words), label.is_open) for label in found.labels.values()}


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("# note\n#\n\nNOUN (open): time way", {"NOUN": (["time", "way"], True)}),
        (
            ":: : ...\n$: $\n#: # *",
            {":": ([":", "..."], None), "$": (["$"], None), "#": (["#", "*"], None)},
        ),
        ("# (closed): #", {"#": (["#"], False)}),
        ("  a:b(Closed) :\tx\u00a0y ", {"a:b": (["x", "y"], False)}),
        ("P:. : ,", {"P": ([".", ":", ","], None)}),
        ("名词：人 年", {"名词": (["人", "年"], None)}),
        ("D: the, a, an\nE: x,y", {"D": (["the", "a", "an"], None), "E": (["x", "y"], None)}),
        ("N: 1,300\nP: ), ;", {"N": (["1,300"], None), "P": (["),", ";"], None)}),
        ("A: x\nB: x\nA: ca\u0300 cà X", {"A": (["x", "cà", "X"], None), "B": (["x"], None)}),
    ],
)
def test_prototype_lists(text, labels):
    assert parsed(text) == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("My list\nDET: the", "line 1: expected 'LABEL: word word'"),
        ("DET: the\nNOUN (opne): dog", "line 2: expected"),
        ("A (open): x\nA (closed): y", "line 2: A is marked both"),
        ("DET: the\nNOUN:", "line 2: NOUN has no words"),
        ("# nothing", "no labels"),
        ("\n".join(f"L{i}: x" for i in range(1100)), "line 1025: more than 1024 labels"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_prototype_lists(write, text, message):
    with pytest.raises(InputError, match=message):
        prototypes.load(write("list.txt", text))


def test_a_comment_after_words_is_pointed_out():
    with pytest.warns(InputWarning, match="line 1: # and what follows"):
        parsed("DET: the a # articles")


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
@given(st.lists(st.sampled_from([*"a#:,() \n\t\x1b", "open", "(closed)"])).map("".join) | st.text())
def test_any_list_gives_usable_labels_or_our_error(text):
    try:
        labels = parsed(text)
    except InputError as error:
        assert str(error).startswith("list, line ")
    else:
        for name, (listed, _) in labels.items():
            assert all(piece.split() == [piece] for piece in (name, *listed))
