"""Solving the estimating equations of many samples at once, by safeguarded Newton steps from a start near the root."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array, Indices, Mask

AT_EDGE = "the fit ran to an end of the parameters' range"
NOT_CONVERGED = "the fit did not converge"

_EVALUATIONS = 500
_LAST_STEP = 1e-8
_LAST_RESIDUAL = 1e-4
_SURE_STEP = 1e-4
_SHORTEST = 1e-9
_FLAT = 1e-13
_FAR = 100.0
_LEVEL = 1e-11


@dataclass(frozen=True, kw_only=True, eq=False)
class Start:
    """The values to start from, their open ranges, and the units in which steps and residuals are measured.

    ``jacobian`` is the equations' mean derivative, and ``whitening`` gives one observation's equations unit covariance.
    The last ``followers`` of the unknowns are found from the others, and a likelihood does not depend on them.
    """

    values: Array
    lower: Array
    upper: Array
    jacobian: Array
    whitening: Array
    followers: int = 0

    @property
    def room(self) -> Array:
        """The distance from each value to the nearer end of its range."""
        return np.minimum(self.values - self.lower, self.upper - self.values)

    @property
    def axes(self) -> Array:
        """A square root of the covariance that n times the estimate's tends to."""
        return np.asarray(-np.linalg.inv(self.whitening @ self.jacobian))

    def distance(self, rows: Array) -> Array:
        """How far each row is from those values, in standard deviations for one observation."""
        return np.asarray(np.abs((rows - self.values) @ (self.whitening @ self.jacobian).T).max(1))


def solve(
    averages: Callable[[Indices, Array], Array],
    count: int,
    start: Start,
    *,
    is_gradient: bool = False,
    may_level: bool = False,
) -> tuple[Array, dict[str, Mask]]:
    """The roots, one a row, and the samples without one, by cause.

    ``averages(samples, values)`` has a row for each sample: the k equations' means, their k² derivatives, and for a
    likelihood the mean log-density. A step is halved until it is in range and raises the likelihood, or else shrinks
    the residual. Where a likelihood is not concave the step is Fisher's scoring step, so only a maximum is accepted.
    The last step is a Newton step below 1e-8 of a standard deviation plus the distance travelled, which leaves an
    error of about its square.

    With ``is_gradient``, the equations are the gradient of a function that is not given. It is climbed like a
    likelihood, with the gain of a step taken from the slopes at its two ends.

    ``may_level`` is for a likelihood that can rise for ever towards a bound, as on a separable sample. A fit at which
    it is level and has lost its curvature has then run to an end, and is stopped before rounding can make it a root.
    So has one that fails after its equations overflowed.
    """
    k, axes = len(start.values), start.axes
    roots = np.tile(start.values, (count, 1))
    steps, lengths, merits = np.zeros((count, k)), np.ones(count), np.full(count, -np.inf)
    solved, blocked = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
    active, gradients = np.arange(count), np.zeros((count, k))
    for _ in range(_EVALUATIONS):
        moves = lengths[active, None] * steps[active]
        trial = roots[active] + moves @ axes.T
        inside = ((start.lower < trial) & (trial < start.upper)).all(1)
        blocked[active] |= ~inside
        rows = averages(active, np.where(np.expand_dims(inside, 1), trial, start.values))
        residuals = rows[:, :k] @ start.whitening.T
        is_likelihood = rows.shape[1] > k + k * k
        merit = rows[:, -1] if is_likelihood else -(residuals**2).sum(1)
        reach = 1 + start.distance(roots[active])
        gains = ((gradients[active] + residuals) * moves).sum(1) > 0 if is_gradient else merit > merits[active]
        # Rounding hides the gain of a very short step.
        better = gains | (np.abs(steps[active, : k - start.followers]).max(1) < _SURE_STEP * reach)
        taken = inside & np.isfinite(rows).all(1) & better
        lengths[active[~taken]] /= 2
        moved, residuals = active[taken], residuals[taken]
        slopes = -start.whitening @ rows[taken, k : k + k * k].reshape(-1, k, k) @ axes
        usable = np.linalg.slogdet(slopes).sign != 0
        if is_gradient:
            gradients[moved] = residuals
            usable &= np.linalg.eigvalsh(slopes)[:, 0] > 0
        if is_likelihood:
            for size in range(1, k + 1):
                usable &= np.linalg.det(slopes[:, :size, :size]) > 0
        slopes[~usable] = np.eye(k)
        step = np.linalg.solve(slopes, residuals[:, :, None])[:, :, 0]
        longest, largest = np.abs(step).max(1), np.abs(residuals).max(1)
        flat = _FLAT * longest > largest
        usable[flat], step[flat], longest[flat] = False, residuals[flat], largest[flat]
        roots[moved], merits[moved], steps[moved], lengths[moved] = trial[taken], merit[taken], step, 1.0
        solved[moved] = usable & (longest < _LAST_STEP * reach[taken]) & (largest < _LAST_RESIDUAL)
        if not is_likelihood:  # The equations are flat and all but met, as when their root is at infinity.
            lengths[moved[~usable & (longest < _SURE_STEP)]] = 0
        if may_level:
            blocked[active] |= ~np.isfinite(rows).all(1)
            lost = largest < _LEVEL
            lost[lost] = ~usable[lost] | (np.linalg.svd(slopes[lost], compute_uv=False)[:, -1] < 100 * _LEVEL)
            solved[moved[lost]], blocked[moved[lost]], lengths[moved[lost]] = False, True, 0
        active = active[~solved[active] & (lengths[active] > _SHORTEST)]
        if not len(active):
            break
    roots[solved] += steps[solved] @ axes.T
    edge = blocked | (start.distance(roots) > _FAR)
    return roots, {AT_EDGE: ~solved & edge, NOT_CONVERGED: ~solved & ~edge}
