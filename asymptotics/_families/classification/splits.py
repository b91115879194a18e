"""Estimators that fit the rule on part of the sample and count its errors on the rest.

Given the rule, such a count is unbiased for its actual error. So everything here comes from expansions of that error.
"""

from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.coefficients import product, scaled, total
from asymptotics._algebra.field import Field
from asymptotics._families.classification.averages import ACTUAL, Average, alone
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.model import Model

_ACTUAL = alone(ACTUAL)


def design_share(estimator: Average) -> sp.Expr:
    """The share of the sample that each rule is fitted on."""
    assert estimator.detail is not None
    return 1 - (estimator.detail if estimator.scheme.keyword == "test" else 1 / estimator.detail)


@dataclass(frozen=True)
class Splits:
    """The moments of holdout and k-fold estimates, from those of the actual error at the design size.

    Under mixed sampling the split is stratified by the labels, whose shares vary as in the whole sample.

    Rounding the random class sizes then disturbs the term in 1/n², and only the first order is given.
    """

    model: Model
    conventions: Conventions

    @property
    def _separate(self) -> Conventions:
        return replace(self.conventions.as_labelled, sampling="separate")

    def _by_share(self, times: int) -> sp.Expr:
        """A derivative of the limiting error in the share of class 1, which sets both the cut-off and the weights."""
        share = sp.Dummy(positive=True)
        slope = Field()(self.model.cumulant([_ACTUAL], replace(self._separate, prior=share, fraction=share), 0)[0])
        for _ in range(times):
            slope = slope.diff(share)
        return slope.subs({share: self._separate.prior}).expr

    def mean(self, estimator: Average, order: int) -> list[sp.Expr]:
        """The series of a split estimate's mean, which is that of the actual error at the design size."""
        series = scaled(self.model.cumulant([_ACTUAL], self._separate, order), 1, design_share(estimator))
        if self.conventions.mixed and order:
            prior = self._separate.prior
            series[1] += prior * (1 - prior) * self._by_share(2) / 2
        return series

    def test_set(self, population: int, order: int) -> list[sp.Expr]:
        """π² E[P (1 - P)] for the class's conditional error P, in powers of the design size."""
        one = replace(self._separate, population=1 if population == 1 else 2)
        mean = self.model.cumulant([_ACTUAL], one, order)
        variance = self.model.cumulant([_ACTUAL] * 2, one, order) if order else []
        weight = 1 if self.conventions.population else own(population, self._separate.prior)
        return scaled(total(order, mean, scaled(product(mean, mean), -1), scaled(variance, -1)), weight**2)

    def design_set(self, order: int) -> list[sp.Expr]:
        """The variance of the actual error, in powers of the design size."""
        return list(self.model.cumulant([_ACTUAL] * 2, self._separate, order))

    def holdout_variance(self, estimator: Average, order: int) -> list[sp.Expr]:
        """The series of a holdout estimate's variance, from the design set, the test set and random class sizes."""
        kept, conventions = design_share(estimator), self.conventions.as_labelled
        parts = [scaled(self.design_set(order), 1, kept)]
        for i in conventions.classes if order else ():
            parts.append(
                [0, *scaled(self.test_set(i, order - 1), 1 / (own(i, conventions.fraction) * (1 - kept)), kept)]
            )
        if conventions.mixed:
            parts.append([0, conventions.prior * (1 - conventions.prior) * self._by_share(1) ** 2])
        return total(order, *parts)
