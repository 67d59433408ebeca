"""The review page: its files, its sittings and its server."""

import json
import shlex
import subprocess
import sys
import threading
import urllib.request
from unittest import mock

import pytest
import toy
import toys

import fewform as library
from fewform import InputError, Tagger, TextFile
from fewform.review.background import Background
from fewform.review.listfile import ListFile
from fewform.review.server import application
from fewform.review.session import Session
from fewform.review.work import Work

LIST = (
    "# Mine\r\nDET: the a\r\n\r\n# nouns\r\nNOUN (open): dog house  \r\nVERB: saw liked\r\nPUNCT: ."
)


@pytest.fixture
def listed(write):
    return write("mine.txt", LIST)


@pytest.fixture
def session(tagger, listed):
    session = Session(tagger, toy.text(), ListFile(listed))
    session.prefer("word")
    yield session
    session.settle()


def asked(session):
    return session.state()["question"]["word"]


@pytest.mark.parametrize(
    ("before", "word", "label", "after"),
    [
        (LIST, "x", "NOUN", LIST.replace("house", "house x")),
        (LIST, "x", "NEW", LIST + "\r\nNEW: x\r\n"),
        ("\ufeffA: a, b\n", "c", "A", "\ufeffA: a, b\nA: c\n"),
        ("A (suffix): ed\n", "c", "A", "A (suffix): ed\nA: c\n"),
        ("", "#", "#", "#: #\n"),
    ],
)
def test_an_answer_changes_nothing_else_in_the_file(write, before, word, label, after):
    file = ListFile(write("list.txt", before))
    file.write(file.with_word(file.lines(), label, word))
    assert file.path.read_bytes().decode() == after


def test_answering_skipping_and_undoing(session, listed):
    first = asked(session)
    session.answer(first, "NEW")
    assert listed.read_text().endswith(f"NEW: {first}\n")
    session.settle()
    assert first in [word for word, _, to in session.state()["changes"]["examples"] if to == "NEW"]
    second = asked(session)
    session.skip()
    assert asked(session) not in (first, second)
    session.undo()
    assert asked(session) == second
    session.undo()
    assert (asked(session), listed.read_bytes().decode()) == (first, LIST)
    session.settle()
    assert "NEW" not in session.state()["labels"]


def test_the_owners_own_edits_are_kept(session, listed):
    session.answer(asked(session), "DET")
    listed.write_bytes(listed.read_bytes().replace(b"Mine", b"Ours") + b"\nADJ: big\n")
    session.undo()
    assert listed.read_bytes().decode() == LIST.replace("Mine", "Ours") + "\nADJ: big\n"
    session.answer(asked(session), "DET")
    session.settle()
    assert "ADJ: big" in listed.read_text()
    assert "ADJ" in session.state()["labels"]


def test_other_sites_can_neither_read_nor_post(session, listed):
    client = application(session, "secret").test_client()
    answer = {"turn": session.turn, "word": asked(session), "label": "DET"}
    page = client.get("/secret/state", headers={"Origin": "http://localhost"})
    assert "Access-Control-Allow-Origin" not in page.headers
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    refused = [
        client.get("/state"),
        client.get("/secret/state", headers={"Host": "other.example"}),
        client.get("/secret/state", headers={"Origin": "http://other.example"}),
        client.post("/answer", json=answer),
        client.post("/secret/answer", json=answer, headers={"Origin": "http://localhost:1"}),
        client.post("/secret/answer", data=json.dumps(answer), content_type="text/plain"),
        client.post("/secret/answer", json={"word": 1}),
    ]
    assert [response.status_code for response in refused] == [404, 400, 403, 404, 403, 415, 400]
    for wrong in {"word": "stale"}, {"turn": 0}, {"label": "two\nlines: x"}:
        assert client.post("/secret/answer", json=answer | wrong).json["error"]
    assert listed.read_bytes().decode() == LIST


def test_killing_the_program_loses_no_answer(model, training, listed):
    command = [sys.executable, "-m", "fewform", "review", model, "--text", training[2]]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def post(path, **body):
        sent = json.dumps(body).encode(), {"Content-Type": "application/json"}
        return json.load(opener.open(urllib.request.Request(address + path, *sent)))

    with subprocess.Popen(
        [*command, "--prototypes", listed], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            word = post("prefer", turn=1, kind="word")["question"]["word"]
            post("answer", turn=2, word=word, label="DET")
        finally:
            process.kill()
    assert listed.read_bytes().decode() == LIST.replace("the a", f"the a {word}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A: xa x b\n", "A: xa b\n"),
        ("A: a, x, b\n", "A: a, b\n"),
        ("A: x, a, b\n", "A: a, b\n"),
        ("# x\nA: x\nB: x\n", "# x\nB: x\n"),
    ],
)
def test_a_word_is_taken_out_of_an_edited_list(write, before, after):
    file = ListFile(write("list.txt", before))
    assert "".join(file.without_word(file.lines(), "A", "x")).split() == after.split()


def test_a_list_that_cannot_be_learnt_is_reported_until_it_is_mended(session, listed):
    listed.write_bytes(LIST.encode() + b"\nADJ: biig\n")
    first = asked(session)
    session.answer(first, "DET")
    session.settle()
    assert "ADJ" in session.state()["problem"]
    assert asked(session) != first
    with pytest.raises(InputError, match="not saved"):
        session.save()
    listed.write_bytes(listed.read_bytes().replace(b"biig", b"big"))
    session.state()
    session.settle()
    assert session.state()["problem"] == ""
    assert listed.read_text().split().count(first) == 1


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
def test_the_next_question_does_not_wait_for_relearning(session, monkeypatch):
    gate, relearn = threading.Event(), Tagger.relearn
    monkeypatch.setattr(Tagger, "relearn", lambda *a, **k: gate.wait(60) and relearn(*a, **k))
    words = []
    for _ in range(25):
        words.append(asked(session))
        session.answer(words[-1], "NOUN")
    assert (len(set(words)), session.state()["learning"]) == (25, True)
    gate.set()
    session.settle()
    assert set(words) < session.model.knowledge_.prototypes.labels["NOUN"].words.keys()


def test_what_was_learnt_from_an_undone_answer_is_never_used():
    started, gate, given = threading.Event(), threading.Event(), []

    def job(last):
        given.append(last)
        started.set()
        return gate.wait(60) and len(given)

    background = Background(job, 0)
    background.again()
    started.wait(60)
    background.again(spoils=True)
    gate.set()
    background.wait()
    assert (given, background.latest) == ([0, 0], 2)


def test_skips_outlast_the_sitting(session, tagger, listed):
    first = asked(session)
    session.skip()
    again = Session(tagger, toy.text(), ListFile(listed))
    again.prefer("word")
    assert asked(again) == asked(session) != first


def test_a_new_answer_replaces_a_listed_one(session, listed):
    session.open_word("dog")
    session.answer("dog", "verb")
    assert listed.read_bytes().decode() == LIST.replace(" dog", "").replace("liked", "liked dog")
    assert session.state()["progress"] == []


def accept(session):
    session.prefer("sentence")
    question = session.state()["question"]
    session.correct(list(map(list, question["marks"])))
    return question


@pytest.mark.parametrize(
    "marks", [[[0, 999, "A"]], [[0, 1, "A"], [0, 1, "B"]], [["0", 1, "A"]], [3], []]
)
def test_marks_that_do_not_fit_are_refused(session, marks):
    session.prefer("sentence")
    with pytest.raises(InputError):
        session.correct(marks)
    assert not session.work.corrections.path.exists()


def test_earlier_labelled_data_is_never_lost(models, write, tmp_path):
    def sitting(path, *earlier):
        work = Work(tmp_path / "new.model", earlier=list(map(TextFile, earlier)))
        return Session(library.load(path), toy.text(), ListFile(tmp_path / "list.txt"), work)

    rows = ["".join(map("{}\t{}\n".format, *sentence)) for sentence in toy.labelled(40)]
    whole, half = write("all.tsv", "\n".join(rows)), write("half.tsv", "\n".join(rows[:20]))
    before = library.load(models("labelled")).knowledge_.tallies.words
    session = sitting(models("labelled"))
    session.prefer("sentence")
    assert session.state()["question"]["kind"] == "word"
    assert "--labeled" in session.notices[0]
    assert session.model.knowledge_.tallies.words == before
    with pytest.raises(InputError, match="--labeled before each file"):
        sitting(models("labelled"), half)

    session = sitting(models("labelled"), whole)
    added = len(accept(session)["tokens"])
    session.save()
    after = library.load(tmp_path / "new.model").knowledge_.tallies.words
    assert (after >= before, after.total()) == (True, before.total() + added)
    session.undo()
    session.settle()
    assert sitting(tmp_path / "new.model", whole).notices == []
    assert sitting(tmp_path / "new.model").notices


@pytest.mark.parametrize("kind", ["tagger", "fields", "bilingual"])
def test_the_printed_command_gives_the_model_that_save_does(kind, models, fewform, write, tmp_path):
    sentences = {
        "tagger": toy.text(),
        "fields": [words for words, _ in toys.records(300)],
        "bilingual": [[word for word, _ in target] for _, target, _ in toys.translations(100)],
    }[kind]
    text = write("text.txt", "\n".join(map(" ".join, sentences)))
    path = write("my.model", models(kind).read_bytes())

    def answering(session, port):
        accept(session)
        session.settle()
        session.model.save(tmp_path / "reviewed.model")
        return mock.Mock(), "address"

    with mock.patch("fewform.review.server.server_for", answering):
        result = fewform("review", path, "--text", text, "--tokenized")
    fewform(*shlex.split(result.stderr.splitlines()[-1])[1:])
    assert path.read_bytes() == (tmp_path / "reviewed.model").read_bytes()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("my.model", 2, "--text"),
        ("my.model --text a.txt --kind fields", 2, "--kind"),
        ("my.model --text a.txt --corrections a.tsv", 2, ".jsonl"),
        ("my.model --text a.jsonl --corrections a.jsonl", 1, "also an input"),
        ("my.model --text a.txt -o a.txt", 1, "also an input"),
        ("my.model --text a.txt --prototypes b -o b", 2, "a name each"),
        ("a.txt --text a.txt", 1, "model"),
    ],
)
def test_wrong_calls_are_refused(line, status, message, model, fewform, write, monkeypatch):
    monkeypatch.chdir(write("my.model", model.read_bytes()).parent)
    write("a.txt", "the dog")
    write("a.jsonl", '{"text": "the dog"}')
    assert message in fewform("review", *line.split(), status=status).stderr
