"""A user's law of one observation, as atoms and their probabilities.

A density is mapped to the real line, centred at its mode and compressed by t = mode + width·sinh(z), so that poles at
the ends and heavy tails decay at least exponentially in z. Its atoms are a fine lattice in z. The mean of a smooth
statistic of n draws from the atoms is then the n-fold trapezoid rule for its mean under the density, whose error
falls exponentially with the number of atoms.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from numeric.arrays import Array
from numeric.errors import ConvergenceError

LogDensity = Callable[[Array], Array]

_ATOMS = 2**16
_NEGLIGIBLE = 1e-22
_MASS_TOLERANCE = 1e-6
_REACH = 120
_UNIT_STEPS = 2**14
_LARGEST_INTEGER = 1e15


@dataclass(frozen=True, eq=False)
class Atoms:
    """Atoms in increasing order. ``is_lattice`` says that they stand for a density."""

    points: Array
    probabilities: Array
    is_lattice: bool


def law_of(
    log_density: LogDensity, lower: float, upper: float, *, discrete: bool, knots: Sequence[float] = ()
) -> Atoms:
    """The law with this log-density on (lower, upper), or this log-mass on the integers of [lower, upper].

    A density gets a lattice of its own between each two ``knots``, at which it or the equations may jump or bend.
    """
    ends = [lower, *sorted({knot for knot in knots if lower < knot < upper and not discrete}), upper]
    with np.errstate(all="ignore"):
        pieces = [(_integers if discrete else _lattice)(log_density, *own) for own in itertools.pairwise(ends)]
    points, masses = map(np.concatenate, zip(*pieces, strict=True))
    total = masses.sum()
    if not abs(total - 1) <= _MASS_TOLERANCE:
        raise ConvergenceError(
            f"The mass of the density that double precision can reach at these parameters is {total:.7g}, not 1, "
            "so no samples can be drawn; choose less extreme values."
        )
    kept = masses > _NEGLIGIBLE
    return Atoms(points[kept], masses[kept] / masses[kept].sum(), not discrete)


def _finite(logs: Array) -> Array:
    return np.where(np.isfinite(logs), logs, -np.inf)


def _mode(height: LogDensity) -> float:
    """The highest point on a grid that has every order of magnitude, refined between its neighbours."""
    magnitudes = np.geomspace(1e-30, 1e30, 6001)
    grid = np.concatenate([-magnitudes[::-1], [0.0], magnitudes])
    for _ in range(10):
        best = int(np.argmax(height(grid)))
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 65)
    return float(grid[32])


def from_line(t: Array, lower: float, upper: float) -> tuple[Array, Array]:
    """The point of the support that t stands for, and the logarithm of its derivative."""
    if math.isinf(lower) and math.isinf(upper):
        return t, np.zeros_like(t)
    if math.isinf(upper):
        return lower + np.exp(t), t
    if math.isinf(lower):
        return upper - np.exp(-t), -t
    length = upper - lower
    x = np.where(t < 0, lower + length * expit(t), upper - length * expit(-t))
    return x, math.log(length) + log_expit(t) + log_expit(-t)


def to_line(x: Array, lower: float, upper: float) -> Array:
    """The inverse of `from_line`."""
    if math.isinf(lower) and math.isinf(upper):
        return x
    return np.asarray((0 if math.isinf(lower) else np.log(x - lower)) - (0 if math.isinf(upper) else np.log(upper - x)))


def _lattice(log_density: LogDensity, lower: float, upper: float) -> tuple[Array, Array]:
    def height(t: Array) -> Array:
        x, log_slope = from_line(t, lower, upper)
        return np.where((lower < x) & (x < upper), _finite(log_density(x) + log_slope), -np.inf)

    mode = _mode(height)
    offsets = np.geomspace(1e-30, 1e30, 601)
    fallen = np.minimum(height(mode - offsets), height(mode + offsets)) < height(np.array([mode])) - 1
    width = offsets[np.argmax(fallen)]

    def weigh(z: Array) -> tuple[Array, Array]:
        t = mode + width * np.sinh(z)
        return from_line(t, lower, upper)[0], np.exp(height(t)) * width * np.cosh(z)

    survey = np.linspace(-_REACH, _REACH, _ATOMS)
    seen = weigh(survey)[1] > _NEGLIGIBLE * _ATOMS / 100
    first, last = survey[np.argmax(seen)], survey[::-1][np.argmax(seen[::-1])]
    z, step = np.linspace(first, last, _ATOMS, retstep=True)
    points, densities = weigh(z)
    return points, densities * step


def _integers(log_mass: LogDensity, lower: float, upper: float) -> tuple[Array, Array]:
    """Every integer near the mode. Thousands of steps away, an atom also carries its nearest neighbours' mass."""
    lower, upper = max(lower, -_LARGEST_INTEGER), min(upper, _LARGEST_INTEGER)
    centre = _mode(lambda t: np.where((lower <= t) & (t <= upper), _finite(log_mass(np.rint(t))), -np.inf))
    steps = np.arange(_UNIT_STEPS * math.asinh(2 * _LARGEST_INTEGER / _UNIT_STEPS))
    offsets = np.rint(_UNIT_STEPS * np.sinh(steps / _UNIT_STEPS))
    points = np.unique(np.clip(round(centre) + np.concatenate([-offsets, offsets]), lower, upper))
    widths = np.gradient(np.concatenate([[lower - 1], points, [upper + 1]]))[1:-1]
    return points, np.exp(_finite(log_mass(points))) * widths
