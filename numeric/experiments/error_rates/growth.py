"""Heuristics for how fast an error rate's coefficients grow, and so for where a ladder of sizes may start."""

import math

import numpy as np
from scipy.special import ndtr

from numeric.fitters.limit import score_limit
from numeric.setting import MAX_SIZE, Setting


def balance_of(setting: Setting) -> float:
    return float(setting.fraction * (1 - setting.fraction))


def normal_growth(setting: Setting) -> float:
    """A generous guess at the ratio of successive coefficients.

    Its parts are n times the relative changes in a normal tail at D/2 + L/D that come from the covariance, from the
    means, from the spread of D at a large distance, and from the smaller class.
    """
    p, squared, balance = setting.p, setting.delta**2, balance_of(setting)
    means = (p + 2) * (1 + setting.log_odds**2 / squared) / (balance * squared)
    return (p + 3) * (1 + squared / 8) + means + squared**2 / 32 + 1 / balance


def ladder_range(setting: Setting, growth: float, *, pointwise: bool) -> tuple[float, float]:
    """The lowest size and the span of a ladder, above the range of the terms that fall exponentially in n.

    With controls of degree 3 the noise falls as n⁻², so a high ladder costs nothing. The noise of individual points
    is not controlled, and their cost grows with n, so their ladder is as low as the series allows.
    """
    factor, events, span = (2, 25, 12) if pointwise else (5, 50, 16)
    return max(factor * growth, enough_events(setting, events)), span


def enough_events(setting: Setting, events: int) -> float:
    """The n at which n times the classes' balance times Δ², capped at 8, reaches ``events``."""
    return events / (balance_of(setting) * min(setting.delta**2, 8))


def logistic_range(setting: Setting) -> tuple[float, float]:
    """The growth of the coefficients and the lowest size, both heuristic.

    The fit rests on the points on the wrong side of the boundary. There must be several for each parameter before
    separable samples, of which the series knows nothing, become rare. A user's rule is treated alike, unless its own
    equations call for more.
    """
    share, delta = float(setting.fraction), setting.delta
    cut = math.log(share / (1 - share)) / delta
    wrong = max(float(share * ndtr(-delta / 2 - cut) + (1 - share) * ndtr(-delta / 2 + cut)), 1 / MAX_SIZE)
    growth = max(normal_growth(setting), 0.75 * (setting.p + 1) / wrong, (setting.p + 1) / 2 * _kurtosis(setting))
    return growth, max(5 * growth, (2.5 * setting.p + 8) / wrong, enough_events(setting, 50))


def _kurtosis(setting: Setting) -> float:
    """That of the residual in a rule's equations, at its limit. The series of a heavy-tailed one sets in late."""
    if setting.equations is None:
        return 0.0
    share, delta, y, z = float(setting.fraction), setting.delta, np.array([[0.0], [1]]), np.arange(-37, 37, 0.25)
    mass = np.array([[1 - share], [share]]) * np.exp(-z * z / 2)
    scalars = setting.equations.limits(np.float64(delta), np.float64(share))
    intercept, scale = score_limit(setting)
    with np.errstate(all="ignore"):
        score = scale * (z + (y - 0.5) * delta) + intercept
        squares = setting.equations.rows(score, y, *scalars)[0] ** 2
        kurtosis = np.nansum(mass * squares**2) * mass.sum() / np.nansum(mass * squares) ** 2
    return float(np.nan_to_num(kurtosis, nan=MAX_SIZE, posinf=MAX_SIZE))


def mixture_range(setting: Setting) -> tuple[float, float]:
    """The same for the mixture, from a rough figure for the share of the labels' information that the fit has."""
    unlabelled = setting.delta**4 / (setting.delta**4 + 150)
    information = setting.labelled + (1 - setting.labelled) * unlabelled
    growth = max(normal_growth(setting), 0.4 * (setting.p + 3) / (balance_of(setting) * information**1.75))
    return growth, max(8 * growth, enough_events(setting, 50))
