"""The model file: safetensors with one JSON header and a checksum. Opening one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from fewform.errors import InputError
from fewform.runtime.output import replacing

FORMAT_VERSION = 2

# safetensors orders several metadata keys differently from save to save, so there is only one.
_KEY = "fewform"
_SIGNATURE = b'{"__metadata__":{"%s":' % _KEY.encode()
_SIZE_BYTES = 8
_OTHER_FILES = {
    b"\x1f\x8b": "a gzip file (unpack it)",
    b"PK": "a zip archive",
    b"lCRF": "a CRFsuite model",
    **{b"\x80" + bytes([protocol]): "a Python pickle" for protocol in range(2, 6)},
}


@dataclass(frozen=True)
class Stored:
    """A model's content: its kind, values that JSON can hold, and arrays."""

    kind: str
    values: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]]
    version: int = FORMAT_VERSION

    def checksum(self) -> str:
        layout = {name: [array.dtype.str, array.shape] for name, array in self.arrays.items()}
        version = [self.version] * (self.version != 1)  # Format 1 left it out.
        digest = hashlib.sha256(
            json.dumps([self.kind, self.values, layout, *version], sort_keys=True).encode()
        )
        for name in sorted(self.arrays):
            digest.update(np.ascontiguousarray(self.arrays[name]).data)
        return digest.hexdigest()


def pack(value: object, in_order: bool = False) -> NDArray[np.uint8]:
    """JSON as an array, for what is too large for the header, which is limited to 100 MB.

    A mapping's keys are sorted, unless they must stay `in_order`.
    """
    text = json.dumps(value, separators=(",", ":"), sort_keys=not in_order)
    return np.frombuffer(text.encode(), np.uint8)


def unpack(array: NDArray[Any]) -> Any:
    return json.loads(array.tobytes())


def unpack_strings(array: NDArray[Any]) -> list[str]:
    return strings(unpack(array))


def strings(value: object) -> list[str]:
    if not isinstance(value, list) or not set(map(type, value)) <= {str}:
        raise ValueError("expected a list of strings")
    return value


def fits(array: NDArray[Any], kind: type, *shape: int, below: int | None = None) -> bool:
    """Whether it has this type and shape, and holds finite numbers or else indices `below`."""
    if array.dtype != kind or array.shape != shape:
        return False
    return bool((np.isfinite(array) if below is None else (array >= 0) & (array < below)).all())


def require(*conditions: object) -> None:
    """What was loaded is checked before use, because kernels check no bounds."""
    if not all(conditions):
        raise ValueError("the tables do not fit together")


def within(part: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    return {f"{part}/{name}": array for name, array in arrays.items()}


def under(part: str, arrays: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """The arrays that `within` named for this part."""
    prefix = part + "/"
    return {name[len(prefix) :]: array for name, array in arrays.items() if name.startswith(prefix)}


class Uncached:
    """A dataclass whose copies and pickles start without what it has cached."""

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}  # type: ignore[arg-type]


def write(path: str | os.PathLike[str], stored: Stored) -> None:
    header = {
        "format": stored.version,
        "kind": stored.kind,
        "sha256": stored.checksum(),
        "values": stored.values,
    }
    # safetensors saves an array's memory as it lies, whatever its strides.
    arrays = {name: np.ascontiguousarray(array) for name, array in stored.arrays.items()}
    with replacing(path) as stream:
        stream.write(safetensors.numpy.save(arrays, {_KEY: json.dumps(header, sort_keys=True)}))


def read(path: str | os.PathLike[str]) -> Stored:
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(_SIZE_BYTES + len(_SIGNATURE))
            if data[_SIZE_BYTES:] != _SIGNATURE:
                raise InputError(f"not a fewform model: it is {_describe(data)}.", path)
            data += stream.read()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}.", path) from None
    header_end = _SIZE_BYTES + int.from_bytes(data[:_SIZE_BYTES], "little")
    if len(data) < header_end:
        raise damaged(path, "it is cut off")
    try:
        layout = json.loads(data[_SIZE_BYTES:header_end])
        header = json.loads(layout.pop("__metadata__")[_KEY])
        version = header["format"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"written by a newer fewform (model format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Upgrade fewform.",
                path,
            )
        if len(data) < header_end + max(entry["data_offsets"][1] for entry in layout.values()):
            raise damaged(path, "it is cut off")
        stored = Stored(header["kind"], header["values"], safetensors.numpy.load(data), version)
        if stored.checksum() != header["sha256"]:
            raise damaged(path, "its checksum does not match")
    except InputError:
        raise
    except (
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        safetensors.SafetensorError,
    ):
        raise damaged(path, "its header cannot be read") from None
    return stored


def damaged(path: str | os.PathLike[str], cause: str) -> InputError:
    return InputError(f"the model is damaged: {cause}. Copy it again, or train it again.", path)


def _describe(start: bytes) -> str:
    if not start:
        return "an empty file"
    size, rest = start[:_SIZE_BYTES], start[_SIZE_BYTES:]
    if size[3:] and not any(size[3:]) and _SIGNATURE.startswith(rest):
        return "cut off after a few bytes"
    if not any(size[4:]) and rest.startswith(b"{"):
        return "another program's safetensors file, or damaged"
    for magic, name in _OTHER_FILES.items():
        if start.startswith(magic):
            return name
    if all(byte >= 32 or byte in b"\t\r\n" for byte in start):
        return "a text file. The model, made by `fewform train`, comes before the text"
    return "some other binary file, or damaged"
