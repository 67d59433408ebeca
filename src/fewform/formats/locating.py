"""Deciding which occurrence each value of a record is, where only their texts are given."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from math import prod
from operator import itemgetter
from typing import NamedTuple

from fewform.errors import InputError, quoted
from fewform.formats.occurrences import Finder, Fit, Value
from fewform.formats.spreadsheet import Place

# Ever looser readings of a field's values: the worst fit allowed, and whether they are in order.
_READINGS = [
    (Fit.WHOLE_TOKENS, True),
    (Fit.PART_OF_A_TOKEN, True),
    (Fit.PART_OF_A_TOKEN, False),
    (Fit.PART_OF_A_WORD, False),
]
# Past these, values stay undecided, so that time is linear in the length of a record.
_MOST_OPTIONS, _MOST_ARRANGEMENTS = 100, 2000


class MisplacedValue(InputError):
    def __init__(self, value: Value, cause: str) -> None:
        super().__init__(f"{quoted(value.text)} {cause}")
        self.label = value.label


class Located(NamedTuple):
    places: list[Place | None]
    """For each value, or None where it could be in several."""
    unknown: set[Place]
    """Where those could be."""


def located(finder: Finder, values: Sequence[Value], taken: Sequence[Place] = ()) -> Located:
    """Values do not overlap each other or what is `taken`.

    As far as that allows, they are whole tokens, and a field's come in the order of the text.
    """
    by_fit, readings = _places_by_fit(finder, values), Counter[str]()
    labels = {value.label for value in values}
    while True:
        options, chains = [], dict[object, list[int]]()
        for number, value in enumerate(values):
            fit, is_ordered = _READINGS[readings[value.label]]
            options.append(by_fit[value][fit])
            chains.setdefault(value.label if is_ordered else value, []).append(number)
        options += [[place] for place in taken]
        clash = _narrow(options, list(chains.values()), len(finder.text))
        if not clash:
            options = options[: len(values)]
            open_ones = {id(own): own for own in options if own[1:2]}
            places = [None if own[1:2] else own[0] for own in options]
            return Located(places, set[Place]().union(*open_ones.values()))
        clashing = [values[number] for number in clash if number < len(values)]
        tight = {label for label in labels if readings[label] < len(_READINGS) - 1}
        if not tight:
            raise _overlap(clashing)
        readings.update(tight & {value.label for value in clashing} or tight)


def absent(value: Value, text: str) -> MisplacedValue:
    return MisplacedValue(value, f"is not in the text {quoted(text, 60)}. Copy it from there.")


def _overlap(values: list[Value]) -> MisplacedValue:
    first, last = values[0], values[-1]
    if first == last:
        return MisplacedValue(first, "is given more often than the text has room for. Remove one.")
    cause = f"overlaps {quoted(last.text)} of {last.label} in the text. Shorten or remove one."
    return MisplacedValue(first, cause)


def _places_by_fit(finder: Finder, values: Sequence[Value]) -> dict[Value, list[list[Place]]]:
    """For each value and each `Fit`, its places that fit so well, or else those that fit best."""
    fits = {value: finder.places(value) for value in values}
    # Once 400 is known to be a value, the g of `400g` is as likely a one as any token.
    parted = set[int]()
    for value, own in fits.items():
        if not own:
            raise absent(value, finder.text)
        best = min(own.values())
        parted.update(*(finder.tokens_cut_by(place) for place in own if own[place] == best))
    found = {}
    for value, own in fits.items():
        parts = (place for place, fit in own.items() if fit == Fit.PART_OF_A_TOKEN)
        raised = own | {p: Fit.WHOLE_TOKENS for p in parts if finder.tokens_cut_by(p) <= parted}
        best = min(raised.values())
        found[value] = [[p for p, fit in raised.items() if fit <= max(best, f)] for f in Fit]
    return found


def _narrow(options: list[list[Place]], chains: list[list[int]], length: int) -> list[int]:
    """Strikes out the options that no arrangement uses. Returns values that clash, if any do."""
    before = None
    while before != (sizes := list(map(len, options))):
        before = sizes
        for chain in chains:
            if clash := _keep_in_order(options, chain):
                return clash
        if clash := _keep_apart(options, length):
            return clash
    return _keep_arrangeable(options, chains)


def _keep_in_order(options: list[list[Place]], chain: list[int]) -> list[int]:
    firsts, earliest = [], 0
    for number in chain:
        firsts.append(bisect_left(options[number], earliest, key=itemgetter(0)))
        if firsts[-1] == len(options[number]):
            return [number]
        earliest = options[number][firsts[-1]][1]
    latest = options[chain[-1]][-1][1]
    for number, first in zip(reversed(chain), reversed(firsts), strict=True):
        end = bisect_right(options[number], latest, first + 1, key=itemgetter(1))
        latest = options[number][end - 1][0]
        if end - first <= _MOST_OPTIONS:
            options[number] = options[number][first:end]
    return []


def _keep_apart(options: list[list[Place]], length: int) -> list[int]:
    is_taken, decided = bytearray(length), dict[Place, int]()
    for number in sorted(range(len(options)), key=lambda number: len(options[number])):
        if len(own := options[number]) > _MOST_OPTIONS:
            break
        free = [place for place in own if is_taken.find(1, *place) < 0]
        if not free:
            return [number, *(other for place, other in decided.items() if overlap(place, own[0]))]
        options[number] = free
        if len(free) == 1:
            start, end = free[0]
            is_taken[start:end], decided[start, end] = b"\1" * (end - start), number
    return []


def _keep_arrangeable(options: list[list[Place]], chains: list[list[int]]) -> list[int]:
    """Tries every arrangement of the values that are still open."""
    numbers = [number for number, own in enumerate(options) if len(own) > 1]
    sizes = (len(options[number]) for number in numbers[: _MOST_ARRANGEMENTS.bit_length()])
    if not numbers or prod(sizes) > _MOST_ARRANGEMENTS:
        return []
    ordered = [pair for chain in chains for pair in pairwise(chain) if set(pair) <= set(numbers)]
    used = {number: set[Place]() for number in numbers}
    for places in product(*(options[number] for number in numbers)):
        chosen = dict(zip(numbers, places, strict=True))
        is_apart = not any(overlap(*pair) for pair in pairwise(sorted(places)))
        if is_apart and all(chosen[left] < chosen[right] for left, right in ordered):
            for number, place in chosen.items():
                used[number].add(place)
    for number in numbers:
        options[number] = sorted(used[number])
    return [] if options[numbers[0]] else numbers


def overlap(one: Place, other: Place) -> bool:
    return one[0] < other[1] and other[0] < one[1]
