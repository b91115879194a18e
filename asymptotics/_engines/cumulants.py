"""Joint cumulants of statistics of a fit that solves estimating equations, as series in 1/n.

Take the equations in the form of `Jets`, and let θ be the unknowns' deviation from the truth. For a row r and a
multiset S of unknowns, write A(r, S) for the mean of that derivative of the row, and Z(r, S) for its sample mean less
A. Each unknown and each statistic obeys its own Taylor series, which Horner's scheme takes one factor at a time:

    θʳ = U(r, ∅),   U(r, S) = Z(r, S) + Σ_c (A(r, Sc) + U(r, Sc)) θᶜ/(|S| + 1),   where A starts at two indices.

To find a joint cumulant, one U in it is replaced by this sum, and the cumulant of each product is taken apart by
`of_product`. That is repeated until only the *marks* Z are left, whose joint cumulants are those of one point over a
power of n. So the sum over rooted trees and the ways to gather their marks is generated, each sub-sum once.

A sum over c runs over the scalar unknowns, over the transverse directions already in use, and over a fresh direction
that stands for all the others. That keeps the dimension a symbol.
"""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

from asymptotics._algebra.graph import Graph, Value
from asymptotics._engines.equations import TARGET, Equations, Jets, Statistic, is_even
from asymptotics._engines.products import of_product

_Item = tuple[int, ...]
"""A variable of the recursion: (`_Z`, r, *S) stands for Z(r, S), and (`_U`, r, *S) for U(r, S)."""
_Z, _U = 0, 1


class Cumulants:
    """The joint cumulants of ``statistics``, at the root of ``equations`` on a sample of size n.

    Examples
    --------
    With ``engine = Cumulants(graph, equations, [first, second])``, the coefficient of 1/n² in the mean of the first is
    ``engine.coefficient([0], 2)``, and that of 1/n in their covariance is ``engine.coefficient([0, 1], 1)``.
    """

    def __init__(self, graph: Graph, equations: Equations, statistics: Sequence[Statistic]) -> None:
        self._graph, self._equations, self._zero = graph, equations, graph.constant(0)
        self._jets = Jets(graph, equations, statistics)
        self._mean: Any = functools.cache(self._jets.mean)
        self._noise: Any = functools.cache(self._jets.noise)
        self._canonical: Any = functools.cache(self._expanded)
        self._cumulant: Any = functools.cache(self._relabelled)

    def coefficient(self, statistics: Sequence[int], order: int) -> Value:
        """Return the coefficient of n^-order in the joint cumulant of the statistics at these places.

        The joint cumulant of one statistic is its mean.
        """
        if not order:
            return self._graph.leaf(self._jets.limit(statistics[0])) if len(statistics) == 1 else self._zero
        value: Value = self._cumulant(tuple((_U, TARGET + place) for place in statistics), order)
        return value

    def _relabelled(self, items: tuple[_Item, ...], order: int) -> Value:
        """Return a coefficient of the items' joint cumulant, by way of one canonical spelling of them.

        A joint cumulant depends neither on the order of its items nor on the names of the transverse directions.
        """
        indices = [index for item in items for index in item[1:]]
        if not is_even(indices) or self._fewest_marks(items) > 2 * order:
            return self._zero
        used = sorted({index for index in indices if index < 0})
        spellings = (dict(zip(used, names, strict=True)) for names in itertools.permutations(range(-len(used), 0)))
        value: Value = self._canonical(
            min(tuple(sorted(_renamed(item, to) for item in items)) for to in spellings), order
        )
        return value

    def _fewest_marks(self, items: Sequence[_Item]) -> int:
        """Return the fewest marks Z in any term of the items' joint cumulant. Each power of 1/n allows two.

        An unknown with no term linear in the sample, such as the drift, counts twice.
        """
        return len(items) + sum(len(item) == 2 and not self._noise(max(item[1], -1), ()) for item in items)

    def _expanded(self, items: tuple[_Item, ...], order: int) -> Value:
        """Take one step of the recursion: replace the last U by its sum, unless only marks Z are left."""
        *others, (kind, row, *lower) = items
        if kind == _Z:  # The lowest derivatives go last, where `SampleSpace.moment` shares the most work.
            marks = [self._noise(item[1], item[2:]) for item in sorted(items, key=len, reverse=True)]
            return self._jets.space.cumulant(marks, order)
        terms = [self._cumulant((*others, (_Z, row, *lower)), order)]
        if (len(items), order, lower) == (1, 1, []):  # A shift of the equations by 1/n moves the mean alone.
            terms.append(self._jets.shift(row))
        used, dimension = -min(0, *(index for item in items for index in item)), self._equations.dimension
        for c in range(-used - (dimension is not None), len(self._equations.unknowns)):
            higher, found = tuple(sorted((*lower, c))), []
            if lower and (linear := self._cumulant((*others, (_U, c)), order)):
                found.append(self._mean(row, higher) * linear)
            if self._fewest_marks([*others, (_U, c)]) < 2 * order:
                products = of_product([(_U, c), (_U, row, *higher)], others, order, self._cumulant)
                found += [functools.reduce(operator.mul, numbers) for numbers in products]
            terms.append(self._graph.sum(found) / len(higher))
            if dimension is not None and c < -used:
                terms[-1] *= self._graph.leaf(dimension) + self._graph.constant(-used)
        return self._graph.sum(terms).sealed()


def _renamed(item: _Item, names: dict[int, int]) -> _Item:
    kind, row, *lower = item
    return (kind, names.get(row, row), *sorted(names.get(index, index) for index in lower))
