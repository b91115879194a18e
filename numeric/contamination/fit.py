"""The root of estimating equations, in Taylor numbers."""

from collections.abc import Callable, Sequence

import numpy as np

from numeric.arrays import Array
from numeric.contamination.taylor import Ring, Taylor, exponents, full_ring, unit

System = Callable[[Ring, Sequence[Taylor]], Sequence[Taylor]]
"""``system(ring, moves)`` gives the means of the equations when the unknowns have moved so far from their limits."""


def inverse_jacobian(system: System, count: int) -> Array:
    """The inverse Jacobian of a system of ``count`` equations at its limit, with no point added."""
    ring = full_ring(count, 1)
    rows = system(ring, [Taylor.variable(ring, place + 1) for place in range(count)])
    return np.linalg.inv([[row.terms.get(unit(place + 1), 0.0) for place in range(count)] for row in rows])


def root(system: System, inverse: Array, ring: Ring) -> list[Taylor]:
    """How far the unknowns move. With the Jacobian held at the limits, each of Newton's steps gains one degree."""
    moves, levels = [Taylor(ring, {}) for _ in inverse], {key: sum(exponents(key)) for key in ring}
    for level in range(1, max(levels.values()) + 1):
        kept = frozenset(key for key in ring if levels[key] <= level)
        rows = system(kept, [move.within(kept) for move in moves])
        rows = [row.within(frozenset(key for key in kept if levels[key] == level)) for row in rows]
        for move, weights in zip(moves, inverse, strict=True):
            steps = [row * -weight for row, weight in zip(rows, weights, strict=True) if weight]
            move.terms |= sum(steps[1:], steps[0]).terms
    return moves
