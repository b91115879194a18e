"""What estimators tend to as n grows, for any two normal populations."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.errors import ConvergenceError, UnsupportedError
from numeric.estimators import Average, Formula
from numeric.estimators.definitions import ACTUAL
from numeric.results import Estimate
from numeric.setting import Setting
from numeric.simulation.quadratic.inversion import ACCURACY
from numeric.simulation.quadratic.laws import FormLaw, margin_law, true_rule
from numeric.simulation.quadratic.sampler import admit

_INFINITE_SIZE = 1e30
_CELLS = 4000
_REACH = 60.0
_WORST_ERROR = 1e-4


def population_limit(estimator: Average, setting: Setting) -> Estimate:
    """The estimator's value under the rule that an infinite sample gives."""
    if setting.model not in ("normal", "quadratic") or setting.fitter:
        raise UnsupportedError(
            "With a shift, a list of variances or equal means, only the normal and quadratic rules have a known limit; "
            "compare with the actual error instead."
        )
    share = setting.prior if setting.sampling == "mixed" else float(setting.fraction)
    truth = rule = true_rule(setting)
    distance = 1.0
    if setting.model == "quadratic":
        admit(replace(estimator, on="training"))
    else:
        # The linear rule is the quadratic one with the pooled covariance in both classes.
        means, deviations = setting.populations()
        pooled = np.sqrt(np.array([share, 1 - share]) @ deviations**2)
        rule = replace(truth, roots=np.broadcast_to(np.diag(pooled), truth.roots.shape))
        distance = float(np.linalg.norm((means[0] - means[1]) / pooled))
        # With equal means the slope is noise, and only the overall error has a limit that does not depend on it.
        if distance == 0 and setting.log_odds == 0 and (setting.population or estimator.name != ACTUAL.name):
            raise UnsupportedError("The linear rule has no limit where the means are equal; use a nonzero shift.")
    weight = setting.class_weight
    value = error = 0.0
    for own, part in enumerate((weight, 1 - weight)):
        sizes = (share * _INFINITE_SIZE, (1 - share) * _INFINITE_SIZE)[:: 1 - 2 * own]
        fit = (distance, (1 - 2 * own) * setting.log_odds, *sizes, setting.p)
        with np.errstate(all="ignore"):
            mean, slack = _expectation(estimator.formula, fit, margin_law(rule, own, truth))
        value, error = value + part * mean, error + part * slack
    if not error <= _WORST_ERROR * max(abs(value), 1):
        raise ConvergenceError(
            f"The average of {estimator.name!r} over one point does not converge; use a formula without poles in w."
        )
    return Estimate(value=value, error=error, error_kind="estimate", method="quadrature")


def _expectation(formula: Formula, fit: Sequence[float], law: FormLaw) -> tuple[float, float]:
    def at(w: Array) -> Any:
        return formula.function(w, *fit)

    kinks = formula.kinks(*fit)
    if not (law.scale.any() or law.matrix.any()):
        return float(np.ravel(at(law.centre))[0]), 0.0
    if formula.stepwise or "w" not in formula.uses:
        return float(law.of_steps(at, kinks)[0]), ACCURACY
    by_cells = partial(_stieltjes, at, [float(kink) for kink in kinks], law)
    (coarse, _), (fine, size), (wide, _) = by_cells(_CELLS // 2, 1), by_cells(_CELLS, 1), by_cells(_CELLS, 2)
    return fine + (fine - coarse) / 3, abs(fine - coarse) + abs(wide - fine) + ACCURACY * size


def _stieltjes(
    function: Callable[[Array], Any], kinks: Sequence[float], law: FormLaw, cells: int, stretch: float
) -> tuple[float, float]:
    """Σ function(midpoint)·P(cell), and the same of |function|, with the cells between kinks even in arcsinh w."""
    squares, slopes = law.diagonalised
    mean, spread = law.centre[0] + squares.sum(), math.sqrt((2 * squares**2 + slopes**2).sum())
    reach, unit = stretch * (12 * spread + _REACH * np.abs(squares).max()), min(spread, 1.0)
    cuts = np.arcsinh(np.array([mean - reach, *sorted(k for k in kinks if abs(k - mean) < reach), mean + reach]) / unit)
    edges = unit * np.sinh(np.unique([np.linspace(low, high, cells + 1) for low, high in pairwise(cuts)]))
    # Each half of the line takes its masses from its own tail, which keeps their digits.
    flipped = replace(law, centre=-law.centre, scale=-law.scale, matrix=-law.matrix)
    masses = np.where(edges[1:] < mean, np.diff(law.below(edges)), -np.diff(flipped.below(-edges)))
    terms = np.where(masses > 0, function((edges[1:] + edges[:-1]) / 2) * masses, 0.0)
    return float(terms.sum()), float(np.abs(terms).sum())
