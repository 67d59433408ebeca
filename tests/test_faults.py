"""Interruptions, full disks and unusual installs, in real processes."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy

import fewform
from fewform.runtime.signals import unwinding

TEXT = "\n".join(map(" ".join, toy.text())).encode()


def started(*arguments, **how):
    line = [sys.executable, "-m", "fewform", *map(str, arguments)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(line, **pipes, **how)


def half_written(model, output, prepare):
    process = started("run", model, "--tokenized", "-o", output, preexec_fn=prepare)
    process.stdin.write(TEXT)
    process.stdin.flush()
    while not any(path.stat().st_size for path in output.parent.glob(".*")):
        assert process.poll() is None
        time.sleep(0.05)
    return process


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGKILL"])
def test_a_stopped_run_leaves_the_old_output(name, model, write, tmp_path):
    output, stop = write("out.tsv", "old"), signal.Signals[name]
    process = half_written(model, output, heed_signals)
    process.send_signal(stop)
    process.wait()
    assert b"Traceback" not in process.communicate()[1]
    assert (output.read_text(), bool(process.returncode)) == ("old", True)
    assert stop == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def heed_signals():
    """A job in the background inherits handlers that ignore them."""
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGQUIT:
        signal.signal(number, signal.SIG_DFL)


WITH_A_POOL = """
from fewform import Tagger, cli
from fewform.runtime import remote
Tagger.CHARACTERS_IN_A_PART, remote._SECONDS_ALONE = 5000, -1
cli.main()
"""


def test_a_closed_terminal_ends_every_process_quietly(model, write):
    line = [sys.executable, "-c", WITH_A_POOL, "run", model, write("a.txt", TEXT * 20), "-q"]
    how = {"preexec_fn": heed_signals, "start_new_session": True}
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*line, "--workers=2"], **pipes, **how) as process:
        process.stdout.read(len(TEXT))
        os.killpg(process.pid, signal.SIGHUP)
        assert (process.communicate()[1], process.returncode) == (b"", 129)


def test_a_run_under_nohup_goes_on(model, write):
    output = write("out.txt", "old")
    process = half_written(model, output, lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    process.send_signal(signal.SIGHUP)
    process.communicate()
    assert (process.returncode, len(output.read_text().splitlines())) == (0, len(toy.text()))


def test_a_second_signal_lets_the_unwinding_finish():
    unwound = []
    with pytest.raises(SystemExit, match="143"), unwinding():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            unwound.append(True)
    assert (unwound, signal.getsignal(signal.SIGTERM)) == ([True], signal.SIG_DFL)


def test_a_closed_output_is_refused_only_if_it_is_needed(model, write):
    line, output = ("run", model, write("a.txt", "the dog")), write("out.txt", "")
    process = started(*line, preexec_fn=lambda: os.close(1))
    assert b"Error: standard output: is closed." in process.communicate()[1]
    assert process.returncode == 1
    process = started(*line, "-o", output, preexec_fn=lambda: os.close(1))
    process.communicate()
    assert (process.returncode, output.read_text()) == (0, "the/DET dog/NOUN\n")


@pytest.mark.parametrize(
    "spoil",
    [lambda: os.close(2), lambda: os.dup2(os.open(os.devnull, os.O_RDONLY), 2)],
    ids=["closed", "unwritable"],
)
def test_messages_that_cannot_be_shown_change_nothing(spoil, training, tmp_path):
    process = started(*training, "-o", tmp_path / "m", preexec_fn=spoil)
    assert (process.communicate()[0], process.returncode) == (b"", 0)
    assert fewform.load(tmp_path / "m").labels_ == list(toy.PROTOTYPES)


def test_a_full_disk_leaves_the_old_files(model, training, write):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    for line in training, ("run", model, training[2]):
        output = write("out", "old")
        errors = started(*line, "-o", output, preexec_fn=fill).communicate()[1]
        assert b"out: cannot be written" in errors
        assert b"Traceback" not in errors
        assert output.read_text() == "old"
        assert not list(output.parent.glob(".*"))


def answers(model, count, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"} | variables
    running = [started("run", model, env=environment) for _ in range(count)]
    for process in running:
        process.stdin.write(b"the dog\n\n")
        process.stdin.flush()
    return [process.communicate()[0] for process in running]


def test_two_first_runs_at_once(model, tmp_path):
    assert answers(model, 2, NUMBA_CACHE_DIR=str(tmp_path)) == [b"the/DET dog/NOUN\n"] * 2


def test_an_install_with_nowhere_to_cache(model, write, tmp_path):
    """A file in a folder's place stops even root from writing there."""
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(fewform.__file__).parent, tmp_path / "fewform", ignore=ignored)
    for package in copy.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(write("home", "")))
    assert answers(model, 1, PYTHONPATH=str(tmp_path), **nowhere) == [b"the/DET dog/NOUN\n"]


@pytest.mark.parametrize("command", ["run", "report", "align", "export"])
def test_an_output_that_is_an_input_loses_nothing(command, models, fewform, tmp_path):
    (path := tmp_path / "m").write_bytes(content := models("segmenter").read_bytes())
    (tmp_path / "link").symlink_to(path)
    assert "also an input" in fewform(command, path, "-o", tmp_path / "link", status=1).stderr
    assert path.read_bytes() == content
