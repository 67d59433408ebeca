"""The pieces that fields are learnt on, and their shapes.

A piece is a run of letters and digits, or any other one character. So the model learns the same
from `a@b.org` as one token as from five, but that no field begins inside a token.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from fewform.data.arrays import Flags, Ids, Longs
from fewform.data.forms import canonical
from fewform.data.shapes import sized_shape

_PIECE = regex.compile(r"[\p{L}\p{N}\p{M}\p{Cf}]+|\S")


class Kind(IntEnum):
    EDGE = 0
    STOP = 1
    OPENING = 2
    CLOSING = 3
    JOINER = 4
    QUOTE = 5
    NUMBER = 6
    CAPITAL = 7
    LOWER = 8


_SHAPES = {
    Kind.EDGE: ["edge"],
    Kind.STOP: [".", ",", ";", ":", "!"],
    Kind.OPENING: ["(", "[", "“", "#", "$"],
    Kind.CLOSING: [")", "]", "”"],
    Kind.JOINER: ["-", "/", "@", "&", "'", "%", "+", "|", "*"],
    Kind.QUOTE: ['"'],
    Kind.NUMBER: ["9", "99", "999", "9999", "99999", "999999", "1999", "9x"],
    Kind.CAPITAL: ["X", "XX", "XXX", "Xx", "Xxxx"],
    Kind.LOWER: ["x", "xx", "xxx", "x9"],
}
SHAPES = list(chain.from_iterable(_SHAPES.values()))
KINDS = np.array([kind for kind, shapes in _SHAPES.items() for _ in shapes])
IS_WORD = KINDS >= Kind.NUMBER

_NUMBERS = {shape: number for number, shape in enumerate(SHAPES)}


@lru_cache(100_000)
def pieces_of(text: str) -> Sequence[str]:
    text = canonical(text)
    return [text] if text.isalnum() else _PIECE.findall(text) or [text]


def shape_number(piece: str) -> int:
    """Its place in `SHAPES`."""
    return _NUMBERS[sized_shape(piece)]


def shapes_of(pieces: Sequence[str]) -> Ids:
    return np.fromiter(map(shape_number, pieces), np.int32, len(pieces))


@dataclass(frozen=True)
class Stream:
    """Record `r` is the pieces `ids[bounds[r]:bounds[r + 1]]`."""

    ids: Ids
    bounds: Longs
    inside: Flags
    """Whether a piece goes on with the token before it."""

    @classmethod
    def of(cls, tokens: Ids, bounds: Longs, pieces: Ids, starts: Longs) -> "Stream":
        """The token numbered t has the pieces `pieces[starts[t]:starts[t + 1]]`."""
        firsts = starts[tokens]
        sizes = starts[tokens + 1] - firsts
        ends = np.append(0, sizes.cumsum())
        within = np.arange(ends[-1]) - ends[:-1].repeat(sizes)
        return cls(pieces[firsts.repeat(sizes) + within], ends[bounds], within > 0)
