"""Everything that a command prints besides its results: progress, warnings and errors."""

import errno
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import click

from fewform.errors import InputError, InputWarning
from fewform.runtime import progress, signals

_INTERRUPTED = 130


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


def prepare() -> None:
    """Without a standard error, `print` would put messages among the results."""
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115 (for good)
    elif sys.platform == "win32" and isinstance(sys.stderr, io.TextIOWrapper):
        # Redirected, it has a code page that holds one script.
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")


def is_a_terminal() -> bool:
    return bool(sys.stdout and sys.stdout.isatty())


def shows_colours() -> bool:
    if not is_a_terminal() or os.environ.get("NO_COLOR"):
        return False
    if sys.platform != "win32":
        return True
    from rich.console import Console

    return not Console().legacy_windows  # That console prints the codes themselves.


def note(message: str) -> None:
    """Says something that `--quiet` hides."""
    logging.getLogger("fewform").info(message)


def _say(message: str) -> None:
    from fewform.formats.readable import printable

    try:
        # `print` looks `sys.stderr` up anew, so a progress bar can move the line above itself.
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:  # The work goes on, though nobody hears of it.
        _abandon(sys.stderr)


def _abandon(stream: IO[Any]) -> None:
    """Python would fail on the same bytes again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def reporting(quiet: bool, bars: bool = True) -> Iterator[None]:
    """Shows what the library reports, and turns bad input into one message and exit status 1."""
    logger, notes = logging.getLogger("fewform"), _Notes()
    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings())
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
            stack.enter_context(signals.unwinding())
            if not quiet:
                logger.setLevel(logging.INFO)
                logger.addHandler(notes)
                stack.callback(logger.removeHandler, notes)
                if bars and sys.stderr.isatty():
                    stack.enter_context(_progress_bars())
            yield
    except InputError as error:
        _say(f"Error: {error}")
        sys.exit(1)
    except MemoryError:
        _say("Error: out of memory. Use less text or fewer --workers.")
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def display(description: str, total: int | None) -> Iterator[progress.Advance]:
        task = bars.add_task(description, total=total)
        yield lambda amount: bars.advance(task, amount)
        bars.remove_task(task)

    with bars, progress.shown_by(display):
        yield


@contextmanager
def results(
    path: str | None = None, coloured: bool = False
) -> Iterator[Callable[[str | bytes], Any]]:
    """A function that writes UTF-8 to `path` or standard output, whatever the locale.

    A terminal is shown escapes for control characters, unless the text is `coloured` and has them.
    """
    if path not in (None, "-"):
        from fewform.runtime.output import replacing_text

        with replacing_text(str(path)) as stream:
            yield lambda text: stream.write(_bytes(text))
        return
    if sys.stdout is None:
        raise InputError("is closed. Leave it open, or send it to a file.", "standard output")
    try:
        encoded = _shown if is_a_terminal() and not coloured else _bytes
        yield lambda text: click.echo(encoded(text), nl=False)
    except OSError as error:
        _abandon(sys.stdout)
        # The reader, such as `head`, has all that it wants. Windows calls that invalid.
        if error.errno == errno.EPIPE or (error.errno == errno.EINVAL and sys.platform == "win32"):
            sys.exit(0)
        raise InputError(f"cannot be written: {error.strerror}.", "standard output") from None


def _shown(text: str | bytes) -> bytes:
    from fewform.formats.readable import printable

    return printable(_bytes(text).decode(errors="replace").replace("\r\n", "\n")).encode()


def _bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text
