"""An error rate's formulas along the lines on which a fitted rule scatters, for `numeric.recovery.onset`."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.estimators.schemes import least_design_share
from numeric.experiments.error_rates.smooth import Smooth
from numeric.recovery.onset import around, directions, onset
from numeric.results import Estimate
from numeric.setting import Setting
from numeric.simulation.margins import GaussRule, MarginLaw
from numeric.simulation.sampler import Sampler

_PILOT = 64
# Along the line of sizes, n is 16 times itself over z². A term like 1/(n + 500) then sets in near n = 2,000.
_SIZE_STRETCH = 16
_MODERATE = 30


def formula_onset(averages: Sequence[Average], setting: Setting, least: float, scatter: float = 1.0) -> float:
    """The size of a design set, not below ``least``, from which every formula's series is of use.

    ``scatter`` is the variance of the fit, as a multiple of the normal rule's.
    """
    for average in averages:
        for population in [setting.population] if setting.population else [1, 2]:
            least = _class_onset(average, setting, population, least, scatter)
    return least


def function_onset(function: Smooth, limit: Callable[[str], Estimate], pilot: Sampler, n: int) -> float:
    """The size, not below n, from which a function of averages follows its series.

    ``pilot`` draws those averages at the size n.
    """
    draws = pilot.draw(np.random.default_rng(0), _PILOT)
    values = draws.values[[pilot.names.index(name) for name in function.arguments]]
    kept = np.logical_and.reduce([np.isfinite(values).all(0), *(~failed for failed in draws.failures.values())])
    if kept.sum() < 2:
        return n
    variances, vectors = np.linalg.eigh(n * np.atleast_2d(np.cov(values[:, kept])))
    centre = np.array([limit(name).value for name in function.arguments])
    return onset(around(function.at, centre, vectors * np.sqrt(np.abs(variances))), n)


def _class_onset(average: Average, setting: Setting, population: int, least: float, scatter: float) -> float:
    """`formula_onset` for one formula in one class.

    It follows the formula's mean over a normal margin as four things move: log D, the class's share, the margin's
    centre and its scale. To first order the last two follow D, and what they add to that is of about the size given
    here.
    """
    formula, delta, mixed = average.formula, setting.delta, setting.sampling == "mixed"
    share = setting.prior if mixed else float(setting.fraction)
    share, odds = (share, setting.log_odds) if population == 1 else (1 - share, -setting.log_odds)
    balance, design = share * (1 - share), least_design_share([average])
    deviations = np.sqrt(scatter * np.array([1 / (balance * delta**2) + 1 / 2, mixed / balance, delta**2 / balance, 1]))
    moving = np.flatnonzero([True, mixed, *["w" in formula.uses and average.on != "training"] * 2])
    lines = np.zeros((4, len(moving) ** 2))
    lines[moving] = deviations[moving, None] * directions(len(moving))
    rule = GaussRule(48, max(8.0, 6.5 + delta / 2))

    def mean(n: Array, moves: Array, *, absolute: bool = False) -> Array:
        distance, log_odds = delta * np.exp(moves[0]), odds + moves[1]
        own = share / (share + (1 - share) * np.exp(-moves[1]))
        fit = (distance, log_odds, n / design * own, n / design * (1 - own), setting.p)

        def at(w: Array) -> Array:
            values = np.asarray((formula.outline or formula.function)(w, *fit), dtype=float)
            return np.abs(values) if absolute else values

        law = MarginLaw(distance**2 / 2 + log_odds + moves[2], distance * np.exp(moves[3]))
        if formula.stepwise or "w" not in formula.uses:
            return law.of_steps(at, formula.kinks(*fit))
        return law.by_rule(at, formula.kinks(*fit), rule)

    def profile(n: float, z: Array) -> Array:
        moves = np.hstack([np.multiply.outer(lines, z / math.sqrt(n)).reshape(4, -1), np.zeros((4, len(z)))])
        # The formula is told a moderate n, or a steep part that it divides by n would sink into rounding.
        sizes = np.r_[np.full(moves.shape[1] - len(z), min(n, _MODERATE * least)), _SIZE_STRETCH * n / z**2]
        return mean(sizes, moves).reshape(-1, len(z))

    # Terms that cancel at the limit show their size a little way from it.
    with np.errstate(all="ignore"):
        size = mean(np.full(2, least), np.outer(np.ones(4), [0, 1e-2]), absolute=True)
    return onset(profile, least, float(np.nan_to_num(size, posinf=0).max()))
