"""Means of the quadratic rule's error counts.

At a fixed point the fitted margin is the true one, w, plus the difference e of two errors in log-density. The engine
expands E exp(e ∂/∂w) as a polynomial in ∂/∂w and the point's two squared distances, and each monomial is then averaged
over the point.
"""

import functools
import itertools
from collections.abc import Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.symbols import p
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.averages import Term
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.normal import NormalFit
from asymptotics._families.classification.quadratic.closed import Plane, Sphere
from asymptotics._families.classification.quadratic.fit import log_density_error
from asymptotics._families.classification.quadratic.fourier import Fourier

_DIGITS = 12
Boundary = Plane | Sphere | Fourier


def boundaries(field: Field, conventions: Conventions) -> dict[int, Boundary]:
    kind: type[Boundary] = Plane if conventions.is_standard else Sphere if conventions.shift is None else Fourier
    return {population: kind(field, conventions, population) for population in conventions.classes}


def printed(coefficients: Sequence[Ratio], conventions: Conventions) -> tuple[sp.Expr, ...]:
    """The coefficients as formulas. Those that came from quadrature are given as decimals."""
    if conventions.shift is None:
        return tuple(map(tidy, coefficients))
    at_p = [coefficient.subs({p: conventions.geometry["p"]}) for coefficient in coefficients]
    return tuple((sp.apart(c.expr) if c.atoms else c.expr).evalf(_DIGITS) for c in at_p)


def _class_mean(boundary: Boundary, on: str, population: int, conventions: Conventions, order: int) -> list[Ratio]:
    method = DeltaMethod(boundary.field, order, variables=32)
    # The class sizes, the log-odds and the weights are those of the linear rule.
    sample = NormalFit(method, conventions, population if on == "left_out" else None)
    errors = [
        log_density_error(
            method,
            method.operator(),
            sample.spread * sample.shares[3 - i].limit * sample.relative[i] ** -1,
            includes_point=on == "training" and i == population,
        )
        for i in (population, 3 - population)
    ]
    odds = (sample.log_odds - sample.log_odds.limit) * (1 if population == 1 else -1)
    weight, constant = sample.weight(population, on)
    series = ((errors[0] - errors[1] + odds) * method.operator()).exp() * weight
    return [term * constant for term in method.apply(series, functools.cache(boundary.average))]


def quadratic_mean(terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
    """The coefficients of the mean of a weighted sum of error counts."""
    field = Field()
    totals = [field(0)] * (order + 1)
    for term, (population, boundary) in itertools.product(terms, boundaries(field, conventions).items()):
        found = _class_mean(boundary, term.average.on, population, conventions, order)
        for k, coefficient in enumerate(found):
            totals[k] += coefficient * term.weight
    return printed(totals, conventions)
