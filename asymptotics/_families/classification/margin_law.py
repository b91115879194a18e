"""The normal law of a margin, on the whole line or on an interval."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.symbols import w


@dataclass(frozen=True, eq=False)
class Normal:
    """The law of w, restricted to an interval. A margin that is no log-odds has the ``origin`` of its line."""

    mean: Ratio
    sd: Ratio
    lower: sp.Expr = -sp.oo
    upper: sp.Expr = sp.oo
    origin: Ratio | None = None

    @functools.cached_property
    def variance(self) -> Ratio:
        return self.sd.field.reduced(self.sd**2)

    def raised(self, q: Ratio) -> Ratio:
        """The adjoint of d/dw: E[g' q] = E[g raised(q)] on the whole line."""
        return q * (w - self.mean) / self.variance - q.diff(w) if q else q

    def density(self, at: sp.Expr) -> Ratio:
        return self.sd.field.density((self.mean - at) ** 2 / self.variance) / self.sd

    @functools.cached_property
    def _ends(self) -> list[tuple[sp.Expr, Ratio]]:
        signed = ((self.upper, 1), (self.lower, -1))
        return [(end, self.density(end) * sign) for end, sign in signed if not end.is_infinite]

    def across(self, q: Ratio, kernel: Ratio) -> Ratio:
        """q times the kernel and the density, at the upper end less at the lower."""
        return q.field.sum(q.subs({w: end}) * kernel.subs({w: end}) * at for end, at in (self._ends if q else ()))

    def probability(self) -> Ratio:
        field = self.sd.field

        def below(end: sp.Expr) -> Ratio:
            return field(int(end == sp.oo)) if end.is_infinite else field.Phi((field(end) - self.mean) / self.sd)

        return below(self.upper) - below(self.lower)
