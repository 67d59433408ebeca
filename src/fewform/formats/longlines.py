"""Raw text whose lines are too long to hold: they are cut where a sentence ends."""

import tempfile
from collections.abc import Iterator
from functools import partial

from fewform.data.sentence import Sentence
from fewform.formats.lines import PIECE, Source, check_length, is_unfinished, name_of, read_lines
from fewform.text.tokenizer import Tokenizer

# The end of a piece, in which a cut is looked for. It is longer than any real sentence.
_SEARCHED = 10_000


class Cut(str):
    """A stretch of a line that goes on."""


def read(
    path: Source, encoding: str, tokenizer: Tokenizer, tokenized: bool = False
) -> Iterator[str]:
    """As `read_lines`, but a long line comes as `Cut`s and then its end."""
    pieces = read_lines(path, encoding, in_pieces=True)
    for number, piece in enumerate(pieces, 1):
        if not is_unfinished(piece):
            yield piece
            continue
        # The whole line waits on disk, so that one past the limit is refused before any work.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as spool:
            length = spool.write(piece)
            while is_unfinished(piece):
                length += spool.write(piece := next(pieces, ""))
                check_length(length, name_of(path), number)
            spool.seek(0)
            yield from _cut(iter(partial(spool.read, PIECE), ""), tokenizer, tokenized)


def _cut(pieces: Iterator[str], tokenizer: Tokenizer, tokenized: bool) -> Iterator[str]:
    held: list[str] = []
    for piece in pieces:
        if len(piece) == PIECE and (place := _place(piece[-_SEARCHED:], tokenizer, tokenized)):
            place += PIECE - _SEARCHED
            yield Cut("".join([*held, piece[:place]]))
            held, piece = [], piece[place:]
        held.append(piece)
    yield "".join(held)


def _place(text: str, tokenizer: Tokenizer, tokenized: bool) -> int:
    """Where a sentence starts, or else a word, far from the text's broken edges; or else 0."""
    found = list(tokenizer.split([text], tokenized))
    starts = [sentence.start for sentence in found[1:]] or (found[0].starts()[1:] if found else [])
    return starts[len(starts) // 2] if starts else 0


def split(
    lines: Iterator[str], tokenizer: Tokenizer, tokenized: bool = False
) -> Iterator[Sentence]:
    """The sentences of what `read` gives, each with its place in the file."""
    first, offset, goes_on = 1, 0, True

    def up_to_a_cut() -> Iterator[str]:
        nonlocal first, offset, goes_on
        for line in lines:
            yield line
            offset += len(line)
            if isinstance(line, Cut):
                return
            first += 1
        goes_on = False

    while goes_on:
        yield from tokenizer.split(up_to_a_cut(), tokenized, first, offset)
