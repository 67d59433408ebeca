"""Learn the structure of language from raw text and a few example words."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fewform.bilingual.aligner import align
    from fewform.bilingual.tagger import BilingualTagger
    from fewform.data.advice import Doubt, Explanation, Pick, Suggestion
    from fewform.data.fields import Span
    from fewform.data.morphs import Analysis
    from fewform.data.sentence import Sentence, Token
    from fewform.data.trees import Tree
    from fewform.errors import InputError, InputWarning
    from fewform.fields.extractor import FieldExtractor
    from fewform.formats.reading import TextFile
    from fewform.loading import load
    from fewform.model.base import Pipeline
    from fewform.parse.parser import Parser
    from fewform.report.page import make_report
    from fewform.score.fields import score_fields
    from fewform.score.links import score_links
    from fewform.score.morphs import score_morphs
    from fewform.score.tags import TagScores, score_tags
    from fewform.score.trees import score_trees
    from fewform.segment.segmenter import Segmenter
    from fewform.tag.tagger import Tagger

__all__ = [
    "Analysis",
    "BilingualTagger",
    "Doubt",
    "Explanation",
    "FieldExtractor",
    "InputError",
    "InputWarning",
    "Parser",
    "Pick",
    "Pipeline",
    "Segmenter",
    "Sentence",
    "Span",
    "Suggestion",
    "TagScores",
    "Tagger",
    "TextFile",
    "Token",
    "Tree",
    "align",
    "load",
    "make_report",
    "score_fields",
    "score_links",
    "score_morphs",
    "score_tags",
    "score_trees",
]

# Each name is imported when first used, so that `fewform --help` need not wait for NumPy.
_HOMES = {
    "Analysis": "data.morphs",
    "BilingualTagger": "bilingual.tagger",
    "Doubt": "data.advice",
    "Explanation": "data.advice",
    "FieldExtractor": "fields.extractor",
    "InputError": "errors",
    "InputWarning": "errors",
    "Parser": "parse.parser",
    "Pipeline": "model.base",
    "Segmenter": "segment.segmenter",
    "Sentence": "data.sentence",
    "Span": "data.fields",
    "Suggestion": "data.advice",
    "Pick": "data.advice",
    "TagScores": "score.tags",
    "Tagger": "tag.tagger",
    "TextFile": "formats.reading",
    "Token": "data.sentence",
    "Tree": "data.trees",
    "align": "bilingual.aligner",
    "load": "loading",
    "make_report": "report.page",
    "score_fields": "score.fields",
    "score_links": "score.links",
    "score_morphs": "score.morphs",
    "score_tags": "score.tags",
    "score_trees": "score.trees",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'fewform' has no attribute {name!r}")
        return getattr(import_module(f"fewform.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
