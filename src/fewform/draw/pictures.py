"""Where things go in a picture. The templates escape all text, so nothing here makes markup."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple
from unicodedata import bidirectional

import jinja2
from rich.cells import cell_len

from fewform.data.links import Link
from fewform.data.sentence import Sentence
from fewform.data.trees import ROOT, Tree

LONGEST_TEXT = 40

_CELL, _GAP, _LEVEL = 8.6, 14, 38


@cache
def templates() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("fewform.draw"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    found.filters |= {"short": short, "hue": hue, "direction": direction}
    found.filters["percent"] = lambda share: f"{100 * share:.0f}%"
    found.filters["number"] = lambda count: f"{count:,}"
    found.globals |= {"pieces": pieces, "tree_picture": tree_picture, "link_picture": link_picture}
    return found


def short(text: object, limit: int = LONGEST_TEXT) -> str:
    shown = str(text)
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def hue(label: str, labels: Sequence[str] = ()) -> int:
    """Neighbours in the list lie far apart on the colour wheel."""
    return (
        labels.index(label) * 137 + 210 if label in labels else zlib.crc32(label.encode())
    ) % 360


def direction(words: Iterable[str], otherwise: str = "ltr") -> str:
    """By most of the letters. A browser would go by the first, which may begin a foreign name.

    Text with no letters goes `otherwise`: a bracket must face as its sentence runs.
    """
    kinds = [bidirectional(letter) for word in words for letter in word[:LONGEST_TEXT]]
    lead = kinds.count("R") + kinds.count("AL") - kinds.count("L")
    return "rtl" if lead > 0 else "ltr" if lead else otherwise


class Piece(NamedTuple):
    text: str
    label: str | None
    confidence: float | None


def pieces(sentence: Sentence) -> list[Piece]:
    """The fields and the text between them, or else each word, as its morphs if it has any."""
    words = sentence.words
    if sentence.analyses:
        words = ["-".join(a.morphs) or w for w, a in zip(words, sentence.analyses, strict=True)]
    if sentence.fields is None:
        missing = [None] * len(words)
        return list(map(Piece, words, sentence.labels or missing, sentence.confidences or missing))
    found, done = list[Piece](), 0
    for label, text, start, end, confidence in sentence.spans:
        found += (
            Piece(sentence.text[done : start - sentence.start], None, None),
            Piece(text, label, confidence),
        )
        done = end - sentence.start
    return [
        piece for piece in (*found, Piece(sentence.text[done:], None, None)) if piece.text.strip()
    ]


def _centres(texts: Iterable[Sequence[str]], mirrored: bool) -> tuple[list[float], float]:
    """Of columns that each hold some texts, and the width of all."""
    centres, width = [], 0.0
    for column in texts:
        own = _CELL * max(max(cell_len(short(t)), 0.7 * len(short(t))) for t in column) + _GAP
        centres.append(width + own / 2)
        width += own
    return [round(width - x if mirrored else x) for x in centres], round(width)


def tree_picture(tree: Tree) -> dict[str, Any]:
    """A node is its text, place and kind. Words stand in one row at the bottom."""
    above: dict[int, list[str]] = {}
    for label, first, end, _ in tree.constituents:
        above.setdefault(first, []).extend([label] * (end == first + 1))
    columns = (
        [word, tag, *above.get(i, ())]
        for i, (word, tag) in enumerate(zip(tree.words, tree.tags, strict=True))
    )
    centres, width = _centres(columns, direction(tree.words) == "rtl")
    nodes, lines, stack = list[Any](), list[Any](), [(ROOT, list[tuple[float, int]]())]
    for step in [*tree.walk(), None]:
        if isinstance(step, int):
            nodes += (
                (tree.words[step], centres[step], 0, "word"),
                (tree.tags[step], centres[step], 1, "tag"),
            )
            lines.append((centres[step], 1, centres[step], 0))
            stack[-1][1].append((centres[step], 1))
        elif step:
            stack.append((step.label, []))
        elif (closed := stack.pop())[1]:
            label, children = closed
            x, level = (children[0][0] + children[-1][0]) / 2, 1 + max(own for _, own in children)
            nodes.append((label, x, level, "phrase"))
            lines += [(x, level, *child) for child in children]
            if stack:
                stack[-1][1].append((x, level))
    top = max((level for _, _, level, _ in nodes), default=0)

    def y(level: float) -> float:
        return 16 + (top - level) * _LEVEL

    return {
        "width": max(width, 60),
        "height": y(0) + 10,
        "nodes": [(text, x, y(level), kind) for text, x, level, kind in nodes],
        "path": "".join(
            f"M{x} {y(a) + 5}v{4 + 4 * (a > 1)}H{other}V{y(b) - 14}" for x, a, other, b in lines
        ),
    }


def link_picture(source: Sentence, target: Sentence, links: Sequence[Link]) -> dict[str, Any]:
    sides = []
    for side in source, target:
        columns = list(zip(side.words, side.labels or [""] * len(side), strict=True))
        sides.append((columns, *_centres(columns, direction(side.words) == "rtl")))
    width = max(own for _, _, own in sides)
    tops, bottoms = ([x + (width - own) / 2 for x in centres] for _, centres, own in sides)
    ends = [(tops[i], bottoms[j]) for i, j in links]
    crosses = [any((a - c) * (b - d) < 0 for c, d in ends) for a, b in ends]
    return {
        "width": width,
        "source": list(zip(tops, sides[0][0], strict=True)),
        "target": list(zip(bottoms, sides[1][0], strict=True)),
        "links": [(*own, crossing) for own, crossing in zip(ends, crosses, strict=True)],
        "crossing": sum(crosses),
    }
