"""Functions of sample means and of named variables in the numeric layer's terms: callables, names and numbers."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra import compiled
from asymptotics._algebra.symbols import n
from asymptotics._models.means.sample_means import OfMeans
from asymptotics._models.means.variables import OfVariables
from asymptotics._verbs.experiments import translate
from numeric.errors import UnsupportedError
from numeric.experiment import Experiment
from numeric.experiments import MeansDefinition, NamedLaw, VariablesDefinition, means_experiment, variables_experiment

Point = Mapping[sp.Symbol, sp.Rational]


def _bound(
    compiler: Callable[..., Any], arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], point: Point
) -> Callable[..., Any]:
    function = compiler([*point, *arguments], expressions)
    return lambda *values: function(*point.values(), *values)


def _single(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: function(*values)[0]


@translate.register
def _of_means(statistic: OfMeans, point: Point) -> Experiment:
    if not statistic.laws:
        raise UnsupportedError(
            f"Cumulants give no law to draw samples from; give {statistic.name} a named distribution to check it."
        )
    summands = [product[0] for product in statistic.products if len(product) == 1]
    laws = [law.basic for _, law in statistic.laws]
    arguments = [n, *(symbol for symbol, _ in statistic.averages)]
    return means_experiment(
        MeansDefinition(
            laws=tuple(NamedLaw(law.name, tuple(compiled.values(law.arguments, dict(point), 15))) for law in laws),
            summands=_bound(compiled.for_numpy, statistic.variables, summands, point),
            averages=tuple(tuple(map(summands.index, pair)) for _, pair in statistic.averages),
            functions={statistic.name: _single(_bound(compiled.for_numpy, arguments, [statistic.expression], point))},
            degree=statistic.degree,
        )
    )


@translate.register
def _of_variables(statistic: OfVariables, point: Point) -> Experiment:
    laws = [law.basic for _, law in statistic.laws]
    arguments = [n, *(x for x, _ in statistic.laws)]
    period = 1
    for trials in (law.arguments[0].xreplace(point) for law in laws if law.name == "binomial"):
        terms = sp.Poly(trials, n).all_coeffs() if trials.is_polynomial(n) else [sp.nan]
        if not all(term.is_Rational for term in terms) or not terms[-1].is_Integer:
            raise UnsupportedError(f"{trials} trials are no whole number at evenly spaced n; use a*n + b with b whole.")
        period = math.lcm(period, *(term.q for term in terms))
    return variables_experiment(
        VariablesDefinition(
            names=tuple(law.name for law in laws),
            arguments=tuple(_bound(compiled.for_mpmath, [n], law.arguments, point) for law in laws),
            functions={statistic.name: _single(_bound(compiled.for_numpy, arguments, [statistic.expression], point))},
            precise={statistic.name: _single(_bound(compiled.for_mpmath, arguments, [statistic.expression], point))},
            period=period,
        )
    )
