"""From whatever a user passes as trees."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fewform.data.sentence import Sentence
from fewform.data.trees import Tree
from fewform.errors import InputError
from fewform.formats import brackets
from fewform.formats.lines import FilePath
from fewform.formats.names import JSON_FORMATS
from fewform.formats.reading import TextFile, items_of

Trees = FilePath | TextFile | Iterable[object]
"""A file, or files, `Tree`s, parsed sentences, and anything whose `str` is brackets."""


def trees_in(source: Trees) -> Iterator[tuple[Tree, str | None, int]]:
    """Each with its file and line."""
    for item in items_of(source):
        if isinstance(item, os.PathLike | TextFile):
            file = item if isinstance(item, TextFile) else TextFile(item)
            file = file if file.known_format in JSON_FORMATS else replace(file, format="brackets")
            found = [(s.tree, file.name, s.line) for s in file.sentences() if s.tree]
            if not found:
                raise InputError("holds no trees. Give brackets: (S (NP (NN it)) ...).", file.name)
            yield from found
        elif isinstance(item, Tree | Sentence):
            if tree := item if isinstance(item, Tree) else item.tree:
                yield tree, None, 0
        else:
            lines = enumerate(str(item).splitlines(), 1)
            yield from ((tree, None, 0) for _, tree in brackets.parse(lines))
