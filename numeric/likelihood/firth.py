"""The root of the adjusted score: the score less the information times the first-order bias (Firth, 1993).

The scoring step for it is information⁻¹ score - bias. That converges only linearly, so the last few steps are combined
by Anderson's method. Progress is judged by a step's length in standard errors, which grows on the way to infinity.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from numeric.arrays import Array
from numeric.likelihood.rows import Bias, Rows

_ATTEMPTS, _PLAIN, _STEPS, _PATIENCE, _HALVINGS, _REMEMBERED = 4, 50, 100, 10, 20, 6
_MOST_FAILURES, _LONG_SUM = 50, 10
"""Points outside the ranges or without information, and how many of those a sum counts for that did not settle."""
_MOST_PRESSING = 5
"""Points in a row whose whole step would leave the ranges. Each is several times nearer to an end than the last."""
_SETTLED, _ENOUGH = 1e-7, 1e-6
"""In standard errors: where the search stops, and what is accepted if rounding keeps it from that."""


class _State(NamedTuple):
    point: Array
    found: Bias
    step: Array
    length: float


_At = Callable[[Array], _State | None]


def adjusted_root(rows: Rows, start: Array) -> tuple[Array, Bias] | None:
    """The root, with the information there; None if it is not found.

    Anderson's method is drawn to places where the step is short and yet not zero. Short plain steps pass through those,
    so each new attempt starts further along their path.
    """
    rows, failures, pressing = rows.near(start), 0, 0

    def at(point: Array) -> _State | None:
        nonlocal failures, pressing
        if failures > _MOST_FAILURES or pressing > _MOST_PRESSING or (found := rows.bias(point)) is None:
            failures += _LONG_SUM if rows.model.within and rows.is_inside(rows.local(point)) else 1
            return None
        whitened = found.root @ (step := found.covariance @ rows.score(point) - found.bias)
        pressing = 0 if rows.is_inside(rows.local(point + step)) else pressing + 1
        return _State(point, found, step, length) if math.isfinite(length := math.sqrt(whitened @ whitened)) else None

    now = at(start)
    for _ in range(_ATTEMPTS):
        if now is None:
            break
        if (end := _accelerated(at, now)).length < _ENOUGH:
            # Steps also shrink on the way to the end of a range, where the standard errors vanish.
            return (end.point + end.step, end.found) if rows.is_inside(rows.local(end.point + 100 * end.step)) else None
        for _ in range(_PLAIN):
            now = now and _damped(at, now, 0.5)
    return None


def _accelerated(at: _At, now: _State) -> _State:
    earlier: list[_State] = []
    shortest = now.length, 0
    for count in range(_STEPS):
        shortest = min(shortest, (now.length, count))
        if now.length < _SETTLED or count > shortest[1] + _PATIENCE:
            break
        after = at(_combined(now, earlier)) if earlier else None
        if after is None or after.length >= now.length:
            if now.length < _ENOUGH or (after := _damped(at, now, 1.0)) is None:
                break
            earlier = []
        earlier, now = [*earlier, now][-min(_REMEMBERED, len(now.point)) :], after
    return now


def _combined(now: _State, earlier: list[_State]) -> Array:
    """Where the step would vanish, if it were linear in the point."""
    moves = (np.array([own.point for own in earlier]) - now.point).T
    changes = (np.array([own.step for own in earlier]) - now.step).T
    shares = lapack.dgelss(now.found.root @ changes, now.found.root @ now.step, cond=1e-8)[1][: len(earlier)]
    return np.asarray(now.point + now.step - (moves + changes) @ shares)


def _damped(at: _At, now: _State, share: float) -> _State | None:
    """A share of the scoring step, of at most three standard errors, that does not overshoot by much."""
    share *= 3 / max(now.length, 3)
    for _ in range(_HALVINGS):
        after = at(now.point + share * now.step)
        if after and after.length < now.length:
            return after
        if after and after.length < 2 * now.length and (now.found.root @ after.step) @ (now.found.root @ now.step) > 0:
            return after
        share /= 2
    return None
