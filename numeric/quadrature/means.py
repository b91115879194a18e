"""The mean of an estimator under the normal model, at a finite size and in the limit."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import ndtr

from numeric.errors import ConvergenceError, InputError, UnsupportedError
from numeric.estimators import Average, Limit, Terms
from numeric.fitters.limit import distance_limit, stated_limit
from numeric.quadrature import laws
from numeric.quadrature.class_sizes import class_sizes
from numeric.quadrature.fits import INFINITE_SIZE, Fit, weighted_fits
from numeric.quadrature.integrand import Integrand
from numeric.quadrature.refinement import COUNTS, MARGIN_COUNTS, refine
from numeric.quadrature.routes import NewPoint, over_distance
from numeric.quadrature.rules import ROUNDING, Integral, rounding
from numeric.results import Estimate
from numeric.setting import Component, Setting

TOLERANCE = 2e-10
"""The relative error aimed at."""
ACCEPTED = 1e-6
MAX_DEPTH = 600
_BUDGET = 4e7


def exact_mean(estimator: Average, setting: Setting, n: int, *, digits: int | None = None) -> Estimate:
    """The mean of an estimator over training samples of total size n.

    With ``digits`` the value is an mpmath number good to that many digits; formulas of w must then be on training
    points. Raises ConvergenceError rather than return a number whose relative error may exceed 1e-6.

    Examples
    --------
    >>> from numeric.estimators.definitions import ACTUAL
    >>> round(exact_mean(ACTUAL, Setting(p=3, delta=2), 40).value, 3)
    0.174
    """
    return exact_sum([(1, estimator)], setting, n, digits=digits)


def exact_sum(terms: Terms, setting: Setting, n: int, *, digits: int | None = None) -> Estimate:
    """The mean of a weighted sum of estimators and limits, such as a bias."""
    admit(setting)
    setting.require_size(n)
    n1 = float(setting.class_sizes(n)[0])
    if digits is None:
        return sum_at(terms, setting, n, n1, TOLERANCE)
    from numeric.quadrature.precise import precise_sum, require_precise

    require_precise(terms, setting, digits)
    pilots = [
        (
            _term(term, setting, n, n1, TOLERANCE).size,
            0.0 if isinstance(term, Limit) else _tail_share(term, fits_of(term, setting, n, min(max(n1, 2), n - 2))),
        )
        for _, term in terms
    ]
    return as_estimate(*precise_sum(terms, setting, n, digits, pilots), setting, n)


def limit(estimator: Average, setting: Setting) -> Estimate:
    """The estimator's value as n grows without bound, where the margin is normal in each component of a class.

    The quadratic rule and populations with a shift have other laws, which `population_limit` takes.
    """
    if estimator.normal_tail:
        return _limit_of_tail(estimator, setting)
    if setting.has_faults and not setting.delta:
        raise UnsupportedError("The linear rule has no limit where the means are equal; use a positive delta.")
    if setting.model == "quadratic" or not setting.spherical or (setting.unequal and not setting.delta):
        from numeric.simulation.quadratic.limits import population_limit

        return population_limit(estimator, setting)
    value, error, _ = _limit(estimator, setting)
    return as_estimate(float(value), error, setting, INFINITE_SIZE)


def _limit_of_tail(estimator: Average, setting: Setting) -> Estimate:
    """Each class gives Φ(-mean/sd), from the limits of its formula's mean and mean square."""
    formulas, value, error = (estimator.formula, estimator.formula.times(estimator.formula)), 0.0, ROUNDING
    chance = _class_weight(estimator, setting)
    for first, weight in ((True, chance), (False, 1 - chance)):
        if weight:
            own = replace(setting, population=1 if first else 2)
            mean, square = (limit(replace(estimator, formula=f, normal_tail=False), own) for f in formulas)
            if not (variance := square.value - mean.value**2) > 1e-30:
                raise InputError(f"{estimator.name} has no limit where its margins do not vary; use a positive delta.")
            sd = math.sqrt(variance)
            value += weight * float(ndtr(-mean.value / sd))
            error += weight * (mean.error / sd + (square.error + 2 * abs(mean.value) * mean.error) / variance)
    return as_estimate(value, error, setting, INFINITE_SIZE)


def _class_weight(estimator: Average, setting: Setting) -> float:
    """The weight of class 1 in the limit: new points go by their true class, and all others by their label."""
    return setting.class_weight if estimator.on == "new" else float(setting.weight(setting.label_prior))


def sum_at(terms: Terms, setting: Setting, n: int, n1: float, tolerance: float) -> Estimate:
    """``exact_sum`` in doubles, aiming at a relative ``tolerance`` in each term. Mixed sampling ignores n1."""
    value, error, _ = _total((weight, _term(term, setting, n, n1, tolerance)) for weight, term in terms)
    return as_estimate(value, error, setting, n)


def admit(setting: Setting) -> None:
    """Refuse what quadrature cannot do."""
    if setting.model != "normal":
        raise UnsupportedError(f"Quadrature covers the normal model, not the {setting.model} model; use simulate.")
    if setting.general:
        raise UnsupportedError(
            "Quadrature takes delta alone, not shift, variances, mislabelled or contamination; use simulate."
        )


def as_estimate(value: float, error: float, setting: Setting, n: int) -> Estimate:
    left_out = laws.share_left_out(n, setting.label_prior) if setting.sampling == "mixed" else 0.0
    return Estimate(value=value, error=float(error), error_kind="estimate", method="quadrature", left_out=left_out)


def _term(term: Average | Limit, setting: Setting, n: int, n1: float, tolerance: float) -> Integral:
    return _limit(term.estimator, setting) if isinstance(term, Limit) else _mean(term, setting, n, n1, tolerance)


def _tail_share(estimator: Average, fits: Iterable[Fit]) -> float:
    return max(Integrand(estimator, fit, 0).tail_share() for fit in fits)


def _total(terms: Iterable[tuple[float, Integral]]) -> Integral:
    rows = [(weight * term.value, abs(weight) * term.error, abs(weight) * term.size) for weight, term in terms]
    return Integral(*(math.fsum(row[k] for row in rows) for k in range(3)))


def converged(result: Integral, name: str, depth: float) -> Integral:
    """The result, with the rounding of a far normal tail and the mass beyond the rules' reach added to its error."""
    beyond = 100 * math.exp(-depth)
    if not result.error <= max(ACCEPTED * result.size, beyond):
        raise ConvergenceError(
            f"Quadrature for {name} stalled at an error of {result.error:.0e} in {result.size:.0e}: the "
            "formula may have a pole or a sharp feature, or n may be too near p; use simulate."
        )
    return result._replace(error=result.error + rounding(result.size) * result.size + beyond)


def usual_depth(setting: Setting) -> float:
    """How far into the tails to go: further where the error rate is small."""
    return 46 + setting.delta**2 / 8


def fits_of(estimator: Average, setting: Setting, n: int, n1: float, like: int | None = None) -> dict[Fit, float]:
    return weighted_fits(estimator, setting, n, n1, prior=setting.prior, delta=setting.delta, log=math.log, like=like)


def _limit(estimator: Average, setting: Setting) -> Integral:
    assumed, chance = setting.with_equal_covariances(setting.delta), _class_weight(estimator, setting)
    share = assumed.prior if setting.sampling == "mixed" else float(setting.fraction)
    (intercept, slope), depth = stated_limit(setting), usual_depth(setting)
    stretch, spread = (slope / setting.delta, distance_limit(setting) / slope) if setting.delta else (1.0, 1.0)
    fits = [
        (fit, weight * part * component.weight, sign, component)
        for own, sign, weight in (
            (replace(assumed, population=1), 1, chance),
            (replace(assumed, population=2), -1, 1 - chance),
        )
        for fit, part in fits_of(estimator, own, INFINITE_SIZE, share * INFINITE_SIZE).items()
        for component in setting.components(sign, new=estimator.on == "new")
        if weight
    ]
    _tail_share(estimator, (fit for fit, *_ in fits))

    def at(delta: float) -> Integral:
        def one_component(fit: Fit, sign: int, component: Component, count: int) -> Integral:
            scale, deviation = np.array([delta * stretch]), math.sqrt(component.variance)
            centre = sign * (intercept + scale * (component.mean or sign * delta / 2))
            # The fit's delta says how far the margins spread, and so how far into their tails a formula reaches.
            wide = replace(fit, delta=slope * deviation) if setting.general else fit
            means = Integrand(estimator, wide, depth).over_margin(centre, scale * deviation, scale * spread, count)
            return Integral(means[0, 0], 0.0, means[1, 0])

        return refine(
            lambda count: _total((u, one_component(fit, sign, part, count)) for fit, u, sign, part in fits),
            [MARGIN_COUNTS[2:]],
            tolerance=ROUNDING,
        )

    result = at(setting.delta or 1e-100)
    if setting.delta == 0 and not math.isclose(result.value, at(1e-50).value, abs_tol=1e-20):
        raise InputError(f"{estimator.name} has no finite limit at delta=0; use a positive delta.")
    return converged(result, estimator.name, depth)


def _mean(estimator: Average, setting: Setting, n: int, n1: float, tolerance: float) -> Integral:
    formula, depth = estimator.formula, usual_depth(setting)
    sizes = class_sizes(estimator, setting, n, n1, depth)

    @cache
    def fits(count: int) -> dict[Fit, float]:
        merged: dict[Fit, float] = {}
        for size, chance, like in sizes.rule(count):
            for fit, weight in fits_of(estimator, setting, n, size, like).items():
                merged[fit] = merged.get(fit, 0) + chance * weight
        return merged

    stretch = 1 / (1 - _tail_share(estimator, fits(2)))  # a formula that grows needs more of the tails

    def by_distance(depth: float) -> Integral:
        reach = min(depth * stretch, MAX_DEPTH)
        one_class = cache(lambda fit: over_distance(Integrand(estimator, fit, depth), reach, tolerance / 100))
        return refine(
            lambda count: _total((weight, one_class(fit)) for fit, weight in fits(count).items()),
            [sizes.counts],
            tolerance=tolerance if "w" in formula.uses else ROUNDING,
        )

    if estimator.on == "training" or "w" not in formula.uses:
        result = by_distance(depth)
        if result.size < math.exp(32 - depth):  # so small a mean may come from further out
            depth = min(40 - math.log(result.size or 1e-300), MAX_DEPTH)
            sizes = class_sizes(estimator, setting, n, n1, depth)
            fits.cache_clear()
            result = by_distance(depth)
        return converged(result, estimator.name, depth)
    reach = min(depth * stretch, MAX_DEPTH / 2)
    new_point = cache(lambda fit: NewPoint(Integrand(estimator, fit, depth), reach))
    across = COUNTS if setting.p > 1 else [2]
    axes = [sizes.counts, across, COUNTS, across, COUNTS, [1] if formula.stepwise else MARGIN_COUNTS]
    result = _over_new_points(
        lambda count: [(weight, new_point(fit)) for fit, weight in fits(count).items()],
        axes,
        tolerance,
        floor=math.exp(-depth),
        uses_distance="D" in formula.uses,
    )
    result = converged(result, estimator.name, min(depth, reach / stretch))
    return result._replace(error=result.error + sizes.dropped * max(result.size, 1))


def _over_new_points(
    points: Callable[[int], list[tuple[float, NewPoint]]],
    axes: Sequence[Sequence[int]],
    tolerance: float,
    *,
    floor: float,
    uses_distance: bool,
) -> Integral:
    """Refine the product of rules; then lengthen those behind D while they miss something, and count what is left."""
    tried: list[tuple[int, ...]] = []

    @cache
    def product(count: int, *rest: int) -> Integral:
        tried.append((count, *rest))
        return _total((weight, point(*rest)) for weight, point in points(count))

    result = refine(product, axes, tolerance=tolerance, budget=_BUDGET)
    if result.error > ACCEPTED * result.size > floor:
        result = refine(product, axes, tolerance=ACCEPTED / 4, budget=5 * _BUDGET)
    if not uses_distance:
        return result
    count, angles, radii, inflations, gains, margins = first = max(tried, key=math.prod)
    while True:
        counts = (count, angles, radii, inflations, gains, margins)
        missed = 10 * abs(sum(weight * point.missed_in_distance(angles, radii, gains) for weight, point in points(1)))
        if missed <= 2 * TOLERANCE * result.size + floor or max(radii, gains) > 80 or 4 * math.prod(counts) > _BUDGET:
            value = result.value if counts == first else product(*counts).value
            return Integral(value, result.error + missed, result.size)
        angles, radii, gains = min(angles + 2, axes[1][-1]), radii * 3 // 2, gains * 3 // 2
