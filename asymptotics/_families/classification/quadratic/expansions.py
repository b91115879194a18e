"""Means and variances of the quadratic rule's error counts.

At a fixed point the fitted margin is the true one, w, plus the difference e of two errors in log-density. The engine
expands E exp(e ∂/∂w) as a polynomial in ∂/∂w and the point's two squared distances, and each monomial is then averaged
over the point.
"""

import functools
import itertools
from collections.abc import Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.symbols import p, w
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.delta import DeltaMethod
from asymptotics._families.classification.averages import Sum, Term
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.normal import NormalFit
from asymptotics._families.classification.quadratic.closed import Plane, Sphere
from asymptotics._families.classification.quadratic.fit import log_density_error
from asymptotics._families.classification.quadratic.fourier import Fourier
from numeric.errors import UnsupportedError

_DIGITS = 12
Boundary = Plane | Sphere | Fourier


def _boundaries(field: Field, conventions: Conventions) -> dict[int, Boundary]:
    kind: type[Boundary] = Plane if conventions.is_standard else Sphere if conventions.shift is None else Fourier
    return {population: kind(field, conventions, population) for population in conventions.classes}


def _printed(coefficients: Sequence[Ratio], conventions: Conventions) -> tuple[sp.Expr, ...]:
    """What came from quadrature is given as a decimal."""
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
    for term, (population, boundary) in itertools.product(terms, _boundaries(field, conventions).items()):
        found = _class_mean(boundary, term.average.on, population, conventions, order)
        for k, coefficient in enumerate(found):
            totals[k] += coefficient * term.weight
    return _printed(totals, conventions)


def quadratic_covariance(sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
    """The leading order. A count is binomial, and the fit moves the overall error only at the second order."""
    field = Field()
    by_points = [sum(weight for weight, average in terms if average.by_points) for terms in sums]
    counted = sp.Mul(*by_points)
    totals = [field(0)] * 3
    limits = {i: boundary.average((0, 0, 0)) for i, boundary in _boundaries(field, conventions).items()}
    weights = {i: 1 if conventions.population else own(i, conventions.prior) for i in limits}
    if conventions.mixed and not conventions.population:
        overall = field.sum(limit * weights[i] for i, limit in limits.items())
        totals[1] = overall * (1 - overall) * counted
    else:
        totals[1] = field.sum(
            limit * (1 - limit) * (counted * weights[i] ** 2 / own(i, conventions.fraction))
            for i, limit in limits.items()
        )
    shifts = [sum(weight for weight, _ in terms) for terms in sums]
    moved = sp.Mul(*shifts)
    if order and conventions.population and any(shifts):
        if any(by_points) or not conventions.is_standard:
            raise UnsupportedError(
                "Under the quadratic model one class's variance is derived only for actual at equal covariances; "
                "drop population, or use simulate."
            )
        density = Plane(field, conventions, conventions.population).law.density(sp.S.Zero)
        totals[1] = density**2 * _modes(field, conventions)[0][0] * moved
    elif order == 2:
        height = Plane(field, conventions, 1).law.density(sp.S.Zero) * conventions.prior
        totals[2] = height**2 * field.sum(size**2 * count for size, count in _modes(field, conventions)) * moved / 2
    return _printed(totals[: order + 1], conventions)


def _modes(field: Field, conventions: Conventions) -> list[tuple[Ratio, sp.Expr]]:
    """The eigenvalues of n cov(e(x), e(y)) on a plane boundary, with their multiplicities.

    A class with the share κ adds [u'v + tr((uu' - I)(vv' - I))/2]/κ, for the points u and v as seen from its mean. On
    the boundary both have one coordinate z in common, and the kernel splits by the degree of the Hermite polynomials
    in the other p - 1. A class's error moves with the mean of e there, and the overall error with half that of e².
    """
    sizes = [field(1 / (conventions.prior * (1 - conventions.prior)) if conventions.mixed else 0), field(0), field(0)]
    for i in (1, 2):
        z = Plane(field, conventions, i).standard.subs({w: sp.S.Zero})
        for degree, part in enumerate((z**2 + (z**2 - 1) ** 2 / 2, z**2 + 1, field(1))):
            sizes[degree] += part / own(i, conventions.fraction)
    return list(zip(sizes, (sp.S.One, p - 1, p * (p - 1) / 2), strict=True))
