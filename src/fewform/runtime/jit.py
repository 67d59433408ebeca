"""How kernels are compiled: cached on disk, free of the GIL, and announced the first time."""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from fewform.runtime.cache import guard

F = TypeVar("F", bound=Callable[..., Any])

# Full `fastmath` would also assume that nothing is infinite.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp"}}


def kernel(function: F) -> F:
    """Compiles on the first call. A kernel checks no bounds, and calls only into its own file."""
    try:
        dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder can be written.
        return cast(F, numba.njit(**_OPTIONS)(function))
    if dispatcher is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        guard(dispatcher)
    return cast(F, dispatcher)


def inlined(function: F) -> F:
    """A part of a kernel. Inlining spares the reference counting on its array arguments."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def start_without_blas() -> None:
    """Spares a command the tenth of a second in which Numba would look for SciPy's BLAS.

    Numba then does without it in `np.convolve` and `np.correlate`, which no kernel calls.
    """
    name = "scipy.linalg.cython_blas"
    if name not in sys.modules:
        sys.modules[name] = None  # type: ignore[assignment]
        try:
            with suppress(ImportError):
                import_module("numba.np.arraymath")
        finally:
            del sys.modules[name]


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if not self.announced and module.startswith("fewform."):
            self.announced = True
            logging.getLogger("fewform").info(
                "Compiling for this machine. It takes a few seconds, and later runs reuse it."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
