"""The manual's examples run, its settings are the real ones, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy
import toys
from test_linguists import FLEX

from fewform import BilingualTagger, FieldExtractor, Parser, Segmenter, Tagger
from fewform.formats import prototypes

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
# These wait for a person, download, or are no command of fewform's.
LEFT_OUT = re.compile(r"fewform review|.* --encoder |(?!fewform)")


def examples_in(page):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.S):
        if language == "python":
            yield [sys.executable, "-c", code]
        else:
            lines = (line for line in code.splitlines() if not LEFT_OUT.match(line))
            yield from (["bash", "-o", "pipefail", "-c", line] for line in lines)


@pytest.fixture
def folder(tmp_path, models, write):
    """Each file that the manual names."""
    source, target, _ = zip(*toys.translations(200), strict=True)
    book = "\n\n".join(map(" ".join, toy.text(400)))
    tagged = "\n".join("".join(f"{w}\t{k}\n" for w, k in sentence) for sentence in source)
    rows = "{}\t{}\t_\t{}" + "\t_" * 6 + "\n"
    for names, content in {
        "book.txt speeches.txt": book,
        "letter.txt saga.txt wolof-news.txt": "The dog sees the cats.",
        "english.txt": "".join(f"{k}: {' '.join(v)}\n" for k, v in toy.PROTOTYPES.items()),
        "gold.tsv some.tsv": tagged,
        "words.tsv": "dog\tNOUN VERB\n",
        "words.vec": "the 1 0 1\ndog 0 1 0\nsaw 1 1 0\n",
        "words.txt": "\n".join(toys.analyses()),
        "labels.txt labels.tsv": "bakitlar\tbakit lar\n",
        "affixes.txt": "suffix: lar den\n",
        "english.conllu": "\n".join(
            "".join(rows.format(i, *pair) for i, pair in enumerate(s, 1)) for s in source
        ),
        "wolof.txt": "\n".join(" ".join(word for word, _ in sentence) for sentence in target),
        "train.mrg dev.mrg": "\n".join(map(str, toys.trees(40))),
        "texts.flextext": FLEX,
    }.items():
        for name in names.split():
            write(name, content)
    kinds = "tagger", "fields", "segmenter", "bilingual", "parser"
    for name, kind in zip(["english", "ads", "turkish", "wolof", "icelandic"], kinds, strict=True):
        shutil.copy(models(kind), tmp_path / f"{name}.model")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples_in(p))], ids=lambda p: p.name)
def test_the_examples_run(page, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for line in examples_in(page):
        done = subprocess.run(
            line, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, f"{line[-1]}\n{done.stderr.decode()}"


def documented(name):
    table = (ROOT / f"docs/{name}.md").read_text("utf-8").split("## Settings")[1].split("## ")[0]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.M))))


@pytest.mark.parametrize(
    ("name", "kind"),
    {
        "tagger": Tagger,
        "fields": FieldExtractor,
        "segmenter": Segmenter,
        "bilingual": BilingualTagger,
        "parser": Parser,
    }.items(),
)
def test_every_setting_is_documented(name, kind):
    shared = (
        documented("tagger") if name == "fields" else {"unit", "word_characters", "seed", "workers"}
    )
    assert documented(name) | shared == set(kind().get_params())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_example_list_is_read():
    assert "people" in prototypes.load(ROOT / "examples/english.txt").labels["NOUN"].words
