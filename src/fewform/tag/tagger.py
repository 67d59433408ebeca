"""The tagger that users see."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import ClassVar, Self

from fewform import progress, store
from fewform.data.corpus import Corpus
from fewform.data.sentence import Sentence, batches
from fewform.errors import InputError, warn
from fewform.formats import prototypes as prototype_format
from fewform.formats.lines import STANDARD_INPUT, input_is_idle
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Item, Text, TextFile, describe, items_of, read, sentences_in
from fewform.learn.parallel import ordered_map, single_threaded_blas
from fewform.tag.checks import check_prototypes
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.settings import TaggerSettings
from fewform.text.tokenizer import Tokenizer

_TOKENS_IN_A_BATCH = 20_000
_LITTLE_TEXT = 2000


@dataclass(kw_only=True, eq=False)
class Tagger(TaggerSettings):
    """Gives each token a label, having learnt from raw text and a few example words a label.

    Wherever it takes text, that is a path, a `TextFile`, or an iterable of raw strings, token
    lists, `Path`s and `TextFile`s. A string on its own is a path.
    """

    KIND: ClassVar[str] = "tagger"

    def fit(
        self,
        text: Text,
        *,
        prototypes: PrototypeSource | None = None,
        extra_text: Text | None = None,
    ) -> Self:
        """Learns from `text`, which is read once.

        `prototypes` is a path, or a mapping such as `{"NOUN (open)": ["time", "way"]}`. Without it
        the tagger finds `classes` unnamed classes. "mrf" uses `extra_text` only to compare words;
        the default method learns from it as from `text`.
        """
        self.check()
        listed = None if prototypes is None else prototype_format.load(prototypes)
        corpus, sentences = self._read(text, extra_text)
        if listed:
            check_prototypes(listed, corpus, self._tokenizer.words)
        evidence = Evidence.of(listed, corpus) if listed else Evidence.none(self.classes)
        if len(corpus.ids) < _LITTLE_TEXT:
            warn(f"the text has only {len(corpus.ids):,} tokens. Expect little below 20,000.")
        # Each method imports parts of SciPy that the other, and tagging alone, need not wait for.
        if self.method == "mrf":
            from fewform.tag import mrf

            with single_threaded_blas():
                self.model_ = mrf.train(corpus, sentences, evidence, self)
        else:
            from fewform.tag import spread

            with single_threaded_blas():
                self.model_ = spread.train(corpus, evidence, self)
        return self

    @property
    def labels_(self) -> list[str]:
        return list(self._model.labels)

    def predict(self, text: Text) -> list[list[str]]:
        """A list of labels for each token list, each raw string and each sentence of a file."""
        model, tokenizer = self._model, self._tokenizer
        sequences: list[Sequence[str]] = []
        sizes: list[int] = []
        for item in items_of(text):
            if type(item) is list:
                found = [item]
            else:
                found = [sentence.words for sentence in sentences_in(item, tokenizer)]
            sequences += found
            sizes += [sum(map(len, found))] if isinstance(item, str) else map(len, found)
        parts = list(batches(sequences, _TOKENS_IN_A_BATCH))
        labels: list[str] = []
        for found_labels, _ in ordered_map(model.decode, parts, self.workers if parts[1:] else 1):
            labels += found_labels
        return [labels[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]

    def tag(self, text: Text) -> Iterator[Sentence]:
        """Yields each sentence with its labels, confidences and offsets, reading as it goes."""
        return chain.from_iterable(self.tag_batches(text))

    def tag_batches(self, text: Text) -> Iterator[list[Sentence]]:
        """As `tag`, many sentences at a time. A batch ends early if standard input is idle."""
        model, tokenizer = self._model, self._tokenizer

        def annotate(batch: list[Sentence]) -> list[Sentence]:
            labels, found_confidences = model.decode([sentence.words for sentence in batch])
            confidences, end = found_confidences.tolist(), 0
            for sentence in batch:
                start, end = end, end + len(sentence.words)
                sentence.labels, sentence.confidences = labels[start:end], confidences[start:end]
            return batch

        is_live = False

        def note(item: Item) -> Iterable[Sentence]:
            nonlocal is_live
            is_live = isinstance(item, TextFile) and item.path == STANDARD_INPUT
            return sentences_in(item, tokenizer)

        sentences = chain.from_iterable(map(note, items_of(text)))
        return map(
            annotate, batches(sentences, _TOKENS_IN_A_BATCH, lambda: is_live and input_is_idle())
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one file, which `fewform.load` opens. A failure leaves an older file as it was."""
        self.check()
        values, arrays = self._model.to_stored()
        values["settings"] = self.stored_settings()
        store.write(path, store.Stored(self.KIND, values, arrays))

    @classmethod
    def from_stored(cls, stored: store.Stored) -> Self:
        tagger = cls(**stored.values["settings"])
        tagger.check()
        tagger.model_ = TagModel.from_stored(stored)
        return tagger

    @property
    def _model(self) -> TagModel:
        if not hasattr(self, "model_"):
            raise AttributeError("this Tagger is not fitted. Call fit, or use fewform.load.")
        return self.model_

    @property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self.unit, self.word_characters)

    def _read(self, text: Text, extra_text: Text | None) -> tuple[Corpus, int]:
        """Both texts as one corpus, and how many of its sentences come from the first."""
        sentences = 0

        def counted(advance: progress.Advance) -> Iterator[list[str]]:
            nonlocal sentences
            for batch in batches(read(text, self._tokenizer), _TOKENS_IN_A_BATCH):
                words = [sentence.words for sentence in batch if sentence.words]
                sentences += len(words)
                advance(sum(map(len, words)))
                yield from words
            if not sentences:
                raise InputError(
                    "holds no words. Give some text to learn from.", describe(text, "the text")
                )
            if extra_text is not None:
                yield from (sentence.words for sentence in read(extra_text, self._tokenizer))

        with progress.step("Reading tokens") as advance:
            return Corpus.of(counted(advance)), sentences
