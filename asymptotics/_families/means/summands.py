"""The joint cumulants of *summands*: the functions of one observation whose sample means an estimator is made of.

A product of summands is multiplied out into terms in the variables. The mean of each term comes from the named laws or,
where there are none, is written in symbols for the variables' own cumulants.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._families.means.laws import no_closed_mean
from asymptotics._families.means.moments import Moments, Powers, splits
from asymptotics._families.means.smooth_problem import Laws
from numeric.errors import NoExpansionError, TooLargeError

_MOST_SUMMAND_PAIRS = 10**5
_MOST_TERMS = 250_000
"""The most terms in all the moments of a general law together."""
_Sum = dict[sp.Expr, Ratio]


def cumulant_symbol(powers: Powers) -> sp.Symbol:
    """The symbol for a cumulant of the variables: k_2 for one variable, and k_11, k_20 or k_10_2 for several."""
    name = "k_" + ("_" if max(powers) > 9 else "").join(map(str, powers))
    return sp.Symbol(name, positive=True) if sum(powers) == max(powers) == 2 else sp.Symbol(name, real=True)


class Summands:
    """The joint cumulants of ``products`` of centred summands, where the ``variables`` have these ``laws``.

    Each of the products holds one summand, for a mean, or two, for a covariance.

    Examples
    --------
    The square of a standard normal variable has the mean 1 and the third cumulant 8:

    >>> from asymptotics._families.means.laws import Law
    >>> x, normal = sp.Symbol("x", real=True), Law("normal", (sp.S.Zero, sp.S.One))
    >>> square = Summands((((x,), normal),), (x,), [(x**2,)], Field())
    >>> square.limit((x**2,)).expr, square.cumulant((3,)).expr
    (1, 8)
    """

    def __init__(
        self, laws: Laws, variables: tuple[sp.Symbol, ...], products: Sequence[tuple[sp.Expr, ...]], field: Field
    ) -> None:
        self.field, self._laws, self._variables, self._products = field, laws, variables, products
        self._means: dict[sp.Expr, Ratio] = {sp.S.One: field(1)}
        self._powers: dict[Powers, _Sum] = {}
        self._moments: dict[Powers, Ratio] = {}
        self._cumulants: dict[Powers, Ratio] = {}
        self._whole = {own: Moments(law.cumulant, field(1)) for own, law in laws}
        self._general = Moments(cumulant_symbol, field(1))

    def limit(self, summands: tuple[sp.Expr, ...]) -> Ratio:
        """What the sample mean of one summand, or the sample covariance of two, tends to."""
        return self._mean(self._terms(summands[0]) if len(summands) == 1 else self._centred(summands))

    def cumulant(self, powers: Powers) -> Ratio:
        """The joint cumulant in which product i appears ``powers[i]`` times."""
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
            weight, rest = term.as_independent(*self._variables, as_Add=False)
            terms[rest] = self.field(weight) + terms.get(rest, 0)
        return terms

    def _times(self, a: _Sum, b: _Sum) -> _Sum:
        if len(a) * len(b) > _MOST_SUMMAND_PAIRS:
            raise TooLargeError
        terms: _Sum = {}
        for (x, u), (y, v) in itertools.product(a.items(), b.items()):
            terms[x * y] = u * v + terms.get(x * y, 0)
        return terms

    def _mean(self, terms: _Sum) -> Ratio:
        return self.field.sum(weight * self._term_mean(term) for term, weight in terms.items())

    def _term_mean(self, term: sp.Expr) -> Ratio:
        if term not in self._means:
            if not self._laws:
                self._means[term] = self._general.moment(_exponents(term, self._variables, "without a named law"))
                if sum(map(len, self._means.values())) > _MOST_TERMS:
                    raise TooLargeError
                return self._means[term]
            value, rest = self.field(1), term
            for variables, law in self._laws:
                rest, own = rest.as_independent(*variables, as_Add=False)
                if own == 1:
                    continue
                if own.free_symbols & set(self._variables) - set(variables):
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
