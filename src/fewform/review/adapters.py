"""What a review needs of each kind of model, beyond its public `suggest` and `relearn`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from fewform.data.arrays import Longs
from fewform.data.fields import OUTSIDE
from fewform.data.prototypes import Prototypes
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.segment import inventory
from fewform.segment.evidence import JOINER, WORD
from fewform.segment.letters import form_of
from fewform.tag.suggest import word_scores


class Guesses(NamedTuple):
    """The training text's words, their counts, and the likeliest answer for each."""

    words: list[str]
    counts: Longs
    answers: list[str]


@dataclass(frozen=True)
class Adapter:
    """For a tagger. The others differ in what they override."""

    model: Any

    def choices(self, word: str) -> list[str]:
        """The answers to offer for a word."""
        return list(self.model.knowledge_.labels())

    def entry(self, word: str, answer: str) -> tuple[str, str]:
        """The label and the word that an answer adds to the prototype list."""
        return answer, word

    def relearn(self, prototypes: Prototypes, text: Sequence[Sentence]) -> None:
        self.model.relearn(prototypes=prototypes)

    def guesses(self) -> Guesses:
        tagger, state = self.model.fitted, self.model.state_
        lexicon = state.needed_space("review").lexicon
        scores = state.evidence.constrained(word_scores(tagger, state))[: len(lexicon.words)]
        best = scores.argmax(axis=1).tolist()
        return Guesses(lexicon.words, lexicon.counts, [tagger.labels[k] for k in best])


class _FieldAdapter(Adapter):
    def choices(self, word: str) -> list[str]:
        return list(dict.fromkeys([*super().choices(word), OUTSIDE]))

    def relearn(self, prototypes: Prototypes, text: Sequence[Sentence]) -> None:
        self.model.relearn(text, prototypes=prototypes)

    def guesses(self) -> Guesses:
        words, uses, _, shares, labels = self.model.usage("review")
        return Guesses(words, uses, [labels[k] for k in shares.argmax(axis=1).tolist()])


class _MorphAdapter(Adapter):
    def choices(self, word: str) -> list[str]:
        return inventory.choices(self.model.fitted, word) if word else []

    def entry(self, word: str, answer: str) -> tuple[str, str]:
        morphs = answer.replace(JOINER, " ").split()
        if form_of("".join(morphs))[0] != word:
            raise InputError(f"{quoted(answer)} does not spell {word}. Put + between its morphs.")
        return WORD, JOINER.join(morphs)

    def guesses(self) -> Guesses:
        model = self.model.fitted
        words = model.words[: self.model.max_words]
        return Guesses(
            words, model.counts[: len(words)], list(map(JOINER.join, model.split(words)))
        )


def adapter_for(model: Any) -> Adapter:
    return {"tags": Adapter, "fields": _FieldAdapter, "morphs": _MorphAdapter}[model.LAYER](model)
