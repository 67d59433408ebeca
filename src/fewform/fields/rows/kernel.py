"""Forward-backward for a chain of fields. K² a piece for K states, whatever the fields' lengths.

At each gap the state a either goes on, or is left for a new field b:

    α_t(b) = e_t(b) [ α_{t-1}(b) stay(gap, b) going(key, b)
                      + opening(key, b) Σ_a α_{t-1}(a) leave(shape before, a) moves(a, b) ]

A piece's key is its shape or, for a common word, the word itself. A gap is a pair of shapes.
"""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import Shape, add_to, at, at_least, filled, load, root, store, total

# It keeps out denormal numbers, which are slow, and lets a chain recover from any dead end.
_TINY = 1e-20
# No one word rules a state out.
LEAST_LIFT = 1e-3


class Structure(NamedTuple):
    """The last axis of each table runs over the K states, padded with zeros."""

    key_shapes: Ids
    opening: Floats
    going: Floats
    stay: Floats
    """2 × shapes × shapes. The second half is for gaps inside a token."""
    leave: Floats
    moves: Floats
    """K + 1 rows. The last is for a record's first field."""
    arrivals: Floats
    """The transpose of `moves`. Its last row weighs ending the record."""
    matched: Floats
    """Factors on a piece's potentials: a row for no match, and one for each label's matches."""


class Records(NamedTuple):
    words: Ids
    matches: Ids
    inside: Flags
    bounds: Longs


class Learning(NamedTuple):
    """A slot is a word in one record. That record's part in the word's counts is left out of e."""

    slots: Ids
    shares: Floats
    """For each slot, 1 over its number of pieces."""
    own: Floats
    """Each slot's mean posterior. It is read and then replaced."""
    discounts: Floats
    penalties: Floats
    """For each record, a factor on opening each state."""
    weights: Floats
    """For each record, what each state's counts of structure are multiplied by."""


class Counts(NamedTuple):
    words: Floats
    """A word counts once in a record."""
    openings: Floats
    keys: Floats
    stays: Floats
    leaves: Floats
    moves: Floats
    """K + 2 rows: as `Structure.moves` but not yet multiplied by it, and then the endings."""
    fields: Floats
    """For each record, how many fields of each state it has."""
    sizes: Floats


@kernel
def forward_backward(
    shape: Shape,
    lifts: Floats,
    keys: Ids,
    structure: Structure,
    records: Records,
    learning: Learning,
    counts: Counts,
    posteriors: Floats,
    scratch: Floats,
    pairs: Floats,
) -> None:
    """With slots, e = (lift - own · discount)^¾ and `counts` are added to.

    Without, e = lift and `posteriors` are written. `scratch` is (longest + 1) × 5 × width, and
    `pairs` is K × width of zeros.
    """
    key_shapes, opening, going, stay, leave, moves, arrivals, matched = structure
    words, matches, inside, bounds = records
    slots, shares, own, discounts, penalties, weights = learning
    word_counts, openings, key_counts, stays, leaves, move_counts, fields, sizes = counts
    states, width, shapes, learns = len(pairs), 8 * len(shape), len(leave), len(slots) > 0
    # A position keeps α, its part that opens a field, the two factors of e, and α_{t-1}·leave.
    step, opened, to_open, to_stay, leaving = 5 * width, width, 2 * width, 3 * width, 4 * width
    spare, nothing = (len(scratch) - 1) * step, filled(0.0, shape)
    for record in range(len(bounds) - 1):
        first, length = bounds[record], bounds[record + 1] - bounds[record]
        penalty = load(penalties, record * width, shape) if learns else filled(1.0, shape)
        alpha, scale, before = nothing, np.float32(1), 0
        for t in range(length):
            word, cell = at(words, first + t), t * step
            key = at(keys, word)
            e = load(lifts, word * width, shape)
            if learns:
                mine = load(own, at(slots, first + t) * width, shape)
                e = root(at_least(e - mine * load(discounts, word * width, shape), LEAST_LIFT))
                e *= root(e)
            # Dividing by the last step's sum, and not this one's, keeps the steps from waiting.
            e = e * load(matched, at(matches, first + t) * width, shape) * scale
            gap = (at(inside, first + t) * shapes + before) * shapes + at(key_shapes, key)
            staying = e * load(going, key * width, shape) * load(stay, gap * width, shape)
            entering = e * load(opening, key * width, shape) * penalty
            into = other = nothing
            if t == 0:
                into = load(moves, states * width, shape)
            elif not at(inside, first + t):
                store(scratch, cell + leaving, alpha * load(leave, before * width, shape))
                for a in range(0, states, 2):
                    into += load(moves, a * width, shape) * at(scratch, cell + leaving + a)
                    other += load(moves, (a + 1) * width, shape) * at(
                        scratch, cell + leaving + a + 1
                    )
            new = (into + other) * entering
            alpha = at_least(alpha * staying + new, _TINY)
            store(scratch, cell, alpha)
            store(scratch, cell + opened, new)
            store(scratch, cell + to_open, entering)
            store(scratch, cell + to_stay, staying)
            scale, before = np.float32(1) / total(alpha), at(key_shapes, key)
        if not length:
            continue
        beta = load(leave, before * width, shape) * load(arrivals, states * width, shape)
        beta *= 1 / total(alpha * beta)
        weight = size = number = nothing
        if learns:
            weight = load(weights, record * width, shape)
            add_to(leaves, before * width, alpha * beta * weight)
            add_to(move_counts, (states + 1) * width, alpha * beta * weight)
            for t in range(length):
                store(own, at(slots, first + t) * width, nothing)
        for t in range(length - 1, -1, -1):
            word, cell = at(words, first + t), t * step
            key = at(keys, word)
            before = at(key_shapes, at(keys, at(words, first + t - 1))) if t else 0
            posterior = load(scratch, cell, shape) * beta
            entering = load(scratch, cell + to_open, shape) * beta
            if learns:
                slot, new = at(slots, first + t), load(scratch, cell + opened, shape) * beta
                add_to(own, slot * width, posterior * at(shares, slot))
                add_to(word_counts, word * width, posterior * at(shares, slot))
                add_to(key_counts, key * width, posterior * weight)
                add_to(openings, key * width, new * weight)
                gap = (at(inside, first + t) * shapes + before) * shapes + at(key_shapes, key)
                add_to(stays, gap * width, at_least(posterior - new, 0.0) * weight)
                size, number = size + posterior, number + new
                if t == 0:
                    add_to(move_counts, states * width, entering * weight)
            else:
                store(posteriors, (first + t) * width, posterior)
            beta *= load(scratch, cell + to_stay, shape)
            if t and not at(inside, first + t):
                store(scratch, spare, entering)
                onward = other = nothing
                for b in range(0, states, 2):
                    onward += load(arrivals, b * width, shape) * at(scratch, spare + b)
                    other += load(arrivals, (b + 1) * width, shape) * at(scratch, spare + b + 1)
                onward += other
                beta += onward * load(leave, before * width, shape)
                if learns:
                    left = load(scratch, cell + leaving, shape)
                    add_to(leaves, before * width, onward * left * weight)
                    for a in range(states):
                        add_to(pairs, a * width, entering * at(scratch, cell + leaving + a))
            beta = at_least(beta, _TINY)
        if learns:
            store(fields, record * width, number)
            add_to(sizes, 0, size)
            for a in range(states):
                mean = (weight + at(weights, record * width + a)) * 0.5
                add_to(move_counts, a * width, load(pairs, a * width, shape) * mean)
                store(pairs, a * width, nothing)
