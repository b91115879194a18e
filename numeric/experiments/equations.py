"""Estimating equations as callables, and what one observation says about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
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
_SAME_INFORMATION = 1e-5
_LARGEST_OFFSET = 1e-4
_NOT_CENTRED = (
    "In double precision the equations do not have mean zero at these parameters; choose less extreme values."
)


@dataclass(frozen=True, kw_only=True)
class Separated:
    """Equations that depend on a sample only through the means of a few terms, its sufficient statistics.

    ``rows(*terms(*x), *unknowns)`` are the equations' rows, and are affine in the terms.
    """

    terms: Rows
    rows: Rows


@dataclass(frozen=True, kw_only=True)
class Equations:
    """k equations for k unknowns, as functions of arrays ``(*x, *unknowns)``, where x is an observation.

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
    followers
        As in `Start`. Each is a fit of its own.
    cost
        Rough seconds for the integrals in the rows of one censored observation, if there are any.
    """

    rows: Rows
    curvatures: Rows
    limits: tuple[float, ...]
    ranges: tuple[tuple[float, float], ...]
    separated: Separated | None = None
    fits: tuple[int, ...] = ()
    taylor: Rows = no_taylor_form
    followers: int = 0
    cost: float = 0.0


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


def evaluated(law: Atoms, equations: Equations) -> tuple[Array, Mask]:
    """The rows and curvatures at the true values, and the atoms that are not so far out that these overflow."""
    arguments = (*law.points, *equations.limits)
    rows = stacked([*equations.rows(*arguments), *equations.curvatures(*arguments)], len(law.probabilities))
    return rows, np.asarray((np.abs(rows) < 1e150).all(0))


def tabulate(whole: Atoms, equations: Equations) -> Table:
    """Evaluate the equations at the atoms. Those at which they overflow are left out."""
    limits, k = np.array(equations.limits), len(equations.limits)
    rows, kept = evaluated(whole, equations)
    if not whole.probabilities[~kept].sum() <= _LARGEST_OFFSET / whole.period:
        raise ConvergenceError(_NOT_CENTRED)
    law, rows = whole.part(kept), rows[:, kept]
    x, p = law.points, law.probabilities
    values, slopes, curvatures = rows[:k], rows[k : k + k * k], rows[-(k**3) :]
    lower, upper = np.array(equations.ranges).T
    same_fit = np.equal.outer(equations.fits, equations.fits) if equations.fits else True
    try:
        whitening = np.linalg.inv(np.linalg.cholesky((values * p) @ values.T * same_fit))
        start = Start(
            values=limits,
            lower=lower,
            upper=upper,
            jacobian=(slopes @ p).reshape(k, k),
            whitening=whitening,
            followers=equations.followers,
        )
        axes = start.axes
    except np.linalg.LinAlgError:
        raise ConvergenceError("The equations are singular at these parameters; choose other values.") from None
    white = whitening @ values
    offset = float(np.linalg.norm(white @ p))
    if not offset <= _LARGEST_OFFSET:
        raise ConvergenceError(_NOT_CENTRED)
    slopes = np.einsum("ia,abx,bj->ijx", whitening, slopes.reshape(k, k, -1), axes, optimize=True).reshape(k * k, -1)
    bend = np.einsum("ia,abc,bj,cl->ijl", whitening, (curvatures @ p).reshape(k, k, k), axes, axes)
    nearness = ((axes.T / start.room) ** 2).sum()
    growth = ((white**3 @ p) ** 2).sum() + (slopes**2 @ p).sum() + (bend**2).sum() / 4 + nearness
    basis, levels = orthonormal([white, slopes, curvatures], p, law.strata)
    terms = None
    if equations.separated:
        terms = stacked(equations.separated.terms(*x), len(p))
        again = whitening @ stacked(equations.separated.rows(*terms, *limits)[:k], len(p))
        terms = terms if (np.abs(again - white) @ p).max() <= _SAME_VALUE else None
    return Table(
        law=law,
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
        part, places = law.every(atoms)
        if (np.abs(powers[:, places] @ part.probabilities - moments) <= tolerances).all():
            return tabulate(part, equations)
    return table


def require_settled(table: Table, other: Atoms, equations: Equations) -> None:
    """Refuse unless fewer values of the drawn covariates give the equations the same covariance and slopes."""
    (rows, kept), start, k = evaluated(other, equations), table.start, len(equations.limits)
    white, p = start.whitening @ rows[:k, kept], other.probabilities[kept]
    slopes = start.whitening @ (rows[k : k + k * k, kept] @ p).reshape(k, k) @ start.axes
    if not max(np.abs(white**2 @ p - 1).max(), np.abs(slopes + np.eye(k)).max()) <= _SAME_INFORMATION:
        raise ConvergenceError(
            "The means over the drawn covariates do not settle at these parameters; "
            "choose less extreme values, draw fewer covariates, or give them as a design."
        )
