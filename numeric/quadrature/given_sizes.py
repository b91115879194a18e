"""The means and covariances of functions of the fitted rule, at fixed class sizes.

Such a function is a formula in D, plus counts on new points. The formula may jump or bend, so D gets a fine rule that
is adapted to it. The counts' moments given D are smooth, and are found at a few Gauss nodes and interpolated.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import roots_hermitenorm

from numeric.arrays import Array
from numeric.quadrature import laws
from numeric.quadrature.fits import Fit
from numeric.quadrature.integrand import Integrand
from numeric.quadrature.routes import distance_at, distance_density, distance_edges
from numeric.quadrature.rules import ROUNDING, Rule, adapted_rule, gauss_basis

_TOLERANCE = 1e-12


class Part(NamedTuple):
    """One class's share of one estimator, with its weight in each of the sums. ``sign`` is -1 for class 2."""

    weights: Array
    integrand: Integrand
    sign: int

    @property
    def is_count(self) -> bool:
        return "w" in self.integrand.estimator.formula.uses


class GivenSizes:
    """The joint law of weighted sums of ``parts``, whose fits differ only in which class is their own.

    Let d, R and θ be as in `NewPoint`, and φ the angle between the slope and d. Given D, the density of d is that of
    N(μ₁ - μ₂, cI) times R^(n - p - 1) exp(-νR²/(2D²)), which comes from the χ² variable behind D. Independently,
    tan²φ = χ²(p - 1)/χ²(n - p), r is a coordinate of a uniform unit vector in p - 1 dimensions, and z is standard
    normal. A new point of class 1 then has the margin N(L + sm, s²), with

        s = D²/(R cos φ),      m = κ₂Δ(cos θ cos φ + r sin θ sin φ) + (κ₁ - κ₂)(R/2) cos φ + z/√n.

    For class 2, swap the κs and negate L and z.

    Attributes
    ----------
    errors
        For each sum, the root mean square of a change in it that would account for the fine rule's error.
    noise
        The same, for rounding in its formulas without w.
    """

    def __init__(self, parts: Sequence[Part], depth: float) -> None:
        self.fit, self.depth = parts[0].integrand.fit, depth
        self.counts = [part for part in parts if part.is_count]
        edges = distance_edges(self.fit, depth)
        remembered = cache(lambda y: distance_density(self.fit)(np.frombuffer(y)))  # most passes split no panel

        def density(y: Array) -> Array:
            return np.reshape(remembered(y.tobytes()), y.shape)

        def terms(y: Array) -> Array:
            """The formulas without w, by part, sum and point."""
            at = distance_at(self.fit, y.ravel())
            values = [0 * at if part.is_count else part.integrand(at, at) for part in parts]
            return np.array(values)[:, None] * np.array([part.weights for part in parts])[:, :, None]

        # Each pass standardises the sums by the last rule. They are shifted, since a square hides a change of sign.
        (y, weights), edges, _ = adapted_rule(density, edges, tolerance=_TOLERANCE)
        for _ in range(2):
            masses, each = weights * density(y), terms(y)
            centres, noise = each.sum(0) @ masses, ROUNDING * abs(each).sum(0) @ masses
            scales = np.sqrt((each.sum(0) - centres[:, None]) ** 2 @ masses) + noise / _TOLERANCE + 1e-300

            def rough(y: Array, centres: Array = centres, scales: Array = scales) -> Array:
                standardised = (terms(y).sum(0) - centres[:, None]) / scales[:, None]
                return np.asarray((1 + ((standardised + 0.37) ** 2).sum(0)).reshape(y.shape) * density(y))

            (y, weights), edges, error = adapted_rule(rough, edges, tolerance=_TOLERANCE)
        masses = weights * density(y)
        self.masses, self.values = masses / masses.sum(), terms(y).sum(0)
        self.errors = (error + rough(edges[[0, -1]]).sum() * np.ptp(edges)) * scales
        self.noise = noise
        middle = y @ self.masses

        @cache
        def nodes(count: int) -> tuple[Rule, Array]:
            (x, weights), interpolation = gauss_basis(np.arcsinh((y - middle) / 2), self.masses, count)
            return (middle + 2 * np.sinh(x), weights), interpolation

        self.nodes, self.difference = nodes, cache(self._difference)

    def __call__(self, distances: int, *counts: int) -> tuple[Array, Array]:
        """The means and the covariance matrix of the sums, by rules of these sizes for D, θ, R, φ, r and z."""
        means = self.values @ self.masses
        deviations, within = (self.values - means[:, None]) * np.sqrt(self.masses), np.zeros(())
        if self.counts:
            (y, weights), interpolation = self.nodes(distances)
            given, covariances = map(np.array, zip(*(self._given(node, *counts) for node in y), strict=True))
            means = means + weights @ given
            deviations += (given - weights @ given).T @ interpolation
            within = np.tensordot(weights, covariances, 1)
        return means, deviations @ deviations.T + within

    def _difference(self, y: float, angles: int, radii: int) -> tuple[Array, Array, Array]:
        """1 - cos θ, R and their weights, given D."""
        fit, narrowing = self.fit, (1 + math.exp(-y)) ** -0.5
        shift = narrowing * fit.delta / math.sqrt(fit.spread)
        versine, by_angle = laws.angle_rule(shift, fit.p, angles, self.depth, fit.degrees)
        radius, by_radius = laws.radius_rule(shift * (1 - versine), fit.p + fit.degrees, radii, self.depth)
        return versine[:, None], narrowing * math.sqrt(fit.spread) * radius, by_angle[:, None] * by_radius

    def _given(self, y: float, angles: int, radii: int, *rest: int) -> tuple[Array, Array]:
        """The means and the covariance matrix of the sums' counts, given D."""
        fit, distance = self.fit, distance_at(self.fit, np.array(y))
        versine, length, by_difference = (x[..., None] for x in self.difference(y, angles, radii))
        cosine, across, z, by_slope = _slope(fit.p, fit.size, self.depth, *rest)
        weights = by_difference * by_slope
        kept = weights > math.exp(-self.depth)
        along = fit.delta * ((1 - versine) * cosine + np.sqrt(abs(versine * (2 - versine))) * across)
        along, reach, z, weights = (np.broadcast_to(x, kept.shape)[kept] for x in (along, length * cosine, z, weights))
        scale = distance**2 / reach

        def count(part: Part) -> Array:
            own: Fit = part.integrand.fit
            m = (own.other * along + (own.own - own.other) / 2 * reach) / own.size + part.sign / math.sqrt(own.size) * z
            return np.asarray(part.integrand.over_margin(own.log_odds + scale * m, scale, distance + 0 * m, 1)[0])

        values = np.array([part.weights for part in self.counts]).T @ np.array([*map(count, self.counts)])
        means = values @ weights
        deviations = values - means[:, None]
        return means, deviations * weights @ deviations.T


@lru_cache(maxsize=64)
def _slope(p: int, n: int, depth: float, tilts: int, turns: int, shifts: int) -> tuple[Array, ...]:
    """cos φ, r sin φ, z and their weights, as flat arrays."""
    (secant_squared,), (by_tilt,) = laws.inflation_rule(np.zeros(1), (p - 1) / 2, (n - p) / 2, tilts, depth)
    versine, by_turn = laws.angle_rule(0, p - 1, turns, depth) if p > 1 else (np.ones(1), np.ones(1))
    z, by_shift = roots_hermitenorm(shifts)
    squared, r, z = np.meshgrid(1 / secant_squared, 1 - versine, z, indexing="ij")
    weights = by_tilt[:, None, None] * by_turn[:, None] * by_shift / by_shift.sum()
    return tuple(x.ravel() for x in (np.sqrt(squared), r * np.sqrt(abs(1 - squared)), z, weights))
