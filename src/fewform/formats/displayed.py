"""A workbook's numbers and dates as their formats show them."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from typing import Any

from fewform.formats.spreadsheet import DAY_ZERO, DIGITS_KEPT

# Excel shows its own short dates in the reader's language, which the file does not hold.
_LOCAL_FORMATS = {"mm-dd-yy": "yyyy-mm-dd", "m/d/yy h:mm": "yyyy-mm-dd hh:mm"}
_LONGEST_FORMAT = 255
_CODE = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]0+|y+|m+|d+|h+|s+(?:\.0+)?|.', re.I | re.S
)
_PLACES = "0", "#", "?"
# Enough for any float, with all the decimals that a format can ask for.
_EXACT = Context(1000, ROUND_HALF_UP)


def displayed(value: object, code: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, date | time | timedelta):
        return _moment(value, _sections(_LOCAL_FORMATS.get(code, code))[0])
    if isinstance(value, int | float):
        number = Decimal(f"{value:.{DIGITS_KEPT}g}") if isinstance(value, float) else Decimal(value)
        return _number(number, _sections(code))
    return "" if value is None else str(value)


@lru_cache(256)
def _sections(code: str) -> list[list[str]]:
    """The codes for positive numbers, and perhaps for negative ones and for zero."""
    sections: list[list[str]] = [[]]
    for one in _CODE.findall(code[:_LONGEST_FORMAT]):
        if one == ";":
            sections.append([])
        else:
            sections[-1].append(one)
    return sections


def _literal(code: str) -> str:
    """Padding and colours show nothing, and `[$€-407]` shows its currency."""
    if code.startswith("[$"):
        return code[2:-1].partition("-")[0]
    return "" if code[0] in "[_*" else code[1:] if code[0] == "\\" else code.strip('"')


def _number(number: Decimal, sections: list[list[str]]) -> str:
    # A section with a condition, such as a phone number's [<=9999999], is for the numbers it fits.
    if limit := re.search(r"\[<=?(\d+)\]", "".join(sections[0])):
        sections = sections[number > int(limit[1]) :] or sections
        sections = sections[:1]
    own = 1 if number < 0 and sections[1:] else 2 if number == 0 and sections[2:] else 0
    codes, sign = sections[own], "-" * (number < 0 and not own)
    places = [i for i, code in enumerate(codes) if code in _PLACES]
    plain = f"{abs(number):f}"
    if not codes or (places and "/" in codes):  # A fraction is given as a decimal.
        return f"{number:f}"
    if not places:
        shown = (plain if code.lower() in ("general", "@") else _literal(code) for code in codes)
        return sign + "".join(shown).strip()
    number = abs(number) * 100 ** codes.count("%")
    point = codes.index(".") if "." in codes else places[-1] + 1
    decimals = [i for i in places if i > point]
    texts = list(map(_literal, codes))
    for i, code in enumerate(codes):
        if code[:2].upper() in ("E+", "E-"):
            power = number.adjusted() if number else 0
            number, texts[i] = number.scaleb(-power), f"E{power:+0{len(code) - 1}}"
        elif code == "," and i > places[0]:
            number, texts[i] = number / 1000 if i > places[-1] else number, ""
    rounded = _EXACT.quantize(number, Decimal(1).scaleb(-len(decimals)))
    whole, _, fraction = f"{rounded:f}".partition(".")
    fraction = fraction.rstrip("0")
    for position, i in enumerate(decimals):
        texts[i] = fraction[position : position + 1] or "0" * (codes[i] == "0")
    whole, before = whole.lstrip("0"), [i for i in places if i < point]
    if "," in codes[places[0] : places[-1]] and whole:
        whole = f"{int(whole):,}"
    for i in reversed(before):
        texts[i], whole = whole[-1:] or "0" * (codes[i] == "0"), whole[:-1]
    texts.insert(before[0] if before else point, whole)
    return sign * bool(rounded) + "".join(texts).strip()


def _moment(value: Any, codes: list[str]) -> str:
    zero = datetime.combine(DAY_ZERO, time())
    if isinstance(value, timedelta):
        value = zero + value
    elif isinstance(value, time):
        value = datetime.combine(DAY_ZERO, value)
    elif not isinstance(value, datetime):
        value = datetime.combine(value, time())
    lower = [code.lower() for code in codes]
    is_twelve = "am/pm" in lower or "a/p" in lower
    units = {
        i: found[1] for i, code in enumerate(lower) if (found := re.match(r"\[?([ymdhs])", code))
    }
    if not units:
        return str(value).removesuffix(" 00:00:00")
    order = " " + "".join(units.values()) + " "
    texts = [f"{value:%p}" if c.lower() in ("am/pm", "a/p") else _literal(c) for c in codes]
    for position, (i, unit) in enumerate(units.items(), 1):
        code, _, decimals = lower[i].partition(".")
        is_minute = order[position - 1] == "h" or order[position + 1] == "s"
        if code[0] == "[":
            if set(code[1:-1]) == {unit} and unit in "hms":
                seconds = {"h": 3600, "m": 60, "s": 1}[unit]
                texts[i] = f"{int((value - zero).total_seconds() // seconds):0{len(code) - 2}}"
        elif unit == "y":
            texts[i] = f"{value:%Y}" if code[2:] else f"{value:%y}"
        elif unit in "md" and code[2:]:
            names = {"m": "%b%B", "d": "%a%A"}[unit]
            texts[i] = value.strftime(names[2:] if code[3:] else names[:2])
        else:
            hour = (value.hour - 1) % 12 + 1 if is_twelve else value.hour
            month = value.minute if is_minute else value.month
            number = {"m": month, "d": value.day, "h": hour, "s": value.second}[unit]
            texts[i] = f"{number:0{len(code)}}"
            texts[i] += f".{value.microsecond:06}"[: len(decimals) + 1] if decimals else ""
    return "".join(texts).strip()
