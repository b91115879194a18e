"""A fit on a sample from a user's density, set up for the second engine."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.graph import Graph, Value, reachable
from asymptotics._algebra.named import Named, abbreviation
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.cumulants import Cumulants
from asymptotics._engines.equations import Equations, Statistic, Unknown
from asymptotics._engines.sample_space import Monomial, Stratum
from asymptotics._families.likelihood.density import GAIN, Fit
from asymptotics._families.likelihood.expectations.continued import are_short
from asymptotics._families.likelihood.expectations.known import means
from asymptotics._families.likelihood.expectations.logs import separated
from asymptotics._families.likelihood.expectations.means import Features, Form
from asymptotics._families.likelihood.expectations.tails import Tails
from asymptotics._families.likelihood.expectations.trials import described
from asymptotics._families.likelihood.regression import Regression
from numeric.errors import NoExpansionError

_FEW_INTEGRALS = 3
_LONGEST_INVERSE = 100
"""In terms of the determinant, as estimated from the average entry."""


class Sample(Stratum):
    """The observations as the engine's one stratum, whose moments are means of products of features.

    Each derivative of an equation is one feature, so only the moments that the theory needs are ever found.

    A moment that diverges at all ``points``, or trials, becomes a symbol, and `require_finite` refuses its use.
    """

    def __init__(self, fit: Fit, points: Sequence[Tails] | None = None, *, order: int = 1) -> None:
        self.fit, self.means, self.graph = fit, means(fit.density), Graph()
        self.field = self.means.field
        super().__init__(self.field(1), [fit.density.variable])
        self._points = points
        self._divergent: dict[sp.Expr, Features] = {}
        self._moved = {unknown: limit for unknown, limit in fit.truth.items() if unknown != limit}
        self._is_closed = order < 2 or len(fit.unknowns) < 3 or self._has_short_slopes()

    def _has_short_slopes(self) -> bool:
        """Whether closed forms will serve beyond the leading order. Hundreds of long ones are slower than integrals."""
        slopes = [self.means.closed(features) for _, features in self.jets(1) if features]
        return self.means.is_full_family or are_short([slope for slope in slopes if slope is not None])

    def jet(self, row: int, *lower: int) -> tuple[Ratio, Features]:
        """A derivative of an equation at the truth, as a multiple of a feature."""
        unknowns, equation = (self.fit.unknowns[i] for i in lower), self.field(self.fit.equations[row])
        return self.means.feature(functools.reduce(self.means.derivative, unknowns, equation).subs(self._moved))

    def jets(self, order: int) -> list[tuple[Ratio, Features]]:
        """All the derivatives of one order."""
        rows = range(len(self.fit.unknowns))
        return [self.jet(r, *lower) for r in rows for lower in itertools.combinations_with_replacement(rows, order)]

    def split(self, function: Ratio) -> dict[Monomial, Ratio]:
        constant, features = self.means.feature(function)
        return {features: constant} if constant else {}

    def moment(self, monomial: Monomial) -> Ratio:
        if monomial not in self._moments:
            self._moments[monomial] = self._mean(monomial) if monomial else self.field(1)
        return self._moments[monomial]

    def expect(self, powers: Mapping[sp.Expr, int]) -> Ratio:
        return self.moment(
            tuple(sorted(i for f, k in powers.items() for i in self.means.feature(self.field(f))[1] * k))
        )

    def _mean(self, features: Features) -> Ratio:
        if self._diverges(features):
            symbol = sp.Dummy()
            self._divergent[symbol] = features
            return self.field(symbol)
        value: Ratio | None = self.means.closed(features) if self._is_closed else None
        if value is None and len(features) == 1:
            value = self._by_identity(features)
        return self.means.integral(features, self._form) if value is None else value

    @functools.cached_property
    def _form(self) -> Form:
        """How the moments that have no closed form are to be written.

        Whole moments print shortest, unless those of the first order all come down to very few integrals.

        More than two unknowns need hundreds of moments, and then only monomials are quick to evaluate.
        """
        if len(self.fit.unknowns) > 2:
            return "monomials"
        equations, slopes, bends = ([own for _, own in self.jets(k)] for k in range(3))
        integrals: set[sp.Expr] = set()
        for features in [*bends, *itertools.starmap(self.times, itertools.product(equations, equations + slopes))]:
            if features and not self._diverges(features) and self.means.closed(features) is None:
                integrals.update(
                    x for x in self.means.integral(features, "by parts", used=False).atoms if isinstance(x, Named)
                )
            if len(integrals) > _FEW_INTEGRALS:
                return "whole"
        return "by parts"

    def _diverges(self, features: Features) -> bool:
        return all(self.means.diverges(features, tails) for tails in self._points or self.means.all_trials())

    def _name_long_slopes(self) -> None:
        """Give names to the entries of the equations' mean slope, where its inverse would be too long without."""
        entries = {features: self.moment(features) for _, features in self._first_jets[1]}
        size = len(self.fit.unknowns)
        if size > 2 and (sum(map(len, entries.values())) / len(entries)) ** size > _LONGEST_INVERSE:
            long = {features: x for features, x in entries.items() if len(x) > 1}
            self._moments |= {features: self.field(abbreviation("m", tidy(x))) for features, x in long.items()}

    @functools.cached_property
    def _first_jets(self) -> tuple[list[tuple[Ratio, Features]], list[tuple[Ratio, Features]]]:
        return self.jets(0), self.jets(1)

    def _by_identity(self, features: Features) -> Ratio | None:
        """The mean of one feature where an identity gives it, and otherwise None.

        The equations have mean zero, and the mean derivative of a score is minus the mean product of scores.
        """
        equations, slopes = self._first_jets
        if any(features == own for _, own in equations):
            return self.field(0)
        for (c, own), ((a, first), (b, second)) in zip(slopes, itertools.product(equations, repeat=2), strict=True):
            if self.fit.is_likelihood and features == own:
                return -a * b * self.moment(self.times(first, second)) / c
        return None

    def _freed(self, equation: Ratio) -> Ratio:
        """An equation without its constant factor, if only that ties it to the other unknowns. Its root is the same."""
        if not self.fit.density.is_plain:
            return equation
        rest = separated(equation, self.fit.density.variable)[1]
        held = [sum(bool(x.atoms_with(unknown)) for unknown in self.fit.unknowns) for x in (rest, equation)]
        return rest if held[0] == 1 < held[1] else equation

    def _stratum(self) -> Stratum:
        """The whole sample. This class has the moments of one observation given its covariates."""
        if self.fit.density.covariates.symbols:
            return Regression(self)
        self._name_long_slopes()
        return self

    def engine(self, functions: Sequence[sp.Expr]) -> Cumulants:
        """The expansion of functions of the unknowns, and of `GAIN`."""
        field, truth = self.field, self._moved | ({GAIN: sp.S.Zero} if GAIN in functions else {})
        unknowns = [
            Unknown(symbol.name, self._freed(field(equation)), functools.partial(self._derivative, symbol=symbol))
            for symbol, equation in zip(self.fit.unknowns, self.fit.equations, strict=True)
        ]
        equations = Equations(
            field=field, unknowns=unknowns, at_truth=lambda f: f.subs(truth), strata=[self._stratum()]
        )
        statistics = [Statistic(field(f), field(0)) if f == GAIN else Statistic(field(0), field(f)) for f in functions]
        return Cumulants(self.graph, equations, statistics)

    def _derivative(self, function: Ratio, symbol: sp.Symbol) -> Ratio:
        """The derivative in an unknown. That of `GAIN` is the unknown's score."""
        if GAIN in function.atoms:
            return self.field(self.fit.equations[self.fit.unknowns.index(symbol)])
        return self.means.derivative(function, symbol)

    def require_finite(self, values: Iterable[Value], what: str) -> None:
        """Refuse values that rest on a divergent moment."""
        for index in reachable(self.graph, values) if self._divergent else ():
            if isinstance(node := self.graph.nodes[index], Ratio):
                for atom in self._divergent.keys() & node.atoms:
                    raise self.divergence(self._divergent[atom], what)

    def divergence(self, features: Features, what: str) -> NoExpansionError:
        where = f" at {described(self._points[0].point)}" if self._points else ""
        remedy = "choose other values" if self._points else "choose equations with lighter tails"
        return NoExpansionError(
            f"The moment E[{self.means.text(features)}] diverges{where}, and {what} uses it; {remedy}."
        )
