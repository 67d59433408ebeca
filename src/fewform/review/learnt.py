"""A model as one relearning left it, and the questions that it would like answered."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fewform.data.advice import Pick, Suggestion
from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.review.adapters import Adapter
from fewform.review.marks import key_of

WORD, SENTENCE, EITHER = "word", "sentence", "either"
Key = tuple[str, str]
"""A question's kind, and its word or its sentence's key."""

# Of each kind: enough to last through a slow relearning.
_PREPARED = 20
# Sentences are chosen among so many tokens, spread over the text, so that choosing stays quick.
_TOKENS_COMPARED = 200_000
_CHANGES_SHOWN = 12
# Estimates of effort, where one decision is 1: reading a token, and a word with its contexts.
_READING, _WORD_EFFORT = 0.1, 2.0
# A sentence cannot be labelled until the labels have names, and words are the quick way to those.
_LABELS_FOR_SENTENCES = 3


class Offer(NamedTuple):
    key: Key
    subject: Suggestion | Sentence
    worth: float
    """The wrong tokens of the text that its answer bears on, for each unit of effort."""


@dataclass
class Learnt:
    adapter: Adapter
    sentences: Sequence[Sentence]
    """Those that may be asked about."""
    offers: list[Offer] = field(default_factory=list)
    changes: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        words, counts, answers = self.adapter.guesses()
        self.counts = dict(zip(words, counts.tolist(), strict=True))
        self.guesses = dict(zip(words, answers, strict=True))

    def compare_with(self, old: "Learnt") -> None:
        moved = [word for word, new in self.guesses.items() if old.guesses.get(word, new) != new]
        self.changes = {
            "words": len(moved),
            "share": sum(map(self.counts.__getitem__, moved)) / max(sum(self.counts.values()), 1),
            "examples": [[w, old.guesses[w], self.guesses[w]] for w in moved[:_CHANGES_SHOWN]],
        }

    def prepare(self, done: Collection[Key]) -> None:
        model, offers = self.adapter.model, []
        for one in model.suggest(_PREPARED, without=[key for kind, key in done if kind == WORD]):
            worth = one.count * (1 - one.confidence) / _WORD_EFFORT
            offers.append(Offer((WORD, one.word), one, worth))
        left = [one for one in self.sentences if (SENTENCE, key_of(one)) not in done]
        left = left[:: sum(map(len, left)) // _TOKENS_COMPARED + 1]
        labelled = Counter[str]()
        for (word, _), count in model.knowledge_.tallies.words.items():
            labelled[word] += count
        for pick in model.suggest_sentences(left, _PREPARED) if left else ():
            worth = self._worth(pick, labelled)
            offers.append(Offer((SENTENCE, key_of(pick.sentence)), pick.sentence, worth))
        self.offers = offers

    def best(self, done: Collection[Key], kind: str) -> Offer | None:
        """Of the wanted kind while there is one. Only when none is prepared does it take time."""
        model = self.adapter.model
        if kind == EITHER and model.LAYER == "fields":
            kind = SENTENCE  # A word says nothing of where a value ends.
        elif kind == EITHER and len(model.knowledge_.labels()) < _LABELS_FOR_SENTENCES:
            kind = WORD
        prepared = {offer.key[0] for offer in self.offers}
        if prepared - self._firsts(done).keys():
            self.prepare(done)
        firsts = self._firsts(done)
        return firsts.get(kind) or max(firsts.values(), key=lambda one: one.worth, default=None)

    def _firsts(self, done: Collection[Key]) -> dict[str, Offer]:
        return {offer.key[0]: offer for offer in reversed(self.offers) if offer.key not in done}

    def _worth(self, pick: Pick, labelled: Counter[str]) -> float:
        """A word teaches less each time that it is labelled."""
        sentence = pick.sentence
        sure = dict(zip(map(canonical, sentence.words), sentence.confidences or (), strict=False))
        wrong = sum(self.counts.get(w, 1) * (1 - p) / (1 + labelled[w]) for w, p in sure.items())
        return float(wrong / (1 + _READING * len(sentence) + pick.doubt))
