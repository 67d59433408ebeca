"""One file: which format it has, and which reader takes it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from fewform.data.sentence import Sentence
from fewform.errors import InputError
from fewform.formats import (
    arrays,
    brackets,
    conllu,
    csv,
    exports,
    jsonl,
    layout,
    longlines,
    records,
    tsv,
)
from fewform.formats.documents import Document, Tiers
from fewform.formats.folders import files_in, is_folder
from fewform.formats.layout import Layout
from fewform.formats.lines import (
    STANDARD_INPUT,
    Excerpt,
    Source,
    name_of,
    numbered_lines,
    read_lines,
    whole_lines,
)
from fewform.formats.names import (
    FORMATS_USING,
    INPUT_FORMATS,
    JSON_FORMATS,
    TABLE_FORMATS,
    TOKEN_FORMATS,
    format_of,
)
from fewform.formats.records import ROWS_ABOVE_HEADER, Row
from fewform.formats.workbook import Workbook
from fewform.text.tokenizer import Tokenizer

T = TypeVar("T")


@dataclass(frozen=True)
class TextFile:
    """A file or a folder, and how to read it. The path "-" is standard input."""

    path: Source
    format: str | None = None
    """One of the choices of --input-format. By default the extension decides."""
    tokenized: bool = False
    """The text has one sequence a line, and spaces between its tokens."""
    columns: Sequence[str] = ()
    """The fields that hold the text. Naming one says that a text or TSV file is a table."""
    encoding: str = "utf-8"
    tag_column: str = "upos"
    """The column of CoNLL-U that holds the labels: "upos" or "xpos"."""
    morph_tier: str | None = None
    tag_tier: str | None = None
    """In a linguist's file, where morphs and tags are. `columns` says where the text is."""
    labels: str = ""
    """Set by `with_labels`: whether "tags" or "fields" are expected."""

    @property
    def name(self) -> str:
        return name_of(self.path)

    @cached_property
    def known_format(self) -> str:
        found = self.format or format_of(self.name)
        if self.format == "text" and not self.labels:
            return found
        if not self.format and found in ("text", "jsonl", *TOKEN_FORMATS):
            found = self._by_beginning(found)
        if self.columns and (found == "tsv" or (found == "text" and not self.format)):
            return "csv"
        if found == "tsv" and tsv.is_table(self.top):
            return "csv"
        return "tsv" if found == "text" and self.labels else found

    def _by_beginning(self, named: str) -> str:
        """Some formats often have another's extension, and then their first lines tell."""
        start = "".join(self.top[:1])
        if named == "text" and start.startswith(("\\_sh ", "\\id ", "\\ref ")):
            return "toolbox"
        if named == "text" and start.startswith(layout.DOCUMENT_START):
            return "conll"
        if named == "conll" and tsv.is_conllu(self.top):
            return "conllu"
        may_be_json = named == "jsonl" or (named == "text" and bool(self.columns or self.labels))
        if may_be_json and arrays.begins("".join(self.top)):
            return "json"
        return "jsonl" if may_be_json and jsonl.begins("".join(self.top)) else named

    @property
    def is_on_disk(self) -> bool:
        """Else it is a stream, which can be read only once."""
        if self.path == STANDARD_INPUT or isinstance(self.path, Excerpt):
            return False
        return os.path.isfile(self.path)  # noqa: PTH113 (it never raises)

    @cached_property
    def top(self) -> list[str]:
        """The first lines, or none of a stream."""
        if not self.is_on_disk:
            return []
        if (self.format or format_of(self.name)) == "xlsx":
            return list(map(_tabbed, self._workbook.top()))
        with closing(read_lines(self.path, self.encoding, any_end=True, in_pieces=True)) as lines:
            return [
                line.lstrip("\ufeff").rstrip("\r\n") for line in islice(lines, ROWS_ABOVE_HEADER)
            ]

    @cached_property
    def _workbook(self) -> Workbook:
        return Workbook(self.path)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_workbook"}

    def has_header(self, wanted: Sequence[str]) -> bool:
        if self.known_format == "xlsx":
            return self._workbook.has_header(wanted)
        return bool(csv.find_header(self.top, wanted, self.name))

    @property
    def has_text(self) -> bool:
        """Whether its records have their text under the usual name."""
        if self.known_format in JSON_FORMATS:
            return not self.is_on_disk or jsonl.names_text("".join(self.top))
        return self.has_header([records.DEFAULT_COLUMN])

    @property
    def has_columns(self) -> bool:
        """Whether the file can hold `columns`, by its format or by how it begins."""
        own_format = replace(self, columns=()).known_format
        if self.known_format in (own_format, *JSON_FORMATS) or not self.top:
            return self.known_format in FORMATS_USING["columns"]
        is_tabbed_text = own_format == "text" and "\t" in self.top[0].strip()
        return self.has_header(self.column_names) or is_tabbed_text

    @cached_property
    def lists_tokens(self) -> bool:
        """Whether it has a row for each token. A table may, if it has no column of text."""
        if self.known_format not in TABLE_FORMATS:
            return self.known_format in TOKEN_FORMATS
        if self.columns or not self.top or self.has_text:
            return False
        separator = self.known_format == "csv" and csv.separator_of(self.top)
        top = [line.replace(separator or "\t", "\t") for line in self.top]
        return bool(layout.named(enumerate(top))) or (bool(self.labels) and layout.has_tokens(top))

    def check(self) -> None:
        """Refuses a column or a tier that the format has no place for."""
        for option, formats in FORMATS_USING.items():
            if getattr(self, option) and self.known_format not in formats:
                what = option.replace("_", " ")
                message = f"is read as {self.known_format}, which has no {what} to name."
                raise InputError(message, self.name)

    def document(self, tokenizer: Tokenizer) -> Document:
        """A linguist's file, read whole."""
        from fewform.formats import eaf, flextext, toolbox

        self.check()
        tiers = Tiers(self.column_names, self.morph_tier, self.tag_tier)
        if self.known_format == "toolbox":
            return toolbox.Toolbox(self.path, self.encoding, tiers)
        kind = flextext.Flextext if self.known_format == "flextext" else eaf.Eaf
        return kind(self.path, tiers, tokenizer)

    @property
    def column_names(self) -> Sequence[str]:
        return [self.columns] if isinstance(self.columns, str) else self.columns

    def with_labels(self, kind: str = "tags") -> "TextFile":
        """Where labels are needed, a file whose name says nothing is taken for TSV, and other
        programs' labels are looked for.
        """
        return self if self.labels == kind else replace(self, labels=kind)

    def sentences(self, tokenizer: Tokenizer | None = None) -> Iterator[Sentence]:
        tokenizer = tokenizer or Tokenizer()
        if (files := list(files_of(self))) != [self]:
            return chain.from_iterable(file.sentences(tokenizer) for file in files)
        self.check()
        if self.lists_tokens:
            return tsv.read(*self.token_rows())
        match self.known_format:
            case "text" if isinstance(self.path, Excerpt):
                return tokenizer.split(
                    self.path.lines, self.tokenized, self.path.line, self.path.offset
                )
            case "text":
                return longlines.split(self.raw_lines(tokenizer), tokenizer, self.tokenized)
            case "conllu":
                return conllu.read(self.path, self.encoding, self.tag_column)
            case "jsonl" | "json" | "csv" | "xlsx":
                return self.sentences_of(self.records(), tokenizer)
            case "brackets":
                return brackets.read(self.path, self.encoding)
            case "flextext" | "eaf" | "toolbox":
                return iter(self.document(tokenizer).sentences)
            case other:
                choices = ", ".join(INPUT_FORMATS)
                message = f"cannot read {other} as text. Pass --input-format, one of {choices}."
                raise InputError(message, self.name)

    def raw_lines(self, tokenizer: Tokenizer, cuts_sequences: bool = False) -> Iterator[str]:
        """A long line is cut. If it is one sequence, that takes `cuts_sequences`."""
        if cuts_sequences or (tokenizer.unit == "sentence" and not self.tokenized):
            return longlines.read(self.path, self.encoding, tokenizer, self.tokenized)
        return read_lines(self.path, self.encoding)

    def tabbed_lines(self) -> Iterator[tuple[int, str]]:
        """A list of words, with tabs between its cells whatever kind of table holds it."""
        rows: Iterable[tuple[int, Iterable[str]]]
        if self.known_format == "xlsx":
            rows = self._workbook.longest_sheet()
        elif self.known_format in JSON_FORMATS:
            rows = arrays.as_table(list(self.records()))
        elif self.known_format == "csv" and (separator := csv.separator_of(self.top)):
            lines = read_lines(self.path, self.encoding, any_end=True)
            rows = csv.plain_rows(lines, separator, self.name)
        else:
            return numbered_lines(self.path, self.encoding)
        return ((number, _tabbed(cells)) for number, cells in rows)

    def token_rows(self) -> tuple[Iterator[tuple[int, str]], str, Layout]:
        """What `tsv.read` takes. Someone may be typing, so few lines of a stream are waited for."""
        lines, is_live = self.tabbed_lines(), not (self.is_on_disk or self.labels)
        top = list(islice(lines, layout.LINES_ABOVE_HEADER if is_live else layout.LINES_SAMPLED))
        found = tsv.layout_of(top, self.name, self.labels, self.known_format in ("conll", "bio"))
        return chain(top, lines), self.name, found

    def records(self) -> Iterator[Row]:
        if self.known_format == "xlsx":
            yield from self._workbook.rows(self.column_names)
        elif self.known_format in JSON_FORMATS:
            yield from self._objects(numbered_lines(self.path, self.encoding))
        else:
            lines = read_lines(self.path, self.encoding, any_end=True)
            top = list(islice(lines, ROWS_ABOVE_HEADER))
            # On a stream, only a named column has said that there are records.
            if jsonl.begins("".join(top)) or arrays.begins("".join(top)):
                ended = (line.rstrip("\r\n") for line in whole_lines(chain(top, lines)))
                yield from self._objects(enumerate(ended, 1))
            else:
                yield from csv.rows(chain(top, lines), self.name, self.column_names, self.encoding)

    def _objects(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        parse = jsonl.objects if self.known_format == "jsonl" else arrays.objects
        for number, (line, record) in enumerate(parse(lines, self.name), 1):
            yield Row(line, number, record)

    def sentences_of(self, rows: Iterable[Row], tokenizer: Tokenizer) -> Iterator[Sentence]:
        how, named = (tokenizer, self.tokenized), self.column_names
        for line, _, record, texts, _ in rows:
            try:
                if self.labels and exports.is_labelled(record):
                    labelled = exports.with_spans(record, named)
                    yield from jsonl.sentences_in(
                        labelled, line, named if labelled is record else (), *how
                    )
                elif texts:
                    yield from records.sentences_in(record, texts, line, *how)
                else:
                    yield from jsonl.sentences_in(
                        exports.with_text(record, named), line, named, *how
                    )
            except InputError as error:
                raise InputError(str(error), self.name, line) from None


def _tabbed(cells: Iterable[str]) -> str:
    return "\t".join(" ".join(cell.split()) for cell in cells)


def files_of(item: T) -> Iterable[T | TextFile]:
    """Those of a folder, each described as it is. Anything else is itself."""
    file = TextFile(item) if isinstance(item, os.PathLike) else item
    if isinstance(file, TextFile) and is_folder(file.path):
        names = files_in(file.name)
        return [item] if names == [file.name] else [replace(file, path=name) for name in names]
    return [item]
