"""The mean of a formula over a margin that is normal given the fit.

Let G = E h(w), for w ~ N(m, v). G is smooth even where h has steps, and ∂G/∂v = ½ ∂²G/∂m². So one operator t = ∂/∂m
serves for both moments, and the j-th derivative is E[h(w) He_j(z)]/s^j for the Hermite polynomial He_j.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.series import Series
from asymptotics._algebra.symbols import D, w
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.gaussian import expect
from asymptotics._families.classification.local import LocalFormula
from asymptotics._families.classification.margin_law import Normal


@dataclass(frozen=True)
class Margin:
    """What a formula needs at one point: its ``arguments`` as series (D² for D), and the mean and variance of w.

    ``law()`` gives the last two, and is called only for a formula that holds w.
    """

    arguments: Mapping[sp.Symbol, Series]
    law: Callable[[], tuple[Series, Series]]


class MarginAverage:
    """The mean of a formula at one point, in the form that the delta method takes.

    By Taylor's theorem it is E exp(``exponent``) applied to a function at its limit. The exponent is the sum of each
    argument's deviation times the operator that differentiates in it, and `derivative` gives the derivatives.
    """

    def __init__(self, method: DeltaMethod, formula: sp.Expr, margin: Margin) -> None:
        field = method.field
        limits = {symbol: method.limit(series) for symbol, series in margin.arguments.items()}
        limits[D] = field.power(limits[D], sp.S.Half)
        moments = margin.law() if formula.has(w) else ()
        law = [method.limit(moment) for moment in moments]
        # Both classes, and each product that the formula is a factor of, come to the same derivatives.
        key = (formula, *(x.text for x in (*limits.values(), *law)))
        if key not in field.kept:
            normal = Normal(law[0], field.power(law[1], sp.S.Half)) if law else None
            field.kept[key] = _AtTheLimit(field, formula, limits, normal)
        at_limit: _AtTheLimit = field.kept[key]
        self.derivative = at_limit.derivative
        self.exponent = method.ring(0)
        for symbol in at_limit.local.arguments:
            series = margin.arguments[symbol]
            self.exponent += (series - series.limit) * method.operator()
        self.slope = method.ring(0)
        """The operator that differentiates in the margin's mean."""
        if moments:
            mean, variance = moments
            t = self.slope = method.operator()
            self.exponent += (mean - mean.limit) * t + (variance - variance.limit) * t**2 / 2
        self.operators = len(at_limit.local.arguments) + bool(moments)


class _AtTheLimit:
    """The derivatives of G at the limit: in the formula's arguments, and last in m if the margin has a ``law``."""

    def __init__(self, field: Field, formula: sp.Expr, limits: Mapping[sp.Symbol, Ratio], law: Normal | None) -> None:
        self.local, self._law = LocalFormula(field, formula, limits), law
        self._hermite = [field(1)]
        self._known: dict[tuple[int, ...], Ratio] = {}

    def derivative(self, counts: Sequence[int]) -> Ratio:
        if self._law is None:
            return self.local.derivative(counts)
        key = tuple(counts)
        if key not in self._known:
            while len(self._hermite) <= key[-1]:
                self._hermite.append(self._law.raised(self._hermite[-1]))
            self._known[key] = expect(self.local.derivative(key[:-1]) * self._hermite[key[-1]], self._law)
        return self._known[key]
