"""A sample from a user's density, and the roots of estimating equations on it."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.growth import Growth
from asymptotics._algebra.named import Integral, Named
from asymptotics._algebra.symbols import n
from asymptotics._algebra.tidy import tidy
from asymptotics._expansion.signs import between
from asymptotics._expansion.subject import Point, numbers
from asymptotics._families.likelihood import series
from asymptotics._families.likelihood.censoring import require_censoring
from asymptotics._families.likelihood.density import Fit, stacked
from asymptotics._families.likelihood.escapes import tails_of
from asymptotics._families.likelihood.expectations.known import means
from asymptotics._families.likelihood.expectations.logs import separated, with_powers
from asymptotics._families.likelihood.expectations.trials import described
from asymptotics._families.likelihood.lattice import count_in, unblurred
from asymptotics._families.likelihood.predictor import require_no_predictor
from asymptotics._families.likelihood.regularity import has_closed_slopes
from asymptotics._families.likelihood.sample import Sample
from asymptotics._problem.arguments import require_inside
from asymptotics._problem.problem import Coefficients, Functions, Problem
from numeric.errors import InputError, UnsupportedError

_MOST_WITH_INTEGRALS, _MOST_CLOSED = 3, 4


@dataclass(frozen=True)
class Likelihood(Problem):
    """The problem of one or more ``fits`` to a sample from one density.

    Its random arguments are the fits' unknowns. Those of a later fit get primes, so that two estimates of one parameter
    differ.
    """

    fits: tuple[Fit, ...]

    def __post_init__(self) -> None:
        require_no_predictor(self.fits[0].density)

    def joined(self, other: Problem) -> Problem:
        if isinstance(other, Likelihood) and type(other) is not Likelihood:  # It has further arguments.
            return other.joined(self)
        if isinstance(other, Likelihood) and other.fits[0].density == self.fits[0].density:
            return Likelihood(tuple(dict.fromkeys(self.fits + other.fits)))
        return super().joined(other)

    def adopted(self, function: sp.Expr, home: Problem) -> sp.Expr:
        assert isinstance(home, Likelihood)
        return function.xreplace(self._names(home.fits[0]))

    def _names(self, fit: Fit) -> dict[sp.Symbol, sp.Symbol]:
        primes = "'" * self.fits.index(fit)
        return {x: sp.Symbol(x.name + primes, **x.assumptions0) if primes else x for x in fit.unknowns}

    def _used(self, functions: Functions) -> list[Fit]:
        return [fit for fit in self.fits if sp.Tuple(*functions).has(*self._names(fit).values())] or [self.fits[0]]

    def fit(self, functions: Functions) -> Fit:
        """The equations that the functions need, as one system."""
        return stacked([(fit, self._names(fit)) for fit in self._used(functions)])

    def parameters(self, functions: Functions) -> tuple[sp.Symbol, ...]:
        return self.fits[0].density.free

    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        fit = self.fit(functions)
        powers = [series.in_powers(function, order) for function in functions]
        derived = [series.coefficient(fit, tuple(terms[:k] for terms in powers)) for k in range(order + 1)]
        derived = [term.xreplace(dict(fit.density.given)) for term in derived]
        if len(functions) > 1:
            return tuple(derived)
        # A mean's last term is added as it stands, so that a bias which was subtracted cancels to exactly zero.
        last = [series.at_truth(fit, term) for term in powers[0]]
        return tuple(self.tidy(a + b) if a != 0 and b != 0 else a + b for a, b in zip(derived, last, strict=True))

    def tidy(self, coefficient: sp.Expr) -> sp.Expr:
        if coefficient == 0 or any(not isinstance(call.definition, Integral) for call in coefficient.atoms(Named)):
            return coefficient
        return with_powers(tidy(means(self.fits[0].density).field(coefficient)))

    def max_order(self, functions: Functions) -> int:
        """The highest order, which is 2 for up to three unknowns, or four whose information has a closed form.

        Otherwise it is 1. A higher cumulant is always derived as far as its leading term.
        """
        fit = self.fit(functions)
        count = max(len(own.unknowns) for own in self._used(functions))
        few = len(fit.unknowns) <= _MOST_WITH_INTEGRALS or (count <= _MOST_CLOSED and has_closed_slopes(Sample(fit)))
        return max(1 + few, len(functions) - 1)

    def last_order(self, functions: Functions) -> int | None:
        """The degree of the functions, if they are polynomials in plain sample means, whose series then ends."""
        fit, whole = self.fit(functions), sp.Mul(*functions)
        used = [unknown for unknown in fit.unknowns if whole.has(unknown)]
        if not fit.density.is_plain:
            return None
        if whole.has(n) or not used or not whole.is_polynomial(*used) or not all(_is_a_mean(fit, x) for x in used):
            return None
        return int(sp.total_degree(whole, *used))

    def describe(self, functions: Functions) -> dict[str, str]:
        each = [stacked([(fit, self._names(fit))]).describe() for fit in self._used(functions)]
        keys = dict.fromkeys(key for stated in each for key in stated)
        return {key: "; ".join(dict.fromkeys(stated[key] for stated in each if key in stated)) for key in keys}

    def positives(self, functions: Functions) -> list[sp.Expr]:
        density = self.fits[0].density
        return [x for symbol, ends in density.range_of.items() for x in between(symbol, *ends)]

    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        return {x: tail for fit in self._used(functions) for x, tail in tails_of(fit, self._names(fit)).items()}

    def lattice(self, function: sp.Expr) -> str | None:
        return count_in(self.fit((function,)))

    def lattice_at(self, function: sp.Expr, point: Point) -> str | None:
        fit = self.fit((function,))
        density = fit.density
        if not density.discrete or any(x.name not in point for x in density.free):
            return None
        weights = numbers([self.cumulant((function, x), 1)[1] for x in fit.unknowns], density.free, point, 10)
        at = {x: point[x.name] for x in density.free} | dict(density.given)
        return unblurred(fit, weights, at, float(point["n"]) if "n" in point else None)

    def require(self, functions: Functions, point: Point, order: int) -> None:
        """Refuse values out of range, and those at which a moment that is used diverges."""
        density = self.fits[0].density
        at = {symbol: point[symbol.name] for symbol in density.free if symbol.name in point} | dict(density.given)
        for symbol, ends in density.range_of.items():
            require_inside(symbol, ends, point)
        lower, upper = (end.xreplace(at) for end in (density.lower, density.upper))
        if density.discrete and any(end.is_Rational and not end.is_Integer for end in (lower, upper)):
            raise InputError(f"The support must end at whole numbers, and does not at {described(at)}.")
        if (upper - lower).is_extended_nonpositive:
            raise InputError(f"The support is empty at {described(at)}; choose other values.")
        require_censoring(density, at)
        if (rows := len(density.covariates.rows)) and point.get("n", 0) % rows:
            raise InputError(f"n must be a multiple of the {rows} rows of the design, or list all n rows in it.")
        for law in density.covariates.laws.values():
            for condition in law.conditions():
                condition.require(point)
        if all(symbol in at for symbol in density.free):
            series.require_point(
                self.fit(functions), functions, tuple(at.items()), min(order, self.max_order(functions))
            )

    def corrected(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        return function + _in_fitted_values(self.fit((function,)), term)


def _is_a_mean(fit: Fit, unknown: sp.Symbol) -> bool:
    """Whether some equation is a constant times T(x) - unknown, for a T that is free of all unknowns."""
    field, x = means(fit.density).field, fit.density.variable
    for equation in fit.equations:
        varying = separated(field(equation), x)[1]
        if (slope := varying.diff(unknown)) and not slope.atoms_with(x):
            statistic = varying / slope - unknown
            if not any(map(statistic.atoms_with, fit.unknowns)):
                return True
    return False


@functools.lru_cache(maxsize=64)
def _in_fitted_values(fit: Fit, function: sp.Expr) -> sp.Expr:
    """A function of the parameters as one of the unknowns. Each limit is solved for one linear parameter."""
    field = Field()
    missing = [symbol for symbol in fit.density.estimated if symbol not in fit.unknowns]
    gaps = [field(limit - unknown) for unknown, limit in fit.truth.items() if unknown != limit]
    while gaps:
        gap = gaps.pop(0).numerator
        for symbol in missing:
            if gap.atoms_with(symbol) == [symbol] and max(parts := gap.powers(symbol)) == 1:
                solution = {symbol: (-parts.get(0, field(0)) / parts[1]).expr}
                function, gaps = function.xreplace(solution), [other.subs(solution) for other in gaps]
                function = function if function.has(Named) else with_powers(tidy(field(function)))
                break
    if left := [symbol.name for symbol in missing if function.has(symbol)]:
        raise UnsupportedError(
            f"The bias depends on {' and '.join(left)}, which cannot be found from the fitted values; "
            "write the equations in the density's own parameters."
        )
    return function
