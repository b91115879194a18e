"""Moments in an exponential family whose statistics are plain products, such as x and log(x)."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._engines.equations import SingularError, inverted
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.logs import ONE, LogField, Powers, monomials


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
        """The mean of a product of functions, or None unless it is a polynomial in the family's statistics."""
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
                    steps = (lower.diff(s) - lower * score.get(ONE, 0) for s, score in self._scores.items())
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
