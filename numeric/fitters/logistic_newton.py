"""Newton's method for the logistic likelihood, compiled.

Let zᵢ be (1, xᵢ), negated in class 2, so that wᵢ = zᵢ'θ is a margin and mᵢ = 1/(1 + exp wᵢ) the fitted chance of the
wrong class. The Newton step s solves Σ mᵢ(1-mᵢ) zᵢzᵢ's = Σ mᵢzᵢ. Both outcomes come with a proof:

- If every wᵢ > 0, then θ separates the classes and there is no maximum.
- If every zᵢ's < 1, the weights yᵢ = mᵢ(1 - (1-mᵢ)zᵢ's) are positive and Σ yᵢzᵢ = 0. No direction can then raise a
  margin without lowering another, so the maximum exists. A small gradient alone would not show this.

Anything else, quasi-separation included, is left undecided.
"""

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Mask
from numeric.fitters.kernels import BLOCK, WEIGHTLESS, combination, softplus_sums, solve_definite
from numeric.jit import inner, kernel
from numeric.lanes import LANES, absolute, if_above, largest, load, padded, repeated, store, total

FITTED, SEPARATED, UNDECIDED = 0, 1, 2

_STEPS = 200
# Convergence is quadratic, so a last change of this size in the margins leaves an error of about 1e-8 at most.
_SETTLED = 5e-4
_STALLED = 1e-2
_CLEAR_MARGIN = 1e-6

Scratch = tuple[Array, Array, Array, Array]


def newton(x: Array, first: Mask, theta: Array, *, centred: bool = False) -> NDArray[np.int8]:
    """Take each row of ``theta``, an intercept and slope, to the maximum. ``x`` has shape (batch, p, n).

    Columns are measured from their means, unless they are ``centred`` already. Returns each sample's outcome.
    """
    batch, p, n = x.shape
    status = np.empty(batch, dtype=np.int8)
    _newton(x, first, theta, centred, status, padded(p + 1, n), np.empty((2, p)), _scratch(p + 1, n))
    return status


def newton_on_rows(z: Array, n: int) -> tuple[int, Array]:
    """The outcome and θ of one sample, from its n vectors zᵢ in the columns of a `numeric.lanes.padded` matrix."""
    scratch = _scratch(len(z), n)
    return _climb_once(z, scratch), scratch[0][0]


def _scratch(q: int, n: int) -> Scratch:
    """Three vectors, of which θ is the first; a system; the negated margins, ones and zeros; and a block's terms."""
    points = padded(3, n)
    points[1, :n] = 1
    return np.zeros((3, q)), np.empty((q + 1, q)), points, padded(2, BLOCK)


@kernel
def _climb_once(z: Array, scratch: Scratch) -> int:
    return _climb(z, scratch)


@kernel
def _newton(
    x: Array,
    first: Mask,
    theta: Array,
    centred: bool,
    status: NDArray[np.int8],
    z: Array,
    units: Array,
    scratch: Scratch,
) -> None:
    point, centre, factor = scratch[0][0], units[0], units[1]
    for r in range(len(x)):
        _standardise(x[r], first[r], centred, z, centre, factor)
        point[0] = theta[r, 0]
        for j in range(len(centre)):
            point[0] += theta[r, j + 1] * centre[j]
            point[j + 1] = theta[r, j + 1] / factor[j]
        status[r] = _climb(z, scratch)
        theta[r, 0] = point[0]
        for j in range(len(centre)):
            theta[r, j + 1] = point[j + 1] * factor[j]
            theta[r, 0] -= theta[r, j + 1] * centre[j]


@inner
def _standardise(x: Array, first: Mask, centred: bool, z: Array, centre: Array, factor: Array) -> None:
    """Fill z from columns that are less their ``centre`` and times a ``factor``, for a mean absolute value of 1."""
    p, n = x.shape
    for i in range(n):
        z[0, i] = 1.0 if first[i] else -1.0
    for j in range(p):
        row, mean = z[j + 1], 0.0
        for i in range(n):
            row[i] = x[j, i]
            mean += x[j, i]
        for i in range(n, len(row)):  # An earlier sample that was not finite leaves NaN in the padding.
            row[i] = 0.0
        mean, sizes = 0.0 if centred else mean / n, repeated(0.0)
        for i in range(0, n, LANES):
            signed = load(z, (0, i)) * (load(row, (i,)) - mean)
            store(row, (i,), signed)
            sizes += absolute(signed)
        spread = total(sizes)
        centre[j], factor[j] = mean, (scale := n / spread if spread else 1.0)
        for i in range(0, n, LANES):
            store(row, (i,), load(row, (i,)) * scale)


@inner
def _climb(z: Array, scratch: Scratch) -> int:
    vectors, system, points, terms = scratch
    point, origin, step = vectors[0], vectors[1], vectors[2]
    best = previous = np.inf
    restart = True
    for _ in range(_STEPS):
        change, separates = _move(z, point if restart else step, restart, points)
        if not restart:
            if change < _SETTLED or previous / 2 < change < _STALLED:
                return FITTED
            previous = change
        if separates:
            return SEPARATED
        loss = softplus_sums(z, points[0], points[1], points[2], terms, system)
        # A step that moves no margin by more than 1 always gains. A longer one is halved until it does.
        restart = previous > 1 and loss > best
        if restart:
            for j in range(len(step)):
                step[j] /= 2
                point[j] = origin[j] + step[j]
            continue
        if not solve_definite(system, step):
            break
        for j in range(len(step)):
            origin[j] = point[j]
            point[j] += step[j]
        best = loss
    return UNDECIDED


@inner
def _move(z: Array, step: Array, restart: bool, points: Array) -> tuple[float, bool]:
    """Add the step to the margins, or with ``restart`` to zero.

    Returns the largest change among the points that have any weight, and whether every margin is now positive.
    """
    change = wrong = summed = repeated(0.0)
    for i in range(0, z.shape[1], LANES):
        move = combination(z, step, i)
        before = repeated(0.0) if restart else load(points, (0, i))
        after = before - move
        store(points, (0, i), after)
        size = if_above(-WEIGHTLESS, if_above(before, after, before, after), 0.0, absolute(move))
        change = if_above(size, change, size, change)
        wrong += if_above(-_CLEAR_MARGIN, after, 0.0, load(points, (1, i)))
        summed += size
    # A maximum passes over a NaN, which must not count as a small change.
    return largest(change) if total(summed) < np.inf else np.inf, not total(wrong)
