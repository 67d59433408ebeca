"""Learn the structure of language from raw text and a few example words."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewform.data.sentence import Sentence, Token
    from fewform.errors import InputError, InputWarning
    from fewform.formats.reading import TextFile
    from fewform.models import load
    from fewform.score.tags import TagScores, score_tags
    from fewform.tag.explain import Explanation
    from fewform.tag.suggest import Doubt, Suggestion
    from fewform.tag.tagger import Tagger

__all__ = [
    "Doubt",
    "Explanation",
    "InputError",
    "InputWarning",
    "Sentence",
    "Suggestion",
    "TagScores",
    "Tagger",
    "TextFile",
    "Token",
    "load",
    "score_tags",
]

# Each name is imported when first used, so that `fewform --help` need not wait for NumPy.
_HOMES = {
    "Doubt": "tag.suggest",
    "Explanation": "tag.explain",
    "InputError": "errors",
    "InputWarning": "errors",
    "Sentence": "data.sentence",
    "Suggestion": "tag.suggest",
    "TagScores": "score.tags",
    "Tagger": "tag.tagger",
    "TextFile": "formats.reading",
    "Token": "data.sentence",
    "load": "models",
    "score_tags": "score.tags",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'fewform' has no attribute {name!r}")
        return getattr(import_module(f"fewform.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
