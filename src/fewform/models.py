"""Opening a model file of any kind."""

import os

from fewform import store
from fewform.errors import InputError, quoted
from fewform.tag.tagger import Tagger


def load(path: str | os.PathLike[str]) -> Tagger:
    """The model that `save` or `fewform train` wrote to `path`."""
    stored = store.read(path)
    if stored.kind != Tagger.KIND:
        kind = quoted(str(stored.kind))
        raise InputError(f"a model of the kind {kind}, which this fewform lacks. Upgrade it.", path)
    try:
        return Tagger.from_stored(stored)
    except (LookupError, TypeError, ValueError):
        raise store.damaged(path, "its parts do not fit together") from None
