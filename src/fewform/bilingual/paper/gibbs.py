"""Gibbs sampling of the labels of sentence pairs, whose links may cross and so make loops.

All sides' tokens stand in one array, and all their labels in one numbering. A side's boundary is a
label too, and stands as a token before and after each sentence.
"""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Doubles, Ids, Longs
from fewform.runtime.jit import inlined, kernel


class Graph(NamedTuple):
    sentences: Longs
    """Sentences × 2: the first token and the end of each."""
    rows: Ids
    """Each token's row of scores."""
    option_bounds: Longs
    options: Ids
    """Row r allows the labels `options[option_bounds[r]:option_bounds[r + 1]]`."""
    link_bounds: Longs
    links: Ids
    """Likewise the places that each place is linked to. A swap moves tokens, and no links."""


class State(NamedTuple):
    labels: Ids
    order: Ids
    """The token at each place. At most one pair of neighbours in a sentence is swapped."""
    swaps: Ids
    """For each sentence, the place of that pair's second token, or of its own first token."""


class Weights(NamedTuple):
    nodes: Doubles
    """One for each option."""
    transitions: Doubles
    links: Doubles
    """It is symmetric. As counts, each link is counted from both its ends."""


@inlined
def _swap(order: Ids, first: int, place: int) -> None:
    if place > first:
        order[place - 1], order[place] = order[place], order[place - 1]


@inlined
def _link_score(graph: Graph, weights: Weights, state: State, place: int, label: int) -> float:
    """What the links of a place add if `label` stands there."""
    score = 0.0
    for link in range(graph.link_bounds[place], graph.link_bounds[place + 1]):
        score += weights.links[state.labels[state.order[graph.links[link]]], label]
    return score


@inlined
def _swap_gain(graph: Graph, weights: Weights, state: State, place: int) -> float:
    """What swapping the tokens before and at `place`, in an unswapped sentence, adds."""
    labels, transitions = state.labels, weights.transitions
    a, b, c, d = labels[place - 2], labels[place - 1], labels[place], labels[place + 1]
    gain = transitions[a, c] + transitions[c, b] + transitions[b, d]
    gain -= transitions[a, b] + transitions[b, c] + transitions[c, d]
    for own, old, new in (place - 1, b, c), (place, c, b):
        gain += _link_score(graph, weights, state, own, new)
        gain -= _link_score(graph, weights, state, own, old)
    return float(gain)


@inlined
def _draw(scores: Doubles, count: int, chance: float) -> int:
    """Also turns the scores into running sums of chances."""
    best, total = scores[0], 0.0
    for i in range(count):
        best = max(best, scores[i])
    for i in range(count):
        total += np.exp(scores[i] - best)
        scores[i] = total
    drawn = 0
    for i in range(count):
        scores[i] /= total
        drawn += i < count - 1 and scores[i] <= chance
    return drawn


@kernel
def sweep(
    graph: Graph,
    weights: Weights,
    state: State,
    reorders: bool,
    draws: Doubles,
    counts: Weights,
    scores: Doubles,
) -> None:
    """Draws each label given the rest, and with `reorders` each sentence's swap too.

    A token's own counts are its chances, and not the draw, which lowers their variance.
    """
    sentences, rows, option_bounds, options, link_bounds, links = graph
    labels, order, swaps = state
    for sentence in range(len(sentences)):
        first, end = sentences[sentence, 0], sentences[sentence, 1]
        if reorders:
            _swap(order, first, swaps[sentence])
            scores[0] = 0.0
            for place in range(first + 1, end):
                scores[place - first] = _swap_gain(graph, weights, state, place)
            swaps[sentence] = first + _draw(scores, end - first, draws[end])
            _swap(order, first, swaps[sentence])
        for place in range(first, end):
            token = order[place]
            start, count = option_bounds[rows[token]], option_bounds[rows[token] + 1]
            count -= start
            if count == 1:
                counts.nodes[start] += 1
                continue
            before, after = labels[order[place - 1]], labels[order[place + 1]]
            for i in range(count):
                label = options[start + i]
                score = weights.transitions[before, label] + weights.transitions[label, after]
                score += _link_score(graph, weights, state, place, label)
                scores[i] = score + weights.nodes[start + i]
            labels[token] = options[start + _draw(scores, count, draws[token])]
            for i in range(count):
                counts.nodes[start + i] += scores[i] - (scores[i - 1] if i else 0.0)
    for sentence in range(len(sentences)):
        for place in range(sentences[sentence, 0], sentences[sentence, 1] + 1):
            counts.transitions[labels[order[place - 1]], labels[order[place]]] += 1
            for link in range(link_bounds[place], link_bounds[place + 1]):
                counts.links[labels[order[place]], labels[order[links[link]]]] += 1
