"""Two rules that give moments in closed form. Each returns None for a function that it does not cover."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._engines.equations import SingularError, inverted
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.charts import HALF, WHOLE, Chart
from asymptotics._families.likelihood.expectations.logs import LogField, Powers, monomials

_ONE: Powers = frozenset()


class Family:
    """An exponential family, known by its scores: they are U = M T + c for statistics T that are free of θ.

    For any f free of θ, E[f U] = ∂E[f]/∂θ. So E[f T] = M⁻¹(∂E[f]/∂θ - c E[f]) gives the mean of every product of the T.
    """

    def __init__(self, density: Density, scores: dict[sp.Symbol, dict[Powers, Ratio]], field: LogField) -> None:
        self._x, self._scores, self._field = density.variable, scores, field
        self._density = density
        self._statistics = _statistics(list(scores.values()))
        matrix = [[score.get(statistic, field(0)) for statistic in self._statistics] for score in scores.values()]
        self._inverse = inverted(matrix, [symbol.name for symbol in scores])
        self._moment: Any = functools.cache(self._raised)

    @classmethod
    def find(cls, field: LogField, density: Density) -> Family | None:
        """The family in as many of the parameters as possible, known or not."""
        free = [s for s in density.parameters if not sp.Tuple(density.lower, density.upper).has(s)]
        scores = {s: monomials(field(density.log_density).diff(s), density.variable) for s in free}
        for size in range(len(free), 0, -1):
            for chosen in itertools.combinations(free, size):
                statistics = _statistics([scores[s] for s in chosen])
                if len(statistics) == size and not any(base.has(*chosen) for T in statistics for base, _ in T):
                    try:
                        return cls(density, {s: scores[s] for s in chosen}, field)
                    except SingularError:
                        continue
        return None

    def expect(self, factors: Sequence[Ratio]) -> Ratio | None:
        terms = [(c, self._moment(m)) for m, c in monomials(product(self._field, factors), self._x).items()]
        return None if any(m is None for _, m in terms) else self._field.sum(c * m for c, m in terms)

    def _raised(self, monomial: Powers) -> Ratio | None:
        if not monomial:
            return self._field(1)
        if any(base.has(*self._scores) for base, _ in monomial):
            return None
        for sine, k in monomial:
            if isinstance(sine, sp.sin) and k > 0 and (found := self._without_sine(monomial, sine, k)) is not None:
                return found
        for statistic, row in zip(self._statistics, self._inverse, strict=True):
            powers = dict(monomial)
            if all(powers.get(base, 0) / k >= 1 for base, k in statistic):
                powers |= {base: powers[base] - k for base, k in statistic}
                if (lower := self._moment(frozenset(item for item in powers.items() if item[1]))) is not None:
                    steps = (lower.diff(s) - lower * score.get(_ONE, 0) for s, score in self._scores.items())
                    return self._field.sum(weight * step for weight, step in zip(row, steps, strict=True))
        return None

    def _without_sine(self, monomial: Powers, sine: sp.Expr, k: int) -> Ratio | None:
        """sin² = 1 - cos². Over whole periods, a sine times any function of its cosine has the integral zero."""
        density, cosine, others = self._density, sp.cos(*sine.args), monomial - {(sine, k)}
        if k > 1:
            factors = [*(base**j for base, j in others), sine ** (k - 2) * (1 - cosine**2)]
            return self.expect(list(map(self._field, factors)))
        rest = sp.Tuple(density.log_density, *(base for base, _ in others)).xreplace({cosine: sp.Dummy()})
        periods = sine.args[0].diff(self._x) * (density.upper - density.lower) / (2 * sp.pi)
        return self._field(0) if periods.is_Integer and not density.discrete and not rest.has(self._x) else None


def _statistics(scores: list[dict[Powers, Ratio]]) -> list[Powers]:
    return list(dict.fromkeys(monomial for score in scores for monomial in score if monomial))


_A, _B = sp.Symbol("_a'", real=True), sp.Symbol("_b'", real=True)


@dataclass(frozen=True)
class Shape:
    """The integral of exp(a·first + b·second) is a multiple of ``total``, where each of ``positive`` is positive."""

    first: Powers
    second: Powers
    total: sp.Expr
    positive: tuple[sp.Expr, ...]


def _power(base: sp.Expr, k: int = 1) -> Powers:
    return frozenset([(base, k)])


_NORMAL = Shape(_power(WHOLE), _power(WHOLE, 2), sp.exp(-(_A**2) / (4 * _B) - sp.log(-_B) / 2), (-_B,))
_GAMMA = Shape(_power(sp.log(HALF)), _power(HALF), sp.gamma(_A + 1) * (-_B) ** (-_A - 1), (_A + 1, -_B))
_BETA = Shape(
    _power(sp.log(HALF)),
    _power(sp.log(1 + HALF)),
    sp.gamma(_A + 1) * sp.gamma(-_A - _B - 1) / sp.gamma(-_B),
    (_A + 1, -_A - _B - 1),
)


class Kernel:
    """A chart in which the law is normal, gamma, or beta of the second kind.

    With Z(a, b) the shape's integral and T its two statistics, the mean of T₁^j T₂^k exp(cT₁ + dT₂) is the derivative
    ∂a^j ∂b^k Z at (a + c, b + d), over Z(a, b). ``holds`` judges a quantity that must be positive for this to be so.
    """

    def __init__(self, field: LogField, chart: Chart, shape: Shape, natural: tuple[Ratio, Ratio]) -> None:
        self._field, self._chart, self._shape, self._natural = field, chart, shape, natural
        self._pulled: dict[int, tuple[Ratio, list[Ratio]]] = {}
        self._moment: Any = functools.cache(self._monomial)
        self._slope: Any = functools.cache(self._relative_derivative)

    @classmethod
    def find(cls, field: LogField, charts: Iterator[Chart]) -> Iterator[Kernel]:
        """The first chart of each shape."""
        shapes = [_NORMAL, _GAMMA, _BETA]
        for chart in charts:
            for shape in shapes:
                if (found := _linear(chart.log_density, shape, chart.variable)) and found[1]:
                    shapes.remove(shape)
                    yield cls(field, chart, shape, found[:2])
                    break

    def expect(self, factors: Sequence[Ratio], holds: Callable[[sp.Expr], bool]) -> Ratio | None:
        field, chart = self._field, self._chart
        for factor in factors:
            if id(factor) not in self._pulled:
                self._pulled[id(factor)] = factor, chart.pulled(factor)
        sides = zip(*(self._pulled[id(factor)][1] for factor in factors), strict=True)
        function = field.reduced(field.sum(product(field, side) for side in sides)) / len(chart.branches)
        terms = []
        for monomial, c in monomials(function, chart.variable).items():
            found = self._moment(monomial)
            if found is None or not all(map(holds, found[1])):
                return None
            terms.append(c * found[0])
        return field.reduced(field.sum(terms))

    def _monomial(self, monomial: Powers) -> tuple[Ratio, list[sp.Expr]] | None:
        field, shape = self._field, self._shape
        counts, exponent = [0, 0], field(0)
        for base, k in monomial:
            if k > 0 and base != HALF and _power(base) in (shape.first, shape.second):
                counts[_power(base) == shape.second] = k
            elif field.sign(field(base)) > 0:
                exponent += field.log(field(base)) * k
            else:
                return None
        if (shift := _linear(exponent, shape, self._chart.variable)) is None:
            return None
        a, b = self._natural
        start, moved = {_A: a.expr, _B: b.expr}, {_A: (a + shift[0]).expr, _B: (b + shift[1]).expr}
        needs = [field(condition.xreplace(moved)).expr for condition in shape.positive]
        if any(need.is_nonpositive for need in needs):
            return None
        ratio = field(shape.total.xreplace(moved)) / field(shape.total.xreplace(start)) * field.exp(shift[2])
        return ratio * self._slope(*counts).subs(moved), needs

    def _relative_derivative(self, j: int, k: int) -> Ratio:
        """∂a^j ∂b^k Z over Z."""
        if not j and not k:
            return self._field(1)
        symbol, total = _A if j else _B, self._field(self._shape.total)
        lower: Ratio = self._slope(j - 1, k) if j else self._slope(0, k - 1)
        return self._field.reduced(lower.diff(symbol) + lower * total.diff(symbol) / total)


def _linear(x: Ratio, shape: Shape, variable: sp.Symbol) -> tuple[Ratio, Ratio, Ratio] | None:
    """The coefficients of the shape's statistics, and the constant, if x has nothing else."""
    terms = monomials(x, variable)
    a, b, c = (terms.pop(key, x.field(0)) for key in (shape.first, shape.second, _ONE))
    return None if terms else (a, b, c)
