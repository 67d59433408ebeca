import pytest
import toy
from click.testing import CliRunner
from hypothesis import settings

from fewform import Tagger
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
