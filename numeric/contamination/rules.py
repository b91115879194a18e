"""What a classification rule has to offer, and the weighted samples that it is fitted on.

Each class is a mixture of spherical normal laws, whose means lie at ±Δ/2 on the first axis. Each added point opens one
more axis across that one, so k points need k + 1 coordinates whatever p is.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numeric.arrays import Array
from numeric.contamination.nodes import Marks
from numeric.contamination.taylor import Ring, Taylor
from numeric.errors import UnsupportedError
from numeric.fitters.limit import score_limit
from numeric.setting import Setting

SIGNS = (1, -1)
"""The signs of class 1 and of class 2. Every pair of values by class is in this order."""

_STEEPEST = 200.0


class Law(NamedTuple):
    """Points whose label has this ``sign``. They have the ``mean`` on the first axis, and the ``sd`` on every axis."""

    sign: int
    mean: float
    sd: float

    def x(self, z: Array) -> Array:
        """The first coordinate, from a standard normal z that grows with the margin."""
        return self.mean + self.sign * self.sd * z

    def steepness(self, setting: Setting) -> float:
        """How many units of log-odds the limiting rule moves in one sd, whatever the scale of its own score."""
        standard = score_limit(setting.with_equal_covariances(setting.delta))[1]
        found = setting.delta * self.sd * (score_limit(setting)[1] / standard)
        if found > _STEEPEST:
            raise UnsupportedError(
                "Quadrature's grids cannot span a component so much wider than the rule's boundary; use "
                "method='simulation', or variances that are nearer to each other."
            )
        return found


def laws(setting: Setting, sign: int, *, new: bool = False) -> dict[Law, float]:
    """The chances of the laws among training points whose label has this sign, or among ``new`` points of the class."""
    chances: dict[Law, float] = {}
    for weight, mean, variance in setting.components(sign, new=new):
        law = Law(sign, mean, math.sqrt(variance))
        chances[law] = chances.get(law, 0.0) + weight
    return chances


@dataclass(frozen=True, eq=False)
class Atom:
    """A point of the class with this sign, whose label may be ``seen``, at the coordinates ``x``."""

    weight: Taylor
    sign: int
    seen: bool
    x: Sequence[Array]


@dataclass(frozen=True, eq=False)
class Weighted:
    """A sample of ``size`` points: the two classes' laws with the ``masses`` given, and some atoms."""

    masses: Sequence[Taylor]
    atoms: Sequence[Atom]
    size: Taylor

    @property
    def ring(self) -> Ring:
        return self.size.ring

    @property
    def axes(self) -> int:
        return max((len(atom.x) for atom in self.atoms), default=1)

    def total(self, sign: int, of_law: Any = 1.0, of_atom: Callable[[Atom], Any] = lambda _: 1.0) -> Taylor:
        """The weighted sum of something over one class, given its mean under the law and its value at an atom."""
        own = (atom.weight * of_atom(atom) for atom in self.atoms if atom.sign == sign)
        total: Taylor = sum(own, self.masses[SIGNS.index(sign)] * of_law)
        return total

    @property
    def share(self) -> Taylor:
        """The share of class 1."""
        return self.total(1) / (self.total(1) + self.total(-1))


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """A rule whose log-odds of class 1 at x is L + constant + slope·x + x'Ax/2.

    Attributes
    ----------
    curvature
        A, or None for a linear rule. On the axes that no atom has opened, it is ``elsewhere`` times the identity.
    distance
        Gives D, which depends on a point through x and x² beside the rule's marks.
    share
        The fit's own proportion of class 1, if it is not that of the labels.
    """

    constant: Taylor
    slope: Sequence[Taylor]
    distance: Callable[[], Any] = float
    share: Taylor | None = None
    curvature: Sequence[Sequence[Taylor]] | None = None
    elsewhere: Any = 0.0

    def score(self, x: Sequence[Any]) -> Taylor:
        """The log-odds less L."""
        total = sum((b * own for b, own in zip(self.slope, x, strict=False)), self.constant)
        for i, row in enumerate((self.curvature or ())[: len(x)]):
            total = sum((a * (x[i] * x[j] / (1 + (i == j))) for j, a in enumerate(row[: i + 1])), total)
        others = x[len(self.slope) :]
        return total + self.elsewhere * sum(own**2 / 2 for own in others) if self.curvature and len(others) else total


class Rule(ABC):
    """A way to fit a weighted sample. Its score tends to a line in the first coordinate."""

    degree: int = 1
    """The degree of the log-odds as a polynomial in x."""

    @abstractmethod
    def marks(self, sign: int, seen: bool, x: Array, weights: Array) -> Marks:
        """The functions of the first coordinate through which a point enters the fit. Its law has these weights."""

    @abstractmethod
    def fit(self, sample: Weighted) -> Fitted:
        """The rule that is fitted on a weighted sample."""
