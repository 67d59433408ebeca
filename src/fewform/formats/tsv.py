"""`token<TAB>label`, one token a line, with a blank line after each sequence."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import layout
from fewform.formats.formulas import unescaped_token
from fewform.formats.layout import LINES_ABOVE_HEADER, Layout, Lines
from fewform.formats.lines import blocks
from fewform.formats.records import DEFAULT_COLUMN

_OTHER_SEPARATOR = re.compile(r'\S\s+\S|.[,;|]"?(?:[A-Z]-)?[A-Z]{2,}"?$')
_CONLLU_ROW = re.compile(r"1(-\d+)?(\t[^\t]+){9}$")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def is_conllu(top: Sequence[str]) -> bool:
    return any(map(_CONLLU_ROW.match, top))


def layout_of(top: Sequence[tuple[int, str]], source: str, wanted: str, is_conll: bool) -> Layout:
    lines = [line for _, line in top]
    if is_conllu(lines):
        raise InputError("this looks like CoNLL-U. Pass --input-format conllu.", source)
    if not is_conll and is_table(lines[:LINES_ABOVE_HEADER]):
        raise InputError("this looks like a table of records. Name its text with --column.", source)
    return layout.of_tokens(top, source, wanted, is_conll)


def read(lines: Lines, source: str, columns: Layout) -> Iterator[Sentence]:
    """The label is optional, and columns after it are ignored."""
    for first, rows in blocks(columns.tabbed(lines, source)):
        words: list[str] = []
        labels = []
        for number, line in enumerate(rows, first):
            word, tab, rest = line.partition("\t")
            word, label = word.strip(), rest.partition("\t")[0].strip()
            if not word or (not tab and _OTHER_SEPARATOR.search(word)):
                message = f"expected token<TAB>label, found {quoted(line)}. Separate them by a tab."
                raise InputError(message, source, number)
            if "\r" in label:
                message = "a carriage return inside a label. Save it with one kind of line end."
                raise InputError(message, source, number)
            if word[0] in "\"'" or label.startswith(('"', "'")):
                word, label = unquoted(word, label)
            words.append(word)
            labels.append(label)
        if words:
            yield Sentence(words, " ".join(words), 0, first, labels)


def is_table(top: Sequence[str]) -> bool:
    """Whether a file's first lines are a header and records, and not tokens with their labels."""
    rows = [[cell.strip('" ') for cell in line.split("\t")] for line in top if line.strip()]
    rows = list(dropwhile(lambda row: not any(row[1:]), rows)) or rows
    if layout.named(enumerate(top)):
        return False
    # A header may have a row of group names above it.
    return any(_heads_records(rows[place], rows[place + 1 :]) for place in range(len(rows[:2])))


def _heads_records(first: list[str], body: list[list[str]]) -> bool:
    """It takes two signs of three, as each alone can be chance: a column named `text`, a column of
    running text, and numbered rows.
    """
    header = [name.casefold() for name in first]
    has_numbers = len(body) > 1 and all(row[0].isdecimal() for row in body)
    is_numbered = header[0] in ("id", "") or (has_numbers and not header[0].isdecimal())
    for place, name in enumerate(header):
        cells = [row[place] for row in body if any(row[place : place + 1])]
        is_prose = 2 * sum(" " in cell for cell in cells) > len(cells)
        is_named = name == DEFAULT_COLUMN and header.count(name) == 1
        if is_named + is_prose + (is_numbered and place > 0) > 1:
            return True
    return False


def unquoted(word: str, label: str) -> tuple[str, str]:
    """Undoes a spreadsheet's quoting, of every cell or of those with a quote or a separator, and
    the apostrophe before a formula.
    """
    word_cell, label_cell = _QUOTED.fullmatch(word), _QUOTED.fullmatch(label)
    if word_cell and (label_cell or not set(word_cell[1]).isdisjoint('",;')):
        word = word_cell[1].replace('""', '"')
    label = label_cell[1].replace('""', '"') if label_cell else label
    return unescaped_token(word), unescaped_token(label)


def render(words: Sequence[str], *columns: Sequence[str]) -> str:
    step = 2 * len(columns) + 2
    cells = [*["\t"] * (step - 1), "\n"] * len(words)
    for place, column in enumerate((words, *columns)):
        cells[2 * place :: step] = column
    return "".join(cells)
