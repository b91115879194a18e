"""The integrals and sums that compiled formulas call. The source of these functions is copied into emitted Python.

``integrand(anchor, offset, *inputs)`` gives the log-density and the kernels at the node anchor + offset. The results
are the mass and then the integral of each kernel. One that diverges or does not settle is NaN, and so are the
kernels' if the law is ``whole`` and its mass is not one.

A ``bounded`` integrand goes on to give a bound on the rounding error of the terms of each result, per unit of mass. The
results then go on with an estimate of each one's error: from rounding, from the fringe, and from the step.
"""

from typing import Any

import numpy as np


def flatten(inputs: Any, edges: Any) -> Any:
    """The shape of the parameter points, and the inputs and edges with one column for each point."""
    arrays = np.broadcast_arrays(*inputs, *edges)
    table = np.array([array.ravel() for array in arrays], dtype=float)
    return arrays[0].shape, table[: len(inputs)], table[len(inputs) :]


def tally(values: Any, mass: Any, fringe: Any, bounded: bool) -> Any:
    """For each kernel: the sum of its terms, of their sizes, and of the sizes on the fringe of what doubles reach."""
    sums, slight, fringe = [], mass < 1e-17, 1.0 * fringe
    for k, kernel in enumerate([1.0, *values[1:]]):
        terms = kernel * mass
        np.putmask(terms, slight & ~np.isfinite(terms), 0.0)  # an overflow where the law has no mass
        if bounded and 2 * k >= len(values):  # A bound is its own size.
            sums.append([terms.sum(axis=0)] * 3)
            continue
        sizes = np.abs(terms)
        sums.append([terms.sum(axis=0), sizes.sum(axis=0), np.einsum("ij,ij->j", sizes, fringe)])
    return np.swapaxes(sums, 0, 1)


def judge(sums: Any, settled: Any, drift: Any, whole: bool, bounded: bool) -> Any:
    """The results so far, and the points at which more nodes may change them."""
    count = len(settled) // (1 + bounded)
    (total, size, fringe), settled = sums[:, :count], settled[:count]
    hopeless = ~np.isfinite(size) | (fringe > 1e-10 * size)
    short = whole & ~(np.abs(total[0] - 1) < 1e-7)
    results = np.where(settled & ~hopeless, total, np.nan)
    results[1:, short] = np.nan
    if bounded:
        results = np.concatenate([results, sums[1, count:] + fringe + drift[:count]])
    return results, ~(settled | hopeless).all(axis=0) | (short & (total[0] < 1))


def place(y: Any, a: Any, b: Any) -> Any:
    """The map from the line onto (a, b), exponential or logistic: the nearer end, the offset from it, and dx/dy."""
    finite = np.isfinite(b - a)
    grow = np.exp(np.where(finite, -np.abs(y), y))
    gap = np.where(finite, (b - a) * grow / (1 + grow), grow)
    left = np.where(finite, y < 0, np.isfinite(a))
    return np.where(left, a, b), np.where(left, gap, -gap), np.where(finite, gap / (1 + grow), gap)


def peak(integrand: Any, inputs: Any, a: Any, b: Any) -> Any:
    """The y at which the mass on (a, b) is densest, and the width there, from ever finer grids."""
    centre, step, todo = np.zeros(a.size), np.full(a.size, 32.0), np.flatnonzero(a < b)
    for _ in range(20):
        step[todo] /= 4
        y = centre[todo] + step[todo] * np.arange(-8, 9)[:, None]
        anchor, offset, slope = place(y, a[todo], b[todo])
        height = integrand(anchor, offset, *inputs[:, todo])[0] + np.log(slope)
        height[~np.isfinite(height)] = -np.inf
        best, column = height.argmax(axis=0), np.arange(todo.size)
        centre[todo] = y[best, column]
        beside = np.minimum(height[np.maximum(best - 1, 0), column], height[np.minimum(best + 1, 16), column])
        todo = todo[height[best, column] - beside > 1]
        if not todo.size:
            break
    return centre, np.minimum(4 * step, 1.5)


def integrate(integrand: Any, inputs: Any, edges: Any, whole: bool, bounded: bool = False) -> Any:
    """The trapezoid rule in t, for y = centre + width sinh(t) on each piece, with the step halved until it settles."""
    shape, inputs, edges = flatten(inputs, edges)
    edges[1:-1] = np.sort(np.clip(np.nan_to_num(edges[1:-1], posinf=0, neginf=0), edges[0], edges[-1]), axis=0)
    ends = [edges[i : i + 2] for i in range(len(edges) - 1)]
    pieces = [(a, b, *peak(integrand, inputs, a, b)) for a, b in ends]
    count = len(integrand(edges[0], edges[0], *inputs))
    sums, results = np.zeros((3, count, edges.shape[1])), np.full((count, edges.shape[1]), np.nan)
    todo = np.arange(edges.shape[1])
    for level in range(5, 14):
        if not todo.size:
            break
        nodes = np.linspace(-1, 1, 2 ** (level + 1) + 1)[(level > 5) :: 1 + (level > 5), None]
        before = sums[:, :, todo]
        sums[:, :, todo] /= 2
        for part in np.array_split(todo, min(todo.size, 1 + todo.size * nodes.size // 2**14)):
            for a, b, centre, width in pieces:
                live = part[a[part] < b[part]]
                span = np.arcsinh(600 / width[live])
                y = centre[live] + width[live] * np.sinh(nodes * span)
                anchor, offset, slope = place(y, a[live], b[live])
                values = integrand(anchor, offset, *inputs[:, live])
                mass = np.exp(values[0] + np.log(slope)) * width[live] * np.cosh(nodes * span) * span / 2**level
                mass[~np.isfinite(mass) & (np.abs(y - centre[live]) > 5 * width[live])] = 0.0
                sums[:, :, live] += tally(values, mass, (np.abs(y) > 500) | (whole & (mass < 1e-100)), bounded)
        now = sums[:, :, todo]
        rounding = np.minimum(10 * np.abs(now[0, 0] - 1), 1e-8) * whole * (level > 9)
        change = np.abs(now - before)
        size = now[1] + 1e-295  # Numbers that nearly underflow have too few digits to settle.
        settled = (change[0] <= (1e-10 + rounding) * size) & (change[1] <= 0.01 * size)
        results[:, todo], unsettled = judge(now, settled, change[0] * (1 if level > 9 else 1e-4), whole, bounded)
        todo = todo if level == 5 else todo[unsettled]
    return results.reshape(count, *shape)


def summate(integrand: Any, inputs: Any, edges: Any, whole: bool, bounded: bool = False, reach: int = 22) -> Any:
    """A sum over integers, outwards from the mode. The range doubles, up to 2^reach, until that adds very little."""
    shape, inputs, (lower, upper) = flatten(inputs, edges)
    lower, upper, todo = np.ceil(lower), np.floor(upper), np.arange(lower.size)
    mode = np.clip(0.0, lower, upper)
    for power in range(18, -1, -1):
        x = np.clip(mode + 4.0**power * np.array([0, -1, 1, -2, 2, -3, 3, -4, 4])[:, None], lower, upper)
        height = integrand(x, 0.0, *inputs)[0] + 0 * x
        mode = x[np.where(np.isfinite(height), height, -np.inf).argmax(axis=0), todo]
    count = len(integrand(mode, 0.0, *inputs))
    sums, results = np.zeros((3, count, mode.size)), np.full((count, mode.size), np.nan)
    for level in range(5, reach + 1):
        if not todo.size:
            break
        right = np.arange(2 ** (level - 1) * (level > 5), 2**level)
        nodes, before = np.concatenate([right, -1 - right])[:, None], sums[1][:, todo]
        for part in np.array_split(todo, min(todo.size, 1 + todo.size * nodes.size // 2**14)):
            for block in np.array_split(nodes, 1 + nodes.size // 2**16):
                x = mode[part] + block
                inside = np.clip(x, lower[part], upper[part])
                if (x != inside).all():
                    continue
                values = integrand(inside, 0.0, *inputs[:, part])
                mass = np.where(x == inside, np.exp(values[0]), 0.0)
                sums[:, :, part] += tally(values, mass, (mass < 1e-100) & (np.abs(block) > 32), bounded)
        now = sums[:, :, todo]
        added = now[1] - before
        results[:, todo], unsettled = judge(now, added <= 1e-13 * now[1], added, whole, bounded)
        covered = (mode - 2**level < lower) & (mode + 2**level > upper + 1)
        todo = todo[(unsettled | (level == 5)) & ~(covered[todo] & ~(added > 0).any(axis=0))]
    return results.reshape(count, *shape)


def average(integrand: Any, inputs: Any, columns: Any) -> Any:
    """The mean of each of the integrand's values over the rows of a design, whose columns follow its inputs."""
    points, rows = np.broadcast_arrays(0.0, *inputs), np.array(columns, dtype=float).reshape(len(columns), -1)
    given, totals = [np.asarray(x, dtype=float)[..., None] for x in inputs], 0.0
    for block in np.array_split(rows, min(rows.shape[1], 1 + rows.shape[1] * points[0].size // 2**14), axis=1):
        shape = (*points[0].shape, block.shape[1])
        totals = totals + np.array([np.broadcast_to(x, shape).sum(-1) for x in integrand(0.0, 0.0, *given, *block)])
    return totals / rows.shape[1]


def solve(integrand: Any, inputs: Any, edges: Any, whole: bool, bounded: bool = False) -> Any:
    """The least mean of a function of the integrand's last two inputs, by damped Newton steps from zero.

    The kernels are its two slopes, its three curvatures, and itself. The minimum takes the place of the slopes.
    """
    shape, inputs, edges = flatten(inputs, edges)
    todo, results = np.arange(edges.shape[1]), np.full((7 * (1 + bounded), edges.shape[1]), np.nan)
    at, step, least = np.zeros((2, todo.size)), np.zeros((2, todo.size)), np.full(todo.size, np.inf)
    step[1] = 1e-3  # At zero itself a curvature may be all rounding, which quadrature cannot settle.
    for _ in range(300):
        if not todo.size:
            break
        trial = at + step
        found = integrate(integrand, [*inputs[:, todo], *trial], edges[:, todo], whole, bounded)
        (u, v, p, q, r, height), size = found[1:7], np.abs(trial).sum(axis=0)
        is_lower = (height <= least + 1e-10 * np.abs(height)) | (np.abs(step).sum(axis=0) < 1e-6 * size)
        taken, det = np.isfinite(found[:7]).all(axis=0) & is_lower, p * r - q * q
        convex, downhill = (p > 0) & (det > 0), -found[1:3] / np.abs(found[1:6]).sum(axis=0)
        step = np.where(taken, np.where(convex, np.array([q * v - r * u, q * u - p * v]) / det, downhill), step / 2)
        at, least, length = np.where(taken, trial, at), np.where(taken, height, least), np.abs(step).sum(axis=0)
        found[1:3] = at + step
        if bounded:
            found[8:10] = (np.array([r, p]) * found[8:10] + np.abs(q) * found[9:7:-1]) / det + 1e-6 * length
        more = length > 1e-10 * size
        done = taken & convex & ~more & (found[2] > 0)
        results[:, todo[done]] = found[:, done]
        todo, at, step, least = todo[more], at[:, more], step[:, more], least[more]
    return results.reshape(len(results), *shape)


def dzeta(order: Any, s: Any) -> Any:
    """A derivative of Riemann's zeta function at s > 1: 39 terms, and the Euler-Maclaurin formula for the rest.

    The rest is 40^-s g(s), and the lists hold derivatives in s.
    """
    count = range(int(order) + 1)
    rest, rising = [40 / (s - 1)], [1.0 * (m == 0) for m in count]
    for m in count[1:]:
        rest.append(rest[-1] * -m / (s - 1))
    for j, weight in enumerate([1 / 2, 1 / 12, 0, -1 / 720, 0, 1 / 30240, 0, -1 / 1209600]):
        rest = [rest[m] + rising[m] * weight for m in count]
        rising = [(rising[m] * (s + j) + rising[m - 1] * m) / 40 for m in count]
    for _ in count[1:]:
        rest = [rest[m + 1] - rest[m] * np.log(40) for m in range(len(rest) - 1)]
    return sum((-np.log(j)) ** order * float(j) ** -s for j in range(1, 40)) + 40.0**-s * rest[0] + 0 * np.log(s - 1)


def shake(integrand: Any, inputs: Any, edges: Any, whole: bool, bounded: bool) -> Any:
    """The value of a formula in run 0, and the sum of its changes in three runs that disturb its inputs."""
    value, *others = (integrand(run, 0.0, *inputs)[0] for run in (0.0, 1.0, 2.0, 3.0))
    return value, sum(np.abs(other - value) for other in others)
