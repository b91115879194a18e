"""The quadratic discriminant rule, and its refits with one point left out."""

from dataclasses import dataclass, field

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Needs, Updates, Which
from numeric.fitters.ridge import quadratic_limit
from numeric.fitters.row_blocks import row_blocks, triangular_factor
from numeric.fitters.rules import Rule, Score, Scored

SINGULAR = "a class's covariance is singular"
# A column, or a point, counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-10


@dataclass(frozen=True, kw_only=True)
class QuadraticRule:
    """Rules that compare two normal densities. Leading axes are those of the batch, and the next is the class.

    ``roots`` are the lower Cholesky factors of the covariances, and ``log_odds`` the log prior odds of class 1.
    """

    means: Array
    roots: Array
    log_odds: Array
    failures: dict[str, Mask] = field(default_factory=dict)

    @property
    def distance(self) -> Array:
        """The rule has no D."""
        return np.ones(np.shape(self.log_odds))

    def scores(self, x: Array) -> Array:
        """The fitted log-odds of class 1 at points of shape (..., m, p)."""
        squared = self.squared_distances(x)
        return np.asarray((squared[..., 1, :] - squared[..., 0, :]) / 2 + self.offset()[..., None])

    def squared_distances(self, x: Array) -> Array:
        """The squared Mahalanobis distances of the points from each class, of shape (..., 2, m)."""
        whitener, parts = np.linalg.inv(self.roots).mT, []
        for rows in row_blocks(x.shape[-2]):
            whitened = (x[..., None, rows, :] - self.means[..., None, :]) @ whitener
            parts.append(np.einsum("...j,...j->...", whitened, whitened))
        return np.concatenate(parts, axis=-1)

    def offset(self) -> Array:
        """The log-odds of class 1 at a point that is equally distant from both classes."""
        logs = np.log(np.diagonal(self.roots, axis1=-2, axis2=-1))
        return np.asarray(self.log_odds + (logs[..., 1, :] - logs[..., 0, :]).sum(-1))

    def single(self) -> Score:
        """The score of the only rule of a batch of one."""
        return QuadraticScore(QuadraticRule(means=self.means[0], roots=self.roots[0], log_odds=self.log_odds[0]))


@dataclass(frozen=True)
class QuadraticScore(Score):
    """The `Score` of a rule that has no axis for the batch."""

    rule: QuadraticRule

    def __call__(self, x: Array) -> Array:
        return self.rule.scores(x)

    def terms(self) -> tuple[float, Array, Array]:
        """A class of mean m and precision P has the squared distance m'Pm - 2m'Px + x'Px."""
        whiteners = np.linalg.inv(self.rule.roots)
        (one, two), (m1, m2) = whiteners.mT @ whiteners, self.rule.means
        return float(self.rule.offset() + (m2 @ two @ m2 - m1 @ one @ m1) / 2), one @ m1 - two @ m2, (two - one) / 2


def fit_quadratic(x: Array, first: Mask, *, log_odds: float | None = None) -> QuadraticRule:
    """Fit each class's mean, and its covariance with the divisor nᵢ - 1.

    Parameters
    ----------
    x
        Points, of shape (..., n, p). The columns may have any scale.
    first
        Of shape (..., n): which points belong to class 1.
    log_odds
        The log prior odds of class 1. None estimates it from the class sizes.
    """
    n, p = x.shape[-2:]
    if n < 2 * p + 2:
        raise InputError(f"The quadratic rule needs at least p + 1 = {p + 1} points in each class; add points.")
    members = np.stack([first, ~first], axis=-2)
    sizes = np.maximum(members.sum(-1), 1)
    # Measured from one of the class's points, a constant column is exactly zero and a large offset costs no digits.
    origins = np.take_along_axis(x, members.argmax(-1)[..., None], axis=-2)
    weights = members.astype(float)
    blocks = row_blocks(n)
    totals = np.zeros_like(origins[..., None, :], dtype=float)
    for rows in blocks:
        offsets = x[..., None, rows, :] - origins[..., None, :]
        totals += weights[..., None, rows] @ offsets
    centres = totals / sizes[..., None, None]

    def residuals(rows: slice) -> Array:
        block: Array = offsets if rows == blocks[-1] else x[..., None, rows, :] - origins[..., None, :]
        block -= centres
        block *= weights[..., rows, None]
        return block

    upper = triangular_factor(map(residuals, blocks))
    diagonal = np.diagonal(upper, axis1=-2, axis2=-1)
    singular = (np.abs(diagonal) <= _DEPENDENT * np.abs(upper).max(-2)).any((-2, -1)) | (sizes <= p).any(-1)
    roots = upper.mT * (np.sign(diagonal) / np.sqrt(np.maximum(sizes - 1, 1))[..., None])[..., None, :]
    return QuadraticRule(
        means=origins + centres[..., 0, :],
        roots=np.where(singular[..., None, None, None], np.eye(p), roots),
        log_odds=np.log(sizes[..., 0] / sizes[..., 1]) if log_odds is None else np.full(x.shape[:-2], log_odds),
        failures={SINGULAR: singular},
    )


class QuadraticFitter(Fitter[QuadraticRule]):
    """The rule with a covariance for each class."""

    has_distance = False
    data_cost = (2e-4, 7e-10)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> QuadraticRule:
        return fit_quadratic(x, first, log_odds=self.setting.known_odds)

    def limit(self, rows: Indices) -> Rule:
        return quadratic_limit(*self.taken(rows), log_odds=self.setting.known_odds)

    @property
    def needs(self) -> Needs:
        """Short of a limit, each class must have a covariance of full rank."""
        return super().needs if self.takes_limits else Needs(each=self.setting.p + 1, total=2 * self.setting.p + 2)

    def updates(self, *, signs_only: bool = False) -> Updates:
        """Rank-one updates. They serve unless a covariance is singular, or nearly so, without the point.

        Let r² be the point's squared distance from its own class of m points, and h = m·r²/(m-1)². Without the point
        the determinant of the scatter is multiplied by 1 - h, the divisor is m - 2, and by the Sherman-Morrison
        formula the squared distance is m(m-2)/(m-1)·h/(1-h). The other class does not change.
        """
        rules, sign, p = self.rules, self.sign[:, 0], self.setting.p
        size = np.where(self.first, self.n1, self.n - self.n1)
        squared = rules.squared_distances(self.x)[..., self.places(slice(None))]
        own, other = (np.where(self.first, squared[:, k], squared[:, 1 - k]) for k in (0, 1))
        m = np.maximum(size, 3)
        h = m * own / (m - 1) ** 2
        essential = (1 - h < _DEPENDENT) | (size < p + 2)
        h = np.where(essential, 0.0, h)
        change = sign * np.log((m - 1) / m) * (self.setting.known_odds is None)
        refitted = m * (m - 2) / (m - 1) * h / (1 - h) + np.log1p(-h) + p * np.log((m - 1) / (m - 2))
        scores = sign * (other - refitted) / 2 + rules.offset()[:, None] + change
        return Scored(scores[:, None], np.ones(self.sign.shape), (rules.log_odds[:, None] + change)[:, None]), essential
