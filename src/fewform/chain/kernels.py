"""Scaled forward-backward, first and second order. `chain.inference` checks what is passed here.

There are K labels and the boundary, which is state K. Every array over states is padded with zeros
to a width W that is a multiple of `LANES`. Token `i` has the potentials `emissions[ids[i]]`, and
its posterior is added to `out[rows[i]]`.

The vector primitives share this file because Numba's cache notices changes to one file only.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.learn.jit import inlined, kernel

# LLVM leaves loops as short as a tag set scalar, so the kernels spell out their vectors. One vector
# is three registers of eight floats: three sums in flight hide the latency of each.
_PARTS, _PART_LANES = 3, 8
LANES = _PARTS * _PART_LANES
_PART = ir.VectorType(ir.FloatType(), _PART_LANES)
_VECTOR = ir.ArrayType(_PART, _PARTS)


class _Lanes(types.Type):  # type: ignore[misc]
    """`LANES` floats, held in registers."""


_lanes = _Lanes("fewform.lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _primitive(definition: Any) -> Any:
    return intrinsic(definition)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of element `arguments[1]` in the contiguous array `arguments[0]`, taken as flat."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _part_addresses(context: Any, builder: Any, *call: Any) -> list[Any]:
    first = builder.bitcast(_address(context, builder, *call), _PART.as_pointer())
    return [builder.gep(first, [cgutils.int32_t(i)]) for i in range(_PARTS)]


def _broadcast(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_PART(ir.Undefined), value, cgutils.int32_t(0))
    part = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, _PART_LANES)(None))
    return cgutils.pack_array(builder, [part] * _PARTS)


def _lane_by_lane(instruction: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, vector) for vector in arguments), strict=True)
        parts = [getattr(builder, instruction)(*pair, flags=["contract"]) for pair in pairs]
        return cgutils.pack_array(builder, parts)

    return _lanes(_lanes, _lanes), emit


@_primitive
def _times(typing: Any, left: Any, right: Any) -> Any:
    return _lane_by_lane("fmul")


@_primitive
def _plus(typing: Any, left: Any, right: Any) -> Any:
    return _lane_by_lane("fadd")


@_primitive
def _load(typing: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, *call: Any) -> Any:
        addresses = _part_addresses(context, builder, *call)
        return cgutils.pack_array(builder, [builder.load(at, align=4) for at in addresses])

    return _lanes(array, types.intp), emit


@_primitive
def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for i, address in enumerate(_part_addresses(context, builder, signature, arguments)):
            builder.store(builder.extract_value(arguments[2], i), address, align=4)

    return types.void(array, types.intp, _lanes), emit


@_primitive
def _all(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _lanes(types.float32), lambda _, builder, __, given: _broadcast(builder, given[0])


@_primitive
def _load_all(typing: Any, array: Any, offset: Any) -> Any:
    """The one float at `offset`, in every lane."""

    def emit(context: Any, builder: Any, *call: Any) -> Any:
        return _broadcast(builder, builder.load(_address(context, builder, *call)))

    return _lanes(array, types.intp), emit


@_primitive
def _total(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _PART])
        name = f"llvm.vector.reduce.fadd.v{_PART_LANES}f32"
        part = reduce(builder.fadd, cgutils.unpack_tuple(builder, arguments[0]))
        add = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(add, [ir.FloatType()(0), part], fastmath=["reassoc", "nsz"])

    return types.float32(_lanes), emit


@inlined
def _mix(weights: Floats, at: int, step: int, table: Floats, base: int, states: Ids, t: int) -> Any:
    """Σ weights[at + s·step] · table[base + s·W ...], over the states s possible at position t."""
    width = states.shape[1] - 1
    total = _all(0.0)
    for i in range(states[t, width]):
        s = states[t, i]
        total = _plus(
            total, _times(_load_all(weights, at + s * step), _load(table, base + s * width))
        )
    return total


@kernel
def first_order(
    emissions: Floats,
    ids: Ids,
    bounds: Longs,
    forward: Floats,
    backward: Floats,
    rows: Ids,
    out: Floats,
    log_z: Doubles,
    alpha: Floats,
    beta: Floats,
) -> None:
    """`forward[a, b]` and `backward[b, a]` weigh label b after a. K² a token.

    `alpha` and `beta` are scratch of (longest + 3) × W. Position 0 is the boundary.
    """
    boundary, width = len(forward) - 1, forward.shape[1]
    stop = (len(emissions) - 1) * width
    for sequence in range(len(bounds) - 1):
        first, last = bounds[sequence] - 1, bounds[sequence + 1] - bounds[sequence] + 1
        # α_t(b) = e_t(b) Σ_a α_{t-1}(a) T(a, b), and β_u(a) = e_u(a) Σ_b T(a, b) β_{u+1}(b)
        # Each step waits for the one before it, so the two run together, from opposite ends.
        # Each is divided by the last step's sum. `beta[0]` is the latest β, and `beta[u + 1]` is
        # β_u without e_u.
        for j in range(0, width, LANES):
            _store(alpha, j, _load(emissions, stop + j))
            _store(beta, j, _load(emissions, stop + j))
        ahead = behind = _all(1.0)
        product, logs = 1.0, 0.0
        for t in range(1, last + 1):
            u = last - t
            word = ids[first + t] * width if t < last else stop
            other = ids[first + u] * width if t < last else stop
            ahead_mass = behind_mass = _all(0.0)
            for j in range(0, width, LANES):
                into = out_of = _all(0.0)
                for s in range(boundary + 1):
                    cell = s * width + j
                    before, after = _load_all(alpha, (t - 1) * width + s), _load_all(beta, s)
                    into = _plus(into, _times(before, _load(forward, cell)))
                    out_of = _plus(out_of, _times(after, _load(backward, cell)))
                into = _times(_times(into, ahead), _load(emissions, word + j))
                _store(alpha, t * width + j, into)
                _store(beta, (u + 1) * width + j, _times(out_of, behind))
                ahead_mass = _plus(ahead_mass, into)
            for j in range(0, width, LANES):
                latest = _times(_load(beta, (u + 1) * width + j), _load(emissions, other + j))
                _store(beta, j, latest)
                behind_mass = _plus(behind_mass, latest)
            scale = _total(ahead_mass)
            ahead, behind = _all(1 / scale), _all(1 / _total(behind_mass))
            product *= scale
            if not 1e-200 < product < 1e200:
                logs, product = logs + np.log(product), 1.0
        log_z[sequence] = logs + np.log(product)
        for t in range(1, last):
            mass = _all(0.0)
            for j in range(t * width, (t + 1) * width, LANES):
                _store(alpha, j, _times(_load(alpha, j), _load(beta, width + j)))
                mass = _plus(mass, _load(alpha, j))
            inverse, row = _all(1 / _total(mass)), rows[first + t] * width
            for j in range(0, width, LANES):
                posterior = _times(_load(alpha, t * width + j), inverse)
                _store(out, row + j, _plus(_load(out, row + j), posterior))


@kernel
def second_order(
    emissions: Floats,
    ids: Ids,
    bounds: Longs,
    forward: Floats,
    backward: Floats,
    rows: Ids,
    out: Floats,
    log_z: Doubles,
    weights: Floats,
    counts: Floats,
    alpha: Floats,
    beta: Floats,
    scales: Floats,
    words: Ids,
    states: Ids,
) -> None:
    """`forward[b, a, c]` and `backward[b, c, a]` weigh label c after a and b. At most K³ a token.

    A label whose potential is 0 costs nothing. Sequence s adds `weights[s]` times its posteriors.
    `counts`, unless it is empty, is laid out as `forward` and gets the expected counts over T.
    Position 1 is the boundary before the first token, and the boundary follows the last.
    With n = longest + 3, scratch is `alpha` and `beta` n × (K+1) × W, `scales` and `words` n, and
    `states` n × (W+1): the states possible at a position, with their number in the last column.
    `beta[t]` turns from β_t into γ_t, and `beta[0]` holds the next β before it is transposed.
    """
    boundary, width = len(forward) - 1, forward.shape[2]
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
            states[t, width] = possible
        # α_t(b, c) = e_t(c) Σ_a α_{t-1}(a, b) T(a, b, c) / s_{t-1}, where s_t = Σ α_t
        alpha[1, boundary, boundary] = scales[1] = 1
        logs = 0.0
        for t in range(2, last + 1):
            mass, inverse = _all(0.0), _all(1 / scales[t - 1])
            for i in range(states[t - 1, width]):
                b = states[t - 1, i]
                for j in range(0, width, LANES):
                    into = _mix(
                        alpha, (t - 1) * plane + b, width, forward, b * plane + j, states, t - 2
                    )
                    into = _times(_times(into, inverse), _load(emissions, words[t] * width + j))
                    _store(alpha, t * plane + b * width + j, into)
                    mass = _plus(mass, into)
            scales[t] = _total(mass)
            logs += np.log(scales[t])
        log_z[sequence] = logs
        # β_{t-1}(a, b) = Σ_c T(a, b, c) γ_t(b, c), where γ_t(b, c) = e_t(c) β_t(b, c) / s_{t-1}
        for b in range(boundary + 1):
            for c in range(width):
                beta[last, b, c] = weights[sequence] / scales[last]
        for t in range(last, 1, -1):
            inverse = _all(1 / scales[t - 1])
            for i in range(states[t - 1, width]):
                b = states[t - 1, i]
                cell = t * plane + b * width
                for j in range(0, width, LANES):
                    after = _load(beta, cell + j)
                    if t < last:
                        row = rows[first + t] * width + j
                        posterior = _times(after, _load(alpha, cell + j))
                        _store(out, row, _plus(_load(out, row), posterior))
                    gamma = _times(after, _load(emissions, words[t] * width + j))
                    _store(beta, cell + j, _times(gamma, inverse))
                for j in range(0, width, LANES):
                    _store(
                        beta, b * width + j, _mix(beta, cell, 1, backward, b * plane + j, states, t)
                    )
            for k in range(states[t - 2, width]):
                a = states[t - 2, k]
                for j in range(0, width, LANES):
                    _store(beta, (t - 1) * plane + a * width + j, _all(0.0))
                for i in range(states[t - 1, width]):
                    b = states[t - 1, i]
                    beta[t - 1, a, b] = beta[0, b, a]
        # counts(a, b, c) += α_{t-1}(a, b) γ_t(b, c), one b at a time so that its plane stays cached
        for b in range(len(counts)):
            for t in range(2, last + 1):
                for j in range(0, width if emissions[words[t - 1], b] > 0 else 0, LANES):
                    gamma = _load(beta, t * plane + b * width + j)
                    for k in range(states[t - 2, width]):
                        a = states[t - 2, k]
                        cell = b * plane + a * width + j
                        before = _load_all(alpha, (t - 1) * plane + a * width + b)
                        _store(counts, cell, _plus(_load(counts, cell), _times(before, gamma)))


@kernel
def best_labels(posteriors: Floats, labels: Ids, confidences: Doubles) -> None:
    """Each row's likeliest label, and its probability."""
    for i in range(len(posteriors)):
        best, highest = 0, posteriors[i, 0]
        for k in range(1, posteriors.shape[1]):
            is_better = posteriors[i, k] > highest
            best = k if is_better else best
            highest = posteriors[i, k] if is_better else highest
        labels[i] = best
        confidences[i] = min(1.0, highest)
