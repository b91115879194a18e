"""The inner loops of the routes that draw data: normal variates, and sums of tabulated functions of the points."""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Mask
from numeric.jit import jit

State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

_LAYERS = 1024
# Where the base layer's tail must begin for the layers of equal area to close at the mode.
_TAIL = 4.038849846109504


def _layer_edges() -> Array:
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _layer_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


def standard_normals(generator: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Exact normal variates by the ziggurat method, from an SFC64 stream that the generator seeds.

    The stream is inlined and the sign takes no branch, which makes this several times quicker than NumPy's.
    """
    out = np.empty(shape)
    _ziggurat(generator.bit_generator.random_raw(4), out.reshape(-1))
    return out


@jit(nogil=True)
def _ziggurat(seed: NDArray[np.uint64], out: Array) -> None:
    state = (seed[0], seed[1], seed[2], seed[3])
    for i in range(len(out)):
        while True:
            word, state = next_word(state)
            layer = word & np.uint64(_LAYERS - 1)
            x = (np.int64(word) >> 11) * 2.0**-52 * _EDGES[layer]
            if abs(x) < _EDGES[layer + np.uint64(1)]:
                break
            u, state = _uniform(state)
            if layer:
                low, high = _HEIGHTS[layer], _HEIGHTS[layer + np.uint64(1)]
                if low + u * (high - low) < math.exp(-x * x / 2):
                    break
                continue
            v, state = _uniform(state)
            while math.log(u) ** 2 > -2 * _TAIL**2 * math.log(v):
                u, state = _uniform(state)
                v, state = _uniform(state)
            x = math.copysign(_TAIL - math.log(u) / _TAIL, x)
            break
        out[i] = x


@jit()
def next_word(state: State) -> tuple[np.uint64, State]:
    """One step of SFC64."""
    a, b, c, counter = state
    word = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return word, (b ^ (b >> np.uint64(11)), c + (c << np.uint64(3)), rotated + word, counter + np.uint64(1))


@jit()
def _uniform(state: State) -> tuple[float, State]:
    word, state = next_word(state)
    return (float(word >> np.uint64(12)) + 0.5) * 2.0**-52, state


@jit(nogil=True)
def separate_classes(x: Array, n1: Array, delta: float) -> Mask:
    """Move the first n1 points of each sample by Δe₁/2 and the others by -Δe₁/2. Returns which points are the first."""
    batch, _, n = x.shape
    first = np.empty((batch, n), dtype=np.bool_)
    for r in range(batch):
        size = int(n1[r])
        for i in range(n):
            x[r, 0, i] += delta / 2 if i < size else -delta / 2
        first[r, :size], first[r, size:] = True, False
    return first


@jit(nogil=True, fastmath={"reassoc", "contract"})
def table_sums(
    x: Array, groups: NDArray[np.uint8], lows: Array, width: float, scalars: Array, vectors: Array, cubic: bool
) -> tuple[Array, Array, Array]:
    """The Σ a(t), the Bₖ'Bₗ and, if ``cubic``, the Bₖ'CₗB₀ of `sample_controls`, where a point is (t, u).

    ``x`` has shape (batch, p, n). A table has an axis of groups, one of cells, and one of functions.
    ``lows`` holds the lower edge of each group's first cell. The end cells reach to infinity.
    """
    batch, p, n = x.shape
    _, cells, count = scalars.shape
    m = vectors.shape[2]
    flat_scalars, flat_vectors = scalars.ravel(), vectors.ravel()
    sums, products = np.empty((batch, count)), np.zeros((batch, m, m))
    rows, weights, along = np.empty(n, dtype=np.uint64), np.empty((m, n)), np.empty((p, m))
    triples, projected = np.zeros((batch, m * cubic, m)), np.empty(n)
    density = 1 / width
    for r in range(batch):
        for i in range(n):
            cell = int((x[r, 0, i] - lows[groups[r, i]]) * density)
            rows[i] = np.int64(groups[r, i]) * cells + min(max(cell, 0), cells - 1)
        for k in range(0, count, 4):
            s0 = s1 = s2 = s3 = 0.0
            for i in range(n):
                at = rows[i] * np.uint64(count) + np.uint64(k)
                s0 += flat_scalars[at]
                s1 += flat_scalars[at + np.uint64(1)]
                s2 += flat_scalars[at + np.uint64(2)]
                s3 += flat_scalars[at + np.uint64(3)]
            sums[r, k], sums[r, k + 1], sums[r, k + 2], sums[r, k + 3] = s0, s1, s2, s3
        for k in range(m):
            for i in range(n):
                weights[k, i] = flat_vectors[rows[i] * np.uint64(m) + np.uint64(k)]
        for j in range(1, p):
            for k in range(m):
                total = 0.0
                for i in range(n):
                    total += weights[k, i] * x[r, j, i]
                along[j, k] = total
                for other in range(k + 1):
                    products[r, k, other] += total * along[j, other]
        if cubic and m:
            projected[:] = 0.0
            for j in range(1, p):
                component = along[j, 0]
                for i in range(n):
                    projected[i] += component * x[r, j, i]
            for j in range(1, p):
                for k in range(m):
                    total, component = 0.0, along[j, 0]
                    for i in range(n):
                        total += weights[k, i] * (projected[i] * x[r, j, i] - component)
                    for other in range(m):
                        triples[r, other, k] += along[j, other] * total
    return sums, products, triples
