"""The normal laws that the two classes are mixed from, and the nodes and margins of a point that is drawn from one."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from numeric.arrays import Array, Indices
from numeric.contamination import linear
from numeric.contamination.functions import normal_density
from numeric.contamination.margins import Limits, Margins
from numeric.contamination.nodes import Products
from numeric.contamination.population import Demand, Nodes
from numeric.contamination.quadratic import QuadraticRule
from numeric.contamination.rules import SIGNS, Law, Rule, laws
from numeric.contamination.taylor import Taylor
from numeric.estimators import Formula
from numeric.setting import Setting

INNER_TOLERANCE = 1e-12
"""The tolerance of the nodes for a point that is integrated out at once, and so adds no axis to the other points'."""

_RULES: dict[str, Callable[[Setting, int, int], Rule]] = {
    "normal": linear.Discriminant,
    "mixture": linear.Discriminant,
    "logistic": linear.logistic,
    "nearest_mean": linear.NearestMean,
    "quadratic": QuadraticRule,
}


class Cell(NamedTuple):
    """A point's law, whether its label is seen, and the part of a split that it is in.

    The resamples take it 1 + ``luck`` times on average.
    """

    law: Law
    seen: bool
    part: int = -1
    luck: float = 0.0

    @property
    def sign(self) -> int:
        return self.law.sign


@dataclass(frozen=True, eq=False)
class CellNodes(Nodes):
    """A product of nodes along the first axis, which have ``cardinals``, and a Gauss rule ``across`` it."""

    x: Array
    along: Indices
    across: Array
    cardinals: Array


class Cells:
    """The classification rule, and a grid for each normal law that a point may come from.

    The arguments after ``setting`` are those of `Margins`.
    """

    def __init__(
        self, setting: Setting, formulas: Sequence[tuple[Formula, bool]], *, factors: int, most: int, grade: int
    ) -> None:
        self.setting, self._grade = setting, grade
        self.rule = _RULES.get(setting.model, linear.from_equations)(setting, most, grade)
        self.shares = {1: float(setting.fraction), -1: float(1 - setting.fraction)}
        self.uses_distance = any("D" in formula.uses for formula, _ in formulas)
        self.margins = {
            law: Margins(
                formulas,
                Limits.of(setting, law, self.shares[sign]),
                functools.partial(self._size_of_marks, law),
                factors=factors,
                most=most,
                grade=grade,
            )
            for sign in SIGNS
            for law in laws(setting, sign)
        }
        self._products, self._nodes = functools.cache(self._new_products), functools.cache(self._new_nodes)
        self.at_nodes = functools.cache(lambda law, own, nodes: self.margins[law].at_nodes(own, nodes.cardinals))
        self.over_class = functools.cache(self._over_class)

    def _over_class(self, formula: Formula, sign: int, new: bool) -> dict[float, Taylor]:
        """The class's mean of a formula, in parts by the laws' means, since laws with one mean move together."""
        parts: dict[float, Taylor] = {}
        for law, chance in laws(self.setting, sign, new=new).items():
            parts[law.mean] = self.margins[law].over_law(formula) * chance + parts.get(law.mean, 0.0)
        return parts

    def _size_of_marks(self, law: Law, z: Array) -> Array:
        plain, *_ = self.rule.marks(law.sign, self.setting.labelled == 1, law.x(z), normal_density(z))
        return np.asarray(np.abs(plain).max(0))

    def _new_products(self, law: Law, seen: bool, marks: int, derivatives: int) -> Products:
        """The products of marks that the nodes for a point of this law must integrate.

        Where the point is scored, each power of its margin's move brings powers of x.
        """
        margins = self.margins[law]
        x = law.x(margins.grid)
        moves = [margins.grid ** np.arange(1 + self.rule.degree * j)[:, None] for j in range(derivatives + 1)]
        plain, *others = self.rule.marks(law.sign, seen, x, margins.weights)
        own = [np.vstack([plain, x, x * x]) if self.uses_distance else plain, *others]
        return Products([moves, *[own] * marks], derivatives, margins.emphasis, self._grade)

    def nodes(self, cell: Cell, demand: Demand) -> CellNodes:
        return self._nodes(cell.law, cell.seen, demand)

    def _new_nodes(self, law: Law, seen: bool, demand: Demand) -> CellNodes:
        """The nodes for one added point: a selection along the first axis, times Gauss rules across it.

        Across the first axis, a point is normal on the axes that earlier points opened, and has a χ law on the one that
        it opens. The terms are polynomials there, so small Gauss rules are exact.
        """
        chosen = self._products(law, seen, demand.marks, demand.derivatives).select(demand.tolerance)
        margins, free = self.margins[law], self.setting.p - 1 - demand.place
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
        first = law.x(margins.grid[chosen.places])
        x = np.array([first[along], *(law.sd * x[i] for (x, _), i in zip(rules, indices, strict=True))])
        return CellNodes((chosen.cardinals @ margins.weights)[along] * across, x, along, across, chosen.cardinals)


def _chi_rule(freedom: int, count: int) -> tuple[Array, Array]:
    """The Gauss rule of a χ² law, from its Jacobi matrix, at the square roots of its nodes."""
    k = np.arange(count)
    beside = np.sqrt(2 * k * (2 * k + freedom - 2))[1:]
    nodes, vectors = np.linalg.eigh(np.diag(4.0 * k + freedom) + np.diag(beside, -1))
    return np.sqrt(nodes), vectors[0] ** 2
