"""The bilingual tagger that users see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fewform.bilingual.pairs import Side, items_in, read_links, read_sides
from fewform.bilingual.projection import Labelled, Ties, jointly, renamed, votes_for
from fewform.bilingual.settings import BilingualSettings
from fewform.data.corpus import Corpus
from fewform.data.knowledge import Knowledge, Votes
from fewform.data.privacy import kept_form
from fewform.data.prototypes import MAX_LABELS, checked_label
from fewform.data.sentence import Sentence, label_sentences
from fewform.errors import InputError
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource
from fewform.formats.evidence import Labelled as LabelledSentences
from fewform.formats.links import LinkSource
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text
from fewform.model.base import token_accuracy
from fewform.model.inputs import needs_labelled, read_corpus, replaced
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.base import BaseTagger
from fewform.tag.checks import check_knowledge
from fewform.tag.evidence import Evidence
from fewform.tag.tagger import Tagger

_CLASSES = Tagger().classes


@dataclass(kw_only=True, eq=False, repr=False)
class BilingualTagger(BilingualSettings, BaseTagger):
    """A tagger that learns from a text's translations, and then needs none."""

    KIND: ClassVar[str] = "bilingual"

    def fit(
        self,
        source: Text,
        target: Text,
        *,
        links: LinkSource | None = None,
        prototypes: PrototypeSource | None = None,
        source_dictionary: DictionarySource | None = None,
        target_dictionary: DictionarySource | None = None,
        more_sources: Sequence[tuple[Text, LinkSource | None]] = (),
        extra_text: Text | None = None,
        executor: Executor | None = None,
    ) -> Self:
        """Learns to tag the language of `target`, whose sentences translate those of `source`.

        The source is tagged, as a file or as lists of (word, tag), or else has a dictionary.
        `more_sources` are further tagged translations, each with its links or None. `extra_text`
        is more text in the target's language.
        """
        from fewform.bilingual.aligner import links_between

        self.check_for_training()
        if extra_text and self.method == "mrf":
            raise InputError("mrf learns from pairs alone. Leave out --text, or --method.")
        given = [(source, links), *more_sources]
        by_spaces = any(own is not None for _, own in given)
        knowledge = evidence_format.load(prototypes, None, target_dictionary)[0]
        texts = [text for text, _ in given]
        texts.append(self._learn_splitting(list(items_in(target, by_spaces)), knowledge))
        *sides, own = read_sides(texts, self.word_characters, by_spaces, self.orthography_)
        for side in (*sides, own):
            if not len(side.corpus.ids):
                raise InputError("holds no words. Give some text to learn from.", side.name)
        theirs = evidence_format.load(None, None, source_dictionary)[0]
        if theirs.dictionary and more_sources:
            raise InputError("a source dictionary fits one source. Give several only with tags.")
        tagged = [] if theirs.dictionary else list(map(_tags_of, sides))
        ties = []
        with single_threaded_blas(), using(executor):
            for side, (_, supplied) in zip(sides, given, strict=True):
                if supplied is None:
                    found = links_between(side, own, self.workers, "sure")
                else:
                    found = read_links(supplied, side, own)
                if not len(found.pairs):
                    raise InputError(
                        "has no word linked to the target. Check the pairs.", side.name
                    )
                ties.append(Ties.of(found if self.crossing else found.uncrossed(), side, own))
            # The aligner links numbers and addresses by their spelling, so masking waits until now.
            *sides, own = (replace(side, corpus=side.corpus.masked()) for side in (*sides, own))
            tagged = [replace(one, side=side) for one, side in zip(tagged, sides, strict=False)]
            self.source_tagger_: Tagger | None = None
            if self.method == "mrf":
                self._fit_paper(sides[0], own, tagged, ties, knowledge, theirs)
            else:
                self._project(sides[0], own, tagged, ties, knowledge, theirs, extra_text)
        return self

    def relearn(
        self,
        source: Text | None = None,
        target: Text | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: LabelledSentences | None = None,
        dictionary: DictionarySource | None = None,
        **parallel: Any,
    ) -> Self:
        """Learns again. The model's own pairs and evidence stand in for each that is not given.

        `dictionary` is the target's. With pairs, `parallel` has any other arguments of `fit`.
        """
        if source is None or target is None:
            if source is not None or target is not None or any(parallel.values()):
                raise InputError("give both --source and --target, or no parallel text at all.")
            return super().relearn(prototypes=prototypes, labeled=labeled, dictionary=dictionary)
        knowledge, labelled = replaced(self.knowledge_, prototypes, labeled, dictionary)
        if knowledge.tallies.words and not labelled:
            raise needs_labelled("what they taught belongs to the old text")
        if labelled and self.method == "mrf":
            raise InputError("labelled sentences need the default method. Leave out --method.")
        kept: dict[str, Any] = {
            "prototypes": knowledge.prototypes,
            "target_dictionary": knowledge.dictionary,
        }
        self.fit(source, target, **(kept | parallel))
        return super().relearn(labeled=labelled) if labelled else self

    def _project(
        self,
        source: Side,
        target: Side,
        tagged: list[Labelled],
        ties: list[Ties],
        knowledge: Knowledge,
        theirs: Knowledge,
        extra_text: Text | None,
    ) -> None:
        corpus = target.corpus
        if extra_text:
            corpus = read_corpus(target.sentences, self.tokenizer, extra_text=extra_text)[0]
            # What is masked in the pairs is masked in the rest, so that their words stay the same.
            corpus = corpus.respelt(kept_form(word, target.corpus.index) for word in corpus.words)
        if tagged:
            votes = votes_for(target, list(zip(tagged, ties, strict=True)))
            _learn_from(self, corpus, replace(knowledge, votes=votes))
        else:
            # Each side learns from its dictionary, and again with the other's first guesses.
            other = self.source_tagger_ = self._partner()
            _learn_from(other, source.corpus, theirs)
            _learn_from(self, corpus, knowledge)
            guesses = Labelled.guessed(source, other.fitted), Labelled.guessed(target, self.fitted)
            for model, (one, two), tie in (
                (self, guesses, ties[0]),
                (other, guesses[::-1], ties[0].reversed()),
            ):
                voters = renamed(one, two, tie) if model.knowledge_.labels() else one
                votes = votes_for(two.side, [(voters, tie)])
                model._relearn(replace(model.knowledge_, votes=votes))
        self._text: Any = source, target, tagged, ties

    def _fit_paper(
        self,
        source: Side,
        target: Side,
        tagged: list[Labelled],
        ties: list[Ties],
        knowledge: Knowledge,
        theirs: Knowledge,
    ) -> None:
        from fewform.bilingual.paper import mrf
        from fewform.bilingual.paper.field import Part
        from fewform.tag.state import TrainingState

        if tagged or not knowledge.labels():
            labels = sorted({label for one in tagged for label in one.labels} or theirs.labels())
            knowledge = replace(knowledge, votes=Votes(labels=labels, link_rates=[1] * len(labels)))
        check_knowledge(knowledge, target.corpus, self.tokenizer.words)
        parts = list(map(Part.tagged, tagged))
        parts = parts or [Part.untagged(source, Evidence.of(theirs, source.corpus))]
        parts.append(Part.untagged(target, Evidence.of(knowledge, target.corpus)))
        (source_model, source_tags), *_, (model, tags) = mrf.train(parts, ties, self)
        assert model
        self.model_, self._source, self._text = (
            model,
            TrainingState(knowledge),
            [source_tags, tags],
        )
        if source_model:
            other = self.source_tagger_ = self._partner().set_params(method="mrf")
            other.model_, other._source = source_model, TrainingState(theirs)

    def _partner(self) -> Tagger:
        return Tagger(word_characters=self.word_characters, seed=self.seed, workers=self.workers)

    def parallel_tags(self) -> tuple[list[Sentence], list[Sentence]]:
        """The first source's sentences and the target's, with the tags inferred together."""
        if not hasattr(self, "_text"):
            raise InputError("a saved or copied model holds no sentences. Call this after fit.")
        if isinstance(self._text, tuple):
            source, target, tagged, ties = self._text
            with single_threaded_blas():
                if other := self.source_tagger_:
                    ours = [(Labelled.guessed(target, self.fitted), ties[0].reversed())]
                    alone = Labelled.guessed(source, other.fitted)
                    first, tagged = jointly(source, other.fitted, ours), [alone]
                else:
                    first = tagged[0]
                own = jointly(target, self.fitted, list(zip(tagged, ties, strict=True)))
            self._text = [first, own]
        return _sentences(self._text[0]), _sentences(self._text[1])

    def score(self, source: Text | None, target: Text | None = None) -> float:
        """Token accuracy on a tagged text in the model's language, as `predict` tags it.

        Two texts are pairs, as `fit` takes them, and the tagged one is `target`.
        """
        tagged = source if target is None else target
        if tagged is None:
            raise InputError("score needs a tagged text.")
        if source is not None and target is not None:
            sides = read_sides([source, target], self.word_characters, False, self.orthography_)
            tagged = sides[1].sentences
        return token_accuracy(self, tagged, None)

    def _space_settings(self) -> str:
        return f" {self.seed} {_CLASSES}" if self.method == "projection" else self.method


def _learn_from(model: BaseTagger, corpus: Corpus, knowledge: Knowledge) -> None:
    check_knowledge(knowledge, corpus, model.tokenizer.words)
    space, origin = model._space_of(corpus, _CLASSES)
    model._learn(knowledge, space, origin)


def _tags_of(side: Side) -> Labelled:
    labels = {label for sentence in side.sentences for label in sentence.labels or ()} - {"", "_"}
    if not labels:
        message = "has no tags. Give it as TSV or CoNLL-U with tags, or give --source-dictionary."
        raise InputError(message, side.name)
    if len(labels) > MAX_LABELS:
        message = f"more than {MAX_LABELS} tags, the limit. Are the columns swapped?"
        raise InputError(message, side.name)
    found = Labelled.given(side)
    return replace(found, labels=[checked_label(label, side.name) for label in found.labels])


def _sentences(found: Labelled) -> list[Sentence]:
    sentences = list(map(replace, found.side.sentences))
    labels = np.array(found.labels, object)[found.chances.argmax(axis=1)].tolist()
    label_sentences(sentences, labels, found.chances.max(axis=1).astype(float).clip(0, 1).round(4))
    return sentences
