"""An apostrophe keeps a spreadsheet from taking a cell of CSV or TSV for a formula."""

import re
from itertools import pairwise

_SIGNS = r"=+\-@＝＋－＠"
_FORMULA = re.compile(rf"\s*[{_SIGNS}]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?")
# Tokens such as `--`, `-ing` and `@name` are common, compute nothing, and so stay as they are.
_INERT_TOKEN = re.compile(r"\W*|[-+@]+[\w ]+-*")
_BEFORE_A_SIGN = "'\" "
# The search starts from the sign, which is rare, and not from each cell.
_FROM_A_SIGN = re.compile(rf"[{_SIGNS}](?<![^\t\n{_BEFORE_A_SIGN}].)[^\t\n]+")


def escaped(cell: str) -> str:
    return "'" + cell if _is_formula(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def escaped_tokens(rows: str) -> str:
    """Of lines of tabbed cells. `unescaped_token` gives each cell back exactly."""
    starts = []
    for found in _FROM_A_SIGN.finditer(rows):
        start = found.start()
        while start and rows[start - 1] in _BEFORE_A_SIGN:
            start -= 1
        if (not start or rows[start - 1] in "\t\n") and _computes(rows[start : found.end()]):
            starts.append(start)
    return "'".join(rows[start:end] for start, end in pairwise([0, *starts, len(rows)]))


def unescaped_token(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _computes(cell) else cell


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _computes(token: str) -> bool:
    """A spreadsheet drops quotes, and a token's own apostrophe must not be taken for ours."""
    bare = token.lstrip(_BEFORE_A_SIGN)
    return _is_formula(bare) and not _INERT_TOKEN.fullmatch(bare)
