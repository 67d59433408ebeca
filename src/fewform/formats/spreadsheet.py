"""What a spreadsheet or pandas makes of a number, a date or a time, and how to find it again."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

Place = tuple[int, int]

# Spreadsheets keep this many digits of a number.
DIGITS_KEPT = 15
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,][0-9]*[1-9])?")
_DIGITS = re.compile(r"(?:\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*(?:[eE][+-]?\d{1,3}(?!\d))?")
_AMOUNT = re.compile(rf"(?P<before>-?[$€£¥]?) ?(?P<digits>{_DIGITS.pattern}) ?(?P<after>[%€]?)")
# A phone number's plus is lost. Before a shorter number it is more likely a sign of its own.
_PHONE_PLUS = r"(?:(?<!\w)\+(?=\d{7}))?"
_WITH_POINT = re.compile(r"(?:\d*|\d{1,3}(?:,\d{3})+)(?:\.\d+)?(?:[eE][+-]?\d+)?")
_BETWEEN_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_SWAPPED_MARKS = str.maketrans(".,", ",.")

_MONTH = rf"(?<![a-z])(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}+"
_DATES = [
    r"\d{1,4}[-/.]\d{1,4}[-/.]\d{1,4}",
    r"\d{1,4}[-/.]\d{1,4}",
    rf"\d{{1,2}}[-/. ]{{0,2}}{_MONTH}[-/., ]{{0,2}}\d{{2,4}}",
    rf"\d{{1,2}}[-/. ]{{0,2}}{_MONTH}",
    rf"{_MONTH}[-/. ]{{0,2}}\d{{1,2}}[-/, ]{{1,2}}\d{{2,4}}",
    rf"{_MONTH}[-/., ]{{0,2}}\d{{1,4}}",
]
_TIMES = [r"\d{1,2}(?::\d\d){0,2}\s?[ap]m\b", r"\d{1,3}(?::\d\d){1,2}"]
_MOMENTS = [
    re.compile(rf"(?<!\d)(?<!\d[-/.:]){form}(?![-/.:]?\d)", re.I)
    for form in [
        *(rf"(?P<date>{day})(?P<time>)" for day in _DATES),
        *(rf"(?P<date>)(?P<time>{time})" for time in _TIMES),
        *(rf"(?P<date>{_DATES[0]})[ T](?P<time>{time})" for time in _TIMES),
    ]
]
_DATE_PART = re.compile(rf"\d+|{_MONTH}", re.I)
_MIDNIGHT = 0, 0, 0
# A date that has lost its format shows as a count of days.
_DAY_NUMBER, DAY_ZERO = re.compile(r"[0-9]{5}"), date(1899, 12, 30)


def is_plain_number(cell: str) -> bool:
    """Whether it is written as a spreadsheet writes numbers, so that it may have been `007`."""
    return bool(_PLAIN_NUMBER.fullmatch(cell))


def originals(cell: str, text: str) -> Iterator[Place]:
    """The places in `text` of what could have been turned into `cell`."""
    amount = _AMOUNT.fullmatch(_BETWEEN_THOUSANDS.sub("", cell))
    if not (amount and _values(amount["digits"], DIGITS_KEPT)):
        return _moments(cell, text)
    places = list(_amounts(amount, text))
    if not places and _DAY_NUMBER.fullmatch(cell):
        return _moments(str(DAY_ZERO + timedelta(int(cell))), text)
    return iter(places)


def _moments(cell: str, text: str) -> Iterator[Place]:
    if not (moment := next(filter(None, (form.fullmatch(cell) for form in _MOMENTS)), None)):
        return
    found = (match for form in _MOMENTS for match in form.finditer(text))
    places, reach = [match.span() for match in found if _became(match, moment)], 0
    # Of `March 3, 2020` and the `March 3` in it, the whole is meant.
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if end > reach:
            yield start, end
            reach = end


def _amounts(cell: re.Match[str], text: str) -> Iterator[Place]:
    mantissa, is_rounded, _ = cell["digits"].upper().partition("E")
    digits = sum(map(str.isdecimal, mantissa)) if is_rounded else DIGITS_KEPT
    wanted = _values(cell["digits"], digits)
    before = f"{re.escape(cell['before'])} ?" if cell["before"] else _PHONE_PLUS
    after = f"(?P<after> ?{cell['after']})?" if cell["after"] else "(?P<after>)"
    for found in re.finditer(f"{before}(?P<digits>{_DIGITS.pattern}){after}", text):
        if found["after"] is not None and wanted & _values(found["digits"], digits):
            yield found.span()


def _values(written: str, digits: int) -> set[Decimal]:
    """With a decimal point and with a decimal comma, each cut or rounded to so many digits."""
    forms = filter(_WITH_POINT.fullmatch, {written, written.translate(_SWAPPED_MARKS)})
    numbers = [Decimal(form.replace(",", "")) for form in forms]
    roundings = [ROUND_HALF_UP, ROUND_DOWN] if digits == DIGITS_KEPT else [ROUND_HALF_UP]
    contexts = [Context(digits, rounding, traps=[]) for rounding in roundings]
    return {context.plus(number) for number in numbers for context in contexts}


def _became(original: re.Match[str], cell: re.Match[str]) -> bool:
    if bool(original["date"]) != bool(cell["date"]):
        return False
    if cell["date"] and not _is_same_date(original["date"], cell["date"]):
        return False
    had, has = _time(original["time"]), _time(cell["time"])
    hides_seconds = bool(cell["date"]) and cell["time"].count(":") == 1
    return had[:2] == has[:2] if hides_seconds else had == has


def _is_same_date(original: str, cell: str) -> bool:
    """The parts may come in any order, and a missing year or first of the month is filled in."""
    had, has = _date_parts(original), _date_parts(cell)
    year = has[0] if cell[:4].isdecimal() else has[-1]
    added, lost = Counter(has) - Counter(had), Counter(had) - Counter(has)
    return not lost and list(added.elements()) in ([], [year], [1])


def _date_parts(written: str) -> list[int]:
    """Years lose their century."""
    return [
        int(part) % 100 if part.isdecimal() else _MONTHS.index(part[:3].casefold()) + 1
        for part in _DATE_PART.findall(written)
    ]


def _time(time: str) -> tuple[int, int, int]:
    hours, minutes, seconds, *_ = *map(int, re.findall(r"\d+", time)), *_MIDNIGHT
    if time.lower().endswith("m"):
        hours = hours % 12 + 12 * time.lower().endswith("pm")
    return hours, minutes, seconds
