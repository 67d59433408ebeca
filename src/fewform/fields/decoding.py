"""What each kind of trained extractor finds, in one form."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np

from fewform.data.fields import find_runs
from fewform.data.sentence import Sentence
from fewform.fields.model import Decoded, FieldModel
from fewform.fields.paper import PaperModel
from fewform.fields.rows.model import RowModel

Trained = FieldModel | RowModel | PaperModel
"""A `RowModel` alone is a model of format 1."""


def decoded(model: Trained, records: Sequence[Sentence]) -> Decoded:
    if isinstance(model, FieldModel):
        return model.decode(records)
    labels, confidences = model.decode([record.words for record in records])
    bounds = np.fromiter(accumulate(map(len, records), initial=0), np.int64)
    runs = partial(find_runs, labels, model.labels, bounds, confidences=confidences)
    return Decoded(labels, confidences, runs)


def values_in(model: Trained, records: Sequence[Sentence]) -> list[dict[str, list[str]]]:
    if isinstance(model, FieldModel):
        values = model.values(records)
    else:
        pairs = enumerate(zip(records, decoded(model, records).runs(), strict=True))
        values = (
            (number, span.label, span.text)
            for number, (record, runs) in pairs
            for span in replace(record, fields=runs).spans
        )
    found: list[dict[str, list[str]]] = [{} for _ in records]
    for number, label, text in values:
        found[number].setdefault(label, []).append(text)
    return found
