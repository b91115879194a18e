"""The experiment that draws from a user's law, solves the estimating equations again and applies functions."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices
from numeric.contamination.sample import Sample
from numeric.errors import InputError
from numeric.experiments.average_controls import average_controls
from numeric.experiments.equations import Equations, Table, stacked, tabulate, thinned
from numeric.experiments.function import PART_ERROR, Function
from numeric.experiments.law import Atoms
from numeric.experiments.own import OwnEstimators
from numeric.fitters.newton import Start, solve
from numeric.recovery.onset import around
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler

UNDEFINED = "the function is not defined at the fit"

_BATCH_POINTS = 2**16
_QUADRATURE_ATOMS = 4096
_ROUNDING = 1e-14
_MOST_FUNCTION_GROWTH = 100.0


def refit_experiment(law: Atoms, equations: Equations, functions: Mapping[str, Function]) -> OwnEstimators:
    """A sample is n atoms of the law. Once n nears the number of atoms needed, it is drawn as a count for each."""
    with np.errstate(all="ignore"):
        fine = tabulate(law, equations)
        coarse = thinned(fine, equations)
        rows = [_Row(function, fine.start, max(fine.offset, coarse.offset)) for function in functions.values()]

    @functools.lru_cache(maxsize=64)
    def sampler(n: int) -> Sampler:
        def estimates(roots: Array) -> Array:
            return np.vstack([row.at(n, roots) for row in rows])

        counted = 2 * n >= len(coarse.law.points)
        draw, cost = _refits(coarse if counted else fine, equations, estimates, n, counted)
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
        population=functools.partial(_population, fine, equations, functions),
        growth=2 + fine.growth + max(row.growth for row in rows),
        profiles={
            name: around(row.at, fine.start.values, fine.start.axes)
            for (name, function), row in zip(functions.items(), rows, strict=True)
            if not function.parts
        },
    )


def _population(table: Table, equations: Equations, functions: Mapping[str, Function], most: int, grade: int) -> Sample:
    """A coarser grade takes fewer atoms and less of the tails, and rounds the limits afresh."""
    law, start = table.law, table.start
    if law.is_lattice:
        first = np.argmax(law.probabilities >= 4**grade * law.probabilities[0])
        last = np.argmax(law.probabilities[::-1] >= 4**grade * law.probabilities[-1])
        kept: Any = slice(first, len(law.points) - last, max(len(law.points) * (2 + grade) // _QUADRATURE_ATOMS, 1))
    else:
        kept = law.probabilities > 1e-22 * 1000**grade
    x, p = law.points[kept], law.probabilities[kept]

    def unknowns(moves: Sequence[Any]) -> list[Any]:
        limits = start.values * (1 + 1e-15 * grade * np.cos(np.arange(len(moves))))
        return [limit + move for limit, move in zip(limits, moves, strict=True)]

    def whitened(*moves: Any) -> list[Any]:
        return list(start.whitening @ np.array(equations.taylor(x, *unknowns(np.array(moves) * units)), dtype=object))

    def estimator(function: Function) -> Callable[..., Any]:
        return lambda n, *moves: function.taylor(n, *unknowns(np.array(moves) * units))[0]

    units, each = np.linalg.norm(start.axes, axis=1), {name: estimator(f) for name, f in functions.items()}
    return Sample(p / p.sum(), whitened, len(units), each, most=most, grade=grade, costly=True)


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


def _refits(
    table: Table, equations: Equations, estimates: Callable[[Array], Array], n: int, counted: bool
) -> tuple[Callable[[np.random.Generator, int], Draws], float]:
    """The function that draws replicates, and the rough seconds for one."""
    law, k = table.law, len(equations.limits)
    controls = average_controls(table.basis, table.levels, law.probabilities, n)
    separated = None if table.terms is None else equations.separated
    columns = table.basis if table.terms is None else np.vstack([table.basis, table.terms])
    width = len(law.points) if counted else n
    quantile = None if counted else _quantile(law)
    # The multinomial's last atom takes what rounding leaves, so it must not be one far in a tail.
    order = np.argsort(law.probabilities)
    back = np.argsort(order)

    def observe(generator: np.random.Generator, count: int) -> tuple[Array, Array]:
        """Each sample's shares of the atoms, or its points; and its means of the columns."""
        if quantile is None:
            shares = generator.multinomial(n, law.probabilities[order], size=count)[:, back] / n
            return shares, columns @ shares.T
        atoms = quantile(generator.random((count, n))).astype(np.intp)
        return law.points[atoms], np.array([column[atoms].mean(1) for column in columns])

    def refitted(data: Array, means: Array) -> Draws:
        def averages(samples: Indices, values: Array) -> Array:
            if separated:
                return stacked(separated.rows(*means[len(table.basis) :, samples], *values.T), len(samples)).T
            own = data[samples]
            rows = equations.rows(law.points if counted else own, *values.T[:, :, None])
            rows = [np.broadcast_to(row, own.shape) for row in rows]
            return np.column_stack([_weighted(row, own) if counted else row.mean(1) for row in rows])

        roots, failures = solve(averages, means.shape[1], table.start)
        failed = np.logical_or.reduce(list(failures.values()))
        roots[failed] = table.start.values
        values = estimates(roots.T)
        failures[UNDEFINED] = ~failed & ~np.isfinite(values).all(0)
        return Draws(values=values, controls=controls(means[: len(table.basis)]), failures=failures)

    def draw(generator: np.random.Generator, count: int) -> Draws:
        size = max(_BATCH_POINTS // width, 1)
        batches = (observe(generator, min(size, count - done)) for done in range(0, count, size))
        with np.errstate(all="ignore"):
            if separated:
                return refitted(np.empty(0), np.hstack([means for _, means in batches]))
            return Draws.joined([refitted(*batch) for batch in batches])

    per_point = 4e-8 + 2e-9 * len(columns) * (not counted) + (0 if separated else 1.2e-8 * (1 + k + k * k))
    return draw, width * per_point + 2.5e-6 * k + 2e-8 * len(controls.means)


def _weighted(values: Array, shares: Array) -> Array:
    """Each sample's mean, to which an atom that was not drawn adds nothing, even where its value overflows."""
    means: Array = np.einsum("ij,ij->i", values, shares)
    lost = ~np.isfinite(means)
    means[lost] = (values[lost] * shares[lost]).sum(1, where=shares[lost] > 0)
    return means


def _quantile(law: Atoms) -> Callable[[Array], Array]:
    """The index of the atom at each probability."""
    from scipy.stats.sampling import DiscreteGuideTable

    table = DiscreteGuideTable(law.probabilities)
    return lambda u: np.maximum(table.ppf(u), 0)
