"""Constituency trees, held flat so that no depth can overflow a stack."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

ROOT = "ROOT"

_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})


def escaped(word: str) -> str:
    """As brackets can hold it."""
    return word if word.isalnum() else "_".join(word.translate(_ESCAPES).split()) or "_"


class Constituent(NamedTuple):
    """The words from `first` up to, but without, `end`."""

    label: str
    first: int
    end: int
    confidence: float | None = None


@dataclass(frozen=True)
class Tree:
    words: Sequence[str]
    tags: Sequence[str]
    constituents: Sequence[Constituent]
    """Without the root, in the order in which their brackets open."""
    fallback: bool = False
    """The grammar gave no tree for the whole sentence, and this one stands in."""

    @classmethod
    def side_by_side(cls, trees: Sequence["Tree"], fallback: bool = False) -> "Tree":
        """Under one root."""
        if len(trees) == 1:
            return trees[0]
        words, tags, constituents = list[str](), list[str](), list[Constituent]()
        for tree in trees:
            shift = len(words)
            constituents += [
                c._replace(first=c.first + shift, end=c.end + shift) for c in tree.constituents
            ]
            words += tree.words
            tags += tree.tags
        return cls(words, tags, constituents, fallback or any(tree.fallback for tree in trees))

    def walk(self) -> Iterator[Constituent | int | None]:
        """Each constituent as it opens, each word's position, and None as a constituent closes."""
        waiting, ends = list(self.constituents)[::-1], []
        for position in range(len(self.words)):
            while waiting and waiting[-1].first == position:
                ends.append(waiting[-1].end)
                yield waiting.pop()
            yield position
            while ends and ends[-1] == position + 1:
                ends.pop()
                yield None

    def _repr_html_(self) -> str:
        from fewform.draw.notebook import shown

        return shown(None, self)

    def __str__(self) -> str:
        """Penn brackets on one line, or nothing for no words."""
        pieces = [
            ")"
            if step is None
            else f" ({escaped(self.tags[step])} {escaped(self.words[step])})"
            if isinstance(step, int)
            else f" ({step.label}"
            for step in self.walk()
        ]
        return f"({ROOT}{''.join(pieces)})" if self.words else ""
