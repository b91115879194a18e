"""Passes over a sample a block of rows at a time, so that no temporary array is as large as the sample."""

from collections.abc import Iterable

import numpy as np

from numeric.arrays import Array

_ROWS = 4096


def row_blocks(n: int) -> list[slice]:
    """Slices that cover n rows in order."""
    return [slice(start, start + _ROWS) for start in range(0, max(n, 1), _ROWS)]


def triangular_factor(blocks: Iterable[Array]) -> Array:
    """The R of the QR factorisation of blocks of shape (..., rows, p), set one below another."""
    rest = iter(blocks)
    root = np.asarray(np.linalg.qr(next(rest), mode="r"))
    for block in rest:
        root = np.asarray(np.linalg.qr(np.concatenate([root, block], axis=-2), mode="r"))
    return root
