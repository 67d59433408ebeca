"""The model file."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import fewform
from fewform import InputError
from fewform.model import store
from fewform.runtime.output import replacing


def test_strided_arrays_come_back_whole(tmp_path):
    arrays = {"turned": np.arange(6.0).reshape(2, 3).T, "sliced": np.arange(9)[::2]}
    store.write(tmp_path / "a", store.Stored("test", {"b": [1]}, arrays))
    read = store.read(tmp_path / "a")
    assert (read.kind, read.values) == ("test", {"b": [1]})
    assert all(np.array_equal(read.arrays[name], arrays[name]) for name in arrays)


def test_a_file_cut_off_anywhere_is_refused(model, write):
    data = model.read_bytes()
    for size in 5, 8, 12, 40, 300, len(data) // 2, len(data) - 1:
        with pytest.raises(InputError, match="cut off"):
            fewform.load(write("cut.model", data[:size]))


def test_any_changed_byte_is_noticed(model, write):
    data = model.read_bytes()
    header = 8 + int.from_bytes(data[:8], "little")
    for position in [*range(header), *range(header, len(data), 997)]:
        changed = bytearray(data)
        changed[position] ^= 1
        with pytest.raises(InputError, match=r"damaged|cut off|newer"):
            fewform.load(write("changed.model", bytes(changed)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "an empty file"),
        ("Ọmọ dé. The dog barks.\n".encode(), "a text file"),
        (pickle.dumps({"a": 1}), "a Python pickle"),
        (safetensors.numpy.save({"a": np.zeros(3)}), "another program's safetensors"),
        (bytes(range(256)), "binary file"),
    ],
    ids=range(5),
)
def test_a_foreign_file_is_described(write, content, message):
    with pytest.raises(InputError, match=f"not a fewform model: it is .*{message}"):
        fewform.load(write("other.model", content))


def test_a_newer_format_or_kind_asks_for_an_upgrade(model, write, tmp_path):
    header = json.dumps({"format": store.FORMAT_VERSION + 1})
    with pytest.raises(InputError, match="newer fewform"):
        fewform.load(write("new", safetensors.numpy.save({"a": np.zeros(1)}, {"fewform": header})))
    store.write(tmp_path / "kind", replace(store.read(model), kind="oracle"))
    with pytest.raises(InputError, match="kind 'oracle'"):
        fewform.load(tmp_path / "kind")


@pytest.mark.parametrize("name", ["word_scores", "feature_scores", "transitions"])
@pytest.mark.parametrize("spoil", [lambda a: a[:-1], lambda a: a[:, :-1], lambda a: a * np.nan])
def test_false_tables_under_a_true_checksum_are_refused(model, tmp_path, name, spoil):
    stored = store.read(model)
    arrays = {**stored.arrays, name: spoil(stored.arrays[name])}
    store.write(tmp_path / "false", replace(stored, arrays=arrays))
    with pytest.raises(InputError, match="do not fit together"):
        fewform.load(tmp_path / "false")


def test_an_interrupted_write_leaves_the_old_file(write, tmp_path):
    path = write("old", "old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_replacing_keeps_links_and_permissions(write, tmp_path):
    path, link = write("private", "old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == (
        "new",
        0o600,
        True,
    )
