"""Patterns that stand for many words in a prototype list."""

from itertools import groupby
from typing import NamedTuple
from unicodedata import category

from fewform.data.forms import folded

KINDS = ("suffix", "prefix", "shape", "digits")

_SHORTEST_STEM = 2
_OUTLINES = {"Lu": "X", "Lt": "X", "Ll": "x", "Lm": "x", "Lo": "x", "Nd": "9", "Nl": "9", "No": "9"}


def outline(word: str) -> str:
    """`Paris` gives Xx, `3.50` gives 9.9 and `McDonald's` gives XxXx'x."""
    kinds = ((character, category(character)) for character in word)
    marks = (_OUTLINES.get(kind, character) for character, kind in kinds if kind[0] != "M")
    return "".join(mark for mark, _ in groupby(marks))


def fits_digits(pattern: str, word: str) -> bool:
    """Each # of the pattern stands for one digit, and any other character for itself."""
    return len(pattern) == len(word) and all(
        found.isdecimal() if wanted == "#" else found == wanted
        for wanted, found in zip(pattern, word, strict=True)
    )


class Pattern(NamedTuple):
    kind: str
    value: str

    @classmethod
    def typed(cls, kind: str, text: str) -> "Pattern":
        """A shape is given by any example of it. An affix may have a linguist's hyphen."""
        if kind == "shape":
            return cls(kind, outline(text))
        if kind == "digits":
            return cls(kind, folded(text))
        bare = text.removeprefix("-") if kind == "suffix" else text.removesuffix("-")
        return cls(kind, folded(bare or text))

    def matches(self, word: str) -> bool:
        if self.kind == "shape":
            return outline(word) == self.value
        form = folded(word)
        if self.kind == "digits":
            return fits_digits(self.value, form)
        has = form.endswith if self.kind == "suffix" else form.startswith
        # One ideograph is a stem, as a few letters are.
        return has(self.value) and len(form.encode()) - len(self.value.encode()) >= _SHORTEST_STEM

    def __str__(self) -> str:
        return f"{self.kind} {self.value}"
