"""The distribution function of Q = c + Σ (aⱼzⱼ² + bⱼzⱼ), for independent standard normal zⱼ.

Q has the cumulant function K(s) = cs + Σ [bⱼ²s²/(2(1 - 2aⱼs)) - ½log(1 - 2aⱼs)], and with f(s) = K(s) - log s,

    P(Q > 0) = Im ∫ exp f(s) ds / π

along any path that rises to infinity from a point s > 0 at which K is finite. All singularities are real. On a vertical
path the integrand oscillates and may fall as slowly as |s|^(-3/2). So the path starts at the saddle point of f, and is
a polygon whose sides follow the steepest descent as far as they can while rising at 30° or more. Each side has a Gauss
rule, and a length that is limited by f', by f'' and by the distance to the nearest singularity.
"""

import math

import numpy as np

from numeric.arrays import Array
from numeric.errors import ConvergenceError
from numeric.jit import jit

ACCURACY = 1e-10
"""An allowance for the absolute error of one probability. The tests hold the rule to it on hard forms."""

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_MOST_SIDES = 500
_NEGLIGIBLE = math.log(1e-13)


def chance_negative(squares: Array, slopes: Array, constants: Array) -> Array:
    """P(Q < 0) for the a and b in each row, and each c. A Q that is identically zero gives ½."""
    found: Array = _chances(*(np.ascontiguousarray(part, dtype=float) for part in (squares, slopes, constants)))
    if np.isnan(found).any():
        raise ConvergenceError("The error of a quadratic rule could not be computed; use less extreme populations.")
    return found


@jit(nogil=True, error_model="numpy")
def _chances(squares: Array, slopes: Array, constants: Array) -> Array:
    count, p = squares.shape
    out, a, b2 = np.empty(count), np.empty(p), np.empty(p)
    for r in range(count):
        mean, variance = constants[r], 0.0
        for j in range(p):
            mean += squares[r, j]
            variance += 2 * squares[r, j] ** 2 + slopes[r, j] ** 2
        if variance == 0:
            out[r] = (1 - np.sign(mean)) / 2
            continue
        # The tail away from the mean is the one computed, so that a small probability keeps its digits.
        scale = (-1 if mean > 0 else 1) / math.sqrt(variance)
        for j in range(p):
            a[j], b2[j] = squares[r, j] * scale, (slopes[r, j] * scale) ** 2
        tail = _upper_tail(a, b2, constants[r] * scale)
        out[r] = tail if mean > 0 else 1 - tail
    return out


@jit(error_model="numpy")
def _saddle(a: Array, b2: Array, c: float) -> float:
    """Roughly the root of f', by Newton's method in a bracket. Infinite if Q is as good as never positive."""
    low, high = 0.0, 0.5 / a.max() if a.max() > 0 else math.inf
    s = min(1.0, high / 2)
    for _ in range(200):
        first, second = c - 1 / s, 1 / s**2
        for j in range(len(a)):
            g = 1 / (1 - 2 * a[j] * s)
            first += g * (a[j] + b2[j] * s * (1 + g) / 2)
            second += g * g * (2 * a[j] ** 2 + b2[j] * g)
        if first * first < 0.01 * second:
            return s
        low, high = (s, high) if first < 0 else (low, s)
        s -= first / second
        if not low < s < high:
            s = (low + high) / 2
        if s > 1e30:
            break
    return math.inf


@jit(error_model="numpy", fastmath={"contract"})
def _integrand(a: Array, b2: Array, c: float, s: complex) -> complex:
    """The value of exp f(s). The root of Π(1 - 2aⱼs) changes sign whenever the product crosses the negative axis."""
    total, product, sign, logs = 0j, 1 + 0j, 1.0, 0.0
    for j in range(len(a)):
        factor = complex(1 - 2 * a[j] * s.real, -2 * a[j] * s.imag)
        total += factor.conjugate() * (b2[j] / (factor.real**2 + factor.imag**2))
        above = product.imag >= 0
        product *= factor
        if above != (product.imag >= 0) and above == (factor.imag > 0):
            sign = -sign
        size = abs(product.real) + abs(product.imag)
        if not 1e-50 < size < 1e50:
            product, logs = product * (1 / size), logs + math.log(size)
    exponent = s * (c + 0.5 * s * total)
    modulus = math.sqrt(product.real**2 + product.imag**2)
    larger = math.sqrt((modulus + abs(product.real)) / 2)
    smaller = abs(product.imag) / (2 * larger)
    real, imaginary = (larger, smaller) if product.real >= 0 else (smaller, larger)
    below = s * complex(real, imaginary if product.imag >= 0 else -imaginary)
    length = sign * math.exp(exponent.real - logs / 2) / (below.real**2 + below.imag**2)
    return complex(length * math.cos(exponent.imag), length * math.sin(exponent.imag)) * below.conjugate()


@jit(error_model="numpy")
def _survey(a: Array, b2: Array, c: float, s: complex) -> tuple[complex, float, float]:
    """The slope f'(s), the length of a side from s, and the log of a bound on |exp K| straight above s."""
    nearest = s.real**2 + s.imag**2
    first, second, bound = c - s.conjugate() * (1 / nearest), 1 / nearest, c * s.real
    for j in range(len(a)):
        factor = 1 - 2 * a[j] * s
        norm = factor.real**2 + factor.imag**2
        g = factor.conjugate() * (1 / norm)
        first += g * (a[j] + b2[j] * s * (1 + g) * 0.5)
        second += (2 * a[j] ** 2 + b2[j] / math.sqrt(norm)) / norm
        nearest = min(nearest, norm / (4 * a[j] ** 2))
        bound += b2[j] * (s * s * g).real / 2 - math.log(norm) / 4
        if g.real < 0:
            bound -= b2[j] * g.real / (8 * a[j] ** 2)
    return first, min(0.9 * math.sqrt(nearest), 12 / abs(first), 3.5 / math.sqrt(second)), bound


@jit(error_model="numpy")
def _upper_tail(a: Array, b2: Array, c: float) -> float:
    start = _saddle(a, b2, c)
    if start == math.inf:
        return 0.0
    s, direction, total = complex(start), 1j, 0.0
    _, length, chernoff = _survey(a, b2, c, s)
    if chernoff < -600:
        return 0.0
    for _ in range(_MOST_SIDES):
        half = direction * (length / 2)
        for k in range(len(_NODES)):
            total += _WEIGHTS[k] * (half * _integrand(a, b2, c, s + half * (1 + _NODES[k]))).imag
        s += 2 * half
        slope, length, bound = _survey(a, b2, c, s)
        if bound < chernoff + _NEGLIGIBLE:
            return min(max(total / math.pi, 0.0), 1.0)
        direction = -slope.conjugate() * (1 / abs(slope))
        if direction.imag < 0.5:
            direction = complex(math.copysign(math.sqrt(0.75), direction.real), 0.5)
    return math.nan
