"""What a classification rule has to offer, and the weighted samples that it is fitted on.

The classes have unit covariance, and their means lie at ±Δ/2 on the first axis. Each added point opens one more axis
across that one, so k points need k + 1 coordinates whatever p is.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numeric.arrays import Array
from numeric.contamination.nodes import Marks
from numeric.contamination.taylor import Ring, Taylor

SIGNS = (1, -1)
"""Of class 1 and of class 2. A pair of anything is in this order."""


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
        """That of class 1."""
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
    """That of the log-odds in x."""

    @abstractmethod
    def marks(self, sign: int, seen: bool, x: Array) -> Marks:
        """The functions of the first coordinate through which a point enters the fit."""

    @abstractmethod
    def fit(self, sample: Weighted) -> Fitted:
        """The rule of a sample."""
