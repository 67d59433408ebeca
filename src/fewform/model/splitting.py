"""Learning how a text is written from its beginning, before it is read for training."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, tee
from typing import Any

from fewform.data.knowledge import Knowledge
from fewform.data.sentence import Sentence
from fewform.formats.folders import is_folder
from fewform.formats.lines import Excerpt, read_lines
from fewform.formats.names import BINARY_FORMATS, DOCUMENT_FORMATS
from fewform.formats.reading import Item, Text, TextFile, items_of
from fewform.text.learning import learnt
from fewform.text.orthography import Orthography
from fewform.text.tokenizer import Tokenizer

# In characters. It holds the usual abbreviations, and takes a tenth of a second.
_SAMPLE = 1_000_000

Reader = Callable[[Item, Tokenizer], Iterable[Sentence]]


class _AtSpaces(Tokenizer):
    """It leaves each line of raw text nearly as it is."""

    def split(
        self, lines: Iterable[str], tokenized: bool = False, first: int = 1, offset: int = 0
    ) -> Iterator[Sentence]:
        return super().split(lines, True, first, offset)


def orthography_of(
    text: Text, knowledge: Knowledge, unit: str, reader: Reader
) -> tuple[Text, Orthography]:
    """With the text, which is still whole even if it could be read only once."""
    given = items_of(text)
    items, head, sample, size = iter(given), list[Any](), list[Sentence](), 0
    # Reading it for training gives each warning.
    with warnings.catch_warnings(action="ignore"):
        for item in items:
            first, again = _twice(item, unit)
            head.append(again)
            for sentence in reader(first, _AtSpaces()):
                sample.append(sentence)
                if (size := size + len(sentence.text) + 1) >= _SAMPLE:
                    break
            if size >= _SAMPLE:
                break
    named = [*knowledge.prototypes.labels_by_word(), *knowledge.dictionary]
    shown = Counter[str]()
    for (word, _), count in knowledge.tallies.words.items():
        shown[word] += count
    whole: Text = [*head, *items] if isinstance(given, list) else chain(head, items)
    return whole, learnt(sample, named, shown, unit == "sentence")


def _twice(item: Item, unit: str) -> tuple[Item, Item]:
    if isinstance(item, Iterator):
        return (words := list(item)), words
    file = TextFile(item) if isinstance(item, os.PathLike) else item
    if not isinstance(file, TextFile) or file.is_on_disk or is_folder(file.path):
        return item, item
    if file.known_format in (*BINARY_FORMATS, *DOCUMENT_FORMATS):
        return [], item
    is_prose = file.known_format == "text" and unit == "sentence" and not file.tokenized
    first, again = (
        replace(file, path=Excerpt(file.name, lines, 1, 0))
        for lines in tee(read_lines(file.path, file.encoding, in_pieces=is_prose))
    )
    return first, again
