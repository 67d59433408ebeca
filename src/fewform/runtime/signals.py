"""Ending on a signal by unwinding, which removes a half-written file."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Those that end a process unless it asks otherwise. Python itself unwinds on SIGINT.
_NAMES = "TERM", "HUP", "QUIT", "BREAK", "ALRM", "USR1", "USR2", "XCPU"
_ENDING = [getattr(signal, f"SIG{name}") for name in _NAMES if hasattr(signal, f"SIG{name}")]
# A closing terminal sends two, and the second must not cut the unwinding short.
_SECONDS_TO_UNWIND = 2


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or that has a handler, is left so."""
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [one for one in _ENDING if may_handle and signal.getsignal(one) == signal.SIG_DFL]
    last = float("-inf")

    def end(number: int, frame: object) -> None:
        nonlocal last
        if time.monotonic() > last + _SECONDS_TO_UNWIND:
            last = time.monotonic()
            sys.exit(128 + number)

    try:
        for number in taken:
            signal.signal(number, end)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def leave_to_parent() -> None:
    """A worker that dies while it answers hangs its pool. But a pool ends one by SIGTERM."""
    for number in {signal.SIGINT, *_ENDING} - {signal.SIGTERM}:
        signal.signal(number, signal.SIG_IGN)


@contextmanager
def held() -> Iterator[None]:
    """They wait until the block ends, and for good in a process that starts within it."""
    if sys.platform == "win32":
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
