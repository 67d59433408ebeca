"""What the files of FLEx, ELAN and Toolbox share: words, some analysed, and room for guesses."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from fewform.data.morphs import Analysis
from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError, quoted

_AT_EDGES = "-=~"
_EMPTY_MORPHS = {"", "Ø", "ø", "∅", "0"}


class Tiers(NamedTuple):
    """The tiers, markers or writing systems that the user named."""

    text: Sequence[str] = ()
    morphs: str | None = None
    tags: str | None = None


class Document(Protocol):
    sentences: list[Sentence]
    """With the linguist's own tags and morphs, and none that are guesses."""

    def with_guesses(self, guessed: Sequence[Sentence]) -> bytes:
        """The file, with the tags and morphs of `guessed` added where the linguist gave none."""


def sentence_of(
    words: list[str],
    tags: Iterable[str],
    morphs: Iterable[Sequence[str]],
    line: int,
    text: str = "",
) -> Sentence:
    """`morphs` are as linguists write them, with hyphens at their edges."""
    analyses = []
    for word, own in zip(words, morphs, strict=True):
        bare = [morph.strip().strip(_AT_EDGES) for morph in own]
        if "".join(bare).lower() != word.lower():
            bare = [morph for morph in bare if morph not in _EMPTY_MORPHS]
        analyses.append(Analysis(bare, (), ()))
    labels = ["_".join(tag.split()) if tag.strip("*? ") else "" for tag in tags]
    return Sentence(words, text_holding(words, text), line=line, labels=labels, analyses=analyses)


class Guess(NamedTuple):
    morphs: list[tuple[str, str]]
    """Each as linguists write it, with its kind. There are none if the word needs no guess."""
    tag: str


def guesses_for(own: Sentence, guessed: Sentence) -> list[Guess]:
    """For each word. Punctuation gets none."""
    found = []
    for i, word in enumerate(own.words):
        is_word, morphs, tag = any(map(str.isalnum, word)), [], ""
        if is_word and guessed.analyses and not (own.analyses and own.analyses[i].morphs):
            pairs = zip(guessed.analyses[i].morphs, guessed.analyses[i].kinds, strict=True)
            morphs = [
                ("-" * (k == "suffix") + m + "-" * (k == "prefix"), k)
                for m, k in pairs
                if m.strip(_AT_EDGES)
            ]
        if is_word and guessed.labels and not (own.labels and own.labels[i]):
            tag = guessed.labels[i]
        found.append(Guess(morphs, tag))
    return found


def is_named(name: str, hints: Collection[str]) -> bool:
    """Whether a part of the name, such as `tx` in `tx@Ali`, is one of the hints."""
    return any(
        part.removesuffix("s") in hints or part in hints
        for part in re.findall(r"[^\W\d_]+", name.lower())
    )


def picked(wanted: Sequence[str], found: Collection[str], what: str, source: str) -> list[str]:
    """The names as the file spells them."""
    names = []
    for name in wanted:
        alike = (
            [name]
            if name in found
            else [o for o in found if o.casefold() == name.lstrip("\\").casefold()]
        )
        if len(alike) != 1:
            raise unclear(f"has no {what} {quoted(name)}", found, source)
        names += alike
    return names


def unclear(cause: str, found: Iterable[str], source: str, option: str = "--tier") -> InputError:
    names = ", ".join(map(quoted, found)) or "none"
    return InputError(f"{cause}. Found: {names}. Name the right one with {option}.", source)


def stem_tag(morphs: Sequence[str], tags: Sequence[str]) -> str:
    """Where each morph has a tag, the word's is that of its first morph with no hyphen."""
    pairs = zip(morphs, tags, strict=False)
    return next((tag for morph, tag in pairs if morph == morph.strip(_AT_EDGES)), "")
