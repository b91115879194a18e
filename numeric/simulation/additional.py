"""Averages over a finite number of new points."""

from collections.abc import Sequence

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.averages import finished
from numeric.setting import Setting
from numeric.simulation.averages import Views
from numeric.simulation.margins import MarginLaw

MAX_ADDITIONAL = 10**7
_NUMBERS_AT_ONCE = 2**15


def additional_points(estimator: Average) -> int:
    """How many new points are drawn for the estimator."""
    count = (estimator.additional or 0) if estimator.on == "new" else 0
    if count > MAX_ADDITIONAL:
        raise InputError(f"At most {MAX_ADDITIONAL} additional points can be simulated; lower additional or drop it.")
    if count and estimator.normal_tail:
        raise UnsupportedError(f"{estimator.name} cannot take a normal tail over additional points; drop additional.")
    return count


def additional_cost(estimators: Sequence[Average]) -> float:
    """Rough seconds that one replicate spends on additional points."""
    return 6e-8 * sum(map(additional_points, estimators))


def additional_means(
    estimators: Sequence[Average], views: Views, setting: Setting, generator: np.random.Generator
) -> dict[str, Array]:
    """By name, each mean over points of the mixture with the true priors, or of ``population`` alone.

    Estimators with the same number of points see the same ones.
    """
    finite = [estimator for estimator in estimators if additional_points(estimator)]
    seeds = {count: generator.integers(2**63) for count in sorted(set(map(additional_points, finite)))}
    return {e.name: _mean(e, views, setting, np.random.default_rng(seeds[additional_points(e)])) for e in finite}


def _mean(estimator: Average, views: Views, setting: Setting, generator: np.random.Generator) -> Array:
    count, replicates = additional_points(estimator), len(views[0].points["new"].distance)
    chance = setting.class_weight
    total, step = np.zeros(replicates), max(1, _NUMBERS_AT_ONCE // replicates)
    for start in range(0, count, step):
        shape = min(step, count - start), replicates
        first = generator.random(shape) < chance
        for view, members in zip(views, (first, ~first), strict=True):
            points = view.points["new"]
            assert isinstance(points.margins, MarginLaw)
            w = points.margins.sample(generator, len(first))
            with np.errstate(all="ignore"):
                values = estimator.formula.function(
                    w, points.distance, points.log_odds, view.size, view.other, setting.p
                )
            total += np.where(members, values, 0.0).sum(0)
    return finished(estimator, total / count)
