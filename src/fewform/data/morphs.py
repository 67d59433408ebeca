"""Words as morphs."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

KINDS = ("prefix", "stem", "suffix")

Cuts = tuple[int, ...]
"""The offsets within a word at which a morph begins, but for 0."""


class Analysis(NamedTuple):
    morphs: Sequence[str]
    """They join up to the word."""
    kinds: Sequence[str]
    confidences: Sequence[float]
    """Of each boundary between two morphs."""


class Morph(NamedTuple):
    """A morph that a segmenter has learnt."""

    text: str
    kind: str
    words: int
    """How many words of the list have it."""
    examples: list[str]


def cuts_of(morphs: Iterable[str]) -> Cuts:
    return tuple(accumulate(map(len, morphs)))[:-1]


def cut_at(word: str, cuts: Iterable[int]) -> list[str]:
    return [word[start:end] for start, end in pairwise([0, *cuts, len(word)])]
