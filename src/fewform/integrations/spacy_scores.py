"""What `nlp.evaluate` reports, under the names that spaCy's own components use."""

from collections.abc import Iterable
from typing import Any

from spacy.scorer import PRFScore, Scorer, get_ner_prf

Scores = dict[str, Any]


def of_tags(examples: Iterable[Any], **settings: Any) -> Scores:
    examples = list(examples)
    tags, parts = (Scorer.score_token_attr(examples, name, **settings) for name in ("tag", "pos"))
    return {**tags, **parts}


def of_fields(examples: Iterable[Any], **settings: Any) -> Scores:
    from fewform.formats.docbin import SPAN_KEY

    examples = list(examples)
    spans = Scorer.score_spans(
        examples,
        f"spans_{SPAN_KEY}",
        getter=lambda document, _: document.spans.get(SPAN_KEY, ()),
        has_annotation=lambda document: SPAN_KEY in document.spans,
        allow_overlap=True,
    )
    return {**get_ner_prf(examples), **spans}


def of_morphs(examples: Iterable[Any], **settings: Any) -> Scores:
    """Of the cuts inside each token of the reference that has `_.morphs`."""
    from fewform.data.morphs import cuts_of

    score, has_gold = PRFScore(), False
    for example in examples:
        for token, aligned in zip(example.reference, example.alignment.y2x, strict=True):
            if token._.morphs:
                guesses = (example.predicted[int(i)] for i in aligned)
                morphs = [morph for guess in guesses for morph in guess._.morphs or [guess.text]]
                score.score_set(set(cuts_of(morphs)), set(cuts_of(token._.morphs)))
                has_gold = True
    return {f"morphs_{k}": value if has_gold else None for k, value in score.to_dict().items()}
