"""A text as flat integer arrays: four bytes a token."""

import hashlib
import json
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from fewform.data.arrays import Ids, Longs
from fewform.data.forms import canonical
from fewform.errors import InputError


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
        """Reads the sentences once, as a stream. Empty ones are left out."""
        spellings: defaultdict[str, int] = defaultdict(count().__next__)
        stream, bounds = array("i"), array("q", [0])
        for sentence in sentences:
            if sentence:
                stream.extend(map(spellings.__getitem__, sentence))
                bounds.append(len(stream))
        if "" in spellings:
            raise InputError("the text has an empty token. Remove it.")
        types: defaultdict[str, int] = defaultdict(count().__next__)
        type_of = np.array([types[canonical(word)] for word in spellings], np.int32)
        ids = np.frombuffer(stream, np.int32)
        counts = np.zeros(len(types), np.int64)
        np.add.at(counts, type_of[ids], 1)
        words = list(types)
        # Ties go by spelling. In the order met, the rare words would spell out the text.
        order = np.array(sorted(range(len(words)), key=words.__getitem__), np.int64)
        order = order[np.argsort(-counts[order], kind="stable")]
        rank = np.argsort(order).astype(np.int32)
        return cls(
            [words[i] for i in order.tolist()], counts[order], rank[type_of][ids], np.array(bounds)
        )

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


def shares(bounds: Longs, size: int) -> list[Longs]:
    """The bounds of runs of whole sequences, each of about `size` tokens."""
    firsts = np.searchsorted(bounds, np.arange(bounds[0], bounds[-1], size))
    edges = np.unique(np.append(firsts, len(bounds) - 1))
    return [bounds[edges[i] : edges[i + 1] + 1] for i in range(len(edges) - 1)]
