"""JSON Lines: an object a line, holding text or tokens."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

from fewform.data.fields import UNLABELLED, Run
from fewform.data.morphs import Analysis
from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError, quoted
from fewform.formats import brackets, records, spans
from fewform.text.tokenizer import Tokenizer

# Deeper than any real record, and shallow enough for the writer to nest it once more.
MAX_DEPTH = 200

# What `render` writes, and in which order it begins.
_PLACE = ["text", "start", "end", "line"]
_OWN_FIELDS = {*_PLACE, "tokens", "record", "spans", "tree", "constituents", "fallback"}
_OBJECT = re.compile(r'[\s\ufeff]*\{\s*"')
_ONE_A_LINE = "Put one whole object on each line."
# Python's parser keeps long integers exact and reads the NaN that Python programs write.
_DECODER = json.JSONDecoder(parse_constant=lambda name: None, strict=False)
_TEXT_KEY = re.compile(rf'"(?:{records.DEFAULT_COLUMN}|tokens)"\s*:', re.I)
_BRACKETS = re.compile(r"\s*\([^()]*\(")


def begins(text: str) -> bool:
    """Whether the text begins as JSON Lines does."""
    return bool(_OBJECT.match(text))


def names_text(top: str) -> bool:
    """Whether the beginning of a file has a field that is read without being named."""
    return bool(_TEXT_KEY.search(top))


def objects(lines: Iterable[tuple[int, str]], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in lines:
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            record, end = value_at(line, 0, _ONE_A_LINE)
            if end < len(line):
                raise InputError(f"not JSON (Extra data). {_ONE_A_LINE}")
            if not isinstance(record, dict):
                raise InputError(
                    'not a JSON object. Put one on each line, such as {"text": "..."}.'
                )
        except InputError as error:
            raise InputError(str(error), source, number) from None
        yield number, record


def sentences_in(
    record: Mapping[str, Any],
    line: int,
    columns: Sequence[str],
    tokenizer: Tokenizer,
    tokenized: bool,
) -> Iterator[Sentence]:
    """Without `columns`, an object's `tokens` are read if it has them, and else its `text`."""
    for sentence in _sentences(record, line, columns, tokenizer, tokenized):
        if spans.is_withheld(record):
            sentence.labels = [UNLABELLED] * len(sentence)
            sentence.fields = [Run(UNLABELLED, 0, len(sentence))] if sentence else None
            sentence.analyses = sentence.tree = None
        yield sentence


def _sentences(
    record: Mapping[str, Any],
    line: int,
    columns: Sequence[str],
    tokenizer: Tokenizer,
    tokenized: bool,
) -> Iterable[Sentence]:
    has_tokens = isinstance(record.get("tokens"), list)
    wanted = columns or ["tokens" if has_tokens else records.DEFAULT_COLUMN]
    names = [_field_named(name, record) for name in wanted]
    if any(isinstance(record[name], list) for name in names):
        return [_annotated(_from_tokens(record, name, line), record, name) for name in names]
    if isinstance(record.get("spans"), list) and not columns:
        text = str(record[names[0]] or "")
        words = text.split() if tokenized else tokenizer.words(text)
        sentence = Sentence(words, text, line=line, labels=[UNLABELLED] * len(words))
        return [_annotated(sentence, record, names[0])]
    return records.sentences_in(record, names, line, tokenizer, tokenized)


def value_at(text: str, start: int, remedy: str) -> tuple[Any, int]:
    """The value that starts there, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        own = text[start:end]
        if own.count("{") + own.count("[") > MAX_DEPTH and _depth(value) > MAX_DEPTH:
            raise RecursionError
        if "\\ud" in own.lower():
            json.dumps(value, ensure_ascii=False).encode()
    except RecursionError:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH}. Flatten it.") from None
    except UnicodeEncodeError:
        raise InputError("holds half of a \\u surrogate pair. Mend or remove it.") from None
    except ValueError as error:
        raise InputError(f"not JSON ({getattr(error, 'msg', error)}). {remedy}") from None
    return value, end


def _depth(value: object) -> int:
    inner = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else None
    )
    return 0 if inner is None else 1 + max(map(_depth, inner), default=0)


def _field_named(wanted: str, record: Mapping[str, Any]) -> str:
    name = records.matching_name(wanted, list(record))
    if name is None:
        found = ", ".join(map(quoted, list(record)[:10])) or "none"
        raise InputError(f"no field {wanted!r} (found: {found}). Name the text with --column.")
    if isinstance(record[name], dict | bool):
        raise InputError(f"the field {name!r} holds no text. Name another with --column.")
    return name


def _from_tokens(record: Mapping[str, Any], name: str, line: int) -> Sentence:
    words, labels, analyses = [], [], []
    for token in record[name] if isinstance(record[name], list) else [None]:
        fields = token if isinstance(token, dict) else {"text": token}
        word, label = fields.get("text"), fields.get("label") or ""
        if isinstance(word, str) and word.isspace():
            continue  # spaCy and Prodigy make tokens of line ends and extra spaces.
        if not isinstance(word, str) or not isinstance(label, str) or not _fits_a_cell(word):
            raise InputError(
                f'{name!r} must be a list of strings, or of objects with a string "text"; '
                "a token may not be blank or hold a tab or a line end."
            )
        words.append(word)
        labels.append(label)
        analyses.append(_analysis(fields.get("morphs"), word))
    sentence = Sentence(words, text_holding(words, record.get("text")), line=line, labels=labels)
    sentence.analyses = analyses if any(analysis.morphs for analysis in analyses) else None
    return sentence


def _annotated(sentence: Sentence, record: Mapping[str, Any], name: str) -> Sentence:
    """With the object's spans and tree, and all its fields that the sentence does not stand for."""
    has_text, has_spans = sentence.text == record.get("text"), isinstance(record.get("spans"), list)
    used, kept = {name, *["text"] * has_text, *["spans"] * has_spans}, {}
    if _is_own_output(record):
        used |= _OWN_FIELDS
        kept = record.get("record", {})
        sentence.start = record["start"] if has_text else 0
    sentence.record = kept | {key: value for key, value in record.items() if key not in used}
    if has_spans and not spans.is_withheld(record):
        sentence.fields = spans.read(record["spans"], sentence)
    if isinstance(tree := record.get("tree"), str) and _BRACKETS.match(tree):
        sentence.tree = next((found for _, found in brackets.parse([(0, tree)])), None)
    return sentence


def _is_own_output(record: Mapping[str, Any]) -> bool:
    """Whether `start`, `end` and `line` are as `render` writes them, and no data of the user's."""
    text, start, end, line = map(record.get, _PLACE)
    if not (type(start) is int and type(end) is int and type(line) is int and 0 <= start < 2**62):
        return False
    if not isinstance(text, str) or end - start != len(text):
        return False
    if not isinstance(record.get("record", {}), dict):
        return False
    tokens, values = (_with_offsets(record.get(key)) for key in ("tokens", "spans"))
    if record.get("tokens") and not tokens:
        return False
    placed = tokens[:1] or values
    if not all(start <= item["start"] <= item["end"] <= end for item in placed):
        return False
    # A span whose text was edited fits neither way.
    for base in (start, 0) if start > 0 else ():
        if any(i.get("text") == text[i["start"] - base : i["end"] - base] for i in placed):
            return base == start
    # The offsets would fit either way, so the keys have to tell.
    has_own_keys = list(record)[: len(_PLACE)] == _PLACE, record.keys() <= _OWN_FIELDS
    return any(has_own_keys) if tokens else bool(placed) and all(has_own_keys)


def _with_offsets(items: object) -> list[dict[str, Any]]:
    return [
        item
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict) and type(item.get("start")) is type(item.get("end")) is int
    ]


def _analysis(morphs: object, word: str) -> Analysis:
    listed = morphs if isinstance(morphs, list) else []
    texts = [str(morph.get("text") if isinstance(morph, dict) else morph) for morph in listed]
    if texts and "".join(texts) != word:
        raise InputError(f"the morphs of {quoted(word)} do not join up to it.")
    return Analysis(texts, (), ())


def _fits_a_cell(word: str) -> bool:
    return bool(word.strip()) and "\t" not in word and word.splitlines() == [word]


def render(sentence: Sentence, layers: Collection[str]) -> str:
    if not sentence.words and sentence.record is None and sentence.fields is None:
        return ""
    starts = sentence.starts()
    columns = sentence.words, starts, sentence.ends(starts)
    tokens: list[dict[str, Any]]
    if "tags" in layers:
        rows = zip(*columns, sentence.labels or (), sentence.confidences or (), strict=True)
        tokens = [
            {"text": word, "start": at, "end": end, "label": label, "confidence": sure}
            for word, at, end, label, sure in rows
        ]
    else:
        tokens = [
            {"text": word, "start": at, "end": end} for word, at, end in zip(*columns, strict=True)
        ]
    for token, (morphs, kinds, sure) in zip(tokens, sentence.analyses or (), strict=False):
        token["morphs"] = [{"text": m, "kind": k} for m, k in zip(morphs, kinds, strict=True)]
        token["boundaries"] = sure
    fields: dict[str, Any] = {
        "text": sentence.text,
        "start": sentence.start,
        "end": sentence.start + len(sentence.text),
        "line": sentence.line,
    }
    # A rejected record has no spans to give back, and a skipped span must stay so.
    if sentence.fields is not None and sentence.fields != [Run(UNLABELLED, 0, len(sentence))]:
        fields["spans"] = [
            span._asdict() if span.label else span._asdict() | {"answer": "ignore"}
            for span in sentence.spans
        ]
    if "trees" in layers and (tree := sentence.tree):
        fields["tree"], fields["fallback"] = str(tree), tree.fallback
        fields["constituents"] = [constituent._asdict() for constituent in tree.constituents]
        for token, tag in zip(tokens, tree.tags, strict=True):
            token["tag"] = tag
    fields["tokens"] = tokens
    if sentence.record:
        fields["record"] = orjson.Fragment(json.dumps(sentence.record, ensure_ascii=False))
    written = orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE).decode()
    # Some readers take these three for line ends.
    return (
        written.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
    )
