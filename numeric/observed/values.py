"""From a fitted rule to the value of an average over its points."""

import math

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.estimators.averages import average, finished, formula_values, own_values
from numeric.fitters.rules import Scored
from numeric.observed.fit import Fit, InapplicableError

NEEDS_CLASSES = "needs the class of each row"
NO_DISTANCE = "the quadratic rule has no distance"
NEEDS_FINITE = "needs finite coefficients, which {} of the refits lack"


def estimate(estimator: Average, value: float) -> float | str:
    """The finished estimate, or the reason for none."""
    if not math.isfinite(value):
        return "the formula is not finite on these data"
    return float(finished(estimator, np.asarray(value)))


def over_labelled(estimator: Average, scored: Scored, fit: Fit) -> float:
    """The average over the fitted rows, whose classes are known."""
    values = own_values(estimator.formula, scored, fit.fitter)
    return float(average(values, fit.fitter, tail=estimator.normal_tail).item())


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


def over_unlabelled(estimator: Average, scored: Scored, fit: Fit) -> float:
    """`over_labelled` for rows of unknown class. The formula must give each one value whichever its class is."""
    if needs_classes(estimator, scored, fit):
        raise InapplicableError(NEEDS_CLASSES)
    return _as_the_classes_are(estimator, scored, fit)


def over_either(estimator: Average, scored: Scored, fit: Fit) -> float:
    """The average over the fitted rows of a formula that needs no class."""
    return (over_labelled if fit.has_classes else _as_the_classes_are)(estimator, scored, fit)


def _as_each_class(estimator: Average, scored: Scored, fit: Fit) -> list[Array]:
    n, p = fit.fitter.n, fit.fitter.setting.p
    return [formula_values(estimator.formula, scored, sign, fit.n1, n, p)[0, 0] for sign in (1.0, -1.0)]


def of_fit(estimator: Average, fit: Fit) -> float:
    """The value of an estimator whose formula has no w, and so depends on the fit alone."""
    point = Scored(np.zeros((1, 1, 1)), np.array(1.0 if fit.distance is None else fit.distance), np.array(fit.log_odds))
    return _as_the_classes_are(estimator, point, fit)


def _as_the_classes_are(estimator: Average, scored: Scored, fit: Fit) -> float:
    """The average of a formula over rows whose classes are not used.

    Every row counts in both classes, by their weights. The formula need not be finite in a class that has none.
    """
    weight = fit.fitter.setting.weight(fit.share)
    parts = zip((weight, 1 - weight), _as_each_class(estimator, scored, fit), strict=True)
    return float(sum(share * values.mean() for share, values in parts if share))
