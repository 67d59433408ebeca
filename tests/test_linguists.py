"""Small files in the manner of FLEx, ELAN and Toolbox. In each, the first word is analysed."""

import pympi
import pytest
from lxml import etree

from fewform import InputError, InputWarning, Segmenter, Tagger, TextFile, load

FLEX = """<?xml version="1.0" encoding="utf-8"?>
<document version="2">
  <interlinear-text guid="1"><item type="title" lang="en">A &amp; B</item>
    <!-- kept -->
    <paragraphs><paragraph><phrases>
      <phrase begin-time-offset="10" end-time-offset="900">
        <words>
          <word><item type="txt" lang="xx">Dogs</item>
            <morphemes>
              <morph type="stem"><item type="txt" lang="xx">dog</item>
                <item type="gls" lang="en">hound</item></morph>
              <morph type="suffix"><item type="txt" lang="xx">-s</item></morph>
            </morphemes>
            <item type="pos" lang="en">proper noun</item>
          </word>
          <word><item type="txt" lang="xx">bakitlarden</item><odd keep="yes"/></word>
          <word><item type="punct" lang="xx">.</item></word>
        </words>
        <item type="gls" lang="en">A free translation</item>
      </phrase>
    </phrases></paragraph></paragraphs>
  </interlinear-text>
</document>
"""
TOOLBOX = """\\_sh v3.0  400  Text

\\ref 001
\\tx Dogs        bakitlarden.
\\mb dog   -s
\\ge hound -PL
\\ps noun  -num

\\ft A free translation
"""


def eaf(path, analysed=True, names=("tx@A", "wd@A", "mb@A", "ps@A")):
    made = pympi.Eaf()
    made.add_linguistic_type("part", "Symbolic_Subdivision", False)
    made.add_linguistic_type("same", "Symbolic_Association", False)
    text, words, morphs, tags = names
    made.add_tier(text)
    made.add_annotation(text, 10, 900, "Dogs bakitlarden")
    made.add_tier("ft@A", "same", text)
    made.add_ref_annotation("ft@A", text, 20, "A free translation")
    if analysed:
        sentence = next(iter(made.tiers[text][0]))
        for name, kind, parent, notes in (
            (
                words,
                "part",
                text,
                {"w1": (sentence, "Dogs", None), "w2": (sentence, "bakitlarden", "w1")},
            ),
            (morphs, "part", words, {"m2": ("w1", "-s", "m1"), "m1": ("w1", "dog", None)}),
            (tags, "same", words, {"t1": ("w1", "noun", None)}),
        ):
            made.add_tier(name, kind, parent)
            made.tiers[name][1].update({key: (*note, None) for key, note in notes.items()})
    made.to_file(str(path))
    return path


@pytest.fixture(params=["flextext", "eaf", "tbt"])
def document(request, write, tmp_path):
    if request.param == "eaf":
        return eaf(tmp_path / "in.eaf")
    return write(f"in.{request.param}", FLEX if request.param == "flextext" else TOOLBOX)


@pytest.fixture
def guessed(fewform, models):
    def run(path, *options):
        output = path.with_stem(path.stem + "2")
        fewform(
            "run", models("segmenter"), path, "--also", models("tagger"), "-o", output, *options
        )
        return output

    return run


def known(path, **how):
    (sentence,) = TextFile(path, **how).sentences()
    return sentence.words[:2], sentence.labels[:2], [a.morphs for a in sentence.analyses[:2]]


def elements(path):
    found = etree.parse(path).getroot().iter()
    return [(e.tag, dict(e.attrib), (e.text or "").strip()) for e in found if e.tag != "PROPERTY"]


def test_words_are_text_and_analyses_are_labels(document, fewform, tmp_path):
    words, tags, morphs = known(document)
    assert (words, morphs) == (["Dogs", "bakitlarden"], [["dog", "s"], []])
    assert tags in (["noun", ""], ["proper_noun", ""])
    for kind in "segmenter", "tagger":
        fewform("train", kind, document, "--labeled", document, "-o", tmp_path / kind)
    assert load(tmp_path / "segmenter").predict(["dogs"]) == [["dog", "s"]]
    assert load(tmp_path / "tagger").labels_ == tags[:1]


def test_guesses_are_added_and_never_read_as_analyses(document, guessed):
    output = guessed(document)
    assert known(output) == known(document)
    assert "-den" in output.read_text("utf-8")
    if document.suffix == ".tbt":
        lines = output.read_text("utf-8").splitlines()
        assert [line for line in lines if not line.startswith("\\guess")] == TOOLBOX.splitlines()
    else:
        after = iter(elements(output))
        assert all(element in after for element in elements(document))


def test_flex_guesses_carry_its_status(write, guessed):
    first, second, stop = etree.parse(guessed(write("in.flextext", FLEX))).iter("word")
    assert not first.xpath(".//@analysisStatus") + stop.xpath(".//@analysisStatus")
    assert second.xpath(".//@analysisStatus") == ["guessByStatisticalAnalysis"] * 2
    assert second.xpath("morphemes/morph/item/text()") == ["bakit", "-lar", "-den"]


@pytest.mark.parametrize("analysed", [True, False])
def test_another_library_reads_the_new_tiers(analysed, guessed, tmp_path):
    found = pympi.Eaf(str(guessed(eaf(tmp_path / "in.eaf", analysed))))
    name = "wd@A guessed morphs" if analysed else "tx@A guessed morphs"
    assert [note[1] for note in found.tiers[name][1].values()][-3:] == ["bakit", "-lar", "-den"]
    assert found.tiers[name][2]["ANNOTATOR"] == "fewform (guess)"
    assert found.get_annotation_data_for_tier("tx@A") == [(10, 900, "Dogs bakitlarden")]


def test_unclear_tiers_and_markers_are_listed(write, tmp_path):
    path = eaf(tmp_path / "in.eaf", names=("one", "two", "three", "four"))
    named = {"columns": ["two"], "morph_tier": "three", "tag_tier": "FOUR"}
    assert known(path, **named) == (["Dogs", "bakitlarden"], ["noun", ""], [["dog", "s"], []])
    with pytest.raises(InputError, match=r"no tier 'five'.*'one'.*'four'"):
        known(path, columns=["five"])
    odd = write("in.tbt", TOOLBOX.replace("\\tx", "\\zz"))
    with pytest.raises(InputError, match=r"'ref', 'zz', 'mb'.*--tier"):
        known(odd)
    assert known(odd, columns=["\\zz"]) == known(write("usual.tbt", TOOLBOX))


def test_analyses_that_do_not_join_up_are_counted(write):
    path = write("in.tbt", TOOLBOX + "\n\\ref 002\n\\tx went\n\\mb go -ed\n")
    with pytest.warns(InputWarning) as caught:
        Segmenter().fit(path, labeled=path)
    assert any("1 " in str(one.message) and "join" in str(one.message) for one in caught)


def test_toolbox_keeps_its_encoding_and_line_ends(write, guessed):
    content = TOOLBOX.replace("free", "frée").replace("\n", "\r\n").encode("cp1252")
    output = guessed(write("in.tbt", content), "--encoding", "cp1252").read_bytes()
    assert b"".join(x for x in output.splitlines(True) if b"guess" not in x) == content
    assert output.count(b"\n") == output.count(b"\r\n") == content.count(b"\n") + 3


@pytest.mark.parametrize("entity", ['"text"', 'SYSTEM "{}"'])
def test_entities_are_refused(entity, write):
    declared = f"<!DOCTYPE document [<!ENTITY e {entity.format(write('other', 'x').as_uri())}>]>"
    path = write(
        "in.flextext", FLEX.replace("<document", declared + "<document").replace("Dogs", "&e;")
    )
    with pytest.raises(InputError, match="entities"):
        Tagger().fit(path)


def test_interlinear_text_is_aligned(models, fewform):
    run = "run", models("segmenter"), "--also", models("tagger"), "--format", "interlinear"
    words, morphs, tags, *_ = fewform(*run, input="bakitlarden the\n").stdout.splitlines()
    assert morphs.split() == ["bakit-lar-den", "the"]
    assert words.index("the") == morphs.index("the") == tags.index("DET", 1)
