"""The terms of a distribution function, from simulated samples or from cumulants that quadrature has found.

For a standardized estimator T, P(T <= z) = t₀(z) + t₁(z)/sqrt(n) + t₂(z)/n + ... Apart from the constant 1/2, the terms
are odd and even in turn. So the odd part of the function is a series in 1/n that holds t₀ and t₂, and the even part
over sqrt(n) is one that holds t₁. Each is recovered as the series of a mean is.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from numeric.arrays import Array
from numeric.recovery.ladder import Plan
from numeric.recovery.regression import regress
from numeric.results import Estimate, Progress, Recovery, unrecovered
from numeric.simulation.blocks import MIN_REPLICATES, run_sampler
from numeric.simulation.run import Run
from numeric.simulation.sampler import Draws, Sampler

PLACES = np.array([-2.0, -1.25, -0.5, 0.5, 1.25, 2.0])
"""Where the terms are compared. Six values determine a polynomial of the fifth degree."""
TERMS = 3
SECONDS = 10.0
"""The default budget, for one core by the cost models."""
_STEPS = (1, 1.5, 2, 3, 5, 8)
_LOWER = 3
"""A probability needs no moments, so its ladder starts lower than that of a variance by this factor."""
_SMALLEST_SIZE, _FEWEST = 16, 2000
_TALLY_SECONDS = 2e-6
_DEVIATIONS = 4.5
_MOST_LEFT_OUT = 0.01
_PEDESTAL = 0.2
_FREQUENCIES = np.linspace(0, 12, 241)[1:] - 0.025


def from_cumulants(values: Sequence[float], resolutions: Sequence[float]) -> list[Recovery]:
    """The terms at each place, if T has the cumulants a₁/sqrt(n), v + a₂/n, a₃/sqrt(n) and a₄/n. v comes first.

    The characteristic function is inverted numerically. A resolution is the largest change that the cumulants' allow.
    """

    def terms(v: float, a1: float, a2: float, a3: float, a4: float) -> Array:
        s = 1j * _FREQUENCIES
        first = a1 * s + a3 * s**3 / 6
        orders = np.array([s**0, first, a2 * s**2 / 2 + a4 * s**4 / 24 + first**2 / 2])
        waves = np.exp(v * s**2 / 2 - np.outer(PLACES, s)) / _FREQUENCIES
        return np.asarray([0.5, 0, 0] - (waves @ orders.T).imag * 2 * _FREQUENCIES[0] / math.pi)

    found, corners = terms(*values), itertools.product((-1, 1), repeat=len(values))
    changes = np.max([np.abs(terms(*(values + np.multiply(own, resolutions))) - found) for own in corners], axis=0)
    changes += 1e-12 * np.abs(found).max()
    return [
        Recovery(method="quadrature", values=tuple(row.tolist()), resolutions=tuple(change.tolist()))
        for row, change in zip(found, changes, strict=True)
    ]


def from_samples(
    source: Callable[[int, int], Sampler],
    standardized: Callable[[int, Sampler, Array], Array],
    plan: Plan,
    claimed: Array,
    *,
    replicates: int | None,
    seconds: float,
    rng: np.random.Generator,
    workers: int | None,
    progress: Progress | None,
) -> list[Recovery]:
    """The terms at each place, from a ladder of sizes that is set by the ``plan`` for the estimator's variance.

    ``source(n, replicates)`` is the sampler, and ``standardized(n, sampler, values)`` gives T from its rows.
    ``claimed`` has a row for each place, and serves only to sharpen the regression.
    """
    if not plan.rungs:
        return [unrecovered("simulation", TERMS, plan.reason)] * len(PLACES)
    period, start = math.gcd(*(rung.n for rung in plan.rungs)), max(plan.rungs[0].n / _LOWER, _SMALLEST_SIZE)
    sizes = [period * math.ceil(max(start, 2 * period) * step / period) for step in _STEPS]
    samplers = [_below(source(n, replicates or _FEWEST), standardized, n) for n in sizes]
    counts = np.maximum([seconds / len(sizes) / sampler.cost for sampler in samplers], _FEWEST)
    counts = np.maximum(counts * (replicates or counts.sum()) / counts.sum(), MIN_REPLICATES).astype(int)
    runs: dict[int, Run] = {}
    for n, sampler, count in zip(sizes, samplers, counts.tolist(), strict=True):
        runs[n] = run_sampler(sampler, replicates=count, rng=rng, workers=workers)
        if progress:
            progress(int(counts[: len(runs)].sum()), int(counts.sum()))
    if max(run.left_out for run in runs.values()) > _MOST_LEFT_OUT:
        reason = "Too many samples have no value; move to a point where the fit is more precise."
        return [unrecovered("simulation", TERMS, reason)] * len(PLACES)
    found = [_recovered(runs, place, row, plan.growth) for place, row in enumerate(claimed)]
    return [replace(recovery, replicates=int(counts.sum())) for recovery in found]


def _below(sampler: Sampler, standardized: Callable[[int, Sampler, Array], Array], n: int) -> Sampler:
    """The sampler of whether T is at most each place."""

    def draw(generator: np.random.Generator, count: int) -> Draws:
        draws = sampler.draw(generator, count)
        with np.errstate(all="ignore"):
            t = standardized(n, sampler, draws.values)
        return replace(draws, values=(t <= PLACES[:, None]).astype(float))

    names, cost = tuple(map(str, range(len(PLACES)))), sampler.cost + _TALLY_SECONDS
    return replace(sampler, names=names, draw=draw, cost=cost, value_errors=(0.0,) * len(names))


def _recovered(runs: dict[int, Run], place: int, claimed: Array, growth: float) -> Recovery:
    """The three terms at one of the `PLACES`, by a regression on the odd part and one on the even part.

    The regression sizes the later terms by the first correction, which may be zero at this place when they are not. So
    a known multiple of 1/n is added to each part before, and taken off after.
    """
    own, mirror, parts = str(place), str(len(PLACES) - 1 - place), []

    def read(run: Run, weights: dict[str, float]) -> Estimate:
        """A sample without a value may lie on either side, and a side that no sample reached has some chance."""
        found = run.value([weights])
        return replace(found, error=math.hypot(found.error, run.left_out / 2, 1 / run.replicates))

    for sign, limit, term in ((-1, claimed[0] - 0.5, claimed[2]), (1, 0.0, claimed[1])):
        pedestal, ladder = math.copysign(_PEDESTAL, term), []
        for n, run in runs.items():
            part, unit = read(run, {own: 0.5, mirror: sign / 2}), math.sqrt(n) if sign > 0 else 1.0
            value = (part.value - 0.5 * (sign > 0)) / unit + pedestal / n
            ladder.append((n, replace(part, value=value, error=part.error / unit)))
        found = regress(ladder, [limit, term + pedestal], growth=growth, deviations=_DEVIATIONS)
        parts.append(replace(found, values=(found.values[0], found.values[1] - pedestal)))
    odd, even = parts
    return Recovery(
        method="simulation",
        values=(odd.values[0] + 0.5, even.values[1], odd.values[1]),
        resolutions=(odd.resolutions[0], even.resolutions[1], odd.resolutions[1]),
        ladder=tuple((n, read(run, {own: 1.0})) for n, run in runs.items()),
        reason=odd.reason or even.reason,
    )


def claimed_terms(first: Array, second: Array) -> Array:
    """A row of terms for each place, from the values there of the two polynomials that multiply the normal density."""
    density = np.exp(-(PLACES**2) / 2) / math.sqrt(2 * math.pi)
    return np.column_stack([ndtr(PLACES), density * first, density * second])
