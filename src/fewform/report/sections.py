"""What a page is made of."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from fewform.data.sentence import Sentence

SAMPLES = 12
LONGEST_SAMPLE = 70
"""In tokens."""

_GRID_LABELS = 40


@dataclass(frozen=True)
class Section:
    title: str
    hint: str
    kind: str
    """"sentences", "trees", "pairs", "grids" or "rows"."""
    items: Sequence[Any]
    columns: Sequence[str] = ()


class Grid(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[float, str]]]]
    """A cell is its share of its row, and its text."""


def grid(
    title: str,
    counts: Mapping[tuple[str, str], float],
    order: Sequence[str] = (),
    as_counts: bool = False,
) -> Grid:
    """Of the commonest labels, or of those in `order`. Cells are percentages of their rows."""
    totals, by_column = Counter[str](), Counter[str]()
    for (row, column), count in counts.items():
        totals[row] += count  # type: ignore[assignment]
        by_column[column] += count  # type: ignore[assignment]
    names, columns = (
        list(order or (k for k, _ in own.most_common()))[:_GRID_LABELS]
        for own in (totals, by_column)
    )

    def cell(row: str, column: str) -> tuple[float, str]:
        count = counts.get((row, column), 0)
        share = count / (totals[row] or 1)
        return round(share, 2), str(round(count if as_counts else 100 * share) or "")

    return Grid(title, columns, [(row, [cell(row, column) for column in columns]) for row in names])


def samples(sentences: Iterable[Sentence], longest: int = LONGEST_SAMPLE) -> list[Sentence]:
    """The first few of a readable length, or else the beginnings of the first few."""
    first = list(islice(filter(None, sentences), 50 * SAMPLES))
    fitting = [s for s in first if 3 <= len(s) <= longest] or first
    return [s if len(s) <= longest else _beginning(s, longest) for s in fitting[:SAMPLES]]


def _beginning(sentence: Sentence, size: int) -> Sentence:
    end = sentence.starts()[size] - sentence.start
    cut = {
        k: v and v[:size]
        for k in ("words", "labels", "confidences", "analyses", "written")
        for v in [getattr(sentence, k)]
    }
    fields = sentence.fields and [
        r if r.end <= size else r._replace(end=size, trimmed=0)
        for r in sentence.fields
        if r.first < size
    ]
    return replace(sentence, text=sentence.text[:end], fields=fields, **cut)
