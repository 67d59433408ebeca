"""Choosing how annotated sentences are written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, starmap
from typing import Any

from fewform.data.fields import labels_of
from fewform.data.sentence import Sentence
from fewform.formats import (
    arrays,
    brackets,
    conllu,
    docbin,
    formulas,
    jsonl,
    readable,
    table,
    tsv,
    workbook,
)
from fewform.formats.names import TABLE_FORMATS

_HEADINGS = {"tags": "tag", "fields": "field", "morphs": "morphs", "trees": "tree"}
_PAINTED_PLUS = readable.painted("+", 1, coloured=True)


@dataclass(frozen=True)
class Writer:
    """Parts are rendered apart from each other, perhaps elsewhere, and then joined in order."""

    format: str
    layers: Mapping[str, Sequence[str]]
    """What the sentences hold, of "tags", "fields", "morphs" and "trees", each with its labels."""
    coloured: bool = False
    tag_column: str = "upos"
    has_several_files: bool = False
    mends_lines: bool = False
    """A line is a sequence, so its stretches are put together again."""

    def render(self, sentences: list[Sentence], gap: str | None = None) -> Any:
        """If the last line goes on in the next part, `gap` is the spaces between them."""
        if self._is_table:
            return table.rows_of(sentences)
        match self.format:
            case "xlsx":
                return [row for sentence in sentences for row in self._token_rows(sentence)]
            case "docbin":
                return docbin.render(sentences, self.layers)
            case "conllu":
                touching = [*starmap(conllu.touches, pairwise(sentences)), gap == ""]
                return "".join(map(self._conllu, sentences, touching))
            case "tsv" | "bio" | "conll":
                rows = (self._tsv(sentence, self.format != "tsv") for sentence in sentences)
                return formulas.escaped_tokens("".join(rows))
            case "json" | "jsonl":
                return "".join(jsonl.render(one, self.layers.keys()) for one in sentences)
        text = "".join(map(getattr(self, f"_{self.format}"), sentences))
        goes_on = self.mends_lines and self.format != "morfessor"
        return text.removesuffix("\n") + gap if goes_on and gap is not None else text

    def join(self, parts: Iterable[Any]) -> Iterator[Any]:
        match self.format:
            case "csv":
                return table.written(parts, self.layers["fields"])
            case "xlsx":
                header = [["token", *(_HEADINGS[layer] for layer in self.layers)]]
                fields = self.layers.get("fields", ())
                rows = table.cells_of(parts, fields) if self._is_table else chain([header], parts)
                return iter([workbook.written(chain.from_iterable(rows))])
            case "docbin":
                return iter([docbin.joined(parts, self.layers)])
            case "json":
                return arrays.joined(parts)
            case "conllu":
                numbered = conllu.numbered(parts)
                return conllu.with_distinct_ids(numbered) if self.has_several_files else numbered
        return iter(parts)

    @property
    def can_mend_lines(self) -> bool:
        """Morphs need no context, and these formats show no trace of a cut between words."""
        is_plain = self.format in ("text", "bpe", "morfessor", "tsv")
        return is_plain and list(self.layers) == ["morphs"]

    @property
    def _is_table(self) -> bool:
        """Whether there is a row for each record, and not for each token."""
        return self.format in TABLE_FORMATS and list(self.layers) == ["fields"]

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
            shown = readable.printable(readable.segmented(sentence, "+"), not self.coloured)
            lines += shown.replace("+", _PAINTED_PLUS) if self.coloured else shown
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

    def _tsv(self, sentence: Sentence, bio: bool) -> str:
        """A column for each layer."""
        rows = tsv.render(sentence.words, *(self._column(sentence, k, bio) for k in self.layers))
        return rows + "\n" if rows and list(self.layers) != ["morphs"] else rows

    def _token_rows(self, sentence: Sentence) -> list[list[str]]:
        return [row.split("\t") for row in self._tsv(sentence, bio=True).split("\n")[:-1]]

    def _conllu(self, sentence: Sentence, touches_next: bool) -> str:
        notes = {
            name: self._column(sentence, layer, True, "-")
            for layer, name in (("fields", "Field"), ("morphs", "MSeg"), ("trees", "Tree"))
            if layer in self.layers
        }
        tag_column = self.tag_column if "tags" in self.layers else None
        return conllu.render(sentence, tag_column, notes, touches_next)
