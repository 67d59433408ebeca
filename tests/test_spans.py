"""The codec between spans and labels, and what counts as gold."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score

from fewform import InputError, Sentence, score_fields, score_tags
from fewform.data.fields import Run, Scheme, labels_of
from fewform.formats import evidence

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
