"""spaCy components. spaCy finds them by entry point, so nothing needs importing."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.tokens import Token
from spacy.util import filter_spans, minibatch

from fewform.errors import InputError

Token.set_extension("morphs", default=None, force=True)


class Component:
    """The model is opened when first needed, since a saved pipeline brings its own copy."""

    def __init__(self, layer: str, model: str | None) -> None:
        self._layer, self._path = layer, model
        self._model: Any = None

    def _opened(self) -> Any:
        """No property named `model`: spaCy probes for that before it loads the saved copy."""
        if self._model is None:
            if self._path is None:
                raise InputError('the component has no model. Pass config={"model": PATH}.')
            self._open(self._path)
        return self._model

    def _open(self, path: str | Path) -> Self:
        from fewform.loading import load

        if (model := load(path)).LAYER != self._layer:
            raise InputError(f"is a {model.KIND} model, which finds no {self._layer}.", path)
        self._model = model
        return self

    def __call__(self, document: Any) -> Any:
        return next(self.pipe([document]))

    def pipe(self, stream: Iterable[Any], batch_size: int = 256) -> Iterator[Any]:
        """A tagger goes by sentences where the pipeline has set them. A record is a document."""
        from fewform.data.sentence import Sentence
        from fewform.formats import docbin

        for documents in minibatch(stream, batch_size):
            groups = [
                [[t for t in part if not t.is_space] for part in self._parts(d)] for d in documents
            ]
            sentences = [
                Sentence([token.text for token in tokens], _text_of(tokens))
                for own in groups
                for tokens in own
            ]
            self._opened().annotate_in_place(sentences)
            results = iter(sentences)
            for document, own in zip(documents, groups, strict=True):
                spans = [
                    s
                    for tokens in own
                    for s in docbin.annotate(tokens, next(results), [self._layer])
                ]
                if self._layer == "fields":
                    document.spans[docbin.SPAN_KEY] = [
                        *document.spans.get(docbin.SPAN_KEY, ()),
                        *spans,
                    ]
                    # Entities that are already there stay.
                    free = [span for span in spans if not any(token.ent_type for token in span)]
                    document.ents = filter_spans([*document.ents, *free])
                yield document

    def _parts(self, document: Any) -> Any:
        has_sentences = self._layer == "tags" and document.has_annotation("SENT_START")
        return document.sents if has_sentences else [document]

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._opened().save(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._open(path)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(Path(folder, "model"))
            return Path(folder, "model").read_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Self:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "model").write_bytes(content)
            return self._open(Path(folder, "model"))


def _text_of(tokens: list[Any]) -> str:
    """With its own spacing, which a regular expression may ask for."""
    return str(tokens[0].doc[tokens[0].i : tokens[-1].i + 1].text) if tokens else ""


def _factory(name: str, layer: str, assigns: list[str]) -> Any:
    def make(nlp: Any, name: str, model: str | None) -> Component:
        return Component(layer, model)

    return Language.factory(name, default_config={"model": None}, assigns=assigns)(make)


make_tagger = _factory("fewform_tagger", "tags", ["token.tag", "token.pos"])
make_fields = _factory("fewform_fields", "fields", ["doc.spans", "doc.ents"])
make_segmenter = _factory("fewform_segmenter", "morphs", ["token._.morphs"])
