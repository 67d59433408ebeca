"""Keeps a damaged, stale or unwritable cache of kernels from stopping or changing a run.

Numba trusts its cache, and has no public way to check it. So this wraps a private part of it.
"""

import pickle
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.serialize import dumps


def guard(dispatcher: Any) -> None:
    dispatcher._cache._cache_file = _CheckedFiles(dispatcher._cache._cache_file)


class _CheckedFiles:
    """An entry holds its key and a checksum. One that fails either is compiled again."""

    def __init__(self, files: Any) -> None:
        self._files = files

    def load(self, key: object) -> Any:
        key = key, _shared_source()
        try:
            entry = self._files.load(key)
            if entry and entry[:2] == (key, zlib.crc32(entry[2])):
                return pickle.loads(entry[2])
        except Exception:  # Unpickling damaged bytes can raise anything.
            self.flush()
        return None

    def save(self, key: object, compiled: object) -> None:
        key, content = (key, _shared_source()), dumps(compiled)
        with suppress(OSError):
            self._files.save(key, (key, zlib.crc32(content), content))

    def flush(self) -> None:
        with suppress(OSError):
            self._files.flush()


@cache
def _shared_source() -> int:
    """Numba notices changes to a kernel's own file alone, and these shape every kernel."""
    files = (Path(__file__).with_name(name) for name in ("jit.py", "lanes.py"))
    return zlib.crc32(b"".join(file.read_bytes() for file in files))
