"""Words as a shell takes them: quoting a command to print, and expanding a wildcard."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")


def command_line(words: Iterable[str]) -> str:
    """To be pasted. cmd.exe knows double quotes alone, and PowerShell takes them too."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(w if _PLAIN_ON_WINDOWS.fullmatch(w) else _in_quotes(w) for w in words)


def _in_quotes(word: str) -> str:
    """Backslashes count double before a quote, the closing one too."""
    return '"' + re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""') + '"'


def with_home(path: str) -> str:
    """Windows' shells leave `~` to the program."""
    return os.path.expanduser(path) if sys.platform == "win32" else path  # noqa: PTH111 (it never raises)


def files_matching(pattern: str) -> list[str]:
    """In name order, or else the pattern itself. Windows' shells leave wildcards to the program."""
    pattern = with_home(pattern)
    if sys.platform != "win32" or os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern, recursive=True)) or [pattern]  # noqa: PTH207 (it may be absolute)
