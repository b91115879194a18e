"""Simulating a function of sample means and covariances. Every moment that it needs is found by quadrature."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.contamination.sample import Sample
from numeric.errors import InputError
from numeric.experiments.average_controls import average_controls, orthonormal
from numeric.experiments.equations import stacked
from numeric.experiments.means_laws import NamedLaw, grid, observations, sufficient_sample
from numeric.experiments.own import OwnEstimators
from numeric.recovery.onset import around
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler

_BATCH = 2**16
_HUGE = 1e30
_CONSTANT = 1e-13
_NOISE = 3e-3
"""The most rounding error that a replicate may have, as a share of the standard deviation."""


@dataclass(frozen=True, kw_only=True)
class MeansDefinition:
    """Estimators that are functions of sample means and covariances, and the laws of the observations.

    ``functions[name](n, *arguments)``, where each of ``averages`` names one summand or two.

    One summand makes a mean, and two a covariance. ``summands(*variables)`` gives the summands. ``degree`` is the
    highest in the variables of any summand or averaged product, if all are polynomials. ``careful`` may have the same
    functions in more digits, for where doubles would spoil them, and ``taylor`` has them for Taylor numbers.
    """

    laws: tuple[NamedLaw, ...]
    summands: Callable[..., Sequence[Any]]
    averages: tuple[tuple[int, ...], ...]
    functions: Mapping[str, Callable[..., Any]]
    careful: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    taylor: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    degree: int | None


def draws_of(rows: Sequence[Any], count: int, controls: Sequence[Array]) -> Draws:
    """Replicates with a row for each function. One at which any of them is not defined is left out."""
    values = stacked(rows, count)
    defined = np.asarray(np.isfinite(values).all(0))
    return Draws(values=np.where(defined, values, 0), controls=controls, failures={"formula not defined": ~defined})


class _Means:
    """Each statistic as a function of the sample means of its *rows*: the centred summands, then their products."""

    def __init__(
        self, definition: MeansDefinition, step: float, reach: float, cut: float = 1e18, least: float = 0.0
    ) -> None:
        """Nodes are dropped where a summand passes ``cut``, or where the weight is under ``least``."""
        self.definition = definition
        points, weights = grid(definition.laws, definition.degree, step, reach)
        values = np.array(np.broadcast_arrays(*definition.summands(*points)))
        kept = (np.abs(values) < cut).all(axis=0) & (weights >= least)
        if weights[~kept].sum() > 1e-14:
            raise InputError("A summand is not finite over its law at this point; choose other values.")
        self.weights = weights[kept]
        self.centres = values[:, kept] @ self.weights
        self._pairs: list[tuple[int, ...]] = [pair for pair in definition.averages if len(pair) == 2]
        rows = np.array(self.rows([x[kept] for x in points]))
        self.limits = rows @ self.weights
        self.basis, _ = orthonormal([rows - self.limits[:, None]], self.weights)
        # rows - limits = loadings @ basis
        self.loadings = (rows - self.limits[:, None]) * self.weights @ self.basis.T

    def rows(self, points: Sequence[Array]) -> list[Array]:
        single = [value - centre for value, centre in zip(self.definition.summands(*points), self.centres, strict=True)]
        return single + [single[i] * single[j] for i, j in self._pairs]

    def value(self, name: str, n: float, means: Array, careful: bool = False) -> Array:
        products: dict[tuple[int, ...], Array] = dict(zip(self._pairs, means[len(self.centres) :], strict=True))

        def argument(pair: tuple[int, ...]) -> Array:
            i, j = pair[0], pair[-1]
            if len(pair) == 1:
                total = means[i] + self.centres[i]
                return np.where(np.abs(total) <= _CONSTANT * abs(self.centres[i]), 0, total)
            # What rounding leaves of a constant sample's variance must not pass for a small one.
            rest = products[pair] - means[i] * means[j]
            return np.where(np.abs(rest) <= _CONSTANT * np.abs(products[pair]), 0, rest)

        function = (self.definition.careful if careful else self.definition.functions)[name]
        return np.asarray(function(n, *map(argument, self.definition.averages)), dtype=float)

    def displaced(self, name: str, n: float, z: Array) -> Array:
        """The value when the means of the basis are the columns of z."""
        return self.value(name, n, self.limits[:, None] + self.loadings @ z)

    def limit(self, name: str) -> tuple[float, float]:
        """The mean's limit and its error: the value at the limit, unless a factor n magnifies deviations."""
        count = len(self.basis)
        z = np.array(list(itertools.product([-math.sqrt(3), 0, math.sqrt(3)], repeat=count))).T
        weights = np.where(z, 1 / 6, 2 / 3).prod(axis=0)
        plain = float(self.displaced(name, _HUGE, np.zeros((count, 1)))[0])
        near, far = (float(self.displaced(name, n, z / math.sqrt(n)) @ weights) for n in (1e6, 1e7))
        if abs(far - plain) > abs(near - far) + 1e-9 * abs(far):
            return far, abs(near - far) + 1e-7 * abs(far)
        return plain, 1e-14 * abs(plain)

    def needs_care(self, name: str, n: int) -> bool:
        """Whether rounding in doubles would add to the spread. A tiny move of a sample's means rounds all afresh."""
        moves = self.loadings @ np.random.default_rng(0).standard_normal((len(self.basis), 32)) / math.sqrt(n)
        means = self.limits[:, None] + np.hstack([moves, moves * (1 + 1e-6)])
        for careful in (False, True)[: 1 + (name in self.definition.careful)]:
            with np.errstate(all="ignore"):
                values = stacked([self.value(name, n, means, careful)], 64).reshape(2, -1)
            here, moved = values[:, np.isfinite(values).all(0)]
            if not len(here) or np.median(np.abs(moved - here)) <= _NOISE * here.std() + 1e-12 * (1 + max(abs(here))):
                return careful
        raise InputError(
            f"At these values the means in {name} cancel to fewer digits than a simulation needs; subtract about its "
            "mean from each variable in the formula, as in mean((x - 1)^3)."
        )

    def growth(self, name: str) -> float:
        """A guess at the ratio of successive coefficients, from the kurtosis and the nearest singularity.

        If that lies r standard deviations away, the Taylor terms go as r^-k, and a ladder should start at n r² = 50.
        """
        t = np.linspace(-0.02, 0.02, 7)
        lines = np.array([self.displaced(name, 1e6, np.outer(axis, t)) for axis in np.eye(len(self.basis))])
        if not np.isfinite(lines).all():
            return float(6 / t[-1] ** 2)
        sizes = np.abs(np.polynomial.polynomial.polyfit(t, (lines - lines[:, 3:4]).T, 6)).max(axis=1)
        bend = (sizes[3] + sizes[4]) / ((sizes[1] + sizes[2]) or 1)
        kurtosis = float((self.basis**4 @ self.weights).max())
        return float(max(3, 6 * bend, min(kurtosis / 3, 30)))


def _population(definition: MeansDefinition, most: int, grade: int) -> Sample:
    """The definition as `numeric.contamination` takes it.

    The unknowns are the sample means of the basis. A coarser grade takes fewer nodes and less of the tails.
    """
    means = _Means(definition, 0.25 + 0.04 * grade, 20 - 3 * grade, 1e40 / 1e7**grade, 1e-60 * 1e9**grade)
    centres = means.centres * (1 + 1e-15 * grade * np.cos(np.arange(len(means.centres))))

    def estimator(function: Callable[..., Any]) -> Callable[..., Any]:
        def value(n: Any, *moves: Any) -> Any:
            rows = means.loadings @ np.array(moves, dtype=object) + means.limits
            products = iter(rows[len(centres) :])
            arguments = (
                next(products) - rows[i] * rows[j[0]] if j else rows[i] + centres[i] for i, *j in definition.averages
            )
            return function(n, *arguments)

        return value

    def equations(*moves: Any) -> list[Any]:
        return [row - move for row, move in zip(means.basis, moves, strict=True)]

    each = {name: estimator(function) for name, function in definition.taylor.items()}
    return Sample(means.weights, equations, len(means.basis), each, most=most, grade=grade, costly=False)


def means_experiment(definition: MeansDefinition) -> OwnEstimators:
    """The experiment that draws samples from the laws, or only their sufficient sums, and applies the functions."""
    laws, degree = definition.laws, definition.degree or 0
    means, coarse, limits = _Means(definition, 0.2, 20), _Means(definition, 0.25, 17), {}
    for name in definition.functions:
        value, error = means.limit(name)
        if not math.isfinite(value):
            raise InputError("The formula is not defined at its limit for these values; choose others.")
        error += abs(value - coarse.limit(name)[0])
        limits[name] = Estimate(value=value, error=error, error_kind="estimate", method="quadrature")
    width, whiten = sum(law.width for law in laws), np.linalg.pinv(means.loadings, rcond=0)
    pooled = (degree == 1 and all(law.is_additive for law in laws)) or (
        degree == 2 and all(law.is_normal for law in laws)
    )

    def sampler(n: int) -> Sampler:
        careful = {name: means.needs_care(name, n) for name in limits}
        controls = average_controls(means.basis, [0] * len(means.basis), means.weights, n)
        direct = pooled and n > width
        length = 2 * width if direct else n

        def averages(generator: np.random.Generator, count: int) -> Array:
            if direct:
                points = sufficient_sample(laws, degree, generator, count, n)
            else:
                points = observations(
                    laws, [law.source(generator, (count, n)) for law in laws for _ in range(law.width)]
                )
            return np.array([row.mean(axis=1) for row in means.rows(points)])

        def draw(generator: np.random.Generator, count: int) -> Draws:
            batch = max(_BATCH // length, 1)
            found = np.hstack([averages(generator, min(batch, count - done)) for done in range(0, count, batch)])
            return draws_of(
                [means.value(name, n, found, careful[name]) for name in limits],
                count,
                controls(whiten @ (found - means.limits[:, None])),
            )

        return Sampler(
            names=tuple(limits),
            draw=draw,
            method="sufficient sums" if direct else "raw samples",
            cost=1.5e-6
            + 5e-3 * sum(careful.values())
            + 5e-8 * len(controls.monomials)
            + length * (3e-8 * width + 4e-9 * len(means.limits)),
            value_errors=tuple(1e-14 * abs(limit.value) for limit in limits.values()),
        )

    return OwnEstimators(
        source=sampler,
        limits=limits,
        growth=max(map(means.growth, limits)),
        profiles={name: around(partial(means.value, name), means.limits, means.loadings) for name in limits},
        population=partial(_population, definition),
    )
