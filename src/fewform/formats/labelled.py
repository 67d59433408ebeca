"""From whatever a user passes as labelled records to sentences."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, Protocol

from fewform.data.fields import OUTSIDE, UNLABELLED, labels_of
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import corrections, csv, exports, jsonl, records
from fewform.formats.corrections import Table
from fewform.formats.lines import FilePath
from fewform.formats.names import JSON_FORMATS, RECORD_FORMATS, TABLE_FORMATS
from fewform.formats.reading import TextFile, is_data_frame, items_of
from fewform.formats.records import Row
from fewform.formats.table import BETWEEN_VALUES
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
        for file in (file for file in items_of(files) if isinstance(file, TextFile)):
            texts = file.column_names or texts
            with suppress(InputError):  # Reading the text will say what is wrong with it.
                inputs.update(_columns_of(file))
        return replace(self, texts=texts, inputs=inputs)

    def of_table(self, table: Table) -> list[Sentence]:
        return corrections.read(table, self.tokenizer, self.labels, self.inputs)

    def of_file(self, file: TextFile) -> list[Sentence]:
        found = self._read(file.with_labels("fields"))
        return self.of_table(found) if isinstance(found, Table) else list(found)

    def of_mapping(self, record: Mapping[str, Any], number: int) -> list[Sentence]:
        try:
            record = exports.with_spans(record, self.texts)
            if not isinstance(record.get("spans"), list | tuple):
                raise InputError('expected {"text": ..., "spans": [...]}, found no list of spans.')
            whole = {**record, "spans": list(record["spans"])}
            return list(jsonl.sentences_in(whole, 0, (), self.tokenizer, tokenized=False))
        except InputError as error:
            raise InputError(str(error), f"labelled record {number}") from None

    def table_in(self, given: object) -> Table | None:
        """If it is one DataFrame, or one file that holds a table. It uses up no stream but CSV."""
        if is_data_frame(given):
            return Table.of_frame(given, self.texts)
        if not isinstance(given, str | os.PathLike | TextFile):
            return None
        file = given if isinstance(given, TextFile) else TextFile(given)
        if not (file.is_on_disk or file.known_format in TABLE_FORMATS):
            return None
        found = self._read(file.with_labels("fields"))
        return found if isinstance(found, Table) else None

    def _read(self, file: TextFile) -> Table | Iterator[Sentence]:
        """A table of fields, or else records that bring their own labels."""
        kind = file.known_format
        choices = [file.column_names] if file.columns else [self.texts, [records.DEFAULT_COLUMN]]
        choices = list(filter(None, choices))
        if kind in JSON_FORMATS:
            return self._of_records(file, choices)
        if kind in TABLE_FORMATS or (kind == "tsv" and not file.format):
            wanted = next(filter(file.has_header, choices), None)
            if kind == "tsv":
                if wanted and csv.heads_records(file.top, wanted, file.name):
                    return self._of_records(replace(file, columns=wanted), choices)
            elif wanted or not file.lists_tokens:
                return self._of_records(replace(file, columns=wanted or choices[0]), choices)
        return _later(file, self.tokenizer)

    def _of_records(
        self, file: TextFile, choices: list[Sequence[str]]
    ) -> Table | Iterator[Sentence]:
        rest, held = file.records(), []
        for row in rest:
            held.append(row)
            if exports.is_labelled(row.cells):
                return file.sentences_of(
                    exports.as_far_as_done(chain(held, rest), file.name), self.tokenizer
                )
        if not held:
            raise InputError("holds no labels, since it has no rows.", file.name)
        rows = [row if row.texts else _flat(row, choices) for row in held]
        if not all(row.texts for row in rows):
            return file.sentences_of(held, self.tokenizer)  # It says which field is missing.
        return Table.of_rows(file.name, rows, file.tokenized)


def _later(file: TextFile, tokenizer: Tokenizer) -> Iterator[Sentence]:
    """Nothing is read unless the sentences are wanted."""
    yield from file.sentences(tokenizer)


def _flat(row: Row, choices: list[Sequence[str]]) -> Row:
    """An object as a row of a table, with the first choice of texts that it has."""
    cells = {name: records.joined(value, BETWEEN_VALUES) for name, value in row.cells.items()}
    names = (records.matching_names(wanted, list(cells)) for wanted in choices)
    return row._replace(cells=cells, texts=next(filter(None, names), ()))


def _columns_of(file: TextFile) -> Iterable[str]:
    if file.known_format not in (*RECORD_FORMATS, "text") or not file.top:
        return ()
    if file.known_format == "text":
        return [records.DEFAULT_COLUMN]
    first = next(file.sentences(), None)
    return () if first is None else first.row or [records.DEFAULT_COLUMN, *(first.record or ())]


def _tagged(sentence: Sentence) -> Sentence:
    """Annotation tools give tags as spans."""
    if sentence.fields and not any(sentence.labels or ()):
        labels = labels_of(sentence.fields, len(sentence))
        sentence.labels = [UNLABELLED if label == OUTSIDE else label for label in labels]
    return sentence


def items_in(labeled: Labelled) -> Iterable[Any]:
    return [labeled] if is_data_frame(labeled) else items_of(labeled)  # type: ignore[arg-type]


def sources_of(labeled: Labelled, fields: FieldReader | None) -> list[Source]:
    """Without `fields`, the labels are tags."""
    sources: list[Source] = []
    for number, item in enumerate(items_in(labeled), 1):
        if isinstance(item, os.PathLike | TextFile):
            file = item if isinstance(item, TextFile) else TextFile(item)
            found = (
                fields.of_file(file)
                if fields
                else list(map(_tagged, file.with_labels().sentences()))
            )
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
