"""Finding where sentences begin, in any script."""

import regex

from fewform.data.forms import folded
from fewform.text import format_1
from fewform.text.orthography import LOWER, Orthography

# Unicode counts Myanmar's comma as a stop, and leaves out Tibetan's stops and the ellipsis.
_SHADS = r"\u0f0d-\u0f12"
_STOPS = rf"[[\p{{Sentence_Terminal}}{_SHADS}…\u037e]--\u104a]"
# What keyboards give in place of a script's own stop, each after that script.
_STAND_INS = {
    r"\p{Armenian}": ":",
    r"\p{Ethiopic}": "፡፡|::",
    r"\p{Greek}": ";",
    r"[\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Oriya}]": r"\|",
}
_STAND_IN = "|".join(
    rf"(?<={script}[\p{{M}}\p{{Pe}}\p{{Pf}}\d ]{{0,6}}(?={stop}).)[:፡|]?+(?!\d)"
    for script, stop in _STAND_INS.items()
)
_CLOSING = r"[\p{Pe}\p{Pf}]|[\p{Pi}\"'*_]++(?!\w)| [»›“”\p{Pe}](?!\w)|\[\d{1,3}\](?= \p{Lu}|\[)"
_END = regex.compile(
    rf"(?P<stop>[{_STOPS}:;|፡](?:(?<![:;|፡])|{_STAND_IN})"
    # In Armenian, a dot is a colon.
    r"(?<!\p{Armenian}\.(?!\.))"
    rf"(?:{_STOPS}| ?[{_SHADS}]| \.(?!\w))*+)(?P<closing>(?:{_CLOSING})*+)(?P<gap>\s*+)"
    r"(?=(?P<opening>[^\w,;:،，、]{0,8})(?P<following>\w\.|\w{1,40}))",
    regex.V1,
)
_QUOTES = r"[\p{Pi}\p{Pf}\"'„「『]"
_QUOTE, _INTRODUCTION = regex.compile(_QUOTES), regex.compile(rf"[:：,]\s*{_QUOTES}")
_QUESTIONS = frozenset("?!؟？！፧;\u037e")
# Japanese puts this particle after what was said.
_QUOTATIVE = "と"
_WORD_BEFORE = regex.compile(r"(?r)[\w.'’]{0,40}")
_INITIALS = regex.compile(r"(?:[\p{L}\p{M}]{1,3}\.)+(?:\p{L}\p{M}*){1,2}|[\p{Lu}\p{Ll}]\p{M}*")
# The scripts of India write an initial so.
_SYLLABLE = regex.compile(r"\p{Lo}\p{M}+")
_ORDINAL = regex.compile(r"\d{1,3}|[IVX]{1,5}")
_ITEM = regex.compile(rf"[\s(]*(?:(?:{_ORDINAL.pattern}|[\p{{Lu}}\p{{Ll}}])\.){{1,4}}")
# A new word of up to so many letters, before a number or a small letter, is an abbreviation.
_SHORT = 6
# A quotation is seldom longer, in characters.
_QUOTATION = 1000


def sentence_starts(paragraph: str, orthography: Orthography) -> list[int]:
    """The offset of each sentence. The first is 0, and none falls inside a token."""
    if orthography.is_format_1:
        return format_1.sentence_starts(paragraph)
    starts = [0]
    for end in _END.finditer(paragraph):
        if _is_end(end, starts[-1], orthography):
            starts.append(end.end())
    return starts


def _is_end(end: regex.Match[str], start: int, orthography: Orthography) -> bool:
    stop, closing, gap, opening, following = end.groups()
    # A stop with no space after it, as in an address, ends nothing.
    if not gap and stop.isascii() and not (following[0].isupper() and _QUOTE.match(opening)):
        return stop[-1] in ":|" or (stop in "?!" and not following.isascii())
    is_small = bool(LOWER.match(following))
    if stop == ".":
        return not (closing and is_small) and _is_full_stop(end, start, orthography, is_small)
    if stop[-1] in ".…":
        return following[0].isupper() or (stop[-1] == "." and following.isalpha() and not is_small)
    if is_small and stop[-1] in _QUESTIONS:
        return orthography.starts_small and not closing
    if closing and (stop[-1] in _QUESTIONS or following[0] == _QUOTATIVE):
        # Who said it may follow, unless they came first.
        reach = max(start, end.start() - _QUOTATION), end.start()
        is_introduced = _INTRODUCTION.search(end.string, *reach)
        is_no_name = following[0].isupper() and folded(following) in orthography.vocabulary
        return bool(is_introduced or is_no_name or _QUOTE.search(opening))
    return True


def _is_full_stop(
    end: regex.Match[str], start: int, orthography: Orthography, is_small: bool
) -> bool:
    if _ITEM.fullmatch(end.string, start, end.end("stop")):
        return False
    following, before = end["following"], _WORD_BEFORE.match(end.string, start, end.start())
    if following in orthography.starters:
        return True
    word = before[0].lstrip(".'’") if before else ""
    if orthography.is_abbreviation(word) or (
        _SYLLABLE.fullmatch(word) and not orthography.knows(word)
    ):
        return False
    if _INITIALS.fullmatch(word):
        return len(word) == 1 and word.islower() and following[0].isupper()
    if _ORDINAL.fullmatch(word) and (orthography.has_ordinals or is_small):
        return False
    if is_small or (following[0].isdigit() and word.isalpha() and word.lower() != word.upper()):
        is_year = word.isdigit() and bool(orthography.words) and not orthography.has_ordinals
        return is_year or orthography.knows(word) or (len(word) > _SHORT and "." not in word)
    return True
