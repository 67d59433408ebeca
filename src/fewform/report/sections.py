"""What a page is made of. Whatever shows only part of something knows how much there was."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fewform.data.sentence import Sentence, batches
from fewform.score.tags import LabelScore

SAMPLES = 12

# Of the text. More would change little and take longer.
_TOKENS_READ = 300_000
# In tokens. A longer sample is cut, and a shorter one shows too little.
_LONGEST_SAMPLE = 250
_SHORTEST_SAMPLE = 3
# A grid grows with the square of its labels.
_GRID_LABELS = 120


@dataclass(frozen=True)
class Section:
    title: str
    hint: str
    kind: str
    """"steps", "lines", "sentences", "trees", "pairs", "grids" or "rows"."""
    items: Sequence[Any]
    columns: Sequence[str] = ()
    total: int = 0
    """How many items there were to choose from. The page says so if it shows fewer."""


class Some(NamedTuple):
    """The first few words of a list, and how many others it has."""

    words: list[str]
    more: int


def some(words: Iterable[object], most: int) -> Some:
    found = list(map(str, words))
    return Some(found[:most], max(len(found) - most, 0))


class Grid(NamedTuple):
    title: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[float, str]]]]
    """A cell is its share of its row, and its text."""
    left_out: int


def by_size(counts: Mapping[tuple[str, str], int]) -> list[str]:
    """The labels on either side of the pairs, commonest first."""
    sizes = Counter[str]()
    for (row, column), count in counts.items():
        sizes[row] += count
        sizes[column] += count
    return [label for label, _ in sizes.most_common()]


def grid(
    title: str, counts: Mapping[tuple[str, str], int], order: Sequence[str], as_counts: bool = False
) -> Grid:
    """Cells are percentages of their rows, or else counts."""
    totals, names = Counter[str](), list(order[:_GRID_LABELS])
    for (row, _), count in counts.items():
        totals[row] += count

    def cell(row: str, column: str) -> tuple[float, str]:
        if not (count := counts.get((row, column), 0)):
            return 0, ""
        share = count / totals[row]
        return round(share, 2), str(count if as_counts else round(100 * share) or "·")

    rows = [(row, [cell(row, column) for column in names]) for row in names]
    return Grid(title, names, rows, len(order) - len(names))


def scores_by_label(scores: Mapping[str, LabelScore], counted: str) -> Section:
    """`counted` names what has the labels, such as "tokens"."""
    rows = [
        (label, own.f1, own.recall, own.precision, own.gold, own.predicted)
        for label, own in sorted(scores.items(), key=lambda pair: (pair[1].f1, -pair[1].gold))
    ]
    hint = (
        f"Every label, the worst first. Found is the share of gold's {counted} that the model "
        f"finds, and Right the share of the model's {counted} that are right. F1 joins the two."
    )
    columns = ["Label", "F1", "Found", "Right", "In gold", "By the model"]
    return Section("Scores", hint, "rows", rows, columns)


def beginning(sentences: Iterable[Sentence]) -> tuple[list[Sentence], bool]:
    """As much of a text as a report draws on, and whether there is more."""
    rest = filter(None, sentences)
    return next(batches(rest, _TOKENS_READ), []), next(rest, None) is not None


def samples(sentences: Sequence[Sentence], most: int = SAMPLES) -> tuple[list[Sentence], str]:
    """The first few, and a note to follow the hint if any is too long to show whole."""
    chosen = ([s for s in sentences if len(s) >= _SHORTEST_SAMPLE] or list(sentences))[:most]
    note = "".join(
        f" Number {number} has {len(s):,} tokens, and is cut to its first {_LONGEST_SAMPLE}."
        for number, s in enumerate(chosen, 1)
        if len(s) > _LONGEST_SAMPLE
    )
    return [s if len(s) <= _LONGEST_SAMPLE else _cut(s, _LONGEST_SAMPLE) for s in chosen], note


def _cut(sentence: Sentence, size: int) -> Sentence:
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
