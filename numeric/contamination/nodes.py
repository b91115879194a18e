"""A few nodes that do the work of a fine grid.

A point enters a term of the series through a product of *marks*: the estimating equations at that point, and their
derivatives in the unknowns. Such products span a small space. Random members of it are written out on the grid, and
a QR decomposition with pivots picks the nodes whose values determine the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from numeric.arrays import Array, Indices

Marks = Sequence[Array]
"""For each number of derivatives, rows of comparable size with a column for each point of the grid."""

_FIRST_DRAWS = 24
_MOST_DRAWS = 400
_UNSEEN = 1e-18


@dataclass(frozen=True, eq=False)
class Selection:
    """On the grid, each product f of marks is ``f[places] @ cardinals``."""

    places: Indices
    cardinals: Array


class Products:
    """The products of one mark from each of ``factors``, with at most ``derivatives`` derivatives in all.

    ``emphasis`` is what the products will be multiplied by before they are summed over the grid.
    """

    def __init__(self, factors: Sequence[Marks], derivatives: int, emphasis: Array, seed: int) -> None:
        generator, draws = np.random.default_rng(seed), _FIRST_DRAWS
        while True:
            rows = _drawn(factors, derivatives, draws, generator) * emphasis
            rows = rows[rows.any(1)]
            rows /= np.linalg.norm(rows, axis=1, keepdims=True) * math.sqrt(len(rows))
            seen = np.flatnonzero(np.abs(rows).max(0) > _UNSEEN)
            self._triangle, order = linalg.qr(rows[:, seen], mode="r", pivoting=True, check_finite=False)
            # Until there are draws to spare, some of the space may not have been met.
            if self._count(1e-14) <= 0.8 * draws * (derivatives + 2) / 2 or 2 * draws > _MOST_DRAWS:
                break
            draws *= 2
        self._order, self._emphasis = seen[order], emphasis

    def _count(self, tolerance: float) -> int:
        sizes = np.abs(np.diagonal(self._triangle))
        return int((sizes > tolerance * sizes[0]).sum())

    def select(self, tolerance: float) -> Selection:
        count, order = self._count(tolerance), self._order
        cardinals = np.zeros((count, len(self._emphasis)))
        cardinals[:, order] = linalg.solve_triangular(self._triangle[:count, :count], self._triangle[:count])
        cardinals[:, order] *= self._emphasis[order[:count], None] / self._emphasis[order]
        return Selection(order[:count], cardinals)


def _drawn(factors: Sequence[Marks], derivatives: int, draws: int, generator: np.random.Generator) -> Array:
    """Products of random combinations of marks: ``draws`` of them for each total number of derivatives.

    The shorter products on the way are kept too, since in a heavy tail the longer ones would dwarf them.
    """
    totals, rows = {0: np.ones((draws, 1))}, list[Array]()
    for marks in factors:
        rows += [total[: draws // 2] for total in totals.values() if total.shape[1] > 1]
        drawn = [generator.standard_normal((draws, len(own))) @ own for own in marks[: derivatives + 1]]
        before, totals = totals, {}
        for i, product in before.items():
            for j, mark in enumerate(drawn[: derivatives + 1 - i]):
                totals[i + j] = totals.get(i + j, 0) + product * mark
    return np.vstack([*rows, *totals.values()])
