"""Rules and laws in mpmath, at the caller's working precision. ``depth`` is as in ``laws``."""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from numeric.precision import mp

_MAX_PANELS = 1500


def adaptive(function: Callable[[Any], Any], edges: Sequence[Any], tolerance: Any) -> tuple[Any, Any]:
    """An integral and its error, by Clenshaw-Curtis panels halved where rough, to an absolute tolerance."""
    degree = 2 * (mp.dps // 2) + 16
    cosines = [mp.cospi(mp.mpf(k) / degree) for k in range(2 * degree)]

    def coefficient(k: int) -> list[Any]:
        halved = [1 + (j in (0, degree)) for j in range(degree + 1)]
        return [2 * cosines[j * k % (2 * degree)] / (degree * halved[j] * halved[k]) for j in range(degree + 1)]

    even = range(0, degree + 1, 2)
    moments = [1 / mp.mpf(1 - k * k) for k in even]
    weights = [mp.fdot(moments, column) for column in zip(*map(coefficient, even), strict=True)]
    last = [coefficient(degree - k) for k in range(4)]

    def panel(low: Any, high: Any) -> tuple[Any, Any, Any, Any]:
        values = [function(low + (high - low) * (1 + x) / 2) for x in cosines[: degree + 1]]
        error = 3 * (high - low) * max(abs(mp.fdot(row, values)) for row in last)
        return -error, low, high, (high - low) * mp.fdot(weights, values)

    panels = sorted(panel(low, high) for low, high in pairwise(edges))
    while (error := -mp.fsum(entry[0] for entry in panels)) > tolerance and len(panels) < _MAX_PANELS:
        _, low, high, _ = heapq.heappop(panels)
        heapq.heappush(panels, panel(low, (low + high) / 2))
        heapq.heappush(panels, panel((low + high) / 2, high))
    return mp.fsum(entry[3] for entry in panels), error


def _stride(variance: float, depth: float) -> int:
    """The step at which a bell on the whole numbers can be sampled without changing its sum."""
    return 1 if variance < 2 * depth else int(2 ** int(math.log2(3.4 * math.sqrt(variance / depth))))


def noncentral_density(a: Any, b: Any, rate: Any, depth: float) -> Callable[[Any], Any]:
    """``laws.noncentral_density`` as a function of y. The Poisson sum runs outwards from its largest term."""

    @cache
    def coefficient(j: int) -> Any:
        return mp.exp(mp.loggamma(a + b + j) - mp.loggamma(a + j) - mp.loggamma(j + 1) - mp.loggamma(b) - rate)

    small = mp.exp(-depth)

    def density(y: Any) -> Any:
        t = 1 / (1 + mp.exp(-y))
        x = rate * t
        mode = float(x - a + mp.sqrt((x - a) ** 2 + 4 * x * (a + b))) / 2
        step = _stride(mode / 2, depth)
        middle = step * int(mode / step)
        total = coefficient(middle)
        for direction in (step, -step) if middle else (step,):
            j, power, ratio, floor = middle + direction, 1, x**direction, total * small
            while j >= 0 and (term := coefficient(j) * (power := power * ratio)) > floor:
                total, j = total + term, j + direction
        return total * step * x**middle * t**a * (1 + mp.exp(y)) ** -b

    return density


def sphere_cdf(r: Any, dimension: int, depth: float) -> Any:
    """P(a coordinate of a uniform unit vector < r), by whichever series for the incomplete beta function is quick."""
    b = mp.mpf(dimension - 1) / 2
    if abs(r) >= 1 or -b * mp.log1p(-r * r) > depth:
        return mp.mpf(r > 0)
    front = abs(r) * (1 - r * r) ** b / mp.beta(0.5, b)
    if r * r < 0.5:
        tail = 0.5 - front * mp.hyp2f1(b + 0.5, 1, 1.5, r * r, maxterms=10**5)
    else:
        tail = front / (2 * b) * mp.hyp2f1(b + 0.5, 1, b + 1, 1 - r * r)
    return 1 - tail if r > 0 else tail


def class_size_rule(n: int, prior: Any, count: int, depth: float) -> list[tuple[Any, Any]]:
    """The Gauss rule for the binomial law of n1 given two points a class; the law itself if that is nearly as short."""
    centre, variance = int(n * prior), float(n * prior * (1 - prior))
    reach = int(depth + math.sqrt(2 * depth * variance))
    sizes = range(max(2, centre - reach), min(n - 2, centre + reach) + 1, _stride(variance / 4, depth))
    masses = [mp.binomial(n, k) * prior**k * (1 - prior) ** (n - k) for k in sizes]
    total = mp.fsum(masses)
    if 3 * count >= len(sizes):
        return [(mp.mpf(k), mass / total) for k, mass in zip(sizes, masses, strict=True)]
    jacobi = mp.zeros(count + 1)
    vector, previous, norm = [mp.sqrt(mass / total) for mass in masses], masses, 0
    for k in range(count):
        jacobi[k, k] = mean = mp.fdot(sizes, [v * v for v in vector])
        following = [(x - mean) * v - norm * u for x, v, u in zip(sizes, vector, previous, strict=True)]
        jacobi[k, k + 1] = jacobi[k + 1, k] = norm = mp.norm(following)
        previous, vector = vector, [v / norm for v in following]
    nodes, vectors = mp.eigsy(jacobi[:count, :count])
    return [(nodes[k], vectors[0, k] ** 2) for k in range(count)]
