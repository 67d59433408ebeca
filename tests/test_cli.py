"""The commands, as users and other programs call them."""

import contextlib
import gzip
import json
import os
import pty
import subprocess
import sys

import conllu
import pytest

import fewform as library

COMMAND = [sys.executable, "-m", "fewform"]
TREEBANK = (
    "# sent_id = 7\n# text = inthe dog\n"
    "1-2\tinthe\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tin\tin\t{}\tIN\t_\t3\tcase\t_\t_\n"
    "2\tthe\tthe\t{}\tDT\tb=2|a=1\t3\tdet\t_\t_\n"
    "2.1\tbig\t_\tX\t_\t_\t_\t_\t3:amod\t_\n"
    "3\tdog\tdog\t{}\tNN\t_\t0\troot\t_\tNote=a b\n\n"
)


def test_train_and_run(fewform, training, tmp_path):
    model = tmp_path / "a.model"
    result = fewform(*training, "-o", model, "--word-characters", "-", "--unit", "line")
    assert result.stdout == ""
    assert "6 labels" in result.stderr
    assert fewform("run", model, input="the dog-ment.\n\na dog").stdout == (
        "the/DET dog-ment/NOUN ./PUNCT\n\na/DET dog/NOUN\n"
    )
    assert fewform("run", model, "--unit", "paragraph", input="a\ndog").stdout == "a/DET dog/NOUN\n"


def test_set_reaches_any_setting(fewform, training, tmp_path):
    changes = "--set", "similarity=off", "--set", "iterations=3", "--set", "variance=2"
    result = fewform(*training, "-o", tmp_path / "a", "--method", "mrf", "--quiet", *changes)
    model = library.load(tmp_path / "a")
    assert (model.method, model.similarity, model.iterations, model.variance) == (
        "mrf",
        False,
        3,
        2,
    )
    assert result.output == ""


def test_training_reads_standard_input(fewform, training, model, tmp_path):
    text = training[2].read_text()
    fewform("train", "tagger", *training[3:], "--tokenized", "-o", tmp_path / "a", input=text)
    assert (tmp_path / "a").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--set", "nothing=1"],
        ["--set", "seed"],
        ["--set", "classes=x"],
        ["--method", "x"],
        ["--encoding", "x"],
    ],
)
def test_a_wrong_call_exits_with_2(fewform, training, tmp_path, arguments):
    assert arguments[0] in fewform(*training, "-o", tmp_path / "a", *arguments, status=2).stderr


def test_jsonl_offsets_index_the_file(fewform, model, write):
    text = "\ufeffİzmir 5 😀 dog. The\r\nhouse\u2028fell.\r\n\r\n  ca\u0300"
    output = fewform("run", model, write("a.txt", text), "--format", "jsonl").stdout
    sentences = [json.loads(line) for line in output.splitlines()]
    assert [len(sentence["tokens"]) for sentence in sentences] == [5, 4, 1]
    for sentence in sentences:
        assert text[sentence["start"] : sentence["end"]] == sentence["text"]
        for token in sentence["tokens"]:
            assert list(token) == ["text", "start", "end", "label", "confidence"]
            assert text[token["start"] : token["end"]] == token["text"]
            assert 0 < token["confidence"] <= 1


def test_jsonl_keeps_a_records_other_fields_and_reads_its_own_output(fewform, model, write):
    path = write("a.jsonl", '{"id": 123456789012345678901234567890, "text": " the  dog"}\n')
    output = fewform("run", model, path, "--format", "jsonl").stdout
    assert json.loads(output)["record"] == {"id": 123456789012345678901234567890}
    assert fewform("run", model, write("b.jsonl", output), "--format", "jsonl").stdout == output


def test_conllu_comes_back_with_one_column_changed(fewform, model, write):
    path = write("a.conllu", TREEBANK.format("_", "X", "X"))
    assert fewform("run", model, path, "--format", "conllu").stdout == TREEBANK.format(
        "ADP", "DET", "NOUN"
    )
    output = fewform("run", model, path, "--format", "conllu", "--tag-column", "xpos").stdout
    assert "\tdog\tX\tNOUN\t" in output


def test_new_conllu_is_read_by_another_parser(fewform, model):
    output = fewform("run", model, "--format", "conllu", input="The\ndog. A house").stdout
    first, second = conllu.parse(output)
    assert first.metadata == {"sent_id": "1", "text": "The dog."}
    assert (first[1]["upos"], first[1]["misc"]) == ("NOUN", {"SpaceAfter": "No"})
    assert second.metadata["sent_id"] == "2"


def test_the_extension_of_the_output_picks_its_format(fewform, model, tmp_path):
    fewform("run", model, "-o", tmp_path / "a.tsv.gz", input="the dog")
    assert gzip.decompress((tmp_path / "a.tsv.gz").read_bytes()) == b"the\tDET\ndog\tNOUN\n\n"
    assert "--format" in fewform("run", model, "-o", tmp_path / "a.mrg", status=2).stderr


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.conllu", "a.jsonl", "a.csv"])
def test_an_empty_file_gives_empty_output(fewform, model, write, name):
    assert fewform("run", model, write(name, "")).output == ""


def test_text_cannot_command_the_terminal(fewform, model):
    assert "\x1b" not in fewform("run", model, "--tokenized", input="a \x1b[2J").stdout


def test_bad_input_gets_one_message_and_replaces_nothing(fewform, model, training, write, tmp_path):
    old = write("old", "precious")
    late_fault = write("bad.txt", b"the dog.\n\n" * 30_000 + b"\xff")
    before = set(tmp_path.iterdir())
    for arguments, message in [
        (["run", model, late_fault], "bad.txt, line 60001: not UTF-8"),
        (["run", model, tmp_path / "absent"], "absent: cannot be read"),
        (["run", late_fault, model], "not a fewform model"),
        (["run", model, old], "old: is also an input"),
        ([*training, late_fault], "bad.txt, line 60001"),
        ([*training, old], "old: is also an input"),
        ([*training[:-1], late_fault], "bad.txt, line 1: expected 'LABEL: word word'"),
    ]:
        (line,) = fewform(*arguments, "-o", old, status=1).stderr.splitlines()
        assert message in line
        assert (old.read_text(), set(tmp_path.iterdir())) == ("precious", before)
    assert "folder that exists" in fewform(*training, "-o", tmp_path / "no/a", status=1).stderr


def test_help_imports_no_numpy():
    for arguments in ["--help"], ["train", "tagger", "--help"]:
        command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        assert "Usage: fewform" in result.stdout
        assert "click" in result.stderr
        assert "numpy" not in result.stderr


def test_run_answers_each_line_before_its_input_ends(model):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*COMMAND, "run", model, "--tokenized"], **pipes) as process:
        for _ in range(2):
            process.stdin.write(b"the dog\n")
            assert process.stdout.readline() == b"the/DET dog/NOUN\n"


def test_a_closed_pipe_ends_quietly(model, write):
    path = write("a.txt", "the dog\n" * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", model, path, "--tokenized", "-q"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def on_a_terminal(*arguments):
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    shown = b""
    with subprocess.Popen(
        [*COMMAND, *arguments], stdout=terminal, stderr=terminal, env=environment
    ):
        os.close(terminal)
        with open(reader, "rb", buffering=0) as screen, contextlib.suppress(OSError):  # noqa: PTH123
            while piece := screen.read(4096):
                shown += piece
    return shown.decode()


def test_a_terminal_gets_progress_and_colour(training, model, write, tmp_path):
    assert "Grouping words" in on_a_terminal(*training, "-o", tmp_path / "a")
    assert "dog\x1b[38;5;34m/NOUN\x1b[0m" in on_a_terminal("run", model, write("a.txt", "the dog"))


def test_compilation_is_announced_once_and_cached(model, write, tmp_path):
    command = [*COMMAND, "run", model, write("a.txt", "the dog")]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (
        subprocess.run(command, env=environment, capture_output=True, text=True) for _ in range(2)
    )
    assert first.stderr.count("Compiling") == 1
    assert (second.stderr, second.stdout) == ("", "the/DET dog/NOUN\n")
