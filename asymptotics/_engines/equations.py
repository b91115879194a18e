"""Estimating equations E ψ(x; θ) = 0, and their derivatives at the truth in the form that `Cumulants` needs.

An index is a scalar unknown (0, 1, ...), or a direction of the *transverse* unknown (-1, -2, ...): a vector, zero at
the truth, that enters only through its inner product with independent standard normal coordinates of the point, and
whose equation is those coordinates times a scalar function. Upper indices from `TARGET` on are the statistics.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.graph import Graph, Value
from asymptotics._algebra.named import Named
from asymptotics._engines.sample_space import PointFunction, SampleSpace, Stratum
from numeric.errors import NoExpansionError

TARGET = 10**6


@dataclass(frozen=True)
class Unknown:
    """An unknown's name, its equation, and how a function is differentiated in it."""

    name: str
    equation: Ratio
    derivative: Callable[[Ratio], Ratio]


@dataclass(frozen=True, kw_only=True)
class Equations:
    """A system whose solution on the sample is the estimate.

    ``at_truth`` puts the true values into a function. ``transverse`` has ``dimension`` directions. ``drift`` is the
    place of an unknown that stands for 1/n itself: its equation is minus that unknown, and its true value is zero.
    ``ridge`` times the transverse unknown is subtracted from that unknown's equation.
    """

    field: Field
    unknowns: Sequence[Unknown]
    at_truth: Callable[[Ratio], Ratio]
    strata: list[Stratum]
    transverse: Unknown | None = None
    dimension: Ratio | None = None
    drift: int | None = None
    ridge: int = 0


class Statistic(NamedTuple):
    """The sample mean of ``sampled`` plus the population mean of ``fixed``, at the estimate."""

    sampled: Ratio
    fixed: Ratio


class Jets:
    """The derivatives at the truth of the equations and of the statistics, in a normal form. Each function is a *row*.

    The equations are multiplied by minus their inverse Jacobian, so that their own Jacobian is -I. A statistic has the
    multiple of the equations added that makes its gradient vanish. In each method, ``lower`` lists the unknowns that
    the row is differentiated in.
    """

    def __init__(self, graph: Graph, equations: Equations, statistics: Sequence[Statistic]) -> None:
        self.space = SampleSpace(graph, equations.strata)
        self._equations = equations
        self._statistics = dict(enumerate(statistics, TARGET))
        self._derivative: Any = functools.cache(self._differentiated)
        self._jet: Any = functools.cache(lambda *key: equations.at_truth(self._derivative(*key)))
        self._mean: Any = functools.cache(self._raw_mean)
        self._centred: Any = functools.cache(self._raw_centred)
        self.raw: Any = functools.cache(self._raw)
        scalars = range(len(equations.unknowns))
        names = [unknown.name for unknown in equations.unknowns]
        matrix = [[-self._mean(r, (s,)) for s in scalars] for r in scalars]
        inverse = inverted(matrix, names)
        self._weights = {r: {s: graph.leaf(inverse[r][s], "b") for s in scalars} for r in scalars}
        for row in self._statistics:
            self._weights[row] = self._solved(matrix, row) | {row: graph.constant(1)}
        self._across = graph.constant(0)
        if equations.transverse:
            self._across = graph.leaf(1 / (equations.ridge - self._mean(-1, (-1,))), "b")

    def _solved(self, matrix: list[list[Ratio]], row: int) -> dict[int, Value]:
        """Solve w·``matrix`` = g for the weights w, where g is the gradient of the statistic in ``row``.

        A column with no integrals, and a number on the diagonal, gives its weight in terms of the others. Only those
        others take the inverse, and a formula may name them.
        """
        graph, scalars = self.space.graph, range(len(matrix))
        slopes = [graph.leaf(self._mean(row, (r,))) for r in scalars]
        following: list[int] = []
        for s in reversed(scalars):
            is_plain = not any(isinstance(atom, Named) for entries in matrix for atom in entries[s].atoms)
            if is_plain and matrix[s][s].number and not any(matrix[s][earlier] for earlier in following):
                following.append(s)
        weights = {
            s: graph.sum(slopes[r] * self._weights[r][s] for r in scalars).sealed()
            for s in scalars
            if s not in following
        }
        graph.weights.update(i for weight in weights.values() for factors in weight.terms for i in factors)
        for s in following:
            others = graph.sum(weight * graph.leaf(-matrix[r][s]) for r, weight in weights.items())
            weights[s] = ((slopes[s] + others) * graph.leaf(1 / matrix[s][s])).sealed()
        return dict(sorted(weights.items()))

    def limit(self, place: int) -> Ratio:
        """Return what the statistic at this place tends to."""
        value: Ratio = self._mean(TARGET + place, ())
        return value

    def shift(self, row: int) -> Value:
        """The coefficient of 1/n in a row, which comes from the equation of the drift."""
        drift = self._equations.drift
        return (drift is not None and self.weights(row).get(drift)) or self.space.graph.constant(0)

    def weights(self, row: int) -> dict[int, Value]:
        """The multiples of the raw equations that make up a row."""
        return {row: self._across} if row < 0 else {s: weight for s, weight in self._weights[row].items() if weight}

    def mean(self, row: int, lower: tuple[int, ...]) -> Value:
        """The population mean of a derivative of a row."""
        graph = self.space.graph
        return graph.sum(c * graph.leaf(self._mean(s, lower)) for s, c in self.weights(row).items()).sealed()

    def noise(self, row: int, lower: tuple[int, ...]) -> PointFunction:
        """Return a derivative of a row at one point, less its mean."""
        return self.space.combined([(c, self._centred(s, lower)) for s, c in self.weights(row).items()])

    def whole(self, row: int, lower: tuple[int, ...]) -> PointFunction:
        """Return a derivative of a row at one point, with its mean left in."""
        return self.space.combined([(c, self.raw(s, lower)) for s, c in self.weights(row).items()])

    def _raw(self, row: int, lower: tuple[int, ...]) -> PointFunction:
        """Return a derivative at one point of an equation or a statistic as it was given, before the normal form."""
        return self.space.function(*self._located(row, lower))

    def _unknown(self, index: int) -> Unknown:
        unknown = self._equations.transverse if index < 0 else self._equations.unknowns[index]
        assert unknown is not None
        return unknown

    def _differentiated(self, row: int, part: int, lower: tuple[int, ...]) -> Ratio:
        if not lower:
            return self._statistics[row][part] if row >= TARGET else self._unknown(row).equation
        previous: Ratio = self._derivative(row, part, lower[:-1])
        return self._unknown(lower[-1]).derivative(previous) if previous else previous

    def _located(self, row: int, lower: tuple[int, ...], part: int = 0) -> tuple[Ratio, tuple[int, ...]]:
        """Split a derivative into a scalar function and the transverse coordinates that multiply it.

        For a statistic, ``part`` is 0 for its sampled part and 1 for its fixed part.
        """
        jet = self._jet(max(row, -1), part, tuple(sorted(max(index, -1) for index in lower)))
        return jet, tuple(sorted(index for index in (row, *lower) if index < 0))

    def _raw_mean(self, row: int, lower: tuple[int, ...]) -> Ratio:
        if not is_even((row, *lower)):
            return self._equations.field(0)
        jet, across = self._located(row, lower)
        return self.space.mean(jet + self._located(row, lower, 1)[0] if row >= TARGET else jet, across)

    def _raw_centred(self, row: int, lower: tuple[int, ...]) -> PointFunction:
        return self.space.centred(*self._located(row, lower))


def is_even(indices: Sequence[int]) -> bool:
    """Whether each transverse direction occurs an even number of times. Otherwise a mean is zero."""
    return all(indices.count(index) % 2 == 0 for index in indices if index < 0)


class SingularError(NoExpansionError):
    """The equations do not determine the named unknowns."""

    @classmethod
    def of(cls, names: Sequence[str], where: str = "") -> "SingularError":
        return cls(
            f"The information is singular{where}: the data do not identify {' and '.join(names)}"
            f"{' separately' * (len(names) > 1)}; fix a parameter or merge them."
        )


def inverted(matrix: list[list[Ratio]], names: Sequence[str]) -> list[list[Ratio]]:
    """Invert a matrix by Gauss-Jordan elimination, with the shortest pivot in each column.

    If it is singular, the error gives the ``names`` of the columns that depend on one another.
    """
    if not matrix:
        return []
    field, size = matrix[0][0].field, len(matrix)
    rows = [[*map(field.reduced, row), *(field(int(i == j)) for j in range(size))] for i, row in enumerate(matrix)]
    for column in range(size):
        pivots = [i for i in range(column, size) if rows[i][column]]
        if not pivots:
            raise SingularError.of([names[i] for i in range(column + 1) if i == column or rows[i][column]])
        best = min(pivots, key=lambda i: len(rows[i][column]))
        rows[column], rows[best] = rows[best], rows[column]
        pivot = rows[column] = [entry / rows[column][column] for entry in rows[column]]
        for i, row in enumerate(rows):
            if i != column and row[column]:
                rows[i] = [field.reduced(entry - row[column] * top) for entry, top in zip(row, pivot, strict=True)]
    return [row[size:] for row in rows]
