"""Out-of-bag averages, the bias-corrected apparent error, .632 and .632+, from one set of resamples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import require_count
from numeric.estimators.averages import average, blend, class_means, finished, formula_values, own_values
from numeric.estimators.definitions import Average, Formula
from numeric.estimators.scheme import Found, Group, Scheme
from numeric.fitters import Fitter
from numeric.fitters.rules import Scored, first_causes

MAX_RESAMPLES = 10**6
SMALL_CLASS = "a class has too few points"
NEVER_LEFT_OUT = "no usable resample lacks a point of one of the classes"
_NUMBERS_AT_ONCE = 2**18
_ENOUGH_FOR_A_MEAN = 16


def b632(apparent: Any, left_out: Any) -> Any:
    """The .632 estimate, from the apparent error and the leave-one-out bootstrap error."""
    return 0.368 * apparent + 0.632 * left_out


def b632plus(apparent: Any, left_out: Any, no_information: Any) -> Any:
    """.632 with more weight on the left-out error, the more the rule overfits.

    With e the apparent error, γ the no-information rate and E the left-out error capped at γ, the overfitting rate is
    R = (E - e)/(γ - e) if E > e, and 0 otherwise. The estimate is .632 + (E - e)·0.368·0.632·R/(1 - 0.368R). The .632
    term keeps the uncapped error, so the result lies between the apparent and the left-out errors.
    """
    excess = np.maximum(np.minimum(left_out, no_information) - apparent, 0)
    rate = excess / np.where(excess > 0, no_information - apparent, 1)
    return b632(apparent, left_out) + excess * 0.368 * 0.632 * rate / (1 - 0.368 * rate)


def draw_counts(generator: np.random.Generator, first: Mask, resamples: int, *, mixed: bool) -> Array:
    """How often each resample takes each row, of shape (batch, resamples, n). Drawing in chunks changes nothing."""
    batch, n = first.shape
    uniform = generator.random((resamples, batch, n))
    if mixed:
        rows = (uniform * n).astype(np.intp)
    else:
        n1 = first.sum(1, keepdims=True)
        starts = np.where(first, 0, n1) + n * np.arange(batch)[:, None]
        places = (uniform * np.where(first, n1, n - n1)).astype(np.intp) + starts
        rows = np.argsort(~first, axis=1, kind="stable").ravel()[places]
    rows += n * (np.arange(resamples)[:, None, None] + resamples * np.arange(batch)[:, None])
    return np.bincount(rows.ravel(), minlength=rows.size).reshape(batch, resamples, n).astype(float)


@dataclass(frozen=True)
class Errors:
    """What the resamples show of one formula, for each sample.

    A resample's ``optimism`` is its rule's error on the sample less that on the resample. ``left_out`` averages each
    point's error over the resamples that lack it, and then over the points that have any. ``no_information()`` is the
    error were labels independent of points.
    """

    apparent: Array
    optimism: Array
    left_out: Array
    no_information: Callable[[], Array]


@dataclass(frozen=True)
class Bootstrap(Scheme):
    """An estimate that is a function of the `Errors`.

    It reads ``left_out`` if it ``leaves_out``, and otherwise ``optimism``. A formula sees the D and L of the resample's
    rule, and the class sizes of the whole sample.
    """

    estimate: Callable[[Errors], Array]
    leaves_out: bool = True
    is_linear: bool = True
    is_random = True

    def key(self, estimator: Average) -> tuple[int, ...]:
        return 2, estimator.resamples

    def turn(self, estimator: Average) -> int:
        return estimator.resamples

    def refits(self, estimator: Average, n: int) -> int:
        return estimator.resamples

    def for_mean(self, estimator: Average) -> Average:
        """The estimator with few resamples, if it is linear.

        Resamples are alike, so their number changes its mean only through the points that none of them lacks.
        """
        return (
            replace(estimator, resamples=min(estimator.resamples, _ENOUGH_FOR_A_MEAN)) if self.is_linear else estimator
        )

    def estimates(self, group: Group, fitter: Fitter[Any], generator: np.random.Generator) -> Found:
        return _estimates(group, fitter, generator)


def _estimates(group: Mapping[Average, Bootstrap], fitter: Fitter[Any], generator: np.random.Generator) -> Found:
    (batch, n), setting, resamples = fitter.first.shape, fitter.setting, next(iter(group)).resamples
    require_count("resamples", resamples, 1, MAX_RESAMPLES)
    optimism = {estimator.formula: np.zeros(batch) for estimator in group}
    outside = {formula: np.zeros((batch, 1, n)) for formula in optimism}
    optimistic = {estimator.formula for estimator, scheme in group.items() if not scheme.leaves_out}
    absences, limits, infinite = np.zeros((batch, 1, n)), 0, 0
    unused: dict[str, Any] = {}
    step = max(1, _NUMBERS_AT_ONCE // (batch * n * (setting.p + 2)))
    for start in range(0, resamples, step):
        counts = draw_counts(generator, fitter.first, min(step, resamples - start), mixed=setting.sampling == "mixed")
        sizes = counts @ fitter.members
        wanted = sizes.min(2) >= fitter.needs.each
        rules = fitter.refit(counts, wanted)
        for cause, failed in first_causes([{SMALL_CLASS: ~wanted}, rules.failures]).items():
            unused[cause] = unused.get(cause, 0) + failed.sum(1)
        usable, limits = wanted & ~rules.failed, limits + rules.limits
        if rules.limits:
            infinite += int(np.count_nonzero((np.isinf(rules.scores) | np.isinf(rules.distance)).any(2)))
        absent = ((counts == 0) & usable[..., None]).astype(float)
        absences[:, 0] += absent.sum(1)
        for formula in optimism:
            errors = own_values(formula, rules, fitter)
            errors[~usable] = 0
            if formula in optimistic:
                on_resample = average(errors, fitter, counts, share=sizes[..., 0] / n)
                optimism[formula] += (average(errors, fitter) - on_resample).sum(1)
            with np.errstate(invalid="ignore"):  # The caller tests the result.
                outside[formula][:, 0] += np.einsum("ibj,ibj->ij", absent, errors)

    whole, tested, lost = fitter.training(), (absences > 0).astype(float), np.array(list(unused.values()))
    used = resamples - lost.sum(0)
    found = {
        formula: Errors(
            apparent=average(own_values(formula, whole, fitter), fitter)[:, 0],
            optimism=optimism[formula] / np.maximum(used, 1),
            left_out=average(outside[formula] / np.maximum(absences, 1), fitter, tested)[:, 0],
            no_information=partial(_no_information, formula, whole, fitter),
        )
        for formula in optimism
    }
    untested = average(tested, fitter, tested)[:, 0] < 1 - 1e-9
    failures = [
        {SMALL_CLASS: np.minimum(fitter.n1, n - fitter.n1)[:, 0] < fitter.needs.each},
        {f"{c} on most resamples": (2 * used < resamples) & (lost.argmax(0) == k) for k, c in enumerate(unused)},
        {NEVER_LEFT_OUT: untested & any(scheme.leaves_out for scheme in group.values())},
    ]
    values = {e.name: finished(e, scheme.estimate(found[e.formula])) for e, scheme in group.items()}
    unused = {cause: count for cause, count in unused.items() if count.any()}
    return Found(values, first_causes(failures), unused, limits, infinite)


def _no_information(formula: Formula, whole: Scored, fitter: Fitter[Any]) -> Array:
    """The no-information error π₁(1 - q) + π₂q, for a rule that puts a share q of all points in class 1."""
    setting, n1, n = fitter.setting, fitter.n1, fitter.n
    as_each = (formula_values(formula, whole, sign, n1[..., None], n, setting.p) for sign in (1.0, -1.0))
    share = replace(setting, population=None).weight(n1 / n)
    return blend(setting.weight(n1 / n), np.dstack([blend(share, class_means(v, fitter)) for v in as_each]))[:, 0]
