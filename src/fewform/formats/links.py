"""Word links: Pharaoh's `0-0 1-2`, a line a pair, and GIZA++'s A3 files."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from fewform.data.links import Link
from fewform.errors import InputError, quoted
from fewform.formats.lines import FilePath, numbered_lines
from fewform.formats.reading import TextFile

LinkSource = FilePath | TextFile | Iterable[Iterable[Link]]

# `?` or `p` stands in a link that is only possible.
_LINK = re.compile(r"([0-9]{1,9})([-?pP])([0-9]{1,9})(?:-([sSpP]))?[,;]?")
_GIZA_WORD = re.compile(r"(?<!\S)\S+\s+\(\{([0-9\s]*)\}\)")


class Line(NamedTuple):
    sure: set[Link]
    possible: set[Link]
    number: int


def load(source: LinkSource) -> tuple[list[Line], str | None]:
    """The links of each pair, and the name of their file."""
    if isinstance(source, str | os.PathLike):
        source = TextFile(source)
    if isinstance(source, TextFile):
        return list(parse(numbered_lines(source.path, source.encoding), source.name)), source.name
    return [Line({(i, j) for i, j in own}, set(), n) for n, own in enumerate(source, 1)], None


def parse(lines: Iterator[tuple[int, str]], name: str | None = None) -> Iterator[Line]:
    first = next(lines, None)
    lines = chain([first] if first else [], lines)
    is_giza = first and first[1].lower().startswith("# sentence pair")
    return _giza(lines, name) if is_giza else _pharaoh(lines, name)


def _pharaoh(lines: Iterable[tuple[int, str]], name: str | None) -> Iterator[Line]:
    for number, text in lines:
        line = Line(set(), set(), number)
        for item in text.split():
            if not (match := _LINK.fullmatch(item)):
                message = (
                    f"expected links such as 0-0 1-2, found {quoted(item)}. Mend or remove it."
                )
                raise InputError(message, name, number)
            is_sure = match[2] == "-" and match[4] not in ("p", "P")
            (line.sure if is_sure else line.possible).add((int(match[1]), int(match[3])))
        yield line


def _giza(lines: Iterator[tuple[int, str]], name: str | None) -> Iterator[Line]:
    """A comment, the target sentence, and each source word with its target positions from 1."""
    for number, comment in lines:
        if not comment.strip():
            continue
        _, text = [*islice(lines, 2), (0, ""), (0, "")][1]
        words = [found.split() for found in _GIZA_WORD.findall(text)]
        if not (comment.startswith("#") and text.startswith("NULL") and words) or any(
            len(j) > 9 or not int(j) for own in words for j in own
        ):
            message = "expected GIZA++'s three lines: a comment, a sentence, and 'NULL ({ }) ...'."
            raise InputError(message, name, number)
        links = {(i, int(j) - 1) for i, own in enumerate(words[1:]) for j in own}
        yield Line(links, set(), number + 2)


def render(links: Sequence[Link]) -> str:
    return " ".join([f"{i}-{j}" for i, j in links]) + "\n"
