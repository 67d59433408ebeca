"""The facts about each word type that can simply be counted."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count, repeat

import numpy as np
from scipy import sparse

from fewform.data.arrays import Ids, Longs
from fewform.data.corpus import Vocabulary
from fewform.data.shapes import Shape, shape_of
from fewform.runtime.matrices import Sparse
from fewform.words.casing import Casing
from fewform.words.neighbours import Neighbours
from fewform.words.spelling import Spellings

AFFIXES = (*(f"prefix{n}" for n in range(1, 6)), *(f"suffix{n}" for n in range(1, 5)))

# Two more shapes, which only a word's use shows.
INITIAL = len(Shape)
"""Capitalised, but seen only where any word may be, and never in lower case."""
RAISED = len(Shape) + 1
"""Capitalised within a sentence, though its lower-case twin is commoner."""

# Few affixes are longer, and each length costs two passes over the words.
_LONGEST_AFFIX = 4
# An affix that fewer stems take is likely an accident, like f- in `fox`, and only costs time.
_FEWEST_STEMS = 8
# A common word is capitalised inside a sentence now and then, as in a title.
_STRAY_CAPITALS = 0.2
_FIRST_IDEOGRAPH = "\u2e80"


@dataclass(frozen=True)
class Lexicon(Vocabulary):
    groups: dict[str, Ids]
    """Each word's number among the values of an affix template, of "folded" and of "shape"."""
    values: dict[str, list[str]]
    written_shapes: Ids
    inner_counts: Longs
    """How often the word follows another word, where a capital means something."""
    alternations: Sparse
    """Words × affixes whose addition or removal gives another word. A row has length 1 or 0."""

    @classmethod
    def of(cls, words: list[str], counts: Longs, shapes: Ids, inner: Longs) -> "Lexicon":
        spellings, groups, values = Spellings(words, Casing(words)), {}, {}
        for template in (*AFFIXES, "folded"):
            groups[template], values[template] = spellings.numbered(template)
        groups["shape"] = _shapes_in_use(shapes, counts, inner, groups["folded"])
        alternations = _alternations(values["folded"])[groups["folded"]]
        return cls(words, counts, groups, values, shapes, inner, alternations)


def written_shapes(words: list[str]) -> Ids:
    return np.array(list(map(shape_of, words)), np.int32)


def inner_counts(neighbours: Neighbours, shapes: Ids) -> Longs:
    is_word = np.append(shapes != Shape.PUNCTUATION, False).astype(np.float32)
    return np.asarray((neighbours[-1] @ is_word)[:-1], np.int64)


def _shapes_in_use(written: Ids, counts: Longs, inner_counts: Longs, folded: Ids) -> Ids:
    """Tells the capitals of a name from those that begin a sentence or stress a word."""
    twin_counts = np.bincount(folded, counts * (written == Shape.LOWER))[folded]
    capitalised, mostly_initial = (
        written == Shape.CAPITALISED,
        inner_counts <= _STRAY_CAPITALS * counts,
    )
    shapes = written.copy()
    shapes[(capitalised | (written == Shape.UPPER)) & (twin_counts > counts)] = RAISED
    shapes[capitalised & (twin_counts > 0) & mostly_initial] = Shape.LOWER
    shapes[capitalised & (twin_counts == 0) & (inner_counts == 0)] = INITIAL
    return shapes


def _alternations(words: list[str]) -> Sparse:
    """`walk` takes -ed and `walked` sheds it; affixes that few stems take are left out."""
    index = dict(zip(words, count()))
    lengths = np.array(list(map(len, words)))
    # One letter is no stem, but one ideograph is.
    shortest_stem = 2 - np.array([word >= _FIRST_IDEOGRAPH for word in words])
    affixes: defaultdict[tuple[bool, str], int] = defaultdict(count().__next__)
    stems, wholes, numbers = [], [], []
    for size in range(1, _LONGEST_AFFIX + 1):
        for at_end in (True, False):
            stem, affix = slice(None, -size), slice(-size, None)
            if not at_end:
                stem, affix = slice(size, None), slice(None, size)
            found = np.array(list(map(index.get, [word[stem] for word in words], repeat(-1))))
            longer = np.flatnonzero((found >= 0) & (lengths - size >= shortest_stem)).tolist()
            stems += found[longer].tolist()
            wholes += longer
            numbers += [affixes[at_end, words[i][affix]] for i in longer]
    columns = 2 * np.array(numbers, np.int32)
    cells = np.array(stems + wholes, np.int32), np.concatenate([columns, columns + 1])
    shape = len(words), 2 * len(affixes) + 1
    table = sparse.csr_array((np.ones(2 * len(columns), np.float32), cells), shape)
    table = table[:, np.flatnonzero(table.sum(axis=0) >= _FEWEST_STEMS)]
    sizes = np.diff(table.indptr)
    table.data /= np.sqrt(sizes.repeat(sizes))
    return table
