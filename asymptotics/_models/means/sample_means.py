"""Smooth functions of sample means and covariances.

Each argument of the function is a mean or a covariance of *summands*, functions of one observation. With Y the summands
less their means, the sample mean of Y has the cumulant generating function Σ_α κ_α t^α/(α! n^(|α|-1)). A sample
covariance is mean(Y₁Y₂) - mean(Y₁) mean(Y₂), so that no location enters its cumulants.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.growth import Growth, Level, formality
from asymptotics._algebra.rational import Ratio
from asymptotics._algebra.reach import Spread
from asymptotics._algebra.series import Series
from asymptotics._engines.delta import DeltaMethod
from asymptotics._expansion.subject import numbers
from asymptotics._models.means.laws import Condition, Law, Moments, Powers, no_closed_mean, splits
from asymptotics._models.means.smooth import EPSILON, Germ, SmoothStatistic, central_radius
from numeric.errors import NoExpansionError, TooLargeError

MAX_ORDER = 8
_MOST_DERIVATIVES = 1400
_MOST_CUMULANTS = 45
_Sum = dict[sp.Expr, Ratio]


def multi_indices(count: int, highest: int) -> Iterator[Powers]:
    """The exponents of the monomials of degrees 1 to ``highest`` in ``count`` variables."""
    for degree in range(1, highest + 1):
        for chosen in itertools.combinations_with_replacement(range(count), degree):
            yield tuple(chosen.count(i) for i in range(count))


def cumulant_symbol(powers: Powers) -> sp.Symbol:
    """k_2 for one variable; k_11, k_20 or k_10_2 for several."""
    name = "k_" + ("_" if max(powers) > 9 else "").join(map(str, powers))
    return sp.Symbol(name, positive=True) if sum(powers) == max(powers) == 2 else sp.Symbol(name, real=True)


@dataclass(frozen=True)
class OfMeans(SmoothStatistic):
    """``averages`` gives each argument of the expression one summand (its mean) or two (their covariance).

    ``laws`` are independent, each with its variables. Without any, the variables have general joint cumulants.
    """

    averages: tuple[tuple[sp.Symbol, tuple[sp.Expr, ...]], ...]
    variables: tuple[sp.Symbol, ...]
    laws: tuple[tuple[tuple[sp.Symbol, ...], Law], ...]
    constants: tuple[sp.Symbol, ...]

    @property
    def has_law(self) -> bool:
        return bool(self.laws)

    @property
    def products(self) -> list[tuple[sp.Expr, ...]]:
        """The summands, singly and in the pairs that covariances multiply."""
        single = [(summand,) for _, summands in self.averages for summand in summands]
        return list(dict.fromkeys([*single, *(summands for _, summands in self.averages)]))

    @property
    def degree(self) -> int | None:
        """The highest degree in the observation of anything averaged, if all are polynomials."""
        products = [sp.Mul(*summands) for summands in self.products]
        if not all(product.is_polynomial(*self.variables) for product in products):
            return None
        return max(int(sp.total_degree(product, *self.variables)) for product in products)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        if self.laws:
            return self.constants
        highest = (self.degree or 1) * (self.max_order + 1 + _pole(self))
        return (*self.constants, *map(cumulant_symbol, multi_indices(len(self.variables), highest)))

    @property
    def max_order(self) -> int:
        """The highest order whose Taylor polynomial and list of cumulants stay short, and that surely has moments."""

        def fits(order: int) -> bool:
            count, size = len(self.products), len(self.variables)
            cumulants = 0 if self.laws else math.comb((self.degree or 1) * (order + 1) + size, size)
            finite = all(condition.value.is_positive for condition in self._divergences(order))
            return math.comb(2 * order + count, count) <= _MOST_DERIVATIVES and cumulants <= _MOST_CUMULANTS and finite

        return next((order for order in range(MAX_ORDER, 2, -1) if fits(order)), 2)

    def _divergences(self, order: int) -> Iterator[Condition]:
        for summands in self.products:
            for term in sp.Add.make_args(sp.expand(sp.Mul(*summands))):
                for variables, law in self.laws:
                    if law.divergence(term, variables[0]):
                        yield from filter(None, [law.divergence(term ** (order + 1 + _pole(self)), variables[0])])

    def conditions(self) -> Iterator[Condition]:
        for _, law in self.laws:
            yield from law.conditions()
        yield from (condition for condition in self._divergences(self.max_order) if not condition.value.is_number)

    def describe(self) -> dict[str, str]:
        stated = {", ".join(map(str, variables)): str(law) for variables, law in self.laws}
        if any(len(summands) == 2 for _, summands in self.averages):
            stated["divisor"] = "n"
        if not self.laws:
            names = ", ".join(map(str, self.variables))
            return {"k": f"cumulants of ({names})", **stated, "series": "formal (the moments are taken to exist)"}
        return stated | formality(
            self.expression, {symbol: self._growth(symbol, pair) for symbol, pair in self.averages}
        )

    def _growth(self, symbol: sp.Symbol, summands: tuple[sp.Expr, ...]) -> Growth:
        """A mean of positive values of a continuous law comes near zero only if they all do."""
        signs = {x: sp.Dummy(real=True, positive=law.is_positive or None) for xs, law in self.laws for x in xs}
        positive = summands[0].xreplace(signs).is_positive if len(summands) == 1 else len(set(summands)) == 1
        laws = [law for variables, law in self.laws if sp.Tuple(*summands).has(*variables)]
        light = self.degree == 1 and all(law.name != "lognormal" for law in laws)
        above = Level.UNKNOWN if any(self._divergences(1)) else Level.LIGHT if light else Level.TAME
        if all(law.name in ("beta", "uniform", "bernoulli", "binomial") for law in laws) and self.degree:
            above = Level.BOUNDED
        below = Level.TAME if positive and not all(law.is_discrete for law in laws) else Level.UNKNOWN
        return Growth.of(symbol, above, below, int(bool(positive)))

    @property
    def degrees(self) -> dict[sp.Symbol, int | None]:
        return {symbol: len(summands) if self.laws else None for symbol, summands in self.averages}

    def spread(self, argument: sp.Symbol, point: Mapping[str, sp.Rational]) -> Spread:
        """A covariance is the mean of the centred product, less the product of two centred means."""
        summands, law = dict(self.averages)[argument], _Summands(self, Field())
        if not self.laws:
            return Spread(0.0, math.inf)
        power = next((m for m in (8, 4) if all(c.holds(point) for c in self._divergences(m - 1))), 2)

        def value(x: Ratio) -> float:
            return numbers([x.expr], self.constants, point)[0]

        def radius(product: tuple[sp.Expr, ...]) -> float:
            def cumulant(j: int) -> float:
                return value(law.cumulant(tuple(j * (x == product) for x in self.products))) / float(point["n"]) ** (
                    j - 1
                )

            return central_radius(cumulant, power)

        centring = radius(summands[:1]) * radius(summands[1:]) if len(summands) == 2 else 0
        return Spread(value(law.limit(summands)), radius(summands) + centring, power)

    def germ(self) -> Germ:
        law = _Summands(self, Field())
        return Germ(law.field, self.expression, {symbol: law.limit(pair) for symbol, pair in self.averages}, {})

    def expected(self, germ: Germ, power: int, degree: int) -> list[Ratio]:
        field, products = germ.field, self.products
        law, count = _Summands(self, field), len(products)
        if math.comb(degree - 1 + count, count) > 10 * _MOST_DERIVATIVES:
            raise TooLargeError
        cumulants = {
            powers: law.cumulant(powers) for powers in multi_indices(count, degree // 2 + 1) if sum(powers) > 1
        }
        atoms = {atom for value in cumulants.values() for atom in value.atoms}
        divisors = {factor.expr for value in cumulants.values() for factor, _ in value.denominator.factors()[1]}
        # Where n is absent, the odd powers vanish and the last need not be formed.
        top = degree if germ.function.atoms_with(EPSILON) else degree - degree % 2
        method = DeltaMethod(field, 0, len(atoms) + len(divisors) + count + len(germ.arguments), spare=top)

        def generating(t: list[Series]) -> Series:
            total = method.ring(0)
            for powers, value in cumulants.items():
                term = method.constant(value / math.prod(map(math.factorial, powers)))
                for x, k in zip(t, powers, strict=True):
                    term = term * x**k if k else term
                total += term.shift(2 * sum(powers) - 2)
            return total

        deviation = dict(zip(products, method.jointly(count, generating), strict=True))
        exponent = method.ring(0)
        for _, summands in self.averages:
            centring = deviation[summands[:1]] * deviation[summands[1:]] if len(summands) == 2 else 0
            exponent += (deviation[summands] - centring) * method.operator()
        exponent += method.operator().shift(1) * int(bool(germ.function.atoms_with(EPSILON)))
        return [*method.in_epsilon(exponent.exp(), germ.derivatives(power)), *[field(0)] * (degree - top)]


@functools.lru_cache(maxsize=128)
def _pole(statistic: OfMeans) -> int:
    return statistic.germ().pole


class _Summands:
    """The joint cumulants of the centred summands and their products, each held as a sum of terms in the variables."""

    def __init__(self, statistic: OfMeans, field: Field) -> None:
        self.field, self._statistic = field, statistic
        self._products = statistic.products
        self._means: dict[sp.Expr, Ratio] = {sp.S.One: field(1)}
        self._powers: dict[Powers, _Sum] = {}
        self._moments: dict[Powers, Ratio] = {}
        self._cumulants: dict[Powers, Ratio] = {}
        self._whole = {variables: Moments(law.cumulant, field(1)) for variables, law in statistic.laws}
        self._general = Moments(cumulant_symbol, field(1))

    def limit(self, summands: tuple[sp.Expr, ...]) -> Ratio:
        return self._mean(self._terms(summands[0]) if len(summands) == 1 else self._centred(summands))

    def cumulant(self, powers: Powers) -> Ratio:
        if powers not in self._cumulants:
            lower = (self.cumulant(part) * self._moment(rest) * k for k, part, rest in splits(powers) if any(rest))
            self._cumulants[powers] = self.field.reduced(self._moment(powers) - self.field.sum(lower))
        return self._cumulants[powers]

    def _moment(self, powers: Powers) -> Ratio:
        if powers not in self._moments:
            self._moments[powers] = self._mean(self._power(powers))
        return self._moments[powers]

    def _power(self, powers: Powers) -> _Sum:
        if powers not in self._powers:
            i = next(i for i, k in enumerate(powers) if k)
            one = tuple(int(j == i) for j in range(len(powers)))
            rest = tuple(k - j for k, j in zip(powers, one, strict=True))
            self._powers[powers] = (
                self._times(self._power(one), self._power(rest)) if any(rest) else self._centred(self._products[i])
            )
        return self._powers[powers]

    def _centred(self, summands: tuple[sp.Expr, ...]) -> _Sum:
        factors = [self._terms(summand) for summand in summands]
        for terms in factors:
            terms[sp.S.One] = terms.get(sp.S.One, self.field(0)) - self._mean(terms)
        return functools.reduce(self._times, factors)

    def _terms(self, summand: sp.Expr) -> _Sum:
        terms: _Sum = {}
        for term in sp.Add.make_args(sp.expand(summand)):
            weight, rest = term.as_independent(*self._statistic.variables, as_Add=False)
            terms[rest] = self.field(weight) + terms.get(rest, 0)
        return terms

    def _times(self, a: _Sum, b: _Sum) -> _Sum:
        terms: _Sum = {}
        for (x, u), (y, v) in itertools.product(a.items(), b.items()):
            terms[x * y] = u * v + terms.get(x * y, 0)
        return terms

    def _mean(self, terms: _Sum) -> Ratio:
        return self.field.sum(weight * self._term_mean(term) for term, weight in terms.items())

    def _term_mean(self, term: sp.Expr) -> Ratio:
        if term not in self._means:
            statistic = self._statistic
            if not statistic.laws:
                self._means[term] = self._general.moment(_exponents(term, statistic.variables, "without a named law"))
                return self._means[term]
            value, rest = self.field(1), term
            for variables, law in statistic.laws:
                rest, own = rest.as_independent(*variables, as_Add=False)
                if own == 1:
                    continue
                if own.free_symbols & set(statistic.variables) - set(variables):
                    raise no_closed_mean(term, "under independent laws")
                if condition := law.divergence(own, variables[0]):
                    condition.require({}, NoExpansionError)
                closed = law.moment(own, variables[0]) if len(variables) == 1 else None
                whole = self._whole[variables]
                value *= whole.moment(_exponents(own, variables, f"under {law}")) if closed is None else closed
            self._means[term] = value * rest
        return self._means[term]


def _exponents(term: sp.Expr, variables: tuple[sp.Symbol, ...], where: str) -> Powers:
    if not term.is_polynomial(*variables):
        raise no_closed_mean(term, where)
    return tuple(int(sp.degree(term, x)) for x in variables)
