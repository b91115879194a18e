"""Moments in log 2 and values of ζ, under a law that is rational in e^t on t > 0, as the half-logistic law is."""

from __future__ import annotations

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._families.likelihood.expectations.charts import HALF, Chart
from asymptotics._families.likelihood.expectations.kernel import Kernel, Term, weight_of
from asymptotics._families.likelihood.expectations.logs import LogField, Powers, monomials

_N = sp.Dummy()


class Geometric(Kernel):
    """The integrals over t > 0 of t^j q^m/(1 - s q)^k, where q = e^-t and s = ±1.

    The function of q is a series Σ s^(n - m) C(n - m + k - 1, k - 1) q^n over n ≥ m, and t^j q^n has the integral
    j!/n^(j + 1). The binomial coefficient is a polynomial in n, so what is left are sums of s^n/n^i. Those are
    Dirichlet's η or Riemann's ζ, continued analytically in j. The poles of ζ cancel in a moment that is finite.
    """

    def __init__(self, field: LogField, chart: Chart, weight: Ratio, s: int) -> None:
        super().__init__(field, chart, weight)
        self._s = s

    @classmethod
    def find(cls, field: LogField, chart: Chart) -> Geometric | None:
        if weight := weight_of(field, monomials(chart.log_density, HALF)):
            for divisor, _ in weight.denominator.factors()[1]:
                if (s := sp.exp(HALF) - divisor.expr) in (1, -1):
                    return cls(field, chart, weight, int(s))
        return None

    def _monomial(self, monomial: Powers) -> Term | None:
        powers, s = dict(monomial), self._s
        j, k = powers.pop(HALF, 0), -powers.pop(sp.exp(HALF) - s, 0)
        m = k - sp.log(sp.Mul(*(base**power for base, power in powers.items()))) / HALF
        if not m.is_Integer or m < 1 or j < 0:
            return None
        if not k:
            return self._field(sp.factorial(j) / m ** (j + 1)), []
        binomial = sp.Poly(sp.prod(_N - m + i for i in range(1, k)) / sp.factorial(k - 1), _N)
        whole = sum(c * _series(s, j, i) for (i,), c in binomial.terms())
        first = sum(binomial(n) * s**n / n ** (j + 1) for n in range(1, m))
        return self._field(sp.factorial(j) * s**m * (whole - first)), []


def _series(s: int, j: int, i: int) -> sp.Expr:
    """Σ s^n n^i/n^(j + 1) over n ≥ 1. At the pole, Γ(j + 1 + ε) ζ(1 + ε)/j! is 1/ε plus the harmonic number of j."""
    if i == j:
        return sp.harmonic(j) if s == 1 else -sp.log(2)
    return sp.zeta(j + 1 - i) * (1 if s == 1 else sp.Integer(2) ** (i - j) - 1)
