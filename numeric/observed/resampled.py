"""Holdout, k-fold and the bootstrap family on one data set."""

import math
from collections.abc import Sequence

import numpy as np

from numeric.estimators import Average
from numeric.observed.fits import Fit, Training, failure
from numeric.observed.values import NEEDS_CLASSES, NO_DISTANCE, binomial_variance, estimate
from numeric.resampling import is_bootstrap, is_split, resampled_estimates
from numeric.resampling.sizes import tested_share, usable
from numeric.resampling.splits import TOO_FEW
from numeric.results import Estimate


def resampled(
    estimators: Sequence[Average], fit: Fit, training: Training, p: int, rng: np.random.Generator
) -> tuple[dict[str, Estimate | str], dict[str, int], tuple[str, ...]]:
    """Each estimate or its reason, how many of its refits are limits, and notes on the resamples that had no rule.

    Every way of resampling has a stream of its own, so an estimate does not depend on which others are asked for.
    """
    if not estimators or fit.first is None:
        return {e.name: NEEDS_CLASSES for e in estimators}, {}, ()
    refits, setting, seed = fit.refits(), training.setting(p), int(rng.integers(2**63))
    at_limit: dict[str, int] = {}
    values: dict[str, Estimate | str] = {}
    groups: dict[tuple[int, ...], list[Average]] = {}
    for e in estimators:
        if "D" in e.formula.uses and fit.distance is None:
            values[e.name] = NO_DISTANCE
        elif is_split(e) and not usable(e, fit.sizes, refits.needs, mixed=training.prior is None):
            values[e.name] = TOO_FEW
        else:
            key = (2, e.resamples) if is_bootstrap(e) else (e.on == "kfold", *tested_share(e).as_integer_ratio())
            groups.setdefault(key, []).append(e)
    notes = []
    for kind, group in groups.items():
        generator = np.random.default_rng([seed, *kind])
        # A bootstrap also fits the whole sample, which is no refit.
        before = refits.at_limit + (is_bootstrap(group[0]) and refits.ordinary is None)
        found = resampled_estimates(group, fit.first[None], refits, generator, setting, refits.needs)
        if cause := failure(found.failures):
            values |= {e.name: cause for e in group}
            continue
        unused = {cause: int(count[0]) for cause, count in found.unused.get(group[0].name, {}).items()}
        notes += [f"The bootstrap leaves out {k} of {group[0].resamples} resamples: {c}." for c, k in unused.items()]
        for e in group:
            value, at_limit[e.name] = float(found.values[e.name][0]), refits.at_limit - before
            error = math.sqrt(binomial_variance(value, _tested(e, fit, training))) if 0 <= value <= 1 else math.nan
            values[e.name] = estimate(e, value, error, "resampling", sum(unused.values()) / e.resamples)
    return values, at_limit, tuple(notes)


def _tested(estimator: Average, fit: Fit, training: Training) -> float:
    """The number of points whose plain mean is as precise as the weighted mean over the points tested."""
    weight, (n1, n2) = training.weight(fit.share), fit.sizes
    return float(estimator.test if estimator.on == "holdout" else 1) / (weight**2 / n1 + (1 - weight) ** 2 / n2)
