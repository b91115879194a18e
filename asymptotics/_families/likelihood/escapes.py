"""How heavy the tails of a fit's unknowns are known to be.

If the likelihood of a few points falls at least as a power on every way out of the parameters' ranges, that of n points
falls as a power in proportion to n, and the estimate has every moment once n is large. This is judged numerically, on
rays in the logarithms of the distances from the ends. Under a discrete law a sample may also sit at one end of the
support. Of the roots of other equations, under censoring, and wherever the support moves, it is known only that they
keep to their ranges.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping

import numpy as np
import sympy as sp

from asymptotics._algebra.growth import Growth, Level
from asymptotics._codegen import compiled
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.expectations.known import means
from numeric.precision import in_turn

_STATIONS = np.array([8.0, 14.0])
_SPEEDS = (0, -1, 1, -2, 2)
_PLACES = np.array([-1.7, -0.6, 0.2, 0.9, 1.3, 2.1, 2.6])


@in_turn()
def tails_of(fit: Fit, names: Mapping[sp.Symbol, sp.Symbol]) -> dict[sp.Expr, Growth]:
    """The tails of the unknowns and of their distances from the ends of their ranges, under the given ``names``."""
    arguments: dict[sp.Expr, Growth] = {}
    for own, (lower, upper) in fit.ranges.items():
        unknown = names[own]
        low, high = (Level.UNKNOWN if (own, way) in _escapes(fit) else Level.TAME for way in (-1, 1))
        above = max(low if lower.is_infinite else Level.BOUNDED, high if upper.is_infinite else Level.BOUNDED)
        for end, level, sign in ((lower, low, 1), (upper, high, -1), (sp.S.Zero, Level.UNKNOWN, 0)):
            if end.is_finite:
                arguments.setdefault(unknown - end, Growth.of(unknown - end, above, level, sign))
                arguments.setdefault(end - unknown, Growth.of(end - unknown, above, level, -sign))
        if lower.is_positive or upper.is_negative:
            arguments[unknown] = Growth.of(unknown, above, Level.BOUNDED, 1 if lower.is_positive else -1)
    return arguments


def _inside(t: np.ndarray, lower: float, upper: float) -> np.ndarray:
    """The point of an interval that nears its ends, or runs off, exponentially in t."""
    if np.isinf(lower) and np.isinf(upper):
        return np.asarray(np.sinh(t))
    if np.isinf(lower) or np.isinf(upper):
        return np.asarray(upper - np.exp(-t) if np.isinf(lower) else lower + np.exp(t))
    return np.asarray(lower + (upper - lower) / (1 + np.exp(-t)))


def _samples(fit: Fit, lower: float, upper: float) -> Iterator[np.ndarray]:
    spread = _inside(_PLACES, lower, upper)
    yield np.round(spread) if fit.density.discrete else spread
    yield from (np.array([end]) for end in (lower, upper) if fit.density.discrete and np.isfinite(end))


@functools.lru_cache(maxsize=64)
def _escapes(fit: Fit) -> frozenset[tuple[sp.Symbol, int]]:
    """The unknowns that may run to an end of their range, each with -1 for the lower end or 1 for the upper."""
    ends = sp.Tuple(fit.density.lower, fit.density.upper)
    if not (fit.is_likelihood and fit.density.is_plain) or ends.has(*fit.unknowns):
        return frozenset(itertools.product(fit.unknowns, (-1, 1)))
    density, point = fit.density, means(fit.density).trials[0].point
    rays = np.array(list(itertools.product(_SPEEDS, repeat=len(fit.unknowns)))[1:])
    at = {symbol: np.array(float(value)) for symbol, value in point.items()}
    for (unknown, ends), speeds in zip(fit.ranges.items(), rays.T, strict=True):
        at[unknown] = _inside(0.3 + np.multiply.outer(speeds, _STATIONS), *map(float, ends))[..., None]
    log_density = compiled.for_numpy([density.variable, *at], [density.log_density])
    level = np.zeros(len(rays), dtype=bool)
    for sample in _samples(fit, *(float(end.xreplace(point)) for end in (density.lower, density.upper))):
        with np.errstate(all="ignore"):
            near, far = np.broadcast_to(log_density(sample, *at.values())[0], (len(rays), 2, len(sample))).mean(2).T
        level |= np.isfinite(far) & (far > near - 0.05 * np.ptp(_STATIONS))
    return frozenset((x, int(np.sign(s))) for ray in rays[level] for x, s in zip(fit.unknowns, ray, strict=True) if s)
