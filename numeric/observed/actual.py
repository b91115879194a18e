"""Where a fitted rule's actual error lies, and what a cross-validation says of that without any model."""

import math
from dataclasses import dataclass
from functools import cached_property

from numeric.estimators.averages import class_means
from numeric.estimators.definitions import COUNT
from numeric.fitters.rules import Scored
from numeric.observed.fit import Fit
from numeric.setting import CLASSIFIER

Z = 1.959963984540054
"""The normal quantile of a 95% interval."""
# The largest p/n that counts. A library's classifier is usually penalised, and so gets no wilder as p passes n.
_MOST_CROWDED, _PENALISED = 0.8, 0.3
# A gap of this many standard errors is not put down to chance.
_APART = 3.0


@dataclass(frozen=True)
class Actual:
    """The actual error is ``centre``, give or take ``spread``, and lies in ``interval`` 95% of the time."""

    centre: float
    spread: float
    interval: tuple[float, float]

    def distance_from(self, estimate: float) -> float:
        """The root mean squared distance between an estimate and the actual error.

        >>> round(Actual(0.20, 0.03, (0.14, 0.26)).distance_from(0.16), 3)
        0.05
        """
        return math.hypot(estimate - self.centre, self.spread)

    def contradicts(self, other: "Actual") -> bool:
        """Whether the two are too far apart for both to be right."""
        return abs(self.centre - other.centre) > _APART * math.hypot(self.spread, other.spread)


@dataclass(frozen=True, kw_only=True)
class Validation:
    """A cross-validated count of errors. Each pair has a number for class 1 and one for class 2.

    Attributes
    ----------
    sizes, errors, apparent
        The labelled rows, and the shares of them that are misclassified when held out and when not.
    weight, prior
        The weight of class 1 in the error that is estimated, and its prior.
    is_stratified
        Whether that weight is given, so that the sizes of the classes add no noise.
    folds
        None for leave-one-out.
    crowding
        The number of features for each row, p/n, up to a limit.
    """

    sizes: tuple[int, int]
    errors: tuple[float, float]
    apparent: tuple[float, float]
    weight: float
    prior: float
    is_stratified: bool
    folds: int | None
    crowding: float

    @classmethod
    def of(cls, fit: Fit, held_out: Scored, folds: int | None) -> "Validation":
        """From the scores of the rows while they were held out."""
        fitter, setting = fit.fitter, fit.fitter.setting
        sizes = round(fit.n1), fitter.n - round(fit.n1)

        def shares(scored: Scored) -> tuple[float, float]:
            one, two = class_means(COUNT.function(fitter.sign * scored.scores), fitter)[0, 0].tolist()
            return one, two

        mixed = setting.sampling == "mixed"
        return cls(
            sizes=sizes,
            errors=shares(held_out),
            apparent=shares(fit.training),
            weight=setting.weight(fit.share),
            prior=fit.share if mixed else setting.prior,
            is_stratified=bool(setting.population) or not mixed,
            folds=folds,
            crowding=min(setting.p / fitter.n, _PENALISED if setting.model == CLASSIFIER else _MOST_CROWDED),
        )

    @property
    def value(self) -> float:
        return self._weighted(*self.errors)

    @property
    def chance(self) -> float:
        """The error that the rule would have if labels were independent of points."""
        to_first = self.prior * (1 - self.apparent[0]) + (1 - self.prior) * self.apparent[1]
        return self._weighted(1 - to_first, to_first)

    @property
    def excess(self) -> float:
        """By how much the errors of the two classes add up to more than 1, if that is beyond their noise, or else 0.

        Any guess has a sum of 1. A higher one is the doing of the scheme: holding a row out tips a rule that has
        learnt nothing towards the other class. So the count may be 100% where the actual error is 50%.
        """
        excess, variance = sum(self.errors) - 1, sum(0.25 / max(size, 1) for size in self.sizes)
        return excess if excess > _APART * math.sqrt(self._inflation * variance) else 0.0

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's score interval, for as many independent points as the count is worth."""
        m, rate = self._points / self._inflation, self.value
        middle = (m * rate + Z * Z / 2) / (m + Z * Z)
        half = Z * math.sqrt(m * rate * (1 - rate) + Z * Z / 4) / (m + Z * Z)
        too_high = self._pessimism + self.excess * max(self.weight, 1 - self.weight)
        return max(middle - half - too_high, 0.0), min(middle + half, 1.0)

    def agrees_with(self, estimate: float) -> bool:
        """Whether the count allows an estimate. One that is worse than chance is noise, and allows any lower one."""
        return estimate <= self.interval[1] and (estimate >= self.interval[0] or self.value >= self.chance)

    def actual(self, steadier: float | None = None) -> Actual:
        """A ``steadier`` estimate, b632plus, is averaged with the count. That takes out about half of the excess noise.

        The variance is binomial at Agresti and Coull's rate, so a count of zero has one too. Half of an `excess` is
        taken from each class, though it may all belong to one.
        """
        count, unplaced = self.value - self.excess / 2, self.excess * (self.weight - 0.5)
        centre = count if steadier is None else (count + steadier) / 2
        m = self._points / self._inflation ** (1 if steadier is None else 0.5)
        rate = (m * centre + 2) / (m + 4)
        return Actual(centre, math.hypot(math.sqrt(rate * (1 - rate) / m), self._pessimism, unplaced), self.interval)

    def _weighted(self, one: float, two: float) -> float:
        return self.weight * one + (1 - self.weight) * two

    @property
    def _optimism(self) -> float:
        return max(self.value - self._weighted(*self.apparent), 0.0)

    @property
    def _points(self) -> float:
        """The size of a simple sample whose share of errors is as precise as the weighted one."""
        if not self.is_stratified:
            return sum(self.sizes)
        rates = [(size * error + 1) / (size + 2) for size, error in zip(self.sizes, self.errors, strict=True)]
        one, two = (rate * (1 - rate) / max(size, 1) for rate, size in zip(rates, self.sizes, strict=True))
        rate = self._weighted(*rates)
        return rate * (1 - rate) / (self.weight**2 * one + (1 - self.weight) ** 2 * two)

    @property
    def _inflation(self) -> float:
        """The variance of the count about the actual error, over the binomial one.

        Two rows' errors covary, as each helps to fit the rule that tests the other. For a linear rule on pure noise
        that adds 2/π. Elsewhere it adds that times √(g/(1 - p/n)), which is a heuristic. The overfitting g is the
        optimism as a share of the errors, or of the apparent gain over chance if that is less. Few errors say little
        of it, so one more is counted, at a share of 2p/n.
        """
        n, gain = sum(self.sizes), self.chance - self._weighted(*self.apparent)
        scale = max(min(self.value, gain), self._optimism)
        overfitting = (n * self._optimism + min(2 * self.crowding, 1)) / (n * scale + 1)
        return 1 + 2 / math.pi * math.sqrt(overfitting / (1 - self.crowding))

    @property
    def _pessimism(self) -> float:
        """What k folds may lose by fitting on fewer rows.

        If the actual and the apparent errors are e + a/n and e - a/n, it is 1/(2k - 1) of the optimism.
        """
        return self._optimism / (2 * self.folds - 1) if self.folds else 0.0
