"""Choosing how annotated sentences are written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fewform.data.fields import labels_of
from fewform.data.sentence import Sentence
from fewform.formats import brackets, conllu, docbin, jsonl, readable, table, tsv

_PAINTED_PLUS = readable.painted("+", 1, coloured=True)


@dataclass(frozen=True)
class Writer:
    """Parts are rendered apart from each other, perhaps elsewhere, and then joined in order."""

    format: str
    layers: Mapping[str, Sequence[str]]
    """What the sentences hold, of "tags", "fields", "morphs" and "trees", each with its labels."""
    coloured: bool = False
    tag_column: str = "upos"

    def render(self, sentences: list[Sentence]) -> Any:
        if self.format == "csv":
            return table.rows_of(sentences)
        if self.format == "docbin":
            return docbin.render(sentences, self.layers)
        return "".join(map(getattr(self, f"_{self.format}"), sentences))

    def join(self, parts: Iterable[Any]) -> Iterator[Any]:
        if self.format == "csv":
            return table.written(parts, self.layers["fields"])
        if self.format == "docbin":
            return iter([docbin.joined(parts, self.layers)])
        return conllu.numbered(parts) if self.format == "conllu" else iter(parts)

    @cached_property
    def _endings(self) -> dict[str, str]:
        return readable.endings(self.layers["tags"], self.coloured)

    def _text(self, sentence: Sentence) -> str:
        """A line for each layer."""
        lines = ""
        if "tags" in self.layers:
            lines += readable.tagged(sentence, self._endings)
        if "fields" in self.layers:
            lines += readable.bracketed(sentence, self.layers["fields"], self.coloured)
        if "morphs" in self.layers:
            shown = readable.segmented(sentence, "+")
            lines += (
                readable.printable(shown).replace("+", _PAINTED_PLUS) if self.coloured else shown
            )
        if sentence.tree and "trees" in self.layers:
            lines += brackets.drawn(sentence.tree)
        return lines

    def _brackets(self, sentence: Sentence) -> str:
        return f"{sentence.tree}\n"

    def _bpe(self, sentence: Sentence) -> str:
        return readable.segmented(sentence, "@@ ")

    def _morfessor(self, sentence: Sentence) -> str:
        return "".join(" ".join(analysis.morphs) + "\n" for analysis in sentence.analyses or ())

    def _interlinear(self, sentence: Sentence) -> str:
        columns = (self._column(sentence, layer, False, "-") for layer in self.layers)
        return readable.interlinear([sentence.words, *columns])

    def _column(
        self, sentence: Sentence, layer: str, bio: bool, joiner: str = " "
    ) -> Sequence[str]:
        if layer == "morphs":
            return [joiner.join(analysis.morphs) for analysis in sentence.analyses or ()]
        if layer == "trees" and sentence.tree:
            return brackets.bits(sentence.tree)
        if layer == "fields":
            return labels_of(sentence.fields or (), len(sentence), "BIO" if bio else None)
        return sentence.labels or ()

    def _tsv(self, sentence: Sentence, bio: bool = False) -> str:
        """A column for each layer."""
        rows = tsv.render(sentence.words, *(self._column(sentence, k, bio) for k in self.layers))
        return rows + "\n" if rows and list(self.layers) != ["morphs"] else rows

    def _bio(self, sentence: Sentence) -> str:
        return self._tsv(sentence, bio=True)

    def _conllu(self, sentence: Sentence) -> str:
        notes = {
            name: self._column(sentence, layer, True, "-")
            for layer, name in (("fields", "Field"), ("morphs", "MSeg"), ("trees", "Tree"))
            if layer in self.layers
        }
        return conllu.render(sentence, self.tag_column if "tags" in self.layers else None, notes)

    def _jsonl(self, sentence: Sentence) -> str:
        return jsonl.render(sentence, self.layers.keys())
