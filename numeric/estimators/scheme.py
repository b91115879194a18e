"""The base class of the schemes, which say which rules score a sample's rows and how many refits that takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.estimators.definitions import Average
from numeric.fitters import Fitter
from numeric.fitters.rules import Scored

Group = Mapping[Average, Any]
"""Estimators that share their refits, each with its own scheme."""


@dataclass(frozen=True)
class Found:
    """Each sample's estimates by name, and the samples that have none, by cause.

    ``unused`` counts, by cause and for each sample, the resamples that were left out for want of a fit. ``limits`` is
    the number of refits that took their limit instead, and ``infinite`` that of the resamples' rules among them whose
    coefficients are not finite. ``held_out`` has the rows as a split scored them.
    """

    values: dict[str, Array]
    failures: dict[str, Mask] = field(default_factory=dict)
    unused: dict[str, Array] = field(default_factory=dict)
    limits: int = 0
    infinite: int = 0
    held_out: Scored | None = None


class Scheme:
    """A way to take an average. This base serves new points, which are no rows of the sample and need no refit."""

    is_random = False
    """Whether the rows are split or resampled at random."""
    is_linear = True
    """Whether the estimate is a weighted sum of the formula's values."""

    def estimates(self, group: Group, fitter: Fitter[Any], generator: np.random.Generator) -> Found:
        """The values of estimators that have the same `key`."""
        raise NotImplementedError

    def needs_rows(self, estimator: Average) -> bool:
        """Whether the value takes more than the whole sample's rule."""
        return self.is_random

    def key(self, estimator: Average) -> tuple[int, ...]:
        """Estimators with the same key share their refits. On data, it also seeds their random stream."""
        return ()

    def turn(self, estimator: Average) -> int:
        """The scheme's place in the order of drawing random numbers.

        Lower turns go first, and ties as they were given.
        """
        return 0

    def refits(self, estimator: Average, n: int) -> int:
        """How many rules a sample of n points needs, beside its own."""
        return 0

    def for_mean(self, estimator: Average) -> Average:
        """An estimator with the same mean that is cheaper to simulate, or else this one."""
        return replace(estimator, additional=None)

    def tested_share(self, estimator: Average) -> Fraction:
        """The share of each class that is held out of one rule, where that does not vanish with n."""
        return Fraction(0)

    def scored_share(self, estimator: Average) -> Fraction:
        """The share of the rows that the average is over."""
        return Fraction(1)
