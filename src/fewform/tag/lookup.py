"""From tokens to rows of an emission table, remembering the new words that had to be guessed."""

from collections.abc import Callable
from itertools import count, repeat
from threading import Lock

import numpy as np

from fewform.chain.inference import emission_table, potentials
from fewform.data.arrays import Floats, Ids

_REMEMBERED = 50_000


class Lookup:
    """Threads may share one: a row that was given out is never written again."""

    _table: Floats
    _used: int

    def __init__(
        self, index: dict[str, int], scores: Floats, guess: Callable[[list[str]], Floats]
    ) -> None:
        self._known_index, self._guess, self._lock = index, guess, Lock()
        self._known_rows = emission_table(scores)[0]
        self._forget(_REMEMBERED)

    def rows_of(self, tokens: list[str]) -> tuple[Ids, Floats]:
        with self._lock:
            ids = np.fromiter(map(self._index.get, tokens, repeat(-1)), np.int32, len(tokens))
            if unknown := (ids < 0).nonzero()[0].tolist():
                if self._used + len(unknown) >= len(self._table):
                    unknown = np.flatnonzero(
                        (ids < 0) | (ids >= len(self._known_rows) - 1)
                    ).tolist()
                    self._forget(_REMEMBERED + len(unknown))
                missing = list(map(tokens.__getitem__, unknown))
                words = list(dict.fromkeys(missing))
                first, self._used = self._used, self._used + len(words)
                scores = self._guess(words)
                self._table[first : self._used, : scores.shape[1]] = potentials(scores)
                self._index.update(zip(words, count(first)))
                ids.put(unknown, list(map(self._index.__getitem__, missing)))
            return ids, self._table

    def _forget(self, room: int) -> None:
        """Starts a new table with `room` free rows. The boundary's row stays last."""
        known = self._known_rows
        self._index, self._used = self._known_index.copy(), len(known) - 1
        self._table = np.zeros((len(known) + room, known.shape[1]), np.float32)
        self._table[: self._used], self._table[-1] = known[:-1], known[-1]
