"""A sequence of tokens that knows where it stood in its text."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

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
    """Words, the stretch of text that holds them in order, and their labels if any."""

    words: list[str]
    text: str
    start: int = 0
    line: int = 0
    labels: Sequence[str] | None = None
    confidences: Sequence[float] | None = None
    record: Mapping[str, Any] | None = None
    """The other fields of the JSON Lines object or CSV row that the text came from."""
    rows: list[str] | None = None
    """The sentence's CoNLL-U lines, kept so that they can be written back."""

    def __len__(self) -> int:
        return len(self.words)

    def starts(self) -> list[int]:
        """Each word's offset. Searching for it only on demand keeps plain tagging fast."""
        find, base = self.text.find, self.start
        starts, position = [], 0
        for word in self.words:
            position = find(word, position)
            starts.append(base + position)
            position += len(word)
        return starts

    @property
    def tokens(self) -> list[Token]:
        missing = [None] * len(self.words)
        columns = self.words, self.starts(), self.labels or missing, self.confidences or missing
        return [
            Token(word, start, start + len(word), label, confidence)
            for word, start, label, confidence in zip(*columns, strict=True)
        ]


def text_holding(words: Sequence[str], text: object = None) -> str:
    """`text` if it is these words in order with only spaces between, else the words joined."""
    joined = " ".join(words)
    if isinstance(text, str):
        rest = 0
        for word in words:
            found = text.find(word, rest)
            if found < 0 or text[rest:found].strip():
                return joined
            rest = found + len(word)
        return text
    return joined


def batches(
    sequences: Iterable[S], size: int, is_due: Callable[[], bool] | None = None
) -> Iterator[list[S]]:
    """Runs of sequences of about `size` tokens. A run also ends whenever `is_due()`."""
    batch, tokens = [], 0
    for sequence in sequences:
        batch.append(sequence)
        tokens += len(sequence) + 1
        if tokens >= size or (is_due and is_due()):
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch
