"""Error-rate estimators under any linear rule, set up for the second engine."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.graph import Graph, Value
from asymptotics._algebra.named import Named
from asymptotics._algebra.shortest import shortest_polynomial
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import D, L, delta, p, w
from asymptotics._codegen import compiled
from asymptotics._engines.cumulants import Cumulants
from asymptotics._engines.equations import Equations, Statistic, Unknown
from asymptotics._engines.refits import refit_covariance
from asymptotics._engines.sample_space import SampleSpace, Stratum
from asymptotics._families.classification.averages import Average, Sum, by_class
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.limit import score_limit
from asymptotics._families.classification.local import INVERSE_SIZE, OTHER_SHARE, SHARE
from asymptotics._families.classification.points import Partial, Points, Populations, X
from asymptotics._families.classification.rule import (
    INTERCEPT,
    LABEL,
    LABEL_SHARE,
    SCALE,
    TRUE_SHARE,
    RuleEquations,
    Scalar,
)
from numeric.errors import NoExpansionError

_ANY_CLASS = 0
_WHOLE = sp.Dummy("n1/n of the whole sample", real=True)
_WHOLE_SHARE = Scalar(_WHOLE, LABEL - _WHOLE, TRUE_SHARE)


@dataclass
class LinearProblem:
    """A rule, the way that its sample is drawn, and the averages whose joint cumulants may be asked for."""

    rule: RuleEquations
    conventions: Conventions
    averages: Sequence[Average] = ()

    def __post_init__(self) -> None:
        self.field, self.graph = Field(), Graph()
        self.limit = score_limit(self.rule.loss, self.conventions.fraction)
        self.populations = Populations(self.field, self.conventions, self.rule, self.limit)
        self.scalars = {scalar.symbol: scalar for scalar in (LABEL_SHARE, *self.rule.scalars, _WHOLE_SHARE)}
        known = {TRUE_SHARE: self.conventions.fraction, INTERCEPT: self.limit.intercept, SCALE: self.limit.scale}
        self.truth = {symbol: scalar.truth.xreplace(known) for symbol, scalar in self.scalars.items()}
        self.truth |= {INVERSE_SIZE: sp.S.Zero, SCALE: self.limit.scale}
        # Where all the formulas at one point move together, their derivatives add up to that of their product.
        self.populations.shares_slopes = len({average.on for average in self.averages if average.by_points}) < 2
        self._engines = functools.cache(self._new_engines)

    def cumulant(self, sums: Sequence[Sum], order: int) -> tuple[sp.Expr, ...]:
        """The series of the joint cumulant of weighted sums."""
        return tuple(map(self.written, [self.coefficient(sums, k) for k in range(order + 1)]))

    def coefficient(self, sums: Sequence[Sum], order: int) -> Value:
        """That of n^-order. With left-out points, a covariance is right to 1/n² and a higher cumulant at its start."""
        distinct = tuple(dict.fromkeys(sums))
        places = [distinct.index(terms) for terms in sums]
        terms = [engine.coefficient(places, order) for engine in self._engines(distinct, len(sums) == 1)]
        return self.graph.sum([*terms, self.left_out_term(sums)] if len(sums) == order == 2 else terms)

    def given(self, expression: sp.Expr) -> Value:
        return self.graph.leaf(self.field(expression))

    def written(self, value: Value) -> sp.Expr:
        quickly = isinstance(self.limit.scale, Named)  # Moments about a root are long, and little of them cancels.
        return shortest_polynomial(self.field, value, self.field(p - 1), quickly=quickly)

    def _new_engines(self, sums: tuple[Sum, ...], is_mean: bool) -> list[Cumulants]:
        """A mean over left-out points takes a fit of its own."""
        if is_mean:
            fits = {left_out: [statistic] for left_out, statistic in self.statistics(sums[0]).items()}
        else:
            fits = {None: [self.on_whole_fit(terms, LABEL_SHARE.symbol) for terms in sums]}
        return [Cumulants(self.graph, self.equations(left_out, own), own) for left_out, own in fits.items()]

    def left_out_term(self, sums: Sequence[Sum]) -> Value:
        """What the 1/n² term of a covariance has beyond that on the whole fit. A refit keeps the class sizes."""
        (one, two), terms = sums, []
        for first, second in dict.fromkeys([(one, two), (two, one)]):
            if own := tuple(term for term in first if term.average.on == "left_out"):
                scored, other = (
                    self.on_whole_fit(own, _WHOLE_SHARE.symbol),
                    self.on_whole_fit(second, LABEL_SHARE.symbol),
                )
                equations = self.equations(None, [scored, other])
                held = [c for c, unknown in enumerate(equations.unknowns) if unknown.name == _WHOLE_SHARE.symbol.name]
                terms.append(refit_covariance(self.graph, equations, scored, other, held))
        return self.graph.sum(terms) * (1 + (one == two))

    def statistics(self, terms: Sum) -> dict[int | None, Statistic]:
        """The sum as statistics, by the class whose point their fit lacks."""
        groups: dict[int | None, list[Ratio]] = {}
        for weight, average, population in by_class(terms, self.conventions):
            left_out = None
            if average.scheme.fit == "but one":
                left_out = _ANY_CLASS if self.conventions.mixed else population
            parts = groups.setdefault(left_out, [self.field(0), self.field(0)])
            term = self._class_term(average, population, int(left_out is not None), LABEL_SHARE.symbol)
            parts[left_out is not None or not average.by_points] += term * weight
        return {left_out: Statistic(*parts) for left_out, parts in groups.items()}

    def on_whole_fit(self, terms: Sum, label_share: sp.Symbol) -> Statistic:
        """The sum with no point left out, and with the class sizes taken from the unknown ``label_share``."""
        parts = [self.field(0), self.field(0)]
        for weight, average, population in by_class(terms, self.conventions):
            is_sampled = average.by_points or average.on == "left_out"
            parts[not is_sampled] += self._class_term(average, population, 0, label_share) * weight
        return Statistic(*parts)

    def _class_term(self, estimator: Average, population: int, dropped: int, label_share: sp.Symbol) -> Ratio:
        """A function of a point whose mean is the class's weighted part of the estimator.

        The fit lacks ``dropped`` points, and class 1 has the share ``label_share`` of those that it has.
        """
        conventions, rule, step = self.conventions, self.rule, INVERSE_SIZE
        sign = 1 if population == 1 else -1
        odds = logit(rule.share) if conventions.mixed else conventions.log_odds

        def full(share: sp.Expr) -> sp.Expr:
            """The class's share of the whole sample, from class 1's share of the points that were fitted."""
            if not conventions.mixed:
                return own(population, conventions.fraction)
            return own(population, share) * (1 - dropped * step) + dropped * step

        labels = full(label_share)
        size = labels if rule.share == LABEL_SHARE.symbol else own(population, rule.share)
        arguments = {
            D: rule.square * (1 - dropped * step) / (1 - (dropped + rule.lost) * step),
            L: sign * odds,
            SHARE: size,
            OTHER_SHARE: 1 - size,
            INVERSE_SIZE: step,
        }
        limits = {symbol: value.xreplace(self.truth) for symbol, value in arguments.items()} | {D: self.limit.scale}
        shift = odds - logit(rule.share) if rule.is_log_odds else 0
        value = self._partial(estimator, population, limits, arguments, sign * (w + shift))

        by_share = conventions.mixed and estimator.on != "new"
        weight = 1 if conventions.population else labels if by_share else own(population, conventions.prior)
        weight = labels if estimator.part else weight
        if not estimator.formula.has(w) and estimator.on == "training":
            weight = size if by_share and not (conventions.population or estimator.part) else weight
        else:
            weight *= own(population, LABEL) / (labels if by_share else own(population, conventions.fraction))
        return value * self.field(weight)

    def _partial(
        self,
        estimator: Average,
        population: int,
        limits: dict[sp.Symbol, sp.Expr],
        arguments: dict[sp.Symbol, sp.Expr],
        margin: sp.Expr,
    ) -> Ratio:
        place = self.populations.place(estimator.formula, population, limits)
        local = self.populations.formulas[place][0]
        used = [margin if estimator.formula.has(w) else 0, *(arguments[symbol] for symbol in local.arguments)]
        return self.field(Partial(place, *[0] * len(used), *used))

    def _at_truth(self, function: Ratio) -> Ratio:
        function = function.subs(self.truth)
        plain = [atom for atom in function.atoms if isinstance(atom, Partial) and not atom.has(w)]
        values = {atom: self.populations.derivative(atom) for atom in plain}
        return function.replace(values | {w: self.limit.intercept + self.limit.scale * X})

    def equations(self, left_out: int | None, statistics: Sequence[Statistic]) -> Equations:
        """The rule's equations, with only those scalars that it or the statistic needs."""
        field, conventions = self.field, self.conventions
        weight = field(1)
        if left_out:  # The sample is one point short of its share in this class.
            weight -= field(INVERSE_SIZE * own(left_out, LABEL) / own(left_out, conventions.fraction))
        residual = weight * self.rule.residual
        if left_out and self.rule.ridge:  # The weights' total no longer cancels.
            residual /= 1 - INVERSE_SIZE
        slope = functools.partial(Ratio.diff, symbol=w)
        unknowns = [
            Unknown("the intercept", residual, slope),
            Unknown("the slope", residual * X - self.rule.ridge * SCALE, lambda f: f.diff(w) * X + f.diff(SCALE)),
        ]
        pending = {symbol: weight * scalar.equation for symbol, scalar in self.scalars.items()}
        pending[INVERSE_SIZE] = field(-INVERSE_SIZE)
        users, drift = [*itertools.chain(*statistics), residual], None
        while needed := [symbol for symbol in pending if any(user.atoms_with(symbol) for user in users)]:
            symbol = needed[0]
            drift = len(unknowns) if symbol == INVERSE_SIZE else drift
            users.append(pending.pop(symbol))
            unknowns.append(Unknown(symbol.name, users[-1], functools.partial(Ratio.diff, symbol=symbol)))
        strata: list[Stratum] = [
            Points(field, conventions, i, self.populations.mean, missing=int(left_out == (i or _ANY_CLASS)))
            for i in ([None] if conventions.mixed else [1, 2])
        ]
        equations = Equations(
            field=field,
            unknowns=unknowns,
            at_truth=self._at_truth,
            strata=strata,
            transverse=Unknown("the slope", residual, slope),
            dimension=field(p - 1),
            drift=drift,
            ridge=self.rule.ridge,
        )
        if self.rule.loss is None:
            self._require_consistent(equations)
        return equations

    def _require_consistent(self, equations: Equations) -> None:
        """The expansion is about the true log-odds, so the equations must hold there."""
        space = SampleSpace(self.graph, equations.strata)
        for unknown in equations.unknowns:
            gap = space.mean(self._at_truth(unknown.equation), ()).expr
            free = list(gap.free_symbols)
            if (
                gap != 0
                and not abs(compiled.for_numpy(free, [gap])(*(1.7 if s == delta else 0.4 for s in free))[0]) < 1e-9
            ):
                raise NoExpansionError(
                    f"The equation for {unknown.name} does not hold at the true log-odds; "
                    "scale w in the residual so that the rule estimates them, or give the rule by its loss."
                )
