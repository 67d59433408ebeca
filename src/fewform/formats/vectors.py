"""Word vectors as word2vec, fastText and GloVe write them: a word and its numbers on each line."""

import re
from collections.abc import Iterator, Set
from itertools import chain, islice, takewhile
from statistics import mode

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.forms import canonical, folded
from fewform.errors import InputError, quoted
from fewform.formats.lines import FilePath, numbered_lines
from fewform.formats.reading import TextFile

# Without a header, the size is that of most of these lines, since a word may end in a number.
_LINES_SAMPLED = 9
_SIZE = re.compile(r"[0-9]{1,18}")
_NUMBER = re.compile(r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf)", re.I)


def read(source: FilePath | TextFile, wanted: Set[str]) -> Iterator[tuple[str, Floats]]:
    """The words whose folded form is wanted. Files are large, so other lines are not parsed."""
    file = source if isinstance(source, TextFile) else TextFile(source)
    lines = (pair for pair in numbered_lines(file.path, file.encoding) if pair[1].strip())
    top = list(islice(lines, _LINES_SAMPLED))
    header = top[0][1].split() if top else []
    if len(header) == 2 and all(map(_SIZE.fullmatch, header)):
        size, top = int(header[1]), top[1:]
    else:
        size = mode([_numbers_in(line) for _, line in top] or [0])
    for number, line in chain(top, lines):
        word, _, rest = line.replace("\t", " ", 1).partition(" ")
        if size and folded(word) not in wanted:
            continue
        cells = rest.split()
        if len(cells) > size > 0:  # The word holds a space.
            continue
        try:
            vector = np.array(cells, np.float32)
            if not 0 < size == len(vector) or not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            found = f"expected a word and {size or 'its'} numbers, found {quoted(line)}."
            raise InputError(f"{found} Give vectors as text.", file.name, number) from None
        yield canonical(word), vector


def _numbers_in(line: str) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, reversed(line.split()[1:]))))
