"""Standard normal variates, compiled, for the samplers that draw whole data sets.

This is Box and Muller's method: for independent uniform u and θ, √(-2 log u) times cos θ and sin θ are independent
standard normals. It rejects nothing and takes no branch, so eight SFC64 streams run side by side. The logarithm, sine
and cosine are Taylor polynomials that are cut below the rounding error. With 52 random bits in u, the radius reaches
8.57, and the true law has a chance of 10⁻¹⁶ beyond that.
"""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array
from numeric.jit import inner, kernel
from numeric.lanes import LANES, Lanes, aligned, load, polynomial, reinterpreted, square_root, store

State = tuple[Lanes, Lanes, Lanes, Lanes]

_ONE, _ROOT_HALF, _TWO_TO_52 = np.array([1.0, math.sqrt(0.5), 2.0**52]).view(np.uint64).tolist()
_FRACTION = 2**52 - 1
# As polynomials in x²: atanh(x)/x for |x| < 0.172, and sin(πx)/x and cos(πx) for |x| < 1/2.
_ATANH = tuple(1 / (2 * k + 1) for k in range(10))
_SINE, _COSINE = (
    tuple((-1) ** k * math.pi ** (2 * k + odd) / math.factorial(2 * k + odd) for k in range(11)) for odd in (1, 0)
)


def standard_normals(generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Independent variates, from streams that the generator seeds."""
    size = math.prod(shape)
    out = aligned((size + -size % (2 * LANES),))
    _box_muller(generator.bit_generator.random_raw((4, LANES)), out)
    return out[:size].reshape(shape)


@kernel
def _box_muller(seeds: NDArray[np.uint64], out: Array) -> None:
    state = load(seeds, (0, 0)), load(seeds, (1, 0)), load(seeds, (2, 0)), load(seeds, (3, 0))
    for i in range(0, len(out), 2 * LANES):
        word, state = _next_word(state)
        radius = square_root(-2.0 * _log(_uniform(word)))
        # The angle πx covers the right half of the circle, and a bit that it does not use chooses the half.
        word, state = _next_word(state)
        x = _uniform(word) - 0.5
        radius = reinterpreted(reinterpreted(radius) ^ (word << 63))
        store(out, (i,), radius * polynomial(x * x, _COSINE))
        store(out, (i + LANES,), radius * x * polynomial(x * x, _SINE))


@inner
def _next_word(state: State) -> tuple[Lanes, State]:
    """One step of SFC64."""
    a, b, c, counter = state
    word = a + b + counter
    return word, (b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + word, counter + 1)


@inner
def _uniform(word: Lanes) -> Lanes:
    """The midpoint of one of 2⁵² equal parts of (0, 1), chosen by the word's high bits."""
    return reinterpreted((word >> 12) | _ONE) - (1 - 2.0**-53)


@inner
def _log(u: Lanes) -> Lanes:
    """Write u as 2ᵏm, with m between √½ and √2. Then log u = k log 2 + 2 atanh((m - 1)/(m + 1))."""
    bits = reinterpreted(u) + (_ONE - _ROOT_HALF)
    k = reinterpreted((bits >> 52) | _TWO_TO_52) - (2.0**52 + 1023)
    m = reinterpreted((bits & _FRACTION) + _ROOT_HALF)
    x = (m - 1.0) / (m + 1.0)
    return k * math.log(2) + 2.0 * x * polynomial(x * x, _ATANH)
