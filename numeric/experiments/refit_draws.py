"""Drawing samples from a law on atoms, and solving the estimating equations on each."""

from collections.abc import Callable

import numpy as np

from numeric.arrays import Array, Indices
from numeric.experiments.average_controls import average_controls
from numeric.experiments.equations import Equations, Table, stacked
from numeric.experiments.law import Atoms
from numeric.fitters.newton import solve
from numeric.simulation.sampler import Draws
from numeric.strata import firsts

UNDEFINED = "the function is not defined at the fit"
ALL_CENSORED = "every observation is censored"
_BATCH_POINTS = 2**16
_NEWTON_STEPS = 6


def draw_refits(
    table: Table, equations: Equations, estimates: Callable[[Array], Array], n: int, counted: bool
) -> tuple[Callable[[np.random.Generator, int], Draws], float]:
    """The function that draws replicates of the ``estimates`` at the size n, and the rough seconds for one.

    A sample is drawn as n atoms or, if ``counted``, as a count for each atom.
    """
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
