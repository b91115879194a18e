"""Likelihood ratios in the numeric layer's terms: the full fit, each restricted one, and their gap, as one system."""

from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._bridge import likelihood
from asymptotics._bridge.posed import Posed, values_of
from asymptotics._expansion.subject import Point
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.ratio import MeanRatio, Ratios, Tested, restricted


def refits(problem: Ratios, functions: Mapping[sp.Expr, str], given: Point, verb: str) -> Posed:
    """Pose likelihood ratios as one system of equations.

    Each statistic over n is an unknown, whose equation makes it the mean of twice the gap in log-likelihood.

    At the truth that gap is zero for every observation, and the solver measures an equation by its spread there. So a
    score is added to it, whose mean is zero at the root. The primes in a name say which fit an unknown belongs to.
    """
    (fit,), ratios = problem.fits, Tested.within(functions)
    full = fit.log_likelihood
    assert full is not None
    equations, limits = dict(zip(fit.unknowns, fit.equations, strict=True)), dict(fit.truth)
    gaps, total, statistics = {}, full, {}
    for place, ratio in enumerate(ratios, 1):
        own = restricted(fit, ratio.tag)
        names = {x: sp.Symbol(x.name + "'" * place, **x.assumptions0) for x in own.unknowns}
        held = names | values_of(ratio.tag, given)
        equations |= {names[x]: score.xreplace(held) for x, score in zip(own.unknowns, own.equations, strict=True)}
        limits |= {name: x for x, name in names.items()}
        mean = MeanRatio("gap" + "'" * (len(ratios) + place), sp.S(len(ratio.tag)), real=True)
        gaps[mean] = 2 * (full - full.xreplace(held)) - mean + fit.equations[0]
        total, statistics[ratio] = total + full.xreplace(held), n * mean
    system = replace(
        fit,
        unknowns=(*equations, *gaps),
        equations=(*equations.values(), *gaps.values()),
        limits=(*limits.values(), *[sp.S.Zero] * len(gaps)),
        log_likelihood=total / (1 + len(ratios)),
    )
    renamed = {function: function.xreplace(statistics) for function in functions}
    posed = likelihood.refits(Likelihood((system,)), {renamed[f]: name for f, name in functions.items()}, given, verb)
    return replace(posed, rows={function: posed.rows[own] for function, own in renamed.items()})
