"""The law of one point's margin under fitted quadratic rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import betainc, gammainc

from numeric.arrays import Array
from numeric.fitters.quadratic import QuadraticRule
from numeric.setting import Setting
from numeric.simulation.margins import MarginLaw, pieces
from numeric.simulation.quadratic.inversion import chance_negative

DIRECTIONS = 4


@dataclass(frozen=True, kw_only=True)
class FormLaw(MarginLaw):
    """The law of centre + scale'z + z'·matrix·z, for each replicate. It serves step functions only.

    z is standard normal or, given ``directions``, the whitened residual of one of ``size`` training points.
    """

    matrix: Array
    directions: Array | None = None
    size: Array | float = 0.0

    def of_steps(self, function: Callable[[Array], Any], kinks: Sequence[Any]) -> Array:
        """E function(w), for a function that is constant between its kinks."""
        if not len(kinks):
            return np.full_like(self.centre, function(self.centre))
        cuts, inside = pieces(kinks)
        levels = [1.0 * function(w) for w in inside]
        drops = ((low - high) * self.below(cut) for cut, (low, high) in zip(cuts, pairwise(levels), strict=True))
        return np.asarray(levels[-1] + sum(drops))

    def sample(self, generator: np.random.Generator, count: int) -> Array:
        """The margins of independent new points, a row for each."""
        (squares, slopes), z = self.diagonalised, generator.standard_normal((count, *self.scale.shape))
        return np.asarray(self.centre + np.einsum("krj,krj->kr", z, slopes + squares * z))

    def below(self, cut: Array) -> Array:
        """P(w < cut). A law of one replicate takes any number of cuts."""
        constants = self.centre - cut
        squares, slopes = (np.broadcast_to(part, (len(constants), part.shape[1])) for part in self.diagonalised)
        chance = chance_negative(squares, slopes, constants)
        return chance if self.directions is None else chance + self._training_excess(self.directions, constants)

    @cached_property
    def diagonalised(self) -> tuple[Array, Array]:
        """The coefficients of zⱼ² and of zⱼ, on the matrix's own axes."""
        values, vectors = np.linalg.eigh(self.matrix)
        return values, np.einsum("rj,rjk->rk", self.scale, vectors)

    def _training_excess(self, directions: Array, constants: Array) -> Array:
        """An unbiased estimate of how much likelier a training point is than a normal one to fall below the cut.

        Given its class's mean and covariance, the residual of one of m points is spherical, with m|z|²/(m-1)² a
        Beta(p/2, (m-1-p)/2) variable. On each line through the centre the margin is a quadratic, so both chances are
        exact there, and their difference is of order 1/m.
        """
        p, m = directions.shape[-1], np.reshape(self.size, (-1, 1))
        a = np.einsum("rkj,rkj->rk", directions @ self.matrix, directions)
        b, c = np.einsum("rkj,rj->rk", directions, self.scale), constants[:, None]
        discriminant = b * b - 4 * a * c
        q = -(b + np.copysign(np.sqrt(np.abs(discriminant)), b)) / 2

        def excess(r: Array) -> Array:
            share = np.minimum(m * r * r / (m - 1) ** 2, 1)
            return np.asarray(np.sign(r) * (betainc(p / 2, (m - 1 - p) / 2, share) - gammainc(p / 2, r * r / 2)) / 2)

        # The margin rises through the root c/q if b is positive, and falls through the other.
        return np.asarray(np.where(discriminant > 0, np.copysign(1, b) * (excess(c / q) - excess(q / a)), 0).mean(1))


def true_rule(setting: Setting) -> QuadraticRule:
    """The Bayes rule, as a batch of one."""
    means, deviations = setting.populations()
    roots = deviations[:, :, None] * np.eye(setting.p)
    return QuadraticRule(means=means[None], roots=roots[None], log_odds=np.array([setting.log_odds]))


def margin_law(rule: QuadraticRule, own: int, source: QuadraticRule) -> FormLaw:
    """The margin of a normal point with the mean and covariance that class ``own``, 0 or 1, has in ``source``."""
    gaps = source.means[:, own, None] - rule.means
    whitener = _lower_inverse(rule.roots)
    axes, centres = whitener @ source.roots[:, own, None], np.einsum("rcij,rcj->rci", whitener, gaps)

    def contrast(parts: Array) -> Array:
        return np.asarray(parts[:, 1 - own] - parts[:, own])

    return FormLaw(
        centre=contrast(np.einsum("rci,rci->rc", centres, centres)) / 2 + (1 - 2 * own) * rule.offset(),
        scale=contrast(np.einsum("rcij,rci->rcj", axes, centres)),
        matrix=contrast(np.ascontiguousarray(axes.mT) @ axes) / 2,
    )


def of_training_point(law: FormLaw, generator: np.random.Generator, size: Array | float) -> FormLaw:
    """From the margin of a point drawn from the fitted class, that of one of its training points."""
    count, p = law.scale.shape
    directions = generator.standard_normal((count, DIRECTIONS, p))
    return replace(law, directions=directions / np.linalg.norm(directions, axis=-1, keepdims=True), size=size)


def _lower_inverse(roots: Array) -> Array:
    """Forward substitution across the batch, which is several times quicker than one LAPACK call for each matrix."""
    inverse = np.zeros_like(roots)
    for i in range(roots.shape[-1]):
        inverse[..., i, :i] = -np.einsum("...j,...jk->...k", roots[..., i, :i], inverse[..., :i, :i])
        inverse[..., i, i] = 1
        inverse[..., i, : i + 1] /= roots[..., i, i, None]
    return inverse
