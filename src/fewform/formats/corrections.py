"""Reading a table of fields back as labelled records, from a file or from pandas."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from fewform.data.fields import OUTSIDE, Run
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted, warn
from fewform.formats import records
from fewform.formats.columns import roles_of
from fewform.formats.formulas import unescaped
from fewform.formats.locating import MisplacedValue, located
from fewform.formats.occurrences import Finder, Fit, Value
from fewform.formats.spans import runs_at
from fewform.formats.table import BETWEEN_VALUES
from fewform.text.tokenizer import Tokenizer

_TYPED_BETWEEN_VALUES = re.compile(r"[|\n]")
_UNNAMED = re.compile(r"#\d+")
# Enough to tell a field from a column of notes.
_CELLS_SAMPLED = 200
_CELLS_NAMED = 5


@dataclass(frozen=True)
class Table:
    name: str
    texts: Sequence[str]
    """The columns that hold the text."""
    rows: Sequence[tuple[object, Mapping[str, str]]]
    """Each row's number or name, and its cells."""
    tokenized: bool = False

    @property
    def header(self) -> list[str]:
        return list(self.rows[0][1])

    @classmethod
    def of_rows(cls, name: str, rows: Sequence[records.Row], tokenized: bool) -> "Table":
        """A sheet that lacks some columns, such as the input beside its fields, holds no labels."""
        headers: dict[str, dict[str, str]] = {}
        for row in rows:
            headers.setdefault(row.sheet, {}).update(dict.fromkeys(row.cells, ""))
        named = {
            sheet: {c for c in own if not _UNNAMED.fullmatch(c)} for sheet, own in headers.items()
        }
        widest = max(named.values(), key=len)
        if others := [quoted(sheet) for sheet, own in named.items() if own != widest]:
            warn(f"these sheets lack some columns, and are left out: {', '.join(others)}.", name)
        rows = [row for row in rows if named[row.sheet] == widest]
        if any(row.texts != rows[0].texts for row in rows):
            raise InputError("its rows do not all name their text alike. Rename it.", name)
        header, has_sheets = headers[rows[0].sheet], len(headers) > 1
        places = (f"{r.number} of {quoted(r.sheet)}" if has_sheets else r.number for r in rows)
        cells = [header | row.cells for row in rows]
        return cls(name, rows[0].texts, list(zip(places, cells, strict=True)), tokenized)

    @classmethod
    def of_frame(cls, frame: Any, texts: Sequence[str]) -> "Table":
        """`texts` names the text, if the table has such columns."""
        name, header = "the DataFrame", records.distinct_names(list(map(str, frame.columns)))
        found = records.matching_names(texts, header)
        if not (found := found or records.matching_names([records.DEFAULT_COLUMN], header)):
            message = "has no column 'text'. Join the fields to their text, under that name."
            raise InputError(message, name)
        if frame.empty:
            raise InputError("holds no labels, since it has no rows.", name)
        columns = [_cells_of(column) for _, column in frame.items()]
        rows = (dict(zip(header, cells, strict=True)) for cells in zip(*columns, strict=True))
        return cls(name, found, list(zip(frame.index, rows, strict=True)))


def _cells_of(column: Any) -> Iterator[str]:
    for cell, is_missing in zip(column.array, column.isna(), strict=True):
        if isinstance(cell, list | tuple):
            yield BETWEEN_VALUES.join(map(str, cell))
        elif is_missing:
            yield ""
        else:
            # One missing cell makes floats of a column of whole numbers.
            yield cell if isinstance(cell, str) else str(cell).removesuffix(".0")


class _Row:
    """A row's text may be several records. Its values are looked for in all of them at once."""

    def __init__(self, name: object, cells: Mapping[str, str], parts: list[Sentence]) -> None:
        self.name, self.cells, self.parts = name, cells, parts
        words = list(chain.from_iterable(part.words for part in parts))
        self._whole = Sentence(words, "\n".join(part.text for part in parts))
        self._finder = Finder(self._whole)

    def values(self, column: str) -> list[Value]:
        texts = unescaped(self.cells[column].strip()).strip().split(BETWEEN_VALUES)
        values = [Value(column, text.strip(), len(texts) == 1) for text in texts if text.strip()]
        return [found for value in values for found in self._parted(value)]

    def _parted(self, value: Value) -> list[Value]:
        if self._finder.places(value) or not _TYPED_BETWEEN_VALUES.search(value.text):
            return [value]
        texts = map(str.strip, _TYPED_BETWEEN_VALUES.split(value.text))
        return [Value(value.label, text) for text in texts if text]

    def holds(self, column: str) -> bool:
        """A short code is found inside some word of any text, so that shows nothing."""
        fits = (self._finder.places(value).values() for value in self.values(column))
        return all(any(fit < Fit.PART_OF_A_WORD for fit in own) for own in fits)

    def label(self, fields: Mapping[str, str]) -> list[str]:
        """Sets the records' fields. Returns the columns with a value that stayed undecided."""
        values = [value for column in fields for value in self.values(column)]
        places, unknown = located(self._finder, values)
        # Where the text has a bar between two values, they could as well be one.
        for number, (left, right) in enumerate(pairwise(list(places))):
            is_one_field = values[number].label == values[number + 1].label
            between = left and right and self._whole.text[left[1] : right[0]]
            if left and right and is_one_field and between == BETWEEN_VALUES:
                unknown.add((left[0], right[1]))
                places[number : number + 2] = None, None
        pairs = list(zip(values, places, strict=True))
        placed = [(fields[value.label], place) for value, place in pairs if place]
        runs, first = runs_at(self._whole, placed, unknown), 0
        for part in self.parts:
            part.fields = list(_runs_within(runs, first, first + len(part)))
            first += len(part)
        return list(dict.fromkeys(value.label for value, place in pairs if not place))


def _runs_within(runs: list[Run], first: int, end: int) -> Iterator[Run]:
    for run in runs:
        if max(run.first, first) < min(run.end, end):
            yield run._replace(
                first=max(run.first, first) - first,
                end=min(run.end, end) - first,
                skipped=run.skipped if run.first >= first else 0,
                trimmed=run.trimmed if run.end <= end else 0,
            )


def read(
    table: Table,
    tokenizer: Tokenizer,
    labels: Collection[str],
    inputs: Collection[str],
) -> list[Sentence]:
    """`labels` are known to be fields, and `inputs` are the columns of the text that was run."""
    rows = []
    for name, cells in table.rows:
        own = {**cells, **{column: unescaped(cells[column].strip()) for column in table.texts}}
        parts = records.sentences_in(own, table.texts, 0, tokenizer, table.tokenized)
        rows.append(_Row(name, own, list(parts)))
    fields, undecided = _fields(table, rows, set(labels) - {OUTSIDE}, inputs), []
    for row in rows:
        try:
            undecided += [_cell_name(row, column) for column in row.label(fields)]
        except MisplacedValue as error:
            raise InputError(str(error), f"{table.name}, {_cell_name(row, error.label)}") from None
    if undecided:
        named = "; ".join(undecided[:_CELLS_NAMED]) + "; …" * (len(undecided) > _CELLS_NAMED)
        warn(
            f"{len(undecided):,} cell(s) have a value that fits several places in its text, so "
            f"those places are left unlabelled: {named}. JSON Lines can say which is meant.",
            table.name,
        )
    return [part for row in rows for part in row.parts]


def _cell_name(row: _Row, column: str) -> str:
    return f"row {row.name}, column {column.strip()}"


def _fields(
    table: Table, rows: list[_Row], labels: Collection[str], inputs: Collection[str]
) -> dict[str, str]:
    others = [column for column in table.header if column not in table.texts]
    shares = {column: _share_in_text(rows, column, table.texts) for column in others}
    fields, doubtful = roles_of(table.header, table.texts, shares, labels, inputs)
    if not fields:
        message = "holds no labels. Give each field a column after the text, with values from it."
        raise InputError(message, table.name)
    if lacking := sorted(set(labels) - set(fields.values())):
        message = f"has no column for {', '.join(lacking)}, so no row counts as having one."
        warn(message, table.name)
    if doubtful:
        warn(
            f"these columns are taken for no fields: {', '.join(map(quoted, doubtful))}. "
            "To use one, name it in the prototype list, or put it last with values from the text.",
            table.name,
        )
    return fields


def _share_in_text(rows: list[_Row], column: str, texts: Sequence[str]) -> float | None:
    """None for an empty column. A copy of the text is no field."""
    filled = [row for row in rows if row.cells[column].strip()]
    if not filled:
        return None
    sample = filled[:: -(-len(filled) // _CELLS_SAMPLED)]
    if all(unescaped(row.cells[column].strip()) == row.cells[texts[0]] for row in rows):
        return 0
    return sum(row.holds(column) for row in sample) / len(sample)
