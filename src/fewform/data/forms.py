"""The two forms under which a word is looked up. Output never uses them."""

from unicodedata import normalize

_FOLDED = str.maketrans(
    {"’": "'", "ʼ": "'", "İ": "i", **dict.fromkeys("\u00ad\u200e\u200f\u2060\ufeff՛՜՞")}
)
SEPARATORS = "\u0f0b\u0f0c\u1361\u16eb\u2e31\U00010100\U0001039f\U000103d0\U0001091f"
"""What some scripts write in place of a space, as Tibetan does between syllables."""


def canonical(word: str) -> str:
    """The form that identifies a word type: one Unicode spelling, with its case kept."""
    return normalize("NFC", word)


def folded(word: str) -> str:
    """The form that a word shares with its twins in other cases, widths and apostrophes."""
    if word.isascii():
        return word.lower()
    return normalize("NFKC", word).translate(_FOLDED).casefold() or word
