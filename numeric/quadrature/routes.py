"""One class's mean at fixed class sizes: over D alone, or over the law of a new point's margin."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from numeric.arrays import Array
from numeric.quadrature import laws
from numeric.quadrature.fits import Fit
from numeric.quadrature.integrand import Integrand
from numeric.quadrature.refinement import MARGIN_COUNTS
from numeric.quadrature.rules import ROUNDING, Integral, Rule, adaptive, rounding


def distance_at(fit: Fit, y: Array) -> Array:
    """D, from y = log(D²/(νc))."""
    return np.asarray(math.sqrt(fit.divisor * fit.spread) * np.exp(y / 2))


def distance_density(fit: Fit) -> Callable[[Array], Array]:
    """The density of y = log(D²/(νc))."""
    return partial(laws.noncentral_density, a=fit.p / 2, b=fit.degrees / 2, rate=float(fit.delta**2 / (2 * fit.spread)))


def distance_edges(fit: Fit, depth: float) -> Array:
    """Panels for y = log(D²/(νc)) that start at the width of its law, and double until the tails are spent."""
    a, b, rate = fit.p / 2, fit.degrees / 2, float(fit.delta**2 / (2 * fit.spread))
    width = math.sqrt((a + 2 * rate) / (a + rate) ** 2 + 1 / b)
    offsets = min(width, 1) * 2.5 * np.r_[1, 2, 3, 4 * 1.5 ** np.arange(40)]
    offsets = np.r_[offsets[offsets < 600], 600]
    edges = math.log((a + rate) / b) + np.r_[-offsets[::-1], 0, offsets]
    inside = np.flatnonzero(distance_density(fit)(edges) * width > math.exp(-depth))
    return np.asarray(edges[max(inside[0] - 1, 0) : inside[-1] + 2])


def over_distance(integrand: Integrand, depth: float, tolerance: float) -> Integral:
    """The mean of a formula without w, or of one on training points.

    D²/(νc) is a noncentral χ²(p, Δ²/c) over an independent χ²(n - p - 1). Given D, a training point has
    w = D²/2 + L + D √(ν(1 - 1/n₁)) r, with r a coordinate of a uniform unit vector in n - 2 dimensions.
    The formula's value at the mode is taken out, so that rounding in the density barely matters.
    """
    fit, formula, density = integrand.fit, integrand.estimator.formula, distance_density(integrand.fit)

    def given(y: Array, count: int) -> Array:
        distance = distance_at(fit, y.ravel())
        centre, scale = distance**2 / 2 + fit.log_odds, distance * math.sqrt(fit.divisor * (1 - 1 / fit.n1))
        return integrand.over_margin(centre, scale, distance, count, sphere=fit.size - 2).reshape(2, *y.shape)

    edges = distance_edges(fit, depth)
    pilot = np.interp(np.arange(0, len(edges) - 1, 1 / 3), np.arange(len(edges)), edges)
    shares = density(pilot) * np.gradient(pilot)
    count, inner_error = MARGIN_COUNTS[2], 0.0
    values, sizes = given(pilot, count)
    if "w" in formula.uses and not formula.stepwise:
        for count in MARGIN_COUNTS[3:]:
            previous, (values, sizes) = values, given(pilot, count)
            inner_error = abs(values - previous) @ shares / (sizes @ shares or 1.0)
            if inner_error < max(tolerance, 5 * rounding(sizes @ shares)):
                break
    offset = values[shares.argmax()]
    # A steep formula magnifies the rounding of D, and no finer panel removes that.
    noise = max(
        rounding(sizes @ shares), ROUNDING * (abs(np.gradient(values, pilot)) @ shares) / (sizes @ shares or 1.0)
    )
    result = adaptive(
        lambda y: (given(y, count)[0] - offset) * density(y),
        edges,
        tolerance=max(tolerance if "w" in formula.uses else 0, inner_error, noise),
        offset=offset,
    )
    size = max(result.size, sizes @ shares)
    lost = abs(given(edges[[0, -1]], count)[0]) @ density(edges[[0, -1]]) * np.ptp(edges)
    return Integral(result.value, result.error + inner_error * size + lost, size)


class NewPoint:
    """The mean over a new point, as a product of four Gauss rules and one over the margin.

    Let d be the difference of the sample means, R its length and θ its angle with the true difference. The slope is
    g(d + Rt), where g = ν/χ²(n - p - 1) and t is a spherical normal vector across d, over √χ²(n - p). The point's
    offset from the grand mean is N(κ₂(μ₁ - μ₂), σ²I) with σ² = 1 + 1/n, independently. Its product with t is normal
    given the length of its part across d, so that

        D² = gR²,      w ~ N(L + (κ₁ - κ₂)D²/2 + gRκ₂Δ cos θ, g²R²σ²V),
        V = 1 + χ²(p - 1, κ₂²Δ² sin²θ/σ²) / χ²(n - p).

    R and V are independent given θ, and g is independent of all three. The integrand is smooth in these polar
    coordinates even at Δ = 0.
    """

    def __init__(self, integrand: Integrand, depth: float) -> None:
        self.integrand, self.depth = integrand, depth
        fit = integrand.fit
        shift = fit.delta / math.sqrt(fit.spread)
        self.pull, self.variance = fit.other / fit.size * fit.delta, 1 + 1 / fit.size

        @cache
        def angle(count: int) -> Rule:
            return laws.angle_rule(shift, fit.p, count, depth)

        @cache
        def radius(angles: int, count: int) -> Rule:
            return laws.radius_rule(shift * (1 - angle(angles)[0]), fit.p, count, depth)

        @cache
        def inflation(angles: int, count: int) -> Rule:
            versine = np.clip(angle(angles)[0], 0, 2)
            rates = self.pull**2 * versine * (2 - versine) / (2 * self.variance)
            return laws.inflation_rule(rates, (fit.p - 1) / 2, (fit.size - fit.p) / 2, count, depth)

        @cache
        def chi_square(count: int) -> Rule:
            return laws.chi_square_rule(fit.degrees, count, depth)

        self.angle, self.radius, self.inflation, self.chi_square = angle, radius, inflation, chi_square

    def __call__(self, angles: int, radii: int, inflations: int, gains: int, margins: int) -> Integral:
        fit = self.integrand.fit
        versine, by_angle = self.angle(angles)
        radius, by_radius = self.radius(angles, radii)
        inflation, by_inflation = self.inflation(angles, inflations)
        chi_square, by_gain = self.chi_square(gains)
        weights = (by_angle[:, None] * by_radius)[:, :, None, None] * by_inflation[:, None, :, None] * by_gain
        kept = weights > math.exp(-self.depth)
        length = math.sqrt(fit.spread) * radius[:, :, None, None]
        slope = fit.divisor / chi_square * length
        along = self.pull * (1 - versine)[:, None, None, None]
        centre = fit.log_odds + slope * ((fit.own - fit.other) / (2 * fit.size) * length + along)
        scale = slope * np.sqrt(self.variance * inflation)[:, None, :, None]
        centre, scale, distance = (
            np.broadcast_to(column, kept.shape)[kept] for column in (centre, scale, np.sqrt(slope * length))
        )
        value, size = (self.integrand.over_margin(centre, scale, distance, margins) * weights[kept]).sum(1)
        return Integral(value, 0.0, size)

    def missed_in_distance(self, angles: int, radii: int, gains: int) -> float:
        """The error that these rules make on a stand-in which depends on D alone, against the adaptive route.

        Comparing two Gauss rules cannot reveal a bend in D that lies beyond the nodes of both. This does.
        """
        fit = self.integrand.fit

        def stand_in(y: Array) -> Array:
            distance = distance_at(fit, y.ravel())
            return np.reshape(
                self.integrand.over_margin(distance**2 / 2 + fit.log_odds, distance, distance, 60)[0], y.shape
            )

        (radius, by_radius), (chi_square, by_gain) = self.radius(angles, radii), self.chi_square(gains)
        by_rules = self.angle(angles)[1] @ np.vecdot(
            stand_in(np.log(radius[..., None] ** 2 / chi_square)) @ by_gain, by_radius
        )
        truth = adaptive(
            lambda y: (stand_in(y) - by_rules) * distance_density(fit)(y),
            distance_edges(fit, self.depth),
            tolerance=1e-13,
            offset=by_rules,
        )
        return float(truth.value - by_rules)
