"""The standardized estimator T = sqrt(n)·(estimate - truth)/sd, and the four numbers that give its law through 1/n.

The truth is what the estimator tends to, and sd² is v, the coefficient of 1/n in its variance. The cumulants of T are

    a₁/sqrt(n),    1 + a₂/n,    a₃/sqrt(n),    a₄/n,

each with a remainder that is smaller by 1/n. A studentized T has an estimate of v in place of v. It is then a smooth
function of two estimators, whose joint cumulants give its own.
"""

from __future__ import annotations

import contextlib
import functools
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.graph import Graph, Value
from asymptotics._algebra.named import Integral, Named, abbreviation, definitions
from asymptotics._algebra.shortest import shortest
from asymptotics._engines.smooth import smooth_cumulant
from asymptotics._expansion.subject import Point, Subject, numbers
from asymptotics._expansion.terms import length
from asymptotics._expansion.truncation import OfNoUse
from asymptotics._problem.problem import Functions
from asymptotics._problem.quantity import Quantity
from numeric.errors import InputError, NoExpansionError, SeriesRangeError, UnsupportedError

ORDERS = {1: 1, 2: 2, 3: 2, 4: 3}
"""For each cumulant of an estimator, the power of 1/n whose coefficient is needed."""
_ORDINALS = {1: "mean", 2: "variance", 3: "third cumulant", 4: "fourth cumulant"}
_SHORT, _FEW_NAMES = 1500, 2
_MOST_UNSEEN = 0.1
_GAP, _RATIO = sp.Dummy(real=True), sp.Dummy(positive=True)


@dataclass(frozen=True)
class Standardized(Subject):
    """The statistic T for the estimator called ``name``. ``fourth`` is that estimator's fourth cumulant."""

    name: str
    fourth: Quantity
    studentized: bool

    @property
    def function(self) -> sp.Expr:
        return self.fourth.functions[0]

    @property
    def title(self) -> str:
        return f"edgeworth({self.name})"

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.fourth.parameters

    @property
    def texts(self) -> tuple[str, ...]:
        return self.fourth.texts

    def positives(self) -> list[sp.Expr]:
        return self.fourth.positives()

    def describe(self) -> dict[str, str]:
        """Return the conventions. A distribution function needs no moments, so it is never marked as formal."""
        stated = {key: value for key, value in self.fourth.describe().items() if key != "series"}
        general = {} if self.fourth.problem.has_law else {"law": "continuous, with the moments that are used"}
        return stated | general | {"sd": "at the estimate" if self.studentized else "at the truth"}

    def require(self, point: Point, order: int) -> None:
        self.fourth.require(point, ORDERS[4])
        if all(symbol.name in point for symbol in self.variance.free_symbols):
            with contextlib.suppress(OfNoUse):  # The cumulants are then not finite either, and their refusal says why.
                self._require_normal(point, numbers([self.variance], self.parameters, point, 3)[0])

    def _require_normal(self, point: Point, variance: float) -> None:
        if not variance > 0:
            raise NoExpansionError(
                f"At these values the variance of {self.name} has no term in 1/n, so it is not asymptotically "
                "normal; choose other values."
            )
        if count := self.fourth.problem.lattice_at(self.function, point):
            raise SeriesRangeError(
                f"At these values {self.name} rests on {count}. Its law is near a lattice, whose jumps an Edgeworth "
                "series cannot follow; choose other values, or expand its cumulants instead."
            )
        if "n" in point:
            self._require_size(point, variance / float(point["n"]))

    def _require_size(self, point: Point, variance: float) -> None:
        """Refuse an n at which something that no term shows, such as a kink nearby, may move the variance much."""
        problem, size = self.fourth.problem, point["n"]
        if problem.rounded(point):
            raise InputError(
                f"n={size} does not split into whole class sizes in the given shares; choose one that does."
            )
        for error in problem.unseen((self.function,) * 2, point, (0.0, variance)):
            if error.size > _MOST_UNSEEN * variance:
                raise SeriesRangeError(f"The series is of no use at n={size}: {error.cause}; raise n.")

    @functools.cached_property
    def variance(self) -> sp.Expr:
        """v, the coefficient of 1/n in the variance. An estimator that has no Edgeworth series is refused here."""
        problem, function = self.fourth.problem, self.function
        if count := problem.lattice(function):
            raise UnsupportedError(
                f"{self.name} rests on {count}, so its law may have jumps. On a lattice they are as large as the terms "
                "of an Edgeworth series, and elsewhere no bound on them is derived; expand its cumulants instead."
            )
        self._require_derived((function,) * 2, 1)
        lasting, variance = problem.cumulant((function,) * 2, 1)
        if lasting != 0 or variance == 0:
            cause = "does not tend to zero" if lasting != 0 else "has no term in 1/n"
            raise NoExpansionError(
                f"{self.name} is not asymptotically normal on the scale of 1/sqrt(n): its variance {cause}; "
                "expand its cumulants instead."
            )
        return variance

    @functools.cached_property
    def estimated_variance(self) -> sp.Expr:
        """What stands for v in T, as a function of the problem's random arguments."""
        if not self.studentized:
            return self.variance
        problem, function = self.fourth.problem, self.function
        try:
            return problem.estimate(
                function, self._plain(problem.for_correction(function, 1).cumulant((function,) * 2, 1)[1])
            )
        except UnsupportedError as refusal:
            cause = str(refusal).partition(";")[0].removesuffix(".").replace("The bias", "It")
            raise UnsupportedError(
                f"The sd of {self.name} has no estimate here. {cause}; drop studentized for the plain law."
            ) from None

    def _require_derived(self, functions: Functions, order: int) -> None:
        problem = self.fourth.problem
        needs = f"The law of {self.name} needs its {_ORDINALS[len(functions)]} through n^-{order}"
        if reason := problem.refusal("derive", functions):
            raise UnsupportedError(f"{needs}. {reason}")
        if order > (most := problem.max_order(functions)):
            raise UnsupportedError(f"{needs}, which is derived here only through n^-{most}; use simulate.")

    def _coefficient(self, functions: Functions, order: int) -> sp.Expr:
        *earlier, last = self.fourth.problem.cumulant(functions, order)
        if len(functions) > 2 and any(earlier):
            raise NoExpansionError(
                f"{self.name} is not asymptotically normal, or nears that law too slowly: its "
                f"{_ORDINALS[len(functions)]} falls more slowly than n^-{order}; expand its cumulants instead."
            )
        return last

    def formulas(self) -> tuple[sp.Expr, ...]:
        """Derive v, a₁, a₂, a₃ and a₄. A long v is given as an abbreviation.

        The engine expands U = gap/sqrt(ratio), with gap the estimator less the truth and ratio the estimate of v over
        v. It works on symbols for their joint cumulants, so that a long one is written only once.
        """
        problem, _ = self.fourth.problem, self.variance  # Its refusals come first.
        for count, order in ORDERS.items():
            self._require_derived((self.function,) * count, order)
        own = {_GAP: self.function, _RATIO: self.estimated_variance}
        field, graph, v = Field(), Graph(), sp.Dummy(positive=True)
        needed: dict[sp.Symbol, tuple[Functions, int]] = {v: ((self.function,) * 2, 1)}

        @functools.cache
        def known(arguments: tuple[sp.Symbol, ...], k: int) -> Value:
            if k < len(arguments) - 1:
                return graph.constant(0)
            symbol = v if (arguments, k) == ((_GAP, _GAP), 1) else sp.Dummy(real=True)
            needed[symbol] = tuple(map(own.__getitem__, arguments)), k
            return graph.leaf(field(symbol / v ** arguments.count(_RATIO)))

        scaled = _GAP / sp.sqrt(_RATIO) if self.studentized else _GAP
        limits = {_GAP: sp.S.Zero, _RATIO: sp.S.One}
        values = (smooth_cumulant(field, graph, [scaled] * j, limits, known, k)[k] for j, k in ORDERS.items())
        found = [shortest(field, value) / v ** (j // 2) for j, value in zip(ORDERS, values, strict=True)]
        parts = {x: self._plain(self._coefficient(*needed[x])) for x in needed if sp.Tuple(v, *found).has(x)}
        is_short = sum(map(length, parts.values())) <= _SHORT and not sp.Tuple(*parts.values()).has(Named)
        for x, part in parts.items():
            if not is_short and part.args and (self.studentized or x == v):
                parts[x] = abbreviation("K", part, positive=x == v)
        tidy, root = problem.tidy if is_short else sp.S, self._root(parts[v])
        each = (tidy(x.xreplace(parts)) / root ** (j % 2) for j, x in zip(ORDERS, found, strict=True))
        return parts[v], *(tidy(x) if root.is_rational_function() else x for x in each)

    def _root(self, variance: sp.Expr) -> sp.Expr:
        """Return the square root of v, with no absolute value around a factor that is known to be positive."""

        def size(x: sp.Expr) -> sp.Expr:
            ratios = ((sp.cancel(x / positive), positive) for positive in self.positives())
            return next((abs(ratio) * positive for ratio, positive in ratios if ratio.is_number), sp.Abs(x))

        above, below = sp.fraction(variance)
        root = sp.sqrt(above) / sp.sqrt(below) if above.is_positive or below.is_positive else sp.sqrt(variance)
        return root.replace(sp.Abs, size)

    def _plain(self, x: sp.Expr) -> sp.Expr:
        """Spell out the abbreviations of a formula that has few, and no integral, so that like terms can merge."""
        found = definitions([x])
        if not 0 < len(found) <= _FEW_NAMES or any(isinstance(definition, Integral) for definition in found):
            return x
        while x.has(Named):
            x = x.xreplace({call: call.spelled_out() for call in x.atoms(Named)})
        return self.fourth.problem.tidy(x)
