"""Passes over a sample a block of rows at a time, so that no temporary array is as large as the sample."""

import functools
from collections.abc import Iterable

import numpy as np

from numeric.arrays import Array

_ROWS = 4096
_below_diagonal = functools.lru_cache(maxsize=8)(functools.partial(np.tri, dtype=bool))


def row_blocks(n: int) -> list[slice]:
    """Slices that cover n rows in order."""
    return [slice(start, start + _ROWS) for start in range(0, max(n, 1), _ROWS)]


def triangular_factor(blocks: Iterable[Array]) -> Array:
    """The R of the QR factorisation of blocks of shape (..., rows, p), set one below another."""
    rest = iter(blocks)
    root = _factor(next(rest))
    for block in rest:
        root = _factor(np.concatenate([root, block], axis=-2))
    return root


def _factor(x: Array) -> Array:
    """NumPy's mode "r", which for a small matrix spends a third of its time on making the triangular mask."""
    packed = np.linalg.qr(x, mode="raw")[0].mT[..., : x.shape[-1], :]
    return np.where(_below_diagonal(*packed.shape[-2:], -1), 0.0, packed)
