"""The sample size from which a formula's series is of use, read from the formula itself.

A series in 1/n knows a formula only by its Taylor polynomial at the limit. It describes the mean once the fit scatters
so little that the formula is close to a polynomial over that scatter. A steep formula, one that oscillates and one with
a kink near the limit all get there late, and until then their values may well follow another series. So the formula is
evaluated along lines through the limit, and compared with its best polynomial of degree 8 under a normal weight. What
is left must be small beside the formula's variation, and beside what degree 4 leaves, which shows a small steep part
added to a tame one. That admits a kink at 5 to 8 standard deviations, or terms that fall by a factor of about
four. The normal law only stands in for the fit's, so this is a heuristic, and the ladders make tests of their own.
"""

import itertools
import math
from collections.abc import Callable
from functools import cache

import numpy as np

from numeric.arrays import Array

Profile = Callable[[float, Array], Array]
"""``profile(n, z)`` has a row for each line: the formula at z standard deviations from the limit, in samples of n."""

_LARGEST = 1e9
_DEGREE = 8
_MOST_UNEXPLAINED = 1e-4
_LOW_DEGREE, _MOST_OF_THE_REST, _NEGLIGIBLE = 4, 0.05, 1e-9
_ROUNDING = 1e-11
# Tenth differences magnify white noise about 290 times, in the median. This leaves a margin of five.
_NOISE_GAIN = 58
_MOST_PAIRED = 6
_Z = np.linspace(-6.5, 6.5, 104)


def onset(profile: Profile, least: float, size: float = 0.0) -> float:
    """The size, not below ``least``, above which the profile is always nearly a polynomial. It may be infinite.

    ``size`` is that of the terms in the formula, if they cancel: departures within their rounding do not count.
    """
    reached, n = math.inf, _LARGEST
    while reached > least and _is_polynomial(profile, n, size):
        reached, n = n, max(n / 4, least)
    if least < reached < math.inf:
        for _ in range(2):
            middle = math.sqrt(n * reached)
            n, reached = (n, middle) if _is_polynomial(profile, middle, size) else (middle, reached)
    return max(reached, least)


def for_moment(reached: float, ordinary: float, degree: int) -> float:
    """The onset of a moment of this degree, from the formula's. That is ``ordinary`` if the formula is tame.

    The moment holds a power of the formula, and the kth power of a steep one varies up to k times as fast.
    """
    return reached * min(max(reached / ordinary / 2, 1), degree * degree)


def directions(count: int) -> Array:
    """Unit vectors, as columns: the axes and, in few dimensions, the diagonals between each two."""
    axes = np.eye(count)
    pairs = itertools.combinations(axes, 2) if count <= _MOST_PAIRED else ()
    return np.column_stack([*axes, *((a + sign * b) / math.sqrt(2) for a, b in pairs for sign in (1, -1))])


def around(function: Callable[[float, Array], Array], centre: Array, axes: Array) -> Profile:
    """The profile of ``function(n, columns)``, whose arguments have the covariance axes·axes'/n about ``centre``."""
    lines = axes @ directions(axes.shape[1])

    def profile(n: float, z: Array) -> Array:
        points = centre[:, None] + np.multiply.outer(lines, z / math.sqrt(n)).reshape(len(centre), -1)
        return np.broadcast_to(function(n, points), (1, points.shape[1])).reshape(-1, len(z))

    return profile


@cache
def _basis() -> tuple[Array, Array]:
    """The roots of the normal weights, and the polynomials that are orthonormal under them, times those roots."""
    roots = np.exp(-(_Z**2) / 4)
    roots /= np.linalg.norm(roots)
    return roots, np.linalg.qr(np.polynomial.hermite_e.hermevander(_Z, _DEGREE) * roots[:, None])[0]


def _is_polynomial(profile: Profile, n: float, size: float) -> bool:
    """A formula that is not defined far out is taken to stay there as it last was."""
    roots, basis = _basis()
    with np.errstate(all="ignore"):
        for row in profile(n, _Z):
            defined = np.isfinite(row)
            if np.linalg.norm(roots[~defined]) > _MOST_UNEXPLAINED:
                return False
            values = np.interp(_Z, _Z[defined], row[defined])
            parts = (values * roots) @ basis
            unexplained = np.linalg.norm(values * roots - basis @ parts)
            whole, varying, rest = (math.hypot(unexplained, *parts[k:]) for k in (0, 1, _LOW_DEGREE + 1))
            # Noise from cancellation shows in most of the high differences, and a kink only in a few.
            noise = _ROUNDING * (size + whole) + np.median(np.abs(np.diff(values, 10))) / _NOISE_GAIN
            allowed = min(_MOST_UNEXPLAINED * varying, _MOST_OF_THE_REST * rest + _NEGLIGIBLE * (size + whole))
            if not unexplained <= allowed + noise < math.inf:
                return False
    return True
