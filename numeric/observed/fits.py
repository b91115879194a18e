"""What every model makes of a data set."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from numeric.arrays import Array, Mask
from numeric.observed.data import Data
from numeric.observed.refits import Refits
from numeric.rules.normal import Divisor
from numeric.setting import Setting


class InapplicableError(Exception):
    """An estimator has no value on these data. The argument is the reason, in a few lower-case words."""


@dataclass(frozen=True, kw_only=True)
class Training:
    """How the rule is trained. With no ``prior`` the sampling is mixed."""

    model: str
    fitter: Callable[..., Any] | None
    prior: float | None
    divisor: Divisor
    population: Literal[1, 2] | None

    @property
    def log_odds(self) -> float | None:
        """The log prior odds of class 1, where they are known."""
        return None if self.prior is None else math.log(self.prior / (1 - self.prior))

    def weight(self, share: float) -> float:
        """The weight of class 1 in an estimate, when it has this share of the sample."""
        if self.population:
            return 2.0 - self.population
        return share if self.prior is None else self.prior

    def setting(self, p: int) -> Setting:
        """The same training in the simulator's terms. Its populations mean nothing."""
        return Setting(
            p=p,
            delta=0.0,
            prior=0.5 if self.prior is None else self.prior,
            sampling="mixed" if self.prior is None else "separate",
            divisor=self.divisor,
            population=self.population,
            model=self.model,
            fitter=self.fitter,
        )


@dataclass(frozen=True)
class Points:
    """The w, D and L of some rows, each for the row's own class, or for class 1 where the classes are unknown."""

    margins: Array
    distance: Array | float
    log_odds: Array | float


@dataclass(frozen=True)
class Shortcut:
    """Each row's `Points` under the rule without it, as far as a formula gives them. ``pending`` rows need a refit."""

    points: Points
    pending: Mask

    @classmethod
    def none(cls, n: int) -> "Shortcut":
        """Every one of n rows needs a refit."""
        return cls(Points(np.zeros(n), 1.0, 0.0), np.ones(n, dtype=bool))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A fitted rule. Whatever takes a pass over the data is computed when called for.

    Attributes
    ----------
    first
        Which of the fitted rows are of class 1, or None where that is not known for all.
    sizes, log_odds
        What a formula takes for n1, n2 and L in class 1.
    distance
        D. It is None for the quadratic rule, and infinite for a rule that separates the classes.
    left_out, left_out_signs
        What is known of leaving each row out without refitting. In the second, only the margins' signs are right.
    scores
        The log-odds of class 1 at any points.
    refits, effort
        The rule on chosen rows, and about how many ordinary fits one such refit costs.
    influence
        Each fitted row's first-order part in the sampling error of D, where that is known.
    labelled
        Where ``first`` is None, the same rule as seen from the rows that have a label, if any has.
    doubt
        Why the data may not hold two classes at all.
    """

    first: Mask | None
    sizes: tuple[float, float]
    distance: float | None
    log_odds: float
    training: Callable[[], Points]
    left_out: Callable[[], Shortcut]
    left_out_signs: Callable[[], Shortcut] | None = None
    scores: Callable[[Array], Array]
    refits: Callable[[], Refits]
    effort: int = 1
    influence: Callable[[], Array] | None = None
    labelled: "Fit | None" = None
    doubt: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def share(self) -> float:
        """The share of class 1."""
        return self.sizes[0] / sum(self.sizes)


@dataclass(frozen=True)
class NoFit:
    """Why the data have no rule, and the share of class 1 among the labels."""

    reason: str
    share: float


def labelled_points(data: Data) -> Array:
    """The labelled rows: ``data.x`` itself if that is all of them."""
    return data.x if data.labelled.all() else data.x[data.labelled]


def class_sizes(first: Mask) -> tuple[int, int]:
    """n1 and n2."""
    n1 = int(np.count_nonzero(first))
    return n1, len(first) - n1


def failure(failures: Mapping[str, Mask]) -> str | None:
    """The first cause that any sample failed by."""
    return next((cause for cause, failed in failures.items() if failed.any()), None)


def signed(first: Mask, values: Array | float) -> Array:
    """Log-odds of class 1 as log-odds of each row's own class."""
    return np.where(first, values, -values)
