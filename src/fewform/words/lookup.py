"""From tokens to rows of tables, remembering the rows that had to be worked out."""

from collections.abc import Callable, Sequence
from itertools import count, repeat
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewform.data.arrays import Ids

Tables = Sequence[NDArray[Any]]
# More new words than most texts have, and few enough to keep memory constant.
_REMEMBERED = 50_000


class Lookup:
    """Threads may share one: a row that was given out is never written again."""

    _tables: Tables
    _used: int

    def __init__(
        self, index: dict[str, int], known: Tables, work_out: Callable[[list[str]], Tables]
    ) -> None:
        """Each table of `known` has the rows of `index`, and then one for the boundary."""
        self._known_index, self._known, self._work_out = index, known, work_out
        self._lock = Lock()
        self._forget(_REMEMBERED)

    def rows_of(self, tokens: list[str]) -> tuple[Ids, Tables]:
        """The boundary's row is the last of each table."""
        with self._lock:
            ids = np.fromiter(map(self._index.get, tokens, repeat(-1)), np.int32, len(tokens))
            if unknown := (ids < 0).nonzero()[0].tolist():
                if self._used + len(unknown) >= len(self._tables[0]):
                    unknown = np.flatnonzero((ids < 0) | (ids >= len(self._known[0]) - 1)).tolist()
                    self._forget(_REMEMBERED + len(unknown))
                missing = list(map(tokens.__getitem__, unknown))
                words = list(dict.fromkeys(missing))
                first, self._used = self._used, self._used + len(words)
                for table, rows in zip(self._tables, self._work_out(words), strict=True):
                    table[first : self._used, : rows.shape[1]] = rows
                self._index.update(zip(words, count(first)))
                ids.put(unknown, list(map(self._index.__getitem__, missing)))
            return ids, self._tables

    def _forget(self, room: int) -> None:
        """Starts new tables with `room` free rows."""
        self._index, self._used = self._known_index.copy(), len(self._known[0]) - 1
        self._tables = [np.zeros((len(k) + room, *k.shape[1:]), k.dtype) for k in self._known]
        for table, known in zip(self._tables, self._known, strict=True):
            table[: self._used], table[-1] = known[:-1], known[-1]
