"""Every estimator asked for, on one data set."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from numeric.arrays import Array
from numeric.blas import one_blas_thread
from numeric.errors import InputError
from numeric.estimators import Average
from numeric.estimators.schemes import SCHEMES, is_resampled
from numeric.fitters.fitter import Updates
from numeric.fitters.rules import Score, Scored, failure
from numeric.observed.data import Data
from numeric.observed.fit import Fit, InapplicableError
from numeric.observed.fits import fit_data
from numeric.observed.resampled import resampled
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
from numeric.results import Estimate
from numeric.setting import Divisor, RuleEquations, Setting

# BLAS takes a matrix of so few numbers on one thread anyway, and telling it to would add a tenth to the time.
_SMALL = 2**12
_POINTS = {"training": "the fitted rows", "left_out": "left-out rows", "new": "the unlabelled rows"}


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What `assess` finds.

    Attributes
    ----------
    values
        Each estimate by name, or the reason that there is none. Those in ``slow`` are left out.
    distance, share
        The fit's D, if it has a finite one, and its share of class 1, which is NaN where there is no fit.
    at_limit
        For an estimate that has such refits: how many were separable or singular, and how many there are in all.
    on_labelled
        The estimates that are taken over the labelled rows of a mixture.
    doubt
        Why data without labels may not hold two classes at all.
    rules
        The score of the fitted rule, where there is one.
    """

    values: dict[str, Estimate | str]
    distance: float | None
    share: float
    at_limit: dict[str, tuple[int, int]] = field(default_factory=dict)
    on_labelled: frozenset[str] = frozenset()
    slow: tuple[str, ...] = ()
    doubt: str | None = None
    notes: tuple[str, ...] = ()
    rules: Score | None = None


def assess(
    data: Data,
    estimators: Sequence[Average],
    *,
    model: str,
    fitter: Callable[..., Any] | None = None,
    equations: RuleEquations | None = None,
    prior: float | None,
    divisor: Divisor,
    population: Literal[1, 2] | None,
    rng: np.random.Generator | int,
    seconds: float = math.inf,
) -> Assessment:
    """Fit the model's rule, or that of the ``fitter`` or the ``equations``, and compute the estimators.

    With no ``prior`` the sampling is mixed. The mixture is fitted on all rows, and any other rule on the labelled ones,
    which leaves the rest as its new points. The mixture's errors are counted on the labelled rows.

    An estimator whose refits would take more than about ``seconds`` is left out. The quickest cross-validation is
    kept however slow it is, so that there is always a count to quote.

    An error is the standard error of the average over the points, given the fit. For a formula without w it comes from
    the delta method in D. It is NaN where it is not known, as for such a formula under the mixture or a user's rule.
    """
    if prior is not None and not 0 < prior < 1:
        raise InputError(f"prior must lie strictly between 0 and 1, not {prior:g}.")
    # The setting says how the rule is trained. Its populations mean nothing.
    setting = Setting(
        p=data.p,
        delta=0.0,
        prior=prior or 0.5,
        sampling="mixed" if prior is None else "separate",
        divisor=divisor,
        population=population,
        model=model,
        fitter=fitter,
        equations=equations,
    )
    is_small = data.x.size <= _SMALL and not any(map(is_resampled, estimators))
    # Overflow inside a formula is often harmless, as in 1/(1 + exp(w)). The results are tested.
    with np.errstate(all="ignore"), nullcontext() if is_small else one_blas_thread():
        try:
            fit = fit_data(data, setting, rng)
        except InapplicableError as reason:
            return Assessment(values={e.name: str(reason) for e in estimators}, distance=None, share=math.nan)
        whole = _Averages(data, fit)
        labelled = _Averages(data, fit.labelled) if fit.labelled else whole
        on_labelled = frozenset(e.name for e in estimators if fit.labelled and e.on != "new" and whole.needs_classes(e))
        graded = _Averages(data, fit.graded) if fit.graded else whole
        source = {e.name: labelled if e.name in on_labelled else whole if is_count(e) else graded for e in estimators}
        slow = _slow(estimators, lambda e: source[e.name].seconds(e), seconds) if seconds < math.inf else []
        kept = [e for e in estimators if e not in slow]
        drawn = list(filter(is_resampled, kept))
        apart = [e for e in drawn if fit.graded and not is_count(e)]
        found, limits, notes = resampled([e for e in drawn if e not in apart], labelled.fit, rng)
        found |= resampled(apart, graded.fit, rng)[0]
        values = {e.name: found[e.name] if is_resampled(e) else source[e.name].outcome(e) for e in kept}
    limits |= whole.at_limit | labelled.at_limit
    return Assessment(
        values=values,
        distance=None if fit.distance == math.inf else fit.distance,
        share=fit.share,
        at_limit={e.name: (limits[e.name], source[e.name].refits(e)) for e in kept if limits.get(e.name)},
        on_labelled=on_labelled,
        slow=tuple(e.name for e in slow),
        doubt=fit.doubt,
        notes=fit.notes + notes,
        rules=fit.fitter.rules.single(),
    )


def _slow(estimators: Sequence[Average], seconds: Callable[[Average], float], most: float) -> list[Average]:
    validations = [e for e in estimators if e.on in ("left_out", "kfold") and is_count(e)]
    quickest = min(validations, key=seconds, default=None)
    return [e for e in estimators if e is not quickest and seconds(e) > most]


@dataclass
class _Averages:
    """The estimators that average over one kind of point. The rows are left out only once."""

    data: Data
    fit: Fit
    left_out: dict[bool, Scored] = field(default_factory=dict)
    updates: dict[bool, Updates] = field(default_factory=dict)
    at_limit: dict[str, int] = field(default_factory=dict)
    influence: Array | None = None

    def needs_classes(self, estimator: Average) -> bool:
        """Whether the estimator needs to know the class of the rows that it is taken over."""
        return is_resampled(estimator) or needs_classes(estimator, self.fit.training, self.fit)

    def refits(self, estimator: Average) -> int:
        """How many rules the estimator rests on, beside that of the whole sample."""
        return SCHEMES[estimator.on].refits(estimator, self.fit.fitter.n)

    def seconds(self, estimator: Average) -> float:
        """Roughly how long those of them take that have to be fitted."""
        count, fitter, p = self.refits(estimator), self.fit.fitter, self.data.x.shape[1]
        if not count or self.fit.lack or (not self.fit.has_classes and self.needs_classes(estimator)):
            return 0.0
        if not is_resampled(estimator):
            count = int(np.count_nonzero(self._updates(estimator)[1]))
        # A refit also copies its rows and scores every row, and those of a split or a bootstrap are first gathered.
        (fixed, unit), copying = fitter.data_cost, 1e-7 if is_resampled(estimator) else 1e-8
        fits, n = fitter.work
        return float(count * fits * (fixed + n * (unit * (p + 1) * (p + 30) + copying * p)))

    def outcome(self, estimator: Average) -> Estimate | str:
        try:
            return self._estimate(estimator)
        except InapplicableError as reason:
            return str(reason)

    def _estimate(self, estimator: Average) -> Estimate | str:
        fit, uses = self.fit, estimator.formula.uses
        if fit.lack and "w" in uses:
            raise InapplicableError(fit.lack)
        if "D" in uses and fit.distance is None:
            raise InapplicableError(NO_DISTANCE)
        if fit.distance == math.inf and needs_finite(estimator):
            raise InapplicableError("needs finite coefficients, and the classes are separable")
        if "w" in uses or estimator.normal_tail:
            return estimate(estimator, *self._average(estimator), f"average over {_POINTS[estimator.on]}")
        if "D" in uses and self.influence is None and fit.distance:
            self.influence = fit.fitter.influence()
        value, error = of_fit(estimator, fit, self.influence)
        if estimator.on == "left_out":
            value, _ = self._average(estimator)
        return estimate(estimator, value, error, "formula in the fit")

    def _average(self, estimator: Average) -> tuple[float, float]:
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
