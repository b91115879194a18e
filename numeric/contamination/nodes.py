"""A few nodes that do the work of a fine grid.

A point enters a term of the series through a product of *marks*: the estimating equations at that point, and their
derivatives in the unknowns. Such products span a small space. Random members of it are written out on the grid, and
a QR decomposition with pivots picks the nodes whose values determine the rest.
"""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from numeric.arrays import Array, Indices

Marks = Sequence[Array]
"""For each number of derivatives, rows of comparable size with a column for each point of the grid."""

_FIRST_DRAWS = 24
_MOST_DRAWS = 400
_UNSEEN = 1e-18


@dataclass(frozen=True, eq=False)
class Selection:
    """The chosen nodes. On the whole grid, each product f of marks equals ``f[places] @ cardinals``."""

    places: Indices
    cardinals: Array


class Products:
    """The products of one mark from each of ``factors``, with at most ``derivatives`` derivatives in all.

    ``emphasis`` is what the products will be multiplied by before they are summed over the grid. On a grid of more than
    ``candidates`` points, the nodes are picked from about so many. These are taken at random, with a better chance
    where the emphasis and the marks are large, as in a design's outlying rows.
    """

    def __init__(
        self, factors: Sequence[Marks], derivatives: int, emphasis: Array, seed: int, candidates: int | None = None
    ) -> None:
        generator, draws = np.random.default_rng(seed), _FIRST_DRAWS
        grid = tried = np.arange(len(emphasis))
        if candidates and len(grid) > candidates:
            size = sum((rows**2).sum(0) for rows in factors[0])
            chances = 1 / len(grid) + sum(x / x.sum() for x in (emphasis, emphasis * size, emphasis * size**2))
            tried = np.flatnonzero(generator.random(len(grid)) < chances * candidates / 4)

        def products(places: Indices, source: np.random.Generator) -> Array:
            own = [[rows[:, places] for rows in marks] for marks in factors] if places is not grid else factors
            return np.asarray(_drawn(own, derivatives, draws, source) * emphasis[places])

        while True:
            again = copy.deepcopy(generator)
            rows = products(tried, generator)
            rows = rows[used := rows.any(1)]
            rows /= (norms := np.linalg.norm(rows, axis=1, keepdims=True) * math.sqrt(len(rows)))
            seen = np.flatnonzero(np.abs(rows).max(0) > _UNSEEN)
            self._triangle, order = scipy.linalg.qr(rows[:, seen], mode="r", pivoting=True, check_finite=False)
            # Until there are draws to spare, some of the space may not have been met.
            if self._count(1e-14) <= 0.8 * draws * (derivatives + 2) / 2 or 2 * draws > _MOST_DRAWS:
                break
            draws *= 2
        self._order, self._emphasis = tried[seen[order]], emphasis
        if tried is not grid:  # The same products on the whole grid, in the basis that the nodes give.
            nodes = seen[order[: self._count(1e-14)]]
            basis, triangle = np.linalg.qr(rows[:, nodes])
            others = np.setdiff1d(grid, tried[nodes])
            parts = np.array_split(others, 1 + len(others) // len(tried))
            columns = [(basis / norms).T @ products(part, copy.deepcopy(again))[used] for part in parts]
            self._triangle, self._order = np.hstack([triangle, *columns]), np.r_[tried[nodes], others]

    def _count(self, tolerance: float) -> int:
        sizes = np.abs(np.diagonal(self._triangle))
        return int((sizes > tolerance * sizes[0]).sum())

    def select(self, tolerance: float) -> Selection:
        """The fewest nodes that determine every product to this relative tolerance."""
        count, order = self._count(tolerance), self._order
        cardinals = np.zeros((count, len(self._emphasis)))
        cardinals[:, order] = scipy.linalg.solve_triangular(self._triangle[:count, :count], self._triangle[:count])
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
