"""Error rates on two contaminated normal classes: any rule, any formula, and any scheme but a resample."""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from numeric.arrays import Array, Indices
from numeric.contamination import linear
from numeric.contamination.margins import MARGIN, Limits, Margins
from numeric.contamination.nodes import Products
from numeric.contamination.population import Demand, Nodes, Point, Population, Statistics, Stratum
from numeric.contamination.quadratic import QuadraticRule, moments_across
from numeric.contamination.rules import SIGNS, Atom, Fitted, Rule, Weighted
from numeric.contamination.taylor import STEP, Ring, Substitution, Taylor, degree, exponents, unit
from numeric.errors import UnsupportedError
from numeric.estimators import Average, Formula
from numeric.estimators.schemes import is_split, split_of, tested_share
from numeric.setting import Setting

_RULES: dict[str, Callable[[Setting, int, int], Rule]] = {
    "normal": linear.Discriminant,
    "mixture": linear.Discriminant,
    "logistic": linear.logistic,
    "nearest_mean": linear.NearestMean,
    "quadratic": QuadraticRule,
}
_INNER_TOLERANCE = 1e-12


class Cell(NamedTuple):
    """A point's class, whether its label is seen, and the part of a split that it is in."""

    sign: int
    seen: bool
    part: int


@dataclass(frozen=True, eq=False)
class _Nodes(Nodes):
    """A product of nodes along the first axis, which have ``cardinals``, and a Gauss rule ``across`` it."""

    x: Array
    along: Indices
    across: Array
    cardinals: Array


class Classes(Population):
    """``functions[name](n, values)`` gives each further estimator from the values of the averages, by name.

    The averages may have one kind of split among them. A term holds at most ``factors`` formulas at one point.
    """

    def __init__(
        self,
        averages: Sequence[Average],
        functions: dict[str, Callable[..., Any]],
        setting: Setting,
        *,
        factors: int,
        most: int,
        grade: int,
    ) -> None:
        setting = replace(setting, delta=setting.delta * (1 + 1e-15 * grade))  # so that each grade rounds afresh
        self.averages, self.functions, self.setting, self.most, self._grade = averages, functions, setting, most, grade
        self.rule = _RULES.get(setting.model, linear.from_equations)(setting, most, grade)
        self.squares = {a: replace(a, formula=a.formula.times(a.formula)) for a in averages if a.normal_tail}
        averages = [*averages, *self.squares.values()]
        self.scored = [a for a in averages if a.on != "new" and (a.on != "training" or "w" in a.formula.uses)]
        self.formulas, self.shares = len(self.scored), {1: float(setting.fraction), -1: float(1 - setting.fraction)}
        self.margins = {
            sign: Margins(
                [(average.formula, average in self.scored) for average in averages],
                Limits.of(setting, sign, share),
                functools.partial(self._size_of_marks, sign),
                factors=factors,
                most=most,
                grade=grade,
            )
            for sign, share in self.shares.items()
        }
        self.split = next(filter(is_split, averages), None)
        self.tested = (
            range(int(split_of(self.split).scored_share(self.split) / tested_share(self.split)))
            if self.split
            else range(0)
        )
        self.strata, self.uses_distance = self._strata(), any("D" in average.formula.uses for average in averages)
        self.effort = (1 + len(self.tested)) * self.rule.degree**3
        self._products, self._nodes = functools.cache(self._new_products), functools.cache(self._new_nodes)
        self.at_nodes = functools.cache(lambda sign, own, nodes: self.margins[sign].at_nodes(own, nodes.cardinals))

    def _size_of_marks(self, sign: int, z: Array) -> Array:
        x = sign * (self.setting.delta / 2 + z)
        return np.asarray(np.abs(self.rule.marks(sign, self.setting.labelled == 1, x)[0]).max(0))

    def _strata(self) -> list[Stratum]:
        """Under mixed sampling the parts of a split are drawn at random, which changes nothing at the first order."""
        share = tested_share(self.split) if self.split else 0
        parts = {**dict.fromkeys(self.tested, share), -1: 1 - share * len(self.tested)}
        seen = {True: self.setting.labelled, False: 1 - self.setting.labelled}
        cells = {
            Cell(*own): chance
            for own in itertools.product(SIGNS, seen, parts)
            if (chance := self.shares[own[0]] * seen[own[1]] * float(parts[own[2]]))
        }
        if self.setting.sampling == "mixed":
            return [Stratum(1.0, cells)]
        return [Stratum(share, {cell: 1.0}) for cell, share in cells.items()]

    def _new_products(self, sign: int, seen: bool, marks: int, derivatives: int) -> Products:
        """Where the point is scored, each power of its margin's move brings powers of x."""
        margins = self.margins[sign]
        x = sign * (self.setting.delta / 2 + margins.grid)
        moves = [margins.grid ** np.arange(1 + self.rule.degree * j)[:, None] for j in range(derivatives + 1)]
        plain, *others = self.rule.marks(sign, seen, x)
        own = [np.vstack([plain, x, x * x]) if self.uses_distance else plain, *others]
        return Products([moves, *[own] * marks], derivatives, margins.emphasis, self._grade)

    def nodes(self, cell: Cell, demand: Demand) -> _Nodes:
        return self._nodes(cell.sign, cell.seen, demand)

    def _new_nodes(self, sign: int, seen: bool, demand: Demand) -> _Nodes:
        """Across the first axis a point is normal on the axes that are open, and has a χ law on the one that it opens.

        The terms are polynomials there, so small Gauss rules are exact.
        """
        chosen = self._products(sign, seen, demand.marks, demand.derivatives).select(demand.tolerance)
        margins, free = self.margins[sign], self.setting.p - 1 - demand.place
        most = self.rule.degree * (
            demand.marks + demand.derivatives - (self.rule.degree > 1 and demand.derivatives > 0)
        )
        rules = [special.roots_hermitenorm(most // 2 + 1)] * min(demand.place, self.setting.p - 1)
        if free > 0:
            rules.append(_chi_rule(free, most // 4 + 1))
        along, *indices = np.indices([len(chosen.places), *(len(x) for x, _ in rules)]).reshape(1 + len(rules), -1)
        across = np.prod(
            [np.ones(len(along)), *(w[i] / w.sum() for (_, w), i in zip(rules, indices, strict=True))], axis=0
        )
        first = sign * (self.setting.delta / 2 + margins.grid[chosen.places])
        x = np.array([first[along], *(x[i] for (x, _), i in zip(rules, indices, strict=True))])
        return _Nodes((chosen.cardinals @ margins.weights)[along] * across, x, along, across, chosen.cardinals)

    def statistics(self, points: Sequence[Point], ring: Ring) -> Statistics:
        sample = _Contaminated(self, points, ring)
        values = {average.name: sample.average(average) for average in self.averages}
        values |= {name: Taylor.of(ring, function(sample.n, values)) for name, function in self.functions.items()}
        return Statistics(values, sample.against)


def _chi_rule(freedom: int, count: int) -> tuple[Array, Array]:
    """The Gauss rule of a χ² law, from its Jacobi matrix, at the square roots of its nodes."""
    k = np.arange(count)
    beside = np.sqrt(2 * k * (2 * k + freedom - 2))[1:]
    nodes, vectors = np.linalg.eigh(np.diag(4.0 * k + freedom) + np.diag(beside, -1))
    return np.sqrt(nodes), vectors[0] ** 2


class _Contaminated:
    """The classes with some points added, and the fits that the averages need."""

    def __init__(self, classes: Classes, points: Sequence[Point], ring: Ring) -> None:
        self.classes, self.points, self.ring, self.setting = classes, points, ring, classes.setting
        self.n, self.step = Taylor(ring, {0: 1.0}, power=1), Taylor.variable(ring, 0)
        self.masses: dict[Cell, Taylor] = {}
        for stratum in classes.strata:
            left = sum((-p.weight for p in points if p.cell in stratum.cells), Taylor.of(ring, stratum.share))
            self.masses |= {cell: left * chance for cell, chance in stratum.cells.items()}
        self.share = self._mass(1, lambda _: True)
        self._fits: dict[Any, _Scoring] = {}
        self.against = functools.cache(self._against)

    def _mass(self, sign: int, among: Callable[[int], bool], *, points: bool = True) -> Taylor:
        """That of a class, in some parts of the split."""
        parts = [*self.masses.items(), *((point.cell, point.weight) for point in self.points if points)]
        return sum((mass for cell, mass in parts if cell.sign == sign and among(cell.part)), Taylor(self.ring, {}))

    def _scoring(self, *, part: int | None = None, without: Point | None = None) -> "_Scoring":
        """The rule fitted on all but a ``part``, whose classes keep the whole sample's shares, or all but a point."""
        without = without if self.step.terms else None
        if (part, without) not in self._fits:
            kept = functools.partial(operator.ne, part)
            scales = {s: 1.0 if part is None else self._mass(s, lambda _: True) / self._mass(s, kept) for s in SIGNS}
            added = [(point, point.weight) for point in self.points if kept(point.cell.part)]
            atoms = [
                Atom(weight * scales[point.cell.sign], point.cell.sign, point.cell.seen, point.nodes.x[:, point.index])
                for point, weight in (*added, *([(without, -self.step)] if without else []))
            ]
            size = self.n - 1 if without else self.n
            if part is not None and self.classes.split:
                size *= float(1 - tested_share(self.classes.split))
            sample = Weighted([self._mass(s, kept, points=False) * scales[s] for s in SIGNS], atoms, size)
            self._fits[part, without] = _Scoring(self.classes, self.classes.rule.fit(sample), sample.share, self.share)
        return self._fits[part, without]

    def _inner(self, cell: Cell) -> Point:
        """A point of the population itself, which is scored by the rule that lacks it."""
        marks = max(exponents(key, 1)[0] for key in self.ring)
        # Its margin's move has up to this power. A point's own influence on a quadratic score is of degree four in it.
        derivatives = max(sum(exponents(key)) for key in self.ring) + (self.classes.rule.degree > 1)
        demand = Demand(len(self.points), marks, derivatives, _INNER_TOLERANCE)
        nodes = self.classes.nodes(cell, demand)
        return Point(cell, nodes, np.arange(len(nodes.weights)).reshape(-1, *[1] * len(self.points)), self.step, ())

    def average(self, average: Average) -> Taylor:
        setting, classes = self.setting, self.classes
        share = self.share if average in classes.scored else self._scoring().stated_share
        weight = setting.class_weight if average.on == "new" else setting.weight(share)
        weights = {1: weight, -1: 1 - weight}
        signs = [SIGNS[setting.population - 1]] if setting.population else SIGNS
        within = self._normal_tail if average.normal_tail else self._within
        return sum((within(average, sign) * weights[sign] for sign in signs), Taylor(self.ring, {}))

    def _normal_tail(self, average: Average, sign: int) -> Any:
        mean, square = (self._within(own, sign) for own in (average, self.classes.squares[average]))
        size = self.n * self._mass(sign, lambda _: True)
        return special.ndtr(-mean / np.sqrt((square - mean * mean) * (size / (size - 1))))

    def _within(self, average: Average, sign: int) -> Taylor:
        """The average within one class: over what is left of its law, and over the added points."""
        classes, formula = self.classes, average.formula
        if average not in classes.scored:
            return self._scoring().over_class(formula, sign)
        among = classes.tested.__contains__ if is_split(average) else lambda _: True
        place = classes.scored.index(average)
        total = [point.scores[place] for point in self.points if point.cell.sign == sign and among(point.cell.part)]
        for cell, mass in self.masses.items():
            if cell.sign != sign or not among(cell.part):
                continue
            if average.on == "left_out" and STEP in self.ring:
                inner = self._inner(cell)
                total.append(mass * self._scoring(without=inner).at(inner, (formula,)).map(lambda c: c.sum(0)))
            else:
                total.append(
                    mass * self._scoring(part=cell.part if is_split(average) else None).over_class(formula, sign)
                )
        return sum(total[1:], total[0]) / self._mass(sign, among)

    def _against(self, place: int, powers: tuple[int, ...]) -> Taylor:
        point = self.points[place]
        own = [average for average, power in zip(self.classes.scored, powers, strict=True) for _ in range(power)]
        without = point if STEP + unit(1 + place) in self.ring else None
        rules = [
            self._scoring(
                part=point.cell.part if is_split(a) else None, without=without if a.on == "left_out" else None
            )
            for a in own
        ]
        formulas = tuple(average.formula for average in own)
        if len(set(rules)) == 1 or self.classes.most <= 2:
            return rules[0].at(point, formulas)
        if self.classes.most > 4 or any(map(is_split, own)):
            raise UnsupportedError(
                "Quadrature cannot score one point by two rules to this order; use method='simulation'."
            )
        if len(own) > 2:  # Such a term is of the last order already, and the rules differ by 1/n.
            return rules[0].at(point, formulas)
        return self._by_two_rules(point, rules, formulas)

    def _by_two_rules(self, point: Point, rules: Sequence["_Scoring"], formulas: tuple[Formula, ...]) -> Taylor:
        """Both formulas are scored by one's rule, and the other is then moved to its own, which is 1/n away."""
        margins = self.classes.margins[point.cell.sign]
        for moving, still in ((0, 1), (1, 0)):
            if not margins.jumps(formulas[moving]):
                slopes = margins.slopes(formulas[moving], formulas[still]).map(point.nodes.cardinals.dot)
                gap = rules[moving].through(point, slopes) - rules[still].through(point, slopes)
                return rules[still].at(point, formulas) + gap
        raise UnsupportedError(
            "Beyond order 1 quadrature cannot score two steps at one point by two rules; use method='simulation'."
        )


class _Scoring:
    """A fitted rule as the formulas see it. Class 1 has the share ``fitted`` of its sample, and ``whole`` of all."""

    def __init__(self, classes: Classes, rule: Fitted, fitted: Taylor, whole: Taylor) -> None:
        self.classes, self.rule, self.ring = classes, rule, whole.ring
        self.stated_share = whole if rule.share is None else rule.share
        odds = (
            special.logit(fitted if rule.share is None else rule.share) if classes.setting.sampling == "mixed" else 0.0
        )
        distance = rule.distance() if classes.uses_distance else 0.0
        self.distance, self.odds = (Taylor.of(self.ring, x).rest for x in (distance, odds))
        self.over_class = functools.cache(self._over_class)

    def _at(self, sign: int, *more: Taylor) -> Substitution:
        return Substitution(self.ring, [self.distance, self.odds * sign, self.stated_share.rest * sign, *more])

    def at(self, point: Point, formulas: tuple[Formula, ...]) -> Taylor:
        """The weights of a point's nodes, with the product of the formulas in them."""
        return self.through(point, self.classes.at_nodes(point.cell.sign, formulas, point.nodes))

    def through(self, point: Point, weights: Taylor) -> Taylor:
        """Weights that are expanded in the variables of `Margins`, at this rule."""
        nodes, sign = point.nodes, point.cell.sign
        move = (self.rule.score(nodes.x[:, point.index]).rest + self.odds) * sign
        return self._at(sign, move)(weights.map(lambda c: c[nodes.along[point.index]] * nodes.across[point.index]))

    def _over_class(self, formula: Formula, sign: int) -> Taylor:
        """The mean at a new point. Its margin is normal if the rule is linear."""
        classes, rule = self.classes, self.rule
        if rule.curvature is None:
            move = (rule.score([sign * classes.setting.delta / 2]).rest + self.odds) * sign
            spread = np.sqrt(sum(b * b for b in rule.slope)).rest
            return self._at(sign, move, spread)(classes.margins[sign].over_class(formula))
        most, depth = max(map(degree, self.ring)), max(np.ndim(c) for c in rule.constant.terms.values())
        nodes = classes.nodes(Cell(sign, False, -1), Demand(0, 0, most, _INNER_TOLERANCE))
        shape, (_, firsts) = (-1, *[1] * depth), np.unique(nodes.along, return_index=True)
        moved = replace(rule, constant=rule.constant + self.odds)
        moments, at = moments_across(moved, nodes.x[0, firsts].reshape(shape), classes.setting.p, most), self._at(sign)
        total = Taylor(self.ring, {})
        for key, weights in classes.at_nodes(sign, (formula,), nodes).terms.items():
            if (power := exponents(key, MARGIN + 1)[MARGIN]) <= most:
                term = Taylor.of(self.ring, moments[power]) * (weights.reshape(shape) * sign**power)
                total += term.map(lambda c: c.sum(0)) * at.product(key - power * unit(MARGIN))
        return total
