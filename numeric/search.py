"""Searches along noisily known curves: the smallest sample size that brings one to zero, and the top of another."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.results import Estimate

Curve = Callable[[int], Estimate]


@dataclass(frozen=True)
class Crossing:
    """The ``size`` at which a curve reaches zero. Given the curve's errors, it may lie from ``low`` to ``high``."""

    size: int
    low: int
    high: int


def spread(found: Estimate) -> float:
    """How far from its value the truth may be."""
    return found.error * (2 if found.error_kind == "standard error" else 1)


def first_crossing(
    curve: Curve, *, floor: float, guess: float, least: int, most: int, tooth: Callable[[int], int] = int
) -> Crossing | None:
    """The first size from ``least`` to ``most`` at which the curve is not positive, or None. Cache a slow curve.

    The curve falls to the negative ``floor`` about as 1/n, but it may do so in teeth, as where only every hundredth
    point goes to the rarer class. ``tooth`` numbers them, rising with the size. Each tooth is taken to be lowest at
    one of its ends, and lower there than the one before. So a crossing is the first if the ends behind it are positive.
    """
    sizes = range(most + 1)

    def start(size: int) -> int:
        return bisect_left(sizes, tooth(size), least, key=tooth)

    top = most + 1
    while True:
        size, doubt = _crossing(curve, floor, guess, least, top)
        if size > most:
            return None
        low, high = max(round(size - doubt), least), round(size + doubt)
        if abs(curve(size).value) < spread(curve(size)):
            # Within a tooth the curve may be flat, so the error leaves all of it open.
            low, high = start(low), max(high, bisect_right(sizes, tooth(high), key=tooth) - 1)
        behind = sorted(x for x in {start(size), start(size) - 1, start(start(size) - 1)} if least <= x < low)
        earlier = next((x for x in behind if curve(x).value <= -spread(curve(x))), None)
        if earlier is None:
            return Crossing(size, low, high)
        guess = top = earlier


def _crossing(curve: Curve, floor: float, place: float, least: int, above: int) -> tuple[int, float]:
    """A size up to ``above`` at which the curve comes down to zero, and the doubt in it that the error leaves.

    The fall as 1/n gives the next trial, or one as 1/(n + a) where the last two trials tell a. After six trials every
    other one bisects. The search also ends where the curve is within its own error of zero.
    """
    below, trials, doubt = least - 1, 0, 0.0
    last, last_height = 0, math.inf
    while above - below > 1:
        trial = min(max(round(place), below + 1), above - 1)
        found = curve(trial)
        height = max(found.value - floor, -floor / 16)
        place, doubt = trial * height / -floor, trial * spread(found) / -floor
        if abs(found.value) < spread(found) and doubt > 0.5:
            return _settled(curve, trial, min(max(math.ceil(place), below + 1), above), above), doubt
        below, above = (trial, above) if found.value > 0 else (below, trial)
        if (last_height - height) * math.copysign(1, trial - last) > 8 * spread(found) + 1e-12 * height:
            place = trial + (trial - last) * (1 / -floor - 1 / height) / (1 / height - 1 / last_height)
        trials, last, last_height = trials + 1, trial, height
        if trials > 6 and trials % 2:
            place = math.sqrt(max(below, 1) * min(above, 16 * max(below, 1)))
    return above, doubt


def _settled(curve: Curve, trial: int, extrapolated: int, above: int) -> int:
    """The extrapolated size, unless it lies over the edge of a tooth and plainly falls short."""
    is_short = extrapolated < above and curve(extrapolated).value > spread(curve(extrapolated))
    return trial if is_short else extrapolated


def highest(curve: Callable[[float], float], low: float, high: float) -> float:
    """Where a curve is highest from ``low`` to ``high``: the best of nine places, and then of three closer pairs.

    A heuristic, which misses a peak that is narrower than an eighth of the range. It needs no smoothness.

    >>> highest(lambda x: -abs(x - 2.3), 0, 8)
    2.25
    """
    heights = {float(x): curve(float(x)) for x in np.linspace(low, high, 9)}
    for parts in (16, 32, 64):
        best, step = max(heights, key=heights.__getitem__), (high - low) / parts
        heights |= {x: curve(x) for x in (best - step, best + step) if low < x < high}
    return max(heights, key=heights.__getitem__)
