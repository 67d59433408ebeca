"""What JSON and tables share: records with named fields, some of which hold text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.text.tokenizer import Tokenizer

DEFAULT_COLUMN = "text"
ROWS_ABOVE_HEADER = 20


class Row(NamedTuple):
    """Of a table, or an object of JSON."""

    line: int
    number: int
    """As a spreadsheet counts rows, of which one may take several lines."""
    cells: dict[str, Any]
    texts: Sequence[str] = ()
    """The columns that hold text, as the header spells them. An object has no header."""
    sheet: str = ""


def no_header(wanted: Sequence[str], first_row: str, source: str) -> InputError:
    return InputError(
        f"no header with the column {' and '.join(map(repr, wanted))} (the file begins "
        f"{quoted(first_row, 80)}). Name the text with --column.",
        source,
    )


def cell_of(value: object) -> str:
    """A field of JSON as a table holds it."""
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(value)


def joined(value: object, between: str) -> str:
    """As `cell_of`, but a list is several values."""
    return between.join(map(cell_of, value if isinstance(value, list) else [value]))


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name itself, or else the only one that differs from it in case and spacing alone."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold().split() == wanted.casefold().split()]
    return alike[0] if len(alike) == 1 else None


def matching_names(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """One for each that is wanted, or else none."""
    found = [name for column in wanted if (name := matching_name(column, names))]
    return found if len(found) == len(wanted) else []


def distinct_names(header: Sequence[str]) -> list[str]:
    """A repeated or empty name gets its column's number, so that no cell is lost."""
    firsts = {name: i for i, name in reversed(list(enumerate(header)))}
    return [
        name if name and firsts[name] == i else f"{name}#{i + 1}" for i, name in enumerate(header)
    ]


def free_name(name: str, record: Mapping[str, Any]) -> str:
    """A name for a field that fewform adds. The record's own fields keep theirs."""
    while name in record:
        name = "_" + name
    return name


def sentences_in(
    record: Mapping[str, Any],
    columns: Sequence[str],
    line: int,
    tokenizer: Tokenizer,
    tokenized: bool,
) -> Iterator[Sentence]:
    """The sentences of each column, with offsets into its text. Empty text gives an empty one."""
    others = {name: value for name, value in record.items() if name not in columns}
    key = free_name("column", others)
    for column in columns:
        text = "" if record[column] is None else str(record[column])
        for sentence in list(tokenizer.split_text(text, tokenized)) or [Sentence([], "")]:
            sentence.line, sentence.row = line, record
            sentence.record = {**others, key: column} if len(columns) > 1 else others
            yield sentence
