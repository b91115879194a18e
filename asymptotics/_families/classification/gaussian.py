"""Expectations over a normal margin w, in closed form where there is one and by few named integrals otherwise.

The integrand is split into point masses and smooth pieces on intervals. A smooth piece is a sum of polynomials in w
times *kernels*, and each kind of kernel has its rule:

- A normal density or an exponential tilts the law into another normal one.
- A product of Φ's is reduced by Stein's identity, E[q K] = c E[K] + E[r K'] - [r K f], where
  q = c - r' + r (w - mean)/variance and f is the density.
- A product of logistic functions is taken apart by partial fractions. The powers of each, σ, are reduced to σ itself
  by parts, since σ' = -a σ (1 - σ).
- The derivative of log(1 + e^-w) is logistic, so it goes through both reductions as Φ does.
- What is left is named, in `integrals`.
"""

from __future__ import annotations

import itertools
from dataclasses import replace

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.special import Phi, phi
from asymptotics._algebra.symbols import w
from asymptotics._families.classification.integrals import as_named_integrals
from asymptotics._families.classification.kernels import (
    is_line,
    is_normal,
    is_softplus,
    over_one_tail,
    with_split_logarithms,
)
from asymptotics._families.classification.margin_law import Normal
from numeric.errors import NoExpansionError, UnsupportedError

_APART = sp.Rational(3, 2)


def expect(g: Ratio, law: Normal) -> Ratio:
    """E g(w), for a ``g`` that is linear in ``Heaviside(w - c)`` and ``DiracDelta(w - c, k)``.

    Examples
    --------
    The chance of a negative margin, where the margin has the mean Δ²/2 and the standard deviation Δ:

    >>> from asymptotics._algebra.field import Field
    >>> from asymptotics._algebra.symbols import delta
    >>> field = Field()
    >>> expect(1 - field(sp.Heaviside(w)), Normal(field(delta**2 / 2), field(delta))).expr
    Phi(-delta/2)
    """
    field, g = g.field, with_split_logarithms(g)
    rough = [atom for atom in g.atoms if isinstance(atom, sp.Heaviside | sp.DiracDelta)]
    total, first = field(0), field(0)
    jumps: dict[sp.Expr, Ratio] = {}
    for powers, part in g.collect(rough).items():
        if not any(powers):
            first = part
            continue
        atom = rough[powers.index(1)]
        slope = atom.args[0].diff(w)
        place = (-field(atom.args[0].subs(w, 0)) / slope).expr
        if isinstance(atom, sp.Heaviside):
            jumps[place] = part + jumps.get(place, 0)
        else:
            order = int(atom.args[1]) if len(atom.args) > 1 else 0
            for _ in range(order):
                part = law.raised(part)
            try:
                total += part.subs({w: place}) * law.density(place) / (abs(slope) * slope**order)
            except ZeroDivisionError:
                raise UnsupportedError(
                    f"The formula has an infinite slope at w = {place}, which moves with the fit; use simulate."
                ) from None

    pending: list[tuple[Ratio, Ratio, Normal]] = []
    for piece, lower, upper in _pieces(first, jumps):
        total += _smooth(piece, replace(law, lower=lower, upper=upper), pending)
    return total + as_named_integrals(pending, law)


def _pieces(first: Ratio, jumps: dict[sp.Expr, Ratio]) -> list[tuple[Ratio, sp.Expr, sp.Expr]]:
    """The smooth pieces of a function with steps, each with its interval.

    The intervals are consecutive if the steps can be ordered, and otherwise overlapping half-lines.
    """
    places = list(jumps)
    if any((a - b).is_positive is None for a in places for b in places):
        return [(first, -sp.oo, sp.oo), *((jump, place, sp.oo) for place, jump in jumps.items())]
    places.sort(key=lambda a: sum(bool((a - b).is_positive) for b in jumps))
    pieces = []
    for lower, upper in zip([-sp.oo, *places], [*places, sp.oo], strict=True):
        first += jumps.get(lower, 0)
        pieces.append((first, lower, upper))
    return pieces


def _smooth(g: Ratio, law: Normal, pending: list[tuple[Ratio, Ratio, Normal]]) -> Ratio:
    """The closed part of E g. Each (polynomial, kernel, law) that has no closed form is added to ``pending``."""
    field = g.field
    if not g:
        return g
    g = over_one_tail(g)
    below = [(factor, power) for factor, power in g.denominator.factors()[1] if factor.atoms_with(w)]
    total = field(0)
    for found in _logistic_denominators(g, below):
        g, ends = _reduce_logistic(g, *found, law, pending)
        total, below = total + ends, [(factor, power) for factor, power in below if len(factor) == 1]
    divisor = product(field, (factor**power for factor, power in below))
    return total + field.sum(_kernel(q, kernel / divisor, law, pending) for q, kernel in _by_kernel(g * divisor))


def _by_kernel(g: Ratio) -> list[tuple[Ratio, Ratio]]:
    """Pairs of a polynomial in w and a product of functions of w, for a g whose denominator is free of w."""
    field, atoms = g.field, [atom for atom in g.atoms_with(w) if atom != w]
    return [
        (q, product(field, (field.atom(atom) ** k for atom, k in zip(atoms, powers, strict=True))))
        for powers, q in g.collect(atoms).items()
    ]


def _kernel(q: Ratio, kernel: Ratio, law: Normal, pending: list[tuple[Ratio, Ratio, Normal]]) -> Ratio:
    """The closed part of E[q · kernel] for a polynomial q. The rest is added to ``pending``."""
    field = q.field
    factors = [(factor.expr, power) for factor, power in kernel.factors()[1]]
    tilts = [(f, k) for f, k in factors if isinstance(f, sp.exp) and is_line(f.args[0].diff(w))]
    bells = [(f, k) for f, k in factors if isinstance(f, phi) and is_line(f.args[0])]
    ogives = [(f, k) for f, k in factors if isinstance(f, Phi) and is_line(f.args[0]) and k > 0]
    logs = [(f, k) for f, k in factors if is_softplus(f) and k > 0 and len(factors) == 1]
    if len(tilts) + len(bells) + len(ogives) + len(logs) < len(factors):
        pending.append((q, kernel, law))
        return field(0)
    if tilts or bells:
        exponent = field.sum([*(f.args[0] * k for f, k in tilts), *(-(f.args[0] ** 2) * k / 2 for f, k in bells)])
        if exponent.diff(w).diff(w).expr.is_positive:
            if law.origin is None:
                raise NoExpansionError(
                    "The formula grows so fast in w that its mean does not exist at a large delta; use a milder one."
                )
            pending.append((q, kernel, law))  # A loss that grows so keeps the scale of its own score small.
            return field(0)
        kernel /= product(field, (field.atom(f) ** k for f, k in tilts + bells))
        law, height = _tilted(law, exponent, sum(k for _, k in bells), has_tilt=bool(tilts))
        q *= height

    c, r = _stein(q, law)
    total = _smooth(r * kernel.diff(w), law, pending) - law.across(r, kernel)
    if not ogives and not logs:
        return total + c * kernel * law.probability()
    if [k for _, k in ogives] == [1] and law.lower.is_infinite and law.upper.is_infinite:
        line = field(ogives[0][0].args[0])
        spread = field.power(1 + line.diff(w) ** 2 * law.variance, sp.S.Half)
        return total + c * kernel / field.atom(ogives[0][0]) * field.Phi(line.subs({w: law.mean}) / spread)
    pending.append((c, kernel, law))
    return total


def _tilted(law: Normal, exponent: Ratio, bells: int, *, has_tilt: bool) -> tuple[Normal, Ratio]:
    """The law and the constant whose product is the density times (2π)^(-bells/2) exp(exponent)."""
    field = exponent.field
    total = field.reduced(exponent - (w - law.mean) ** 2 / (law.variance * 2)).powers(w)
    constant, linear, square = (total.get(k, field(0)) for k in range(3))
    variance = -1 / (square * 2)
    peak = constant + linear**2 * variance / 2
    sd = field.power(variance, sp.S.Half)
    if has_tilt or bells < 1:
        height = field.exp(peak) * (2 * sp.pi) ** sp.Rational(-bells, 2)
    else:
        height = field.density(peak * -2) * (2 * sp.pi) ** sp.Rational(1 - bells, 2)
    return replace(law, mean=linear * variance, sd=sd), height * sd / law.sd


def _stein(q: Ratio, law: Normal) -> tuple[Ratio, Ratio]:
    """The constant c and the polynomial r with q = c + raised(r)."""
    field, parts = q.field, q.powers(w)
    degree = max(parts, default=0)
    r = [field(0)] * (degree + 2)
    for k in range(degree, 0, -1):
        r[k - 1] = law.variance * (r[k + 1] * (k + 1) + parts.get(k, 0)) + law.mean * r[k]
    c = r[1] + law.mean * r[0] / law.variance + parts.get(0, 0)
    return c, field.sum(term * w**k for k, term in enumerate(r))


def _logistic_denominators(g: Ratio, below: list[tuple[Ratio, int]]) -> list[tuple[sp.Expr, Ratio, int]]:
    """Each (E, b + c E, k), if g's denominator is E^j times such powers (b + c E)^k, for an exponential E of a line.

    Their poles must be known to lie apart, or the partial fractions would cancel.
    """
    atoms = g.denominator.atoms_with(w)
    sums = [(factor, power) for factor, power in below if len(factor) > 1]
    if len(atoms) != 1 or not isinstance(atom := atoms[0], sp.exp) or not is_line(atom.args[0]):
        return []
    lines = [factor.powers(atom) for factor, _ in sums]
    if any(set(line) != {0, 1} for line in lines):
        return []
    ratios = ((a[0] * b[1] / (a[1] * b[0])).number for a, b in itertools.combinations(lines, 2))
    if any(ratio is None or 1 / _APART < ratio < _APART for ratio in ratios):
        return []
    return [(atom, factor, power) for factor, power in sums]


def _reduce_logistic(
    g: Ratio, atom: sp.Expr, factor: Ratio, highest: int, law: Normal, pending: list[tuple[Ratio, Ratio, Normal]]
) -> tuple[Ratio, Ratio]:
    """Take the partial fractions in σ = b/(b + c E) out of g. Gives the rest of g, and the terms from the ends."""
    field, (b, c) = g.field, factor.powers(atom).values()
    sigma, rate, pole = b / factor, field(atom.args[0].diff(w)), {atom: -b / c}
    logs = [x for x in g.atoms_with(w) if is_softplus(x) and field(x.args[0]).atoms_with(w) == [atom]]
    by_parts = law.origin is None and all(x in (w, atom, *logs) or is_normal(x) for x in g.atoms_with(w))
    g, q, ends = g * factor**highest, field(0), field(0)
    for k in range(highest, 0, -1):
        residue = g.replace(pole)
        g = (g - residue) / factor
        q += residue / b**k
        if by_parts and k > 1:  # σ^k = σ^(k-1) + (σ^(k-1))'/((k-1) a)
            scaled = q / (rate * (k - 1))
            ends += law.across(scaled, sigma ** (k - 1))
            through_logs = field.sum(_slope_through(scaled, x) for x in logs)
            q += law.raised(scaled) + through_logs
            ends += _smooth(-through_logs * sigma ** (k - 1), law, pending)
        else:
            pending += [(part, kernel * sigma**k, law) for part, kernel in _by_kernel(q)]
            q = field(0)
    return g, ends


def _slope_through(g: Ratio, atom: sp.Expr) -> Ratio:
    """The part of the derivative of g that comes from one atom."""
    terms = (part * k * g.field(atom) ** (k - 1) for k, part in g.powers(atom).items() if k)
    return g.field.sum(terms) * g.field.slope(atom, w)
