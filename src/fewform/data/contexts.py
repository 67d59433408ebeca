"""Example sentences for words."""

from collections.abc import Iterable
from typing import NamedTuple

from fewform.data.forms import canonical
from fewform.data.sentence import Sentence

_TOKENS_EACH_SIDE = 7


class Context(NamedTuple):
    """A token and the text around it, spaced as in the original but on one line."""

    before: str
    word: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}[{self.word}]{self.after}"


def context_of(sentence: Sentence, starts: list[int], position: int) -> Context:
    """`starts` are the sentence's, found once for all its contexts."""
    first = max(0, position - _TOKENS_EACH_SIDE)
    words = sentence.words[first : position + _TOKENS_EACH_SIDE + 1]
    written = (sentence.written or sentence.words)[first : first + len(words)]
    starts = starts[first : first + len(words)]
    spaces = [
        "",
        *(" " * (starts[i] + len(written[i]) < starts[i + 1]) for i in range(len(words) - 1)),
    ]
    pieces = list(map(str.__add__, spaces, words))
    at = position - first
    opening, closing = "… " * (first > 0), " …" * (first + len(words) < len(sentence))
    return Context(
        opening + "".join(pieces[:at]) + spaces[at], words[at], "".join(pieces[at + 1 :]) + closing
    )


def contexts_of(
    sentences: Iterable[Sentence], words: Iterable[str], most: int
) -> dict[str, list[Context]]:
    """The first few different contexts of each word. Reading stops once all have enough."""
    found: dict[str, list[Context]] = {word: [] for word in words}
    wanting = set(found)
    for sentence in sentences:
        if not wanting:
            break
        forms = sentence.words if sentence.text.isascii() else list(map(canonical, sentence.words))
        if wanting.isdisjoint(forms):
            continue
        starts = sentence.starts()
        for word, position in dict(
            zip(reversed(forms), range(len(forms))[::-1], strict=True)
        ).items():
            if word not in wanting:
                continue
            context = context_of(sentence, starts, position)
            if context not in found[word]:
                found[word].append(context)
            if len(found[word]) == most:
                wanting.remove(word)
    return found
