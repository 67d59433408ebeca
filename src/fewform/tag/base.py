"""What a trained tagger does, however it was trained."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, ClassVar, Self

from fewform.data.advice import Doubt, Explanation, Suggestion
from fewform.data.arrays import Floats, Longs
from fewform.data.bulk import without_collection
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.data.prototypes import Prototypes
from fewform.data.sentence import Sentence, label_sentences
from fewform.errors import InputError
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, token_lists, tokens_of
from fewform.model import store
from fewform.model.base import Content, Refinable
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.tag.checks import check_knowledge
from fewform.tag.model import TagModel

if TYPE_CHECKING:
    from fewform.tag.state import TrainingState

_SENTENCES_IN_A_BATCH = 1000


@dataclass(kw_only=True, eq=False)
class BaseTagger(Refinable[TagModel]):
    LAYER: ClassVar[str] = "tags"

    def relearn(
        self,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        dictionary: DictionarySource | None = None,
    ) -> Self:
        """Gives what `fit` would give on the same text with this evidence, without reading it."""
        knowledge = evidence_format.load(prototypes, labeled, dictionary)[0]
        return self.relearn_from(replace(knowledge, votes=self.knowledge_.votes))

    def relearn_from(self, knowledge: Knowledge) -> Self:
        """As `relearn`, from evidence that is already read."""
        self.check()
        state = self.state_
        lexicon = state.needed_space("relearning without the text").lexicon
        if not state.origin.endswith(self._space_settings()):
            raise InputError(
                "another method, seed or number of classes needs the text. Give it too."
            )
        check_knowledge(knowledge, lexicon, self.tokenizer.words)
        return self._learn(replace(state, knowledge=knowledge, workers=self.workers))

    @abstractmethod
    def _space_settings(self) -> str:
        """What a word space depends on besides its text. Nothing ends so if the method has none."""

    def _learn_from(
        self, corpus: Corpus, knowledge: Knowledge, classes: int, pretrained: Floats | None = None
    ) -> Self:
        """By the default method. A word space of the same text and settings is reused."""
        # Training imports parts of SciPy that tagging alone need not wait for.
        from fewform.tag.state import TrainingState
        from fewform.words.space import WordSpace

        check_knowledge(knowledge, corpus, self.tokenizer.words)
        origin = corpus.fingerprint() + self._space_settings()
        is_same = hasattr(self, "model_") and self.state_.origin == origin
        with single_threaded_blas():
            space = self.state_.space if is_same else None
            space = space or WordSpace.of(corpus, self.seed, self.workers, classes)
        return self._learn(
            TrainingState(knowledge, space.with_pretrained(pretrained), origin, self.workers)
        )

    def _learn(self, state: "TrainingState") -> Self:
        from fewform.tag.tokens import token_model

        assert state.space
        with single_threaded_blas():
            is_voted = state.spread.unvoted is not None
            self.model_ = token_model(state.space, state.evidence, state.spread.scores, is_voted)
        self._source: TrainingState | store.Stored = state
        return self

    def revise(self, prototypes: Prototypes, text: Sequence[Sentence]) -> None:
        self.relearn_from(replace(self.knowledge_, prototypes=prototypes))

    def guesses(self) -> tuple[list[str], Longs, list[str]]:
        state, names = self.state_, self.labels_
        lexicon = state.needed_space("review").lexicon
        scores = state.evidence.constrained(state.spread.scores)[: len(lexicon.words)]
        return lexicon.words, lexicon.counts, [names[k] for k in scores.argmax(axis=1).tolist()]

    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]:
        from fewform.tag.suggest import suggestions

        with single_threaded_blas():
            return suggestions(self.state_, wanted, without)

    def doubts(self) -> list[Doubt]:
        from fewform.tag.suggest import doubts

        return doubts(self.state_)

    def explain(self, sentence: Sequence[str] | Sentence, position: int) -> Explanation:
        """Why the token at `position` in a list of tokens gets its label."""
        from fewform.tag.explain import explain

        return explain(self.fitted, self.state_, tokens_of(sentence), position)

    @property
    def knowledge_(self) -> Knowledge:
        return self.state_.knowledge

    @property
    def state_(self) -> "TrainingState":
        """What the tagger was learnt from. A loaded model unpacks it when it is first needed."""
        from fewform.tag.state import TrainingState

        words = self.fitted.words
        if isinstance(self._source, store.Stored):
            self._source = TrainingState.from_stored(self._source, words, self.workers)
        return self._source

    @property
    def labels_(self) -> list[str]:
        return list(self.fitted.labels)

    def summary(self) -> str:
        kind = (
            "labels"
            if self.knowledge_.labels()
            else "unnamed classes; `fewform suggest` shows them"
        )
        return f"{len(self.fitted.words):,} words, {len(self.labels_)} {kind}"

    def predict(self, text: Text) -> list[list[str]]:
        """A list of labels for each token list, each raw string and each sentence of a file."""
        model, (sequences, sizes) = self.fitted, token_lists(text, self.tokenizer)
        if len(sequences) == len(sizes) == 1:
            return [model.best_labels(sequences)]
        step = _SENTENCES_IN_A_BATCH
        parts = [sequences[first : first + step] for first in range(0, len(sequences), step)]
        found = ordered_map(model.best_labels, parts, self.workers)
        with without_collection():
            labels = list(chain.from_iterable(found))
            return [labels[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]

    def annotate_in_place(self, sentences: list[Sentence]) -> None:
        label_sentences(sentences, *self.fitted.decode([s.words for s in sentences]))

    def _content(self) -> Content:
        values, arrays = self.fitted.to_stored()
        more_values, more_arrays = self.state_.to_stored()
        return values | more_values, arrays | more_arrays

    def _restore(self, stored: store.Stored) -> None:
        self.model_, self._source = TagModel.from_stored(stored), stored
