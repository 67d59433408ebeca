"""Lines that a program wrote, such as logs: the columns that they share, and each one's field."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Flags, Longs
from fewform.data.shapes import outline
from fewform.fields.examples import Examples
from fewform.fields.listed import covered
from fewform.fields.sample import Sample
from fewform.words.spelling import numbered

# A column is in this share of the lines. The rest are stack traces and the like.
_MOST_LINES = 0.93
# Fewer lines would share columns by chance, and one column is only a sentence's last stop.
_FEWEST_LINES, _FEWEST_COLUMNS = 10, 2
_MOST_COLUMNS = 60
# Plain words make a column only if so few fill it, as the levels of a log do.
_FEW_WORDS = 5
# A column is a field's if it holds this share of the field's distinct examples.
_OWN_EXAMPLES = 0.4
# Or if the field's examples fill it in this share of the lines.
_FILLED = 0.8
# Free text is a field's only if this share of those stand at its start. Else they are values in it.
_LEADING_EXAMPLES = 0.3
# A field with this share of its examples in its columns is found nowhere else.
_CONFINED = 0.9
# They also stand inside sentences and lists, so they end a column only at a fixed distance.
_WEAK_PUNCTUATION = ".,"
_CLOSERS = {"[": "]", "(": ")", "<": ">", "{": "}", '"': '"'}


class Column(NamedTuple):
    lines: Longs
    firsts: Longs
    ends: Longs
    is_free: bool
    """Whether it has any number of parts, and not one."""


class Template(NamedTuple):
    """The spans that the columns give, with those in no field."""

    firsts: Longs
    ends: Longs
    labels: Longs
    confined: list[int]
    """The fields that stand only in their columns."""
    in_lines: Longs
    """The parts of the lines that fit."""


def template_of(sample: Sample, examples: Examples) -> Template | None:
    columns = list(_Reader(sample).columns())
    if sum(not column.is_free for column in columns) < _FEWEST_COLUMNS:
        return None
    firsts, ends, labels = examples.spans()
    fields, bounds, lines = sample.fields, sample.parts.bounds, columns[-1].lines
    columns = [_only(column, lines) for column in columns]
    owners = np.full(len(sample.ids), len(columns))
    for number, column in enumerate(columns):
        owners[covered(column.firsts, column.ends)] = number
    # Each distinct example counts once, however often the lines repeat it.
    words = sample.parts.words
    spans = zip(labels.tolist(), firsts.tolist(), ends.tolist(), strict=True)
    kinds = numbered([f"{label} {words[first:end]}" for label, first, end in spans])[0]
    weights = 1 / np.bincount(kinds)[kinds]
    totals = np.bincount(labels, weights, fields) + 1e-9

    is_whole = examples.is_whole[firsts]
    own: dict[int, list[int]] = {}
    for number, column in enumerate(columns):
        is_in = (owners[firsts] <= number) & (number <= owners[ends - 1])
        shares = np.bincount(labels, weights * is_in, fields) / totals
        best = int(shares.argmax())
        if column.is_free:
            leads = is_in & (np.isin(firsts, column.firsts) | (owners[firsts] < number))
            leads &= ~is_whole | np.isin(ends, column.ends) | (owners[ends - 1] > number)
            leading = weights[leads & (labels == best)].sum() / totals[best]
            is_own = np.sum(shares > _OWN_EXAMPLES) == 1
            is_own &= leading > _LEADING_EXAMPLES * shares[best]
        elif (filled := np.bincount(labels, is_in, fields)).max() > _FILLED * len(lines):
            best, is_own = int(filled.argmax()), True
        else:
            is_own = shares[best] > _OWN_EXAMPLES
        if is_own:
            own.setdefault(best, []).append(number)
    # A field runs from its first column to its last, unless another's lies between.
    taken = {number for numbers in own.values() for number in numbers}
    ranges = {
        label: range(numbers[0], numbers[-1] + 1)
        for label, numbers in own.items()
        if taken.intersection(range(numbers[0], numbers[-1] + 1)) == set(numbers)
    }
    if not _is_plausible(sample, columns, {n for numbers in ranges.values() for n in numbers}):
        return None
    found = [(columns[r[0]].firsts, columns[r[-1]].ends, label) for label, r in ranges.items()]
    has_example = np.zeros(len(sample.ids), np.bool_)
    has_example[covered(firsts, ends)] = True
    for number, column in enumerate(columns):
        if not column.is_free and not any(number in numbers for numbers in ranges.values()):
            places = column.firsts[~has_example[column.firsts]]
            found.append((places, places + 1, fields))
    confined = [
        label
        for label, numbers in ranges.items()
        if weights[(labels == label) & np.isin(owners[firsts], numbers)].sum()
        > _CONFINED * totals[label]
    ]
    found = [(starts[starts < stops], stops[starts < stops], k) for starts, stops, k in found]
    return Template(
        np.concatenate([starts for starts, _, _ in found]),
        np.concatenate([stops for _, stops, _ in found]),
        np.concatenate([np.full(len(starts), label) for starts, _, label in found]),
        confined,
        covered(bounds[lines], bounds[lines + 1]),
    )


def _is_plausible(sample: Sample, columns: list[Column], in_fields: set[int]) -> bool:
    """A program wrote the lines if they have columns of numbers, or all have as many cells.

    People also put punctuation between fields, but leave some out, so its places tell nothing.
    """
    parts, own = sample.parts, [columns[number] for number in in_fields]
    has_digit = np.array([any(map(str.isdigit, word)) for word in parts.spellings])[parts.ids]
    numeric = {
        number
        for number, column in enumerate(columns)
        if not column.is_free and has_digit[column.firsts].mean() >= _MOST_LINES
    }
    if numeric & in_fields or (own and len(numeric) >= _FEWEST_COLUMNS):
        return True
    separators = [np.bincount(parts.ids[c.firsts]).argmax() for c in columns if not c.is_free]
    rest = covered(columns[-1].firsts + 1, parts.bounds[columns[-1].lines + 1])
    more = np.isin(parts.ids[rest], separators).sum() / len(columns[-1].lines)
    return any(column.is_free for column in own) and bool(more <= 1 - _MOST_LINES)


def _only(column: Column, lines: Longs) -> Column:
    kept = np.isin(column.lines, lines)
    return Column(lines, column.firsts[kept], column.ends[kept], column.is_free)


class _Reader:
    """Goes through all lines at once, from the left, and drops those that do not fit."""

    def __init__(self, sample: Sample) -> None:
        parts = sample.parts
        outlines, self._names = numbered(list(map(outline, parts.spellings)))
        self._ids, self._outlines = parts.ids, outlines[parts.ids]
        self._lines = np.flatnonzero(np.diff(parts.bounds))
        self._places, self._limits = parts.bounds[self._lines], parts.bounds[self._lines + 1]
        self._enough = max(_MOST_LINES * len(self._lines), _FEWEST_LINES)
        counts = np.bincount(self._outlines, minlength=len(self._names))
        self._punctuation = {
            name: np.append(np.flatnonzero(self._outlines == number), len(self._ids))
            for number, name in enumerate(self._names)
            if counts[number] >= self._enough and not any(map(str.isalnum, name))
        }

    def columns(self) -> Iterator[Column]:
        before = ""
        for _ in range(_MOST_COLUMNS):
            goes_on = self._places < self._limits
            if goes_on.sum() < self._enough:
                return
            places = self._places[goes_on]
            usual = int(np.bincount(self._outlines[places]).argmax())
            fits = goes_on.copy()
            fits[goes_on] = self._outlines[places] == usual
            few = np.sort(np.bincount(self._ids[places]))[-_FEW_WORDS:].sum() >= self._enough
            name = self._names[usual]
            is_column = fits.sum() >= self._enough and (few or not name.isalpha())
            if is_column and not self._is_free_in_brackets(before):
                yield self._take(fits if name in self._punctuation else goes_on)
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

    def _take(self, kept: Flags, ends: Longs | None = None) -> Column:
        firsts, self._lines, self._limits = (
            self._places[kept],
            self._lines[kept],
            self._limits[kept],
        )
        self._places = firsts + 1 if ends is None else ends[kept]
        return Column(self._lines, firsts, self._places, ends is not None)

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
