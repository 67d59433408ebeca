"""An apostrophe keeps a spreadsheet from taking a cell of CSV or TSV for a formula."""

import re

_SIGNS = r"=+\-@＝＋－＠"
_FORMULA = re.compile(rf"\s*[{_SIGNS}]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][+-]?\d+)?%?")
# Tokens such as `--`, `-ing` and `@name` are common, compute nothing, and so stay as they are.
_INERT_TOKEN = re.compile(r"\W*|[-+@]+[\w ]+-*")
_TABBED_CELL = re.compile(rf"""([\t\n])(['" ]*+[{_SIGNS}][^\t\n]+)""")


def escaped(cell: str) -> str:
    return "'" + cell if _is_formula(cell) else cell


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def escaped_tokens(rows: str) -> str:
    """Of lines of tabbed cells. `unescaped_token` gives each cell back exactly."""
    return _TABBED_CELL.sub(lambda m: m[1] + "'" * _computes(m[2]) + m[2], "\n" + rows)[1:]


def unescaped_token(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _computes(cell) else cell


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)


def _computes(token: str) -> bool:
    """A spreadsheet drops quotes, and a token's own apostrophe must not be taken for ours."""
    bare = token.lstrip("'\" ")
    return _is_formula(bare) and not _INERT_TOKEN.fullmatch(bare)
