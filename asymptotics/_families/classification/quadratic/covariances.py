"""Leading covariances of the quadratic rule's error counts, by the second engine.

Each class has the unknowns μ and a triangular R, with equations that give z = R(x - μ) the mean 0 and the covariance I.
Its log-density is then Σ log Rⱼⱼ - |z|²/2. A matrix of unknowns has no symbolic size, so the engine is run in
dimensions 1, 2, ..., and the polynomial in p is laid through the results. Its degree is at most the order: a covariance
of order k has k - 1 closed loops, each of which runs over the p (p + 3)/2 unknowns.

One step is argued and not derived. The rule tends to the Bayes rule, so the overall error has no gradient in the
unknowns, and its first order needs none of them. That serves for any two populations.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.graph import Graph
from asymptotics._algebra.shortest import multiplied_out
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import delta, p, w
from asymptotics._engines.cumulants import Cumulants
from asymptotics._engines.equations import Equations, Statistic, Unknown
from asymptotics._engines.sample_space import Stratum
from asymptotics._families.classification.averages import Sum
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.gaussian import expect
from asymptotics._families.classification.margin_law import Normal
from asymptotics._families.classification.points import ClassMean, Points, Powers
from asymptotics._families.classification.quadratic.expansions import boundaries, printed
from asymptotics._families.classification.rule import LABEL

_STEPS = sp.symbols("s:3", cls=sp.Dummy, real=True)
"""Heaviside(-w) for the fitted log-odds w of class 1, and its derivatives in w."""
_SHARE = sp.Dummy("share", positive=True)


def needs_the_fit(sums: Sequence[Sum], conventions: Conventions) -> bool:
    """Whether any of the sums has a gradient in the unknowns. A single class's has, unless its weights cancel."""
    return bool(conventions.population) and any(sum(weight for weight, _ in terms) != 0 for terms in sums)


def quadratic_covariance(sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
    """The series of the covariance of two sums of counts on training and new points.

    Order 2 is for the actual error alone.
    """
    field = Field()
    if order < 2 and not needs_the_fit(sums, conventions):
        limits = {i: boundary.average((0, 0, 0)) for i, boundary in boundaries(field, conventions).items()}
        below = {1: limits.get(1, field(0)), 2: 1 - limits.get(2, field(0))}
        held = _covariance(field, sums, conventions, order, 0, lambda i, step: below[i] if step else field(1))
        return printed(held, conventions)
    dimensions = range(1, order + 2)
    totals = [field(0)] * (order + 1)
    for size in dimensions:
        weight = math.prod((p - other) / (size - other) for other in dimensions if other != size)
        totals = [
            total + c * weight
            for total, c in zip(totals, in_dimension(field, sums, conventions, order, size), strict=True)
        ]
    return printed(totals, conventions)


def in_dimension(field: Field, sums: Sequence[Sum], conventions: Conventions, order: int, size: int) -> list[Ratio]:
    """The series at p = size, for equal covariances and class means ±Δ/2 on the first axis."""
    along, *across = _coordinates(size)

    @functools.cache
    def along_axis(population: int, power: int, taken: int | None) -> Ratio:
        law = Normal(field(conventions.log_odds + (3 - 2 * population) * delta**2 / 2), field(delta))
        rest = field((w - conventions.log_odds) / delta) ** power
        for _ in range(taken or 0):
            rest = law.raised(rest)
        return expect(rest if taken is None else rest * (1 - sp.Heaviside(w)), law)

    def mean(population: int, features: Powers) -> Ratio:
        powers = dict(features)
        taken = next((k for k, step in enumerate(_STEPS) if step in powers), None)
        others = math.prod(sp.factorial2(powers[x] - 1) * (1 - powers[x] % 2) for x in across if x in powers)
        return along_axis(population, powers.get(along, 0), taken) * others

    return _covariance(field, sums, conventions, order, size, mean)


@functools.cache
def _coordinates(size: int) -> tuple[sp.Symbol, ...]:
    return tuple(sp.Dummy(f"x{j}", real=True) for j in range(size))


def _covariance(
    field: Field, sums: Sequence[Sum], conventions: Conventions, order: int, size: int, mean: ClassMean
) -> list[Ratio]:
    """The covariance's series in ``size`` dimensions. With size 0 the rule is held at its limit."""
    x, truth, equations = _coordinates(size), {_SHARE: conventions.fraction}, {}
    margin = field(logit(_SHARE) if conventions.mixed and size else 0)
    if conventions.mixed:
        equations[_SHARE] = field(LABEL - _SHARE)
    for i, sign in ((1, 1), (2, -1)):
        centre = [sp.Dummy(real=True) for _ in x]
        root = {(j, k): sp.Dummy(positive=j == k or None) for j in range(size) for k in range(j + 1)}
        z = [field.sum(root[j, k] * (x[k] - centre[k]) for k in range(j + 1)) for j in range(size)]
        truth |= {mu: sign * delta / 2 * int(j == 0) for j, mu in enumerate(centre)}
        truth |= {entry: sp.S(int(j == k)) for (j, k), entry in root.items()}
        equations |= {mu: z[j] * own(i, LABEL) for j, mu in enumerate(centre)}
        equations |= {entry: (z[j] * z[k] - int(j == k)) * own(i, LABEL) for (j, k), entry in root.items()}
        margin += field.sum(z[j] ** 2 / -2 + sp.log(root[j, j]) for j in range(size)) * sign

    def derivative(symbol: sp.Symbol) -> Callable[[Ratio], Ratio]:
        slope = margin.diff(symbol)
        return lambda f: f.diff(symbol) + slope * field.sum(f.diff(a) * b for a, b in itertools.pairwise(_STEPS))

    def statistic(terms: Sum) -> Statistic:
        parts = [field(0), field(0)]
        for (weight, average), i in itertools.product(terms, conventions.classes):
            by_share = conventions.mixed and average.by_points
            share = own(i, _SHARE if by_share else conventions.fraction)
            prior = 1 if conventions.population else share if by_share else own(i, conventions.prior)
            parts[not average.by_points] += field(weight * prior / share * own(i, LABEL) * own(i, _STEPS[0]))
        return Statistic(*parts)

    unknowns = [Unknown("the rule", equation, derivative(symbol)) for symbol, equation in equations.items()]
    classes: list[int | None] = [None] if conventions.mixed else [1, 2]
    strata: list[Stratum] = [Points(field, conventions, i, mean, (*x, *_STEPS), _STEPS[:1]) for i in classes]
    system = Equations(field=field, unknowns=unknowns, at_truth=lambda f: f.subs(truth), strata=strata)
    distinct = list(dict.fromkeys(sums))
    engine = Cumulants(Graph(), system, list(map(statistic, distinct)))
    return [multiplied_out(field, engine.coefficient(list(map(distinct.index, sums)), k)) for k in range(order + 1)]
