"""The default fitter of a linear rule: Newton's method on its estimating equations."""

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.limit import least_risk
from numeric.fitters.linear import SEPARABLE, as_columns, at_priors, linear_rules
from numeric.fitters.newton import NOT_CONVERGED, Start, solve
from numeric.fitters.normal import SINGULAR, fit_normal
from numeric.fitters.rules import LinearRules, first_causes
from numeric.setting import RuleEquations, Setting

# A start far from the root can fail where some points lie far out. Each further try has this share of its slope.
_TRIES = (1.0, 0.01)
_USUAL_DELTA = 1.7
CAUSES = (SINGULAR, SEPARABLE, NOT_CONVERGED)


class NewtonFitter(Fitter[LinearRules]):
    """The rule that the setting's ``equations`` define."""

    data_cost = (2e-3, 1e-9)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        assert self.setting.equations
        return at_priors(fit_equations(self.setting.equations, x, first), self.setting)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 3e-5 + n * (2.5e-7 + 5e-8 * setting.p + 1e-9 * setting.p * setting.p)


def fit_equations(equations: RuleEquations, x: Array, first: Mask) -> LinearRules:
    """Solve the equations of each sample, from the linear discriminant, on the scale of the rule's own score.

    The root is sought on whitened columns, so their units do not matter. A sample fails if its pooled covariance is
    singular or no root is reached. The classes are then called separable if the last trial separates them.
    """
    normal, (batch, n, p) = fit_normal(x, first), x.shape
    centre, whitener = x.mean(1, keepdims=True), normal.whitener * np.sqrt(n - 2)
    z = np.concatenate([np.ones((batch, 1, n)), whitener.mT @ (x - centre).mT], axis=1)
    roots, pending, separable = np.zeros((batch, p + 1)), ~normal.failures[SINGULAR], np.zeros(batch, dtype=bool)
    unit = least_risk(equations.loss, _USUAL_DELTA, 0.5)[1] / _USUAL_DELTA if equations.loss else 1.0
    for part in _TRIES:
        if not (left := np.flatnonzero(pending & ~separable)).size:
            break
        odds, share, slope = normal.log_odds[left], first[left].mean(1), part * np.sqrt(n - 2) * normal.gap[left, 0]
        with np.errstate(all="ignore"):
            distance = np.linalg.norm(slope, axis=1)
            scalars = np.broadcast_arrays(share, *equations.limits(distance, share))[1:]
            start = np.column_stack([odds + part * (share - 0.5) * normal.distance[left] ** 2, slope, *scalars])
            roots[left], pending[left] = _solved(equations, z[left], first[left], unit * start)
            separable[left] = pending[left] & (((roots[left, None] @ z[left])[:, 0] > 0) == first[left]).all(1)
    roots[pending] = 0
    slopes = whitener @ roots[:, 1:, None]
    theta = np.column_stack([roots[:, 0] - (centre @ slopes)[:, 0, 0], slopes[..., 0]])
    failures = first_causes([normal.failures, {SEPARABLE: separable, NOT_CONVERGED: pending}])
    return linear_rules(*as_columns(x, first), theta, failures)


def _solved(equations: RuleEquations, z: Array, first: Mask, start: Array) -> tuple[Array, Mask]:
    """The coefficients of z, which has shape (batch, p + 1, n), and the samples at which they are not a root.

    The solver sees each sample's move from its own start, and its equations times the inverse of their derivative
    there. All samples then look alike to it, however the equations are scaled. With no further scalars the equations
    are the gradient of a loss, and only a minimum is wanted. They are then divided by one number, which keeps them so.
    """
    (batch, q, n), k, labels = z.shape, start.shape[1], first.astype(float)

    def system(samples: Indices, values: Array) -> tuple[Array, Array]:
        """The means of the equations, as a column, and their derivatives."""
        own = z if len(samples) == batch else z[samples]
        w, factors = (values[:, None, :q] @ own)[:, 0], [own] + [own[:, :1]] * (k - q)
        found = equations.rows(w, labels[samples], *values.T[q:, :, None])
        rows = (np.broadcast_to(row, w.shape)[:, None] for row in found)
        sums = np.concatenate([factor @ next(rows).mT for factor in factors], axis=1)
        return sums / n, np.block([[(a * next(rows)) @ b.mT for b in factors] for a in factors]) / n

    everyone = np.arange(batch)
    at_start = system(everyone, start)
    jacobian = at_start[1][:, :1, :1] * np.eye(k) if k == q else at_start[1]
    jacobian = -np.abs(jacobian) if equations.loss else jacobian  # A loss need not be convex at the start.
    regular = np.isfinite(np.linalg.slogdet(jacobian).logabsdet)
    scale = -np.linalg.inv(np.where(regular[:, None, None], jacobian, np.eye(k)))

    def averages(samples: Indices, moves: Array) -> Array:
        parts = system(samples, start[samples] + moves) if moves.any() else (part[samples] for part in at_start)
        return np.hstack([(scale[samples] @ part).reshape(len(samples), -1) for part in parts])

    far = np.full(k, np.inf)
    units = Start(values=np.zeros(k), lower=-far, upper=far, jacobian=-np.eye(k), whitening=np.eye(k))
    moves, failures = solve(averages, batch, units, is_gradient=k == q)
    return (start + moves)[:, :q], np.logical_or.reduce(list(failures.values()))
