"""JSON Lines: an object a line, holding text or tokens."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError, quoted
from fewform.formats import records
from fewform.formats.lines import FilePath, name_of, numbered_lines
from fewform.text.tokenizer import Tokenizer

# Deeper than any real record, and shallow enough for the writer to nest it once more.
MAX_DEPTH = 200

_OWN_FIELDS = ("text", "start", "end", "line", "record")


def read(
    path: FilePath, encoding: str, columns: Sequence[str], tokenizer: Tokenizer, tokenized: bool
) -> Iterator[Sentence]:
    """Without `columns`, an object's `tokens` are read if it has them, and else its `text`."""
    for number, line in numbered_lines(path, encoding):
        if not line.strip():
            continue
        try:
            record = _parse(line)
            has_tokens = isinstance(record.get("tokens"), list)
            wanted = columns or ["tokens" if has_tokens else records.DEFAULT_COLUMN]
            names = [_field_named(name, record) for name in wanted]
            if any(isinstance(record[name], list) for name in names):
                yield from (_from_tokens(record, name, number) for name in names)
            else:
                yield from records.sentences_in(record, names, number, tokenizer, tokenized)
        except InputError as error:
            raise InputError(str(error), name_of(path), number) from None


def _parse(line: str) -> dict[str, Any]:
    # Python's parser keeps long integers exact and reads the NaN that Python programs write.
    try:
        record = json.loads(line, parse_constant=lambda name: None)
        if line.count("{") + line.count("[") > MAX_DEPTH and _depth(record) > MAX_DEPTH:
            raise RecursionError
        if "\\ud" in line.lower():
            json.dumps(record, ensure_ascii=False).encode()
    except RecursionError:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH}. Flatten it.") from None
    except UnicodeEncodeError:
        raise InputError("holds half of a \\u surrogate pair. Mend or remove it.") from None
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"not JSON ({cause}). Put one whole object on each line.") from None
    if not isinstance(record, dict):
        raise InputError('not a JSON object. Put one on each line, such as {"text": "..."}.')
    return record


def _depth(value: object) -> int:
    inner = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return 0 if inner is None else 1 + max(map(_depth, inner), default=0)


def _field_named(wanted: str, record: dict[str, Any]) -> str:
    name = records.matching_name(wanted, list(record))
    if name is None:
        found = ", ".join(map(quoted, list(record)[:10])) or "none"
        raise InputError(f"no field {wanted!r} (found: {found}). Name the text with --column.")
    if isinstance(record[name], dict | bool):
        raise InputError(f"the field {name!r} holds no text. Name another with --column.")
    return name


def _from_tokens(record: dict[str, Any], name: str, line: int) -> Sentence:
    words, labels = [], []
    for token in record[name] if isinstance(record[name], list) else [None]:
        fields = token if isinstance(token, dict) else {"text": token}
        word, label = fields.get("text"), fields.get("label") or ""
        if not isinstance(word, str) or not isinstance(label, str) or not _fits_a_cell(word):
            raise InputError(
                f'{name!r} must be a list of strings, or of objects with a string "text"; '
                "a token may not be blank or hold a tab or a line end."
            )
        words.append(word)
        labels.append(label)
    text = text_holding(words, record.get("text"))
    start, kept = record.get("start"), record.get("record")
    others = {key: value for key, value in record.items() if key not in (name, *_OWN_FIELDS)}
    return Sentence(
        words,
        text,
        start
        if isinstance(start, int) and 0 <= start < 2**62 and text is record.get("text")
        else 0,
        line,
        labels,
        record={**kept, **others} if isinstance(kept, dict) else others,
    )


def _fits_a_cell(word: str) -> bool:
    return bool(word.strip()) and "\t" not in word and word.splitlines() == [word]


def render(sentence: Sentence) -> str:
    if not sentence.words and sentence.record is None:
        return ""
    columns = sentence.words, sentence.starts(), sentence.labels or (), sentence.confidences or ()
    fields: dict[str, Any] = {
        "text": sentence.text,
        "start": sentence.start,
        "end": sentence.start + len(sentence.text),
        "line": sentence.line,
        "tokens": [
            {"text": word, "start": at, "end": at + len(word), "label": label, "confidence": sure}
            for word, at, label, sure in zip(*columns, strict=True)
        ],
    }
    if sentence.record:
        fields["record"] = orjson.Fragment(json.dumps(sentence.record, ensure_ascii=False))
    written = orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE).decode()
    # Some readers take these three for line ends.
    return (
        written.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    )
