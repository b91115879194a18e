"""Variances, covariances and mean squares under the normal model, of estimators that the fitted rule determines.

Those are formulas without w, and counts on unlimited new points, such as the actual error.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average, Limit, Terms
from numeric.quadrature.class_sizes import class_sizes
from numeric.quadrature.given_sizes import GivenSizes, Part
from numeric.quadrature.integrand import Integrand
from numeric.quadrature.means import ACCEPTED, MAX_DEPTH, as_estimate, converged, fits_of, sum_at, usual_depth
from numeric.quadrature.refinement import COUNTS, refine
from numeric.quadrature.rules import ROUNDING, Integral
from numeric.results import Estimate
from numeric.setting import Setting

_TOLERANCE = 1e-9
_BUDGET = 2e6
_SAFETY = 10


def _estimators(sums: Sequence[Terms]) -> list[Average]:
    return list(dict.fromkeys(term for terms in sums for _, term in terms if isinstance(term, Average)))


def require_determined(sums: Sequence[Terms]) -> None:
    """Refuse an estimator that is still random once the rule is given, or whose mean given the rule is costly."""
    for e in _estimators(sums):
        is_count = e.on == "new" and e.formula.stepwise and "D" not in e.formula.uses
        is_plain = e.on in ("training", "new") and not (e.additional or e.clipped or e.normal_tail)
        if not is_plain or ("w" in e.formula.uses and not is_count):
            raise UnsupportedError(
                f"Quadrature at a finite n gives second moments of the actual error and of formulas without w, not of "
                f"{e.name}; use simulate."
            )


def second_moment(sums: Sequence[Terms], constant: float, setting: Setting, n: int, n1: float) -> Estimate:
    """The covariance of two sums, or the mean square of one sum plus ``constant``. Mixed sampling ignores n1.

    The error of a covariance is judged against the product of the standard deviations.
    """
    estimators = _estimators(sums)
    limits = sum_at([(u, term) for u, term in sums[0] if isinstance(term, Limit)], setting, n, n1, _TOLERANCE)
    offset = constant + limits.value
    offset_error = limits.error + ROUNDING * abs(constant)
    if not estimators:
        single = len(sums) == 1
        return as_estimate(single * offset**2, single * offset_error * (2 * abs(offset) + offset_error), setting, n)
    weights = {e: np.array([sum(u for u, term in terms if term == e) for terms in sums], float) for e in estimators}

    def parts(size: float, depth: float) -> list[Part]:
        found = []
        for population in (setting.population,) if setting.population else (1, 2):
            for e in estimators:
                (fit,) = fits_of(e, replace(setting, population=population), n, size)
                first = setting.weight(size / n) if e.on == "training" else setting.class_weight
                share, sign = (first, 1) if population == 1 else (1 - first, -1)
                found.append(Part(share * weights[e], Integrand(e, fit, depth), sign))
        return found

    usual = parts(min(max(n1, 2), n - 2), 0)
    share, name = max((part.integrand.tail_share(), part.integrand.estimator.name) for part in usual)
    if 2 * share > 0.999:
        raise InputError(
            f"The variance of {name} does not exist in this setting: the formula's square grows too fast in a tail of "
            "D; bound it, for example with Min and Max."
        )

    def rules(depth: float) -> tuple[Callable[..., Integral], list[Sequence[int]]]:
        """The moment as a function of the sizes of the rules, and the sizes that each may have."""
        laws = (class_sizes(estimator, setting, n, n1, depth, probe=20) for estimator in estimators)
        sizes = max(laws, key=lambda law: (law.counts[0], len(law.parts)))  # that of the roughest formula
        given = cache(lambda size: GivenSizes(parts(size, depth), depth / (1 - 2 * share)))

        @cache
        def moment(count: int, *rest: int) -> Integral:
            laws = [(chance, given(size)) for size, chance, _ in sizes.rule(count)]
            return _mixed(laws, rest, offset if len(sums) == 1 else None, offset_error)

        p = setting.p
        axes = [COUNTS, COUNTS if p > 1 else [2], COUNTS, COUNTS if p > 1 else [1], COUNTS if p > 2 else [p], COUNTS]
        return moment, [sizes.counts, *(axes if any(part.is_count for part in usual) else [[1, 1]])]

    deepest = MAX_DEPTH / 2 * (1 - 2 * share)
    moment, axes = rules(depth := min(usual_depth(setting), deepest))
    if (size := moment(*(axis[:2][-1] for axis in axes)).size) < math.exp(28 - depth):  # it may come from further out
        moment, axes = rules(depth := min(36 - math.log(size or 1e-300), deepest))
    for tolerance, budget in ((_TOLERANCE, _BUDGET), (ACCEPTED / (2 * _SAFETY), 8 * _BUDGET)):
        result = _refined(moment, axes, depth, tolerance, budget)
        if result.error <= ACCEPTED * result.size:
            break
    result = converged(result, " and ".join(estimator.name for estimator in estimators), depth)
    return as_estimate(result.value, result.error, setting, n)


def _refined(
    moment: Callable[..., Integral], axes: Sequence[Sequence[int]], depth: float, tolerance: float, budget: float
) -> Integral:
    """`refine`, once the rule for D is chosen against a long one, with the other rules short.

    Two short rules in a row may agree by chance beside a kink. They may also both miss the rare samples with a small D
    and a rule that points the wrong way, which weigh heavily in a variance.
    """
    sizes, distances, *rest = axes

    def short(count: int) -> Integral:
        return moment(sizes[0], count, *(axis[:2][-1] for axis in rest))

    for count, following in pairwise(distances):
        long = short(next((k for k in distances if k > max(following, 0.6 * depth)), following))
        change = max(abs(short(k).value - long.value) for k in (count, following))
        if change <= tolerance / _SAFETY * long.size + long.error:
            break
    result = refine(moment, [sizes, [count], *rest], tolerance=tolerance, budget=budget)
    error = result.error + _SAFETY * max((result.error - long.error) / 3, change)
    return Integral(result.value + long.value - short(count).value, error, result.size)


def _mixed(
    laws: Sequence[tuple[float, GivenSizes]], counts: Sequence[int], offset: float | None, offset_error: float
) -> Integral:
    """The mean square of one sum plus ``offset``, or the covariance of two, over class sizes with these chances."""
    chances = np.array([chance for chance, _ in laws])
    means, covariances = map(np.array, zip(*(law(*counts) for _, law in laws), strict=True))
    gaps = means - chances @ means if offset is None else means + offset
    moments = np.tensordot(chances, covariances, 1) + gaps.T * chances @ gaps
    roots = np.sqrt(np.diag(moments))

    def moved(changes: Array) -> float:
        """How far the moment can move when the sums change by these root mean squares."""
        return float(changes[0] * roots[-1] + changes[-1] * roots[0] + changes[0] * changes[-1])

    noise = chances @ (np.array([law.noise for _, law in laws]) + ROUNDING * abs(means)) + offset_error
    errors = np.sqrt(chances @ np.array([law.errors for _, law in laws]) ** 2)
    # A moment that is lost in rounding, as a constant's variance is, has converged as far as it can.
    return Integral(float(moments[0, -1]), moved(errors + noise), roots[0] * roots[-1] + 100 * moved(noise) / ACCEPTED)
