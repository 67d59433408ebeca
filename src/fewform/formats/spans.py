"""From spans, as JSON Lines and mappings give them, to runs of tokens with exact edges."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Real
from operator import add
from typing import Any, NamedTuple

from fewform.data.fields import OUTSIDE, UNLABELLED, Run, Span
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.locating import absent, located, overlap
from fewform.formats.occurrences import Finder, Fit, Value
from fewform.formats.spreadsheet import Place


class _Given(NamedTuple):
    label: str
    text: str | None
    place: Place | None


def is_withheld(item: Mapping[str, Any]) -> bool:
    """Whether Prodigy's annotator turned the record or the span down, or skipped it."""
    return str(item.get("answer")).strip().lower() in ("reject", "ignore")


def read(spans: Iterable[Any], record: Sentence) -> list[Run]:
    """A span needs offsets or a text. Where the two disagree, the text was edited and counts."""
    given = [_parsed(span, record.start) for span in spans]
    finder = Finder(record)
    given = _shifted([span for span in given if span.text != ""], finder)
    placed, unknown = dict[tuple[str, Place], None](), set[Place]()
    edited, unplaced = list[tuple[Value, Place]](), list[Value]()
    for span in given:
        value = Value(span.label, span.text or "")
        if place := _own_place(span, record.text):
            placed[span.label, place] = None
        elif span.place and 0 <= span.place[0] < len(record.text):
            edited.append((value, span.place))
        else:
            unplaced.append(value)
    for value, old in edited:
        placed[value.label, _nearest(finder, value, old, _taken(placed))] = None
    _check_apart(_taken(placed), record.text)
    for value in unplaced:
        unknown.update(finder.places(value) if value.label == UNLABELLED else ())
    wanted = [value for value in unplaced if value.label != UNLABELLED]
    found = located(finder, wanted, _taken(placed))
    pairs = zip(wanted, found.places, strict=True)
    values = [*placed, *((value.label, place) for value, place in pairs if place)]
    unknown |= found.unknown | {place for label, place in values if label == UNLABELLED}
    return runs_at(record, [pair for pair in values if pair[0] != UNLABELLED], unknown)


def runs_at(
    record: Sentence, values: Iterable[tuple[str, Place]], unknown: Iterable[Place]
) -> list[Run]:
    """In order. A token with an unknown part is unlabelled, and so is a value that shares it."""
    starts = [start - record.start for start in record.starts()]
    ends = list(map(add, starts, map(len, record.written or record.words)))
    is_unknown, runs = bytearray(len(record.text)), list[Run]()
    for start, end in unknown:
        is_unknown[start:end] = b"\1" * (end - start)
    for label, (start, end) in sorted(values, key=lambda pair: pair[1]):
        is_unknown[start:end] = bytes(end - start)
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if first < stop and label != OUTSIDE:
            skipped, trimmed = max(start - starts[first], 0), max(ends[stop - 1] - end, 0)
            runs.append(Run(label, first, stop, None, skipped, trimmed))
    if 1 not in is_unknown:
        return runs
    edges = enumerate(zip(starts, ends, strict=True))
    tokens = {token for token, (start, end) in edges if 1 in is_unknown[start:end]}
    # Values that share tokens form a row, along which this spreads in both directions.
    for run in [*runs, *reversed(runs)]:
        if run.first in tokens or run.end - 1 in tokens:
            tokens.update(range(run.first, run.end))
    runs = [run for run in runs if run.first not in tokens]
    runs += [Run(UNLABELLED, token, token + 1) for token in tokens]
    return sorted(runs, key=lambda run: run.first)


def _parsed(span: object, base: int) -> _Given:
    fields = span._asdict() if isinstance(span, Span) else span if isinstance(span, Mapping) else {}
    label, text, start, end = map(fields.get, ("label", "text", "start", "end"))
    has_place = all(isinstance(edge, Real) and edge % 1 == 0 for edge in (start, end))
    if not isinstance(label, str) or not (isinstance(text, str) or (text is None and has_place)):
        raise InputError(
            'a span needs a "label", with a string "text" or whole numbers "start" and "end"; '
            f"found {quoted(repr(span), 80)}."
        )
    place = (int(fields["start"]) - base, int(fields["end"]) - base) if has_place else None
    return _Given(UNLABELLED if is_withheld(fields) else label, text and text.strip(), place)


def _held(place: Place, text: str) -> str:
    return text[slice(*place)] if 0 <= place[0] <= place[1] <= len(text) else ""


def _own_place(span: _Given, text: str) -> Place | None:
    """Its offsets without the white space at their edges, unless its text overrules them."""
    held = _held(span.place, text) if span.place else ""
    if span.place and held.strip() and span.text in (None, held.strip()):
        start = span.place[0] + len(held) - len(held.lstrip())
        return start, start + len(held.strip())
    if span.text is None:
        message = f"a span of {quoted(span.label)} has offsets that hold no part of the text."
        raise InputError(f'{message} Mend its "start" and "end", or give its "text".')
    return None


def _shifted(spans: list[_Given], finder: Finder) -> list[_Given]:
    """Offsets into a whole file are all off by one amount, which two or more spans can show."""
    both = [(span.text, span.place) for span in spans if span.text and span.place]
    if len(both) < max(len(spans), 2) or any(_held(p, finder.text) == text for text, p in both):
        return spans
    first_text, (first_start, _) = both[0]
    for start, _ in finder.places(Value("", first_text)):
        shift = start - first_start
        if all(_held((p[0] + shift, p[1] + shift), finder.text) == text for text, p in both):
            places = [(left + shift, right + shift) for _, (left, right) in both]
            return [span._replace(place=p) for span, p in zip(spans, places, strict=True)]
    return spans


def _taken(placed: Iterable[tuple[str, Place]]) -> list[Place]:
    return sorted(place for label, place in placed if label != UNLABELLED)


def _nearest(finder: Finder, value: Value, old: Place, taken: list[Place]) -> Place:
    """Another span's text is passed over, and so is a part of some other word."""
    if not (fits := finder.places(value)):
        raise absent(value, finder.text)

    def rank(place: Place) -> tuple[bool, bool, int]:
        before = bisect_left(taken, (place[1], 0))
        is_taken = before > 0 and overlap(place, taken[before - 1])
        is_stray = fits[place] == Fit.PART_OF_A_WORD and not overlap(place, old)
        return is_stray, is_taken, abs(place[0] - old[0]) + abs(place[1] - old[1])

    return min(fits, key=rank)


def _check_apart(places: list[Place], text: str) -> None:
    for pair in pairwise(places):
        if overlap(*pair):
            left, right = (quoted(_held(place, text)) for place in pair)
            raise InputError(f"the spans {left} and {right} overlap. Shorten or remove one.")
