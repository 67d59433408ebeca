"""Sets of derivations that share their parts. A treebank's trees are a forest too."""

from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Doubles, Flags, Floats, Ids, Longs
from fewform.parse.treebank import Derivations
from fewform.runtime.jit import kernel

SAME = -1
"""In place of a rule: the parent is its right child, with no unary rule between them."""


class Forest(NamedTuple):
    """Node 0 stands as the left child of unary rules, and the next nodes are the leaves."""

    edges: Ids
    """Edges × 4: parent, rule, left, right. Children come first, and a parent's are together."""
    biases: Floats
    """A log weight for each edge."""
    roots: Ids
    nodes: int
    leaf_tokens: Ids
    leaf_tags: Ids
    """As symbols."""
    leaf_biases: Floats

    def only(self, kept: Flags) -> "Forest":
        return self._replace(edges=self.edges[kept], biases=self.biases[kept])


class Pass(NamedTuple):
    """What inside-outside found. A node's inside · outside is its posterior."""

    insides: Floats
    outsides: Floats
    scales: Doubles
    """The log of what each node's inside was divided by. At a root, that is log Z."""
    posteriors: Floats
    """Of the edges."""


def forest_of(derivations: Derivations, trees: Longs) -> Forest:
    """Of some trees. Steps of one height and rule are together, so a rule's table stays cached."""

    def ranges(bounds: Longs) -> Longs:
        sizes = bounds[trees + 1] - bounds[trees]
        return np.asarray(
            (bounds[trees + 1] - sizes.cumsum()).repeat(sizes) + np.arange(sizes.sum())
        )

    tokens, steps = ranges(derivations.token_bounds), ranges(derivations.step_bounds)
    steps = steps[np.lexsort((derivations.steps[steps, 0], derivations.steps[steps, 3]))]
    first_step = len(derivations.tags) + 1
    numbers = np.zeros(first_step + len(derivations.steps), np.int32)
    old = np.concatenate([[0], tokens + 1, steps + first_step])
    numbers[old] = np.arange(len(old))
    rule, left, right, _ = derivations.steps[steps].T
    return Forest(
        np.stack([numbers[steps + first_step], rule, numbers[left], numbers[right]], axis=1),
        np.zeros(len(steps), np.float32),
        numbers[derivations.step_bounds[trees + 1] - 1 + first_step],
        len(old),
        tokens.astype(np.int32),
        derivations.tags[tokens],
        np.zeros(len(tokens), np.float32),
    )


def best_edges(forest: Forest, scores: Floats) -> Ids:
    """For each node, the last edge of its derivation with the highest sum of scores, or -1."""
    sums, best = np.full(forest.nodes, -np.inf), np.full(forest.nodes, -1, np.int32)
    sums[: len(forest.leaf_tokens) + 1] = 0
    _best_edges(forest.edges, scores, sums, best)
    return best


def in_best_trees(forest: Forest, best: Ids) -> Flags:
    """For each edge."""
    is_used, found = np.zeros(forest.nodes, np.bool_), np.zeros(len(forest.edges), np.bool_)
    is_used[forest.roots] = True
    _flag_best(forest.edges, best, is_used, found)
    return found


@kernel
def _best_edges(edges: Ids, scores: Floats, sums: Doubles, best: Ids) -> None:
    for edge in range(len(edges)):
        total = scores[edge] + sums[edges[edge, 2]] + sums[edges[edge, 3]]
        if total > sums[edges[edge, 0]]:
            sums[edges[edge, 0]], best[edges[edge, 0]] = total, edge


@kernel
def _flag_best(edges: Ids, best: Ids, is_used: Flags, found: Flags) -> None:
    for edge in range(len(edges) - 1, -1, -1):
        if is_used[edges[edge, 0]] and best[edges[edge, 0]] == edge:
            found[edge] = is_used[edges[edge, 2]] = is_used[edges[edge, 3]] = True
