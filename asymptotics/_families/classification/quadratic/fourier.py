"""The averages of `closed` for any two normal populations, each by one Fourier integral.

For the class's density f, the other's g, and the log-odds L, h(w) = ∫ exp(-s w)/s ds/(2πi) along Re s > 0, and

    E[R^a Q^b exp(-s w)] = exp(-s L) ∫ R^a Q^b f^(1-s) g^s dx,

which is a moment of a normal law with the precisions 1 - s + s/variance. On a vertical line the integrand may fall
only as a power of s, or not at all when p is small. Its singularities are real, so the line is bent into two rays,
on which its oscillation becomes exponential decay.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._families.classification.conventions import Conventions
from numeric.errors import ConvergenceError, UnsupportedError

_STEP = 1 / 128
_RADII = np.exp(np.arange(-36, 60, _STEP))
_BENDS = (0.4, -0.4, 0.0, 0.1, -0.1, 0.025, -0.025)
_TOLERANCE = 1e-13
_MOST_CANCELLATION = 1e3


class Fourier:
    """The averages over a point of one class, in the coordinates in which that class is N(0, I)."""

    def __init__(self, field: Field, conventions: Conventions, population: int) -> None:
        if not conventions.prior.is_Rational:
            raise UnsupportedError("For these populations the coefficients are found at one prior; give a number.")
        self.field, self.odds = field, float(conventions.log_odds)
        self.shift, self.variances = (np.array(x, dtype=float) for x in (conventions.shift, conventions.variances))
        if population == 2:
            self.odds, self.shift, self.variances = -self.odds, self.shift / self.variances**0.5, 1 / self.variances
        grid = np.linspace(0.02, 0.98, 49)
        self.start = grid[np.argmin(self._transform(grid)[0] / grid)]
        self._rays: dict[float, tuple[Any, ...]] = {}

    def _transform(self, s: Any) -> tuple[Any, ...]:
        """E exp(-s w), and the moments of orders 0 to 2 of R and of Q under that weight."""
        shift, variances, column = self.shift, self.variances, s[:, None]
        spread = 1 / (1 + column * (1 / variances - 1))
        centre = column * shift / variances * spread
        logs = np.log(spread) - column * np.log(variances) - (1 - column) * shift * centre
        found = [np.exp(logs.sum(axis=1) / 2 - s * self.odds)]
        for square, variance in ((centre**2, spread), ((centre - shift) ** 2 / variances, spread / variances)):
            mean = (square + variance).sum(axis=1)
            found.append((1, mean, mean**2 + (2 * variance * (variance + 2 * square)).sum(axis=1)))
        return tuple(found)

    def _terms(self, bend: float, a: int, b: int, k: int) -> Any:
        """The trapezoid rule's terms in the logarithm of the distance along the upper ray."""
        path = _RADII * 1j * np.exp(1j * bend)
        if bend not in self._rays:
            self._rays[bend] = self._transform(self.start + path)
        weight, own, other = self._rays[bend]
        return -weight * own[a] * other[b] * (-self.start - path) ** (k - 1) * path * _STEP / math.pi

    def average(self, counts: Sequence[int]) -> Ratio:
        """E[R^a Q^b h^(k)(w)] for the counts (a, b, k). To the first order, R and Q never meet in a product."""
        assert not (counts[0] and counts[1])
        for bend in _BENDS:
            with np.errstate(all="ignore"):
                terms = self._terms(bend, *counts)
                sizes = np.abs(terms)
                near = sizes[_RADII < 10].sum()
                # Once the terms have died out the path may go on vertically, where they stay negligible.
                ended = np.flatnonzero((_RADII > 1) & (sizes <= 1e-20 * near))
            if not ended.size or not np.isfinite(terms[: ended[0]]).all():
                continue
            terms, size = terms[: ended[0]].imag, sizes[: ended[0]].sum()
            value = terms.sum()
            if abs(value - 2 * terms[::2].sum()) <= _TOLERANCE * size and size <= _MOST_CANCELLATION * near:
                return self.field(sp.Rational(value) if abs(value) > _TOLERANCE * size else 0)
        raise ConvergenceError(
            "The integral over the Bayes boundary does not settle, as when that boundary has a corner; use simulate."
        )
