"""Joint cumulants of weighted sums of averages of any scheme, from those that a model derives."""

import functools
import itertools
from collections import defaultdict
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.coefficients import product, scaled, total
from asymptotics._algebra.tidy import tidied
from asymptotics._families.classification.averages import Average, Sum, Term, alone
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.splits import Splits
from asymptotics._problem.problem import Coefficients


@functools.lru_cache(maxsize=256)
def cumulant(model: Model, conventions: Conventions, sums: tuple[Sum, ...], order: int) -> Coefficients:
    """The series of the joint cumulant. ``support`` says to which orders the identities used here hold."""

    def derived(*given: Sum) -> Coefficients:
        """Several schemes come down to the same sums. Those go through the cache, and so are derived once."""
        if not all(given):
            return (sp.S.Zero,) * (order + 1)
        return (
            model.cumulant(given, conventions, order) if given == sums else cumulant(model, conventions, given, order)
        )

    splits = Splits(model, conventions)
    if len(sums) == 1:
        extra = [scaled(splits.mean(average, order), weight) for weight, average in sums[0] if average.is_split]
        direct = derived(tuple(term for term in sums[0] if not term.average.is_split))
    elif len(set(sums)) == len(sums[0]) == 1 and sums[0][0].average.scheme.keyword == "test":
        extra, direct = [scaled(splits.holdout_variance(sums[0][0].average, order), sums[0][0].weight ** 2)], ()
    else:
        extra, direct = [], derived(*map(_on_whole_fit, sums))
        for (u, a), (v, b) in itertools.product(*sums) if len(sums) == 2 else ():
            if a == b and a.scheme.keyword == "test":
                # A holdout covaries with the whole sample's rule as the apparent error does, but has its own variance.
                apparent = _on_whole_fit(alone(a))
                extra += [scaled(splits.holdout_variance(a, order), u * v), scaled(derived(apparent, apparent), -u * v)]
            elif a.additional and b.additional:
                # A finite number of new points adds the mean covariance at one of them, given the rule.
                first, second = _on_whole_fit(alone(a)), _on_whole_fit(alone(b))
                about = total(order, product(derived(first), derived(second)), derived(first, second))
                both = derived(alone(replace(first[0].average, formula=a.formula * b.formula)))
                extra += [scaled(both, u * v / a.additional), scaled(about, -u * v / a.additional)]
    return tuple(map(tidied, total(order, direct, *extra))) if extra else direct


def _on_whole_fit(terms: Sum) -> Sum:
    """To the leading order of a cumulant, points that are left out or tested vary as training points do."""
    weights: dict[Average, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for weight, average in terms:
        weights[Average("", average.formula, "training" if average.scheme.own_points else "new")] += weight
    return tuple(Term(weight, average) for average, weight in weights.items() if weight != 0)
