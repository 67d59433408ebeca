"""How often the model's recent guesses needed no change."""

from collections.abc import Collection, Iterable
from typing import Any

from fewform.review.marks import Mark

Outcome = tuple[str, bool]
"""A label, and whether the guess was right about it."""

# Of each label. Older guesses were an older model's.
_RECENT = 30


def outcomes_of(guessed: Collection[Mark], given: Collection[Mark]) -> list[Outcome]:
    """A label is charged both for a wrong guess of it and for a place where it was missed."""
    return [(mark.label, mark in guessed and mark in given) for mark in sorted({*guessed, *given})]


def progress_of(outcomes: Iterable[Outcome]) -> list[dict[str, Any]]:
    """The weakest label first."""
    by_label: dict[str, list[bool]] = {}
    for label, is_right in outcomes:
        by_label.setdefault(label, []).append(is_right)
    rows = [(label, own[-_RECENT:]) for label, own in by_label.items()]
    rows.sort(key=lambda row: (sum(row[1]) / len(row[1]), row[0]))
    return [{"label": label, "right": sum(own), "of": len(own)} for label, own in rows]
