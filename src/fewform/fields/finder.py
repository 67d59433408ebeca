"""Finding a list's words, phrases and patterns, however the text is split into tokens."""

from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import regex

from fewform.data.arrays import Longs
from fewform.data.forms import canonical, folded
from fewform.data.patterns import Pattern, fits_digits
from fewform.data.shapes import outline
from fewform.fields.parts import Parts

# More words than most texts have, and few enough to keep memory constant.
_REMEMBERED = 200_000
# In a script without spaces, a token may end after any letter.
_UNSPACED = r"\p{Line_Break=Ideographic}\p{Line_Break=Complex_Context}\p{Line_Break=CJ}"
_ATOM = regex.compile(rf"[[\p{{L}}\p{{M}}\p{{Cf}}]--[{_UNSPACED}]]+|\p{{N}}+|\S", regex.V1)
_DIGIT = regex.compile(r"\d")
NO_ENTRY = -1


def spelling_key(text: str) -> str:
    """The same for texts that differ only in case, or in where tokens end."""
    # I may be the capital of either.
    text = folded(canonical(text)).replace("ı", "i")
    return text if text.isascii() and text.isalpha() else " ".join(_ATOM.findall(text))


def _shape_key(text: str) -> str:
    return " ".join(_ATOM.findall(outline(text)))


def _digits_key(text: str) -> str:
    return spelling_key(_DIGIT.sub("0", text))


class _Trie:
    def __init__(self, key: Callable[[str], str]) -> None:
        self.key = key
        self.entries: dict[str, list[int]] = {}
        self.beginnings: set[str] = set()

    def add(self, text: str, entry: int) -> None:
        key = self.key(text)
        self.entries.setdefault(key, []).append(entry)
        self.beginnings.update(accumulate(key.split(" ")[:-1], "{} {}".format))


class Finder:
    """The leftmost match wins, then the longest, and then a word over a pattern.

    A listed word with a capital, such as `May`, matches no word in lower case unless it is in
    `lowered`. Regular expressions are passed over: they need the text itself.
    """

    def __init__(self, entries: Sequence[str | Pattern], lowered: Container[str]) -> None:
        self._entries, self._lowered, self._affixes = entries, lowered, list[int]()
        spellings, digits, shapes = _Trie(spelling_key), _Trie(_digits_key), _Trie(_shape_key)
        for number, entry in enumerate(entries):
            if isinstance(entry, str):
                spellings.add(entry, number)
            elif entry.kind == "digits":
                digits.add(entry.value.replace("#", "0"), number)
            elif entry.kind == "shape":
                shapes.add(entry.value, number)
            elif entry.kind != "regex":
                self._affixes.append(number)
                if " " in spelling_key(entry.value):
                    spellings.add(entry.value, number)
        self._tries = [trie for trie in (spellings, digits, shapes) if trie.entries]
        self._affixes.sort(key=lambda number: -len(str(entries[number])))
        self._alone = lru_cache(_REMEMBERED)(self._as_a_word)
        self._keys = lru_cache(_REMEMBERED)(lambda word: [t.key(word) for t in self._tries])

    def __call__(self, parts: Parts) -> tuple[Longs, Longs, Longs]:
        """The first part, the end and the entry of each match, in order."""
        codes = np.fromiter(map(self._alone, parts.spellings), np.int64).take(parts.ids)
        entries, starts, ends = codes >> 1, np.flatnonzero(codes & 1), np.arange(len(codes)) + 1
        limits, reached = parts.bounds[np.searchsorted(parts.bounds, starts, "right")], 0
        for first, limit in zip(starts.tolist(), limits.tolist(), strict=True):
            if first >= reached and (longest := self._longest(parts.words, first, limit)):
                reached, entry = longest
                entries[first:reached] = NO_ENTRY
                entries[first], ends[first] = entry, reached
        firsts = np.flatnonzero(entries != NO_ENTRY)
        return firsts, ends[firsts], entries[firsts]

    def _as_a_word(self, word: str) -> int:
        """Twice its entry, plus 1 if a longer match may begin with it."""
        pairs = list(zip(self._tries, self._keys(word), strict=True))
        found = [entry for trie, key in pairs for entry in trie.entries.get(key, ())]
        shapes = [entry for entry in found if getattr(self._entries[entry], "kind", "") == "shape"]
        ranked = [entry for entry in found if entry not in shapes] + self._affixes + shapes
        return 2 * self._best(ranked, [word]) + any(key in trie.beginnings for trie, key in pairs)

    def _longest(self, words: Sequence[str], first: int, limit: int) -> tuple[int, int] | None:
        """The end and the entry of a match of several words."""
        longest = None
        for number, trie in enumerate(self._tries):
            key, end = self._keys(words[first])[number], first + 1
            while end < limit and key in trie.beginnings:
                key, end = f"{key} {self._keys(words[end])[number]}", end + 1
                if key in trie.entries and (longest is None or end > longest[0]):
                    entry = self._best(trie.entries[key], words[first:end])
                    longest = longest if entry == NO_ENTRY else (end, entry)
        return longest and (self._end_of_name(words, *longest, limit), longest[1])

    def _end_of_name(self, words: Sequence[str], end: int, entry: int, limit: int) -> int:
        """A prefix such as `org.apache` also takes the words that its punctuation joins to it."""
        pattern = self._entries[entry]
        if isinstance(pattern, Pattern) and pattern.kind == "prefix":
            joiners = {character for character in pattern.value if not character.isalnum()}
            while end + 1 < limit and words[end] in joiners and words[end + 1][:1].isalnum():
                end += 2
        return end

    def _best(self, candidates: list[int], words: Sequence[str]) -> int:
        """One that is written just so comes before the others."""
        written, fitting = " ".join(words), NO_ENTRY
        for number in candidates:
            if self._entries[number] == written:
                return number
            if fitting == NO_ENTRY and self._fits(self._entries[number], words):
                fitting = number
        return fitting

    def _fits(self, entry: str | Pattern, words: Sequence[str]) -> bool:
        if isinstance(entry, str):
            is_cased = entry.isalpha() and not entry.islower() and entry not in self._lowered
            return not (is_cased and words[0].islower())
        if entry.kind == "digits":
            return fits_digits("".join(entry.value.split()), folded("".join(words)))
        return entry.kind == "shape" or len(words) > 1 or entry.matches(words[0])
