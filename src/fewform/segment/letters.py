"""A word list as one array of characters, in which any substring has a key at constant cost."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple
from unicodedata import is_normalized

import numpy as np
import regex
from numpy.typing import NDArray

from fewform.data.arrays import Ids, Longs
from fewform.data.forms import canonical
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel

LONGEST_WORD = 60
"""A longer token stays whole."""
ALL = LONGEST_WORD + 1
"""As the reach of a context: up to the word's edge."""

_BASE = np.uint64(0x2545F4914F6CDD1D)
_POWERS = np.cumprod([np.uint64(1), *[_BASE] * (2 * ALL)])
_CLUSTER = regex.compile(r"\X")


def lowered(text: str) -> str:
    """Without case, and as long as it was."""
    return text.replace("İ", "i").lower().replace("ς", "σ").replace("’", "'")


def form_of(word: str) -> tuple[str, Sequence[int]]:
    """The form that is segmented, and the word's offset for each of its own (or -1 for none)."""
    if is_normalized("NFC", word):
        return lowered(word), range(len(word) + 1)
    form, offsets = "", []
    for match in _CLUSTER.finditer(word):
        cluster = canonical(match[0])
        inner = range(match.start() + 1, match.end()) if cluster == match[0] else ()
        offsets += [match.start(), *(inner or [-1] * (len(cluster) - 1))]
        form += cluster
    return lowered(form), [*offsets, len(word)]


def codes_of(text: str) -> Ids:
    return np.frombuffer(bytearray(text.encode("utf-32-le")), np.int32)


class Spans(NamedTuple):
    """Every substring of every word, by word, then start, then end."""

    bounds: Longs
    starts: Longs
    ends: Longs
    morphs: Ids
    """Equal strings have equal numbers."""
    firsts: Ids
    """The first span of each morph."""


class Letters:
    """A 0 stands before and after each word. Gap g is the place before `codes[g]`.

    Word w is `codes[starts[w]:starts[w + 1] - 1]`.
    """

    def __init__(self, codes: Ids) -> None:
        self.codes, self.starts = codes, np.flatnonzero(codes == 0) + 1
        self.lengths = np.diff(self.starts) - 1
        self._hashes = np.zeros(len(codes) + 1, np.uint64)
        _hash(codes, self._hashes)
        self._groups: dict[tuple[int, int], Ids] = {}

    @classmethod
    def of(cls, words: Sequence[str]) -> "Letters":
        return cls(codes_of("\0".join(["", *words, ""])))

    def keys(self, starts: Longs, ends: Longs) -> Keys:
        powers = _POWERS[np.minimum(ends - starts, 2 * ALL)]
        return np.asarray(self._hashes[ends] - self._hashes[starts] * powers)

    @cached_property
    def word_keys(self) -> Keys:
        return self.keys(self.starts[:-1], self.starts[1:] - 1)

    @cached_property
    def gaps(self) -> "Gaps":
        """The gaps inside words."""
        sizes = np.maximum(self.lengths - 1, 0) * (self.lengths <= LONGEST_WORD)
        words = np.arange(len(sizes)).repeat(sizes)
        before = np.arange(len(words)) - (sizes.cumsum() - sizes)[words] + 1
        return Gaps(words, self.starts[words] + before, before, self.lengths[words] - before)

    def context_keys(self, reaches: Sequence[tuple[int, int]], gaps: "Gaps", more: int = 0) -> Keys:
        """Gaps × contexts, and `more` columns to fill. A context may take in the word's edge."""
        keys = np.zeros((len(gaps.places), len(reaches) + more), np.uint64)
        _context_keys(self._hashes, _POWERS, *gaps[1:], np.array(reaches), keys)
        return keys

    def groups(self, left: int, right: int) -> Ids:
        """For each gap, a number that it shares with the gaps that have the same context."""
        if (left, right) not in self._groups:
            keys = self.context_keys([(left, right)], self.gaps)
            self._groups[left, right] = KeyTable(keys).numbers[:, 0]
        return self._groups[left, right]

    def parts_in(self, words: KeyTable, gaps: "Gaps") -> tuple[Ids, Ids]:
        """For each gap, the numbers in `words` of what stands before it and after it, or -1."""
        _, places, before, after = gaps
        return (
            words.find(self.keys(places - before, places)),
            words.find(self.keys(places, places + after)),
        )

    @cached_property
    def spans(self) -> Spans:
        sizes = self.lengths * (self.lengths + 1) // 2
        by_length = {n: np.array(np.triu_indices(n + 1, 1)) for n in set(self.lengths.tolist())}
        starts, ends = np.hstack([by_length[n] for n in self.lengths.tolist()])
        starts, ends = (offsets + self.starts[:-1].repeat(sizes) for offsets in (starts, ends))
        table = KeyTable(self.keys(starts, ends))
        return Spans(np.append(0, sizes.cumsum()), starts, ends, table.numbers, table.firsts)

    def by_place(self, values: NDArray[Any], otherwise: float = 0) -> NDArray[Any]:
        """From a value for each gap to one for each place in `codes`."""
        found = np.full(len(self.codes), otherwise, values.dtype)
        found[self.gaps.places] = values
        return found


class Gaps(NamedTuple):
    words: Longs
    places: Longs
    before: Longs
    """How many of its word's characters."""
    after: Longs

    def only(self, kept: NDArray[Any] | slice) -> "Gaps":
        return Gaps(*(column[kept] for column in self))


@kernel
def _hash(codes: Ids, hashes: Keys) -> None:
    for i in range(len(codes)):
        hashes[i + 1] = hashes[i] * _BASE + np.uint64(codes[i] + 1)


@kernel
def _context_keys(
    hashes: Keys,
    powers: Keys,
    places: Longs,
    before: Longs,
    after: Longs,
    reaches: Longs,
    keys: Keys,
) -> None:
    for gap in range(len(places)):
        for column in range(len(reaches)):
            left = np.uint64(min(reaches[column, 0], before[gap] + 1))
            right = np.uint64(min(reaches[column, 1], after[gap] + 1))
            place = np.uint64(places[gap])
            key = hashes[place + right] - hashes[place - left] * powers[left + right]
            keys[gap, column] = key * np.uint64(4099) + left * np.uint64(64) + np.uint64(column)
