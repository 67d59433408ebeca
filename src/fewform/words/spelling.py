"""Features of how a word is written. Each template gives every word exactly one value."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from fewform.data.arrays import Ids
from fewform.data.forms import folded
from fewform.data.shapes import Shape, shape_of
from fewform.words.casing import Casing


class Spellings:
    """The spelling of a list of words."""

    def __init__(self, words: Sequence[str], casing: Casing | None = None) -> None:
        self.words = words
        self.folded = list(map(casing.folded if casing and casing.is_dotless else folded, words))

    def values(self, template: str) -> list[str]:
        return TEMPLATES[template](self)

    def numbered(self, template: str) -> tuple[Ids, list[str]]:
        """Each word's value as a number, and the value that each number stands for."""
        return numbered(self.values(template))


def numbered(values: Sequence[str]) -> tuple[Ids, list[str]]:
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    return np.fromiter(map(numbers.__getitem__, values), np.int32, len(values)), list(numbers)


Template = Callable[[Spellings], list[str]]


def _prefix(length: int) -> Template:
    return lambda spellings: [word[:length] for word in spellings.folded]


def _suffix(length: int) -> Template:
    return lambda spellings: [word[-length:] for word in spellings.folded]


def _test(holds: Callable[[str], bool]) -> Template:
    """A word that fails the test has the empty value, which is no feature."""
    return lambda spellings: ["yes" if holds(word) else "" for word in spellings.words]


_SHAPE_NAMES = [shape.name for shape in Shape]

TEMPLATES: dict[str, Template] = {
    **{f"prefix{length}": _prefix(length) for length in range(1, 6)},
    **{f"suffix{length}": _suffix(length) for length in range(1, 5)},
    "folded": lambda spellings: spellings.folded,
    "shape": lambda spellings: [_SHAPE_NAMES[shape_of(word)] for word in spellings.words],
    "capital": _test(lambda word: word[:1].isupper()),
    "hyphen": _test(lambda word: "-" in word),
    "digit": _test(lambda word: any(map(str.isdigit, word))),
}


def describe(template: str, word: str) -> str:
    """Templates of one kind share a description."""
    if template.startswith("prefix"):
        return f"its beginning, {word[:3]}-"
    if template.startswith("suffix"):
        return f"its ending, -{word[-3:]}"
    return f"its shape, {shape_of(word).name.lower()}" if template == "shape" else f"its {template}"
