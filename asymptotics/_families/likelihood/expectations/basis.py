"""Means that have no closed form, as combinations of an independent set of integrals.

A feature is a polynomial in a few *generators*: the variable, its logarithms and exponentials, and the reciprocals of
the sums that the density takes logarithms of. So hundreds of products of features need the means of a few dozen
monomials. Two rules then write one monomial through simpler ones:

- Division. With f = θ + x, the monomial x/f² is 1/f - θ/f².
- Integration by parts. Under the density p, the mean of m' + m (log p)' is the change in m p between the ends.

No step may bring in a pole in the parameters, or a monomial with heavier tails than what it replaces. A feature that
cannot be taken apart on those terms stays whole, as a generator of its own.
"""

from __future__ import annotations

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._families.likelihood.expectations.charts import Chart
from asymptotics._families.likelihood.expectations.logs import (
    ONE,
    LogField,
    Powers,
    monomials,
    separated,
    termwise,
    with_powers,
)
from asymptotics._families.likelihood.expectations.tails import Point, Tails

_Sum = dict[Powers, Ratio]


def _times(*factors: Iterable[tuple[sp.Expr, int]]) -> Powers:
    powers = Counter[sp.Expr]()
    for factor in factors:
        powers.update(dict(factor))
    return frozenset(item for item in powers.items() if item[1])


def _over(a: Powers, b: Iterable[tuple[sp.Expr, int]]) -> Powers:
    return _times(a, ((base, -k) for base, k in b))


def _graded(monomial: Powers) -> tuple[Any, ...]:
    """An order that multiplication keeps, among monomials without negative powers."""
    return sum(k for _, k in monomial), sorted(((base.sort_key(), k) for base, k in monomial), reverse=True)


class Basis:
    """The means of functions of a chart's variable. ``named`` gives the integral of one, and ``points`` are trials.

    ``mass`` is that of a chart with a cut.
    """

    def __init__(
        self,
        field: LogField,
        chart: Chart,
        points: Sequence[Point],
        named: Callable[[sp.Expr], sp.Expr],
        *,
        by_parts: bool,
        mass: Ratio | None = None,
    ) -> None:
        self._field, self._chart, self._x, self._named = field, chart, chart.variable, named
        self._points, self._may_be_by_parts, self._mass = points, by_parts, mass or field(1)
        self._stands_for: dict[sp.Symbol, tuple[sp.Expr, int]] = {}
        self._symbol: Any = functools.cache(self._new_symbol)
        self._whole: dict[sp.Symbol, sp.Expr] = {}
        self._name: Any = functools.cache(self._new_name)
        self._divisor: Any = functools.cache(self._leading)
        self._divided: Any = functools.cache(self._in_lowest_terms)
        self._mean: Any = functools.cache(self._of_monomial)
        self._of_symbols: Any = functools.cache(self._of_powers)
        self._slope: Any = functools.cache(self._log_slope)
        self.is_by_parts = False
        """Whether any mean so far rests on an integration by parts."""

    @functools.cached_property
    def _tails(self) -> list[Tails]:
        return list(map(self._chart.tails, self._points))

    def _is_tame(self, new: Iterable[Powers], old: Powers) -> bool:
        """Whether none of the ``new`` monomials has heavier tails than the ``old`` one, at any trial point."""
        return all(tails.is_tame(monomial, old) for monomial in new for tails in self._tails)

    def _new_symbol(self, base: sp.Expr, sign: int) -> Ratio:
        self._stands_for[symbol := sp.Dummy()] = base, sign
        return self._field(symbol)

    def _new_name(self, feature: sp.Expr) -> sp.Symbol:
        self._whole[symbol := sp.Dummy()] = feature
        return symbol

    def polynomial(self, function: Ratio, *, split: bool) -> Ratio:
        """A function in the form that `mean` takes, with a symbol for each generator. Without ``split`` it is one."""
        constant, varying = separated(function, self._x)
        terms = self._lowest(monomials(varying, self._x)) if split or varying == 1 else {}
        if not terms or not self._may_split(varying, terms):
            terms = {frozenset([(self._name(termwise(varying, self._x)), 1)]): self._field(1)}
        return constant * self._field.sum(
            product(self._field, [c, *(self._symbol(base, k // abs(k)) ** abs(k) for base, k in monomial)])
            for monomial, c in terms.items()
        )

    def _may_split(self, function: Ratio, terms: _Sum) -> bool:
        if len(terms) == 1:
            return True
        # Each derivative of a gamma function is a new generator, so nothing is gained, and its terms cancel badly.
        if any(atom.has(sp.polygamma) for atom in function.atoms_with(self._x)):
            return False
        below = {base for monomial in terms for base, k in monomial if k < 0}
        return all(map(self._has_no_zero, below)) and (
            not any(tails.may_cancel(terms) for tails in self._tails)
            or self._is_tame(terms, frozenset([(function.expr, 1)]))
        )

    def _has_no_zero(self, base: sp.Expr) -> bool:
        """Whether a divisor has one sign: it is seen to, or it is all that varies in a logarithm of the density's."""
        logs = (atom for atom in self._chart.log_density.atoms_with(self._x) if isinstance(atom, sp.log))
        inside = (separated(self._field(atom.args[0]), self._x)[1] for atom in logs)
        return bool(self._field.sign(self._field(base))) or any(x == base for x in inside)

    def mean(self, factors: Sequence[Ratio]) -> Ratio:
        """The mean of a product of what `polynomial` gave."""
        whole = product(self._field, factors)
        symbols = tuple(x for x in self._stands_for if any(x in factor.atoms for factor in factors))
        terms = (c * self._of_symbols(symbols, powers) for powers, c in whole.numerator.collect(symbols).items())
        return self._field.reduced(self._field.sum(terms) / whole.denominator)

    def _of_powers(self, symbols: Sequence[sp.Symbol], powers: Sequence[int]) -> Ratio:
        meanings = zip(map(self._stands_for.__getitem__, symbols), powers, strict=True)
        mean: Ratio = self._mean(_times(*([(base, sign * k)] for (base, sign), k in meanings)))
        return mean

    def _of_monomial(self, monomial: Powers) -> Ratio:
        if not monomial:
            return self._mass
        terms, constant = self._divided(monomial), self._field(0)
        if monomial in terms:
            terms, constant = self._by_parts(monomial) or ({}, self._field(self._named(self._written(monomial))))
        return constant + self._field.sum(c * self._mean(lower) for lower, c in terms.items())

    def _written(self, monomial: Powers) -> sp.Expr:
        return with_powers(sp.Mul(*(self._whole.get(base, base) ** k for base, k in monomial)))

    def _ratio(self, monomial: Powers) -> Ratio:
        return self._field.reduced(product(self._field, (self._field(base) ** k for base, k in monomial)))

    def _leading(self, base: sp.Expr) -> tuple[Powers, _Sum] | None:
        """A sum's highest monomial m, and m less the sum over m's coefficient, if that is a number."""
        terms = monomials(self._field(base), self._x)
        highest = max(terms, key=_graded)
        lead = terms.pop(highest)
        if lead.number is None or any(k < 0 for monomial in terms for _, k in monomial):
            return None
        return highest, {frozenset([(base, 1)]): 1 / lead} | {monomial: -c / lead for monomial, c in terms.items()}

    def _lowest(self, terms: _Sum) -> _Sum:
        found: _Sum = {}
        for monomial, c in terms.items():
            for lower, factor in self._divided(monomial).items():
                found[lower] = c * factor + found.get(lower, 0)
        return {monomial: c for monomial, c in found.items() if c}

    def _in_lowest_terms(self, monomial: Powers) -> _Sum:
        powers = dict(monomial)
        if not any(base in self._whole for base in powers):
            for base in sp.ordered(base for base, k in monomial if k < 0 and base.is_Add):
                highest, rest = self._divisor(base) or (ONE, {})
                if rest and all(powers.get(atom, 0) >= k for atom, k in highest):
                    terms = {_times(_over(monomial, highest), other): c for other, c in rest.items()}
                    if self._is_tame(terms, monomial):
                        return self._lowest(terms)
        return {monomial: self._field(1)}

    def _height(self, monomial: Powers) -> tuple[Any, ...]:
        """An order in which every descent ends."""
        below, others = (sum(max(way * k, 0) for base, k in monomial if way < 0 or base != self._x) for way in (-1, 1))
        return below, others, dict(monomial).get(self._x, 0), _graded(monomial)

    def _log_slope(self, base: sp.Expr | None) -> _Sum:
        """The derivative of the logarithm of a generator, or of the density."""
        if base is None:
            return self._lowest(monomials(self._field.reduced(self._chart.log_density.diff(self._x)), self._x))
        function = self._field(base)
        return self._lowest(monomials(self._field.reduced(function.diff(self._x) / function), self._x))

    def _by_parts(self, monomial: Powers) -> tuple[_Sum, Ratio] | None:
        """The mean as those of lower monomials, and a constant. It takes a smooth law, and no whole feature."""
        everything = sp.Tuple(self._chart.log_density.expr, *(base for base, _ in monomial))
        rough = everything.atoms(sp.Abs, sp.sign, sp.Heaviside, sp.Min, sp.Max)
        if not self._may_be_by_parts or self._chart.density.discrete or rough or everything.has(*self._whole):
            return None
        steps = {step for base in (None, *dict(monomial)) for step in self._slope(base)}
        for primitive in sorted((_over(monomial, step) for step in steps), key=self._height):
            terms: _Sum = {}
            for base, k in [(None, 1), *primitive]:
                for step, c in self._slope(base).items():
                    found = _times(primitive, step)
                    terms[found] = c * k + terms.get(found, 0)
            terms = self._lowest(terms)
            pivot = terms.pop(monomial, None)
            if (
                pivot is not None
                and all(self._height(other) < self._height(monomial) for other in terms)
                and self._field.sign(pivot)
                and all(self._has_no_zero(base) for other in (primitive, *terms) for base, k in other if k < 0)
                and self._is_tame(terms, monomial)
            ):
                with contextlib.suppress(ZeroDivisionError):
                    change = self._at_end(primitive, monomial, 1) - self._at_end(primitive, monomial, 0)
                    self.is_by_parts = True
                    return {other: -c / pivot for other, c in terms.items()}, change / pivot
        return None

    def _at_end(self, primitive: Powers, monomial: Powers, side: int) -> Ratio:
        """The primitive times the density at an end. Raises ZeroDivisionError where that is not known.

        It is zero if its ratio to the distance from the end is integrable wherever the ``monomial`` is.
        """
        end = (self._chart.law.lower, self._chart.law.upper)[side]
        slope = _over(primitive, [(self._x - (end if end.is_finite else 0), 1)])
        is_cut = self._chart.cut and self._chart.cut[0] == side
        if not is_cut and all(tails.is_tame(slope, monomial, side) for tails in self._tails):
            return self._field(0)
        at = {self._x: self._field(end)}
        return self._ratio(primitive).subs(at) * self._chart.height(end)
