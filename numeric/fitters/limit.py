"""The score that a linear rule tends to, from the population's moments, its mean loss or its equations.

Each class is a mixture of spherical components on the first axis, so by symmetry the slope tends to that axis.
"""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import scipy
from scipy.special import expit

from numeric.arrays import Array
from numeric.errors import ConvergenceError
from numeric.setting import Loss, RuleEquations, Setting

_REACH = 13.0
_EVALUATIONS = 500
_LAST_STEP = 1e-10
_PROBES = ((0.7, 0.45), (2.3, 0.2))
_SLOPES_TRIED = (1.0, 0.1, 0.01)
_LOGISTIC = Loss(value=lambda w: np.logaddexp(0, -w), slopes=lambda w: (-expit(-w), expit(w) * expit(-w)))


def score_limit(setting: Setting) -> tuple[float, float]:
    """The fitted intercept and the slope on the first axis, where the true classes' means are ±Δ/2.

    On the standard populations a rule without a loss tends to the log-odds of the training population. Populations
    that are not `Setting.spherical` are taken as the standard ones, which gives no more than a start for a fit.
    """
    if not setting.spherical:
        setting = setting.with_equal_covariances(setting.delta)
    equations = setting.equations
    if equations and equations.loss:
        return _least_risk(equations.loss, setting)
    if not setting.general or setting.model == "quadratic":
        return _odds(setting), setting.delta
    if equations:
        intercept, scale, *_ = _root(equations, setting)
        return intercept, scale
    if setting.model == "logistic":
        return _least_risk(_LOGISTIC, setting)
    return _discriminant(setting, 1.0 if setting.model == "nearest_mean" else _pooled_variance(setting))


def scalar_limits(setting: Setting) -> tuple[float, ...]:
    """What the further scalars of a rule's equations tend to."""
    assert setting.equations
    if setting.general and not setting.equations.loss:
        return _root(setting.equations, setting)[2:]
    return tuple(map(float, setting.equations.limits(setting.delta, float(setting.fraction))))


def is_shifted(setting: Setting) -> bool:
    """Whether the score is meant as a log-odds, whose intercept is moved to the priors under separate sampling."""
    loss = setting.equations and setting.equations.loss
    return not loss or _finds_log_odds(loss)


def stated_limit(setting: Setting) -> tuple[float, float]:
    """`score_limit`, with the intercept moved to the true priors if the rule `is_shifted`."""
    if not is_shifted(setting):
        return score_limit(setting)
    intercept, scale = score_limit(setting) if setting.general else (_odds(setting), setting.delta)
    return intercept - _odds(setting) + setting.log_odds, scale


def distance_limit(setting: Setting) -> float:
    """What D tends to: the score's pooled standard deviation within the labels, or the nearest-mean slope's length."""
    is_scale = setting.model in ("nearest_mean", "quadratic") or not (setting.general and setting.spherical)
    return stated_limit(setting)[1] * (1.0 if is_scale else math.sqrt(_pooled_variance(setting)))


def class_moments(setting: Setting, sign: int) -> tuple[float, float]:
    """The mean and the variance, on the first axis, of the training points whose label has this sign."""
    parts = setting.components(sign)
    mean = sum(part.weight * part.mean for part in parts)
    return mean, sum(part.weight * (part.variance + (part.mean - mean) ** 2) for part in parts)


def _odds(setting: Setting) -> float:
    return math.log(float(setting.fraction) / (1 - float(setting.fraction)))


def _pooled_variance(setting: Setting) -> float:
    share = float(setting.fraction)
    return share * class_moments(setting, 1)[1] + (1 - share) * class_moments(setting, -1)[1]


def _discriminant(setting: Setting, variance: float) -> tuple[float, float]:
    one, two = (class_moments(setting, sign)[0] for sign in (1, -1))
    return _odds(setting) - (one - two) * (one + two) / (2 * variance), (one - two) / variance


@functools.lru_cache(maxsize=64)
def _finds_log_odds(loss: Loss) -> bool:
    try:
        return all(np.allclose(least_risk(loss, d, s), (math.log(s / (1 - s)), d), 1e-9, 0) for d, s in _PROBES)
    except ConvergenceError:
        return False


def _atoms(setting: Setting) -> tuple[Array, Array, Array]:
    """A trapezoid rule for the training population: the masses, the labels' signs, and the rows (1, x).

    The nodes of a wide component spread out with their distance from the classes, where the score bends.
    """
    reach, step, columns = _REACH + setting.delta, 0.04 / max(setting.delta, 2), []
    for sign, share in ((1, float(setting.fraction)), (-1, 1 - float(setting.fraction))):
        for weight, mean, variance in setting.components(sign):
            width = max(math.sqrt(variance), 1)
            half = np.arange(step / 2, reach * math.asinh(width), step) / reach
            angles = np.concatenate([-half[::-1], half])
            z = reach * np.sinh(angles) / width
            mass = share * weight * np.exp(-z * z / 2) * np.cosh(angles) * step / (width * math.sqrt(2 * math.pi))
            columns.append(np.array(np.broadcast_arrays(mass, sign, 1.0, mean + math.sqrt(variance) * z))[:, mass > 0])
    table = np.hstack(columns)
    return table[0], table[1], table[2:]


def _summands(mass: Array, rows: Sequence[Array]) -> Array:
    terms = np.array([mass * row for row in rows])
    terms[:, (mass < 1e-30) & ~np.isfinite(terms).all(0)] = 0  # an overflow where there are no points
    return terms


def _is_symmetric(setting: Setting) -> bool:
    """Whether each label's points are the mirror image of the other's."""
    return setting.fraction == 0.5 and setting.variances == 1 and setting.mislabelled[0] == setting.mislabelled[1]


def least_risk(loss: Loss, delta: float, share: float) -> tuple[float, float]:
    """The limit under a loss, on the standard populations."""
    return _least_risk(loss, Setting(p=1, delta=delta, fraction=Fraction(share)))


@functools.lru_cache(maxsize=256)
def _least_risk(loss: Loss, setting: Setting) -> tuple[float, float]:
    """The minimum that lies downhill from zero. Each curvature of Newton's step is taken at its absolute value."""
    mass, signs, design = _atoms(setting)
    design, delta = signs * design, setting.delta
    at, step, least = np.zeros(2), np.zeros(2), math.inf
    for _ in range(_EVALUATIONS):
        margins = (at + step) @ design
        with np.errstate(all="ignore"):
            slopes = loss.slopes(margins)
            if setting.equations:  # The rows are slower, but stay finite at the margins of a wide component.
                slopes = [-row for row in setting.equations.rows(margins, np.ones_like(margins))]
            terms = _summands(mass, (loss.value(margins), *slopes))
        risk, size = terms[0].sum(), np.abs(terms[0]).sum()
        if not (np.isfinite(terms).all() and risk <= least + 1e-12 * size):
            step = step / 2
            continue
        at, least = at + step, risk
        curvatures, axes = np.linalg.eigh((design * terms[2]) @ design.T)
        sizes = np.abs(curvatures)
        step = -axes @ (axes.T @ (design @ terms[1]) / np.where(sizes > 0, sizes, 1))
        if np.abs(step).max() <= _LAST_STEP * np.abs(at).max() + 1e-15:
            if curvatures[0] > 0 and (at[1] > 0 or not delta):
                intercept, slope = at + step
                return float(intercept) * (not _is_symmetric(setting)), float(slope)
            break
    raise ConvergenceError(
        f"The rule has no finite limit at delta={delta:g}, since its mean loss has no minimum; "
        "use a loss that rises as the margin falls, or another delta."
    )


@functools.lru_cache(maxsize=256)
def _root(equations: RuleEquations, setting: Setting) -> tuple[float, ...]:
    """The intercept, the slope and the scalars that solve the population's equations, from the discriminant on."""
    (mass, signs, design), variance = _atoms(setting), _pooled_variance(setting)

    def system(at: Array) -> tuple[Array, Array]:
        factors = [design] + [design[:1]] * (len(at) - 2)
        rows = iter(_summands(mass, equations.rows(at[:2] @ design, (1 + signs) / 2, *at[2:])))
        means = np.concatenate([factor @ next(rows) for factor in factors])
        return means, np.block([[(a * next(rows)) @ b.T for b in factors] for a in factors])

    for part in _SLOPES_TRIED:
        intercept, slope = _discriminant(setting, variance / part)
        with np.errstate(all="ignore"):
            scalars = equations.limits(slope * math.sqrt(variance), float(setting.fraction))
            at = scipy.optimize.root(system, [intercept, slope, *map(float, scalars)], jac=True, tol=1e-13).x
            means, jacobian = system(at)
            if np.isfinite(np.linalg.slogdet(jacobian).logabsdet) and (at[1] > 0 or not setting.delta):
                step = np.linalg.solve(jacobian, means)
                if np.abs(step).max() <= _LAST_STEP * np.abs(at).max() + 1e-15:
                    return tuple((at - step).tolist())
    raise ConvergenceError(
        f"The rule has no finite limit on these populations at delta={setting.delta:g}, since its equations have no "
        "root near the linear discriminant; use milder populations, or a rule that is given by a loss."
    )
