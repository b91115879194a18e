"""The linear discriminant for the samplers that load Numba, where LAPACK's fixed cost per sample would dominate."""

import math

import numpy as np

from numeric.arrays import Array, Mask
from numeric.fitters.kernels import orthonormalise
from numeric.fitters.linear import as_columns
from numeric.fitters.normal import NormalFitter, Pooled
from numeric.jit import kernel
from numeric.lanes import padded


class CompiledNormalFitter(NormalFitter):
    """Only the factorisation differs. It is the Gram-Schmidt of the mixture fitter, which is as accurate as QR."""

    @staticmethod
    def pooled(x: Array, first: Mask, sizes: Array, overwrite: bool) -> Pooled:
        columns, first = as_columns(x, first)
        batch, p, n = columns.shape
        found = np.empty((batch, 2, p)), np.empty((batch, p, n)), np.zeros((batch, p, p)), np.empty(batch, dtype=bool)
        _pool(columns, first, sizes, *found, padded(p + 2, n), np.empty((p + 2, p + 2)))
        means, residuals, whitener, singular = found
        whitener[singular] = np.eye(p)
        return Pooled(means, residuals.mT, whitener, singular)


@kernel
def _pool(
    x: Array,
    first: Mask,
    sizes: Array,
    means: Array,
    residuals: Array,
    whitener: Array,
    singular: Mask,
    z: Array,
    root: Array,
) -> None:
    """The classes' indicators come first in z. So the first two rows of ``root`` have the means, and the rest R/√n."""
    batch, p, n = x.shape
    for r in range(batch):
        one, two = math.sqrt(n / sizes[r, 0]), math.sqrt(n / sizes[r, 1])
        for i in range(n):
            z[0, i], z[1, i] = (one, 0.0) if first[r, i] else (0.0, two)
        for j in range(p):
            origin = x[r, j, 0]
            for i in range(n):
                z[j + 2, i] = x[r, j, i] - origin
        singular[r] = not orthonormalise(z, n, 2, root)
        for j in range(p):
            origin, mean1, mean2 = x[r, j, 0], one * root[0, j + 2], two * root[1, j + 2]
            means[r, 0, j], means[r, 1, j] = mean1, mean2
            for i in range(n):
                residuals[r, j, i] = x[r, j, i] - origin
            for i in range(n):
                residuals[r, j, i] -= mean1 if first[r, i] else mean2
        for j in range(p):
            inverse = 1 / root[j + 2, j + 2]
            whitener[r, j, j] = inverse / math.sqrt(n)
            for i in range(j):
                value = 0.0
                for k in range(i, j):
                    value -= whitener[r, i, k] * root[k + 2, j + 2]
                whitener[r, i, j] = value * inverse
