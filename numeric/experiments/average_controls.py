"""Control variates from sample averages, whose means follow from the moments of one observation."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array, Indices
from numeric.strata import levelled, stratum_means

_DEGREE = 4
_MOST_CONTROLS = 110
_DEPENDENT = 1e-5
_HEAVY = 300.0


def orthonormal(
    groups: Sequence[Array], probabilities: Array, strata: Indices | None = None
) -> tuple[Array, tuple[int, ...]]:
    """Uncorrelated rows of mean 0 and variance 1 that span the groups' rows in turn, and the group of each.

    With ``strata``, a row's mean is 0 in each of them.
    """
    basis, levels = np.ones((1, len(probabilities))), []
    for level, group in enumerate(groups):
        for row in group:
            size = math.sqrt(probabilities @ row**2)
            rest = levelled(row, probabilities, strata) if strata is not None and strata[-1] else row
            rest = rest - basis @ (probabilities * rest) @ basis
            rest -= basis @ (probabilities * rest) @ basis
            norm = math.sqrt(probabilities @ rest**2)
            if norm > _DEPENDENT * size:
                basis = np.vstack([basis, rest / norm])
                levels.append(level)
    return basis[1:], tuple(levels)


@dataclass(frozen=True)
class AverageControls:
    """Monomials in Z = √n·(sample mean of the basis), each less its mean."""

    n: int
    monomials: tuple[tuple[int, ...], ...]
    means: tuple[float, ...]

    def __call__(self, averages: Array) -> list[Array]:
        """The controls, from one row of sample means for each row of the basis."""
        z = np.ascontiguousarray(averages) * math.sqrt(self.n)
        return [z[list(term)].prod(0) - mean for term, mean in zip(self.monomials, self.means, strict=True)]


def average_controls(
    basis: Array, levels: Sequence[int], probabilities: Array, n: int, strata: Indices | None = None
) -> AverageControls:
    """The monomials of degree up to four that a root of estimating equations can hold, lowest degree first.

    A row of level j is a j-th derivative of the equations. It enters the root multiplied by j more factors, so a
    monomial's levels sum to less than its degree. With m the same monomial's mean for one observation, the mean is
    m/n^(degree/2 - 1), plus 1 - 1/n for each way of splitting four factors into equal pairs. A row is not raised to a
    degree at which rare observations would carry the control's variance.

    With ``strata``, what is divided by n for each split into pairs is the mean, over the strata, of the product of the
    two pairs' covariances there.
    """
    degrees = range(1, _DEGREE + 1)
    squares = basis**2
    light = {d: squares**d @ probabilities <= _HEAVY * float(n) ** (d - 1) for d in degrees}
    monomials = [
        term
        for degree in degrees
        for term in itertools.combinations_with_replacement(np.flatnonzero(light[degree]).tolist(), degree)
        if sum(levels[i] for i in term) < min(degree, 3)
    ]
    monomials.sort(key=lambda term: (len(term), sum(levels[i] for i in term)))
    del monomials[_MOST_CONTROLS:]

    @functools.cache
    def covariance(a: int, b: int) -> Array:
        assert strata is not None
        return stratum_means(basis[a] * basis[b], probabilities, strata)

    def mean(term: tuple[int, ...]) -> float:
        single = float(probabilities @ basis[list(term)].prod(0)) * math.sqrt(n) ** (2 - len(term))
        if len(term) < 4:
            return single
        a, b, c, d = term
        pairs = sum([a == b and c == d, a == c and b == d, a == d and b == c])
        if strata is None or not strata[-1]:
            return single + (1 - 1 / n) * pairs
        within = covariance(a, b) * covariance(c, d) + covariance(a, c) * covariance(b, d)
        return single + pairs - float((within + covariance(a, d) * covariance(b, c)).mean()) / n

    return AverageControls(n, tuple(monomials), tuple(map(mean, monomials)))
