"""A likelihood as compiled functions of one row, for `numeric.likelihood` to sum over a user's data."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.special import Phi
from asymptotics._codegen.compiled import bare, has_integrals
from asymptotics._codegen.stability import in_logs, without_overflow, without_underflow
from asymptotics._families.likelihood.density import CENSORED, Fit
from asymptotics._families.likelihood.weights import in_order, weights
from numeric.likelihood.rows import Compiled, Contribution, Model
from numeric.precision import in_turn


def _upper_tails(x: sp.Expr) -> sp.Expr:
    """Rewrite 1 - Φ(t), 1 - 1/(1 + exp(-t)) and their like, so that they keep their digits near zero."""

    def rewritten(total: sp.Expr) -> sp.Expr:
        constant, rest = total.as_coeff_Add()
        if isinstance(chance := -rest / constant, Phi):
            return constant * Phi(-chance.args[0])
        return sp.together(total) if sp.denom(chance).is_Add and sp.denom(chance).has(sp.exp) else total

    return x.replace(lambda node: node.is_Add and len(node.args) == 2 and node.args[0].is_Rational, rewritten)


def _steady(x: sp.Expr) -> sp.Expr:
    return without_underflow(without_overflow(_upper_tails(x), is_light=False))


def _on_first_use(build: Callable[[], Compiled]) -> Compiled:
    function = functools.cache(in_turn()(build))
    return lambda *values: function()(*values)


def _contribution(fit: Fit, censored: int) -> Contribution:
    """Compile one row's log-likelihood and its derivatives. A censored row's own value is its censoring time."""
    density, local = fit.density, in_order(fit)
    case = {CENSORED: sp.S(censored)} | ({density.censored: density.variable} if censored else {})
    scores = {x: _upper_tails(score.xreplace(case)) for x, score in zip(fit.unknowns, fit.equations, strict=True)}
    arguments = (density.variable, *density.known, *local)

    def compiled(formulas: list[sp.Expr]) -> Compiled:
        """The ends of a bounded count are taken apart, where a term that is absent there could still overflow."""
        x, ends = density.variable, [density.lower, density.upper]
        is_bounded = density.discrete and not any(end.is_infinite for end in ends)
        if not is_bounded or all(formula.diff(x).is_polynomial(*local) for formula in formulas):
            return bare(arguments, list(map(_steady, formulas)))
        cases, count = [*ends, *[x] * (ends[1] - ends[0] != 1)], len(formulas)
        each = bare(arguments, [*ends, *(_steady(formula.xreplace({x: y})) for y in cases for formula in formulas)])

        def chosen(y: Any, *others: Any) -> list[Any]:
            lower, upper, *found = each(y, *others)
            rest = found[-count:]
            if len(cases) > 2:
                rest = [np.where(y == upper, at_end, own) for at_end, own in zip(found[count:], rest, strict=False)]
            return [np.where(y == lower, at_end, own) for at_end, own in zip(found, rest, strict=False)]

        return chosen

    def derivatives(*orders: int) -> list[sp.Expr]:
        keys = (key for order in orders for key in itertools.combinations_with_replacement(local, order))
        return [functools.reduce(sp.diff, rest, scores[first]) for first, *rest in keys]

    assert fit.log_likelihood is not None
    value = in_logs(_upper_tails(fit.log_likelihood.xreplace(case))).as_independent(*local, as_Add=True)[1]
    return Contribution(
        value=compiled([value]),
        scores=compiled(derivatives(1)),
        second=compiled([value, *derivatives(1, 2)]),
        third=_on_first_use(lambda: compiled(derivatives(1, 2, 3))),
    )


def row_model(fit: Fit) -> Model:
    """Compile all that fitting to data needs of a likelihood: each kind of row, its moments, and the ranges."""
    density, local, found = fit.density, in_order(fit), weights(fit)
    arguments, ends = (*density.known, *local), (density.lower, density.upper)
    moments = tuple(map(_steady, (*found.information.values(), *found.skews.values())))
    has_sums = density.discrete and has_integrals(moments)
    return Model(
        seen=_contribution(fit, 0),
        unseen=None if density.censored is None else _contribution(fit, 1),
        moments=bare(arguments, moments),
        within=functools.cache(lambda reach: bare(arguments, moments, reach=reach)) if has_sums else None,
        ends=bare(arguments, ends) if sp.Tuple(*ends).has(*local) else None,
        ranges=tuple((float(fit.ranges[x][0]), float(fit.ranges[x][1])) for x in local),
    )
