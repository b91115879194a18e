"""From a fitted rule to the value and standard error of an average over its points."""

import math

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.estimators.averages import average, class_means, finished, formula_values, own_values
from numeric.fitters.rules import Scored
from numeric.observed.fit import Fit, InapplicableError
from numeric.results import Estimate

NEEDS_CLASSES = "needs the class of each row"
NO_DISTANCE = "the quadratic rule has no distance"
NEEDS_FINITE = "needs finite coefficients, which {} of the refits lack"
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


def over_labelled(estimator: Average, scored: Scored, fit: Fit) -> tuple[float, float]:
    """The value and its standard error given the fit, over the fitted rows, whose classes are known."""
    return over_rows(estimator, own_values(estimator.formula, scored, fit.fitter), fit)


def over_rows(estimator: Average, values: Array, fit: Fit) -> tuple[float, float]:
    """`over_labelled` from the rows' values, of shape (1, 1, n)."""
    fitter, setting, tail, first = fit.fitter, fit.fitter.setting, estimator.normal_tail, fit.fitter.first[0]
    value, rows = average(values, fitter, tail=tail).item(), values[0, 0]
    by_shares = setting.sampling == "mixed" and not setting.population
    if by_shares and not tail:
        return value, math.sqrt(_variance(estimator, rows))
    weight = setting.weight(fit.share)
    variance = sum(w * w * _variance(estimator, rows[own]) for w, own in ((weight, first), (1 - weight, ~first)) if w)
    if by_shares:
        variance += weight * (1 - weight) * np.diff(class_means(values, fitter, tail=tail)).item() ** 2 / fitter.n
    return value, math.sqrt(variance)


def is_count(estimator: Average) -> bool:
    """Whether the formula depends on nothing but the sign of the margin, whatever the sizes."""
    formula, sizes = estimator.formula, (math.pi, math.e, math.sqrt(2))
    plain = formula.stepwise and formula.uses == {"w"} and not estimator.normal_tail
    return plain and not np.any(formula.kinks(1.0, 0.0, *sizes))


def needs_finite(estimator: Average) -> bool:
    """Whether the value depends on the size of the coefficients. A step function of the margin has a limit anyway."""
    formula = estimator.formula
    return "D" in formula.uses or estimator.normal_tail or ("w" in formula.uses and not formula.stepwise)


def needs_classes(estimator: Average, scored: Scored, fit: Fit) -> bool:
    """Whether a row's value would change with its class."""
    if "w" not in estimator.formula.uses and not estimator.normal_tail:
        return False
    one, two = _as_each_class(estimator, scored, fit)
    even = np.allclose(one, two, rtol=1e-9, atol=1e-12 * float(np.abs(one).mean()), equal_nan=True)
    return bool(fit.fitter.setting.population or estimator.normal_tail or not even)


def over_unlabelled(estimator: Average, scored: Scored, fit: Fit) -> tuple[float, float]:
    """`over_labelled` for rows of unknown class. The formula must give each one value whichever its class is."""
    if needs_classes(estimator, scored, fit):
        raise InapplicableError(NEEDS_CLASSES)
    one, two = _as_each_class(estimator, scored, fit)
    if "w" not in estimator.formula.uses:
        return _weighted(fit, fit.share, one.mean(), two.mean()), math.nan
    return float(one.mean()), math.sqrt(_variance(estimator, one))


def _as_each_class(estimator: Average, scored: Scored, fit: Fit) -> list[Array]:
    n, p = fit.fitter.n, fit.fitter.setting.p
    return [formula_values(estimator.formula, scored, sign, fit.n1, n, p)[0, 0] for sign in (1.0, -1.0)]


def of_fit(estimator: Average, fit: Fit, influence: Array | None) -> tuple[float, float]:
    """A formula without w, and its standard error by the delta method in D and, if it is estimated, the share.

    The error is NaN where the rows' ``influence`` on D is needed and not known.
    """

    def at(distance: float, shift: float) -> float:
        point = Scored(np.zeros((1, 1, 1)), np.array(distance), np.array(fit.log_odds + shift))
        one, two = _as_each_class(estimator, point, fit)
        return _weighted(fit, fit.share * (1 + (1 - fit.share) * shift), one[0], two[0])

    distance, first = 1.0 if fit.distance is None else fit.distance, fit.fitter.first[0]
    value = at(distance, 0.0)
    if not fit.has_classes:
        return value, math.nan
    parts = np.zeros(len(first))
    if "D" in estimator.formula.uses:
        if influence is None:
            return value, math.nan
        change = at(distance * (1 + _STEP), 0.0) - at(distance * (1 - _STEP), 0.0)
        parts += influence * change / (2 * _STEP * distance)
    if fit.fitter.setting.sampling == "mixed":
        slope = (at(distance, _STEP) - at(distance, -_STEP)) / (2 * _STEP)
        parts += slope / np.where(first, fit.n1, fit.n1 - len(first))
        parts -= parts.mean()
    else:
        parts -= np.where(first, parts[first].mean(), parts[~first].mean())
    return value, math.sqrt(parts @ parts)


def _weighted(fit: Fit, share: float, one: float, two: float) -> float:
    weight = fit.fitter.setting.weight(share)
    return float(sum(w * value for w, value in ((weight, one), (1 - weight, two)) if w))


def _variance(estimator: Average, values: Array) -> float:
    """The variance of the mean of independent values, or of their normal tail.

    For Φ(-t) with t = mean/sd, a value u standard deviations above the mean moves t by (u - t(u² - 1)/2)/m.
    """
    m, mean = len(values), float(values.sum() / len(values))
    if estimator.normal_tail:
        deviation = values.std(ddof=1)
        t, u = mean / deviation, (values - mean) / deviation
        return float(np.exp(-t * t) / (2 * math.pi) * np.var(u - t * u * u / 2, ddof=1) / m)
    if estimator.formula.stepwise and not np.count_nonzero(values * (1 - values)):
        return binomial_variance(mean, m)
    deviations = values - mean
    return float(deviations @ deviations) / (m * (m - 1)) if m > 1 else math.nan
