"""From the moments that contaminated populations give to the coefficients of a quantity, and their resolutions."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numeric.arrays import Array
from numeric.contamination.population import Population, Statistics
from numeric.contamination.series import Layer, Product
from numeric.contamination.taylor import NO_POWER_SERIES, Taylor
from numeric.errors import UnsupportedError
from numeric.quantity import Quantity, Sum
from numeric.results import Progress, Recovery

Source = Callable[[int, int], Population]
"""``source(degree, grade)`` is the population for Taylor numbers of that degree. Grades 1 and 2 have coarser grids."""

_TOLERANCES = tuple(10.0**power for power in range(-13, -1))
_EASY_WORK, _MOST_WORK = 5e7, 8e8
_ENOUGH = 1e-6
_FLOOR, _ROUNDING = 1e-9, 1e-12
_SAFETY = 20
_BY_CHANCE = 200


def by_contamination(
    source: Source,
    quantity: Quantity,
    offset: tuple[float, float],
    order: int,
    *,
    remainder: Sum = (),
    progress: Progress | None = None,
) -> Recovery:
    """The coefficients of 1, 1/n, ..., 1/n^order.

    ``offset``, with its error, is added to a single sum, and the mean of ``remainder`` is added to the result.

    The work is done again with coarser grids, other nodes and other rounding. A resolution is twenty times the largest
    change, plus 1e-9 of the terms that were summed. A third run guards against two that agree by chance.
    """
    source, reason, count = functools.cache(source), None, order + 1
    with np.errstate(all="ignore"):
        task = _Task(quantity, offset[0], remainder, _powers(source(0, 0), [*quantity.sums, remainder]))
        while (tolerances := task.affordable(source, order)) is None:
            if not order:
                raise UnsupportedError("Quadrature would need too many nodes for this; use method='simulation'.")
            reason, order = f"from order {order} on it needs too many nodes; use method='simulation'", order - 1
        (values, sizes), change = task.series(source, order, 0, tolerances[0]), np.zeros(order + 1)
        # A term that is zero comes out as the rounding error of the earlier ones.
        floor = _FLOOR * sizes + _ROUNDING * np.maximum.accumulate(sizes)
        for grade, tolerance in enumerate(tolerances[1:], 1):
            if progress:
                progress(grade, len(tolerances))
            change = np.maximum(change, np.abs(task.series(source, order, grade, tolerance)[0] - values))
            if (_BY_CHANCE * change <= floor).all():
                break
    resolutions = _SAFETY * change + floor + task.doubt(values, offset[1])
    if not (finite := np.isfinite(resolutions)).all():
        reason = "the estimator's Taylor series is not finite in double precision here; choose less extreme values"
    if progress:
        progress(len(tolerances), len(tolerances))
    lacking = count - len(values)
    return Recovery(
        method="quadrature",
        values=(*np.where(finite, values, math.nan).tolist(), *[math.nan] * lacking),
        resolutions=(*np.where(finite, resolutions, math.inf).tolist(), *[math.inf] * lacking),
        reason=reason,
    )


def _total(terms: Sum, statistics: Statistics) -> Taylor:
    parts = [statistics.values[name] * weight for weight, name in terms]
    return sum(parts[1:], parts[0]) if parts else Taylor(frozenset([0]), {})


def _powers(population: Population, sums: Sequence[Sum]) -> dict[Sum, Fraction]:
    """The power of n that each sum is magnified by, as in n·mean(x)²."""
    _, statistics, _ = next(Layer(population, 0, 0, 1, 1.0).statistics())
    return {terms: Fraction(max(_total(terms, statistics).power, 0)) for terms in sums}


@dataclass(frozen=True)
class _Task:
    """A quantity whose series is wanted. Each of its sums S is expanded as S/n^power, less its limit."""

    quantity: Quantity
    offset: float
    remainder: Sum
    powers: dict[Sum, Fraction]

    @property
    def factors(self) -> Product:
        return tuple(sorted(self.quantity.sums * 2 if self.quantity.squared else self.quantity.sums))

    @property
    def shift(self) -> int:
        """How many further orders make up for the powers of n."""
        shifts = [
            sum(self.powers[terms] for terms in self.factors),
            self.powers[self.factors[0]] * self.quantity.squared,
        ]
        if any(Fraction(shift).denominator > 1 for shift in shifts) or self.powers[self.remainder]:
            raise UnsupportedError(NO_POWER_SERIES)
        return int(shifts[0])

    def layers(self, source: Source, order: int, grade: int, tolerance: float) -> list[Layer]:
        order += self.shift
        factors = 1 if self.remainder else len(self.quantity.sums)
        population = source(2 * order, grade)
        return [Layer(population, count, order, min(factors, 2 * order + 1), tolerance) for count in range(order + 1)]

    def affordable(self, source: Source, order: int) -> Sequence[float] | None:
        """The tolerances of the runs: the finest that is easy work, or else a modest one for two runs."""
        for first, tolerance in enumerate(_TOLERANCES[:-2]):
            most = _EASY_WORK if tolerance < _ENOUGH else _MOST_WORK
            works = (layer.work(most) for layer in reversed(self.layers(source, order, 0, tolerance)))
            if all(work <= most for work in itertools.accumulate(works)):
                return _TOLERANCES[first : first + 3] if tolerance < _ENOUGH else (tolerance, 100 * tolerance)
        return None

    def series(self, source: Source, order: int, grade: int, tolerance: float) -> Array:
        """The coefficients, and the total size of the terms behind each."""
        layers, factors = self.layers(source, order, grade, tolerance), self.factors
        subsets = (own for size in range(len(factors)) for own in itertools.combinations(factors, size + 1))
        products = list(dict.fromkeys([*subsets, *[(self.remainder,)] * bool(self.remainder)]))

        def centred(terms: Sum, statistics: Statistics) -> Taylor:
            return _total(terms, statistics).at_power(self.powers[terms]).rest

        totals = np.sum([layer.moments(products, centred) for layer in layers], axis=0)
        moments = dict(zip(products, totals, strict=True))
        _, statistics, _ = next(layers[0].statistics())

        def mean(terms: Sum, offset: float = 0.0) -> Array:
            found, power = moments[terms,].copy(), self.powers[terms]
            limits = [float(_total((term,), statistics).at_power(power).constant) for term in terms]
            found[:, 0] += sum(limits), sum(map(abs, limits))
            found[:, int(power)] += offset, abs(offset)
            return np.asarray(found)

        if len(factors) == 1:
            return mean(factors[0], self.offset)[:, self.shift :]
        total = _cumulant(factors, moments)
        # A term that is zero by symmetry comes out as a product of rounding errors.
        total[1] += _FLOOR * math.prod(mean(terms)[1, :2].sum() for terms in factors)
        if self.quantity.squared:
            total += _times(*[mean(factors[0], self.offset)] * 2)
        return (total + mean(self.remainder) if self.remainder else total)[:, self.shift :]

    def doubt(self, values: Array, error: float) -> Array:
        """How far an ``error`` in the offset can move each coefficient.

        In a mean square the error multiplies the mean, which is at most the root of the mean square.
        """
        if self.quantity.squared:
            return np.asarray(2 * error * np.sqrt(np.abs(values).sum() + np.abs(values) ** 2))
        return error * np.eye(1, len(values)).ravel()


def _times(a: Array, b: Array) -> Array:
    """The product of two series with their sizes. To first order, only one factor of a term is in doubt at a time."""
    sizes = np.convolve(a[1], np.abs(b[0])) + np.convolve(np.abs(a[0]), b[1])
    return np.array([np.convolve(a[0], b[0]), sizes])[:, : a.shape[1]]


def _cumulant(factors: Product, moments: dict[Product, Array]) -> Array:
    """The joint cumulant of the factors, from their moments.

    It is the joint moment less, for each proper subset that holds the first factor, the subset's cumulant times the
    moment of the other factors.
    """
    total = moments[factors].copy()
    for own, others in _splits(factors):
        part = _times(_cumulant(own, moments), moments[others])
        total += [-part[0], part[1]]
    return total


def _splits(factors: Product) -> Iterator[tuple[Product, Product]]:
    for kept in itertools.product((True, False), repeat=len(factors) - 1):
        if not all(kept):
            own = (True, *kept)
            yield tuple(itertools.compress(factors, own)), tuple(f for f, k in zip(factors, own, strict=True) if not k)
