"""The field extractor, its kernel and its outputs."""

import csv
import io
import json
import random
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score

import fewform as library
from fewform import FieldExtractor, InputError, Sentence, score_fields
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.fields.rows import inference, training
from fewform.fields.rows.evidence import steps_in
from fewform.fields.rows.kernel import Learning, Records, Structure
from fewform.fields.rows.pieces import SHAPES
from fewform.fields.rows.text import Text
from fewform.formats import prototypes
from fewform.model import store
from fewform.review.listfile import ListFile
from fewform.review.session import Session
from fewform.runtime.lanes import padded

FORMAT_1 = Path(__file__).parent / "models/format-1"
RECORD = "Mr  Bo Dakilo; 12 Oak Street; rent $ 500; call 555-0134"


@pytest.fixture(scope="module")
def extractor(models):
    return library.load(models("fields"))


def chain_of(records):
    """The teacher for rows of fields."""
    knowledge = Knowledge(prototypes.load(toys.FIELDS))
    text = Text(Corpus.of(records), knowledge, steps_in([]), 0)
    return training.train(text, training.states_for(list(toys.FIELDS), is_whole=True))


def accuracy(model, **how):
    records, truths = zip(*toys.records(100, seed=1, **how), strict=True)
    return model.score(records, truths)


@given(states=st.sampled_from([1, 2, 3, 9]), length=st.integers(1, 3), seed=st.integers(0, 999))
def test_the_kernel_matches_enumeration(states, length, seed):
    draw, size, width = np.random.default_rng(seed), len(SHAPES), inference.width_for(states)
    opening, going, stay, leave, moves, matched, lifts = (
        draw.random((rows, states)) + 0.1
        for rows in (size, size, 2 * size**2, size, states + 1, 2, 4)
    )
    moves[np.arange(states), np.arange(states)] = 0
    ending = draw.random(states) + 0.1
    tables = opening, going, stay, leave, moves, np.vstack([moves[:-1].T, ending]), matched
    structure = Structure(np.arange(size, dtype=np.int32), *(padded(t, width) for t in tables))
    keys, words = draw.integers(1, size, 4, np.int32), draw.integers(4, size=length, dtype=np.int32)
    matches, inside = draw.integers(2, size=length, dtype=np.int32), draw.random(length) < 0.3
    inside[0] = False
    records, shapes = Records(words, matches, inside, np.array([0, length])), keys[words]

    wanted, wanted_moves = np.zeros((length, states)), np.zeros((states + 2, states))
    for path in product(range(states), repeat=length):
        weight = moves[-1, path[0]] * opening[shapes[0], path[0]]
        weight *= leave[shapes[-1], path[-1]] * ending[path[-1]]
        weight *= np.prod(lifts[words, path] ** 0.75 * matched[matches, path])
        steps = [(states, path[0]), (states + 1, path[-1])]
        for t in range(1, length):
            a, b = path[t - 1 : t + 1]
            if a == b:
                weight *= (
                    going[shapes[t], b]
                    * stay[(inside[t] * size + shapes[t - 1]) * size + shapes[t], b]
                )
            else:
                weight *= (
                    (not inside[t]) * leave[shapes[t - 1], a] * moves[a, b] * opening[shapes[t], b]
                )
                steps.append((a, b))
        wanted[range(length), path] += weight
        for step in steps:
            wanted_moves[step] += weight
    total = wanted[0].sum()

    found = inference.posteriors(padded(lifts**0.75, width), keys, structure, records)
    assert np.allclose(found[:, :states], wanted / total, atol=1e-4)
    own, ones = padded(np.zeros((length, states)), width), padded(np.ones((1, states)), width)
    slots = np.arange(length, dtype=np.int32), np.ones(length, np.float32)
    learning = Learning(*slots, own, padded(np.zeros((4, states)), width), ones, ones)
    counts = inference.expected_counts(padded(lifts, width), keys, structure, records, learning)
    assert np.allclose(own[:, :states], wanted / total, atol=1e-4)
    assert np.allclose(counts.moves[:, :states], wanted_moves / total, atol=1e-4)


def test_fields_are_learnt_and_cut_from_the_original(extractor):
    assert accuracy(extractor) > 0.95
    (values,) = extractor.extract([RECORD])
    assert values["NAME"] == ["Mr  Bo Dakilo;"]
    assert values["PHONE"] == ["call 555-0134"]


def test_a_field_does_not_shrink_to_the_word_that_opens_it():
    examples = Path(__file__).parent.parent / "examples"
    model = FieldExtractor().fit(
        examples / "apartments.csv", prototypes=examples / "apartments.txt"
    )
    assert all(
        len(record["PLACE"][0]) > 10 for record in model.extract(examples / "apartments.csv")
    )


@pytest.mark.parametrize("size", [3, 6])
def test_accepting_a_few_guesses_leaves_the_others_as_they_were(size):
    ads, listed = (
        Path(__file__).parent.parent / f"examples/apartments.{e}" for e in ("csv", "txt")
    )
    first = FieldExtractor().fit(ads, prototypes=listed)
    second = FieldExtractor().fit(ads, prototypes=listed, labeled=list(first.annotate(ads))[:size])
    assert second.extract(ads) == first.extract(ads)


def test_text_that_no_listed_field_covers_stays_unlabelled():
    listed = toys.FIELDS | {"PRICE (shape)": ["$5"], "PHONE (digits)": ["###-####"]}
    model = FieldExtractor().fit([w for w, _ in toys.records(300, filler=True)], prototypes=listed)
    assert accuracy(model, filler=True) > 0.9
    assert "unlabelled" in model.summary()


def test_a_repeated_field_keeps_every_value(extractor):
    (values,) = extractor.extract(["1 Oak Street; rent $ 500; 2 Elm Street;"])
    assert values["STREET"] == ["1 Oak Street;", "2 Elm Street;"]


def test_odd_records_get_a_result(extractor):
    assert extractor.predict(["7 ø Lane"]) == [["STREET"] * 3]
    (record,) = extractor.annotate(["zzz qqq"])
    assert max(record.confidences) < 0.5


def test_records_outside_the_sample_teach_their_words(monkeypatch):
    monkeypatch.setattr("fewform.fields.rows.text._SAMPLE", 2000)
    monkeypatch.setattr("fewform.fields.sampling._SAMPLE", 2000)
    records = [words for words, _ in toys.records(300)]
    model = FieldExtractor().fit(records, prototypes=toys.FIELDS)
    assert accuracy(model) > 0.95
    assert set(model.fitted.words) == {word for words in records for word in words}
    chain = chain_of(records)
    assert (chain.counts.sum(axis=1) > 0.99)[chain.uses > 0].all()


def test_a_long_record_is_labelled_as_its_parts_are(extractor):
    (labels,) = extractor.predict([RECORD.replace("0134", "0134; ") * 20_000])
    assert labels[-5:] == ["PRICE"] * 2 + ["PHONE"] * 3


def test_phrases_and_patterns_are_prototypes(write):
    listed = "NAME: Mr Ms\nSTREET: Lane Road\nPRICE (shape): $5\n"
    listed += 'PHONE (digits): ###-####\nPHONE: "call 555"'
    model = FieldExtractor().fit(
        [w for w, _ in toys.records(300)], prototypes=write("p.txt", listed)
    )
    assert accuracy(model) > 0.85
    (found,) = model.extract([RECORD])
    assert "call 555-0134" in found["PHONE"][0]
    assert "$ 500" in found["PRICE"][0]
    assert list(prototypes.load({"A": '" x " "New  York", "b'}).labels["A"].words) == [
        '"',
        "x",
        "New York,",
        '"b',
    ]
    with pytest.raises(InputError, match="A has no prototype in the text"):
        FieldExtractor().fit([w for w, _ in toys.records(60)], prototypes={"A": ["Mr Street"]})


def test_the_papers_model_gives_boundaries_to_the_field_before():
    records = [words for words, _ in toys.records(200)]
    model = FieldExtractor(method="mrf", iterations=40).fit(records, prototypes=toys.FIELDS)
    assert accuracy(model) > 0.6
    (labels,) = model.predict([["Mr", ";", "call", ";"]])
    assert labels == ["NAME", "NAME", "PHONE", "PHONE"]


def test_a_table_keeps_every_row_and_column_and_makes_no_formula(models, fewform, write):
    rows = [
        ["id", "name", "text"],
        ["-5", "=1+1", RECORD],
        ["2", "@x", ""],
        ["3", "y", "Mr A\nBo; tel 555-0101"],
    ]
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    output = fewform("run", models("fields"), write("a.csv", stream.getvalue()), "--format", "csv")
    header, first, empty, last = csv.reader(io.StringIO(output.stdout_bytes.decode(), newline=""))
    assert header == ["id", "name", "text", "NAME_field", "STREET", "PRICE", "PHONE"]
    assert first[:4] == ["-5", "'=1+1", RECORD, "Mr  Bo Dakilo;"]
    assert empty == ["2", "'@x", "", "", "", "", ""]
    assert last[3] == "Mr A\nBo;"


def test_a_table_gets_the_columns_of_later_records(models, fewform, write):
    lines = write("a.jsonl", '{"text": "Mr Bo"}\n{"text": "tel 555", "tags": [1]}\n')
    output = fewform("run", models("fields"), lines, "--format", "csv").stdout
    assert output.splitlines()[0].startswith("text,tags,NAME")
    assert output.splitlines()[2].startswith("tel 555,[1],")


def test_tokens_are_written_plain_as_bio_and_in_brackets(models, fewform):
    def run(format):
        return fewform("run", models("fields"), "--format", format, input="Mr Bo; tel 555\n").stdout

    assert run("tsv") == "Mr\tNAME\nBo\tNAME\n;\tNAME\ntel\tPHONE\n555\tPHONE\n\n"
    assert run("bio").split()[1::2] == ["B-NAME", "I-NAME", "I-NAME", "B-PHONE", "I-PHONE"]
    assert run("text") == "[NAME Mr Bo;] [PHONE tel 555]\n"


def test_corrected_output_is_taken_back(models, fewform, write, tmp_path):
    text = write("t.txt", "".join(" ".join(words) + "\n" for words, _ in toys.records(200)))
    records = list(
        map(
            json.loads,
            fewform("run", models("fields"), text, "--format", "jsonl").stdout.splitlines(),
        )
    )[:15]
    for span in (span for record in records for span in record["spans"]):
        span["label"] = span["label"].replace("PHONE", "CONTACT")
    fixed = write("fixed.jsonl", "\n".join(map(json.dumps, records)))
    fewform("train", "fields", text, "--labeled", fixed, "-o", tmp_path / "m")
    assert library.load(tmp_path / "m").extract([RECORD])[0]["CONTACT"] == ["call 555-0134"]

    records[1]["spans"][0]["text"] = "Nobody"
    fixed = write("fixed.jsonl", "\n".join(map(json.dumps, records)))
    result = fewform("train", "fields", text, "--labeled", fixed, "-o", tmp_path / "m", status=1)
    assert "line 2" in result.stderr
    assert "is not in the text" in result.stderr


def test_it_suggests_explains_and_is_reviewed(models, write):
    model, records = library.load(models("fields")), [words for words, _ in toys.records(300)]
    (first, *_) = model.suggest(5, records)
    assert first.examples
    why = model.explain(["Mr", "Bo", ";", "tel", "555"], 4)
    assert why.label == "PHONE"
    listed = write("p.txt", "".join(f"{k}: {' '.join(v)}\n" for k, v in toys.FIELDS.items()))
    session = Session(model, records, ListFile(listed))
    session.prefer("word")
    word = session.state()["question"]["word"]
    session.answer(word, "PHONE")
    session.settle()
    assert word in session.model.knowledge_.prototypes.labels["PHONE"].words


def enumerated_posteriors(model, words):
    """Pieces × states, by summing over every path of a record of known one-piece tokens."""
    rows, states = [model.index[word] for word in words], len(model.states.fields)
    keys, tables = model.keys[rows], model.structure
    shapes, found = tables.key_shapes[keys], np.zeros((len(words), states))
    for path in product(range(states), repeat=len(words)):
        weight = float(tables.moves[states, path[0]]) * float(tables.opening[keys[0], path[0]])
        factors = [tables.leave[shapes[-1], path[-1]], tables.arrivals[states, path[-1]]]
        for t, (a, b) in enumerate(pairwise(path), 1):
            if a == b:
                gap = shapes[t - 1] * len(SHAPES) + shapes[t]
                factors += tables.going[keys[t], b], tables.stay[gap, b]
            else:
                factors += tables.leave[shapes[t - 1], a], tables.moves[a, b]
                factors.append(tables.opening[keys[t], b])
        factors.extend(model.lifts[rows, path])
        found[range(len(words)), path] += weight * np.prod(factors, dtype=float)
    return found / found[0].sum()


@pytest.mark.parametrize("position", range(5))
def test_reasons_add_up_to_the_log_odds_in_a_chain_of_fields(position):
    model, words = library.load(FORMAT_1 / "fields-runs.model"), ["Mr", "$", ";", "tel", "555"]
    check_reasons(model, words, position, enumerated_posteriors(model.fitted, words)[position])


@pytest.mark.parametrize("position", [1, 2, 4])
def test_reasons_add_up_to_the_log_odds_over_the_runner_up(extractor, position):
    words, model = ["Mr", "12", ";", "tel", "555"], extractor.fitted
    roles = model.roles(model.listed([Sentence(words, " ".join(words))]))[position]
    check_reasons(extractor, words, position, roles[:2, : len(extractor.labels_)].sum(axis=0))


def check_reasons(extractor, words, position, chances):
    second, best = np.argsort(chances)[-2:]
    why = extractor.explain(words, position)
    assert (why.label, why.runner_up) == (extractor.labels_[best], extractor.labels_[second])
    odds = np.log(chances[best] / chances[second])
    assert sum(reason.weight for reason in why.reasons) == pytest.approx(odds, abs=0.02)


def test_a_listed_value_is_explained_by_the_list(extractor):
    why = extractor.explain(["Mr", "Bo", ";", "tel", "555"], 3)
    assert (why.label, why.limit) == ("PHONE", "it matches 'tel' in the list")


CONTACTS = ["zyxqu.wvuts@qoph.example", "https://jjkkl.example/vvwwy", "8675309", "731-4286"]


def saved_bytes(model, path):
    model.save(path)
    stored = store.read(path)
    arrays = [array.tobytes() for array in stored.arrays.values()]
    return b" ".join([json.dumps(stored.values).encode(), *arrays])


def with_contacts(contacts):
    """Toy records, of which the first few end in a contact detail each."""
    records = list(toys.records(200))
    for (words, labels), contact in zip(records, contacts, strict=False):
        words += "tel", contact
        labels += "PHONE", "PHONE"
    return records


@pytest.mark.parametrize("method", ["runs", "mrf"])
@pytest.mark.parametrize("labelled", [0, 4])
def test_a_saved_model_holds_no_part_of_a_rare_contact_detail(method, labelled, tmp_path):
    records = with_contacts([*CONTACTS, *["desk@shop.example"] * 5, "help@listed.example"])
    model = FieldExtractor(method=method).fit(
        [words for words, _ in records],
        prototypes=toys.FIELDS | {"PHONE": ["call", "tel", "help@listed.example"]},
        labeled=[list(zip(*record, strict=True)) for record in records[:labelled]] or None,
    )
    saved = saved_bytes(model, tmp_path / "m")
    for part in "zyxq", "xqu", "wvut", "uts", "qoph", "jjkk", "kkl", "vvww", "wwy", "8675", "4286":
        assert part.encode() not in saved
    assert b"shop" in saved
    assert b"listed" in saved


def test_labelled_records_keep_a_private_token_that_the_text_has_often():
    record = Sentence(["10.20.30.40", "50.60.70.80"], "", labels=["HOST", "HOST"])
    text = Corpus.of([["10.20.30.40"] * 5, ["50.60.70.80"] * 4])
    pieces = {piece for *_, piece in steps_in([record], text)}
    assert pieces == {"10", "20", "30", "40", "99", ".", ""}


def test_the_order_of_a_models_pieces_does_not_follow_the_text():
    records = [words for words, _ in toys.records(200)]
    one, two = (
        FieldExtractor().fit(text, prototypes=toys.FIELDS).fitted
        for text in (records, records[::-1])
    )
    assert one.words == two.words
    assert (one.keys[1:] > one.keys[:-1]).all()
    assert chain_of(records).affixes == chain_of(records[::-1]).affixes


def test_patterns_match_the_private_tokens_that_a_model_forgets():
    records = [[*words, f"{700 + i}-4286"] for i, (words, _) in enumerate(toys.records(100))]
    listed = toys.FIELDS | {"FAX (digits)": ["7##-4286"]}
    model = FieldExtractor().fit(records, prototypes=listed)
    assert "4286" not in model.fitted.words
    assert {labels[-1] for labels in model.predict(records)} == {"FAX"}


@pytest.mark.parametrize("method", ["runs", "mrf"])
def test_a_text_of_private_tokens_alone_gives_a_model(method, tmp_path):
    records = [[f"a{chr(97 + i % 26)}{chr(97 + i // 26)}@b.org"] for i in range(60)]
    FieldExtractor(method=method, classes=2).fit(records).save(tmp_path / "m")
    assert library.load(tmp_path / "m").predict([["new"]]) in ([["C1"]], [["C2"]])


def test_span_scores_match_seqeval():
    draw, names = random.Random(0), ["O", "B-A", "I-A", "B-B", "I-B"]
    gold = [draw.choices(names, k=draw.randint(1, 9)) for _ in range(200)]
    guessed = [
        [draw.choice([label, label, *draw.sample(names, 1)]) for label in row] for row in gold
    ]
    found = score_fields(
        *([Sentence(["w"] * len(r), "", labels=r) for r in side] for side in (gold, guessed))
    )
    wanted = [measure(gold, guessed) for measure in (precision_score, recall_score, f1_score)]
    assert [found.span_precision, found.span_recall, found.span_f1] == pytest.approx(wanted)


def test_spans_are_scored_across_tokenisations(models, fewform, write):
    gold = write(
        "g.tsv", "Mr\tNAME\nBo\tNAME\n;\tNAME\ntel\tPHONE\n555\tPHONE\n-\tPHONE\n0134\tPHONE\n"
    )
    guessed = write(
        "p.jsonl",
        fewform("run", models("fields"), "--format", "jsonl", input="Mr Bo; tel 555-0134").stdout,
    )
    scores = json.loads(fewform("score", gold, guessed, "--task", "fields", "--json").stdout)
    assert (scores["span_f1"], scores["accuracy"], scores["tokens"]) == (1, 1, 7)
    assert (
        "same text"
        in fewform("score", write("h.tsv", "Ms\tA\n"), guessed, "--task", "fields", status=1).stderr
    )
