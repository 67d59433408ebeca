"""The manual's examples run, and its settings are the real ones."""

import re
from pathlib import Path

import toy

from fewform import Tagger
from fewform.formats import prototypes

ROOT = Path(__file__).parent.parent


def test_the_library_example_runs(write, tmp_path, monkeypatch, capsys):
    write("book.txt", "\n\n".join(map(" ".join, toy.text())))
    monkeypatch.chdir(tmp_path)
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S)[1],
        {},
    )
    assert "dog 4 7 NOUN 0.93" in capsys.readouterr().out


def test_every_setting_is_documented():
    table = (ROOT / "docs/tagger.md").read_text("utf-8").split("## Settings")[1].split("## ")[0]
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", table, re.M))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(Tagger().get_params())


def test_the_example_list_is_read():
    assert "people" in prototypes.load(ROOT / "examples/english.txt").labels["NOUN"].words
