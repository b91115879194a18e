"""Functions of sample means and of named variables in the numeric layer's terms: callables, names and numbers.

A law is passed on by the name and the arguments that the user gave, never as the derivation rewrites it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._bridge.posed import Posed, for_taylor, only, values_of
from asymptotics._codegen import compiled, guarded, pointwise
from asymptotics._expansion.subject import Point
from asymptotics._families.means.sample_means import Mean, OfMeans, products_of
from asymptotics._families.means.variables import OfVariables
from numeric.errors import UnsupportedError
from numeric.experiments import MeansDefinition, NamedLaw, VariablesDefinition, means_experiment, variables_experiment

_Values = Mapping[sp.Symbol, sp.Rational]


def _bound(
    compiler: Callable[..., Any], arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], at: _Values
) -> Callable[..., Any]:
    function = compiler([*at, *arguments], expressions)
    return lambda *values: function(*at.values(), *values)


def _each(
    compiler: Callable[..., Any], arguments: Sequence[sp.Symbol], functions: Mapping[sp.Expr, str], at: _Values
) -> dict[str, Callable[..., Any]]:
    return {name: only(_bound(compiler, [n, *arguments], [function], at)) for function, name in functions.items()}


def of_means(problem: OfMeans, functions: Mapping[sp.Expr, str], point: Point, verb: str) -> Posed:
    means, at = Mean.within(functions), values_of(problem.parameters(tuple(functions)), point)
    summands = [product[0] for product in products_of(means) if len(product) == 1]
    definition = MeansDefinition(
        laws=tuple(NamedLaw(law.name, tuple(pointwise.values(law.arguments, at, 15))) for _, law in problem.laws),
        summands=_bound(compiled.for_numpy, problem.variables, summands, at),
        averages=tuple(tuple(map(summands.index, mean.tag)) for mean in means),
        functions=_each(compiled.for_numpy, means, functions, at),
        careful=_each(guarded.in_wide, means, functions, at),
        taylor=_each(for_taylor, means, functions, at),
        degree=problem.degree(means),
    )
    return Posed.plain(means_experiment(definition), functions)


def of_variables(problem: OfVariables, functions: Mapping[sp.Expr, str], point: Point, verb: str) -> Posed:
    at = values_of(problem.parameters(tuple(functions)), point)
    variables, laws, period = [x for (x,), _ in problem.laws], [law for _, law in problem.laws], 1
    for trials in (law.arguments[0].xreplace(at) for law in laws if law.name == "binomial"):
        terms = sp.Poly(trials, n).all_coeffs() if trials.is_polynomial(n) else [sp.nan]
        if not all(term.is_Rational for term in terms) or not terms[-1].is_Integer:
            raise UnsupportedError(f"{trials} trials are no whole number at evenly spaced n; use a*n + b with b whole.")
        period = math.lcm(period, *(term.q for term in terms))
    definition = VariablesDefinition(
        names=tuple(law.name for law in laws),
        arguments=tuple(_bound(compiled.for_mpmath, [n], law.arguments, at) for law in laws),
        functions=_each(compiled.for_numpy, variables, functions, at),
        precise=_each(compiled.for_mpmath, variables, functions, at),
        period=period,
    )
    return Posed.plain(variables_experiment(definition), functions)
