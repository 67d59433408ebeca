"""Sentences as spaCy's documents, and files of them that `spacy train` reads."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from fewform.data.sentence import Sentence
from fewform.errors import InputError

SPAN_KEY = "sc"
"""Where spaCy's span categoriser looks by default."""


def annotate(tokens: Sequence[Any], sentence: Sentence, layers: Collection[str]) -> list[Any]:
    """Sets tags and morphs on spaCy's tokens for the sentence's words. Returns its fields."""
    from spacy.parts_of_speech import IDS
    from spacy.tokens import Span, Token

    Token.set_extension("morphs", default=None, force=True)
    for position, token in enumerate(tokens):
        if "tags" in layers and sentence.labels:
            token.tag_ = sentence.labels[position]
            if token.tag_ in IDS:
                token.pos_ = token.tag_
        if "morphs" in layers and sentence.analyses:
            token._.morphs = list(sentence.analyses[position].morphs)
    runs = (sentence.fields or ()) if "fields" in layers else ()
    return [Span(tokens[0].doc, tokens[r.first].i, tokens[r.end - 1].i + 1, r.label) for r in runs]


def render(sentences: Iterable[Sentence], layers: Collection[str]) -> bytes:
    found = _empty(layers)
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

    vocabulary = Vocab()
    for sentence in filter(None, sentences):
        starts, words = [*sentence.starts(), -1], sentence.words
        spaces = [0 <= starts[i + 1] != starts[i] + len(word) for i, word in enumerate(words)]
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
