"""What every model does: annotate a stream of sentences, and save itself."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar, Generic, Self, TypeVar

from numpy.typing import NDArray

from fewform.data.advice import Doubt, Pick, Suggestion
from fewform.data.bulk import without_collection
from fewform.data.contexts import contexts_of
from fewform.data.forms import folded
from fewform.data.knowledge import Knowledge
from fewform.data.sentence import Sentence, batches
from fewform.errors import InputError
from fewform.formats import evidence as evidence_format
from fewform.formats.parts import Part, parts_of, sentences_of
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, read, sentences_in
from fewform.model import store
from fewform.model.estimator import Estimator
from fewform.model.picking import picks
from fewform.model.splitting import Reader, orthography_of
from fewform.runtime.remote import Executor, remote_map
from fewform.text.orthography import UNLEARNT, Orthography
from fewform.text.tokenizer import Tokenizer

M = TypeVar("M")
Content = tuple[dict[str, Any], dict[str, NDArray[Any]]]

_EXAMPLES = 3
# Sentences are chosen among the first so many tokens. More would add time and little choice.
_POOL = 200_000
# In the order in which they are added. A parser reads the input's labels, and a tagger's stay.
_LAYERS = "trees", "morphs", "fields", "tags"


@dataclass(kw_only=True, eq=False, repr=False)
class Annotator(Estimator, ABC, Generic[M]):
    """Wherever a model takes text, that is a path, a `TextFile`, or an iterable of raw strings,
    token lists, `Path`s and `TextFile`s. A string on its own is a path.
    """

    KIND: ClassVar[str]
    LAYER: ClassVar[str]
    """What it adds to a sentence: "tags", "fields", "morphs" or "trees"."""
    CHARACTERS_IN_A_PART: ClassVar[int] = 100_000

    def annotate(self, text: Text, executor: Executor | None = None) -> Iterator[Sentence]:
        """Yields each sentence with what the model finds in it, reading as it goes."""
        return Pipeline([self]).annotate(text, executor)

    @abstractmethod
    def annotate_in_place(self, sentences: list[Sentence]) -> None: ...

    @property
    @abstractmethod
    def labels_(self) -> list[str]: ...

    @abstractmethod
    def summary(self) -> str:
        """What was learnt, in a few words."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, which `fewform.load` opens. A failure leaves an older file as it was."""
        self.check()
        values, arrays = self._content()
        values |= {"settings": self.stored_settings()}
        arrays |= {"orthography": store.pack(self.orthography_.to_json())}
        store.write(path, store.Stored(self.KIND, values, arrays))

    @classmethod
    def from_stored(cls, stored: store.Stored) -> Self:
        """Raises ValueError, LookupError or TypeError unless the parts fit together."""
        model = cls(**stored.values["settings"])
        model.check()
        model._orthography = Orthography.from_json(store.unpack(stored.arrays["orthography"]))
        model._restore(stored)
        return model

    @abstractmethod
    def _content(self) -> Content: ...

    @abstractmethod
    def _restore(self, stored: store.Stored) -> None: ...

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is shared as a model file is, so it too leaves the user's text behind."""
        return {name: value for name, value in vars(self).items() if name != "_text"}

    def _repr_html_(self) -> str | None:
        from fewform.report.page import make_report

        return make_report(self)._repr_html_() if hasattr(self, "model_") else None

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.unit, self.word_characters, orthography=self.orthography_)

    @property
    def orthography_(self) -> Orthography:
        return getattr(self, "_orthography", UNLEARNT)

    def _learn_splitting(
        self, text: Text, knowledge: Knowledge, reader: Reader = sentences_in
    ) -> Text:
        """Read the text that it gives, since the one given may be used up."""
        text, self._orthography = orthography_of(text, knowledge, self.unit, reader)
        return text

    @property
    def fitted(self) -> M:
        if not hasattr(self, "model_"):
            raise self._not_fitted()
        self.model_: M
        return self.model_


@dataclass(kw_only=True, eq=False, repr=False)
class Refinable(Annotator[M]):
    """A model that asks about words, and relearns from changed evidence."""

    @property
    @abstractmethod
    def knowledge_(self) -> Knowledge: ...

    @abstractmethod
    def relearn(
        self, *, prototypes: PrototypeSource | None = None, labeled: Any | None = None
    ) -> Self:
        """Learns again. Evidence that is given replaces the model's own, and the rest stays."""

    def suggest(
        self, n: int = 25, text: Text | None = None, without: Iterable[str] = ()
    ) -> list[Suggestion]:
        """Up to `n` words whose labels would help most, with examples from `text` if given."""
        found = self._questions(max(n, 0), frozenset(without))
        if text is not None:
            words = [suggestion.word for suggestion in found]
            contexts = contexts_of(read(text, self.tokenizer), words, _EXAMPLES)
            for suggestion in found:
                suggestion.examples = contexts[suggestion.word]
        return found

    def suggest_sentences(self, text: Text, n: int = 25, without: Iterable[int] = ()) -> list[Pick]:
        """Up to `n` sentences or records whose labels would help most, best first.

        `without` has the numbers of those that are labelled already.
        """
        if self.LAYER == "morphs":
            raise InputError("a segmenter learns from words. Ask for those, and not for sentences.")
        pool = next(batches(self.annotate(text), _POOL), [])
        labelled = {folded(word) for word, _ in self.knowledge_.tallies.words}
        return picks(pool, n, frozenset(without), labelled, self._word_counts())

    def _word_counts(self) -> Iterable[tuple[str, int]]:
        """Of the training text, if the model has them at hand."""
        return ()

    @abstractmethod
    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]: ...

    def doubts(self) -> list[Doubt]:
        """The prototypes that look as if they belonged under another label."""
        return []


def token_accuracy(model: Any, text: Text, y: Iterable[Sequence[str]] | None) -> float:
    """Against `y`, or against the labels that `text` has."""
    from fewform.score.tags import score_tags

    given = text if y is None else evidence_format.paired(text, y, None)
    is_fields = model.LAYER == "fields"
    gold = evidence_format.load(None, given, None, is_fields, model.tokenizer)[1]  # type: ignore[arg-type]
    return score_tags(gold, model.annotate(gold)).accuracy


class Pipeline:
    """Several models over one text. The first one's settings split it."""

    def __init__(self, models: Iterable[Annotator[Any]]) -> None:
        self.models = list(models)
        self.layers: Mapping[str, list[str]] = {m.LAYER: m.labels_ for m in self.models}
        if not self.models or len(self.layers) < len(self.models):
            raise InputError("give one or more models, with no two that find the same thing.")

    def annotate(self, text: Text, executor: Executor | None = None) -> Iterator[Sentence]:
        """Yields each sentence with what all the models find in it, reading as it goes."""
        return chain.from_iterable(remote_map(self, self.parts(text), 1, executor))

    def parts(self, text: Text, cuts_sequences: bool = False) -> Iterator[Part]:
        size = min(model.CHARACTERS_IN_A_PART for model in self.models)
        return parts_of(text, self.models[0].tokenizer, size, cuts_sequences)

    @without_collection()
    def __call__(self, part: Part) -> list[Sentence]:
        sentences = sentences_of(part, self.models[0].tokenizer)
        for model in sorted(self.models, key=lambda model: _LAYERS.index(model.LAYER)):
            model.annotate_in_place(sentences)
        return sentences
