"""The covariance of two sums of averages under the normal model, from the joint law of two margins.

For averages S and T of g and h over the same m training points, E[S T] = E g(w1) h(w1)/m + (1 - 1/m) E g(w1) h(w2).
Any other pair of averages involves two different points only. Given the fit's scalars two margins are jointly normal,
and they are independent in the limit, so the mean of a product is a product of operators.
"""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.symbols import w
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.averages import Average, Sum
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.normal import NormalFit, class_mean

_Part = tuple[Average, int]
"""An estimator and a class."""
_VARIABLES = 32


def normal_covariance(sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
    """For estimators on training and new points."""
    field = Field()
    mean = functools.cache(lambda part: class_mean(field, part[0], part[1], conventions, order))
    mirrored = conventions.symmetric and not conventions.population
    totals = [field(0)] * (order + 1)
    same = sums[0] == sums[1]
    for a, b in itertools.combinations_with_replacement(sums[0], 2) if same else itertools.product(*sums):
        for i, j in itertools.product((1,) if mirrored else conventions.classes, conventions.classes):
            first, second = (a.average, i), (b.average, j)
            weight = a.weight * b.weight * (1 + (same and a is not b)) * (1 + mirrored)
            for k, both in enumerate(_product(field, first, second, conventions, order)):
                totals[k] += (both - field.sum(mean(first)[r] * mean(second)[k - r] for r in range(k + 1))) * weight
    return tuple(map(tidy, totals))


def _product(field: Field, first: _Part, second: _Part, conventions: Conventions, order: int) -> list[Ratio]:
    """The mean of the product of two classes' weighted parts."""
    (g, i), (h, j) = first, second
    both_vary = g.formula.has(w) and h.formula.has(w)
    same_points = both_vary and i == j and g.on == h.on == "training"

    fit = NormalFit(DeltaMethod(field, order, _VARIABLES), conventions)
    one, other = fit.average(g, i), fit.average(h, j)
    exponent = one.exponent + other.exponent
    if both_vary:
        exponent += fit.covariance((i, g.on), (j, h.on)) * one.slope * other.slope
    (weight, constant), (other_weight, other_constant) = fit.weight(i, g.on), fit.weight(j, h.on)
    weight *= other_weight * (1 - fit.one_point(i) * int(same_points))

    def derivative(counts: Sequence[int]) -> Ratio:
        return one.derivative(counts[: one.operators]) * other.derivative(counts[one.operators :])

    totals = fit.method.apply(exponent.exp() * weight, derivative)
    if same_points:
        fit = NormalFit(DeltaMethod(field, order), conventions)
        both = fit.average(replace(g, formula=g.formula * h.formula), i)
        weight = fit.weight(i, g.on)[0] ** 2 * fit.one_point(i)
        totals = [
            a + b for a, b in zip(totals, fit.method.apply(both.exponent.exp() * weight, both.derivative), strict=True)
        ]
    return [total * constant * other_constant for total in totals]
