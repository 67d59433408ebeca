"""From each older model format to the next."""

from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files

import numpy as np

from fewform.model.store import FORMAT_VERSION, Stored, pack


def upgraded(stored: Stored) -> Stored:
    while stored.version < FORMAT_VERSION:
        stored = replace(_MIGRATIONS[stored.version](stored), version=stored.version + 1)
    return stored


def _from_1(stored: Stored) -> Stored:
    values, arrays = dict(stored.values), dict(stored.arrays)
    if space := values.get("space"):
        views = [["pretrained" if k == "outside" else k, size] for k, size in space["views"]]
        values |= {"space": space | {"views": views}, "rarest": 1}
        # Its vectors of rare words name their neighbours, so training on text must not reuse them.
        values["origin"] = f"format 1: {values['origin']}"
        scorer = files(__package__).joinpath("format-1-scorer.json").read_bytes()
        arrays["scorer"] = np.frombuffer(scorer, np.uint8)
    if stored.kind == "parser":
        values["heads"] = None
    clitics = [word.lower().replace("’", "'") for word in values.pop("clitics", ())]
    arrays["orthography"] = pack({"is_format_1": True, "enclitics": clitics})
    return replace(stored, values=values, arrays=arrays)


_MIGRATIONS: dict[int, Callable[[Stored], Stored]] = {1: _from_1}
