"""Estimators that are smooth functions of a rule's averages."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.estimators.definitions import no_taylor_form
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler

UNDEFINED = "the function is not defined at the estimates"
_INFINITE_SIZE = 1e30
_PILOT = 16


@dataclass(frozen=True)
class Smooth:
    """The estimator ``function(n, *values)``, on arrays of the values of the averages named in ``arguments``.

    ``taylor`` is the same for Taylor numbers.
    """

    name: str
    arguments: tuple[str, ...]
    function: Callable[..., Any]
    taylor: Callable[..., Any] = no_taylor_form

    def at(self, n: float, values: Array) -> Array:
        """The estimator at each column of ``values``, which has a row for each argument."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(np.asarray(self.function(n, *values), dtype=float), values.shape[1:])

    def error(self, n: float, values: Array, errors: Sequence[float]) -> float:
        """How far these errors of the arguments move the estimator, on average where it is defined."""
        with np.errstate(all="ignore"):
            moves = np.abs([self.at(n, values + step[:, None]) - self.at(n, values) for step in np.diag(errors)])
        return float(sum(row[np.isfinite(row)].mean() for row in moves if np.isfinite(row).any()))

    def limit(self, limits: Sequence[Estimate]) -> Estimate:
        """The estimator at its arguments' limits."""
        point = np.array([limit.value for limit in limits]).reshape(-1, 1)
        value = float(self.at(_INFINITE_SIZE, point)[0])
        if not math.isfinite(value):
            raise InputError(f"{self.name} is not defined at the limits of its arguments; choose other values.")
        error = self.error(_INFINITE_SIZE, point, [limit.error for limit in limits]) + 1e-15 * abs(value)
        return Estimate(value=value, error=error, error_kind="estimate", method="quadrature")


def with_functions(sampler: Sampler, functions: Sequence[Smooth], n: int) -> Sampler:
    """The sampler with a further row for each function. A sample at which one is not defined is left out."""
    if not functions:
        return sampler
    places = [[sampler.names.index(name) for name in function.arguments] for function in functions]

    def draw(generator: np.random.Generator, count: int) -> Draws:
        draws = sampler.draw(generator, count)
        rows = np.array([function.at(n, draws.values[own]) for function, own in zip(functions, places, strict=True)])
        # An average that is itself not finite stays an error, and a sample that has failed keeps its first cause.
        undefined = ~np.isfinite(rows).all(0) & np.isfinite(draws.values).all(0)
        for failed in draws.failures.values():
            undefined &= ~failed
        return replace(draws, values=np.vstack([draws.values, rows]), failures={**draws.failures, UNDEFINED: undefined})

    errors = [0.0] * len(functions)
    if any(sampler.value_errors):
        pilot = sampler.draw(np.random.default_rng(0), _PILOT).values
        errors = [
            function.error(n, pilot[own], [sampler.value_errors[i] for i in own])
            for function, own in zip(functions, places, strict=True)
        ]
    names = (*sampler.names, *(function.name for function in functions))
    return replace(sampler, names=names, draw=draw, value_errors=(*sampler.value_errors, *errors))
