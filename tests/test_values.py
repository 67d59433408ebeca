"""Extracting values that stand among other words: in prose, in logs and inside tokens."""

import pickle
import random
import warnings

import numpy as np
import pytest
import toys

import fewform as library
from fewform import FieldExtractor, InputError, InputWarning, Sentence, score_fields

TEXT = [words for words, _ in toys.prose(600)]
pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")


def labelled(count, seed=0):
    return [Sentence(w, " ".join(w), labels=k) for w, k in toys.prose(count, seed)]


def span_f1(model, gold=None):
    gold = gold or labelled(200, seed=1)
    return score_fields(gold, model.annotate([record.words for record in gold])).span_f1


def given(text, *values):
    """A record whose values are (label, text) pairs."""
    return {"text": text, "spans": [{"label": k, "text": v} for k, v in values]}


@pytest.fixture(scope="module")
def names():
    return FieldExtractor().fit(TEXT, prototypes=toys.NAMES)


def test_new_names_are_found_with_tight_edges(names):
    assert span_f1(names) > 0.9
    (found,) = names.extract(["they live in Kolumo, but they often go to Risabe by train."])
    assert found == {"LOC": ["Kolumo", "Risabe"]}


def test_confidence_follows_how_often_values_are_right(names):
    known, odd = names.annotate(["the road to Tavira was closed .", "Qq the Zz Ww Kk Rr the"])
    assert known.spans[0].confidence > 0.9
    assert all(span.confidence < known.spans[0].confidence - 0.1 for span in odd.spans)


def test_a_listed_value_gets_its_label_unless_records_show_another_use(names):
    record = "a letter from Tavira came to the office on the same day ."
    assert names.extract([record]) == [{"LOC": ["Tavira"]}]
    shown = [given(record, ("PER", "Tavira"))] * 3 + labelled(20)
    model = FieldExtractor().fit(TEXT, prototypes=toys.NAMES, labeled=shown)
    assert model.extract([record, "the road to Tavira was closed ."]) == [
        {"PER": ["Tavira"]},
        {"LOC": ["Tavira"]},
    ]


def test_a_line_for_o_keeps_a_word_out():
    record = "the road to Nowhere was closed for the rest of the week ."
    text = [*TEXT, record.split()]
    for more, found in ({}, {"LOC": ["Nowhere"]}), ({"O": ["Nowhere"]}, {}):
        assert FieldExtractor().fit(text, prototypes=toys.NAMES | more).extract([record]) == [found]


def test_labelled_records_teach_values_that_touch_and_are_fitted():
    draw, gold = random.Random(0), []
    for _ in range(120):
        colours = draw.sample(["red", "green", "blue", "grey", "pink"], draw.randint(1, 3))
        words = ["a", "coat", "in", *colours, "for", "sale"]
        labels = ["O"] * 3 + ["B-COLOUR"] * len(colours) + ["O"] * 2
        gold.append(Sentence(words, " ".join(words), labels=labels))
    model = FieldExtractor().fit([record.words for record in gold], labeled=gold[:30])
    assert span_f1(model, gold) == 1


def test_the_model_fits_labels_that_no_rule_explains():
    draw, gold = random.Random(0), labelled(300)
    for record in gold:
        name = draw.choice(["PER", "ORG"])
        if not any(value.split()[0] in record.words for value in toys.NAMES["PER"]):
            record.labels = [label.replace("PER", name) for label in record.labels]
    assert span_f1(FieldExtractor().fit(TEXT, labeled=gold), gold) > 0.95


def test_a_log_is_read_by_its_columns_and_cues():
    listed = {
        "TIME (digits)": "##:##:##",
        "LEVEL": "INFO",
        "THREAD": "main",
        "PORT (after)": "port",
    }
    model = FieldExtractor().fit([line for line, _ in toys.log_lines(300)], prototypes=listed)
    lines, fields = zip(*toys.log_lines(50, seed=1), strict=True)
    assert model.extract(lines) == list(fields)


def test_a_column_holds_names_of_any_number_of_tokens():
    draw, hosts = random.Random(0), ["db-1", "web-eu-12.lan", "mail", "build_box-7", "gw-2-b"]
    rows = [(draw.choice(hosts), draw.choice(["cron", "sshd", "kernel"])) for _ in range(300)]
    lines = [
        f"10:{n % 60:02}:07 {host} {program}[{n}]: {' '.join(words[: 2 + n % 5])}"
        for n, ((host, program), words) in enumerate(zip(rows, TEXT, strict=False))
    ]
    listed = {"TIME (digits)": "##:##:##", "HOST": "db-1 mail", "PROGRAM": "cron"}
    found = FieldExtractor().fit(lines, prototypes=listed).extract(lines)
    assert [(*own["HOST"], *own["PROGRAM"]) for own in found] == rows


def test_an_expression_gives_both_edges_even_inside_a_token():
    lines = [f"see volume {n % 40}:{n}-{n + 9} for more" for n in range(100)]
    listed = {"VOLUME (regex)": r"\d+(?=:)", "PAGES (regex)": r"\d+-\d+"}
    model = FieldExtractor().fit(lines, prototypes=listed)
    assert model.extract(["see volume 12:33-48 for more"]) == [
        {"VOLUME": ["12"], "PAGES": ["33-48"]}
    ]


def test_a_prefix_takes_the_whole_dotted_name():
    lines = [f"error in org.acme.{a}.{b} at start" for a in "abcdefgh" for b in ("Io", "Db", "Ui")]
    model = FieldExtractor().fit(lines * 3, prototypes={"PART (prefix)": "org.acme"})
    assert model.extract(["error in org.acme.net.Socket at start"]) == [
        {"PART": ["org.acme.net.Socket"]}
    ]


@pytest.mark.parametrize("by_list", [True, False])
def test_a_unit_is_cut_from_its_number(by_list, tmp_path):
    draw = random.Random(0)
    foods = ["flour", "sugar", "rice", "milk", "oats", "butter"]
    parts = [
        (f"{draw.randint(1, 9)}00", draw.choice(["g", "ml"]), draw.choice(foods))
        for _ in range(200)
    ]
    lines = [f"add {amount}{unit} {food} and stir" for amount, unit, food in parts]
    if by_list:
        evidence = {"prototypes": {"QTY": "100 200 300", "UNIT": "g ml", "FOOD": "flour rice oats"}}
    else:
        pairs = zip(lines[:20], parts, strict=False)
        evidence = {
            "labeled": [
                given(line, *zip(("QTY", "UNIT", "FOOD"), own, strict=True)) for line, own in pairs
            ]
        }
    FieldExtractor().fit(lines, **evidence).save(tmp_path / "m")
    (record,) = library.load(tmp_path / "m").annotate(["add 400g sugar and stir"])
    assert [span[:4] for span in record.spans] == [
        ("QTY", "400", 4, 7),
        ("UNIT", "g", 7, 8),
        ("FOOD", "sugar", 9, 14),
    ]


@pytest.mark.parametrize("by_expression", [True, False])
def test_a_model_holds_no_part_that_was_cut_from_a_contact_detail(by_expression, tmp_path):
    lines = [" ".join(words) for words in TEXT] + ["write to zyxqu.wvuts@qoph.example today"]
    if by_expression:
        evidence = {"prototypes": toys.NAMES | {"USER (regex)": r"\w+(?=\.\w+@)"}}
    else:
        evidence = {"labeled": [given("write to jjkkl.vvwwy@qoph.example", ("USER", "jjkkl"))]}
    (model := FieldExtractor().fit(lines, **evidence)).save(tmp_path / "m")
    for content in (tmp_path / "m").read_bytes(), pickle.dumps(model):
        assert [part for part in (b"zyxq", b"wvut", b"jjkk", b"vvww") if part in content] == []


def test_one_slip_of_the_mouse_cuts_no_other_word():
    slip = given("the road to Kolumo was closed .", ("LOC", "olumo"))
    model = FieldExtractor().fit(TEXT, labeled=[slip, *labelled(20)])
    assert model.fitted.listed.splitter.cuts("Kalima") == []


def test_known_values_decide_where_the_context_cannot(tmp_path):
    draw = random.Random(0)
    words = ["".join(draw.choices("abdegiklmnorstu", k=7)).title() for _ in range(3000)]
    kinds = {word: "LOC" if n % 2 else "PER" for n, word in enumerate(words)}
    lines = [f"we all like {word} very much ." for word in words[:600] + words[:4] * 5]
    listed = {"PER": words[0:4:2], "LOC": words[1:4:2]}
    FieldExtractor().fit(lines, prototypes=listed, dictionary=kinds).save(tmp_path / "m")
    new = words[-100:]
    found = library.load(tmp_path / "m").extract([f"we all like {w} very much ." for w in new])
    assert found == [{kinds[word]: [word]} for word in new]


def test_vectors_decide_where_the_context_cannot(write):
    draw, noise = random.Random(0), np.random.default_rng(0)
    words = ["".join(draw.choices("abdegiklmnorstu", k=7)).title() for _ in range(400)]
    lines = [f"we all like {word} very much ." for word in words]
    rows = [(w, 1 + n % 2) for n, w in enumerate(words)] + [
        (w, 0) for w in lines[0].split() if not w.istitle()
    ]
    vectors = "".join(
        f"{word} {' '.join(map(str, np.eye(10)[kind] + noise.normal(0, 0.1, 10)))}\n"
        for word, kind in rows
    )
    listed = {"PER": words[0:10:2], "LOC": words[1:10:2]}
    wanted = [{"LOC" if n % 2 else "PER": [word]} for n, word in enumerate(words)]
    alone, helped = (
        np.mean(
            np.equal(
                FieldExtractor().fit(lines, prototypes=listed, vectors=path).extract(lines), wanted
            )
        )
        for path in (None, write("v.vec", vectors))
    )
    assert alone < 0.7 < 0.95 < helped


def test_relearning_keeps_what_labelled_records_taught(tmp_path):
    FieldExtractor().fit(TEXT, labeled=labelled(40)).save(tmp_path / "m")
    model = library.load(tmp_path / "m").relearn(TEXT, prototypes={"DAY": ["yesterday"]})
    (found,) = model.extract(["yesterday we met Kolumo Risabe in Tunabe and talked ."])
    assert found == {"DAY": ["yesterday"], "PER": ["Kolumo Risabe"], "LOC": ["Tunabe"]}


def test_training_names_a_field_that_looks_unlearnt():
    draw = random.Random(0)
    words = ["".join(draw.choices("abdegiklmnorstu", k=7)).title() for _ in range(300)]
    text = [*TEXT, *(f"we all like {word} very much .".split() for word in words)]
    listed = toys.NAMES | {"A": words[:2], "B": words[10:12], "C": words[20:22]}
    with warnings.catch_warnings(record=True, action="always", category=InputWarning) as caught:
        FieldExtractor().fit(text, prototypes=listed)
    named = {str(w.message).split()[0] for w in caught if "looks unlearnt" in str(w.message)}
    # Nothing tells the three apart. One may take most of their words, and seem half learnt.
    assert named <= {"A", "B", "C"}
    assert len(named) >= 2


@pytest.mark.parametrize(
    "evidence", [{"prototypes": {"LOC (after)": "in"}}, {"dictionary": {"Tavira": "LOC"}}]
)
def test_the_papers_method_refuses_what_it_would_ignore(evidence):
    with pytest.raises(InputError, match="no cues and no dictionary"):
        FieldExtractor(method="mrf", iterations=1).fit(TEXT, **evidence)
