"""Simulating an expression in independent normal, gamma, Poisson and binomial variables.

The variance of each of these laws is a quadratic V in its mean. So its orthogonal polynomials obey
P_(k+1) = (x - mean - k V') P_k - k (1 + (k - 1) V''/2) V P_(k-1), which gives control variates and Gauss rules alike.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.experiments.means import draws_of
from numeric.experiments.means_laws import NamedLaw
from numeric.experiments.own import OwnEstimators
from numeric.precision import mp
from numeric.results import Estimate
from numeric.simulation.sampler import Draws, Sampler

_DEGREE = 4
_NODES = 5
_LARGE = 10**12


@dataclass(frozen=True, kw_only=True)
class VariablesDefinition:
    """``functions[name](n, *variables)`` on arrays, and ``precise[name]``, the same in mpmath.

    ``arguments[i](n)`` gives, in mpmath, the parameters of the law called ``names[i]``.
    """

    names: tuple[str, ...]
    arguments: tuple[Callable[[int], Sequence[Any]], ...]
    functions: Mapping[str, Callable[..., Any]]
    precise: Mapping[str, Callable[..., Any]]
    period: int


def _recurrence(name: str, numbers: Sequence[Any], count: int) -> tuple[Any, Any, list[Any], list[Any]]:
    """The mean, the standard deviation, and the diagonal and off-diagonal of the standardised Jacobi matrix."""
    a, b = numbers[0], numbers[-1]
    if name == "normal":
        mean, variance, slope, bend = a, b**2, 0, 0
    elif name == "gamma":
        mean, variance, slope, bend = a * b, a * b**2, 2 * b, 1 / a
    elif name == "poisson":
        mean, variance, slope, bend = a, a, 1, 0
    else:
        mean, variance, slope, bend = a * b, a * b * (1 - b), 1 - 2 * b, -1 / a
    count = min(count, round(a) + 1) if name == "binomial" else count
    sd = variance**0.5
    return (
        mean,
        sd,
        [k * slope / sd for k in range(count)],
        [(k * (1 + (k - 1) * bend)) ** 0.5 for k in range(1, count)],
    )


def _polynomials(law: NamedLaw, x: Array) -> list[Array]:
    """Orthonormal polynomials from degree 0. A skewed law stops at 2, since rare draws would carry the others."""
    mean, sd, diagonal, beside = _recurrence(law.name, law.numbers, _DEGREE + 1)
    z, rows = (x - mean) / sd, [np.ones_like(x)]
    for k, norm in enumerate(beside[: 2 if abs(diagonal[1]) > 1 else _DEGREE]):
        rows.append(((z - diagonal[k]) * rows[k] - (beside[k - 1] * rows[k - 1] if k else 0)) / norm)
    return rows


def _laws(definition: VariablesDefinition, n: int) -> list[NamedLaw] | None:
    """None if a parameter is out of range at this n."""
    laws = []
    for name, arguments in zip(definition.names, definition.arguments, strict=True):
        numbers = [complex(x) for x in arguments(n)]
        a, b = numbers[0].real, numbers[-1].real
        whole = name != "binomial" or (b < 1 and math.isclose(a, round(a), rel_tol=1e-13))
        if any(x.imag for x in numbers) or not (b > 0 and (a > 0 or name == "normal") and whole):
            return None
        laws.append(NamedLaw(name, tuple(x.real for x in numbers)))
    return laws


def _leading_terms(definition: VariablesDefinition, precise: Callable[..., Any]) -> list[float]:
    """The polynomial in 1/n through Gauss quadratures at a few huge sizes, in high precision."""

    def mean(n: int) -> Any:
        rules = []
        for name, arguments in zip(definition.names, definition.arguments, strict=True):
            centre, sd, diagonal, beside = _recurrence(name, arguments(n), _NODES)
            matrix = mp.diag(diagonal)
            for k, value in enumerate(beside):
                matrix[k, k + 1] = matrix[k + 1, k] = value
            nodes, vectors = mp.eigsy(matrix)
            rules.append([(centre + sd * nodes[k], vectors[0, k] ** 2) for k in range(len(diagonal))])
        return sum(
            precise(n, *(x for x, _ in point)) * math.prod(weight for _, weight in point)
            for point in itertools.product(*rules)
        )

    with mp.workdps(150):
        sizes = [k * _LARGE * definition.period for k in range(1, _NODES + 1)]
        powers = mp.matrix([[mp.mpf(n) ** -k for k in range(_NODES)] for n in sizes])
        return [float(mp.re(c)) for c in mp.lu_solve(powers, [mean(n) for n in sizes])]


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
    leading = {name: _leading_terms(definition, definition.precise[name]) for name in definition.functions}
    limits = {
        name: Estimate(value=terms[0], error=1e-15 * abs(terms[0]), error_kind="estimate", method="quadrature")
        for name, terms in leading.items()
    }
    growth = max(map(_growth, leading.values()))
    while growth < _LARGE and _laws(definition, definition.period * math.ceil(4 * growth / definition.period)) is None:
        growth *= 2

    def sampler(n: int) -> Sampler:
        laws = _laws(definition, n)
        if laws is None:
            raise InputError(f"A law's parameters are out of range at n={n}; choose another n.")

        def draw(generator: np.random.Generator, count: int) -> Draws:
            variables = [law.observed([law.source(generator, (count,))])[0] for law in laws]
            terms = [(0, np.ones(count))]
            for law, x in zip(laws, variables, strict=True):
                rows = list(enumerate(_polynomials(law, x)))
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

    return OwnEstimators(source=sampler, limits=limits, growth=growth, period=definition.period)
