"""Every estimator asked for, on one data set."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.observed.costs import refit_count, refit_seconds
from numeric.observed.data import Data
from numeric.observed.discriminants import normal_fit, quadratic_fit
from numeric.observed.fits import Fit, InapplicableError, NoFit, Points, Shortcut, Training
from numeric.observed.left_out import left_out_points
from numeric.observed.resampled import resampled
from numeric.observed.values import (
    NEEDS_CLASSES,
    NO_DISTANCE,
    estimate,
    is_count,
    needs_classes,
    of_fit,
    over_labelled,
    over_unlabelled,
)
from numeric.results import Estimate
from numeric.rules.normal import Divisor

_POINTS = {"training": "the fitted rows", "left_out": "left-out rows", "new": "the unlabelled rows"}


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What `assess` finds.

    Attributes
    ----------
    values
        Each estimate by name, or the reason that there is none. Those in ``slow`` are left out.
    distance, share
        The fit's D, if it has a finite one, and its share of class 1.
    at_limit
        For an estimate that has such refits: how many were separable or singular, and how many there are in all.
    on_labelled
        The estimates that are taken over the labelled rows of a mixture.
    doubt
        Why data without labels may not hold two classes at all.
    """

    values: dict[str, Estimate | str]
    distance: float | None
    share: float
    at_limit: dict[str, tuple[int, int]] = field(default_factory=dict)
    on_labelled: frozenset[str] = frozenset()
    slow: tuple[str, ...] = ()
    doubt: str | None = None
    notes: tuple[str, ...] = ()


def assess(
    data: Data,
    estimators: Sequence[Average],
    *,
    model: str,
    fitter: Callable[..., Any] | None = None,
    prior: float | None,
    divisor: Divisor,
    population: Literal[1, 2] | None,
    rng: np.random.Generator,
    seconds: float = math.inf,
) -> Assessment:
    """Fit the model's rule, or the ``fitter``'s, and compute the estimators.

    With no ``prior`` the sampling is mixed. The mixture is fitted on all rows, and any other rule on the labelled ones,
    which leaves the rest as its new points. The mixture's errors are counted on the labelled rows.

    An estimator whose refits would take more than about ``seconds`` is left out. The quickest cross-validation is
    kept however slow it is, so that there is always a count to quote.

    An error is the standard error of the average over the points, given the fit. For a formula without w it comes from
    the delta method in D. It is NaN where it is not known, as for such a formula under the mixture or a user's rule.
    """
    training = Training(model=model, fitter=fitter, prior=prior, divisor=divisor, population=population)
    # Overflow inside a formula is often harmless, as in 1/(1 + exp(w)). The results are tested.
    with np.errstate(all="ignore"):
        fit = _fit(data, training)
        if isinstance(fit, NoFit):
            return Assessment(values={e.name: fit.reason for e in estimators}, distance=None, share=fit.share)
        whole = _Averages(data, fit, training)
        labelled = _Averages(data, fit.labelled, training) if fit.labelled else whole
        on_labelled = frozenset(e.name for e in estimators if fit.labelled and whole.needs_classes(e))
        source = {e.name: labelled if e.name in on_labelled else whole for e in estimators}
        slow = _slow(estimators, lambda e: source[e.name].seconds(e), seconds) if seconds < math.inf else []
        kept, p = [e for e in estimators if e not in slow], data.x.shape[1]
        found, limits, notes = resampled([e for e in kept if e.on not in _POINTS], labelled.fit, training, p, rng)
        values = {e.name: source[e.name].outcome(e) if e.on in _POINTS else found[e.name] for e in kept}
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
    )


def _slow(estimators: Sequence[Average], seconds: Callable[[Average], float], most: float) -> list[Average]:
    validations = [e for e in estimators if e.on in ("left_out", "kfold") and is_count(e)]
    quickest = min(validations, key=seconds, default=None)
    return [e for e in estimators if e is not quickest and seconds(e) > most]


def _fit(data: Data, training: Training) -> Fit | NoFit:
    if training.prior is not None and not 0 < training.prior < 1:
        raise InputError(f"prior must lie strictly between 0 and 1, not {training.prior:g}.")
    if training.fitter or training.model == "logistic":
        from numeric.observed.linear import linear_fit

        return linear_fit(data, training)
    if training.model == "mixture":
        from numeric.observed.mixture import mixture_fit

        if training.prior is not None:
            raise UnsupportedError("The mixture model fits its own proportions; leave out prior.")
        return mixture_fit(data)
    if training.model not in ("normal", "quadratic"):
        raise UnsupportedError(f"The model {training.model!r} has no fitter; give it one.")
    return (normal_fit if training.model == "normal" else quadratic_fit)(data, training)


def _needs_finite(estimator: Average) -> bool:
    """Whether the value depends on the size of the coefficients. A step function of the margin has a limit anyway."""
    formula = estimator.formula
    return "D" in formula.uses or estimator.normal_tail or ("w" in formula.uses and not formula.stepwise)


@dataclass
class _Averages:
    """The estimators that average over one kind of point. Each kind is scored once."""

    data: Data
    fit: Fit
    training: Training
    scored: dict[tuple[str, bool], tuple[Points, int] | str] = field(default_factory=dict)
    shortcuts: dict[bool, Shortcut] = field(default_factory=dict)
    at_limit: dict[str, int] = field(default_factory=dict)
    influence: Array | None = None

    def needs_classes(self, estimator: Average) -> bool:
        """Whether the estimator needs to know the class of the rows that it is taken over."""
        if estimator.on not in _POINTS:
            return True
        return needs_classes(estimator, self.fit.training(), self.fit, self.training, self.data.x.shape[1])

    def refits(self, estimator: Average) -> int:
        """How many rules the estimator rests on, beside that of the whole sample."""
        n = len(self.data.x if self.fit.first is None else self.fit.first)
        return n if estimator.on == "left_out" else refit_count(estimator, n)

    def seconds(self, estimator: Average) -> float:
        """Roughly how long those of them take that have to be fitted."""
        count, (n, p) = self.refits(estimator), self.data.x.shape
        if not count or (self.fit.first is None and self.needs_classes(estimator)):
            return 0.0
        if estimator.on == "left_out":
            count = int(np.count_nonzero(self._shortcut(estimator).pending))
        fitted = n if self.training.model == "mixture" else int(sum(self.fit.sizes))
        return count * self.fit.effort * refit_seconds(estimator, self.training.model, fitted, p)

    def outcome(self, estimator: Average) -> Estimate | str:
        try:
            return self._estimate(estimator)
        except InapplicableError as reason:
            return str(reason)

    def _estimate(self, estimator: Average) -> Estimate | str:
        fit, uses, p = self.fit, estimator.formula.uses, self.data.x.shape[1]
        if "D" in uses and fit.distance is None:
            raise InapplicableError(NO_DISTANCE)
        if fit.distance == math.inf and _needs_finite(estimator):
            raise InapplicableError("needs finite coefficients, and the classes are separable")
        if "w" in uses or estimator.normal_tail:
            return estimate(estimator, *self._average(estimator), f"average over {_POINTS[estimator.on]}")
        if "D" in uses and self.influence is None and fit.influence and fit.distance:
            self.influence = fit.influence()
        value, error = of_fit(estimator, fit, self.training, p, self.influence)
        if estimator.on == "left_out":
            value, _ = self._average(estimator)
        return estimate(estimator, value, error, "formula in the fit")

    def _average(self, estimator: Average) -> tuple[float, float]:
        fit, on, p = self.fit, estimator.on, self.data.x.shape[1]
        # A formula that needs the classes is turned away before the refits are paid for.
        if fit.first is None and on == "left_out" and self.needs_classes(estimator):
            raise InapplicableError(NEEDS_CLASSES)
        points, self.at_limit[estimator.name] = self._points(estimator)
        if self.at_limit[estimator.name] and _needs_finite(estimator):
            infinite = np.count_nonzero(np.isinf(points.margins) | np.isinf(points.distance))
            if infinite:
                raise InapplicableError(f"needs finite coefficients, which {infinite} of the refits lack")
        over = over_unlabelled if fit.first is None or on == "new" else over_labelled
        return over(estimator, points, fit, self.training, p)

    def _by_signs(self, estimator: Average) -> bool:
        return estimator.on == "left_out" and self.fit.left_out_signs is not None and is_count(estimator)

    def _shortcut(self, estimator: Average) -> Shortcut:
        if (signs := self._by_signs(estimator)) not in self.shortcuts:
            self.shortcuts[signs] = ((signs and self.fit.left_out_signs) or self.fit.left_out)()
        return self.shortcuts[signs]

    def _points(self, estimator: Average) -> tuple[Points, int]:
        """The points, and how many of their rules are refits that took the limit."""
        key = on, _ = estimator.on, self._by_signs(estimator)
        if key not in self.scored:
            try:
                if on == "left_out":
                    self.scored[key] = left_out_points(self.fit, self._shortcut(estimator))
                else:
                    self.scored[key] = self._new() if on == "new" else self.fit.training(), 0
            except InapplicableError as reason:
                self.scored[key] = str(reason)
        if isinstance(found := self.scored[key], str):
            raise InapplicableError(found)
        return found

    def _new(self) -> Points:
        fit, hidden = self.fit, ~self.data.labelled
        if self.training.model == "mixture":
            raise InapplicableError("the mixture leaves no rows outside its fit")
        if not hidden.any():
            raise InapplicableError("needs unlabelled rows")
        return Points(fit.scores(self.data.x)[hidden], math.nan if fit.distance is None else fit.distance, fit.log_odds)
