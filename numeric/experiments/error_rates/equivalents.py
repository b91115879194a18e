"""Cheaper estimators that give the same statistic on a ladder whose sizes split without rounding."""

from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from typing import Any

from numeric.estimators import Average
from numeric.estimators.schemes import SCHEMES, is_split, tested_share
from numeric.experiments.error_rates.ladders import Task
from numeric.simulation.normal.spread import Spread


def by_design_share(task: Task) -> dict[Fraction, list[Average]]:
    """What to simulate, by the share of n to simulate it at.

    In a mean, additional points may as well be unlimited, and resamples few. Under separate sampling, test points may
    as well be the new points of a sample that is no larger than the design set.
    """
    shares: dict[Fraction, list[Average]] = defaultdict(list)
    for estimator in task.estimators:
        if not task.is_mean or not is_plain(estimator):
            shares[Fraction(1)].append(estimator)
        elif is_split(estimator) and task.setting.sampling == "separate":
            shares[1 - tested_share(estimator)].append(_on_new_points(estimator))
        else:
            shares[Fraction(1)].append(SCHEMES[estimator.on].for_mean(estimator))
    return shares


def is_plain(estimator: Average) -> bool:
    """Whether the estimator is a bare average of its formula."""
    return not (estimator.clipped or estimator.normal_tail)


def _on_new_points(estimator: Average) -> Average:
    """A split estimator as an average over new points. The formula still sees the class sizes of the whole sample."""
    formula, kept = estimator.formula, float(1 - tested_share(estimator))

    def whole(function: Any) -> Any:
        return lambda *given: function(*given[:-3], given[-3] / kept, given[-2] / kept, given[-1])

    seen = replace(formula, function=whole(formula.function), kinks=whole(formula.kinks), precise=None)
    return replace(estimator, formula=seen, on="new", additional=None)


def _varies(estimator: Average) -> bool:
    """Whether the estimator is still random once the rule is given."""
    if estimator.on == "new":
        return bool(estimator.additional)
    return estimator.on != "training" or "w" in estimator.formula.uses


def given_the_rule(task: Task) -> list[Average] | None:
    """For a joint cumulant under the normal model: averages that may be replaced by their means given the rule.

    A cumulant is linear in each sum, so this holds where all the other sums are functions of the rule. None otherwise.
    """
    varying = list(filter(_varies, task.estimators))
    holding = [weights for weights in task.quantity.weights if any(e.name in weights for e in varying)]
    if task.functions or len(task.quantity.sums) == 1 or len(holding) != 1:
        return None
    if not all(is_plain(e) and e.on in ("training", "new") for e in varying):
        return None
    return [replace(e, additional=None) for e in task.estimators]


def without_points(task: Task) -> tuple[Fraction, list[Average], Spread] | None:
    """For a second moment under the normal model: the share of n, the conditional means and the conditional variance.

    None unless exactly one estimator varies given the rule, in a way that `Spread` covers.
    """
    estimators = task.estimators
    varying = list(filter(_varies, estimators))
    if not task.is_square or len(varying) != 1 or not is_plain(varying[0]):
        return None
    estimator = varying[0]
    weight = task.weight(estimator)
    if estimator.on in ("training", "new"):
        return Fraction(1), [replace(e, additional=None) for e in estimators], Spread(estimator, weight)
    if estimator.on == "holdout" and len(estimators) == 1 and task.setting.sampling == "separate":
        spread = holdout_spread(estimator, weight)
        return 1 - estimator.test, [spread.estimator], spread
    return None


def holdout_spread(holdout: Average, weight: float) -> Spread:
    """The variance of a holdout estimate given its design set, which stands for the whole sample."""
    return Spread(_on_new_points(holdout), weight, float(holdout.test / (1 - holdout.test)))


def paired_holdout(task: Task) -> Average | None:
    """The holdout estimator, if the quantity is a second moment of it and of true error rates; see `holdout_pairs`."""
    estimators = task.estimators
    counts = all(is_plain(e) and e.formula.stepwise and e.formula.uses == {"w"} for e in estimators)
    varying = [e for e in estimators if e.on != "new" or e.additional]
    if counts and task.is_square and task.setting.sampling == "separate" and len(estimators) > 1:
        return varying[0] if [e.on for e in varying] == ["holdout"] else None
    return None
