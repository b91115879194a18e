"""Holdout, k-fold and the bootstrap family on one data set."""

import math
from collections.abc import Sequence

import numpy as np

from numeric.estimators import Average
from numeric.estimators.schemes import SCHEMES, groups, is_split, split_of
from numeric.estimators.splits import TOO_FEW
from numeric.fitters.rules import failure
from numeric.observed.fit import Fit
from numeric.observed.values import (
    NEEDS_CLASSES,
    NEEDS_FINITE,
    NO_DISTANCE,
    binomial_variance,
    estimate,
    is_count,
    needs_finite,
    over_rows,
)
from numeric.results import Estimate


def resampled(
    estimators: Sequence[Average], fit: Fit, rng: np.random.Generator | int
) -> tuple[dict[str, Estimate | str], dict[str, int], tuple[str, ...]]:
    """Each estimate or its reason, how many of its refits are limits, and notes on the resamples that had no rule.

    Every way of resampling has a stream of its own, so an estimate does not depend on which others are asked for.
    """
    if not estimators or fit.lack or not fit.has_classes:
        return {e.name: fit.lack or NEEDS_CLASSES for e in estimators}, {}, ()
    fitter, seed = fit.fitter, int(np.random.default_rng(rng).integers(2**63))
    sizes, mixed = (fit.n1, fitter.n - fit.n1), fitter.setting.sampling == "mixed"
    at_limit: dict[str, int] = {}
    values: dict[str, Estimate | str] = {}
    for e in estimators:
        if "D" in e.formula.uses and fit.distance is None:
            values[e.name] = NO_DISTANCE
        elif is_split(e) and not split_of(e).usable(e, sizes, fitter.needs, mixed=mixed):
            values[e.name] = TOO_FEW
    notes = []
    for scheme, group in groups(e for e in estimators if e.name not in values):
        lead = next(iter(group))
        found = scheme.estimates(group, fitter, np.random.default_rng([seed, *scheme.key(lead)]))
        if cause := failure(found.failures):
            values |= {e.name: cause for e in group}
            continue
        unused, refits = {cause: int(count[0]) for cause, count in found.unused.items()}, scheme.refits(lead, fitter.n)
        notes += [f"The bootstrap leaves out {k} of {refits} resamples: {c}." for c, k in unused.items()]
        for e in group:
            value, at_limit[e.name] = float(found.values[e.name][0]), found.limits
            if found.infinite and needs_finite(e):
                values[e.name] = NEEDS_FINITE.format(found.infinite)
                continue
            if is_count(e) or e.name not in found.points:
                error = math.sqrt(binomial_variance(value, _tested(e, fit))) if 0 <= value <= 1 else math.nan
            else:  # The rows show the spread of a formula in w, but not that of the fit.
                rows = np.nan_to_num(found.points[e.name], nan=value)
                error = over_rows(e, rows, fit)[1] if "w" in e.formula.uses else math.nan
            values[e.name] = estimate(e, value, error, "resampling", sum(unused.values()) / refits)
    return values, at_limit, tuple(notes)


def _tested(estimator: Average, fit: Fit) -> float:
    """The number of points whose plain mean is as precise as the weighted mean over the points tested."""
    weight, share = fit.fitter.setting.weight(fit.share), SCHEMES[estimator.on].scored_share(estimator)
    return float(share / (weight**2 / fit.n1 + (1 - weight) ** 2 / (fit.fitter.n - fit.n1)))
