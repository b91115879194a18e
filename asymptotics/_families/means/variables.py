"""Smooth functions of independent named variables whose parameters depend on n.

Each variable is divided by the power of n that gives it a limit. One that then *settles* at a constant enters the delta
method by its cumulant generating function. One that stays random must enter each term as a polynomial, and its powers
are replaced by moments, which may be series in ε = n^(-1/2) themselves.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra import symbols
from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.growth import Growth, Level
from asymptotics._engines.delta import DeltaMethod
from asymptotics._expansion.reach import Spread
from asymptotics._expansion.subject import Point, numbers
from asymptotics._families.means.germ import EPSILON, LOG_SIZE, Germ, derivatives, in_epsilon, valuation
from asymptotics._families.means.laws import Condition, Law
from asymptotics._families.means.moments import Moments, Powers, central_radius
from asymptotics._families.means.smooth_problem import SmoothProblem
from asymptotics._problem.problem import Functions, Problem
from numeric.errors import InputError, NoExpansionError, UnsupportedError

LAWS = ("normal", "gamma", "poisson", "binomial")
MAX_VARIABLES = 4
_MAX_ORDERS = (8, 6, 4, 3)


def _irregular(variable: sp.Symbol, law: Law) -> NoExpansionError:
    return NoExpansionError(
        f"The parameters of {variable} ~ {law} are no series in powers of sqrt(n); write them as such."
    )


class _Scaled:
    """A variable X = Y/ε^scale, where Y has a limit in law."""

    def __init__(self, field: Field, variable: sp.Symbol, law: Law) -> None:
        self._field, self._law, self._variable = field, law, variable
        try:
            low = {j: in_epsilon(field, law.cumulant((j,))) for j in range(1, 5)}
        except ZeroDivisionError:
            raise _irregular(self._variable, self._law) from None
        growth = {j: sp.Rational(-valuation(value), j) for j, value in low.items() if value}
        self.scale = int(sp.ceiling(max(growth.values())))
        self.settles = growth.get(1) == self.scale > growth[2]
        if any(value.atoms_with(LOG_SIZE) for value in low.values()):
            raise _irregular(self._variable, self._law)
        self.limit, _ = (self.taylor(self.cumulant((j,)), 1)[0] for j in (1, 2))
        positive = self.settles and self.limit.expr.is_positive
        self.symbol = sp.Symbol(f"{variable} (scaled)", real=True, positive=positive or None)

    def cumulant(self, powers: Powers) -> Ratio:
        return in_epsilon(self._field, self._law.cumulant(powers)) * self._field(EPSILON) ** (self.scale * powers[0])

    def taylor(self, x: Ratio, degree: int) -> list[Ratio]:
        """The coefficients of 1, ε, ..., ε^degree."""
        terms = []
        try:
            for k in range(degree + 1):
                x = x.diff(EPSILON) / k if k else x
                terms.append(self._field.reduced(x.subs({EPSILON: 0})))
        except ZeroDivisionError:
            raise _irregular(self._variable, self._law) from None
        return terms


@dataclass(frozen=True)
class OfVariables(SmoothProblem):
    """The problem of an expression in independent variables, one for each of the ``laws``."""

    @property
    def _each(self) -> dict[sp.Symbol, Law]:
        return {x: law for (x,), law in self.laws}

    def joined(self, other: Problem) -> Problem:
        return OfVariables(self._joined_laws(other)) if isinstance(other, OfVariables) else super().joined(other)

    def max_order(self, functions: Functions) -> int:
        if len(self.laws) > MAX_VARIABLES:
            raise InputError(f"The expression has {len(self.laws)} variables; the limit is {MAX_VARIABLES}.")
        return _MAX_ORDERS[len(self.laws) - 1]

    def conditions(self, functions: Functions) -> Iterator[Condition]:
        for (variable,), law in self.laws:
            for condition in law.conditions():
                yield condition
                if condition.must_be == "positive" and condition.value.has(symbols.n):
                    field = Field()
                    try:
                        x = in_epsilon(field, condition.value)
                        leading = (x / field(EPSILON) ** valuation(x)).subs({EPSILON: 0})
                    except ZeroDivisionError:
                        raise _irregular(variable, law) from None
                    if leading:
                        yield Condition(leading.expr, "positive", condition.message)

    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        def of(x: sp.Symbol, law: Law) -> Growth:
            away = law.is_positive and not law.is_discrete and _Scaled(Field(), x, law).settles
            return Growth.of(x, Level.LIGHT, Level.TAME if away else Level.UNKNOWN, int(law.is_positive))

        return {x: of(x, law) for x, law in self._each.items()}

    def lattice(self, function: sp.Expr) -> str | None:
        return next((f"the count {x}" for x, law in self._each.items() if law.is_discrete and function.has(x)), None)

    def arguments(self, functions: Functions) -> dict[sp.Symbol, int | None]:
        def degree(law: Law) -> int | None:
            low = [law.cumulant((j,)) for j in (1, 2)]
            return 1 if all(x.is_polynomial(symbols.n) and sp.degree(x, symbols.n) <= 1 for x in low) else None

        return {x: degree(law) for x, law in self._each.items()}

    def spread(self, argument: sp.Symbol, point: Point) -> Spread:
        low = [sp.S(self._each[argument].cumulant((j,))) for j in range(1, 9)]
        cumulants = numbers(low, list(sp.Tuple(*low).free_symbols), point)
        return Spread(cumulants[0], central_radius(cumulants))

    def germs(self, functions: Functions) -> list[Germ]:
        field = Field()
        scaled = {x: _Scaled(field, x, law) for x, law in self._each.items()}
        limits = {y.symbol: y.limit for y in scaled.values() if y.settles}
        return [Germ(field, f, limits, {x: y.symbol / EPSILON**y.scale for x, y in scaled.items()}) for f in functions]

    def expected(self, germs: Sequence[Germ], degree: int) -> list[Ratio]:
        field = germs[0].field
        scaled = {x: _Scaled(field, x, law) for x, law in self._each.items()}
        loose = {x: y for x, y in scaled.items() if not y.settles}
        # Cumulant j of a variable that settles is of order ε^(j-1) at most.
        cumulants = [
            [y.taylor(y.cumulant((j,)), degree) for j in range(1, degree + 2)] for y in scaled.values() if y.settles
        ]
        values = [value for rows in cumulants for row in rows for value in row]
        room = len({atom for value in values for atom in value.atoms})
        room += len({factor.expr for value in values for factor, _ in value.denominator.factors()[1]})
        method = DeltaMethod(field, 0, room + len(cumulants) + 2, spare=degree)
        exponent = method.ring(0)
        for rows in cumulants:
            t = method.operator()
            for j, row in enumerate(rows, 1):
                moving = sum((method.constant(c).shift(k) for k, c in enumerate(row) if k and c), method.ring(0))
                exponent += moving * t**j / math.factorial(j)
        # One operator for the ε in the formula, and one for the ε in the laws of the variables that stay random.
        exponent += method.operator().shift(1) + method.operator().shift(1) * int(bool(loose))
        moments = [Moments(y.cumulant, field(1)) for y in loose.values()]
        derivative = derivatives(germs)

        @functools.cache
        def averaged(counts: tuple[int, ...]) -> list[Ratio]:
            value = derivative(counts)
            for x, y in loose.items():
                if set(value.atoms_with(y.symbol)) - {y.symbol} or value.denominator.atoms_with(y.symbol):
                    raise UnsupportedError(
                        f"{x} stays random as n grows, and the expansion of {germs[0].smooth} is no polynomial in it; "
                        f"let {x} enter through its whole powers, or let its parameters grow with n."
                    )
            if not loose:
                return [value]
            mean = field.sum(
                product(field, [part, *(law.moment((k,)) for law, k in zip(moments, powers, strict=True))])
                for powers, part in value.collect([y.symbol for y in loose.values()]).items()
            )
            return next(iter(loose.values())).taylor(mean, degree - counts[-1])

        def at_limit(counts: Sequence[int]) -> Ratio:
            return averaged(tuple(counts[:-1]))[counts[-1]] * math.factorial(counts[-1])

        return list(method.in_epsilon(exponent.exp(), at_limit))
