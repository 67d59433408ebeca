"""The codec between spans and labels, and what counts as gold."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score
from spacy.tokens import Doc, DocBin
from spacy.tokens import Span as SpacySpan
from spacy.vocab import Vocab

from fewform import InputError, Sentence, Span, score_fields, score_tags
from fewform.data.fields import Run, Scheme, labels_of
from fewform.draw.pictures import pieces
from fewform.formats import evidence
from fewform.formats.writing import Writer
from fewform.integrations.spacy import Component

TOUCHING = [Run("A", 0, 1), Run("A", 1, 4), Run("E-MAIL", 5, 7)]


def records(rows):
    return [Sentence(["w"] * len(row), "", labels=row) for row in rows]


def labelled(source, prototypes=None):
    return evidence.load(prototypes, source, None, as_fields=True)[1]


@pytest.mark.parametrize(
    ("scheme", "prefixes"),
    [
        ("BIO", "BBIIOBI"),
        ("IOB1", "IBIIOII"),
        ("BIOES", "SBIEOBE"),
        ("BILOU", "UBILOBL"),
        ("BMES", "SBMEOBE"),
    ],
)
def test_each_scheme_is_written_and_read_back(scheme, prefixes, write):
    labels = labels_of(TOUCHING, 7, scheme)
    assert "".join(label[0] for label in labels) == prefixes
    (record,) = labelled(write("a.tsv", "".join(f"w\t{label}\n" for label in labels)))
    assert (record.fields, record.labels) == (TOUCHING, labels_of(TOUCHING, 7))


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ("E-MAIL O", "E-MAIL O"),
        ("E-MAIL NAME B-SIDE", "E-MAIL NAME B-SIDE"),
        ("S B O", "S B O"),
        ("B I NAME", "B I NAME"),
        ("S-SIZE M-SIZE L-SIZE", "S-SIZE M-SIZE L-SIZE"),
        ("e_mail b_day", "e_mail b_day"),
        ("B-PER I-PER B-LOC E-MAIL DATE", "PER PER LOC E-MAIL DATE"),
        ("b_per i_per o", "per per O"),
        ("B I O", "SPAN SPAN O"),
        ("S-PER O S-LOC", "PER O LOC"),
    ],
)
def test_the_scheme_is_decided_for_a_whole_file(labels, names):
    assert list(map(Scheme.of(labels.split()).name, labels.split())) == names.split()


def test_listed_fields_and_tags_keep_their_names():
    assert labelled([[("a", "B-DAY")]], {"B-DAY": ["born"]})[0].labels == ["B-DAY"]
    pairs = [("a", "B-X"), ("b", "E-X")]
    assert evidence.load(None, [pairs], None)[1][0].labels == ["B-X", "E-X"]


def test_unlabelled_tokens_stay_so_when_records_are_loaded_again():
    once = labelled([[("a", "B-X"), ("b", "B-X"), ("c", None)]])
    assert (once[0].labels, len(once[0].fields)) == (["X", "X", ""], 2)
    assert labelled(once) == once


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("names", [["-A", "-B"], [""]])
@pytest.mark.parametrize("prefixes", ["BI", "BIES", "BILU", "BMES"])
@given(data=st.data())
def test_any_sequences_score_as_in_seqeval(names, prefixes, data):
    label = st.sampled_from(["O", *(prefix + name for prefix in prefixes for name in names)])
    rows = data.draw(st.lists(st.lists(st.tuples(label, label), min_size=1), max_size=4))
    # One span in gold shows that the labels are not plain.
    rows.append([(prefix + names[0], data.draw(label)) for prefix in prefixes[:2]])
    sides = [[[pair[side] for pair in row] for row in rows] for side in (0, 1)]
    found = score_fields(*map(records, sides))
    as_bioes = str.maketrans("MLU", "IES")
    sides = [[[one.translate(as_bioes) for one in row] for row in side] for side in sides]
    wanted = [measure(*sides) for measure in (precision_score, recall_score, f1_score)]
    assert [found.span_precision, found.span_recall, found.span_f1] == pytest.approx(wanted)


def span(start, label="A", **more):
    return {"label": label, "start": start, "end": start + 1, **more}


def jsonl(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


@pytest.mark.parametrize("answer", ["reject", "ignore"])
def test_what_an_annotator_turned_down_is_no_gold(answer, write):
    gold = write(
        "g.jsonl",
        jsonl(
            {
                "text": "a b c",
                "spans": [span(0), span(0, "C", answer=answer), span(2, answer=answer)],
            },
            {"text": "d e", "spans": [span(0, "C")], "answer": answer},
            {"text": "f", "answer": answer},
        ),
    )
    found = labelled(gold)
    assert [record.labels for record in found] == [["A", "", "O"], ["", ""], [""]]
    assert [record.fields for record in found] == [[Run("A", 0, 1)], [], []]
    scores = score_fields(gold, write("p.tsv", "a\tA\nb\tO\nc\tO\n\nd\tO\ne\tA\n\nf\tA\n"))
    assert (scores.tokens, scores.accuracy, scores.span_f1) == (2, 1, 1)


def test_rejected_tags_are_no_gold(write):
    kept, rejected = ({"tokens": [{"text": "a", "label": label}]} for label in "XY")
    gold = write("g.jsonl", jsonl(kept, rejected | {"answer": "reject"}))
    assert evidence.load(None, gold, None)[0].labels() == ["X"]
    assert score_tags(gold, write("p.jsonl", jsonl(kept, kept))).accuracy == 1
    with pytest.raises(InputError, match="holds no labels"):
        evidence.load(None, write("r.jsonl", jsonl(rejected | {"answer": "reject"})), None)


def test_prodigys_tokens_of_spaces_are_skipped(write):
    tokens = [{"text": text, "start": i, "end": i + 1} for i, text in enumerate("a\nb")]
    path = write("a.jsonl", jsonl({"text": "a\nb", "tokens": tokens, "spans": [span(2)]}))
    assert labelled(path)[0].labels == ["O", "A"]


def placed(text, *spans):
    (record,) = labelled([{"text": text, "spans": spans}])
    return [(found.label, found.text, found.start) for found in record.spans]


def at(start, end, label="A", **more):
    return {"label": label, "start": start, "end": end, **more}


VOLUME = {"text": "in 12:33-48 x", "spans": [at(2, 5, "V"), at(6, 8, "P"), at(9, 13, "P")]}


def test_edges_inside_tokens_are_kept(write):
    for source in ([VOLUME], write("a.jsonl", jsonl(VOLUME))):
        (record,) = labelled(source)
        assert [found.text for found in record.spans] == ["12", "33", "48 x"]
        assert record.labels == ["O", "V", "P"]


def test_every_format_writes_values_that_share_a_token(write):
    def written(format):
        writer = Writer(format, {"fields": ["V", "P"]})
        parts = list(writer.join([writer.render(labelled([VOLUME]))]))
        return parts[0] if format == "docbin" else "".join(parts)

    assert written("text") == "in [V 12]:[P 33]-[P 48 x]\n"
    assert written("bio").split()[1::2] == ["O", "B-V", "B-P"]
    assert re.findall(r"Field=(\S+)", written("conllu")) == ["O", "B-V", "B-P"]
    for format in ("csv", "jsonl"):
        assert score_fields([VOLUME], write(f"a.{format}", written(format))).span_f1 == 1
    (document,) = DocBin().from_bytes(written("docbin")).get_docs(Vocab())
    assert document.text == VOLUME["text"]
    assert [ent.text for ent in document.ents] == ["12", "33", "48 x"]
    assert [piece.text for piece in pieces(labelled([VOLUME])[0])][1:4] == ["12", ":", "33"]


@pytest.mark.parametrize(
    "parse",
    [
        {"heads": [1, 1, 1, 3], "deps": ["case", "ROOT", "x", "ROOT"]},
        {"sent_starts": [1, -1, -1, 1]},
    ],
)
def test_spacys_tokens_are_split_and_its_other_annotation_stays(parse):
    class Finder:
        def annotate_in_place(self, sentences):
            assert sentences[0].text == "in 12:33-48 x!"
            sentences[0].fields = labelled([VOLUME])[0].fields

    document = Doc(
        Vocab(),
        ["in", "12:33-48", "x", "!"],
        [True, True, False, False],
        tags=list("ABCD"),
        **parse,
    )
    document.ents = document.spans["own"] = [SpacySpan(document, 3, 4, "END")]
    component = Component("fields", None, "fewform_fields", dict)
    component._model = Finder()
    assert [ent.text for ent in component(document).ents] == ["12", "33", "48 x", "!"]
    assert [(own.text, own.label_) for own in document.spans["own"]] == [("!", "END")]
    assert "".join(token.tag_ for token in document) == "ABBBBBCD"
    assert [sentence.text for sentence in document.sents] == ["in 12:33-48 x", "!"]


def test_a_span_is_right_only_to_the_character():
    other = VOLUME | {"spans": [at(3, 5, "V"), at(6, 7, "P"), at(8, 13, "P")]}
    assert score_fields([VOLUME], [other]).span_f1 == pytest.approx(1 / 3)


def test_an_edited_text_overrules_its_offsets():
    assert placed("rye, red rye, rye", at(5, 12, text="rye")) == [("A", "rye", 9)]
    assert placed("a b a", at(0, 1, text="a"), at(2, 3, "B", text="a"))[1] == ("B", "a", 4)
    assert placed("plan to go to la", at(5, 7, text="la")) == [("A", "la", 14)]
    assert placed("a b", at(0, 1, text="")) == []


def test_an_edited_text_in_output_with_offsets_into_a_file(write):
    record = {"text": "a b c a", "start": 3, "end": 10, "line": 2, "spans": [at(3, 6, text="a")]}
    assert labelled(write("a.jsonl", jsonl(record)))[0].labels == ["A", "O", "O", "O"]


def test_spans_need_no_offsets_and_may_be_tuples():
    only_text = [{"label": "A", "text": text} for text in "aba"]
    assert placed("a b a", *only_text) == [("A", "a", 0), ("A", "b", 2), ("A", "a", 4)]
    assert labelled([{"text": "a b a", "spans": only_text[:2][::-1]}])[0].labels == ["O", "A", "A"]
    assert labelled([{"text": "a b a", "spans": only_text[:1]}])[0].labels == ["", "O", ""]
    in_a_file = Span("A", "a", 3, 4, 0.5), Span("B", "b", 5, 6, None)
    assert placed("a b a c", *in_a_file) == [("A", "a", 0), ("B", "b", 2)]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([at(0, 1, text="z")], "'z' is not in the text"),
        ([at(0, 9)], "offsets that hold no part of the text"),
        ([at(0, 3), at(2, 3, "B")], "'a b' and 'b' overlap"),
        ([{"text": "a"}], 'a span needs a "label"'),
        (None, "found no list of spans"),
    ],
)
def test_a_bad_span_is_refused_with_its_record(spans, message):
    with pytest.raises(InputError, match=f"labelled record 2: .*{message}"):
        labelled([VOLUME, {"text": "a b", "spans": spans}])
