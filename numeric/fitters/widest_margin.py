"""Logistic regression where the likelihood has no single maximum: its limit as a ridge penalty vanishes.

The penalty is on the slopes of the standardised columns, and not on the intercept. Let zᵢ be (1, xᵢ), negated in
class 2. A row *overlaps* if it has a positive weight in some Σaᵢzᵢ = 0 with a ≥ 0, so that no direction can raise its
margin without lowering another's. The coefficients grow without bound along the θ of least slope that has zᵢ'θ = 0 for
the overlapping rows and zᵢ'θ ≥ 1 for the others. With no overlap, that is the widest-margin rule.

A point off the plane of θ has an infinite score. A point on it has the score of the ordinary fit to the overlapping
rows, with the least slope that gives that fit; with no overlap it is a tie, but for a shift to known priors.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from numeric.arrays import Array, Mask
from numeric.fitters.logistic import fit_logistic
from numeric.fitters.newton import NOT_CONVERGED
from numeric.fitters.ridge import NEGLIGIBLE, Standardiser, axes, diverging, sizes_of, standardiser
from numeric.fitters.rules import Rule, Score, failure

# The intercept's column is this large, which leaves it 1e-10 of a slope's penalty.
_UNPENALISED = 1e5
# A point this near the plane, on standardised columns, is on it.
_ON_PLANE = 1e-8


@dataclass(frozen=True, eq=False)
class LimitScore(Score):
    """A `Score` that is infinite off the plane through ``origin`` with the normal ``direction``, and linear on it.

    All is on ``standard`` columns. The direction is zero where no plane separates any rows.
    """

    standard: Standardiser
    origin: Array
    direction: Array
    height: float
    slope: Array

    @property
    def diverges(self) -> bool:
        return bool(self.direction.any())

    def __call__(self, x: Array) -> Array:
        centred = self.standard(x) - self.origin
        return diverging(centred @ self.direction, _ON_PLANE * sizes_of(centred), self.height + centred @ self.slope)

    def terms(self) -> tuple[float, Array]:
        """Where the coefficients are infinite, those of the signed distance from the plane, on standard columns."""
        height, slope = (0.0, self.direction) if self.diverges else (self.height, self.slope)
        return float(height + (self.standard(np.zeros_like(slope)) - self.origin) @ slope), slope * self.standard.scale


def logistic_limit(x: Array, first: Mask, *, log_odds: float | None) -> Rule | str:
    """The rule, or the reason that rounding hides it. The intercept is shifted to the ``log_odds``, if given."""
    standard = standardiser(x)
    z, own_odds = standard(x), math.log(first.sum() / (~first).sum())
    try:
        overlap, origin, direction = _separation(z, np.where(first, 1.0, -1.0))
    except RuntimeError:
        return NOT_CONVERGED
    intercept, slope = 0.0, np.zeros(x.shape[1])
    if overlap.any():
        inside, labels = z[overlap] - origin, first[overlap]
        span, lengths, _ = axes(inside)
        intercept = math.log(labels.sum() / (~labels).sum())
        if lengths.size:
            fit = fit_logistic((inside @ (span / lengths))[None], labels[None])
            if failure(fit.failures):
                return NOT_CONVERGED
            intercept, slope = fit.intercept[0], span @ (fit.slope[0] / lengths)
    odds = own_odds if log_odds is None else log_odds
    scores = LimitScore(standard, origin, direction, intercept + odds - own_odds, slope)
    if not overlap.all():
        return Rule(scores, math.inf, odds)
    w = z @ slope
    w -= np.where(first, w[first].mean(), w[~first].mean())
    return Rule(scores, math.sqrt(w @ w / max(len(w) - 2, 1)), odds)


def _separation(z: Array, sign: Array) -> tuple[Mask, Array, Array]:
    """The overlapping rows, a point on the plane that parts the others, and its unit normal, or zero if none are left.

    Each round either finds the plane or finds some overlapping rows. The plane must contain those, so the next round
    works in the directions at right angles to them, and there are at most p + 1 rounds.
    """
    overlap, rows = np.zeros(len(z), dtype=bool), np.insert(z, 0, _UNPENALISED, axis=1)
    weights, theta = _least_norm(rows * sign[:, None])
    if theta is not None:
        slope = theta[1:]
        middle = ((z @ slope)[sign > 0].min() + (z @ slope)[sign < 0].max()) / 2
        return overlap, middle * slope / (slope @ slope), slope / np.linalg.norm(slope)
    while theta is None:
        overlap[np.flatnonzero(~overlap)[weights > NEGLIGIBLE]] = True
        origin = z[overlap].mean(0)
        free = axes(z[overlap] - origin)[2]
        rows = (z - origin) @ free
        overlap |= np.linalg.norm(rows, axis=1) <= NEGLIGIBLE * sizes_of(z)
        if overlap.all():
            return overlap, origin, np.zeros(z.shape[1])
        weights, theta = _least_norm((rows * sign[:, None])[~overlap])
    return overlap, origin, free @ theta / np.linalg.norm(theta)


def _least_norm(rows: Array) -> tuple[Array, Array | None]:
    """The weights of the point of the rows' convex hull that is nearest zero, and the least θ with Zθ ≥ 1.

    There is no θ if that point is zero. Otherwise θ has the margin 1 at the rows that have weight, and is solved for
    from them, since forming the point itself would cancel most of its digits.
    """
    target = np.eye(rows.shape[1] + 1)[-1]
    weights, distance = nnls(np.vstack([rows.T, np.ones(len(rows))]), target, maxiter=30 * sum(rows.shape))
    if distance <= NEGLIGIBLE:
        return weights, None
    support = rows[weights > 0]
    return weights, np.linalg.lstsq(support, np.ones(len(support)))[0]
