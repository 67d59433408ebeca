"""The bilingual tagger that users see."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from fewform.bilingual.pairs import Side, read_links, read_sides
from fewform.bilingual.projection import Labelled, Ties, jointly, renamed, votes_for
from fewform.bilingual.settings import BilingualSettings
from fewform.data.knowledge import Knowledge, Votes
from fewform.data.prototypes import MAX_LABELS, checked_label
from fewform.data.sentence import Sentence, label_sentences
from fewform.errors import InputError
from fewform.formats import evidence as evidence_format
from fewform.formats.evidence import DictionarySource
from fewform.formats.links import LinkSource
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text
from fewform.model.base import token_accuracy
from fewform.runtime.parallel import single_threaded_blas
from fewform.runtime.remote import Executor, using
from fewform.tag.base import BaseTagger
from fewform.tag.checks import check_knowledge
from fewform.tag.evidence import Evidence
from fewform.tag.tagger import Tagger

_CLASSES = Tagger().classes


@dataclass(kw_only=True, eq=False)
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

        self.check()
        given = [(source, links), *more_sources]
        by_spaces = any(own is not None for _, own in given)
        *sides, own = read_sides([*(t for t, _ in given), target], self.word_characters, by_spaces)
        for side in (*sides, own):
            if not len(side.corpus.ids):
                raise InputError("holds no words. Give some text to learn from.", side.name)
        knowledge = evidence_format.load(prototypes, None, target_dictionary)[0]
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
            self.source_tagger_: Tagger | None = None
            if self.method == "mrf":
                self._fit_paper(sides[0], own, tagged, ties, knowledge, theirs)
            else:
                self._project(sides[0], own, tagged, ties, knowledge, theirs, extra_text)
        return self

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
            corpus = self.read_corpus(target.sentences, extra_text=extra_text)[0]
        if tagged:
            knowledge = replace(
                knowledge, votes=votes_for(target, list(zip(tagged, ties, strict=True)))
            )
            self._learn_from(corpus, knowledge, _CLASSES)
        else:
            # Each side learns from its dictionary, and again with the other's first guesses.
            other = self.source_tagger_ = self._partner()
            other._learn_from(source.corpus, theirs, _CLASSES)
            self._learn_from(corpus, knowledge, _CLASSES)
            guesses = Labelled.guessed(source, other.fitted), Labelled.guessed(target, self.fitted)
            for model, (one, two), tie in (
                (self, guesses, ties[0]),
                (other, guesses[::-1], ties[0].reversed()),
            ):
                voters = renamed(one, two, tie) if model.knowledge_.labels() else one
                votes = votes_for(two.side, [(voters, tie)])
                model.relearn_from(replace(model.knowledge_, votes=votes))
        self._parallel: Any = source, target, tagged, ties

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
        from fewform.tag.state import TrainingState

        if tagged or not knowledge.labels():
            labels = sorted({label for one in tagged for label in one.labels} or theirs.labels())
            knowledge = replace(knowledge, votes=Votes(labels=labels, link_rates=[1] * len(labels)))
        check_knowledge(knowledge, target.corpus, self.tokenizer.words)
        parts = list(map(mrf.Part.tagged, tagged))
        parts = parts or [mrf.Part.untagged(source, Evidence.of(theirs, source.corpus))]
        parts.append(mrf.Part.untagged(target, Evidence.of(knowledge, target.corpus)))
        (source_model, source_tags), *_, (model, tags) = mrf.train(parts, ties, self)
        assert model
        self.model_, self._source, self._parallel = (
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
        if not hasattr(self, "_parallel"):
            raise InputError("a loaded model holds no sentences. Call this after fit.")
        if isinstance(self._parallel, tuple):
            source, target, tagged, ties = self._parallel
            with single_threaded_blas():
                if other := self.source_tagger_:
                    ours = [(Labelled.guessed(target, self.fitted), ties[0].reversed())]
                    alone = Labelled.guessed(source, other.fitted)
                    first, tagged = jointly(source, other.fitted, ours), [alone]
                else:
                    first = tagged[0]
                own = jointly(target, self.fitted, list(zip(tagged, ties, strict=True)))
            self._parallel = [first, own]
        return _sentences(self._parallel[0]), _sentences(self._parallel[1])

    def score(self, source: Text, target: Text) -> float:
        """Token accuracy on a tagged `target`. Its translation is not looked at."""
        return token_accuracy(self, target, None)

    def _space_settings(self) -> str:
        return f" {self.seed} {_CLASSES}" if self.method == "projection" else self.method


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
