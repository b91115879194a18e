"""The discriminants where a covariance is singular: their limits as a ridge λI on standardised columns vanishes.

For a covariance S with the projection P on its null space, (S + λI)⁻¹ = P/λ + S⁺ + O(λ), where S⁺ is the
pseudo-inverse. A score is therefore infinite wherever the term in P does not cancel, and is otherwise that of the
pseudo-inverse. It cancels everywhere in the commonest case, a column that is constant in the rows fitted.
"""

import math
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array, Mask
from numeric.fitters.rules import Rule
from numeric.setting import Divisor, covariance_divisor

NEGLIGIBLE = 1e-9
"""A length on standardised columns that is taken for rounding."""


@dataclass(frozen=True, eq=False)
class Standardiser:
    """Centres and scales each column. The means are ``origin + rest``, which is more exact than one number."""

    origin: Array
    rest: Array
    scale: Array

    def __call__(self, points: Array) -> Array:
        return np.asarray((points - self.origin - self.rest) * self.scale)


def standardiser(x: Array) -> Standardiser:
    """The map that gives each column of x the mean 0 and the variance 1. It takes a constant column to zero."""
    # Measured from one of the points, a constant column is exactly zero and a large offset costs no digits.
    origin = x[0] + (x - x[0]).mean(0)
    offsets = x - origin
    spread = offsets.std(0)
    return Standardiser(origin, offsets.mean(0), np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0))


def axes(rows: Array) -> tuple[Array, Array, Array]:
    """Orthonormal columns that span the rows, the rows' length along each, and orthonormal columns for the rest."""
    _, lengths, directions = np.linalg.svd(np.linalg.qr(rows, mode="r"))
    rank = np.count_nonzero(lengths > NEGLIGIBLE * math.sqrt(len(rows)))
    return directions[:rank].T, lengths[:rank], directions[rank:].T


def diverging(rate: Array, rounding: Array | float, otherwise: Array) -> Array:
    """Infinity with the sign of ``rate``, and ``otherwise`` where the rate is no more than rounding."""
    return np.where(np.abs(rate) > rounding, np.copysign(np.inf, rate), otherwise)


def sizes_of(z: Array) -> Array:
    """The scale of the rounding in a linear function of each standardised row."""
    return np.asarray(1 + np.linalg.norm(z, axis=-1))


def normal_limit(x: Array, first: Mask | Array, *, divisor: Divisor, log_odds: float | None) -> Rule:
    """The rule with a pooled covariance. ``first`` may also hold each row's chance of being of class 1."""
    standard, members = standardiser(x), np.array([first, 1.0 - first])
    z, sizes = standard(x), members.sum(1)
    means = members @ z / sizes[:, None]
    span, lengths, null = axes(np.vstack([np.sqrt(m)[:, None] * (z - c) for m, c in zip(members, means, strict=True)]))
    gap, odds = means[0] - means[1], math.log(sizes[0] / sizes[1]) if log_odds is None else log_odds
    slope = max(covariance_divisor(len(x), divisor), 1) * span @ (gap @ span / lengths**2)
    apart = float(np.linalg.norm(gap @ null))
    direction = null @ (gap @ null) / apart if apart > NEGLIGIBLE else np.zeros_like(gap)

    def scores(points: Array) -> Array:
        centred = standard(points) - means.mean(0)
        return diverging(centred @ direction, NEGLIGIBLE * sizes_of(centred), odds + centred @ slope)

    return Rule(scores, math.inf if direction.any() else math.sqrt(abs(slope @ gap)), odds)


def quadratic_limit(x: Array, first: Mask, *, log_odds: float | None) -> Rule:
    """The rule with a covariance for each class. It has no D, and reports 1.

    A point goes to the class whose flat it is nearer to (the term in 1/λ), failing that to the class whose flat has
    fewer dimensions (the term in log λ), and failing that by the pseudo-inverses and pseudo-determinants.
    """
    standard = standardiser(x)
    classes = [standard(x[rows]) for rows in (first, ~first)]
    shapes = [(z.mean(0), *axes(z - z.mean(0)), math.sqrt(max(len(z) - 1, 1))) for z in classes]
    odds = math.log(len(classes[0]) / len(classes[1])) if log_odds is None else log_odds

    def scores(points: Array) -> Array:
        z, terms = standard(points), []
        for mean, span, lengths, null, root in shapes:
            spread = lengths / root
            density = -(((z - mean) @ span / spread) ** 2).sum(-1) / 2 - np.log(spread).sum()
            terms.append([-np.linalg.norm((z - mean) @ null, axis=-1), np.full(density.shape, null.shape[1]), density])
        nearer, flatter, finite = np.array(terms[0]) - np.array(terms[1])
        return diverging(nearer, NEGLIGIBLE * sizes_of(z), diverging(flatter, 0, odds + finite))

    return Rule(scores, 1.0, odds)
