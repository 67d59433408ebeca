"""The state of training after a cycle, kept in a file so that a stopped run can go on."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fewform.errors import InputError
from fewform.model import store
from fewform.parse.splitting import Counts, Treebank
from fewform.parse.tables import Layout

KIND = "unfinished parser"


@dataclass(frozen=True)
class TrainingState:
    cycles: int
    pruner: Counts
    counts: list[Counts]


@dataclass(frozen=True)
class Checkpoint:
    path: str | os.PathLike[str] | None
    origin: str
    """Identifies the input and the settings. A file of another origin is not used."""

    def save(self, state: TrainingState) -> None:
        if self.path is None:
            return
        arrays: dict[str, Any] = {}
        for number, counts in enumerate([state.pruner, *state.counts]):
            own = counts.layout.to_stored() | {"rules": counts.rules, "words": counts.words}
            arrays |= store.within(str(number), own)
        values = {"origin": self.origin, "cycles": state.cycles, "grammars": len(state.counts)}
        store.write(self.path, store.Stored(KIND, values, arrays))

    def load(self, treebank: Treebank) -> TrainingState | None:
        if self.path is None or not Path(self.path).exists():
            return None
        stored, skeleton = store.read(self.path), treebank.skeleton
        if stored.kind != KIND:
            raise InputError("is in the way of training's own file. Move or remove it.", self.path)
        if stored.values.get("origin") != self.origin:
            return None
        try:
            cycles, found = int(stored.values["cycles"]), []
            for number in range(stored.values["grammars"] + 1):
                own = store.under(str(number), stored.arrays)
                layout = Layout.from_stored(own, skeleton)
                store.require(
                    store.fits(own["rules"], np.float32, int(layout.offsets[-1])),
                    store.fits(own["words"], np.float32, len(treebank.entry_counts), layout.width),
                )
                found.append(Counts(layout, own["rules"], own["words"]))
        except (LookupError, TypeError, ValueError):
            raise store.damaged(self.path, "its parts do not fit together") from None
        logging.getLogger("fewform").info(f"Going on after cycle {cycles}, from {self.path}.")
        return TrainingState(cycles, found[0], found[1:])
