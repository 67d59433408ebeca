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


def context_of(sentence: Sentence, starts: list[int], position: int, end: int = 0) -> Context:
    """Of a token, or of those up to `end`. `starts` are the sentence's, found once for all."""
    end = max(end, position + 1)
    first = max(0, position - _TOKENS_EACH_SIDE)
    words = sentence.words[first : end + _TOKENS_EACH_SIDE]
    written = (sentence.written or sentence.words)[first : first + len(words)]
    starts = starts[first : first + len(words)]
    spaces = [
        "",
        *(" " * (starts[i] + len(written[i]) < starts[i + 1]) for i in range(len(words) - 1)),
    ]
    pieces = list(map(str.__add__, spaces, words))
    at, after = position - first, end - first
    opening, closing = "… " * (first > 0), " …" * (first + len(words) < len(sentence))
    marked = words[at] + "".join(pieces[at + 1 : after])
    return Context(
        opening + "".join(pieces[:at]) + spaces[at], marked, "".join(pieces[after:]) + closing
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
