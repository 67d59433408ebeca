"""All that a user says about labels, apart from any text: what a model keeps of its evidence."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from fewform.data.forms import canonical
from fewform.data.patterns import KINDS, Pattern
from fewform.data.prototypes import Label, Prototypes

BOUNDARY = " "
"""Stands for a sentence's edge among labels, none of which holds a space."""


@dataclass
class Tallies:
    """Labelled sentences as counts, from which no sentence can be read back."""

    words: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Of each word with each label."""
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Of each label before each label."""
    unlabelled: int = 0

    def add(self, words: Iterable[str], labels: list[str]) -> None:
        """The label of an unlabelled token is empty."""
        self.words.update(
            pair for pair in zip(map(canonical, words), labels, strict=True) if pair[1]
        )
        self.pairs.update(filter(all, pairwise([BOUNDARY, *labels, BOUNDARY])))
        self.unlabelled += labels.count("")


@dataclass
class Knowledge:
    prototypes: Prototypes = field(default_factory=Prototypes)
    dictionary: dict[str, list[str]] = field(default_factory=dict)
    tallies: Tallies = field(default_factory=Tallies)

    def labels(self) -> list[str]:
        """The list's labels in its order, and then the others."""
        others = {label for _, label in self.tallies.words}.union(*self.dictionary.values())
        return [*self.prototypes.labels, *sorted(others - self.prototypes.labels.keys())]

    def to_json(self) -> dict[str, Any]:
        return {
            "prototypes": [
                [label.name, label.is_open, list(label.words), list(label.patterns)]
                for label in self.prototypes.labels.values()
            ],
            "dictionary": self.dictionary,
            "words": sorted([*pair, count] for pair, count in self.tallies.words.items()),
            "pairs": sorted([*pair, count] for pair, count in self.tallies.pairs.items()),
            "unlabelled": self.tallies.unlabelled,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Knowledge":
        prototypes = Prototypes()
        for name, is_open, words, patterns in stored["prototypes"]:
            if any(kind not in KINDS for kind, _ in patterns):
                raise ValueError("an unknown kind of pattern")
            prototypes.labels[name] = Label(
                name, is_open, dict.fromkeys(words, 0), {Pattern(*found): 0 for found in patterns}
            )
        words, pairs = (
            Counter({(first, second): int(count) for first, second, count in stored[name]})
            for name in ("words", "pairs")
        )
        return cls(
            prototypes, dict(stored["dictionary"]), Tallies(words, pairs, stored["unlabelled"])
        )
