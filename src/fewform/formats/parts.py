"""Cutting any text into parts that can be read, annotated and written apart from each other."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from os import PathLike

from fewform.data.sentence import Sentence
from fewform.formats import tsv
from fewform.formats.layout import Layout
from fewform.formats.lines import STANDARD_INPUT, Excerpt, input_is_idle, numbered_lines, read_lines
from fewform.formats.longlines import Cut
from fewform.formats.names import TOKEN_FORMATS
from fewform.formats.reading import Text, TextFile, items_of, read
from fewform.text.sentences import sentence_starts
from fewform.text.tokenizer import Tokenizer

Part = TextFile | list[Sentence]

# Raw text in which no line ends a sentence is cut all the same, at this many times the size.
_OVERRUN = 4


@dataclass(frozen=True)
class _Tokens(TextFile):
    """A part of a file of tokens, whose columns only the file's beginning shows."""

    layout: Layout = field(default_factory=Layout)

    def sentences(self, tokenizer: Tokenizer | None = None) -> Iterator[Sentence]:
        return tsv.read(numbered_lines(self.path), self.name, self.layout)


def parts_of(
    text: Text, tokenizer: Tokenizer, size: int, cuts_sequences: bool = False
) -> Iterator[Part]:
    """Each has about `size` characters, or fewer if standard input is idle.

    With `cuts_sequences`, a long line is cut even if it is one sequence.
    """
    for are_files, items in groupby(items_of(text), lambda i: isinstance(i, PathLike | TextFile)):
        if not are_files:
            yield from _grouped(read(items, tokenizer), size, is_live=False)
            continue
        for item in items_of(list(items)):
            assert isinstance(item, PathLike | TextFile)
            file = item if isinstance(item, TextFile) else TextFile(item)
            file.check()
            if file.known_format in ("text", "conllu", "jsonl", *TOKEN_FORMATS):
                yield from _excerpts(file, tokenizer, size, cuts_sequences)
            else:
                yield from _grouped(file.sentences(tokenizer), size, file.path == STANDARD_INPUT)


def sentences_of(part: Part, tokenizer: Tokenizer) -> list[Sentence]:
    return list(part.sentences(tokenizer)) if isinstance(part, TextFile) else part


def gap_after(part: Part) -> str | None:
    """If its last line goes on in the next part: the spaces between them."""
    return part.path.gap if isinstance(part, TextFile) and isinstance(part.path, Excerpt) else None


def _grouped(sentences: Iterable[Sentence], size: int, is_live: bool) -> Iterator[Part]:
    """The sentences of one row stay together."""
    held: list[Sentence] = []
    length = 0
    for sentence in sentences:
        if length >= size and (sentence.row is None or sentence.row is not held[-1].row):
            yield held
            held, length = [], 0
        held.append(sentence)
        length += len(sentence.text) + 1
        if is_live and sentence.row is None and input_is_idle():
            yield held
            held, length = [], 0
    if held:
        yield held


def _excerpts(
    file: TextFile, tokenizer: Tokenizer, size: int, cuts_sequences: bool
) -> Iterator[Part]:
    kind, is_live = file.known_format, file.path == STANDARD_INPUT
    by_line = kind == "jsonl" or (kind == "text" and (file.tokenized or tokenizer.unit == "line"))
    by_sentence = kind == "text" and not by_line and tokenizer.unit == "sentence"
    held: list[str] = []
    first, offset, length = 1, 0, 0
    columns = None
    if file.lists_tokens:
        rows, _, columns = file.token_rows()
        lines: Iterable[str] = (row + "\n" for _, row in rows)
    else:
        lines = (
            file.raw_lines(tokenizer, cuts_sequences)
            if kind == "text"
            else read_lines(file.path, file.encoding)
        )

    def excerpt() -> TextFile:
        nonlocal held, first, offset, length
        is_cut = isinstance(held[-1], Cut)
        gap = held[-1][len(held[-1].rstrip()) :] if is_cut else None
        found = Excerpt(file.name, held, first, offset, gap)
        held, first, offset, length = [], first + len(held) - is_cut, offset + length, 0
        return (
            _Tokens(found, kind, layout=columns)
            if columns
            else replace(file, path=found, format=kind)
        )

    for line in lines:
        if (
            by_sentence
            and length >= size
            and (length >= _OVERRUN * size or _ends(held[-1], line, tokenizer))
        ):
            yield excerpt()
        held.append(line)
        length += len(line)
        may_end = by_line or line.isspace()
        if type(line) is Cut or (may_end and (length >= size or (is_live and input_is_idle()))):
            yield excerpt()
    if held:
        yield excerpt()


def _ends(line: str, following: str, tokenizer: Tokenizer) -> bool:
    """Whether a sentence ends with `line`."""
    return len(line) in sentence_starts(line + following.lstrip(), tokenizer.orthography)
