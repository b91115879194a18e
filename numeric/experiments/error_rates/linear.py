"""The route under a linear rule that is fitted on data: logistic, mixture, a user's own, and at times normal."""

import math
from collections.abc import Sequence
from fractions import Fraction

from numeric.estimators import Average
from numeric.experiments.error_rates.equivalents import by_design_share
from numeric.experiments.error_rates.growth import (
    heavy_tails,
    logistic_range,
    mixture_range,
    normal_growth,
    normal_range,
)
from numeric.experiments.error_rates.ladders import GENERAL_SECONDS, Family, Offer, Part, Task
from numeric.setting import Setting
from numeric.simulation.linear.sampler import LONGEST_REPLICATE, linear_sampler, replicate_cost
from numeric.simulation.sampler import Sampler
from numeric.simulation.training import can_hold_data

# The default budget, in seconds of one core by the cost models.
_SECONDS = 45.0
# A rule that is not here gets the logistic rule's ladder.
_RANGES = {"mixture": mixture_range, "normal": normal_range}


def _sampler(
    estimators: Sequence[Average], setting: Setting, n: int, replicates: int, raw: bool, controls: bool
) -> Sampler:
    return linear_sampler(estimators, setting, n, degree=2 * controls, replicates=replicates)


def _offers(task: Task) -> list[Offer]:
    """The one way to simulate these rules, which is to fit them on data.

    The cost grows with n, so the ladder is as low as the series allows. Populations with a shift get no controls.
    """
    setting = task.setting
    growth, lowest = _RANGES.get(setting.model, logistic_range)(task.like)
    if setting.general and setting.spherical:
        more = heavy_tails(setting)
        growth, lowest = growth + more, lowest + 5 * more
    if task.quantity.degree == 2 and setting.spherical:
        lowest *= 4  # the relative noise of its leading term does not grow with n
    groups = by_design_share(task) if setting.spherical else {Fraction(1): task.estimators}
    offer = Offer(
        parts=[_part(group, task, share) for share, group in groups.items()],
        growth=growth,
        lowest=lowest,
        span=6,
        spare=3,
        seconds=_SECONDS if setting.spherical else GENERAL_SECONDS,
        pointwise=any(estimator.on != "new" and "w" in estimator.formula.uses for estimator in task.estimators),
        scatter=2 * growth / normal_growth(task.like),
        falling=setting.spherical,
    )
    return [offer]


def _part(group: Sequence[Average], task: Task, share: Fraction) -> Part:
    setting = task.setting

    def sampler(n: int, replicates: int) -> Sampler:
        return linear_sampler(group, setting, int(n * share), degree=3, replicates=replicates, means_only=task.is_mean)

    def cost(n: int) -> float:
        seconds = replicate_cost(group, setting, int(n * share), means_only=task.is_mean)
        return seconds if can_hold_data(n, setting.p) and seconds <= LONGEST_REPLICATE else math.inf

    return Part(sampler, cost)


FAMILY = Family(_sampler, _offers)
