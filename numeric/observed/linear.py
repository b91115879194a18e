"""Logistic regression, or a user's linear rule, on the labelled rows."""

import math
from dataclasses import replace

import numpy as np

from numeric.arrays import Array, Indices
from numeric.errors import InputError
from numeric.observed.columns import checked_whitener, pooled_whitener, require_rows
from numeric.observed.data import Data
from numeric.observed.fits import (
    Fit,
    NoFit,
    Points,
    Shortcut,
    Training,
    class_sizes,
    failure,
    labelled_points,
    signed,
)
from numeric.observed.logistic_steps import LogisticSteps
from numeric.observed.refits import Refits
from numeric.observed.ridge import Rule
from numeric.resampling import Needs, Refit, Refitted, linear_refitted
from numeric.rules.fitted import LinearFit
from numeric.rules.logistic import fit_logistic_rows
from numeric.simulation.linear.rules import Samples, at_priors, fit, joined, linear_refit

# Above this many numbers, memory matters more than the time to compile a second entry to Newton's method.
_LARGE = 2**22
# About how many ordinary fits the limit costs.
_LIMIT_EFFORT = 5
_SEPARATED = (
    "The classes are separable{}, so the logistic coefficients are infinite. "
    "The rule is their limit under a vanishing ridge penalty, which has the widest margin."
)


def linear_fit(data: Data, training: Training) -> Fit | NoFit:
    """The rule, or the reason that there is none. A user's fitter sees the columns as they were given."""
    rows, first = np.flatnonzero(data.labelled), data.first[data.labelled]
    p, sizes = data.x.shape[1], class_sizes(first)
    require_rows(data, sizes, each=2, total=p + 2)
    try:
        whitener, setting = pooled_whitener(data), training.setting(p)
    except InputError:
        if training.fitter:
            raise
        # Columns that are dependent within the classes, and not over all rows, separate the classes.
        checked_whitener(data, [data.labelled], " in the labelled rows" * (len(rows) < len(data.x)))
        return _separated_fit(data, training)

    def samples() -> Samples:
        return Samples(labelled_points(data).T[None], first[None], np.ones_like(first)[None])

    def fit_large(chosen: Indices) -> LinearFit:
        return at_priors(fit_logistic_rows(data.x, chosen, data.first[chosen], whitener), setting)

    is_large = training.fitter is None and len(rows) * p > _LARGE
    rule = fit_large(rows) if is_large else fit(samples(), setting)
    if cause := failure(rule.failures):
        return NoFit(cause, sizes[0] / len(rows)) if training.fitter else _separated_fit(data, training)
    distance, log_odds = float(rule.distance[0]), float(rule.log_odds[0])

    def scores(points: Array) -> Array:
        return np.asarray(rule.intercept[0] + points @ rule.slope[0])

    def refit_large(_: Indices, chosen: Indices) -> Refitted:
        found = linear_refitted(joined([fit_large(rows[part]) for part in chosen]), data.x[None])
        return replace(found, scores=found.scores[:, rows])

    def refits() -> Refits:
        ordinary = refit_large if is_large else linear_refit(samples(), setting, rule)
        if training.fitter:
            return Refits(x=data.x, among=data.labelled, ordinary=ordinary, limit=None, needs=Needs.linear(p))
        return _logistic_refits(data, training, ordinary)

    steps = LogisticSteps(data, whitener, lambda: scores(data.x)[rows] - log_odds + math.log(sizes[0] / sizes[1]))
    return Fit(
        first=first,
        sizes=sizes,
        distance=distance,
        log_odds=log_odds,
        training=lambda: Points(signed(first, scores(data.x)[rows]), distance, signed(first, log_odds)),
        left_out=lambda: Shortcut.none(len(rows)),
        left_out_signs=None if training.fitter else lambda: steps.left_out_signs(training.log_odds),
        scores=scores,
        refits=refits,
        influence=None if training.fitter else lambda: steps.influence(distance),
    )


def _limit(data: Data, training: Training, rows: Indices) -> Rule | str:
    # Imported late, because SciPy's optimisers are slow to load and most data do not need them.
    from numeric.observed.widest_margin import logistic_limit

    return logistic_limit(data.x[rows], data.first[rows], log_odds=training.log_odds)


def _logistic_refits(data: Data, training: Training, ordinary: Refit | None) -> Refits:
    rows = np.flatnonzero(data.labelled)
    return Refits(x=data.x, among=data.labelled, ordinary=ordinary, limit=lambda k: _limit(data, training, rows[k]))


def _separated_fit(data: Data, training: Training) -> Fit | NoFit:
    """The logistic rule on separable classes. Any part of them is separable or singular too."""
    rows, first = np.flatnonzero(data.labelled), data.first[data.labelled]
    rule = _limit(data, training, rows)
    if isinstance(rule, str):
        return NoFit(rule, float(first.mean()))
    points = Points(signed(first, rule.scores(data.x)[rows]), rule.distance, signed(first, rule.log_odds))
    on_plane = np.count_nonzero(np.isfinite(points.margins))
    note = _SEPARATED.format(f" but for {on_plane} rows on the boundary" if on_plane else "")
    return Fit(
        first=first,
        sizes=class_sizes(first),
        distance=rule.distance,
        log_odds=rule.log_odds,
        training=lambda: points,
        left_out=lambda: Shortcut.none(len(rows)),
        scores=rule.scores,
        refits=lambda: _logistic_refits(data, training, None),
        effort=_LIMIT_EFFORT,
        notes=(note,) * math.isinf(rule.distance),
    )
