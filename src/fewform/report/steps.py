"""The sections that open a report: what is weakest, why, and the lines that would mend it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from fewform.data.advice import Suggestion
from fewform.data.contexts import Context
from fewform.data.privacy import is_private
from fewform.errors import InputError
from fewform.formats.prototypes import parse, written
from fewform.report.sections import Section, Some, some

TITLE = "What to do next"
FROM_GOLD = "They come from gold, so judge the new model on other gold."
LONGEST_VALUE = 4
"""In tokens. A longer value is unlikely to come again."""
WORDS_BEHIND = 4
"""How many words stand for a cause: a line's worth."""

# So many steps can be read at a glance. The lines of the others are still given.
_STEPS = 6
_CAUSES = 3


class Cause(NamedTuple):
    what: str
    words: Some
    examples: Sequence[Context] = ()


class Line(NamedTuple):
    """A line of a prototype list. Its entries are spelt as a list must spell them."""

    label: str
    entries: list[str]

    def __str__(self) -> str:
        return f"{self.label}: {' '.join(self.entries)}"


class Step(NamedTuple):
    label: str
    verdict: str
    causes: list[Cause]
    line: Line | None = None
    remark: str = ""


def line_of(label: str, entries: Iterable[str]) -> Line | None:
    """Without any entry that a list would read as something else."""
    kept: list[str] = []
    for entry in entries:
        if can_be_listed(entry) and _read([*kept, entry]) == [*kept, entry]:
            kept.append(entry)
    return Line(label, list(map(written, kept))) if kept else None


def finds_values(model: Any) -> bool:
    """Values among other words are best listed whole, and fields that cover a record by words."""
    return model.LAYER == "fields" and not getattr(model.fitted, "is_whole", True)


def questions(model: Any, wanted: int) -> list[Suggestion]:
    try:
        return list(model.suggest(wanted))
    except InputError:  # The papers' methods keep nothing to choose questions by.
        return []


def can_be_listed(entry: str, as_value: bool = False) -> bool:
    """An address or a long number teaches nothing, and a lone # looks like a comment.

    A number or a punctuation mark may stand in any field, so a value needs a letter.
    """
    if as_value and not any(map(str.isalpha, entry)):
        return False
    return entry != "#" and not any(map(is_private, entry.split()))


def _read(entries: list[str]) -> list[str]:
    return list(parse([(1, str(Line("X", list(map(written, entries)))))]).labels["X"].words)


def counted(words: Counter[str]) -> Some:
    texts = (f"{word} ×{n:,}" if n > 1 else word for word, n in words.most_common())
    return some(texts, WORDS_BEHIND)


class Causes:
    """Gathers the words behind each of one label's kinds of mistake, with an example of each."""

    def __init__(self) -> None:
        self._words: dict[str, Counter[str]] = {}
        self._examples: dict[tuple[str, str], Context] = {}

    def add(self, what: str, word: str, example: Context) -> None:
        self._words.setdefault(what, Counter())[word] += 1
        self._examples.setdefault((what, word), example)

    def commonest(self) -> list[Cause]:
        ranked = sorted(self._words.items(), key=lambda pair: -pair[1].total())
        found = [
            Cause(
                f"{words.total():,} {what}",
                counted(words),
                [self._examples[what, words.most_common(1)[0][0]]],
            )
            for what, words in ranked[:_CAUSES]
        ]
        if rest := sum((words for _, words in ranked[_CAUSES:]), Counter[str]()):
            found.append(Cause(f"{rest.total():,} wrong in other ways", counted(rest)))
        return found


def opening(kind: str, hint: str, steps: Sequence[Step], caution: str = "") -> Iterator[Section]:
    """`steps` have the most pressing first. `kind` is the model's, as `train` names it."""
    yield Section(TITLE, hint, "steps", steps[:_STEPS], total=len(steps))
    if lines := [step.line for step in steps if step.line]:
        text = " TEXT" * (kind == "fields")
        hint = (
            f"{caution} Paste them at the end of your prototype list, and run `fewform train "
            f"{kind}{text} --from MODEL --prototypes LIST -o MODEL`."
        )
        yield Section("Lines to add", hint.strip(), "lines", lines)
