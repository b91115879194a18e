"""Simulating a quantity on a ladder of sample sizes, for any kind of experiment."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from numeric.quantity import Quantity
from numeric.recovery.regression import MISFIT, regress, regress_each
from numeric.results import Estimate, Progress, Recovery, unrecovered
from numeric.simulation.blocks import run_sampler
from numeric.simulation.run import Run, Weights
from numeric.simulation.sampler import Sampler

MIN_LADDER_REPLICATES = 1000
BRIEF_SECONDS = 0.5
"""The budget of a simulation that only seconds quadrature, for one core by the cost models."""
TOO_LATE = (
    "The series sets in at larger samples than can be simulated; move the point away from a kink or a steep part of "
    "the formula, or to where the fit is more precise."
)
_ADRIFT = (
    "The values are not heading for the limit that the definition gives, so the ladder has not reached the series; "
    "move the point away from a kink or a steep part of the formula."
)
_IRREGULAR = (
    "Up to n={}, too many samples have no value or a handful carry the variance, so no standard error can be trusted; "
    "give more replicates, or move to a point with lighter tails."
)
_SECOND_HEIGHT = 4
_SIZE_PER_RATIO = 5
_FAILED_DEVIATIONS = 10.0
_MOST_RELATIVE_ERROR = 0.2
# By the quantity's degree, an allowance for the skewness of one replicate's part in it.
_SKEWNESS = {1: 20, 2: 20, 3: 40, 4: 60}


@dataclass(frozen=True)
class Budget:
    """How many coefficients are wanted, and the means to find them.

    ``replicates`` is the total. Without it the budget is the experiment's own or, if ``brief``, `BRIEF_SECONDS`.
    ``known`` has the coefficients that quadrature found, if it settled them all. ``height`` multiplies the size at
    which the ladder would start, and the growth that is expected of the coefficients.
    """

    coefficients: int
    replicates: int | None
    generator: np.random.Generator
    workers: int | None
    known: Sequence[float] = ()
    brief: bool = False
    height: float = 1

    @property
    def is_lean(self) -> bool:
        """Whether a few rungs will do, because known corrections show the size of the terms beyond them."""
        return self.brief and any(self.known[1:])


def too_costly(n: float, fewest: int) -> str:
    """Why there is no ladder within the default budget, if one from n would take so many replicates."""
    return (
        f"The series sets in near n={n:.0f}, which is beyond the default budget; "
        f"give replicates={max(fewest, MIN_LADDER_REPLICATES)} or more."
    )


@dataclass(frozen=True)
class Rung:
    """A sample size, its samplers, and the replicates for each of them. Only a mean is shared among several."""

    n: int
    samplers: Sequence[Sampler]
    replicates: int


@dataclass(frozen=True)
class Regularity:
    """When a rung's standard error is trusted: nearly every sample gave a value, and no handful carries a variance.

    Without controls, replicates·(error/variance)² is the kurtosis less one. It grows with the replicates when a moment
    does not exist, and then no standard error means anything.
    """

    most_left_out: float = 1.0
    most_kurtosis: float = math.inf

    def holds(self, run: Run, quantity: Quantity, remainder: str | None = None) -> bool:
        allowed = min(math.sqrt(self.most_kurtosis / run.replicates), _MOST_RELATIVE_ERROR)
        variances = (_with_remainder(run.value([own, own]), run, remainder) for own in _within(run, quantity))
        return run.left_out <= self.most_left_out and all(v.error <= allowed * v.value for v in variances)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A ladder and how to read it. One without rungs has a ``reason`` instead.

    Attributes
    ----------
    growth
        A generous guess at the ratio of successive coefficients of a mean or a variance.
    regularity
        What a rung must meet, if anything.
    deviations
        The standard errors in a resolution, given many replicates.
    failed_shift
        The least distance at which a failed sample's value is supposed to lie from the others.
    remainder
        The row, if any, whose mean is a part of a second moment that is computed and not drawn.
    half_powers
        Whether the terms beyond the claimed ones go in steps of n^(-1/2).
    hindrance
        What keeps the resolution coarse, if anything in particular does.
    """

    rungs: Sequence[Rung] = ()
    growth: float = 1.0
    regularity: Regularity | None = None
    deviations: float = 4.0
    failed_shift: float = 0.0
    remainder: str | None = None
    half_powers: bool = False
    hindrance: str = ""
    reason: str = ""


def climb(
    plan: Callable[[Budget], Plan],
    quantity: Quantity,
    offset: tuple[float, float],
    limit: tuple[float, float] | None,
    claimed: Sequence[float],
    budget: Budget,
    progress: Progress | None,
) -> Recovery:
    """Recover the coefficients from a ladder that is seen to have reached the series.

    Its values must fit a series, and head for the ``limit`` that the definition gives, if that is known. If they do
    not, a higher ladder is simulated. Where both head for one and the same other limit, that is the recovery: the fault
    is then not the ladder's. ``offset`` is what is added to a single sum. It and ``limit`` come with their errors.

    A disagreement with quadrature is left to a full simulation, which assumes none of quadrature's values but starts
    no lower than where their terms fall.
    """

    def misses(found: Recovery, value: float, error: float) -> bool:
        return abs(found.values[0] - value) > found.resolutions[0] + error

    first = _climb_once(plan(budget), quantity, offset, claimed, budget, progress)
    if budget.known:
        gaps = np.abs(np.subtract(first.values, budget.known))
        if first.reason != MISFIT and not (gaps > first.resolutions).any():
            return first
        ratio = max((abs(later / term) for term, later in pairwise(budget.known[1:]) if term), default=0)
        height = max(_SIZE_PER_RATIO * ratio / first.ladder[0][0], 1)
        if budget.brief or height > 1:
            full = replace(budget, known=(), brief=False, height=height)
            return climb(plan, quantity, offset, limit, claimed, full, progress)
    if first.reason != MISFIT and not (limit and misses(first, *limit)):
        return first
    second = _climb_once(
        plan(replace(budget, height=_SECOND_HEIGHT * budget.height)), quantity, offset, claimed, budget, progress
    )
    if second.reason:
        return replace(second, reason=first.reason or _ADRIFT, ladder=second.ladder or first.ladder)
    if limit and misses(second, *limit) and (first.reason or misses(second, first.values[0], first.resolutions[0])):
        return unrecovered("simulation", len(claimed), _ADRIFT, second.ladder)
    return second


def _climb_once(
    plan: Plan,
    quantity: Quantity,
    offset: tuple[float, float],
    claimed: Sequence[float],
    budget: Budget,
    progress: Progress | None,
) -> Recovery:
    """Simulate each rung and recover the coefficients.

    A rung that is not regular is left out with those below it, and where too few remain nothing is resolved.
    """
    if not plan.rungs:
        return unrecovered("simulation", len(claimed), plan.reason)
    total, done, regular = sum(rung.replicates * len(rung.samplers) for rung in plan.rungs), 0, 0
    ladder: list[tuple[int, Estimate]] = []

    def report(count: int, _: int) -> None:
        if progress:
            progress(done + count, total)

    for rung in plan.rungs:
        parts: list[Estimate] = []
        regular += 1
        for sampler in rung.samplers:
            run = run_sampler(
                sampler,
                replicates=rung.replicates,
                rng=budget.generator,
                workers=budget.workers,
                progress=report,
                degree=max(quantity.degree, 2),
            )
            done += rung.replicates
            parts.append(_read(run, quantity, (0.0, 0.0) if parts else offset, plan))
            if plan.regularity and not plan.regularity.holds(run, quantity, plan.remainder):
                regular = 0
        value, error = sum(part.value for part in parts), math.hypot(*(part.error for part in parts))
        ladder.append((rung.n, replace(parts[0], value=value, error=error)))
    if regular < min(len(ladder), max(len(claimed), 3) + 2):
        return unrecovered("simulation", len(claimed), _IRREGULAR.format(ladder[-regular - 1][0]), ladder)
    # A covariance or a higher cumulant may start late, so its first claimed term sets the size of the unclaimed ones.
    late = quantity.degree > 2 or len(set(quantity.sums)) > 1
    lead = next((k for k, claim in enumerate(claimed) if k and claim), len(claimed)) if late else 1
    fewest, harder = min(rung.replicates for rung in plan.rungs), max(quantity.degree / 2, 1)
    how: dict[str, Any] = {
        "growth": plan.growth * harder * budget.height,
        # The mean of few replicates is skewed, which a normal law does not describe.
        "deviations": plan.deviations * (1 + _SKEWNESS[quantity.degree] / math.sqrt(fewest)) ** harder,
        "shared_error": offset[1] if quantity.degree == 1 else 0.0,
        "half_powers": plan.half_powers,
    }
    kept = ladder[-regular:]
    found = regress_each(kept, budget.known, **how) if budget.is_lean else regress(kept, claimed, lead=lead, **how)
    return replace(found, replicates=total, hindrance=plan.hindrance)


def _within(run: Run, quantity: Quantity) -> list[Weights]:
    """The part of each sum that the run holds."""
    return [{name: weight for name, weight in own.items() if name in run.names} for own in quantity.weights]


def _with_remainder(estimate: Estimate, run: Run, remainder: str | None) -> Estimate:
    """The two parts come from the same replicates, so their errors are added."""
    if remainder is None:
        return estimate
    rest = run.mean(remainder)
    return replace(estimate, value=estimate.value + rest.value, error=estimate.error + rest.error)


def _read(run: Run, quantity: Quantity, offset: tuple[float, float], plan: Plan) -> Estimate:
    """One run's part of a rung. The series knows nothing of failed samples, so each counts as a far outlier."""
    sums, (constant, doubt), allowance = _within(run, quantity), offset, 0.0
    estimate = _with_remainder(run.value(sums, constant=constant, squared=quantity.squared), run, plan.remainder)
    if run.left_out:
        shifts = [max(_FAILED_DEVIATIONS * math.sqrt(run.value([own, own]).value), plan.failed_shift) for own in sums]
        allowance += run.left_out * math.prod(shifts * 2 if quantity.squared else shifts)
    if quantity.squared:
        allowance += 2 * doubt * (abs(run.value(sums, constant=constant).value) + doubt)
    return replace(estimate, error=math.hypot(estimate.error, allowance))
