"""The paper's model for fields: the tagger's Markov random field, over collapsed numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from fewform.data.arrays import Doubles, Ids
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import masked
from fewform.data.prototypes import Label, Prototypes
from fewform.errors import InputError, quoted
from fewform.fields.evidence import is_withheld
from fewform.fields.settings import FieldSettings
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel

# No user's label has a space.
BOUND = "between fields"
# As in the paper.
_BOUND_PROTOTYPES = ";", ".", "!"
_DIGIT = re.compile(r"\d")


def collapsed(word: str) -> str:
    """Numbers, phone numbers and times that are written alike are one word."""
    return word if word.isalpha() else _DIGIT.sub("9", word)


@dataclass(frozen=True)
class PaperModel:
    chain: TagModel

    @property
    def labels(self) -> list[str]:
        return [label for label in self.chain.labels if label != BOUND]

    def decode(self, records: Sequence[Sequence[str]]) -> tuple[Ids, Doubles]:
        """A boundary token takes the label before it, or at a record's start the one after."""
        labels, sure = self.chain.decode_numbers([list(map(collapsed, r)) for r in records])
        is_field, places = labels < len(self.labels), np.arange(len(labels))
        sizes = list(map(len, records))
        firsts = np.array(list(accumulate(sizes, initial=0)))[:-1].repeat(sizes)
        before = np.maximum.accumulate(np.where(is_field, places, -1))
        after = np.minimum.accumulate(np.where(is_field, places, len(labels) - 1)[::-1])[::-1]
        sources = np.where(before >= firsts, before, after)
        found = is_field[sources] & (firsts[sources] == firsts)
        return np.where(found, labels[sources], 0).astype(np.int32), sure[sources] * found


def train(
    corpus: Corpus, sentences: int, knowledge: Knowledge, given: list[str], settings: FieldSettings
) -> PaperModel:
    from fewform.tag.paper import mrf

    withheld = _withheld(corpus)
    corpus, prototypes = corpus.respelt(map(collapsed, corpus.words)), Prototypes()
    for label in knowledge.prototypes.labels.values():
        if phrase := next((word for word in label.words if " " in word), None):
            message = f"mrf takes no phrase such as {quoted(phrase)}. Use the default method."
            raise InputError(message, knowledge.prototypes.source, label.words[phrase])
        words = dict.fromkeys(map(collapsed, label.words), 0)
        prototypes.labels[label.name] = Label(label.name, None, words, label.patterns)
    for name in knowledge.labels():
        prototypes.labels.setdefault(name, Label(name))
    if settings.boundary and prototypes.labels:
        prototypes.labels[BOUND] = Label(BOUND, None, dict.fromkeys(_BOUND_PROTOTYPES, 0))
    evidence = Evidence.of(Knowledge(prototypes), corpus, settings.classes)
    model = mrf.train(corpus, sentences, evidence, given, settings, topical=True)
    return PaperModel(_without(model, withheld - prototypes.labels_by_word().keys()))


def _withheld(corpus: Corpus) -> set[str]:
    """The collapsed forms that only rare private tokens have, and that still tell of them."""
    withheld, others = set(), set()
    for word, count in zip(corpus.words, corpus.counts.tolist(), strict=True):
        form = collapsed(word)
        if is_withheld(word, count) and form != collapsed(masked(word)):
            withheld.add(form)
        else:
            others.add(form)
    return withheld - others


def _without(model: TagModel, words: set[str]) -> TagModel:
    rows = [row for row, word in enumerate(model.words) if word not in words]
    kept = [model.words[row] for row in rows]
    return replace(model, words=kept, word_scores=model.word_scores[rows])
