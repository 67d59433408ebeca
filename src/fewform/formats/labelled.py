"""From whatever a user passes as labelled records to sentences."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import corrections, csv, jsonl, records
from fewform.formats.corrections import Table
from fewform.formats.lines import FilePath, read_lines
from fewform.formats.reading import TextFile, is_data_frame, items_of
from fewform.text.tokenizer import Tokenizer


class DataFrame(Protocol):
    @property
    def iloc(self) -> Any: ...


Pairs = Sequence[tuple[str, str | None]]
LabelledItem = Pairs | Sentence | Mapping[str, Any] | DataFrame | os.PathLike[str] | TextFile
Labelled = FilePath | TextFile | DataFrame | Iterable[LabelledItem]

BY_RECORD = Tokenizer("line", whole_strings=True)


class Source(NamedTuple):
    """A file and its sentences, or sentences that were passed in a row."""

    file: TextFile | None
    sentences: list[Sentence]


@dataclass(frozen=True)
class FieldReader:
    """Reads records with their fields, and knows what else helps to understand a table."""

    tokenizer: Tokenizer = BY_RECORD
    labels: Collection[str] = ()
    texts: Sequence[str] = ()
    """The columns that hold the text, in a table that has them."""
    inputs: Collection[str] = ()
    """All the columns of the text that a table was made from."""

    def beside(self, text: object) -> "FieldReader":
        """Having looked at the columns of `text`, of which it uses up nothing."""
        if hasattr(text, "iloc") and isinstance(name := getattr(text, "name", None), str):
            return replace(self, texts=[name])
        items = text if isinstance(text, list | tuple) else [text]
        paths = (str, os.PathLike) if isinstance(text, str) else os.PathLike
        files = [TextFile(item) if isinstance(item, paths) else item for item in items]
        texts, inputs = self.texts, set(self.inputs)
        for file in (file for file in files if isinstance(file, TextFile)):
            texts = file.column_names or texts
            with suppress(InputError):  # Reading the text will say what is wrong with it.
                inputs.update(_columns_of(file))
        return replace(self, texts=texts, inputs=inputs)

    def of_table(self, table: Table) -> list[Sentence]:
        return corrections.read(table, self.tokenizer, self.labels, self.inputs)

    def of_file(self, file: TextFile) -> list[Sentence]:
        table = self.table_in(file)
        return self.of_table(table) if table else list(file.with_labels().sentences(self.tokenizer))

    def of_mapping(self, record: Mapping[str, Any], number: int) -> list[Sentence]:
        try:
            if not isinstance(record.get("spans"), list | tuple):
                raise InputError('expected {"text": ..., "spans": [...]}, found no list of spans.')
            whole = {**record, "spans": list(record["spans"])}
            return list(jsonl.sentences_in(whole, 0, (), self.tokenizer, tokenized=False))
        except InputError as error:
            raise InputError(str(error), f"labelled record {number}") from None

    def table_in(self, given: object) -> Table | None:
        """If it is one DataFrame, or one file that holds a table."""
        if is_data_frame(given):
            return Table.of_frame(given, self.texts)
        if not isinstance(given, str | os.PathLike | TextFile):
            return None
        file = given if isinstance(given, TextFile) else TextFile(given)
        kind = file.known_format
        may_be_one = kind == "csv" or (kind in ("text", "tsv") and not file.format)
        if not may_be_one or jsonl.begins("".join(file.top)):
            return None
        choices = [file.column_names] if file.columns else [self.texts, [records.DEFAULT_COLUMN]]
        choices = list(filter(None, choices))
        wanted = next((c for c in choices if csv.find_header(file.top, c, file.name)), choices[0])
        if kind != "csv" and not csv.heads_records(file.top, wanted, file.name):
            return None
        lines = read_lines(file.path, file.encoding, any_end=True)
        rows = list(csv.rows(lines, file.name, wanted))
        if not rows:
            raise InputError("holds no labels, since it has no rows.", file.name)
        return Table(file.name, rows[0].texts, [(r.number, r.cells) for r in rows], file.tokenized)


def _columns_of(file: TextFile) -> Iterable[str]:
    if file.known_format not in ("csv", "jsonl", "text") or not file.top:
        return ()
    if file.known_format == "text":
        return [records.DEFAULT_COLUMN]
    first = next(file.sentences(), None)
    return () if first is None else first.row or [records.DEFAULT_COLUMN, *(first.record or ())]


def items_in(labeled: Labelled) -> Iterable[Any]:
    return [labeled] if is_data_frame(labeled) else items_of(labeled)  # type: ignore[arg-type]


def sources_of(labeled: Labelled, fields: FieldReader | None) -> list[Source]:
    """Without `fields`, the labels are tags."""
    sources: list[Source] = []
    for number, item in enumerate(items_in(labeled), 1):
        if isinstance(item, os.PathLike | TextFile):
            file = item if isinstance(item, TextFile) else TextFile(item)
            found = fields.of_file(file) if fields else list(file.with_labels().sentences())
            sources.append(Source(file, found))
            continue
        if not sources or sources[-1].file:
            sources.append(Source(None, []))
        sources[-1].sentences.extend(_sentences_in(item, number, fields))
    return sources


def _sentences_in(item: Any, number: int, fields: FieldReader | None) -> list[Sentence]:
    if isinstance(item, Sentence):
        return [replace(item)]
    if not (is_data_frame(item) or isinstance(item, Mapping)):
        return [from_pairs(item)]
    if not fields:
        raise InputError("tables and spans label fields. For tags, give (word, label) pairs.")
    table = fields.table_in(item)
    return fields.of_table(table) if table else fields.of_mapping(item, number)


def from_pairs(pairs: Pairs) -> Sentence:
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str)
        for pair in pairs
    ):
        raise InputError(f"expected a list of (word, label) pairs, found {quoted(repr(pairs))}.")
    words = [word for word, _ in pairs]
    return Sentence(words, " ".join(words), labels=[label or "" for _, label in pairs])
