"""All that a user says about labels, apart from any text: what a model keeps of its evidence."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from fewform.data.forms import canonical
from fewform.data.patterns import KINDS, Pattern
from fewform.data.privacy import kept_form
from fewform.data.prototypes import SIDES, Cue, Label, Prototypes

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
class Votes:
    """The labels that links to a translation bring to each word."""

    words: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    cells: list[list[Any]] = field(default_factory=lambda: [[], [], []])
    """Three columns: a word's position, a label's, and the weight of such links."""
    chances: list[int] = field(default_factory=list)
    """How many tokens of each word could have had a link."""
    link_rates: list[float] = field(default_factory=list)
    """For each label, how often its tokens have a link, against the usual."""


@dataclass
class Knowledge:
    prototypes: Prototypes = field(default_factory=Prototypes)
    dictionary: dict[str, list[str]] = field(default_factory=dict)
    tallies: Tallies = field(default_factory=Tallies)
    votes: Votes = field(default_factory=Votes)

    def labels(self) -> list[str]:
        """The list's labels in its order, and then the others."""
        others = {label for _, label in self.tallies.words}
        others.update(self.votes.labels, *self.dictionary.values())
        return [*self.prototypes.labels, *sorted(others - self.prototypes.labels.keys())]

    def masked(self, known: Container[str]) -> "Knowledge":
        """With each private word of labelled sentences masked, unless it is `known`."""
        words: Counter[tuple[str, str]] = Counter()
        for (word, label), count in self.tallies.words.items():
            words[kept_form(word, known), label] += count
        return replace(self, tallies=replace(self.tallies, words=words))

    def to_json(self) -> dict[str, Any]:
        stored = {
            "prototypes": [
                [label.name, label.is_open, list(label.words), list(label.patterns)]
                for label in self.prototypes.labels.values()
            ],
            "dictionary": self.dictionary,
            "words": sorted([*pair, count] for pair, count in self.tallies.words.items()),
            "pairs": sorted([*pair, count] for pair, count in self.tallies.pairs.items()),
            "unlabelled": self.tallies.unlabelled,
        }
        listed = self.prototypes.labels.values()
        if cues := [[label.name, *cue] for label in listed for cue in label.cues]:
            stored["cues"] = cues
        if self.votes.labels:
            stored["votes"] = vars(self.votes)
        return stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Knowledge":
        prototypes = Prototypes()
        for name, is_open, words, patterns in stored["prototypes"]:
            if any(kind not in KINDS for kind, _ in patterns):
                raise ValueError("an unknown kind of pattern")
            prototypes.labels[name] = Label(
                name, is_open, dict.fromkeys(words, 0), {Pattern(*found): 0 for found in patterns}
            )
        for name, side, text in stored.get("cues", ()):
            if side not in SIDES:
                raise ValueError("an unknown kind of cue")
            prototypes.labels[name].cues[Cue(side, str(text))] = 0
        words, pairs = (
            Counter({(first, second): int(count) for first, second, count in stored[name]})
            for name in ("words", "pairs")
        )
        tallies, votes = (
            Tallies(words, pairs, stored["unlabelled"]),
            Votes(**stored.get("votes", {})),
        )
        rows, columns, weights = votes.cells
        if not (
            len(rows) == len(columns) == len(weights)
            and (len(votes.words), len(votes.labels)) == (len(votes.chances), len(votes.link_rates))
            and set(rows) <= set(range(len(votes.words)))
            and set(columns) <= set(range(len(votes.labels)))
        ):
            raise ValueError("the votes do not fit together")
        return cls(prototypes, dict(stored["dictionary"]), tallies, votes)
