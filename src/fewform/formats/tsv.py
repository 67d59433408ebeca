"""`token<TAB>label`, one token a line, with a blank line after each sequence."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.lines import Source, blocks, name_of, numbered_lines

_WORD_HEADING = re.compile(r'"?(token|word|form)s?"?', re.I)
_LABEL_HEADING = re.compile(r'"?(label|tag|pos|upos|xpos|field|morph|segmentation)s?"?', re.I)
LINES_ABOVE_HEADER = 10
_OTHER_SEPARATOR = re.compile(r'\S\s+\S|.[,;|]"?[A-Z]{2,}"?$')
_CONLLU_ROW = re.compile(r"1(-\d+)?(\t[^\t]+){9}$")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def read(path: Source, encoding: str) -> Iterator[Sentence]:
    """The label is optional, and columns after it are ignored."""
    for first, lines in blocks(below_header(numbered_lines(path, encoding))):
        words: list[str] = []
        labels = []
        for number, line in enumerate(lines, first):
            word, tab, rest = line.partition("\t")
            word, label = word.strip(), rest.partition("\t")[0].strip()
            if not word or (not tab and _OTHER_SEPARATOR.search(word)):
                message = f"expected token<TAB>label, found {quoted(line)}. Separate them by a tab."
                raise InputError(message, name_of(path), number)
            if not words and _CONLLU_ROW.match(line):
                message = "this looks like CoNLL-U. Pass --input-format conllu."
                raise InputError(message, name_of(path), number)
            if word[0] == '"' or label[:1] == '"':
                word, label = unquoted(word, label)
            words.append(word)
            labels.append(label)
        if words:
            yield Sentence(words, " ".join(words), 0, first, labels)


def header_place(top: Sequence[str]) -> tuple[int, int]:
    """Where the header is among a file's first lines, as a range that is empty if there is none."""
    for position, line in enumerate(top):
        if _named_columns(line):
            return position, position + 1
        if sum(map(bool, map(str.strip, line.split("\t")))) > 1:
            break
    return 0, 0


def _named_columns(line: str) -> tuple[int, int, int] | None:
    """The column of words, that of labels, and how many there are."""
    cells = [cell.strip() for cell in line.lstrip("\ufeff").split("\t")]
    found = headed(cells, _WORD_HEADING, _LABEL_HEADING)
    return (*found, len(cells)) if found else None


def headed(
    cells: list[str], one: re.Pattern[str], other: re.Pattern[str]
) -> tuple[int, int] | None:
    """The first column with each heading, if the cells have both."""
    first, second = (
        [i for i, cell in enumerate(cells) if heading.fullmatch(cell)] for heading in (one, other)
    )
    return (first[0], second[0]) if first and second else None


def below_header(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without the header and titles above it, if any; and with the word and its label first."""
    top = list(islice(lines, LINES_ABOVE_HEADER))
    header, body = header_place([line for _, line in top])
    if not body or not (columns := _named_columns(top[header][1])):
        yield from chain(top, lines)
        return
    word_at, label_at, width = columns
    for number, row in chain(top[body:], lines):
        found = row.split("\t") + [""] * width
        kept = found[word_at], found[label_at], *found[width:]
        yield number, "\t".join(kept).rstrip("\t") + "\t" if "\t" in row else row


def unquoted(word: str, label: str) -> tuple[str, str]:
    """Undoes a spreadsheet's quoting: of every cell, or of cells with a quote or a separator."""
    word_cell, label_cell = _QUOTED.fullmatch(word), _QUOTED.fullmatch(label)
    if word_cell and (label_cell or not set(word_cell[1]).isdisjoint('",;')):
        word = word_cell[1].replace('""', '"')
    return word, label_cell[1].replace('""', '"') if label_cell else label


def render(words: Sequence[str], *columns: Sequence[str]) -> str:
    step = 2 * len(columns) + 2
    cells = [*["\t"] * (step - 1), "\n"] * len(words)
    for place, column in enumerate((words, *columns)):
        cells[2 * place :: step] = column
    return "".join(cells)
