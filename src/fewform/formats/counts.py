"""Words with their counts: Morfessor's `count word`, `word count`, or a table with a header."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from os import PathLike
from typing import NamedTuple

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import longlines
from fewform.formats.formulas import unescaped_token
from fewform.formats.layout import LINES_ABOVE_HEADER, headed
from fewform.formats.names import TABLE_FORMATS
from fewform.formats.reading import Item, TextFile, sentences_in
from fewform.text.tokenizer import Tokenizer

_NUMBER = r"(?:[1-9]\d{0,2}(?:[ ,.'’\xa0\u2009\u202f]\d{3}){1,5}|\d{1,18}(?=(?:[.,]0*)?(?:\s|$)))"
_COUNT = re.compile(rf"({_NUMBER})(?:[.,]0*)?")
# A spreadsheet shortens a large number so.
_ROUNDED = re.compile(r"[1-9](?:[.,][0-9]+)?[eE]\+[01]?[0-9]")
_TOTAL = re.compile(r"(?:grand )?totale?|sum|summe|gesamt|итого|合计", re.I)
_SPACED_PAIR = re.compile(rf"({_NUMBER})\s+(\S+)|(\S+)\s+({_NUMBER})")
_WORD_HEADING = re.compile(r"(?:word|form|type|token)s?", re.I)
_COUNT_HEADING = re.compile(r"counts?|freq\w*|n|occurrences", re.I)
_ID_HEADING = re.compile(r"id|no\.?|nr\.?|rank|index|#|", re.I)
# In the order in which they are preferred. A space stands for any white space.
_SEPARATORS = "\t;|, "
# Where most words have no count, one may come late.
_LINES_SAMPLED = 1000
# No entry is as long, so a longer line shows running text at once.
_LONGEST_LINE = 1000

_Lines = list[tuple[int, str]]


class _Columns(NamedTuple):
    separator: str
    first: int
    """The line of the first entry."""
    word: int
    number: int | None
    has_header: bool = False

    def entry(self, line: str) -> tuple[str, int] | None:
        cells = _cells(line, self.separator)
        if len(cells) == 1 and not self.has_header and cells[0].split() == cells:
            return cells[0], 1
        if max(self.word, self.number or 0) >= len(cells) or (self.separator == " " and cells[2:]):
            return None
        found = 1 if self.number is None else _count(cells[self.number])
        return None if found is None else (unescaped_token(cells[self.word]), found)


def words_in(
    item: Item, tokenizer: Tokenizer
) -> tuple[Iterable[tuple[str, int]], Iterable[Sentence]]:
    """Words with their counts, if it is a list of them, or else its sentences. Both are lazy."""
    if isinstance(item, str) and len(item.split()) == 1:
        return [(item.strip(), 1)], ()
    item = TextFile(item) if isinstance(item, PathLike) else item
    if isinstance(item, TextFile) and item.known_format == "text":
        item.check()
        # Words are only counted, so a long line may be cut whatever the unit.
        lines = longlines.read(item.path, item.encoding, tokenizer, item.tokenized)
        head = _head(lines)
        if columns := _columns(list(_numbered(head))):
            return _counted(_numbered(chain(head, lines)), columns, item.name), ()
        return (), longlines.split(chain(head, lines), tokenizer, item.tokenized)
    if isinstance(item, TextFile) and _may_be_a_list(item):
        rows = item.tabbed_lines()
        top = list(islice(rows, _LINES_SAMPLED))
        if columns := _columns(top):
            return _counted(chain(top, rows), columns, item.name), ()
    return (), sentences_in(item, tokenizer)


def _may_be_a_list(file: TextFile) -> bool:
    """Unless a column of text is named, or is there by its usual name."""
    kind = file.known_format
    if kind not in ("tsv", "json", *TABLE_FORMATS) or not file.is_on_disk:
        return False
    if file.columns:
        return all(map(_WORD_HEADING.fullmatch, file.column_names))
    return kind == "tsv" or not file.has_text


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return enumerate((line.lstrip("\ufeff").strip("\r\n") for line in lines), 1)


def _head(lines: Iterator[str]) -> list[str]:
    head = []
    for line in islice(lines, _LINES_SAMPLED):
        head.append(line)
        if len(line) > _LONGEST_LINE:
            break
    return head


def _counted(
    lines: Iterable[tuple[int, str]], columns: _Columns, source: str
) -> Iterator[tuple[str, int]]:
    total = 0
    for number, line in lines:
        if number < columns.first or _is_empty(line, columns.separator):
            continue
        if entry := columns.entry(line):
            if not (entry[1] == total and _TOTAL.fullmatch(entry[0])):
                yield from ((word, entry[1]) for word in entry[0].split())
            total += entry[1]
        elif not line.startswith("#"):
            message = f"expected a word and a whole number, found {quoted(line.strip())}. Mend it."
            raise InputError(message, source, number)


def _is_empty(line: str, separator: str) -> bool:
    """Morfessor's comments begin with #."""
    return not line.replace(separator, "").strip('" \t\r') or line.startswith("# ")


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        cells = line.split()
        pair = _SPACED_PAIR.fullmatch(line.strip()) if cells[2:] else None
        return list(filter(None, pair.groups())) if pair else cells
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, strict=True))]
    except csv.Error:  # A quote is a word here.
        return [cell.strip() for cell in line.split(separator)]


def _count(cell: str) -> int | None:
    if _ROUNDED.fullmatch(cell):
        return round(float(cell.replace(",", ".")))
    found = _COUNT.fullmatch(cell)
    return int("".join(filter(str.isdecimal, found[1]))) if found else None


def _columns(top: _Lines) -> _Columns | None:
    """None for running text. Of several readings, as of `walked,1 200`, the largest counts win."""
    readings = list(filter(None, (_reading(top, separator) for separator in _SEPARATORS)))

    def merit(columns: _Columns) -> tuple[int, int]:
        found = [
            columns.entry(line) for number, line in top if number >= columns.first and line.strip()
        ]
        entries = [entry for entry in found if entry and columns.separator not in entry[0]]
        return len(entries), sum(count for _, count in entries)

    return max(readings, key=merit, default=None)


def _reading(top: _Lines, separator: str) -> _Columns | None:
    """A header shows a list, and so do first lines that all have counts."""
    rows = [(n, _cells(line, separator)) for n, line in top if not _is_empty(line, separator)]
    for number, cells in rows[:LINES_ABOVE_HEADER]:
        places = headed(cells, _WORD_HEADING, _COUNT_HEADING)
        if places and (separator != " " or not cells[2:]):
            return _Columns(separator, number + 1, *places, has_header=True)
    rows = [
        (number, cells)
        for number, cells in rows
        if not cells[0].startswith("#") or _has_count(cells)
    ]
    titles = list(takewhile(lambda row: not _has_count(row[1]), rows))
    body = [cells for _, cells in rows[len(titles) :]]
    if not body:
        return None
    # Morfessor's counts are optional, and come before the word.
    is_optional = separator == " " and all(
        len(cells) == 1 or (len(cells) == 2 and cells[0].isdecimal()) for _, cells in rows
    )
    if is_optional:
        return _Columns(separator, 1, 1, 0)
    first = body[:LINES_ABOVE_HEADER]
    is_table = len(set(map(len, first))) == 1 and (separator != " " or len(first[0]) == 2)
    if not is_table or len(titles) > min(len(body), LINES_ABOVE_HEADER):
        return None
    header = titles[-1][1] if titles and len(titles[-1][1]) == len(first[0]) else []
    shown = _places(list(zip(*first, strict=True)), header)
    return shown and _Columns(separator, rows[len(titles)][0], *shown)


def _has_count(cells: list[str]) -> bool:
    return len(cells) > 1 and any(_count(cell) is not None for cell in cells)


def _places(columns: list[tuple[str, ...]], header: list[str]) -> tuple[int, int | None] | None:
    """The column of words, and that of counts unless all the numbers are ids."""
    numbers = [i for i, cells in enumerate(columns) if None not in map(_count, cells)]
    others = [i for i, cells in enumerate(columns) if i not in numbers and any(cells)]
    if not numbers or not others:
        return (1, 0) if len(numbers) == 2 == len(columns) else None
    words = columns[others[0]]
    # Records have several words to a cell, and a table of contents has one word many times.
    if 2 * sum(" " in word for word in words) > len(words) or 2 * len(set(words)) <= len(words):
        return None
    counts = [i for i in numbers if not (header and _ID_HEADING.fullmatch(header[i]))]
    return others[0], next((i for i in counts if i > others[0]), counts[-1] if counts else None)
