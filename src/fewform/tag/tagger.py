"""The tagger that users see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from fewform.errors import warn
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.lines import FilePath
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text
from fewform.model.base import token_accuracy
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.base import BaseTagger
from fewform.tag.checks import check_knowledge
from fewform.tag.evidence import Evidence
from fewform.tag.settings import TaggerSettings

_LITTLE_TEXT = 2000


@dataclass(kw_only=True, eq=False)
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
        self.check()
        labeled = evidence_format.paired(text, y, labeled)
        knowledge, labelled = evidence_format.load(prototypes, labeled, dictionary)
        with using(executor):
            first = labelled if self.method == "mrf" else []
            corpus, sentences = self.read_corpus(text, first, extra_text)
            if len(corpus.ids) < _LITTLE_TEXT:
                warn(f"the text has only {len(corpus.ids):,} tokens. Expect little below 20,000.")
            pretrained = self.read_pretrained(corpus, vectors, encoder, self.method == "spread")
            if self.method == "spread":
                return self._learn_from(corpus, knowledge, self.classes, pretrained)

        from fewform.tag import hmm
        from fewform.tag.paper import mrf
        from fewform.tag.state import TrainingState

        check_knowledge(knowledge, corpus, self.tokenizer.words)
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
