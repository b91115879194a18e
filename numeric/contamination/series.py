"""The series in 1/n of the moments of statistics, from their values on contaminated populations.

A sample is the population F plus (δ - F)/n for each of its points. Give each point a weight α of its own in place of
1/n, and expand. A term that is linear in some α has mean zero, so a term of order K holds at most K points, each to a
power of at least 2. The mean of a statistic T is therefore

    the sum over k, and over powers m₁, …, mₖ ≥ 2, of  C(n, k) n^-(m₁ + … + mₖ) E [α₁^m₁ ⋯ αₖ^mₖ] T,

where E is over k independent points, and is taken by quadrature. With strata, C(n, k) counts the choices within each.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.contamination.population import Demand, Nodes, Point, Population, Statistics
from numeric.contamination.taylor import Ring, Taylor, exponents, monomial, unit, up_to
from numeric.quantity import Sum

Product = tuple[Sum, ...]

_NODES_AT_ONCE = 12_000
_MOST_POINTS = 6


@dataclass(frozen=True)
class Layer:
    """The terms up to n^-``order`` that hold exactly ``count`` points.

    Its variables are 1/n, the points' weights, and then each point's scores. Every statistic is multiplied by at least
    ``factors`` - 1 others that tend to zero, and so is needed only to a lower degree.
    """

    population: Population
    count: int
    order: int
    factors: int
    tolerance: float

    def _shapes(self, least: int) -> list[tuple[int, ...]]:
        """The exponents of 1/n and of the weights, with at least ``least`` for each weight."""
        spare = self.order - self.count
        shapes = itertools.product(range(spare + 1), *[range(least, spare + 3)] * self.count)
        return [shape for shape in shapes if shape[0] + sum(max(m - 2, 0) for m in shape[1:]) <= spare]

    def _score(self, point: int, formula: int) -> int:
        return 1 + self.count + point * self.population.formulas + formula

    @functools.cached_property
    def _ring(self) -> Ring:
        """The monomials that are needed. In each, any power of a point's weight may be traded for one of its scores."""
        ring = {monomial(shape) for shape in self._shapes(0)}
        for point, formula in itertools.product(range(self.count), range(self.population.formulas)):
            trade = unit(self._score(point, formula)) - unit(1 + point)
            ring = {key + j * trade for key in ring for j in range(exponents(key, 1 + self.count)[1 + point] + 1)}
        return frozenset(ring)

    @property
    def _kept(self) -> Ring:
        return up_to(self._ring, 2 * self.order + 1 - self.factors)

    def _choices(self) -> Iterator[tuple[list[Any], list[Nodes], Array]]:
        """The cells of the points, their rules, and the expected number of such choices over n^count, in 1/n."""
        order, count, strata = self.order, self.count, self.population.strata
        cells = [(s, cell, chance) for s, stratum in enumerate(strata) for cell, chance in stratum.cells.items()]
        derivatives = min(order + count - 1, 2 * order - self.factors)
        demands = [Demand(place, order - count + 2, max(derivatives, 0), self.tolerance) for place in range(count)]
        for chosen in itertools.combinations_with_replacement(cells, count):
            ways = np.array([math.prod(chance for *_, chance in chosen)], dtype=float)
            for s, taken in Counter(s for s, *_ in chosen).items():
                for before in range(taken):
                    ways = np.convolve(ways, [strata[s].share, -before])
            own = [cell for _, cell, _ in chosen]
            rules = [self.population.nodes(cell, demand) for cell, demand in zip(own, demands, strict=True)]
            yield own, rules, ways / math.prod(map(math.factorial, Counter(chosen).values()))

    def work(self, most: float) -> float:
        """About how many multiplications the layer takes. The count stops once it passes ``most``."""
        if self.count > _MOST_POINTS:
            return math.inf
        kept = (shape for shape in self._shapes(0) if monomial(shape) in self._kept)
        effort = self.population.effort + (self.population.formulas * (self.factors - 1)) ** 2 / 4
        products, total = effort * sum(math.prod(m + 1 for m in shape) for shape in kept), 0.0
        for _, rules, _ in self._choices():
            total += products * (1000 + math.prod(len(rule.weights) for rule in rules))
            if total > most:
                break
        return total

    def statistics(self) -> Iterator[tuple[list[Point], Statistics, Array]]:
        """For each choice of cells and block of nodes: the points, the statistics there and the number of ways."""
        ring = self._kept
        for cells, rules, ways in self._choices():
            for block in _blocks([len(rule.weights) for rule in rules]):
                points = [
                    Point(
                        cell,
                        rule,
                        index.reshape(-1, *[1] * i),
                        Taylor.variable(ring, 1 + i),
                        [Taylor.variable(ring, self._score(i, j)) for j in range(self.population.formulas)],
                    )
                    for i, (cell, rule, index) in enumerate(zip(cells, rules, block, strict=True))
                ]
                yield points, self.population.statistics(points, ring), ways

    def moments(self, products: Sequence[Product], centred: Callable[[Sum, Statistics], Taylor]) -> Array:
        """For each product of sums: this layer's part of the coefficients of its mean, and the sizes of their terms."""
        found, ring = np.zeros((len(products), 2, self.order + 1)), self._ring
        for points, statistics, ways in self.statistics():
            known: dict[Product, Taylor] = {(): Taylor(ring, {0: 1.0})}
            for row, product in zip(found, products, strict=True):
                for length in range(1, len(product) + 1):
                    if (own := product[:length]) not in known:
                        known[own] = known[own[:-1]] * centred(own[-1], statistics).within(ring)
                weighted = self._weighted(known[product], points, statistics)
                if self.count == 1:  # The linear term has mean zero, and its size is that of the statistic's spread.
                    row[1, 0] += np.abs(weighted.terms.get(unit(1), 0.0)).sum() * ways[0]
                for shape in self._shapes(2):
                    terms, start = weighted.terms.get(monomial(shape), 0.0), sum(shape) - self.count
                    share = ways[: self.order + 1 - start]
                    row[:, start : start + len(share)] += [np.sum(terms) * share, np.abs(terms).sum() * abs(share)]
        return found

    def _weighted(self, product: Taylor, points: Sequence[Point], statistics: Statistics) -> Taylor:
        """The product times the weights of the nodes, with the scores integrated."""
        count, formulas, ring = self.count, self.population.formulas, product.ring
        if statistics.weights is not None:
            return product * statistics.weights.within(ring)
        by_scores: dict[tuple[tuple[int, ...], ...], Taylor] = {}
        for key, c in product.terms.items():
            own = exponents(key, self._score(count, 0))
            powers = tuple(own[self._score(i, 0) : self._score(i, formulas)] for i in range(count))
            plain = monomial([own[0], *(m + sum(extra) for m, extra in zip(own[1:], powers, strict=False))])
            by_scores.setdefault(powers, Taylor(ring, {})).terms[plain] = c
        total = Taylor(frozenset(map(monomial, self._shapes(1 if count == 1 else 2))), {})
        for powers, part in by_scores.items():
            for i, own in enumerate(powers):
                if any(own) and statistics.against:
                    part = part * statistics.against(i, own).within(ring)
            weights = [
                point.nodes.weights[point.index] for point, own in zip(points, powers, strict=True) if not any(own)
            ]
            total += part.within(total.ring) * math.prod(weights)
        return total


def _blocks(lengths: Sequence[int]) -> Iterator[tuple[Any, ...]]:
    """Parts of a product of rules, each small enough for the processor's cache."""
    sizes = list(lengths)
    while math.prod(sizes) > _NODES_AT_ONCE:
        largest = sizes.index(max(sizes))
        sizes[largest] = math.ceil(sizes[largest] / 2)
    parts = [
        np.array_split(np.arange(length), math.ceil(length / size)) for length, size in zip(lengths, sizes, strict=True)
    ]
    return itertools.product(*parts)
