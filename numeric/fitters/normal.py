"""The linear discriminant rule, with quick routes to its resamples and to its refits without one point."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Updates, Which
from numeric.fitters.ridge import normal_limit
from numeric.fitters.row_blocks import row_blocks, triangular_factor
from numeric.fitters.rules import LinearRules, Rule, Scored
from numeric.setting import Divisor, Setting, covariance_divisor

SINGULAR = "the pooled covariance is singular"
# A column, or a point, counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-10
# Both are on the scale at which the whole sample's scatter is the identity. The first only keeps a pivot from zero.
_NUDGE = 1e-14
_LARGEST_INVERSE = 1e5


@dataclass(frozen=True, kw_only=True)
class NormalRules(LinearRules):
    """``residuals`` are the points less their class means, and ``whitener`` is R⁻¹, where R'R is the pooled scatter.

    ``gap`` is the difference of the means times R⁻¹, as a matrix of one row.
    """

    residuals: Array
    whitener: Array
    gap: Array


class Pooled(NamedTuple):
    """The class means less the sample's first point, and the parts of `NormalRules` that come from the scatter.

    Measured from one of the points, a constant column is exactly zero and a large offset costs no digits. Where the
    scatter is ``singular``, the other numbers are finite but mean nothing.
    """

    means: Array
    residuals: Array
    whitener: Array
    singular: Mask


def _pooled(x: Array, first: Mask, sizes: Array, overwrite: bool) -> Pooled:
    """By the QR factorisation of the residuals. ``sizes`` has those of the two classes along its last axis."""
    members = np.concatenate([first[..., None, :], ~first[..., None, :]], axis=-2, dtype=float)
    residuals = np.subtract(x, x[..., :1, :].copy(), out=x if overwrite else None)
    spread = np.sqrt(np.einsum("...ij,...ij->...j", residuals, residuals))
    means = members @ residuals / sizes[..., None]
    blocks = row_blocks(x.shape[-2])
    for rows in blocks:
        residuals[..., rows, :] -= members[..., rows].mT @ means
    root = triangular_factor(residuals[..., rows, :] for rows in blocks)
    singular = (np.abs(root.diagonal(0, -2, -1)) <= _DEPENDENT * spread).any(-1)
    if singular.any():
        root[singular] = np.eye(x.shape[-1])
    return Pooled(means, residuals, np.asarray(np.linalg.inv(root), dtype=float), singular)


def fit_normal(
    x: Array,
    first: Mask,
    *,
    divisor: Divisor = "unbiased",
    log_odds: float | None = None,
    overwrite: bool = False,
    pooled: Callable[[Array, Mask, Array, bool], Pooled] = _pooled,
) -> NormalRules:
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
    pooled
        What factorises the scatter.
    """
    n, p = x.shape[-2:]
    n1 = first.sum(-1, dtype=float)
    sizes = np.stack([n1, n - n1], axis=-1)
    if not sizes.all() or n < p + 2:
        raise InputError(f"The rule needs both classes and at least p + 2 = {p + 2} points; add points.")
    origin = x[..., 0, :].copy()
    means, residuals, whitener, singular = pooled(x, first, sizes, overwrite)
    gap = (means[..., :1, :] - means[..., 1:, :]) @ whitener
    nu = covariance_divisor(n, divisor)
    slope = nu * (gap @ whitener.mT)[..., 0, :]
    odds = np.log(sizes[..., 0] / sizes[..., 1]) if log_odds is None else np.full(x.shape[:-2], log_odds)
    return NormalRules(
        slope=slope,
        intercept=odds - (slope * (origin + (means[..., 0, :] + means[..., 1, :]) / 2)).sum(-1),
        distance=np.sqrt(nu * (gap**2).sum((-2, -1))),
        log_odds=odds,
        failures={SINGULAR: singular},
        residuals=residuals,
        whitener=whitener,
        gap=gap,
    )


class NormalFitter(Fitter[NormalRules]):
    """The rule with a pooled covariance."""

    has_updates = True
    data_cost = (1e-4, 3e-10)
    pooled = staticmethod(_pooled)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> NormalRules:
        divisor, odds = self.setting.divisor, self.setting.known_odds
        return fit_normal(x, first, divisor=divisor, log_odds=odds, overwrite=x is not self.x, pooled=self.pooled)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 4e-6 + n * (2e-8 + 1.5e-8 * setting.p + 5e-10 * setting.p * setting.p)

    @classmethod
    def resample_cost(cls, setting: Setting, n: int) -> float:
        p = setting.p
        return 2e-6 + 5e-8 * p * p + 1e-10 * p**3 + n * (4e-8 + 2e-9 * p + 1e-10 * p * p)

    def limit(self, rows: Indices) -> Rule:
        return normal_limit(*self.taken(rows), divisor=self.setting.divisor, log_odds=self.setting.known_odds)

    def _lead(self) -> Array:
        """How far each row's score exceeds that of its class's mean, of shape (batch, 1, n)."""
        return self.rules.slope[:, None] @ self.rules.residuals.mT

    def training(self) -> Scored:
        """The scores are taken from the residuals, in which a large offset costs no digits."""
        found = Scored.by(self.rules, self._lead()[:, 0])
        found.scores += self.sign * (found.distance**2 / 2) + found.log_odds
        return found

    def updates(self, *, signs_only: bool = False) -> Updates:
        """Rank-one updates. They serve unless the covariance is singular, or nearly so, without the point.

        Let e be the point's residual, m the size of its class, d its class's mean less the other's, b = 1/(m-1), and
        let <,> be the inner product of the inverse scatter. Without the point the scatter loses (1+b)ee', the mean
        difference is d' = d - be, and the point lies at d'/2 + (1+b)e from the midpoint. With the Sherman-Morrison
        formula, k = (1+b)<d',e>/(1 - (1+b)<e,e>) and ν the divisor of n-1 points, the point's margin is w in

            D² = ν(<d',d'> + k<d',e>),      w = D²/2 + νk + L.
        """
        n, rules, sign, known = self.n, self.rules, self.sign, self.setting.known_odds
        others = np.where(self.first, self.n1 - 1.0, n - 1.0 - self.n1)[:, None]
        full, reduced = covariance_divisor(n, self.setting.divisor), covariance_divisor(n - 1, self.setting.divisor)
        ee = np.empty(sign.shape)
        for rows in row_blocks(n):
            whitened = rules.residuals[:, rows] @ rules.whitener
            ee[:, 0, rows] = np.einsum("...j,...j->...", whitened, whitened)
        b = 1 / others
        de, be = sign * self._lead() / full, b * ee
        remaining = 1 - ee - be
        essential = remaining < _DEPENDENT
        remaining[essential] = 1
        moved = de - be
        k = (1 + b) * moved / remaining
        dd = rules.distance[:, None, None] ** 2 / full - b * (de + moved)
        squared = np.maximum(reduced * (dd + k * moved), 0)
        odds = sign * np.log(others / (n - 1 - others)) if known is None else np.full(sign.shape, known)
        return Scored(sign * (squared / 2 + reduced * k) + odds, np.sqrt(squared), odds), essential[:, 0]

    @cached_property
    def _columns(self) -> Array:
        """The residuals where the scatter is I, and then the classes' indicators, of shape (batch, p + 2, n)."""
        return np.concatenate([self.rules.whitener.mT @ self.rules.residuals.mT, self.members.mT], axis=1)

    def weighted(self, weights: NDArray[Any], wanted: Mask, found: Scored | None = None) -> Scored:
        """Fit resamples and simulated splits from weighted sums, since copying rows would take most of the time.

        With whitened residuals eᵢ, weights cᵢ, and class sizes mₖ and mean residuals ēₖ in the resample, the scatter
        is Σcᵢeᵢeᵢ' - Σmₖēₖēₖ'. It is usually near I, so forming it loses no digits. Where it is nearly singular, the
        rows are copied after all and `fit_normal` decides.
        """
        if weights.dtype == bool:
            if self.takes_limits:  # Observed data may have millions of rows, and few splits.
                return super().weighted(weights, wanted)
            weights = weights.astype(float)
        (batch, k, n), p, columns, gap = weights.shape, self.x.shape[2], self._columns, self.rules.gap
        sums = ((weights[:, :, None] * columns[:, None, :p]).reshape(batch, -1, n) @ columns.mT).reshape(-1, p, p + 2)
        sizes = np.maximum(weights @ self.members, 1)
        means = sums[..., p:] / sizes.reshape(-1, 1, 2)
        scatter = (sums[..., :p] - means @ sums[..., p:].mT + _NUDGE * np.eye(p)).reshape(batch, k, p, p)
        singular = wanted & (np.count_nonzero(weights, axis=2) < p + 2)
        scatter[singular | ~wanted] = np.eye(p)
        inverse = np.linalg.inv(scatter)
        one, two = np.moveaxis(means.reshape(batch, k, p, 2), 3, 0)
        difference, n1, n2, known = gap + one - two, sizes[..., :1], sizes[..., 1:], self.setting.known_odds
        slope = covariance_divisor(n1 + n2, self.setting.divisor) * (inverse @ difference[..., None])[..., 0]
        odds = np.log(n1 / n2) if known is None else np.full(n1.shape, known)
        intercept, half = odds[..., 0] - (slope * (one + two)).sum(2) / 2, (slope * gap).sum(2) / 2
        scores = np.dstack([slope, intercept + half, intercept - half]) @ columns
        distance = np.sqrt(np.abs((slope * difference).sum(2, keepdims=True)))
        doubtful = np.abs(inverse).max((2, 3)) > _LARGEST_INVERSE
        found = Scored(scores, distance, odds, {SINGULAR: singular})
        return super().weighted(weights, doubtful, found) if doubtful.any() else found
