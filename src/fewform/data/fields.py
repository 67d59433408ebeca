"""Fields as runs of tokens, and as a label for each token."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

OUTSIDE = "O"
"""The label of a token that belongs to no field."""


class Run(NamedTuple):
    """The tokens from `first` up to, but without, `end`."""

    label: str
    first: int
    end: int
    confidence: float | None = None


class Span(NamedTuple):
    """A field's value. `start` and `end` count code points in the original text."""

    label: str
    text: str
    start: int
    end: int
    confidence: float | None


def bare(label: str) -> str:
    """Without the B- or I- of the BIO scheme."""
    return label[2:] if label[2:] and label[:2] in ("B-", "I-") else label


def runs_of(labels: Sequence[str]) -> list[Run]:
    """A run goes on until the label changes, or until one begins with B-."""
    runs: list[Run] = []
    for position, label in enumerate(labels):
        name = bare(label)
        if runs and (runs[-1].label, runs[-1].end) == (name, position) and label != f"B-{name}":
            runs[-1] = Run(name, runs[-1].first, position + 1)
        elif name and name != OUTSIDE:
            runs.append(Run(name, position, position + 1))
    return runs


def labels_of(runs: Iterable[Run], length: int, bio: bool = False) -> list[str]:
    labels = [OUTSIDE] * length
    for label, first, end, _ in runs:
        labels[first:end] = [f"I-{label}" if bio else label] * (end - first)
        if bio:
            labels[first] = f"B-{label}"
    return labels
