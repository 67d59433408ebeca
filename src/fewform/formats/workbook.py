"""Excel workbooks. Each cell is read as the text that it shows, and written as text."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import islice, zip_longest
from typing import Any

from fewform.errors import InputError, quoted, warn
from fewform.formats import records
from fewform.formats.displayed import displayed
from fewform.formats.lines import Source, name_of, opened
from fewform.formats.records import Row

# A small file can unpack to anything, and its cells can share one long text.
MAX_BYTES = 250_000_000
MAX_CELLS = 20_000_000
# Real workbooks unpack to at most some 30 times their size. Small ones may do as they like.
MAX_RATIO, _HARMLESS_BYTES = 200, 10_000_000
# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767

_COLUMN_WIDTH = 20
# A fixed date of creation gives the same bytes for the same cells.
_CREATED = datetime(2000, 1, 1)

Sheet = Iterator[tuple[int, list[str]]]
"""Each row's number and cells."""


class Workbook:
    def __init__(self, path: Source) -> None:
        self.name = name_of(path)
        with opened(path) as stream:
            self._content = stream.read(MAX_BYTES + 1)
        size = len(self._content)
        if size <= MAX_BYTES:
            with self._checked(), zipfile.ZipFile(io.BytesIO(self._content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
        if size > min(MAX_BYTES, max(MAX_RATIO * len(self._content), _HARMLESS_BYTES)):
            raise self._too_large(f"{MAX_BYTES:,} bytes unpacked, or {MAX_RATIO} times its size")

    def rows(self, columns: Sequence[str]) -> Iterator[Row]:
        """Of every sheet that has these columns."""
        wanted, first_rows, is_found = columns or [records.DEFAULT_COLUMN], [], False
        for title, sheet in zip(self._titles, self._sheets(), strict=True):
            header, texts = _header(sheet, wanted)
            first_rows += [", ".join(filter(None, header))] if header else []
            is_found = is_found or bool(texts)
            for number, cells in sheet if texts else ():
                if "".join(cells).strip():
                    pairs = list(zip_longest(header, cells, fillvalue=""))
                    names = records.distinct_names([name for name, _ in pairs])
                    own = {n: pair[1] for n, pair in zip(names, pairs, strict=True) if any(pair)}
                    yield Row(number, number, own, texts, title)
        if first_rows and not is_found:
            raise records.no_header(wanted, first_rows[0], self.name)

    def has_header(self, wanted: Sequence[str]) -> bool:
        return any(_header(sheet, wanted)[1] for sheet in self._sheets())

    def top(self) -> list[list[str]]:
        """The first rows of each sheet."""
        tops = (islice(sheet, records.ROWS_ABOVE_HEADER) for sheet in self._sheets())
        return [cells for top in tops for _, cells in top]

    def longest_sheet(self) -> list[tuple[int, list[str]]]:
        """A list of words has no column whose name could pick its sheet."""
        sheets = list(map(list, self._sheets()))
        sizes = [sum(any(cells) for _, cells in sheet) for sheet in sheets]
        if not any(sizes):
            return []
        longest = sizes.index(max(sizes))
        if sum(sizes) > max(sizes):
            title = quoted(self._titles[longest])
            warn(f"only its longest sheet, {title}, is read. Give another its own file.", self.name)
        return sheets[longest]

    @cached_property
    def _titles(self) -> list[str]:
        return [sheet.title for sheet in self._typed.worksheets if sheet.sheet_state == "visible"]

    @cached_property
    def _typed(self) -> Any:
        return self._loaded(data_only=False)

    @cached_property
    def _computed(self) -> Any:
        return self._loaded(data_only=True)

    def _loaded(self, data_only: bool) -> Any:
        from openpyxl import load_workbook

        with self._checked():
            stream = io.BytesIO(self._content)
            return load_workbook(stream, read_only=True, data_only=data_only, keep_links=False)

    def _sheets(self) -> Iterator[Sheet]:
        cells_read = characters = 0

        def counted(title: str) -> Sheet:
            nonlocal cells_read, characters
            rows = enumerate(self._texts(title), 1)
            while True:
                with self._checked():
                    number, cells = next(rows, (0, []))
                if not number:
                    return
                cells_read += len(cells)
                characters += sum(map(len, cells))
                if number > MAX_ROWS or cells_read > MAX_CELLS or characters > MAX_BYTES:
                    limits = f"{MAX_ROWS:,} rows, {MAX_CELLS:,} cells or {MAX_BYTES:,} characters"
                    raise self._too_large(limits)
                yield number, cells

        return map(counted, self._titles)

    def _texts(self, title: str) -> Iterator[list[str]]:
        """A formula shows its saved result, or itself if no spreadsheet has computed it."""
        results, done = None, 0
        for number, row in enumerate(_rows_of(self._typed[title]), 1):
            if any(cell.data_type == "f" for cell in row):
                results = results or _rows_of(self._computed[title])
                pairs = zip(row, next(islice(results, number - done - 1, None)), strict=True)
                row = [
                    new if new.value is not None or new.data_type != "n" else old
                    for old, new in pairs
                ]
                done = number
            yield ["" if cell.value is None else _text_of(cell) for cell in row]

    @contextmanager
    def _checked(self) -> Iterator[None]:
        """The library warns of what it could not write back, and fails in many ways."""
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(
                f"not a whole Excel workbook ({quoted(str(error), 80)}). "
                "Save it again as .xlsx, with no password.",
                self.name,
            ) from None

    def _too_large(self, limit: str) -> InputError:
        return InputError(f"larger than the limit of {limit}. Save it as CSV.", self.name)


def _rows_of(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Some programs state a wrong size.
    return sheet.iter_rows()


def _text_of(cell: Any) -> str:
    if not isinstance(cell.value, str):
        try:
            code = cell.number_format
        except IndexError:  # Some programs name styles that their file lacks.
            code = "General"
        return displayed(getattr(cell.value, "text", cell.value), code)
    if "_x" not in cell.value:
        return cell.value
    from openpyxl.utils.escape import unescape

    # Excel writes a control character as _x000D_. No text holds NUL or half of a surrogate pair.
    text = unescape(cell.value).replace("\0", " ").encode("utf-16", "surrogatepass")
    return str(text.decode("utf-16", "replace"))


def _header(sheet: Sheet, wanted: Sequence[str]) -> tuple[list[str], list[str]]:
    """Reads up to the row that has the wanted names, and gives it with them; else the widest."""
    above: list[list[str]] = [[]]
    for cells in islice((cells for _, cells in sheet if any(cells)), records.ROWS_ABOVE_HEADER):
        if names := records.matching_names(wanted, cells):
            return cells, names
        above.append(list(filter(None, cells)))
    return max(above, key=len), []


def written(rows: Iterable[Sequence[str]]) -> bytes:
    """The first row is the header. What a user types into a column stays text too."""
    from xlsxwriter import Workbook as Writer

    stream = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = Writer(stream, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"created": _CREATED})
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        try:
            for number, row in enumerate(rows):
                _check_fit(number, row)
                if row and not number:
                    sheet.set_column(0, len(row) - 1, _COLUMN_WIDTH, as_text)
                for place, text in enumerate(row):
                    if text.startswith("<r>"):  # The library would take it whole for markup.
                        sheet.write_rich_string(
                            number, place, text[:1], text[1:2], text[2:], as_text
                        )
                    elif text:
                        sheet.write_string(number, place, text, as_text)
        finally:
            book.close()
    return stream.getvalue()


def _check_fit(number: int, row: Sequence[str]) -> None:
    longest = max(map(len, row), default=0)
    if number >= MAX_ROWS or len(row) > MAX_COLUMNS or longest > MAX_CELL_LENGTH:
        raise InputError(
            f"row {number + 1:,} does not fit a workbook, which holds {MAX_ROWS:,} rows of "
            f"{MAX_COLUMNS:,} cells of {MAX_CELL_LENGTH:,} characters. Write another format."
        )
