"""Finding a word or a phrase in the text under review."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fewform.data.contexts import Context, context_of
from fewform.data.forms import folded
from fewform.data.sentence import Sentence
from fewform.review.marks import bare

_HITS_SHOWN = 30


class Hit(NamedTuple):
    place: tuple[int, int]
    context: Context
    label: str


def search(query: str, sentences: Sequence[Sentence], model: Any | None) -> tuple[int, list[Hit]]:
    """How many sentences have it, and the first of them, with the labels that a model gives."""
    places, hits = list(_places_with(query, sentences)), []
    named = set(model.knowledge_.labels()) if model else set()
    for number, position in places[:_HITS_SHOWN]:
        sentence = bare(sentences[number])
        if model:
            model.annotate_in_place([sentence])
        label = sentence.labels[position] if sentence.labels else ""
        context = context_of(sentence, sentence.starts(), position)
        hits.append(Hit((number, position), context, label if label in named else ""))
    return len(places), hits


def _places_with(query: str, sentences: Sequence[Sentence]) -> Iterator[tuple[int, int]]:
    """The index of each sentence that has it as whole tokens, in any case, and the first token."""
    wanted = folded("".join(query.split()))
    for number, sentence in enumerate(sentences if wanted else ()):
        if wanted not in folded("".join(sentence.words)):
            continue
        words = list(map(folded, sentence.words))
        found = (first for first in range(len(words)) if _spell(words, first, wanted))
        if (first := next(found, None)) is not None:
            yield number, first


def _spell(words: list[str], position: int, wanted: str) -> bool:
    while wanted and position < len(words) and wanted.startswith(words[position]):
        wanted, position = wanted[len(words[position]) :], position + 1
    return not wanted
