"""The laws of the scalars behind the normal rule, as densities and as Gauss rules.

Positive variables are taken on the log scale, where their densities are smooth bells. ``depth`` is how far into the
tails a rule reaches: to exp(-depth) of the peak. A Gauss rule is made from a fine trapezoidal grid of the density, in
x = asinh(offset/2), which leaves a narrow law as it is and draws in the long tails of a wide one.
"""

import math

import numpy as np
from scipy.special import expit, gammaln, xlogy

from numeric.arrays import Array
from numeric.quadrature.rules import Rule, gauss


def gamma_reach(shape: float, depth: float) -> tuple[float, float]:
    """How far below and above its mode the logarithm of a gamma variable reaches."""
    below = depth / shape + math.sqrt(2 * depth / shape)
    return below, math.log1p(below)


def _log_peak(shape: Array | float) -> Array:
    """log(aᵃ e⁻ᵃ / Γ(a)), by Stirling's series where the three terms would cancel."""
    a = np.asarray(shape)
    r = 1 / (a * a)
    series = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r * (1 / 1680 - r * (1 / 1188 - r * 691 / 360360))))) / a
    peak, small = np.asarray(np.log(a / (2 * np.pi)) / 2 - series), a[a < 12]
    peak[a < 12] = small * np.log(small) - small - gammaln(small)
    return peak


def _log_kernel(shape: Array | float, x: Array | float) -> Array:
    """log(xᵃ e⁻ˣ / Γ(a))."""
    offset = np.log(x / shape)
    return np.asarray(_log_peak(shape) - shape * (np.expm1(offset) - offset))


def _log_ratio_density(y: Array, a: Array, b: float) -> Array:
    """The log density of log(Gamma(a)/Gamma(b))."""
    return _log_kernel(a, (a + b) * expit(y)) + _log_kernel(b, (a + b) * expit(-y)) - _log_peak(a + b)


def noncentral_density(y: Array, a: float, b: float, rate: float) -> Array:
    """The density of log(Gamma(a + J)/Gamma(b)) with J ~ Poisson(rate): a noncentral F variable on the log scale.

    At each y the terms of the sum over J form a bell. A wide bell is sampled at two thirds of its width, which changes
    the sum by about exp(-44), so the cost does not grow with the rate.
    """
    if rate < 1e-30:
        return np.exp(_log_ratio_density(y, np.asarray(a), b))
    y = y[..., None]
    x = rate * expit(y)
    mode = (x - a + np.sqrt((x - a) ** 2 + 4 * x * (a + b))) / 2
    width = (1 / (mode + 1) + 1 / (mode + a + 1) - 1 / (mode + a + b + 1)) ** -0.5
    wide = width > 6.5
    step = np.where(wide, width / 1.5, 1)
    first = np.maximum(0, np.floor(mode - 9 * width))
    counts = np.where(wide, 30, 18 * width + 16)
    places = np.arange(int(counts.max()))
    needed = places < counts
    y, j, terms = np.broadcast_to(y, needed.shape)[needed], (first + step * places)[needed], np.zeros(needed.shape)
    terms[needed] = np.exp(_log_kernel(j + 1, rate) + _log_ratio_density(y, a + j, b))
    return np.asarray((terms * step).sum(-1) / rate)


def _grid(below: Array | float, above: Array | float, width: Array | float, count: int) -> tuple[Array, Array]:
    """Equally spaced x over offsets 2 sinh(x) from -below to above, and each point's share of the offset axis.

    The grid changes with the size of the rule to be made from it, so that comparing two rules tests the grid too.
    """
    low, high = -np.arcsinh(below / 2), np.arcsinh(above / 2)
    points = max(int(np.max((high - low) / np.minimum(0.06, width / 5))), 2 * count) + count
    x = low + (high - low) * (np.arange(points) / (points - 1))
    return x, np.cosh(x) * (high - low)


def chi_square_rule(degrees: float, count: int, depth: float) -> Rule:
    """A rule for χ²(degrees)."""
    shape = degrees / 2
    x, share = _grid(*gamma_reach(shape, depth), shape**-0.5, count)
    offset = 2 * np.sinh(x)
    x, weights = gauss(x, share * np.exp(-shape * (np.expm1(offset) - offset)), count)
    return degrees * np.exp(2 * np.sinh(x)), weights


def _radius_grid(along: Array, p: int, count: int, depth: float) -> tuple[Array, Array, Array]:
    """The mode ρ₀ of log ρ under ρᵖ⁻¹ exp(-(ρ - along)²/2), and a grid with masses relative to the peak.

    With ρ = ρ₀eˢ, the log density of s is -p(eˢ - 1 - s) - ρ₀²(eˢ - 1)²/2.
    """
    along = along[:, None]
    larger = (abs(along) + np.sqrt(along**2 + 4 * p)) / 2
    mode = np.where(along > 0, larger, p / larger)
    below, above = gamma_reach(p, depth)
    normal = math.sqrt(2 * depth) / mode
    x, share = _grid(
        np.minimum(below, -np.log(np.maximum(1 - normal, 1e-300))),
        np.minimum(above, np.log1p(normal)),
        (mode**2 + p) ** -0.5,
        count,
    )
    offset = 2 * np.sinh(x)
    growth = np.expm1(offset)
    return mode, x, share * np.exp(-p * (growth - offset) - (mode * growth) ** 2 / 2)


def radius_rule(along: Array, p: int, count: int, depth: float) -> Rule:
    """Rules for the length of a N(μ, I) p-vector given its direction, on which μ has the projections ``along``."""
    mode, x, masses = _radius_grid(along, p, count, depth)
    x, weights = gauss(x, masses, count)
    return mode * np.exp(2 * np.sinh(x)), weights


def angle_rule(shift: float, p: int, count: int, depth: float, power: int = 0) -> Rule:
    """A rule for 1 - cos θ, where θ is the angle between a N(μ, I) p-vector and μ, and |μ| = ``shift``.

    The vector's density is first multiplied by this ``power`` of its length.
    """
    if p == 1 and not power:
        return np.array([0.0, 2.0]), np.array([math.erfc(-shift / 2**0.5), math.erfc(shift / 2**0.5)]) / 2
    if p == 1:
        versine, log_mass, share = np.array([0.0, 2.0]), np.zeros(2), np.ones(2)
    else:
        reach = gamma_reach(p - 1, depth)[0]
        x, share = _grid(reach, reach, (2 * p - 2) ** -0.5, count)
        concentration = shift * (shift + math.sqrt(shift**2 + 4 * power)) / 2
        log_tangent = 2 * np.sinh(x) - math.asinh(math.sqrt(concentration / (p - 1)))  # of θ/2
        versine, sine = 2 * expit(2 * log_tangent), 1 / np.cosh(log_tangent)
        log_mass = (p - 1) * np.log(sine) - (shift * sine) ** 2 / 2
    k = p + power
    near = log_mass > log_mass.max() - 10 * depth - 10 * k
    mode, _, radial = _radius_grid(shift * (1 - versine[near]), k, 0, depth)
    log_mass = log_mass[near] + k * np.log(mode[:, 0]) - (k / mode[:, 0]) ** 2 / 2 + np.log(radial.sum(1) * share[near])
    log_mass -= log_mass.max()
    kept = log_mass > -depth
    return gauss(versine[near][kept], np.exp(log_mass[kept]), count)


def inflation_rule(rates: Array, a: float, b: float, count: int, depth: float) -> Rule:
    """Rules for 1 + Gamma(a + J)/Gamma(b), with J ~ Poisson(rate), for each rate."""
    if a == 0:
        return np.ones((len(rates), 1)), np.ones((len(rates), 1))
    top = float(rates.max())
    j = np.arange(int(top + math.sqrt(2 * depth * top)) + 16.0)
    poisson = np.exp(xlogy(j, rates[:, None]) - rates[:, None] - gammaln(j + 1))
    b_below, b_above = gamma_reach(b, depth)
    x, share = _grid(
        math.log1p(top / a) + gamma_reach(a, depth)[0] + b_above,
        gamma_reach(a + top, 2 * depth)[1] + b_below,
        math.sqrt(1 / (a + top + 2) + 1 / b),
        count,
    )
    y = math.log((a + top) / b) + 2 * np.sinh(x)
    masses = poisson @ np.exp(_log_ratio_density(y, a + j[:, None], b)) * share
    x, weights = gauss(np.arcsinh(np.logaddexp(0, y) / 2), masses, count)
    return np.exp(2 * np.sinh(x)), weights


def class_size_law(n: int, prior: float, depth: float) -> Rule:
    """The binomial law of n1, given two points in each class, without its negligible tails."""
    reach = depth + math.sqrt(2 * depth * n * prior * (1 - prior))
    sizes = np.arange(max(2, math.floor(n * prior - reach)), min(n - 2, math.ceil(n * prior + reach)) + 1.0)
    log_mass = _log_kernel(sizes + 1, n * prior) + _log_kernel(n - sizes + 1, n * (1 - prior))
    masses = np.exp(log_mass - log_mass.max())
    kept = masses > math.exp(-depth)
    return sizes[kept], masses[kept] / masses[kept].sum()


def share_left_out(n: int, prior: float) -> float:
    """The chance that a class gets fewer than two of n points."""
    logs = (math.log(prior), math.log1p(-prior))
    return sum(math.exp(n * one) + n * math.exp((n - 1) * one + other) for one, other in (logs, logs[::-1]))
