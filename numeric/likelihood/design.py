"""A design in an orthonormal basis of its columns, where units and uncentred covariates no longer matter."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from numeric.arrays import Array
from numeric.errors import InputError

_DEPENDENT = 1e-10
"""A column counts as dependent when less than this share of it is its own."""
_lower = functools.lru_cache(maxsize=8)(np.tri)


def orthonormal(design: Array, names: Sequence[str]) -> tuple[Array, Array]:
    """An orthonormal basis of the columns, and the matrix that takes its coefficients to those of the columns.

    A singular design is refused, with the dependent columns named.
    """
    rows, width = design.shape
    if rows < width:
        raise InputError(f"The design has {width} columns and only {rows} rows; add rows, or leave columns out.")
    root = lapack.dgeqrf(design)[0][:width] * _lower(width).T
    sizes = np.hypot.reduce(root, axis=0)
    for j in (abs(root.diagonal()) <= _DEPENDENT * sizes).nonzero()[0].tolist():
        if not sizes[j]:
            raise InputError(f"The design is singular: the column {names[j]!r} is all zero; leave it out.")
        shares = np.abs(np.linalg.solve(root[:j, :j], root[:j, j])) * sizes[:j] / sizes[j]
        others = ", ".join(repr(names[i]) for i in np.flatnonzero(shares > 1e-7).tolist())
        raise InputError(
            f"The design is singular: the column {names[j]!r} is a linear combination of {others}; "
            "leave one of them out."
        )
    back = lapack.dtrtri(root)[0]
    return (back.T @ design.T).T, back  # Each column of the basis is contiguous.
