"""Asking a stream what it is and what it holds, also on Windows."""

import os
import select
import stat
import sys
from typing import IO, Any


def is_a_file(stream: IO[Any]) -> bool:
    """Whether all its content is there already. On Windows even a pipe claims to be seekable."""
    try:
        return stat.S_ISREG(os.fstat(stream.fileno()).st_mode)
    except OSError:  # It is in memory.
        return stream.seekable()


def could_block(stream: IO[Any]) -> bool:
    """Whether reading could mean waiting. Where the system cannot tell, all but a file could."""
    try:
        return not _has_data(stream.fileno())
    except (ImportError, OSError, ValueError):
        return not is_a_file(stream)


def _has_data(descriptor: int) -> bool:
    if sys.platform != "win32":  # There it works on sockets only.
        return bool(select.select([descriptor], [], [], 0)[0])
    import ctypes
    import msvcrt

    handle, count = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_uint32()
    if not ctypes.windll.kernel32.PeekNamedPipe(handle, None, 0, None, ctypes.byref(count), None):
        raise OSError("not an open pipe")
    return count.value > 0
