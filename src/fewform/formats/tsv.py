"""`token<TAB>label`, one token a line, with a blank line after each sequence."""

import re
from collections.abc import Iterator

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats.lines import FilePath, blocks, name_of

_HEADER = re.compile(r'"?(token|word|form)s?"?\t"?(label|tag|pos|upos|xpos)s?"?(\t|\s*$)', re.I)
_OTHER_SEPARATOR = re.compile(r'\S\s+\S|.[,;|]"?[A-Z]{2,}"?$')
_CONLLU_ROW = re.compile(r"1(-\d+)?(\t[^\t]+){9}$")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


def read(path: FilePath, encoding: str) -> Iterator[Sentence]:
    """The label is optional, and columns after it are ignored."""
    for position, (first, lines) in enumerate(blocks(path, encoding)):
        if position == 0 and _HEADER.match(lines[0]):
            first, lines = first + 1, lines[1:]
        words, labels = [], []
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
                word, label = _unquoted(word, label)
            words.append(word)
            labels.append(label)
        if words:
            yield Sentence(words, " ".join(words), 0, first, labels)


def _unquoted(word: str, label: str) -> tuple[str, str]:
    """Undoes a spreadsheet's quoting: of every cell, or of cells with a quote or a separator."""
    word_cell, label_cell = _QUOTED.fullmatch(word), _QUOTED.fullmatch(label)
    if word_cell and (label_cell or not set(word_cell[1]).isdisjoint('",;')):
        word = word_cell[1].replace('""', '"')
    return word, label_cell[1].replace('""', '"') if label_cell else label


def render(sentence: Sentence) -> str:
    rows = map("\t".join, zip(sentence.words, sentence.labels or (), strict=True))
    return "\n".join(rows) + "\n\n" if sentence.words else ""
