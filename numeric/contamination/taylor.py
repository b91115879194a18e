"""Truncated Taylor numbers, which ordinary NumPy code accepts in place of floats.

A monomial is packed into one integer, so that the product of two monomials is their sum. Variable 0 is always 1/n.
"""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from numeric.errors import UnsupportedError

Ring = frozenset[int]
"""The monomials that are kept. With each, it holds all that divide it."""

STEP = 1
"""The monomial 1/n."""
NO_POWER_SERIES = "Quadrature needs a formula that is a power series in 1/n; use method='simulation'."

_BASE = 64
_HUGE = 1e200


def monomial(exponents: Iterable[int]) -> int:
    """The integer that stands for the monomial with these exponents."""
    return sum(exponent * _BASE**place for place, exponent in enumerate(exponents))


def unit(place: int) -> int:
    """The monomial that is one variable."""
    return int(_BASE**place)


@functools.lru_cache(maxsize=2**16)
def exponents(key: int, count: int = 0) -> tuple[int, ...]:
    """The inverse of `monomial`, for at least ``count`` variables."""
    return (key % _BASE, *exponents(key // _BASE, max(count - 1, 0))) if key or count else ()


def degree(key: int) -> int:
    """The degree of a monomial. 1/n counts twice, since it is as small as the square of a sample mean's deviation."""
    return sum(exponents(key)) + key % _BASE


@functools.lru_cache(maxsize=256)
def up_to(ring: Ring, most: int) -> Ring:
    return frozenset(key for key in ring if degree(key) <= most)


@functools.lru_cache(maxsize=256)
def full_ring(count: int, most: int) -> Ring:
    """All monomials up to a degree, in 1/n and ``count`` further variables."""
    if not count:
        return frozenset(range(most // 2 + 1))
    return frozenset(
        key + power * unit(count) for power in range(most + 1) for key in full_ring(count - 1, most - power)
    )


class Taylor:
    """n^power times a polynomial, whose coefficients are floats or arrays that broadcast against one another.

    Examples
    --------
    The series of n·log(1 + 1/n) starts 1 - 1/(2n), and the factor n costs it one order:

    >>> n = Taylor(full_ring(0, 4), {0: 1.0}, power=1)
    >>> x = n * np.log(1 + 1 / n)
    >>> x.power, float(x.terms[STEP]), float(x.terms[2 * STEP])
    (1, 1.0, -0.5)
    """

    __slots__ = ("power", "ring", "terms")

    def __init__(self, ring: Ring, terms: dict[int, Any], power: Fraction | int = 0) -> None:
        self.ring, self.terms, self.power = ring, terms, power

    @classmethod
    def of(cls, ring: Ring, x: Any) -> Taylor:
        return x if isinstance(x, Taylor) else cls(ring, {0: x})

    @classmethod
    def variable(cls, ring: Ring, place: int) -> Taylor:
        return cls(ring, {unit(place): 1.0} if unit(place) in ring else {})

    @property
    def constant(self) -> Any:
        return self.terms.get(0, np.float64(0))

    @property
    def rest(self) -> Taylor:
        """The polynomial without its constant."""
        return Taylor(self.ring, {key: c for key, c in self.terms.items() if key}, self.power)

    def within(self, ring: Ring) -> Taylor:
        """The same number with only the monomials of another ring."""
        return Taylor(ring, {key: c for key, c in self.terms.items() if key in ring}, self.power)

    def map(self, linear: Callable[[Any], Any]) -> Taylor:
        """A linear operation, applied to each coefficient."""
        return Taylor(self.ring, {key: linear(c) for key, c in self.terms.items()}, self.power)

    def at_power(self, power: Fraction | int = 0) -> Taylor:
        """The same number, with a higher power of n in front."""
        if power == self.power:
            return self
        gap = Fraction(power - self.power)
        if gap < 0 or gap.denominator > 1:
            raise UnsupportedError(NO_POWER_SERIES)
        terms = {key + gap.numerator: c for key, c in self.terms.items() if gap < _BASE // 2}
        return Taylor(self.ring, terms, power).within(self.ring)

    def __add__(self, other: Any) -> Taylor:
        other = Taylor.of(self.ring, other)
        power, ring = max(self.power, other.power), min(self.ring, other.ring, key=len)
        terms = self.at_power(power).within(ring).terms
        for key, c in other.at_power(power).terms.items():
            if key in ring:
                terms[key] = terms[key] + c if key in terms else c
        return Taylor(ring, terms, power)

    def __mul__(self, other: Any) -> Taylor:
        if not isinstance(other, Taylor):
            return Taylor(self.ring, {key: c * other for key, c in self.terms.items()}, self.power)
        ring, terms, factors = min(self.ring, other.ring, key=len), dict[int, Any](), other.terms.items()
        for left, a in self.terms.items():
            for right, b in factors:
                if (key := left + right) in ring:
                    _gather(terms, key, a * b)
        return Taylor(ring, terms, self.power + other.power)

    def __pow__(self, exponent: Any) -> Taylor:
        if isinstance(exponent, Taylor) or np.ndim(exponent):
            return _exp(np.log(self) * exponent)
        if exponent in range(2, 9):
            return math.prod([self] * (int(exponent) - 1), start=self)
        base, power = np.asarray(self.constant, dtype=float), self.power * Fraction(exponent).limit_denominator(1000)
        series = Taylor(self.ring, self.terms)
        if exponent >= 0 and exponent % 1 == 0:
            found = series.through(lambda k: special.binom(exponent, k) * base ** max(exponent - k, 0))
        else:  # Relative to the base, so that nothing overflows before it does.
            relative = series.map(lambda c: c / base)
            if exponent < 0 and (huge := np.abs(base) > _HUGE).any():  # as in the far tail of 1/(1 + exp(w))
                relative = relative.map(lambda c: np.where(huge & ~np.isfinite(c), 0.0, c))
            found = relative.through(lambda k: math.prod((exponent - j) / (j + 1) for j in range(k))) * base**exponent
        return Taylor(self.ring, found.terms, power)

    def through(self, coefficient: Callable[[int], Any]) -> Taylor:
        """A function of this number, given the function's Taylor coefficients at the constant."""
        total, rest = Taylor(self.ring, {0: coefficient(0)}), self.rest
        term, k = rest, 1
        while term.terms:
            total, term, k = total + term * coefficient(k), term * rest, k + 1
        return total

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Taylor:
        return self * -1.0

    def __sub__(self, other: Any) -> Taylor:
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> Taylor:
        return (-self).__add__(other)

    def __truediv__(self, other: Any) -> Taylor:
        return self * (other**-1 if isinstance(other, Taylor) else np.divide(1.0, other))

    def __rtruediv__(self, other: Any) -> Taylor:
        return (self**-1).__mul__(other)

    def __rpow__(self, base: Any) -> Taylor:
        return _exp(self * np.log(base))

    def __abs__(self) -> Taylor:
        return self.__mul__(np.sign(self))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> Any:
        if ufunc not in UFUNCS:
            raise UnsupportedError(f"Quadrature cannot expand the function {ufunc.__name__}; use method='simulation'.")
        return UFUNCS[ufunc](*inputs)


def _gather(terms: dict[int, Any], key: int, product: Any) -> None:
    """Add a fresh product to a sum of fresh products, in place if their shapes allow."""
    if key not in terms:
        terms[key] = product
    elif type(product) is np.ndarray and product.shape == np.shape(terms[key]):
        terms[key] += product
    else:
        terms[key] = terms[key] + product


def _exp(x: Taylor) -> Taylor:
    value = np.exp((x := x.at_power()).constant)
    return x.through(lambda k: value / math.factorial(k))


def _either(forward: Callable[[Any, Any], Any], backward: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: forward(a, b) if isinstance(a, Taylor) else backward(b, a)


UFUNCS: dict[Any, Callable[..., Any]] = {
    np.add: _either(Taylor.__add__, Taylor.__add__),
    np.subtract: _either(Taylor.__sub__, Taylor.__rsub__),
    np.multiply: _either(Taylor.__mul__, Taylor.__mul__),
    np.divide: _either(Taylor.__truediv__, Taylor.__rtruediv__),
    np.power: _either(Taylor.__pow__, Taylor.__rpow__),
    np.negative: operator.neg,
    np.absolute: abs,
    np.square: lambda x: x * x,
    np.sqrt: lambda x: x**0.5,
    np.exp: _exp,
}
"""How each of NumPy's and SciPy's functions acts on Taylor numbers. ``functions`` adds the rest."""


class Substitution:
    """The values of polynomials at given Taylor ``numbers``, which have no constant terms. 1/n stays as it is.

    A costly function is expanded once in its own few variables, and then used through this. The products of the
    ``numbers`` are kept from one polynomial to the next.
    """

    def __init__(self, ring: Ring, numbers: Sequence[Taylor]) -> None:
        self._ring, self._numbers = ring, [Taylor.variable(ring, 0), *numbers]
        self._products = {0: Taylor(ring, {0: 1.0})}

    def product(self, key: int) -> Taylor:
        if key not in self._products:
            last = len(exponents(key)) - 1
            self._products[key] = self.product(key - unit(last)) * self._numbers[last]
        return self._products[key]

    def __call__(self, polynomial: Taylor, factor: Taylor | None = None) -> Taylor:
        """The polynomial's value. With a small ``factor`` it is their product, and fewer terms are formed."""
        terms: dict[int, Any] = {}
        ring = self._ring if factor is None else beside(self._ring, factor)
        for own, coefficient in polynomial.terms.items():
            for key, c in self.product(own).terms.items():
                if key in ring:
                    _gather(terms, key, c * coefficient)
        value = Taylor(self._ring, terms, polynomial.power)
        return value if factor is None else value * factor


def beside(ring: Ring, factor: Taylor) -> Ring:
    """The monomials that matter in a number that is to be multiplied by ``factor``."""
    return frozenset(key for key in ring if any(key + own in ring for own in factor.terms))
