"""The compiled pieces that the logistic and mixture fitters share.

Numba renews a cached function only when that function's own file changes. After an edit here, delete
``numeric/fitters/__pycache__``, or the callers keep the old code.
"""

import math

import numpy as np

from numeric.arrays import Array
from numeric.jit import jit

FAST = {"reassoc", "contract", "nsz", "arcp"}
# Beyond this, exp(-t) is taken to be zero.
WEIGHTLESS = 700.0
_SMALLEST_PIVOT = 1e-12
_TAYLOR = tuple(1 / math.factorial(k) for k in range(12, -1, -1))

kernel = jit(nogil=True, fastmath=FAST, error_model="numpy")


@jit(fastmath={"contract"}, error_model="numpy")
def decay(t: float) -> float:
    """exp(-t) for t ≥ 0, as 2⁻ᵏ times a Taylor polynomial. Unlike the C library's, it can be vectorised."""
    capped = min(t, WEIGHTLESS)
    k = np.int64(capped / math.log(2) + 0.5)
    rest, value = k * math.log(2) - capped, 0.0
    for coefficient in _TAYLOR:
        value = value * rest + coefficient
    return 0.0 if t > WEIGHTLESS else value * np.int64((1023 - k) << 52).view(np.float64)


@jit(fastmath={"contract"}, error_model="numpy")
def cholesky_step(system: Array, step: Array) -> bool:
    """The Newton step by Cholesky's method, unless the information is singular to working precision."""
    q = len(step)
    for j in range(q):
        pivot = system[j, j]
        for k in range(j):
            pivot -= system[j, k] ** 2
        if not pivot > _SMALLEST_PIVOT * system[j, j]:
            return False
        system[j, j] = 1 / math.sqrt(pivot)
        for i in range(j + 1, q + 1):
            value = system[i, j]
            for k in range(j):
                value -= system[i, k] * system[j, k]
            system[i, j] = value * system[j, j]
    for j in range(q - 1, -1, -1):
        value = system[q, j]
        for i in range(j + 1, q):
            value -= system[i, j] * step[i]
        step[j] = value * system[j, j]
    return True
