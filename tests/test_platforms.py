"""What Windows and macOS do differently, simulated."""

import ctypes
import errno
import io
import mimetypes
import os
import select
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from packaging.requirements import Requirement

from fewform import InputError
from fewform.cli import console
from fewform.formats import lines
from fewform.review.server import application
from fewform.runtime import accelerate, output, parallel, pipes, remote, shell


@pytest.fixture
def on(monkeypatch):
    """Names another platform to these modules alone, since libraries would act on it too."""

    class Elsewhere(SimpleNamespace):
        def __getattr__(self, name):
            return getattr(sys, name)

    def on(platform, *modules):
        for module in modules:
            monkeypatch.setattr(module, "sys", Elsewhere(platform=platform))

    return on


@pytest.mark.parametrize(
    ("system", "machine", "newest"),
    [("darwin", "x86_64", False), ("darwin", "arm64", True), ("win32", "AMD64", True)],
)
def test_numba_is_bounded_and_has_a_wheel(system, machine, newest):
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
    place = {"sys_platform": system, "platform_machine": machine, "python_version": "3.13"}
    needed = map(Requirement, project["project"]["dependencies"])
    needed = [one for one in needed if not one.marker or one.marker.evaluate(place)]

    def allows(name, version):
        return all(version in one.specifier for one in needed if one.name == name)

    assert (allows("numba", "0.62.1"), allows("numba", "0.63.0")) == (True, newest)
    assert not allows("numba", "1.0")
    assert not allows("llvmlite", "1.0")


def test_the_review_page_ignores_the_registry(monkeypatch):
    for name in "guess_type", "guess_file_type":
        monkeypatch.setattr(mimetypes, name, lambda *_, **__: ("text/plain", None), raising=False)
    client = application(mock.Mock(), "secret").test_client()
    paths = "", "static/review.js", "static/review.css"
    kinds = [client.get(f"/secret/{path}").mimetype for path in paths]
    assert kinds == ["text/html", "text/javascript", "text/css"]
    assert client.get("/secret/static/other.js").status_code == 404


@pytest.fixture
def pipe(monkeypatch):
    """The other end of standard input, which claims to be seekable and cannot be selected on."""

    class Claiming(io.BufferedReader):
        def seekable(self):
            return True

    def refuse(*_):
        raise OSError(10038, "not a socket")

    reading, writing = os.pipe()
    with Claiming(io.FileIO(reading)) as stream, io.FileIO(writing, "w") as writer:
        monkeypatch.setattr(
            sys,
            "stdin",
            SimpleNamespace(
                buffer=stream, fileno=stream.fileno, isatty=stream.isatty, seekable=stream.seekable
            ),
        )
        monkeypatch.setattr(pipes, "select", SimpleNamespace(select=refuse))
        yield writer


def test_a_pipe_is_answered_line_by_line_without_select(pipe):
    pipe.write(b"the dog\n")
    assert lines.is_a_stream()
    assert not lines.input_is_empty()
    assert sys.stdin.buffer.readline() == b"the dog\n"
    assert lines.input_is_idle()


def test_a_busy_pipe_or_a_file_is_still_read_in_large_parts(pipe, on, monkeypatch):
    def peek(handle, buffer, size, read, waiting, left):
        waiting._obj.value = len(select.select([handle.value], [], [], 0)[0])
        return handle.value == sys.stdin.fileno()

    on("win32", pipes)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    system = SimpleNamespace(kernel32=SimpleNamespace(PeekNamedPipe=peek))
    monkeypatch.setattr(ctypes, "windll", system, raising=False)
    assert lines.input_is_idle()
    pipe.write(b"the dog\n")
    assert not lines.input_is_idle()
    with Path(__file__).open() as file:
        assert not pipes.could_block(file)


def test_a_pool_has_at_most_61_processes(on, monkeypatch):
    sizes = []

    def pool(size, *_):
        sizes.append(size)
        return ThreadPoolExecutor(1)

    on("win32", remote)
    monkeypatch.setattr(remote, "_SECONDS_ALONE", -1)
    monkeypatch.setattr(remote, "ProcessPoolExecutor", pool)
    assert (list(remote.process_map(abs, [-1, -2, -3], 64)), sizes) == ([1, 2, 3], [61])


@pytest.mark.parametrize("library", ["Accelerate", "MKL"])
def test_every_worker_has_the_callers_limit_on_blas(library, on, monkeypatch):
    """Both keep a setting for each thread."""
    own = threading.local()

    def setting(_=None):
        return getattr(own, "setting", 0)

    def change(value):
        own.setting = value

    @contextmanager
    def limit(limits):
        previous = setting()
        change(limits)
        yield
        change(previous)

    if library == "MKL":
        monkeypatch.setattr(parallel, "_libraries", lambda _: SimpleNamespace(limit=limit))
    else:
        on("darwin", accelerate)
        framework = SimpleNamespace(BLASGetThreading=setting, BLASSetThreading=change)
        monkeypatch.setattr(accelerate, "ctypes", SimpleNamespace(CDLL=lambda _: framework))
        monkeypatch.setattr(accelerate, "_library", accelerate._library.__wrapped__)

    def seen(_=None):
        inner = parallel.meanwhile(setting, 2)()
        return {setting(), inner, *parallel.ordered_map(setting, range(3), 2)}

    with parallel.single_threaded_blas():
        assert [seen(), *parallel.ordered_map(seen, range(2), 2)] == [{1}] * 3
    assert seen() == {0}


def test_a_command_limits_an_older_accelerate(on, fewform, monkeypatch):
    on("darwin", accelerate)
    monkeypatch.setenv("VECLIB_MAXIMUM_THREADS", "8")
    fewform("run", "--help")
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"


@pytest.mark.parametrize("refusals", [2, 99])
def test_an_output_that_another_program_holds_open(refusals, on, write, monkeypatch):
    path, replace, left = write("out.csv", "old"), Path.replace, iter(range(refusals))

    def locked(draft, target):
        if next(left, None) is not None:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, target)

    def save():
        with output.replacing(path) as stream:
            stream.write(b"new")

    on("win32", output)
    monkeypatch.setattr(Path, "replace", locked)
    monkeypatch.setattr(output, "time", SimpleNamespace(sleep=lambda _: None))
    if refusals == 2:
        save()
    else:
        with pytest.raises(InputError, match="open in a program such as Excel"):
            save()
    assert path.read_text() == ("new" if refusals == 2 else "old")
    assert list(path.parent.iterdir()) == [path]


def test_the_draft_of_a_read_only_file_is_removed(write, monkeypatch):
    path, unlink = write("out", "old"), Path.unlink

    def if_writable(file, missing_ok):
        assert file.stat().st_mode & 0o200
        unlink(file)

    path.chmod(0o444)
    monkeypatch.setattr(Path, "unlink", if_writable)
    with pytest.raises(KeyboardInterrupt), output.replacing(path):
        raise KeyboardInterrupt
    assert list(path.parent.iterdir()) == [path]


def test_a_closed_pipe_is_an_invalid_argument(on, monkeypatch, tmp_path):
    on("win32", console)
    with (tmp_path / "out").open("w") as stream:
        monkeypatch.setattr(sys, "stdout", stream)
        with pytest.raises(SystemExit, match=r"^0$"), console.results():
            raise OSError(errno.EINVAL, "Invalid argument")


def test_redirected_messages_keep_every_script(on, monkeypatch):
    on("win32", console)
    monkeypatch.setattr(sys, "stderr", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    console.prepare()
    with pytest.raises(SystemExit), console.reporting(quiet=True):
        raise InputError("ጠየቀ")
    assert sys.stderr.buffer.getvalue().decode() == "Error: ጠየቀ\n"


@pytest.mark.parametrize("is_old", [True, False])
def test_an_old_console_gets_no_colours(is_old, on, monkeypatch):
    on("win32", console)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(console, "is_a_terminal", lambda: True)
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: is_old)
    assert console.shows_colours() != is_old


def test_printed_commands_are_quoted_for_cmd(on):
    on("win32", shell)
    words = [r"C:\texts\ŋ.txt", "my model", "a&b", "--word-characters='-", "a b\\", ""]
    expected = r'''C:\texts\ŋ.txt "my model" "a&b" "--word-characters='-" "a b\\" ""'''
    assert shell.command_line(words) == expected


def test_wildcards_are_expanded_in_names_of_files_alone(on, fewform, model, write, monkeypatch):
    on("win32", shell)
    for name, text in {
        "b.txt": "a house",
        "a.txt": "the dog*s",
        "[a].text": "a",
        "a.text": "x",
    }.items():
        folder = write(name, text).parent
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    fewform("run", model, "*.txt", "[a].text", "--word-characters", "*", "-o", "~/out")
    spelt_out = fewform("run", model, "a.txt", "b.txt", "[a].text", "--word-characters=*").stdout
    assert (folder / "out").read_text() == spelt_out
    assert [word.split("/")[0] for word in spelt_out.split()] == ["the", "dog*s", "a", "house", "a"]
    expanded = fewform("suggest", model, "--text=*.txt").stdout
    assert expanded == fewform("suggest", model, "--text", "a.txt", "--text", "b.txt").stdout
    assert "*.none: cannot be read" in fewform("run", model, "*.none", status=1).stderr
