"""The rules' tables in one flat array, and what training does to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from fewform.data.arrays import Flags, Floats, Ids, Longs
from fewform.model.store import fits, require
from fewform.parse.treebank import NOTHING, TOP, Skeleton
from fewform.runtime.jit import kernel
from fewform.runtime.lanes import zeros

MOST_VALUES = 64
"""Of one symbol. A rule's table grows with the cube of it."""

# Rows are padded to whole vector registers. They are saved so, and a change needs a new format.
_PADDING = 8
# A count is lowered by this in each step, so that it never becomes a slow denormal number.
_TINY_COUNT = np.float32(1e-15)
# No rule is ever ruled out for any values.
_LEAST_WEIGHT = np.float32(1e-13)
# A rank-one rule's table is the product of three noisy rows, so each gets this share of the noise.
_RANK_ONE_NOISE = 0.1


def padded_width(values: Any) -> Any:
    """Of a number, or of each in an array."""
    return values + -values % _PADDING


@dataclass(frozen=True)
class Layout:
    rules: Ids
    sizes: Ids
    """How many values each symbol has."""
    is_rank_one: Flags
    """A rare rule has a row for its parent and for each child. Their product is its table."""

    @cached_property
    def width(self) -> int:
        return int(padded_width(self.sizes.max()))

    @cached_property
    def shapes(self) -> Ids:
        """Rules × 4: the parent's values, the left's, the right's padded, and 1 at rank one."""
        shapes = self.sizes[self.rules]
        shapes[:, 2], shapes[:, 3] = padded_width(shapes[:, 2]), self.is_rank_one
        return shapes

    @cached_property
    def offsets(self) -> Longs:
        sizes = np.where(
            self.is_rank_one, 3 * self.width, self.shapes[:, :3].prod(axis=1, dtype=np.int64)
        )
        return np.append(0, sizes.cumsum())

    def to_stored(self) -> dict[str, NDArray[Any]]:
        return {"sizes": self.sizes, "is_thin": self.is_rank_one}

    @classmethod
    def from_stored(cls, arrays: Mapping[str, NDArray[Any]], skeleton: Skeleton) -> "Layout":
        sizes, is_rank_one = arrays["sizes"], arrays["is_thin"]
        require(fits(sizes, np.int32, len(skeleton.names), below=MOST_VALUES + 1))
        require(
            sizes.min() == sizes[NOTHING] == sizes[TOP] == 1,
            fits(is_rank_one, np.bool_, len(skeleton.rules)),
        )
        return cls(skeleton.rules, sizes, is_rank_one.view(np.uint8) > 0)

    def table(self, weights: Floats, rule: int) -> Floats:
        """Parent × left × right."""
        own, (a, b, c) = (
            weights[slice(*self.offsets[rule : rule + 2])],
            self.sizes[self.rules[rule, :3]],
        )
        if self.is_rank_one[rule]:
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
                    fine[cell] = coarse[above] * (1 + _RANK_ONE_NOISE * noise[cell % len(noise)])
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
        old_share, new_share = kept[rule], added[rule]
        if new_share:
            for cell in range(uint64(offsets[rule]), uint64(offsets[rule + 1])):
                found = old_share * counts[cell] + new_share * new[cell] * weights[cell]
                counts[cell], new[cell] = max(found - _TINY_COUNT, np.float32(0)), 0


@kernel
def add_margins(shapes: Ids, offsets: Longs, counts: Floats, margins: Floats) -> None:
    """`margins` is rules × 3 × width: counts by the parent's, the left's and the right's value."""
    width = margins.shape[2]
    sums = np.zeros(width * width, np.float32)
    for rule in range(len(shapes)):
        rows, row, first = shapes[rule, 1], shapes[rule, 2], offsets[rule]
        if shapes[rule, 3]:
            for side in range(3):
                for a in range(width):
                    margins[rule, side, a] = counts[uint64(first + side * width + a)]
            continue
        plane = rows * row
        for cell in range(plane):
            sums[cell] = 0
        for a in range(shapes[rule, 0]):
            total = np.float32(0)
            for cell in range(plane):
                count = counts[uint64(first + a * plane + cell)]
                total += count
                sums[cell] += count
            margins[rule, 0, a] = total
        for b in range(rows):
            total = np.float32(0)
            for c in range(row):
                total += sums[uint64(b * row + c)]
                margins[rule, 2, c] += sums[uint64(b * row + c)]
            margins[rule, 1, b] = total


@kernel
def estimate(shapes: Ids, offsets: Longs, counts: Floats, mixing: Floats, weights: Floats) -> None:
    """weights[a] = own(a) counts[a] + shared(a) Σ_a counts[a] + apart(a) left ⊗ right

    `mixing` is rules × 5 × width: own, shared, apart, left and right.
    """
    width = mixing.shape[2]
    sums, products = np.zeros(width * width, np.float32), np.zeros(width * width, np.float32)
    for rule in range(len(shapes)):
        rows, row, first = shapes[rule, 1], shapes[rule, 2], offsets[rule]
        if shapes[rule, 3]:
            for side in range(3):
                for a in range(width):
                    weights[uint64(first + side * width + a)] = mixing[rule, 2 + side, a]
            continue
        plane = rows * row
        for cell in range(plane):
            sums[cell] = 0
        for a in range(shapes[rule, 0]):
            for cell in range(plane):
                sums[cell] += counts[uint64(first + a * plane + cell)]
        for b in range(rows):
            for c in range(row):
                products[uint64(b * row + c)] = mixing[rule, 3, b] * mixing[rule, 4, c]
        for a in range(shapes[rule, 0]):
            own, shared, apart = mixing[rule, 0, a], mixing[rule, 1, a], mixing[rule, 2, a]
            for cell in range(plane):
                place = uint64(first + a * plane + cell)
                found = own * counts[place] + shared * sums[cell] + apart * products[cell]
                weights[place] = max(found, _LEAST_WEIGHT)
