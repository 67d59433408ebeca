"""Writing fields as CSV: a row for each row of input, and a column for each field."""

import csv
import io
import json
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from fewform.data.sentence import Sentence
from fewform.formats.records import free_name

BETWEEN_VALUES = " | "
FIELD_SUFFIX = "_field"

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?")
_SPOOLED_BYTES = 16_000_000

Row = tuple[dict[str, Any], dict[str, list[str]]]
"""The input's cells, and each field's values."""


def rows_of(sentences: Iterable[Sentence]) -> list[Row]:
    rows = []
    for _, group in groupby(sentences, lambda s: id(s if s.row is None else s.row)):
        members, values = list(group), dict[str, list[str]]()
        for span in (span for sentence in members for span in sentence.spans):
            values.setdefault(span.label, []).append(span.text)
        first, others = members[0], members[0].record or {}
        rows.append((dict(first.row or {free_name("text", others): first.text, **others}), values))
    return rows


def written(parts: Iterable[list[Row]], labels: Sequence[str]) -> Iterator[str]:
    """Any record of JSON Lines may bring a new column, so the rows wait in a temporary file."""
    columns: dict[str, Any] = {}
    count = 0
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as spool:
        for rows in parts:
            for cells, _ in rows:
                columns |= cells
            pickle.dump(rows, spool)
            count += 1
        spool.seek(0)
        if columns:
            yield _lines([[*columns, *field_columns(labels, columns)]])
        for _ in range(count):
            yield _lines(
                [
                    *map(cells.get, columns),
                    *(BETWEEN_VALUES.join(values.get(k, ())) for k in labels),
                ]
                for cells, values in pickle.load(spool)
            )


def field_columns(labels: Sequence[str], others: Iterable[str]) -> list[str]:
    """A field whose name is taken, in any case, becomes NAME_field."""
    taken, names = {name.strip().casefold() for name in others}, []
    for name in labels:
        while name.casefold() in taken:
            name += FIELD_SUFFIX
        taken.add(name.casefold())
        names.append(name)
    return names


def unescaped(cell: str) -> str:
    """Without the apostrophe that was put before what looks like a formula."""
    return cell[1:] if cell.startswith("'") and _looks_like_a_formula(cell[1:]) else cell


def _looks_like_a_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _lines(rows: Iterable[Iterable[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_cell, row) for row in rows)
    return stream.getvalue()


def _cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    text = "" if value is None else str(value)
    return "'" + text if _looks_like_a_formula(text) else text
