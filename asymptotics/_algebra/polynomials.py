"""Small tools on FLINT's multivariate polynomials over the rationals."""

import itertools
import math
import re
from typing import Any, TypeAlias

import flint
import sympy as sp

Polynomial: TypeAlias = Any  # flint.fmpq_mpoly
Term: TypeAlias = tuple[str, tuple[tuple[int, int], ...]]
"""A fraction as text, and the index and exponent of each variable that it multiplies."""


def context(size: int) -> Any:
    """Return FLINT's ring of polynomials in ``size`` variables, x0, x1 and so on."""
    return flint.fmpq_mpoly_ctx.get(("x", size), "lex")


def to_flint(number: sp.Rational) -> Any:
    return flint.fmpq(number.p, number.q)


def to_sympy(number: Any) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def is_constant(polynomial: Polynomial) -> bool:
    """Say whether a polynomial is constant, without reading every term as FLINT's own test does."""
    return len(polynomial) < 2 and bool(polynomial.is_constant())


def moved(polynomial: Polynomial, to: Any) -> Polynomial:
    """The same polynomial in another context. Going through its text is far faster than FLINT's projection."""
    if is_constant(polynomial):
        return to.constant(polynomial.leading_coefficient())
    return flint.fmpq_mpoly(str(polynomial), to)


def used(polynomial: Polynomial) -> list[int]:
    """The indices of the variables that occur."""
    return [] if is_constant(polynomial) else list(itertools.compress(itertools.count(), polynomial.degrees()))


def sparse_terms(text: str) -> list[Term]:
    """The terms of a polynomial, from FLINT's text. Its lists of exponents have every variable, and are slow."""
    return [
        (sign + (number or "1"), tuple((int(i), int(k or 1)) for i, k in re.findall(r"x(\d+)\^?(\d*)", variables)))
        for sign, number, variables in re.findall(r"(-?) ?(?=[\dx])([\d/]*)(\S*)", text)
    ]


def by_power(polynomial: Polynomial, index: int) -> dict[int, Polynomial]:
    """The nonzero coefficients of the powers of one variable."""
    variable = polynomial.context().gen(index)
    parts = {}
    power = 0
    while not polynomial.is_zero():
        polynomial, rest = divmod(polynomial, variable)
        if not rest.is_zero():
            parts[power] = rest
        power += 1
    return parts


def by_monomial(polynomial: Polynomial, indices: list[int]) -> dict[tuple[int, ...], Polynomial]:
    """The nonzero coefficients of the monomials in some of the variables, by their exponents."""
    parts: dict[tuple[int, ...], Polynomial] = {} if polynomial.is_zero() else {(): polynomial}
    for index in indices:
        parts = {(*key, power): part for key, whole in parts.items() for power, part in by_power(whole, index).items()}
    return parts


def factor(polynomial: Polynomial) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """FLINT's factorisation, whose time grows with the context, in a context of only the variables that occur."""
    if is_constant(polynomial):
        return polynomial.leading_coefficient(), []
    whole, degrees = polynomial.context(), {index: k for index, k in enumerate(polynomial.degrees()) if k}
    if len(polynomial) == 1:
        return polynomial.leading_coefficient(), [(whole.gen(index), k) for index, k in degrees.items()]
    linear = [index for index, k in degrees.items() if k == 1]
    if linear and polynomial.gcd(polynomial.derivative(linear[-1])).is_constant():
        # a x + b is irreducible for coprime a and b, which FLINT is slow to see among many variables.
        numbers = polynomial.coeffs()
        constant = flint.fmpq(math.gcd(*(int(c.p) for c in numbers)), math.lcm(*(int(c.q) for c in numbers)))
        constant *= 1 if numbers[0] > 0 else -1
        return constant, [(polynomial / constant, 1)]
    own = flint.fmpq_mpoly_ctx.get([whole.name(index) for index in degrees], "lex")
    constant, factors = polynomial.project_to_context(own).factor()
    return constant, [(part.compose(*map(whole.gen, degrees), ctx=whole), power) for part, power in factors]
