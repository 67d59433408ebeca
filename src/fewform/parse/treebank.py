"""From trees to binary derivations, and the symbols and rules that they use.

A head takes its right siblings one by one and then its left ones, through partial constituents.
A chain of single children is one unary rule, which remembers the labels that it skips.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Ids, Longs
from fewform.data.trees import ROOT, Tree
from fewform.errors import InputError
from fewform.model import store
from fewform.parse import heads

MAX_SYMBOLS = 5000
"""The coarse pass takes memory that grows with the square of it."""
NOTHING, TOP = 0, 1
"""The left child of a unary rule, and the root."""
LEFT_HEAD, RIGHT_HEAD = 0, 1


@dataclass(frozen=True)
class Skeleton(store.Uncached):
    """Symbols of phrases come before those of tags."""

    names: list[str]
    labels: list[str]
    """What each symbol shows in a tree. It is empty for a partial constituent."""
    phrases: int
    rules: Ids
    """Rules × 4: the parent, the left child, the right child, and which is the head."""
    counts: Longs
    skipped: list[list[str]]

    @cached_property
    def tags(self) -> list[str]:
        return self.labels[self.phrases :]

    @cached_property
    def span_labels(self) -> list[str]:
        return sorted(set(self.labels[TOP + 1 : self.phrases]) | {""})

    @cached_property
    def span_columns(self) -> Ids:
        """Each phrase symbol's position in `span_labels`, or -1."""
        own = map(self.span_labels.index, self.labels[TOP + 1 : self.phrases])
        return np.array([-1, -1, *own], np.int32)

    def to_stored(self) -> dict[str, NDArray[Any]]:
        symbols = store.pack([self.names, self.labels, self.phrases, self.skipped])
        return {"symbols": symbols, "rules": self.rules, "rule_counts": self.counts}

    @classmethod
    def from_stored(cls, arrays: Any) -> "Skeleton":
        names, labels, phrases, skipped = store.unpack(arrays["symbols"])
        rules, counts = arrays["rules"], arrays["rule_counts"]
        store.require(
            TOP < phrases < len(store.strings(names)) == len(store.strings(labels)) <= MAX_SYMBOLS,
            isinstance(phrases, int),
            store.fits(rules, np.int32, len(skipped), 4, below=len(names)),
            store.fits(counts, np.int64, len(skipped)),
        )
        store.require(TOP <= rules[:, 0].min(), rules[:, 0].max() < phrases, counts.min() > 0)
        return cls(names, labels, phrases, rules, counts, list(map(store.strings, skipped)))


class Derivations(NamedTuple):
    """Node t + 1 is token t, and the parent of step s is node `len(tags)` + 1 + s."""

    tags: Ids
    """Each token's symbol."""
    steps: Ids
    """Steps × 4: the rule, the left node, the right node, and the height."""
    token_bounds: Longs
    step_bounds: Longs
    spans: Ids
    """For each step, its first token and its end."""


class _Node(NamedTuple):
    label: str
    children: list[Any]
    """Nodes, and tokens as their positions."""


def _nested(tree: Tree) -> list[_Node]:
    """Parents first."""
    nodes = [_Node(ROOT, [])]
    stack = nodes.copy()
    for step in tree.walk():
        if step is None:
            stack.pop()
        elif isinstance(step, int):
            stack[-1].children.append(step)
        else:
            nodes.append(_Node(step.label, []))
            stack[-1].children.append(nodes[-1])
            stack.append(nodes[-1])
    return nodes


class _Built(NamedTuple):
    """A derivation. If `chain` is not empty, its top symbols still wait for one unary rule."""

    symbol: tuple[str, str, bool]
    node: int
    height: int
    first: int
    end: int
    chain: tuple[tuple[str, str, bool], ...] = ()


def derive(
    trees: Sequence[Tree], rules: heads.Rules | None, horizontal: int, vertical: int
) -> tuple[Skeleton, Derivations]:
    nested = list(map(_nested, trees))

    def labels_of(node: _Node, tree: Tree) -> list[str]:
        return [tree.tags[c] if isinstance(c, int) else c.label for c in node.children]

    productions = [
        (node.label, labels_of(node, tree))
        for tree, nodes in zip(trees, nested, strict=True)
        for node in nodes[1:]
    ]
    rules = {**heads.rules_for(productions), **(rules or {})}
    token_bounds = np.cumsum([0, *(len(tree.words) for tree in trees)])
    # A symbol is its name, its label, and whether it is a tag.
    nothing, top = ("", "", False), (ROOT, "", False)
    numbers: defaultdict[tuple[Any, ...], int] = defaultdict(count().__next__)
    steps: list[tuple[int, ...]] = []

    def step(parent: tuple[str, str, bool], left: _Built, right: _Built, *more: Any) -> _Built:
        height, first = max(left.height, right.height) + 1, min(left.first, right.first)
        rule = numbers[parent, left.symbol, right.symbol, *more]
        steps.append((rule, left.node, right.node, height, first, right.end))
        return _Built(parent, int(token_bounds[-1]) + len(steps), height, first, right.end)

    def settled(built: _Built) -> _Built:
        if not built.chain:
            return built
        skipped = tuple(label for _, label, _ in built.chain[1:])
        return step(
            built.chain[0], _Built(nothing, 0, 0, built.first, 0), built, RIGHT_HEAD, skipped
        )

    step_bounds = [0]
    for tree, nodes, base in zip(trees, nested, token_bounds.tolist(), strict=False):
        above = {id(nodes[0]): [ROOT]}
        for node in nodes:
            for child in node.children:
                if not isinstance(child, int):
                    above[id(child)] = [child.label, *above[id(node)]][:vertical]
        done: dict[int, _Built] = {}
        for node in reversed(nodes):
            name = "^".join(above[id(node)])
            symbol = top if node is nodes[0] else (name, node.label, False)
            parts = [
                _Built((tree.tags[c], tree.tags[c], True), base + c + 1, 0, base + c, base + c + 1)
                if isinstance(c, int)
                else done.pop(id(c))
                for c in node.children
            ]
            if len(parts) == 1:
                done[id(node)] = parts[0]._replace(chain=(symbol, *parts[0].chain))
                continue
            parts, labels = list(map(settled, parts)), labels_of(node, tree)
            head = heads.head_of(rules, node.label, labels)
            order = [*range(head + 1, len(parts)), *range(head - 1, -1, -1)]
            built = parts[head]
            for turn, place in enumerate(order, 1):
                recent = [labels[i] for i in order[max(turn - horizontal, 0) : turn]]
                side = "" if not horizontal else ">" if place > head else "<"
                partial = (f"@{name}{side}{'+'.join(recent)}", "", False)
                parent = symbol if turn == len(order) else partial
                if place > head:
                    built = step(parent, built, parts[place], LEFT_HEAD, ())
                else:
                    built = step(parent, parts[place], built, RIGHT_HEAD, ())
            done[id(node)] = built
        settled(done[id(nodes[0])])
        step_bounds.append(len(steps))

    used = {symbol for rule in numbers for symbol in rule[:3]} - {nothing, top}
    symbols = [nothing, top, *sorted(used, key=lambda symbol: (symbol[2], symbol))]
    if len(symbols) > MAX_SYMBOLS:
        message = f"the trees make more than {MAX_SYMBOLS:,} symbols, the limit."
        raise InputError(f"{message} Merge labels, or lower the horizontal and vertical orders.")
    index, table = dict(zip(symbols, count())), np.array(steps, np.int32)
    skeleton = Skeleton(
        [name for name, _, _ in symbols],
        [label for _, label, _ in symbols],
        sum(not is_tag for _, _, is_tag in symbols),
        np.array([[*map(index.__getitem__, rule[:3]), rule[3]] for rule in numbers], np.int32),
        np.bincount(table[:, 0]),
        [list(rule[4]) for rule in numbers],
    )
    tags = np.array([index[tag, tag, True] for tree in trees for tag in tree.tags], np.int32)
    return skeleton, Derivations(
        tags, table[:, :4], token_bounds, np.array(step_bounds), table[:, 4:]
    )
