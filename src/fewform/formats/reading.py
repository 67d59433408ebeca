"""From whatever a user passes as text to a stream of sentences."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeVar

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import brackets, conllu, csv, jsonl, tsv
from fewform.formats.documents import Document, Tiers
from fewform.formats.lines import (
    STANDARD_INPUT,
    Excerpt,
    FilePath,
    Source,
    name_of,
    numbered_lines,
    read_lines,
    whole_lines,
)
from fewform.formats.names import FORMATS_USING, INPUT_FORMATS, format_of
from fewform.text.tokenizer import Tokenizer

T = TypeVar("T")


@dataclass(frozen=True)
class TextFile:
    """A file and how to read it. The path "-" is standard input."""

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

    @property
    def name(self) -> str:
        return name_of(self.path)

    @cached_property
    def known_format(self) -> str:
        found = self.format or format_of(self.name)
        # Toolbox's files are often named .txt, and then their first line tells.
        is_open = not self.format and found == "text"
        if is_open and "".join(self.top[:1]).startswith(("\\_sh ", "\\id ", "\\ref ")):
            return "toolbox"
        if self.columns and (is_open or found == "tsv"):
            return "csv"
        return "csv" if found == "tsv" and tsv.is_table(self.top) else found

    @cached_property
    def top(self) -> list[str]:
        """The first lines, or none if the file is a stream that can be read only once."""
        if self.path == STANDARD_INPUT or isinstance(self.path, Excerpt):
            return []
        if not os.path.isfile(self.path):  # noqa: PTH113 (it never raises)
            return []
        with closing(numbered_lines(self.path, self.encoding, any_end=True)) as lines:
            return [line for _, line in islice(lines, csv.LINES_ABOVE_HEADER)]

    @property
    def has_columns(self) -> bool:
        """Whether the file can hold `columns`, by its format or by how it begins."""
        own_format = replace(self, columns=()).known_format
        if self.known_format == own_format or not self.top:
            return self.known_format in FORMATS_USING["columns"]
        is_tabbed_text = own_format == "text" and "\t" in self.top[0].strip()
        header = csv.find_header(self.top, self.column_names, self.name)
        return bool(header) or is_tabbed_text or jsonl.begins("".join(self.top))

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

    def with_labels(self) -> "TextFile":
        """Where labels are needed, a file whose name says nothing is taken for TSV."""
        return replace(self, format="tsv") if self.known_format == "text" else self

    def sentences(self, tokenizer: Tokenizer | None = None) -> Iterator[Sentence]:
        self.check()
        tokenizer = tokenizer or Tokenizer()
        match self.known_format:
            case "text":
                place = (self.path.line, self.path.offset) if isinstance(self.path, Excerpt) else ()
                return tokenizer.split(read_lines(self.path, self.encoding), self.tokenized, *place)
            case "tsv" | "bio":
                return tsv.read(self.path, self.encoding)
            case "conllu":
                return conllu.read(self.path, self.encoding, self.tag_column)
            case "jsonl":
                lines = numbered_lines(self.path, self.encoding)
                return jsonl.read(lines, self.name, self.column_names, tokenizer, self.tokenized)
            case "csv":
                return self._records(tokenizer)
            case "brackets":
                return brackets.read(self.path, self.encoding)
            case "flextext" | "eaf" | "toolbox":
                return iter(self.document(tokenizer).sentences)
            case other:
                choices = ", ".join(INPUT_FORMATS)
                message = f"cannot read {other} as text. Pass --input-format, one of {choices}."
                raise InputError(message, self.name)

    def _records(self, tokenizer: Tokenizer) -> Iterator[Sentence]:
        """Of a table; or of JSON Lines, where only a named column says that there are records."""
        lines = read_lines(self.path, self.encoding, any_end=True)
        top = list(islice(lines, csv.LINES_ABOVE_HEADER))
        how = self.name, self.column_names, tokenizer, self.tokenized
        if not self.format and jsonl.begins("".join(top)):
            yield from jsonl.read(enumerate(whole_lines(chain(top, lines)), 1), *how)
        else:
            yield from csv.read(chain(top, lines), *how)


Item = str | Sequence[str] | Sentence | os.PathLike[str] | TextFile
Text = FilePath | TextFile | Iterable[Item]
"""A file, or an iterable of raw strings, token lists, sentences and files."""


def is_data_frame(item: object) -> bool:
    return hasattr(item, "columns") and hasattr(item, "iloc")


def items_of(text: FilePath | TextFile | Iterable[T]) -> Iterable[T | os.PathLike[str] | TextFile]:
    if isinstance(text, list):
        return text
    if isinstance(text, str):
        if text != STANDARD_INPUT and not os.path.lexists(text):
            raise InputError(
                f"no file {quoted(text)}. A string on its own names a file: pass text in a list."
            )
        return [TextFile(text)]
    if hasattr(text, "columns") and hasattr(text, "shape"):  # Of pandas, Polars or Arrow.
        raise InputError('expected one column, and not a table. Pass table["text"].')
    if hasattr(text, "isna") and hasattr(text, "where"):  # A pandas column may have missing cells.
        return list(text.astype(object).where(~text.isna(), ""))  # type: ignore[union-attr]
    return [text] if isinstance(text, os.PathLike | TextFile) else text


def sentences_in(item: Item, tokenizer: Tokenizer) -> Iterable[Sentence]:
    if isinstance(item, str):
        try:
            item.encode()
        except UnicodeEncodeError:
            raise InputError(f"{quoted(item)} holds half of a surrogate pair. Mend it.") from None
        return tokenizer.split_text(item)
    if isinstance(item, Sentence):
        return [replace(item)]
    # The test for a path is slow, and token lists come by the million.
    if type(item) is not list and isinstance(item, os.PathLike | TextFile):
        return (item if isinstance(item, TextFile) else TextFile(item)).sentences(tokenizer)
    try:
        words = list(item)
        return [Sentence(words, " ".join(words))]
    except TypeError:
        message = f"expected a string, a list of strings or a path, found {quoted(repr(item))}."
        raise InputError(message) from None


def read(text: Text, tokenizer: Tokenizer) -> Iterator[Sentence]:
    for item in items_of(text):
        yield from sentences_in(item, tokenizer)


def sentences_by_item(text: Text, tokenizer: Tokenizer) -> Iterator[list[Sentence]]:
    """Those of each token list and each raw string, and each sentence of a file on its own."""
    for item in items_of(text):
        found = sentences_in(item, tokenizer)
        yield from [list(found)] if isinstance(item, str) else ([sentence] for sentence in found)


def token_lists(text: Text, tokenizer: Tokenizer) -> tuple[list[list[str]], list[int]]:
    """All the sequences, and the size of each token list, raw string and sentence of a file."""
    items: list[Any] = list(items_of(text))
    if set(map(type, items)) == {list}:
        return items, list(map(len, items))
    groups = [[s.words for s in group] for group in sentences_by_item(items, tokenizer)]
    return list(chain.from_iterable(groups)), [sum(map(len, group)) for group in groups]


def sentences_in_items(text: Text, tokenizer: Tokenizer) -> tuple[list[Sentence], list[int]]:
    """As `token_lists`, with the text that holds each sequence."""
    groups = [list(group) for group in sentences_by_item(list(items_of(text)), tokenizer)]
    return list(chain.from_iterable(groups)), [sum(map(len, group)) for group in groups]


def tokens_of(sentence: Sequence[str] | Sentence) -> Sequence[str]:
    if isinstance(sentence, str):
        raise InputError("expected a list of tokens, or a sentence that `annotate` gave.")
    return sentence.words if isinstance(sentence, Sentence) else sentence


def describe(text: Text, otherwise: str) -> str:
    """The names of the files that make up `text`, for a message."""
    items = items_of(text)
    if (
        isinstance(items, list)
        and items
        and all(isinstance(i, os.PathLike | TextFile) for i in items)
    ):
        return ", ".join(item.name if isinstance(item, TextFile) else str(item) for item in items)
    return otherwise
