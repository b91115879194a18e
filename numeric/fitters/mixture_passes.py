"""The mixture fitter's compiled passes over the points. Each variable is a row, so that the loops vectorise."""

import math

from numeric.arrays import Array
from numeric.fitters.kernels import decay, kernel

# Points are taken in blocks that stay in the cache. A product of this many factors up to 2 cannot overflow.
BLOCK = 512
# A column counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-10


@kernel
def dot(u: Array, v: Array) -> float:
    """The inner product."""
    total = 0.0
    for i in range(len(u)):
        total += u[i] * v[i]
    return total


@kernel
def whiten(x: Array, z: Array, root: Array) -> bool:
    """Factor [1, x - x₀] = z' root, with zz' = nI and root upper triangular; false if the columns are dependent.

    This is modified Gram-Schmidt, repeated for a column that loses most of its length. Measured from the first point
    x₀, a constant column is exactly zero and a large offset costs no digits.
    """
    n, p = x.shape
    for i in range(n):
        z[0, i] = 1.0
        for j in range(p):
            z[j + 1, i] = x[i, j] - x[0, j]
    root[:] = 0.0
    root[0, 0] = 1.0
    for j in range(1, p + 1):
        spread = own = math.sqrt(dot(z[j], z[j]) / n)
        for _ in range(2):
            for k in range(j):
                share = dot(z[j], z[k]) / n
                root[k, j] += share
                for i in range(n):
                    z[j, i] -= share * z[k, i]
            own = math.sqrt(dot(z[j], z[j]) / n)
            if own > 0.05 * spread:
                break
        if not own > _DEPENDENT * spread:
            return False
        root[j, j] = own
        for i in range(n):
            z[j, i] *= 1 / own
    return True


@kernel
def expect(z: Array, hidden: Array, known: Array, theta: Array, work: Array, moments: Array, weights: Array) -> float:
    """K(θ), with its gradient in ``moments`` and the lower triangle of its Hessian in ``weights``.

    With η = θ'z, K is the mean of log(1 + exp η) where ``hidden`` is 1, and of η times ``known`` where it is 0. Its
    gradient is the mean of τz and its Hessian that of τ(1-τ)zz', where τ is the posterior or the known label.
    """
    size, n = z.shape
    moments[:] = 0.0
    weights[:] = 0.0
    total = 0.0
    eta, tau, variance, scaled = work[0], work[1], work[2], work[3]
    for start in range(0, n, BLOCK):
        count = min(BLOCK, n - start)
        free, label = hidden[start:], known[start:]
        for i in range(count):
            eta[i] = theta[0]
        for j in range(1, size):
            row, slope = z[j][start:], theta[j]
            for i in range(count):
                eta[i] += slope * row[i]
        for i in range(count):
            scaled[i] = decay(abs(eta[i]))
        linear, product = 0.0, 1.0
        for i in range(count):
            odds = free[i] * scaled[i]
            larger = 1 / (1 + odds)
            smaller = odds * larger
            likelier = label[i] + (free[i] if eta[i] > 0 else 0.0)
            tau[i] = likelier + (-smaller if eta[i] > 0 else smaller)
            variance[i] = smaller * larger
            linear += likelier * eta[i]
            product *= 1 + odds
        total += linear + math.log(product)
        for j in range(size):
            row = z[j][start:]
            moment = square = 0.0
            for i in range(count):
                scaled[i] = variance[i] * row[i]
                moment += tau[i] * row[i]
                square += scaled[i] * row[i]
            moments[j] += moment / n
            weights[j, j] += square / n
            for k in range(j):
                weights[j, k] += dot(scaled[:count], z[k][start:]) / n
    return float(total / n)
