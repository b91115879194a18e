"""Moments in Φ, under a law that has t + 1/t in its exponent, as the Birnbaum-Saunders law does."""

from __future__ import annotations

import functools
from collections.abc import Callable

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import abbreviation
from asymptotics._algebra.special import Phi, phi
from asymptotics._families.likelihood.expectations.charts import HALF, Chart
from asymptotics._families.likelihood.expectations.kernel import Kernel, Term, weight_of
from asymptotics._families.likelihood.expectations.logs import LogField, Powers, monomials, power_of


class Reciprocal(Kernel):
    """The kernel exp(-(t + 1/t)/(2v)), against t^(m - 1/2)/(1 + t)^k for whole m and k.

    Put z = √t - 1/√t and y = √t + 1/√t, so that y² = z² + 4 and dz = y dt/(2t). The kernel is then that of a normal z
    with variance v. Adding the mirror images t and 1/t turns the function into 2 T(y/2)/y^(k + 1), where T is
    Chebyshev's polynomial of degree |2m + 1 - k|. That is a sum of whole powers of y², whose means M follow from
    Stein's identity:

        M(j + 1) = (4 + (2j + 1) v) M(j) - 8 j v M(j - 1),    M(0) = 1,    M(-1) = Φ(-2/√v)/(2 √v φ(2/√v)).
    """

    def __init__(self, field: LogField, chart: Chart, weight: Ratio, variance: Ratio) -> None:
        super().__init__(field, chart, weight)
        self._variance = variance
        self._mean: Callable[[int], Ratio] = functools.cache(self._of_power)

    @classmethod
    def find(cls, field: LogField, chart: Chart) -> Reciprocal | None:
        """The rule for an exponent -a t^k - b/t^k, which a power and a scale make symmetric."""
        terms = monomials(chart.log_density, HALF)
        k = next((k for term in terms for _, k in term if k > 0 and term == power_of(HALF, k)), 0)
        a, b = (-terms.get(power_of(HALF, j), field(0)) for j in (k, -k))
        if not k or field.sign(a) <= 0 or field.sign(b) <= 0:
            return None
        if (moved := chart.moved(field, (HALF * field.power(b / a, sp.S.Half).expr) ** sp.Rational(1, k))) is None:
            return None
        terms = monomials(moved.log_density, HALF)
        a, b = (-terms.pop(power_of(HALF, j), field(0)) for j in (1, -1))
        weight = weight_of(field, terms)
        return cls(field, moved, weight, 1 / (2 * a)) if weight and a and a == b else None

    def _monomial(self, monomial: Powers) -> Term | None:
        powers = dict(monomial)
        root, m, k = powers.pop(sp.sqrt(HALF), 0), powers.pop(HALF, 0) + 1, -powers.pop(1 + HALF, 0)
        if powers or root != 1:
            return None
        terms = sp.chebyshevt_poly(abs(2 * m + 1 - k), polys=True).terms()
        return self._field.sum(self._mean((j - k - 1) // 2) * (c / 2**j) for (j,), c in terms), []

    def _of_power(self, j: int) -> Ratio:
        """M(j)."""
        field, v, M = self._field, self._variance, self._mean
        if j == -1:
            edge = 2 / field.power(v, sp.S.Half)
            return edge / 4 * field(abbreviation("R", Phi(-edge.expr) / phi(edge.expr)))
        if j < 0:
            return ((4 + v * (2 * j + 3)) * M(j + 1) - M(j + 2)) / (v * 8 * (j + 1))
        return (4 + v * (2 * j - 1)) * M(j - 1) - v * 8 * (j - 1) * M(j - 2) if j else field(1)
