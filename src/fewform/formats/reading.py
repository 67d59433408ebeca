"""From whatever a user passes as text to a stream of sentences."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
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
)
from fewform.formats.names import INPUT_FORMATS, format_of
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
    """The fields of JSON Lines or CSV that hold the text."""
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
        if (
            not self.format
            and found == "text"
            and os.path.isfile(self.name)  # noqa: PTH113
            and self.name != name_of("-")
        ):
            with closing(numbered_lines(self.path, self.encoding)) as lines:
                if next(lines, (0, ""))[1].startswith(("\\_sh ", "\\id ", "\\ref ")):
                    return "toolbox"
        return found

    def document(self, tokenizer: Tokenizer) -> Document:
        """A linguist's file, read whole."""
        from fewform.formats import eaf, flextext, toolbox

        tiers = Tiers(self._columns, self.morph_tier, self.tag_tier)
        if self.known_format == "toolbox":
            return toolbox.Toolbox(self.path, self.encoding, tiers)
        kind = flextext.Flextext if self.known_format == "flextext" else eaf.Eaf
        return kind(self.path, tiers, tokenizer)

    @property
    def _columns(self) -> Sequence[str]:
        return [self.columns] if isinstance(self.columns, str) else self.columns

    def with_labels(self) -> "TextFile":
        """Where labels are needed, a file whose name says nothing is taken for TSV."""
        return replace(self, format="tsv") if self.known_format == "text" else self

    def sentences(self, tokenizer: Tokenizer | None = None) -> Iterator[Sentence]:
        tokenizer, columns = tokenizer or Tokenizer(), self._columns
        match self.known_format:
            case "text":
                place = (self.path.line, self.path.offset) if isinstance(self.path, Excerpt) else ()
                return tokenizer.split(read_lines(self.path, self.encoding), self.tokenized, *place)
            case "tsv" | "bio":
                return tsv.read(self.path, self.encoding)
            case "conllu":
                return conllu.read(self.path, self.encoding, self.tag_column)
            case "jsonl":
                return jsonl.read(self.path, self.encoding, columns, tokenizer, self.tokenized)
            case "csv":
                return csv.read(self.path, self.encoding, columns, tokenizer, self.tokenized)
            case "brackets":
                return brackets.read(self.path, self.encoding)
            case "flextext" | "eaf" | "toolbox":
                return iter(self.document(tokenizer).sentences)
            case other:
                choices = ", ".join(INPUT_FORMATS)
                message = f"cannot read {other} as text. Pass --input-format, one of {choices}."
                raise InputError(message, self.name)


Item = str | Sequence[str] | Sentence | os.PathLike[str] | TextFile
Text = FilePath | TextFile | Iterable[Item]
"""A file, or an iterable of raw strings, token lists, sentences and files."""


def items_of(text: FilePath | TextFile | Iterable[T]) -> Iterable[T | os.PathLike[str] | TextFile]:
    if isinstance(text, list):
        return text
    if isinstance(text, str):
        if text != STANDARD_INPUT and not os.path.lexists(text):
            raise InputError(
                f"no file {quoted(text)}. A string on its own names a file: pass text in a list."
            )
        return [TextFile(text)]
    if hasattr(text, "columns") and hasattr(text, "iloc"):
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
    if isinstance(item, os.PathLike):
        item = TextFile(item)
    if isinstance(item, TextFile):
        return item.sentences(tokenizer)
    try:
        words = list(item)
        return [Sentence(words, " ".join(words))]
    except TypeError:
        message = f"expected a string, a list of strings or a path, found {quoted(repr(item))}."
        raise InputError(message) from None


def read(text: Text, tokenizer: Tokenizer) -> Iterator[Sentence]:
    for item in items_of(text):
        yield from sentences_in(item, tokenizer)


def token_lists(text: Text, tokenizer: Tokenizer) -> tuple[list[list[str]], list[int]]:
    """All the sequences, and the size of each token list, raw string and sentence of a file."""
    items: list[Any] = list(items_of(text))
    if set(map(type, items)) == {list}:
        return items, list(map(len, items))
    sequences, sizes = [], list[int]()
    for item in items:
        found = [sentence.words for sentence in sentences_in(item, tokenizer)]
        sequences += found
        sizes += [sum(map(len, found))] if isinstance(item, str) else map(len, found)
    return sequences, sizes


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
