"""Writing fields as a table: a row for each row of input, and a column for each field."""

import csv
import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from typing import Any

from fewform.data.sentence import Sentence
from fewform.formats import formulas
from fewform.formats.csv import Cells, Style
from fewform.formats.records import cell_of, free_name

BETWEEN_VALUES = " | "
FIELD_SUFFIX = "_field"

_SPOOLED_BYTES = 16_000_000

Row = tuple[Mapping[str, Any], dict[str, list[str]]]
"""The input's cells, and each field's values."""


def rows_of(sentences: Iterable[Sentence]) -> list[Row]:
    rows: list[Row] = []
    for _, group in groupby(sentences, lambda s: id(s if s.row is None else s.row)):
        members, values = list(group), dict[str, list[str]]()
        for span in (span for sentence in members for span in sentence.spans):
            values.setdefault(span.label, []).append(span.text)
        first, others = members[0], members[0].record or {}
        rows.append((first.row or {free_name("text", others): first.text, **others}, values))
    return rows


def cells_of(parts: Iterable[list[Row]], labels: Sequence[str]) -> Iterator[list[list[str]]]:
    """The header, and then each part. Any record may bring a new column, so rows wait on disk."""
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
            yield [[*columns, *field_columns(labels, columns)]]
        for _ in range(count):
            yield [
                [
                    *map(cell_of, map(cells.get, columns)),
                    *(BETWEEN_VALUES.join(values.get(k, ())) for k in labels),
                ]
                for cells, values in pickle.load(spool)
            ]


def written(parts: Iterable[list[Row]], labels: Sequence[str]) -> Iterator[str]:
    """As CSV, in the style of the first file that was read."""
    parts = filter(None, parts)
    if not (first := next(parts, None)):
        return
    style = first[0][0].style if isinstance(first[0][0], Cells) else Style()
    mark = "\ufeff" * style.has_mark
    for rows in cells_of(chain([first], parts), labels):
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=style.separator)
        writer.writerows(map(formulas.escaped, row) for row in rows)
        yield mark + stream.getvalue()
        mark = ""


def field_columns(labels: Sequence[str], others: Iterable[str]) -> list[str]:
    """A field whose name is taken, in any case, becomes NAME_field."""
    taken, names = {name.strip().casefold() for name in others}, []
    for name in labels:
        while name.casefold() in taken:
            name += FIELD_SUFFIX
        taken.add(name.casefold())
        names.append(name)
    return names
