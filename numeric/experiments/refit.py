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
from numeric.experiments.equations import Equations, Table, evaluated, require_settled, stacked, tabulate, thinned
from numeric.experiments.function import PART_ERROR, Function
from numeric.experiments.law import Atoms
from numeric.experiments.observations import Observations
from numeric.experiments.own import OwnEstimators
from numeric.fitters.newton import Start, solve
from numeric.recovery.onset import around
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler
from numeric.strata import firsts

UNDEFINED = "the function is not defined at the fit"
ALL_CENSORED = "every observation is censored"

_BATCH_POINTS = 2**16
_QUADRATURE_ATOMS = 4096
_ROUNDING = 1e-14
_NEWTON_STEPS = 6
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


def _refits(
    table: Table, equations: Equations, estimates: Callable[[Array], Array], n: int, counted: bool
) -> tuple[Callable[[np.random.Generator, int], Draws], float]:
    """The function that draws replicates, and the rough seconds for one."""
    law, k = table.law, len(equations.limits)
    controls = average_controls(table.basis, table.levels, law.probabilities, n, law.strata)
    separated = None if table.terms is None else equations.separated
    columns = table.basis if table.terms is None else np.vstack([table.basis, table.terms])
    columns = np.vstack([columns, law.indicator]) if law.has_indicator else columns
    terms = slice(len(table.basis), len(columns) - law.has_indicator)
    width, is_plain = len(law.probabilities) if counted else n, len(law.points) == 1
    sample = _counts(law, n) if counted else _places(law, n)

    def observe(generator: np.random.Generator, count: int) -> tuple[Array, Array]:
        """Each sample's shares of the atoms, or its points; and its means of the columns."""
        if counted:
            shares = sample(generator, count) / n
            return shares, columns @ shares.T
        atoms = sample(generator, count)
        points = np.empty(0) if separated else law.points.take(atoms, axis=1)
        return points, np.array([column[atoms].mean(1) for column in columns])

    def refitted(data: Array, means: Array) -> Draws:
        def averages(samples: Indices, values: Array) -> Array:
            if separated:
                return stacked(separated.rows(*means[terms, samples], *values.T), len(samples)).T
            own = data.take(samples, axis=-2)
            rows = equations.rows(*(law.points if counted else own), *values.T[:, :, None])
            rows = [np.broadcast_to(row, own.shape[-2:]) for row in rows]
            return np.column_stack([_weighted(row, own) if counted else row.mean(1) for row in rows])

        roots, failures = solve(averages, means.shape[1], table.start, may_level=not is_plain)
        if law.has_indicator:
            unseen = means[-1] > 1 - 0.5 / n
            failures = {cause: failed & ~unseen for cause, failed in failures.items()} | {ALL_CENSORED: unseen}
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
    censored = law.indicator.sum() if counted else n * (law.probabilities @ law.indicator)
    integrals = _NEWTON_STEPS * equations.cost * (censored if len(law.points) > 2 else 1)
    per_point *= 1 + (law.has_indicator and not separated)
    return draw, width * per_point + 2.5e-6 * k + 2e-8 * len(controls.means) + float(integrals)


def _weighted(values: Array, shares: Array) -> Array:
    """Each sample's mean, to which an atom that was not drawn adds nothing, even where its value overflows."""
    means: Array = np.einsum("ij,ij->i", values, shares)
    lost = ~np.isfinite(means)
    means[lost] = (values[lost] * shares[lost]).sum(1, where=shares[lost] > 0)
    return means


def _counts(law: Atoms, n: int) -> Callable[[np.random.Generator, int], Indices]:
    """Draws how often each sample holds each atom, from a multinomial law in each stratum."""
    within = np.arange(len(law.strata)) - firsts(law.strata)[law.strata]
    chances = np.zeros((law.period, within.max() + 1))
    chances[law.strata, within] = np.minimum(law.probabilities * law.period, 1)
    # The multinomial's last atom takes what rounding leaves, so it must not be one far in a tail.
    order = np.argsort(chances)
    chances, back = np.take_along_axis(chances, order, 1), np.argsort(order)[law.strata, within]
    return lambda generator, count: generator.multinomial(n // law.period, chances, (count, law.period))[
        :, law.strata, back
    ]


def _places(law: Atoms, n: int) -> Callable[[np.random.Generator, int], Indices]:
    """Draws the atom of each observation. Each stratum has an equal part of the range of probabilities."""
    from scipy.stats.sampling import DiscreteGuideTable

    table, strata = DiscreteGuideTable(law.probabilities), np.arange(n) % law.period

    def draw(generator: np.random.Generator, count: int) -> Indices:
        u = generator.random((count, n))
        return np.asarray(np.maximum(table.ppf((strata + u) / law.period if law.period > 1 else u), 0), dtype=np.intp)

    return draw
