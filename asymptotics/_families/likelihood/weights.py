"""What one row adds to the information and to the first-order bias, given its covariates.

Write l for the row's log-likelihood, and subscripts for derivatives in the estimated parameters. With

    w[r, s] = -E[l_rs]        c[r, s, t] = (E[l_rst] + E[l_rs l_t] + E[l_rt l_s])/2

summed over independent rows, and V the inverse of the summed w, the bias is V times the vector of Σ c[r, s, t] V[s, t].
This contraction is argued, and not made by an engine. Tests pin it to the engine's bias on a fixed design.
"""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.tidy import tidy
from asymptotics._families.likelihood.density import Covariates, Fit
from asymptotics._families.likelihood.expectations.known import means
from asymptotics._families.likelihood.expectations.logs import with_powers
from asymptotics._families.likelihood.expectations.means import Features
from asymptotics._families.likelihood.sample import Sample
from numeric.precision import in_turn


@dataclass(frozen=True)
class Weights:
    """One row's w and c, as formulas.

    ``information`` is w for r ≤ s and ``skews`` is c for s ≤ t, with the indices of `in_order`.

    ``over_first`` has c[r, 0, 0]/w[0, 0] for each r, which is what multiplies a leverage. ``may_diverge`` says
    whether some moment diverges at a trial point.
    """

    information: dict[tuple[int, int], sp.Expr]
    skews: dict[tuple[int, int, int], sp.Expr]
    over_first: tuple[sp.Expr, ...]
    may_diverge: bool


def in_order(fit: Fit) -> tuple[sp.Symbol, ...]:
    """The unknowns, with a linear predictor first."""
    return tuple(sorted(fit.unknowns, key=lambda x: x != fit.density.predictor))


def one_row(fit: Fit) -> Fit:
    """The fit in which a predictor is an ordinary parameter, and covariates are known ones."""
    return replace(fit, density=replace(fit.density, predictor=None, covariates=Covariates()))


@functools.lru_cache(maxsize=32)
@in_turn()
def weights(fit: Fit) -> Weights:
    sample = Sample(one_row(fit))
    information, skews, used = _moments(sample, fit)
    sample.means.cross_check()

    def written(value: Ratio) -> sp.Expr:
        return with_powers(tidy(sample.field.reduced(value)))

    rows = range(len(fit.unknowns) if fit.density.predictor is not None else 0)
    return Weights(
        {key: written(value) for key, value in information.items()},
        {key: written(value) for key, value in skews.items()},
        tuple(written(skews[r, 0, 0] / information[0, 0]) for r in rows),
        any(sample.means.diverges(features, tails) for tails in sample.means.all_trials() for features in used),
    )


def require_moments(fit: Fit, values: Mapping[Any, Any]) -> None:
    """Refuse values at which a moment diverges, which a closed form would not show.

    Each of the density's parameters has a number, or one for each row. The rows with the extreme values are tested.
    """
    if weights(fit).may_diverge:
        one, symbols = one_row(fit), fit.density.parameters
        table = np.column_stack(np.broadcast_arrays(*(np.nan_to_num(values[x], nan=1) for x in symbols)))
        with in_turn():
            for row in table[np.unique([table.argmin(axis=0), table.argmax(axis=0)])]:
                point = {x: sp.Rational(f"{value:.6g}") for x, value in zip(symbols, row, strict=True)}
                _moments(Sample(one, [means(one.density).tails(point)]), fit)


def _moments(
    sample: Sample, fit: Fit
) -> tuple[dict[tuple[int, int], Ratio], dict[tuple[int, int, int], Ratio], set[Features]]:
    """w and c, and the products whose means they hold."""
    places, used = [fit.unknowns.index(x) for x in in_order(fit)], set()

    def mean(*derivatives: tuple[int, ...]) -> Ratio:
        jets = [sample.jet(*sorted(places[i] for i in indices)) for indices in derivatives]
        if not (factor := product(sample.field, [constant for constant, _ in jets])):
            return factor
        used.add(features := functools.reduce(sample.times, (own for _, own in jets)))
        sample.require_finite([sample.graph.leaf(moment := sample.moment(features))], "the bias")
        return factor * moment

    rows = range(len(places))
    pairs = list(itertools.combinations_with_replacement(rows, 2))
    information = {pair: -mean(pair) for pair in pairs}
    skews = {(r, s, t): (mean((r, s, t)) + mean((r, s), (t,)) + mean((r, t), (s,))) / 2 for r in rows for s, t in pairs}
    return information, skews, used - {()}
