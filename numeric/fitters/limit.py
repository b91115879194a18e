"""The score that a linear rule tends to. For a loss it is found by minimising the population's mean loss on a grid."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from numeric.arrays import Array
from numeric.errors import ConvergenceError
from numeric.setting import Loss, Setting

_REACH = 13.0
_EVALUATIONS = 500
_LAST_STEP = 1e-10
_PROBES = ((0.7, 0.45), (2.3, 0.2))


def score_limit(setting: Setting) -> tuple[float, float]:
    """The fitted intercept and the slope on the first axis, where the class means are ±Δ/2.

    A rule without a loss tends to the log-odds of the training population.
    """
    share, loss = float(setting.fraction), setting.equations and setting.equations.loss
    return least_risk(loss, setting.delta, share) if loss else (math.log(share / (1 - share)), setting.delta)


def is_shifted(setting: Setting) -> bool:
    """Whether the score is a log-odds, whose intercept is moved to the priors under separate sampling."""
    loss = setting.equations and setting.equations.loss
    return not loss or _finds_log_odds(loss)


def stated_limit(setting: Setting) -> tuple[float, float]:
    """`score_limit` after that shift."""
    return (setting.log_odds, setting.delta) if is_shifted(setting) else score_limit(setting)


@functools.lru_cache(maxsize=64)
def _finds_log_odds(loss: Loss) -> bool:
    try:
        return all(np.allclose(least_risk(loss, d, s), (math.log(s / (1 - s)), d), 1e-9, 0) for d, s in _PROBES)
    except ConvergenceError:
        return False


def _atoms(components: Sequence[tuple[float, int, float, float]], delta: float) -> tuple[Array, Array]:
    """The trapezoid rule for components (weight, label's sign, mean, sd): the masses, and the sign times (1, x)."""
    step = 0.04 / max(delta, 2)
    half = np.arange(step / 2, _REACH + delta, step)
    z = np.concatenate([-half[::-1], half])
    density = np.exp(-z * z / 2) * step / math.sqrt(2 * math.pi)
    z, density = z[density > 0], density[density > 0]
    design = [sign * np.array([np.ones_like(z), mean + sd * z]) for _, sign, mean, sd in components]
    return np.concatenate([weight * density for weight, *_ in components]), np.hstack(design)


@functools.lru_cache(maxsize=256)
def least_risk(loss: Loss, delta: float, share: float) -> tuple[float, float]:
    """The minimum that lies downhill from zero. Each curvature of Newton's step is taken at its absolute value."""
    mass, design = _atoms([(share, 1, delta / 2, 1.0), (1 - share, -1, -delta / 2, 1.0)], delta)
    at, step, least = np.zeros(2), np.zeros(2), math.inf
    for _ in range(_EVALUATIONS):
        margins = (at + step) @ design
        with np.errstate(all="ignore"):
            terms = np.array([mass * row for row in (loss.value(margins), *loss.slopes(margins))])
        terms[:, (mass < 1e-30) & ~np.isfinite(terms).all(0)] = 0  # an overflow where there are no points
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
                return float(intercept) * (share != 0.5), float(slope)
            break
    raise ConvergenceError(
        f"The rule has no finite limit at delta={delta:g}, since its mean loss has no minimum; "
        "use a loss that rises as the margin falls, or another delta."
    )
