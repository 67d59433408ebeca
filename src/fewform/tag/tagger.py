"""The tagger that users see."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, Self

from fewform import progress, store
from fewform.data.contexts import contexts_of
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.data.sentence import Sentence, batches
from fewform.errors import InputError, warn
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.lines import STANDARD_INPUT, input_is_idle
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Item, Text, TextFile, describe, items_of, read, sentences_in
from fewform.learn.parallel import ordered_map, single_threaded_blas
from fewform.tag.checks import check_knowledge
from fewform.tag.evidence import Evidence
from fewform.tag.model import TagModel
from fewform.tag.settings import TaggerSettings
from fewform.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from fewform.tag.basis import Basis
    from fewform.tag.explain import Explanation
    from fewform.tag.suggest import Doubt, Suggestion

_EXAMPLES = 3
_TOKENS_IN_A_BATCH = 20_000
_SENTENCES_IN_A_BATCH = 1000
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
        labeled: Labelled | None = None,
        dictionary: DictionarySource | None = None,
        extra_text: Text | None = None,
    ) -> Self:
        """Learns from `text`, which is read once, and from any of three kinds of evidence.

        `prototypes` is a path, or a mapping such as `{"NOUN (open)": ["time", "way"]}`. `labeled`
        is a path, or sentences of (word, label) pairs with None for no label. `dictionary` is a
        path, or a mapping from words to the only labels that they may take. With none of them, the
        tagger finds `classes` unnamed classes. "mrf" uses `extra_text` only to compare words.
        """
        # Training imports parts of SciPy that tagging alone need not wait for.
        from fewform.learn.space import WordSpace
        from fewform.tag.basis import Basis

        self.check()
        knowledge, labelled = evidence_format.load(prototypes, labeled, dictionary)
        corpus, sentences = self._read(labelled if self.method == "mrf" else [], text, extra_text)
        check_knowledge(knowledge, corpus, self.tokenizer.words)
        if len(corpus.ids) < _LITTLE_TEXT:
            warn(f"the text has only {len(corpus.ids):,} tokens. Expect little below 20,000.")
        if self.method == "mrf":
            from fewform.tag import mrf

            evidence = Evidence.of(knowledge, corpus, self.classes)
            given = [label for sentence in labelled for label in sentence.labels or ()]
            with single_threaded_blas():
                self.model_ = mrf.train(corpus, sentences, evidence, given, self)
            self._source: Basis | store.Stored = Basis(knowledge)
            return self
        origin = f"{corpus.fingerprint()} {self.seed} {self.classes}"
        space = (
            self.basis_.space if hasattr(self, "model_") and self.basis_.origin == origin else None
        )
        with single_threaded_blas():
            space = space or WordSpace.of(corpus, self.seed, self.workers, self.classes)
        return self._learn(Basis(knowledge, space, origin, self.workers))

    def relearn(
        self,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        dictionary: DictionarySource | None = None,
    ) -> Self:
        """Gives what `fit` would give on the same text with this evidence, without reading it."""
        return self.relearn_from(evidence_format.load(prototypes, labeled, dictionary)[0])

    def relearn_from(self, knowledge: Knowledge) -> Self:
        """As `relearn`, from evidence that is already read."""
        self.check()
        basis = self.basis_
        lexicon = basis.needed_space("relearning without the text").lexicon
        if self.method == "mrf" or not basis.origin.endswith(f" {self.seed} {self.classes}"):
            raise InputError(
                "another method, seed or number of classes needs the text. Give it too."
            )
        check_knowledge(knowledge, lexicon, self.tokenizer.words)
        return self._learn(replace(basis, knowledge=knowledge, workers=self.workers))

    def _learn(self, basis: "Basis") -> Self:
        from fewform.tag.tokens import token_model

        assert basis.space
        with single_threaded_blas():
            self.model_ = token_model(basis.space, basis.evidence, basis.spread.scores)
        self._source = basis
        return self

    def suggest(
        self, n: int = 25, text: Text | None = None, without: Iterable[str] = ()
    ) -> list["Suggestion"]:
        """Up to `n` words whose labels would help most, with examples from `text` if given."""
        from fewform.tag.suggest import suggestions

        with single_threaded_blas():
            found = suggestions(self.basis_, max(n, 0), frozenset(without))
        if text is not None:
            words = [suggestion.word for suggestion in found]
            contexts = contexts_of(read(text, self.tokenizer), words, _EXAMPLES)
            for suggestion in found:
                suggestion.examples = contexts[suggestion.word]
        return found

    def doubts(self) -> list["Doubt"]:
        """The prototypes that look as if they belonged under another label."""
        from fewform.tag.suggest import doubts

        return doubts(self.basis_)

    def explain(self, sentence: Sequence[str] | Sentence, position: int) -> "Explanation":
        """Why the token at `position` in a list of tokens gets its label."""
        from fewform.tag.explain import explain

        if isinstance(sentence, str):
            raise InputError("expected a list of tokens, or a sentence that `tag` gave.")
        words = sentence.words if isinstance(sentence, Sentence) else sentence
        return explain(self._model, self.basis_, words, position)

    @property
    def basis_(self) -> "Basis":
        """What the tagger was learnt from. A loaded model unpacks it when it is first needed."""
        from fewform.tag.basis import Basis

        words = self._model.words
        if isinstance(self._source, store.Stored):
            self._source = Basis.from_stored(self._source, words, self.workers)
        return self._source

    @property
    def labels_(self) -> list[str]:
        return list(self._model.labels)

    def predict(self, text: Text) -> list[list[str]]:
        """A list of labels for each token list, each raw string and each sentence of a file."""
        model, tokenizer = self._model, self.tokenizer
        sequences: list[Any] = list(items_of(text))
        if set(map(type, sequences)) == {list}:
            sizes = list(map(len, sequences))
        else:
            items, sequences, sizes = sequences, [], []
            for item in items:
                found = [sentence.words for sentence in sentences_in(item, tokenizer)]
                sequences += found
                sizes += [sum(map(len, found))] if isinstance(item, str) else map(len, found)
        step = _SENTENCES_IN_A_BATCH
        parts = [sequences[first : first + step] for first in range(0, len(sequences), step)]
        labels: list[str] = []
        for found_labels, _ in ordered_map(model.decode, parts, self.workers if parts[1:] else 1):
            labels += found_labels
        return [labels[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]

    def tag(self, text: Text) -> Iterator[Sentence]:
        """Yields each sentence with its labels, confidences and offsets, reading as it goes."""
        return chain.from_iterable(self.tag_batches(text))

    def tag_batches(self, text: Text) -> Iterator[list[Sentence]]:
        """As `tag`, many sentences at a time. A batch ends early if standard input is idle."""
        model, tokenizer = self._model, self.tokenizer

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
        more_values, more_arrays = self.basis_.to_stored()
        values |= more_values | {"settings": self.stored_settings()}
        store.write(path, store.Stored(self.KIND, values, arrays | more_arrays))

    @classmethod
    def from_stored(cls, stored: store.Stored) -> Self:
        tagger = cls(**stored.values["settings"])
        tagger.check()
        tagger.model_, tagger._source = TagModel.from_stored(stored), stored
        return tagger

    @property
    def _model(self) -> TagModel:
        if not hasattr(self, "model_"):
            raise AttributeError("this Tagger is not fitted. Call fit, or use fewform.load.")
        return self.model_

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.unit, self.word_characters)

    def _read(
        self, first: list[Sentence], text: Text, extra_text: Text | None
    ) -> tuple[Corpus, int]:
        """All three as one corpus, and how many of its sentences come before the extra text."""
        sentences = 0

        def counted(advance: progress.Advance) -> Iterator[list[str]]:
            nonlocal sentences
            yield from (sentence.words for sentence in first)
            for batch in batches(read(text, self.tokenizer), _TOKENS_IN_A_BATCH):
                words = [sentence.words for sentence in batch if sentence.words]
                sentences += len(words)
                advance(sum(map(len, words)))
                yield from words
            if not sentences:
                raise InputError(
                    "holds no words. Give some text to learn from.", describe(text, "the text")
                )
            if extra_text is not None:
                yield from (sentence.words for sentence in read(extra_text, self.tokenizer))

        with progress.step("Reading tokens") as advance:
            return Corpus.of(counted(advance)), len(first) + sentences
