"""Minimising a smooth function."""

from collections.abc import Callable

from scipy.optimize import minimize

from fewform.data.arrays import Doubles
from fewform.runtime import progress

_HISTORY = 5
# Objectives come from single-precision kernels, which cannot resolve a smaller relative gain.
_TOLERANCE = 1e-6


def minimise(
    objective: Callable[[Doubles], tuple[float, Doubles]], start: Doubles, iterations: int
) -> Doubles:
    """L-BFGS on a function that returns its value and its gradient."""
    with progress.step("Fitting weights", iterations) as advance:
        return minimize(
            objective,
            start,
            jac=True,
            method="L-BFGS-B",
            callback=lambda point: advance(1),
            options={"maxiter": iterations, "maxcor": _HISTORY, "ftol": _TOLERANCE},
        ).x
