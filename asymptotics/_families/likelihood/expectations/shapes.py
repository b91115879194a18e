"""Moments in gamma and polygamma functions, under a law that a change of variable makes normal, gamma or beta."""

from __future__ import annotations

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._families.likelihood.expectations.charts import HALF, WHOLE, Chart
from asymptotics._families.likelihood.expectations.kernel import Kernel, Term
from asymptotics._families.likelihood.expectations.logs import ONE, LogField, Powers, dot, monomials, power_of

_A, _B = sp.Symbol("_a'", real=True), sp.Symbol("_b'", real=True)


@dataclass(frozen=True)
class Shape:
    """A family of kernels whose integral is known.

    The integral of exp(a·first + b·second) is a multiple of ``total``, where each of ``positive`` is positive.
    """

    first: Powers
    second: Powers
    total: sp.Expr
    positive: tuple[sp.Expr, ...]


_NORMAL = Shape(power_of(WHOLE), power_of(WHOLE, 2), sp.exp(-(_A**2) / (4 * _B) - sp.log(-_B) / 2), (-_B,))
_GAMMA = Shape(power_of(sp.log(HALF)), power_of(HALF), sp.gamma(_A + 1) * (-_B) ** (-_A - 1), (_A + 1, -_B))
_BETA = Shape(
    power_of(sp.log(HALF)),
    power_of(sp.log(1 + HALF)),
    sp.gamma(_A + 1) * sp.gamma(-_A - _B - 1) / sp.gamma(-_B),
    (_A + 1, -_A - _B - 1),
)
SHAPES = (_NORMAL, _GAMMA, _BETA)


class Shaped(Kernel):
    """A chart in which the law is normal, gamma, or beta of the second kind.

    With Z(a, b) the shape's integral and T its two statistics, the mean of T₁^j T₂^k exp(cT₁ + dT₂) is the derivative
    ∂a^j ∂b^k Z at (a + c, b + d), over Z(a, b).
    """

    def __init__(self, field: LogField, chart: Chart, shape: Shape, natural: tuple[Ratio, Ratio]) -> None:
        super().__init__(field, chart, field(1))
        self._shape, self._natural = shape, natural
        self._slope: Any = functools.cache(self._relative_derivative)
        self._cumulant: Any = functools.cache(lambda j, k, at: field(_at(_log_derivative(shape.total, j, k), *at)))

    @classmethod
    def find(cls, field: LogField, chart: Chart, shape: Shape) -> Shaped | None:
        found = _linear(chart.log_density, shape, chart.variable)
        return cls(field, chart, shape, found[:2]) if found and found[1] else None

    def _monomial(self, monomial: Powers) -> Term | None:
        field, shape = self._field, self._shape
        counts, exponent = [0, 0], field(0)
        for base, k in monomial:
            if k > 0 and base != HALF and power_of(base) in (shape.first, shape.second):
                counts[power_of(base) == shape.second] = k
            elif field.sign(field(base)) > 0:
                exponent += field.log(field(base)) * k
            else:
                return None
        if (shift := _linear(exponent, shape, self._chart.variable)) is None:
            return None
        a, b = self._natural
        moved = (a + shift[0]).expr, (b + shift[1]).expr
        needs = [field(_at(condition, *moved)).expr for condition in shape.positive]
        if any(need.is_nonpositive for need in needs):
            return None
        ratio = field(_at(shape.total, *moved)) / field(_at(shape.total, a.expr, b.expr)) * field.exp(shift[2])
        return ratio * self._slope(*counts, moved), needs

    def _relative_derivative(self, j: int, k: int, at: tuple[sp.Expr, sp.Expr]) -> Ratio:
        """∂a^j ∂b^k Z over Z, by Leibniz's rule on ∂Z = Z ∂log Z."""
        field = self._field
        if not j and not k:
            return field(1)
        up, left = (1, 0) if j else (0, 1), (j - 1, k) if j else (0, k - 1)
        terms = (
            (
                field(math.comb(left[0], r) * math.comb(left[1], s)),
                self._cumulant(r + up[0], s + up[1], at),
                self._slope(left[0] - r, left[1] - s, at),
            )
            for r, s in itertools.product(range(left[0] + 1), range(left[1] + 1))
        )
        return field.reduced(dot(field, terms))


def _at(x: sp.Expr, a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return x.xreplace({_A: a, _B: b})


@functools.cache
def _log_derivative(total: sp.Expr, j: int, k: int) -> sp.Expr:
    symbol, lower = (_A, (j - 1, k)) if j else (_B, (0, k - 1))
    if any(lower):
        return _log_derivative(total, *lower).diff(symbol)
    return sp.Add(*(factor.diff(symbol) / factor for factor in sp.Mul.make_args(total)))


def _linear(x: Ratio, shape: Shape, variable: sp.Symbol) -> tuple[Ratio, Ratio, Ratio] | None:
    """The coefficients of the shape's statistics, and the constant, if x has nothing else."""
    terms = monomials(x, variable)
    a, b, c = (terms.pop(key, x.field(0)) for key in (shape.first, shape.second, ONE))
    return None if terms else (a, b, c)
