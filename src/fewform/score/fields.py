"""Token accuracy and span precision, recall and F1 of fields."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from operator import eq
from typing import Any

from fewform.data.fields import OUTSIDE, UNLABELLED, Scheme
from fewform.data.forms import canonical
from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import prototypes as prototype_format
from fewform.formats.corrections import Table
from fewform.formats.formulas import unescaped
from fewform.formats.gold import settle_fields
from fewform.formats.labelled import FieldReader, Labelled, sources_of
from fewform.formats.prototypes import PrototypeSource
from fewform.formats.reading import describe, is_data_frame
from fewform.formats.table import FIELD_SUFFIX
from fewform.score.tags import LabelScore, TagScores, label_score, score_tags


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
        words = [word for record in records for word in _compared_words(record)]
        starts, spans, done = list(accumulate(map(len, words), initial=0)), set(), 0
        withheld = set[int]()
        for record in records:
            for label, first, end, _, skipped, trimmed in record.fields or ():
                before, last = record.words[first][:skipped], record.words[end - 1]
                start = starts[done + first] + len(_compared(before))
                stop = starts[done + end - 1] + len(_compared(last[: len(last) - trimmed]))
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


def _compared(text: str) -> str:
    return "".join(canonical(text).split())


def _compared_words(record: Sentence) -> list[str]:
    """A table that was run again has kept the apostrophe before a formula as a token."""
    words = list(map(_compared, record.words))
    return ["", *words[1:]] if words[0] == "'" and unescaped(record.text) != record.text else words


def _name(given: Any, otherwise: str) -> str:
    return otherwise if is_data_frame(given) else describe(given, otherwise)


def _both_sides(
    gold: Labelled, predicted: Labelled, labels: Collection[str]
) -> list[list[Sentence]]:
    """Each side helps to tell which columns of a table on the other side are fields."""
    reader = FieldReader(labels=labels)
    mended = reader.table_in(gold)
    reader = replace(reader, texts=mended.texts if mended else ())
    written = reader.table_in(predicted)
    if not mended:
        truths = _records(gold, None, reader)
        return [truths, _records(predicted, written, _knowing(reader, truths))]
    # Running a model on the gold table puts its fields after gold's, under other names.
    added = set(written.header) - set(mended.header) if written else set()
    is_run_again = any(column.endswith(FIELD_SUFFIX) for column in added)
    guesses = _records(predicted, written, replace(reader, inputs=mended.header * is_run_again))
    truths = _records(gold, mended, _knowing(reader, guesses))
    return [truths, _in_order_of(truths, guesses)]


def _records(given: Labelled, table: Table | None, reader: FieldReader) -> list[Sentence]:
    groups = [reader.of_table(table)] if table else [own for _, own in sources_of(given, reader)]
    return list(filter(None, chain.from_iterable(groups)))


def _knowing(reader: FieldReader, records: list[Sentence]) -> FieldReader:
    by_token = {label for r in records if r.fields is None for label in r.labels or ()}
    names = {run.label for record in records for run in record.fields or ()}
    names.update(map(Scheme.of(by_token).name, by_token), reader.labels)
    return replace(reader, labels=names - {UNLABELLED})


def _in_order_of(gold: list[Sentence], predicted: list[Sentence]) -> list[Sentence]:
    """A mended table may have lost rows, or have them in another order."""
    by_text = defaultdict[str, deque[Sentence]](deque)
    for record in predicted:
        by_text["".join(_compared_words(record))].append(record)
    try:
        return [by_text["".join(_compared_words(record))].popleft() for record in gold]
    except IndexError:
        return predicted


def score_fields(
    gold: Labelled, predicted: Labelled, prototypes: PrototypeSource | None = None
) -> FieldScores:
    """Compares two labellings of the same text. A span is right if its label and both ends are."""
    gold_name, name = _name(gold, "the gold text"), _name(predicted, "the prediction")
    listed = None if prototypes is None else prototype_format.load(prototypes)
    files = _both_sides(gold, predicted, listed.labels if listed else ())
    for records, own_name in zip(files, (gold_name, name), strict=True):
        if any(record.fields is None and record.labels is None for record in records):
            message = "holds no fields. Give TSV, JSON Lines with spans, or a table of fields."
            raise InputError(message, own_name)
    settle_fields(files)
    truth, guess = map(_Side.of, files)
    if truth.characters != guess.characters:
        at = list(map(eq, truth.characters + " ", guess.characters + "\n")).index(False)
        found, wanted = (quoted(side.characters[at : at + 30]) for side in (guess, truth))
        message = f"has {found} where {gold_name} has {wanted}. Both need the same text."
        raise InputError(message, name)
    tokens = score_tags(truth.records, truth.relabelled(guess), listed)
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
