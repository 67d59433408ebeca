"""Apple's BLAS, which NumPy and SciPy use from macOS 14 on, and threadpoolctl does not know."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_FRAMEWORK = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_SINGLE_THREADED = 1


def limit_process() -> None:
    """The only way before macOS 15. It must come before NumPy is imported, and it lasts."""
    if sys.platform == "darwin":
        os.environ["VECLIB_MAXIMUM_THREADS"] = "1"


@contextmanager
def single_threaded() -> Iterator[None]:
    """It holds for the calling thread alone."""
    if (library := _library()) is None:
        yield
        return
    previous = library.BLASGetThreading()
    library.BLASSetThreading(_SINGLE_THREADED)
    try:
        yield
    finally:
        library.BLASSetThreading(previous)


@cache
def _library() -> Any:
    with suppress(OSError):
        if sys.platform == "darwin" and hasattr(
            found := ctypes.CDLL(_FRAMEWORK), "BLASSetThreading"
        ):
            return found
    return None
