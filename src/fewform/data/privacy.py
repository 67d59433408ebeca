"""People share models, so a model keeps no rare contact detail or long number."""

import re
from collections.abc import Container

COMMON = 5
"""A word seen this often is the language's or the domain's, and not one person's."""

_ADDRESS = re.compile(r"@\w|://|^www\.|^mailto:|\w\.(?:[a-z]{2,}+|[A-Z]{2,}+)(?![\w.])")
_LONG_NUMBER = re.compile(r"(?:\D*+\d){5}")
_DIGIT, _LETTERS = re.compile(r"\d"), re.compile(r"[^\W\d]+")
# An address keeps its scheme and the last part of its host, which say only what kind it is.
_ADDRESS_PARTS = re.compile(
    r"(?P<scheme>(?:[a-z]{2,12}://|mailto:)?(?:www\.)?)(?P<name>[^/?#]*?)"
    r"(?P<domain>\.[a-z]{2,3})?(?P<path>[/?#].*)?",
    re.S,
)


def is_private(word: str) -> bool:
    """Whether it is an e-mail address, a handle or a URL, or has five digits or more."""
    return not word.isalpha() and bool(_LONG_NUMBER.match(word) or _ADDRESS.search(word))


def masked(word: str) -> str:
    """What stands for a private word and all like it: `000-0000`, `x@x.org`, `https://x.com/x`."""
    if not is_private(word):
        return word
    if not _ADDRESS.search(word):
        return _DIGIT.sub("0", word)
    parts = _ADDRESS_PARTS.fullmatch(word)
    assert parts
    name = "@x" if word[0] == "@" else "x@x" if "@" in parts["name"] else "x"
    return parts["scheme"] + name + (parts["domain"] or ".xx") + "/x" * bool(parts["path"])


def blanked(part: str) -> str:
    """What stands for a part that was cut from a private word: `000`, `x.x`."""
    return _DIGIT.sub("0", _LETTERS.sub("x", part))


def kept_form(word: str, known: Container[str]) -> str:
    """The word if a model with these words has it, and else its masked form."""
    return word if word in known else masked(word)
