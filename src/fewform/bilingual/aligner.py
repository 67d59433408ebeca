"""The word aligner: IBM Model 1 and then an HMM, with both directions trained to agree."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fewform.bilingual import hmm
from fewform.bilingual.pairs import Side, read_joined, read_sides
from fewform.bilingual.settings import SYMMETRISATIONS
from fewform.bilingual.symmetry import symmetrised
from fewform.bilingual.translations import Forms, Translations
from fewform.data.arrays import Floats, Ids, Longs
from fewform.data.corpus import shares
from fewform.data.links import Link, Links
from fewform.errors import InputError
from fewform.formats.reading import Text
from fewform.runtime import progress
from fewform.runtime.hashing import Keys, KeyTable
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART
from fewform.runtime.remote import Executor, remote_map, using

# Model 1 goes first and longest, since an HMM with a poor table just follows the diagonal.
_MODEL_1_PASSES = 4
# One pass of the HMM learns the jumps, and the last finds the links.
_HMM_PASSES = 2
# The commonest words each have their own jumps after them, as an article has. The rest share.
_WORD_CLASSES = 40
# At first a jump's weight falls with this power of its distance from the next word. A short text
# has little else to go on.
_JUMP_DECAY = 1.5
# About how many positions share the weight of a far jump, in a sentence of usual length.
_FAR_POSITIONS = 10
# A worker's share: large enough to be worth sending, and small enough to stay in the cache.
_CELLS_IN_A_CHUNK = 150_000
# Past this many, cells are looked up in each pass and not kept.
_CELLS_KEPT = 100_000_000
# Smaller counts are not sent back, which leaves out most cells.
_NEGLIGIBLE = 1e-4
# No way of symmetrising keeps a link that both directions put under this.
_LEAST_POSTERIOR = 0.3


def align(
    source: Text,
    target: Text | None = None,
    *,
    symmetrise: str = "posterior",
    workers: int | None = None,
    executor: Executor | None = None,
) -> list[list[Link]]:
    """The links of each pair. Plain text is split at spaces only, since links count its tokens.

    Without `target`, `source` holds lines of `source ||| target`.
    """
    if symmetrise not in SYMMETRISATIONS:
        raise InputError(f"symmetrise must be one of {', '.join(SYMMETRISATIONS)}.")
    sides = read_joined(source) if target is None else read_sides([source, target], "", True)
    with using(executor):
        return links_between(sides[0], sides[1], workers, symmetrise).lines(len(sides[0].sentences))


@dataclass(frozen=True)
class _Chunk:
    """Some pairs. Each field has the source's part and then the target's."""

    first: int
    words: tuple[Ids, ...]
    bounds: tuple[Longs, ...]
    classes: tuple[Ids, ...]
    cells: Ids | None = None

    def keys(self) -> Keys:
        keys = np.zeros(np.diff(self.bounds[0]) @ np.diff(self.bounds[1]), np.uint64)
        _cell_keys(self.words, self.bounds, keys)
        return keys


@dataclass(frozen=True)
class _Pass:
    table: KeyTable | None
    lifts: Floats
    jumps: Floats
    model_1: bool

    def posteriors(self, chunk: _Chunk, counts: Floats) -> tuple[Ids, Floats]:
        cells = self.table.find(chunk.keys()) if self.table else chunk.cells
        assert cells is not None
        found = np.zeros((len(cells), 2), np.float32)
        jumps = np.concatenate([self.jumps, self.jumps.cumsum(axis=2) - self.jumps], axis=2)
        scratch = hmm.scratch_for(max(int(np.diff(bounds).max()) for bounds in chunk.bounds))
        classes = chunk.classes[1], chunk.classes[0]
        bounds = chunk.bounds[0], chunk.bounds[1]
        hmm.align_pairs(
            cells, self.lifts, *bounds, classes, jumps, counts, self.model_1, found, scratch
        )
        return cells, found

    def counts(self, chunk: _Chunk) -> tuple[Ids, Floats, Floats]:
        """A link counts as far as both directions believe in it."""
        jump_counts = np.zeros((*self.jumps.shape, PART), np.float32)
        cells, found = self.posteriors(chunk, jump_counts)
        agreed = found[:, 0] * found[:, 1]
        kept = np.flatnonzero(agreed > _NEGLIGIBLE)
        return cells[kept], agreed[kept], jump_counts.sum(axis=3)

    def candidates(self, chunk: _Chunk) -> tuple[Longs, Floats]:
        """The pair and the two positions of each likely link, and its two posteriors."""
        _, found = self.posteriors(chunk, np.zeros((2, 0, 0, 0), np.float32))
        kept = np.flatnonzero(np.maximum(found[:, 0], found[:, 1]) > _LEAST_POSTERIOR)
        rows, columns = map(np.diff, chunk.bounds)
        ends = (rows * columns).cumsum()
        pairs = np.searchsorted(ends, kept, "right")
        places = np.divmod(kept - (ends - rows * columns)[pairs], columns[pairs])
        return np.stack([pairs + chunk.first, *places]), found[kept]


def links_between(
    source: Side, target: Side, workers: int | None, symmetrise: str = "posterior"
) -> Links:
    sizes = np.diff(source.bounds) * np.diff(target.bounds)
    if not sizes.any():
        return Links.of([])
    forms = Forms.of(source.corpus), Forms.of(target.corpus)
    chunks = _chunks((source, target), forms, sizes)
    table, are_kept = KeyTable(np.zeros(0, np.uint64)), sizes.sum() <= _CELLS_KEPT
    meetings = np.zeros(0, np.float32)
    for number, chunk in enumerate(chunks):
        cells = table.add(chunk.keys())[0]
        if len(meetings) < len(table.keys):
            meetings = np.pad(meetings, (0, len(table.keys)))
        np.add.at(meetings, cells, np.float32(1))
        chunks[number] = replace(chunk, cells=cells if are_kept else None)
    translations = Translations(table.keys, meetings[: len(table.keys)], *forms)

    near = 1 / (1 + np.abs(np.arange(-hmm.REACH, hmm.REACH + 1) - 1)) ** _JUMP_DECAY
    jumps = np.tile(np.append(near, near[0]).astype(np.float32), (2, _WORD_CLASSES + 2, 1))
    counts, passes = np.zeros(len(table.keys), np.float32), _MODEL_1_PASSES + _HMM_PASSES
    with progress.step("Aligning words", passes) as advance:
        for done in range(passes):
            model_1 = done < _MODEL_1_PASSES
            work = _Pass(None if are_kept else table, translations.lifts(counts), jumps, model_1)
            if done == passes - 1:
                break
            counts, jump_counts = np.zeros_like(counts), np.zeros_like(jumps)
            for cells, amounts, own_jumps in remote_map(work.counts, chunks, workers):
                np.add.at(counts, cells, amounts)
                jump_counts += own_jumps
            jumps = jumps if model_1 else _estimated(jumps, jump_counts)
            advance(1)
        places, posteriors = zip(*remote_map(work.candidates, chunks, workers), strict=True)
    return symmetrised(Links(*np.hstack(places)), np.vstack(posteriors), symmetrise)


def _chunks(sides: tuple[Side, Side], forms: tuple[Forms, Forms], sizes: Longs) -> list[_Chunk]:
    columns = []
    for side, own in zip(sides, forms, strict=True):
        words = own.of_finer[side.corpus.ids]
        ranks = np.argsort(np.argsort(-own.shares, kind="stable")).astype(np.int32)
        classes = np.roll(np.minimum(ranks, _WORD_CLASSES)[words] + 1, 1)
        classes[side.corpus.bounds[:-1]] = 0
        columns.append((words, side.bounds, classes))
    ends = np.append(0, (sizes + 1).cumsum())
    edges = np.searchsorted(ends, [0, *(part[-1] for part in shares(ends, _CELLS_IN_A_CHUNK))])
    return [
        _Chunk(
            first,
            tuple(words[bounds[first] : bounds[end]] for words, bounds, _ in columns),
            tuple(bounds[first : end + 1] - bounds[first] for _, bounds, _ in columns),
            tuple(classes[bounds[first] : bounds[end]] for _, bounds, classes in columns),
        )
        for first, end in pairwise(edges.tolist())
    ]


def _estimated(jumps: Floats, counts: Floats) -> Floats:
    """The last count is of all jumps. What is left of it is of the far ones."""
    far = np.maximum(counts[..., -1] - counts[..., :-1].sum(axis=2), 0)
    counts[..., -1] = far / _FAR_POSITIONS
    counts = counts * jumps + np.float32(1e-6)
    usual = counts.sum(axis=1, keepdims=True)
    counts += usual / usual.sum(axis=2, keepdims=True)
    return np.asarray(counts / counts.sum(axis=2, keepdims=True) + np.float32(1e-4))


@kernel
def _cell_keys(words: tuple[Ids, ...], bounds: tuple[Longs, ...], keys: Keys) -> None:
    cell = 0
    for pair in range(len(bounds[0]) - 1):
        for i in range(bounds[0][pair], bounds[0][pair + 1]):
            for j in range(bounds[1][pair], bounds[1][pair + 1]):
                keys[cell] = np.uint64(words[0][i]) << np.uint64(32) | np.uint64(words[1][j])
                cell += 1
