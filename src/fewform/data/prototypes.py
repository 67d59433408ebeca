"""A prototype list: labels, each with a few example words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fewform.data.forms import canonical
from fewform.data.patterns import KINDS, Pattern, expression_of
from fewform.errors import InputError, quoted

MAX_LABELS = 1024
MAX_CLASSES = 256
"""Of unnamed classes, and of fields. Their kernels are built for few."""
SIDES = ("after", "before")


def checked_label(name: str, source: object = None, line: int = 0) -> str:
    if not isinstance(name, str) or not name.isprintable() or name.split() != [name]:
        message = f"the label {quoted(str(name))} must be one word: join its parts with _."
        raise InputError(message, source, line)
    return canonical(name)


class Cue(NamedTuple):
    """A word or phrase that is no part of a value. The value stands on this `side` of it."""

    side: str
    text: str

    def __str__(self) -> str:
        return f"{self.side} {self.text}"


@dataclass
class Label:
    name: str
    is_open: bool | None = None
    """Whether new words keep joining the label; None where the list does not say."""
    words: dict[str, int] = field(default_factory=dict)
    """Each word in its canonical form, with the line that first gave it."""
    patterns: dict[Pattern, int] = field(default_factory=dict)
    line: int = 0
    cues: dict[Cue, int] = field(default_factory=dict)

    def entries(self) -> dict[str | Pattern | Cue, int]:
        return dict([*self.words.items(), *self.patterns.items(), *self.cues.items()])


@dataclass
class Prototypes:
    labels: dict[str, Label] = field(default_factory=dict)
    source: str | None = None

    def add(self, name: str, words: Iterable[str], mark: str | None, line: int = 0) -> None:
        """`mark` is "open" or "closed", the kind of pattern that the words are, or their side."""
        name = checked_label(name, self.source, line)
        label = self.labels.setdefault(name, Label(name, line=line))
        if len(self.labels) > MAX_LABELS:
            message = f"more than {MAX_LABELS} labels, which is the limit. Merge some."
            raise InputError(message, self.source, line)
        if mark in ("open", "closed"):
            is_open = mark == "open"
            if label.is_open not in (None, is_open):
                message = f"{name} is marked both (open) and (closed). Keep one mark."
                raise InputError(message, self.source, line)
            label.is_open = is_open
        for word in words:
            if mark == "regex":
                expression_of(word, self.source, line)  # Refuses a bad one, with its line.
            if mark in KINDS:
                label.patterns.setdefault(Pattern.typed(mark, word), line)
            elif mark in SIDES:
                label.cues.setdefault(Cue(mark, canonical(word)), line)
            else:
                label.words.setdefault(canonical(word), line)

    @property
    def has_cues(self) -> bool:
        return any(label.cues for label in self.labels.values())

    def refuse_cues(self, model: str) -> None:
        for label in self.labels.values():
            for cue, line in label.cues.items():
                message = (
                    f"({cue.side}) names cues for fields, which {model} cannot use. "
                    "Remove the line, or train fields."
                )
                raise InputError(message, self.source, line)

    def labels_by_word(self) -> Mapping[str, list[int]]:
        """For each word, the positions in the list of the labels that it stands under."""
        found: dict[str, list[int]] = {}
        for position, label in enumerate(self.labels.values()):
            for word in label.words:
                found.setdefault(word, []).append(position)
        return found
