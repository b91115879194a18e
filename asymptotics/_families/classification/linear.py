"""Error-rate estimators under any linear rule, set up for the second engine."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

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
from asymptotics._engines.sample_space import DRAWS, SampleSpace, Stratum
from asymptotics._families.classification.averages import Average, Sum, Term, by_class
from asymptotics._families.classification.components import class_moments, of_training
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.local import INVERSE_SIZE, OTHER_SHARE, SHARE
from asymptotics._families.classification.points import SPREAD, Partial, Points, Populations, X
from asymptotics._families.classification.rule import (
    INTERCEPT,
    LABEL,
    LABEL_SHARE,
    MOMENTS,
    SCALE,
    TRUE_SHARE,
    RuleEquations,
    Scalar,
)
from numeric.errors import NoExpansionError

_ANY_CLASS = 0
_WHOLE = sp.Dummy("n1/n of the whole sample", real=True)
_WHOLE_SHARE = Scalar(_WHOLE, LABEL - _WHOLE, TRUE_SHARE)


class Fit(NamedTuple):
    """The sample of a fit. It ``lacks`` a point of this class, or of `_ANY_CLASS`, and may then be ``resampled``."""

    lacks: int | None = None
    resampled: bool = False

    @property
    def dropped(self) -> int:
        """How far its size falls short of n."""
        return int(self.lacks is not None and not self.resampled)


_WHOLE_FIT, _RESAMPLE = Fit(), Fit(resampled=True)


@dataclass
class LinearProblem:
    """A rule, the way that its sample is drawn, and the averages whose joint cumulants may be asked for."""

    rule: RuleEquations
    conventions: Conventions
    averages: Sequence[Average] = ()

    def __post_init__(self) -> None:
        self.field, self.graph = Field(), Graph()
        self.limit = self.rule.limit(self.conventions)
        if self.conventions.mislabelled and self.conventions.fraction.free_symbols:
            self.limit = self.limit.named  # Multiplied out, it would make every step a long polynomial.
        self.populations = Populations(self.field, self.conventions, self.rule, self.limit)
        self.scalars = {scalar.symbol: scalar for scalar in (LABEL_SHARE, *self.rule.scalars, _WHOLE_SHARE)}
        known = {TRUE_SHARE: self.conventions.fraction, INTERCEPT: self.limit.intercept, SCALE: self.limit.scale}
        known |= dict(zip(MOMENTS, class_moments(of_training(self.conventions)), strict=True))
        self.distance = self.rule.distance.xreplace(known)
        self.truth = {symbol: scalar.truth.xreplace(known) for symbol, scalar in self.scalars.items()}
        self.truth |= {INVERSE_SIZE: sp.S.Zero, SCALE: self.limit.scale}
        # Where all the formulas at one point move together, their derivatives add up to that of their product.
        self.populations.shares_slopes = len({average.on for average in self.averages if average.by_points}) < 2
        self._engines = functools.cache(self._new_engines)

    def cumulant(self, sums: Sequence[Sum], order: int) -> tuple[sp.Expr, ...]:
        """The series of the joint cumulant of weighted sums."""
        return tuple(map(self.written, [self.coefficient(sums, k) for k in range(order + 1)]))

    def coefficient(self, sums: Sequence[Sum], order: int) -> Value:
        """The coefficient of n^-order in the joint cumulant.

        With left-out points, a covariance is right through 1/n², and a higher cumulant only in its leading term.
        """
        distinct = tuple(dict.fromkeys(sums))
        places = [distinct.index(terms) for terms in sums]
        terms = [engine.coefficient(places, order) for engine in self._engines(distinct, len(sums) == 1)]
        return self.graph.sum([*terms, self.left_out_term(sums)] if len(sums) == order == 2 else terms)

    def given(self, expression: sp.Expr) -> Value:
        """A known expression as a value of the engine's graph."""
        return self.graph.leaf(self.field(expression))

    def written(self, value: Value) -> sp.Expr:
        """A value of the engine's graph as a short formula, which is a polynomial in p."""
        quickly = isinstance(self.limit.scale, Named)  # Moments about a root are long, and little of them cancels.
        return shortest_polynomial(self.field, value, self.field(p - 1), quickly=quickly)

    def _new_engines(self, sums: tuple[Sum, ...], is_mean: bool) -> list[Cumulants]:
        """The engines whose results add up to the cumulant. A mean takes one for each fit that scores its points."""
        if is_mean:
            fits = {fit: [statistic] for fit, statistic in self.statistics(sums[0]).items()}
        else:
            fits = {_WHOLE_FIT: [self.on_whole_fit(terms, LABEL_SHARE.symbol) for terms in sums]}
        return [Cumulants(self.graph, self.equations(fit, own), own) for fit, own in fits.items()]

    def left_out_term(self, sums: Sequence[Sum]) -> Value:
        """What the 1/n² term of a covariance has beyond that on the whole fit. A refit keeps the class sizes."""
        (one, two), terms = sums, []
        for first, second in dict.fromkeys([(one, two), (two, one)]):
            if own := tuple(term for term in first if term.average.on == "left_out"):
                scored, other = (
                    self.on_whole_fit(own, _WHOLE_SHARE.symbol),
                    self.on_whole_fit(second, LABEL_SHARE.symbol),
                )
                equations = self.equations(_WHOLE_FIT, [scored, other])
                held = [c for c, unknown in enumerate(equations.unknowns) if unknown.name == _WHOLE_SHARE.symbol.name]
                terms.append(refit_covariance(self.graph, equations, scored, other, held))
        return self.graph.sum(terms) * (1 + (one == two))

    def given_the_sample(self, sums: Sequence[Sum]) -> Value:
        """n times the covariance of two sums on one resample, less that of their means over all resamples.

        To this order, the mean over all resamples of a point's value out of bag is that of its value in any of them.
        """
        own = [
            tuple(Term(u, a if a.on == "in_bag" else replace(a, on="resampled")) for u, a in terms) for terms in sums
        ]
        statistics = [self.statistics(terms)[_RESAMPLE] for terms in own]
        means = [Statistic(*(part.replace({DRAWS: 1}) for part in statistic)) for statistic in statistics]
        total, of_means = (
            Cumulants(self.graph, self.equations(fit, pair), pair).coefficient([0, 1], 1)
            for fit, pair in ((_RESAMPLE, statistics), (_WHOLE_FIT, means))
        )
        return total + of_means * -1

    def statistics(self, terms: Sum) -> dict[Fit, Statistic]:
        """The sum as statistics, by the fit that scores their points."""
        groups: dict[Fit, list[Ratio]] = {}
        for weight, average, population in by_class(terms, self.conventions):
            lacks = _ANY_CLASS if self.conventions.mixed else population
            fit = Fit(lacks if average.on in ("left_out", "out_of_bag") else None, average.is_resampled)
            # The class sizes are those of the points that are averaged over.
            share = _WHOLE_SHARE if fit.resampled and average.on != "in_bag" else LABEL_SHARE
            term = self._class_term(average, population, fit, share.symbol) * weight
            parts = groups.setdefault(fit, [self.field(0), self.field(0)])
            parts[fit.lacks is not None or not average.by_points] += term * DRAWS if average.on == "in_bag" else term
        return {fit: Statistic(*parts) for fit, parts in groups.items()}

    def on_whole_fit(self, terms: Sum, label_share: sp.Symbol) -> Statistic:
        """The sum with no point left out, and with the class sizes taken from the unknown ``label_share``."""
        parts = [self.field(0), self.field(0)]
        for weight, average, population in by_class(terms, self.conventions):
            is_sampled = average.by_points or average.on == "left_out"
            parts[not is_sampled] += self._class_term(average, population, _WHOLE_FIT, label_share) * weight
        return Statistic(*parts)

    def _class_term(self, estimator: Average, population: int, fit: Fit, label_share: sp.Symbol) -> Ratio:
        """A function of a point whose mean is the class's weighted part of the estimator.

        Class 1 has the share ``label_share`` of the points that the fit does not lack.
        """
        conventions, rule, step = self.conventions, self.rule, INVERSE_SIZE
        sign = 1 if population == 1 else -1
        finds_share, lacking = rule.share != LABEL_SHARE.symbol, int(fit.lacks is not None)
        odds = logit(rule.share) if conventions.mixed or rule.finds_odds else conventions.log_odds
        shrink = 1 - rule.shrunk * step / (1 - fit.dropped * step)

        def full(share: sp.Expr) -> sp.Expr:
            """The class's share of the whole sample, from class 1's share of the points that were fitted."""
            if not conventions.mixed:
                return own(population, conventions.fraction)
            return own(population, share) * (1 - lacking * step) + lacking * step

        labels = full(label_share)
        size = own(population, rule.share) if finds_share and not fit.resampled else labels
        arguments = {
            D: rule.square * shrink * (1 - fit.dropped * step) / (1 - (fit.dropped + rule.lost) * step),
            L: sign * odds,
            SHARE: size,
            OTHER_SHARE: 1 - size,
            INVERSE_SIZE: step,
        }
        limits = {symbol: value.xreplace(self.truth) for symbol, value in arguments.items()} | {D: self.distance}
        score = (w - logit(rule.share)) * shrink + odds if rule.is_log_odds else w
        value = self._partial(estimator, population, limits, arguments, sign * score)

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
        place = self.populations.place(estimator.formula, population, limits, new=estimator.on == "new")
        local = self.populations.formulas[place][0]
        used = [margin if estimator.formula.has(w) else 0, *(arguments[symbol] for symbol in local.arguments)]
        return self.field(Partial(place, *[0] * len(used), *used))

    def _at_truth(self, function: Ratio) -> Ratio:
        function = function.subs(self.truth)
        plain = [atom for atom in function.atoms if isinstance(atom, Partial) and not atom.has(w)]
        values = {atom: self.populations.derivative(atom) for atom in plain}
        return function.replace(values | {w: self.limit.intercept + self.limit.scale * X})

    def equations(self, fit: Fit, statistics: Sequence[Statistic]) -> Equations:
        """The rule's equations, with only those scalars that it or the statistic needs."""
        field, conventions = self.field, self.conventions
        weight, left_out = field(DRAWS if fit.resampled else 1), fit.dropped and fit.lacks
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
        pending[_WHOLE] = field(_WHOLE_SHARE.equation)
        pending[INVERSE_SIZE] = field(-INVERSE_SIZE)
        users, drift = [*itertools.chain(*statistics), residual], None
        while needed := [symbol for symbol in pending if any(user.atoms_with(symbol) for user in users)]:
            symbol = needed[0]
            drift = len(unknowns) if symbol == INVERSE_SIZE else drift
            users.append(pending.pop(symbol))
            unknowns.append(Unknown(symbol.name, users[-1], functools.partial(Ratio.diff, symbol=symbol)))
        strata: list[Stratum] = [
            Points(field, conventions, i, self.populations.mean, missing=int(fit.lacks == (i or _ANY_CLASS)))
            for i in ([None] if conventions.mixed else [1, 2])
        ]
        spread = SPREAD if conventions.contamination or conventions.variances != 1 else 1
        equations = Equations(
            field=field,
            unknowns=unknowns,
            at_truth=self._at_truth,
            strata=strata,
            transverse=Unknown("the slope", residual * spread, lambda f: f.diff(w) * spread),
            dimension=field(p - 1),
            drift=drift,
            ridge=self.rule.ridge,
        )
        if self.rule.loss is None and conventions.is_standard:
            self._require_consistent(equations)
        elif self.rule.loss is None and not self.rule.explicit:  # A user's residual must estimate the log-odds there.
            LinearProblem(self.rule, conventions.assumed).equations(_WHOLE_FIT, [])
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
