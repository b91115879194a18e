"""What the linear rules other than the discriminant share: their D, their L and the shift to known priors."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.limit import is_shifted
from numeric.fitters.logistic_newton import score_spread
from numeric.fitters.rules import LinearRules
from numeric.setting import Setting

SEPARABLE = "the classes are separable"
NO_FIT = "the fitter found no rule"


class OwnFitter(Fitter[LinearRules]):
    """A user's ``fitter``, which sees one sample at a time."""

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        assert self.setting.fitter
        return at_priors(fit_each(self.setting.fitter, x, first), self.setting)


def fit_each(fitter: Callable[..., Any], x: Array, first: Mask) -> LinearRules:
    """Call ``fitter(x, y)`` on a copy of each sample. None, or a rule that is not finite, is a failure."""
    columns, first = as_columns(x, first)
    p = columns.shape[1]
    theta = np.full((len(columns), p + 1), np.nan)
    for row, sample, labels in zip(theta, columns, first, strict=True):
        rule = fitter(sample.T.copy(), labels.copy())
        if rule is None:
            continue
        try:
            intercept, slope = rule
            row[:1], row[1:] = np.reshape(intercept, 1), np.reshape(slope, p)
        except (TypeError, ValueError):
            raise InputError(
                f"A fitter must return (intercept, slope), one number and {p} numbers, or None where there is no fit."
            ) from None
    failed = ~np.isfinite(theta).all(1)
    theta[failed] = 0
    return linear_rules(columns, first, theta, {NO_FIT: np.asarray(failed)})


def as_columns(x: Array, first: Mask) -> tuple[Array, Mask]:
    """The points, of shape (batch, p, n), and the labels, as the compiled loops take them."""
    if x.ndim != 3 or first.shape != x.shape[:2] or not x.shape[1]:
        raise InputError("Give points of shape (batch, n, p), with n at least 1, and labels of shape (batch, n).")
    return np.require(x.mT, float, ["C", "W"]), np.require(first, bool, ["C", "W"])


def linear_rules(columns: Array, first: Mask, theta: Array, failures: Mapping[str, Mask]) -> LinearRules:
    """The rules whose intercepts and slopes are the rows of ``theta``, with the logistic model's D and L."""
    slope, n1 = theta[:, 1:].copy(), first.sum(1)
    return LinearRules(
        intercept=theta[:, 0],
        slope=slope,
        distance=score_spread(columns, first, slope),
        log_odds=np.log(np.maximum(n1, 1) / np.maximum(first.shape[1] - n1, 1)),
        failures=failures,
    )


def at_priors(found: LinearRules, setting: Setting) -> LinearRules:
    """The rules with a log-odds moved to the true priors under separate sampling, and harmless where they failed."""
    failed, axis = np.any(list(found.failures.values()), axis=0), np.eye(1, setting.p)[0]
    odds = found.log_odds if setting.sampling == "mixed" else np.full(len(failed), setting.log_odds)
    return LinearRules(
        intercept=np.where(failed, 0.0, found.intercept + (odds - found.log_odds) * is_shifted(setting)),
        slope=np.where(failed[:, None], axis, found.slope),
        distance=np.where(failed, 1.0, found.distance),
        log_odds=np.where(failed, 0.0, odds),
        failures=found.failures,
    )
