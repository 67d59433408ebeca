"""Opening a model file of any kind."""

import os
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, overload

from fewform.errors import InputError, quoted
from fewform.model import store
from fewform.model.base import Annotator
from fewform.model.migrations import upgraded

if TYPE_CHECKING:
    from fewform.bilingual.tagger import BilingualTagger
    from fewform.fields.extractor import FieldExtractor
    from fewform.parse.parser import Parser
    from fewform.segment.segmenter import Segmenter
    from fewform.tag.tagger import Tagger

Model: TypeAlias = "Tagger | FieldExtractor | Segmenter | BilingualTagger | Parser"
A = TypeVar("A", bound=Annotator[Any])


@overload
def load(path: str | os.PathLike[str]) -> Model: ...
@overload
def load(path: str | os.PathLike[str], kind: type[A]) -> A: ...
def load(path: str | os.PathLike[str], kind: type[Annotator[Any]] = Annotator) -> Annotator[Any]:
    """The model that `save` or `fewform train` wrote to `path`. With `kind`, it must be one."""
    stored = store.read(path)
    if (own_kind := _class_of(stored.kind)) is None:
        name = quoted(str(stored.kind))
        raise InputError(f"a model of the kind {name}, which this fewform lacks. Upgrade it.", path)
    if not issubclass(own_kind, kind):
        raise InputError(f"is a {stored.kind} model, and another kind is needed here.", path)
    try:
        return own_kind.from_stored(upgraded(stored))
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
        raise store.damaged(path, "its parts do not fit together") from None


def _class_of(kind: object) -> type[Annotator[Any]] | None:
    """Opening one kind does not wait for the others' imports."""
    match kind:
        case "tagger":
            from fewform.tag.tagger import Tagger

            return Tagger
        case "fields":
            from fewform.fields.extractor import FieldExtractor

            return FieldExtractor
        case "segmenter":
            from fewform.segment.segmenter import Segmenter

            return Segmenter
        case "bilingual":
            from fewform.bilingual.tagger import BilingualTagger

            return BilingualTagger
        case "parser":
            from fewform.parse.parser import Parser

            return Parser
    return None
