"""A text as flat integer arrays: four bytes a token."""

import hashlib
import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from fewform.data.arrays import Ids, Longs
from fewform.data.forms import canonical
from fewform.data.privacy import COMMON, masked
from fewform.errors import InputError

_BLOCK = 4_000_000


class Spelt(NamedTuple):
    """Some sentences, with their own numbering of spellings."""

    spellings: list[str]
    ids: Ids
    lengths: list[int]
    texts: Sequence[str] = ()
    """The sentences as they were written, if that is wanted."""

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Spelt":
        """Empty sentences are left out."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        kept = list(filter(None, sentences))
        ids = np.fromiter(map(numbers.__getitem__, chain.from_iterable(kept)), np.int32)
        return cls(list(numbers), ids, list(map(len, kept)))


@dataclass(frozen=True)
class Vocabulary:
    """Word types, from commonest to rarest."""

    words: list[str]
    counts: Longs

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))


@dataclass(frozen=True)
class Corpus(Vocabulary):
    """Sentence `s` is `ids[bounds[s]:bounds[s + 1]]`."""

    ids: Ids
    bounds: Longs

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Corpus":
        return cls.joined([Spelt.of(sentences)])

    @classmethod
    def joined(cls, parts: Iterable[Spelt]) -> "Corpus":
        """Reads the parts once, as a stream."""
        types: defaultdict[str, int] = defaultdict(count().__next__)
        stream, lengths = array("i"), array("q")
        for part in parts:
            numbers = map(types.__getitem__, map(canonical, part.spellings))
            stream.frombytes(np.fromiter(numbers, np.int32)[part.ids].tobytes())
            lengths.extend(part.lengths)
        if "" in types:
            raise InputError("the text has an empty token. Remove it.")
        ids, words = np.frombuffer(stream, np.int32), list(types)
        counts = np.zeros(len(words), np.int64)
        blocks = [ids[first : first + _BLOCK] for first in range(0, len(ids), _BLOCK)]
        for block in blocks:
            counts += np.bincount(block, minlength=len(words))
        # Ties go by spelling. In the order met, the rare words would spell out the text.
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = order[np.argsort(-counts[order], kind="stable")]
        rank = np.argsort(order).astype(np.int32)
        for block in blocks:
            block[:] = rank[block]
        bounds = np.append(0, np.cumsum(lengths, dtype=np.int64))
        return cls([words[i] for i in order.tolist()], counts[order], ids, bounds)

    @property
    def lengths(self) -> list[int]:
        return list(np.diff(self.bounds).tolist())

    def respelt(self, spellings: Iterable[str]) -> "Corpus":
        """With these in place of its words. Those that are alike become one."""
        words = list(spellings)
        return self if words == self.words else self.joined([Spelt(words, self.ids, self.lengths)])

    def masked(self) -> "Corpus":
        """With each rare private word in its masked form."""
        common = int(np.sum(self.counts >= COMMON))
        return self.respelt([*self.words[:common], *map(masked, self.words[common:])])

    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps(self.words).encode())
        digest.update(self.ids.data)
        digest.update(self.bounds.data)
        return digest.hexdigest()


def cut(bounds: Longs, longest: int) -> Longs:
    """The bounds, with more added so that no sequence has over `longest` tokens."""
    lengths = np.diff(bounds)
    extra = [
        np.arange(bounds[s] + longest, bounds[s + 1], longest)
        for s in np.flatnonzero(lengths > longest)
    ]
    return np.sort(np.concatenate([bounds, *extra])) if extra else bounds


def shuffled(bounds: Longs, random: np.random.Generator) -> tuple[Longs, Longs]:
    """The tokens' positions with the sequences in a random order, and the bounds in that order."""
    order = random.permutation(len(bounds) - 1)
    lengths = np.diff(bounds)[order]
    moved = np.append(0, lengths.cumsum())
    return (bounds[order] - moved[:-1]).repeat(lengths) + np.arange(moved[-1]), moved


def shares(bounds: Longs, size: int) -> list[Longs]:
    """The bounds of runs of whole sequences, each of about `size` tokens."""
    firsts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], size))
    edges = np.unique(np.append(firsts, len(bounds) - 1))
    return [bounds[edges[i] : edges[i + 1] + 1] for i in range(len(edges) - 1)]
