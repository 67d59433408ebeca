"""Ending on a signal by unwinding, which removes a half-written file."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Those that end a process unless it asks otherwise. Python itself unwinds on SIGINT.
_NAMES = "TERM", "HUP", "QUIT", "BREAK", "ALRM", "USR1", "USR2", "XCPU"


@contextmanager
def unwinding() -> Iterator[None]:
    """A signal that is ignored, as under `nohup`, or that has a handler, is left so."""
    known = filter(None, (getattr(signal, f"SIG{name}", None) for name in _NAMES))
    may_handle = threading.current_thread() is threading.main_thread()
    taken = [one for one in known if may_handle and signal.getsignal(one) == signal.SIG_DFL]
    is_ending = False

    def end(number: int, frame: object) -> None:
        nonlocal is_ending
        # A closing terminal sends two, and the second must not cut the unwinding short.
        if not is_ending:
            is_ending = True
            sys.exit(128 + number)

    try:
        for number in taken:
            signal.signal(number, end)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
