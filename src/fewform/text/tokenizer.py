"""From lines of raw text to sentences of tokens."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from fewform.data.sentence import Sentence
from fewform.text.sentences import sentence_starts
from fewform.text.words import WordSplitter

# Text with no blank lines is split this many characters at a time, which bounds the memory used.
_BLOCK = 20_000

_word_splitter = lru_cache(4)(WordSplitter)


@dataclass(frozen=True)
class Tokenizer:
    unit: str = "sentence"
    """What one sequence is: a "sentence", a "line" or a "paragraph"."""
    word_characters: str = ""
    whole_strings: bool = False
    """A string or a cell is one sequence, whatever lines it has."""
    clitics: tuple[str, ...] = ()
    """Endings such as `n't`, which are split off as a treebank splits them."""

    @property
    def words(self) -> WordSplitter:
        return _word_splitter(self.word_characters, self.clitics)

    def split_text(self, text: str, tokenized: bool = False) -> Iterator[Sentence]:
        # A stray carriage return in a string or a cell ends no line.
        lines = [text] if self.whole_strings else io.StringIO(text, newline="\n")
        return self.split(lines, tokenized)

    def split(
        self, lines: Iterable[str], tokenized: bool = False, first: int = 1, offset: int = 0
    ) -> Iterator[Sentence]:
        """Sentences with offsets into the lines joined. Lines keep their line ends."""
        if tokenized or self.unit == "line":
            return self._by_line(lines, tokenized, first, offset)
        return self._by_paragraph(lines, first, offset)

    def _by_line(
        self, lines: Iterable[str], tokenized: bool, first: int, offset: int
    ) -> Iterator[Sentence]:
        words = str.split if tokenized else self.words
        for number, line in enumerate(lines, first):
            text = line.lstrip("\ufeff")
            yield Sentence(words(text), text.rstrip(), offset + len(line) - len(text), number)
            offset += len(line)

    def _by_paragraph(self, lines: Iterable[str], first: int, offset: int) -> Iterator[Sentence]:
        held: list[str] = []
        start, end, first_line = offset, offset, first
        for number, line in enumerate(lines, first):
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
