"""The segmenter that users see."""

import os
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, ClassVar, Self

import numpy as np
import regex

from fewform.data.advice import Suggestion
from fewform.data.forms import folded
from fewform.data.knowledge import Knowledge
from fewform.data.morphs import KINDS, Analysis, Cuts, Morph
from fewform.data.privacy import COMMON, is_private
from fewform.data.prototypes import Prototypes
from fewform.data.sentence import Sentence
from fewform.errors import InputError, warn
from fewform.formats import morphs as morph_format
from fewform.formats import prototypes as prototype_format
from fewform.formats.counts import words_in
from fewform.formats.morphs import SegmentedSource
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Item, Text, TextFile, describe, items_of, sentences_in
from fewform.model import store
from fewform.model.base import Content, Refinable
from fewform.runtime.hashing import KeyTable
from fewform.runtime.parallel import single_threaded_blas
from fewform.segment import inventory
from fewform.segment.evidence import Evidence, labelled_cuts
from fewform.segment.letters import Letters, form_of
from fewform.segment.model import SegmentModel, is_word, may_begin, verdicts_of
from fewform.segment.settings import SegmenterSettings
from fewform.segment.student import Student
from fewform.text.learning import with_words
from fewform.text.tokenizer import Tokenizer
from fewform.words.casing import Casing

_SMALL_LIST = 500
_REMEMBERED = 200_000
_NOT_IN_WORDS = regex.compile(r"[\p{L}\p{N}\p{M}\p{Terminal_Punctuation}\p{Ps}\p{Pe}\"“”„«»/]")


@dataclass(kw_only=True, eq=False, repr=False)
class Segmenter(SegmenterSettings, Refinable[SegmentModel]):
    """Splits words into morphs, having learnt from a word list."""

    KIND: ClassVar[str] = "segmenter"
    LAYER: ClassVar[str] = "morphs"

    def fit(
        self,
        text: Text | Mapping[str, int],
        y: Iterable[Sequence[str]] | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: SegmentedSource | None = None,
    ) -> Self:
        """Learns from running text, files of `count word`, a list of words, or their counts.

        `prototypes` lists known morphs, as in `{"suffix": ["ed", "ing"]}`. `labeled` is a path, or
        a mapping such as `{"walked": ["walk", "ed"]}`, or lists of morphs.
        """
        self.check_for_training()
        listed, labelled = _listed(prototypes), _labelled(labeled)
        labelled |= labelled_cuts(morph_format.segmented(() if y is None else y))
        return self._learn(self._read(text), listed, labelled)

    def relearn(
        self,
        text: Text | Mapping[str, int] | None = None,
        *,
        prototypes: PrototypeSource | None = None,
        labeled: SegmentedSource | None = None,
    ) -> Self:
        """As `fit`, but the model's own words and evidence stand in for each that is not given."""
        self.check_for_training()
        pairs = zip(self.fitted.words, self.fitted.counts.tolist(), strict=True)
        listed = self._knowledge.prototypes if prototypes is None else _listed(prototypes or None)
        labelled = self._labelled if labeled is None else _labelled(labeled)
        counts = {word: n for word, n in pairs if n} if text is None else self._read(text)
        return self._learn(counts, listed, labelled)

    def _read(self, text: Text | Mapping[str, int]) -> dict[str, int]:
        # A listed suffix such as 's is a morph and no token, and a list of words is no prose.
        items = self._learn_splitting(
            () if isinstance(text, Mapping) else text, Knowledge(), _prose_in
        )
        counts, self._letters_too = self._count(text if isinstance(text, Mapping) else items)
        if not self.orthography_.starters:
            self._orthography = with_words(self.orthography_, counts)
        if len(counts) < _SMALL_LIST:
            warn(f"the list is small, with {len(counts):,} words. Expect little below 2,000.")
        return counts

    def _count(self, text: Text | Mapping[str, int]) -> tuple[dict[str, int], str]:
        """Each form's count, and the punctuation in listed words, which raw text should keep."""
        listed, running = Counter(text if isinstance(text, Mapping) else ()), Counter[str]()
        for item in () if isinstance(text, Mapping) else items_of(text):
            counted, sentences = words_in(item, self._splitter)
            for word, count in counted:
                listed[word] += count
            running.update(chain.from_iterable(sentence.words for sentence in sentences))
        counts: dict[str, int] = {}
        casing = Casing([*listed, *running])
        for word, count in chain(listed.items(), running.items()):
            if is_word(word) and "\0" not in word:
                form = word if word.isascii() and word.islower() else form_of(casing.spelt(word))[0]
                counts[form] = min(counts.get(form, 0) + max(count, 1), 2**62)
        counts = {form: n for form, n in counts.items() if n >= COMMON or not is_private(form)}
        if not counts:
            source = "the list" if isinstance(text, Mapping) else describe(text, "the list")
            raise InputError("holds no words. Give running text, or lines of `count word`.", source)
        others = set("".join(word for word in listed if not word.isalpha() and is_word(word)))
        return counts, _NOT_IN_WORDS.sub("", "".join(sorted(others))).strip()

    def _learn(
        self, counts: Mapping[str, int], prototypes: Prototypes, labelled: dict[str, Cuts]
    ) -> Self:
        evidence = Evidence.of(prototypes, labelled)
        words, others = _chosen(counts, evidence.labelled, self.max_words)
        letters, numbers = Letters.of(words), np.array([counts.get(w, 0) for w in words + others])
        chances = np.zeros(0, np.float32)
        with single_threaded_blas():
            if len(letters.gaps.words) and self.method == "loglinear":
                from fewform.segment import paper

                chances = paper.train(words, letters, evidence, self)
            elif len(letters.gaps.words):
                from fewform.segment import training

                chances = training.cut_chances(words, letters, numbers[: len(words)], evidence)
        verdicts = verdicts_of(chances) * may_begin(letters.codes[letters.gaps.places])
        table = KeyTable(Letters.of(words + others).word_keys)
        student = Student.of(letters, table, chances, self.seed)
        self.model_ = SegmentModel(words + others, numbers, letters.by_place(verdicts), student)
        self._settle(prototypes, labelled)
        return self

    def _settle(self, prototypes: Prototypes, labelled: dict[str, Cuts]) -> None:
        self._knowledge, self._labelled = Knowledge(prototypes), labelled
        self._all_evidence = Evidence.of(prototypes, labelled)
        self._remembered: dict[str, Analysis] = {}
        vars(self).pop("_inventory", None)

    def predict(self, words: Text) -> list[Any]:
        """The morphs of each string and each token of a file. A token list gets a list of them."""
        model, items = self.fitted, list[Any](items_of(words))
        if set(map(type, items)) <= {str}:
            return model.split(items)
        groups = [[item] if isinstance(item, str) else self._tokens_in(item) for item in items]
        morphs, found = iter(model.split(list(chain.from_iterable(groups)))), list[Any]()
        for item, tokens in zip(items, groups, strict=True):
            own = list(islice(morphs, len(tokens)))
            found += own if isinstance(item, str | os.PathLike | TextFile) else [own]
        return found

    def score(self, words: Any, y: Iterable[Sequence[str]] | None = None) -> float:
        """Boundary F1, against each word's morphs in `y`, or a file of segmented `words`."""
        from fewform.score.morphs import score_morphs

        gold = words if y is None else list(y)
        spelt = [word for word, _ in morph_format.segmented(gold)]
        if y is not None and list(map(folded, spelt)) != list(map(folded, items_of(words))):  # type: ignore[arg-type]
            raise InputError("y needs the morphs of each word, which join up to it.")
        return score_morphs(gold, self.predict(spelt)).f1

    def _tokens_in(self, item: Any) -> list[str]:
        return [word for sentence in sentences_in(item, self.tokenizer) for word in sentence.words]

    def annotate_in_place(self, sentences: list[Sentence]) -> None:
        if len(self._remembered) > _REMEMBERED:
            self._remembered = {}
        known = self._remembered
        new = list({word for sentence in sentences for word in sentence.words}.difference(known))
        known.update(zip(new, self._inventory.analyses(new), strict=True))
        for sentence in sentences:
            sentence.analyses = list(map(known.__getitem__, sentence.words))

    def morphs(self, kind: str | None = None) -> list[Morph]:
        """The learnt morphs, or those of one kind: "prefix", "stem" or "suffix"."""
        if kind not in (None, *KINDS):
            raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
        return [morph for morph in self._inventory.morphs() if kind in (None, morph.kind)]

    @cached_property
    def _inventory(self) -> inventory.Inventory:
        return inventory.Inventory(self.fitted, self._all_evidence.known)

    def _questions(self, wanted: int, without: frozenset[str]) -> list[Suggestion]:
        return inventory.suggestions(self.fitted, self._all_evidence, wanted, without)

    @property
    def labels_(self) -> list[str]:
        return list(KINDS)

    def summary(self) -> str:
        return f"{len(self.fitted.words):,} words; `fewform morphs` lists their morphs"

    @property
    def knowledge_(self) -> Knowledge:
        return self._knowledge

    @property
    def _splitter(self) -> Tokenizer:
        return super().tokenizer

    @property
    def tokenizer(self) -> Tokenizer:
        learnt = getattr(self, "_letters_too", "")
        return replace(self._splitter, word_characters=self.word_characters + learnt)

    def _content(self) -> Content:
        return {"word_characters": self._letters_too}, self.fitted.to_stored() | {
            "knowledge": store.pack(self._knowledge.to_json()),
            "labelled": store.pack(self._labelled),
        }

    def _restore(self, stored: store.Stored) -> None:
        self.model_ = SegmentModel.from_stored(stored)
        self._letters_too = str(stored.values["word_characters"])
        labelled = {w: tuple(cuts) for w, cuts in store.unpack(stored.arrays["labelled"]).items()}
        store.require(*(0 < cut < len(word) for word, cuts in labelled.items() for cut in cuts))
        knowledge = Knowledge.from_json(store.unpack(stored.arrays["knowledge"]))
        self._settle(knowledge.prototypes, labelled)


def _prose_in(item: Item, tokenizer: Tokenizer) -> Iterable[Sentence]:
    return words_in(item, tokenizer)[1]


def _listed(prototypes: PrototypeSource | None) -> Prototypes:
    return Prototypes() if prototypes is None else prototype_format.load(prototypes)


def _labelled(labeled: SegmentedSource | None) -> dict[str, Cuts]:
    labelled = labelled_cuts(morph_format.segmented(labeled or ()))
    if labeled and not labelled:
        raise InputError("the labelled file has no segmented words. Write word<TAB>morph morph.")
    return labelled


def _chosen(
    counts: Mapping[str, int], labelled: Iterable[str], most: int
) -> tuple[list[str], list[str]]:
    """The words to learn from and the others, in orders that do not depend on the list's."""
    words = sorted(counts)
    if len(words) > most:
        # Half are the commonest. The rest are drawn evenly, since most words in use are rare.
        words.sort(key=lambda word: zlib.crc32(word.encode()))
        common = set(sorted(words, key=counts.__getitem__, reverse=True)[: most // 2])
        words.sort(key=common.__contains__, reverse=True)
    chosen = {*words[:most], *labelled}
    return sorted(sorted(chosen), key=len), [word for word in words[most:] if word not in chosen]
