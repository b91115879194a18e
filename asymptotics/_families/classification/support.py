"""All that is not done for error rates: the verbs that do not apply, and the highest orders. `list` reads this too."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.piecewise import ROUGH, kinks
from asymptotics._algebra.symbols import D, w
from asymptotics._families.classification.averages import ACTUAL, Average, as_sum, averages_in, in_plain_averages
from asymptotics._families.classification.builtin import MODELS
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.domain import few_resamples
from asymptotics._families.classification.model import Model
from asymptotics._problem.problem import Functions


def verbs(model: Model, average: Average) -> tuple[str, ...]:
    """The verbs among "derive", "exact" and "simulate" that apply to the mean of an average."""
    found = model.verbs(average) if not model.objection(average) else ()
    barred = {"derive": average.is_simulated_only, "exact": average.is_resampled or average.normal_tail}
    return tuple(verb for verb in found if not barred.get(verb))


def refusal(verb: str, model: Model, conventions: Conventions, functions: Functions) -> str | None:
    """Why a verb does not apply, with the ways on; see `Problem.refusal`."""
    averages, is_sum = averages_in(functions), all(map(as_sum, functions))
    for average in averages:
        if objection := model.objection(average):
            return objection
        if verb not in (own := verbs(model, average)):
            others = [name for name, other in MODELS.items() if verb in verbs(other, average)]
            ways = [" or ".join(own), others and f"the {' or '.join(others)} model"]
            return (
                f"{verb} does not apply to {average.name} under the {model.name} model; "
                f"use {', or '.join(way for way in ways if way) or 'another estimator'}."
            )
    if verb == "simulate":
        return None
    if model.pools and conventions.shift is not None:
        return (
            f"Under the {model.name} model {verb} needs populations given by p, delta and at most one number for "
            "variances; "
            "use simulate, or the quadratic model."
        )
    if model.pools and not conventions.is_standard and verb == "exact":
        return "exact needs two normal classes with one covariance and true labels; use the series, or simulate."
    if verb == "exact":
        return _not_exact(averages, len(functions), is_sum=is_sum)
    return _underived(model, conventions, averages, in_plain_averages(functions, conventions))


def _not_exact(averages: Sequence[Average], count: int, *, is_sum: bool) -> str | None:
    """Why ``exact`` cannot give a joint cumulant of ``count`` functions of these averages, or None if it can.

    Second moments are of what the fitted rule determines: formulas without w, and counts on unlimited new points.
    """
    if count > 2 or not is_sum:
        return "exact gives only means and second moments of weighted sums of averages; use simulate."
    for average in averages if count == 2 else ():
        formula = average.formula
        is_count = average.on == "new" and not average.clipped and not formula.has(D) and kinks(formula)[1]
        if average.scheme.fit != "whole" or average.additional or (formula.has(w) and not is_count):
            return (
                f"exact gives second moments of the actual error and of formulas without w, not of {average.name}; "
                "use simulate."
            )
    return None


def _underived(model: Model, conventions: Conventions, averages: Sequence[Average], functions: Functions) -> str | None:
    """Why the joint cumulant of the functions is not derived, or None if it is."""
    sums = [found[0] for found in map(as_sum, functions) if found]
    count, is_sum = len(functions), len(sums) == len(functions)
    splits = [average for average in averages if average.is_split]
    if splits and conventions.regime == "proportional":
        return "A split changes p/n; expand actual in the proportional regime at the design size."
    resampled = [average for average in averages if average.is_resampled]
    if conventions.regime == "proportional" and (resampled or not conventions.is_standard):
        return "The proportional regime is derived without resamples, and for the normal model's own populations."
    if splits and conventions.mixed and not (model.pools or conventions.is_standard):
        return "With shift or variances a split needs fixed class sizes; use sampling='separate'."
    for average in resampled:
        if count > 2:
            return f"Of {average.name} only means and second moments are derived; use simulate."
        if cause := few_resamples(average, {}):
            return cause
    if count == 1 and is_sum:
        return None
    if conventions.regime == "proportional":
        return "The proportional regime gives only means and biases of weighted sums; use simulate."
    for split, other in itertools.product(splits, averages):
        if other != split and other.by_points:
            # Only the points near the boundary are scored differently by two fits, and their share is n^(-1/2).
            return f"The joint law of {split.name} and {other.name} has terms in half powers of 1/n; use simulate."
    for average in averages:
        if (average.additional or average.scheme.keyword == "test") and (count > 2 or not is_sum):
            return f"Of {average.name} only weighted sums are derived, through their covariances; use simulate."
    return model.joint_objection(sums if is_sum else None, conventions)


def max_order(model: Model, conventions: Conventions, functions: Functions) -> int:
    """The highest order of a joint cumulant. That of three or more averages is derived to its leading term."""
    averages, count = averages_in(functions), len(functions)
    limits = [model.max_order(average, conventions) for average in averages]
    limits += [1 for average in averages if average.is_split and conventions.mixed]
    limits += [average.scheme.order for average in averages if average.is_resampled]
    is_sum = all(map(as_sum, in_plain_averages(functions, conventions)))
    # At the best rule the overall actual error has no term that is linear in the sample, so its cumulants start later.
    is_flat = not conventions.population and model.tends_to_best(conventions)
    if count > 2:
        return count - 1 + (all(average.is_actual for average in averages) and is_flat)
    if count > 1 or not is_sum:
        # Of a holdout estimate alone, only the design set's part is a variance that the model has to derive.
        held_out = [average for average in averages if average.scheme.keyword == "test"]
        parts = [replace(a, on="new", detail=None) if [a] == held_out == averages else a for a in averages]
        limits += [model.max_variance_order(parts, conventions), 3 if is_sum else 2]
        # Two fits score differently only the points near the boundary, which gives a term in n^(-3/2).
        limits += [1 for a in averages if (a.is_split or a.is_resampled) and a not in held_out]
        limits += [_left_out_order(average, averages) for average in averages if average.on == "left_out"]
        if held_out and len(averages) > 1:
            limits.append(1 + (is_flat and all(a.is_actual or a in held_out for a in averages)))
    return min(limits, default=model.max_order(ACTUAL, conventions))


def _left_out_order(left_out: Average, averages: Sequence[Average]) -> int:
    """The highest order of a covariance that holds this average over left-out points.

    A covariance scores one point by the fits with and without it, whose margins differ by a term in 1/n.

    Where both formulas jump, the term in 1/n² depends on the sign of that difference, and is no polynomial in p.
    """
    trained = (average.formula for average in averages if average.on == "training")
    return 1 if may_jump(left_out.formula) and any(map(may_jump, trained)) else 2


def has_half_power(conventions: Conventions, functions: Functions) -> bool:
    """Whether a term in n^(-3/2) follows the first order: that of the square of a count under resampled rules."""
    is_linear = len(functions) == 1 and as_sum(in_plain_averages(functions, conventions)[0]) is not None
    counts = [a for a in averages_in(functions) if a.is_resampled and may_jump(a.formula)]
    return any(average.scheme.order < 2 or not is_linear for average in counts)


def may_jump(formula: sp.Expr) -> bool:
    """Whether it has a step in w, or a kink that a division could turn into one, as in abs(w)/w."""
    rough = [node for node in formula.atoms(*ROUGH) if node.has(w)]
    divisors = [x.base for x in formula.atoms(sp.Pow) if x.base.has(w) and not x.exp.is_positive]
    divides = any(divisor.is_zero is not False for divisor in divisors)
    return any(divides or isinstance(node, sp.Heaviside | sp.sign) for node in rough)


def correction_refusal(model: Model, conventions: Conventions, averages: Sequence[Average], order: int) -> str | None:
    """Why no correction of this order is derived."""
    others = [average.name for average in averages if average.is_split or average.is_resampled or average.normal_tail]
    if others or conventions.regime != "fixed":
        return f"No correction is derived for {(*others, 'the proportional regime')[0]}; use another estimator."
    if not model.estimates_log_odds:
        return f"A correction puts D for delta, which the {model.name} rule's D does not estimate; use leave_one_out."
    if order > model.max_correction:
        return (
            f"That needs a correction of order {order}, and the {model.name} model allows {model.max_correction}; "
            f"use {'debias with a lower order' if model.max_correction else 'another estimator'}."
        )
    return None
