"""The columns that nearly all lines share, as those of a log do."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Flags, Ids, Longs
from fewform.data.shapes import outline
from fewform.fields.sample import Sample
from fewform.words.spelling import numbered

# A column is in this share of the lines that had those before it. The rest are stack traces and
# the like. The second share of all lines has every column.
MOST_LINES, _KEPT_LINES = 0.93, 0.88
# Fewer lines would share columns by chance.
_FEWEST_LINES = 10
_MOST_COLUMNS = 60
# Plain words make a column if so few fill it, as the levels of a log do.
_FEW_WORDS = 5
# Any words do if a column of numbers follows within so many.
_REACH = 4
# With no space around them, these hold a name such as `node-7.lan` together.
_JOINERS = "-", ".", "/", "_", "@"
# One of them parts cells all the same if this share of the examples ends at it.
_PARTING = 0.2
# They also stand inside sentences and lists, so they end a column only at a fixed distance.
_WEAK_PUNCTUATION = ".,"
_NUMERIC, _PLAIN = "9", "x"
_CLOSERS = {"[": "]", "(": ")", "<": ">", "{": "}", '"': '"'}


class Column(NamedTuple):
    lines: Longs
    firsts: Longs
    ends: Longs
    is_free: bool
    """Whether it has any number of cells, and not one."""
    is_numeric: bool


def columns_in(sample: Sample, firsts: Longs, ends: Longs) -> list[Column]:
    """Of the lines that have them all. The spans given are those of the examples."""
    parts, words = sample.parts, sample.parts.words
    cells = _cells(sample, np.append(firsts - 1, ends))
    ids, names = numbered(["".join(words[start:end]) for start, end in pairwise(cells.tolist())])
    found = list(_Reader(ids, names, np.searchsorted(cells, parts.bounds)).columns())
    return [
        own._replace(
            lines=own.lines[kept], firsts=cells[own.firsts[kept]], ends=cells[own.ends[kept]]
        )
        for own in found
        for kept in [np.isin(own.lines, found[-1].lines)]
    ]


def _cells(sample: Sample, beside_examples: Longs) -> Longs:
    """Their bounds among the parts."""
    parts = sample.parts
    starts, stops = parts.offsets(sample.records)
    touches = np.append(starts == np.roll(stops, 1), False)
    touches[parts.bounds] = False
    is_word = np.array([word[:1].isalnum() for word in parts.spellings])[parts.ids]
    is_inner = touches[:-1] & touches[1:] & np.roll(is_word, 1) & np.roll(is_word, -1)
    joins = np.zeros(len(touches), np.bool_)
    for joiner in set(_JOINERS).intersection(parts.spellings):
        own = np.append(is_inner & (parts.ids == parts.spellings.index(joiner)), False)
        if own[beside_examples].sum() <= _PARTING * len(beside_examples) / 2:
            joins |= own
    return np.flatnonzero(~(joins | np.roll(joins, 1)))


def _kind(cell: str) -> str:
    if not any(map(str.isalnum, cell)):
        return outline(cell)
    return _NUMERIC if any(map(str.isdigit, cell)) else _PLAIN


class _Reader:
    """Goes through all lines at once, from the left, and drops those that do not fit."""

    def __init__(self, ids: Ids, cells: list[str], bounds: Longs) -> None:
        kinds, self._names = numbered(list(map(_kind, cells)))
        self._ids, self._kinds = ids, kinds[ids]
        self._lines = np.flatnonzero(np.diff(bounds))
        self._places, self._limits = bounds[self._lines], bounds[self._lines + 1]
        self._fewest = max(_KEPT_LINES * len(self._lines), _FEWEST_LINES)
        counts = np.bincount(self._kinds, minlength=len(self._names))
        self._punctuation = {
            name: np.append(np.flatnonzero(self._kinds == number), len(ids))
            for number, name in enumerate(self._names)
            if counts[number] >= self._enough and name not in (_NUMERIC, _PLAIN)
        }

    @property
    def _enough(self) -> float:
        return max(MOST_LINES * len(self._lines), self._fewest)

    def columns(self) -> Iterator[Column]:
        before = ""
        for _ in range(_MOST_COLUMNS):
            goes_on = self._places < self._limits
            if goes_on.sum() < self._enough:
                return
            name, fits = self._column_at(0)
            if (name or self._leads_to_numbers()) and not self._is_free_in_brackets(before):
                yield self._take(
                    fits if name in self._punctuation else goes_on, is_numeric=name == _NUMERIC
                )
                before = name
            elif (ends := self._next_punctuation(before)) is None:
                if np.bincount(self._limits - self._places).max() < self._enough:
                    yield self._take(np.ones_like(goes_on), self._limits)
                    return
                yield self._take(goes_on)
            elif self._is_fixed(ends) and np.median(ends - self._places) > 0:
                yield self._take((ends < self._limits) & (ends > self._places))
            else:
                yield self._take(ends < self._limits, ends)
                before = ""

    def _leads_to_numbers(self) -> bool:
        """Whether a few cells of words come before a column of numbers."""
        is_word = np.isin(self._names, (_NUMERIC, _PLAIN))[self._kinds]
        for step in range(_REACH):
            if (
                is_word[(self._places + step)[self._places + step < self._limits]].sum()
                < self._enough
            ):
                return False
            if self._column_at(step + 1)[0] == _NUMERIC:
                return True
        return False

    def _column_at(self, step: int) -> tuple[str, Flags]:
        """The kind of the cells so far ahead if they surely make a column, and which have it."""
        fits = self._places + step < self._limits
        places = self._places[fits] + step
        usual = int(np.bincount(self._kinds[places], minlength=1).argmax())
        fits[fits] = self._kinds[places] == usual
        is_few = np.sort(np.bincount(self._ids[places]))[-_FEW_WORDS:].sum() >= self._enough
        is_sure = fits.sum() >= self._enough and (is_few or self._names[usual] != _PLAIN)
        return self._names[usual] if is_sure else "", fits

    def _take(self, kept: Flags, ends: Longs | None = None, is_numeric: bool = False) -> Column:
        firsts, self._lines, self._limits = (
            self._places[kept],
            self._lines[kept],
            self._limits[kept],
        )
        self._places = firsts + 1 if ends is None else ends[kept]
        return Column(self._lines, firsts, self._places, ends is not None, is_numeric)

    def _is_free_in_brackets(self, before: str) -> bool:
        ends = self._next_punctuation(before) if _CLOSERS.get(before) in self._punctuation else None
        return ends is not None and not self._is_fixed(ends)

    def _is_fixed(self, ends: Longs) -> bool:
        distances = (ends - self._places)[ends < self._limits]
        return bool(np.bincount(distances).max(initial=0) >= self._enough)

    def _next_punctuation(self, before: str) -> Longs | None:
        """Where each line has the nearest that nearly all have, or what closes a bracket."""
        found: dict[str, Longs] = {}
        for name, places in self._punctuation.items():
            ends = np.minimum(places[np.searchsorted(places, self._places)], self._limits)
            if np.sum(ends < self._limits) >= self._enough and (
                name not in _WEAK_PUNCTUATION or self._is_fixed(ends)
            ):
                found[name] = ends
        if _CLOSERS.get(before) in found:
            return found[_CLOSERS[before]]
        return found[min(found, key=lambda name: found[name].sum())] if found else None
