"""spaCy components. spaCy finds them by entry point, so nothing needs importing."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Token
from spacy.util import filter_spans, minibatch

from fewform.errors import InputError
from fewform.integrations import spacy_scores

Token.set_extension("morphs", default=None, force=True)


class Component(Pipe):  # type: ignore[misc]
    """The model is opened when first needed, since a saved pipeline brings its own copy."""

    def __init__(
        self, layer: str, model: str | None, name: str, scorer: Callable[..., Any]
    ) -> None:
        self.name, self.scorer, self._layer, self._path = name, scorer, layer, model
        self._model: Any = None

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy also asks while it loads, when the original file may be gone."""
        with suppress(InputError):
            return tuple(self._opened().labels_)
        return ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle too brings its own copy."""
        self._opened()
        return Component, (self._layer, self._path, self.name, self.scorer), vars(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__ = dict(state)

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
        self._annotate([document])
        return document

    def pipe(self, stream: Iterable[Any], batch_size: int = 256) -> Iterator[Any]:
        for documents in minibatch(stream, batch_size):
            try:
                self._annotate(documents)
            except Exception as error:
                self.get_error_handler()(self.name, self, documents, error)
            else:
                yield from documents

    def _annotate(self, documents: list[Any]) -> None:
        """A tagger goes by sentences where the pipeline has set them. A record is a document."""
        from fewform.data.sentence import Sentence
        from fewform.formats import docbin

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
                s for tokens in own for s in docbin.annotate(tokens, next(results), [self._layer])
            ]
            if self._layer == "fields":
                document.spans[docbin.SPAN_KEY] = [
                    *document.spans.get(docbin.SPAN_KEY, ()),
                    *spans,
                ]
                # Entities that are already there stay.
                free = [span for span in spans if not any(token.ent_type for token in span)]
                document.ents = filter_spans([*document.ents, *free])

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


def _factory(name: str, layer: str, own_scorer: Callable[..., Any], **meta: Any) -> Any:
    def make(
        nlp: Any, name: str, model: str | None, scorer: Callable[..., Any] | None
    ) -> Component:
        return Component(layer, model, name, scorer or own_scorer)

    return Language.factory(name, default_config={"model": None, "scorer": None}, **meta)(make)


make_tagger = _factory(
    "fewform_tagger",
    "tags",
    spacy_scores.of_tags,
    assigns=["token.tag", "token.pos"],
    default_score_weights={"tag_acc": 1.0, "pos_acc": None},
)
make_fields = _factory(
    "fewform_fields",
    "fields",
    spacy_scores.of_fields,
    assigns=["doc.spans", "doc.ents", "token.ent_iob", "token.ent_type"],
    retokenizes=True,
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}
    | dict.fromkeys(["spans_sc_f", "spans_sc_p", "spans_sc_r"]),
)
make_segmenter = _factory(
    "fewform_segmenter",
    "morphs",
    spacy_scores.of_morphs,
    assigns=["token._.morphs"],
    default_score_weights={"morphs_f": 1.0, "morphs_p": 0.0, "morphs_r": 0.0},
)
