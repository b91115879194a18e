"""The Bayes error of contaminated classes, whose best rule is neither linear nor quadratic.

Write a point as (t, u), with t along the mean difference. Every component's density depends on u only through |u|², so
for each |u|² the best rule cuts the line of t into intervals, at the roots of the log-odds. A component's chance of
the wrong intervals is a sum of normal probabilities, which is then integrated over its own law of |u|².
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq, minimize_scalar
from scipy.special import chdtri, ndtr

from numeric.arrays import Array
from numeric.results import Estimate
from numeric.setting import Setting

_STEPS = np.linspace(-12, 12, 193)
_REACH = 7.5
_TOLERANCE = 1e-8
_NEAR = 0.25
"""The nodes are an eighth of a standard deviation apart, so between two the log-odds turns by far less than this."""


@functools.lru_cache(maxsize=64)
def best_error(setting: Setting) -> Estimate:
    """The chance that the best rule for the new points' populations misclassifies one of them."""
    parts = [(sign, *part) for sign in (1, -1) for part in setting.components(sign, new=True)]
    signs, weights, means, variances = np.array(parts).T
    first, deviations = signs > 0, np.sqrt(variances)
    heights = np.log(np.where(first, setting.prior, 1 - setting.prior) * weights) - setting.p * np.log(deviations)
    counted = weights * np.where(first, setting.class_weight, 1 - setting.class_weight)
    count = np.count_nonzero(first)
    grid = np.unique((means[:, None] + deviations[:, None] * _STEPS).round(9))

    def wrong(square: float, own: Array) -> float:
        """The components' chances of error where |u|² is ``square``, added with the weights ``own``."""

        def odds(t: Any) -> Any:
            logs = heights - (np.subtract.outer(t, means) ** 2 + square) / (2 * variances)
            return np.logaddexp.reduce(logs[..., :count], -1) - np.logaddexp.reduce(logs[..., count:], -1)

        nodes = _with_turns(odds, grid)
        ahead = odds(nodes) > 0
        roots = [brentq(odds, nodes[i], nodes[i + 1], xtol=1e-11) for i in np.flatnonzero(np.diff(ahead))]
        cuts = np.array([-np.inf, *roots, np.inf])
        chosen = (-1) ** np.arange(len(cuts) - 1) * (1 if ahead[0] else -1)
        # Each class's errors are mostly in its own far tail, where the differences keep their digits.
        masses = np.abs(np.diff(ndtr(signs * np.subtract.outer(cuts, means) / deviations), axis=0))
        return float((masses * (chosen[:, None] != signs)).sum(0) @ own)

    def at_score(z: float, variance: float) -> float:
        square = variance * chdtri(setting.p - 1, ndtr(z)) if setting.p > 1 else 0.0
        return wrong(square, counted * (variances == variance)) * math.exp(-z * z / 2) / math.sqrt(2 * math.pi)

    found = [
        quad(at_score, -_REACH, _REACH, (variance,), full_output=True, epsabs=1e-14, epsrel=_TOLERANCE, limit=100)[:2]
        for variance in np.unique(variances[counted > 0])
    ]
    value, error = np.sum(found, axis=0).tolist()
    return Estimate(value=value, error=error + 1e-13, error_kind="estimate", method="quadrature")


def _with_turns(function: Callable[[Any], Any], nodes: Array) -> Array:
    """The nodes, and each turning point that comes near enough to zero to have two roots between the same nodes."""
    values = function(nodes)
    rises = np.diff(values) > 0
    turns = [
        minimize_scalar(lambda t, sign: sign * function(t), bounds=nodes[[i, i + 2]], args=(-1 if rises[i] else 1,)).x
        for i in np.flatnonzero(np.diff(rises) & (np.abs(values[1:-1]) < _NEAR))
    ]
    return np.union1d(nodes, turns)
