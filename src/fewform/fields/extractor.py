"""The field extractor that users see."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, ClassVar, Self

import numpy as np

from fewform.data.advice import Explanation, Suggestion, Usage
from fewform.data.bulk import without_collection
from fewform.data.fields import OUTSIDE
from fewform.data.knowledge import Knowledge
from fewform.data.prototypes import MAX_CLASSES
from fewform.data.sentence import Sentence, batches, label_sentences
from fewform.data.vectors import WordVectors
from fewform.errors import InputError, warn
from fewform.fields import advice, paper
from fewform.fields.decoding import Trained, decoded, values_in
from fewform.fields.model import FieldModel
from fewform.fields.rows import advice as row_advice
from fewform.fields.rows.model import RowModel
from fewform.fields.settings import FieldSettings
from fewform.fields.transformer import Transformer, as_column, token_labels
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.lines import FilePath
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, read, sentences_in_items, tokens_of
from fewform.model import store
from fewform.model.base import Content, Refinable, token_accuracy
from fewform.model.inputs import Pretrained, Records, needs_labelled, read_corpus, replaced
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.model import TagModel
from fewform.text.tokenizer import Tokenizer

_TOKENS_IN_A_BATCH = 50_000
_FEW_RECORDS = 50


@dataclass(kw_only=True, eq=False, repr=False)
class FieldExtractor(FieldSettings, Refinable[Trained], Transformer):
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
        dictionary: DictionarySource | None = None,
        extra_text: Text | None = None,
        vectors: FilePath | None = None,
        encoder: str | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Learns from `text`, which is read once. The evidence is given as for `Tagger.fit`."""
        self.check_for_training()
        text = as_column(text)
        labeled = evidence_format.paired(text, token_labels(y, text), labeled)
        knowledge, labelled = evidence_format.load(
            prototypes, labeled, dictionary, True, self.tokenizer, text
        )
        with using(executor):
            records = self._read(text, knowledge, labelled, extra_text)
        return self._learn(records, knowledge, labelled, Pretrained(vectors, encoder))

    def relearn(
        self,
        text: Text | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        dictionary: DictionarySource | None = None,
        extra_text: Text | None = None,
        vectors: FilePath | None = None,
        encoder: str | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """As `fit`, but the model's own evidence stands in for each kind that is not given.

        A saved model holds no records, so one that was loaded needs `text`.
        """
        self.check_for_training()
        knowledge, labelled = replaced(
            self.knowledge_, prototypes, labeled, dictionary, True, self.tokenizer, text
        )
        keeps = bool(knowledge.tallies.words) and not labelled
        if keeps and self.method == "mrf":
            raise needs_labelled("mrf learns from the records themselves")
        if text is not None:
            with using(executor):
                records = self._read(text, knowledge, labelled, extra_text)
        elif hasattr(self, "_text") and self.method != "mrf" and not extra_text:
            records = self._text[0]
        else:
            raise InputError("a field extractor keeps no records, so it needs TEXT to relearn.")
        kept = self._text[1] if hasattr(self, "_text") else None
        pretrained = Pretrained(vectors, encoder, self._vectors)
        return self._learn(records, knowledge, kept if keeps else labelled, pretrained)

    def _read(
        self, text: Text, knowledge: Knowledge, labelled: list[Sentence], extra_text: Text | None
    ) -> Records:
        if self.method == "mrf" and extra_text and not self.similarity:
            raise InputError("mrf uses --text only for similarity to prototypes. Leave it out.")
        first, texts = (labelled, None) if self.method == "mrf" else ([], list[str]())
        text = self._learn_splitting(text, knowledge)
        corpus, size = read_corpus(text, self.tokenizer, first, extra_text, texts)
        if size < _FEW_RECORDS:
            warn(f"the text has only {size:,} records. Expect little below a few hundred.")
        return Records(corpus, size, texts or [])

    def _learn(
        self,
        records: Records,
        knowledge: Knowledge,
        labelled: list[Sentence] | None,
        pretrained: Pretrained,
    ) -> Self:
        """With None for `labelled`, what labelled records taught the present model stays."""
        if len(knowledge.labels()) > MAX_CLASSES:
            raise InputError(f"more than {MAX_CLASSES} fields, the limit. Are the columns swapped?")
        has_cues = knowledge.prototypes.has_cues
        if self.coverage == "whole" and (OUTSIDE in knowledge.labels() or has_cues):
            raise InputError(
                f"with coverage=whole no text can be {OUTSIDE} or a cue. Leave one of them out."
            )
        corpus, vectors = records.corpus, None
        kept = knowledge.masked(corpus.masked().index)
        sources = [corpus.fingerprint(), kept.to_json(), self.stored_settings()]
        origin = hashlib.sha256(json.dumps(sources, sort_keys=True).encode()).hexdigest()
        # Carrying over loses a little, so it is not done for nothing.
        if labelled is None and not pretrained.is_new and origin == self._origin:
            return self
        with single_threaded_blas():
            if self.method == "mrf":
                pretrained.check_unused()
                if has_cues or knowledge.dictionary:
                    raise InputError("mrf takes no cues and no dictionary. Leave out --method.")
                given = [label for record in labelled or () for label in record.labels or ()]
                self.model_ = paper.train(corpus, records.size, knowledge, given, self)
            else:
                # Training imports parts of SciPy that extracting alone need not wait for.
                from fewform.fields.training import train

                earlier = (self.fitted, self._knowledge) if labelled is None else None
                self.model_, vectors = train(
                    records, knowledge, labelled or [], self, pretrained, earlier
                )
                self._text: tuple[Records, list[Sentence] | None] = records, labelled
        self._knowledge: Knowledge = kept
        self._origin: str = origin
        self._vectors: WordVectors | None = vectors
        return self

    @without_collection()
    def predict(self, text: Text) -> list[list[str]]:
        """A list of labels for each record. A token that is in no field has the label "O"."""
        model, (records, sizes) = self.fitted, sentences_in_items(text, self.tokenizer)
        names, parts = np.array(model.labels, object), list(batches(records, _TOKENS_IN_A_BATCH))
        labels: list[str] = []
        for found in ordered_map(partial(decoded, model), parts, self.workers):
            labels += names[found.labels].tolist()
        return [labels[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]

    @without_collection()
    def extract(self, text: Text) -> list[dict[str, list[str]]]:
        """For each record, the values of each field that it has."""
        parts = list(batches(read(text, self.tokenizer), _TOKENS_IN_A_BATCH))
        found = ordered_map(partial(values_in, self.fitted), parts, self.workers)
        return list(chain.from_iterable(found))

    def score(self, text: Text, y: Iterable[Sequence[str]] | None = None) -> float:
        """Token accuracy, against `y` or the labels that `text` has."""
        return token_accuracy(self, text, y)

    def _values_by_cell(self, cells: Any) -> list[dict[str, list[str]]]:
        return self.extract(read(cells, replace(self.tokenizer, unit="line", whole_strings=True)))

    def annotate_in_place(self, sentences: list[Sentence]) -> None:
        found = decoded(self.fitted, sentences)
        names = np.array(self.fitted.labels, object)
        label_sentences(sentences, names[found.labels].tolist(), found.confidences)
        for sentence, runs in zip(sentences, found.runs(), strict=True):
            sentence.fields = runs

    def explain(self, sentence: Sequence[str] | Sentence, position: int) -> Explanation:
        """Why the token at `position` in a list of tokens is in its field."""
        model, words = self._default_model("explaining"), tokens_of(sentence)
        if isinstance(model, RowModel):
            return row_advice.explain(model, words, position)
        return advice.explain(model, words, position)

    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]:
        usage = self.usage("suggesting")
        return advice.suggestions(usage, self._knowledge.prototypes, wanted, without)

    def _word_counts(self) -> Iterable[tuple[str, int]]:
        if isinstance(model := self.fitted, paper.PaperModel):
            return ()
        return zip(model.words, model.uses.tolist(), strict=True)

    def usage(self, purpose: str) -> Usage:
        model = self._default_model(purpose)
        return row_advice.usage_in(model) if isinstance(model, RowModel) else advice.usage_in(model)

    def _default_model(self, purpose: str) -> FieldModel | RowModel:
        if isinstance(self.fitted, paper.PaperModel):
            message = f"{purpose} needs a model of the default method. Train one without mrf."
            raise InputError(message)
        return self.fitted

    @property
    def labels_(self) -> list[str]:
        return [label for label in self.fitted.labels if label != OUTSIDE]

    def summary(self) -> str:
        is_whole = isinstance(self.fitted, paper.PaperModel) or self.fitted.is_whole
        if len(self.labels_) == 1:
            return "1 field"
        reach = "cover their records" if is_whole else "leave some text unlabelled"
        return f"{len(self.labels_)} fields, which {reach}"

    @property
    def knowledge_(self) -> Knowledge:
        return self._knowledge

    @property
    def tokenizer(self) -> Tokenizer:
        return replace(super().tokenizer, whole_strings=self.unit == "line")

    def _content(self) -> Content:
        model = self.fitted
        values, arrays = (model.chain if isinstance(model, paper.PaperModel) else model).to_stored()
        if self._vectors:
            arrays |= {
                "vector_words": store.pack(self._vectors.words),
                "vectors": self._vectors.table,
            }
        arrays |= {"knowledge": store.pack(self._knowledge.to_json())}
        return values | {"origin": self._origin}, arrays

    def _restore(self, stored: store.Stored) -> None:
        self._knowledge = Knowledge.from_json(store.unpack(stored.arrays["knowledge"]))
        self._vectors, self._origin = None, str(stored.values.get("origin", ""))
        if "vectors" in stored.arrays:
            words, vectors = (
                store.unpack_strings(stored.arrays["vector_words"]),
                stored.arrays["vectors"],
            )
            store.require(store.fits(vectors, np.int8, len(words), vectors.shape[-1]))
            self._vectors = WordVectors(words, vectors)
        if "spans" in stored.values:
            self.model_ = FieldModel.from_stored(stored, self._knowledge)
        elif "fields" in stored.values:
            self.model_ = RowModel.from_stored(stored, self._knowledge.prototypes)
        else:
            self.model_ = paper.PaperModel(TagModel.from_stored(stored))
