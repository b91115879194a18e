"""The sample sizes from whose exact means the coefficients are extrapolated."""

import math
from collections.abc import Sequence
from fractions import Fraction

from numeric.estimators import Average
from numeric.estimators.schemes import is_split, least_design_share, whole_step
from numeric.experiments.error_rates.profiles import formula_onset
from numeric.setting import MAX_SIZE, Setting


def fixed_dimension_sizes(setting: Setting, order: int, estimators: Sequence[Average]) -> list[int]:
    """A geometric ladder that starts where the series is of use, in this setting and for these formulas.

    Sizes are multiples of the fraction's denominator, so that class sizes are whole. A denominator too large for that
    is ignored: the law of the rule is smooth in the class sizes, which then stay in exact proportion without being
    whole. Test sets and folds are always whole.
    """
    mixed, p, delta = setting.sampling == "mixed", setting.p, max(setting.delta, 1e-9)
    share = setting.prior if mixed else float(setting.fraction)
    balance = share * (1 - share)
    start = max(
        4 * (p + 4),  # the covariance is well estimated
        (20 if mixed else 8) / balance,  # the smaller class is not nearly empty
        (40 + 2 * p + min(abs(setting.log_odds) / delta, 6) ** 4) / (balance * delta**2),  # D stays away from 0
        delta**2 * (delta**2 + 2 * p + 1 / balance) / 8,  # a far tail changes by a modest factor
    )
    # The upper rungs are enough for a formula that sets in a little late. For any other, the whole ladder moves.
    if start < MAX_SIZE and (reached := formula_onset(estimators, setting, 2 * start)) > 2 * start:
        start = 2 * reached
    if start > MAX_SIZE:
        return []
    step = 1 if mixed or setting.fraction.denominator > start else setting.fraction.denominator
    if any(map(is_split, estimators)):
        step, start = whole_step(estimators, setting), start / least_design_share(estimators)
        # The remainder of a random class size must be as good as uniform.
        start = max(start, mixed * step**2 / balance)
    count, ratio = (9, 1.5) if order <= 2 else (order + 8, 1.35)
    sizes = [step * math.ceil(start / step)]
    while len(sizes) < count:
        sizes.append(max(step * round(sizes[-1] * ratio / step), sizes[-1] + step))
    return [n for n in sizes if 2 * n <= MAX_SIZE]


def proportional_sizes(setting: Setting, ratio: Fraction) -> list[int]:
    """Sizes at which p and the class sizes are whole, from where every degree of freedom is large."""
    step = math.lcm(ratio.denominator, setting.fraction.denominator if setting.sampling == "separate" else 1)
    balance = setting.fraction * (1 - setting.fraction)
    lowest = max(20 / ratio, 40 / (1 - ratio) ** 2, 25 / balance) * (1 + setting.delta**2 / 16)
    first = math.ceil(lowest / step)
    return [step * max(round(first * 1.5**i), first + i) for i in range(8)]
