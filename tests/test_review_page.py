"""Whole sittings in Chromium, from the command to running the model that was saved."""

import json
import threading
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
import toy
import toys
from playwright.sync_api import expect
from test_review import LIST

import fewform as library
from fewform.review import server

# A relearning on a busy machine may take this long.
expect.set_options(timeout=20_000)
HEBREW = str.maketrans("abcdefghijklmnopqrstuvwxyz", "אבגדהוזחטיכלמנסעפצקרשתךםןף")


@pytest.fixture
def sitting(page, fewform, write, models, tmp_path, monkeypatch):
    """Runs `review` on these sentences, with the page open. It gives the session."""
    monkeypatch.chdir(tmp_path)
    server_for = server.server_for

    @contextmanager
    def start(kind, sentences, *arguments):
        write("text.txt", "\n".join(map(" ".join, sentences)))
        if kind:
            arguments = write("my.model", models(kind).read_bytes()).name, "--text", *arguments
        with mock.patch.object(server, "server_for", return_value=(mock.Mock(), "")) as made:
            fewform("review", *arguments[:2], "text.txt", *arguments[2:], "--tokenized")
        session, requests = made.call_args.args[0], []
        serving, address = server_for(session)
        threading.Thread(target=serving.serve_forever, args=[0.01], daemon=True).start()
        try:
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            expect(page.locator("#answers")).to_have_text("0 answers saved")
            yield session
            assert all(url.startswith(address) for url in requests)
        finally:
            serving.shutdown()
            session.settle()

    return start


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        expect(page.locator("body")).not_to_have_attribute("aria-busy", "true")


def ask_about(page, kind):
    page.select_option("#kind", kind)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")


def find(page, query):
    press(page, "f")
    page.fill("#query", query)
    press(page, "Enter")


def save(page):
    page.click("#save")
    expect(page.locator("#save")).to_have_text("Model saved")


def drag(page, source, target):
    source.hover()
    page.mouse.down()
    target.hover()
    page.mouse.up()


def corrections(name="my"):
    return list(map(json.loads, Path(f"{name}.labeled.jsonl").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("kind", ["tagger", "bilingual"])
def test_a_taggers_sitting(kind, sitting, page, models, fewform):
    targets = [[word for word, _ in target] for _, target, _ in toys.translations(100)]
    with sitting(kind, toy.text() if kind == "tagger" else targets) as session:
        labels = session.state()["labels"]
        ask_about(page, "word")
        word = page.inner_text("#word")
        press(page, "2")
        expect(page.locator("#action")).to_contain_text(f"{labels[1]}: {word}")
        ask_about(page, "sentence")
        words = page.locator(".piece").all_inner_texts()
        page.locator(".piece").first.click()
        press(page, "n")
        page.keyboard.type("NEW\n")
        press(page, "3", "Delete", "Enter", "Enter")
        expect(page.locator("#answers")).to_have_text("3 answers saved")
        given = [token["label"] for token in corrections()[0]["tokens"]]
        assert given[:3] == ["NEW", labels[2], None]
        expect(page.locator("#progress tr", has_text="NEW")).to_contain_text("0 of 1")
        save(page)
        expect(page.locator("#files")).to_contain_text("my.before-1.model")
    assert Path("my.before-1.model").read_bytes() == models(kind).read_bytes()
    assert word in library.load("my.model").knowledge_.prototypes.labels[labels[1]].words
    assert library.load("my.model").knowledge_.tallies.words[words[0], "NEW"] == 1
    tagged = fewform("run", "my.model", "--tokenized", input=" ".join(words)).stdout
    assert tagged.startswith(f"{words[0]}/NEW ")


@pytest.mark.filterwarnings("ignore::fewform.InputWarning")
def test_an_extractors_sitting(sitting, page, fewform):
    odd = "😀 Mr Bo ; 12kg of zebra food ; tel 555 - 0199 ;"
    with sitting("fields", [odd.split(), *(words for words, _ in toys.records(300))]):
        expect(page.locator(".value").first).to_be_visible()
        find(page, "Zebra food")
        page.click("#found li button")
        expect(page.locator(".selected")).to_have_text("zebra")
        pieces, values = page.locator(".piece"), page.locator(".value")
        drag(page, pieces.first, pieces.last)
        page.click("#remove")
        expect(values).to_have_count(0)
        drag(page, pieces.nth(1), pieces.nth(3))
        page.click("#labels button:has-text('NAME')")
        drag(page, page.locator(".grip.end"), pieces.nth(2))
        drag(page, page.locator(".grip.start"), pieces.nth(0))
        press(page, "Shift+ArrowDown", "ArrowRight", "ArrowRight", "x", "Shift+ArrowRight", "3")
        press(page, *["ArrowRight"] * 7, "4", *["Shift+ArrowRight"] * 3)
        press(page, "ArrowUp", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "n")
        page.keyboard.type("ANIMAL")
        page.click("#accept")
        expect(page.locator("#answers")).to_have_text("1 answer saved")
        press(page, "Enter")
        wanted = {"NAME": "Mr Bo", "PRICE": "12", "ANIMAL": "zebra", "PHONE": "tel 555 - 0199"}
        assert {span["label"]: span["text"] for span in corrections()[0]["spans"]} == wanted

        page.click("#found li button")
        expect(values).to_have_count(4)
        press(page, "Enter")
        assert len(corrections()) == 2
        save(page)
    assert "[ANIMAL zebra" in fewform("run", "my.model", "--tokenized", input=odd).stdout


def test_a_segmenters_sitting(sitting, page, fewform):
    with sitting("segmenter", [list(toys.analyses())]):
        word = page.text_content("#word")
        while (cuts := page.locator(".gap[aria-pressed=true]")).count():
            cuts.first.click()
        page.locator(".gap").first.click()
        press(page, "Enter")
        assert Path("my.list.txt").read_text() == f"word: {word[0]}+{word[1:]}\n"
        offered = page.inner_text("#labels bdi >> nth=1")
        press(page, "2")
        save(page)
        find(page, word)
        expect(page.locator("#word")).to_have_text(word)
        press(page, "ArrowRight", "Space", "ArrowRight", "Space", "Enter")
        assert Path("my.list.txt").read_text() == f"word: {offered} {word[:2]}+{word[2:]}\n"
        save(page)
    assert fewform("run", "my.model", "--format", "tsv", input=word).stdout.split()[1:] == [
        word[:2],
        word[2:],
    ]
    assert not Path("my.before-2.model").exists()


def test_a_key_lists_the_word_on_its_labels_line_and_undo_restores_the_file(sitting, page, write):
    listed = write("my.list.txt", LIST)
    with sitting("tagger", toy.text()):
        ask_about(page, "word")
        first = page.inner_text("#word")
        press(page, "2", "s", "Enter")
        expect(page.locator("#answers")).to_have_text("2 answers saved")
        assert f"house {first}" in listed.read_text()
        press(page, "u", "u", "u")
        expect(page.locator("#answers")).to_have_text("0 answers saved")
        assert listed.read_bytes().decode() == LIST


def test_right_to_left_text_and_markup_from_nothing(sitting, page, fewform):
    text = [["<script>", *(word.translate(HEBREW) for word in words)] for words in toy.text()]
    with sitting(None, text):
        first, line = page.inner_text("#word"), page.locator("#contexts li").first
        assert line.evaluate("line => getComputedStyle(line).direction") == "rtl"
        expect(page.locator("#contexts")).to_contain_text("<script>")
        press(page, "n")
        page.keyboard.type("<b>sun\n")
        expect(page.locator("#labels button")).to_have_text(["1 <b>sun"])
        assert Path("text.tagger.list.txt").read_text("utf-8") == f"<b>sun: {first}\n"
        press(page, "u")
        expect(page.locator("#labels button")).to_have_count(0)
        ask_about(page, "sentence")
        page.locator(".piece").first.click()
        expect(page.locator(".selected")).to_have_text("<script>")
        press(page, "ArrowLeft", "n")
        second = page.inner_text(".selected")
        page.keyboard.type("DET\n")
        press(page, "Enter")
        save(page)
    assert f"{second}/DET" in fewform("run", "text.tagger.model", input=second).stdout


def test_an_extractor_from_nothing(sitting, page, fewform):
    with sitting(None, [words for words, _ in toys.records(100)], "--kind", "fields"):
        expect(page.locator(".value")).to_have_count(0)
        text = " ".join(page.locator(".piece").all_inner_texts())
        press(page, "Shift+ArrowRight", "n")
        page.keyboard.type("FIRST\n")
        press(page, "Enter")
        save(page)
    assert "[FIRST " in fewform("run", "text.fields.model", input=text).stdout


def test_slips_of_the_hand_and_of_the_keyboard(sitting, page):
    with sitting("tagger", toy.text()) as session:
        ask_about(page, "word")
        first, action = page.inner_text("#word"), page.locator("#action")
        # The answer is held up, so that `u` surely comes before the next question.
        held = []
        page.route("**/answer", lambda route: held.append(route), times=1)
        page.keyboard.press("1")
        page.keyboard.press("u")
        expect(page.locator("body")).to_have_attribute("aria-busy", "true")
        while not held:
            page.wait_for_timeout(10)
        with page.expect_response("**/undo"):
            held[0].continue_()
        expect(page.locator("body")).to_have_attribute("aria-busy", "false")
        assert (session.answers, page.inner_text("#word")) == (0, first)

        for typed, label in ("noun", "NOUN"), ("Other", "Other"):
            page.fill("#new", typed)
            page.click("#accept")
            expect(action).to_contain_text(f"{label}: ")
        page.dblclick("#undo", delay=150)
        expect(action).to_contain_text(f"NOUN: {first}")
        page.dblclick("#skip", delay=150)
        expect(action).to_contain_text("Skipped")
        assert (session.answers, len(session.work.skipped)) == (1, 1)

        # With Caps Lock, and on a Hebrew keyboard.
        for key, code, said in ("U", "KeyU", "NOUN"), ("ד", "KeyS", "Skipped"):
            page.dispatch_event("body", "keydown", {"key": key, "code": code})
            expect(action).to_contain_text(said)

        page.route("**/state", lambda route: None)
        session.answer(session.state()["question"]["word"], "DET")
        press(page, "u")
        expect(page.locator("#error")).to_contain_text("another tab")
        assert session.answers == 2

        gone = server.application(session, "new").test_client().get("/old/state")
        page.route("**/skip", lambda route: route.fulfill(status=gone.status_code, body=gone.text))
        press(page, "s")
        expect(page.locator("#error")).to_contain_text("printed last")


def test_many_labels_leave_the_word_and_undo_in_view(sitting, page, write):
    nouns = list(dict.fromkeys(w for s in toy.text() for w in s if w.endswith("ment")))[:48]
    write("my.list.txt", "".join(f"LONG_LABEL_{k}: {word}\n" for k, word in enumerate(nouns)))
    with sitting("tagger", toy.text()):
        ask_about(page, "word")
        page.fill("#new", "\x01")
        press(page, "Enter")
        for width, height in (400, 657), (1280, 657):
            page.set_viewport_size({"width": width, "height": height})
            page.locator("#labels button").last.scroll_into_view_if_needed()
            for name in "#word", "#error", "#undo":
                expect(page.locator(name)).to_be_in_viewport(ratio=1)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
