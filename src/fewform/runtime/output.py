"""Writing a file so that it is either complete or as it was before."""

import gzip
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from fewform.errors import InputError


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
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}.", path) from None


@contextmanager
def replacing_text(path: str | os.PathLike[str]) -> Iterator[BufferedIOBase]:
    """Like `replacing`, and compressed if the name ends in `.gz`."""
    with replacing(path) as stream:
        if Path(path).suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", 6, stream, mtime=0) as compressed:
                yield compressed
        else:
            yield stream
