"""Writing a file so that it is either complete or as it was before."""

import gzip
import os
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path

from fewform.errors import InputError

# On Windows, virus scanners and sync programs hold a file open for a moment.
_SECONDS_BETWEEN_TRIES = 0.05, 0.1, 0.2, 0.4, 0.8


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BufferedIOBase]:
    """A stream whose bytes become `path` only if the block ends without an exception."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device has no old content to protect, and must not be renamed over.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".fewform-{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            _rename(draft, target)
        finally:
            with suppress(OSError):  # Windows deletes no read-only file.
                draft.chmod(stat.S_IRUSR | stat.S_IWUSR)
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", path) from None


def _rename(draft: Path, target: Path) -> None:
    """Windows renames neither an open file nor over one."""
    if sys.platform != "win32":
        draft.replace(target)
        return
    for seconds in _SECONDS_BETWEEN_TRIES:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(seconds)
    raise OSError("it is read-only, or open in a program such as Excel. Close it there")


@contextmanager
def replacing_text(path: str | os.PathLike[str]) -> Iterator[BufferedIOBase]:
    """Like `replacing`, and compressed if the name ends in `.gz`."""
    with replacing(path) as stream:
        if Path(path).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as compressed:
                yield compressed
        else:
            yield stream
