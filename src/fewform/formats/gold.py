"""The fields of labelled records, whether their files give spans or a label for each token."""

from collections.abc import Collection, Sequence

from fewform.data.fields import UNLABELLED, labels_of, schemes_of
from fewform.data.sentence import Sentence


def settle_fields(files: Sequence[Sequence[Sentence]], plain: Collection[str] = ()) -> None:
    """Gives each record of each file both its `fields` and plain `labels`.

    The labels in `plain` are known to name fields, whatever prefix they seem to have.
    """
    by_token = [[record for record in records if record.fields is None] for records in files]
    seen = [{label for record in records for label in record.labels or ()} for records in by_token]
    for records in files:
        for record in records:
            if record.fields is not None:
                record.labels = _labels_of_spans(record)
    for records, scheme in zip(by_token, schemes_of(seen, plain), strict=True):
        sequences = [record.labels or [UNLABELLED] * len(record) for record in records]
        for record, labels, runs in zip(records, sequences, scheme.runs(sequences), strict=True):
            record.labels, record.fields = list(map(scheme.name, labels)), runs


def _labels_of_spans(record: Sentence) -> Sequence[str]:
    """Labels that agree with the spans stay, since they tell which tokens are unlabelled."""
    given, found = record.labels or (), labels_of(record.fields or (), len(record))
    agree = all(own in (UNLABELLED, label) for own, label in zip(given, found, strict=False))
    return given if any(given) and agree else found
