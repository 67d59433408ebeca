"""The one seam to other processes and machines. Without an executor, the same work stays here."""

import hashlib
import multiprocessing
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing.connection import wait
from threading import Thread
from typing import Any, Protocol, TypeVar

from fewform.runtime import signals
from fewform.runtime.parallel import available_cores, in_order, ordered_map, single_threaded_blas

T = TypeVar("T")
R = TypeVar("R")

# Starting processes pays only for a job that has already taken this long.
_SECONDS_ALONE = 0.7
_FUNCTIONS_KEPT = 2
# A larger pool is refused there.
_MOST_PROCESSES_ON_WINDOWS = 61


class Executor(Protocol):
    """A `concurrent.futures` executor, or a Dask `Client`."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Any: ...


_executor: ContextVar[Executor | None] = ContextVar("executor", default=None)
_functions: dict[bytes, Callable[[Any], Any]] = {}


@contextmanager
def using(executor: Executor | None) -> Iterator[None]:
    token = _executor.set(executor or _executor.get())
    try:
        yield
    finally:
        _executor.reset(token)


def remote_map(
    function: Callable[[T], R],
    items: Iterable[T],
    workers: int | None,
    executor: Executor | None = None,
) -> Iterator[R]:
    """`ordered_map`, on the given executor or the one in use. All that it is given must pickle."""
    executor = executor or _executor.get()
    if executor is None:
        return ordered_map(function, items, workers)
    # A cluster knows its own size.
    size = sum(executor.nthreads().values()) if hasattr(executor, "nthreads") else 0
    return _submitted(function, items, executor, max(size, workers or available_cores()))


def process_map(function: Callable[[T], R], items: Iterable[T], workers: int | None) -> Iterator[R]:
    """`remote_map` for work that holds the GIL: a long job moves to processes.

    They import the main module again, so this is for the command line only.
    """
    workers, items, spent = workers or available_cores(), iter(items), 0.0
    if _executor.get():
        yield from remote_map(function, items, workers)
        return
    for count, item in enumerate(items):
        start = time.perf_counter()
        result = function(item)
        spent += (time.perf_counter() - start) * (count > 0)  # The first loads the kernels.
        yield result
        if workers > 1 and spent > _SECONDS_ALONE:
            break
    else:
        return
    if sys.platform == "win32":
        workers = min(workers, _MOST_PROCESSES_ON_WINDOWS)
    # Python's resource tracker starts here, and must outlive a signal to the whole job.
    with signals.held():
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        yield from _submitted(function, items, pool, workers)
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker leaves signals to its parent, and ends with it however it ends."""
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        wait([parent.sentinel])
        os._exit(1)

    signals.leave_to_parent()
    Thread(target=watch, daemon=True).start()


def _submitted(
    function: Callable[[T], R], items: Iterable[T], executor: Executor, workers: int
) -> Iterator[R]:
    """The function may hold a model, so it travels only to workers that turn out to lack it."""
    packed = pickle.dumps(function)
    key = hashlib.sha256(packed).digest()

    def start(numbered: tuple[int, T]) -> Callable[[], R]:
        number, item = numbered
        future = executor.submit(_call, key, packed if number < 2 * workers else None, item)
        return lambda: (future.result() or executor.submit(_call, key, packed, item).result())[0]

    return in_order(start, enumerate(items), 2 * workers)


def _call(key: bytes, packed: bytes | None, item: object) -> tuple[Any, ...]:
    if (function := _functions.get(key)) is None:
        if packed is None:
            return ()
        for old in list(_functions)[: -_FUNCTIONS_KEPT + 1]:
            _functions.pop(old, None)
        function = _functions[key] = pickle.loads(packed)
    with single_threaded_blas():
        return (function(item),)
