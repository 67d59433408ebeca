"""Which columns of a file of tokens or entries hold the words and their labels.

A header in English says so. Otherwise the first rows show it, by what their cells look like.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

from fewform.errors import InputError, quoted, warn

LINES_ABOVE_HEADER = 10
# Enough lines for most labels to come twice.
LINES_SAMPLED = 500
DOCUMENT_START = "-DOCSTART-"

WORD_HEADING = re.compile(r'"?(token|word|form)s?"?', re.I)
ENTRY_HEADING = re.compile(r'"?(token|word|form|value|name)s?"?', re.I)
_LABEL_HEADING = re.compile(r'"?(label|tag|pos|upos|xpos|field|morph|segmentation)s?"?', re.I)
# These head labels in other files. They matter where the labels are written as they are.
_OTHER_HEADING = re.compile(
    r"(?:\w+[_ -])?(?:tag|label|pos)s?|[ux]pos|ner|bio|iob|entity|[ck]lasse?|[ck]at[eé]gor\w+"
    r"|[eé]ti(?:quet|ket|chet)\w*|wortart|woordsoort|ordklasse?|sanaluokka|тег|метка|词性|品詞",
    re.I,
)
_NO_TOKEN = re.compile(rf"{DOCUMENT_START}(?:\s|$)|#\s*\w[\w ]* =(?: [^\t]*)?$|# id \S{{8}}")
_SCHEME_LABEL = re.compile(r"O|[BIOESLUM]-\S+")
_TAG = re.compile(r"[ -`{-~]+")
_DIGITS = re.compile(r"\d+")
# A shorter word that stands out among the labels is more likely a rare label than a heading.
_SHORTEST_HEADING = 4
# With fewer rows, or fewer different labels, what a column looks like may be chance.
_LEAST_ROWS, _MANY_LABELS = 3, 8

Lines = Iterable[tuple[int, str]]
_Column = Sequence[str]


@dataclass(frozen=True)
class Layout:
    first: int = 1
    """The line after the header."""
    word: int = 0
    label: int = 1
    width: int = 2
    """Cells past these are no part of the layout, and are passed on."""
    by_spaces: bool = False
    ids: int | None = None
    """In a file with no blank lines, the column that numbers the sentences or their tokens."""
    ids_name_sentences: bool = False

    def tabbed(self, lines: Lines, source: str) -> Iterator[tuple[int, str]]:
        """As `word<TAB>label`, with a blank line wherever a sequence ends."""
        is_plain, before = replace(self, first=1) == Layout(), ""
        for number, line in lines:
            if number < self.first:
                continue
            if line[:1] in "-#" and _NO_TOKEN.match(line):
                line = ""
            if is_plain or not line.strip():
                yield number, line
                continue
            cells = _cells(line, self.by_spaces)
            if self.by_spaces and len(cells) not in (1, self.width):
                message = f"expected {self.width} columns, found {quoted(line)}. Mend it."
                raise InputError(message, source, number)
            if len(cells) == 1:
                yield number, line
                continue
            cells += [""] * (self.width - len(cells))
            if self.ids is not None and (own := cells[self.ids]):
                if before and (
                    own != before if self.ids_name_sentences else _restarts(before, own)
                ):
                    yield number, ""
                before = own
            kept = cells[self.word], cells[self.label], *cells[self.width :]
            yield number, "\t".join(kept).rstrip("\t") + "\t"


def _cells(line: str, by_spaces: bool = False) -> list[str]:
    if by_spaces:
        return re.split(r"[ \t]+", line.strip(" \t"))
    return [cell.strip() for cell in line.lstrip("\ufeff").split("\t")]


def headed(
    cells: list[str], one: re.Pattern[str], other: re.Pattern[str]
) -> tuple[int, int] | None:
    """The first column with each heading, if the cells have both."""
    first, second = (
        [i for i, cell in enumerate(cells) if heading.fullmatch(cell)] for heading in (one, other)
    )
    return (first[0], second[0]) if first and second else None


def named(top: Lines, heading: re.Pattern[str] = WORD_HEADING) -> Layout | None:
    """What a header among the first lines says, if there is one."""
    for number, line in list(top)[:LINES_ABOVE_HEADER]:
        if columns := headed(cells := _cells(line), heading, _LABEL_HEADING):
            return Layout(number + 1, *columns, len(cells))
        if sum(map(bool, cells)) > 1:
            break
    return None


def has_tokens(top: Sequence[str]) -> bool:
    """Whether the rows of a table have single words, and a column that looks like labels."""
    rows = [_cells(line) for line in top if line.strip()][1:]
    columns = [list(filter(None, column)) for column in zip_longest(*rows)]
    is_prose = 2 * sum(" " in "".join(cells) for cells in rows) >= len(rows)
    return not is_prose and any(_are_tags(column) or _is_scheme(column) for column in columns)


def of_entries(top: Lines, source: str) -> Layout:
    """Of a dictionary."""
    top = list(top)
    return named(top, ENTRY_HEADING) or _shown(_rows(top, False), source, "entries")


def of_tokens(top: Lines, source: str, wanted: str = "", is_conll: bool = False) -> Layout:
    """`wanted` is "tags" or "fields" if the labels will be used."""
    top = list(top)
    is_conll = is_conll or any(line.startswith(DOCUMENT_START) for _, line in top)
    kept = [(number, line) for number, line in top if not _NO_TOKEN.match(line)]
    if not (layout := named(kept)):
        by_spaces = _is_spaced(kept, is_conll)
        layout = _shown(_rows(kept, by_spaces), source, wanted, is_conll or by_spaces)
        if by_spaces:
            width = Counter(len(cells) for _, cells in _rows(kept, True)).most_common(1)[0][0]
            layout = replace(layout, by_spaces=True, width=max(width, layout.width))
    return _with_sentence_ids(layout, kept)


def _rows(lines: Lines, by_spaces: bool) -> list[tuple[int, list[str]]]:
    return [(number, _cells(line, by_spaces)) for number, line in lines if line.strip()]


def _is_spaced(lines: list[tuple[int, str]], is_conll: bool) -> bool:
    """Whether spaces part the columns. Elsewhere than in CoNLL, it could as well be prose."""
    rows = [cells for _, cells in _rows(lines, True)]
    if not rows or 2 * sum("\t" in line for _, line in lines) >= len(rows):
        return False
    if is_conll:
        return any(cells[1:] for cells in rows)
    last = [cells[-1] for cells in rows]
    has_one_width = len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    return has_one_width and len(rows) > 1 and (_is_scheme(last) or _are_tags(last))


def _shown(
    rows: list[tuple[int, list[str]]], source: str, wanted: str, is_conll: bool = False
) -> Layout:
    filled = [(number, cells) for number, cells in rows if sum(map(bool, cells)) > 1]
    if not filled:
        return Layout()
    (line, top), body = filled[0], [cells for number, cells in rows if number > filled[0][0]]
    width = max(i + 1 for _, cells in filled for i, cell in enumerate(cells) if cell)
    columns = [[c[i].strip('"') for c in body if any(c[i : i + 1])] for i in range(width)]
    top = [cell.strip('"') for cell in top] + [""] * width
    ids = _id_columns(columns, top)
    word, label, *rest = (i for i in range(width) if i not in ids)
    if rest and wanted != "entries":
        last = [top[rest[-1]], *columns[rest[-1]]]
        is_chunked = bool(rest[1:]) and _is_scheme(columns[rest[-2]])
        has_spans = _is_scheme(last[1:] or last) and not _is_scheme(columns[label])
        if is_conll or (has_spans and (is_chunked or wanted == "fields")):
            label = rest[-1]
    is_header = any(_has_no_id(top[i], columns[i]) for i in ids) or (
        rows.index(filled[0]) < LINES_ABOVE_HEADER and _heads(top[word], top[label], columns[label])
    )
    words, labels = ([top[i]] * (not is_header) + columns[i] for i in (word, label))
    if wanted:
        _check_order(words, labels, source)
    if is_header:
        shown = quoted(" ".join(filter(None, top)))
        warn(f"{shown} is taken for a header. To be sure, write token<TAB>label.", source, line)
    return Layout(line + 1 if is_header else 1, word, label, max(word, label, *ids) + 1)


def _shape(cell: str) -> str:
    return _DIGITS.sub("0", cell)


def _is_numbered(column: _Column) -> bool:
    shapes = set(map(_shape, column))
    return len(shapes) == 1 and "0" in shapes.pop()


def _id_columns(columns: list[list[str]], top: list[str]) -> list[int]:
    """Those before the words that hold numbers of one shape, and later ones that count."""
    ids: list[int] = []
    for place, column in enumerate(columns):
        is_first = place == len(ids)
        counts = len(set(column)) == len(column) >= _LEAST_ROWS
        is_id = _is_numbered(column) and (is_first or counts)
        if (is_id or not (column or top[place])) and len(columns) - len(ids) > 2:
            ids.append(place)
    return ids


def _has_no_id(cell: str, column: _Column) -> bool:
    return bool(column) and _shape(cell) != _shape(column[0])


def _is_scheme(column: _Column) -> bool:
    return bool(column) and all(map(_SCHEME_LABEL.fullmatch, column))


def _are_tags(column: _Column) -> bool:
    """Whether the cells are in ASCII capitals, as most labels are and few words."""
    return all(map(_TAG.fullmatch, column)) and 2 * sum(map(str.isupper, column)) > len(column)


def _style(label: str) -> tuple[bool, bool, bool]:
    return label.isascii(), label.isupper(), label.islower()


def _heads(word: str, label: str, labels: _Column) -> bool:
    """A heading never comes again, and is written unlike all the labels or is a known one."""
    if not labels or label.casefold() in map(str.casefold, labels) or not word[:1].isalpha():
        return False
    if "".join(filter(str.isalpha, label)).casefold() == word.casefold():  # These are its morphs.
        return False
    if _OTHER_HEADING.fullmatch(label) or _LABEL_HEADING.fullmatch(label):
        return True
    if not label[:1].isalpha() or _is_scheme([label]):
        return False
    if label.isascii() and len(label) < _SHORTEST_HEADING:
        return False
    names = [own for own in labels if own != "O" and any(map(str.isalpha, own))]
    styles = set(map(_style, names))
    is_unlike = len(names) > 1 and len(styles) == 1 and _style(label) not in styles
    return is_unlike or (bool(names) and _is_scheme(labels))


def _check_order(words: _Column, labels: _Column, source: str) -> None:
    labels = list(filter(None, labels))
    kinds, types = len(set(labels)), len(set(words))
    is_enough = len(labels) >= _LEAST_ROWS
    if kinds == len(labels) > _MANY_LABELS and all(map(str.isdecimal, labels)):
        cause = "its labels are numbers that all differ, as ids or counts do"
    elif _are_tags(labels) or _is_scheme(labels):
        return
    elif (is_enough and kinds >= types and (_are_tags(words) or _is_scheme(words))) or (
        kinds >= _MANY_LABELS and kinds > 2 * types
    ):
        cause = "its words look like labels. Are the columns swapped?"
    elif is_enough and types >= _LEAST_ROWS and kinds > types / 2 and _is_numbered(words):
        cause = "its words are numbers, as ids are, which leaves no column for labels"
    else:
        return
    stop = "." * (cause[-1] != "?")
    raise InputError(
        f"{cause}{stop} Name the columns in a header, such as label<TAB>token.", source
    )


def _with_sentence_ids(layout: Layout, lines: list[tuple[int, str]]) -> Layout:
    """Without blank lines, numbers before the words show where sentences start."""
    body = [line for number, line in lines if number >= layout.first]
    if not all(map(str.strip, "\n".join(body).strip().split("\n"))):
        return layout
    rows = [_cells(line, layout.by_spaces) for line in body if line.strip()]
    for place in range(min(layout.word, layout.label)):
        column = [cells[place] for cells in rows if any(cells[place : place + 1])]
        if column and _is_numbered(column):
            changes = sum(one != other for one, other in pairwise(column))
            names_sentences = changes < len(column) - 1 or len(column) < len(rows)
            return replace(layout, ids=place, ids_name_sentences=names_sentences)
    return layout


def _restarts(before: str, after: str) -> bool:
    """Whether the last number of an id has gone back."""
    old, new = ("".join(_DIGITS.findall(cell)[-1:]) for cell in (before, after))
    return (len(new), new) <= (len(old), old)
