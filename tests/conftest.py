import os
import shutil

import pytest
import toy
import toys
from click.testing import CliRunner
from hypothesis import settings
from playwright.sync_api import sync_playwright

from fewform import BilingualTagger, FieldExtractor, Parser, Segmenter, Tagger
from fewform.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tagger():
    return Tagger().fit(toy.text(), prototypes=toy.PROTOTYPES)


@pytest.fixture(scope="session")
def model(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.model"
    tagger.save(path)
    return path


def fitted(kind, **settings):
    """A model of each kind, on its toy data."""
    if kind == "tagger":
        return Tagger(**settings).fit(toy.text(), prototypes=toy.PROTOTYPES)
    if kind == "labelled":
        labelled = [list(zip(*sentence, strict=True)) for sentence in toy.labelled(40)]
        return Tagger(**settings).fit(toy.text(), prototypes=toy.PROTOTYPES, labeled=labelled)
    if kind == "fields":
        records = [words for words, _ in toys.records(300)]
        return FieldExtractor(**settings).fit(records, prototypes=toys.FIELDS)
    if kind == "segmenter":
        return Segmenter(**settings).fit(list(toys.analyses()))
    if kind == "bilingual":
        source, target, _ = zip(*toys.translations(500), strict=True)
        return BilingualTagger(**settings).fit(source, [[w for w, _ in s] for s in target])
    return Parser(**({} if "method" in settings else {"grammars": 2, "cycles": 3}) | settings).fit(
        list(toys.trees(220))
    )


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The path of a model of the given kind."""
    folder = tmp_path_factory.mktemp("models")

    def path_of(kind):
        if not (folder / kind).exists():
            fitted(kind).save(folder / kind)
        return folder / kind

    return path_of


@pytest.fixture
def page():
    """A page of Chromium. A script's error fails the test."""
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        found, errors = (
            playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(),
            [],
        )
        found.on("pageerror", lambda error: errors.append(error))
        yield found
        assert errors == []


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes, exactly, to a file of the given name."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def training(write):
    """The arguments that train on the toy language, but for -o."""
    text = write("text.txt", "\n".join(" ".join(words) for words in toy.text()))
    listed = write("list.txt", "".join(f"{k}: {' '.join(v)}\n" for k, v in toy.PROTOTYPES.items()))
    return "train", "tagger", text, "--prototypes", listed


@pytest.fixture
def fewform():
    """Runs a command and checks its exit status."""

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
