"""Inside-outside over a forest, for rules with full tables and for INHERIT's.

A node has a row of floats, one for each value of its symbol's feature, padded with zeros. Its
inside is kept with a largest entry of 1. An edge's factor relates its children's scales to that.

An unsigned index needs no test for being negative, which lets its loop run in vector registers.
"""

import numpy as np
from numpy import uint64

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime.jit import inlined, kernel

# A smaller inside is raised to this, which keeps out slow denormal numbers.
_FLOOR = np.float32(1e-8)
# A smaller posterior is passed on to no child, which spares most of the outside pass.
_NEGLIGIBLE = np.float32(1e-7)
# An edge so many nats below its parent's best adds nothing in single precision.
_HOPELESS = 25


@inlined
def _open(edges: Ids, first: int, biases: Floats, scales: Doubles, factors: Floats) -> int:
    """Scales the edges of one parent by the largest of them, and returns their end."""
    parent, end, largest = edges[first, 0], first, -np.inf
    while end < len(edges) and edges[end, 0] == parent:
        largest = max(largest, scales[edges[end, 2]] + scales[edges[end, 3]] + biases[end])
        end += 1
    for edge in range(first, end):
        gap = scales[edges[edge, 2]] + scales[edges[edge, 3]] + biases[edge] - largest
        factors[edge] = 1.0 if gap == 0 else np.exp(gap) if gap > -_HOPELESS else 0.0
    scales[parent] = largest
    return end


@inlined
def _close(
    insides: Floats, parent: int, size: int, scales: Doubles, factors: Floats, first: int, end: int
) -> None:
    largest = np.float32(0)
    for a in range(size):
        largest = max(largest, insides[parent, a])
    inverse = 1 / largest if largest > 1e-30 else 0.0
    scales[parent] = scales[parent] + np.log(largest) if inverse else -np.inf
    for a in range(size):
        insides[parent, a] = max(insides[parent, a] * inverse, _FLOOR)
    for edge in range(first, end):
        factors[edge] *= inverse


@inlined
def _pairs(
    edges: Ids,
    first: int,
    end: int,
    factors: Floats,
    insides: Floats,
    rows: int,
    row: int,
    x: Floats,
) -> None:
    """x[b, c] = Σ over the edges of factor · left[b] · right[c]"""
    for cell in range(rows * row):
        x[cell] = 0
    for edge in range(first, end):
        left, right = uint64(edges[edge, 2]), uint64(edges[edge, 3])
        for b in range(rows if factors[edge] else 0):
            share = factors[edge] * insides[left, b]
            for c in range(row):
                x[uint64(b * row + c)] += share * insides[right, c]


@inlined
def _add_inside(
    weights: Floats, table: int, size: int, plane: int, x: Floats, insides: Floats, parent: int
) -> None:
    """inside(a) += Σ_bc table[a, b, c] · x[b, c]"""
    for a in range(0, size, 3):
        # Three rows share each load of x. Past the last row, it is summed again.
        one = table + a * plane
        two, three = one + plane * (a + 1 < size), one + 2 * plane * (a + 2 < size)
        p = q = r = np.float32(0)
        for cell in range(plane):
            p += weights[uint64(one + cell)] * x[cell]
            q += weights[uint64(two + cell)] * x[cell]
            r += weights[uint64(three + cell)] * x[cell]
        insides[parent, a] += p
        if a + 1 < size:
            insides[parent, a + 1] += q
        if a + 2 < size:
            insides[parent, a + 2] += r


@inlined
def _dot(weights: Floats, first: int, rows: Floats, node: int) -> np.float32:
    total = np.float32(0)
    for a in range(rows.shape[1]):
        total += weights[uint64(first + a)] * rows[uint64(node), a]
    return total


@inlined
def _add_to_node(weights: Floats, first: int, share: np.float32, rows: Floats, node: int) -> None:
    for a in range(rows.shape[1]):
        rows[uint64(node), a] += share * weights[uint64(first + a)]


@inlined
def _add_to_counts(counts: Floats, first: int, share: np.float32, rows: Floats, node: int) -> None:
    for a in range(rows.shape[1]):
        counts[uint64(first + a)] += share * rows[uint64(node), a]


@kernel
def inside_outside(
    edges: Ids,
    biases: Floats,
    roots: Ids,
    shapes: Ids,
    offsets: Longs,
    weights: Floats,
    insides: Floats,
    outsides: Floats,
    scales: Doubles,
    factors: Floats,
    counts: Floats,
    x: Floats,
    u: Floats,
) -> None:
    """Rule r's table is `shapes[r]`: parent × left × padded right. L³ a rule, or L at rank one.

        inside(a) = Σ_bc table[a, b, c] · x[b, c]

    `factors` become the edges' posteriors. `counts`, unless empty, gets the counts over the table.
    """
    width, first = insides.shape[1], 0
    while first < len(edges):
        parent, end, size = edges[first, 0], _open(edges, first, biases, scales, factors), 0
        for a in range(width):
            insides[uint64(parent), a] = outsides[uint64(parent), a] = 0
        run = first
        while run < end:
            rule, stop = edges[run, 1], run + 1
            while stop < end and edges[stop, 1] == rule:
                stop += 1
            if rule < 0:
                for a in range(width if factors[run] else 0):
                    insides[parent, a] += factors[run] * insides[edges[run, 3], a]
                    size = max(size, (a + 1) * (insides[edges[run, 3], a] > 0))
            elif shapes[rule, 3]:
                size, table, both = shapes[rule, 0], offsets[rule], np.float32(0)
                for edge in range(run, stop):
                    on_left = _dot(weights, table + width, insides, edges[edge, 2])
                    on_right = _dot(weights, table + 2 * width, insides, edges[edge, 3])
                    both += factors[edge] * on_left * on_right
                for a in range(size):
                    insides[parent, a] += both * weights[table + a]
            elif factors[run] or stop > run + 1:
                size, plane = shapes[rule, 0], shapes[rule, 1] * shapes[rule, 2]
                _pairs(edges, run, stop, factors, insides, shapes[rule, 1], shapes[rule, 2], x)
                _add_inside(weights, offsets[rule], size, plane, x, insides, parent)
            run = stop
        _close(insides, parent, size, scales, factors, first, end)
        first = end
    for root in roots:
        outsides[root, 0] = scales[root] > -np.inf
    end = len(edges)
    while end > 0:
        parent, rule, run = edges[end - 1, 0], edges[end - 1, 1], end - 1
        while run > 0 and edges[run - 1, 0] == parent and edges[run - 1, 1] == rule:
            run -= 1
        if rule < 0:
            child, factor, mass = uint64(edges[run, 3]), factors[run], np.float32(0)
            for a in range(width if factor else 0):
                pulled = factor * outsides[uint64(parent), a]
                outsides[child, a] += pulled
                mass += pulled * insides[child, a]
            factors[run], end = mass, run
            continue
        if shapes[rule, 3]:
            table = offsets[rule]
            from_above = _dot(weights, table, outsides, parent)
            for edge in range(run, end):
                left, right, factor = edges[edge, 2], edges[edge, 3], factors[edge]
                on_left = _dot(weights, table + width, insides, left)
                on_right = _dot(weights, table + 2 * width, insides, right)
                factors[edge] = factor * from_above * on_left * on_right
                to_left, to_right = factor * from_above * on_right, factor * from_above * on_left
                if factors[edge] <= _NEGLIGIBLE:
                    continue
                _add_to_node(weights, table + width, to_left, outsides, left)
                _add_to_node(weights, table + 2 * width, to_right, outsides, right)
                if len(counts):
                    _add_to_counts(counts, table, factor * on_left * on_right, outsides, parent)
                    _add_to_counts(counts, table + width, to_left, insides, left)
                    _add_to_counts(counts, table + 2 * width, to_right, insides, right)
            end = run
            continue
        rows, row = shapes[rule, 1], shapes[rule, 2]
        plane, is_live = rows * row, False
        if len(counts):
            _pairs(edges, run, end, factors, insides, rows, row, x)
        # u[b, c] = Σ_a outside(a) · table[a, b, c]
        for a in range(shapes[rule, 0]):
            outside, table = outsides[parent, a], offsets[rule] + a * plane
            if outside * insides[parent, a] > _NEGLIGIBLE:
                for cell in range(plane):
                    earlier = u[cell] if is_live else np.float32(0)
                    u[cell] = earlier + outside * weights[uint64(table + cell)]
                for cell in range(plane if len(counts) else 0):
                    counts[uint64(table + cell)] += outside * x[cell]
                is_live = True
        for edge in range(run, end):
            left_node, right_node = uint64(edges[edge, 2]), uint64(edges[edge, 3])
            mass = np.float32(0)
            for b in range(rows if is_live and factors[edge] else 0):
                dot, share = np.float32(0), insides[left_node, b] * factors[edge]
                for c in range(row):
                    pulled = u[uint64(b * row + c)]
                    dot += pulled * insides[right_node, c]
                    outsides[right_node, c] += pulled * share
                outsides[left_node, b] += dot * factors[edge]
                mass += dot * share
            factors[edge] = mass
        end = run


@kernel
def inherit(
    edges: Ids,
    biases: Floats,
    roots: Ids,
    draws: Ids,
    tables: tuple[Floats, Floats, Floats],
    insides: Floats,
    outsides: Floats,
    scales: Doubles,
    factors: Floats,
    counts: tuple[Floats, Floats, Floats],
) -> None:
    """The tables are P(rule | a), P(pattern | rule) and P_ann, whose rows `draws` has. L a rule.

    The patterns pass the value to the left child, the right, both or neither. With l and r the
    children's insides, and l̄ = P_ann · l for a child that draws its own value:

    inside(a) = P(rule | a) [left · l(a) r̄ + right · l̄ r(a) + both · l(a) r(a) + neither · l̄ r̄]
    """
    by_value, patterns, drawn = tables
    values, first = by_value.shape[1], 0
    while first < len(edges):
        parent, end = edges[first, 0], _open(edges, first, biases, scales, factors)
        for a in range(values):
            insides[parent, a] = outsides[parent, a] = 0
        for edge in range(first, end):
            rule, left, right = edges[edge, 1], edges[edge, 2], edges[edge, 3]
            if rule < 0 or not factors[edge]:
                for a in range(values if factors[edge] else 0):
                    insides[parent, a] += factors[edge] * insides[right, a]
                continue
            own_left = own_right = np.float32(0)
            for a in range(values):
                own_left += drawn[draws[rule, 0], a] * insides[left, a]
                own_right += drawn[draws[rule, 1], a] * insides[right, a]
            for a in range(values):
                kept = patterns[rule, 0] * own_right + patterns[rule, 2] * insides[right, a]
                lost = patterns[rule, 1] * insides[right, a] + patterns[rule, 3] * own_right
                both = kept * insides[left, a] + lost * own_left
                insides[parent, a] += factors[edge] * by_value[rule, a] * both
        _close(insides, parent, values, scales, factors, first, end)
        first = end
    for root in roots:
        whole = np.float32(0)
        for a in range(values if scales[root] > -np.inf else 0):
            whole += insides[root, a] / values
        for a in range(values):
            outsides[root, a] = 1 / (values * whole) if whole else 0
        scales[root] += np.log(whole)
    for edge in range(len(edges) - 1, -1, -1):
        parent, rule, left, right = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        factor, mass = factors[edge], np.float32(0)
        if rule < 0 or not factor:
            for a in range(values if factor else 0):
                outsides[right, a] += factor * outsides[parent, a]
                mass += factor * outsides[parent, a] * insides[right, a]
            factors[edge] = mass
            continue
        own_left = own_right = to_left = to_right = np.float32(0)
        for a in range(values):
            own_left += drawn[draws[rule, 0], a] * insides[left, a]
            own_right += drawn[draws[rule, 1], a] * insides[right, a]
        for a in range(values):
            pull = factor * outsides[parent, a] * by_value[rule, a]
            pull *= pull > _FLOOR * _FLOOR
            on_left, on_right = insides[left, a], insides[right, a]
            p, q = pull * patterns[rule, 0], pull * patterns[rule, 1]
            both, neither = pull * patterns[rule, 2], pull * patterns[rule, 3]
            outsides[left, a] += p * own_right + both * on_right
            outsides[right, a] += q * own_left + both * on_left
            to_left += q * on_right + neither * own_right
            to_right += p * on_left + neither * own_left
            p, q = p * on_left * own_right, q * own_left * on_right
            both, neither = both * on_left * on_right, neither * own_left * own_right
            mass += p + q + both + neither
            counts[0][rule, a] += p + q + both + neither
            counts[1][rule, 0] += p
            counts[1][rule, 1] += q
            counts[1][rule, 2] += both
            counts[1][rule, 3] += neither
        for a in range(values):
            outsides[left, a] += to_left * drawn[draws[rule, 0], a]
            outsides[right, a] += to_right * drawn[draws[rule, 1], a]
            counts[2][draws[rule, 0], a] += to_left * drawn[draws[rule, 0], a] * insides[left, a]
            counts[2][draws[rule, 1], a] += to_right * drawn[draws[rule, 1], a] * insides[right, a]
        factors[edge] = mass
