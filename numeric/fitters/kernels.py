"""The compiled passes over a sample's points, and the small linear solve, that the linear rules' fitters share.

A sample is a matrix z from `numeric.lanes.padded`, with a row for each variable and a column zᵢ for each point. The
columns of padding are zero. A ``system`` for q variables has q + 1 rows: the lower triangle of a symmetric matrix, and
below it a right-hand side.
"""

import math

from numeric.arrays import Array
from numeric.jit import inner
from numeric.lanes import (
    LANES,
    Lanes,
    absolute,
    if_above,
    load,
    polynomial,
    product,
    reinterpreted,
    repeated,
    store,
    total,
)

# Beyond this, exp(-t) is taken to be zero.
WEIGHTLESS = 700.0
# Points are taken in blocks that stay in the cache. A product of this many factors up to 2 cannot overflow.
BLOCK = 512
# A variable counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-10
_SMALLEST_PIVOT = 1e-12
_TAYLOR = tuple(1 / math.factorial(k) for k in range(13))
# Adding this rounds a number to a whole k, and leaves the exponent field of 2ᵏ in the lowest bits.
_ROUNDER = 2.0**52 + 1023


@inner
def decay(t: Lanes) -> Lanes:
    """exp(-t) for t ≥ 0, as a power of 2 times a Taylor polynomial."""
    rounded = _ROUNDER - t * (1 / math.log(2))
    value = polynomial((_ROUNDER - rounded) * math.log(2) - t, _TAYLOR) * reinterpreted(reinterpreted(rounded) << 52)
    return if_above(t, WEIGHTLESS, 0.0, value)


@inner
def combination(z: Array, coefficients: Array, i: int) -> Lanes:
    """The inner product of the coefficients with point i, and with each of the seven that follow it."""
    sums = coefficients[0] * load(z, (0, i))
    for j in range(1, len(z)):
        sums += coefficients[j] * load(z, (j, i))
    return sums


@inner
def row_product(u: Array, v: Array) -> float:
    """The inner product of two padded rows."""
    even = odd = repeated(0.0)
    for i in range(0, len(u), LANES):
        even, odd = odd, even + load(u, (i,)) * load(v, (i,))
    return float(total(even + odd))


@inner
def clear(system: Array) -> None:
    """Set a matrix to zero."""
    for j in range(len(system)):
        for k in range(system.shape[1]):
            system[j, k] = 0.0


@inner
def accumulate(z: Array, start: int, stop: int, terms: Array, system: Array) -> None:
    """Add Σcᵢzᵢzᵢ' and Σrᵢzᵢ to the system, over a range of points whose r and c are the two rows of ``terms``."""
    q = len(z)
    for j in range(q):
        for k in range(0, j + 1, 4):
            # Four entries share one pass. Past the diagonal, they repeat it.
            k1, k2, k3 = min(k + 1, j), min(k + 2, j), min(k + 3, j)
            right = s0 = s1 = s2 = s3 = repeated(0.0)
            for i in range(start, stop, LANES):
                own = load(z, (j, i))
                right += own * load(terms, (0, i - start))
                own *= load(terms, (1, i - start))
                s0 += own * load(z, (k, i))
                s1 += own * load(z, (k1, i))
                s2 += own * load(z, (k2, i))
                s3 += own * load(z, (k3, i))
            sums = system[j, k] + total(s0), system[j, k1] + total(s1), system[j, k2] + total(s2)
            system[j, k3] += total(s3)
            system[j, k], system[j, k1], system[j, k2] = sums
            if not k:
                system[q, j] += total(right)


@inner
def softplus_sums(z: Array, eta: Array, hidden: Array, known: Array, terms: Array, system: Array) -> float:
    """The sum of log(1 + exp ηᵢ) where ``hidden`` is 1, and of ηᵢ times ``known`` where it is 0.

    If ηᵢ = θ'zᵢ, its gradient in θ is Στᵢzᵢ and its Hessian is Στᵢ(1-τᵢ)zᵢzᵢ', where τ is 1/(1 + exp -η) or the known
    label. They are written to the system. ``terms`` is scratch space of shape (2, BLOCK).
    """
    clear(system)
    value = 0.0
    for start in range(0, len(eta), BLOCK):
        stop = min(start + BLOCK, len(eta))
        for i in range(start, stop, LANES):
            store(terms, (0, i - start), decay(absolute(load(eta, (i,)))))
        linear, factors = repeated(0.0), repeated(1.0)
        for i in range(start, stop, LANES):
            score, free = load(eta, (i,)), load(hidden, (i,))
            odds = free * load(terms, (0, i - start))
            larger = 1.0 / (1.0 + odds)
            smaller = odds * larger
            likelier = load(known, (i,)) + if_above(score, 0.0, free, 0.0)
            store(terms, (0, i - start), if_above(score, 0.0, likelier - smaller, likelier + smaller))
            store(terms, (1, i - start), smaller * larger)
            linear += likelier * score
            factors *= 1.0 + odds
        value += total(linear) + math.log(product(factors))
        accumulate(z, start, stop, terms, system)
    return value


@inner
def orthonormalise(z: Array, n: int, given: int, root: Array) -> bool:
    """Replace z by the y with z = root'y, yy' = nI and root upper triangular. False if the rows are dependent.

    The first ``given`` rows are orthonormal already. This is modified Gram-Schmidt, repeated for a row that loses most
    of its length.
    """
    clear(root)
    for j in range(given):
        root[j, j] = 1.0
    for j in range(given, len(z)):
        row = z[j]
        for i in range(n, len(row)):  # An earlier sample that was not finite leaves NaN in the padding.
            row[i] = 0.0
        spread = own = math.sqrt(row_product(row, row) / n)
        for _ in range(2):
            for k in range(j):
                share = row_product(row, z[k]) / n
                root[k, j] += share
                for i in range(0, len(row), LANES):
                    store(row, (i,), load(row, (i,)) - share * load(z, (k, i)))
            own = math.sqrt(row_product(row, row) / n)
            if own > 0.05 * spread:
                break
        if not own > _DEPENDENT * spread:
            return False
        root[j, j] = own
        for i in range(0, len(row), LANES):
            store(row, (i,), load(row, (i,)) * (1 / own))
    return True


@inner
def solve_definite(system: Array, step: Array, least_pivot: float = _SMALLEST_PIVOT) -> bool:
    """Solve the system into ``step`` by the factorisation LDL', which overwrites it.

    False if a pivot is below this share of its diagonal entry, so that the matrix is not clearly positive definite.
    """
    q = len(step)
    for j in range(q):
        # Until the last loop, ``step`` holds the reciprocals of D, and the lower triangle holds LD.
        pivot = system[j, j]
        for k in range(j):
            system[k, j] = system[j, k] * step[k]
            pivot -= system[j, k] * system[k, j]
        if not pivot > least_pivot * abs(system[j, j]):
            return False
        step[j] = 1 / pivot
        for i in range(j + 1, q + 1):
            value = system[i, j]
            for k in range(j):
                value -= system[i, k] * system[k, j]
            system[i, j] = value
    for j in range(q - 1, -1, -1):
        value = system[q, j] * step[j]
        for i in range(j + 1, q):
            value -= system[j, i] * step[i]
        step[j] = value
    return True
