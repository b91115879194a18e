"""The general fitter of a linear rule that minimises the sample mean of a loss in the margin."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.errors import ConvergenceError
from numeric.fitters.equations import CAUSES, NewtonFitter, fit_equations
from numeric.fitters.fitter import Which
from numeric.fitters.kernels import accumulate, clear, combination, solve_definite
from numeric.fitters.limit import score_limit
from numeric.fitters.linear import as_columns, at_priors, linear_rules
from numeric.fitters.rules import LinearRules
from numeric.jit import kernel
from numeric.lanes import LANES, padded, store
from numeric.setting import Setting

_PLAIN_STEPS = 14
_LAST_MOVE = 3e-5
"""Of the margins, relative to their size. Newton's next step would be about its square."""
_LEAST_PIVOT = 1e-9
_GOING, _FITTED, _ASTRAY = 0, 1, 2
# A table of the loss's derivatives has this many cells, and pays for itself from this many points.
_CELLS, _MANY_POINTS = 4096, 2**14

Slopes = Callable[[Array], Sequence[Any]]
"""The first and second derivatives of a loss at an array of margins."""


class LossFitter(NewtonFitter):
    """Plain Newton steps from the limiting rule settle most samples. The rest get the safeguarded solver."""

    data_cost = (3e-4, 1e-9)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        setting, equations = self.setting, self.setting.equations
        assert equations
        assert equations.loss
        columns, first = as_columns(x, first)
        theta = np.zeros((len(columns), setting.p + 1))
        if which is not None:
            theta[:, 0], theta[:, 1:] = self.rules.intercept[which], self.rules.slope[which]
        elif setting.delta and setting.spherical:
            with contextlib.suppress(ConvergenceError):
                theta[:, :2] = score_limit(setting)
        failures = {}
        if first.size >= _MANY_POINTS:
            theta = _by_table(equations.loss.slopes, columns, first, theta)
        if (rest := _unsettled(equations.loss.slopes, columns, first, theta)).size:
            safe = fit_equations(equations, x[rest], first[rest])
            theta[rest, 0], theta[rest, 1:] = safe.intercept, safe.slope
            failures = {cause: np.isin(np.arange(len(x)), rest[failed]) for cause, failed in safe.failures.items()}
        fine = dict.fromkeys(CAUSES, np.zeros(len(x), dtype=bool))
        return at_priors(linear_rules(columns, first, theta, fine | failures), setting)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 3e-6 + n * (1e-7 + 8e-9 * setting.p + 8e-10 * setting.p * setting.p)


def _by_table(derivatives: Slopes, columns: Array, first: Mask, start: Array) -> Array:
    """Better starts: the minima under an interpolated loss, which is much quicker to evaluate than most formulas.

    One step under the true loss then usually settles a sample. A poor table costs time, and no accuracy. Its nodes are
    evenly spaced in w/(s + |w|), where s is the usual size of a margin.
    """
    scale = 2 * float(np.sqrt(np.mean((start[0, 0] + start[0, 1:] @ columns[0]) ** 2)))
    if not scale:
        return start
    nodes = np.linspace(-1, 1, _CELLS + 3)[1:-1]
    nodes *= scale / (1 - np.abs(nodes))
    with np.errstate(all="ignore"):
        table = np.column_stack(np.broadcast_arrays(*derivatives(nodes), nodes)[:2]).astype(float)

    def interpolated(margins: Array) -> list[Array]:
        found = np.empty((2, margins.size))
        _interpolate(table, scale, margins.ravel(), found)
        return list(found.reshape(2, *margins.shape))

    theta = start.copy()
    astray = _unsettled(interpolated, columns, first, theta)
    theta[astray] = start[astray]
    return theta


@kernel
def _interpolate(table: Array, scale: float, margins: Array, found: Array) -> None:
    """Fill in both derivatives along straight lines between the nodes. A margin beyond them takes the nearest."""
    for i in range(len(margins)):
        place = (_CELLS / 2 + 1) * margins[i] / (scale + abs(margins[i])) + _CELLS / 2
        found[0, i] = min(place, _CELLS - 1e-9) if place > 0 else 0.0
    for i in range(len(margins)):
        cell = np.uint32(found[0, i])
        part = found[0, i] - cell
        for k in range(2):
            found[k, i] = table[cell, k] + part * (table[cell + np.uint32(1), k] - table[cell, k])


def _unsettled(derivatives: Slopes, columns: Array, first: Mask, theta: Array) -> Indices:
    """Move each row of ``theta`` to its sample's minimum, and give the samples for which plain steps reach none."""
    sign = np.where(first, 1.0, -1.0)
    margins = sign * (theta[:, :1] + (theta[:, None, 1:] @ columns)[:, 0])
    status, active = np.full(len(theta), _GOING), np.arange(len(theta))
    q, n = theta.shape[1], first.shape[1]
    scratch = padded(q, n), padded(2, n), np.empty((q + 1, q)), np.empty(q)
    for _ in range(_PLAIN_STEPS):
        slopes, curvatures = (
            np.require(np.broadcast_to(x, margins.shape), float, ["C", "W"]) for x in derivatives(margins)
        )
        going = _step(columns, sign, active, slopes, curvatures, theta, margins, status, scratch)
        if not going:
            break
        active, margins = active[status[active] == _GOING], margins[:going]
    return np.flatnonzero(status != _FITTED)


@kernel
def _step(
    columns: Array,
    sign: Array,
    active: Indices,
    slopes: Array,
    curvatures: Array,
    theta: Array,
    margins: Array,
    status: Any,
    scratch: tuple[Array, Array, Array, Array],
) -> int:
    """One Newton step for each active sample. The margins of those that go on are packed first, and counted."""
    (z, terms, system, step), n, going = scratch, sign.shape[1], 0
    for row in range(len(active)):
        sample = active[row]
        for i in range(n):
            z[0, i] = 1.0
            terms[0, i], terms[1, i] = -slopes[row, i] * sign[sample, i], curvatures[row, i]
        for j in range(1, len(z)):
            for i in range(n):
                z[j, i] = columns[sample, j - 1, i]
        clear(system)
        accumulate(z, 0, n, terms, system)
        if not solve_definite(system, step, _LEAST_PIVOT):
            status[sample] = _ASTRAY
            continue
        for j in range(len(z)):
            theta[sample, j] += step[j]
        for i in range(0, n, LANES):
            store(terms, (0, i), combination(z, step, i))
        change = size = 0.0
        for i in range(n):
            moved = margins[row, i] + sign[sample, i] * terms[0, i]
            change += terms[0, i] * terms[0, i]
            size += moved * moved
            terms[1, i] = moved
        for i in range(n, terms.shape[1]):  # A step that overflowed leaves NaN in the padding.
            terms[0, i] = 0.0
        if change <= _LAST_MOVE * _LAST_MOVE * size < np.inf:
            status[sample] = _FITTED
        else:
            for i in range(n):
                margins[going, i] = terms[1, i]
            going += 1
    return going
