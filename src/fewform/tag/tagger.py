"""The tagger that users see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.data.sentence import Sentence
from fewform.errors import InputError, warn
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.lines import FilePath
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text
from fewform.model.base import token_accuracy
from fewform.model.inputs import Pretrained, needs_labelled, read_corpus, replaced
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.base import BaseTagger
from fewform.tag.checks import check_knowledge
from fewform.tag.evidence import Evidence
from fewform.tag.settings import TaggerSettings

# With fewer tokens, nearly every word is seen once, and contexts say next to nothing.
_LITTLE_TEXT = 2000


@dataclass(kw_only=True, eq=False, repr=False)
class Tagger(TaggerSettings, BaseTagger):
    """Gives each token a label, having learnt from raw text and a few example words a label."""

    KIND: ClassVar[str] = "tagger"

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
        """Learns from `text`, which is read once, and from any of three kinds of evidence.

        `prototypes` is a path, or a mapping such as `{"NOUN (open)": ["time", "way"]}`. `labeled`
        is a path, or sentences of (word, label) pairs with None for no label. `dictionary` is a
        path, or a mapping from words to the only labels that they may take. With none of them, the
        tagger finds `classes` unnamed classes. "mrf" uses `extra_text` only to compare words.

        `y` has a list of labels for each token list of `text`. `vectors` is a file of word vectors,
        and `encoder` the name or folder of a Hugging Face model.
        """
        self.check_for_training()
        labeled = evidence_format.paired(text, y, labeled)
        knowledge, labelled = evidence_format.load(prototypes, labeled, dictionary)
        with using(executor):
            return self._fit(text, extra_text, knowledge, labelled, Pretrained(vectors, encoder))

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
        """As `fit`, but the model's own text and evidence stand in for each that is not given."""
        space = self.state_.space
        pretrained = Pretrained(vectors, encoder, space.pretrained if space else None)
        if text is None:
            if extra_text or pretrained.is_new:
                raise InputError("--text, --vectors and --encoder need TEXT too.")
            return super().relearn(prototypes=prototypes, labeled=labeled, dictionary=dictionary)
        self.check_for_training()
        knowledge, labelled = replaced(self.knowledge_, prototypes, labeled, dictionary)
        with using(executor):
            return self._fit(text, extra_text, knowledge, labelled, pretrained)

    def _fit(
        self,
        text: Text,
        extra_text: Text | None,
        knowledge: Knowledge,
        labelled: list[Sentence],
        pretrained: Pretrained,
    ) -> Self:
        """`knowledge` has the model's own counts of labelled sentences, unless some are given."""
        is_mrf, keeps = self.method == "mrf", bool(knowledge.tallies.words) and not labelled
        if is_mrf and keeps:
            raise needs_labelled("mrf learns from the sentences themselves")
        if is_mrf and extra_text and not (self.similarity and knowledge.labels()):
            raise InputError("mrf uses --text only for similarity to prototypes. Leave it out.")
        first, text = labelled if is_mrf else [], self._learn_splitting(text, knowledge)
        corpus, sentences = read_corpus(text, self.tokenizer, first, extra_text)
        if len(corpus.ids) < _LITTLE_TEXT:
            warn(f"the text has only {len(corpus.ids):,} tokens. Expect little below 20,000.")
        check_knowledge(knowledge, corpus, self.tokenizer.words)
        corpus = corpus.masked()
        if self.method != "spread":
            pretrained.check_unused()
            return self._fit_by_likelihood(corpus, sentences, knowledge, labelled)
        vectors = pretrained.for_words_of(corpus, self.seed)
        space, origin = self._space_of(corpus, self.classes)
        if keeps and self.fitted.crf and (origin != self.state_.origin or pretrained.is_new):
            raise needs_labelled("what they taught belongs to the old text, seed and vectors")
        return self._learn(knowledge, space.with_pretrained(vectors), origin, labelled, keeps)

    def _fit_by_likelihood(
        self, corpus: Corpus, sentences: int, knowledge: Knowledge, labelled: list[Sentence]
    ) -> Self:
        from fewform.tag import hmm
        from fewform.tag.paper import mrf
        from fewform.tag.state import TrainingState

        knowledge = knowledge.masked(corpus.index)
        evidence = Evidence.of(knowledge, corpus, self.classes)
        given = [label for sentence in labelled for label in sentence.labels or ()]
        with single_threaded_blas():
            if self.method == "mrf":
                self.model_ = mrf.train(corpus, sentences, evidence, given, self)
            else:
                self.model_ = hmm.train(corpus, evidence, self)
        self._source = TrainingState(knowledge)
        return self

    def score(self, text: Text, y: Iterable[Sequence[str]] | None = None) -> float:
        """Token accuracy, against `y` or the labels that `text` has."""
        return token_accuracy(self, text, y)

    def _space_settings(self) -> str:
        return f" {self.seed} {self.classes}" if self.method == "spread" else self.method
