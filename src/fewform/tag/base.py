"""What a trained tagger does, however it was trained."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, ClassVar, Self

from fewform.data.advice import Doubt, Explanation, Suggestion
from fewform.data.bulk import without_collection
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge
from fewform.data.sentence import Sentence, label_sentences
from fewform.errors import InputError
from fewform.formats.evidence import DictionarySource, Labelled
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, token_lists, tokens_of
from fewform.model import store
from fewform.model.base import Content, Refinable
from fewform.model.inputs import replaced
from fewform.runtime.parallel import ordered_map, single_threaded_blas
from fewform.tag.checks import check_knowledge
from fewform.tag.model import TagModel

if TYPE_CHECKING:
    from fewform.tag.state import TrainingState
    from fewform.words.space import WordSpace

_SENTENCES_IN_A_BATCH = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class BaseTagger(Refinable[TagModel]):
    LAYER: ClassVar[str] = "tags"

    def relearn(
        self,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: Labelled | None = None,
        dictionary: DictionarySource | None = None,
    ) -> Self:
        """Learns again without the text. Evidence that is given replaces the model's own."""
        self.check_for_training()
        old = self.knowledge_
        knowledge, labelled = replaced(old, prototypes, labeled, dictionary)
        return self._relearn(replace(knowledge, votes=old.votes), labelled, labeled is None)

    def _relearn(
        self, knowledge: Knowledge, labelled: Sequence[Sentence] = (), keeps_crf: bool = False
    ) -> Self:
        state = self.state_
        space = state.needed_space("relearning without the text")
        if not state.origin.endswith(self._space_settings()):
            raise InputError(
                "another method, seed or number of classes needs the text. Give it too."
            )
        check_knowledge(knowledge, space.lexicon, self.tokenizer.words)
        return self._learn(knowledge, space, state.origin, labelled, keeps_crf)

    @abstractmethod
    def _space_settings(self) -> str:
        """What a word space depends on besides its text. Nothing ends so if the method has none."""

    def _space_of(self, corpus: Corpus, classes: int) -> tuple["WordSpace", str]:
        """With its origin. The model's own is reused if the text and the settings are the same."""
        # Training imports parts of SciPy that tagging alone need not wait for.
        from fewform.words.space import WordSpace

        origin = corpus.fingerprint() + self._space_settings()
        if hasattr(self, "model_") and self.state_.origin == origin and self.state_.space:
            return self.state_.space, origin
        with single_threaded_blas():
            return WordSpace.of(corpus, self.seed, self.workers, classes), origin

    def _learn(
        self,
        knowledge: Knowledge,
        space: "WordSpace",
        origin: str,
        labelled: Sequence[Sentence] = (),
        keeps_crf: bool = False,
    ) -> Self:
        """By the default method. `knowledge` has counted `labelled`, or what taught the CRF."""
        from fewform.tag import supervised
        from fewform.tag.state import TrainingState
        from fewform.tag.tokens import token_model

        keeps_crf = keeps_crf and self.fitted.crf is not None
        rarest = supervised.rarest_example(knowledge.tallies) if labelled or keeps_crf else 1
        knowledge = knowledge.masked(space.lexicon.index)
        state = TrainingState(knowledge, space, origin, self.workers, rarest)
        with single_threaded_blas():
            if labelled:
                self.model_ = supervised.learnt(state, labelled, self.seed)
            elif keeps_crf:
                self.model_ = supervised.carried_over(state, self.fitted)
            else:
                self.model_ = token_model(state)
        self._source: TrainingState | store.Stored = state
        return self

    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]:
        from fewform.tag.suggest import suggestions

        with single_threaded_blas():
            return suggestions(self.fitted, self.state_, wanted, without)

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
        if crf := self.model_.crf:
            store.require(len(crf.weights.dense) == stored.arrays["space/views"].shape[-1])
