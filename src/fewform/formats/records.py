"""What JSON Lines and CSV share: records with named fields, some of which hold text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from fewform.data.sentence import Sentence
from fewform.text.tokenizer import Tokenizer

DEFAULT_COLUMN = "text"


def matching_name(wanted: str, names: Sequence[str]) -> str | None:
    """The name itself, or else the only one that differs from it in case and outer spaces alone."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    return alike[0] if len(alike) == 1 else None


def matching_names(wanted: Sequence[str], names: Sequence[str]) -> list[str]:
    """One for each that is wanted, or else none."""
    found = [name for column in wanted if (name := matching_name(column, names))]
    return found if len(found) == len(wanted) else []


def distinct_names(header: Sequence[str]) -> list[str]:
    """A repeated or empty name gets its column's number, so that no cell is lost."""
    return [
        name if name and name not in header[:i] else f"{name}#{i + 1}"
        for i, name in enumerate(header)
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
