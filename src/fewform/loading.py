"""Opening a model file of any kind."""

import os
from importlib import import_module
from typing import Any

from fewform.errors import InputError, quoted
from fewform.model import store
from fewform.model.migrations import upgraded

# By name, so that opening one kind does not wait for the others' imports.
_CLASSES = {
    "tagger": "Tagger",
    "fields": "FieldExtractor",
    "segmenter": "Segmenter",
    "bilingual": "BilingualTagger",
    "parser": "Parser",
}


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` or `fewform train` wrote to `path`."""
    stored = store.read(path)
    if not isinstance(stored.kind, str) or stored.kind not in _CLASSES:
        kind = quoted(str(stored.kind))
        raise InputError(f"a model of the kind {kind}, which this fewform lacks. Upgrade it.", path)
    try:
        return getattr(import_module("fewform"), _CLASSES[stored.kind]).from_stored(
            upgraded(stored)
        )
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise store.damaged(path, "its parts do not fit together") from None
