"""A rule that is fitted on contaminated classes, as the formulas see it: at an added point, or over a whole class."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from numeric.contamination.cells import INNER_TOLERANCE, Cell, Cells
from numeric.contamination.margins import MARGIN
from numeric.contamination.population import Demand, Point
from numeric.contamination.quadratic import moments_across
from numeric.contamination.rules import SIGNS, Atom, Weighted, laws
from numeric.contamination.taylor import Substitution, Taylor, degree, exponents, unit
from numeric.estimators import Formula
from numeric.setting import Setting


def atom(point: Point, weight: Taylor) -> Atom:
    """An added point, as it enters a fit with this weight."""
    return Atom(weight, point.cell.sign, point.cell.seen, point.nodes.x[:, point.index])


def blend(setting: Setting, weight: Taylor | float, within: Callable[[int], Taylor]) -> Taylor:
    """The classes' averages, with this weight for class 1. A class that has no part in the result is not computed."""
    if setting.population:
        return within(SIGNS[setting.population - 1])
    return within(1) * weight + within(-1) * (1 - weight)


class Scoring:
    """The rule of a ``sample``, which is drawn from one in which class 1 has the share ``whole``.

    A formula's n1 is n times that share, or with ``own_share`` n times the fit's own proportion if it has one.
    """

    def __init__(self, cells: Cells, sample: Weighted, whole: Taylor, *, own_share: bool = True) -> None:
        self._cells, self._rule, self._ring = cells, (rule := cells.rule.fit(sample)), whole.ring
        self.stated_share = rule.share if own_share and rule.share is not None else whole
        fitted = sample.share if rule.share is None else rule.share
        odds = special.logit(fitted) if cells.setting.sampling == "mixed" else 0.0
        distance = rule.distance() if cells.uses_distance else 0.0
        self._distance, self._odds = (Taylor.of(self._ring, x).rest for x in (distance, odds))
        self.over_class, self._about = functools.cache(self._over_class), functools.cache(self._new_about)

    def _at(self, sign: int, *more: Taylor) -> Substitution:
        return Substitution(self._ring, [self._distance, self._odds * sign, self.stated_share.rest * sign, *more])

    def at(self, point: Point, formulas: tuple[Formula, ...]) -> Taylor:
        """The weights of a point's nodes, with the product of the formulas in them."""
        return self.through(point, self._cells.at_nodes(point.cell.law, formulas, point.nodes))

    def through(self, point: Point, weights: Taylor) -> Taylor:
        """Weights that are expanded in the variables of `Margins`, at this rule."""
        nodes, sign = point.nodes, point.cell.sign
        move = (self._rule.score(nodes.x[:, point.index]).rest + self._odds) * sign
        return self._at(sign, move)(weights.map(lambda c: c[nodes.along[point.index]] * nodes.across[point.index]))

    @functools.cached_property
    def _length(self) -> Any:
        return np.sqrt(sum(b * b for b in self._rule.slope)).rest

    def _new_about(self, sign: int, mean: float) -> Substitution:
        return self._at(sign, (self._rule.score([mean]).rest + self._odds) * sign, self._length)

    def _over_class(self, formula: Formula, sign: int, new: bool = False) -> Taylor:
        """The mean at a further point with this label, or at a ``new`` one of this class.

        Under each of its laws the margin is normal if the rule is linear.
        """
        cells, rule, total = self._cells, self._rule, Taylor(self._ring, {})
        if rule.curvature is None:
            parts = cells.over_class(formula, sign, new)
            return sum((self._about(sign, mean)(part) for mean, part in parts.items()), total)
        (law,) = laws(cells.setting, sign)
        most, depth = max(map(degree, self._ring)), max(np.ndim(c) for c in rule.constant.terms.values())
        nodes = cells.nodes(Cell(law, False), Demand(0, 0, most, INNER_TOLERANCE))
        shape, (_, firsts) = (-1, *[1] * depth), np.unique(nodes.along, return_index=True)
        moved = replace(rule, constant=rule.constant + self._odds)
        moments, at = moments_across(moved, nodes.x[0, firsts].reshape(shape), cells.setting.p, most), self._at(sign)
        for key, weights in cells.at_nodes(law, (formula,), nodes).terms.items():
            if (power := exponents(key, MARGIN + 1)[MARGIN]) <= most:
                term = Taylor.of(self._ring, moments[power]) * (weights.reshape(shape) * sign**power)
                total += term.map(lambda c: c.sum(0)) * at.product(key - power * unit(MARGIN))
        return total
