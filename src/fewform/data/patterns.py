"""Patterns that stand for many words in a prototype list."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from fewform.data.forms import canonical, folded
from fewform.data.shapes import outline

if TYPE_CHECKING:
    from fewform.data.expressions import Expression

KINDS = ("suffix", "prefix", "shape", "digits", "regex")

# In bytes of UTF-8: one ideograph is a stem, as two Latin letters are.
_SHORTEST_STEM = 2


def fits_digits(pattern: str, word: str) -> bool:
    """Each # of the pattern stands for one digit, and any other character for itself."""
    return len(pattern) == len(word) and all(
        found.isdecimal() if wanted == "#" else found == wanted
        for wanted, found in zip(pattern, word, strict=True)
    )


@lru_cache(maxsize=4096)
def expression_of(text: str, source: str | None = None, line: int = 0) -> "Expression":
    from fewform.data.expressions import Expression  # It brings NumPy, which --help does without.

    return Expression(text, source, line)


class Pattern(NamedTuple):
    kind: str
    value: str

    @classmethod
    def typed(cls, kind: str, text: str) -> "Pattern":
        """A shape is given by any example of it. An affix may have a linguist's hyphen."""
        if kind == "regex":
            return cls(kind, text)
        text = canonical(text)
        if kind == "shape":
            return cls(kind, outline(text))
        if kind == "digits":
            return cls(kind, folded(text))
        bare = text.removeprefix("-") if kind == "suffix" else text.removesuffix("-")
        return cls(kind, folded(bare or text))

    def matches(self, word: str) -> bool:
        if self.kind == "regex":
            return expression_of(self.value).matches(word)
        if self.kind == "shape":
            return outline(word) == self.value
        form = folded(word)
        if self.kind == "digits":
            return fits_digits(self.value, form)
        has = form.endswith if self.kind == "suffix" else form.startswith
        return has(self.value) and len(form.encode()) - len(self.value.encode()) >= _SHORTEST_STEM

    def spans_in(self, texts: Sequence[str]) -> list[tuple[int, int, int]]:
        """For a regex: the text's number, the start and the end of each match that is not empty.

        Where it has a group named `value`, that stands for the match. Other groups only group.
        """
        assert self.kind == "regex"
        return expression_of(self.value).spans_in(texts)

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"
