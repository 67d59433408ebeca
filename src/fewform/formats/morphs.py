"""Words with their morphs, as in Morfessor's annotation files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from fewform.data.forms import folded
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted, warn
from fewform.formats import layout, tsv
from fewform.formats.lines import FilePath
from fewform.formats.names import TABLE_FORMATS
from fewform.formats.reading import TextFile, items_of

Segmented = tuple[str, list[list[str]]]
"""A word, and each of its segmentations."""
SegmentedSource = (
    FilePath
    | TextFile
    | Mapping[str, Sequence[str]]
    | Iterable[Sequence[str] | Sentence | os.PathLike[str] | TextFile]
)

_AFTER_THE_WORD = re.compile(r"\s+|(?<=[^\W\d]|\")[,;]")
_BETWEEN_ALTERNATIVES = re.compile(r"(?<=\S)\s*,\s+")
_OTHER_JOINERS = re.compile(r"\s*(?:@@|[+\-=·|/])\s*")


def segmented(source: SegmentedSource) -> Iterator[Segmented]:
    """From files, a mapping from words to morphs, lists of morphs, or analysed sentences."""
    if isinstance(source, Mapping):
        for word, morphs in source.items():
            yield word, _alternatives(word, morphs if isinstance(morphs, str) else " ".join(morphs))
        return
    for item in items_of(source):
        if isinstance(item, os.PathLike | TextFile):
            yield from _read(item if isinstance(item, TextFile) else TextFile(item))
        elif isinstance(item, Sentence):
            yield from _analysed([item])
        else:
            morphs = item.split() if isinstance(item, str) else list(item)
            yield "".join(morphs), [morphs]


def _analysed(sentences: Iterable[Sentence], source: str | None = None) -> Iterator[Segmented]:
    """Linguists often write underlying forms, from which no boundary can be learnt."""
    skipped = []
    for sentence in sentences:
        for word, analysis in zip(sentence.words, sentence.analyses or (), strict=False):
            if _same_letters("".join(analysis.morphs), word):
                yield word, [list(analysis.morphs)]
            elif analysis.morphs and any(map(str.isalpha, word)):
                skipped.append(f"{quoted('-'.join(analysis.morphs))} for {quoted(word)}")
    if skipped:
        message = f"skipped {len(skipped):,} word(s) whose morphs do not join up"
        warn(f"{message}, such as {skipped[0]}.", source)


def _same_letters(one: str, other: str) -> bool:
    return one == other or folded(one) == folded(other)


def _read(file: TextFile) -> Iterator[Segmented]:
    is_a_list = file.known_format == "json" and not file.has_text
    if not is_a_list and file.known_format not in ("text", "tsv", *TABLE_FORMATS):
        yield from _analysed(file.sentences(), file.name)
        return
    lines = file.tabbed_lines()
    top = list(islice(lines, layout.LINES_ABOVE_HEADER))
    for number, line in (layout.named(top) or layout.Layout()).tabbed(chain(top, lines), file.name):
        word, tab, rest = line.strip().partition("\t")
        if not word or (word[0] == "#" and not tab):
            continue
        word, rest = tsv.unquoted(word.strip(), rest.partition("\t")[0].strip())
        if not tab:
            word, rest = [*_AFTER_THE_WORD.split(word, 1), ""][:2]
            word, rest = tsv.unquoted(word, rest)
        if tab and " " in word and "".join(word.split()) == rest:  # The columns are swapped.
            word, rest = rest, word
        if number == 1 and layout.named([(1, f"{word}\t{rest}")]):
            continue
        try:
            yield word, _alternatives(word, rest)
        except InputError as error:
            raise InputError(str(error), file.name, number) from None


def _alternatives(word: str, text: str) -> list[list[str]]:
    def joins_up(morphs: list[str]) -> bool:
        return _same_letters("".join(morphs), "".join(word.split()))

    found = []
    for one in [text] if joins_up(text.split()) else _BETWEEN_ALTERNATIVES.split(text):
        morphs = one.split() if joins_up(one.split()) else _OTHER_JOINERS.sub(" ", one).split()
        if not joins_up(morphs):
            raise InputError(
                f"the morphs {quoted(one)} do not join up to {quoted(word)}. Write the word, a "
                "tab, and its morphs apart by spaces; ', ' comes between alternatives."
            )
        found.append(morphs)
    return found
