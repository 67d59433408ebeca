"""Finding a word or a phrase in the text under review."""

from collections.abc import Iterator, Sequence

from fewform.data.forms import folded
from fewform.data.sentence import Sentence


def places_with(query: str, sentences: Sequence[Sentence]) -> Iterator[tuple[int, int]]:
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
