"""Reports, and results in notebooks."""

import pytest
import toy
import toys

from fewform import Parser, Tagger, load, make_report
from fewform.report import page as report_page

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


def test_a_page_is_cut_to_its_limit(tagger, monkeypatch):
    report = make_report(tagger, toy.text(3000))
    assert len(report.html().encode()) < 2_000_000
    monkeypatch.setattr(report_page, "MOST_BYTES", limit := len(report.html()) // 2)
    assert len(report.html().encode()) < limit


@pytest.mark.parametrize("kind", ["tagger", "fields", "segmenter", "parser"])
def test_results_and_models_draw_themselves(kind, models):
    model = load(models(kind))
    html = next(model.annotate([["<b>", "dog"]]))._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert ("<svg" in html) == (kind == "parser")
    assert "What this" in model._repr_html_()
    assert type(model)()._repr_html_() is None
