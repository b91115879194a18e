"""The steps that the linear rules other than the discriminant share, and the call of a user's own fitter.

Such a rule is an intercept and a slope. Its distance D is the pooled standard deviation of its scores within the
classes, and its log prior odds L come from the class sizes, unless the priors are known.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.limit import is_shifted
from numeric.fitters.rules import LinearRules
from numeric.jit import kernel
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
    """The rules whose intercepts and slopes are the rows of ``theta``, with their D and L."""
    slope, (distance, n1) = theta[:, 1:].copy(), np.empty((2, len(theta)))
    _score_spread(columns, first, slope, np.empty(first.shape[1]), distance, n1)
    return LinearRules(
        intercept=theta[:, 0],
        slope=slope,
        distance=distance,
        log_odds=np.log(np.maximum(n1, 1) / np.maximum(first.shape[1] - n1, 1)),
        failures=failures,
    )


@kernel
def _score_spread(x: Array, first: Mask, slope: Array, scores: Array, spread: Array, sizes: Array) -> None:
    """Fill in the pooled within-class standard deviation of slope'x, with divisor n - 2, and the size of class 1."""
    batch, p, n = x.shape
    for r in range(batch):
        for j in range(p):
            s, origin = slope[r, j], x[r, j, 0]
            for i in range(n):
                scores[i] = s * (x[r, j, i] - origin) + (scores[i] if j else 0.0)
        n1 = sum1 = sum2 = squares = 0.0
        for i in range(n):
            member = 1.0 if first[r, i] else 0.0
            n1 += member
            sum1 += member * scores[i]
            sum2 += (1 - member) * scores[i]
        mean1, mean2 = sum1 / max(n1, 1.0), sum2 / max(n - n1, 1.0)
        for i in range(n):
            deviation = scores[i] - (mean1 if first[r, i] else mean2)
            squares += deviation * deviation
        spread[r], sizes[r] = math.sqrt(squares / max(n - 2.0, 1.0)), n1


def at_priors(found: LinearRules, setting: Setting) -> LinearRules:
    """Finish the rules. Under separate sampling, a score that is a log-odds is shifted to the true priors.

    A sample with no fit gets a stand-in rule, so that later arithmetic on the batch stays finite.
    """
    failed, axis = np.any(list(found.failures.values()), axis=0), np.eye(1, setting.p)[0]
    odds = found.log_odds if setting.sampling == "mixed" else np.full(len(failed), setting.log_odds)
    return LinearRules(
        intercept=np.where(failed, 0.0, found.intercept + (odds - found.log_odds) * is_shifted(setting)),
        slope=np.where(failed[:, None], axis, found.slope),
        distance=np.where(failed, 1.0, found.distance),
        log_odds=np.where(failed, 0.0, odds),
        failures=found.failures,
    )
