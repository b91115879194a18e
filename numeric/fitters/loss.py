"""The general fitter of a linear rule that minimises the sample mean of a loss in the margin."""

import contextlib
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.errors import ConvergenceError
from numeric.fitters.equations import CAUSES, NewtonFitter, fit_equations
from numeric.fitters.fitter import Which
from numeric.fitters.limit import score_limit
from numeric.fitters.linear import as_columns, at_priors, linear_rules
from numeric.fitters.rules import LinearRules
from numeric.jit import jit
from numeric.setting import Loss, Setting

_PLAIN_STEPS = 14
_LAST_MOVE = 3e-5
"""Of the margins, relative to their size. Newton's next step would be about its square."""
_LEAST_PIVOT = 1e-9
_GOING, _FITTED, _ASTRAY = 0, 1, 2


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
        if (rest := _unsettled(equations.loss, columns, first, theta)).size:
            safe = fit_equations(equations, x[rest], first[rest])
            theta[rest, 0], theta[rest, 1:] = safe.intercept, safe.slope
            failures = {cause: np.isin(np.arange(len(x)), rest[failed]) for cause, failed in safe.failures.items()}
        fine = dict.fromkeys(CAUSES, np.zeros(len(x), dtype=bool))
        return at_priors(linear_rules(columns, first, theta, fine | failures), setting)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 3e-6 + n * (1e-7 + 8e-9 * setting.p + 8e-10 * setting.p * setting.p)


def _unsettled(loss: Loss, columns: Array, first: Mask, theta: Array) -> Indices:
    """Move each row of ``theta`` to its sample's minimum, and give the samples for which plain steps reach none."""
    sign = np.where(first, 1.0, -1.0)
    margins = sign * (theta[:, :1] + (theta[:, None, 1:] @ columns)[:, 0])
    status, active = np.full(len(theta), _GOING), np.arange(len(theta))
    for _ in range(_PLAIN_STEPS):
        slopes, curvatures = (
            np.require(np.broadcast_to(x, margins.shape), float, ["C", "W"]) for x in loss.slopes(margins)
        )
        going = _step(columns, sign, active, slopes, curvatures, theta, margins, status)
        if not going:
            break
        active, margins = active[status[active] == _GOING], margins[:going]
    return np.flatnonzero(status != _FITTED)


@jit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")
def _step(
    columns: Array,
    sign: Array,
    active: Indices,
    slopes: Array,
    curvatures: Array,
    theta: Array,
    margins: Array,
    status: Any,
) -> int:
    """One Newton step for each active sample. The margins of those that go on are packed first, and counted."""
    q, n, going = theta.shape[1], sign.shape[1], 0
    design, weighted, moves = np.ones((q, n)), np.empty(n), np.empty(n)
    system = np.empty((q, q + 1))
    for row, sample in enumerate(active):
        for j in range(1, q):
            for i in range(n):
                design[j, i] = columns[sample, j - 1, i]
        for j in range(q):
            total = 0.0
            for i in range(n):
                weighted[i] = curvatures[row, i] * design[j, i]
                total -= slopes[row, i] * sign[sample, i] * design[j, i]
            system[j, q] = total
            for k in range(j, q):
                total = 0.0
                for i in range(n):
                    total += weighted[i] * design[k, i]
                system[j, k] = total
        if not _solved(system):
            status[sample] = _ASTRAY
            continue
        moves[:] = 0.0
        for j in range(q):
            step = system[j, q]
            theta[sample, j] += step
            for i in range(n):
                moves[i] += step * design[j, i]
        change = size = 0.0
        for i in range(n):
            weighted[i] = margins[row, i] + sign[sample, i] * moves[i]
            change += moves[i] ** 2
            size += weighted[i] ** 2
        if change <= _LAST_MOVE**2 * size < np.inf:
            status[sample] = _FITTED
        else:
            for i in range(n):
                margins[going, i] = weighted[i]
            going += 1
    return going


@jit(nogil=True, error_model="numpy")
def _solved(system: Array) -> bool:
    """Solve in place for the last column, from the upper triangle. False unless it is clearly positive definite."""
    q = len(system)
    for j in range(q):
        diagonal = system[j, j]
        for k in range(j):
            factor = system[k, j] / system[k, k]
            for m in range(j, q + 1):
                system[j, m] -= factor * system[k, m]
        if not system[j, j] > _LEAST_PIVOT * abs(diagonal):
            return False
    for j in range(q - 1, -1, -1):
        for k in range(j + 1, q):
            system[j, q] -= system[j, k] * system[k, q]
        system[j, q] /= system[j, j]
    return True
