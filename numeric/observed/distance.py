"""The distance Δ between two normal classes, from the Mahalanobis distance D between their sample means."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtr, ncfdtr

from numeric.errors import InputError
from numeric.observed.columns import class_masks, pooled_whitener
from numeric.observed.data import Data
from numeric.observed.fit import Fit
from numeric.setting import covariance_divisor

# Past this noncentrality, a multiple of a central chi-square with the same two moments serves to three digits.
_LARGE = 1e4


@dataclass(frozen=True)
class Distance:
    """An estimate of Δ without the optimism of D, and a 95% interval."""

    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Mahalanobis:
    """D², with the unbiased covariance, between classes of these sizes in p dimensions.

    >>> found = Mahalanobis(squared=7.5, sizes=(15, 15), p=10).corrected
    >>> round(found.value, 2), [round(end, 2) for end in found.interval]
    (1.79, [0.71, 3.04])
    """

    squared: float
    sizes: tuple[int, int]
    p: int

    @classmethod
    def of(cls, data: Data, fit: Fit) -> "Mahalanobis | None":
        """The distance between the labelled classes, or None if they have too few rows or a singular covariance."""
        masks, setting = class_masks(data), fit.fitter.setting
        n1, n2 = (int(np.count_nonzero(mask)) for mask in masks)
        if data.given is not None or min(n1, n2) < 2 or (n := n1 + n2) < setting.p + 4:
            return None
        if setting.model == "normal" and not setting.fitter and fit.distance is not None:
            return cls(fit.distance**2 * (n - 2) / covariance_divisor(n, setting.divisor), (n1, n2), setting.p)
        try:
            whitener = pooled_whitener(data) if fit.whitener is None else fit.whitener
        except InputError:
            return None
        gap = (masks[0] / n1 - masks[1] / n2) @ data.x @ whitener
        return cls(float(gap @ gap) * (n - 2) / n, (n1, n2), setting.p)

    @cached_property
    def corrected(self) -> Distance:
        """The root of the unbiased estimate of Δ², or 0. The interval inverts the noncentral F law of D²."""
        from scipy.optimize import brentq

        n, p, c = sum(self.sizes), self.p, 1 / self.sizes[0] + 1 / self.sizes[1]
        value = math.sqrt(max((n - p - 3) / (n - 2) * self.squared - c * p, 0))
        ratio = self.squared / c * (n - p - 1) / ((n - 2) * p)

        def below(shift: float) -> float:
            if shift > _LARGE:
                return float(fdtr((p + shift) ** 2 / (p + 2 * shift), n - p - 1, ratio * p / (p + shift)))
            return float(np.nan_to_num(ncfdtr(p, n - p - 1, shift, ratio)))  # It is NaN where it underflows.

        def end(chance: float) -> float:
            if below(0) <= chance:
                return 0.0
            return math.sqrt(c * brentq(lambda shift: below(shift) - chance, 0, 10 * p * ratio + 100))

        return Distance(value, (end(0.975), end(0.025)))
