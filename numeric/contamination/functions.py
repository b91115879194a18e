"""Special functions and integrals of Taylor numbers: all that a compiled formula may call beyond arithmetic."""

import itertools
import math
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import special

from numeric.contamination.taylor import UFUNCS, Taylor, degree, full_ring, unit
from numeric.errors import UnsupportedError

_TIE = 1e-13


def _from_derivatives(derivative: Callable[[int, Any], Any]) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        if not isinstance(x, Taylor):
            return derivative(0, x)
        x = x.at_power()
        return x.through(lambda k: derivative(k, x.constant) / math.factorial(k))

    return function


def _from_slope(value: Callable[[Any], Any], slope: Callable[[Any], Any]) -> Callable[[Taylor], Taylor]:
    """The function whose derivative is ``slope``, which is itself expanded in one variable."""

    def function(x: Taylor) -> Taylor:
        x = x.at_power()
        ring = full_ring(1, max(map(degree, x.ring)))
        slopes = slope(Taylor.variable(ring, 1) + x.constant).terms
        return x.through(lambda k: slopes.get((k - 1) * unit(1), 0.0) / k if k else value(x.constant))

    return function


def _side(x: Taylor) -> Any:
    """+1 or -1, for a function that is smooth across zero but is best computed on each side in its own way."""
    return np.where(x.constant < 0, -1.0, 1.0)


def _sign(x: Taylor) -> Any:
    """The sign of the constant term. A single number that tends to zero is refused, since it sits on a kink."""
    moves = max((float(np.abs(c).max()) for c in x.rest.terms.values()), default=0.0)
    if not np.ndim(x.constant) and moves and abs(x.constant) <= _TIE * moves:
        raise UnsupportedError("Quadrature needs a formula with no kink at its limit; use method='simulation'.")
    return np.sign(x.constant)


def _larger(a: Any, b: Any) -> Any:
    above = _sign(a - b) > 0
    return a * (1.0 * above) + b * (1.0 - above) if np.ndim(above) else a if above else b


def _logaddexp(a: Any, b: Any) -> Any:
    side = _side(gap := (a - b).at_power())
    return a * ((1 + side) / 2) + b * ((1 - side) / 2) + np.log1p(np.exp(-side * gap))


def _tanh_slope(x: Taylor) -> Any:
    small = np.exp(-2 * _side(x) * x)
    return 4 * small / (1 + small) ** 2


def normal_density(x: Any) -> Any:
    """φ(x), of an array or a Taylor number."""
    return np.exp(x * x / -2) / math.sqrt(2 * math.pi)


def _log_ndtr_slope(x: Taylor) -> Any:
    """phi(x)/Phi(x). In the lower tail it is Laplace's continued fraction, whose derivatives do not cancel."""
    far = 1.0 * (x.constant < -4)
    near, tail = x.rest + np.maximum(x.constant, -4), -x.rest - np.minimum(x.constant, -4)
    ratio = tail
    for k in range(50 if np.any(far) else 0, 0, -1):
        ratio = tail + k / ratio
    return ratio * far + normal_density(near) / special.ndtr(near) * (1 - far)


def _ndtri(p: Taylor) -> Taylor:
    """The normal quantile by Newton's method, each pass of which doubles the number of terms that are right."""
    p = p.at_power()
    x = Taylor.of(p.ring, special.ndtri(p.constant))
    for _ in range(max(map(degree, p.ring)).bit_length()):
        x = x + (p.rest - special.ndtr(x).rest) / normal_density(x)
    return x


def _scaled_bessel(order: int) -> Callable[[Taylor], Any]:
    """I(x) exp(-|x|). The derivative of each I is the mean of its neighbours in order."""

    def slope(k: int, x: Any) -> Any:
        return sum(math.comb(k, j) * special.ive(order - k + 2 * j, x) for j in range(k + 1)) / 2**k

    return lambda x: _from_derivatives(slope)(x) * np.exp(x.at_power().rest * -_side(x))


def _log(x: Any) -> Any:
    x = x.at_power()
    return (x / x.constant).through(lambda k: -((-1.0) ** k) / k if k else np.log(x.constant))


UFUNCS |= {
    np.sign: _sign,
    np.maximum: _larger,
    np.minimum: lambda a, b: -_larger(-a, -b),
    np.logaddexp: _logaddexp,
    np.log: _log,
    np.log1p: _from_slope(np.log1p, lambda x: 1 / (1 + x)),
    np.expm1: _from_slope(np.expm1, np.exp),
    np.sin: _from_derivatives(lambda k, x: (np.sin, np.cos)[k % 2](x) * (-1) ** (k // 2)),
    np.cos: _from_derivatives(lambda k, x: (np.cos, np.sin)[k % 2](x) * (-1) ** ((k + 1) // 2)),
    np.sinh: _from_derivatives(lambda k, x: (np.sinh, np.cosh)[k % 2](x)),
    np.cosh: _from_derivatives(lambda k, x: (np.cosh, np.sinh)[k % 2](x)),
    np.tan: _from_slope(np.tan, lambda x: np.cos(x) ** -2),
    np.tanh: _from_slope(np.tanh, _tanh_slope),
    np.arctan: _from_slope(np.arctan, lambda x: 1 / (1 + x * x)),
    np.arcsin: _from_slope(np.arcsin, lambda x: (1 - x * x) ** -0.5),
    np.arccos: _from_slope(np.arccos, lambda x: -((1 - x * x) ** -0.5)),
    np.arcsinh: _from_slope(np.arcsinh, lambda x: (1 + x * x) ** -0.5),
    np.arccosh: _from_slope(np.arccosh, lambda x: ((x - 1) * (x + 1)) ** -0.5),
    np.arctanh: _from_slope(np.arctanh, lambda x: 1 / (1 - x * x)),
    special.i0e: _scaled_bessel(0),
    special.i1e: _scaled_bessel(1),
    special.ndtri: _ndtri,
    special.ndtr: _from_slope(special.ndtr, normal_density),
    special.log_ndtr: _from_slope(special.log_ndtr, _log_ndtr_slope),
    special.expit: _from_slope(special.expit, lambda x: _tanh_slope(x / 2) / 4),
    special.logit: _from_slope(special.logit, lambda x: 1 / (x * (1 - x))),
    special.gammaln: _from_derivatives(lambda k, x: special.polygamma(k - 1, x) if k else special.gammaln(x)),
    special.gamma: lambda x: np.exp(special.gammaln(x).rest) * special.gamma(x.constant),
}

SPECIAL = SimpleNamespace(
    **{
        name: getattr(special, name)
        for name in ("ndtr", "log_ndtr", "ndtri", "i0e", "i1e", "logit", "gamma", "gammaln")
    },
    polygamma=lambda m, x: _from_derivatives(lambda k, c: special.polygamma(m + k, c))(x),
    zeta=lambda s, x: _from_derivatives(lambda k, c: (-1) ** k * special.poch(s, k) * special.zeta(s + k, c))(x),
)
"""What stands for `scipy.special`, two of whose functions accept nothing but arrays."""


def under_the_integral(routine: Callable[..., Any]) -> Callable[..., Any]:
    """A compiled formula's routine of integration or summation, for inputs and edges that may be Taylor numbers.

    Each coefficient is one more integral for the ``routine``. Where an edge moves, the nodes next to it move with it.
    """

    def integrals(integrand: Any, inputs: Sequence[Any], edges: Sequence[Any], whole: bool) -> Any:
        rings = [x.ring for x in (*inputs, *edges) if isinstance(x, Taylor)]
        if not rings:
            return routine(integrand, inputs, edges, whole)
        ring = min(rings, key=len)
        lower, *knots, upper = (Taylor.of(ring, edge).at_power() for edge in edges)
        knots = sorted(
            (knot for knot in knots if lower.constant < knot.constant < upper.constant), key=lambda x: x.constant
        )
        pieces = [(a, b) for a, b in itertools.pairwise([lower, *knots, upper]) if a.constant < b.constant]
        pieces = pieces or [(lower, upper)]  # A sum may have a single term.
        return [sum(parts) for parts in zip(*(_piece(routine, integrand, inputs, *own) for own in pieces), strict=True)]

    return integrals


def _piece(routine: Callable[..., Any], integrand: Any, inputs: Sequence[Any], a: Taylor, b: Taylor) -> list[Taylor]:
    ring, length = a.ring, b.constant - a.constant
    stretch = (b.rest - a.rest) / length if math.isfinite(length) else a.rest * 0.0
    places: list[tuple[int, int]] = []

    def coefficients(anchor: Any, offset: Any, *_: Any) -> list[Any]:
        if a.rest.terms or b.rest.terms:
            moved = a.rest + stretch * (anchor - a.constant + offset) if math.isfinite(length) else a.rest + b.rest
            offset = moved + offset
        height, *kernels = integrand(anchor, offset, *inputs)
        height = Taylor.of(ring, height)
        mass = np.exp(height.rest) * (1 + stretch)
        rows = [(mass * kernel).at_power().terms for kernel in (1.0, *kernels)]
        places[:] = [(row, key) for row, terms in enumerate(rows) for key in sorted(terms)]
        return [height.constant, *(rows[row][key] for row, key in places)]

    values = routine(coefficients, [], [a.constant, b.constant], False)[1:]
    found = [Taylor(ring, {}) for _ in range(places[-1][0] + 1)]
    for (row, key), value in zip(places, values, strict=True):
        found[row].terms[key] = value
    return found
