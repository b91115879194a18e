"""The sufficient statistics of the quadratic rule, as uncorrelated variables of mean 0 and variance 1.

In its own standard units, a class of m points has the mean z/√m and the scatter TT', where T is lower triangular with
standard normal entries below the diagonal and Tⱼⱼ² a χ² on m - j degrees of freedom (Bartlett). A class's variables are
the p standardised Tⱼⱼ², then z, then the rest of T. ``sizes`` has a row for each replicate and a column for each class.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array
from numeric.fitters.quadratic import QuadraticRule
from numeric.setting import Setting
from numeric.simulation.normals import standard_normals

_STEP = 0.5


def variable_count(p: int) -> int:
    """The number of variables of one class."""
    return p * (p + 3) // 2


def draw_variables(generator: np.random.Generator, sizes: Array, p: int) -> Array:
    """Variables of shape (replicates, 2, `variable_count`)."""
    variables, degrees = standard_normals(generator, (*sizes.shape, variable_count(p))), _degrees(sizes, p)
    variables[..., :p] = (generator.chisquare(degrees) - degrees) / np.sqrt(2 * degrees)
    return variables


def mirrored(generator: np.random.Generator, variables: Array, sizes: Array, p: int) -> Array:
    """Variables of exactly the same law that are nearly the negatives of the given ones.

    The cube root y of a χ² on f degrees of freedom has the nearly symmetric density y^(3f/2 - 1)·exp(-y³/2). It is
    reflected about its mode as a Metropolis move, which keeps the law and is seldom rejected.
    """
    degrees = _degrees(sizes, p)
    y = np.cbrt(degrees + np.sqrt(2 * degrees) * variables[..., :p])
    image = 2 * np.cbrt(degrees - 2 / 3) - y
    image = np.where(image > 0, image, y)
    gain = (1.5 * degrees - 1) * np.log(image / y) - (image**3 - y**3) / 2
    y = np.where(generator.standard_exponential(y.shape) > -gain, image, y)
    return np.concatenate([(y**3 - degrees) / np.sqrt(2 * degrees), -variables[..., p:]], axis=-1)


def rule_of(variables: Array, sizes: Array, setting: Setting) -> QuadraticRule:
    """The fitted rules."""
    p, (means, deviations) = setting.p, setting.populations()
    degrees, (rows, columns) = _degrees(sizes, p), np.tril_indices(p, -1)
    roots = np.zeros((*sizes.shape, p, p))
    roots[..., range(p), range(p)] = np.sqrt(np.maximum(degrees + np.sqrt(2 * degrees) * variables[..., :p], 1e-16))
    roots[..., rows, columns] = variables[..., 2 * p :]
    roots *= (deviations / np.sqrt(sizes - 1)[..., None])[..., None]
    odds = np.log(sizes[:, 0] / sizes[:, 1]) if setting.sampling == "mixed" else np.full(len(sizes), setting.log_odds)
    means = means + deviations * variables[..., p : 2 * p] / np.sqrt(sizes)[..., None]
    return QuadraticRule(means=means, roots=roots, log_odds=odds)


def variables_of(rule: QuadraticRule, sizes: Array, setting: Setting) -> Array:
    """The inverse of `rule_of`."""
    p, (means, deviations) = setting.p, setting.populations()
    degrees, (rows, columns) = _degrees(sizes, p), np.tril_indices(p, -1)
    roots = rule.roots * (np.sqrt(sizes - 1)[..., None] / deviations)[..., None]
    squares = (roots[..., range(p), range(p)] ** 2 - degrees) / np.sqrt(2 * degrees)
    centres = (rule.means - means) / deviations * np.sqrt(sizes)[..., None]
    return np.concatenate([squares, centres, roots[..., rows, columns]], axis=-1)


@dataclass(frozen=True)
class Taylor:
    """Gradients g and Hessians H of some functions of the variables u. ``hessians`` is None if only diagonals are kept.

    The controls g'u and u'Hu - tr H have mean zero whatever g and H are, so the error of the finite differences costs
    some variance and no bias.
    """

    gradients: Array
    diagonals: Array
    hessians: Array | None

    @classmethod
    def of(cls, function: Callable[[Array], Array], size: int, *, full: bool, batch: int) -> "Taylor":
        """By central differences. ``function`` takes a row for each point, and gives a column for each."""

        def both_ways(i: NDArray[np.integer], j: NDArray[np.integer]) -> Array:
            parts = []
            for start in range(0, len(i), batch):
                part, axes = slice(start, start + batch), np.arange(size)
                steps = _STEP * ((axes == i[part, None]) | (axes == j[part, None]))
                parts.append(np.array([function(steps), function(-steps)]))
            return np.concatenate(parts, axis=-1)

        centre, axes = function(np.zeros((1, size))), np.arange(size)
        up, down = both_ways(axes, axes)
        gradients, diagonals = (up - down) / (2 * _STEP), (up + down - 2 * centre) / _STEP**2
        if not full:
            return cls(gradients, diagonals, None)
        i, j = np.triu_indices(size, 1)
        hessians = diagonals[:, :, None] * np.eye(size)
        along = (both_ways(i, j).sum(0) - 2 * centre) / _STEP**2
        hessians[:, i, j] = hessians[:, j, i] = (along - diagonals[:, i] - diagonals[:, j]) / 2
        return cls(gradients, diagonals, hessians)

    def controls(self, u: Array) -> Array:
        """Two rows for each function, scaled so that a regression on them is well conditioned at any n."""
        forms = self.diagonals @ (u * u).T if self.hessians is None else np.einsum("krj,rj->kr", u @ self.hessians, u)
        scales = np.linalg.norm(np.vstack([self.gradients, self.diagonals]), axis=1, keepdims=True)
        return np.vstack([self.gradients @ u.T, forms - self.diagonals.sum(1)[:, None]]) / np.where(scales, scales, 1)


def _degrees(sizes: Array, p: int) -> Array:
    return np.asarray(sizes[..., None] - np.arange(1, p + 1))
