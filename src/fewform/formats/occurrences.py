"""Where a value stands in a record's text, and how well each place fits the tokens."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple
from unicodedata import category, normalize

from fewform.data.sentence import Sentence
from fewform.formats import spreadsheet
from fewform.formats.spreadsheet import Place

# What an editor's corrections put in place of each other.
_ALIKE = {sign: f"[{signs}]" for signs in ("'‘’", '"“”', "-–—") for sign in signs}
_WITHIN_A_NUMBER = re.compile(r"(?<=\d)[.,]\d|(?<=\d[.,])\d")


class Fit(IntEnum):
    WHOLE_TOKENS = 0
    PART_OF_A_TOKEN = 1
    """As the 400 of `400g`."""
    PART_OF_A_WORD = 2
    """As the 40 of `400g`."""


class Value(NamedTuple):
    label: str
    text: str
    is_a_cell: bool = False
    """It was alone in a table's cell, where a spreadsheet may have rewritten it."""


class Finder:
    """For one record. Places count from the start of its own text."""

    def __init__(self, record: Sentence) -> None:
        self.text, self._words = record.text, record.written or record.words
        self._starts = [start - record.start for start in record.starts()]
        self._found: dict[tuple[str, bool], dict[Place, Fit]] = {}

    def places(self, value: Value) -> dict[Place, Fit]:
        """In order. Other spellings count only where the value's own may not be the one meant."""
        if (key := value[1:]) not in self._found:
            found = self._fits(self._exactly(value.text))
            is_missing = min(found.values(), default=Fit.PART_OF_A_WORD) == Fit.PART_OF_A_WORD
            if is_missing:
                found |= self._fits(self._loosely(value.text))
            if value.is_a_cell and (is_missing or spreadsheet.is_plain_number(value.text)):
                found |= self._fits(spreadsheet.originals(value.text, self.text))
            self._found[key] = dict(sorted(found.items()))
        return self._found[key]

    def tokens_cut_by(self, place: Place) -> set[int]:
        return {token for edge in place if (token := self._token_around(edge)) is not None}

    def _exactly(self, text: str) -> Iterator[Place]:
        start = self.text.find(text)
        while start >= 0:
            yield start, start + len(text)
            start = self.text.find(text, start + 1)

    def _loosely(self, text: str) -> Iterator[Place]:
        """In any case, spacing and Unicode form."""
        for form in {text, normalize("NFC", text), normalize("NFD", text)}:
            words = ("".join(_ALIKE.get(c) or re.escape(c) for c in word) for word in form.split())
            yield from (found.span() for found in re.finditer(r"\s+".join(words), self.text, re.I))

    def _fits(self, places: Iterable[Place]) -> dict[Place, Fit]:
        return {place: max(map(self._fit_of_edge, place)) for place in places}

    def _fit_of_edge(self, edge: int) -> Fit:
        if self._token_around(edge) is None:
            return Fit.WHOLE_TOKENS
        before, after = (category(character)[0] for character in self.text[edge - 1 : edge + 1])
        is_within = after == "M" or before + after in ("LL", "ML", "NN")
        if is_within or _WITHIN_A_NUMBER.match(self.text, edge):
            return Fit.PART_OF_A_WORD
        return Fit.PART_OF_A_TOKEN

    def _token_around(self, edge: int) -> int | None:
        token = bisect_right(self._starts, edge) - 1
        is_inside = token >= 0 and 0 < edge - self._starts[token] < len(self._words[token])
        return token if is_inside else None
