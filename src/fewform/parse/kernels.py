"""Inside-outside over a forest, for rules with full tables and for INHERIT's.

A node has a row of floats, one for each value of its symbol's feature, padded with zeros. Its
inside is kept with a largest entry of 1. An edge's factor relates its children's scales to that.
"""

import numpy as np

from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.runtime.jit import inlined, kernel
from fewform.runtime.lanes import PART, add_to, at, filled, load, store, total

_ONE = (0,)
# Smaller shares are raised or dropped, which keeps out denormal numbers.
_FLOOR = np.float32(1e-8)
_NEGLIGIBLE = np.float32(1e-7)


@inlined
def _open(edges: Ids, first: int, biases: Floats, scales: Doubles, factors: Floats) -> int:
    """Scales the edges of one parent by the largest of them, and returns their end."""
    parent, end, largest = edges[first, 0], first, -np.inf
    while end < len(edges) and edges[end, 0] == parent:
        largest = max(largest, scales[edges[end, 2]] + scales[edges[end, 3]] + biases[end])
        end += 1
    for edge in range(first, end):
        gap = scales[edges[edge, 2]] + scales[edges[edge, 3]] + biases[edge] - largest
        factors[edge] = 1.0 if gap == 0 else np.exp(gap) if gap > -25 else 0.0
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
    width = insides.shape[1]
    for cell in range(0, rows * row, PART):
        store(x, cell, filled(0.0, _ONE))
    for edge in range(first, end):
        left, right = edges[edge, 2] * width, edges[edge, 3] * width
        for c in range(0, row if factors[edge] else 0, PART):
            scaled = load(insides, right + c, _ONE) * factors[edge]
            for b in range(rows):
                add_to(x, b * row + c, scaled * at(insides, left + b))


@inlined
def _dot(weights: Floats, first: int, rows: Floats, node: int) -> np.float32:
    sums = filled(0.0, _ONE)
    for a in range(0, rows.shape[1], PART):
        sums += load(weights, first + a, _ONE) * load(rows, node * rows.shape[1] + a, _ONE)
    return np.float32(total(sums))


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
    """Rule r's table is `shapes[r]`: parent × left × padded right. L³ a rule, or L if thin.

        inside(a) = Σ_bc table[a, b, c] · x[b, c]

    `factors` become the edges' posteriors. `counts`, unless empty, gets the counts over the table.
    """
    width, nothing, first = insides.shape[1], filled(0.0, _ONE), 0
    while first < len(edges):
        parent, end, size = edges[first, 0], _open(edges, first, biases, scales, factors), 0
        for a in range(parent * width, (parent + 1) * width, PART):
            store(insides, a, nothing)
            store(outsides, a, nothing)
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
                    both += (
                        factors[edge]
                        * on_left
                        * _dot(weights, table + 2 * width, insides, edges[edge, 3])
                    )
                for a in range(size):
                    insides[parent, a] += both * weights[table + a]
            elif factors[run] or stop > run + 1:
                size, plane = shapes[rule, 0], shapes[rule, 1] * shapes[rule, 2]
                _pairs(edges, run, stop, factors, insides, shapes[rule, 1], shapes[rule, 2], x)
                for a in range(0, size, 3):
                    # Three rows share each load of x. Past the last row, it is summed again.
                    one = offsets[rule] + a * plane
                    two, three = one + plane * (a + 1 < size), one + 2 * plane * (a + 2 < size)
                    p = q = r = nothing
                    for cell in range(0, plane, PART):
                        pair = load(x, cell, _ONE)
                        p += load(weights, one + cell, _ONE) * pair
                        q += load(weights, two + cell, _ONE) * pair
                        r += load(weights, three + cell, _ONE) * pair
                    insides[parent, a] += total(p)
                    if a + 1 < size:
                        insides[parent, a + 1] += total(q)
                    if a + 2 < size:
                        insides[parent, a + 2] += total(r)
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
            child, mass = edges[run, 3] * width, nothing
            for a in range(0, width if factors[run] else 0, PART):
                pulled = load(outsides, parent * width + a, _ONE) * factors[run]
                add_to(outsides, child + a, pulled)
                mass += pulled * load(insides, child + a, _ONE)
            factors[run], end = total(mass), run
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
                for a in range(0, width if factors[edge] > _NEGLIGIBLE else 0, PART):
                    add_to(
                        outsides, left * width + a, load(weights, table + width + a, _ONE) * to_left
                    )
                    add_to(
                        outsides,
                        right * width + a,
                        load(weights, table + 2 * width + a, _ONE) * to_right,
                    )
                    if len(counts):
                        above = load(outsides, parent * width + a, _ONE)
                        add_to(counts, table + a, above * (factor * on_left * on_right))
                        add_to(
                            counts,
                            table + width + a,
                            load(insides, left * width + a, _ONE) * to_left,
                        )
                        add_to(
                            counts,
                            table + 2 * width + a,
                            load(insides, right * width + a, _ONE) * to_right,
                        )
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
                for cell in range(0, plane, PART):
                    earlier = load(u, cell, _ONE) if is_live else nothing
                    store(u, cell, earlier + load(weights, table + cell, _ONE) * outside)
                for cell in range(0, plane if len(counts) else 0, PART):
                    add_to(counts, table + cell, load(x, cell, _ONE) * outside)
                is_live = True
        for edge in range(run, end):
            left, right, mass = edges[edge, 2], edges[edge, 3] * width, np.float32(0)
            for b in range(rows if is_live and factors[edge] else 0):
                dot, share = nothing, insides[left, b] * factors[edge]
                for c in range(0, row, PART):
                    pulled = load(u, b * row + c, _ONE)
                    dot += pulled * load(insides, right + c, _ONE)
                    add_to(outsides, right + c, pulled * share)
                outsides[left, b] += total(dot) * factors[edge]
                mass += total(dot) * share
            factors[edge] = mass
        end = run


@kernel
def inherit(
    edges: Ids,
    biases: Floats,
    roots: Ids,
    rules: Ids,
    tables: tuple[Floats, Floats, Floats],
    insides: Floats,
    outsides: Floats,
    scales: Doubles,
    factors: Floats,
    counts: tuple[Floats, Floats, Floats],
) -> None:
    """The tables are P(rule | a), P(pattern | rule) and P_ann(value | symbol). L a rule.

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
                own_left += drawn[rules[rule, 1], a] * insides[left, a]
                own_right += drawn[rules[rule, 2], a] * insides[right, a]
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
            own_left += drawn[rules[rule, 1], a] * insides[left, a]
            own_right += drawn[rules[rule, 2], a] * insides[right, a]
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
            outsides[left, a] += to_left * drawn[rules[rule, 1], a]
            outsides[right, a] += to_right * drawn[rules[rule, 2], a]
            counts[2][rules[rule, 1], a] += to_left * drawn[rules[rule, 1], a] * insides[left, a]
            counts[2][rules[rule, 2], a] += to_right * drawn[rules[rule, 2], a] * insides[right, a]
        factors[edge] = mass
