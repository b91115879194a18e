"""Logistic regression by maximum likelihood."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.limit import score_limit
from numeric.fitters.linear import SEPARABLE, as_columns, at_priors, linear_rules
from numeric.fitters.logistic_newton import FITTED, SEPARATED, UNDECIDED, newton, newton_on_rows
from numeric.fitters.newton import NOT_CONVERGED
from numeric.fitters.row_blocks import row_blocks
from numeric.fitters.rules import LinearRules
from numeric.lanes import padded
from numeric.setting import Setting

COLLINEAR = "a column is constant or a combination of the others"

_SINGULAR = 3
_CAUSES = {SEPARABLE: SEPARATED, COLLINEAR: _SINGULAR, NOT_CONVERGED: UNDECIDED}
_DEPENDENT = 1e-10
# A point counts as on a hyperplane when its angle with it is below this, in whitened coordinates.
_ON_PLANE = 1e-10
_NEW_CONSTRAINTS = 500


class LogisticFitter(Fitter[LinearRules]):
    """A fit starts from the true rule, and a refit from its sample's."""

    data_cost = (1e-4, 5e-10)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        setting = self.setting
        if which is None:
            odds = np.log(float(setting.fraction / (1 - setting.fraction)))
            start = odds, setting.delta * np.eye(1, setting.p)[0]
            if setting.general:
                intercept, scale = score_limit(setting) if setting.spherical else (odds, 0.0)
                start = intercept, scale * np.eye(1, setting.p)[0]
        else:
            start = self.rules.intercept[which], self.rules.slope[which]
        return at_priors(fit_logistic(x, first, start=start), setting)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 1e-6 + n * (8e-9 + 1.5e-9 * setting.p + 2e-10 * setting.p * setting.p)


def fit_logistic(x: Array, first: Mask, *, start: tuple[ArrayLike, ArrayLike] | None = None) -> LinearRules:
    """Fit the log-odds of class 1 in each sample of a batch.

    There is no fit if a hyperplane has no point on its wrong side, even with some points on it (quasi-separation).
    Newton's method proves most samples separable or not; a linear programme decides the rest.

    Parameters
    ----------
    x
        Points, of shape (batch, n, p), with any scale and shift in each column.
    first
        Of shape (batch, n): which points belong to class 1.
    start
        An intercept and slope near the answer, for all samples or for each. It saves time and changes no outcome.
    """
    columns, first = as_columns(x, first)
    theta = np.zeros((len(columns), columns.shape[1] + 1))
    if start is not None:
        theta[:, 0], theta[:, 1:] = start
    status = newton(columns, first, theta)
    for i in np.flatnonzero(status == UNDECIDED):
        status[i] = _decide(columns[i].T, first[i], theta[i])
    theta[status != FITTED] = 0
    return linear_rules(columns, first, theta, {cause: status == code for cause, code in _CAUSES.items()})


def fit_logistic_rows(x: Array, rows: Indices, first: Mask, whitener: Array) -> LinearRules:
    """`fit_logistic` on the one sample ``x[rows]``, holding a single copy of it unless Newton's method cannot decide.

    The columns of ``x @ whitener`` should have a spread near 1.
    """
    n, origin = len(rows), x[rows[0]]
    z = padded(x.shape[1] + 1, n)
    z[0, :n] = np.where(first, 1.0, -1.0)
    for block in row_blocks(n):
        z[1:, :n][:, block] = ((x[rows[block]] - origin) @ whitener).T * z[0, :n][block]
    status, theta = newton_on_rows(z, n)
    del z
    if status == UNDECIDED:
        return fit_logistic(x[rows][None], first[None])
    theta *= status == FITTED
    slope = whitener @ theta[1:]
    failures = {cause: np.array([status == code]) for cause, code in _CAUSES.items()}
    along = linear_rules(
        (x @ slope)[rows][None, None], first[None], np.array([[theta[0] - slope @ origin, 1]]), failures
    )
    return replace(along, slope=slope[None])


def _decide(x: Array, first: Mask, theta: Array) -> int:
    """Settle one sample in coordinates that outliers and correlation do not spoil. A fit is written to ``theta``."""
    if not np.isfinite(x).all():
        raise InputError("The points must be finite; drop the rows with missing or infinite values.")
    n, p = x.shape
    centre = np.median(x, axis=0)
    x = x - centre
    if n <= p or not x.any(0).all():
        return _SINGULAR
    scale = np.array([np.median(np.abs(column[column != 0])) for column in x.T])
    x /= scale
    # Scaling a row changes neither the rank nor the separation.
    design = np.column_stack([np.ones(n), x])
    design *= (np.where(first, 1, -1) / np.abs(design).max(1))[:, None]
    root = np.linalg.qr(design, mode="r")
    if (np.abs(np.diag(root)) <= _DEPENDENT * np.linalg.norm(root, axis=0)).any():
        return _SINGULAR
    whitener = np.linalg.inv(root)
    if _separable(design @ whitener):
        return SEPARATED
    found = np.zeros((1, p + 1))
    if newton((whitener[1:, 1:].T @ x.T)[None], first[None], found, centred=True)[0] != FITTED:
        return UNDECIDED
    theta[1:] = whitener[1:, 1:] @ found[0, 1:] / scale
    theta[0] = found[0, 0] - theta[1:] @ centre
    return FITTED


def _separable(z: Array) -> bool:
    """Whether some θ ≠ 0 has Zθ ≥ 0, for Z of full rank.

    Maximise the sum of Zθ over Zθ ≥ 0 and the unit cube: the maximum is at zero, or else on the cube's surface. Only
    the constraints that earlier solutions broke are imposed, so the programme stays small for any n.
    """
    from scipy.optimize import linprog

    z = z / np.linalg.norm(z, axis=1)[:, None]
    gain, imposed = z.sum(0), np.zeros(len(z), dtype=bool)
    while True:
        # The factor puts the solver's own tolerance, 1e-7, below ours.
        rows = -1e4 * z[imposed]
        result = linprog(-gain, A_ub=rows, b_ub=np.zeros(len(rows)), bounds=(-1, 1))
        if not result.success or np.abs(result.x).max() < 0.5:
            return False
        margins = z @ result.x
        broken = np.flatnonzero((margins < -_ON_PLANE) & ~imposed)
        if not len(broken):
            return bool(margins.min() >= -_ON_PLANE)
        imposed[broken[np.argsort(margins[broken])[:_NEW_CONSTRAINTS]]] = True
