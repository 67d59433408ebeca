"""Word vectors as word2vec, fastText and GloVe write them: a word and its numbers on each line."""

from collections.abc import Iterator, Set

import numpy as np

from fewform.data.arrays import Floats
from fewform.data.forms import canonical, folded
from fewform.errors import InputError, quoted
from fewform.formats.lines import FilePath, numbered_lines
from fewform.formats.reading import TextFile


def read(source: FilePath | TextFile, wanted: Set[str]) -> Iterator[tuple[str, Floats]]:
    """The words whose folded form is wanted. Files are large, so other lines are not parsed."""
    file = source if isinstance(source, TextFile) else TextFile(source)
    size = 0
    for number, line in numbered_lines(file.path, file.encoding):
        word, _, rest = line.replace("\t", " ", 1).partition(" ")
        if not size:
            count = len(rest.split())
            size = 0 if count == 1 and word.isdecimal() else count
        if not size or not line.strip() or folded(word) not in wanted:
            continue
        cells = rest.split()
        if len(cells) > size:  # The word holds a space.
            continue
        try:
            vector = np.array(cells, np.float32)
            if len(vector) < size or not np.isfinite(vector).all():
                raise ValueError
        except ValueError:
            message = (
                f"expected a word and {size} numbers, found {quoted(line)}. Give vectors as text."
            )
            raise InputError(message, file.name, number) from None
        yield canonical(word), vector
