"""The law of one point's margin given the fitted rule, and a formula's expectation under it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtr

from numeric.arrays import Array
from numeric.setting import Setting

_NODES_AT_ONCE = 4
_LINEAR_RANGE = 8.0


@dataclass(frozen=True)
class GaussRule:
    """Gauss-Legendre with this many nodes between kinks, over ``reach`` standard deviations on either side."""

    nodes: int
    reach: float


@dataclass(frozen=True)
class MarginLaw:
    """The law of centre + scale·x, for each replicate.

    x is standard normal or, given ``sphere`` = m, √m times one coordinate of a uniform unit vector in m dimensions,
    whose density is proportional to (1 - x²/m)^((m-3)/2).
    """

    centre: Array
    scale: Array
    sphere: int | None = None

    def sample(self, generator: np.random.Generator, count: int) -> Array:
        """The margins of independent new points, a row for each."""
        return self.centre + self.scale * generator.standard_normal((count, len(self.centre)))

    def of_steps(self, function: Callable[[Array], Any], kinks: Sequence[Any]) -> Array:
        """E function(w), exactly, for a function that is constant between its kinks."""
        if not len(kinks):
            return np.full_like(self.centre, function(self.centre))
        cuts, inside = pieces(kinks)
        levels = [function(w) for w in inside]
        # Start from the level at the centre and add each jump times the tail beyond it, so no small tail is lost.
        level, tails = levels[0], np.zeros_like(self.centre)
        for cut, (before, after) in zip(cuts, pairwise(levels), strict=True):
            x = (cut - self.centre) / self.scale
            level = np.where(np.signbit(x), after, level)
            tails += (1.0 * after - before) * np.copysign(self._tail(np.abs(x)), x)
        return np.asarray(tails + level)

    def by_rule(self, function: Callable[[Array], Any], kinks: Sequence[Any], rule: GaussRule) -> Array:
        """E function(w), by the rule on each piece between the kinks, relative to the mass that the rule finds.

        The rule is laid out in t, where w = a·sinh t. With few points the scale is heavy-tailed, while a formula
        still changes within a few units of w = 0, and this keeps nodes there.
        """
        reach = self.scale * (rule.reach if self.sphere is None else min(rule.reach, self.sphere**0.5))
        ends = self.centre - reach, self.centre + reach
        cuts = [ends[0], *(np.clip(cut, *ends) for cut in _ordered(kinks)), ends[1]]
        nodes, weights = _legendre(rule.nodes)
        total, mass = np.zeros_like(self.centre), np.zeros_like(self.centre)
        for low, high in pairwise(np.arcsinh(cut / _LINEAR_RANGE) for cut in cuts):
            half = (high - low) / 2
            for start in range(0, rule.nodes, _NODES_AT_ONCE):
                part = slice(start, start + _NODES_AT_ONCE)
                w = _LINEAR_RANGE * np.sinh(nodes[part, None] * half + (low + half))
                density = self._density((w - self.centre) / self.scale) * np.sqrt(w * w + _LINEAR_RANGE**2)
                total = total + half * (weights[part] @ (density * function(w)))
                mass += half * (weights[part] @ density)
        return total / mass

    def _density(self, x: Array) -> Array:
        if self.sphere is None:
            return np.exp(-0.5 * x * x)
        return np.exp((self.sphere - 3) / 2 * np.log1p(np.maximum(x * x / -self.sphere, -1)))

    def _tail(self, x: Array) -> Any:
        if self.sphere is None:
            return ndtr(-x)
        return stdtr(self.sphere - 1, -x * np.sqrt((self.sphere - 1) / np.maximum(self.sphere - x * x, 0)))


@dataclass(frozen=True, kw_only=True)
class MixedLaw(MarginLaw):
    """A mixture of normal laws. ``centre`` and ``scale`` have a row for each, and ``weights`` are their chances."""

    weights: Array

    def sample(self, generator: np.random.Generator, count: int) -> Array:
        columns = np.arange(self.centre.shape[1])
        chosen = generator.choice(len(self.weights), (count, len(columns)), p=self.weights), columns
        return np.asarray(self.centre[chosen] + self.scale[chosen] * generator.standard_normal((count, len(columns))))

    def of_steps(self, function: Callable[[Array], Any], kinks: Sequence[Any]) -> Array:
        return np.asarray(self.weights @ [law.of_steps(function, kinks) for law in self._laws])

    def by_rule(self, function: Callable[[Array], Any], kinks: Sequence[Any], rule: GaussRule) -> Array:
        return np.asarray(self.weights @ [law.by_rule(function, kinks, rule) for law in self._laws])

    @property
    def _laws(self) -> list[MarginLaw]:
        return list(map(MarginLaw, self.centre, self.scale))


def linear_law(intercept: Array, slope: Array, setting: Setting, sign: int, *, new: bool) -> MarginLaw:
    """A further point's margin under linear rules, in class 1 if ``sign`` is 1 and in class 2 if it is -1.

    That is the true class of a ``new`` point, and otherwise the recorded one. The classes are the setting's
    `components` if it has them, and otherwise its `populations`.
    """
    if not setting.spherical:
        mean, deviations = (part[(1 - sign) // 2] for part in setting.populations())
        return MarginLaw(sign * (intercept + slope @ mean), np.linalg.norm(slope * deviations, axis=1))
    weights, means, variances = np.array(setting.components(sign, new=new)).T
    centres = sign * (intercept + np.outer(means, slope[:, 0]))
    scales = np.outer(np.sqrt(variances), np.linalg.norm(slope, axis=1))
    return MixedLaw(centres, scales, weights=weights) if len(weights) > 1 else MarginLaw(centres[0], scales[0])


def pieces(kinks: Sequence[Any]) -> tuple[list[Array], list[Array]]:
    """The kinks in order, and a point inside each of the intervals into which they cut the line."""
    cuts = _ordered(kinks)
    return cuts, [cuts[0] - 1 - abs(cuts[0]), *((a + b) / 2 for a, b in pairwise(cuts)), cuts[-1] + 1 + abs(cuts[-1])]


def _ordered(kinks: Sequence[Any]) -> list[Array]:
    """The kinks in increasing order. One that does not exist on a replicate (NaN) becomes a harmless cut at 0."""
    cuts = [np.nan_to_num(np.asarray(kink, dtype=float), posinf=0, neginf=0) for kink in kinks]
    return cuts if len(cuts) < 2 else list(np.sort(np.broadcast_arrays(*cuts), axis=0))


@cache
def _legendre(nodes: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(nodes)
