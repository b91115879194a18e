"""The mean of a product of functions of one observation."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import Integral
from asymptotics._codegen import compiled
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.basis import Basis
from asymptotics._families.likelihood.expectations.charts import WHOLE, Chart, charts, plain
from asymptotics._families.likelihood.expectations.closed import Family
from asymptotics._families.likelihood.expectations.continued import continued, is_regular
from asymptotics._families.likelihood.expectations.kernel import Kernel
from asymptotics._families.likelihood.expectations.logs import (
    LogField,
    monomials,
    separated,
    termwise,
    value_of,
    with_powers,
)
from asymptotics._families.likelihood.expectations.rules import kernels
from asymptotics._families.likelihood.expectations.scores import Scores
from asymptotics._families.likelihood.expectations.standard import standard_chart, turned
from asymptotics._families.likelihood.expectations.tails import Point, Tails
from asymptotics._families.likelihood.expectations.trials import extremes, trials
from numeric.errors import ConvergenceError

_LONG, _FEWEST_PLAIN = 30, 9
"""A feature is long if it has more than `_LONG` terms, and is not among the `_FEWEST_PLAIN` shortest."""
Features = tuple[int, ...]
"""The sorted numbers of the features that are multiplied."""
Form = Literal["whole", "monomials", "by parts"]
"""How a mean with no closed form is written: as one integral, in those of monomials, or in the fewest of those."""


class Means:
    """Means under one density. A *feature* is a function of the observation, known by its number.

    Examples
    --------
    The third moment of an exponential law:

    >>> from asymptotics import MLE
    >>> density = MLE("log(r) - r*x", support=(0, "oo"), positive="r").fit.density
    >>> means = Means(density)
    >>> _, x = means.feature(means.field(density.variable))
    >>> means.closed(x * 3).expr
    6/r**3
    """

    def __init__(self, density: Density) -> None:
        self.density = density
        margin = int(density.discrete)
        ranges = density.range_of
        self.field = LogField(ranges | {density.variable: (density.lower - margin, density.upper + margin)})
        is_finite = density.discrete and (density.upper - density.lower).is_finite
        self.field.keep_arguments_of(density.log_density, density.variable if is_finite else None)
        self.field.spell_out_cancelling(density.log_density)
        self.features: list[Ratio] = []
        self.written: Any = functools.cache(lambda i: self.features[i].expr)
        self._terms: Any = functools.cache(lambda i: frozenset(monomials(self.features[i], density.variable)))
        self._derivatives: dict[tuple[Any, ...], Ratio] = {}
        self._featured: dict[tuple[str, ...], tuple[Ratio, Features]] = {}
        self.closed: Any = functools.cache(self._closed)
        self._plain = plain(self.field, density)
        self._pulled: Any = functools.cache(self._sides)
        self._parts: Any = functools.cache(self._separated)
        self._integrator: Any = functools.lru_cache(maxsize=4)(compiled.for_products)
        self._basis: Any = functools.cache(self._new_basis)
        self._polynomials: Any = functools.cache(self._in_basis)
        self._parity: Any = functools.cache(self._mirrored)
        self._unchecked: dict[Features, Ratio] = {}
        self._found_kernels: list[Kernel] = []
        self._more_kernels = kernels(self.field, charts(self.field, density))
        self._log_density = self.field(density.log_density).expr
        self.trials, self._always_whole = trials(density, self._log_density, self._masses)

    def _masses(self, points: Sequence[Point]) -> list[float]:
        """The density's total mass at each point, by quadrature.

        Where cancellation or overflow defeats the log-odds at every point, the first chart that serves is plain.
        """
        others = charts(self.field, self.density) if self._plain.variable == WHOLE else ()
        for chart in itertools.chain([self._plain], others):
            self._plain = chart
            if np.isfinite(masses := self.numbers([()], points)[0]).any():
                break
        return list(masses)

    @functools.cached_property
    def _extremes(self) -> list[Tails]:
        return [tails for tails in extremes(self.density, self._log_density) if self._has_unit_mass(tails.point)]

    def all_trials(self) -> Iterator[Tails]:
        """The usual trials and then, for a caller that none of those serves, some further out."""
        yield from self.trials
        yield from self._extremes

    def is_whole(self, point: Point) -> bool:
        """Whether the mass is one. Unless it fell short at some trial point, that is taken to hold everywhere."""
        return self._always_whole or self._has_unit_mass(point)

    def _has_unit_mass(self, point: Point) -> bool:
        return not abs(self.numbers([()], [point]).item() - 1) > 1e-6

    def tails(self, point: Point) -> Tails:
        return Tails(self.density, self._log_density, point)

    def feature(self, function: Ratio) -> tuple[Ratio, Features]:
        """A function as a constant times one feature, or times none."""
        if (key := function.text) not in self._featured:
            constant, varying = separated(self.field.reduced(function), self.density.variable)
            if varying != 1 and varying not in self.features:
                self.features.append(varying)
            self._featured[key] = constant, () if varying == 1 else (self.features.index(varying),)
        return self._featured[key]

    def derivative(self, function: Ratio, symbol: sp.Symbol) -> Ratio:
        """The derivative of a function. It is kept, since every series of a fit needs the same ones."""
        if (key := (symbol, function.text)) not in self._derivatives:
            self._derivatives[key] = function.diff(symbol)
        return self._derivatives[key]

    def diverges(self, features: Features, tails: Tails) -> bool:
        """Whether the mean of the product of the features diverges, at the point that ``tails`` belong to."""
        if tails.converges_termwise(list(map(self._terms, features))):
            return False
        return tails.diverges(list(map(self.written, features)))

    @functools.cached_property
    def _families(self) -> list[Family | Scores]:
        return [rule for kind in (Family, Scores) if (rule := kind.find(self.field, self.density))]

    @property
    def is_full_family(self) -> bool:
        """Whether the density is a full exponential family in the estimated parameters."""
        return any(isinstance(rule, Scores) for rule in self._families)

    @property
    def log_survival(self) -> sp.Expr:
        """The logarithm of the chance that an observation is censored."""
        return -sp.oo

    def _kernels(self) -> Iterator[Kernel]:
        yield from self._found_kernels
        for kernel in self._more_kernels:
            self._found_kernels.append(kernel)
            yield kernel

    def _closed(self, features: Features) -> Ratio | None:
        """The closed form, if there is one. `cross_check` must follow."""

        def holds(need: sp.Expr) -> bool:
            """Whether ``need`` is positive wherever the moment is finite. If not, the closed form has false poles."""
            failing = (tails for tails in self.trials if not need.xreplace(tails.point).is_positive)
            return bool(need.is_positive) or all(self.diverges(features, tails) for tails in failing)

        factors = [self.features[i] for i in features]
        for family in self._families:
            if (value := family.expect(factors)) is not None:
                self._unchecked[features] = value
                return value
        for value, needs in filter(None, (kernel.expect(factors) for kernel in self._kernels())):
            if is_regular(self.field, value) or all(map(holds, needs)):
                if (usable := continued(self.field, value)) is not None:
                    self._unchecked[features] = value
                return usable
        return None

    @functools.cached_property
    def _standard(self) -> Chart:
        return standard_chart(self.field, self._plain, charts(self.field, self.density), self.trials[0].point)

    def _sides(self, feature: int, standard: bool) -> list[Ratio]:
        return (self._standard if standard else self._plain).pulled(self.features[feature])

    def _separated(self, feature: int, standard: bool, branch: int) -> tuple[sp.Expr, sp.Expr]:
        """On one branch of a chart, the feature's constant factor, and the rest as a kernel of the chart's law."""
        chart = self._standard if standard else self._plain
        constant, rest = separated(self._pulled(feature, standard)[branch], chart.variable)
        return constant.expr, termwise(rest, chart.variable).xreplace({chart.variable: chart.law.variable})

    def _new_basis(self, by_parts: bool) -> Basis:
        points, named = [tails.point for tails in self.trials], functools.partial(self._named, self._standard)
        return Basis(self.field, self._standard, points, named, by_parts=by_parts)

    def _in_basis(self, feature: int, form: Form) -> list[Ratio]:
        """The feature on each branch of the standard chart."""
        basis = self._basis(form == "by parts")
        return [basis.polynomial(side, split=form != "whole") for side in self._pulled(feature, True)]

    def _named(self, chart: Chart, body: sp.Expr) -> sp.Expr:
        law, body = turned(chart.law, body.xreplace({chart.variable: chart.law.variable}))
        held = sp.Tuple(body, law.density, law.lower, law.upper).free_symbols
        parameters = tuple(symbol for symbol in self.density.parameters if symbol in held)
        return Integral(stem="I", parameters=parameters, body=body, law=law)(*parameters) if body != 0 else body

    def _mirrored(self, feature: int | None) -> int:
        """1 if a feature, or the density, is even in the standard chart, -1 if it is odd, and otherwise 0."""
        chart = self._standard
        sides = [chart.log_density] if feature is None else list(self._pulled(feature, True))
        if len(chart.branches) == 1:
            if chart.variable != WHOLE or (feature is not None and self._parity(None) != 1):
                return 0
            sides.append(sides[0].subs({WHOLE: -WHOLE}))
        return 1 if sides[0] == sides[-1] else -1 if sides[0] == -sides[-1] else 0

    def integral(self, features: Features, form: Form, *, used: bool = True) -> Ratio:
        """The mean in named integrals, or zero by symmetry. If it is ``used``, `cross_check` must follow."""
        if (parity := math.prod(map(self._parity, features))) < 0:
            return self.field(0)
        basis = self._basis(form == "by parts")
        sides = list(zip(*(self._polynomials(i, form) for i in features), strict=True))[: 1 if parity else None]
        value = self.field.sum(map(basis.mean, sides)) / len(sides)
        if used and basis.is_by_parts:
            self._unchecked[features] = value
        return value

    def numbers(self, wanted: Sequence[Features], points: Sequence[Point], *, standard: bool = False) -> Any:
        """Means by quadrature, in the plain chart or the standard: a row for each product, a column for each point."""
        chart, used = self._standard if standard else self._plain, sorted(set().union(*wanted))
        places, each = tuple(tuple(map(used.index, features)) for features in wanted), []
        for branch in range(len(chart.branches)):
            parts = [self._parts(i, standard, branch) for i in used]
            integrate = self._integrator(self.density.parameters, chart.law, tuple(rest for _, rest in parts), places)
            constants = self.evaluated([constant for constant, _ in parts], points).reshape(-1, len(points))
            each.append(self._at(integrate, points) * [constants[list(own)].prod(axis=0) for own in places])
        return np.mean(each, axis=0)

    def evaluated(self, expressions: Sequence[sp.Expr], points: Sequence[Point]) -> Any:
        return self._at(compiled.for_numpy(self.density.parameters, expressions), points)

    def _at(self, function: Callable[..., list[Any]], points: Sequence[Point]) -> Any:
        columns = [np.array([float(point[symbol]) for point in points]) for symbol in self.density.parameters]
        with np.errstate(all="ignore"):
            return np.array([row + np.zeros(len(points)) for row in function(*columns)])

    def cross_check(self) -> None:
        """Confirm each new closed form by quadrature at a trial point, or raise ConvergenceError.

        The integral is over the observation itself, which tests the charts too. Long features are taken in the standard
        chart, and so in the end is any mean that cancels too much in the observation.
        """
        rounds = ((tails, is_last) for is_last in (False, True) for tails in self.all_trials())
        while self._unchecked and (step := next(rounds, None)):
            tails, is_last = step
            groups = {True: list(self._unchecked)} if is_last else sp.sift(self._unchecked, self._has_a_long_feature)
            pending = [features for group in groups.values() for features in group]
            atoms = list(dict.fromkeys(atom for value in self._unchecked.values() for atom in value.atoms))
            at = dict(zip(atoms, np.nan_to_num(self.evaluated(atoms, [tails.point]).ravel()), strict=True))
            claimed = np.array([value_of(value, at) for value in map(self._unchecked.__getitem__, pending)])
            found = np.concatenate(
                [self.numbers(own, [tails.point], standard=key)[:, 0] for key, own in groups.items()]
            )
            floor = 1e-11 * np.abs(found[np.isfinite(found)]).max(initial=1)
            for features in itertools.compress(pending, np.abs(found - claimed) <= 1e-7 * np.abs(found) + floor):
                del self._unchecked[features]
        if self._unchecked:
            raise ConvergenceError(
                f"Quadrature does not confirm the mean of {self.text(next(iter(self._unchecked)))}; "
                "look for a pole inside the support, or rescale the variable."
            )

    def _has_a_long_feature(self, features: Features) -> bool:
        longest = max([_LONG, *sorted(map(len, self.features))[:_FEWEST_PLAIN]])
        return any(len(self.features[i]) > longest for i in features)

    def text(self, features: Features) -> str:
        return str(with_powers(sp.Mul(*map(self.written, features))))
