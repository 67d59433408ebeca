"""fewform's models behind NLTK's interfaces."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import nltk
from nltk.parse.api import ParserI
from nltk.tag.sequential import SequentialBackoffTagger

from fewform.data.trees import ROOT, Tree
from fewform.errors import InputError
from fewform.loading import load


def _model(given: Any, layer: str) -> Any:
    model = load(given) if isinstance(given, str | os.PathLike) else given
    if model.LAYER != layer:
        raise InputError(f"a {model.KIND} model finds no {layer}.")
    return model


def _token_lists(sentences: Iterable[Sequence[str]]) -> list[list[str]]:
    found = list(sentences)
    if any(isinstance(sentence, str) for sentence in found):
        raise InputError("expected a list of tokens, and not a string.")
    return list(map(list, found))


class NltkTagger(SequentialBackoffTagger):  # type: ignore[misc]
    def __init__(self, model: Any, backoff: Any = None, cutoff_prob: float | None = None) -> None:
        """`model` is a fitted tagger, or its path.

        As in NLTK's `ClassifierBasedTagger`, `backoff` gets the tokens whose label has a chance
        under `cutoff_prob`.
        """
        super().__init__(backoff)
        self.model, self._cutoff = _model(model, "tags"), cutoff_prob
        self._last: tuple[list[str], list[str | None]] = [], []

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str | None]]:
        return self.tag_sents([tokens])[0]

    def tag_sents(self, sentences: Iterable[Sequence[str]]) -> list[list[tuple[str, str | None]]]:
        words = _token_lists(sentences)
        return list(map(self._completed, words, self._labels(words)))

    def choose_tag(self, tokens: Sequence[str], index: int, history: Sequence[str]) -> str | None:
        """NLTK asks a token at a time, and the model labels a sentence at a time."""
        words, labels = self._last
        if words != (asked := list(tokens)):
            (labels,) = self._labels([asked])
            self._last = asked, labels
        return labels[index]

    def _labels(self, sentences: list[list[str]]) -> list[list[str | None]]:
        if (cutoff := self._cutoff) is None:
            return list(self.model.predict(sentences))
        return [
            [token.label if token.confidence >= cutoff else None for token in sentence.tokens]
            for sentence in self.model.annotate(sentences)
        ]

    def _completed(
        self, words: list[str], labels: list[str | None]
    ) -> list[tuple[str, str | None]]:
        for index, label in enumerate(labels if self.backoff else ()):
            if label is None:
                labels[index] = self.backoff.tag_one(words, index, labels[:index])
        return list(zip(words, labels, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves the user's text behind."""
        return vars(self) | {"_last": ([], [])}


class NltkParser(ParserI):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        """`model` is a fitted parser, or its path."""
        self.model = _model(model, "trees")

    def parse(self, sent: Sequence[str]) -> Iterator[Any]:
        return next(self.parse_sents([sent]))

    def parse_sents(self, sents: Iterable[Sequence[str]]) -> Iterator[Iterator[Any]]:
        trees = self.model.predict(_token_lists(sents))
        return (iter([to_nltk(tree)] if tree.words else []) for tree in trees)


def to_nltk(tree: Tree) -> Any:
    """Its leaves are the words as they were given."""
    stack = [nltk.Tree(ROOT, [])]
    for step in tree.walk():
        if step is None:
            stack.pop()
        elif isinstance(step, int):
            stack[-1].append(nltk.Tree(tree.tags[step], [tree.words[step]]))
        else:
            stack[-1].append(nltk.Tree(step.label, []))
            stack.append(stack[-1][-1])
    return stack[0]
