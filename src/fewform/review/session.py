"""The state of a review: the word being asked about, the answers so far, and what they changed."""

import warnings
from dataclasses import dataclass
from typing import Any

from fewform.data.advice import Suggestion
from fewform.data.contexts import contexts_of
from fewform.data.sentence import batches
from fewform.errors import InputError, InputWarning
from fewform.formats.reading import Text, read
from fewform.model.base import Refinable
from fewform.review.adapters import adapter_for
from fewform.review.listfile import ListFile

# Examples come from the start of a very long text.
_TOKENS_KEPT = 2_000_000
_CONTEXTS = 5
_CHANGES_SHOWN = 12
_MOST_OF_IT = 0.9


@dataclass(frozen=True)
class _Step:
    asked: Suggestion
    lines_before: list[str] | None = None
    lines_after: list[str] | None = None
    """Both are None for a skip."""


class Session:
    def __init__(self, model: Refinable[Any], text: Text, listed: ListFile) -> None:
        self._model, self._adapter, self._listed = model, adapter_for(model), listed
        # A model that cannot be reviewed says so here, before any text is read.
        tokens = self._adapter.guesses().counts.sum()
        listed.start_from(model.knowledge_.prototypes)
        self._steps: list[_Step] = []
        self._sentences = next(batches(read(text, model.tokenizer), _TOKENS_KEPT), [])
        self._relearn(listed.lines())
        self.has_whole_text = bool(self._adapter.guesses().counts.sum() >= _MOST_OF_IT * tokens)
        """False if the model has relearnt from less text than it was trained on."""
        self._last: dict[str, Any] | None = None
        self._ask()

    @property
    def answers(self) -> int:
        return sum(step.lines_after is not None for step in self._steps)

    def state(self) -> dict[str, Any]:
        asked = self._asked
        labels = self._adapter.choices(asked.word if asked else "")
        return {
            "labels": labels,
            "answers": self.answers,
            "canUndo": bool(self._steps),
            "last": self._last,
            "question": asked
            and {
                "word": asked.word,
                "count": asked.count,
                "guess": asked.guess if labels else None,
                "confidence": asked.confidence,
                "similar": asked.similar,
                "contexts": contexts_of(self._sentences, [asked.word], _CONTEXTS)[asked.word],
            },
        }

    def answer(self, word: str, label: str) -> None:
        asked, before = self._current(word), self._listed.lines()
        after = self._listed.with_word(before, *self._adapter.entry(word, label))
        self._change(after, ("", word, f" is {label}."))
        self._steps.append(_Step(asked, before, after))
        self._ask()

    def skip(self, word: str) -> None:
        self._steps.append(_Step(self._current(word)))
        self._last = {"action": ("Skipped ", word, ".")}
        self._ask()

    def undo(self) -> None:
        if not self._steps:
            raise InputError("nothing to undo.")
        step = self._steps[-1]
        if step.lines_before is None:
            self._last = {"action": ("Back to ", step.asked.word, ".")}
        else:
            if self._listed.lines() != step.lines_after:
                message = (
                    f"was edited since that answer. Remove {step.asked.word!r} from it by hand."
                )
                raise InputError(message, self._listed.path)
            self._change(step.lines_before, ("Took back ", step.asked.word, "."))
        self._asked: Suggestion | None = self._steps.pop().asked

    def _current(self, word: str) -> Suggestion:
        if not self._asked or self._asked.word != word:
            raise InputError(
                "the question has moved on, perhaps in another tab. This is the new one."
            )
        return self._asked

    def _ask(self) -> None:
        skipped = [step.asked.word for step in self._steps if step.lines_after is None]
        self._asked = next(iter(self._model.suggest(1, without=skipped)), None)

    def _change(self, lines: list[str], action: tuple[str, str, str]) -> None:
        """Saves first, so that nothing can lose the answer. `action` has the word in the middle."""
        old_words, _, old_guesses = self._adapter.guesses()
        self._listed.write(lines)
        try:
            self._relearn(lines)
        except InputError as error:
            self._last = {"action": (*action[:2], f"{action[2]} Saved, but not relearnt: {error}")}
            return
        old, (words, counts, new) = (
            dict(zip(old_words, old_guesses, strict=True)),
            self._adapter.guesses(),
        )
        moved = [row for row, word in enumerate(words) if old.get(word, new[row]) != new[row]]
        self._last = {
            "action": action,
            "words": len(moved),
            "share": float(counts[moved].sum() / counts.sum()),
            "changes": [[words[row], old[words[row]], new[row]] for row in moved[:_CHANGES_SHOWN]],
        }

    def _relearn(self, lines: list[str]) -> None:
        # The first relearning has given the list's warnings already.
        with warnings.catch_warnings(
            action="ignore" if self._steps else None, category=InputWarning
        ):
            self._adapter.relearn(self._listed.parse(lines), self._sentences)
