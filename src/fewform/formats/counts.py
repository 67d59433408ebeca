"""Words with their counts: Morfessor's `count word`, `word count`, or a table with a header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from fewform.errors import InputError, quoted
from fewform.formats.tsv import LINES_ABOVE_HEADER, headed

_COUNT = re.compile(r"(\d{1,18})(?:\.0*)?")
_WORD_HEADING = re.compile(r"(?:word|form|type|token)s?", re.I)
_COUNT_HEADING = re.compile(r"counts?|freq\w*|n", re.I)


def counted_words(
    lines: Iterable[str], source: str | None = None
) -> tuple[Counter[str] | None, list[str]]:
    """The counts; or, for running text, None and the lines that were read.

    A header, or the first few lines all having counts, shows a list. Any other line is then wrong.
    """
    counts: Counter[str] = Counter()
    read: list[str] = []
    columns, has_title = None, False
    for number, line in enumerate(lines, 1):
        is_list = columns or len(counts) >= LINES_ABOVE_HEADER
        if not is_list:
            read.append(line)
        if not any(cells := _cells(line.lstrip("\ufeff").strip("\r\n"))):
            continue
        if entry := None if has_title and not columns else _entry(cells, columns):
            counts.update(dict.fromkeys(entry[0].split(), entry[1]))
        elif is_list:
            message = f"expected a word and a whole number, found {quoted(line.strip())}. Mend it."
            raise InputError(message, source, number)
        elif counts or number > LINES_ABOVE_HEADER:
            return None, read
        else:
            columns, has_title = headed(cells, _WORD_HEADING, _COUNT_HEADING), True
    return (counts, []) if counts else (None, read)


def may_list_words(columns: Sequence[str]) -> bool:
    """Whether a table may be a list of counts, although these columns are named as its text."""
    return all(map(_WORD_HEADING.fullmatch, [columns] if isinstance(columns, str) else columns))


def _cells(line: str) -> list[str]:
    cells, separator = line.split(), next((one for one in "\t;,|" if one in line), "")
    is_pair = len(cells) == 2 and cells[0][-1] not in ",;" and any(map(str.isdecimal, cells))
    if not separator or (is_pair and separator != "\t"):
        return cells
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, strict=True))]
    except csv.Error:  # A quote is a word here.
        return [cell.strip() for cell in line.split(separator)]


def _entry(cells: list[str], columns: tuple[int, int] | None) -> tuple[str, int] | None:
    if not columns and len(cells) != 2:
        return None
    for word, count in [columns] if columns else [(1, 0), (0, 1)]:
        if max(word, count) < len(cells) and (match := _COUNT.fullmatch(cells[count])):
            return cells[word], int(match[1])
    return None
