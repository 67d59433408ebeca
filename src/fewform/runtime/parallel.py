"""The parallel map. Work is split the same way for any number of workers, so results never vary."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from fewform.runtime import accelerate

T = TypeVar("T")
R = TypeVar("R")

_limited: ContextVar[Any] = ContextVar("limited", default=None)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int | None) -> Iterator[R]:
    """`map` on threads. It runs only a few items ahead of its reader, which bounds the memory."""
    workers = workers or available_cores()
    if workers == 1 or (isinstance(items, list) and len(items) < 2):
        yield from map(function, items)
        return
    pool, function = ThreadPoolExecutor(workers), _as_limited_here(function)
    try:
        yield from in_order(lambda item: pool.submit(function, item).result, items, 2 * workers)
    finally:
        pool.shutdown(cancel_futures=True)


def meanwhile(job: Callable[[], R], workers: int | None) -> Callable[[], R]:
    """A function that gives the job's result. With one worker, the job waits to be asked for."""
    if (workers or available_cores()) == 1:
        return cache(job)
    pool = ThreadPoolExecutor(1)
    future = pool.submit(copy_context().run, _as_limited_here(job))
    pool.shutdown(wait=False)
    return future.result


def in_order(start: Callable[[T], Callable[[], R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """`start` begins an item's work, and returns a function that waits for the result."""
    pending: deque[Callable[[], R]] = deque()
    for item in items:
        pending.append(start(item))
        if len(pending) > ahead:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS sums in an order that depends on its thread count, which would change a model."""
    return _limiting(_libraries("scipy.linalg" in sys.modules))


@contextmanager
def _limiting(libraries: Any) -> Iterator[None]:
    with libraries.limit(limits=1), accelerate.single_threaded():
        outer = _limited.get()
        _limited.set(libraries)
        try:
            yield
        finally:
            _limited.set(outer)


def _as_limited_here(function: Callable[..., R]) -> Callable[..., R]:
    """With Accelerate, MKL or OpenMP, a limit holds only for the thread that set it."""
    libraries = _limited.get()
    return function if libraries is None else _limiting(libraries)(function)


@cache
def _libraries(has_scipy: bool) -> Any:
    """Finding them takes milliseconds. SciPy brings a BLAS of its own when it is imported."""
    return ThreadpoolController().select(user_api="blas")
