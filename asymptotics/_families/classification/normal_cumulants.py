"""The mean of a sum of averages under the normal model, and the covariance of two, from the law of their margins.

For averages S and T of g and h over the same m training points, E[S T] = E g(w1) h(w1)/m + (1 - 1/m) E g(w1) h(w2).
Any other pair of averages involves two different points only. Given the fit's scalars two margins are jointly normal,
and they are independent in the limit, so the mean of a product is a product of operators.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.symbols import ratio, w
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.averages import Average, Sum
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.normal import NormalFit

_Part = tuple[Average, int]
"""An estimator and a class."""


def normal_cumulant(sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
    """The mean of one sum, or the covariance of two on training and new points."""
    field = Field()
    if conventions.regime == "proportional":
        field.positive.append(field(1 - ratio))
    moment = functools.cache(functools.partial(_moment, field, conventions, order))
    one_class = conventions.population or any(average.part for terms in sums for _, average in terms)
    mirrored, same = conventions.symmetric and not one_class, len(set(sums)) < len(sums)
    totals = [field(0)] * (order + 1)
    for terms in itertools.combinations_with_replacement(sums[0], 2) if same else itertools.product(*sums):
        weight = math.prod(term.weight for term in terms) * (1 + (same and terms[0] is not terms[1])) * (1 + mirrored)
        first, *second = (term.average.classes(conventions) for term in terms)
        for populations in itertools.product((1,) if mirrored else first, *second):
            parts = [(term.average, i) for term, i in zip(terms, populations, strict=True)]
            for k, value in enumerate(moment(*parts)):
                if len(parts) == 2:
                    value -= field.sum(moment(parts[0])[r] * moment(parts[1])[k - r] for r in range(k + 1))
                totals[k] += value * weight
    return tuple(map(tidy, totals))


def _moment(field: Field, conventions: Conventions, order: int, *parts: _Part, one_point: bool = False) -> list[Ratio]:
    """The mean of one class's weighted part of an estimator, or of the product of two such parts.

    With ``one_point``, the part stands for the terms of such a product in which both formulas take the same point.
    """
    (g, i), (h, j) = parts[0], parts[-1]
    fit = NormalFit(DeltaMethod(field, order, 16 + 8 * len(parts)), conventions, i if g.on == "left_out" else None)
    first, *others = (fit.average(*part) for part in parts)
    exponent, (weight, constant), tied = first.exponent, fit.weight(i, g.on, g.part), False
    for other in others:
        exponent += other.exponent
        if g.formula.has(w) and h.formula.has(w):
            exponent += fit.covariance((i, g.on), (j, h.on)) * first.slope * other.slope
            tied = i == j and g.on == h.on == "training"
    if others or one_point:
        series, factor = fit.weight(j, h.on, h.part)
        weight *= series * (fit.one_point(i) if one_point else 1 - fit.one_point(i) * int(tied))
        constant *= factor

    def derivative(counts: Sequence[int]) -> Ratio:
        own, rest = counts[: first.operators], counts[first.operators :]
        return product(field, [first.derivative(own), *(other.derivative(rest) for other in others)])

    totals = [term * constant for term in fit.method.apply(exponent.exp() * weight, derivative)]
    if not tied:
        return totals
    both = _moment(field, conventions, order, (replace(g, formula=g.formula * h.formula), i), one_point=True)
    return [a + b for a, b in zip(totals, both, strict=True)]
