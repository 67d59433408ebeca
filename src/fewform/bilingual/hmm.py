"""Forward-backward for word alignment in both directions. l·m·(2·REACH + 1) for a pair.

Each word of one side comes from a position i of the other, or from none while i is remembered:

    m_j(i) = e(j, i) Σ_i' m_{j-1}(i') jump(i - i') / Z(i') + none · m_{j-1}(i)

Jumps beyond `REACH` share one weight. The jumps' weights depend on the class of word j - 1.
"""

from typing import Any

import numpy as np

from fewform.data.arrays import Floats, Ids, Longs
from fewform.runtime.jit import inlined, kernel
from fewform.runtime.lanes import PART, add_to, at, at_least, filled, load, store, total

# Longer jumps are too rare to tell apart. It is under `PART`, the zeros before a row.
REACH = 7
JUMPS = 2 * REACH + 2
"""From -REACH to REACH, and then any further."""

_ONE = (0,)
# It keeps out denormal numbers, which are slow.
_TINY = 1e-18
# The weight of coming from no word, beside a lift of 1 for a word that says nothing.
_NONE = np.float32(0.2)


def scratch_for(longest: int) -> Floats:
    """For each direction: e and then the posteriors, the masses, and the masses over Z."""
    return np.zeros((2, 3, longest + 3, longest + 4 * PART), np.float32)


@inlined
def _convolved(values: Floats, first: int, jumps: Floats, row: int, sign: int) -> Any:
    """Σ_d values[first + sign·d ...] (jump(d) - far)."""
    even = odd = filled(0.0, _ONE)
    far = at(jumps, row + JUMPS - 1)
    for d in range(-REACH, REACH, 2):
        even += load(values, first + sign * d, _ONE) * (at(jumps, row + REACH + d) - far)
        odd += load(values, first + sign * (d + 1), _ONE) * (at(jumps, row + REACH + d + 1) - far)
    return (
        even + odd + load(values, first + sign * REACH, _ONE) * (at(jumps, row + 2 * REACH) - far)
    )


@kernel
def _one_way(
    positions: int,
    classes: Ids,
    jumps: Floats,
    jump_counts: Floats,
    tables: Floats,
    inverses: Floats,
    scales: Floats,
) -> None:
    """Turns `tables[0]` from e into posteriors. A row has `PART` zeros before its positions."""
    words, width, blocks = len(classes), tables.shape[2], -(-positions // PART)
    plane, nothing = tables.shape[1] * width, filled(0.0, _ONE)
    masses, spread = plane + PART, 2 * plane + PART
    after, pulled = masses + (words + 1) * width, spread + (words + 1) * width
    for i in range(blocks * PART + PART):
        tables[1, 0, PART + i] = i == 0
        tables[1, words + 1, PART + i] = i < positions
        tables[2, words + 1, PART + i] = 0
    ready = 0
    for j in range(words):
        kind, row = classes[j], j * width
        if not ready >> kind & 1:
            ready |= 1 << kind
            for i in range(blocks * PART):
                low, high = max(-REACH, -i), min(REACH, positions - 1 - i)
                near = (
                    jumps[kind, JUMPS + REACH + high + 1] - jumps[kind, JUMPS + REACH + low]
                    if i < positions
                    else 1
                )
                inverses[kind, i] = 1 / (
                    near + jumps[kind, JUMPS - 1] * max(positions - (high - low + 1), 0)
                )
        sums = nothing
        for i in range(0, blocks * PART, PART):
            share = load(tables, masses + row + i, _ONE) * load(inverses, kind * width + i, _ONE)
            store(tables, spread + row + i, share)
            sums += share
        store(tables, spread + row + blocks * PART, nothing)
        far, sums = total(sums) * jumps[kind, JUMPS - 1], nothing
        for i in range(0, blocks * PART, PART):
            into = _convolved(tables, spread + row + i, jumps, kind * jumps.shape[1], -1) + far
            mass = into * load(tables, PART + row + i, _ONE)
            mass += load(tables, masses + row + i, _ONE) * _NONE
            store(tables, masses + row + width + i, mass)
            sums += mass
        scales[j] = 1 / total(sums)
        for i in range(masses + row + width, masses + row + width + blocks * PART, PART):
            store(tables, i, at_least(load(tables, i, _ONE) * scales[j], _TINY))
    for j in range(words - 1, -1, -1):
        kind, row, sums = classes[j], j * width, nothing
        for i in range(0, blocks * PART, PART):
            beta = load(tables, after + i, _ONE)
            pull = load(tables, PART + row + i, _ONE) * beta * scales[j]
            store(tables, pulled + i, pull)
            sums += pull
            stayed = load(tables, masses + row + i, _ONE) * (_NONE * scales[j])
            linked = (load(tables, masses + row + width + i, _ONE) - stayed) * beta
            store(tables, PART + row + i, at_least(linked, 0.0))
        far = total(sums) * jumps[kind, JUMPS - 1]
        for i in range(0, blocks * PART, PART):
            onward = _convolved(tables, pulled + i, jumps, kind * jumps.shape[1], 1) + far
            beta = onward * load(inverses, kind * width + i, _ONE)
            beta += load(tables, after + i, _ONE) * (_NONE * scales[j])
            store(tables, after + i, at_least(beta, _TINY))
            if len(jump_counts):
                share, cell = load(tables, spread + row + i, _ONE), kind * JUMPS * PART
                for d in range(JUMPS - 1):
                    pull = load(tables, pulled + i + d - REACH, _ONE)
                    add_to(jump_counts, cell + d * PART, share * pull)
                add_to(jump_counts, cell + (JUMPS - 1) * PART, share * total(sums))


@kernel
def align_pairs(
    cells: Ids,
    lifts: Floats,
    source_bounds: Longs,
    target_bounds: Longs,
    classes: tuple[Ids, Ids],
    jumps: Floats,
    jump_counts: Floats,
    model_1: bool,
    posteriors: Floats,
    scratch: Floats,
) -> None:
    """Direction 0 explains the target's words, and 1 the source's.

    `cells` runs over pairs, source positions and target positions, and indexes `lifts`, which has
    a column for each direction, as `posteriors` has. Model 1 has no jumps, and no
    prior toward the diagonal, which would mislead it on verb-final languages.
    `jumps` has its running sums in its second half.
    """
    first, inverses = 0, np.zeros((jumps.shape[1], scratch.shape[3]), np.float32)
    scales, forward, backward = np.zeros(scratch.shape[2], np.float32), scratch[0], scratch[1]
    for pair in range(len(source_bounds) - 1):
        s, t = source_bounds[pair], target_bounds[pair]
        rows, columns = source_bounds[pair + 1] - s, target_bounds[pair + 1] - t
        if not rows or not columns:
            continue
        for i in range(rows):
            for j in range(columns):
                cell = np.uint32(cells[first + i * columns + j])
                forward[0, j, PART + i] = lifts[cell, 0]
                backward[0, i, PART + j] = lifts[cell, 1]
        for way in range(2):
            tables, start = scratch[way], s if way else t
            words, positions = (rows, columns) if way else (columns, rows)
            for j in range(words):
                store(tables, j * tables.shape[2] + PART + positions, filled(0.0, _ONE))
            if not model_1:
                kinds = classes[way][start : start + words]
                _one_way(positions, kinds, jumps[way], jump_counts[way], tables, inverses, scales)
            for j in range(words if model_1 else 0):
                sums = _NONE * positions
                for i in range(PART, PART + positions):
                    sums += tables[0, j, i]
                for i in range(PART, PART + positions):
                    tables[0, j, i] /= sums
        for i in range(rows):
            for j in range(columns):
                posteriors[first, 0] = forward[0, j, PART + i]
                posteriors[first, 1] = backward[0, i, PART + j]
                first += 1
