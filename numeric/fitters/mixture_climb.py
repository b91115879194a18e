"""The compiled climb to a maximum of the mixture's likelihood.

At every stationary point the mixture has the sample's mean and covariance. Whiten the points so that these are 0 and
I. What is left is the log prior odds L and the slope b. With π the first proportion, v = π(1-π) and c = 1 - 2π,

    R = √(1 + 4v|b|²),    t = 2/(1 + R),    D² = t|b|²,    a = L - cD²/2,

where t is the determinant of the common covariance and a the intercept. In θ = (a, b) the log-likelihood per point is
K(θ) - A(θ) plus a constant. K comes from a pass over the points, and

    A = aπ + vD² - π log π - (1-π) log(1-π) + (log t)/2,        ∇A = (π, vtb),
    C = ∇²A = huu' + diag(0, vtI - 2(vt)²bb'/R),    u = (1, cb/R),    1/h = 1/v + D² + c²D⁴/(2R).

Both K and A are convex. An EM step solves ∇A(new) = ∇K(old), so the gradient r = ∇K - ∇A is EM's fixed-point residual.
The steps taken here solve ((1 + λ)C - ∇²K) dθ = r. That is Newton's method at λ = 0, and otherwise an implicit step
along EM's path that stands for 1/λ of its iterations. λ is raised until the matrix is positive definite and the step is
short in the metric C, which keeps the climb near that path. The climb ends only on a negligible step with λ = 0, hence
at a strict local maximum.
"""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Mask
from numeric.fitters.kernels import BLOCK, combination, orthonormalise, row_product, softplus_sums, solve_definite
from numeric.jit import inner, kernel
from numeric.lanes import LANES, padded, store

_FITTED, _SINGULAR, _VANISHING, _MERGED, _UNCONVERGED = range(5)
CAUSES = {
    _SINGULAR: "singular covariance",
    _VANISHING: "vanishing component",
    _MERGED: "merged components",
    _UNCONVERGED: "not converged",
}

_PASSES = 1000
# The longest step, and the Newton step that is the last: the error after it is of the order of its square.
_RADIUS = 0.05
_LAST_STEP = 1e-7
# The rounding error of the log-likelihood per point, and of a step, is at most about this over t.
_ROUNDING = 1e-13
# The least t, the least expected number of points in a component, and the least D without labels.
_THINNEST = 1e-10
_FEWEST = 1e-3
_CLOSEST = 1e-3


Shape = tuple[float, float, float, float]
Scratch = tuple[Array, Array, Array, Array]
"""Four vectors, three systems, four rows over the points, and a block's terms.

The rows hold η, whether a point is unlabelled, its label if that is known, and the label that it starts with.
"""


def fit_batch(x: Array, first: Mask, seen: Mask) -> tuple[NDArray[np.int64], Array, Array]:
    """For samples of shape (batch, p, n): the statuses, rows of (intercept, slope), and D, L and the log-likelihood.

    The numbers of a sample with no fit are zero.
    """
    batch, p, n = x.shape
    found = np.zeros(batch, dtype=np.int64), np.zeros((batch, p + 1)), np.zeros((3, batch))
    scratch = np.empty((4, p + 1)), np.empty((3, p + 2, p + 1)), padded(4, n), padded(2, BLOCK)
    _fit_batch(x, first, seen, *found, padded(p + 1, n), np.empty((p + 1, p + 1)), scratch)
    return found


@inner
def _dot(u: Array, v: Array, start: int) -> float:
    """The inner product of short vectors, from this place on."""
    value = 0.0
    for j in range(start, len(u)):
        value += u[j] * v[j]
    return value


@inner
def _shape(point: Array) -> Shape:
    """π, v, t and D² at the point (L, b)."""
    odds = math.exp(point[0])
    prior = odds / (1 + odds)
    v = prior / (1 + odds)
    length = _dot(point, point, 1)
    t = 2 / (1 + math.sqrt(1 + 4 * v * length))
    return prior, v, t, t * length


@inner
def _natural(point: Array, shape: Shape, theta: Array) -> float:
    """A at the point (L, b), with (a, b) in ``theta``. It reduces to πD²/2 - log(1-π) + (log t)/2."""
    prior, v, t, squared = shape
    for j in range(len(point)):
        theta[j] = point[j]
    theta[0] -= (0.5 - prior) * squared
    return prior * squared / 2 + math.log(math.sqrt(t) * prior / v)


@inner
def _linearise(point: Array, shape: Shape, sums: Array, n: int, metric: Array, curvature: Array) -> None:
    """From the system of nK's derivatives, fill in C, and ∇²K with r below it."""
    (prior, v, t, squared), size = shape, len(point)
    radical, c, k = 2 / t - 1, 1 - 2 * prior, v * t
    h = 1 / (1 / v + squared + (c * squared) * (c * squared) / (2 * radical))
    outer = (h * c * c / radical - 2 * k * k) / radical
    for i in range(size):
        curvature[size, i] = sums[size, i] / n - (k * point[i] if i else prior)
        for j in range(i + 1):
            curvature[i, j] = sums[i, j] / n
            metric[i, j] = metric[j, i] = point[i] * (outer * point[j] if j else h * c / radical)
        metric[i, i] += k
    metric[0, 0] = h


@inner
def _damped_step(metric: Array, curvature: Array, damping: float, system: Array, step: Array) -> float:
    """Solve for the step. Return its length, or infinity if the matrix is not definite."""
    size = len(step)
    for i in range(size):
        for j in range(i + 1):
            system[i, j] = (1 + damping) * metric[i, j] - curvature[i, j]
        system[size, i] = curvature[size, i]
    if not solve_definite(system, step):
        return math.inf
    squared = 0.0
    for i in range(size):
        squared += step[i] * _dot(metric[i], step, 0)
    return math.sqrt(abs(squared))


@inner
def _start(z: Array, labels: Array, n: int, point: Array) -> int:
    """Put the labelled fit in ``point``: with m the mean of label times z, t = 1 - |m|²/v and b = m/(vt)."""
    for j in range(len(point)):
        point[j] = row_product(z[j], labels) / n
    prior = point[0]
    v = prior * (1 - prior)
    if v * n < _FEWEST:
        return _VANISHING
    t = 1 - _dot(point, point, 1) / v
    if t < _THINNEST:
        return _SINGULAR
    for j in range(len(point)):
        point[j] /= v * t
    point[0] = math.log(prior / (1 - prior))
    return _FITTED


@inner
def _climb(z: Array, n: int, scratch: Scratch) -> tuple[int, float]:
    """Move the first of the vectors to the maximum. Return the status and K - A."""
    vectors, systems, points, terms = scratch
    point, trial, theta, step = vectors[0], vectors[1], vectors[2], vectors[3]
    metric, curvature, system, eta, hidden = systems[0], systems[1], systems[2], points[0], points[1]
    size, unlabelled = len(z), row_product(hidden, hidden) == n
    for j in range(size):
        trial[j] = point[j]
    shape = trial_shape = _shape(trial)
    height, radius, damping, length = -math.inf, _RADIUS, 1.0, math.inf
    for _ in range(_PASSES):
        reached = -_natural(trial, trial_shape, theta)
        for i in range(0, n, LANES):
            store(eta, (i,), combination(z, theta, i))
        reached += softplus_sums(z, eta, hidden, points[2], terms, system) / n
        if reached >= height - _ROUNDING / shape[2]:
            height, radius, shape = reached, min(2 * radius, _RADIUS), trial_shape
            _linearise(trial, shape, system, n, metric, curvature)
            for j in range(size):
                point[j] = trial[j]
        elif height == -math.inf:
            break
        else:
            radius = min(radius, length) / 4
        _, v, t, squared = shape
        if t < _THINNEST:
            return _SINGULAR, height
        if v * n < _FEWEST:
            return _VANISHING, height
        length = _damped_step(metric, curvature, 0.0, system, step)
        last = length < _LAST_STEP + _ROUNDING / t
        if not last and not length <= radius:
            damping = max(damping / 4, 1e-14)
            while not _damped_step(metric, curvature, damping, system, step) <= radius:
                damping *= 2
                if damping > 1e30:
                    return _UNCONVERGED, height
        for j in range(size):
            trial[j] = point[j] + step[j]
        trial[0] = point[0] + _dot(metric[0], step, 0) / v
        trial_shape = _shape(trial)
        # A start may have a small D that grows, unless it is so small that rounding would choose the direction.
        if unlabelled and squared < _CLOSEST * _CLOSEST and (trial_shape[3] <= squared or squared < _ROUNDING):
            return _MERGED, height
        if last:
            for j in range(size):
                point[j] = trial[j]
            return _FITTED, height
    return _UNCONVERGED, height


@kernel
def _fit_batch(
    x: Array,
    first: Mask,
    seen: Mask,
    status: NDArray[np.int64],
    coefficients: Array,
    summaries: Array,
    z: Array,
    root: Array,
    scratch: Scratch,
) -> None:
    (batch, p, n), point, points = x.shape, scratch[0][0], scratch[2]
    for sample in range(batch):
        for i in range(n):
            z[0, i] = 1.0
            points[1, i] = not seen[sample, i]
            points[2, i] = first[sample, i] & seen[sample, i]
            points[3, i] = first[sample, i]
        # Measured from the first point, a constant column is exactly zero and a large offset costs no digits.
        for j in range(p):
            origin = x[sample, j, 0]
            for i in range(n):
                z[j + 1, i] = x[sample, j, i] - origin
        status[sample] = _start(z, points[3], n, point) if orthonormalise(z, n, 1, root) else _SINGULAR
        if status[sample] != _FITTED:
            continue
        status[sample], height = _climb(z, n, scratch)
        if status[sample] != _FITTED:
            continue
        theta, shape = coefficients[sample], _shape(point)
        _natural(point, shape, theta)
        for j in range(p, -1, -1):
            theta[j] = (theta[j] - _dot(root[j], theta, j + 1)) / root[j, j]
            height -= math.log(root[j, j])
        for j in range(p):
            theta[0] -= theta[j + 1] * x[sample, j, 0]
        summaries[0, sample] = math.sqrt(shape[3])
        summaries[1, sample] = point[0]
        summaries[2, sample] = n * (height - p * (1 + math.log(2 * math.pi)) / 2)
