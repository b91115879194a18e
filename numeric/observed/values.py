"""From a fitted rule to the value and standard error of an average over its points."""

import math
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.observed.fits import Fit, InapplicableError, Points, Training
from numeric.results import Estimate
from numeric.rules.row_blocks import row_blocks
from numeric.simulation.averages import finished, summary

NEEDS_CLASSES = "needs the class of each row"
NO_DISTANCE = "the quadratic rule has no distance"
_STEP = 1e-4


def estimate(estimator: Average, value: float, error: float, method: str, left_out: float = 0.0) -> Estimate | str:
    """The finished estimate, or the reason for none. An error that the data do not show is NaN, and never zero."""
    if not math.isfinite(value):
        return "the formula is not finite on these data"
    value, error = float(finished(estimator, np.asarray(value))), error if 0 < error < math.inf else math.nan
    return Estimate(value=value, error=float(error), error_kind="standard error", method=method, left_out=left_out)


def binomial_variance(rate: float, m: float) -> float:
    """The variance of a share of m points, and at least that of Agresti and Coull's adjustment of a count of zero."""
    return max(rate * (1 - rate) / m, 2 * (m + 2) / (m + 4) ** 3)


def over_labelled(estimator: Average, points: Points, fit: Fit, training: Training, p: int) -> tuple[float, float]:
    """The value and its standard error given the fit, over the fitted rows, whose classes are known."""
    first, (n1, n2) = fit.first, fit.sizes
    assert first is not None
    own = np.where(first, float(n1), float(n2))
    values = _values(estimator, points.margins, points.distance, points.log_odds, own, n1 + n2 - own, p)
    by_shares = training.prior is None and not training.population
    if by_shares and not estimator.normal_tail:
        mean, variance = _summarised(estimator, values)
        return mean, math.sqrt(variance)
    weight = training.weight(fit.share)
    parts = [(w, *_summarised(estimator, values[rows])) for w, rows in ((weight, first), (1 - weight, ~first)) if w]
    variance = sum(w * w * variance for w, _, variance in parts)
    if by_shares:
        variance += weight * (1 - weight) * (parts[0][1] - parts[1][1]) ** 2 / len(first)
    return sum(w * mean for w, mean, _ in parts), math.sqrt(variance)


def is_count(estimator: Average) -> bool:
    """Whether the formula depends on nothing but the sign of the margin, whatever the sizes."""
    formula, sizes = estimator.formula, (math.pi, math.e, math.sqrt(2))
    plain = formula.stepwise and formula.uses == {"w"} and not estimator.normal_tail
    return plain and not np.any(formula.kinks(1.0, 0.0, *sizes))


def needs_classes(estimator: Average, points: Points, fit: Fit, training: Training, p: int) -> bool:
    """Whether a row's value would change with its class."""
    if "w" not in estimator.formula.uses and not estimator.normal_tail:
        return False
    one, two = _as_each_class(estimator, points, fit, p)
    even = np.allclose(one, two, rtol=1e-9, atol=1e-12 * float(np.abs(one).mean()), equal_nan=True)
    return bool(training.population or estimator.normal_tail or not even)


def over_unlabelled(estimator: Average, points: Points, fit: Fit, training: Training, p: int) -> tuple[float, float]:
    """`over_labelled` for rows of unknown class. The formula must give each one value whichever its class is."""
    if needs_classes(estimator, points, fit, training, p):
        raise InapplicableError(NEEDS_CLASSES)
    one, two = _as_each_class(estimator, points, fit, p)
    if "w" not in estimator.formula.uses:
        return float(_weighted(training.weight(fit.share), one.mean(), two.mean())), math.nan
    mean, variance = _summarised(estimator, one)
    return mean, math.sqrt(variance)


def _as_each_class(estimator: Average, points: Points, fit: Fit, p: int) -> tuple[Array, Array]:
    w, distance, odds = points.margins, points.distance, points.log_odds
    one = _values(estimator, w, distance, odds, *fit.sizes, p)
    return one, _values(estimator, -w, distance, -odds, *fit.sizes[::-1], p)


def of_fit(estimator: Average, fit: Fit, training: Training, p: int, influence: Array | None) -> tuple[float, float]:
    """A formula without w, and its standard error by the delta method in D and, if it is estimated, the share.

    The error is NaN where the rows' ``influence`` on D is needed and not known.
    """

    def at(distance: float, shift: float) -> float:
        odds, w = np.float64(fit.log_odds + shift), np.zeros(1)
        one = _values(estimator, w, np.float64(distance), odds, *fit.sizes, p)[0]
        two = _values(estimator, w, np.float64(distance), -odds, *fit.sizes[::-1], p)[0]
        return float(_weighted(training.weight(fit.share * (1 + (1 - fit.share) * shift)), one, two))

    distance, first = 1.0 if fit.distance is None else fit.distance, fit.first
    value = at(distance, 0.0)
    if first is None:
        return value, math.nan
    parts = np.zeros(len(first))
    if "D" in estimator.formula.uses:
        if influence is None:
            return value, math.nan
        change = at(distance * (1 + _STEP), 0.0) - at(distance * (1 - _STEP), 0.0)
        parts += influence * change / (2 * _STEP * distance)
    if training.prior is None:
        slope = (at(distance, _STEP) - at(distance, -_STEP)) / (2 * _STEP)
        parts += slope / np.where(first, fit.sizes[0], -fit.sizes[1])
        parts -= parts.mean()
    else:
        parts -= np.where(first, parts[first].mean(), parts[~first].mean())
    return value, math.sqrt(parts @ parts)


def _weighted(weight: float, one: float, two: float) -> float:
    return sum(w * value for w, value in ((weight, one), (1 - weight, two)) if w)


def _values(estimator: Average, w: Array, distance: Any, odds: Any, own: Any, other: Any, p: int) -> Array:
    """The formula at each margin. NumPy's numbers go in, so that a division by zero gives a value to be refused."""
    parts, values = [np.asarray(part, dtype=float) for part in (w, distance, odds, own, other)], np.empty(len(w))
    for rows in row_blocks(len(w)):
        values[rows] = estimator.formula.function(*(part[rows] if part.ndim else part for part in parts), p)
    return values


def _summarised(estimator: Average, values: Array) -> tuple[float, float]:
    """The summary of independent values, and its variance.

    For Φ(-t) with t = mean/sd, a value u standard deviations above the mean moves t by (u - t(u² - 1)/2)/m.
    """
    m = len(values)
    value = float(summary(estimator, values, None, m))
    if estimator.normal_tail:
        deviation = values.std(ddof=1)
        t, u = values.mean() / deviation, (values - values.mean()) / deviation
        return value, float(np.exp(-t * t) / (2 * math.pi) * np.var(u - t * u * u / 2, ddof=1) / m)
    if estimator.formula.stepwise and not (values * (1 - values)).any():
        return value, binomial_variance(value, m)
    deviations = values - value
    return value, float(deviations @ deviations) / (m * (m - 1)) if m > 1 else math.nan
