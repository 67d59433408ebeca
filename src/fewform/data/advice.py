"""What a model can tell its user: questions worth answering, doubts, and reasons."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fewform.data.arrays import Floats, Longs
from fewform.data.contexts import Context
from fewform.data.sentence import Sentence

NEGLIGIBLE = 0.005


@dataclass
class Suggestion:
    word: str
    guess: str
    confidence: float
    count: int
    """How often the training text has the word."""
    similar: list[str]
    """Words that the answer will also teach about. With no labels yet, the rest of its group."""
    examples: list[Context] = field(default_factory=list)


class Pick(NamedTuple):
    """A sentence or a record that is worth labelling."""

    number: int
    """Its place in the text, from 1."""
    sentence: Sentence
    """With the model's guesses."""
    doubt: float
    """About how many of its words the model has wrong."""


@dataclass(frozen=True)
class Doubt:
    word: str
    label: str
    """The label that the word is listed under."""
    resembles: str


class Usage(NamedTuple):
    """The training text's words."""

    words: list[str]
    uses: Longs
    worth: Floats
    """How much an answer about each could change. It is 0 for punctuation and the like."""
    shares: Floats
    """Words × labels."""
    labels: list[str]


class Reason(NamedTuple):
    cause: str
    weight: float
    """Log odds: above 0 for the label, below for the runner-up."""


class Influence(NamedTuple):
    word: str
    label: str
    weight: float
    """Its part in the word's likeness to the label over the runner-up."""


@dataclass(frozen=True)
class Explanation:
    word: str
    label: str
    confidence: float
    runner_up: str | None
    """None where the word can take only one label."""
    limit: str | None
    """What restricts the word to some labels, if anything does."""
    reasons: list[Reason]
    """They sum to the log odds of the label against the runner-up. The strongest is first."""
    prototypes: list[Influence]


def ranked_reasons(weights: Mapping[str, float]) -> list[Reason]:
    reasons = [Reason(*entry) for entry in weights.items() if abs(entry[1]) >= NEGLIGIBLE]
    return sorted(reasons, key=lambda reason: -abs(reason.weight))
