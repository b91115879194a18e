"""The mean of a product of functions of one observation."""

from __future__ import annotations

import functools
import itertools
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.named import Integral
from asymptotics._codegen import compiled
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.charts import WHOLE, Chart, charts, plain
from asymptotics._families.likelihood.expectations.closed import Family
from asymptotics._families.likelihood.expectations.continued import continued, is_regular
from asymptotics._families.likelihood.expectations.kernel import Kernel
from asymptotics._families.likelihood.expectations.logs import LogField, separated, termwise, value_of, with_powers
from asymptotics._families.likelihood.expectations.rules import kernels
from asymptotics._families.likelihood.expectations.scores import Scores
from asymptotics._families.likelihood.expectations.tails import Point, Tails
from asymptotics._families.likelihood.expectations.trials import trials
from numeric.errors import ConvergenceError

Features = tuple[int, ...]
"""The sorted numbers of the features that are multiplied."""


class Means:
    """Means under one density. A *feature* is a function of the observation, known by its number."""

    def __init__(self, density: Density) -> None:
        self.density = density
        margin = int(density.discrete)
        ranges = dict(zip(density.parameters, density.ranges, strict=True))
        self.field = LogField(ranges | {density.variable: (density.lower - margin, density.upper + margin)})
        self.features: list[Ratio] = []
        self.written: list[sp.Expr] = []
        self.closed: Any = functools.cache(self._closed)
        self._plain = plain(self.field, density)
        self._parts: Any = functools.cache(self._separated)
        self._parity: Any = functools.cache(self._mirrored)
        self._unchecked: dict[Features, Ratio] = {}
        self._found_kernels: list[Kernel] = []
        self._more_kernels = kernels(self.field, charts(self.field, density))
        self._log_density = self.field(density.log_density).expr
        self.trials, self._always_whole = trials(density, self._log_density, lambda at: list(self.numbers([()], at)[0]))

    def is_whole(self, point: Point) -> bool:
        """Whether the mass is one. Unless it fell short at some trial point, that is taken to hold everywhere."""
        return self._always_whole or not abs(self.numbers([()], [point]).item() - 1) > 1e-6

    def tails(self, point: Point) -> Tails:
        return Tails(self.density, self._log_density, point)

    def feature(self, function: Ratio) -> tuple[Ratio, Features]:
        """A function as a constant times one feature, or times none."""
        constant, varying = separated(self.field.reduced(function), self.density.variable)
        if varying == 1:
            return constant, ()
        if varying not in self.features:
            self.features.append(varying)
            self.written.append(varying.expr)
        return constant, (self.features.index(varying),)

    def diverges(self, features: Features, tails: Tails) -> bool:
        return tails.diverges([self.written[i] for i in features])

    @functools.cached_property
    def _families(self) -> list[Family | Scores]:
        return [rule for kind in (Family, Scores) if (rule := kind.find(self.field, self.density))]

    @property
    def is_full_family(self) -> bool:
        """Whether the density is a full exponential family in the estimated parameters."""
        return any(isinstance(rule, Scores) for rule in self._families)

    def _kernels(self) -> Iterator[Kernel]:
        yield from self._found_kernels
        for kernel in self._more_kernels:
            self._found_kernels.append(kernel)
            yield kernel

    def _closed(self, features: Features) -> Ratio | None:
        """The closed form, if there is one. `cross_check` must follow."""

        def holds(need: sp.Expr) -> bool:
            """A gamma function with poles where the moment is finite is of no use there."""
            failing = (tails for tails in self.trials if not need.xreplace(tails.point).is_positive)
            return bool(need.is_positive) or all(self.diverges(features, tails) for tails in failing)

        factors = [self.features[i] for i in features]
        for family in self._families:
            if (value := family.expect(factors)) is not None:
                self._unchecked[features] = value
                return value
        for value, needs in filter(None, (kernel.expect(factors) for kernel in self._kernels())):
            if is_regular(self.field, value) or all(map(holds, needs)):
                self._unchecked[features] = value
                return continued(self.field, value)
        return None

    @functools.cached_property
    def _standard(self) -> Chart:
        """The chart whose density has the fewest parameters, and among those the one with the shortest scores."""
        scores = [self.field(self.density.log_density).diff(symbol) for symbol in self.density.estimated]

        def cost(chart: Chart) -> tuple[int, ...]:
            law = chart.law
            held = sp.Tuple(law.density, law.lower, law.upper).free_symbols
            length = sum(len(chart.pulled(score)[0]) for score in scores)
            return len(held), len(chart.branches), length, sp.count_ops(law.density)

        best = min([self._plain, *charts(self.field, self.density)], key=cost)
        for scale in self.density.parameters:
            if scale.is_positive and best is not self._plain and best.log_density.atoms_with(scale):
                scaled = (best.moved(self.field, best.variable * scale**k) for k in (1, -1, sp.S.Half))
                best = min([best, *filter(None, scaled)], key=cost)
        return best

    def _separated(self, feature: int, standard: bool) -> list[tuple[Ratio, Ratio, sp.Expr]]:
        """On each branch of a chart, the feature's constant factor, and the rest in two forms."""
        chart = self._standard if standard else self._plain
        pairs = [separated(side, chart.variable) for side in chart.pulled(self.features[feature])]
        return [(constant, rest, termwise(rest, chart.variable)) for constant, rest in pairs]

    def _named(self, chart: Chart, body: sp.Expr) -> sp.Expr:
        law = chart.law
        held = sp.Tuple(body, law.density, law.lower, law.upper).free_symbols
        parameters = tuple(symbol for symbol in self.density.parameters if symbol in held)
        # SymPy would take a call with no arguments for a number, and evaluate it whenever it sorts a sum.
        parameters = parameters or self.density.parameters[:1]
        body = body.xreplace({chart.variable: law.variable})
        return Integral(stem="I", parameters=parameters, body=body, law=law)(*parameters)

    def _mirrored(self, feature: int | None) -> int:
        """1 if a feature, or the density, is even in the standard chart, -1 if it is odd, and otherwise 0."""
        chart = self._standard
        sides = [chart.log_density] if feature is None else [c * rest for c, rest, _ in self._parts(feature, True)]
        if len(chart.branches) == 1:
            if chart.variable != WHOLE or (feature is not None and self._parity(None) != 1):
                return 0
            sides.append(sides[0].subs({WHOLE: -WHOLE}))
        return 1 if sides[0] == sides[-1] else -1 if sides[0] == -sides[-1] else 0

    def integral(self, features: Features) -> Ratio:
        """The mean in named integrals, or zero by symmetry."""
        field, chart, parity = self.field, self._standard, math.prod(map(self._parity, features))
        if parity < 0:
            return field(0)
        sides = list(zip(*(self._parts(i, True) for i in features), strict=True))[: 1 if parity else None]
        return field.sum(
            product(field, (c for c, _, _ in side)) * self._named(chart, sp.Mul(*(written for _, _, written in side)))
            for side in sides
        ) / len(sides)

    def numbers(self, wanted: Sequence[Features], points: Sequence[Point]) -> Any:
        """Means by quadrature, with no use of any other chart: a row for each product and a column for each point."""
        integrals = []
        for features in wanted:
            parts = [self._parts(i, False)[0] for i in features]
            constant = sp.Mul(*(c.expr for c, _, _ in parts))
            integrals.append(constant * self._named(self._plain, sp.Mul(*(written for _, _, written in parts))))
        return self.evaluated(integrals, points)

    def evaluated(self, expressions: Sequence[sp.Expr], points: Sequence[Point]) -> Any:
        symbols = self.density.parameters
        columns = [[float(point[symbol]) for point in points] for symbol in symbols]
        return np.array([row + np.zeros(len(points)) for row in compiled.for_numpy(symbols, expressions)(*columns)])

    def cross_check(self) -> None:
        """Each new closed form must agree with quadrature at a trial point."""
        for tails in self.trials:
            if not self._unchecked:
                return
            pending = list(self._unchecked)
            atoms = list(dict.fromkeys(atom for value in self._unchecked.values() for atom in value.atoms))
            at = dict(zip(atoms, np.nan_to_num(self.evaluated(atoms, [tails.point]).ravel()), strict=True))
            claimed = np.array([value_of(value, at) for value in self._unchecked.values()])
            found = self.numbers(pending, [tails.point])[:, 0]
            floor = 1e-11 * np.abs(found[np.isfinite(found)]).max(initial=1)
            for features in itertools.compress(pending, np.abs(found - claimed) <= 1e-7 * np.abs(found) + floor):
                del self._unchecked[features]
        if self._unchecked:
            raise ConvergenceError(
                f"Quadrature does not confirm the mean of {self.text(next(iter(self._unchecked)))}; "
                "look for a pole inside the support, or rescale the variable."
            )

    def text(self, features: Features) -> str:
        return str(with_powers(sp.Mul(*(self.written[i] for i in features))))


def means(density: Density) -> Means:
    """The means found so far under this density. They are added to as they are used, so each thread has its own."""
    return _means(density, threading.get_ident())


@functools.lru_cache(maxsize=32)
def _means(density: Density, thread: int) -> Means:
    return Means(density)
