"""A sentence's labels as the page edits them: a mark for each token's tag, or for each value."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError


class Mark(NamedTuple):
    """`start` and `end` count code points in the sentence's own text."""

    start: int
    end: int
    label: str


def key_of(sentence: Sentence) -> str:
    """What a sentence is known by from one sitting to the next, however it is split."""
    return "".join(sentence.words)


def bare(sentence: Sentence) -> Sentence:
    """With no labels, and a text that reading it back will keep."""
    return Sentence(sentence.words, text_holding(sentence.words, sentence.text))


def places_of(sentence: Sentence) -> list[tuple[int, int]]:
    return [(token.start, token.end) for token in sentence.tokens]


def marks_of(sentence: Sentence) -> list[Mark]:
    found: Iterable[Any] = sentence.tokens if sentence.fields is None else sentence.spans
    base = sentence.start
    return [Mark(one.start - base, one.end - base, one.label) for one in found if one.label]


def checked_marks(given: Iterable[Any], sentence: Sentence, are_tags: bool) -> list[Mark]:
    """From what the page sent."""
    misfit = InputError("those labels do not fit the text. Load the page again.")
    if not all(isinstance(one, list) and list(map(type, one)) == [int, int, str] for one in given):
        raise misfit
    marks, text = sorted(Mark(*one) for one in given), sentence.text
    if (
        not all(0 <= a < b <= len(text) and text[a:b].strip() for a, b, _ in marks)
        or any(left.end > right.start for left, right in pairwise(marks))
        or (are_tags and not {mark[:2] for mark in marks} <= set(places_of(sentence)))
    ):
        raise misfit
    if are_tags and not marks:
        raise InputError("no word has a label. Label some, or skip the sentence.")
    return marks


def as_record(sentence: Sentence, marks: list[Mark], are_tags: bool) -> dict[str, Any]:
    """As JSON Lines hold labelled data."""
    text = sentence.text
    if not are_tags:
        spans = [mark._asdict() | {"text": text[mark.start : mark.end]} for mark in marks]
        return {"text": text, "spans": spans, "tokens": sentence.words}
    labels = {mark.start: mark.label for mark in marks}
    tokens = [{"text": one.text, "label": labels.get(one.start)} for one in sentence.tokens]
    return {"text": text, "tokens": tokens}
