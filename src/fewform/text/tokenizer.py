"""From lines of raw text to sentences of tokens."""

import io
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from fewform.data.sentence import Sentence
from fewform.text.sentences import sentence_starts
from fewform.text.words import WordSplitter

# Text with no blank lines is split this many characters at a time, which bounds the memory used.
_BLOCK = 20_000

_word_splitter = lru_cache(4)(WordSplitter)


class Tokenizer:
    """`unit` says what one sequence is: a "sentence", a "line" or a "paragraph"."""

    def __init__(self, unit: str = "sentence", word_characters: str = "") -> None:
        self.unit = unit
        self.words = _word_splitter(word_characters)

    def split_text(self, text: str, tokenized: bool = False) -> Iterator[Sentence]:
        return self.split(io.StringIO(text, newline=""), tokenized)

    def split(self, lines: Iterable[str], tokenized: bool = False) -> Iterator[Sentence]:
        """Sentences with offsets into the lines joined. Lines keep their line ends."""
        if tokenized or self.unit == "line":
            return self._by_line(lines, tokenized)
        return self._by_paragraph(lines)

    def _by_line(self, lines: Iterable[str], tokenized: bool) -> Iterator[Sentence]:
        words = str.split if tokenized else self.words
        offset = 0
        for number, line in enumerate(lines, 1):
            text = line.lstrip("\ufeff")
            yield Sentence(words(text), text.rstrip(), offset + len(line) - len(text), number)
            offset += len(line)

    def _by_paragraph(self, lines: Iterable[str]) -> Iterator[Sentence]:
        held: list[str] = []
        start = end = 0
        first_line = 1
        for number, line in enumerate(lines, 1):
            held.append(line)
            end += len(line)
            if line.isspace():
                yield from self._sentences("".join(held), start, first_line)
                held, start, first_line = [], end, number + 1
            elif self.unit == "sentence" and end - start > _BLOCK:
                text = "".join(held)
                found = list(self._sentences(text, start, first_line))
                if found and end - found[-1].start < _BLOCK // 2:
                    unfinished = found.pop()
                    held = [text[unfinished.start - start :]]
                    start, first_line = unfinished.start, unfinished.line
                else:
                    held, start, first_line = [], end, number + 1
                yield from found
        yield from self._sentences("".join(held), start, first_line)

    def _sentences(self, paragraph: str, offset: int, line: int) -> Iterator[Sentence]:
        starts = sentence_starts(paragraph) if self.unit == "sentence" else [0]
        for start, end in pairwise([*starts, len(paragraph)]):
            text = paragraph[start:end]
            if words := self.words(text):
                lead = text.find(words[0])
                yield Sentence(words, text[lead:].rstrip(), offset + start + lead, line)
            line += text.count("\n")
