"""`token<TAB>label`, one token a line, with a blank line after each sequence."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, dropwhile, islice

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.lines import Source, blocks, name_of, numbered_lines
from fewform.formats.records import DEFAULT_COLUMN

_WORD_HEADING = re.compile(r'"?(token|word|form)s?"?', re.I)
ENTRY_HEADING = re.compile(r'"?(token|word|form|value|name)s?"?', re.I)
_LABEL_HEADING = re.compile(r'"?(label|tag|pos|upos|xpos|field|morph|segmentation)s?"?', re.I)
LINES_ABOVE_HEADER = 10
_OTHER_SEPARATOR = re.compile(r'\S\s+\S|.[,;|]"?(?:[A-Z]-)?[A-Z]{2,}"?$')
_CONLLU_ROW = re.compile(r"1(-\d+)?(\t[^\t]+){9}$")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def read(path: Source, encoding: str) -> Iterator[Sentence]:
    """The label is optional, and columns after it are ignored."""
    rest_of_file = numbered_lines(path, encoding)
    top = list(islice(rest_of_file, LINES_ABOVE_HEADER))
    if top and top[0][0] == 1 and is_table([line for _, line in top]):
        message = "this looks like a table of records. Name its text with --column."
        raise InputError(message, name_of(path))
    for first, lines in blocks(below_header(chain(top, rest_of_file))):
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
            if "\r" in label:
                message = "a carriage return inside a label. Save it with one kind of line end."
                raise InputError(message, name_of(path), number)
            if word[0] == '"' or label[:1] == '"':
                word, label = unquoted(word, label)
            words.append(word)
            labels.append(label)
        if words:
            yield Sentence(words, " ".join(words), 0, first, labels)


def is_table(top: Sequence[str]) -> bool:
    """Whether a file's first lines are a header and records, and not tokens with their labels."""
    rows = [[cell.strip('" ') for cell in line.split("\t")] for line in top if line.strip()]
    rows = list(dropwhile(lambda row: not any(row[1:]), rows)) or rows
    if header_place(top)[1]:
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


def header_place(top: Sequence[str], heading: re.Pattern[str] = _WORD_HEADING) -> tuple[int, int]:
    """Where the header is among a file's first lines, as a range that is empty if there is none."""
    for position, line in enumerate(top):
        if _named_columns(line, heading):
            return position, position + 1
        if sum(map(bool, map(str.strip, line.split("\t")))) > 1:
            break
    return 0, 0


def _named_columns(line: str, heading: re.Pattern[str]) -> tuple[int, int, int] | None:
    """The column of words, that of labels, and how many there are."""
    cells = [cell.strip() for cell in line.lstrip("\ufeff").split("\t")]
    found = headed(cells, heading, _LABEL_HEADING)
    return (*found, len(cells)) if found else None


def headed(
    cells: list[str], one: re.Pattern[str], other: re.Pattern[str]
) -> tuple[int, int] | None:
    """The first column with each heading, if the cells have both."""
    first, second = (
        [i for i, cell in enumerate(cells) if heading.fullmatch(cell)] for heading in (one, other)
    )
    return (first[0], second[0]) if first and second else None


def below_header(
    lines: Iterator[tuple[int, str]], heading: re.Pattern[str] = _WORD_HEADING
) -> Iterator[tuple[int, str]]:
    """Without the header and titles above it, if any; and with the word and its label first."""
    top = list(islice(lines, LINES_ABOVE_HEADER))
    header, body = header_place([line for _, line in top], heading)
    if not body or not (columns := _named_columns(top[header][1], heading)):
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
