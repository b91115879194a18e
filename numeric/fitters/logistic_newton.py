"""Newton's method for the logistic likelihood, compiled.

Let zᵢ be (1, xᵢ), negated in class 2, so that wᵢ = zᵢ'θ is a margin and mᵢ = 1/(1 + exp wᵢ) the fitted chance of the
wrong class. The Newton step s solves Σ mᵢ(1-mᵢ) zᵢzᵢ's = Σ mᵢzᵢ. Both outcomes come with a proof:

- If every wᵢ > 0, then θ separates the classes and there is no maximum.
- If every zᵢ's < 1, the weights yᵢ = mᵢ(1 - (1-mᵢ)zᵢ's) are positive and Σ yᵢzᵢ = 0. No direction can then raise a
  margin without lowering another, so the maximum exists. A small gradient alone would not show this.

Anything else, quasi-separation included, is left undecided.
"""

import math

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Mask
from numeric.fitters.kernels import FAST, WEIGHTLESS, cholesky_step, decay, kernel
from numeric.jit import jit

FITTED, SEPARATED, UNDECIDED = 0, 1, 2

_STEPS = 200
# Points are held in blocks that fit the cache, padded with zeros to whole vector registers.
BLOCK, _LANES = 512, 16
# Convergence is quadratic, so a last change of this size in the margins leaves an error of about 1e-8 at most.
_SETTLED = 5e-4
_STALLED = 1e-2


@kernel
def newton(x: Array, first: Mask, theta: Array, centred: bool) -> NDArray[np.int8]:
    """Take each row of ``theta``, an intercept and slope, to the maximum. ``x`` has shape (batch, p, n).

    Columns are measured from their means, unless they are ``centred`` already.
    """
    batch, p, n = x.shape
    blocks = -(-n // BLOCK)
    width = _LANES * -(-n // (blocks * _LANES))
    z, margins, work = np.zeros((blocks, p + 1, width)), np.empty((blocks, width)), np.empty((3, width))
    system, vectors = np.empty((p + 2, p + 1)), np.empty((3, p + 1))
    point = vectors[0]
    centre, factor, status = np.empty(p), np.empty(p), np.empty(batch, dtype=np.int8)
    for r in range(batch):
        _standardise(x[r], first[r], centred, z, centre, factor)
        point[0] = theta[r, 0]
        for j in range(p):
            point[0] += theta[r, j + 1] * centre[j]
            point[j + 1] = theta[r, j + 1] / factor[j]
        status[r] = _climb(z, n, vectors, system, margins, work)
        theta[r, 0] = point[0]
        for j in range(p):
            theta[r, j + 1] = point[j + 1] * factor[j]
            theta[r, 0] -= theta[r, j + 1] * centre[j]
    return status


@kernel
def newton_on_blocks(z: Array, n: int) -> tuple[int, Array]:
    """The status and θ of one sample, from its n vectors zᵢ in an array of shape (blocks, p + 1, BLOCK)."""
    blocks, q, width = z.shape
    vectors = np.zeros((3, q))
    return _climb(z, n, vectors, np.empty((q + 1, q)), np.empty((blocks, width)), np.empty((3, width))), vectors[0]


@jit(forceinline=True, fastmath=FAST, error_model="numpy")
def _standardise(x: Array, first: Mask, centred: bool, z: Array, centre: Array, factor: Array) -> None:
    p, n = x.shape
    width = z.shape[2]
    for j in range(p):
        total = spread = 0.0
        for i in range(n):
            total += x[j, i]
        mean = 0.0 if centred else total / n
        for i in range(n):
            spread += abs(x[j, i] - mean)
        centre[j], factor[j] = mean, n / spread if spread else 1.0
    for b in range(len(z)):
        labels = first[b * width : (b + 1) * width]
        for i in range(len(labels)):
            z[b, 0, i] = 1.0 if labels[i] else -1.0
        for j in range(p):
            column, mean, scale = x[j, b * width :], centre[j], factor[j]
            for i in range(len(labels)):
                z[b, j + 1, i] = z[b, 0, i] * scale * (column[i] - mean)


@jit(forceinline=True, fastmath=FAST, error_model="numpy")
def _climb(z: Array, n: int, vectors: Array, system: Array, margins: Array, work: Array) -> int:
    point, origin, step = vectors[0], vectors[1], vectors[2]
    margins[:] = 0.0
    _move(z, point, margins, work)
    best = previous = np.inf
    for _ in range(_STEPS):
        loss, right = _expand(z, margins, system, work)
        if right == n:
            return SEPARATED
        # A step that moves no margin by more than 1 always gains. A longer one is halved until it does.
        if previous > 1 and loss > best:
            for j in range(len(step)):
                step[j] /= 2
                point[j] = origin[j] + step[j]
            margins[:] = 0.0
            _move(z, point, margins, work)
            continue
        if not cholesky_step(system, step):
            break
        change = _move(z, step, margins, work)
        for j in range(len(step)):
            origin[j] = point[j]
            point[j] += step[j]
        if change < _SETTLED or previous / 2 < change < _STALLED:
            return FITTED
        best, previous = loss, change
    return UNDECIDED


@jit(forceinline=True, fastmath=FAST, error_model="numpy")
def _move(z: Array, step: Array, margins: Array, work: Array) -> float:
    """Add the step to the margins. Returns the largest change among the points that have any weight."""
    blocks, q, width = z.shape
    # Positive doubles are ordered as their bits are, and a maximum of integers is vectorised.
    largest = 0
    for b in range(blocks):
        for i in range(width):
            work[0, i] = 0.0
        for j in range(q):
            s = step[j]
            for i in range(width):
                work[0, i] += s * z[b, j, i]
        for i in range(width):
            before, move = margins[b, i], work[0, i]
            margins[b, i] = before + move
            size = 0.0 if min(before, before + move) > WEIGHTLESS else abs(move)
            largest = max(largest, int(np.float64(size).view(np.int64)))
    return np.int64(largest).view(np.float64)


@jit(forceinline=True, fastmath=FAST, error_model="numpy")
def _expand(z: Array, margins: Array, system: Array, work: Array) -> tuple[float, int]:
    """Fill ``system`` with the information's lower triangle above the score. Returns the loss and the points right."""
    blocks, q, width = z.shape
    system[:] = 0.0
    loss, right = 0.0, 0
    for b in range(blocks):
        for i in range(width):
            work[2, i] = decay(abs(margins[b, i]))
        product = 1.0
        for i in range(width):
            w, e = margins[b, i], work[2, i]
            larger = 1 / (1 + e)
            work[0, i] = e * larger if w > 0 else larger
            work[1, i] = e * larger * larger
            product *= 1 + e
            loss += (abs(w) - w) / 2
            right += w > 1e-6
        loss += math.log(product)
        for j in range(q):
            score = 0.0
            for i in range(width):
                score += work[0, i] * z[b, j, i]
                work[2, i] = work[1, i] * z[b, j, i]
            system[q, j] += score
            for k in range(0, j + 1, 3):
                k1, k2 = min(k + 1, j), min(k + 2, j)
                s0 = s1 = s2 = 0.0
                for i in range(width):
                    s0 += work[2, i] * z[b, k, i]
                    s1 += work[2, i] * z[b, k1, i]
                    s2 += work[2, i] * z[b, k2, i]
                s0, s1, s2 = s0 + system[j, k], s1 + system[j, k1], s2 + system[j, k2]
                system[j, k], system[j, k1], system[j, k2] = s0, s1, s2
    return loss, right


@kernel
def score_spread(x: Array, first: Mask, slope: Array) -> Array:
    """The pooled within-class standard deviation of slope'x, over n - 2. ``x`` has shape (batch, p, n)."""
    batch, p, n = x.shape
    scores, spread = np.empty(n), np.empty(batch)
    for r in range(batch):
        scores[:] = 0.0
        for j in range(p):
            s, origin = slope[r, j], x[r, j, 0]
            for i in range(n):
                scores[i] += s * (x[r, j, i] - origin)
        n1 = sum1 = sum2 = squares = 0.0
        for i in range(n):
            member = 1.0 if first[r, i] else 0.0
            n1 += member
            sum1 += member * scores[i]
            sum2 += (1 - member) * scores[i]
        mean1, mean2 = sum1 / max(n1, 1), sum2 / max(n - n1, 1)
        for i in range(n):
            squares += (scores[i] - (mean1 if first[r, i] else mean2)) ** 2
        spread[r] = math.sqrt(squares / max(n - 2, 1))
    return spread
