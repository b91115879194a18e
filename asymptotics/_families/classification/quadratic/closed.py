"""Averages over a point of one class, in closed form: where the Bayes boundary is a plane or a sphere.

Each gives E[R^a Q^b h^(k)(w)] for the counts (a, b, k). R and Q are the point's squared distances from its own class
and from the other, w is its margin under the Bayes rule, and h(w) is 1 for w < 0 and 0 beyond.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.named import Integral, Measure, abbreviation
from asymptotics._algebra.special import Phi
from asymptotics._algebra.symbols import delta, p, w
from asymptotics._families.classification.conventions import Conventions, at
from asymptotics._families.classification.margin_law import Normal
from numeric.errors import InputError

_ACROSS, _ALONG, _RADIUS = sp.Dummy(), sp.Dummy(), sp.Dummy()


class Plane:
    """The averages under equal covariances, where the Bayes boundary is a plane.

    The margin is normal, and the rest of each distance is an independent χ²(p - 1).
    """

    def __init__(self, field: Field, conventions: Conventions, population: int) -> None:
        odds = conventions.log_odds * (1 if population == 1 else -1)
        self.field, self.law = field, Normal(field(delta**2 / 2 + odds), field(delta))
        self.standard = (field(w) - self.law.mean) / delta

    def average(self, counts: Sequence[int]) -> Ratio:
        (a, b, k), field = counts, self.field
        if not k:
            return field.Phi(-self.law.mean / delta)
        distances = (self.standard**2 + _ACROSS) ** a * ((self.standard + delta) ** 2 + _ACROSS) ** b
        q = field.sum(
            part * product(field, (p - 1 + 2 * i for i in range(j))) for j, part in distances.powers(_ACROSS).items()
        )
        for _ in range(k - 1):
            q = self.law.raised(q)
        return -q.subs({w: sp.S.Zero}) * self.law.density(sp.S.Zero)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Mean(Integral):
    """An integral over a whole law, which is its body where that is constant."""

    def simplified(self, *args: sp.Expr) -> sp.Expr | None:
        body = self.body.xreplace(dict(zip(self.parameters, args, strict=True)))
        return None if body.has(self.law.variable) else body


def _chi_square_integrals() -> tuple[Integral, Integral]:
    """The density and the distribution function at y of χ²(k, λ), for k ≥ 3.

    The density's Bessel function is the mean of exp(t √(λ y)) over a coordinate t of a uniform unit vector. The
    distribution function is conditioned on all coordinates but the one that is not central.
    """
    k, lam, y, t, q = (sp.Symbol(name, real=True) for name in ("k", "lambda", "y", "t", "x"))

    def log_central(freedom: sp.Expr, x: sp.Expr) -> sp.Expr:
        return (freedom / 2 - 1) * sp.log(x / 2) - x / 2 - sp.loggamma(freedom / 2)

    norm = sp.exp(sp.loggamma(k / 2) - sp.loggamma((k - 1) / 2)) / sp.sqrt(sp.pi)
    coordinate = Measure(variable=t, density=norm * (1 - t**2) ** ((k - 3) / 2), lower=-sp.S.One, upper=sp.S.One)
    bessel = sp.exp(log_central(k, y) - lam / 2 + t * sp.sqrt(lam * y)) / 2
    others = Measure(variable=q, density=sp.exp(log_central(k - 1, q)) / 2, lower=sp.S.Zero, knots=(y,))
    reach = sp.sqrt(sp.Max(y - q, 0))
    inside = Phi(reach - sp.sqrt(lam)) - Phi(-reach - sp.sqrt(lam))
    return (
        _Mean(stem="B", parameters=(k, lam, y), body=bessel, law=coordinate),
        Integral(stem="F", parameters=(k, lam, y), body=inside, law=others),
    )


_DENSITY, _DISTRIBUTION = _chi_square_integrals()


def _squared_radius(conventions: Conventions) -> sp.Expr:
    """The squared radius of a spherical Bayes boundary, in the metric of class 1."""
    c = conventions.variances
    assert isinstance(c, sp.Expr)
    return c * (2 * conventions.log_odds + p * sp.log(c)) / (c - 1) + c * delta**2 / (c - 1) ** 2


def require_boundary(conventions: Conventions, point: Mapping[str, sp.Rational]) -> None:
    """Refuse a sphere that has shrunk to a point, where the error is not smooth in the fit."""
    if conventions.shift is None and not conventions.is_standard:
        radius = at(_squared_radius(conventions), point)
        if radius.is_number and abs(radius.evalf(chop=True)) < 1e-12:
            raise InputError("Here the Bayes boundary is a single point, and the series does not hold; use simulate.")


class Sphere:
    """The averages under proportional covariances, where the Bayes boundary is a sphere.

    In the class's own metric the other class has the covariance g I.

    Let y be the point as seen from the sphere's centre, and ν its mean. Then Y = |y|² is χ²(p, λ) with λ = |ν|², and
    with S = ν'y,

        w = (1 - g)(Y - T)/(2 g)        R = Y - 2 S + λ        g Q = Y - 2 g S + g² λ

    Weighting by S^j gives the moment of N(λ u, λ u), where each factor u adds two degrees of freedom. The densities
    obey f_k' = (f_(k-2) - f_k)/2 and Y f_k = k f_(k+2) + λ f_(k+4), so two of them serve. On the boundary those of
    class 2 are multiples of those of class 1. Where T < 0 there is no boundary, and they vanish.
    """

    def __init__(self, field: Field, conventions: Conventions, population: int) -> None:
        c, prior = conventions.variances, conventions.prior
        assert isinstance(c, sp.Expr)
        lam = delta**2 / (c - 1) ** 2
        radius = abbreviation("T", _squared_radius(conventions))
        reached = sp.Max(radius, 0)
        pair = [field.atom(_DENSITY(p + extra, lam, reached)) for extra in (2, 4)]
        scale, self.g, self.sign = sp.S.One, field(c), field(sp.sign(c - 1))
        if population == 2:
            scale, self.g, self.sign = c, field(1 / c), -self.sign
            pair = [pair[0] * (prior / (1 - prior)), pair[1] * (prior / (1 - prior) / c)]
        self.field, self.pair, self.lam, self.radius = field, pair, field(lam * scale), field(radius) / scale
        self.inside = field.atom(_DISTRIBUTION(p + 2, lam * scale, reached / scale)) + pair[0] * 2

    def average(self, counts: Sequence[int]) -> Ratio:
        (a, b, k), field, g, lam = counts, self.field, self.g, self.lam
        if not k:
            return (self.sign + 1) / 2 - self.sign * self.inside
        y, s, slope = field(_RADIUS), field(_ALONG), (g - 1) / (g * 2)
        distances = (y - s * 2 + lam) ** a * (y / g - s * 2 + g * lam) ** b
        # weights[i] multiplies the density on p + 2i degrees of freedom.
        weights = {i: field(0) for i in range(-k, a + b + 3)}
        for j, part in distances.powers(_ALONG).items():
            for pairs in range(j // 2 + 1):
                weights[j - pairs] += (
                    part * lam ** (j - pairs) * (math.comb(j, 2 * pairs) * sp.factorial2(2 * pairs - 1))
                )
        for _ in range(k - 1):
            weights = {i: q.diff(_RADIUS) + (weights.get(i + 1, field(0)) - q) / 2 for i, q in weights.items()}
        assert not any(q for i, q in weights.items() if i > 2)
        for i in range(-k, 1):
            weights[i + 1] += weights[i] * (p + 2 * i) / y
            weights[i + 2] += weights[i] * lam / y
        total = field.sum(weights[i + 1].replace({_RADIUS: self.radius}) * f for i, f in enumerate(self.pair))
        return -total * self.sign / slope**k
