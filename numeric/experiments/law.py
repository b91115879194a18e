"""A user's law of one observation, as atoms and their probabilities.

A density is mapped to the real line, centred at its mode and compressed by t = mode + width·sinh(z), so that poles at
the ends and heavy tails decay at least exponentially in z. Its atoms are a fine lattice in z. The mean of a smooth
statistic of n draws from the atoms is then the n-fold trapezoid rule for its mean under the density, whose error
falls exponentially with the number of atoms.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from numeric.arrays import Array, Indices
from numeric.errors import ConvergenceError
from numeric.strata import firsts, stratum_means

LogDensity = Callable[[Array], Array]

ATOMS = 2**16
NEGLIGIBLE = 1e-22

_MASS_TOLERANCE = 1e-6
_REACH = 120
_UNIT_STEPS = 2**14
_LARGEST_INTEGER = 1e15
_FEW_INTEGERS = 64


@dataclass(frozen=True, eq=False)
class Atoms:
    """A law on finitely many observations.

    Attributes
    ----------
    points
        A column for each atom: the variable, any covariates and, if the law ``has_indicator``, 1 for a censored atom.
    is_lattice
        Whether the atoms of each stratum, but for a censored one, stand for a density and are in increasing order.
    strata
        The stratum of each atom, as in `numeric.strata`.
    """

    points: Array
    probabilities: Array
    is_lattice: bool
    strata: Indices
    has_indicator: bool = False

    @property
    def period(self) -> int:
        """The number of strata."""
        return int(self.strata[-1]) + 1

    @property
    def indicator(self) -> Array:
        return self.points[-1] if self.has_indicator else np.zeros(len(self.probabilities))

    def part(self, kept: Any, factors: Any = 1.0) -> "Atoms":
        """Some of the atoms, with their probabilities times ``factors`` and each stratum's share restored."""
        p, strata = (self.probabilities * factors)[kept], self.strata[kept]
        totals = stratum_means(np.ones(len(p)), p, strata)[strata] if self.period > 1 else p.sum()
        return replace(self, points=self.points[:, kept], probabilities=p / totals, strata=strata)

    def every(self, count: float) -> tuple["Atoms", Indices]:
        """A lattice thinned to about ``count`` atoms in each stratum, and their places."""
        strides = np.maximum((np.bincount(self.strata) / count).astype(int), 1)[self.strata]
        steps, is_censored = np.arange(len(strides)) - firsts(self.strata)[self.strata], self.indicator > 0
        kept = np.flatnonzero(is_censored | (steps % strides == 0))
        return self.part(kept, np.where(is_censored, 1.0, strides) / strides[0]), kept


def law_of(
    log_density: LogDensity, lower: float, upper: float, *, discrete: bool, knots: Sequence[float] = ()
) -> Atoms:
    """The law with this log-density on (lower, upper), or this log-mass on the integers of [lower, upper].

    A density gets a lattice of its own between each two ``knots``, at which it or the equations may jump or bend.
    """
    ends = [lower, *sorted({knot for knot in knots if lower < knot < upper and not discrete}), upper]
    with np.errstate(all="ignore"):
        pieces = [(integers if discrete else lattice)(log_density, *own) for own in itertools.pairwise(ends)]
    points, masses = (np.concatenate(part).ravel() for part in zip(*pieces, strict=True))
    require_mass(masses.sum(), abs(masses.sum() - 1))
    return Atoms(points[None], masses, not discrete, np.zeros(len(points), dtype=np.intp)).part(masses > NEGLIGIBLE)


def require_mass(total: float, error: float) -> None:
    """Refuse a law whose atoms have a ``total`` mass that is too far from 1."""
    if not error <= _MASS_TOLERANCE:
        raise ConvergenceError(
            f"The mass of the density that double precision can reach at these parameters is {total:.7g}, not 1, "
            "so no samples can be drawn; choose less extreme values."
        )


def _finite(logs: Array) -> Array:
    return np.where(np.isfinite(logs), logs, -np.inf)


def _mode(height: LogDensity, per_decade: int = 100) -> Array:
    """The highest point on a grid that has every order of magnitude, refined between its neighbours.

    ``height`` gives a column for each of several laws, and so does each function of a ``log_density`` below.
    """
    magnitudes = np.geomspace(1e-30, 1e30, 60 * per_decade + 1)
    grid = np.concatenate([-magnitudes[::-1], [0.0], magnitudes])[:, None]
    for _ in range(10):
        best = np.argmax(height(grid), axis=0)
        below, above = np.take_along_axis(grid, np.clip([best - 1, best + 1], 0, len(grid) - 1), 0)
        grid = np.linspace(below, above, 65)
    return np.asarray(grid[32])


def from_line(t: Array, lower: Any, upper: Any) -> tuple[Array, Array]:
    """The point of the support that t stands for, and the logarithm of its derivative."""
    if np.isinf(lower).all() and np.isinf(upper).all():
        return t, np.zeros_like(t)
    if np.isinf(upper).all():
        return lower + np.exp(t), t
    if np.isinf(lower).all():
        return upper - np.exp(-t), -t
    length = upper - lower
    x = np.where(t < 0, lower + length * expit(t), upper - length * expit(-t))
    return x, np.log(length) + log_expit(t) + log_expit(-t)


def to_line(x: Array, lower: float, upper: float) -> Array:
    """The inverse of `from_line`."""
    if math.isinf(lower) and math.isinf(upper):
        return x
    return np.asarray((0 if math.isinf(lower) else np.log(x - lower)) - (0 if math.isinf(upper) else np.log(upper - x)))


def lattice(log_density: LogDensity, lower: Any, upper: Any, count: int = ATOMS) -> tuple[Array, Array]:
    """``count`` points between the ends, and their masses. Several laws at once take a rougher search."""

    def height(t: Array) -> Array:
        x, log_slope = from_line(t, lower, upper)
        return np.where((lower < x) & (x < upper), _finite(log_density(x) + log_slope), -np.inf)

    is_rough = np.size(lower) > 1
    mode = _mode(height, 4 if is_rough else 100)
    offsets = np.geomspace(1e-30, 1e30, 241 if is_rough else 601)[:, None]
    fallen = np.minimum(height(mode - offsets), height(mode + offsets)) < height(mode[None]) - 1
    width = offsets[np.argmax(fallen, axis=0), 0]

    def weigh(z: Array) -> tuple[Array, Array]:
        t = mode + width * np.sinh(z)
        return from_line(t, lower, upper)[0], np.exp(height(t)) * width * np.cosh(z)

    survey, gap = np.linspace(-_REACH, _REACH, 1024 if is_rough else ATOMS, retstep=True)
    seen = weigh(survey[:, None])[1] > NEGLIGIBLE * ATOMS / 100
    first, last = survey[np.argmax(seen, axis=0)], survey[::-1][np.argmax(seen[::-1], axis=0)]
    z, step = np.linspace(first - gap * is_rough, last + gap * is_rough, count, retstep=True)
    points, densities = weigh(z)
    return points, densities * step


def _on_integers(log_mass: LogDensity, lower: Any, upper: Any) -> LogDensity:
    return lambda t: np.where((lower <= t) & (t <= upper), _finite(log_mass(np.rint(t))), -np.inf)


def integer_windows(log_mass: LogDensity, lower: Array, upper: Array, least: Array) -> tuple[Array, Array]:
    """For each law, the first and last integers between which lie all masses above ``least``."""
    if (upper - lower).max() <= _FEW_INTEGERS:
        return lower, upper
    height = _on_integers(log_mass, np.maximum(lower, -_LARGEST_INTEGER), np.minimum(upper, _LARGEST_INTEGER))
    start = np.clip(0.0, lower, upper)
    centre = start + np.rint(_mode(lambda t: height(start + t), 4))
    offsets = np.unique(np.rint(np.geomspace(0.1, _LARGEST_INTEGER, 200)))

    def reach(side: int) -> Array:
        seen = height(centre + side * offsets[:-1, None]) > np.log(least)
        return np.asarray(centre + side * (seen * offsets[1:, None]).max(0))

    return np.maximum(reach(-1), lower), np.minimum(reach(1), upper)


def integers(log_mass: LogDensity, lower: float, upper: float) -> tuple[Array, Array]:
    """The atoms of a law on the integers, and their masses.

    Every integer near the mode is an atom. Thousands of steps away, an atom also carries its nearest neighbours' mass.
    """
    lower, upper = max(lower, -_LARGEST_INTEGER), min(upper, _LARGEST_INTEGER)
    centre = _mode(_on_integers(log_mass, lower, upper)).item()
    steps = np.arange(_UNIT_STEPS * math.asinh(2 * _LARGEST_INTEGER / _UNIT_STEPS))
    offsets = np.rint(_UNIT_STEPS * np.sinh(steps / _UNIT_STEPS))
    points = np.unique(np.clip(round(centre) + np.concatenate([-offsets, offsets]), lower, upper))
    widths = np.gradient(np.concatenate([[lower - 1], points, [upper + 1]]))[1:-1]
    return points, np.exp(_finite(log_mass(points))) * widths
