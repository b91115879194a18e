"""The maximum of a likelihood by Newton's method, or the direction in which it has none.

Steps are measured by the decrement, score' information⁻¹ score, which is their squared length in standard errors. It
tends to zero near a maximum, and also where the likelihood levels off on the way to infinity, as under separation. The
two differ in the curvature, which settles at a maximum and otherwise keeps falling.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit, logit

from numeric.arrays import Array
from numeric.errors import ConvergenceError
from numeric.likelihood.rows import Rows, Slopes
from numeric.likelihood.starts import starts

_STARTS, _MOST_STARTS, _STEPS, _HALVINGS = 4, 8, 200, 50
_NEAR, _FLAT, _CLOSE = 0.5, 1e-3, 1e-6
"""Decrements: within a standard error of the end; all but level; so close that the log-likelihood shows no gain."""
_NO_CURVATURE = 1e-12
_LONGEST = 3.0
"""The longest step in the logarithm or log odds of a parameter that has a range."""
_STRIDE, _WIDEST = 0.3, 30.0
"""A step there, and a standard error, that together show a parameter on its way to an end."""


@dataclass(frozen=True)
class Climb:
    """Where a climb ended. ``near`` is its first point within a standard error of that, and ``step`` its last move,
    or all that it made once it was level.

    It ``is_level`` if it had all but stopped rising, and ``is_concave`` if a predictor is all there is, and every
    row is concave in it at the end, as in a generalised linear model. Other starts are then not tried.
    """

    point: Array
    value: float
    start: Array
    near: Array
    step: Array
    is_maximum: bool
    is_level: bool
    is_concave: bool


def maximum(rows: Rows) -> Climb:
    """The highest of the maxima that a few starts lead to or, if there is none, the highest climb."""
    found: list[Climb] = []
    usable = ((start, slopes) for start in starts(rows) if (slopes := rows.slopes(start)))
    for start, slopes in itertools.islice(usable, _MOST_STARTS):
        found.append(_climb(rows, start, slopes))
        if found[-1].is_concave or (len(found) >= _STARTS and any(own.is_maximum for own in found)):
            break
    if not found:
        raise ConvergenceError(
            "No starting values were found that give every row a finite likelihood; "
            "rescale the data, or add an intercept to the design."
        )
    return max(found, key=lambda own: (own.is_maximum, own.value))


def undetermined(rows: Rows, climb: Climb) -> list[int]:
    """The parameters in a direction with no curvature at either end of a climb. Separation has some at the start."""
    ends = (found.information for point in (climb.start, climb.point) if (found := rows.slopes(point)))
    shares = []
    for information in ends:
        values, vectors, _ = _spectrum(information)
        shares.append((vectors[:, np.abs(values) < _NO_CURVATURE] ** 2).sum(axis=1))
    return np.flatnonzero(np.min(shares, axis=0) > 1e-6).tolist()


def _spectrum(information: Array) -> tuple[Array, Array, Array]:
    """The eigenvalues and eigenvectors of the information on a scale that is free of units, and that scale."""
    scale = np.sqrt(np.abs(np.diag(information)))
    scale[scale == 0] = 1
    return *np.linalg.eigh(information / scale / scale[:, None]), scale


class _Free:
    """Coordinates in which no step leaves a range: the logarithm of the distance from one end, or the log odds."""

    def __init__(self, rows: Rows) -> None:
        common = rows.model.ranges[rows.basis is not None :]
        self.ends = {j: ends for j, ends in enumerate(common, rows.width) if any(map(math.isfinite, ends))}

    def pulled(self, point: Array, score: Array, information: Array) -> tuple[Array, Array]:
        if not self.ends:
            return score, information
        first, second = np.ones(len(point)), np.zeros(len(point))
        for j, (lower, upper) in self.ends.items():
            if np.isfinite(width := upper - lower):
                first[j] = (point[j] - lower) * (upper - point[j]) / width
                second[j] = first[j] * (lower + upper - 2 * point[j]) / width
            else:
                first[j] = second[j] = point[j] - min(lower, upper, key=abs)
        return score * first, information * first * first[:, None] - np.diag(score * second)

    def escaping(self, step: Array, root: Array) -> Array | None:
        """The part of a step that still strides towards the end of a range, on a slope that is all but level.

        The climb must stop there, since further out rounding would make peaks of its own.
        """
        places = [j for j in self.ends if abs(step[j]) > _STRIDE]
        if not places or lapack.dpotri(root)[0].diagonal()[places].max() < _WIDEST**2:
            return None
        return step

    def moved(self, point: Array, step: Array) -> Array:
        found = point + step
        for j, (lower, upper) in self.ends.items():
            if np.isfinite(width := upper - lower):
                found[j] = lower + width * expit(logit((point[j] - lower) / width) + step[j])
            else:
                end = min(lower, upper, key=abs)
                found[j] = end + (point[j] - end) * np.exp(step[j])
        return found


def _ascent(score: Array, information: Array) -> tuple[Array, Any]:
    """Newton's step with each curvature taken as downward, and the information's Cholesky factor if they all were."""
    root, step, failed = lapack.dposv(information, score)
    if not failed:
        return step, root
    values, vectors, scale = _spectrum(information)
    return vectors @ ((score / scale) @ vectors / np.maximum(np.abs(values), 1e-15)) / scale, None


def _has_settled(root: Array, change: Array) -> bool:
    """Whether the information has changed by less than two per cent in every direction."""
    relative = lapack.dpotrs(root, change)[0]
    return bool(np.vdot(relative, relative.T) < 0.02**2)


def _climb(rows: Rows, start: Array, now: Slopes) -> Climb:
    free, point, near, step = _Free(rows), start, None, np.zeros(len(start))
    last, earlier, is_maximum = math.inf, now.information, False
    level = max(1e-10, 1e-13 * len(rows.y))
    for _ in range(_STEPS):
        score, information = free.pulled(point, now.score, now.information)
        ahead, root = _ascent(score, information)
        gain = decrement = float(score @ ahead)
        near = point if near is None and decrement < _NEAR else near
        is_close = last < math.inf and decrement < (_CLOSE if last < _CLOSE else _CLOSE / 100)
        if is_maximum := is_close and root is not None and _has_settled(root, information - earlier):
            point = free.moved(point, ahead)
            break
        if decrement < _FLAT and root is not None and (away := free.escaping(ahead, root)) is not None:
            step, last = away, decrement
            break
        if max(last, decrement) < level:
            break
        if (longest := max([0, *(abs(ahead[j]) for j in free.ends)])) > _LONGEST:
            ahead, gain = ahead * _LONGEST / longest, gain * _LONGEST / longest
        if (found := _search(rows, free, point, now.value, ahead, gain)) is None:
            step = step if step.any() else ahead
            break
        step = step + found[0] if max(last, decrement) < _FLAT else found[0]
        (_, point, now), last, earlier = found, decrement, information
    is_concave = rows.basis is not None and len(now.rows) == 1 and bool(np.maximum.reduce(now.rows[0], None) < 1e-12)
    return Climb(point, now.value, start, point if near is None else near, step, is_maximum, last < _FLAT, is_concave)


def _search(
    rows: Rows, free: _Free, point: Array, value: float, step: Array, gain: float
) -> tuple[Array, Array, Slopes] | None:
    """A multiple of the step that raises the log-likelihood, the point that it leads to, and the slopes there."""
    for halved in range(_HALVINGS):
        end, wanted = free.moved(point, step), value + 1e-4 * gain if halved or gain > _CLOSE else -math.inf
        if (not halved or rows.value(end) >= wanted) and (found := rows.slopes(end)) and found.value >= wanted:
            break
        step, gain = step / 2, gain / 2
    else:
        return None
    # Far up the side of an exponential, a whole step moves the exponent by only one.
    while gain > 10 * len(rows.y) and (further := rows.slopes(beyond := free.moved(point, 2 * step))):
        if further.value <= found.value + len(rows.y):
            break
        step, end, found = 2 * step, beyond, further
    return step, end, found
