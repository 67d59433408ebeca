"""Words that a line's end breaks: with a hyphen, or in a script that has no spaces."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import accumulate

import regex

from fewform.text.orthography import UNSPACED, Orthography

_SOFT_HYPHEN = "\u00ad"
_BREAK = regex.compile(
    r"\n(?:(?<=(?P<first>[\p{L}\p{M}]{1,40})(?P<before>[\-‐¬\u00ad][ \t]{0,8}\r?)\n)"
    r"(?P<after>[ \t]{0,40})(?=(?P<second>[\p{L}\p{M}]{1,40}))"
    rf"|(?<={UNSPACED}(?P<before>\r?)\n)(?P<after>)(?={UNSPACED}))",
    regex.V1,
)
# Hyphens nearly always break words if this share of them give a known word, among at least so many.
_KNOWN_SHARE, _FEWEST_BREAKS = 0.5, 20

has_breaks = _BREAK.search


def breaks_words(text: str, orthography: Orthography) -> bool:
    words = [m["first"] + m["second"] for m in _BREAK.finditer(text) if m["first"]]
    known = sum(map(orthography.knows, words))
    return len(words) >= _FEWEST_BREAKS and known > _KNOWN_SHARE * len(words)


def joined(
    text: str, nearby: str, orthography: Orthography, split: Callable[[str], list[str]]
) -> tuple[list[str], list[str] | None]:
    """The words of `text`, and each as written if any was broken. `nearby` shows words too."""
    breaks = [m for m in _BREAK.finditer(text) if _is_inside_a_word(m, nearby, orthography)]
    if not breaks:
        return split(text), None
    firsts, ends = [m.start("before") for m in breaks], [m.end("after") for m in breaks]
    pieces = [text[start:end] for start, end in zip([0, *ends], [*firsts, len(text)], strict=True)]
    whole, seams = "".join(pieces), list(accumulate(map(len, pieces[:-1])))
    dropped = list(accumulate(map(int.__sub__, ends, firsts), initial=0))
    words, written, end = split(whole), [], 0
    for word in words:
        start = whole.find(word, end)
        end = start + len(word)
        shifts = dropped[bisect_right(seams, start)], dropped[bisect_left(seams, end)]
        written.append(text[start + shifts[0] : end + shifts[1]])
    return words, written


def _is_inside_a_word(found: regex.Match[str], nearby: str, orthography: Orthography) -> bool:
    first, second = found["first"], found["second"]
    if first is None or found["before"].startswith(_SOFT_HYPHEN):
        return True
    if orthography.knows(first + second) or first + second in nearby:
        return True
    are_words = orthography.knows(first) and orthography.knows(second)
    return orthography.breaks_words and second[0].islower() and not are_words
