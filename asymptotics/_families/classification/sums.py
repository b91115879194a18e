"""Joint cumulants of weighted sums and smooth functions of averages of any scheme, from those that a model derives."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.coefficients import product, scaled, total
from asymptotics._algebra.graph import Value
from asymptotics._algebra.tidy import tidied
from asymptotics._engines.smooth import smooth_cumulant
from asymptotics._families.classification.averages import Sum, alone, averages_in, on_whole_fit
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.splits import Splits
from asymptotics._problem.problem import Coefficients, Functions


@functools.lru_cache(maxsize=1024)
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
        extra, direct = [], derived(*(on_whole_fit(terms, but="left_out") for terms in sums))
        if resampled := [average for terms in sums for _, average in terms if average.is_resampled]:
            extra.append([0, _of_one_resample(model, conventions, sums) / resampled[0].detail][: order + 1])
        for (u, a), (v, b) in itertools.product(*sums) if len(sums) == 2 else ():
            if a == b and a.scheme.keyword == "test":
                # A holdout covaries with the whole sample's rule as the apparent error does, but has its own variance.
                apparent = on_whole_fit(alone(a))
                extra += [scaled(splits.holdout_variance(a, order), u * v), scaled(derived(apparent, apparent), -u * v)]
            elif a.additional and b.additional:
                # A finite number of new points adds the mean covariance at one of them, given the rule.
                first, second = on_whole_fit(alone(a)), on_whole_fit(alone(b))
                about = total(order, product(derived(first), derived(second)), derived(first, second))
                both = derived(alone(replace(first[0].average, formula=a.formula * b.formula)))
                extra += [scaled(both, u * v / a.additional), scaled(about, -u * v / a.additional)]
    return tuple(map(tidied, total(order, direct, *extra))) if extra else direct


def _of_one_resample(model: Model, conventions: Conventions, sums: tuple[Sum, ...]) -> sp.Expr:
    """n times the covariance, given the sample, of what one resample contributes to two sums."""
    parts = [tuple(term for term in terms if term.average.is_resampled) for terms in sums]
    if not all(parts):
        return sp.S.Zero
    problem = model.posed(conventions, (term.average for terms in parts for term in terms))
    return problem.written(problem.given_the_sample(parts))


def of_functions(
    model: Model, conventions: Conventions, functions: Functions, limits: Mapping[sp.Symbol, sp.Expr], order: int
) -> Coefficients:
    """The series of the joint cumulant of smooth functions of the averages whose symbols have ``limits``.

    The averages' own cumulants are many. They are worked out in one computation, which shares their integrals, and only
    the result is written as a formula.
    """
    problem = model.posed(conventions, averages_in(functions))

    def known(symbols: tuple[sp.Symbol, ...], k: int) -> Value:
        sums = tuple(alone(symbol.tag) for symbol in symbols)
        if any(symbol.tag.is_split or symbol.tag.is_resampled for symbol in symbols):
            return problem.given(cumulant(model, conventions, sums, k)[k])
        if len(sums) > model.without_equations(conventions):
            return problem.coefficient(sums, k)
        direct = problem.given(
            cumulant(model, conventions, sums if len(sums) == 1 else tuple(map(on_whole_fit, sums)), k)[k]
        )
        return direct + problem.left_out_term(sums) if len(sums) == k == 2 else direct

    return tuple(map(problem.written, smooth_cumulant(problem.field, problem.graph, functions, limits, known, order)))
