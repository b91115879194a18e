"""Averages over a data set's fitted, left-out and unlabelled rows, and the time that their refits take."""

import math
from dataclasses import dataclass, field

import numpy as np

from numeric.estimators import Average
from numeric.estimators.schemes import SCHEMES, is_resampled
from numeric.fitters.fitter import Updates
from numeric.fitters.rules import Scored, failure
from numeric.observed.data import Data
from numeric.observed.fit import Fit, InapplicableError
from numeric.observed.values import (
    NEEDS_CLASSES,
    NEEDS_FINITE,
    NO_DISTANCE,
    estimate,
    is_count,
    needs_classes,
    needs_finite,
    of_fit,
    over_labelled,
    over_unlabelled,
)


@dataclass
class Averages:
    """The estimators that average over one kind of point. The rows are left out only once."""

    data: Data
    fit: Fit
    left_out: dict[bool, Scored] = field(default_factory=dict)
    updates: dict[bool, Updates] = field(default_factory=dict)
    at_limit: dict[str, int] = field(default_factory=dict)

    def needs_classes(self, estimator: Average) -> bool:
        """Whether the estimator needs to know the class of the rows that it is taken over."""
        return is_resampled(estimator) or needs_classes(estimator, self.fit.training, self.fit)

    def refits(self, estimator: Average) -> int:
        """How many rules the estimator rests on, beside that of the whole sample."""
        return SCHEMES[estimator.on].refits(estimator, self.fit.fitter.n)

    def seconds(self, estimator: Average) -> float:
        """Roughly how long the estimator's refits take. Those that an updating formula gives are not counted."""
        count, fitter, p = self.refits(estimator), self.fit.fitter, self.data.x.shape[1]
        if not count or self.fit.lack or (not self.fit.has_classes and self.needs_classes(estimator)):
            return 0.0
        if not is_resampled(estimator):
            count = int(np.count_nonzero(self._updates(estimator)[1]))
        # A refit also copies its rows and scores every row, and those of a split or a bootstrap are first gathered.
        (fixed, unit), copying = fitter.data_cost, 1e-7 if is_resampled(estimator) else 1e-8
        fits, n = fitter.work
        return float(count * fits * (fixed + n * (unit * (p + 1) * (p + 30) + copying * p)))

    def outcome(self, estimator: Average) -> float | str:
        """The estimate, or the reason that there is none."""
        try:
            return self._estimate(estimator)
        except InapplicableError as reason:
            return str(reason)

    def _estimate(self, estimator: Average) -> float | str:
        fit, uses = self.fit, estimator.formula.uses
        if fit.lack and "w" in uses:
            raise InapplicableError(fit.lack)
        if "D" in uses and fit.distance is None:
            raise InapplicableError(NO_DISTANCE)
        if fit.distance == math.inf and needs_finite(estimator):
            raise InapplicableError("needs finite coefficients, and the classes are separable")
        by_rows = "w" in uses or estimator.normal_tail or estimator.on == "left_out"
        return estimate(estimator, self._average(estimator) if by_rows else of_fit(estimator, fit))

    def _average(self, estimator: Average) -> float:
        fit, on = self.fit, estimator.on
        # A formula that needs the classes is turned away before the refits are paid for.
        if not fit.has_classes and on == "left_out" and self.needs_classes(estimator):
            raise InapplicableError(NEEDS_CLASSES)
        scored = self._left_out(estimator) if on == "left_out" else self._new() if on == "new" else fit.training
        self.at_limit[estimator.name] = scored.limits
        if scored.limits and needs_finite(estimator):
            infinite = np.count_nonzero(np.isinf(scored.scores) | np.isinf(scored.distance))
            if infinite:
                raise InapplicableError(NEEDS_FINITE.format(infinite))
        return (over_labelled if fit.has_classes and on != "new" else over_unlabelled)(estimator, scored, fit)

    def _by_signs(self, estimator: Average) -> bool:
        return self.fit.fitter.has_quick_signs and is_count(estimator)

    def _updates(self, estimator: Average) -> Updates:
        if (signs := self._by_signs(estimator)) not in self.updates:
            self.updates[signs] = self.fit.fitter.updates(signs_only=signs)
        return self.updates[signs]

    def _left_out(self, estimator: Average) -> Scored:
        if (signs := self._by_signs(estimator)) not in self.left_out:
            self.left_out[signs] = self.fit.fitter.left_out(self._updates(estimator))
        if cause := failure(self.left_out[signs].failures):
            raise InapplicableError(f"{cause} when a row is left out")
        return self.left_out[signs]

    def _new(self) -> Scored:
        rules, hidden = self.fit.fitter.rules, ~self.data.labelled
        if not self.fit.has_classes:
            raise InapplicableError("the mixture leaves no rows outside its fit")
        if not hidden.any():
            raise InapplicableError("needs unlabelled rows")
        return Scored.by(rules, rules.scores(self.data.x[None])[:, hidden])
