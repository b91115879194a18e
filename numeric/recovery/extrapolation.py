"""From exact values on a ladder of sample sizes to the coefficients of their series in 1/n. No model enters."""

import math
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.results import Estimate, Progress, Recovery, unrecovered
from numeric.setting import MAX_SIZE

_SAFETY = 3
_FAR = (12, 400)
_CLIMB = 8
_BLURRED = 1e4
_TOO_LATE = (
    "The series sets in beyond the largest sample size that quadrature takes; move the point away from a kink or a "
    "steep part of the formula, or to a larger delta."
)


def by_extrapolation(
    sizes: Sequence[int],
    exact: Callable[[int], Estimate],
    order: int,
    progress: Progress | None,
    largest: float = MAX_SIZE,
) -> Recovery:
    """The coefficients of 1, 1/n, ..., 1/n^order, from the ``exact`` values at these sizes or at a multiple of them.

    Values that have not reached their series may still agree among themselves, as those of cos(30 D) do on zero. So the
    coefficients count only if they foretell the values at two sizes far above the ladder, up to ``largest``. Otherwise
    the ladder is moved up. It also moves while truncation blurs the limit far more than the values' errors do.
    """
    done, best = 0, unrecovered("quadrature", order + 1, _TOO_LATE)
    while sizes and 2 * sizes[-1] <= largest:
        ladder: list[tuple[int, Estimate]] = []
        for n in sizes:
            ladder.append((n, exact(n)))
            if progress:
                progress(done + len(ladder), done + len(sizes))
        values, errors = [e.value for _, e in ladder], [e.error for _, e in ladder]
        found, resolutions = extrapolate(sizes, values, errors, max(order, 2) + 1)
        far = sorted({sizes[-1] * min(factor, int(largest / sizes[-1])) for factor in _FAR})
        if all(_foretells(found, resolutions, n, exact(n)) for n in far):
            best = Recovery(
                method="quadrature",
                values=found[: order + 1],
                resolutions=resolutions[: order + 1],
                ladder=tuple(ladder),
                reason=_TOO_LATE if math.isinf(resolutions[order]) else None,
            )
            if resolutions[0] <= _BLURRED * max(errors):
                break
        factor = min(_CLIMB, int(largest / (2 * sizes[-1])))
        done, sizes = done + len(sizes), [factor * n for n in sizes if factor > 1]
    return best


def _foretells(values: Sequence[float], resolutions: Sequence[float], n: int, exact: Estimate) -> bool:
    """Whether the series gives the value at n, within the resolutions and the size of its own last term."""
    known = [(c / n**k, r / n**k) for k, (c, r) in enumerate(zip(values, resolutions, strict=True)) if r < math.inf]
    allowed = _SAFETY * exact.error + sum(r for _, r in known) + sum(abs(c) for c, _ in known[1:][-1:])
    return abs(math.fsum(c for c, _ in known) - exact.value) <= allowed and bool(known)


def extrapolate(
    sizes: Sequence[int], values: Sequence[float], errors: Sequence[float], order: int
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The coefficients of 1, 1/n, ..., 1/n^order, and the resolution of each.

    Every run of consecutive sizes gives a polynomial in 1/n through its values. A coefficient's resolution in that run
    is the most that the ``errors`` can move it, plus three times its largest change when the run loses its smallest
    size, loses its largest, or gains a size at either end. The run with the finest resolution is kept, coefficient by
    coefficient. The second part is a heuristic: it needs sizes at which the series is of use, in a roughly geometric
    ladder. A ladder of fewer than k + 3 sizes says nothing of coefficient k: it is NaN, with infinite resolution.
    """
    if not len(set(sizes)) == len(sizes) == len(values) == len(errors) or min(sizes, default=1) <= 0:
        raise InputError("Extrapolation needs distinct positive sizes, with one value and one error for each.")
    if not np.isfinite([values, errors]).all():
        raise InputError("Extrapolation needs finite values and errors; leave out the sizes that have none.")
    rising = np.argsort(sizes)
    x, y = 1 / np.array(sizes, float)[rising], np.array(values, float)[rising]
    noise = np.abs(errors)[rising] + np.finfo(float).eps * abs(y)

    @cache
    def through(start: int, stop: int) -> tuple[Array, Array]:
        """The interpolating polynomial's coefficients, and the bound on their noise."""
        nodes = x[start:stop]
        others = [np.delete(nodes, k) for k in range(len(nodes))]
        lagrange = np.array([np.poly(o)[::-1] / np.prod(node - o) for node, o in zip(nodes, others, strict=True)])
        coefficients = (y[start:stop] - y[stop - 1]) @ lagrange
        coefficients[0] += y[stop - 1]
        rounding = 4 * len(nodes) * np.finfo(float).eps * abs(y[start:stop] - y[stop - 1])
        return coefficients, (noise[start:stop] + rounding) @ abs(lagrange)

    best = [(math.nan, math.inf)] * (order + 1)
    for start in range(len(x)):
        for stop in range(start + 3, len(x) + 1):
            runs = [(start + 1, stop), (start, stop - 1), (start - 1, stop), (start, stop + 1)]
            rivals = [through(low, high)[0] for low, high in runs if low >= 0 and high <= len(x)]
            coefficients, bounds = through(start, stop)
            for k in range(min(order + 1, stop - start - 2)):
                resolution = bounds[k] + _SAFETY * max(abs(rival[k] - coefficients[k]) for rival in rivals)
                if resolution < best[k][1]:
                    best[k] = float(coefficients[k]), float(resolution)
    return tuple(value for value, _ in best), tuple(resolution for _, resolution in best)
