"""What the tables share: options, timing, and rows."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")
Table = Iterator[list[str]]
"""Its first row is its header. An empty row begins another table."""


@dataclass
class Options:
    quick: bool = False
    berkeley: Path | None = None


OPTIONS = Options()


def some(items: Iterable[T]) -> list[T]:
    """All, or in quick mode the first."""
    return list(items)[: 1 if OPTIONS.quick else None]


def row(name: str, shares: Iterable[float]) -> list[str]:
    """Percentages, and their mean."""
    shares = list(shares)
    return [name, *(f"{100 * share:.1f}" for share in (*shares, mean(shares)))]


def calibration_error(confidences: np.ndarray, is_right: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in ten equal bins."""
    gaps = np.bincount(np.minimum(10 * confidences, 9).astype(int), confidences - is_right)
    return np.abs(gaps).sum() / len(confidences)


def compared(name: str, own: float, other: float) -> list[str]:
    return [name, f"{own:.3g}", f"{other:.3g}", f"{other / own:.1f}×"]


def seconds(job: Callable[[], object], runs: int = 3) -> float:
    """The best of a few runs."""
    times = []
    for _ in range(1 if OPTIONS.quick else runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process stands between.
_MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def cost(*line: object, runs: int = 1, **variables: str) -> Cost:
    """Of a whole command, in its quickest run."""
    # An installed package has its bytecode, so a clone may keep its own.
    usual = {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    environment, found = os.environ | usual | variables, []
    for _ in range(1 if OPTIONS.quick else runs):
        command = [sys.executable, "-S", "-c", _MEASURE, *map(str, line)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{line} failed:\n{done.stderr}")
        found.append(Cost(*map(float, done.stdout.split())))
    return min(found)


def fewform_cost(*arguments: object, runs: int = 1, **variables: str) -> Cost:
    return cost(sys.executable, "-m", "fewform", *arguments, runs=runs, **variables)


@contextmanager
def one_core() -> Iterator[Path]:
    """Also gives a folder for scratch files."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
    finally:
        os.sched_setaffinity(0, cores)
