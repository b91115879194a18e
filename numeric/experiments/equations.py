"""Estimating equations as callables, and what one observation says about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.errors import ConvergenceError
from numeric.estimators.definitions import no_taylor_form
from numeric.experiments.average_controls import orthonormal
from numeric.experiments.law import Atoms
from numeric.fitters.newton import Start

Rows = Callable[..., Sequence[Any]]

_FEWEST_ATOMS = 48
_MOST_ATOMS = 4096
_SAME_MEAN = 1e-12
_SAME_MOMENT = 1e-8
_SAME_VALUE = 1e-12
_LARGEST_OFFSET = 1e-4


@dataclass(frozen=True, kw_only=True)
class Separated:
    """``rows(*terms(x), *unknowns)`` are the equations' rows, and are affine in the terms."""

    terms: Rows
    rows: Rows


@dataclass(frozen=True, kw_only=True)
class Equations:
    """k equations for k unknowns, as functions of arrays ``(x, *unknowns)``.

    Attributes
    ----------
    rows
        The equations, their k² derivatives equation by equation and, if they are scores, the log-density.
    curvatures
        Their k³ second derivatives, which serve only as controls and to choose sample sizes.
    taylor
        The equations alone, for unknowns that are Taylor numbers.
    limits, ranges
        What each unknown tends to, and the open interval in which it is sought.
    separated
        The same rows through a few functions of x alone, so that a refit needs only their sample means.
    fits
        Where several fits are stacked, the number of the one that each equation belongs to. Two may share an equation.
    """

    rows: Rows
    curvatures: Rows
    limits: tuple[float, ...]
    ranges: tuple[tuple[float, float], ...]
    separated: Separated | None = None
    fits: tuple[int, ...] = ()
    taylor: Rows = no_taylor_form


def stacked(rows: Sequence[Any], length: int) -> Array:
    """Rows, some of which may be constants, as one array."""
    return np.array([np.broadcast_to(row, length) for row in rows], dtype=float).reshape(len(rows), length)


@dataclass(frozen=True, kw_only=True, eq=False)
class Table:
    """Functions of one observation at each atom of a law, at the true values.

    Attributes
    ----------
    basis, levels
        The equations and their derivatives, made orthonormal.
    terms
        Those of the separated equations; None if there are none, or if separating would lose digits.
    offset
        How far the root under the atoms is from the limits, in standard deviations for one observation.
    growth
        The sum of the squared relative sizes of what makes the root nonlinear and not normal.
    """

    law: Atoms
    start: Start
    basis: Array
    levels: tuple[int, ...]
    terms: Array | None
    offset: float
    growth: float


def tabulate(law: Atoms, equations: Equations) -> Table:
    """Evaluate the equations at the atoms. Atoms so far out that the equations overflow are left out."""
    limits, k = np.array(equations.limits), len(equations.limits)
    rows = stacked([*equations.rows(law.points, *limits), *equations.curvatures(law.points, *limits)], len(law.points))
    kept = (np.abs(rows) < 1e150).all(0)
    x, rows, p = law.points[kept], rows[:, kept], law.probabilities[kept] / law.probabilities[kept].sum()
    values, slopes, curvatures = rows[:k], rows[k : k + k * k], rows[-(k**3) :]
    lower, upper = np.array(equations.ranges).T
    same_fit = np.equal.outer(equations.fits, equations.fits) if equations.fits else True
    try:
        whitening = np.linalg.inv(np.linalg.cholesky((values * p) @ values.T * same_fit))
        start = Start(values=limits, lower=lower, upper=upper, jacobian=(slopes @ p).reshape(k, k), whitening=whitening)
        axes = start.axes
    except np.linalg.LinAlgError:
        raise ConvergenceError("The equations are singular at these parameters; choose other values.") from None
    white = whitening @ values
    offset = float(np.linalg.norm(white @ p))
    if not offset + law.probabilities[~kept].sum() <= _LARGEST_OFFSET:
        raise ConvergenceError(
            "In double precision the equations do not have mean zero at these parameters; choose less extreme values."
        )
    slopes = np.einsum("ia,abx,bj->ijx", whitening, slopes.reshape(k, k, -1), axes, optimize=True).reshape(k * k, -1)
    bend = np.einsum("ia,abc,bj,cl->ijl", whitening, (curvatures @ p).reshape(k, k, k), axes, axes)
    nearness = ((axes.T / start.room) ** 2).sum()
    growth = ((white**3 @ p) ** 2).sum() + (slopes**2 @ p).sum() + (bend**2).sum() / 4 + nearness
    basis, levels = orthonormal([white, slopes, curvatures], p)
    terms = None
    if equations.separated:
        terms = stacked(equations.separated.terms(x), len(x))
        again = whitening @ stacked(equations.separated.rows(*terms, *limits)[:k], len(x))
        terms = terms if (np.abs(again - white) @ p).max() <= _SAME_VALUE else None
    return Table(
        law=Atoms(x, p, law.is_lattice),
        start=start,
        basis=basis,
        levels=levels,
        terms=terms,
        offset=offset,
        growth=float(growth),
    )


def thinned(table: Table, equations: Equations) -> Table:
    """The coarsest part of a lattice that keeps the first four moments of the equations and of their derivatives."""
    law = table.law
    if not law.is_lattice:
        return table
    powers = np.vstack([table.basis**degree for degree in range(1, 5)])
    moments = powers @ law.probabilities
    tolerances = _SAME_MOMENT * (np.abs(powers) @ law.probabilities)
    tolerances[: table.levels.count(0)] = _SAME_MEAN
    for atoms in np.geomspace(_FEWEST_ATOMS, _MOST_ATOMS, 20):
        part = slice(None, None, max(int(len(law.points) / atoms), 1))
        p = law.probabilities[part] / law.probabilities[part].sum()
        if (np.abs(powers[:, part] @ p - moments) <= tolerances).all():
            return tabulate(Atoms(law.points[part], p, True), equations)
    return table
