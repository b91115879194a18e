"""A corrected error-rate estimator as a formula that users can compute from their own fit."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import D, L, n, n1, n2, p
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.averages import Averaged, averages_in
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._problem.arguments import require_free
from asymptotics._problem.estimator import held
from asymptotics._problem.problem import Written

_ESTIMATE = sp.Symbol("estimate", real=True)
SAMPLE_SHARE = sp.Symbol("share", positive=True)


def written_out(function: sp.Expr, conventions: Conventions, settings: dict[str, str]) -> Written:
    """A function of averages as a formula, with notes on its arguments and on the ``settings`` that it holds for.

    The part of an average that varies from point to point becomes one argument, which is called ``estimate`` if there
    is only one average. The rest, corrections included, is written in D, n, p and, under mixed sampling, ``share``.
    """
    averages = averages_in([function])
    require_free(
        [x for x in vars(conventions).values() if isinstance(x, sp.Symbol)], [_ESTIMATE.name, SAMPLE_SHARE.name]
    )
    population = conventions.population or 1
    share = SAMPLE_SHARE if conventions.mixed else own(population, conventions.fraction)
    odds = logit(SAMPLE_SHARE) if conventions.mixed else conventions.log_odds * (3 - 2 * population)
    seen_as_first, values, notes = replace(conventions, population=conventions.population and 1), {}, []
    for average in averages:
        plain = average.plain or average
        averaged, rest = plain.split()
        value = plain.over_classes(rest, seen_as_first) + average.formula - plain.formula
        value = value.xreplace({L: odds, n1: share * n, n2: (1 - share) * n})
        symbol = _ESTIMATE if isinstance(function, Averaged) else sp.Symbol(plain.name, real=True)
        values[average.symbol] = value + (symbol if averaged != 0 else 0)
        if average.clipped and not isinstance(function, Averaged):
            values[average.symbol] = held(values[average.symbol], 0, 1)
        if average.plain and average.scheme.fit == "but one":
            notes.append("each correction is averaged over the refits that leave one point out")
        if average.plain and not conventions.is_standard:
            notes.append("the correction assumes two normal classes with one covariance and true labels")
        if averaged != 0:
            notes.append(f"{symbol} is the average of {replace(plain, formula=averaged).definition}")
    formula, clipped = function.xreplace(values), isinstance(function, Averaged) and function.tag.clipped
    first = ["clipped to [0, 1]"] * clipped + [f"share is the sample's share of class {population}"] * formula.has(
        SAMPLE_SHARE
    )
    arguments = tuple(x for x in (_ESTIMATE, D, n, p, SAMPLE_SHARE) if x in (D, n, p) or formula.has(x))
    stated = f"with {settings_text(settings)}"
    return Written(formula, arguments, (*first, *dict.fromkeys(notes), stated), (0, 1) if clipped else None)
