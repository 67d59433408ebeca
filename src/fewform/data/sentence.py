"""A sequence of tokens that knows where it stood in its text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from operator import add
from typing import Any, NamedTuple, TypeVar

from fewform.data.fields import Run, Span
from fewform.data.forms import SEPARATORS
from fewform.data.morphs import Analysis
from fewform.data.trees import Tree

S = TypeVar("S", bound=Sized)


class Token(NamedTuple):
    """One token. `start` and `end` count code points in the original text."""

    text: str
    start: int
    end: int
    label: str | None
    confidence: float | None


@dataclass(slots=True)
class Sentence:
    """Words, the stretch of text that holds them in order, and what is known of them."""

    words: list[str]
    text: str
    start: int = 0
    line: int = 0
    labels: Sequence[str] | None = None
    confidences: Sequence[float] | None = None
    record: Mapping[str, Any] | None = None
    """The other fields of the JSON Lines object or CSV row that the text came from."""
    row: Mapping[str, Any] | None = None
    """That whole object or row. All its sentences share it."""
    rows: list[str] | None = None
    """The sentence's CoNLL-U lines, kept so that they can be written back."""
    fields: list[Run] | None = None
    analyses: Sequence[Analysis] | None = None
    """Each word's morphs."""
    tree: Tree | None = None
    written: list[str] | None = None
    """Each word as the text has it, if a line's end breaks one."""

    def __len__(self) -> int:
        return len(self.words)

    def _repr_html_(self) -> str:
        from fewform.draw.notebook import shown

        return shown(self, self.tree)

    def starts(self) -> list[int]:
        """Each word's offset. Searching for it only on demand keeps plain tagging fast."""
        find, base = self.text.find, self.start
        starts, position = [], 0
        for word in self.written or self.words:
            position = find(word, position)
            starts.append(base + position)
            position += len(word)
        return starts

    def ends(self, starts: list[int]) -> list[int]:
        return list(map(add, starts, map(len, self.written or self.words)))

    @property
    def tokens(self) -> list[Token]:
        missing = [None] * len(self.words)
        starts, labels, confidences = (
            self.starts(),
            self.labels or missing,
            self.confidences or missing,
        )
        return list(
            map(
                Token._make,
                zip(self.words, starts, self.ends(starts), labels, confidences, strict=True),
            )
        )

    @property
    def spans(self) -> list[Span]:
        """The fields, with their text cut from the original."""
        starts, spans = self.starts() if self.fields else [], []
        for label, first, end, confidence, skipped, trimmed in self.fields or ():
            start = starts[first] + skipped
            stop = starts[end - 1] + len((self.written or self.words)[end - 1]) - trimmed
            text = self.text[start - self.start : stop - self.start]
            spans.append(Span(label, text, start, stop, confidence))
        return spans


def text_holding(words: Sequence[str], text: object = None) -> str:
    """`text` if it is these words in order with only spaces between, else the words joined."""
    joined = " ".join(words)
    if isinstance(text, str):
        rest = 0
        for word in words:
            found = text.find(word, rest)
            if found < 0 or text[rest:found].strip().strip(SEPARATORS):
                return joined
            rest = found + len(word)
        return text
    return joined


def batches(sequences: Iterable[S], size: int) -> Iterator[list[S]]:
    """Runs of sequences of about `size` tokens."""
    batch, tokens = [], 0
    for sequence in sequences:
        batch.append(sequence)
        tokens += len(sequence) + 1
        if tokens >= size:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def label_sentences(sentences: Iterable[Sentence], labels: list[str], confidences: Any) -> None:
    """Hands out a list and an array that run through all the sentences' tokens."""
    sure, end = confidences.tolist(), 0
    for sentence in sentences:
        start, end = end, end + len(sentence.words)
        sentence.labels, sentence.confidences = labels[start:end], sure[start:end]
