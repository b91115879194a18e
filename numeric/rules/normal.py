"""The linear discriminant rule, and its refits with one point left out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.rules.row_blocks import row_blocks, triangular_factor

Divisor = Literal["unbiased", "mle"]

# A column, or a point, counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-10


class SingularError(InputError):
    """The pooled covariance is singular."""


class EssentialRowError(SingularError):
    """The pooled covariance is singular without one row, whose index is the argument."""

    def __str__(self) -> str:
        return f"The pooled covariance is singular without row {self.args[0] + 1}; add points or drop a column."


def covariance_divisor(n: int, divisor: Divisor) -> int:
    """What the pooled scatter of n points is divided by."""
    return n - 2 if divisor == "unbiased" else n


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """For each point, under the rule fitted without it: its margin, the distance D and its class's log odds L.

    ``essential`` marks the points without which the covariance is singular, or too nearly so for an update.
    """

    margins: Array
    distances: Array
    log_odds: Array
    essential: Mask


@dataclass(frozen=True, kw_only=True)
class NormalRule:
    """Rules whose log-odds of class 1 at x is ``intercept + slope @ x``. Leading axes are those of the batch.

    ``residuals`` are the points less their class means, and ``whitener`` is R⁻¹, where R'R is the pooled scatter.
    """

    slope: Array
    intercept: Array
    distance: Array
    log_odds: Array
    first: Mask
    residuals: Array
    whitener: Array
    divisor: Divisor
    priors_estimated: bool

    def margins(self) -> Array:
        """The fitted log-odds of each training point's own class."""
        return self.distance[..., None] ** 2 / 2 + np.where(self.first, 1, -1) * self.log_odds[..., None] + self._lead()

    def leave_one_out(self, *, strict: bool = True) -> LeftOut:
        """Refit without each point in turn, by rank-one updates. Unless ``strict``, an essential point is only marked.

        Let e be the point's residual, m the size of its class, d its class's mean less the other's, b = 1/(m-1), and
        let <,> be the inner product of the inverse scatter. Without the point the scatter loses (1+b)ee', the mean
        difference is d' = d - be, and the point lies at d'/2 + (1+b)e from the midpoint. With the Sherman-Morrison
        formula, k = (1+b)<d',e>/(1 - (1+b)<e,e>) and ν the divisor of n-1 points,

            D² = ν(<d',d'> + k<d',e>),      w = D²/2 + νk + L.
        """
        n = self.first.shape[-1]
        n1 = self.first.sum(-1, keepdims=True)
        own = np.where(self.first, n1, n - n1)
        if own.min() < 2:
            raise InputError("Leaving a point out needs at least two points in each class; add points.")
        full, reduced = covariance_divisor(n, self.divisor), covariance_divisor(n - 1, self.divisor)
        ee = np.empty(self.first.shape)
        for rows in row_blocks(n):
            whitened = self.residuals[..., rows, :] @ self.whitener
            ee[..., rows] = np.einsum("...j,...j->...", whitened, whitened)
        de = self._lead() / full
        b = 1 / (own - 1)
        remaining = 1 - (1 + b) * ee
        essential = remaining < _DEPENDENT
        if strict and essential.any():
            raise EssentialRowError(int(np.argwhere(essential)[0, -1]))
        remaining[essential] = 1
        dd = self.distance[..., None] ** 2 / full - 2 * b * de + b**2 * ee
        de = de - b * ee
        k = (1 + b) * de / remaining
        squared = np.maximum(reduced * (dd + k * de), 0)
        if self.priors_estimated:
            log_odds = np.log((own - 1) / (n - own))
        else:
            log_odds = np.where(self.first, 1, -1) * self.log_odds[..., None]
        margins = squared / 2 + reduced * k + log_odds
        return LeftOut(margins=margins, distances=np.sqrt(squared), log_odds=log_odds, essential=essential)

    def _lead(self) -> Array:
        """How far each point's margin exceeds that of its class's mean."""
        return np.where(self.first, 1.0, -1.0) * (self.residuals @ self.slope[..., None])[..., 0]


def fit_normal(
    x: Array,
    first: Mask,
    *,
    divisor: Divisor = "unbiased",
    log_odds: float | None = None,
    overwrite: bool = False,
) -> NormalRule:
    """Fit the rule with slope S⁻¹(x̄₁ - x̄₂), where S is the pooled covariance.

    Parameters
    ----------
    x
        Points, of shape (..., n, p).
    first
        Of shape (..., n): which points belong to class 1.
    log_odds
        The log prior odds of class 1. None estimates it from the class sizes.
    overwrite
        Whether the residuals may take the place of ``x``.
    """
    n, p = x.shape[-2:]
    members = np.concatenate([first[..., None, :], ~first[..., None, :]], axis=-2, dtype=float)
    sizes = members.sum(-1)
    if sizes.min() < 1 or n < p + 2:
        raise InputError(f"The rule needs both classes and at least p + 2 = {p + 2} points; add points.")
    # Measured from one of the points, a constant column is exactly zero and a large offset costs no digits.
    origin = x[..., :1, :].copy()
    residuals = np.subtract(x, origin, out=x if overwrite else None)
    spread = np.sqrt(np.einsum("...ij,...ij->...j", residuals, residuals))
    means = members @ residuals / sizes[..., None]
    blocks = row_blocks(n)
    for rows in blocks:
        residuals[..., rows, :] -= members[..., rows].mT @ means
    root = triangular_factor(residuals[..., rows, :] for rows in blocks)
    dependent = np.abs(np.diagonal(root, axis1=-2, axis2=-1)) <= _DEPENDENT * spread
    if dependent.any():
        raise SingularError(
            f"The pooled covariance is singular: within the classes, column {np.argwhere(dependent)[0, -1] + 1} "
            "is constant or a combination of earlier columns; drop it."
        )
    whitener = np.asarray(np.linalg.inv(root), dtype=float)
    gap = (means[..., :1, :] - means[..., 1:, :]) @ whitener
    nu = covariance_divisor(n, divisor)
    slope = nu * (gap @ whitener.mT)[..., 0, :]
    odds = np.log(sizes[..., 0] / sizes[..., 1]) if log_odds is None else np.full(x.shape[:-2], log_odds)
    return NormalRule(
        slope=slope,
        intercept=odds - (slope * (origin[..., 0, :] + means.sum(-2) / 2)).sum(-1),
        distance=np.sqrt(nu * (gap**2).sum((-2, -1))),
        log_odds=odds,
        first=first,
        residuals=residuals,
        whitener=whitener,
        divisor=divisor,
        priors_estimated=log_odds is None,
    )
