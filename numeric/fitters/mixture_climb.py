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
from numeric.fitters.kernels import cholesky_step, kernel
from numeric.fitters.mixture_passes import BLOCK, dot, expect, whiten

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


@kernel
def _shape(point: Array) -> tuple[float, float, float, float]:
    """π, v, t and D² at the point (L, b)."""
    odds = math.exp(point[0])
    prior = odds / (1 + odds)
    v = prior / (1 + odds)
    length = dot(point[1:], point[1:])
    t = 2 / (1 + math.sqrt(1 + 4 * v * length))
    return prior, v, t, t * length


@kernel
def _natural(point: Array, theta: Array) -> float:
    """A at the point (L, b), with (a, b) in ``theta``. It reduces to πD²/2 - log(1-π) + (log t)/2."""
    prior, v, t, squared = _shape(point)
    for j in range(len(point)):
        theta[j] = point[j]
    theta[0] -= (0.5 - prior) * squared
    return prior * squared / 2 + math.log(math.sqrt(t) * prior / v)


@kernel
def _linearise(point: Array, moments: Array, residual: Array, metric: Array) -> None:
    """Fill in r and C."""
    prior, v, t, squared = _shape(point)
    radical, c, k = 2 / t - 1, 1 - 2 * prior, v * t
    h = 1 / (1 / v + squared + (c * squared) ** 2 / (2 * radical))
    outer = h * (c / radical) ** 2 - 2 * k**2 / radical
    residual[0] = moments[0] - prior
    metric[0, 0] = h
    for i in range(1, len(point)):
        residual[i] = moments[i] - k * point[i]
        metric[0, i] = metric[i, 0] = h * c / radical * point[i]
        for j in range(1, len(point)):
            metric[i, j] = outer * point[i] * point[j]
        metric[i, i] += k


@kernel
def _damped_step(metric: Array, weights: Array, residual: Array, damping: float, system: Array, step: Array) -> float:
    """Solve for the step by Cholesky's method. Return its length, or infinity if the matrix is not definite."""
    size = len(step)
    for i in range(size):
        for j in range(i + 1):
            system[i, j] = (1 + damping) * metric[i, j] - weights[i, j]
        system[size, i] = residual[i]
    if not cholesky_step(system, step):
        return math.inf
    squared = 0.0
    for i in range(size):
        squared += step[i] * dot(metric[i], step)
    return math.sqrt(abs(squared))


@kernel
def _start(z: Array, labels: Array, point: Array) -> int:
    """Put the labelled fit in ``point``: with m the mean of label times z, t = 1 - |m|²/v and b = m/(vt)."""
    for j in range(len(point)):
        point[j] = dot(z[j], labels) / len(labels)
    prior = point[0]
    v = prior * (1 - prior)
    if v * len(labels) < _FEWEST:
        return _VANISHING
    t = 1 - dot(point[1:], point[1:]) / v
    if t < _THINNEST:
        return _SINGULAR
    point /= v * t
    point[0] = math.log(prior / (1 - prior))
    return _FITTED


@kernel
def _climb(z: Array, hidden: Array, known: Array, point: Array, work: Array) -> tuple[int, float]:
    """Move ``point`` to the maximum. Return the status and K - A."""
    size, n = z.shape
    vectors, matrices = np.empty((5, size)), np.empty((3, size, size))
    trial, theta, moments, residual, step = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    metric, weights, trial_weights, system = matrices[0], matrices[1], matrices[2], np.empty((size + 1, size))
    unlabelled = dot(hidden, hidden) == n
    height = -_natural(point, theta)
    height += expect(z, hidden, known, theta, work, moments, weights)
    _linearise(point, moments, residual, metric)
    radius, damping = _RADIUS, 1.0
    for _ in range(_PASSES):
        _, v, t, squared = _shape(point)
        if t < _THINNEST:
            return _SINGULAR, height
        if v * n < _FEWEST:
            return _VANISHING, height
        length = _damped_step(metric, weights, residual, 0.0, system, step)
        last = length < _LAST_STEP + _ROUNDING / t
        if not last and not length <= radius:
            damping = max(damping / 4, 1e-14)
            while not _damped_step(metric, weights, residual, damping, system, step) <= radius:
                damping *= 2
                if damping > 1e30:
                    return _UNCONVERGED, height
        for j in range(size):
            trial[j] = point[j] + step[j]
        trial[0] = point[0] + dot(metric[0], step) / v
        # A start may have a small D that grows, unless it is so small that rounding would choose the direction.
        if unlabelled and squared < _CLOSEST**2 and (_shape(trial)[3] <= squared or squared < _ROUNDING):
            return _MERGED, height
        if not last:
            reached = -_natural(trial, theta)
            reached += expect(z, hidden, known, theta, work, moments, trial_weights)
            if not reached >= height - _ROUNDING / t:
                radius = min(radius, length) / 4
                continue
            height, radius = reached, min(2 * radius, _RADIUS)
            weights, trial_weights = trial_weights, weights
            _linearise(trial, moments, residual, metric)
        for j in range(size):
            point[j] = trial[j]
        if last:
            return _FITTED, height
    return _UNCONVERGED, height


@kernel
def fit_batch(
    x: Array,
    first: Mask,
    seen: Mask,
    coefficients: Array,
    summaries: Array,
    status: NDArray[np.int64],
) -> None:
    """Fill in each sample's status and, if it has a fit, its (intercept, slope) and its (D, L, log-likelihood)."""
    batch, n, p = x.shape
    z, root, point, work = np.empty((p + 1, n)), np.empty((p + 1, p + 1)), np.empty(p + 1), np.empty((4, BLOCK))
    labels, hidden, known = np.empty(n), np.empty(n), np.empty(n)
    for sample in range(batch):
        for i in range(n):
            labels[i] = first[sample, i]
            hidden[i] = not seen[sample, i]
            known[i] = first[sample, i] & seen[sample, i]
        status[sample] = _start(z, labels, point) if whiten(x[sample], z, root) else _SINGULAR
        if status[sample] != _FITTED:
            continue
        status[sample], height = _climb(z, hidden, known, point, work)
        if status[sample] != _FITTED:
            continue
        theta = coefficients[sample]
        _natural(point, theta)
        for j in range(p, -1, -1):
            theta[j] = (theta[j] - dot(root[j][j + 1 :], theta[j + 1 :])) / root[j, j]
            height -= math.log(root[j, j])
        theta[0] -= dot(theta[1:], x[sample, 0])
        summaries[0, sample] = math.sqrt(_shape(point)[3])
        summaries[1, sample] = point[0]
        summaries[2, sample] = n * (height - p * (1 + math.log(2 * math.pi)) / 2)
