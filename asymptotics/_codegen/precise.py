"""The integrals and sums of `runtime`, at one point and in mpmath's working precision."""

import functools
import itertools
from typing import Any

import numpy as np

from asymptotics._codegen import runtime
from numeric.precision import mp


def _place(y: Any, a: Any, b: Any) -> tuple[Any, Any, Any]:
    """Map y on the line into (a, b), as `runtime.place` does: the nearer end, the offset from it, and dx/dy."""
    if mp.isinf(b - a):
        gap = mp.exp(y)
        return (b, -gap, gap) if mp.isinf(a) else (a, gap, gap)
    grow = mp.exp(-abs(y))
    gap = (b - a) * grow / (1 + grow)
    return (a, gap, gap / (1 + grow)) if y < 0 else (b, -gap, gap / (1 + grow))


def _column(integrand: Any, inputs: Any, anchor: Any, offset: Any, weight: Any) -> list[Any] | None:
    """The mass of a node and its kernels, or None at a pole."""
    try:
        height, *kernels = integrand(anchor, offset, *inputs)
    except (ZeroDivisionError, ValueError, OverflowError):
        return None
    return [mp.exp(max(height.real, -(2**40))) * weight, 1, *kernels] if height.real < 2**40 else None


def _height(integrand: Any, inputs: Any, anchor: Any, offset: Any) -> Any:
    try:
        return integrand(anchor, offset, *inputs)[0].real
    except (ZeroDivisionError, ValueError, OverflowError):
        return mp.ninf


def _peak(integrand: Any, inputs: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """Climb to the y at which the mass is densest, in ever shorter steps, and give the width there too."""

    def height(y: Any) -> Any:
        anchor, offset, slope = _place(y, a, b)
        value = _height(integrand, inputs, anchor, offset) + mp.log(slope)
        return value if mp.isfinite(value) else mp.ninf

    centre, step = mp.mpf(0), mp.mpf(2)
    top = height(centre)
    for _ in range(200):
        beside = [(height(y), y) for y in (centre - step, centre + step)]
        if max(beside)[0] > top:
            top, centre = max(beside)
        elif top - min(beside)[0] > 1:
            step /= 2
        else:
            break
    return centre, min(3 * step, 1.5)


def _judged(totals: list[Any], settled: list[bool], whole: bool) -> tuple[list[Any], bool]:
    """The results so far, and whether they are final."""
    short = whole and not abs(totals[0] - 1) < mp.eps**0.5
    good = [settled[0], *(flag and not short for flag in settled[1:])]
    results = [total if flag else mp.nan for total, flag in zip(totals, good, strict=True)]
    return results, all(settled) and not (short and totals[0] < 1)


def _tally(columns: list[list[Any]]) -> tuple[list[Any], list[Any]]:
    masses, *rows = zip(*columns, strict=True)
    return [mp.fdot(masses, row) for row in rows], [mp.fdot(masses, map(abs, row)) for row in rows]


def integrate(integrand: Any, inputs: Any, edges: Any, whole: bool) -> list[Any]:
    """Integrate by the rule of `runtime.integrate`.

    Each halving of the step about doubles the digits. A tail is followed until its terms are negligible.
    """
    lower, *knots, upper = edges
    ends = sorted({lower, *(min(max(knot, lower), upper) for knot in knots), upper})
    pieces = [(a, b, *_peak(integrand, inputs, a, b)) for a, b in itertools.pairwise(ends)]
    if not pieces:
        return [mp.mpf(0)] * len(integrand(lower, 0, *inputs))
    eps, reach = +mp.eps, {}
    columns: list[list[Any]] = []

    def node(piece: Any, t: Any) -> list[Any] | None:
        a, b, centre, width = piece
        anchor, offset, slope = _place(centre + width * mp.sinh(t), a, b)
        return _column(integrand, inputs, anchor, offset, slope * width * mp.cosh(t))

    tails = []
    for piece, sign in itertools.product(pieces, (-1, 1)):
        largest: Any = itertools.repeat(0)
        for j in range(sign < 0, int(8 * mp.asinh(20 * mp.prec / piece[3]))):
            if (column := node(piece, mp.mpf(sign * j) / 8)) is None:
                break
            columns.append(column)
            reach[piece, sign], terms = j, [abs(column[0] * kernel) for kernel in column[1:]]
            largest = list(map(max, largest, terms))
            if j > 8 and all(term <= eps * most for term, most in zip(terms, largest, strict=True)):
                break
            if column[0] < mp.ldexp(1, -(2**20)):
                break
        if (piece, sign) in reach:
            tails.append(terms)
    totals, sizes = _tally(columns)
    tolerance = eps**0.75
    cut = [max(ends) > tolerance * size for ends, size in zip(zip(*tails, strict=True), sizes, strict=True)]
    for level in range(1, 9):
        grid = ((piece, sign * j) for (piece, sign), last in reach.items() for j in range(1, last << level, 2))
        added, more = _tally([found for piece, j in grid if (found := node(piece, mp.ldexp(j, -3 - level)))])
        settled = [
            abs(new - old) <= 2 * tolerance * size and abs(other - size) <= size / 50
            for new, old, size, other in zip(added, totals, sizes, more, strict=True)
        ]
        totals, sizes = ([a + b for a, b in zip(*pair, strict=True)] for pair in ((totals, added), (sizes, more)))
        flags = [good or lost for good, lost in zip(settled, cut, strict=True)]
        results, final = _judged([mp.ldexp(total, -3 - level) for total in totals], flags, whole)
        if final or cut[0]:
            break
    return [mp.nan if lost else result for result, lost in zip(results, cut, strict=True)]


def summate(integrand: Any, inputs: Any, edges: Any, whole: bool) -> list[Any]:
    """Sum outwards from the mode, in blocks that grow by a quarter, until one adds nothing."""
    lower, upper = mp.ceil(edges[0]), mp.floor(edges[1])
    mode = min(max(mp.mpf(0), lower), upper)
    for power in range(18, -1, -1):
        grid = sorted({min(max(mode + j * 4**power, lower), upper) for j in range(-4, 5)}, key=abs)
        mode = max(grid, key=lambda x: _height(integrand, inputs, x, 0))
    count = len(integrand(mode, 0, *inputs))
    totals, sizes, start, stop = [0] * count, [0] * count, 0, 32
    while stop < 2**17:
        nodes = [x for j in range(start, stop) for x in (mode + j, mode - 1 - j) if lower <= x <= upper]
        columns = [column for x in nodes if (column := _column(integrand, inputs, x, 0, 1))]
        # Far out, a difference of probabilities cancels to zero. That is no pole if all the mass is found without it.
        if len(columns) < len(nodes) and abs(totals[0] + sum(column[0] for column in columns) - 1) > mp.eps**0.75:
            columns.append([1, *[mp.nan] * count])
        added, more = _tally(columns or [[0] * (count + 1)])
        totals, sizes = ([a + b for a, b in zip(*pair, strict=True)] for pair in ((totals, added), (sizes, more)))
        settled = [not new > mp.eps * size for new, size in zip(more, sizes, strict=True)]
        results, final = _judged(totals, settled, whole)
        if final or not nodes:
            break
        start, stop = stop, stop + max(32, stop // 4)
    return results


@functools.lru_cache(maxsize=64)
def _minima(*problem: Any) -> dict[int, list[Any]]:
    """The results so far for one integrand at one point, by their precision. Many integrals rest on one root."""
    return {}


def solve(integrand: Any, inputs: Any, edges: Any, whole: bool, rough: Any) -> list[Any]:
    """Refine by Newton's steps the minimum that doubles give. ``rough`` is the integrand in doubles."""
    code = integrand.__code__
    known = _minima(code.co_code, code.co_consts, code.co_names, *inputs, *edges)
    if not known:
        with np.errstate(all="ignore"):
            known[0] = runtime.solve(rough, list(map(float, inputs)), list(map(float, edges)), whole).tolist()
    bits = max(known)
    found = list(map(mp.mpf, known[bits]))
    if bits >= mp.prec or mp.isnan(found[2]):
        return found
    a, b = found[1:3]
    for _ in range(mp.prec.bit_length()):
        mass, u, v, p, q, r, height = integrate(integrand, [*inputs, a, b], edges, whole)
        steps = [move / (p * r - q * q) for move in (q * v - r * u, q * u - p * v)]
        a, b = a + steps[0], b + steps[1]
        if mp.isnan(b):
            break
        if mp.norm(steps, 1) <= mp.eps**0.55 * (abs(a) + abs(b)):
            return known.setdefault(mp.prec, [mass, a, b, p, q, r, height])
    return [mp.nan] * 7
