"""The one place where a file's bytes become lines of text."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from fewform.errors import InputError
from fewform.formats.folders import files_in, is_folder
from fewform.formats.names import OTHER_SPREADSHEETS, extension_of, format_of
from fewform.runtime.pipes import could_block, is_a_file
from fewform.runtime.shell import command_line

STANDARD_INPUT = "-"
MAX_LINE_LENGTH = 100_000_000
# A reader that needs no whole lines gets this many characters at a time.
PIECE = 100_000
# After this many carriage returns and no line feed, none is waited for.
_RETURNS_BEFORE_A_FEED = 1000

FilePath = str | os.PathLike[str]


class Excerpt(NamedTuple):
    """Some whole lines of a file, which any reader takes in place of the file."""

    name: str
    lines: Iterable[str]
    line: int
    offset: int
    gap: str | None = None
    """If it was cut from a line that goes on: the spaces at the cut."""


Source = FilePath | Excerpt


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def name_of(path: FilePath | _Named) -> str:
    if not isinstance(path, str | os.PathLike):
        return path.name
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


@contextmanager
def opened(path: Source) -> Iterator[Any]:
    """The file's bytes as a stream, unpacked if its name ends in `.gz`."""
    assert not isinstance(path, Excerpt)
    name = name_of(path)
    if is_folder(path):
        cause = "where one file is needed" if files_in(name) != [name] else "with no files to read"
        raise InputError(f"is a folder {cause}. Name a file.", name)
    try:
        with ExitStack() as stack:
            if path != STANDARD_INPUT:
                stream: Any = stack.enter_context(Path(path).open("rb"))
            elif sys.stdin:
                stream = sys.stdin.buffer
            else:
                raise InputError("is closed. Name a file.", name)
            yield stack.enter_context(gzip.open(stream)) if name.lower().endswith(".gz") else stream
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        message = f"not a whole gzip file ({error}). Copy it again, or drop .gz from its name."
        raise InputError(message, name) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}.", name) from None


def read_lines(
    path: Source, encoding: str = "utf-8", any_end: bool = False, in_pieces: bool = False
) -> Generator[str]:
    """Each line with its own line end, so that lengths add up to offsets in the file.

    A lone carriage return ends a line only in a file that has no line feed, or with `any_end`.
    With `in_pieces`, a long line comes in several, of which all but the last are `is_unfinished`.
    """
    if isinstance(path, Excerpt):
        yield from path.lines
        return
    name, number = name_of(path), 0
    try:
        with opened(path) as stream, ExitStack() as stack:
            text = io.TextIOWrapper(stream, encoding, newline="")
            stack.callback(text.detach)
            size = PIECE if in_pieces else MAX_LINE_LENGTH + 1
            pieces = iter(partial(text.readline, size), "")
            for line in pieces if any_end else whole_lines(pieces, size):
                if len(line) > MAX_LINE_LENGTH:
                    check_length(len(line), name, number + 1)
                if "\0" in line:
                    raise _not_text(encoding, path, number + 1, " (it holds a NUL character)")
                number += len(line) < size or line[-1] == "\n"
                yield line
    except UnicodeDecodeError as error:
        # The decoder reads ahead of the lines that were given out.
        read_ahead = error.object[: error.start].count(b"\n")
        raise _not_text(encoding, path, number + read_ahead + 1) from None
    except UnicodeError:
        raise _not_text(encoding, path, number + 1) from None
    except LookupError:
        raise InputError(f"{encoding!r} is no text encoding. Try utf-16 or cp1252.") from None


def check_length(length: int, name: str, line: int) -> None:
    if length > MAX_LINE_LENGTH:
        message = f"longer than the limit of {MAX_LINE_LENGTH:,} characters. Split it."
        raise InputError(message, name, line)


def is_unfinished(piece: str) -> bool:
    return len(piece) >= PIECE and piece[-1] != "\n"


def whole_lines(pieces: Iterator[str], size: int = MAX_LINE_LENGTH + 1) -> Iterator[str]:
    """Joins the pieces that a stray carriage return has parted, until they have this size."""
    held: list[str] = []
    length, has_line_feeds = 0, False
    for piece in pieces:
        if piece[-1] == "\n":
            has_line_feeds = True
            if held:
                piece, held, length = "".join([*held, piece]), [], 0
            yield piece
            continue
        held.append(piece)
        length += len(piece)
        if length >= size or (not has_line_feeds and len(held) > _RETURNS_BEFORE_A_FEED):
            if not has_line_feeds and held[0][-1] == "\r":
                break
            yield "".join(held)
            held, length = [], 0
    yield from ["".join(held)] if held and has_line_feeds else held
    if held:
        yield from pieces


def numbered_lines(
    path: Source, encoding: str = "utf-8", any_end: bool = False
) -> Generator[tuple[int, str]]:
    """Each line's number and content, with no line end and no byte order mark."""
    first = path.line if isinstance(path, Excerpt) else 1
    for number, line in enumerate(read_lines(path, encoding, any_end), first):
        yield number, line.lstrip("\ufeff").rstrip("\r\n")


def blocks(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines between blank ones, with the number of its first line."""
    block: list[str] = []
    first = 0
    for number, line in lines:
        if line and not line.isspace():
            if not block:
                first = number
            block.append(line)
        elif block:
            yield first, block
            block = []
    if block:
        yield first, block


def is_a_stream() -> bool:
    """Whether standard input is a terminal or a pipe, and not a file."""
    return not (sys.stdin and is_a_file(sys.stdin))


def input_is_empty() -> bool:
    """Whether standard input is a terminal, or has nothing to give. It waits for a pipe."""
    if not sys.stdin or sys.stdin.isatty():
        return True
    stream: Any = sys.stdin.buffer
    if not is_a_file(stream):
        return not stream.peek(1)
    place, is_empty = stream.tell(), not stream.read(1)
    stream.seek(place)
    return is_empty


def input_is_idle() -> bool:
    """Whether reading on from standard input could mean waiting for a person or another program."""
    return could_block(sys.stdin)


def _not_text(encoding: str, path: FilePath, line: int, why: str = "") -> InputError:
    if format_of(path) == "xlsx":
        return InputError("is a workbook, where text is needed. Save it as text.", name_of(path))
    if extension_of(path) in OTHER_SPREADSHEETS:
        return InputError("is a spreadsheet of another kind. Save it as .xlsx.", name_of(path))
    option = command_line([f"{os.fspath(path)}=cp1252"])
    return InputError(
        f"not {encoding.upper()} text{why}. Save it as UTF-8, or name its encoding, as in "
        f"--encoding {option} (or utf-16, or another).",
        name_of(path),
        line,
    )
