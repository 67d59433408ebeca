"""The coarse pass: inside-outside with the plain grammar, which keeps the likely edges as a forest.

A span holds a lower symbol, from a binary rule or a word, and an upper one that is either the same
or above it by a unary rule. The chart is as wide as the phrase symbols; tags are kept by token.
"""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.parse.forest import SAME
from fewform.parse.treebank import NOTHING, TOP, Skeleton
from fewform.runtime.jit import inlined, kernel


class Rules(NamedTuple):
    """Some rules, grouped by one child."""

    bounds: Longs
    numbers: Ids
    parents: Ids
    others: Ids
    weights: Doubles


class Plain(NamedTuple):
    by_left: Rules
    """Binary rules with a phrase on the right."""
    by_tag: Rules
    """Binary rules with a tag on the right, grouped by that tag."""
    unary: Rules


def plain_grammar(skeleton: Skeleton) -> Plain:
    parents, lefts, rights, _ = skeleton.rules.T
    weights = skeleton.counts / np.bincount(parents, skeleton.counts)[parents]

    def grouped(kept: Flags, keys: Ids, others: Ids) -> Rules:
        numbers = np.flatnonzero(kept)[np.argsort(keys[kept], kind="stable")].astype(np.int32)
        bounds = np.searchsorted(keys[numbers], np.arange(len(skeleton.names) + 1))
        return Rules(bounds, numbers, parents[numbers], others[numbers], weights[numbers])

    is_binary, has_tag = lefts != NOTHING, rights >= skeleton.phrases
    return Plain(
        grouped(is_binary & ~has_tag, lefts, rights),
        grouped(is_binary & has_tag, rights, lefts),
        grouped(~is_binary, rights, lefts),
    )


@kernel
def likely_edges(
    grammar: Plain,
    phrases: int,
    leaves: Ids,
    tag_weights: Doubles,
    boosts: Floats,
    columns: Ids,
    is_open: Flags,
    least: float,
    first_node: int,
    edges: Ids,
    posteriors: Floats,
) -> tuple[int, int]:
    """Writes the edges whose posterior passes `least`, and returns their number and the root.

    An edge here is parent, rule, left, right and its span's row in `boosts` and `is_open`, which
    run over `all_spans`. Parents come before children. A node other than a leaf is numbered from
    `first_node` by its place in the chart. `leaves` and `tag_weights` are tokens × symbols.
    """
    by_left, by_tag, unary = grammar
    length, symbols = tag_weights.shape
    rows, count = np.full((length + 1, length + 1), -1, np.int32), length
    spans = np.zeros(len(is_open), np.int32)
    span = 0
    for i in range(length):
        for j in range(i + 1, length + 1):
            if j == i + 1 or is_open[span]:
                rows[i, j] = i if j == i + 1 else count
                spans[rows[i, j]] = span
                count += j > i + 1
            span += 1
    if rows[0, length] < 0:
        return 0, 0
    # Rows of single tokens are as wide as all the symbols, and the others as the phrases.
    wide = length * (symbols - phrases)
    size = count * phrases + wide
    lower, upper, lower_out, upper_out = (
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
        np.zeros(size),
    )
    pairs, is_used = np.zeros((symbols, phrases)), np.zeros(symbols, np.bool_)
    active, sizes = np.zeros(size, np.int32), np.zeros(count, np.int32)
    for width in range(1, length + 1):
        for i in range(length - width + 1):
            j, row = i + width, rows[i, i + width]
            if row < 0:
                continue
            cell, own = _cell(row, length, symbols, phrases), symbols if width == 1 else phrases
            for a in range(phrases, own):
                lower[cell + a] = tag_weights[i, a]
            # pairs[B, C] = Σ over splits of left[B] · right[C], so each rule is applied once.
            for k in range(i + 1, j):
                if rows[i, k] < 0 or rows[k, j] < 0:
                    continue
                left = _cell(rows[i, k], length, symbols, phrases)
                right = _cell(rows[k, j], length, symbols, phrases)
                theirs = upper[right : right + phrases]
                for n in range(sizes[rows[i, k]]):
                    b = active[left + n]
                    is_used[b], sums, weight = True, pairs[b], upper[left + b]
                    for c in range(phrases):
                        sums[c] += weight * theirs[c]
                for n in range(sizes[k] if k == j - 1 else 0):
                    c = active[right + n]
                    for r in range(by_tag.bounds[c], by_tag.bounds[c + 1]):
                        if by_tag.others[r] < phrases or width == 2:
                            both = upper[left + by_tag.others[r]] * upper[right + c]
                            lower[cell + by_tag.parents[r]] += by_tag.weights[r] * both
            for b in range(symbols):
                if is_used[b]:
                    for r in range(by_left.bounds[b], by_left.bounds[b + 1]):
                        lower[cell + by_left.parents[r]] += (
                            by_left.weights[r] * pairs[b, by_left.others[r]]
                        )
                    for c in range(phrases):
                        pairs[b, c] = 0
                    is_used[b] = False
            for b in range(own):
                if lower[cell + b] > 0:
                    lower[cell + b] *= boosts[spans[row], columns[b]] if b < phrases else 1.0
                    upper[cell + b] += lower[cell + b]
                    for r in range(unary.bounds[b], unary.bounds[b + 1]):
                        weight = unary.weights[r] * boosts[spans[row], columns[unary.parents[r]]]
                        upper[cell + unary.parents[r]] += weight * lower[cell + b]
            for b in range(TOP + 1, own):
                active[cell + sizes[row]] = b
                sizes[row] += upper[cell + b] > 0
    root = _cell(rows[0, length], length, symbols, phrases) + TOP
    if not 0 < upper[root] < np.inf:
        return 0, 0
    # Outside weights flow along kept edges only, so what is pruned costs nothing more.
    upper_out[root], found = 1 / upper[root], 0
    for width in range(length, 0, -1):
        for i in range(length - width + 1):
            j, row = i + width, rows[i, i + width]
            if row < 0:
                continue
            cell, own = _cell(row, length, symbols, phrases), symbols if width == 1 else phrases
            is_live = False
            for b in range(own):
                if lower[cell + b] == 0:
                    continue
                child = leaves[i, b] if b >= phrases else first_node + 2 * (cell + b)
                for r in range(unary.bounds[b] - 1, unary.bounds[b + 1]):
                    is_same = r < unary.bounds[b]
                    a = b if is_same else unary.parents[r]
                    pull = upper_out[cell + a]
                    pull *= 1.0 if is_same else unary.weights[r] * boosts[spans[row], columns[a]]
                    if pull * lower[cell + b] > least and found < len(edges):
                        lower_out[cell + b] += pull
                        parent, rule = (
                            first_node + 2 * (cell + a) + 1,
                            SAME if is_same else unary.numbers[r],
                        )
                        _write(edges, found, parent, rule, 0, child, spans[row])
                        posteriors[found] = pull * lower[cell + b]
                        found, is_live = found + 1, True
                lower_out[cell + b] *= boosts[spans[row], columns[b]] if b < phrases else 1.0
            for k in range(i + 1, j if is_live else 0):
                if rows[i, k] < 0 or rows[k, j] < 0:
                    continue
                left = _cell(rows[i, k], length, symbols, phrases)
                right = _cell(rows[k, j], length, symbols, phrases)
                for side in range(2 if k == j - 1 else 1):
                    rules = by_tag if side else by_left
                    keyed, other = (right, left) if side else (left, right)
                    for n in range(sizes[rows[k, j] if side else rows[i, k]]):
                        b = active[keyed + n]
                        for r in range(rules.bounds[b], rules.bounds[b + 1]):
                            pull, c = lower_out[cell + rules.parents[r]], rules.others[r]
                            if pull == 0 or (c >= phrases and width > 2):
                                continue
                            pull *= rules.weights[r]
                            posterior = pull * upper[keyed + b] * upper[other + c]
                            if posterior > least and found < len(edges):
                                upper_out[keyed + b] += pull * upper[other + c]
                                upper_out[other + c] += pull * upper[keyed + b]
                                one, two = (
                                    first_node + 2 * (keyed + b) + 1,
                                    first_node + 2 * (other + c) + 1,
                                )
                                one, two = (two, one) if side else (one, two)
                                parent = first_node + 2 * (cell + rules.parents[r])
                                _write(edges, found, parent, rules.numbers[r], one, two, spans[row])
                                posteriors[found] = posterior
                                found += 1
    return found, first_node + 2 * root + 1


@inlined
def _cell(row: int, length: int, symbols: int, phrases: int) -> int:
    return row * phrases + min(row, length) * (symbols - phrases)


@inlined
def _write(edges: Ids, at: int, parent: int, rule: int, left: int, right: int, span: int) -> None:
    edges[at, 0], edges[at, 1], edges[at, 2], edges[at, 3], edges[at, 4] = (
        parent,
        rule,
        left,
        right,
        span,
    )
