"""From each older model format to the next."""

from collections.abc import Callable
from dataclasses import replace

from fewform.model.store import FORMAT_VERSION, Stored


def upgraded(stored: Stored) -> Stored:
    while stored.version < FORMAT_VERSION:
        stored = replace(_MIGRATIONS[stored.version](stored), version=stored.version + 1)
    return stored


def _from_1(stored: Stored) -> Stored:
    values = dict(stored.values)
    if space := values.get("space"):
        views = [["pretrained" if k == "outside" else k, size] for k, size in space["views"]]
        values["space"] = space | {"views": views}
    return replace(stored, values=values)


_MIGRATIONS: dict[int, Callable[[Stored], Stored]] = {1: _from_1}
