"""CoNLL-U. Lines are kept as they came, so that writing changes one column and nothing else."""

import re
from collections.abc import Iterator

from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError, quoted
from fewform.formats.lines import FilePath, blocks, name_of, numbered_lines
from fewform.formats.names import TAG_COLUMNS

_COLUMNS = 10
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(.*)")


def read(path: FilePath, encoding: str, tag_column: str = "upos") -> Iterator[Sentence]:
    for first, rows in blocks(numbered_lines(path, encoding)):
        words: list[str] = []
        labels, text = [], None
        for number, row in enumerate(rows, first):
            if row.startswith("#"):
                if comment := _TEXT_COMMENT.match(row):
                    text = comment[1]
                continue
            cells = row.split("\t")
            if len(cells) < _COLUMNS or "".join(cells[_COLUMNS:]).strip() or not cells[1].strip():
                raise InputError(
                    f"expected {_COLUMNS} columns apart by tabs, found {len(cells)} in "
                    f"{quoted(row)}. Write _ in an empty column, and # before a comment.",
                    name_of(path),
                    number,
                )
            if cells[0] == str(len(words) + 1):
                label = cells[TAG_COLUMNS[tag_column]].strip()
                words.append(cells[1])
                labels.append("" if label == "_" else label)
            elif not _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
                raise InputError(
                    f"expected the word number {len(words) + 1}, found {quoted(cells[0])}. "
                    "Number each sentence's words from 1, and put a blank line after it.",
                    name_of(path),
                    number,
                )
        yield Sentence(words, text_holding(words, text), 0, first, labels, rows=rows)


def render(sentence: Sentence, number: int, tag_column: str = "upos") -> str:
    """`number` becomes the `sent_id` of a sentence that did not come from CoNLL-U."""
    if not sentence.words and not sentence.rows:
        return ""
    labels = iter(sentence.labels or ())
    rows = []
    for row in sentence.rows or _new_rows(sentence, number):
        cells = row.split("\t")
        if cells[0].isdecimal():
            cells[TAG_COLUMNS[tag_column]] = next(labels)
        rows.append("\t".join(cells))
    return "\n".join(rows) + "\n\n"


def _new_rows(sentence: Sentence, number: int) -> Iterator[str]:
    yield f"# sent_id = {number}"
    words, starts = sentence.words, sentence.starts()
    touching = [starts[i] + len(words[i]) == starts[i + 1] for i in range(len(words) - 1)] + [False]
    spaced = (
        word if touches else word + " " for word, touches in zip(words, touching, strict=True)
    )
    yield "# text = " + "".join(spaced).rstrip()
    for position, (word, touches) in enumerate(zip(words, touching, strict=True), 1):
        yield f"{position}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{'SpaceAfter=No' if touches else '_'}"
