"""The state of a review: the word being asked about, the answers so far, and what they changed."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewform.data.arrays import Ids
from fewform.data.contexts import contexts_of
from fewform.data.sentence import batches
from fewform.errors import InputError, InputWarning
from fewform.formats.reading import Text, read
from fewform.review.listfile import ListFile
from fewform.tag.suggest import Suggestion
from fewform.tag.tagger import Tagger

# Examples come from the start of a very long text.
_TOKENS_KEPT = 2_000_000
_CONTEXTS = 5
_CHANGES_SHOWN = 12


@dataclass(frozen=True)
class _Step:
    asked: Suggestion
    lines_before: list[str] | None = None
    lines_after: list[str] | None = None
    """Both are None for a skip."""


class Session:
    def __init__(self, tagger: Tagger, text: Text, listed: ListFile) -> None:
        self._tagger, self._listed = tagger, listed
        self._lexicon = tagger.basis_.needed_space("review").lexicon
        self._steps: list[_Step] = []
        self._relearn(listed.lines())
        self._sentences = next(batches(read(text, tagger.tokenizer), _TOKENS_KEPT), [])
        self._last: dict[str, Any] | None = None
        self._ask()

    @property
    def answers(self) -> int:
        return sum(step.lines_after is not None for step in self._steps)

    def state(self) -> dict[str, Any]:
        labels, asked = self._tagger.basis_.knowledge.labels(), self._asked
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
        after = self._listed.with_word(before, word, label)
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
        self._asked = next(iter(self._tagger.suggest(1, without=skipped)), None)

    def _change(self, lines: list[str], action: tuple[str, str, str]) -> None:
        """Saves first, so that nothing can lose the answer. `action` has the word in the middle."""
        old_names, old = self._tagger.labels_, self._likeliest()
        self._listed.write(lines)
        try:
            self._relearn(lines)
        except InputError as error:
            self._last = {"action": (*action[:2], f"{action[2]} Saved, but not relearnt: {error}")}
            return
        names, new = self._tagger.labels_, self._likeliest()
        moved = np.flatnonzero(np.array(old_names, object)[old] != np.array(names, object)[new])
        self._last = {
            "action": action,
            "words": len(moved),
            "share": float(self._lexicon.counts[moved].sum() / self._lexicon.counts.sum()),
            "changes": [
                [self._lexicon.words[row], old_names[old[row]], names[new[row]]]
                for row in moved[:_CHANGES_SHOWN]
            ],
        }

    def _relearn(self, lines: list[str]) -> None:
        """The file takes the place of the model's prototypes; its other evidence stays."""
        knowledge = replace(self._tagger.basis_.knowledge, prototypes=self._listed.parse(lines))
        # The first relearning has given the list's warnings already.
        with warnings.catch_warnings(
            action="ignore" if self._steps else None, category=InputWarning
        ):
            self._tagger.relearn_from(knowledge)

    def _likeliest(self) -> Ids:
        basis = self._tagger.basis_
        scores = basis.evidence.limited(basis.spread.scores)[: len(self._lexicon.words)]
        return np.asarray(scores.argmax(axis=1), np.int32)
