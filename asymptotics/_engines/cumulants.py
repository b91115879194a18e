"""Joint cumulants of statistics of a fit that solves estimating equations, as series in 1/n.

Take the equations in the form of `Jets`, and let θ be the unknowns' deviation from the truth. Write A for the mean of a
derivative of a row, and Z for a *mark*: the sample mean of that derivative, less A. Then each unknown and each
statistic obeys its own Taylor series,

    θʳ = Σ_S (Aʳ_S + Zʳ_S) θ^S / S!      over the multisets S of unknowns, where A starts at two indices.

To find a joint cumulant, one unknown in it is replaced by this series, and the cumulant of each product is taken apart
by `of_product`. That is repeated until only marks are left, whose joint cumulants are those of one point over a power
of n. So the sum over rooted trees and the ways to gather their marks is generated, and each sub-sum is formed once.

A sum over an index runs over the scalar unknowns, over the transverse directions already in use, and over fresh
directions that stand for all the others. That keeps the dimension a symbol.
"""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from sympy.utilities.iterables import partitions

from asymptotics._algebra.graph import Graph, Value
from asymptotics._engines.equations import TARGET, Equations, Jets, Statistic, is_even
from asymptotics._engines.products import of_product

_Item = tuple[int, ...]
"""(`_UNKNOWN`, row) for an unknown or a statistic, and (`_MARK`, row, *lower indices) for a mark."""
_MARK, _UNKNOWN = 0, 1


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
        self._multisets: Any = functools.cache(lambda *key: list(self._index_sets(*key)))

    def coefficient(self, statistics: Sequence[int], order: int) -> Value:
        """The n^-order term of the joint cumulant of the statistics at these places: for one, its mean."""
        if not order:
            return self._graph.leaf(self._jets.limit(statistics[0])) if len(statistics) == 1 else self._zero
        value: Value = self._cumulant(tuple((_UNKNOWN, TARGET + place) for place in statistics), order)
        return value

    def _relabelled(self, items: tuple[_Item, ...], order: int) -> Value:
        """A joint cumulant depends neither on the order of its items nor on the names of the transverse directions."""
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
        """An unknown with no term linear in the sample, such as the drift, counts twice. Each 1/n takes two marks."""
        return len(items) + sum(kind == _UNKNOWN and not self._noise(max(row, -1), ()) for kind, row, *_ in items)

    def _expanded(self, items: tuple[_Item, ...], order: int) -> Value:
        *others, (kind, row, *_) = items
        if kind == _MARK:
            return self._jets.space.cumulant([self._noise(item[1], item[2:]) for item in items], order)
        room, used = 2 * order - self._fewest_marks(others), -min(0, *(index for item in items for index in item))
        # A deterministic shift of the equations by 1/n moves the mean alone.
        terms = [self._jets.shift(row)] if (len(items), order) == (1, 1) else []
        for size in range(room + 1):
            for lower, count in self._multisets(size, used):
                factors = [(_UNKNOWN, index) for index in lower]
                spare = room - self._fewest_marks(factors)
                if spare >= 0 and size > 1 and (mean := self._mean(row, lower)):
                    terms.append(count * mean * self._of_product(factors, others, order))
                if spare > 0 and self._noise(row, lower):
                    terms.append(count * self._of_product([(_MARK, row, *lower), *factors], others, order))
        return self._graph.sum(terms).sealed()

    def _of_product(self, factors: Sequence[_Item], others: Sequence[_Item], order: int) -> Value:
        terms = of_product(factors, others, order, self._cumulant)
        return self._graph.sum(functools.reduce(operator.mul, numbers) for numbers in terms)

    def _index_sets(self, size: int, used: int) -> Iterator[tuple[tuple[int, ...], Value]]:
        """Each multiset S of indices, with 1/S! times the number of multisets that it stands for."""
        graph, dimension = self._graph, self._equations.dimension
        known = [*range(-used, 0), *range(len(self._equations.unknowns))]
        for new in range(size + 1 if dimension is not None else 1):
            for shape in partitions(new):
                repeats = list(Counter(shape).elements())
                fresh = [-used - 1 - i for i, count in enumerate(repeats) for _ in range(count)]
                ways = graph.constant(1) / math.prod(map(math.factorial, shape.values()))
                for taken in range(used, used + len(repeats)):
                    ways *= graph.leaf(dimension) + graph.constant(-taken)  # type: ignore[arg-type]
                for old in itertools.combinations_with_replacement(known, size - new):
                    lower = tuple(sorted((*fresh, *old)))
                    yield lower, ways / math.prod(map(math.factorial, Counter(lower).values()))


def _renamed(item: _Item, names: dict[int, int]) -> _Item:
    kind, row, *lower = item
    return (kind, names.get(row, row), *sorted(names.get(index, index) for index in lower))
