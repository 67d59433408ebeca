"""Splitting text into tokens, in any script."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain

import regex

from fewform.data.forms import SEPARATORS, folded
from fewform.text.orthography import NUMBER, TITLE, UNSPACED, Orthography, is_title

_CACHED_CHUNKS = 200_000
# This bounds the number of clitics in a token.
_LONGEST_STEM = 60

_ATTACHED = r"[\p{M}\p{Cf}--[\u200b\ufeff]]"
_LETTER = rf"[\p{{L}}\p{{N}}--{UNSPACED}]"
_PLAIN = rf"[{_LETTER}\p{{M}}_]"
_URL_PART = r"[^\s\u200b\ufeff<>\"“”«»()\[\]{}\p{Block=CJK_Symbols_And_Punctuation}！-／：-？]"

# Every repeat that can fail after it has matched is bounded, so that time stays linear.
_WHOLE = [
    # A URL, without the punctuation that follows it in a sentence.
    rf"(?:[a-zA-Z]{{2,12}}://|[wW]{{3}}\.|mailto:)(?:{_URL_PART}|\({_URL_PART}{{0,200}}\))+"
    r"(?<![.,;:!?'’।،۔…])",
    # An e-mail address.
    rf"{_PLAIN}(?:{_PLAIN}|[.%+'\-]){{0,63}}+@(?:(?:{_PLAIN}|-){{1,63}}+\.){{1,8}}{_PLAIN}++",
    # A host name, with its path.
    r"(?:[a-zA-Z0-9][a-zA-Z0-9\-]{0,62}+\.){1,8}(?:com|org|net|edu|gov|info|io|co\.[a-z]{2}"
    rf"|(?<=\.(?:com|org|edu|gov|ac)\.)[a-z]{{2}}|[a-z]{{2}}(?=/))(?!{_PLAIN}|\.[a-z])"
    rf"(?:/{_URL_PART}*(?<![.,;:!?'’।،۔…]))?",
    # A number, time, date or phone number, with letters such as `pm` or `th`.
    rf"(?:\+(?=\d[\d.\-]{{6}})|\(\d{{2,4}}\)-?(?=\d{{3}}))\d++(?:[.\-]\d++)*+{_PLAIN}*+",
    rf"\d++(?:[.,:/\-٫٬]\d++)++{_PLAIN}*+",
    # Initials and abbreviations such as `U.S.`
    rf"(?:[\p{{Lu}}\p{{Ll}}]\p{{M}}*+\.){{2,8}}(?!{_PLAIN})",
]

# The only tokens that hold spaces: +44 20 7946 0958, (555) 555-0134, 020 7946 0958, 555 555 0134.
_SPACED_PHONE = regex.compile(
    r"(?<![\w+.,/:\-]|\d )("
    r"\+\d{1,3}(?=(?:[ ().\-]{0,2}\d){7})(?: ?\(\d{1,4}\) ?\d{1,8}| \d{1,10})(?:[ .\-]\d{2,8}){0,4}"
    r"|\(\d{2,4}\) \d{3,5}[ .\-]?\d{4}"
    r"|0[1-9]\d{0,3}(?=(?: ?\d){7})(?:(?: \d{3,6}){2}|(?: \d\d){4})"
    r"|\d{3} \d{3}[ \-]\d{4}"
    r")(?![\w@]|[.,:/\-]\d)"
)
# Unicode counts some signs as letters of a word, such as the question mark of Armenian.
_SIGNS_IN_WORDS = r"[\p{Word_Break=ALetter}&&\p{P}]"
# Two Ethiopic word spaces are a full stop.
_DOUBLED = "፡፡"
_PHONE_HINT = regex.compile(r"[\d)] [\d(]")


class WordSplitter:
    """Finds tokens. `word_characters` are kept inside words, and at their edges."""

    def __init__(self, word_characters: str, orthography: Orthography) -> None:
        self._word_characters, self._orthography = word_characters, orthography
        self._clitics = [tuple(orthography.proclitics), tuple(orthography.enclitics)]
        self._stops = set(",.;:!?") - set(word_characters)
        # Text repeats itself, so most stretches between spaces are split only once.
        self._split_chunk: Callable[[str], list[str]] = lru_cache(_CACHED_CHUNKS)(self._tokens_in)

    def __call__(self, text: str) -> list[str]:
        if _PHONE_HINT.search(text):
            tokens: list[str] = []
            for position, piece in enumerate(_SPACED_PHONE.split(text)):
                tokens += [piece] if position % 2 else self._split_at_spaces(piece)
        else:
            tokens = self._split_at_spaces(text)
        # The last stop is the sentence's, even after what could be an abbreviation.
        last = tokens[-1] if tokens else ""
        if (
            last[1:].endswith(".")
            and "." in self._stops
            and (TITLE.fullmatch(last[:-1]) or self._keeps_its_stop(last[:-1]))
        ):
            tokens[-1:] = last[:-1], "."
        return tokens

    def _split_at_spaces(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._split_chunk, text.split())))

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        own = "".join(f"\\U{ord(character):08x}" for character in self._word_characters)
        lead = f"[{own}]{{0,3}}" if own else ""
        signs, spaces = _SIGNS_IN_WORDS, set(SEPARATORS) - set(self._word_characters)
        if self._orthography.is_format_1:
            signs, spaces = "", set()
        inside = rf"[{_LETTER}{_ATTACHED}{signs}{own}]"
        # Apostrophes, underscores, middle dots and Hebrew's abbreviation signs join letters.
        joiner = rf"(?:['’_·׳״]|(?<=\p{{Hebrew}})\"(?=\p{{Hebrew}}))(?={_LETTER})"
        word = rf"{lead}{_LETTER}{inside}*+(?:{joiner}{inside}++)*+"
        unspaced = rf"(?P<unspaced>{UNSPACED}[{UNSPACED}{_ATTACHED}]*+)"
        repeated = r"(?P<sign>[.!?\-_=*~+<>#/`—…])(?P=sign)++(?!\p{M})"
        visible = rf"(?![\u200b\ufeff\p{{Cf}}{''.join(spaces)}])\X"
        visible = f"{_DOUBLED}|(?<=\\p{{Ethiopic}})::|{visible}" if spaces else visible
        return regex.compile("|".join([*_WHOLE, word, unspaced, repeated, visible]), regex.V1)

    def _tokens_in(self, chunk: str) -> list[str]:
        if chunk.isascii() and chunk.isalnum():
            return [chunk]
        if chunk[-1] in self._stops and chunk.isascii() and chunk[:-1].isalpha():
            tokens = [chunk[:-1], chunk[-1]]
        else:
            tokens = []
            for match in self._pattern.finditer(chunk):
                tokens += _dictionary_words(match[0]) if match["unspaced"] else [match[0]]
        if "." in chunk and self._orthography.keeps_stops:
            self._join_stops(tokens)
        return self._with_clitics(tokens) if any(self._clitics) else tokens

    def _join_stops(self, tokens: list[str]) -> None:
        for place in range(len(tokens) - 1, 0, -1):
            word, is_last = tokens[place - 1], place == len(tokens) - 1
            if tokens[place] == "." and (
                self._keeps_its_stop(word) or (is_last and is_title(word))
            ):
                tokens[place - 1 : place + 1] = [word + "."]

    def _keeps_its_stop(self, word: str) -> bool:
        return (NUMBER if word.isdigit() else folded(word)) in self._orthography.abbreviations

    def _with_clitics(self, tokens: list[str]) -> list[str]:
        """A clitic's own apostrophe or hyphen, which the pattern took for punctuation, joins it."""
        found: list[str] = []
        for token in tokens:
            pair = folded(found[-1] + token) if found and not self._orthography.is_format_1 else ""
            if pair in self._orthography.proclitics or pair in self._orthography.enclitics:
                found[-1] += token
            else:
                found += self._apart(token)
        return found

    def _apart(self, token: str) -> list[str]:
        form, (proclitics, enclitics) = token.lower().replace("’", "'"), self._clitics
        if form in self._orthography.unsplit or form in enclitics or len(form) != len(token):
            return [token]
        if size := max((len(c) for c in enclitics if form[1:].endswith(c)), default=0):
            return [*self._stem(token[:-size]), token[-size:]]
        if size := max((len(c) for c in proclitics if form[:-1].startswith(c)), default=0):
            return [token[:size], *self._stem(token[size:])]
        return [token]

    def _stem(self, word: str) -> list[str]:
        """What is left of a token may hold another clitic, as in `shouldn't've`."""
        is_final = self._orthography.is_format_1 or len(word) > _LONGEST_STEM
        return [word] if is_final else self._apart(word)


def _dictionary_words(run: str) -> list[str]:
    """The words of a script that is written without spaces, by ICU's dictionaries."""
    from icu4py.breakers import WordBreaker  # Most texts never need its start-up time.

    return list(WordBreaker(run, "und"))
