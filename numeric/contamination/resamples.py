"""The bootstrap family on contaminated classes.

A resample is the population F plus N·(δ - F)/n for each point of the sample, where N is the point's count in it. So a
point that is added with the weight α has the weight αN there, and a term in α^k needs k moments of N. In a stratum of m
points N has the mean 1, the variance 1 - 1/m and the third central moment 1. Given that some other point of the stratum
is out of the bag, it has the mean 1 + 1/m and the variance 1. That is as far as a mean to 1/n² needs them, and the
counts of two points may then be taken as independent. A rule of two nodes has these moments.

With B resamples the mean count is 1 + luck, where the luck has the variance 1/B. It belongs to the point's cell, so
that it enters second moments, and the counts about it keep the rest of their variance.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from numeric.contamination.cells import Cells
from numeric.contamination.population import Point
from numeric.contamination.rules import SIGNS, Weighted
from numeric.contamination.scoring import Scoring, atom, blend
from numeric.contamination.taylor import STEP, Taylor
from numeric.estimators import Average, Formula
from numeric.estimators.bootstrap import b632

Counts = tuple[tuple[float, float], ...]
"""For each added point, the constant and the coefficient of 1/n in its count."""

# Chances and nodes with the mean 0 and the variance 1. The second rule has the third moment 1 as well.
_EVEN = ((0.5, -1.0), (0.5, 1.0))
_SKEW = tuple(((1 - root / 5) / 2, (1 + root) / 2) for root in (math.sqrt(5), -math.sqrt(5)))
_ONCE, _NEVER = (1.0, 0.0), (0.0, 0.0)


class Resamples:
    """The bootstrap estimates on classes with some ``points`` added.

    ``whole()`` is the rule of the whole sample, whose size is ``n``.
    """

    def __init__(self, cells: Cells, points: Sequence[Point], n: Taylor, whole: Callable[[], Scoring]) -> None:
        self._cells, self._points, self._n, self._whole = cells, points, n, whole
        self._setting, self._ring, self._once = cells.setting, n.ring, (_ONCE,) * len(points)
        self._sample, self._rule = functools.cache(self._new_sample), functools.cache(self._new_rule)
        self._change = functools.cache(self._new_change)

    def estimate(self, average: Average, place: int) -> Taylor:
        """The average, whose formula has this ``place`` among the points' scores. "b632plus" is taken as "b632"."""

        def error(counts: Counts, rule: Callable[[int | None], Scoring], sign: int) -> Taylor:
            """A class's error where the points have these counts. ``rule(i)`` scores point i, or for None the law."""
            sample = self._sample(counts)
            total = sample.masses[SIGNS.index(sign)] * rule(None).over_class(average.formula, sign)
            for i, (point, count) in enumerate(zip(self._points, counts, strict=True)):
                if point.cell.sign == sign and count != _NEVER:
                    score = point.scores[place] + self._change(rule(i), point, average.formula)
                    total += score * self._number(count)
            return total / sample.total(sign)

        def on(counts: Counts, rule: Scoring) -> Taylor:
            return self._blend(counts, functools.partial(error, counts, lambda _: rule))

        def out_of_bag(sign: int) -> Taylor:
            return self._mean(lambda counts: error(self._once, functools.partial(self._lacking, counts), sign), sign)

        if average.on == "out_of_bag":
            return self._blend(self._once, out_of_bag)
        apparent = on(self._once, self._whole())
        if average.on == "bootstrap":
            return apparent + self._mean(lambda own: on(self._once, self._rule(own)) - on(own, self._rule(own)))
        return Taylor.of(self._ring, b632(apparent, self._blend(self._once, out_of_bag)))

    def _blend(self, counts: Counts, within: Callable[[int], Taylor]) -> Taylor:
        return blend(self._setting, self._setting.weight(self._sample(counts).share), within)

    def _mean(self, statistic: Callable[[Counts], Taylor], lacking: int | None = None) -> Taylor:
        """The mean over the resamples, or over those that lack some point with the sign ``lacking``."""
        total = Taylor(self._ring, {})
        for draws in itertools.product(*(self._counts(point, lacking) for point in self._points)):
            total += statistic(tuple(count for _, count in draws)) * math.prod(chance for chance, _ in draws)
        return total

    def _counts(self, point: Point, lacking: int | None) -> Iterator[tuple[float, tuple[float, float]]]:
        """The two values that stand for a point's count in a resample, each with its chance.

        The third moment, and the terms in 1/m, matter only where the ring holds 1/n.
        """
        mixed, luck, fine = self._setting.sampling == "mixed", point.cell.luck, STEP in self._ring
        share = 1.0 if mixed else self._cells.shares[point.cell.sign]
        is_short = lacking is not None and (mixed or lacking == point.cell.sign)
        for chance, node in _SKEW if fine else _EVEN:
            yield chance, (1 + luck + node * math.sqrt(1 - luck**2), fine * (1 if is_short else -node / 2) / share)

    def _number(self, count: tuple[float, float]) -> Taylor:
        return Taylor.variable(self._ring, 0) * count[1] + count[0]

    def _new_sample(self, counts: Counts) -> Weighted:
        pairs = zip(self._points, counts, strict=True)
        atoms = [atom(point, point.weight * self._number(count)) for point, count in pairs if count != _NEVER]
        mixed, masses = self._setting.sampling == "mixed", []
        for sign, share in self._cells.shares.items():
            taken = (own.weight * -(share if mixed else 1.0) for own in atoms if mixed or own.sign == sign)
            masses.append(sum(taken, Taylor.of(self._ring, share)))
        return Weighted(masses, atoms, self._n)

    def _new_rule(self, counts: Counts) -> Scoring:
        return Scoring(self._cells, self._sample(counts), self._sample(self._once).share, own_share=False)

    def _lacking(self, counts: Counts, point: int | None) -> Scoring:
        return self._rule(tuple(_NEVER if i == point else count for i, count in enumerate(counts)))

    def _new_change(self, rule: Scoring, point: Point, formula: Formula) -> Any:
        """What a rule adds to a point's score, which stands for the formula under the limiting rule.

        In the terms that are wanted it is never multiplied by a score at the same point. So it can be held as values
        at the nodes, which give the right weights once they are multiplied by the nodes' own.
        """
        return rule.at(point, (formula,)).rest * point.weight / point.nodes.weights[point.index]
