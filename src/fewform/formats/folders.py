"""A folder stands for its files."""

import os
import re
from pathlib import PurePath

# What systems and programs leave beside a user's files: hidden ones, locks, backups and settings.
_LITTER = re.compile(r"\..*|~\$.*|.*~|__MACOSX|thumbs\.db|desktop\.ini|.*\.pfsx", re.I | re.S)


def is_folder(path: object) -> bool:
    return isinstance(path, str | os.PathLike) and path != "-" and os.path.isdir(path)  # noqa: PTH112 (it never raises)


def files_in(path: str) -> list[str]:
    """In name order, with those of inner folders. Any other path, or an empty folder, is itself."""
    found: list[str] = []
    # A folder that cannot be listed stays, so that reading it says why.
    walk = os.walk(path, onerror=lambda error: found.append(error.filename))
    for folder, inner, names in walk if is_folder(path) else ():
        inner[:] = [name for name in inner if not _LITTER.fullmatch(name)]
        found += [str(PurePath(folder, name)) for name in names if not _LITTER.fullmatch(name)]
    return sorted(found, key=lambda name: PurePath(name).parts) or [path]
