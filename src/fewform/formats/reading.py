"""From whatever a user passes as text to a stream of sentences."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.lines import (
    STANDARD_INPUT,
    FilePath,
)
from fewform.formats.textfile import TextFile as TextFile
from fewform.formats.textfile import files_of
from fewform.text.tokenizer import Tokenizer

T = TypeVar("T")


Item = str | Sequence[str] | Sentence | os.PathLike[str] | TextFile
Text = FilePath | TextFile | Iterable[Item]
"""A file, or an iterable of raw strings, token lists, sentences and files."""


def is_data_frame(item: object) -> bool:
    return hasattr(item, "columns") and hasattr(item, "iloc")


def items_of(text: FilePath | TextFile | Iterable[T]) -> Iterable[T | os.PathLike[str] | TextFile]:
    if isinstance(text, list | tuple):
        # The test for a path is slow, and token lists come by the million.
        has_paths = any(issubclass(kind, os.PathLike | TextFile) for kind in set(map(type, text)))
        return [file for item in text for file in files_of(item)] if has_paths else text
    if isinstance(text, str):
        if text != STANDARD_INPUT and not os.path.lexists(text):
            raise InputError(
                f"no file {quoted(text)}. A string on its own names a file: pass text in a list."
            )
        return files_of(TextFile(text))
    if hasattr(text, "columns") and hasattr(text, "shape"):  # Of pandas, Polars or Arrow.
        raise InputError('expected one column, and not a table. Pass table["text"].')
    if hasattr(text, "isna") and hasattr(text, "where"):  # A pandas column may have missing cells.
        return list(text.astype(object).where(~text.isna(), ""))  # type: ignore[union-attr]
    if isinstance(text, os.PathLike | TextFile):
        return files_of(text)
    return text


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
