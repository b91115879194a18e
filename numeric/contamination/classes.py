"""Error rates on two contaminated classes: any rule, any formula and any scheme."""

import functools
import itertools
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from numeric.contamination.cells import INNER_TOLERANCE, Cell, CellNodes, Cells
from numeric.contamination.population import Demand, Point, Population, Statistics, Stratum
from numeric.contamination.resamples import Resamples
from numeric.contamination.rules import SIGNS, Weighted, laws
from numeric.contamination.scoring import Scoring, atom, blend
from numeric.contamination.taylor import STEP, Ring, Taylor, exponents, unit
from numeric.errors import UnsupportedError
from numeric.estimators import Average, Formula
from numeric.estimators.schemes import is_bootstrap, is_split, split_of, tested_share
from numeric.setting import Setting


class Classes(Population):
    """The population of an error rate: two classes, a rule that is fitted to them, and averages of its errors.

    ``functions[name](n, values)`` gives each further estimator from the values of the averages, by name.

    The averages may have one kind of split among them. A term holds at most ``factors`` formulas at one point.
    ``resamples`` is their number, where the result depends on it.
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
        resamples: int | None = None,
    ) -> None:
        setting = replace(setting, delta=setting.delta * (1 + 1e-15 * grade))  # so that each grade rounds afresh
        self.averages, self.functions, self.setting, self.most = averages, functions, setting, most
        self.squares = {a: replace(a, formula=a.formula.times(a.formula)) for a in averages if a.normal_tail}
        averages = [*averages, *self.squares.values()]
        self.scored = [a for a in averages if a.on != "new" and (a.on != "training" or "w" in a.formula.uses)]
        formulas = [(average.formula, average in self.scored) for average in averages]
        self.cells = Cells(setting, formulas, factors=factors, most=most, grade=grade)
        self.split = next(filter(is_split, averages), None)
        self.tested = (
            range(int(split_of(self.split).scored_share(self.split) / tested_share(self.split)))
            if self.split
            else range(0)
        )
        self.formulas, self.strata = len(self.scored), self._strata(resamples)
        self.effort = (1 + len(self.tested) + any(map(is_bootstrap, averages))) * self.cells.rule.degree**3

    def _strata(self, resamples: int | None) -> list[Stratum]:
        """The parts of the sample whose sizes are fixed: by class, by label seen or not, and by part of a split.

        Under mixed sampling the parts of a split are drawn at random, which changes nothing at the first order.
        """
        share = tested_share(self.split) if self.split else 0
        parts = {**dict.fromkeys(self.tested, share), -1: 1 - share * len(self.tested)}
        labels = {True: self.setting.labelled, False: 1 - self.setting.labelled}
        lucks, strata = [side * resamples**-0.5 for side in SIGNS] if resamples else [0.0], []
        for sign, seen, part in itertools.product(SIGNS, labels, parts):
            if size := self.cells.shares[sign] * labels[seen] * float(parts[part]):
                own = itertools.product(laws(self.setting, sign).items(), lucks)
                strata.append(Stratum(size, {Cell(law, seen, part, luck): c / len(lucks) for (law, c), luck in own}))
        if self.setting.sampling == "mixed":
            return [Stratum(1.0, {cell: own.share * c for own in strata for cell, c in own.cells.items()})]
        return strata

    def nodes(self, cell: Cell, demand: Demand) -> CellNodes:
        return self.cells.nodes(cell, demand)

    def statistics(self, points: Sequence[Point], ring: Ring) -> Statistics:
        sample = _Contaminated(self, points, ring)
        values = {average.name: sample.average(average) for average in self.averages}
        values |= {name: Taylor.of(ring, function(sample.n, values)) for name, function in self.functions.items()}
        return Statistics(values, sample.against)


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
        self._fits: dict[Any, Scoring] = {}
        self._resamples = Resamples(classes.cells, points, self.n, self._scoring)
        self.against, self._inner = functools.cache(self._against), functools.cache(self._new_inner)

    def _mass(self, sign: int, among: Callable[[int], bool], *, points: bool = True) -> Taylor:
        """The mass of a class in the parts of the split that ``among`` accepts, with or without the added points."""
        parts = [*self.masses.items(), *((point.cell, point.weight) for point in self.points if points)]
        return sum((mass for cell, mass in parts if cell.sign == sign and among(cell.part)), Taylor(self.ring, {}))

    def _scoring(self, *, part: int | None = None, without: Point | None = None) -> Scoring:
        """The rule fitted on all but a ``part``, whose classes keep the whole sample's shares, or all but a point."""
        without = without if self.step.terms else None
        if (part, without) not in self._fits:
            kept = functools.partial(operator.ne, part)
            scales = {s: 1.0 if part is None else self._mass(s, lambda _: True) / self._mass(s, kept) for s in SIGNS}
            added = [(point, point.weight) for point in self.points if kept(point.cell.part)]
            atoms = [
                atom(point, weight * scales[point.cell.sign])
                for point, weight in (*added, *([(without, -self.step)] if without else []))
            ]
            size = self.n - 1 if without else self.n
            if part is not None and self.classes.split:
                size *= float(1 - tested_share(self.classes.split))
            sample = Weighted([self._mass(s, kept, points=False) * scales[s] for s in SIGNS], atoms, size)
            self._fits[part, without] = Scoring(self.classes.cells, sample, self.share)
        return self._fits[part, without]

    def _new_inner(self, cell: Cell) -> Point:
        """A point of the population itself, which is scored by the rule that lacks it."""
        marks = max(exponents(key, 1)[0] for key in self.ring)
        # Its margin's move has up to this power. A point's own influence on a quadratic score is of degree four in it.
        derivatives = max(sum(exponents(key)) for key in self.ring) + (self.classes.cells.rule.degree > 1)
        nodes = self.classes.nodes(cell, Demand(len(self.points), marks, derivatives, INNER_TOLERANCE))
        return Point(cell, nodes, np.arange(len(nodes.weights)).reshape(-1, *[1] * len(self.points)), self.step, ())

    def average(self, average: Average) -> Taylor:
        setting, classes = self.setting, self.classes
        if is_bootstrap(average):
            return self._resamples.estimate(average, classes.scored.index(average))
        share = self.share if average in classes.scored else self._scoring().stated_share
        weight = setting.class_weight if average.on == "new" else setting.weight(share)
        within = self._normal_tail if average.normal_tail else self._within
        return blend(setting, weight, functools.partial(within, average))

    def _normal_tail(self, average: Average, sign: int) -> Any:
        mean, square = (self._within(own, sign) for own in (average, self.classes.squares[average]))
        size = self.n * self._mass(sign, lambda _: True)
        return special.ndtr(-mean / np.sqrt((square - mean * mean) * (size / (size - 1))))

    def _within(self, average: Average, sign: int) -> Taylor:
        """The average within one class: over what is left of its law, and over the added points."""
        classes, formula = self.classes, average.formula
        if average not in classes.scored:
            return self._scoring().over_class(formula, sign, average.on == "new")
        among = classes.tested.__contains__ if is_split(average) else lambda _: True
        place = classes.scored.index(average)
        total = [point.scores[place] for point in self.points if point.cell.sign == sign and among(point.cell.part)]
        if average.on == "left_out" and STEP in self.ring:
            for cell, mass in self.masses.items():
                if cell.sign == sign:
                    inner = self._inner(Cell(cell.law, cell.seen))
                    total.append(mass * self._scoring(without=inner).at(inner, (formula,)).map(lambda c: c.sum(0)))
        elif is_split(average):
            for part in classes.tested:
                mass = self._mass(sign, functools.partial(operator.eq, part), points=False)
                total.append(mass * self._scoring(part=part).over_class(formula, sign))
        else:
            total.append(self._mass(sign, among, points=False) * self._scoring().over_class(formula, sign))
        return sum(total[1:], total[0]) / self._mass(sign, among)

    def _against(self, place: int, powers: tuple[int, ...]) -> Taylor:
        """The weights of one added point's nodes, times these powers of the formulas at that point."""
        point = self.points[place]
        own = [average for average, power in zip(self.classes.scored, powers, strict=True) for _ in range(power)]
        formulas = tuple(average.formula for average in own)
        if any(map(is_bootstrap, own)):  # Their scores are those of the limiting rule.
            weights = self.classes.cells.at_nodes(point.cell.law, formulas, point.nodes).constant
            return Taylor.of(self.ring, (weights[point.nodes.along] * point.nodes.across)[point.index])
        without = point if STEP + unit(1 + place) in self.ring else None
        rules = [
            self._scoring(
                part=point.cell.part if is_split(a) else None, without=without if a.on == "left_out" else None
            )
            for a in own
        ]
        if len(set(rules)) == 1 or self.classes.most <= 2:
            return rules[0].at(point, formulas)
        if self.classes.most > 4 or any(map(is_split, own)):
            raise UnsupportedError(
                "Quadrature cannot score one point by two rules to this order; use method='simulation'."
            )
        if len(own) > 2:  # Such a term is of the last order already, and the rules differ by 1/n.
            return rules[0].at(point, formulas)
        return self._by_two_rules(point, rules, formulas)

    def _by_two_rules(self, point: Point, rules: Sequence[Scoring], formulas: tuple[Formula, ...]) -> Taylor:
        """The weights of a point's nodes, times two formulas that are scored by different rules.

        The rules differ by order 1/n. So both formulas are scored by one rule, and the formula that has no jump is then
        moved to its own rule by its first derivatives.
        """
        margins = self.classes.cells.margins[point.cell.law]
        for moving, still in ((0, 1), (1, 0)):
            if not margins.jumps(formulas[moving]):
                slopes = margins.slopes(formulas[moving], formulas[still]).map(point.nodes.cardinals.dot)
                gap = rules[moving].through(point, slopes) - rules[still].through(point, slopes)
                return rules[still].at(point, formulas) + gap
        raise UnsupportedError(
            "Beyond order 1 quadrature cannot score two steps at one point by two rules; use method='simulation'."
        )
