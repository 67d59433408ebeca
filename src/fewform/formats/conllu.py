"""CoNLL-U. Lines are kept as they came, so that writing changes one column and nothing else."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count

from fewform.data.sentence import Sentence, text_holding
from fewform.errors import InputError, quoted
from fewform.formats.lines import Source, blocks, name_of, numbered_lines
from fewform.formats.names import TAG_COLUMNS

# No text holds this character: the readers refuse it.
UNNUMBERED = "\0"

_COLUMNS = 10
_ESCAPES = str.maketrans({"\\": "\\\\", "|": "\\p", " ": "\\s"})
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_ID_COMMENT = re.compile(r"^(#[ \t]*sent_id[ \t]*=[ \t]*)(.*\S)", re.M)
_TEXT_COMMENT = re.compile(r"#\s*text\s*=\s*(.*)")


def read(path: Source, encoding: str, tag_column: str = "upos") -> Iterator[Sentence]:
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


def render(
    sentence: Sentence,
    tag_column: str | None,
    notes: Mapping[str, Sequence[str]],
    touches_next: bool,
) -> str:
    """Each word's label goes in `tag_column`, and its notes in MISC."""
    if not sentence.words and not sentence.rows:
        return ""
    rows, position = [], 0
    for row in sentence.rows or _new_rows(sentence, touches_next):
        cells = row.split("\t")
        if cells[0].isdecimal():
            if tag_column and sentence.labels:
                cells[TAG_COLUMNS[tag_column]] = sentence.labels[position]
            if notes:
                kept = [n for n in cells[9].split("|") if n.partition("=")[0] not in ("_", *notes)]
                added = (f"{k}={v[position].translate(_ESCAPES)}" for k, v in notes.items())
                cells[9] = "|".join([*added, *kept])
            position += 1
        rows.append("\t".join(cells))
    return "\n".join(rows) + "\n\n"


def numbered(parts: Iterable[str]) -> Iterator[str]:
    """Gives the new sentences their `sent_id`s, in order."""
    numbers = map(str, count(1))
    for part in parts:
        first, *rest = part.split(UNNUMBERED)
        yield first + "".join(number + text for text, number in zip(rest, numbers, strict=False))


def with_distinct_ids(parts: Iterable[str]) -> Iterator[str]:
    """A `sent_id` that has come before gets an ending: `7`, `7-2`, `7-3`."""
    seen = Counter[str]()

    def distinct(comment: re.Match[str]) -> str:
        name = own = comment[2]
        while name in seen:
            seen[own] += 1
            name = f"{own}-{seen[own]}"
        seen[name] = 1
        return comment[1] + name

    return (_ID_COMMENT.sub(distinct, part) for part in parts)


def touches(sentence: Sentence, following: Sentence) -> bool:
    """Whether no space parts them in the text that holds both."""
    is_next = following.start == sentence.start + len(sentence.text)
    return is_next and sentence.row is following.row


def _new_rows(sentence: Sentence, touches_next: bool) -> Iterator[str]:
    yield f"# sent_id = {UNNUMBERED}"
    words, starts = sentence.words, sentence.starts()
    touching = [*map(int.__eq__, sentence.ends(starts), starts[1:]), touches_next]
    spaced = (
        word if touches else word + " " for word, touches in zip(words, touching, strict=True)
    )
    yield "# text = " + "".join(spaced).rstrip()
    for position, (word, touches) in enumerate(zip(words, touching, strict=True), 1):
        yield f"{position}\t{word}\t_\t_\t_\t_\t_\t_\t_\t{'SpaceAfter=No' if touches else '_'}"
