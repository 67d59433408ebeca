"""Finding the prototypes that are phrases or patterns, and so match tokens and not word types."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import regex

from fewform.data.arrays import Flags, Ids, Longs
from fewform.data.forms import folded
from fewform.data.patterns import Pattern, fits_digits
from fewform.data.prototypes import Prototypes
from fewform.data.shapes import outline
from fewform.fields.rows.pieces import Stream, pieces_of

Test = str | Callable[[str], bool]
"""A piece in folded form, or a test of one."""

_DIGITS_PIECE = regex.compile(r"[#\p{L}\p{N}\p{M}]+|\S")


def tests_for(prototype: str | Pattern) -> list[Test]:
    """One for each piece in turn."""
    if isinstance(prototype, str):
        return list(map(folded, pieces_of(prototype)))
    if prototype.kind == "shape":
        return [partial(_has_outline, piece) for piece in pieces_of(prototype.value)]
    if prototype.kind == "digits":
        parts = _DIGITS_PIECE.findall(prototype.value)
        return [partial(_has_digits, part) if "#" in part else part for part in parts]
    return [prototype.matches]


def _has_outline(wanted: str, piece: str) -> bool:
    return outline(piece) == wanted


def _has_digits(pattern: str, piece: str) -> bool:
    return len(pattern) == len(piece) and fits_digits(pattern, folded(piece))


class Finder:
    """Over one stream, whose ids index `pieces`."""

    def __init__(self, pieces: Sequence[str], stream: Stream) -> None:
        self._pieces, self._stream = pieces, stream
        self._forms: dict[str, int] = {}
        numbers = [self._forms.setdefault(form, len(self._forms)) for form in map(folded, pieces)]
        self._stream_forms = np.array(numbers, np.int32)[stream.ids]
        self._places = np.argsort(self._stream_forms, kind="stable")
        self._firsts = np.append(
            0, np.bincount(self._stream_forms, minlength=len(numbers)).cumsum()
        )
        self._record_ends = stream.bounds[1:].repeat(np.diff(stream.bounds))

    def starts(self, tests: Sequence[Test]) -> Ids:
        """Where the pieces pass the tests in turn."""
        if isinstance(tests[0], str):
            form = self._forms.get(tests[0])
            found = self._places[
                slice(0) if form is None else slice(*self._firsts[form : form + 2])
            ]
        else:
            found = np.arange(len(self._places))
        found = found[found + len(tests) <= self._record_ends[found]]
        for offset, test in enumerate(tests):
            found = found[self._passing(test, found + offset)]
        return found.astype(np.int32)

    def _passing(self, test: Test, places: Longs) -> Flags:
        if isinstance(test, str):
            return np.asarray(self._stream_forms[places] == self._forms.get(test, -1))
        distinct, inverse = np.unique(self._stream.ids[places], return_inverse=True)
        return np.array([test(self._pieces[i]) for i in distinct.tolist()], np.bool_)[inverse]


class Matcher:
    """A longer match wins over a shorter one."""

    def __init__(self, prototypes: Prototypes, labels: Sequence[str]) -> None:
        rules = [
            (tests_for(prototype), labels.index(label.name) + 1)
            for label in prototypes.labels.values()
            for prototype in label.patterns | label.words
            if not isinstance(prototype, str) or pieces_of(prototype)[1:]
        ]
        self.rules = sorted(rules, key=lambda rule: len(rule[0]))

    def __call__(self, pieces: Sequence[str], stream: Stream) -> Ids:
        """For each piece of the stream, 1 + the position of its label, or 0."""
        matches = np.zeros(len(stream.ids), np.int32)
        if self.rules:
            finder = Finder(pieces, stream)
            for tests, label in self.rules:
                matches[finder.starts(tests)[:, None] + np.arange(len(tests))] = label
        return matches
