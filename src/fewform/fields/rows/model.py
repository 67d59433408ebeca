"""A trained chain of fields. It teaches today's extractors, and is the whole of one of format 1."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.chain.kernels import best_labels
from fewform.data.arrays import Doubles, Floats, Ids, Longs
from fewform.data.corpus import cut
from fewform.data.forms import folded
from fewform.data.prototypes import Prototypes
from fewform.fields.rows import inference
from fewform.fields.rows.evidence import States
from fewform.fields.rows.kernel import Records, Structure
from fewform.fields.rows.lexicon import TWIN_WEIGHT, affixes, guessed, lifted, tempered
from fewform.fields.rows.matches import Matcher
from fewform.fields.rows.pieces import SHAPES, Stream, pieces_of, shapes_of
from fewform.model import store

# A longer record is labelled in stretches, which bounds the lattice's memory.
_LONGEST_RECORD = 100_000
# The confidence for a posterior of 1, in a record of known words. Training's posteriors are too
# sure, since it labels its own text.
_SUREST_IF_KNOWN = 0.93
# And in a record of new words, which is unlike those that the posteriors were learnt from.
_SUREST_IF_NEW = 0.45


@dataclass(frozen=True)
class Lattice:
    """Some records, with tables that have a row for each of their distinct pieces."""

    pieces: list[str]
    lifts: Floats
    keys: Ids
    is_known: NDArray[np.bool_]
    records: Records


@dataclass(frozen=True)
class RowModel(store.Uncached):
    states: States
    prototypes: Prototypes
    words: list[str]
    """Pieces, from commonest to rarest. None is only part of a rare private token."""
    uses: Longs
    """How often the text has each piece, or 0 if never as a whole token."""
    counts: Floats
    """Pieces × states, in records."""
    lifts: Floats
    keys: Ids
    structure: Structure
    affixes: list[str]
    affix_counts: Floats
    by_shape: Floats
    """2 × shapes × states: the states' shares among all words, and among the rarest."""

    @property
    def labels(self) -> list[str]:
        return self.states.labels

    @property
    def is_whole(self) -> bool:
        return not self.states.others

    def decode(self, records: Sequence[Sequence[str]]) -> tuple[Ids, Doubles]:
        """The label and the confidence of each token, in one run through the records."""
        lattice = self.lattice(records)
        posteriors = self.posteriors(lattice)
        labels, sure = np.zeros(len(posteriors), np.int32), np.zeros(len(posteriors))
        best_labels(posteriors, labels, sure)
        words, _, inside, bounds = lattice.records
        known = np.append(0, lattice.is_known[words].cumsum())[bounds]
        sizes = np.diff(bounds)
        shares = np.sqrt(np.diff(known) / np.maximum(sizes, 1)).repeat(sizes)[~inside]
        surest = _SUREST_IF_NEW + (_SUREST_IF_KNOWN - _SUREST_IF_NEW) * shares
        return labels, (sure * sure * surest).round(4)

    def posteriors(self, lattice: Lattice) -> Floats:
        """Tokens × labels."""
        found = inference.posteriors(lattice.lifts, lattice.keys, self.structure, lattice.records)
        if lattice.records.inside.any():
            found = found[~lattice.records.inside]
        return found @ self._owners

    def lattice(self, records: Sequence[Sequence[str]]) -> Lattice:
        numbers: dict[str, int] = defaultdict(count().__next__)
        bounds = np.fromiter(accumulate(map(len, records), initial=0), np.int64, len(records) + 1)
        tokens = np.fromiter(
            map(numbers.__getitem__, chain.from_iterable(records)), np.int32, bounds[-1]
        )
        pieces, bounds = list(numbers), cut(bounds, _LONGEST_RECORD)
        rows = np.fromiter(map(self.index.get, pieces, repeat(-1)), np.int32, len(pieces))
        stream = Stream(tokens, bounds, np.zeros(len(tokens), np.bool_))
        if unknown := np.flatnonzero(rows < 0).tolist():
            split = [pieces_of(pieces[i] or " ") for i in unknown]
            added = list(chain.from_iterable(split))
            sizes = np.ones(len(pieces), np.int64)
            sizes[unknown] = list(map(len, split))
            # Each distinct token's pieces get rows of their own, in the tokens' order.
            is_added = (rows < 0).repeat(sizes)
            spelt = np.array(pieces, object).repeat(sizes)
            spelt[is_added] = added
            rows, pieces = rows.repeat(sizes), spelt.tolist()
            rows[is_added] = list(map(self.index.get, added, repeat(-1)))
            if len(added) > len(unknown):
                all_rows = np.arange(len(rows), dtype=np.int32)
                stream = Stream.of(tokens, bounds, all_rows, np.append(0, sizes.cumsum()))
        lifts, keys = self.lifts[rows], self.keys[rows]
        if new := np.flatnonzero(rows < 0).tolist():
            keys[new] = shapes_of([pieces[i] for i in new])
            lifts[new, : self.counts.shape[1]] = self._guess([pieces[i] for i in new], keys[new])
        flat = Records(stream.ids, self._matcher(pieces, stream), stream.inside, stream.bounds)
        return Lattice(pieces, lifts, keys, rows >= 0, flat)

    def _guess(self, pieces: list[str], shapes: Ids) -> Floats:
        forms = list(map(folded, pieces))
        by_affix = [
            self._affix_counts[list(map(self._affix_index.get, values, repeat(-1)))]
            for values in affixes(forms, shapes)
        ]
        usual, rare = self.by_shape[:, shapes]
        twins = np.array(list(map(self._twins.get, forms, repeat(-1))))
        counts = self.counts[twins] * np.float32(TWIN_WEIGHT) * (twins >= 0)[:, None]
        return tempered(lifted(counts, guessed(rare, by_affix), usual, 0.0)[0])

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _twins(self) -> dict[str, int]:
        """The commonest piece with each folded form."""
        return dict(zip(map(folded, self.words[::-1]), range(len(self.words))[::-1], strict=True))

    @cached_property
    def _affix_index(self) -> dict[str, int]:
        return dict(zip(self.affixes, count()))

    @cached_property
    def _affix_counts(self) -> Floats:
        return np.pad(self.affix_counts, ((0, 1), (0, 0)))

    @cached_property
    def _owners(self) -> Floats:
        """Padded states × labels."""
        members = self.states.members
        return np.pad(members.T, ((0, self.lifts.shape[1] - members.shape[1]), (0, 0)))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.prototypes, self.labels)

    def to_stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= dict(zip(_STRUCTURE_ARRAYS, self.structure, strict=True))
        arrays |= {"words": store.pack(self.words), "affixes": store.pack(self.affixes)}
        return {"fields": self.states.fields, "others": self.states.others}, arrays

    @classmethod
    def from_stored(cls, stored: store.Stored, prototypes: Prototypes) -> "RowModel":
        arrays = stored.arrays
        model = cls(
            States(store.strings(stored.values["fields"]), int(stored.values["others"])),
            prototypes,
            words=store.unpack_strings(arrays["words"]),
            affixes=store.unpack_strings(arrays["affixes"]),
            structure=Structure(*(arrays[name] for name in _STRUCTURE_ARRAYS)),
            **{name: arrays[name] for name in _ARRAYS},
        )
        inference.check(model.structure)
        words, (states, width) = len(model.words), model.structure.moves[1:].shape
        store.require(
            model.states.others >= 0,
            len(model.states.fields) + model.states.others == states,
            len(model.structure.matched) == len(model.labels) + 1,
            prototypes.labels.keys() <= set(model.labels),
            all(model.words),
            store.fits(model.uses, np.int64, words),
            store.fits(model.counts, np.float32, words, states),
            store.fits(model.lifts, np.float32, words, width),
            store.fits(model.affix_counts, np.float32, len(model.affixes), states),
            store.fits(model.by_shape, np.float32, 2, len(SHAPES), states),
            store.fits(model.keys, np.int32, words, below=len(model.structure.key_shapes)),
        )
        return model


_ARRAYS = "uses", "counts", "lifts", "keys", "affix_counts", "by_shape"
# The file's names for the tables of a `Structure`, in their order.
_STRUCTURE_ARRAYS = "key_shapes", "opening", "going", "stay", "leave", "moves", "arrivals", "marked"
