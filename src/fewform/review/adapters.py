"""What a review needs of each kind of model, beyond its public `suggest` and `relearn`."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from fewform.data.arrays import Longs
from fewform.data.fields import OUTSIDE
from fewform.data.forms import canonical
from fewform.data.prototypes import Prototypes
from fewform.errors import InputError, quoted
from fewform.formats.reading import Text, TextFile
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
    SEQUENCE: ClassVar[str | None] = "sentence"
    """What the user calls a sequence of tokens. None where only words are corrected."""

    def choices(self, word: str) -> list[str]:
        """The answers to offer for a word."""
        return list(self.model.knowledge_.labels())

    def form(self, word: str) -> str:
        """The spelling under which the model knows a word."""
        return canonical(word)

    def listings(self, word: str, listed: Prototypes) -> list[tuple[str, str]]:
        """The entries of the list that a new answer about the word replaces."""
        return [(label.name, word) for label in listed.labels.values() if word in label.words]

    def entry(self, word: str, answer: str) -> tuple[str, str]:
        """The label and the word that an answer adds to the prototype list."""
        return answer, word

    def relearn(self, prototypes: Prototypes, labelled: list[TextFile] | None, text: Text) -> None:
        """With None for `labelled`, the model keeps what its own labelled data taught."""
        self.model.relearn(prototypes=prototypes, labeled=labelled)

    def guesses(self) -> Guesses:
        tagger, state = self.model.fitted, self.model.state_
        lexicon = state.needed_space("review").lexicon
        scores = state.evidence.constrained(word_scores(tagger, state))[: len(lexicon.words)]
        best = scores.argmax(axis=1).tolist()
        return Guesses(lexicon.words, lexicon.counts, [tagger.labels[k] for k in best])


class _FieldAdapter(Adapter):
    SEQUENCE = "record"

    def choices(self, word: str) -> list[str]:
        return list(dict.fromkeys([*super().choices(word), OUTSIDE]))

    def relearn(self, prototypes: Prototypes, labelled: list[TextFile] | None, text: Text) -> None:
        self.model.relearn(text, prototypes=prototypes, labeled=labelled)

    def guesses(self) -> Guesses:
        words, uses, _, shares, labels = self.model.usage("review")
        return Guesses(words, uses, [labels[k] for k in shares.argmax(axis=1).tolist()])


class _MorphAdapter(Adapter):
    SEQUENCE = None

    def form(self, word: str) -> str:
        return form_of(word)[0]

    def listings(self, word: str, listed: Prototypes) -> list[tuple[str, str]]:
        own = listed.labels[WORD].words if WORD in listed.labels else ()
        return [(WORD, entry) for entry in own if self.form(entry.replace(JOINER, "")) == word]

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
