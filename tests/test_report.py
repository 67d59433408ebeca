"""Reports, and results in notebooks."""

import re

import pytest
import toy
import toys

from fewform import FieldExtractor, Parser, Tagger, load, make_report
from fewform.data.sentence import Sentence
from fewform.draw.pictures import link_picture
from fewform.report import page as report_page
from fewform.report import sections

pytestmark = pytest.mark.filterwarnings("ignore::fewform.InputWarning")

SCRIPT = "<script>document.title='run'</script>"
ODD = [[SCRIPT, "dog", "."], ["שלום", "עולם", "."], ["किसान", "खेत", "我", "北京"]]


@pytest.mark.parametrize(
    ("kind", "headings"),
    [
        ("tagger", ["Sample text"]),
        ("fields", ["Sample text"]),
        ("segmenter", ["Prefixes", "Stems", "Suffixes"]),
        ("bilingual", ["Sentence pairs"]),
        ("parser", []),
    ],
)
def test_a_page_stands_alone_and_text_stays_text(kind, headings, models, fewform, write, page):
    text, output = write("t.txt", "\n".join(map(" ".join, ODD))), write("page.html", "")
    fewform("report", models(kind), "--text", text, "--tokenized", "-o", output)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(output.as_uri())
    assert requests == [output.as_uri()]
    assert page.title().startswith("What this")
    assert page.locator("script").count() == 0
    assert set(headings) <= set(page.locator("h2").all_inner_texts())
    assert all(word in page.locator("main").text_content() for word in ("<scr", "שלום", "北京"))
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.id") == "s2"


def test_labels_are_written_out_and_gold_adds_its_tables(page):
    listed = {"<script>" if k == "NOUN" else k: v for k, v in toy.PROTOTYPES.items()}
    gold = [list(zip(*pair, strict=True)) for pair in toy.labelled(30)]
    tagger = Tagger().fit(toy.text(), prototypes=listed)
    page.set_content(make_report(tagger, ODD, gold).html())
    assert page.locator("script").count() == 0
    assert "<script>" in page.locator(".piece small").all_inner_texts()
    assert page.locator(".sentence[dir=rtl]").count() == 1
    assert page.locator("table.grid").count() == 3


def test_crossing_links_are_marked(models):
    pairs = [pair for pair in toys.translations(40) if any(i != j for i, j in pair[2])][:1]
    source, target, links = zip(*pairs, strict=True)
    words = [[[word for word, _ in side[0]]] for side in (source, target)]
    html = make_report(load(models("bilingual")), words[1], source=words[0], links=links).html()
    assert html.count('class="crossing"') == sum(i != j for i, j in links[0])


def test_inherit_shows_how_rules_pass_their_feature():
    parser = Parser(method="inherit", values=2, iterations=5).fit(list(toys.trees(100)))
    last = make_report(parser).sections[-1]
    assert len(last.columns) > 4
    assert any("NP" in str(row[0]) for row in last.items)
    assert "`@NP<JJ` is" in last.hint


def test_a_page_is_cut_to_its_limit(tagger, monkeypatch):
    report = make_report(tagger, toy.text(3000))
    assert len(report.html().encode()) < 2_000_000
    whole = report.html()
    monkeypatch.setattr(report_page, "MOST_BYTES", limit := len(report.html()) // 2)
    assert len(report.html().encode()) < limit
    before, after = (set(re.findall("Showing .*", page)) for page in (whole, report.html()))
    assert after - before


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "parser"])
def test_results_and_models_draw_themselves(kind, models):
    model = load(models(kind))
    html = next(model.annotate([["<b>", "dog"]]))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert ("<svg" in html) == (kind == "parser")
    assert "What this" in model._repr_html_()
    assert type(model)()._repr_html_() is None


def section(report, title):
    return next(one for one in report.sections if one.title == title)


def test_every_label_is_shown_or_else_the_page_says_how_many_are_not(monkeypatch):
    gold = [[(f"w{i}", f"L{i}") for i in range(first, first + 8)] for first in range(41)]
    listed = {f"L{i}": [f"w{i}"] for i in range(48)}
    tagger = Tagger().fit([[word for word, _ in s] for s in gold] * 5, prototypes=listed)
    report = make_report(tagger, None, gold)
    assert {row[0] for row in section(report, "Scores").items} == listed.keys()
    for grid in section(report, "Mistakes").items + section(report, "What follows what").items:
        assert set(grid.columns) == {name for name, _ in grid.rows} == listed.keys()
    monkeypatch.setattr(sections, "_GRID_LABELS", 40)
    assert make_report(tagger, None, gold).html().count("without the 8 rarest labels") == 3


def test_the_page_says_what_it_read_and_shows_of_a_text(tagger, monkeypatch):
    assert "were read" not in make_report(tagger, toy.text(50)).summary
    monkeypatch.setattr(sections, "_TOKENS_READ", 400)
    html = make_report(tagger, [["dog"] * 300, *[["the", "dog", "."]] * 50]).html()
    assert "first 375 tokens were read" in html
    assert "Showing 12 of 26." in html
    assert "Number 1 has 300 tokens, and is cut to its first 250." in html


def test_long_sentences_get_whole_trees(models):
    text = [["the", "dog", "sees", "."], ["the", "dog", "sees", "a", "cat"] * 9]
    trees = section(make_report(load(models("parser")), text), "Sample trees").items
    assert [list(tree.words) for tree in trees] == text


def test_every_value_of_a_symbol_is_shown():
    parser = Parser(method="latent", values=16, iterations=1).fit(list(toys.trees(40)))
    found = section(make_report(parser), "Latent symbols")
    assert sum(name.startswith("NP-") for name, _ in found.items) == 16
    assert found.total == len(found.items)


def test_a_field_that_only_ends_records_has_its_column():
    records = [[f"Town{i % 9}", str(10000 + i)] for i in range(80)]
    listed = {"CITY": ["Town0", "Town1"], "ZIP (digits)": ["#####"]}
    report = make_report(FieldExtractor().fit(records, prototypes=listed), records)
    (grid,) = section(report, "What follows what").items
    assert dict(grid.rows)["CITY"][grid.columns.index("ZIP")] == (1, "100")


def test_weights_are_not_passed_off_as_counts(tagger):
    weights, counts = (
        section(make_report(tagger, text), "What follows what") for text in (None, toy.text(20))
    )
    assert "not counts" in weights.items[0].title
    assert "how often" in counts.hint
    assert "how often" not in weights.hint


@pytest.mark.parametrize("form", ["{count} {word}", "{word}\t{count}", "{word}"])
def test_a_list_of_counts_shows_its_words_cut(form, models, write):
    words = list(toys.analyses())[:30]
    path = write("list.txt", "\n".join(form.format(count=6039421, word=w) for w in words))
    shown = section(make_report(load(models("segmenter")), path), "Sample text").items
    assert [word for row in shown for word in row.words] == words
    assert any(len(analysis.morphs) > 1 for analysis in shown[0].analyses)


def test_links_are_dashed_if_they_cross_as_drawn():
    english, hebrew = Sentence(["a", "b"], "a b"), Sentence(["א", "ב"], "א ב")
    assert link_picture(english, hebrew, [(0, 0), (1, 1)])["crossing"] == 2
    assert link_picture(english, hebrew, [(0, 1), (1, 0)])["crossing"] == 0
    assert link_picture(hebrew, hebrew, [(0, 0), (1, 1)])["crossing"] == 0


def test_brackets_face_as_their_sentence_runs(models, page):
    text = [["שלום", "(", "2020", ")"], ["dog", "(", "2020", ")"]]
    for kind, words in ("tagger", ".piece > bdi"), ("segmenter", ".plain"), ("parser", ".word"):
        page.set_content(make_report(load(models(kind)), text).html())
        ways = page.locator(words, has_text="(").evaluate_all(
            "all => all.map(one => getComputedStyle(one).direction)"
        )
        assert ways == ["rtl", "ltr"]


def test_a_narrow_dark_window(page):
    listed = {f"{label}_WITH_A_LONG_NAME": words for label, words in toy.PROTOTYPES.items()}
    tagger = Tagger().fit([*toy.text(), *[[",", "-"]] * 9], prototypes=listed | {"X": [",", "-"]})
    parser = Parser(method="inherit", values=2, iterations=1).fit(list(toys.trees(40)))
    text = [["the", "dog", "https://example.org/" + "a" * 200], *toy.text(20)]
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    for model in parser, tagger:
        page.set_content(make_report(model, text).html())
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    for part in "html", "main":
        colour = page.locator(part).evaluate("one => getComputedStyle(one).backgroundColor")
        assert max(map(int, re.findall(r"\d+", colour))) < 40
        assert "rgba" not in colour
    assert max(page.locator(".label").evaluate_all("all => all.map(a => a.offsetHeight)")) < 30
    assert {",", "-"} <= set(page.locator(".entry").all_inner_texts())
    row_label = page.locator(".grid th[scope=row]").first
    left = row_label.bounding_box()["x"]
    assert page.locator(".wide").evaluate("one => (one.scrollLeft = 500, one.scrollLeft)") > 0
    assert row_label.bounding_box()["x"] == pytest.approx(left, abs=1)
