"""Word links between the two sides of sentence pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from fewform.data.arrays import Flags, Longs
from fewform.data.bulk import without_collection

Link = tuple[int, int]
"""A position in the source sentence and one in the target sentence, from 0."""


@dataclass(frozen=True)
class Links:
    """Three columns, in order of pair, source position and target position."""

    pairs: Longs
    sources: Longs
    targets: Longs

    @classmethod
    def of(cls, lines: Sequence[Iterable[Link]]) -> "Links":
        rows = chain.from_iterable(
            (n, *link) for n, own in enumerate(lines) for link in sorted(own)
        )
        return cls(*np.fromiter(rows, np.int64).reshape(-1, 3).T)

    @without_collection()
    def lines(self, pairs: int) -> list[list[Link]]:
        links = list(zip(self.sources.tolist(), self.targets.tolist(), strict=True))
        bounds = np.searchsorted(self.pairs, np.arange(pairs + 1)).tolist()
        return [links[start:end] for start, end in pairwise(bounds)]

    def only(self, kept: Flags) -> "Links":
        return Links(self.pairs[kept], self.sources[kept], self.targets[kept])

    def uncrossed(self) -> "Links":
        """Reading from the left, without each link that crosses one that was kept."""
        kept, last_pair, reach = [], -1, 0
        for pair, target in zip(self.pairs.tolist(), self.targets.tolist(), strict=True):
            kept.append(pair != last_pair or target >= reach)
            last_pair, reach = pair, target if kept[-1] else reach
        return self.only(np.array(kept, np.bool_))
