"""Truncated power series in ε = n^(-1/2), with exact multivariate polynomials as coefficients."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import flint
import sympy as sp

from asymptotics._algebra.polynomials import Polynomial, context, to_flint
from numeric.errors import TooLargeError

MAX_WORK = 3 * 10**9
"""The most pairs of terms that the products of one ring may combine."""
_VARIABLES = 32


class SeriesRing:
    """The series in ε through ε^degree. Each variable of the coefficients stands for a SymPy expression, its meaning.

    Examples
    --------
    >>> ring = SeriesRing(3)
    >>> ((1 + ring.epsilon) ** -2).terms
    [1, -2, 3, -4]
    """

    def __init__(self, degree: int, variables: int = _VARIABLES) -> None:
        self.degree = degree
        self.context = context(variables)
        self.meanings: list[sp.Expr] = []
        self.zero = self.context.constant(0)
        self._work = 0

    def __call__(self, value: Any) -> Series:
        """A constant series. An expression that is not a rational number becomes a variable."""
        if isinstance(value, Series):
            return value
        value = sp.S(value)
        if value.is_Rational:
            return Series(self, [self.context.constant(to_flint(value))])
        return Series(self, [self.context.gen(self.index(value))])

    def index(self, meaning: sp.Expr) -> int:
        if meaning not in self.meanings:
            self.meanings.append(meaning)
        return self.meanings.index(meaning)

    @property
    def epsilon(self) -> Series:
        return self(1).shift(1)

    def dot(self, pairs: Iterable[tuple[Polynomial, Polynomial]]) -> Polynomial:
        """Return Σ a·b over the pairs, or raise `TooLargeError` once the ring has done too much work."""
        total = self.zero
        for a, b in pairs:
            if work := len(a) * len(b):
                self._work += work
                if self._work > MAX_WORK:
                    raise TooLargeError
                total = total + a * b
        return total


class Series:
    """An element of a `SeriesRing`. Terms beyond the ring's degree are never formed."""

    __slots__ = ("ring", "terms")

    def __init__(self, ring: SeriesRing, terms: Sequence[Polynomial]) -> None:
        self.ring = ring
        self.terms = [*terms[: ring.degree + 1], *[ring.zero] * (ring.degree + 1 - len(terms))]

    def __eq__(self, other: object) -> bool:
        return self.terms == self.ring(other).terms

    def __add__(self, other: Any) -> Series:
        return Series(self.ring, [a + b for a, b in zip(self.terms, self.ring(other).terms, strict=True)])

    def __neg__(self) -> Series:
        return Series(self.ring, [-a for a in self.terms])

    def __sub__(self, other: Any) -> Series:
        return self + -self.ring(other)

    def __rsub__(self, other: Any) -> Series:
        return self.ring(other) - self

    def __mul__(self, other: Any) -> Series:
        a, b = self.terms, self.ring(other).terms
        present = [j for j, term in enumerate(b) if len(term)]
        return Series(self.ring, [self.ring.dot((a[k - j], b[j]) for j in present if j <= k) for k in range(len(a))])

    def __truediv__(self, other: int) -> Series:
        return Series(self.ring, [a / other for a in self.terms])

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: Any) -> Series:
        """Any power of a series that starts with 1, or a whole positive power of any series.

        y = f^a solves f y' = a f' y, so k y_k = Σ_j (a j - k + j) f_j y_(k-j).
        """
        exponent, f = sp.Rational(exponent), self.terms
        if exponent.is_Integer and exponent >= 0:
            result = self.ring(1)
            for _ in range(exponent):
                result *= self
            return result
        if not f[0].is_one():
            raise ValueError("Only a series that starts with 1 has negative and fractional powers.")
        a, y = to_flint(exponent), [f[0]]
        for k in range(1, len(f)):
            y.append(self.ring.dot((f[j] * ((a * j - k + j) / k), y[k - j]) for j in range(1, k + 1)))
        return Series(self.ring, y)

    def exp(self) -> Series:
        """The exponential of a series that starts with 0: k y_k = Σ_j j f_j y_(k-j)."""
        f, y = self.terms, [self.ring.zero + 1]
        if not f[0].is_zero():
            raise ValueError("Only a series that starts with 0 has an exponential.")
        for k in range(1, len(f)):
            y.append(self.ring.dot((f[j] * flint.fmpq(j, k), y[k - j]) for j in range(1, k + 1)))
        return Series(self.ring, y)

    def log(self) -> Series:
        """The logarithm of a series that starts with 1: ε y' = ε f'/f."""
        slope = Series(self.ring, [term * k for k, term in enumerate(self.terms)]) * self**-1
        return Series(self.ring, [term / max(k, 1) for k, term in enumerate(slope.terms)])

    def shift(self, places: int) -> Series:
        """Multiply by ε^places. A negative shift is for series that are polynomials in ε, known in full."""
        if any(len(term) for term in self.terms[: max(-places, 0)]):
            raise ValueError("The shift would leave a negative power.")
        return Series(self.ring, [self.ring.zero] * places + self.terms[max(-places, 0) :])

    @property
    def limit(self) -> Series:
        """The constant term, as a series."""
        return Series(self.ring, self.terms[:1])
