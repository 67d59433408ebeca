"""Tables with a header row, as spreadsheets and programs save them."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from fewform.errors import InputError
from fewform.formats import records
from fewform.formats.lines import MAX_LINE_LENGTH
from fewform.formats.names import format_of
from fewform.formats.records import ROWS_ABOVE_HEADER, Row

# No text holds this character, so it can stand for a carriage return that ends no row.
_STRAY_RETURN = "\0"
_TABBED_CELL = re.compile(
    r'"(?P<quoted>(?:[^"]|"")*+)"\t|(?P<unclosed>"(?:[^"]|"")*+\Z)|(?P<plain>[^\t]*)\t'
)

_Rows = Iterator[tuple[int, list[str]]]
"""The cells of each row, and how many lines it takes."""


class Style(NamedTuple):
    """What a spreadsheet needs in order to open a table as it opened the one that was read."""

    separator: str = ","
    has_mark: bool = False


class Cells(dict[str, str]):
    """A row, which knows its file's style."""

    style = Style()


class Header(NamedTuple):
    above: int
    """How many lines come before it."""
    height: int
    separator: str
    cells: list[str]
    texts: list[str]


def rows(lines: Iterable[str], source: str, columns: Sequence[str], encoding: str) -> Iterator[Row]:
    """`lines` end at every carriage return too. The header's line end tells which end rows."""
    lines = iter(lines)
    top = list(islice(lines, ROWS_ABOVE_HEADER))
    is_marked = "".join(top[:1]).startswith("\ufeff")
    top, lines = [line.lstrip("\ufeff") for line in top], (line.lstrip("\ufeff") for line in lines)
    if not "".join(top).strip():
        return
    wanted = columns or [records.DEFAULT_COLUMN]
    if not (found := find_header(top, wanted, source)):
        raise records.no_header(wanted, next(filter(None, map(str.strip, top))), source)
    above, separator = found.above, found.separator
    body: Iterator[str] = chain(top[above:], lines)
    if top[above + found.height - 1].endswith("\n"):
        body = _without_stray_returns(body)
    parsed = _tabbed_rows(body) if separator == "\t" else _separated_rows(body, separator)
    if len(found.cells) == 1:  # Nothing separates, so any mark is text, in quotes or not.
        parsed = ((height, ["\t".join(row)] if row else []) for height, row in _tabbed_rows(body))
    # Output is UTF-8, which Excel knows only by the mark.
    is_utf8 = codecs.lookup(encoding).name == "utf-8"
    keeps_separator = separator != "\t" or (is_utf8 and format_of(source) == "csv")
    style = Style(separator if keeps_separator else ",", is_marked or not is_utf8)
    line = above + 1
    try:
        height, header = next(parsed)
        header = records.distinct_names([name.replace(_STRAY_RETURN, "\r") for name in header])
        if not (texts := records.matching_names(wanted, header)):
            raise csv.Error("a stray quote in the header")
        line += height
        for number, (height, row) in enumerate(parsed, above + 2):
            row = [cell.replace(_STRAY_RETURN, "\r") for cell in row]
            if "".join(row[len(header) :]).strip():
                raise csv.Error(f"{len(row)} cells under a header of {len(header)}")
            if "".join(row).strip() or len(row) == len(header) == 1:
                cells = Cells(zip(header, chain(row, [""] * len(header)), strict=False))
                cells.style = style
                yield Row(line, number, cells, texts)
            line += height
    except csv.Error as error:
        raise _not_csv(error, separator, source, line) from None


def _not_csv(error: csv.Error, separator: str, source: str, line: int) -> InputError:
    message = f"not CSV ({error}). Put quotes around a cell that holds {separator!r} or quotes."
    return InputError(message, source, line)


def find_header(top: Sequence[str], wanted: Sequence[str], source: str) -> Header | None:
    """The first row that names every wanted column."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    top = [line if line.endswith(("\n", "\r")) else line + "\n" for line in top]
    # The order matters to a table of one column, whose header shows no separator.
    separators = ",;\t|" if format_of(source) == "csv" else "\t,;|"
    for above in range(len(top)):
        for separator in separators:
            reader = csv.reader(top[above:], delimiter=separator)
            cells = next(reader)
            if names := records.matching_names(wanted, cells):
                return Header(above, reader.line_num, separator, cells, names)
    return None


def separator_of(top: Sequence[str]) -> str | None:
    """Of a list that may have no header: the one that most lines have, unless that is a tab."""
    filled = [line for line in top if line.strip()]
    counts = {mark: sum(mark in line for line in filled) for mark in "\t;|,"}
    best = max(counts, key=counts.__getitem__)
    return best if best != "\t" and 2 * counts[best] > len(filled) else None


def plain_rows(
    lines: Iterable[str], separator: str, source: str
) -> Iterator[tuple[int, list[str]]]:
    """Each row of such a list, with its line."""
    line = 1
    try:
        for height, row in _separated_rows((one.lstrip("\ufeff") for one in lines), separator):
            yield line, row
            line += height
    except csv.Error as error:
        raise _not_csv(error, separator, source, line) from None


def heads_records(top: Sequence[str], wanted: Sequence[str], source: str) -> bool:
    """Whether a header with the wanted columns is one, and not a token that is spelt like it.

    Most records have several words, or another cell that quotes them.
    """
    if not (found := find_header(top, wanted, source)):
        return False
    body = csv.reader(top[found.above + found.height :], delimiter=found.separator)
    place, signs = found.cells.index(found.texts[0]), []
    for row in body:
        if text := "".join(row[place : place + 1]).strip():
            others = filter(None, map(str.strip, row[:place] + row[place + 1 :]))
            signs.append(" " in text or any(cell in text != cell for cell in others))
    return len(found.cells) > 1 and 2 * sum(signs) > len(signs)


def _without_stray_returns(lines: Iterable[str]) -> Iterator[str]:
    held: list[str] = []
    for line in lines:
        held.append(line.removesuffix("\r"))
        if not line.endswith("\r"):
            yield _STRAY_RETURN.join(held)
            held = []
    if held:
        yield _STRAY_RETURN.join(held)


def _separated_rows(lines: Iterable[str], separator: str) -> _Rows:
    reader, done = csv.reader(lines, delimiter=separator, strict=True), 0
    for row in reader:
        yield reader.line_num - done, row
        done = reader.line_num


def _tabbed_rows(lines: Iterator[str]) -> _Rows:
    """Spreadsheets quote tabbed cells as in CSV, but most programs leave quotes as they are.

    So quotes enclose a cell only if they are well formed and swallow no other cell or row.
    """
    width, line = 0, next(lines, "")
    while line:
        held, line = [line], next(lines, "")
        plain = held[0].rstrip("\r\n").split("\t")
        cells = _unquoted_cells(held[0]) if '"' in held[0] else plain
        is_whole = len(plain) == width
        if cells is None and is_whole and (not line or 1 < width == line.count("\t") + 1):
            cells = plain
        while cells is None:
            if not line:
                raise csv.Error("a quote is not closed")
            held.append(line)
            cells = _unquoted_cells("".join(held)) if '"' in line else None
            line = next(lines, "")
        if is_whole and len(cells) < width and not held[1:]:
            cells = plain
        width = width or len(cells)
        yield len(held), cells if cells != [""] or '"' in held[0] else []


def _unquoted_cells(row: str) -> list[str] | None:
    """None if the row ends inside quotes."""
    cells = []
    for cell in _TABBED_CELL.finditer(row.rstrip("\r\n") + "\t"):
        if cell["unclosed"]:
            return None
        if "\n" in (cell["plain"] or ""):
            raise csv.Error("a quote is not closed")
        cells.append(cell["plain"] if cell["quoted"] is None else cell["quoted"].replace('""', '"'))
    return cells
