"""Token accuracy and span precision, recall and F1 of fields."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import eq

from fewform.data.fields import OUTSIDE, UNLABELLED
from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.gold import settle_fields
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import Text, describe, read
from fewform.score.tags import LabelScore, TagScores, label_score, score_tags
from fewform.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class FieldScores(TagScores):
    span_precision: float
    span_recall: float
    span_f1: float
    spans: dict[str, LabelScore]


@dataclass
class _Side:
    """Places count the characters other than spaces, so that the two sides' tokens may differ."""

    records: list[Sentence]
    characters: str
    starts: list[int]
    spans: set[tuple[str, int, int]]
    withheld: set[int]
    """The places of records and spans that an annotator rejected or ignored."""

    @classmethod
    def of(cls, records: list[Sentence]) -> "_Side":
        words = ["".join(canonical(word).split()) for r in records for word in r.words]
        starts, spans, done = list(accumulate(map(len, words), initial=0)), set(), 0
        withheld = set[int]()
        for record in records:
            for label, first, end, *_ in record.fields or ():
                start, stop = starts[done + first], starts[done + end]
                if label == UNLABELLED:
                    withheld.update(range(start, stop))
                else:
                    spans.add((label, start, stop))
            done += len(record)
        return cls(records, "".join(words), starts, spans, withheld)

    def relabelled(self, other: "_Side") -> Iterator[Sentence]:
        """These records, each token with the label of the other side's token where it starts."""
        labels = [label for record in other.records for label in record.labels or ()]
        starts = iter(self.starts)
        for record in self.records:
            found = [labels[bisect_right(other.starts, next(starts)) - 1] for _ in record.words]
            yield replace(record, labels=[label or OUTSIDE for label in found])


def _records(text: Text, name: str) -> list[Sentence]:
    records = list(filter(None, read(text, Tokenizer("line"))))
    if any(record.fields is None and record.labels is None for record in records):
        raise InputError("holds no fields. Give TSV, or JSON Lines with spans.", name)
    return records


def score_fields(
    gold: Text, predicted: Text, prototypes: PrototypeSource | None = None
) -> FieldScores:
    """Compares two labellings of the same text. A span is right if its label and both ends are."""
    gold_name, name = describe(gold, "the gold text"), describe(predicted, "the prediction")
    files = _records(gold, gold_name), _records(predicted, name)
    settle_fields(files)
    truth, guess = map(_Side.of, files)
    if truth.characters != guess.characters:
        at = list(map(eq, truth.characters + " ", guess.characters + "\n")).index(False)
        found, wanted = (quoted(side.characters[at : at + 30]) for side in (guess, truth))
        message = f"has {found} where {gold_name} has {wanted}. Both need the same text."
        raise InputError(message, name)
    tokens = score_tags(truth.records, truth.relabelled(guess), prototypes)
    made = {span for span in guess.spans if not truth.withheld.issuperset(range(*span[1:]))}
    counts = [
        Counter(label for label, _, _ in spans) for spans in (truth.spans & made, truth.spans, made)
    ]
    overall = label_score(*(found.total() for found in counts))
    return FieldScores(
        **vars(tokens),
        span_precision=overall.precision,
        span_recall=overall.recall,
        span_f1=overall.f1,
        spans={k: label_score(*(c[k] for c in counts)) for k in sorted(counts[1] | counts[2])},
    )
