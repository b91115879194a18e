"""The route under the quadratic rule."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from numeric.estimators import Average
from numeric.experiments.error_rates.equivalents import by_design_share
from numeric.experiments.error_rates.growth import ladder_range, normal_growth
from numeric.experiments.error_rates.ladders import GENERAL_SECONDS, Family, Offer, Part, Task
from numeric.setting import MAX_SIZE, Setting
from numeric.simulation.quadratic.laws import true_rule
from numeric.simulation.quadratic.sampler import (
    MAX_QUADRATIC_DIMENSION,
    admit,
    has_law,
    needs_points,
    quadratic_sampler,
)
from numeric.simulation.sampler import Sampler
from numeric.simulation.training import MAX_NUMBERS

_REMOTE = 40.0


def _sampler(
    estimators: Sequence[Average], setting: Setting, n: int, replicates: int, raw: bool, controls: bool
) -> Sampler:
    return quadratic_sampler(estimators, setting, n, replicates=replicates, raw=raw, controls=controls)


def _offers(task: Task) -> list[Offer]:
    """The one way to simulate the quadratic rule.

    Without points the cost does not grow with n, so the ladder is high. With them it is as low as it may be.
    """
    setting, like = task.setting, task.like
    groups: dict[tuple[Fraction, str], list[Average]] = {}
    for share, group in by_design_share(task).items():
        for estimator in group:
            admit(estimator)
            kind = estimator.on if task.is_mean and all(map(has_law, group)) else "joint"
            groups.setdefault((share, kind), []).append(estimator)
    raw = any(kind == "joint" and any(map(needs_points, group)) for (_, kind), group in groups.items())

    def part(group: Sequence[Average], share: Fraction, kind: str) -> Part:
        def sampler(n: int, replicates: int) -> Sampler:
            return quadratic_sampler(group, setting, int(n * share), replicates=replicates, means_only=kind != "joint")

        return Part(sampler, lambda n: math.inf if raw and n * setting.p > MAX_NUMBERS else sampler(n, 0).cost)

    # A heuristic: the covariances add about p²/2 parameters to each class, and the smaller class counts most.
    growth = normal_growth(like) + (setting.p + 1) * (setting.p + 4) / (
        4 * float(min(like.fraction, 1 - like.fraction))
    )
    growth += _critical_growth(setting) if setting.p <= MAX_QUADRATIC_DIMENSION else math.inf
    lowest, span = ladder_range(like, growth, pointwise=raw)
    parts = [part(group, share, kind) for (share, kind), group in groups.items()]
    return [
        Offer(parts=parts, growth=growth, lowest=lowest, span=span, spare=4, seconds=GENERAL_SECONDS, pointwise=raw)
    ]


def _critical_growth(setting: Setting) -> float:
    """A heuristic for how slow the series is when the boundary passes near the stationary point of the log-odds H.

    There the boundary changes its shape and the error is not smooth in the rule. The fitted H at that point has a
    variance of about Σ (rᵢ⁴ + p)/(2nᵢ), which must be small beside H² unless the point is remote from both classes.
    """
    means, deviations = setting.populations()
    curvature = 1 - deviations[1] ** 2
    if means[1][curvature == 0].any():
        return 0.0
    point, truth = np.divide(means[1], curvature, out=np.zeros(setting.p), where=curvature != 0), true_rule(setting)
    squared, score = truth.squared_distances(point[None])[0, :, 0], truth.scores(point[None]).item()
    if squared.min() > _REMOTE:
        return 0.0
    shares = np.array([setting.fraction, 1 - setting.fraction], dtype=float)
    return float(6 * ((squared**2 + setting.p) / (2 * shares)).sum() / max(score**2, 1 / MAX_SIZE))


FAMILY = Family(_sampler, _offers, is_linear=False)
