"""Joint moments from joint cumulants.

A moment or a cumulant of several variables is known by its `Powers`: (2, 1) stands for x²y.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Powers = tuple[int, ...]


def multi_indices(count: int, highest: int) -> Iterator[Powers]:
    """The exponents of the monomials of degrees 1 to ``highest`` in ``count`` variables."""
    for degree in range(1, highest + 1):
        for chosen in itertools.combinations_with_replacement(range(count), degree):
            yield tuple(chosen.count(i) for i in range(count))


def splits(powers: Powers) -> Iterator[tuple[int, Powers, Powers]]:
    """The terms (weight, β, α - β) of m_α = Σ weight κ_β m_(α-β), in which β holds the first factor of α."""
    first = next(i for i, k in enumerate(powers) if k)
    least = [int(i == first) for i in range(len(powers))]
    for part in itertools.product(*(range(low, k + 1) for low, k in zip(least, powers, strict=True))):
        weight = math.prod(math.comb(k - low, b - low) for low, k, b in zip(least, powers, part, strict=True))
        yield weight, part, tuple(k - b for k, b in zip(powers, part, strict=True))


class Moments:
    """Joint moments from joint cumulants, in any arithmetic whose unit is ``one``.

    Examples
    --------
    The third moment of a Poisson variable whose cumulants are all 2:

    >>> Moments(lambda powers: 2, 1).moment((3,))
    22
    """

    def __init__(self, cumulant: Callable[[Powers], Any], one: Any) -> None:
        self._cumulant, self._one = cumulant, one
        self._cumulants: dict[Powers, Any] = {}
        self._moments: dict[Powers, Any] = {}

    def moment(self, powers: Powers) -> Any:
        if not any(powers):
            return self._one
        if powers not in self._moments:
            total = self._one * 0
            for weight, part, rest in splits(powers):
                if part not in self._cumulants:
                    self._cumulants[part] = self._one * self._cumulant(part)
                if self._cumulants[part] != 0:
                    total += self._cumulants[part] * self.moment(rest) * weight
            self._moments[powers] = total
        return self._moments[powers]


def central_radius(cumulants: Sequence[float]) -> float:
    """The k-th root of the k-th central moment, from the cumulants of orders 1 to k, for an even k."""
    moment = Moments(lambda powers: cumulants[powers[0] - 1] * (powers[0] > 1), 1.0).moment((len(cumulants),))
    return float(max(moment, 0) ** (1 / len(cumulants)))
