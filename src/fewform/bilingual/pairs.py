"""Reading parallel text: sentence n of one side translates sentence n of the other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np

from fewform.data.arrays import Longs
from fewform.data.bulk import without_collection
from fewform.data.corpus import Corpus
from fewform.data.links import Links
from fewform.data.sentence import Sentence
from fewform.errors import InputError
from fewform.formats import links as link_format
from fewform.formats.labelled import from_pairs
from fewform.formats.reading import Text, TextFile, describe, items_of, read
from fewform.text.orthography import UNLEARNT, Orthography
from fewform.text.tokenizer import Tokenizer

LONGEST_SENTENCE = 2000
SEPARATOR = "|||"


@dataclass(frozen=True)
class Side:
    name: str
    sentences: list[Sentence]
    corpus: Corpus
    bounds: Longs
    """As the corpus's, but with the empty sentences."""

    @classmethod
    def of(cls, sentences: list[Sentence], name: str) -> "Side":
        for sentence in sentences:
            if len(sentence) > LONGEST_SENTENCE:
                message = f"a sentence of over {LONGEST_SENTENCE:,} tokens, the limit. Split it."
                raise InputError(message, name, sentence.line)
        corpus = Corpus.of(sentence.words for sentence in sentences)
        return cls(name, sentences, corpus, np.cumsum([0, *map(len, sentences)]))


def items_in(text: Text, by_spaces: bool) -> Iterable[Any]:
    """As any reader takes them."""

    def prepared(item: object) -> object:
        if isinstance(item, PathLike | TextFile):
            file = item if isinstance(item, TextFile) else TextFile(item)
            return replace(file, tokenized=file.tokenized or by_spaces)
        if isinstance(item, list | tuple) and item and isinstance(item[0], list | tuple):
            return from_pairs(item)
        return item.split() if by_spaces and isinstance(item, str) else item

    return map(prepared, items_of(text))


def _sentences(
    text: Text, word_characters: str, by_spaces: bool, orthography: Orthography = UNLEARNT
) -> list[Sentence]:
    found = read(items_in(text, by_spaces), Tokenizer("line", word_characters, True, orthography))
    return [sentence for sentence in found if not _is_only_comments(sentence)]


def _is_only_comments(sentence: Sentence) -> bool:
    """A block of CoNLL-U such as `# newdoc`, as against an empty sentence that has an id."""
    if sentence.words or not sentence.rows:
        return False
    return not any(row.lstrip("# ").startswith(("sent_id", "text")) for row in sentence.rows)


@without_collection()
def read_sides(
    texts: list[Text], word_characters: str, by_spaces: bool, orthography: Orthography = UNLEARNT
) -> list[Side]:
    """The target is last, and `orthography` is its own.

    Links count tokens between spaces, so where they matter, `by_spaces`.
    """
    names = [describe(text, "the source") for text in texts[:-1]]
    names.append(describe(texts[-1], "the target"))
    found = [_sentences(text, word_characters, by_spaces) for text in texts[:-1]]
    found.append(_sentences(texts[-1], word_characters, by_spaces, orthography))
    size = min(map(len, found))
    for name, sentences in zip(names, found, strict=True):
        # Blank lines at the end are no pairs. Any other blank line is one, with an empty side.
        if any(sentences[size:]):
            other = names[list(map(len, found)).index(size)]
            message = f"has {len(sentences):,} sentences, but {other} has {size:,}."
            blank = "" if all(sentences) else " A blank line counts as a sentence."
            raise InputError(f"{message} Each needs one translation.{blank}", name)
    return [Side.of(sentences[:size], name) for sentences, name in zip(found, names, strict=True)]


def read_joined(text: Text) -> list[Side]:
    """From lines of `source ||| target`."""
    name, sources, targets = describe(text, "the text"), [], []
    for line in _sentences(text, "", by_spaces=True):
        if line.words and line.text.count(SEPARATOR) != 1:
            message = f"expected 'source {SEPARATOR} target'. Mend it, or give two files."
            raise InputError(message, name, line.line)
        source, _, target = line.text.partition(SEPARATOR)
        sources.append(Sentence(source.split(), source, line=line.line))
        targets.append(Sentence(target.split(), target, line=line.line))
    return [Side.of(sources, name), Side.of(targets, name)]


def read_links(given: link_format.LinkSource, source: Side, target: Side) -> Links:
    (lines, name), size = link_format.load(given), len(source.sentences)
    if len(lines) < size or any(line.sure or line.possible for line in lines[size:]):
        message = (
            f"has links for {len(lines):,} pairs, but the text has {size:,}. Give each a line."
        )
        raise InputError(message, name or "links")
    links = Links.of([line.sure for line in lines[:size]])
    is_past = (links.sources >= np.diff(source.bounds)[links.pairs]) | (links.sources < 0)
    is_past |= (links.targets >= np.diff(target.bounds)[links.pairs]) | (links.targets < 0)
    if is_past.any():
        pair, i, j = (int(column[is_past][0]) for column in vars(links).values())
        raise InputError(
            f"the link {i}-{j} is past the end of a pair of {len(source.sentences[pair])} and "
            f"{len(target.sentences[pair])} tokens. Links count from 0, with the source first.",
            name or "links",
            lines[pair].number,
        )
    return links
