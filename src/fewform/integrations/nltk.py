"""fewform's models behind NLTK's interfaces."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import nltk
from nltk.parse.api import ParserI
from nltk.tag.api import TaggerI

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


class NltkTagger(TaggerI):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        """`model` is a fitted tagger, or its path."""
        self.model = _model(model, "tags")

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        return self.tag_sents([tokens])[0]

    def tag_sents(self, sentences: Iterable[Sequence[str]]) -> list[list[tuple[str, str]]]:
        words = _token_lists(sentences)
        return [
            list(zip(*pair, strict=True))
            for pair in zip(words, self.model.predict(words), strict=True)
        ]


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
