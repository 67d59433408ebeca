"""Labels, counts and vectors as other programs and other languages write them."""

import json

import pytest

from fewform import InputError, InputWarning, TextFile
from fewform.formats import evidence, morphs, vectors
from fewform.formats.counts import words_in
from fewform.text.tokenizer import Tokenizer

TAGGED = [[("Der", "DET"), ("Hund", "NOUN"), ("bellt", "VERB")], [("Ein", "DET"), ("Tag", "NOUN")]]


def pairs(path, as_fields=False):
    found = evidence.load(None, path, None, as_fields)[1]
    return [list(zip(s.words, s.labels, strict=True)) for s in found]


def rows(form, between="\n"):
    return between.join(
        "".join(form.format(w=w, t=t, i=i, s=s) + "\n" for i, (w, t) in enumerate(sentence, 1))
        for s, sentence in enumerate(TAGGED, 17)
    )


@pytest.mark.parametrize(
    "content",
    [
        rows("{i}\t{w}\t{t}"),
        rows("s{s}-{i}\t{w}\t{t}\tnote"),
        rows("{s}\t{i}\t{w}\t{t}", ""),
        rows("{i}\t{w}\t{t}", ""),
        rows("{w}\t{s}{i}\t{t}"),
        rows("{w} {t}"),
        "# sent_id = 1\n" + rows("{w}\t{t}"),
        "sentence\ttag\tword\n" + rows("{s}\t{t}\t{w}", ""),
    ],
)
def test_ids_are_no_words_and_no_labels(content, write, tagger, monkeypatch):
    path = write("a.tsv", content)
    assert pairs(path) == TAGGED
    monkeypatch.setattr(type(tagger), "CHARACTERS_IN_A_PART", 1)
    assert [s.words for s in tagger.annotate(path)] == [[w for w, _ in s] for s in TAGGED]


@pytest.mark.parametrize(
    "header",
    ["Wort\tWortart", "WORT\tWORTART", "词\t词类", "Слово\tЧасть речи", "mot\tPOS", "Neno\tAina"],
)
def test_a_header_in_any_language_is_no_token(header, write):
    with pytest.warns(InputWarning, match="taken for a header"):
        assert pairs(write("a.tsv", f"{header}\n" + rows("{w}\t{t}"))) == TAGGED
    with pytest.warns(InputWarning, match="taken for a header"):
        assert pairs(write("a.tsv", f"Nr\t{header}\n" + rows("{i}\t{w}\t{t}"))) == TAGGED
    with pytest.warns(InputWarning, match="taken for a header"):
        listed = evidence.load(None, None, write("a.tsv", f"{header}\n" + rows("{w}\t{t}")))
    assert listed[0].dictionary == {word: [tag] for s in TAGGED for word, tag in s}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "first", ["Oh\tINTJ", "Hà\tNp", "1\tNUM", "Bo\tB-per", "(\t-LRB-", "Dogs\tDog-s"]
)
def test_a_first_token_with_a_rare_label_is_no_header(first, write):
    assert pairs(write("a.tsv", f"{first}\n" + rows("{w}\t{t}")))[0][0] == tuple(first.split("\t"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (rows("{t}\t{w}"), "swapped"),
        (rows("{i}\t{t}\t{w}"), "swapped"),
        ("".join(f"{['noun', 'verb'][i % 2]}\tw{i}\n" for i in range(9)), "swapped"),
        ("".join(f"w{i}\t{i}\n" for i in range(12)), "labels are numbers"),
        (rows("{i}\t{w}"), "words are numbers"),
    ],
)
def test_columns_that_cannot_be_meant_are_refused(content, message, write):
    with pytest.raises(InputError, match=message):
        pairs(write("a.tsv", content))


def test_the_list_shows_swapped_columns_in_any_case(write):
    with pytest.raises(InputError, match="swapped"):
        evidence.load({"det": ["a"], "noun": ["b"]}, write("a.tsv", "det\tthe\nnoun\tdog\n"), None)


def test_morphs_may_come_before_their_word(write):
    assert list(morphs.segmented(write("a.tsv", "dog s\tdogs\n"))) == [("dogs", [["dog", "s"]])]


CONLL = """-DOCSTART- -X- -X- O

EU NNP B-NP B-ORG
rejects VBZ B-VP O
# # O O

-DOCSTART- -X- O
Peter NNP B-NP B-PER
Black NNP I-NP I-PER
"""


@pytest.mark.parametrize("name", ["a.conll", "a.tsv", "eng.train", "a.bio"])
@pytest.mark.parametrize("separator", " \t")
@pytest.mark.parametrize("has_starts", [True, False])
def test_conll_2003_has_its_label_last(name, separator, has_starts, write):
    lines = [line for line in CONLL.split("\n") if has_starts or "DOCSTART" not in line]
    path = write(name, "\n".join(lines).replace(" ", separator))
    assert pairs(path, as_fields=True) == [
        [("EU", "ORG"), ("rejects", "O"), ("#", "O")],
        [("Peter", "PER"), ("Black", "PER")],
    ]
    assert pairs(path)[1] == [("Peter", "B-PER"), ("Black", "I-PER")]


def test_conll_is_run_and_scored_by_its_extension(write, fewform, models, tmp_path):
    gold = write("a.conll", CONLL)
    fewform("run", models("fields"), gold, "-o", tmp_path / "b.conll")
    scores = json.loads(fewform("score", gold, tmp_path / "b.conll", "--json").stdout)
    assert (scores["tokens"], scores["spans"]["PER"]["gold"]) == (5, 1)
    assert pairs(write("u.conll", "1\tHi\t_\tINTJ\tUH\t_\t_\t_\t_\t_\n")) == [[("Hi", "INTJ")]]
    with pytest.raises(InputError, match="line 1: expected 4 columns"):
        pairs(write("a.conll", "a O\nb O\nc NN B-NP O\n"))
    with pytest.raises(InputError, match="line 10: expected 4 columns"):
        pairs(write("a.conll", CONLL + "Jr NNP O\n"))


TEXT = "Bo lives\nin Oslo"
REGIONS = [
    {"start": 0, "end": 2, "text": "Bo", "labels": ["PER"]},
    {"start": 12, "end": 16, "text": "Oslo", "labels": ["LOC"]},
]
RESULTS = [{"type": "labels", "value": region} for region in REGIONS]
RESULTS += [{"type": "choices", "value": {"choices": ["x"]}}, {"type": "relation"}]
TRIPLES = [[0, 2, "PER"], [12, 16, "LOC"]]
OFFSETS = [{"id": 1, "label": k, "start_offset": a, "end_offset": b} for a, b, k in TRIPLES]
TOKENS = [("Bo", 0), ("lives", 3), ("\n", 8), ("in", 9), ("Oslo", 12)]
EXPORTS = [
    {"id": 1, "text": TEXT, "label": TRIPLES, "Comments": []},
    {"id": 1, "data": TEXT, "label": TRIPLES},
    {"text": TEXT, "labels": TRIPLES, "meta": {}},
    {"text": TEXT, "entities": OFFSETS, "relations": []},
    {"text": TEXT, "annotations": OFFSETS},
    {"id": 1, "data": {"text": TEXT}, "annotations": [{"result": RESULTS}], "predictions": []},
    {
        "data": {"source": "a longer string, with no names", "ad": TEXT},
        "annotations": [{"result": []}, {"result": RESULTS}, {"result": [], "was_cancelled": True}],
    },
    {"ad": TEXT, "id": 1, "ner": REGIONS, "annotator": 1, "annotation_id": 4},
    {
        "text": TEXT,
        "tokens": [{"text": word, "start": at, "end": at + len(word)} for word, at in TOKENS],
        "spans": [{"start": a, "end": b, "label": k} for a, b, k in TRIPLES],
        "answer": "accept",
    },
]


def spans(labelled):
    found = evidence.load(None, labelled, None, as_fields=True)[1]
    return [[(span.label, span.text) for span in record.spans] for record in found]


@pytest.mark.parametrize("record", EXPORTS)
def test_exports_are_labels(record, write):
    array, lines = (
        write("a.json", json.dumps([record], indent=1)),
        write("a.jsonl", json.dumps(record)),
    )
    assert spans(array) == spans(lines) == spans([record]) == [[("PER", "Bo"), ("LOC", "Oslo")]]
    assert pairs(array) == [[("Bo", "PER"), ("lives", ""), ("in", ""), ("Oslo", "LOC")]]


def test_label_studio_as_csv_and_as_text(write, fewform, models):
    cell = json.dumps(REGIONS).replace('"', '""')
    table = write("a.csv", f'annotation_id,label,text\n4,"{cell}","{TEXT}"\n5,,No one\n,,Not yet\n')
    assert spans(table) == [[("PER", "Bo"), ("LOC", "Oslo")], [], []]
    tasks = write("a.json", json.dumps([EXPORTS[5], {"data": {"text": "Al"}, "annotations": []}]))
    assert pairs(tasks, as_fields=True)[1] == [("Al", "")]
    guesses = tasks.with_name("b.json")
    fewform("run", models("fields"), tasks, "-o", guesses)
    assert (
        json.loads(fewform("score", tasks, guesses, "--task", "fields", "--json").stdout)["tokens"]
        == 4
    )


@pytest.mark.parametrize("start", [6, 8])
def test_offsets_may_count_an_emoji_twice(start):
    record = {"text": "😀😀 in Oslo today", "label": [[start, start + 4, "LOC"]]}
    assert spans([record]) == [[("LOC", "Oslo")]]


def test_records_that_nobody_reached_in_doccano_are_unlabelled(write):
    def last(blanks):
        records = [EXPORTS[0], *[{"text": "Al", "label": []}] * blanks]
        return pairs(write("a.json", json.dumps(records)), as_fields=True)[-1]

    assert last(2) == [("Al", "O")]
    with pytest.warns(InputWarning, match="last 30 records"):
        assert last(30) == [("Al", "")]


def test_an_export_that_is_run_keeps_its_fields(write):
    (found,) = TextFile(write("a.jsonl", json.dumps(EXPORTS[0]))).sentences()
    assert (found.record["label"], found.fields) == (TRIPLES, None)


def test_tokens_with_a_list_of_tags(write):
    path = write("a.jsonl", '{"tokens": ["Bo", "\\n", "ran"], "ner_tags": ["B-PER", "O", "O"]}')
    assert spans(path) == [[("PER", "Bo")]]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv"])
@pytest.mark.parametrize(
    "content",
    [
        "word\toccurrences\nwalked\t1200\ntalks\t1\n",
        "Wort;Häufigkeit\nwalked;1.200\ntalks;1\n",
        "walked\t1.2E+03\ntalks\t1\nTotal\t1201\n",
        "walked\t1200\n\r\t\ntalks\t1\n",
        "walked;1 200\ntalks;1\n",
        "walked,1\u202f200\ntalks,1\n",
        'walked,"1,200"\ntalks,1\n',
        "walked 1,200\ntalks 1\n",
        "1 200 walked\n1 talks\n",
        "# Output from Morfessor, 2 words\n#count word\n1200 walked\ntalks\n",
        "talks\n# 3 more\n1200 walked\n",
        "1\twalked\t1200\n2\ttalks\t1\n",
        "Rang\tMot\tNombre\n1\twalked\t1200\n2\ttalks\t1\n",
    ],
)
def test_a_list_of_counts(name, content, write):
    counts, sentences = words_in(TextFile(write(name, content)), Tokenizer())
    assert (dict(counts), list(sentences)) == ({"walked": 1200, "talks": 1}, [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# A title\nChapter 1\nIt was late, 3 days on.\n"),
        ("a.txt", "My book\n" + "".join(f"Chapter {i}\n" for i in range(20)) + "It was late.\n"),
        ("a.txt", "walked\ncatch 22\ntalks\n"),
        ("a.csv", "id,text\n1,walked\n2,talks\n"),
    ],
)
def test_text_with_numbers_is_no_list_of_counts(name, content, write):
    counts, sentences = words_in(TextFile(write(name, content)), Tokenizer())
    assert not counts
    assert list(sentences)


@pytest.mark.parametrize("header", ["3 2\n", ""])
@pytest.mark.parametrize("first", ["New York", "Windows 95", "a\xa0b", " "])
def test_the_first_vector_may_be_of_a_phrase(header, first, write):
    path = write("a.vec", f"{header}{first} 0.5 0.5\ndog 1 2\ncat 3 -4e0\n")
    found = vectors.read(path, {"dog", "cat", "new", "windows"})
    assert [(word, list(vector)) for word, vector in found] == [("dog", [1, 2]), ("cat", [3, -4])]
