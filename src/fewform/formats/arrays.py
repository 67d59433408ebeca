"""A JSON file: an array of the objects that JSON Lines has one to a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from fewform.errors import InputError
from fewform.formats import jsonl, records
from fewform.formats.records import Row

# An array is held whole.
MAX_LENGTH = 250_000_000

_SPACE = re.compile(r"[\s\ufeff]*")
_ARRAY = re.compile(r'[\s\ufeff]*\[\s*\{\s*"')


def begins(text: str) -> bool:
    """Whether the text begins as an array of objects does."""
    return bool(_ARRAY.match(text))


def objects(lines: Iterable[tuple[int, str]], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with its first line. A file with this extension may also hold JSON Lines."""
    lines = iter(lines)
    first, top = next(((n, line) for n, line in lines if line.strip()), (0, ""))
    if not top or (jsonl.begins(top) and top.rstrip().endswith("}")):
        return jsonl.objects(chain([(first, top)], lines), source)
    held, length = [top], len(top)
    for _, line in lines:
        held.append(line)
        if (length := length + len(line) + 1) > MAX_LENGTH:
            message = f"longer than the limit of {MAX_LENGTH:,} characters. Use JSON Lines."
            raise InputError(message, source)
    return _values("\n".join(held), first, source)


def _values(text: str, line: int, source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    def after_space(place: int) -> int:
        return _SPACE.match(text, place).end()  # type: ignore[union-attr]

    place, counted = after_space(0), 0
    is_array = text.startswith("[", place)
    place = after_space(place + is_array)
    while place < len(text) and not (is_array and text[place] == "]"):
        line, counted = line + text.count("\n", counted, place), place
        try:
            value, end = jsonl.value_at(text, place, "Mend it, or export it again.")
            record = {records.DEFAULT_COLUMN: value} if isinstance(value, str) else value
            if not isinstance(record, dict):
                raise InputError('not a JSON object. Give an array such as [{"text": "..."}].')
        except InputError as error:
            raise InputError(str(error), source, line) from None
        yield line, record
        place = after_space(end)
        place = after_space(place + text.startswith(",", place))
    if is_array and text[place:].strip() != "]":
        message = "not JSON (the array does not end where the file does). Export it again."
        raise InputError(message, source, line + text.count("\n", counted, place))


def as_table(rows: Sequence[Row]) -> Iterator[tuple[int, list[str]]]:
    """A header of all the keys, and each object's cells. A list's items are apart by spaces."""
    header = list(dict.fromkeys(key for row in rows for key in row.cells))
    yield 0, header
    for row in rows:
        yield row.line, [records.joined(row.cells.get(key), " ") for key in header]


def joined(parts: Iterable[str]) -> Iterator[str]:
    """From JSON Lines, with an object still on each line."""
    before = "[\n"
    for part in filter(None, parts):
        yield before + part[:-1].replace("\n", ",\n")
        before = ",\n"
    yield "\n]\n" if before == ",\n" else "[]\n"
