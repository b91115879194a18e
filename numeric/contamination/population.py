"""What the series needs of a problem: strata to draw points from, and the statistics once points are added."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from numeric.arrays import Array, Indices
from numeric.contamination.taylor import Ring, Taylor


@dataclass(frozen=True)
class Stratum:
    """A fixed ``share`` of the sample. Each of its points falls in one of the ``cells``, with the chance given."""

    share: float
    cells: Mapping[Any, float]


@dataclass(frozen=True)
class Demand:
    """How a point enters the terms that are wanted: through how many marks, with how many derivatives among them.

    ``place`` is the number of points before it. ``tolerance`` is the relative error that its nodes may leave.
    """

    place: int
    marks: int
    derivatives: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class Nodes:
    """A rule for the mean over one cell. A population may keep more with it."""

    weights: Array


@dataclass(frozen=True, eq=False)
class Point:
    """A point that is added to the population with a small ``weight``, at many of its nodes at once.

    ``index`` says which nodes, and lies along an axis of the point's own. Each of ``scores`` stands for the weight
    times one formula's value at the point; see `Population.formulas`.
    """

    cell: Any
    nodes: Any
    index: Indices
    weight: Taylor
    scores: Sequence[Taylor]


@dataclass(frozen=True)
class Statistics:
    """The estimators by name, on a population with points added.

    ``against(i, powers)`` is what replaces the nodes' weights of point i in a term that holds these powers of the
    formulas at that point. ``weights`` replaces the product of all the points' weights where the points are not
    independent. It is a series in 1/n.
    """

    values: Mapping[str, Taylor]
    against: Callable[[int, tuple[int, ...]], Taylor] | None = None
    weights: Taylor | None = None


class Population(ABC):
    """A law, a fit and estimators, made for one degree of the Taylor numbers and one grade of its grids."""

    strata: Sequence[Stratum]
    formulas: int = 0
    """How many formulas with steps or kinks are averaged over the sample's own points.

    Their values cannot be expanded at a node. They are carried as variables, and integrated once it is known which
    powers of them a term holds.
    """
    effort: float = 1.0
    """The rough cost of a fit, beside that of a likelihood."""

    @abstractmethod
    def nodes(self, cell: Any, demand: Demand) -> Nodes:
        """The quadrature rule for a point that is drawn from this cell."""

    @abstractmethod
    def statistics(self, points: Sequence[Point], ring: Ring) -> Statistics:
        """The estimators once these points are added. Each point takes its weight from the rest of its stratum."""
