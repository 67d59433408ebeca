"""What a model knows of how its language is written, so that it splits all text alike."""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import regex
import sentencex

from fewform.data.forms import folded

LOWER = regex.compile(r"\p{Sentence_Break=Lower}")
"""A small letter that a sentence would not begin with. Georgian has none."""
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}ーｰ々]"
NUMBER = "0"
"""Among the abbreviations, it stands for any number."""
_VOWELS = frozenset("aeiouAEIOU")
TITLE = regex.compile(r"[A-Z][a-z]{1,4}")
"""The form that a title has, without its stop."""


@dataclass(frozen=True, eq=False)
class Orthography:
    """Its words are folded."""

    abbreviations: frozenset[str] = frozenset()
    """Words that end in a full stop, without it."""
    keeps_stops: bool = True
    """Whether that stop is part of their token."""
    starters: frozenset[str] = frozenset()
    """Words that have a capital only at the start of a sentence. They are as written there."""
    has_ordinals: bool = False
    """Whether `3.` may mean third."""
    starts_small: bool = False
    """Whether sentences often begin in lower case."""
    proclitics: frozenset[str] = frozenset()
    """Such as `l'`."""
    enclitics: frozenset[str] = frozenset()
    """Such as `n't`."""
    unsplit: frozenset[str] = frozenset()
    """Words that only seem to hold a clitic, such as `d'abord`."""
    words: str = ""
    """With spaces between, since most texts never need them as a set. Names have a capital."""
    breaks_words: bool = False
    """Whether a hyphen at a line's end nearly always breaks a word."""
    is_format_1: bool = False
    """Whether its model was trained on text that was split by the rules of that format."""

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.words.split())

    def is_abbreviation(self, word: str) -> bool:
        if folded(word) in self.abbreviations:
            return True
        # Outside English, one of its list counts if no word could be so, or if Spanish has it too.
        is_english = not self.starters or "The" in self.starters
        return is_title(word) and (is_english or _VOWELS.isdisjoint(word) or is_title(word, "es"))

    def knows(self, word: str) -> bool:
        return folded(word) in self.vocabulary or folded(word).capitalize() in self.vocabulary

    def to_json(self) -> dict[str, Any]:
        values = {entry.name: getattr(self, entry.name) for entry in fields(self)}
        return {k: sorted(v) if isinstance(v, frozenset) else v for k, v in values.items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Orthography":
        """Raises ValueError, LookupError or TypeError if it is damaged."""
        kinds = {entry.name: type(getattr(UNLEARNT, entry.name)) for entry in fields(cls)}
        return cls(
            **{
                name: kinds[name](map(str.__str__, value) if kinds[name] is frozenset else value)
                for name, value in stored.items()
            }
        )


UNLEARNT = Orthography()


@lru_cache(10_000)
def is_title(word: str, language: str = "en") -> bool:
    """Whether it is a title such as `Mr`, by a list that needs no training text."""
    return bool(TITLE.fullmatch(word)) and not sentencex.segment(language, f"and {word}. Lee")[1:]
