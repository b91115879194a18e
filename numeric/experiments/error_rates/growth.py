"""Heuristics for how fast an error rate's coefficients grow, and so for where a ladder of sizes may start."""

import math

import numpy as np
from scipy.special import ndtr

from numeric.arrays import Array
from numeric.fitters.limit import scalar_limits, score_limit
from numeric.setting import MAX_SIZE, Setting


def balance_of(setting: Setting) -> float:
    """κ(1 - κ), where κ is the share of class 1 in the sample."""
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
    """For the logistic rule, guesses at the growth of the coefficients and at the lowest size of a ladder.

    The fit rests on the points on the wrong side of the boundary. There must be several for each parameter before
    separable samples, of which the series knows nothing, become rare. A user's rule is treated alike, unless its own
    equations call for more.
    """
    share, delta = float(setting.fraction), setting.delta
    cut = math.log(share / (1 - share)) / delta
    wrong = max(float(share * ndtr(-delta / 2 - cut) + (1 - share) * ndtr(-delta / 2 + cut)), 1 / MAX_SIZE)
    growth = max(normal_growth(setting), 0.75 * (setting.p + 1) / wrong, (setting.p + 1) / 2 * _kurtosis(setting))
    return growth, max(5 * growth, (2.5 * setting.p + 8) / wrong, enough_events(setting, 50))


def normal_range(setting: Setting) -> tuple[float, float]:
    """The growth and the lowest size for the normal rule, where it is fitted on data."""
    return (growth := normal_growth(setting)), max(4 * growth, enough_events(setting, 50))


def heavy_tails(setting: Setting) -> float:
    """What mixed components add to the growth: by the excess kurtosis of the points, or of a rule's residual."""
    mass, _, t, variances = _grid(setting)
    squares = (t - (mass * t).sum()) ** 2
    along, across = ((mass * x**2).sum() / (mass * x).sum() ** 2 for x in (squares, variances))
    return float((setting.p + 3) / 2 * (max(along, 3 * across, _kurtosis(setting)) - 3))


def _grid(setting: Setting) -> tuple[Array, Array, Array, Array]:
    """The training population on the first axis: the masses, and their labels, places and components' variances."""
    shares, z = (1 - float(setting.fraction), float(setting.fraction)), np.arange(-37, 37, 0.25)
    parts = [(shares[y] * weight, y, *rest) for y in (0, 1) for weight, *rest in setting.components(2 * y - 1)]
    weights, labels, means, variances = np.array(parts).T[..., None]
    mass = weights * np.exp(-z * z / 2)
    return mass / mass.sum(), labels, means + np.sqrt(variances) * z, variances


def _kurtosis(setting: Setting) -> float:
    """The kurtosis of the residual in a rule's equations, at its limit. Heavy tails make the series set in late."""
    if setting.equations is None:
        return 0.0
    (mass, labels, t, _), (intercept, scale) = _grid(setting), score_limit(setting)
    with np.errstate(all="ignore"):
        squares = setting.equations.rows(scale * t + intercept, labels, *np.array(scalar_limits(setting)))[0] ** 2
        kurtosis = np.nansum(mass * squares**2) / np.nansum(mass * squares) ** 2
    return float(np.nan_to_num(kurtosis, nan=MAX_SIZE, posinf=MAX_SIZE))


def mixture_range(setting: Setting) -> tuple[float, float]:
    """The growth and the lowest size for the mixture, from the rough share of the labels' information that it has."""
    unlabelled = setting.delta**4 / (setting.delta**4 + 150)
    information = setting.labelled + (1 - setting.labelled) * unlabelled
    growth = max(normal_growth(setting), 0.4 * (setting.p + 3) / (balance_of(setting) * information**1.75))
    return growth, max(8 * growth, enough_events(setting, 50))
