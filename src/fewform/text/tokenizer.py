"""From lines of raw text to sentences of tokens."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from fewform.data.sentence import Sentence
from fewform.text import wrapping
from fewform.text.orthography import UNLEARNT, Orthography
from fewform.text.sentences import sentence_starts
from fewform.text.words import WordSplitter

# Text with no blank lines is split this many characters at a time, which bounds the memory used.
_BLOCK = 20_000
# A broken word is also looked for whole within so many characters of its paragraph.
_NEARBY = 2000

_word_splitter = lru_cache(8)(WordSplitter)


@dataclass(frozen=True)
class Tokenizer:
    unit: str = "sentence"
    """What one sequence is: a "sentence", a "line" or a "paragraph"."""
    word_characters: str = ""
    whole_strings: bool = False
    """A string or a cell is one sequence, whatever lines it has."""
    orthography: Orthography = UNLEARNT

    @property
    def words(self) -> WordSplitter:
        return _word_splitter(self.word_characters, self.orthography)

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
        orthography, split = self.orthography, self.words
        starts = sentence_starts(paragraph, orthography) if self.unit == "sentence" else [0]
        is_wrapped = not orthography.is_format_1 and wrapping.has_breaks(paragraph)
        for start, end in pairwise([*starts, len(paragraph)]):
            text = paragraph[start:end]
            if is_wrapped:
                nearby = paragraph[max(start - _NEARBY, 0) : start + _NEARBY]
                words, written = wrapping.joined(text, nearby, orthography, split)
            else:
                words, written = split(text), None
            if words:
                lead = text.find((written or words)[0])
                yield Sentence(
                    words, text[lead:].rstrip(), offset + start + lead, line, written=written
                )
            line += text.count("\n")
