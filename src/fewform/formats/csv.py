"""Tables with a header row, as spreadsheets and programs save them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import records
from fewform.formats.lines import MAX_LINE_LENGTH
from fewform.formats.names import format_of
from fewform.text.tokenizer import Tokenizer

LINES_ABOVE_HEADER = 20

# No text holds this character, so it can stand for a carriage return that ends no row.
_STRAY_RETURN = "\0"
_TABBED_CELL = re.compile(
    r'"(?P<quoted>(?:[^"]|"")*+)"\t|(?P<unclosed>"(?:[^"]|"")*+\Z)|(?P<plain>[^\t]*)\t'
)

_Rows = Iterator[tuple[int, list[str]]]
"""The cells of each row, and how many lines it takes."""


class Row(NamedTuple):
    line: int
    number: int
    """As a spreadsheet counts rows, of which one may take several lines."""
    cells: dict[str, str]
    texts: list[str]
    """The columns that hold text, as the header spells them."""


def read(
    lines: Iterable[str], source: str, columns: Sequence[str], tokenizer: Tokenizer, tokenized: bool
) -> Iterator[Sentence]:
    for row in rows(lines, source, columns):
        yield from records.sentences_in(row.cells, row.texts, row.line, tokenizer, tokenized)


def rows(lines: Iterable[str], source: str, columns: Sequence[str]) -> Iterator[Row]:
    """`lines` end at every carriage return too. The header's line end tells which end rows."""
    lines = (line.lstrip("\ufeff") for line in lines)
    top = list(islice(lines, LINES_ABOVE_HEADER))
    if not "".join(top).strip():
        return
    wanted = columns or [records.DEFAULT_COLUMN]
    if not (found := find_header(top, wanted, source)):
        first = next(line.strip() for line in top if line.strip())
        raise InputError(
            f"no header with the column {' and '.join(map(repr, wanted))} (the file begins "
            f"{quoted(first, 80)}). Name the text with --column.",
            source,
        )
    above, separator, names = found
    body: Iterator[str] = chain(top[above:], lines)
    if top[above].endswith("\n"):
        body = _without_stray_returns(body)
    parsed = _tabbed_rows(body) if separator == "\t" else _separated_rows(body, separator)
    line = above + 1
    try:
        height, header = next(parsed)
        header = records.distinct_names(header)
        line += height
        for number, (height, row) in enumerate(parsed, above + 2):
            row = [cell.replace(_STRAY_RETURN, "\r") for cell in row]
            if "".join(row[len(header) :]).strip():
                raise csv.Error(f"{len(row)} cells under a header of {len(header)}")
            if "".join(row).strip() or len(row) == len(header) == 1:
                record = dict(zip(header, chain(row, [""] * len(header)), strict=False))
                yield Row(line, number, record, names)
            line += height
    except csv.Error as error:
        message = f"not CSV ({error}). Put quotes around a cell that holds {separator!r} or quotes."
        raise InputError(message, source, line) from None


def find_header(
    top: Sequence[str], wanted: Sequence[str], source: str
) -> tuple[int, str, list[str]] | None:
    """The first line that names every wanted column: its position, its separator, the names."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    # The order matters to a table of one column, whose header shows no separator.
    separators = ",;\t|" if format_of(source) == "csv" else "\t,;|"
    for above, line in enumerate(top):
        for separator in separators:
            cells = next(csv.reader([line], delimiter=separator))
            if names := records.matching_names(wanted, cells):
                return above, separator, names
    return None


def heads_records(top: Sequence[str], wanted: Sequence[str], source: str) -> bool:
    """Whether a header with the wanted columns is one, and not a token that is spelt like it.

    Most records have several words, or another cell that quotes them.
    """
    if not (found := find_header(top, wanted, source)):
        return False
    above, separator, names = found
    header, *body = csv.reader(top[above:], delimiter=separator)
    place, signs = header.index(names[0]), []
    for row in body:
        if text := "".join(row[place : place + 1]).strip():
            others = filter(None, map(str.strip, row[:place] + row[place + 1 :]))
            signs.append(" " in text or any(cell in text != cell for cell in others))
    return len(header) > 1 and 2 * sum(signs) > len(signs)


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
