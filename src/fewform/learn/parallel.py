"""The parallel map. Work is split the same way for any number of workers, so results never vary."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int | None) -> Iterator[R]:
    """`map` on threads. It runs only a few items ahead of its reader, which bounds the memory."""
    workers = workers or available_cores()
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def single_threaded_blas() -> AbstractContextManager[object]:
    """BLAS sums in an order that depends on its thread count, which would change a model."""
    return cast(
        AbstractContextManager[object], _libraries("scipy.linalg" in sys.modules).limit(limits=1)
    )


@cache
def _libraries(has_scipy: bool) -> Any:
    """Finding them takes milliseconds. SciPy brings a BLAS of its own when it is imported."""
    return ThreadpoolController().select(user_api="blas")
