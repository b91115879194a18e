"""Functions of one random point, as `Cumulants` handles them: polynomials in a few features of the point."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.graph import Graph, Value

Monomial = tuple[int, ...]
"""Sorted features, with repeats. A negative one is a transverse coordinate: an independent standard normal."""
_DRAWS = 10**9
"""The number of the feature `DRAWS`, which no stratum gives to one of its own."""


DRAWS = sp.Dummy("draws", real=True)
"""A point's weight in a resample that has the stratum's full size. Its mean over the stratum's points is exactly one.

In the limit it is a Poisson variable. `SampleSpace` carries it as far as means to 1/n² and covariances to 1/n need.
"""


class Stratum(ABC):
    """A fixed ``share`` of the sample, drawn from one law. ``missing`` is how many points it is short of that share.

    ``variables`` are the symbols that describe a point, and ``indicators`` those of them that are 0 or 1. Where the
    stratum is resampled, a function may be linear in `DRAWS`.
    """

    gives_cumulants = False
    """Whether each function is one feature, and `moment` gives the joint cumulant of features and not their moment."""

    def __init__(
        self, share: Ratio, variables: Iterable[sp.Symbol], *, indicators: Iterable[sp.Symbol] = (), missing: int = 0
    ) -> None:
        self.share, self.missing = share, missing
        self._variables, self._indicators = {*variables, DRAWS}, set(indicators)
        self._features: list[sp.Expr] = []
        self._moments: dict[Monomial, Ratio] = {}

    @abstractmethod
    def expect(self, powers: Mapping[sp.Expr, int]) -> Ratio:
        """The mean of a product of powers of features: atoms that hold a variable, or reciprocals of polynomials."""

    def restrict(self, function: Ratio) -> Ratio:
        """The function with whatever is constant in this stratum put in."""
        return function

    def split(self, function: Ratio) -> dict[Monomial, Ratio]:
        """Write the function as a polynomial in features, and return its coefficients by monomial."""
        function = self.restrict(function)
        field = function.field

        def varying(x: Ratio) -> list[sp.Expr]:
            return [atom for atom in x.atoms if not self._variables.isdisjoint(field.symbols_of(atom))]

        below = [(f, k) for f, k in function.denominator.factors()[1] if varying(f)]
        function *= product(field, (f**k for f, k in below))
        inverses = [self._feature(sp.Pow(f.expr, -1, evaluate=False)) for f, k in below for _ in range(k)]
        atoms = varying(function)
        parts: dict[Monomial, Ratio] = {}
        for powers, part in function.collect(atoms).items():
            own = [self._feature(atom) for atom, k in zip(atoms, powers, strict=True) for _ in range(k)]
            key = self.times(tuple(own), tuple(inverses))
            parts[key] = part + parts.get(key, 0)
        return {key: part for key, part in parts.items() if part}

    def _feature(self, feature: sp.Expr) -> int:
        if feature == DRAWS:
            return _DRAWS
        if feature not in self._features:
            self._features.append(feature)
        return self._features.index(feature)

    def times(self, a: Monomial, b: Monomial) -> Monomial:
        """Multiply two monomials. An indicator is its own square."""
        both = sorted(a + b)
        if not self._indicators:
            return tuple(both)
        return tuple(
            f
            for i, f in enumerate(both)
            if not 0 <= f < _DRAWS or not i or f != both[i - 1] or self._features[f] not in self._indicators
        )

    def mean(self, split: dict[Monomial, Ratio], times: Monomial = ()) -> Ratio:
        """Return the mean of a polynomial from `split`, multiplied by the monomial ``times``."""
        return self.share.field.sum(c * self.moment(self.times(m, times)) for m, c in split.items())

    def moment(self, monomial: Monomial) -> Ratio:
        """Return the mean of a monomial. Transverse coordinates have normal moments, and `DRAWS` has Poisson ones."""
        if monomial not in self._moments:
            counts = Counter(monomial)
            across = math.prod(math.prod(range(k - 1, 0, -2)) * (1 - k % 2) for f, k in counts.items() if f < 0)
            across *= int(sp.bell(counts[_DRAWS]))
            own = tuple(f for f in monomial if 0 <= f < _DRAWS)
            if not across or not own:
                self._moments[monomial] = self.share.field(across)
            elif own != monomial:
                self._moments[monomial] = self.moment(own) * across
            else:
                self._moments[monomial] = self.expect({self._features[f]: k for f, k in counts.items()})
        return self._moments[monomial]


class PointFunction:
    """A function of one point. For each stratum, ``parts`` has its coefficients as a polynomial in the features."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[dict[Monomial, Value]]) -> None:
        self.parts = parts

    def __bool__(self) -> bool:
        return any(self.parts)


def _with_draws(function: PointFunction) -> PointFunction:
    return PointFunction([{m: c for m, c in part.items() if _DRAWS in m} for part in function.parts])


class SampleSpace:
    """The strata of a sample, with expectations recorded in a graph."""

    def __init__(self, graph: Graph, strata: list[Stratum]) -> None:
        self.graph, self.strata = graph, strata
        self.moment: Any = functools.cache(self._moment)
        self._drawn: Any = functools.cache(_with_draws)
        self._joint: Any = functools.cache(self._of_one_point)

    def mean(self, function: Ratio, across: Monomial) -> Ratio:
        """The population mean of the function times transverse coordinates."""
        return function.field.sum(s.mean(s.split(function), across) * s.share for s in self.strata)

    def function(self, function: Ratio, across: Monomial) -> PointFunction:
        """Return the function, times the transverse coordinates ``across``, as a polynomial in features."""
        return PointFunction(
            [{s.times(m, across): self.graph.leaf(c) for m, c in s.split(function).items()} for s in self.strata]
        )

    def product(self, a: PointFunction, b: PointFunction) -> PointFunction:
        parts = []
        for stratum, left, right in zip(self.strata, a.parts, b.parts, strict=True):
            pairs = itertools.product(left.items(), right.items())
            parts.append(self._gathered((stratum.times(m, k), c * d) for (m, c), (k, d) in pairs))
        return PointFunction(parts)

    def total(self, function: PointFunction) -> Value:
        """Return the population mean of a function, over all strata."""
        terms = (c * self.moment(place, m) for place, part in enumerate(function.parts) for m, c in part.items())
        return self.graph.sum(terms).sealed()

    def centred(self, function: Ratio, across: Monomial) -> PointFunction:
        """Return what `function` does, less its mean in each stratum."""
        parts = []
        for stratum in self.strata:
            split = stratum.split(function)
            if stratum.gives_cumulants:  # Those do not change with a shift.
                parts.append({m: self.graph.leaf(c) for m, c in split.items() if m})
                continue
            exact = {stratum.times(m, across): c for m, c in split.items()}
            for level in ((), (_DRAWS,)):  # The mean of DRAWS is one in every resample, so it can carry a constant.
                own = {m: c for m, c in split.items() if (_DRAWS in m) == bool(level)}
                exact[level] = -stratum.mean(own, across) + exact.get(level, 0)
            parts.append({m: self.graph.leaf(c) for m, c in exact.items() if c})
        return PointFunction(parts)

    def combined(self, terms: Sequence[tuple[Value, PointFunction]]) -> PointFunction:
        """A sum of multiples of functions."""
        return PointFunction(
            [
                self._gathered((m, c * weight) for weight, function in terms for m, c in function.parts[place].items())
                for place in range(len(self.strata))
            ]
        )

    def _gathered(self, terms: Iterable[tuple[Monomial, Value]]) -> dict[Monomial, Value]:
        columns: dict[Monomial, list[Value]] = {}
        for monomial, c in terms:
            columns.setdefault(monomial, []).append(c)
        totals = {monomial: self.graph.sum(column) for monomial, column in columns.items()}
        return {monomial: total.sealed() for monomial, total in totals.items() if total}

    def _moment(self, place: int, monomial: Monomial, *functions: PointFunction) -> Value:
        """A stratum's share times the mean of a monomial times centred functions, which are taken apart in turn."""
        stratum = self.strata[place]
        if not functions:
            return self.graph.leaf(stratum.moment(monomial) * stratum.share)
        if not monomial and not functions[1:]:
            return self.graph.constant(0)
        first, rest = functions[0].parts[place], functions[1:]
        terms = (c * self.moment(place, stratum.times(m, monomial), *rest) for m, c in first.items())
        return self.graph.sum(terms).sealed()

    def cumulant(self, functions: Sequence[PointFunction], order: int) -> Value:
        """The coefficient of n^-order in the joint cumulant of the sample means of centred functions.

        A stratum of m points adds its share to the power j, times the cumulant of one point, over m^(j - 1).
        """
        beyond, terms = order - len(functions) + 1, []
        for place, stratum in enumerate(self.strata):
            if len(functions) > 1 and (stratum.missing or not beyond):
                short = (stratum.missing / stratum.share) ** beyond * math.comb(order - 1, beyond)
                terms.append(self._joint(place, *functions) * self.graph.leaf(short))
            if len(functions) == order == 2 and all(map(self._drawn, functions)):
                # In a resample of m draws, the mean square of DRAWS is 2 - (1 + missing)/m.
                drawn = self._joint(place, *map(self._drawn, functions))
                terms.append(drawn * self.graph.leaf((1 + stratum.missing) / stratum.share / -2))
        return self.graph.sum(terms).sealed()

    def _of_one_point(self, place: int, *functions: PointFunction) -> Value:
        """A stratum's share times the joint cumulant: the moment, less the products of lower cumulants."""
        terms, inverse = [self.moment(place, (), *functions)], self.graph.leaf(1 / self.strata[place].share)
        for blocks in () if self.strata[place].gives_cumulants else multiset_partitions(len(functions)):
            if len(blocks) > 1 and min(map(len, blocks)) > 1:
                lower = [self._joint(place, *(functions[i] for i in block)) for block in blocks]
                terms.append(functools.reduce(operator.mul, [*lower, *[inverse] * (len(blocks) - 1)]) * -1)
        return self.graph.sum(terms)
