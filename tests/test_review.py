"""The review page: its file edits, its server, and the page itself in Chromium."""

import copy
import json
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager

import pytest
import toy
from playwright.sync_api import expect

from fewform import InputError, Tagger
from fewform.review.listfile import ListFile
from fewform.review.server import application, server_for
from fewform.review.session import Session

LIST = (
    "# Mine\r\nDET: the a\r\n\r\n# nouns\r\nNOUN (open): dog house  \r\nVERB: saw liked\r\nPUNCT: ."
)


@pytest.fixture
def listed(write):
    return write("mine.txt", LIST)


@pytest.fixture
def session(tagger, listed):
    return Session(copy.copy(tagger), toy.text(), ListFile(listed))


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
    assert first in [word for word, _, to in session.state()["last"]["changes"] if to == "NEW"]
    second = asked(session)
    session.skip(second)
    assert asked(session) not in (first, second)
    session.undo()
    assert asked(session) == second
    session.undo()
    assert (asked(session), listed.read_bytes().decode()) == (first, LIST)
    assert "NEW" not in session.state()["labels"]


def test_the_owners_own_edits_are_kept(session, listed):
    session.answer(asked(session), "DET")
    listed.write_text(listed.read_text() + "\nADJ: big\n")
    with pytest.raises(InputError, match="was edited since"):
        session.undo()
    session.answer(asked(session), "DET")
    assert "ADJ: big" in listed.read_text()
    assert "ADJ" in session.state()["labels"]


def test_other_sites_can_neither_read_nor_post(session, listed):
    client = application(session, "secret").test_client()
    answer = {"word": asked(session), "label": "DET"}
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
    for wrong in {"word": "stale"}, {"label": "two\nlines: x"}:
        assert client.post("/secret/answer", json=answer | wrong).json["error"]
    assert listed.read_bytes().decode() == LIST


def test_killing_the_program_loses_no_answer(model, training, listed):
    command = [sys.executable, "-m", "fewform", "review", model, "--text", training[2]]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(
        [*command, "--prototypes", listed], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            word = json.load(opener.open(address + "state"))["question"]["word"]
            body = json.dumps({"word": word, "label": "DET"}).encode()
            opener.open(
                urllib.request.Request(
                    address + "answer", body, {"Content-Type": "application/json"}
                )
            )
        finally:
            process.kill()
    assert listed.read_bytes().decode() == LIST.replace("the a", f"the a {word}")


@contextmanager
def opened(session, page):
    server, address = server_for(session)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("#word")).to_have_text(asked(session))
        yield
        assert all(url.startswith(address) for url in requests)
    finally:
        server.shutdown()


def test_one_key_answers_skips_or_undoes(session, listed, page):
    with opened(session, page):
        first = asked(session)
        expect(page.locator("#contexts mark").first).to_have_text(first)
        for key, action in ("2", f"{first} is NOUN."), ("s", "Skipped"), ("Enter", " is "):
            page.keyboard.press(key)
            expect(page.locator("#action")).to_contain_text(action)
        expect(page.locator("#answers")).to_have_text("2 answers saved")
        expect(page.locator("#summary")).to_contain_text("changed label")
        assert f"house {first}" in listed.read_text()
        for action in "Took back", "Back to", f"Took back {first}":
            page.keyboard.press("u")
            expect(page.locator("#action")).to_contain_text(action)
        assert listed.read_bytes().decode() == LIST


def test_right_to_left_text_and_markup_from_nothing(tmp_path, page):
    hebrew = str.maketrans("abcdefghijklmnopqrstuvwxyz", "אבגדהוזחטיכלמנסעפצקרשתךםןף")
    text = [["<script>", *(word.translate(hebrew) for word in words)] for words in toy.text()]
    session = Session(Tagger().fit(text), text, ListFile(tmp_path / "new.txt"))
    with opened(session, page):
        first, line = asked(session), page.locator("#contexts li").first
        assert line.evaluate("line => getComputedStyle(line).direction") == "rtl"
        expect(page.locator("#contexts")).to_contain_text("<script>")
        page.keyboard.press("n")
        page.keyboard.type("<b>sun\n")
        expect(page.locator("#labels button")).to_have_text(["1 <b>sun"])
        assert (tmp_path / "new.txt").read_text("utf-8") == f"<b>sun: {first}\n"
        page.keyboard.press("u")
        expect(page.locator("#labels button")).to_have_count(0)
