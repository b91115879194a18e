"""An expression in independent variables whose laws depend on n: its simulation, and its series by quadrature.

The variance of each of these laws is a quadratic V in its mean. So its orthogonal polynomials obey
P_(k+1) = (x - mean - k V') P_k - k (1 + (k - 1) V''/2) V P_(k-1), which gives control variates and Gauss rules alike.
Draws and controls come from `scipy.stats`. The rules need hundreds of digits, and have a table of their own.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.experiments.means import draws_of
from numeric.experiments.means_laws import NamedLaw, scipy_law
from numeric.experiments.own import OwnEstimators
from numeric.precision import mp
from numeric.quantity import Quantity
from numeric.recovery.onset import around
from numeric.results import Estimate, Progress, Recovery
from numeric.simulation.sampler import Draws, Sampler

_DEGREE = 4
_LARGE = 10**12
_MOST_NODES, _MOST_POINTS = 40, 25_000
_SETTLED = 1e-12

VARIANCE_FUNCTIONS: dict[str, Callable[..., tuple[Any, Any, Any, Any]]] = {
    "normal": lambda mean, sd: (mean, sd**2, 0, 0),
    "exponential": lambda rate: (1 / rate, rate**-2, 2 / rate, 1),
    "gamma": lambda shape, scale: (shape * scale, shape * scale**2, 2 * scale, 1 / shape),
    "chi_square": lambda df: (df, 2 * df, 4, 2 / df),
    "poisson": lambda mean: (mean, mean, 1, 0),
    "bernoulli": lambda q: (q, q * (1 - q), 1 - 2 * q, -1),
    "binomial": lambda trials, q: (trials * q, trials * q * (1 - q), 1 - 2 * q, -1 / trials),
}
"""The mean of each law, and V, V' and V''/2 there."""


@dataclass(frozen=True, kw_only=True)
class VariablesDefinition:
    """Estimators that are expressions in independent variables, whose laws depend on n.

    ``functions[name](n, *variables)`` on arrays, and ``precise[name]``, the same in mpmath.

    ``arguments[i](n)`` gives, in mpmath, the parameters of the law called ``names[i]``.
    """

    names: tuple[str, ...]
    arguments: tuple[Callable[[int], Sequence[Any]], ...]
    functions: Mapping[str, Callable[..., Any]]
    precise: Mapping[str, Callable[..., Any]]
    period: int


def _norms(bend: Any, count: int) -> list[Any]:
    """The off-diagonal of the standardised Jacobi matrix, which ends where a binomial law has no more values."""
    squares = (k * (1 + (k - 1) * bend) for k in range(1, count))
    return [square**0.5 for square in squares if square > 1e-9]


def _polynomials(law: Any) -> Callable[[Array], list[Array]]:
    """Orthonormal polynomials from degree 0. A skewed law stops at 2, since rare draws would carry the others."""
    mean, variance, skewness, excess = map(float, law.stats("mvsk"))
    beside = _norms((excess - skewness**2) / 2, 1 + (2 if abs(skewness) > 1 else _DEGREE))

    def at(x: Array) -> list[Array]:
        z, rows = (x - mean) / math.sqrt(variance), [np.ones_like(x)]
        for k, norm in enumerate(beside):
            rows.append(((z - k * skewness) * rows[k] - (beside[k - 1] * rows[k - 1] if k else 0)) / norm)
        return rows

    return at


def _laws(definition: VariablesDefinition, n: int) -> list[NamedLaw] | None:
    """The variables' laws at this n, or None if a parameter is then out of range."""
    laws = []
    for name, arguments in zip(definition.names, definition.arguments, strict=True):
        numbers = [complex(x) for x in arguments(n)]
        laws.append(law := NamedLaw(name, tuple(x.real for x in numbers)))
        whole = name != "binomial" or math.isclose(law.numbers[0], round(law.numbers[0]), rel_tol=1e-13)
        with np.errstate(all="ignore"):
            if any(x.imag for x in numbers) or not (whole and law.numbers[-1] > 0 and scipy_law(law).var() > 0):
                return None
    return laws


def _gauss_rule(name: str, numbers: Sequence[Any], count: int) -> list[tuple[Any, Any]]:
    """Nodes with their weights, in mpmath."""
    mean, variance, slope, bend = VARIANCE_FUNCTIONS[name](*map(mp.mpf, numbers))
    sd, beside = mp.sqrt(variance), _norms(mp.mpf(bend), count)
    matrix = mp.diag([k * slope / sd for k in range(len(beside) + 1)])
    for k, value in enumerate(beside):
        matrix[k, k + 1] = matrix[k + 1, k] = value
    nodes, vectors = mp.eigsy(matrix)
    return [(mean + sd * node, vectors[0, k] ** 2) for k, node in enumerate(nodes)]


def _cumulant(rows: Sequence[Any], weights: Any) -> Any:
    """The joint cumulant of one to four rows of values."""
    if len(rows) == 1:
        return rows[0] @ weights
    rows = [row - row @ weights for row in rows]
    moment = math.prod(rows) @ weights
    if len(rows) == 4:
        for a, b, c in ((1, 2, 3), (2, 1, 3), (3, 1, 2)):
            moment -= (rows[0] * rows[a] @ weights) * (rows[b] * rows[c] @ weights)
    return moment


def _leading_terms(definition: VariablesDefinition, quantity: Quantity, count: int, nodes: int) -> list[Any]:
    """The polynomial in 1/n through the quantity at ``count`` huge sizes, by Gauss rules with so many nodes.

    The sizes and the precision rise with the nodes, so two such results differ by every error that the first has.
    """
    names = {*quantity.names, *(name for _, name in quantity.limits)}

    def table(n: int) -> tuple[dict[str, Any], Any]:
        laws = zip(definition.names, definition.arguments, strict=True)
        points = list(itertools.product(*(_gauss_rule(name, arguments(n), nodes) for name, arguments in laws)))
        values = {name: np.array([definition.precise[name](n, *(x for x, _ in p)) for p in points]) for name in names}
        return values, np.array([math.prod(weight for _, weight in point) for point in points])

    with mp.workdps((30 + 2 * nodes) * (count + 2)):
        unit = definition.period * 10 ** (30 + 2 * nodes)
        tables = [table(k * unit) for k in range(1, count + 1)]
        inverse = mp.matrix([[mp.mpf(k) ** -j for j in range(count)] for k in range(1, count + 1)]) ** -1

        def series(values: Sequence[Any]) -> list[Any]:
            return [mp.re(c) * unit**j for j, c in enumerate(inverse * mp.matrix(values))]

        offset = quantity.constant + sum(
            weight * series([values[name] @ weights for values, weights in tables])[0]
            for weight, name in quantity.limits
        )

        def value(values: Mapping[str, Any], weights: Any) -> Any:
            rows = [sum(u * values[name] for u, name in terms) + 0 * weights + offset for terms in quantity.sums]
            return _cumulant([rows[0] ** 2] if quantity.squared else rows, weights)

        return series([value(*each) for each in tables])


def _recovered(definition: VariablesDefinition, quantity: Quantity, order: int) -> Recovery:
    """The coefficients, by Gauss rules that grow until they settle. A resolution is three times the last change.

    The term in n^-k needs k + 1 nodes, and more where a power of n magnifies deviations, or a variable stays random.
    """
    nodes = order + 2
    terms = _leading_terms(definition, quantity, order + 1, nodes)
    while True:
        nodes += 1 + nodes // 8
        before, terms = terms, _leading_terms(definition, quantity, order + 1, nodes)
        changes = np.array([float(abs(new - old)) for new, old in zip(terms, before, strict=True)])
        values = np.array(terms, dtype=float)
        settled = (changes <= _SETTLED * np.maximum(abs(values), _SETTLED)).all()
        if settled or nodes >= _MOST_NODES or nodes ** len(definition.names) > _MOST_POINTS / 2:
            break
    # Rules that have not settled may be creeping, as over a kink, with many such changes still to come.
    resolutions = (3 if settled else nodes) * changes + 1e-14 * abs(values)
    values[abs(values) <= changes] = 0
    return Recovery(
        method="quadrature", values=tuple(values.tolist()), resolutions=tuple(resolutions.tolist()), ladder=()
    )


@dataclass(frozen=True, kw_only=True)
class _Variables(OwnEstimators):
    """The variables are no sample of n observations, so there is no population to contaminate."""

    definition: VariablesDefinition

    def by_quadrature(self, quantity: Quantity, order: int, *, progress: Progress | None = None) -> Recovery:
        return _recovered(self.definition, quantity, order)


def _growth(terms: Sequence[float]) -> float:
    """A generous guess at the ratio of successive coefficients, from the first five."""
    largest = max(map(abs, terms))
    # Each late term is set against the earlier one that explains it best, since any one may be small by chance.
    ratios = [
        min(
            (abs(terms[k] / terms[j]) ** (1 / (k - j)) for j in range(1, k) if abs(terms[j]) > 1e-30 * largest),
            default=0,
        )
        for k in (3, 4)
    ]
    return float(max(3.0, 2 * max(ratios)))


def variables_experiment(definition: VariablesDefinition) -> OwnEstimators:
    """The experiment that draws each variable directly from its law."""
    limits, growth = {}, 0.0
    for name in definition.functions:
        mean = Quantity((((1.0, name),),))
        found = _recovered(definition, mean, 0)
        limits[name] = Estimate(
            value=found.values[0], error=found.resolutions[0], error_kind="estimate", method="quadrature"
        )
        growth = max(growth, _growth([float(term) for term in _leading_terms(definition, mean, 5, 5)]))
    while growth < _LARGE and _laws(definition, definition.period * math.ceil(4 * growth / definition.period)) is None:
        growth *= 2

    def sampler(n: int) -> Sampler:
        laws = _laws(definition, n)
        if laws is None:
            raise InputError(f"A law's parameters are out of range at n={n}; choose another n.")
        families = [_polynomials(scipy_law(law)) for law in laws]

        def draw(generator: np.random.Generator, count: int) -> Draws:
            variables = [law.source(generator, (count,)) for law in laws]
            terms = [(0, np.ones(count))]
            for polynomials, x in zip(families, variables, strict=True):
                rows = list(enumerate(polynomials(x)))
                terms = [(i + j, a * b) for i, a in terms for j, b in rows if i + j <= _DEGREE]
            values = [function(n, *variables) for function in definition.functions.values()]
            return draws_of(values, count, [row for _, row in terms[1:]])

        return Sampler(
            names=tuple(limits),
            draw=draw,
            method="direct draws",
            cost=3e-6 + 5e-8 * math.comb(len(laws) + _DEGREE, _DEGREE),
            value_errors=tuple(1e-14 * abs(limit.value) for limit in limits.values()),
        )

    def profile(name: str, n: float, z: Array) -> Array:
        size = definition.period * math.ceil(n / definition.period)
        laws = [scipy_law(law) for law in _laws(definition, size) or ()]
        if not laws:
            return np.full((1, len(z)), np.nan)
        centre, axes = np.array([law.mean() for law in laws]), np.diag([law.std() * size**0.5 for law in laws])
        return around(lambda n, points: definition.functions[name](n, *points), centre, axes)(size, z)

    profiles = {name: partial(profile, name) for name in limits}
    return _Variables(
        source=sampler, limits=limits, growth=growth, profiles=profiles, period=definition.period, definition=definition
    )
