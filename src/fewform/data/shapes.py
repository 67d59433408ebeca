"""What a word looks like: the classes of its characters, at three levels of detail.

Saved models hold all three, so a change to any needs a new model format.
"""

from enum import IntEnum
from functools import lru_cache
from itertools import groupby
from unicodedata import category, normalize

_CAPITAL, _SMALL, _DIGIT = "X", "x", "9"
# Words have few distinct strings of classes, unless a text is mostly noise.
_REMEMBERED = 20_000
_YEARS = range(1800, 2100)
# Past these lengths, a longer number or word looks no different.
_LONG_NUMBER, _LONG_WORD = 6, 3
# Other scripts' punctuation, and what does its job in Latin text.
_LATIN_PUNCTUATION = dict(zip("?؟。।۔、،؛’•", "!!...,,;'|", strict=True))
_PLAIN_PUNCTUATION = frozenset(".,;:!([“#$)]”-/@&'%+|*\"")
_BY_CATEGORY = {"Ps": "(", "Pe": ")", "Pi": "“", "Pf": "”", "Sc": "$", "Pd": "-"}


class _Classes(dict[int, str | None]):
    """A table for `str.translate`. Diacritics vanish, and what has no class stands for itself."""

    def __missing__(self, code: int) -> str | None:
        kind = category(chr(code))
        if kind in ("Lu", "Lt"):
            self[code] = _CAPITAL
        else:
            self[code] = {"L": _SMALL, "N": _DIGIT, "M": None}.get(kind[0], chr(code))
        return self[code]


_CLASSES = _Classes()


def outline(word: str) -> str:
    """`Paris` gives Xx, `3.50` gives 9.9 and `McDonald's` gives XxXx'x."""
    return _without_repeats(word.translate(_CLASSES))


@lru_cache(_REMEMBERED)
def _without_repeats(classes: str) -> str:
    return "".join(kind for kind, _ in groupby(classes))


class Shape(IntEnum):
    NUMBER = 0
    PUNCTUATION = 1
    SYMBOL = 2
    MIXED = 3
    UPPER = 4
    CAPITALISED = 5
    LOWER = 6


def shape_of(word: str) -> Shape:
    """The coarsest view. A word in a script without case is LOWER."""
    # Letters alone are most words, and their first one is nearly all that counts.
    if not word.isalpha():
        found = _letterless_or_mixed(outline(word))
        if found is not None:
            return found
    if word[0].istitle():
        return Shape.UPPER if len(word) > 1 and word.isupper() else Shape.CAPITALISED
    return Shape.LOWER


@lru_cache(_REMEMBERED)
def _letterless_or_mixed(classes: str) -> Shape | None:
    has_letter = _CAPITAL in classes or _SMALL in classes
    if _DIGIT in classes:
        return Shape.MIXED if has_letter else Shape.NUMBER
    if has_letter:
        return None
    has_symbol = any(category(character)[0] == "S" for character in classes)
    return Shape.SYMBOL if has_symbol else Shape.PUNCTUATION


def sized_shape(piece: str) -> str:
    """For a run of letters and digits or one other character: a plain example of its kind.

    It tells apart what the fields of a record differ in: lengths, years and kinds of punctuation.
    """
    first, size = piece[0], len(piece)
    if piece.isdecimal():
        return "1999" if size == 4 and int(piece) in _YEARS else _DIGIT * min(size, _LONG_NUMBER)
    if not first.isalnum():
        plain = normalize("NFKC", _LATIN_PUNCTUATION.get(first, first))
        return plain if plain in _PLAIN_PUNCTUATION else _BY_CATEGORY.get(category(first), "*")
    if not piece.isalpha() and _DIGIT in (classes := outline(piece)):
        return "9x" if classes[0] == _DIGIT else "x9"
    if piece.isupper():
        return _CAPITAL * min(size, _LONG_WORD)
    if first.istitle():
        return "Xxxx" if size > _LONG_WORD else "Xx"
    return _SMALL * min(size, _LONG_WORD)
