"""A clipped estimator in terms of plain averages, which is all that quadrature can integrate."""

from dataclasses import replace

import sympy as sp

from asymptotics._algebra.symbols import D, L, n, n1, n2, p, w
from asymptotics._codegen import compiled
from asymptotics._families.classification.averages import Average, alone
from asymptotics._families.classification.builtin import NORMAL
from asymptotics._families.classification.conventions import OWN_PRIOR, Conventions, at_estimates
from asymptotics._problem.estimator import held
from numeric.errors import UnsupportedError


def _whole_sample(estimator: Average, formula: sp.Expr, conventions: Conventions) -> sp.Expr:
    """The sum over the classes, written so that each class's points see the same value."""
    if conventions.population:
        return formula
    if conventions.mixed and not estimator.scheme.own_points and formula.has(L, n1, n2):
        raise UnsupportedError(f"exact does not apply to {estimator.name} under mixed sampling; use simulate.")
    return estimator.over_classes(formula, replace(conventions, prior=1 / (1 + sp.exp(-L))))


def parts(estimator: Average, conventions: Conventions) -> list[Average]:
    """Plain averages whose sum stands for a clipped estimator.

    If its formula has no w, the sum is the estimator. Otherwise it lacks the final clip, whose effect `neglected`
    bounds.
    """
    averaged, rest = estimator.split()
    if estimator.scheme.fit != "whole":
        raise UnsupportedError(
            f"exact does not apply to {estimator.name}, which is refitted and clipped; use simulate."
        )
    rest = _whole_sample(estimator, rest, conventions)
    if averaged == 0:
        return [Average(estimator.name, held(rest, 0, 1), is_rate=True)]
    return [
        Average(estimator.name, averaged, estimator.on),
        Average(estimator.name, held(rest, -1, 1), is_rate=True),
    ]


def neglected(estimator: Average, conventions: Conventions) -> Average | None:
    """A formula in D whose mean is a generous estimate of what `parts` leaves out.

    Let the estimator be a + c, for an average a of values in [0, 1]. Given D, a is near its normal-theory value m.
    The clip moves the sum by at most |c|, and only if a lies a distance g from m: g = m + c where c < 0, and
    g = 1 - c - m where c > 0. Hoeffding's bound for independent points, exp(-2 n g²), stands for that chance.
    """
    averaged, rest = estimator.split()
    if averaged == 0:
        return None
    grid = [[[x / 4] for x in range(-200, 201)], [0.3, 1, 3, 9], 0.0, 50, 50, 2]
    values = compiled.for_numpy((w, D, L, n1, n2, p), [averaged.xreplace({n: n1 + n2})])(*grid)[0]
    if not ((values >= 0) & (values <= 1)).all():
        raise UnsupportedError(f"exact cannot bound the clip of {estimator.name}, which leaves [0, 1]; use simulate.")
    one = Conventions(prior=OWN_PRIOR, fraction=OWN_PRIOR, sampling="separate", population=1)
    (limit,) = NORMAL.cumulant([alone(Average("", averaged))], one, 0)
    m = _whole_sample(estimator, at_estimates(limit), conventions)
    c = held(_whole_sample(estimator, rest, conventions), -1, 1)
    points = n if conventions.symmetric and not conventions.population else n1 * n2 / n
    down, up = held(-c, 0, 1), held(c, 0, 1)
    sides = [(down, m - down), (up, 1 - up - m)]
    bound = sp.Add(*(size * sp.exp(-2 * points * held(gap, 0, 1) ** 2) for size, gap in sides))
    return Average(estimator.name, bound, is_rate=True)
