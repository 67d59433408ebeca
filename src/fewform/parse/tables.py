"""The rules' tables in one flat array, and what training does to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.model.store import fits, require
from fewform.parse.treebank import NOTHING, TOP, Skeleton
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import PART, add_to, at, at_least, filled, load, store, total, zeros

MOST_VALUES = 64

_ONE = (0,)


@dataclass(frozen=True)
class Layout:
    rules: Ids
    sizes: Ids
    """How many values each symbol has."""
    is_thin: Flags
    """A rare rule has a row for its parent and for each child. Their product is its table."""

    @cached_property
    def width(self) -> int:
        return -(-int(self.sizes.max()) // PART) * PART

    @cached_property
    def shapes(self) -> Ids:
        """Rules × 4: the parent's values, the left's, the right's padded, and 1 if thin."""
        shapes = self.sizes[self.rules]
        shapes[:, 2], shapes[:, 3] = -(-shapes[:, 2] // PART) * PART, self.is_thin
        return shapes

    @cached_property
    def offsets(self) -> Longs:
        sizes = np.where(
            self.is_thin, 3 * self.width, self.shapes[:, :3].prod(axis=1, dtype=np.int64)
        )
        return np.append(0, sizes.cumsum())

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {"sizes": self.sizes, "is_thin": self.is_thin}

    @classmethod
    def from_stored(cls, arrays: Mapping[str, NDArray[Any]], skeleton: Skeleton) -> "Layout":
        sizes, is_thin = arrays["sizes"], arrays["is_thin"]
        require(fits(sizes, np.int32, len(skeleton.names), below=MOST_VALUES + 1))
        require(
            sizes.min() == sizes[NOTHING] == sizes[TOP] == 1,
            fits(is_thin, np.bool_, len(skeleton.rules)),
        )
        return cls(skeleton.rules, sizes, is_thin.view(np.uint8) > 0)

    def table(self, weights: Floats, rule: int) -> Floats:
        """Parent × left × right."""
        own, (a, b, c) = (
            weights[slice(*self.offsets[rule : rule + 2])],
            self.sizes[self.rules[rule, :3]],
        )
        if self.is_thin[rule]:
            parent, left, right = own.reshape(3, -1)
            return parent[:a, None, None] * left[:b, None] * right[:c]
        return own.reshape(a, b, -1)[:, :, :c]

    def empty(self) -> Floats:
        return zeros(int(self.offsets[-1]))

    def regridded(self, coarse: "Layout", parents: Ids, counts: Floats, noise: Floats) -> Floats:
        """Value v of symbol s in this layout belongs to value `parents[s, v]` in the coarse one.

        With noise, coarse counts are shared out, each times some of it. Without, these are summed.
        """
        found = self.empty() if len(noise) else coarse.empty()
        fine, rough = (found, counts) if len(noise) else (counts, found)
        grids = self.shapes, self.offsets, coarse.shapes, coarse.offsets
        _regrid(self.rules, self.sizes, *grids, parents, fine, rough, noise)
        return found


@kernel
def _regrid(
    rules: Ids,
    sizes: Ids,
    shapes: Ids,
    offsets: Longs,
    coarse_shapes: Ids,
    coarse_offsets: Longs,
    parents: Ids,
    fine: Floats,
    coarse: Floats,
    noise: Floats,
) -> None:
    drawn = 0
    for rule in range(len(rules)):
        top, left, right = rules[rule, 0], rules[rule, 1], rules[rule, 2]
        width = (offsets[rule + 1] - offsets[rule]) // 3
        coarse_width = (coarse_offsets[rule + 1] - coarse_offsets[rule]) // 3
        for row in range(3 * shapes[rule, 3]):
            for a in range(sizes[rules[rule, row]]):
                cell = offsets[rule] + row * width + a
                above = coarse_offsets[rule] + row * coarse_width + parents[rules[rule, row], a]
                if len(noise):
                    fine[cell] = coarse[above] * (1 + noise[cell % len(noise)] / 10)
                else:
                    coarse[above] += fine[cell]
        for a in range(0 if shapes[rule, 3] else sizes[top]):
            for b in range(sizes[left]):
                cell = offsets[rule] + (a * sizes[left] + b) * shapes[rule, 2]
                above = parents[top, a] * coarse_shapes[rule, 1] + parents[left, b]
                above = coarse_offsets[rule] + above * coarse_shapes[rule, 2]
                for c in range(sizes[right]):
                    if len(noise):
                        drawn = drawn + 1 if drawn + 1 < len(noise) else 0
                        fine[cell + c] = coarse[above + parents[right, c]] * noise[drawn]
                    else:
                        coarse[above + parents[right, c]] += fine[cell + c]


@kernel
def absorb(
    shapes: Ids,
    offsets: Longs,
    kept: Floats,
    added: Floats,
    new: Floats,
    weights: Floats,
    counts: Floats,
) -> None:
    """counts = kept · counts + added · new · weights, for each rule. `new` is then cleared."""
    for rule in range(len(shapes)):
        for cell in range(offsets[rule], offsets[rule + 1] if added[rule] else 0, PART):
            found = load(new, cell, _ONE) * load(weights, cell, _ONE) * added[rule]
            found += load(counts, cell, _ONE) * kept[rule]
            # What is too small to matter would in time become denormal.
            store(counts, cell, at_least(found - 1e-15, 0.0))
            store(new, cell, filled(0.0, _ONE))


@kernel
def add_margins(shapes: Ids, offsets: Longs, counts: Floats, margins: Floats) -> None:
    """`margins` is rules × 3 × width: counts by the parent's, the left's and the right's value."""
    width = margins.shape[2]
    for rule in range(len(shapes)):
        cell = offsets[rule]
        for c in range(0, 3 * width * shapes[rule, 3], PART):
            store(margins, 3 * rule * width + c, load(counts, cell + c, _ONE))
        for a in range(0 if shapes[rule, 3] else shapes[rule, 0]):
            for b in range(shapes[rule, 1]):
                sums = filled(0.0, _ONE)
                for c in range(0, shapes[rule, 2], PART):
                    sums += load(counts, cell, _ONE)
                    add_to(margins, (3 * rule + 2) * width + c, load(counts, cell, _ONE))
                    cell += PART
                margins[rule, 0, a] += total(sums)
                margins[rule, 1, b] += total(sums)


@kernel
def estimate(
    shapes: Ids, offsets: Longs, counts: Floats, mixing: Floats, weights: Floats, scratch: Floats
) -> None:
    """weights[a] = own(a) counts[a] + shared(a) Σ_a counts[a] + apart(a) left ⊗ right

    `mixing` is rules × 5 × width: own, shared, apart, left and right.
    """
    width = mixing.shape[2]
    for rule in range(len(shapes)):
        rows, row, first = shapes[rule, 1], shapes[rule, 2], offsets[rule]
        plane, own = rows * row, 5 * rule * width
        if shapes[rule, 3]:
            for c in range(0, 3 * width, PART):
                store(weights, first + c, load(mixing, own + 2 * width + c, _ONE))
            continue
        for b in range(rows):
            for c in range(0, row, PART):
                sums = filled(0.0, _ONE)
                for a in range(shapes[rule, 0]):
                    sums += load(counts, first + a * plane + b * row + c, _ONE)
                store(scratch, b * row + c, sums)
                apart = load(mixing, own + 4 * width + c, _ONE) * at(mixing, own + 3 * width + b)
                store(scratch, plane + b * row + c, apart)
        for a in range(shapes[rule, 0]):
            p, q, r = (
                at(mixing, own + a),
                at(mixing, own + width + a),
                at(mixing, own + 2 * width + a),
            )
            for cell in range(0, plane, PART):
                found = load(counts, first + a * plane + cell, _ONE) * p
                found += load(scratch, cell, _ONE) * q + load(scratch, plane + cell, _ONE) * r
                store(weights, first + a * plane + cell, at_least(found, 1e-13))
