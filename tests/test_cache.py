"""Whatever befalls the cache of kernels, they give the right result."""

import runpy

import pytest

from fewform.runtime import cache

SOURCE = """
from fewform.runtime.jit import kernel

@kernel
def doubled(number):
    return number + number
"""


@pytest.fixture
def run(write):
    """Opens the kernel as a new process would, and says whether it had to be compiled."""
    path = write("kernels.py", SOURCE)

    def run(number=21):
        doubled = runpy.run_path(str(path), run_name="runpy")["doubled"]
        assert repr(doubled(number)) == repr(2 * number)
        return bool(doubled.stats.cache_misses)

    assert run()
    run.files = lambda kind: sorted(path.parent.rglob(f"*.{kind}"))
    return run


@pytest.fixture(autouse=True)
def cached_beside_the_source(monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: bytes(len(content)),
        lambda content: content[:-150] + bytes(100) + content[-50:],
    ],
    ids=["emptied", "cut off", "zeroed", "a hole"],
)
def test_a_damaged_file_is_compiled_again_once(kind, damage, run):
    (file,) = run.files(kind)
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [True, False]


def test_damaged_machine_code_is_not_run(run):
    (file,) = run.files("nbc")
    content = file.read_bytes()
    file.write_bytes(content[:300] + b"\xff" * 200 + content[500:])
    assert [run(), run()] == [True, False]


def test_two_processes_may_take_one_name_for_different_types(run):
    assert run(0.25)
    for_integers, for_floats = run.files("nbc")
    for_floats.write_bytes(for_integers.read_bytes())
    assert [run(0.25), run(0.25), run()] == [True, False, False]


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
def test_a_file_that_cannot_be_read_or_replaced_is_done_without(kind, run):
    (file,) = run.files(kind)
    file.unlink()
    file.mkdir()
    assert [run(), run()] == [True, True]


def test_a_change_to_what_all_kernels_share_is_noticed(run, monkeypatch):
    monkeypatch.setattr(cache, "_shared_source", lambda: 0)
    assert [run(), run()] == [True, False]
