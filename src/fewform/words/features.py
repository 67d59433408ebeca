"""Sparse features of tokens, as 64-bit keys: of each token's word, its neighbours, and pairs.

All but the pairs belong to word types, so they are found once for each type. Saved models hold
these keys, so a change to how any is made needs a new model format.
"""

import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Ids, Longs
from fewform.data.forms import folded
from fewform.data.shapes import outline
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import inlined, kernel

if TYPE_CHECKING:
    from fewform.words.space import WordSpace

NO_CLASS = -1
NO_KEY = 0
"""In the column of a template that a word is too short for."""
PLACES = (0, -1, 1, -2, 2)
"""Where the words that give a token its features stand, from that token."""
_END = 1 << 40
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Substring(NamedTuple):
    """`word[start:end]`, if the word has `least` characters. Those of one kind share weights."""

    kind: str
    start: int
    end: int
    least: int = 0


_WHOLE = Substring("word", 0, _END)
_SUBSTRINGS = {
    "folded": _WHOLE,
    # A word without its ending is often another word, whose weights then serve both.
    **{f"stem{size}": Substring("word", 0, -size, size + 1) for size in (1, 2, 3)},
    **{f"suffix{size}": Substring(f"suffix{size}", -size, _END) for size in range(1, 6)},
    **{f"prefix{size}": Substring(f"prefix{size}", 0, size) for size in range(1, 6)},
    # Where suffixes pile up, the one that tells the label is seldom the last.
    **{
        f"inside{size}-{after}": Substring("inside", -size - after, -after, size + after + 1)
        for size, reach in ((1, 3), (2, 5), (3, 5))
        for after in range(1, reach + 1)
    },
}
CLASSES = ("cluster0", "cluster1", "cluster2", "cluster3", "cluster4", "cluster5", "use", "count")
"""What the training text says of a word, each as a small number."""
PAIRS = 4
"""How many keys `pair_keys` gives a token."""


class Layout:
    """Which features a word gives the tokens at each of `PLACES`.

    A template is a substring, "written", "outline" or one of the `classes`.
    """

    def __init__(self, classes: Sequence[str], *by_distance: Sequence[str]) -> None:
        own = by_distance[0]
        substrings = [name for name in own if name in _SUBSTRINGS]
        assert list(own[: len(substrings)]) == substrings
        templates = [*substrings, "written", "outline", *classes]
        self.columns = [(place, name) for place in PLACES for name in by_distance[abs(place)]]
        """Each has what a word gives the token from which it stands at that place."""
        self.bounds = np.cumsum([0, *(len(by_distance[abs(place)]) for place in PLACES)])
        """Where the columns of each of `PLACES` begin, and where the last end."""
        self._substrings = _as_table([_SUBSTRINGS[name] for name in substrings])
        self._sources = np.array([templates.index(name) for _, name in self.columns])
        # A token's own substrings have their kinds in their keys. The other columns get these.
        salts = [zlib.crc32(f"{place} {name}".encode()) for place, name in self.columns]
        self._salts = np.array(salts, np.uint64)

    def keys(self, words: Sequence[str], classes: Ids) -> Keys:
        """Words × `columns`, from words × classes."""
        substrings = _substring_keys(list(map(folded, words)), self._substrings)
        wholes = string_keys([*words, *map(outline, words)]).reshape(2, -1).T
        keys = np.hstack([substrings, wholes, classes.astype(np.uint64)])
        keys = keys.take(self._sources, axis=1)
        _salt(keys, self._salts, len(self._substrings))
        return keys

    def by_place(self, table: NDArray[Any]) -> list[NDArray[Any]]:
        return np.hsplit(table, self.bounds[1:-1])


def _as_table(substrings: Sequence[Substring]) -> Longs:
    return np.array([(zlib.crc32(kind.encode()), *rest) for kind, *rest in substrings], np.int64)


_WHOLE_TABLE = _as_table([_WHOLE])
FOR_TAGS = Layout(
    CLASSES,
    [*_SUBSTRINGS, "written", "outline", *CLASSES],
    ["folded", "outline", "suffix1", "suffix2", "suffix3", "cluster0", "cluster3", "cluster5"],
    ["folded"],
)
FOLDED = 0
"""The column of a token's own folded word."""


def classes_in(space: "WordSpace") -> Ids:
    """Words × `CLASSES`."""
    lexicon = space.lexicon
    bands = np.log2(lexicon.counts).astype(np.int32)
    return np.column_stack([*space.clusters, lexicon.groups["shape"], bands]).astype(np.int32)


def string_keys(strings: Sequence[str]) -> Keys:
    return _substring_keys(strings, _WHOLE_TABLE)[:, 0]


def windows(rows: Ids, bounds: Longs, boundary: int) -> Ids:
    """Tokens × `PLACES`: the row of the word there, or `boundary` past the sequence's edge."""
    if bounds[0] != 0 or bounds[-1] != len(rows):
        raise ValueError("the bounds are not those of the rows")
    found = np.zeros((len(rows), len(PLACES)), np.int32)
    _fill_windows(np.ascontiguousarray(rows, np.int32), bounds, boundary, found)
    return found


def pair_keys(paired: Keys, windows: Ids) -> Keys:
    """Tokens × 4: the word with the word before, the word after, and the guess for each.

    `paired` has the keys of a word and of its guess, for each row that `windows` names.
    """
    keys = np.zeros((len(windows), PAIRS), np.uint64)
    _fill_pairs(paired.take(windows[:, :3], axis=0), keys)
    return keys


def _substring_keys(words: Sequence[str], table: Longs) -> Keys:
    text = bytearray("".join(words).encode("utf-32-le", "surrogatepass"))
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    keys = np.zeros((len(words), len(table)), np.uint64)
    _hash(np.frombuffer(text, np.uint32), lengths, table, keys)
    return keys


def common_keys(keys: Keys, times: Longs | None, least: int) -> Keys:
    """Those that occur so often, where each stands for `times` occurrences."""
    table = KeyTable(keys)
    return table.keys[np.bincount(table.numbers.ravel(), times) >= least]


@inlined
def _joined(first: np.uint64, second: np.uint64) -> np.uint64:
    """One key for two, in their order."""
    mixed = (first + _MIX) * _MIX
    return ((mixed ^ mixed >> np.uint64(29)) + second) * _MIX


@kernel
def _salt(keys: Keys, salts: Keys, first: int) -> None:
    for word in range(len(keys)):
        for column in range(first, len(salts)):
            keys[word, column] = _joined(keys[word, column], salts[column])


@kernel
def _fill_windows(rows: Ids, bounds: Longs, boundary: int, found: Ids) -> None:
    for sequence in range(len(bounds) - 1):
        first, end = max(bounds[sequence], 0), min(bounds[sequence + 1], len(rows))
        for token in range(first, end):
            for column, place in enumerate(PLACES):
                other = token + place
                found[token, column] = rows[other] if first <= other < end else boundary


@kernel
def _fill_pairs(near: Keys, keys: Keys) -> None:
    """`near` is tokens × (itself, before, after) × (word, guess)."""
    for token in range(len(keys)):
        for column in range(PAIRS):
            other = near[token, 1 + column % 2, column // 2] + np.uint64(column)
            keys[token, column] = _joined(near[token, 0, 0], other)


@kernel
def _hash(codes: Ids, lengths: Longs, table: Longs, keys: Keys) -> None:
    first = 0
    for word in range(len(lengths)):
        length = lengths[word]
        for column in range(len(table)):
            key, start, end = np.uint64(table[column, 0]), table[column, 1], table[column, 2]
            if length >= table[column, 3]:
                start = max(length + start, 0) if start < 0 else start
                for i in range(start, length + end if end < 0 else min(end, length)):
                    key = (key ^ key >> np.uint64(29)) * _MIX + np.uint64(codes[first + i])
                keys[word, column] = key
        first += length
