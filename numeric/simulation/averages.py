"""Estimators from the law of a point's margin given the fitted rule, or from margins drawn from that law."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from numeric.arrays import Array, Mask
from numeric.errors import ConvergenceError
from numeric.estimators import Average
from numeric.estimators.averages import finished
from numeric.fitters.rules import LinearRules
from numeric.setting import Setting
from numeric.simulation.blocks import require_finite
from numeric.simulation.margins import GaussRule, MarginLaw, MixedLaw, linear_law

_NODE_COUNTS = (24, 32, 40, 48, 64, 96, 128, 192, 256, 384)
_WORST_RULE_ERROR = 1e-5


@dataclass(frozen=True, kw_only=True)
class PointSet:
    """One class's points of one kind, in every replicate.

    ``margins`` is their law, or an array with a row for each point and a column for each replicate.
    ``distance`` and ``log_odds`` broadcast against such an array. Where class sizes vary,
    ``present`` marks the entries that are points of the class.
    """

    margins: MarginLaw | Array
    distance: Array
    log_odds: Array | float
    present: Mask | None = None


@dataclass(frozen=True, kw_only=True)
class ClassView:
    """All that a formula needs in order to be averaged over one class.

    ``size`` is that class's size in the full sample, and ``other`` is the other class's. ``points`` has the class's
    "new", "training" or "left_out" points.
    """

    size: Array | float
    other: Array | float
    points: Mapping[str, PointSet]


Views = tuple[ClassView, ClassView]


def linear_views(rules: Sequence[LinearRules], setting: Setting, n: int, sizes: Sequence[Any]) -> Views:
    """Each class's new points, under the first of the rules in class 1 and the last in class 2.

    ``sizes`` has what a formula takes for n1 under each. Further points of the training population stand for training
    points in a formula without w, and for left-out ones under rules that lack a point.
    """

    def view(rule: LinearRules, size: Any, sign: int) -> ClassView:
        def points(*, new: bool) -> PointSet:
            law = linear_law(rule.intercept, rule.slope, setting, sign, new=new)
            return PointSet(margins=law, distance=rule.distance, log_odds=sign * rule.log_odds)

        new = points(new=True)
        labelled = points(new=False) if any(setting.mislabelled) else new
        own, other = (size, n - size)[::sign]
        return ClassView(size=own, other=other, points={"new": new, "training": labelled, "left_out": labelled})

    return view(rules[0], sizes[0], 1), view(rules[-1], sizes[-1], -1)


def presence(size: Array | float) -> tuple[int, Mask | None]:
    """The rows needed for one class's points, and which entries they fill if that varies."""
    rows = int(np.max(size))
    return rows, np.arange(rows)[:, None] < size if np.ndim(size) else None


def evaluate(estimator: Average, views: Views, setting: Setting, rule: GaussRule | None) -> Array:
    """The estimator in each replicate: each class's average, weighted by the priors or by the class shares."""
    # Overflow inside a formula is often harmless, as in 1/(1 + exp(w)). The caller tests the result.
    with np.errstate(all="ignore"):
        if setting.population:
            return finished(estimator, _class_average(estimator, views[setting.population - 1], setting.p, rule))
        first, second = (_class_average(estimator, view, setting.p, rule) for view in views)
        share = views[0].size / (views[0].size + views[0].other)
        weight = setting.prior if estimator.on == "new" else setting.weight(share)
        return finished(estimator, weight * first + (1 - weight) * second)


def _summary(estimator: Average, values: Array, present: Mask | None, size: Array | float) -> Array:
    """One class's value, from its points in the rows of ``values``."""

    def total(terms: Array) -> Array:
        return np.asarray((terms if present is None else np.where(present, terms, 0.0)).sum(0))

    mean = total(values) / size
    return ndtr(-mean / np.sqrt(total((values - mean) ** 2) / (size - 1))) if estimator.normal_tail else mean


def choose_rules(
    estimators: Sequence[Average], pilot: Views, setting: Setting, n: int
) -> tuple[dict[str, GaussRule | None], dict[str, float]]:
    """By name, each estimator's Gauss rule and its error, which is kept far below the terms in 1/n²."""
    chosen = {e.name: _choose_rule(e, pilot, setting, max(1e-5 / n**2, 1e-13)) for e in estimators}
    return {name: rule for name, (rule, _) in chosen.items()}, {name: error for name, (_, error) in chosen.items()}


def _choose_rule(
    estimator: Average, pilot: Views, setting: Setting, tolerance: float
) -> tuple[GaussRule | None, float]:
    """The smallest Gauss rule that meets a relative tolerance on pilot replicates, and its error.

    The error is the mean distance from a rule with more nodes and a longer reach. No rule is needed, and the error is
    zero, unless a formula that is not a step function is integrated over a law.
    """
    formula = estimator.formula
    if "w" not in formula.uses or formula.stepwise or not isinstance(pilot[0].points[estimator.on].margins, MarginLaw):
        return None, 0.0
    # A formula's mass may lie near w = 0, which is Δ/2 standard deviations from the centre.
    reach = max(7.0, 5.5 + setting.delta / 2)
    rules = [GaussRule(nodes, reach + nodes / 32) for nodes in _NODE_COUNTS]
    for rule, finer in zip(rules, rules[2:], strict=False):
        values, better = evaluate(estimator, pilot, setting, rule), evaluate(estimator, pilot, setting, finer)
        require_finite(estimator.name, np.array([values, better]))
        error, size = float(np.abs(values - better).mean()), float(np.abs(better).mean())
        if error <= tolerance * size:
            return rule, error
    # A formula that averages to zero has no size of its own to be compared with.
    if error > max(_WORST_RULE_ERROR * size, 1e-13):
        raise ConvergenceError(
            f"The average of {estimator.name!r} over one point does not converge: the formula has a pole in w, or "
            "changes too fast for the Gauss rule. Use a smoother one."
        )
    return rule, 2 * error


def rule_cost(estimators: Sequence[Average], rules: Sequence[GaussRule | None], pilot: Views, p: int) -> float:
    """Rough seconds that one replicate spends on the estimators' formulas."""
    view, cost = pilot[0], 0.0
    for estimator, rule in zip(estimators, rules, strict=True):
        points = view.points[estimator.on]
        if isinstance(points.margins, MarginLaw) and "w" in estimator.formula.uses:
            with np.errstate(all="ignore"):
                kinks = len(estimator.formula.kinks(points.distance, points.log_odds, view.size, view.other, p))
            tail = 5e-7 if points.margins.sphere else 5e-8
            laws = len(points.margins.weights) if isinstance(points.margins, MixedLaw) else 1
            cost += laws * (3e-8 * rule.nodes * (kinks + 1) if rule else tail * kinks)
        cost += 5e-8
    return cost


def _class_average(estimator: Average, view: ClassView, p: int, rule: GaussRule | None) -> Array:
    formula = estimator.formula
    points = view.points[estimator.on]
    fit = (points.distance, points.log_odds, view.size, view.other, p)

    def at(w: Any) -> Any:
        return formula.function(w, *fit)

    margins = points.margins
    if "w" not in formula.uses and points.distance.ndim == 1:
        return np.broadcast_to(np.asarray(at(0.0), dtype=float), points.distance.shape)
    if isinstance(margins, MarginLaw):
        kinks = formula.kinks(*fit)
        return margins.by_rule(at, kinks, rule) if rule else margins.of_steps(at, kinks)
    return _summary(estimator, np.broadcast_to(at(margins), margins.shape), points.present, view.size)
