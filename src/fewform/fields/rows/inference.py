"""The checked ways into the kernel."""

import numpy as np

from fewform.data.arrays import Floats, Ids
from fewform.fields.rows.kernel import Counts, Learning, Records, Structure, forward_backward
from fewform.fields.rows.pieces import SHAPES
from fewform.runtime.lanes import shape_for, zeros

_NO_TABLE = zeros(0, 0)
_NO_LEARNING = Learning(np.zeros(0, np.int32), zeros(0), *[_NO_TABLE] * 4)
_NO_COUNTS = Counts(*[_NO_TABLE] * 8)


def width_for(states: int) -> int:
    return 8 * len(shape_for(states))


def check(structure: Structure) -> None:
    """Raises ValueError unless the tables fit together."""
    states, keys, shapes = len(structure.moves) - 1, len(structure.key_shapes), len(SHAPES)
    rows = keys, keys, 2 * shapes**2, shapes, states + 1, states + 1, len(structure.matched)
    if not (
        states > 0
        and [table.shape for table in structure[1:]] == [(n, width_for(states)) for n in rows]
        and all(t.dtype == np.float32 and np.isfinite(t).all() for t in structure[1:])
        and structure.key_shapes.dtype == np.int32
        and structure.key_shapes.ndim == 1
        and keys >= shapes
        and 0 <= structure.key_shapes.min() <= structure.key_shapes.max() < shapes
    ):
        raise ValueError("the tables do not fit together")


def no_counts(words: int, keys: int, states: int, records: int) -> Counts:
    rows = words, keys, keys, 2 * len(SHAPES) ** 2, len(SHAPES), states + 2, records, 1
    return Counts(*(zeros(count, width_for(states)) for count in rows))


def posteriors(lifts: Floats, keys: Ids, structure: Structure, records: Records) -> Floats:
    """Pieces × padded states."""
    found = np.zeros((len(records.words), lifts.shape[1]), np.float32)
    _run(lifts, keys, structure, records, _NO_LEARNING, _NO_COUNTS, found)
    return found


def expected_counts(
    lifts: Floats, keys: Ids, structure: Structure, records: Records, learning: Learning
) -> Counts:
    states = len(structure.moves) - 1
    counts = no_counts(len(lifts), len(structure.key_shapes), states, len(records.bounds) - 1)
    _run(lifts, keys, structure, records, learning, counts, _NO_TABLE)
    counts.moves[:-1] *= structure.moves
    return counts


def _run(
    lifts: Floats,
    keys: Ids,
    structure: Structure,
    records: Records,
    learning: Learning,
    counts: Counts,
    found: Floats,
) -> None:
    states, width = len(structure.moves) - 1, structure.moves.shape[1]
    if lifts.shape != (len(keys), width) or records.words.max(initial=-1) >= len(keys):
        raise ValueError("a piece has no row of lifts")
    scratch = zeros(int(np.diff(records.bounds).max(initial=0)) + 1, 5, width)
    tables = lifts, keys, structure, records, learning, counts, found
    forward_backward(shape_for(states), *tables, scratch, zeros(states, width))
