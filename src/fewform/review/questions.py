"""A word or a sentence, as the page shows it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fewform.data.advice import Suggestion
from fewform.data.contexts import Context
from fewform.data.sentence import Sentence
from fewform.review.learnt import SENTENCE, WORD, Key
from fewform.review.marks import Mark, bare, key_of, marks_of, places_of

# A token with a lower confidence is underlined.
_SURE = 0.7


@dataclass(frozen=True)
class WordQuestion:
    asked: Suggestion
    contexts: Sequence[Context]
    is_chosen: bool = True
    """By the model. What the user looks up says nothing of its progress."""

    @property
    def key(self) -> Key:
        return WORD, self.asked.word

    @property
    def name(self) -> str:
        return self.asked.word

    def view(self) -> dict[str, Any]:
        shown = "word", "count", "guess", "similar"
        return {name: getattr(self.asked, name) for name in shown} | {
            "kind": WORD,
            "confidence": self.asked.confidence if self.is_chosen else None,
            "contexts": self.contexts,
        }


@dataclass(frozen=True)
class SentenceQuestion:
    sentence: Sentence
    marks: list[Mark]
    position: int | None = None
    """The token that the user looked for."""

    @classmethod
    def guessed(cls, model: Any, given: Sentence, position: int | None) -> "SentenceQuestion":
        """A class without a name is no guess."""
        sentence, named = bare(given), set(model.knowledge_.labels())
        model.annotate_in_place([sentence])
        return cls(sentence, [mark for mark in marks_of(sentence) if mark.label in named], position)

    @property
    def is_chosen(self) -> bool:
        return self.position is None

    @property
    def key(self) -> Key:
        return SENTENCE, key_of(self.sentence)

    @property
    def name(self) -> str:
        return self.sentence.text

    def view(self) -> dict[str, Any]:
        unsure = [k for k, sure in enumerate(self.sentence.confidences or ()) if sure < _SURE]
        return {
            "kind": SENTENCE,
            "text": self.sentence.text,
            "tokens": places_of(self.sentence),
            "marks": self.marks,
            "unsure": unsure,
            "position": self.position,
        }


Question = WordQuestion | SentenceQuestion
