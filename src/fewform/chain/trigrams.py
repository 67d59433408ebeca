"""Scaled forward-backward of the second order. `chain.inference` checks what is passed here.

A step weighs label c after a and b, at K³ operations. A label whose potential is 0 costs nothing,
so a step takes K² if one of its three tokens is locked to a label. Vectors run over c, in the table
`by_middle[b, a, c]`. Where c is locked they run over b instead, in `by_last[c, a, b]`.

The boundary is state K, and a vector of the given `shape` holds all K + 1 states. Position 1 is the
boundary before the first token, and the boundary follows the last. `states[t]` lists the
`sizes[t]` states that are possible at t.
"""

import numpy as np

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime.jit import inlined, kernel
from fewform.runtime.lanes import PART, Shape, add_to, at, filled, load, store, total


@kernel
def second_order(
    emissions: Floats,
    ids: Ids,
    bounds: Longs,
    by_middle: Floats,
    by_last: Floats,
    rows: Ids,
    out: Floats,
    log_z: Doubles,
    weights: Floats,
    counts_by_middle: Floats,
    counts_by_last: Floats,
    alpha: Floats,
    beta: Floats,
    scales: Floats,
    words: Ids,
    sizes: Ids,
    states: Ids,
    shape: Shape,
) -> None:
    """Token i has the potentials `emissions[ids[i]]`, and its posterior is added to `out[rows[i]]`.

    Sequence s adds `weights[s]` times its posteriors. The two tables of counts, unless they are
    empty, share the expected counts over T. The other arrays are scratch for longest + 3 positions.
    `beta[t]` turns from β_t into γ_t. Position 0 of `alpha` and `beta` holds one vector over b.
    """
    boundary, width = len(by_middle) - 1, len(shape) * PART
    plane = (boundary + 1) * width
    for sequence in range(len(bounds) - 1):
        first = bounds[sequence] - 2
        last = bounds[sequence + 1] - first
        for t in range(last + 1):
            # The last row of `emissions` allows the boundary alone.
            words[t] = ids[first + t] if 2 <= t < last else len(emissions) - 1
            possible = 0
            for c in range(boundary + 1):
                states[t, possible] = c
                possible += emissions[words[t], c] > 0
            sizes[t] = possible

        # α_t(b, c) = e_t(c) Σ_a α_{t-1}(a, b) T(a, b, c) / s_{t-1}, where s_t = Σ α_t
        alpha[1, boundary, boundary] = scales[1] = 1
        logs = 0.0
        for t in range(2, last + 1):
            if sizes[t] == 1:
                _forward_to_one(alpha, by_last, sizes, states, t, shape)
            else:
                _forward(alpha, by_middle, sizes, states, t, shape)
            factor = load(emissions, words[t] * emissions.shape[1], shape) * (1 / scales[t - 1])
            mass = filled(0.0, shape)
            for i in range(sizes[t - 1]):
                cell = t * plane + states[t - 1, i] * width
                store(alpha, cell, load(alpha, cell, shape) * factor)
                mass += load(alpha, cell, shape)
            scales[t] = total(mass)
            logs += np.log(scales[t])
        log_z[sequence] = logs

        # β_{t-1}(a, b) = Σ_c T(a, b, c) γ_t(b, c), where γ_t(b, c) = e_t(c) β_t(b, c) / s_{t-1}
        _fill(beta, weights[sequence] / scales[last], sizes, states, last, shape)
        for t in range(last, 1, -1):
            factor = load(emissions, words[t] * emissions.shape[1], shape) * (1 / scales[t - 1])
            posterior = filled(0.0, shape)
            for i in range(sizes[t - 1]):
                cell = t * plane + states[t - 1, i] * width
                posterior += load(alpha, cell, shape) * load(beta, cell, shape)
                store(beta, cell, load(beta, cell, shape) * factor)
            if t < last:
                add_to(out, rows[first + t] * out.shape[1], posterior)
            if sizes[t] == 1:
                _backward_from_one(alpha, beta, by_last, counts_by_last, sizes, states, t, shape)
            else:
                _backward(beta, by_middle, sizes, states, t, shape)

        # counts(a, b, c) += α_{t-1}(a, b) γ_t(b, c), one b at a time so that its plane stays cached
        for b in range(len(counts_by_middle)):
            for t in range(2, last):
                if sizes[t] > 1 and emissions[words[t - 1], b] > 0:
                    gamma = load(beta, t * plane + b * width, shape)
                    for k in range(sizes[t - 2]):
                        row = at(states, (t - 2) * width + k) * width
                        before = at(alpha, (t - 1) * plane + row + b)
                        add_to(counts_by_middle, b * plane + row, gamma * before)


@inlined
def _forward(
    alpha: Floats, by_middle: Floats, sizes: Ids, states: Ids, t: int, shape: Shape
) -> None:
    """Puts Σ_a α_{t-1}(a, b) T(a, b, c) in α_t."""
    width = len(shape) * PART
    plane = len(by_middle) * width
    for i in range(sizes[t - 1]):
        b = states[t - 1, i]
        into = filled(0.0, shape)
        for k in range(sizes[t - 2]):
            row = at(states, (t - 2) * width + k) * width
            into += load(by_middle, b * plane + row, shape) * at(alpha, (t - 1) * plane + row + b)
        store(alpha, t * plane + b * width, into)


@inlined
def _forward_to_one(
    alpha: Floats, by_last: Floats, sizes: Ids, states: Ids, t: int, shape: Shape
) -> None:
    """`_forward`, where only one state is possible at t."""
    c, width = states[t, 0], len(shape) * PART
    plane = len(by_last) * width
    into = filled(0.0, shape)
    for k in range(sizes[t - 2]):
        row = states[t - 2, k] * width
        into += load(alpha, (t - 1) * plane + row, shape) * load(by_last, c * plane + row, shape)
    store(alpha, 0, into)
    _fill(alpha, 0.0, sizes, states, t, shape)
    for i in range(sizes[t - 1]):
        alpha[t, states[t - 1, i], c] = at(alpha, states[t - 1, i])


@inlined
def _backward(
    beta: Floats, by_middle: Floats, sizes: Ids, states: Ids, t: int, shape: Shape
) -> None:
    """Fills β_{t-1}."""
    width = len(shape) * PART
    plane = len(by_middle) * width
    _fill(beta, 0.0, sizes, states, t - 1, shape)
    for i in range(sizes[t - 1]):
        b = np.uint32(states[t - 1, i])
        gamma, before = load(beta, t * plane + b * width, shape), beta[t - 1]
        for k in range(sizes[t - 2]):
            a = np.uint32(at(states, (t - 2) * width + k))
            before[a, b] = total(gamma * load(by_middle, b * plane + a * width, shape))


@inlined
def _backward_from_one(
    alpha: Floats,
    beta: Floats,
    by_last: Floats,
    counts: Floats,
    sizes: Ids,
    states: Ids,
    t: int,
    shape: Shape,
) -> None:
    """`_backward`, where only one state is possible at t. It also adds this step's counts."""
    c, width = states[t, 0], len(shape) * PART
    plane = len(by_last) * width
    store(beta, 0, filled(0.0, shape))
    for i in range(sizes[t - 1]):
        beta[0, 0, states[t - 1, i]] = beta[t, states[t - 1, i], c]
    gamma = load(beta, 0, shape)
    for k in range(sizes[t - 2]):
        row = states[t - 2, k] * width
        store(beta, (t - 1) * plane + row, gamma * load(by_last, c * plane + row, shape))
        if len(counts):
            add_to(counts, c * plane + row, gamma * load(alpha, (t - 1) * plane + row, shape))


@inlined
def _fill(lattice: Floats, value: float, sizes: Ids, states: Ids, t: int, shape: Shape) -> None:
    """The rows that are in use at t."""
    for i in range(sizes[t - 1]):
        row = t * lattice.shape[1] + states[t - 1, i]
        store(lattice, row * len(shape) * PART, filled(value, shape))
