"""From what a family of rules offers for a quantity to a plan: the sizes, and the replicates that each gets."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scipy.special import ndtr

from numeric.estimators import Average
from numeric.estimators.schemes import SCHEMES, is_bootstrap, least_design_share, whole_step
from numeric.experiments.error_rates.profiles import formula_onset, function_onset
from numeric.experiments.error_rates.smooth import Smooth, with_functions
from numeric.quantity import Quantity
from numeric.recovery import BRIEF_SECONDS, TOO_LATE, Budget, Plan, Regularity, Rung, too_costly
from numeric.recovery.onset import for_moment
from numeric.results import Estimate
from numeric.setting import MAX_SIZE, Setting
from numeric.simulation.sampler import Sampler

# The default budget for populations that delta does not describe, or the quadratic rule, in seconds of one core.
GENERAL_SECONDS = 24.0
_FEWEST_AT_A_SIZE = 50
_FEWEST_CROSSINGS = 200
_FEW_ERRORS = (
    "Too few simulated points are misclassified to show a spread; give more replicates, or use a smaller delta."
)
_HALF_POWERS = "Resamples bring terms in half powers of 1/n, which the simulation has to allow for and cannot remove."
_NOISY_RESAMPLES = "Each sample costs many refits, and no control removes the noise of its resamples."
_FAILED_SHIFT = 0.2
_BRIEF_REPLICATES = 8000
_LEAN_RUNGS, _LEAN_SPAN = 4, 2.5
# The onset of an ordinary formula is below this multiple of the growth that the setting alone suggests.
_ONSET_PER_GROWTH = 5


@dataclass(frozen=True)
class Task:
    """A quantity with its averages and functions. ``like`` has equal covariances and is as hard as ``setting``."""

    estimators: Sequence[Average]
    functions: Sequence[Smooth]
    quantity: Quantity
    setting: Setting
    like: Setting
    limit: Callable[[str], Estimate]

    @property
    def is_mean(self) -> bool:
        """Whether this is the mean of a sum of averages, which needs no joint law."""
        return self.quantity.degree == 1 and not (self.functions or any(e.normal_tail for e in self.estimators))

    @property
    def resamples(self) -> bool:
        """Whether any of the averages is of the bootstrap family."""
        return any(map(is_bootstrap, self.estimators))

    @property
    def has_half_powers(self) -> bool:
        """Whether the quantity holds products of counts under different resamples' rules.

        Those rules disagree on the points near the boundary, whose share is of order n^(-1/2).
        """
        return self.resamples and not (self.is_mean and all(SCHEMES[e.on].is_linear for e in self.estimators))

    @property
    def is_square(self) -> bool:
        """Whether this is the variance or the mean square of one sum of averages."""
        return self.quantity.degree == 2 and len(set(self.quantity.sums)) == 1 and not self.functions

    def weight(self, estimator: Average) -> float:
        """The estimator's weight in that one sum."""
        return self.quantity.weights[0][estimator.name]


@dataclass(frozen=True)
class Part:
    """One of a rung's samplers, as ``sampler(n, replicates)``.

    ``cost(n)`` is the rough seconds for a replicate, found without building the sampler. It is infinite past a limit.
    """

    sampler: Callable[[int, int], Sampler]
    cost: Callable[[int], float]


@dataclass(frozen=True, kw_only=True)
class Offer:
    """One way to simulate a quantity: its samplers, and what a ladder of them needs.

    Attributes
    ----------
    growth, lowest, span, spare
        The ratio of successive coefficients, the smallest design set, the ratio of the largest size to the smallest,
        and how many more rungs than coefficients there are.
    scatter
        The variance of the fit, as a multiple of the normal rule's.
    seconds
        The default budget, for one core by the cost models.
    pointwise
        Whether single points are drawn.
    falling
        Whether the replicates fall as 1/n, which gives the rungs about equal time. Otherwise they are equal.
    remainder
        As in `Plan`.
    """

    parts: Sequence[Part]
    growth: float
    lowest: float
    span: float
    spare: int
    seconds: float
    pointwise: bool
    scatter: float = 1.0
    falling: bool = False
    remainder: str | None = None


@dataclass(frozen=True)
class Family:
    """Rules that are simulated alike.

    ``sampler(estimators, setting, n, replicates, raw, controls)`` gives their joint law. ``offers(task)`` lists the
    routes to a quantity: any shortcuts, and then one that always applies. ``for_means(estimators, setting, n, joint)``
    may give a cheaper sampler than the joint one, with the same means.
    """

    sampler: Callable[[Sequence[Average], Setting, int, int, bool, bool], Sampler]
    offers: Callable[[Task], list[Offer]]
    is_linear: bool = True
    for_means: Callable[[Sequence[Average], Setting, int, Sampler], Sampler] | None = None


def plan_of(offer: Offer, task: Task, budget: Budget) -> Plan:
    """The plan, which has no rungs if the offer is beyond the limits or the default budget."""
    if task.resamples:  # A resample's rule varies twice as much as the sample's, and has 63% of its rows.
        offer = replace(offer, growth=2 * offer.growth, lowest=offer.lowest / 0.632, scatter=2 * offer.scatter)
    offer = _for_the_formulas(offer, task)
    lowest, length = min(offer.lowest * budget.height, MAX_SIZE), budget.coefficients + offer.spare
    span, fall = offer.span, int(offer.falling)
    if budget.is_lean:
        length = _LEAN_RUNGS
    # Where a replicate's cost grows with n, the smallest sizes say most of the first correction, if the next is known.
    if budget.is_lean and offer.falling and len(budget.known) > 2:
        length, span, fall = _LEAN_RUNGS - 1, _LEAN_SPAN, 2
    sizes = _geometric_sizes(task.estimators, task.setting, lowest, span, length)
    if sizes[-1] > MAX_SIZE or any(math.isinf(part.cost(sizes[-1])) for part in offer.parts):
        return Plan(reason=TOO_LATE)
    shares = [1 / n**fall for n in sizes]

    def allotted(costs: Sequence[float]) -> list[int]:
        if budget.replicates:
            return [int(budget.replicates * share / (len(offer.parts) * sum(shares))) for share in shares]
        spent = sum(share * cost for share, cost in zip(shares, costs, strict=True))
        # A brief run of costly replicates takes up to three times as long, since controls need some thousands.
        brief = min(max(_BRIEF_REPLICATES * spent / sum(shares), BRIEF_SECONDS), 3 * BRIEF_SECONDS)
        seconds = brief if budget.brief else offer.seconds
        return [int(seconds * share / spent) for share in shares]

    def total_for(at_the_top: float) -> int:
        return int(at_the_top * len(offer.parts) * sum(shares) / shares[-1]) + 1

    counts = allotted([sum(part.cost(n) for part in offer.parts) for n in sizes])
    if not budget.replicates and counts[-1] < _FEWEST_AT_A_SIZE:
        return Plan(reason=too_costly(sizes[0], total_for(_FEWEST_AT_A_SIZE)))
    samplers = [
        [with_functions(part.sampler(n, count), task.functions, n) for part in offer.parts]
        for n, count in zip(sizes, counts, strict=True)
    ]
    counts = [max(count, _FEWEST_AT_A_SIZE) for count in allotted([sum(s.cost for s in own) for own in samplers])]
    enough = _FEWEST_CROSSINGS / max(sizes[0] * _crossing(task.like), 1e-30)
    if offer.pointwise and not task.is_mean and counts[-1] < enough:
        return Plan(reason=_FEW_ERRORS)
    return Plan(
        rungs=[Rung(*rung) for rung in zip(sizes, samplers, counts, strict=True)],
        growth=offer.growth / least_design_share(task.estimators),
        regularity=None if task.is_mean else Regularity(),
        failed_shift=_FAILED_SHIFT,
        remainder=offer.remainder,
        half_powers=task.has_half_powers,
        hindrance=_HALF_POWERS if task.has_half_powers else _NOISY_RESAMPLES * task.resamples,
    )


def _for_the_formulas(offer: Offer, task: Task) -> Offer:
    """The offer, which knows only the setting, with its ladder moved up as far as the formulas need."""
    ordinary = _ONSET_PER_GROWTH * offer.growth
    if ordinary > MAX_SIZE:
        return offer
    reached = formula_onset(task.estimators, task.like, ordinary, offer.scatter)
    n = _geometric_sizes(task.estimators, task.setting, ordinary, 2, 2)[0]
    for function in task.functions if offer.parts[0].cost(n) < math.inf else ():
        found = function_onset(function, task.limit, offer.parts[0].sampler(n, 0), n)
        reached = max(reached, ordinary * found / n)
    if reached <= ordinary:
        return offer
    growth = for_moment(reached, ordinary, task.quantity.degree) / _ONSET_PER_GROWTH
    factor = min(offer.lowest / offer.growth, _ONSET_PER_GROWTH)
    return replace(offer, growth=growth, lowest=max(offer.lowest, factor * growth))


def _crossing(setting: Setting) -> float:
    """About the share of points that lie on the wrong side of the boundary. An average's spread comes from them."""
    return float(ndtr(-setting.delta / 2 - abs(setting.log_odds) / setting.delta * bool(setting.population))) / 2


def _geometric_sizes(
    estimators: Sequence[Average], setting: Setting, lowest: float, span: float, rungs: int
) -> list[int]:
    """Sizes that split without rounding, from where the smallest design set has ``lowest`` points."""
    step, lowest = whole_step(estimators, setting), lowest / least_design_share(estimators)
    sizes = [0]
    for i in range(rungs):
        sizes.append(max(step * math.ceil(lowest * span ** (i / (rungs - 1)) / step), sizes[-1] + step))
    return sizes[1:]
