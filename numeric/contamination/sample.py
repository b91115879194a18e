"""One sample from one law, and functions of the root of estimating equations. A sample mean is such a root too.

A sample may have many strata with equal shares. They share one set of nodes, so that the work grows only in proportion
to their number. A point then displaces its own stratum, and the weights allow for two points being different members of
the sample.
"""

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array, Indices
from numeric.contamination.fit import inverse_jacobian, root
from numeric.contamination.nodes import Products
from numeric.contamination.population import Demand, Nodes, Point, Population, Statistics, Stratum
from numeric.contamination.taylor import Ring, Substitution, Taylor, degree, full_ring
from numeric.strata import levelled, stratum_means


@dataclass(frozen=True, eq=False)
class _Atoms(Nodes):
    places: Indices
    by_stratum: Array | None
    """The weights for the mean within each stratum, which is a column."""


class Sample(Population):
    """The population of estimators that are functions of the root of ``count`` estimating equations.

    The unknowns are measured from their limits, in units that give them and the equations a spread of about one.

    Parameters
    ----------
    probabilities
        Those of the law's atoms.
    equations
        ``equations(*unknowns)`` gives a row for each unknown, with a column for each atom.
    functions
        ``functions[name](n, *unknowns)`` gives each estimator.
    costly
        Whether to expand the functions once, in the unknowns, in place of calling them on each contaminated fit.
    strata
        The stratum of each atom, as in `numeric.strata`.
    candidates
        As in `Products`.
    """

    def __init__(
        self,
        probabilities: Array,
        equations: Callable[..., Sequence[Any]],
        count: int,
        functions: Mapping[str, Callable[..., Any]],
        *,
        most: int,
        grade: int,
        costly: bool,
        strata: Indices | None = None,
        candidates: int | None = None,
    ) -> None:
        self.strata, self._grade, self._probabilities = [Stratum(1.0, {None: 1.0})], grade, probabilities
        self._products = functools.cache(functools.partial(self._new_products, candidates))
        ring = full_ring(count, max(most, 1))
        unknowns = [Taylor.variable(ring, place + 1) for place in range(count)]
        self._rows = [row.map(lambda c: np.broadcast_to(c, probabilities.shape)) for row in equations(*unknowns)]
        self._strata, self._most = strata if strata is not None and strata[-1] else None, most
        if (own := self._strata) is not None:
            self._rows = [row.map(lambda c: levelled(c, probabilities, own)) for row in self._rows]
        self._means = [row.map(lambda c: c @ probabilities) for row in self._rows]
        self._inverse = inverse_jacobian(lambda own, moves: list(map(Substitution(own, moves), self._means)), count)
        self._functions = dict(functions)
        if costly:
            for name, value in self._values(ring, unknowns).items():
                self._functions[name] = lambda n, *moves, value=value: Substitution(n.ring, moves)(value)
        self.effort = 0.02 * sum(len(row.terms) for row in self._rows) ** 0.75

    def _values(self, ring: Ring, moves: Sequence[Taylor]) -> dict[str, Taylor]:
        n = Taylor(ring, {0: 1.0}, power=1)
        return {name: Taylor.of(ring, function(n, *moves)) for name, function in self._functions.items()}

    def _new_products(self, candidates: int | None, marks: int, derivatives: int) -> Products:
        by_degree = [[np.ones_like(self._probabilities)], *([] for _ in range(derivatives))]
        for row in self._rows:
            for key, c in row.terms.items():
                if degree(key) <= derivatives:
                    by_degree[degree(key)].append(c)
        graded = [np.array(rows) for rows in by_degree if rows]
        return Products([graded] * marks, derivatives, self._probabilities, self._grade, candidates)

    def nodes(self, cell: Any, demand: Demand) -> Nodes:
        chosen = self._products(demand.marks, demand.derivatives).select(demand.tolerance)
        each = None if self._strata is None else stratum_means(chosen.cardinals, self._probabilities, self._strata)
        return _Atoms(chosen.cardinals @ self._probabilities, chosen.places, each)

    def statistics(self, points: Sequence[Point], ring: Ring) -> Statistics:
        # What a point adds to the equations, beyond the share of the population that it displaces.
        gaps = [
            [
                row.map(operator.itemgetter(point.nodes.places[point.index])) - mean
                for row, mean in zip(self._rows, self._means, strict=True)
            ]
            for point in points
        ]

        def system(kept: Ring, moves: Sequence[Taylor]) -> list[Taylor]:
            at = Substitution(kept, moves)
            rows = [at(mean.rest) for mean in self._means]
            for point, own in zip(points, gaps, strict=True):
                rows = [row + at(gap, point.weight) for row, gap in zip(rows, own, strict=True)]
            return rows

        values = self._values(ring, root(system, self._inverse, ring))
        if self._strata is None or len(points) < 2:
            return Statistics(values)
        step = Taylor.variable(full_ring(0, self._most), 0)
        weights = _distinct([point.nodes.by_stratum[point.index] for point in points], step)
        return Statistics(values, weights=weights / _distinct([np.ones(1)] * len(points), step))


def _distinct(factors: Sequence[Array], step: Taylor) -> Taylor:
    """The sum of the product of k factors over all choices of k different members of the sample, divided by n^k.

    A factor depends on a member's stratum, along its last axis, and ``step`` is 1/n. The first member is chosen freely,
    and the choices in which it is one of the others are taken away.
    """
    if not factors:
        return Taylor(step.ring, {0: 1.0})
    first, *rest = factors
    total: Taylor = _distinct(rest, step) * first.mean(-1)
    for place, other in enumerate(rest):
        total -= step * _distinct([*rest[:place], first * other, *rest[place + 1 :]], step)
    return total
