"""Lines that a program wrote, such as logs: which field each of their columns holds."""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Longs
from fewform.fields.columns import MOST_LINES, Column, columns_in
from fewform.fields.examples import Examples
from fewform.fields.listed import covered
from fewform.fields.sample import Sample
from fewform.words.spelling import numbered

# One column is only a sentence's last stop.
_FEWEST_COLUMNS = 2
# A column is a field's if it holds this share of the field's distinct examples.
_OWN_EXAMPLES = 0.4
# Or if the field's examples fill it in this share of the lines.
_FILLED = 0.8
# Free text is a field's only if this share of those stand at its start. Else they are values in it.
_LEADING_EXAMPLES = 0.3
# A field with this share of its examples in its columns is found nowhere else.
_CONFINED = 0.9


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
    firsts, ends, labels = examples.spans()
    columns = columns_in(sample, firsts, ends)
    if sum(not column.is_free for column in columns) < _FEWEST_COLUMNS:
        return None
    fields, bounds, lines = sample.fields, sample.parts.bounds, columns[-1].lines
    owners = np.full(len(sample.ids), len(columns))
    for number, column in enumerate(columns):
        owners[covered(column.firsts, column.ends)] = number
    in_lines = covered(bounds[lines], bounds[lines + 1])
    kept = np.isin(firsts, in_lines)
    firsts, ends, labels = firsts[kept], ends[kept], labels[kept]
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
            places = covered(column.firsts, column.ends)
            places = places[~has_example[places]]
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
        in_lines,
    )


def _is_plausible(sample: Sample, columns: list[Column], in_fields: set[int]) -> bool:
    """A program wrote the lines if they begin alike and have columns of numbers, or if all have as
    many cells.

    People also put punctuation between fields, but leave some out, so its places tell nothing.
    """
    parts, own = sample.parts, [columns[number] for number in in_fields]
    numeric = {number for number, column in enumerate(columns) if column.is_numeric}
    has_numbers = numeric & in_fields or (own and len(numeric) >= _FEWEST_COLUMNS)
    if has_numbers and not columns[0].is_free:
        return True
    separators = [np.bincount(parts.ids[c.firsts]).argmax() for c in columns if not c.is_free]
    rest = covered(columns[-1].firsts + 1, parts.bounds[columns[-1].lines + 1])
    more = np.isin(parts.ids[rest], separators).sum() / len(columns[-1].lines)
    return any(column.is_free for column in own) and bool(more <= 1 - MOST_LINES)
