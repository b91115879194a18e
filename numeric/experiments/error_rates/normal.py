"""The routes under the linear discriminant."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from numeric.errors import ConvergenceError, InputError
from numeric.estimators import Average
from numeric.estimators.schemes import is_resampled
from numeric.experiments.error_rates.equivalents import (
    by_design_share,
    given_the_rule,
    holdout_spread,
    is_plain,
    paired_holdout,
    without_points,
)
from numeric.experiments.error_rates.growth import ladder_range, logistic_range, normal_growth
from numeric.experiments.error_rates.ladders import GENERAL_SECONDS, Family, Offer, Part, Task
from numeric.setting import Setting
from numeric.simulation.normal.holdout_pairs import pair_sampler
from numeric.simulation.normal.sampler import Route, drawing_cost, fits_in_memory, joint_route, normal_sampler
from numeric.simulation.normal.spread import SPREAD, Spread
from numeric.simulation.sampler import Sampler

# Default budgets, in seconds of one core by the cost models.
_SECONDS = 3.0
_POINTWISE_SECONDS = 15.0

Groups = dict[tuple[Route, Fraction], list[Average]]


def _sampler(
    estimators: Sequence[Average], setting: Setting, n: int, replicates: int, raw: bool, controls: bool
) -> Sampler:
    """The rule is drawn from its scalars, unless ``raw`` or an estimator calls for data, which have no controls."""
    route = "raw" if raw else joint_route(estimators)
    return normal_sampler(estimators, setting, n, route=route, degree=2 * controls, compiled=raw)


def _for_means(estimators: Sequence[Average], setting: Setting, n: int, joint: Sampler) -> Sampler:
    """Where that is cheaper than n margins, an average over training points is replaced by its mean given the rule."""
    if setting.general or joint_route(estimators) != "points" or not all(map(is_plain, estimators)):
        return joint
    with suppress(ConvergenceError, InputError):  # A formula with a pole has no such mean.
        given = normal_sampler(estimators, setting, n, route="scalars", degree=2)
        return min(joint, given, key=lambda sampler: sampler.cost)
    return joint


def _offers(task: Task) -> list[Offer]:
    if task.setting.general:
        return [_with_a_shift(task)]
    plain = _offer(task, _groups(task))
    if conditional := without_points(task):
        share, means, spread = conditional
        return [_offer(task, {("scalars", share): means}, spread), plain]
    if averaged := given_the_rule(task):
        return [_offer(task, {("scalars", Fraction(1)): averaged}), plain]
    if holdout := paired_holdout(task):
        others = {estimator: task.weight(estimator) for estimator in task.estimators}
        tested = holdout_spread(holdout, others.pop(holdout))
        pairs = Part(lambda n, _: pair_sampler(holdout, tested, others, task.setting, n), plain.parts[0].cost)
        return [replace(plain, parts=[pairs], remainder=SPREAD)]
    return [plain]


def _groups(task: Task) -> Groups:
    """The estimators by route and share of n. A mean needs no joint law, so only resampling needs points."""
    groups: Groups = defaultdict(list)
    for share, group in by_design_share(task).items():
        for estimator in group:
            route: Route = "left_out_means" if estimator.on == "left_out" else "scalars"
            if not task.is_mean:
                route = joint_route(task.estimators)
            elif is_resampled(estimator):
                route = "raw"
            groups[route, share].append(estimator)
    return groups


def _part(group: Sequence[Average], task: Task, route: Route, share: Fraction, spread: Spread | None) -> Part:
    setting, degree = task.setting, max(task.quantity.degree, 3)
    return Part(
        lambda n, _: normal_sampler(group, setting, int(n * share), route=route, degree=degree, spread=spread),
        lambda n: drawing_cost(route, n, setting.p) if fits_in_memory(route, n, setting.p) else math.inf,
    )


def _offer(task: Task, groups: Groups, spread: Spread | None = None) -> Offer:
    growth, pointwise = normal_growth(task.setting), any(route in ("points", "raw") for route, _ in groups)
    lowest, span = ladder_range(task.setting, growth, pointwise=pointwise)
    return Offer(
        parts=[_part(group, task, route, share, spread) for (route, share), group in groups.items()],
        growth=growth,
        lowest=lowest,
        span=span,
        spare=5,
        seconds=_POINTWISE_SECONDS if pointwise or task.quantity.degree > 2 else _SECONDS,
        pointwise=pointwise,
        remainder=SPREAD if spread else None,
    )


def _with_a_shift(task: Task) -> Offer:
    """Raw data, on the logistic rule's ladder, which is high enough for this rule too."""
    growth, lowest = logistic_range(task.like)
    return Offer(
        parts=[_part(task.estimators, task, "raw", Fraction(1), None)],
        growth=growth,
        lowest=lowest,
        span=6,
        spare=3,
        seconds=GENERAL_SECONDS,
        pointwise=any(estimator.on != "new" or estimator.additional for estimator in task.estimators),
    )


FAMILY = Family(_sampler, _offers, for_means=_for_means)
