"""The compiled pass over each sample that finds the factors A, Q and R of ``controls``, in that module's notation."""

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array
from numeric.jit import inner, kernel
from numeric.lanes import LANES, Lanes, aligned, load, repeated, store


def table_sums(
    x: Array, groups: NDArray[np.uint8], lows: Array, width: float, table: Array, counts: tuple[int, int], cubic: bool
) -> Array:
    """A column for each sample: the A, the lower triangle of the Q, and if ``cubic`` the R.

    Parameters
    ----------
    x, groups
        The points, of shape (batch, p, n), and their groups.
    lows, width
        The lower edge of each group's first cell, and the width of a cell. The end cells reach to infinity.
    table, counts
        The functions from `tabulated`, and the numbers of the a and of the b among them.
    """
    (batch, p, n), (scalars, m) = x.shape, counts
    factors = np.empty((scalars + m * (m + 1) // 2 + cubic * m * m, batch))
    scratch = np.empty(n, dtype=np.intp), np.ones((3, n)), np.empty((p + 1, LANES))
    _sums(x, groups, lows, 1 / width, table, scalars, m, cubic, factors, *scratch)
    factors[scalars:] /= max(p - 1, 1)
    return factors


def tabulated(scalars: Array, vectors: Array) -> Array:
    """Functions of shape (count, groups, cells) as pages of eight: the b on the first, and the a on the others."""
    _, groups, cells = scalars.shape
    functions = np.zeros((LANES + len(scalars) + -len(scalars) % LANES, groups, cells))
    functions[: len(vectors)], functions[LANES : LANES + len(scalars)] = vectors, scalars
    table = aligned((len(functions) // LANES, groups * cells, LANES))
    table[...] = functions.reshape(-1, LANES, groups * cells).mT
    return table


@kernel
def _sums(
    x: Array,
    groups: NDArray[np.uint8],
    lows: Array,
    density: float,
    table: Array,
    scalars: int,
    m: int,
    cubic: bool,
    factors: Array,
    places: NDArray[np.intp],
    work: Array,
    along: Array,
) -> None:
    """Row j of ``along`` gets the jth coordinates of the B, and its last row is for passing results."""
    batch, p, n = x.shape
    cells, ones, projected, weights = table.shape[1] // len(lows), work[0], work[1], work[2]
    for r in range(batch):
        for i in range(n):
            cell = (x[r, 0, i] - lows[groups[r, i]]) * density
            places[i] = np.intp(groups[r, i]) * cells + np.int32(min(max(cell, 0.0), cells - 1.0))
        for k in range(scalars):
            if not k % LANES:
                store(along, (p, 0), _looked_up(table[1 + k // LANES], places, ones))
            factors[k, r] = along[p, k % LANES]
        for j in range(1, p):
            store(along, (j, 0), _looked_up(table[0], places, x[r, j]))
        row = scalars
        for k in range(m):
            sums = repeated(0.0)
            for j in range(1, p):
                sums += along[j, k] * load(along, (j, 0))
            store(along, (p, 0), sums)
            for other in range(k + 1):
                factors[row + other, r] = along[p, other]
            row += k + 1
        if not cubic:
            continue
        for k in range(row, len(factors)):
            factors[k, r] = 0.0
        for j in range(1, p):
            component = along[j, 0]
            for i in range(n):
                projected[i] = component * x[r, j, i] + (projected[i] if j > 1 else 0.0)
        for j in range(1, p):
            component = along[j, 0]
            for i in range(n):
                weights[i] = projected[i] * x[r, j, i] - component
            store(along, (p, 0), _looked_up(table[0], places, weights))
            for k in range(m * m):
                factors[row + k, r] += along[j, k // m] * along[p, k % m]


@inner
def _looked_up(page: Array, places: NDArray[np.intp], weights: Array) -> Lanes:
    """The sum of ``weights[i] * page[places[i]]``. It is kept in four parts, so that no addition waits for the last."""
    a = b = c = d = repeated(0.0)
    quartets = len(places) // 4
    for quartet in range(quartets):
        i = 4 * quartet
        a += weights[i] * load(page, (places[i], 0))
        b += weights[i + 1] * load(page, (places[i + 1], 0))
        c += weights[i + 2] * load(page, (places[i + 2], 0))
        d += weights[i + 3] * load(page, (places[i + 3], 0))
    for i in range(4 * quartets, len(places)):
        a += weights[i] * load(page, (places[i], 0))
    return (a + b) + (c + d)
