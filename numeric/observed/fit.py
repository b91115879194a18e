"""What every model makes of a data set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from numeric.arrays import Array
from numeric.fitters import Fitter
from numeric.fitters.rules import Scored


class InapplicableError(Exception):
    """These data have no rule, or an estimator no value on them. The argument is the reason, in lower case."""


@dataclass(frozen=True)
class Fit:
    """A fitted rule.

    Attributes
    ----------
    has_classes
        Whether the class of every row of the ``fitter`` is known.
    labelled
        If not, the same rule as seen from the rows that have a label, if any has.
    graded
        Where the ``fitter``'s scores have only a sign, the same rule with log-odds, for formulas that are no counts.
    lack
        Why a ``graded`` fit has no log-odds after all.
    whitener
        The `pooled_whitener` of the labelled rows, if the fit needed it.
    doubt
        Why the data may not hold two classes at all.
    """

    fitter: Fitter[Any]
    has_classes: bool = True
    labelled: "Fit | None" = None
    graded: "Fit | None" = None
    lack: str | None = None
    whitener: Array | None = None
    doubt: str | None = None
    remarks: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """The ``remarks`` on the whole sample's fit, and what the fitter has to tell of the refits so far."""
        return self.remarks + self.fitter.notes()

    @cached_property
    def training(self) -> Scored:
        """The fitted rows' scores."""
        return self.fitter.training()

    @property
    def distance(self) -> float | None:
        """D. It is None for a rule that is not linear, and infinite for a rule that separates the classes."""
        return float(np.asarray(self.fitter.rules.distance).item()) if self.fitter.has_distance else None

    @property
    def log_odds(self) -> float:
        """The L of class 1."""
        return float(np.asarray(self.fitter.rules.log_odds).item())

    @property
    def n1(self) -> float:
        """What a formula takes for the size of class 1."""
        return float(self.fitter.n1.item() if self.has_classes else self.fitter.n * expit(self.log_odds))

    @property
    def share(self) -> float:
        """The share of class 1."""
        return self.n1 / self.fitter.n
