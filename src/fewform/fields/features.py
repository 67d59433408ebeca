"""The sparse features of a part. Saved models hold their keys, so a change needs a new format."""

from collections.abc import Sequence

import numpy as np

from fewform.data.arrays import Ids, Longs
from fewform.data.shapes import outline, sized_shape
from fewform.fields.listed import Matched, Matches
from fewform.runtime.hashing import Keys
from fewform.runtime.jit import kernel
from fewform.words import features
from fewform.words.features import CLASSES, FOLDED, Layout

BOUNDARY = " "
"""The word beyond a record's edges."""
_AFFIXES = [f"{side}{size}" for side in ("suffix", "prefix") for size in (2, 3, 4)]
LAYOUT = Layout(
    (*CLASSES, "size"),
    ["folded", "suffix1", *_AFFIXES, "written", "outline", "size", *CLASSES],
    ["folded", "suffix3", "outline", "size", "cluster0", "cluster2", "cluster5"],
    ["folded", "outline", "cluster3"],
)
IN_CONTEXT = (
    *["a neighbour, with this word"] * features.PAIRS,
    *["a neighbour, with this shape"] * features.PAIRS,
    "a match of the list",
    "a known value",
    *["a match of the list nearby"] * 2,
    *["its place in the record"] * 3,
    "the punctuation before it",
)
"""What each of `context_keys` is about."""
# Further from a record's start or end, a part's place tells nothing.
_FROM_THE_START, _FROM_THE_END = 16, 6
# Nor does the distance from a match or from punctuation, in powers of two.
_DISTANCES = 4


def word_keys(words: Sequence[str], classes: Ids) -> tuple[Keys, Keys]:
    """The keys in `LAYOUT` of words with these `CLASSES`, and what `context_keys` needs of them."""
    sizes = features.string_keys([sized_shape(word or BOUNDARY) for word in words])
    keys = LAYOUT.keys(words, np.column_stack([classes, sizes.astype(np.int32)]))
    outlines = features.string_keys(list(map(outline, words)))
    punctuation = outlines * ~np.fromiter(
        (any(map(str.isalnum, w)) for w in words), bool, len(words)
    )
    kinds = classes[:, CLASSES.index("cluster3")].astype(np.uint64) << np.uint64(8)
    return keys, np.column_stack([keys[:, FOLDED], outlines, kinds, punctuation])


def context_keys(described: Keys, windows: Ids, matched: Matched) -> Keys:
    """Parts × `IN_CONTEXT`. `windows` names rows of the second table from `word_keys`."""
    keys = np.zeros((len(windows), len(IN_CONTEXT)), np.uint64)
    pairs = features.PAIRS
    keys[:, :pairs] = features.pair_keys(described[:, :2], windows)
    keys[:, pairs : 2 * pairs] = features.pair_keys(described[:, 1:3], windows)
    codes = _codes(matched.examples), _codes(matched.known)
    _fill(*codes, described[windows[:, 0], 3], matched.parts.bounds, keys, 2 * pairs)
    return keys


def _codes(matches: Matches) -> Longs:
    return matches.groups * 4 + matches.opens * 2 + matches.closes


@kernel
def _fill(
    listed: Longs, known: Longs, punctuation: Keys, bounds: Longs, keys: Keys, column: int
) -> None:
    """A key is a small number over its column's."""
    for sequence in range(len(bounds) - 1):
        start, stop = bounds[sequence], bounds[sequence + 1]
        group, place, last, last_place = 0, start, np.uint64(0), start
        for t in range(start, stop):
            keys[t, column], keys[t, column + 1] = listed[t], known[t]
            keys[t, column + 2] = group * 8 + _band(t - place)
            keys[t, column + 4] = min(t - start, _FROM_THE_START)
            keys[t, column + 5] = min(stop - t, _FROM_THE_END)
            keys[t, column + 6] = 10 * (t - start) // (stop - start)
            keys[t, column + 7] = last + np.uint64(_band(t - last_place))
            if listed[t] > 3:
                group, place = listed[t] // 4, t
            if punctuation[t]:
                last, last_place = punctuation[t], t
        group, place = 0, stop
        for t in range(stop - 1, start - 1, -1):
            keys[t, column + 3] = group * 8 + _band(place - t)
            if listed[t] > 3:
                group, place = listed[t] // 4, t
            for k in range(column, keys.shape[1]):
                keys[t, k] = keys[t, k] << np.uint64(8) | np.uint64(k)


@kernel
def _band(distance: int) -> int:
    band = 0
    while band < _DISTANCES and distance > 1 << band:
        band += 1
    return band
