"""What a series misses because its formula has a step or kink that the estimate can reach.

A series is that of the branch on which the limit point lies. To bound the rest, every random argument is moved by up to
z times its radius, the m-th root of its m-th central moment. By Markov's inequality an argument moves further with a
chance of at most z^-m. That chance is weighed with the gap between the branches wherever the kink is crossed.
"""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.piecewise import with_steps
from asymptotics._algebra.tagged import sign_of
from asymptotics._codegen import compiled

_STEPS = np.concatenate([[0], np.geomspace(0.5, 1e6, 200)])
_BEYOND = 4.0
"""The gap is followed to this multiple of the distance at which the kink is first met."""


@dataclass(frozen=True)
class Spread:
    """How far a random argument x strays from ``centre``: E (x - centre)^power = radius^power."""

    centre: float
    radius: float
    power: int = 8


@dataclass(frozen=True)
class Branch:
    """One kink.

    The series is that of the formula ``expanded``, but where ``test`` is negative the formula is ``beyond``.
    """

    test: sp.Expr
    expanded: sp.Expr
    beyond: sp.Expr


def branches(formula: sp.Expr, at_limit: Callable[[sp.Expr], sp.Expr]) -> tuple[Branch, ...]:
    """List the kinks at which `with_steps` picks a side by the sign at the limit point, each with its other side."""
    limits: dict[sp.Expr, sp.Expr] = {}
    expanded = with_steps(formula, lambda x: limits.setdefault(x, at_limit(x)))

    def crossed(test: sp.Expr) -> sp.Expr:
        return with_steps(formula, lambda x: -limits[x] if x in (test, -test) and x in limits else at_limit(x))

    tests = [test for test in list(limits) if not test.is_positive and not test.is_negative]
    return tuple(Branch(test * sign_of(limits[test]), expanded, crossed(test)) for test in tests)


def missed(
    branch: Branch,
    spreads: Mapping[sp.Symbol, Spread],
    constants: Mapping[sp.Symbol, Any],
    degree: int,
    slack: float,
    averaged: Mapping[sp.Symbol, Any] | None = None,
) -> float:
    """A generous estimate of what the branch beyond the kink adds to a moment of the given ``degree``.

    The moment is taken about a point within ``slack`` of the formula's centre. The formula is ``averaged`` over any
    further variable, of which some typical values are given; the widest gap among them stands for the mean.
    """
    moving = [x for x in spreads if branch.test.has(x) and spreads[x].radius]
    if not all(np.isfinite(spreads[x].radius) for x in moving):
        return np.inf
    corners = np.array(list(itertools.product((0, -1, 1), repeat=len(moving))), dtype=float)
    at: dict[sp.Symbol, Any] = {x: float(value) for x, value in constants.items()}
    at |= {x: spread.centre for x, spread in spreads.items()} | dict(averaged or {})
    for x, side in zip(moving, corners.T, strict=True):
        moved = at[x] + spreads[x].radius * np.multiply.outer(_STEPS, side)[..., None]
        at[x] = np.where(moved > 0, moved, np.nan) if x.is_positive else moved
    shape = np.broadcast_shapes((len(_STEPS), len(corners), 1), *map(np.shape, at.values()))
    found = compiled.for_numpy(list(at), [branch.test, branch.expanded, branch.beyond])(*at.values())
    test, expanded, beyond = (np.broadcast_to(value, shape) for value in found)
    crossed = (test <= 0).any((1, 2))
    if not crossed.any():
        return 0.0
    # Past a kink such as that of sqrt(abs(x)) the expanded branch is not real, and its central value stands in.
    centre = np.nan_to_num(expanded[:1, :1])
    expanded = np.where(np.isfinite(expanded), expanded, -centre)
    with np.errstate(all="ignore"):
        gap, away = np.abs(beyond - expanded), np.abs(expanded - centre) + slack
        sizes = np.where((test <= 0) & np.isfinite(gap), (gap + away) ** degree - away**degree, 0).max((1, 2))
        chances = np.minimum(sum((_STEPS ** -spreads[x].power for x in moving), np.zeros(len(_STEPS))), 1)
    rises = np.diff(np.maximum.accumulate(sizes), prepend=0) * (_BEYOND * max(_STEPS[crossed][0], 1) >= _STEPS)
    return float(rises @ np.concatenate([[1], chances[:-1]]))
