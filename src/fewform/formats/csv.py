"""CSV with a header row, as spreadsheets save it."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from fewform.data.sentence import Sentence
from fewform.errors import InputError, quoted
from fewform.formats import records
from fewform.formats.lines import MAX_LINE_LENGTH, Source, name_of, read_lines
from fewform.text.tokenizer import Tokenizer

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20


def read(
    path: Source, encoding: str, columns: Sequence[str], tokenizer: Tokenizer, tokenized: bool
) -> Iterator[Sentence]:
    lines = (line.lstrip("\ufeff") for line in read_lines(path, encoding))
    top = list(islice(lines, _LINES_ABOVE_HEADER))
    if not "".join(top).strip():
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    above, separator, names = _find_header(top, columns or [records.DEFAULT_COLUMN], name_of(path))
    rows = csv.reader(chain(top[above:], lines), delimiter=separator, strict=True)
    line = above + 1
    try:
        header = next(rows)
        # A repeated or empty name gets its column's number, so that no cell is lost.
        header = [
            name if name and name not in header[:i] else f"{name}#{i + 1}"
            for i, name in enumerate(header)
        ]
        line = above + rows.line_num + 1
        for row in rows:
            if "".join(row[len(header) :]).strip():
                raise csv.Error(f"{len(row)} cells under a header of {len(header)}")
            if "".join(row).strip() or len(row) == len(header) == 1:
                record = dict(zip(header, chain(row, [""] * len(header)), strict=False))
                yield from records.sentences_in(record, names, line, tokenizer, tokenized)
            line = above + rows.line_num + 1
    except csv.Error as error:
        message = f"not CSV ({error}). Put quotes around a cell that holds {separator!r} or quotes."
        raise InputError(message, name_of(path), line) from None


def _find_header(top: list[str], wanted: Sequence[str], source: str) -> tuple[int, str, list[str]]:
    """The first line that names every wanted column: its position, its separator, the names."""
    for above, line in enumerate(top):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator))
            names = [name for column in wanted if (name := records.matching_name(column, cells))]
            if len(names) == len(wanted):
                return above, separator, names
    first = next(line.strip() for line in top if line.strip())
    raise InputError(
        f"no header with the column {' and '.join(map(repr, wanted))} (the file begins "
        f"{quoted(first, 80)}). Name the text with --column.",
        source,
    )
