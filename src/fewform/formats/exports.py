"""What doccano, Label Studio and Prodigy export, as records with `text` and `spans`."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from fewform.errors import InputError, warn
from fewform.formats import records
from fewform.formats.records import Row

Record = Mapping[str, Any]

# Fewer records in a row may well have no spans.
_LEAST_UNSEEN = 10
_DOCCANO_KEYS = "label", "labels", "entities", "annotations"
_TOKEN_LABEL_KEYS = "ner_tags", "tags", "labels"
_REGIONS_IN_A_CELL = re.compile(r'\s*\[\s*\{.*"labels"', re.S)
_INSIDE_A_WORD = re.compile(r"(?<=\w)\w")


def with_text(record: Record, columns: Sequence[str]) -> Record:
    """Label Studio keeps a task's own fields under `data`, and an older doccano its text."""
    data, wanted = record.get("data"), columns or [records.DEFAULT_COLUMN]
    if "tokens" in record or records.matching_names(wanted, list(record)):
        return record
    others = {name: value for name, value in record.items() if name != "data"}
    if isinstance(data, Mapping):
        return {**others, **data}
    is_doccano = (
        isinstance(data, str) and not columns and not others.keys().isdisjoint(_DOCCANO_KEYS)
    )
    return {**others, records.DEFAULT_COLUMN: data} if is_doccano else record


def is_labelled(record: Record) -> bool:
    """Whether it has labels of its own, and so is no row of a table of fields."""
    has_ours = any(isinstance(record.get(key), list | tuple) for key in ("spans", "tokens"))
    return has_ours or _spans(record) is not None or _is_unanswered(record)


def as_far_as_done(rows: Iterable[Row], source: str) -> Iterator[Row]:
    """doccano gives a record that nobody has seen an empty list. A long run at the end is such."""
    rows = list(rows)
    unseen = len(list(takewhile(lambda row: _is_blank(row.cells), reversed(rows))))
    if unseen >= max(_LEAST_UNSEEN, len(rows) / 2) and unseen < len(rows):
        warn(f"its last {unseen:,} records have no spans, and are taken for unlabelled.", source)
        rows[-unseen:] = [r._replace(cells=r.cells | {"answer": "ignore"}) for r in rows[-unseen:]]
    yield from rows


def _is_blank(record: Record) -> bool:
    says_more = {"spans", "tokens", "annotation_id"} & record.keys() or _answers(record)
    return not says_more and _spans(record) == []


def with_spans(record: Record, columns: Sequence[str] = ()) -> Record:
    """A record that is no export stays as it is. `columns` may name its text."""
    if isinstance(record.get("spans"), list | tuple):
        return record
    if labelled := _labelled_tokens(record):
        return labelled
    spans = _spans(record)
    if spans is None and not _is_unanswered(record):
        return record
    text = _text(record, spans or [], columns)
    kept = {key: record[key] for key in ("tokens", "answer") if key in record}
    found = {**kept, "text": text, "spans": _placed(spans or [], text)}
    return found | {"answer": "ignore"} if spans is None else found


def _labelled_tokens(record: Record) -> Record | None:
    """Tokens with their labels in a list beside them."""
    tokens = record.get("tokens")
    for labels in map(record.get, _TOKEN_LABEL_KEYS):
        if (
            tokens
            and _holds(tokens, str)
            and _holds(labels, str)
            and len(labels or ()) == len(tokens)
        ):
            pairs = zip(tokens, labels or (), strict=True)
            return {**record, "tokens": [{"text": word, "label": label} for word, label in pairs]}
    return None


def _holds(items: object, kind: Any) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(item, kind) for item in items)


def _answers(task: Record) -> list[Record] | None:
    """The annotations of Label Studio's full export, but for skipped ones. The best is last."""
    given = task.get("annotations", task.get("completions", [] if "predictions" in task else None))
    if not isinstance(task.get("data"), Mapping) or not _holds(given, Mapping):
        return None
    kept = [one for one in given if not (one.get("was_cancelled") or one.get("skipped"))]
    return sorted(kept, key=lambda one: (bool(one.get("ground_truth")), str(one.get("created_at"))))


def _is_unanswered(task: Record) -> bool:
    return _answers(task) == [] or ("annotation_id" in task and not task["annotation_id"])


def _spans(record: Record) -> list[Record] | None:
    if (answers := _answers(record)) is not None:
        if not answers:
            return None
        results = answers[-1].get("result")
        values = [one.get("value") for one in results or ()] if _holds(results, Mapping) else []
        return _regions(values)
    # Label Studio's short exports name a field after each control of the page.
    if regions := [span for value in record.values() for span in _regions(_decoded(value))]:
        return regions
    lists = [own for own in map(record.get, _DOCCANO_KEYS) if _holds(own, list | tuple | Mapping)]
    found = [list(map(_doccano_span, own or ())) for own in lists]
    if found := [own for own in found if all(own)]:
        return max(found, key=len)
    is_accepted = record.get("answer") == "accept" and "tokens" in record and "_task_hash" in record
    return [] if is_accepted or record.get("annotation_id") else None


def _decoded(value: object) -> object:
    if isinstance(value, str) and _REGIONS_IN_A_CELL.match(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _regions(values: object) -> list[Record]:
    return [
        {
            "label": label,
            "start": value["start"],
            "end": value.get("end"),
            "text": value.get("text"),
        }
        for value in (values if isinstance(values, list) else ())
        if isinstance(value, Mapping) and "start" in value and _holds(value.get("labels"), str)
        for label in value["labels"]
    ]


def _doccano_span(item: Any) -> Record:
    """Empty if it is something else. An old export numbers its labels."""
    if isinstance(item, Mapping):
        start, end = (item.get(f"{edge}_offset", item.get(edge)) for edge in ("start", "end"))
        item = start, end, item.get("label")
    if len(item) != 3 or not type(item[0]) is type(item[1]) is int or item[2] is None:
        return {}
    return {"start": item[0], "end": item[1], "label": str(item[2])}


def _text(record: Record, spans: list[Record], columns: Sequence[str]) -> str:
    """The field that is named, or else the one that holds what the spans quote."""
    data = record.get("data")
    fields = {**record, **data} if isinstance(data, Mapping) else record
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    for wanted in (*columns, records.DEFAULT_COLUMN, "data"):
        if name := records.matching_name(wanted, list(texts)):
            return texts[name]
    own = [text for name, text in texts.items() if not isinstance(data, Mapping) or name in data]
    own = [text for text in own if not _REGIONS_IN_A_CELL.match(text)]
    quotes = [span["text"] for span in spans if isinstance(span.get("text"), str)]
    if not own:
        raise InputError("has labels, but no text. Export the text with them.")
    return max(
        own, key=lambda text: (sum(quote in text for quote in quotes), " " in text, len(text))
    )


def _placed(spans: list[Record], text: str) -> list[Record]:
    """A browser counts an emoji as two characters, and a script as one. The edges show which."""
    spans = [
        {**span, "text": span.get("text") if str(span.get("text")) in text else None}
        for span in spans
    ]
    edges = [span[edge] for span in spans for edge in ("start", "end")]
    if not text or max(text) <= "\uffff" or any(type(edge) is not int for edge in edges):
        return spans
    offsets = [i for i, letter in enumerate(text + " ") for _ in range(1 + (letter > "\uffff"))]
    if not all(0 <= edge < len(offsets) for edge in edges):
        return spans
    moved: list[Record] = [
        {**s, "start": offsets[s["start"]], "end": offsets[s["end"]]} for s in spans
    ]
    return min(moved, spans, key=lambda own: sum(_misfit(span, text) for span in own))


def _misfit(span: Record, text: str) -> int:
    start, end = int(span["start"]), int(span["end"])
    held = text[start:end]
    inside = sum(bool(_INSIDE_A_WORD.match(text, edge)) for edge in (start, end))
    return inside + (held != held.strip()) + (end > len(text)) + (span["text"] not in (None, held))
