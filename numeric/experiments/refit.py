"""The experiment that draws from a user's law, solves the estimating equations again and applies functions."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.contamination.sample import Sample
from numeric.errors import InputError
from numeric.experiments.equations import Equations, evaluated, require_settled, stacked, tabulate, thinned
from numeric.experiments.function import PART_ERROR, Function
from numeric.experiments.law import Atoms
from numeric.experiments.observations import Observations
from numeric.experiments.own import OwnEstimators
from numeric.experiments.refit_draws import (
    draw_refits,
)
from numeric.fitters.newton import Start
from numeric.recovery.onset import around
from numeric.results import Estimate
from numeric.simulation.sampler import Sampler

_QUADRATURE_ATOMS = 4096
_ROUNDING = 1e-14
_MOST_FUNCTION_GROWTH = 100.0


def refit_experiment(
    law: Atoms | Observations, equations: Equations, functions: Mapping[str, Function]
) -> OwnEstimators:
    """The experiment that fits the equations on each sample, and applies the functions to their root.

    A sample is n atoms of the law. Once n nears the number of atoms, it is drawn as a count for each atom.
    """
    with np.errstate(all="ignore"):
        fine = tabulate(law if isinstance(law, Atoms) else law.for_samples(), equations)
        coarse = thinned(fine, equations)
        rows = [_Row(function, fine.start, max(fine.offset, coarse.offset)) for function in functions.values()]

    @functools.cache
    def settle() -> None:
        if isinstance(law, Observations) and law.drawn:
            require_settled(fine, law.for_samples(7 / 8), equations)

    @functools.cache
    def graded(grade: int) -> Atoms:
        if isinstance(law, Atoms):
            return _graded(fine.law, grade)
        atoms = law.for_quadrature(grade)
        return atoms.part(evaluated(atoms, equations)[1])

    @functools.lru_cache(maxsize=64)
    def sampler(n: int) -> Sampler:
        def estimates(roots: Array) -> Array:
            return np.vstack([row.at(n, roots) for row in rows])

        settle()
        counted = 2 * n >= len(coarse.law.probabilities)
        draw, cost = draw_refits(coarse if counted else fine, equations, estimates, n, counted)
        return Sampler(
            names=tuple(functions),
            draw=draw,
            method="refits",
            cost=cost + sum(function.parts.cost for function in functions.values() if function.parts),
            value_errors=tuple(row.limit.error + row.interpolation / n for row in rows),
        )

    return OwnEstimators(
        source=sampler,
        limits={name: row.limit for name, row in zip(functions, rows, strict=True)},
        population=functools.partial(_population, graded, fine.start, equations, functions),
        period=fine.law.period,
        growth=2 + fine.growth + max(row.growth for row in rows),
        profiles={
            name: around(row.at, fine.start.values, fine.start.axes)
            for (name, function), row in zip(functions.items(), rows, strict=True)
            if not function.parts
        },
    )


def _graded(law: Atoms, grade: int) -> Atoms:
    """The atoms of a law without covariates, for quadrature. A coarser grade takes fewer, and less of the tails."""
    p = law.probabilities
    if not law.is_lattice:
        return law.part(p > 1e-22 * 1000**grade)
    first, last = np.argmax(p >= 4**grade * p[0]), np.argmax(p[::-1] >= 4**grade * p[-1])
    return law.part(slice(first, len(p) - last, max(len(p) * (2 + grade) // _QUADRATURE_ATOMS, 1)))


def _population(
    graded: Callable[[int], Atoms],
    start: Start,
    equations: Equations,
    functions: Mapping[str, Function],
    most: int,
    grade: int,
) -> Sample:
    """The fit as `numeric.contamination` takes it. Each grade moves the limits a little, so that rounding differs."""
    law = graded(grade)

    def unknowns(moves: Sequence[Any]) -> list[Any]:
        limits = start.values * (1 + 1e-15 * grade * np.cos(np.arange(len(moves))))
        return [limit + move for limit, move in zip(limits, moves, strict=True)]

    def whitened(*moves: Any) -> list[Any]:
        rows = equations.taylor(*law.points, *unknowns(np.array(moves) * units))
        return list(start.whitening @ np.array(rows, dtype=object))

    def estimator(function: Function) -> Callable[..., Any]:
        return lambda n, *moves: function.taylor(n, *unknowns(np.array(moves) * units))[0]

    units, each = np.linalg.norm(start.axes, axis=1), {name: estimator(f) for name, f in functions.items()}
    grid: Any = {"strata": law.strata, "candidates": _QUADRATURE_ATOMS if len(law.points) > 1 else None}
    return Sample(law.probabilities, whitened, len(units), each, most=most, grade=grade, costly=True, **grid)


class _Row:
    """One function, prepared around the true values. ``offset`` is how far the atoms move the root."""

    def __init__(self, function: Function, start: Start, offset: float) -> None:
        value, deviation, bend = function.shape(start)
        if not math.isfinite(value + deviation + bend):
            raise InputError("The function is not finite and real around these parameters; choose other values.")
        error = 2 * max(offset, _ROUNDING) * deviation + _ROUNDING * abs(value)
        self.limit = Estimate(value=value, error=error, error_kind="estimate", method="definition")
        self.growth = min((bend / deviation) ** 2 if deviation else math.inf, _MOST_FUNCTION_GROWTH)
        self.interpolation = PART_ERROR * (abs(value) + deviation) if function.parts else 0.0
        self._value = function.value
        self._parts = function.parts.prepared(start, deviation) if function.parts else None

    def at(self, n: float, roots: Array) -> Array:
        return stacked(self._value(n, *roots, *(self._parts(roots) if self._parts else ())), roots.shape[1])
