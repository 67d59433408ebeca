"""The field extractor that users see."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, ClassVar, Self

import numpy as np

from fewform.data.advice import Explanation, Suggestion
from fewform.data.bulk import without_collection
from fewform.data.corpus import Corpus
from fewform.data.fields import OUTSIDE, find_runs
from fewform.data.knowledge import Knowledge
from fewform.data.prototypes import MAX_CLASSES
from fewform.data.sentence import Sentence, batches, label_sentences
from fewform.data.vectors import WordVectors
from fewform.errors import InputError, warn
from fewform.fields import advice, paper, training
from fewform.fields.evidence import Steps, steps_in
from fewform.fields.model import FieldModel
from fewform.fields.settings import FieldSettings
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import Labelled
from fewform.formats.lines import FilePath
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, read, token_lists, tokens_of
from fewform.formats.table import BETWEEN_VALUES
from fewform.model import store
from fewform.model.base import Content, Refinable, token_accuracy
from fewform.model.inputs import Pretrained, needs_labelled, read_corpus, replaced
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.model import TagModel
from fewform.text.tokenizer import Tokenizer

_TOKENS_IN_A_BATCH = 50_000
_FEW_RECORDS = 50


@dataclass(kw_only=True, eq=False, repr=False)
class FieldExtractor(FieldSettings, Refinable[FieldModel | paper.PaperModel]):
    """Finds the fields of records, having learnt from raw records and a few prototypes a field."""

    KIND: ClassVar[str] = "fields"
    LAYER: ClassVar[str] = "fields"

    def fit(
        self,
        text: Text,
        y: Iterable[Sequence[str]] | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        extra_text: Text | None = None,
        vectors: FilePath | None = None,
        encoder: str | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Learns from `text`, which is read once. The evidence is given as for `Tagger.fit`."""
        self.check_for_training()
        labeled = evidence_format.paired(text, y, labeled)
        knowledge, labelled = evidence_format.load(prototypes, labeled, None, as_fields=True)
        with using(executor):
            corpus, records = self._read(text, labelled, extra_text)
        return self._learn(corpus, records, knowledge, labelled, Pretrained(vectors, encoder))

    def relearn(
        self,
        text: Text | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        extra_text: Text | None = None,
        vectors: FilePath | None = None,
        encoder: str | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """As `fit`, but the model's own evidence stands in for each kind that is not given.

        A saved model holds no records, so one that was loaded needs `text`.
        """
        self.check_for_training()
        knowledge, labelled = replaced(self.knowledge_, prototypes, labeled, None, as_fields=True)
        keeps = bool(knowledge.tallies.words) and not labelled
        if keeps and self.method == "mrf":
            raise needs_labelled("mrf learns from the records themselves")
        if text is not None:
            with using(executor):
                corpus, records = self._read(text, labelled, extra_text)
        elif hasattr(self, "_text") and self.method != "mrf" and not extra_text:
            corpus, records = self._text
        else:
            raise InputError("a field extractor keeps no records, so it needs TEXT to relearn.")
        pretrained = Pretrained(vectors, encoder, self._vectors)
        return self._learn(corpus, records, knowledge, None if keeps else labelled, pretrained)

    def _read(
        self, text: Text, labelled: list[Sentence], extra_text: Text | None
    ) -> tuple[Corpus, int]:
        if self.method == "mrf" and extra_text and not self.similarity:
            raise InputError("mrf uses --text only for similarity to prototypes. Leave it out.")
        first = labelled if self.method == "mrf" else []
        corpus, records = read_corpus(text, self.tokenizer, first, extra_text)
        if records < _FEW_RECORDS:
            warn(f"the text has only {records:,} records. Expect little below a few hundred.")
        return corpus, records

    def _learn(
        self,
        corpus: Corpus,
        records: int,
        knowledge: Knowledge,
        labelled: list[Sentence] | None,
        pretrained: Pretrained,
    ) -> Self:
        """With None for `labelled`, the model's own counts of labelled records stay."""
        if len(knowledge.labels()) > MAX_CLASSES:
            raise InputError(f"more than {MAX_CLASSES} fields, the limit. Are the columns swapped?")
        if self.coverage == "whole" and OUTSIDE in knowledge.labels():
            raise InputError(
                f"with coverage=whole no text can be {OUTSIDE}. Leave one of them out."
            )
        steps = self._steps if labelled is None else steps_in(labelled, corpus)
        shown = corpus.masked().index
        with single_threaded_blas():
            if self.method == "mrf":
                pretrained.check_unused()
                given = [label for record in labelled or () for label in record.labels or ()]
                self.model_, vectors = paper.train(corpus, records, knowledge, given, self), None
            else:
                vectors = pretrained.for_words_of(corpus, self.seed)
                vectors = vectors and vectors.only(shown)
                found = vectors.of(corpus.words) if vectors else None
                self.model_ = training.train(corpus, knowledge, steps, self, found)
                self._text: tuple[Corpus, int] = corpus, records
        self._knowledge = knowledge.masked(shown)
        self._steps: Steps = steps
        self._vectors: WordVectors | None = vectors
        return self

    @without_collection()
    def predict(self, text: Text) -> list[list[str]]:
        """A list of labels for each record. A token that is in no field has the label "O"."""
        model, (records, sizes) = self.fitted, token_lists(text, self.tokenizer)
        names, parts = np.array(model.labels, object), list(batches(records, _TOKENS_IN_A_BATCH))
        labels: list[str] = []
        for found, _ in ordered_map(model.decode, parts, self.workers):
            labels += names[found].tolist()
        return [labels[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]

    @without_collection()
    def extract(self, text: Text) -> list[dict[str, list[str]]]:
        """For each record, the values of each field that it has."""
        found = []
        for record in self.annotate(text):
            found.append(values := dict[str, list[str]]())
            for span in record.spans:
                values.setdefault(span.label, []).append(span.text)
        return found

    def score(self, text: Text, y: Iterable[Sequence[str]] | None = None) -> float:
        """Token accuracy, against `y` or the labels that `text` has."""
        return token_accuracy(self, text, y)

    def transform(self, column: Any) -> Any:
        """A pandas table with a row for each cell of `column`, and a column for each field."""
        import pandas

        index = column.index if isinstance(column, pandas.Series) else None
        whole = replace(self.tokenizer, unit="line", whole_strings=True)
        records = self.extract(read(column, whole))
        rows = [{k: BETWEEN_VALUES.join(v) for k, v in record.items()} for record in records]
        return pandas.DataFrame(rows, index, self.labels_, "string")

    def annotate_in_place(self, sentences: list[Sentence]) -> None:
        labels, confidences = self.fitted.decode([sentence.words for sentence in sentences])
        names = np.array(self.fitted.labels, object)
        label_sentences(sentences, names[labels].tolist(), confidences)
        bounds = np.fromiter(accumulate(map(len, sentences), initial=0), np.int64)
        found = find_runs(labels, self.fitted.labels, bounds, confidences=confidences)
        for sentence, runs in zip(sentences, found, strict=True):
            sentence.fields = runs

    def explain(self, sentence: Sequence[str] | Sentence, position: int) -> Explanation:
        """Why the token at `position` in a list of tokens is in its field."""
        return advice.explain(self.default_model("explaining"), tokens_of(sentence), position)

    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]:
        return advice.suggestions(self.default_model("suggesting"), wanted, without)

    def default_model(self, purpose: str) -> FieldModel:
        if not isinstance(self.fitted, FieldModel):
            message = f"{purpose} needs a model of the default method. Train one without mrf."
            raise InputError(message)
        return self.fitted

    @property
    def labels_(self) -> list[str]:
        return [label for label in self.fitted.labels if label != OUTSIDE]

    def summary(self) -> str:
        has_rest = isinstance(self.fitted, FieldModel) and self.fitted.states.others
        reach = "leave some text unlabelled" if has_rest else "cover their records"
        return f"{len(self.labels_)} fields, which {reach}"

    @property
    def knowledge_(self) -> Knowledge:
        return self._knowledge

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.unit, self.word_characters, whole_strings=self.unit == "line")

    def _content(self) -> Content:
        model = self.fitted
        values, arrays = (model if isinstance(model, FieldModel) else model.chain).to_stored()
        if self._vectors:
            arrays |= {
                "vector_words": store.pack(self._vectors.words),
                "vectors": self._vectors.table,
            }
        return values, arrays | {
            "knowledge": store.pack(self._knowledge.to_json()),
            "steps": store.pack(sorted([*step, count] for step, count in self._steps.items())),
        }

    def _restore(self, stored: store.Stored) -> None:
        self._knowledge = Knowledge.from_json(store.unpack(stored.arrays["knowledge"]))
        self._steps = Counter({tuple(s[:-1]): s[-1] for s in store.unpack(stored.arrays["steps"])})
        self._vectors = None
        if "vectors" in stored.arrays:
            words, vectors = (
                store.unpack_strings(stored.arrays["vector_words"]),
                stored.arrays["vectors"],
            )
            store.require(store.fits(vectors, np.int8, len(words), vectors.shape[-1]))
            self._vectors = WordVectors(words, vectors)
        if "fields" in stored.values:
            self.model_ = FieldModel.from_stored(stored, self._knowledge.prototypes)
        else:
            self.model_ = paper.PaperModel(TagModel.from_stored(stored))
