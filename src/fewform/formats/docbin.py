"""Sentences as spaCy's documents, and files of them that `spacy train` reads."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any

from fewform.data.sentence import Sentence
from fewform.errors import InputError

SPAN_KEY = "sc"
"""Where spaCy's span categoriser looks by default."""


def annotate(tokens: Sequence[Any], sentence: Sentence, layers: Collection[str]) -> list[Any]:
    """Sets tags and morphs on spaCy's tokens for the sentence's words. Returns its fields."""
    from spacy.parts_of_speech import IDS
    from spacy.tokens import Token

    Token.set_extension("morphs", default=None, force=True)
    for position, token in enumerate(tokens):
        if "tags" in layers and sentence.labels:
            token.tag_ = sentence.labels[position]
            if token.tag_ in IDS:
                token.pos_ = token.tag_
        if "morphs" in layers and sentence.analyses:
            token._.morphs = list(sentence.analyses[position].morphs)
    runs = [run for run in sentence.fields or () if run.label] if "fields" in layers else []
    edges = [
        (tokens[run.first].idx + run.skipped, _end_of(tokens[run.end - 1]) - run.trimmed)
        for run in runs
    ]
    if not runs:
        return []
    document = tokens[0].doc
    if any(run.skipped or run.trimmed for run in runs):
        _split_at(document, sorted({edge for pair in edges for edge in pair}))
    return [document.char_span(*pair, run.label) for run, pair in zip(runs, edges, strict=True)]


def _end_of(token: Any) -> int:
    return int(token.idx) + len(token)


def _split_at(document: Any, edges: list[int]) -> None:
    """spaCy's spans hold whole tokens, so one that a value starts or ends in is split there."""
    groups = {
        key: [(span.start_char, span.end_char, span.label, span.kb_id, span.id) for span in group]
        for key, group in document.spans.items()
    }
    has_parse, has_sentences = map(document.has_annotation, ("DEP", "SENT_START"))
    old_starts = {token.idx for token in document}
    with document.retokenize() as retokenizer:
        for token in document:
            inner = edges[bisect_right(edges, token.idx) : bisect_left(edges, _end_of(token))]
            if inner:
                cuts = [0, *(edge - token.idx for edge in inner), len(token)]
                pieces = [token.text[start:end] for start, end in pairwise(cuts)]
                head = (token, 0) if token.head == token else token.head
                retokenizer.split(token, pieces, [head, *[(token, 0)] * len(inner)])
    # A new token is left with the annotation of whichever token had its position.
    for token in (token for token in document if token.idx not in old_starts):
        before = token.nbor(-1)
        for name in ("tag", "pos", "morph", "ent_type", "ent_kb_id", "ent_id"):
            setattr(token, name, getattr(before, name))
        if has_parse:
            token.dep_ = "dep"
        else:
            token.is_sent_start = False if has_sentences else None
    # Groups of spans count in tokens, and spaCy leaves them as they were.
    for key, spans in groups.items():
        group = document.spans[key]
        for number, (start, end, label, kb_id, span_id) in enumerate(spans):
            group[number] = document.char_span(start, end, label, kb_id, span_id=span_id)


def render(sentences: Iterable[Sentence], layers: Collection[str]) -> bytes:
    found = _empty(layers)
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    vocabulary = Vocab()
    for sentence in filter(None, sentences):
        starts, words = [*sentence.starts(), -1], sentence.words
        spaces = [0 <= starts[i + 1] != end for i, end in enumerate(sentence.ends(starts))]
        document = Doc(vocabulary, words, spaces)
        spans = annotate(list(document), sentence, layers)
        if "fields" in layers:
            document.ents = document.spans[SPAN_KEY] = spans
        found.add(document)
    return bytes(found.to_bytes())


def joined(parts: Iterable[bytes], layers: Collection[str]) -> bytes:
    whole = _empty(layers)
    for part in parts:
        whole.merge(_empty(layers).from_bytes(part))
    return bytes(whole.to_bytes())


def _empty(layers: Collection[str]) -> Any:
    try:
        from spacy.tokens import DocBin
    except ImportError:
        raise InputError("DocBin needs spaCy. Install fewform with the extra spacy.") from None
    # Morphs are user data, and packing that takes spaCy longer than all the rest.
    return DocBin(store_user_data="morphs" in layers)
