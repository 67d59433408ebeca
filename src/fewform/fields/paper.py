"""The paper's model for fields: the tagger's Markov random field, over collapsed numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import regex
from numpy.typing import NDArray

from fewform.data.arrays import Doubles, Ids
from fewform.data.corpus import Corpus
from fewform.data.forms import canonical
from fewform.data.knowledge import Knowledge
from fewform.data.privacy import masked
from fewform.data.prototypes import Label, Prototypes
from fewform.errors import InputError, quoted
from fewform.fields.rows.evidence import is_withheld
from fewform.fields.settings import FieldSettings
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel

# No user's label has a space.
BOUND = "between fields"
# The paper chose ; . ! for its advertisements. Other records part their fields with commas too.
_BOUND_PROTOTYPE = regex.compile(r"\p{Terminal_Punctuation}")
_DIGIT = re.compile(r"\d")
# Starts the name of a listed number's own row in a model. No collapsed word is spelt so.
_EXACTLY = "0 "
# With fewer tokens to a field, a word's neighbours are in other fields and do not share its topic.
_TOPICAL_LENGTH = 2.0
# Words have no spelling features here, so similarity alone keeps them with their prototypes.
_STARTING_LEAN = 1.0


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
        labels, sure = self.chain.decode_numbers([list(map(self._form, r)) for r in records])
        is_field, places = labels < len(self.labels), np.arange(len(labels))
        sizes = list(map(len, records))
        firsts = np.array(list(accumulate(sizes, initial=0)))[:-1].repeat(sizes)
        before = np.maximum.accumulate(np.where(is_field, places, -1))
        after = np.minimum.accumulate(np.where(is_field, places, len(labels) - 1)[::-1])[::-1]
        sources = np.where(before >= firsts, before, after)
        found = is_field[sources] & (firsts[sources] == firsts)
        return np.where(found, labels[sources], 0).astype(np.int32), sure[sources] * found

    def _form(self, word: str) -> str:
        if word.isalpha():
            return word
        exact = _EXACTLY + canonical(word)
        return exact if exact in self.chain.index else collapsed(word)


def train(
    corpus: Corpus, sentences: int, knowledge: Knowledge, given: list[str], settings: FieldSettings
) -> PaperModel:
    from fewform.tag.paper import mrf

    prototypes, numbers = _collapsed_list(knowledge), _listed_numbers(knowledge, corpus)
    has_bound = settings.boundary and bool(prototypes.labels)
    if has_bound:
        prototypes.labels[BOUND] = Label(BOUND)
    text = corpus.respelt(map(collapsed, corpus.words))
    evidence = Evidence.of(Knowledge(prototypes), text, settings.classes)
    mrf.check_labels(len(evidence.labels))

    # A listed number is locked in its own tokens, and not in all that are written like it.
    tokens = corpus.bounds[sentences]
    held = _held_labels(corpus, tokens, given, numbers, evidence.labels)
    freed = {text.index[collapsed(number)] for number in numbers}
    constraints = {row: labels for row, labels in evidence.constraints.items() if row not in freed}
    if has_bound:
        marks = [row for row, word in enumerate(text.words) if _BOUND_PROTOTYPE.fullmatch(word)]
        marks = [row for row in marks if row not in constraints]
        constraints |= {row: [evidence.labels.index(BOUND)] for row in marks}
        held[np.isin(text.ids[:tokens], marks)] = ""
    evidence = replace(evidence, constraints=constraints)

    fields = len(evidence.labels) - has_bound
    # With no prototypes to part them, long fields would each take whole records.
    field_length = 1.0 if evidence.is_unnamed else tokens / sentences / fields
    recipe = mrf.Recipe(
        templates=(),
        is_topical=field_length > _TOPICAL_LENGTH,
        keeps_apart=True,
        lean=_STARTING_LEAN,
        trigrams=_first_trigrams(fields, has_bound, field_length),
    )
    model = mrf.train(text, sentences, evidence, held.tolist(), settings, recipe)
    model = _with_numbers(model, numbers)
    return PaperModel(_without(model, _withheld(corpus) - prototypes.labels_by_word().keys()))


def _collapsed_list(knowledge: Knowledge) -> Prototypes:
    prototypes = Prototypes()
    for label in knowledge.prototypes.labels.values():
        if phrase := next((word for word in label.words if " " in word), None):
            message = f"mrf takes no phrase such as {quoted(phrase)}. Use the default method."
            raise InputError(message, knowledge.prototypes.source, label.words[phrase])
        words = dict.fromkeys(map(collapsed, label.words), 0)
        prototypes.labels[label.name] = Label(label.name, None, words, label.patterns)
    for name in knowledge.labels():
        prototypes.labels.setdefault(name, Label(name))
    return prototypes


def _listed_numbers(knowledge: Knowledge, corpus: Corpus) -> dict[str, list[int]]:
    """The listed words with a digit that stand for themselves, with their labels.

    Where all that are written alike are private or not in the text, they stand for their form.
    """
    counts = dict(zip(corpus.words, corpus.counts.tolist(), strict=True))
    numbers = {
        word: labels
        for word, labels in knowledge.prototypes.labels_by_word().items()
        if _DIGIT.search(word) and not is_withheld(word, counts.get(word, 0))
    }
    attested = {collapsed(word) for word in numbers if word in counts}
    return {word: labels for word, labels in numbers.items() if collapsed(word) in attested}


def _held_labels(
    corpus: Corpus, tokens: int, given: list[str], numbers: dict[str, list[int]], labels: list[str]
) -> NDArray[np.object_]:
    """For each of the first tokens, the label that it was given, or else its listed number's."""
    by_word = np.full(len(corpus.words), "", object)
    for number, own in numbers.items():
        if len(own) == 1 and number in corpus.index:
            by_word[corpus.index[number]] = labels[own[0]]
    held: NDArray[np.object_] = by_word[corpus.ids[:tokens]]
    held[: len(given)] = [label or listed for label, listed in zip(given, held, strict=False)]
    return held


def _first_trigrams(fields: int, has_bound: bool, field_length: float) -> Doubles:
    """The log odds that a field goes on, also past a boundary, if each comes once in a record.

    From zero, the labels would settle into word classes.
    """
    trigrams, each = np.zeros((fields + has_bound + 1,) * 3), np.arange(fields)
    stay = np.log(max(1, (field_length - 1) * (fields - 1)))
    trigrams[:, each, each] = stay
    if has_bound:
        trigrams[each, fields, each] = stay
    return trigrams


def _with_numbers(model: TagModel, numbers: dict[str, list[int]]) -> TagModel:
    """With a row for each listed number: that of its collapsed form, for its own labels alone."""
    scores = np.full((len(numbers), len(model.labels)), -np.inf, np.float32)
    for row, (number, labels) in enumerate(numbers.items()):
        scores[row, labels] = model.word_scores[model.index[collapsed(number)], labels]
    words = model.words + [_EXACTLY + number for number in numbers]
    return replace(model, words=words, word_scores=np.vstack([model.word_scores, scores]))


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
