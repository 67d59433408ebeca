"""Choosing how tagged sentences are written."""

from collections.abc import Callable, Sequence
from itertools import count

from fewform.data.sentence import Sentence
from fewform.formats import conllu, jsonl, readable, tsv


def renderer(
    format: str, labels: Sequence[str], coloured: bool = False, tag_column: str = "upos"
) -> Callable[[Sentence], str]:
    """A function from a tagged sentence to its lines."""
    if format == "text":
        endings = readable.endings(labels, coloured)
        return lambda sentence: readable.render(sentence, endings)
    if format == "conllu":
        numbers = count(1)
        return lambda sentence: conllu.render(
            sentence, next(numbers) if sentence.words else 0, tag_column
        )
    return {"tsv": tsv.render, "jsonl": jsonl.render}[format]
