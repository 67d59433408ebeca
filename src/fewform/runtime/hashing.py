"""Numbering 64-bit keys, and finding them again, at a few nanoseconds each."""

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Ids
from fewform.runtime.jit import kernel

Keys = NDArray[np.uint64]

_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class KeyTable:
    """Open addressing, at most half full."""

    def __init__(self, keys: Keys) -> None:
        """`numbers` has those of the keys, given in the order met. `firsts` says where."""
        self.keys, self._slots, self._shift = (
            np.zeros(0, np.uint64),
            np.zeros(0, np.int32),
            np.uint64(0),
        )
        self._found = self.keys
        self.numbers, self.firsts = self.add(keys)

    def add(self, keys: Keys) -> tuple[Ids, Ids]:
        """The keys' numbers, and the place of each new key's first use."""
        count, most = len(self.keys), len(self.keys) + keys.size
        numbers, firsts = np.zeros(keys.shape, np.int32), np.zeros(most, np.int32)
        if 2 * most >= len(self._slots):
            bits = max(2 * most, 2).bit_length()
            self._slots, self._shift = np.full(1 << bits, -1, np.int32), np.uint64(64 - bits)
            self._found = np.zeros(1 << bits - 1, np.uint64)
            _insert(self.keys, self._slots, self._shift, firsts.copy(), firsts, self._found, 0)
        flat, table = np.ascontiguousarray(keys).ravel(), (self._slots, self._shift)
        self.keys = self._found[
            : _insert(flat, *table, numbers.ravel(), firsts, self._found, count)
        ]
        return numbers, firsts[count : len(self.keys)].copy()

    def find(self, keys: Keys) -> Ids:
        """Each key's number, or -1."""
        numbers = np.zeros(keys.shape, np.int32)
        _find(
            np.ascontiguousarray(keys).ravel(), self._slots, self._shift, self.keys, numbers.ravel()
        )
        return numbers


@kernel
def _insert(
    keys: Keys, slots: Ids, shift: np.uint64, numbers: Ids, firsts: Ids, found: Keys, count: int
) -> int:
    mask = len(slots) - 1
    for i in range(len(keys)):
        slot = np.int64((keys[i] * _SCATTER) >> shift)
        while slots[slot] >= 0 and found[slots[slot]] != keys[i]:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], firsts[count], found[count] = count, i, keys[i]
            count += 1
        numbers[i] = slots[slot]
    return count


@kernel
def _find(keys: Keys, slots: Ids, shift: np.uint64, found: Keys, numbers: Ids) -> None:
    mask = len(slots) - 1
    # The first loop has no branch, so its reads from memory overlap.
    for i in range(len(keys)):
        numbers[i] = slots[(keys[i] * _SCATTER) >> shift]
    for i in range(len(keys)):
        if numbers[i] >= 0 and found[numbers[i]] != keys[i]:
            slot = np.int64((keys[i] * _SCATTER) >> shift)
            while slots[slot] >= 0 and found[slots[slot]] != keys[i]:
                slot = (slot + 1) & mask
            numbers[i] = slots[slot]
