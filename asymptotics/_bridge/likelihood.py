"""A function of fitted parameters in the numeric layer's terms. Only its definition is compiled."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.named import Named
from asymptotics._algebra.special import Phi
from asymptotics._algebra.symbols import n
from asymptotics._bridge.observations import law
from asymptotics._bridge.posed import Posed, for_taylor, values_of
from asymptotics._codegen import compiled, guarded
from asymptotics._codegen.compiled import for_numpy
from asymptotics._codegen.poles import locally, removable
from asymptotics._codegen.stability import in_logs, without_overflow
from asymptotics._expansion.subject import Point
from asymptotics._families.likelihood.density import CENSORED, Fit
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.ratio import MeanRatio
from numeric.experiments import Equations, Function, Parts, Separated, censored_equations, refit_experiment
from numeric.tabulated import tabulated

_Values = Mapping[sp.Symbol, sp.Rational]

_MOST_OPERATIONS = 60
_TABLE_SECONDS, _INTEGRAL_SECONDS = 3e-6, 8e-5


def refits(problem: Likelihood, functions: Mapping[sp.Expr, str], given: Point, verb: str) -> Posed:
    """Pose functions of fitted parameters as an experiment that solves the fit's equations on each sample."""
    fit = problem.fit(tuple(functions))
    density = fit.density
    point = values_of(density.free, given) | dict(density.given)
    known = {symbol: point[symbol] for symbol in density.known if symbol in point}
    known |= values_of(problem.constants(tuple(functions)), given)
    equations = _equations(fit, point, known)
    experiment = refit_experiment(
        law(fit, problem.fits, {**known, **point}),
        equations,
        {
            name: _function(function.xreplace(known), fit.unknowns, equations.limits)
            for function, name in functions.items()
        },
    )
    return Posed.plain(experiment, functions)


def _equations(fit: Fit, point: _Values, known: _Values) -> Equations:
    density, covariates = fit.density, fit.density.covariates.symbols
    seen = _of_one_kind(fit, point, {**known, CENSORED: sp.S.Zero}, (density.variable, *covariates))
    if density.censored is None:
        return seen
    unseen = _of_one_kind(
        fit, point, {**known, CENSORED: sp.S.One, density.variable: known[density.censored]}, covariates
    )
    return censored_equations(seen, unseen, len(covariates))


def _of_one_kind(fit: Fit, point: _Values, known: _Values, observation: tuple[sp.Symbol, ...]) -> Equations:
    """The equations of an observation that is seen, or of one that is censored."""
    unknowns, is_seen = fit.unknowns, fit.density.variable in observation
    equations = [equation.xreplace(known) for equation in fit.equations]
    slopes = [equation.diff(unknown) for equation in equations for unknown in unknowns]
    rows = equations + slopes + ([] if fit.log_likelihood is None else [in_logs(fit.log_likelihood.xreplace(known))])
    arguments = (*observation, *unknowns)

    def safe(formulas: Sequence[sp.Expr]) -> list[sp.Expr]:
        """Rewrite ratios such as exp(w)/(1 + exp(w)), which overflow at an outlying covariate."""
        if not fit.density.covariates.symbols:
            return list(formulas)
        return [without_overflow(x, is_light=False) if _divides_by_exponentials(x) else x for x in formulas]

    quick, cost = (for_numpy(arguments, safe(rows)), 0.0) if is_seen else _interpolated(arguments, safe(rows))
    return Equations(
        rows=quick,
        curvatures=for_numpy(arguments, safe([slope.diff(unknown) for slope in slopes for unknown in unknowns])),
        taylor=for_taylor(arguments, safe(equations)),
        limits=tuple(float(limit.xreplace(point)) for limit in fit.limits),
        ranges=tuple((float(lower), float(upper)) for lower, upper in fit.ranges.values()),
        fits=tuple(unknown.name.count("'") for unknown in unknowns),
        separated=_separated(rows, observation, unknowns) if is_seen else None,
        followers=len(MeanRatio.within(unknowns)),
        cost=cost,
    )


def _divides_by_exponentials(x: sp.Expr) -> bool:
    return any(power.exp.is_negative and power.base.has(sp.exp, Phi) for power in x.atoms(sp.Pow))


def _interpolated(arguments: Sequence[sp.Symbol], rows: Sequence[sp.Expr]) -> tuple[Callable[..., Any], float]:
    """Compile the rows, and estimate the seconds that their integrals take at one point.

    Integrals of one or two varying arguments are interpolated in those, however many unknowns the arguments hold.
    """
    integrals = [call for call in sp.ordered(sp.Tuple(*rows).atoms(Named)) if compiled.has_integrals((call,))]
    varying = list(dict.fromkeys(x for call in integrals for x in call.args if x.free_symbols))
    if not 0 < len(varying) <= 2:
        return for_numpy(arguments, rows), _INTEGRAL_SECONDS * bool(integrals)
    axes, stand_ins = [sp.Dummy(real=True) for _ in varying], {call: sp.Dummy(real=True) for call in integrals}
    moved = {x: sp.exp(axis) if x.is_positive else axis for x, axis in zip(varying, axes, strict=True)}
    table = tabulated(for_numpy(axes, [call.func(*(moved.get(x, x) for x in call.args)) for call in integrals]))
    places = for_numpy(arguments, [sp.log(x) if x.is_positive else x for x in varying])
    outline = for_numpy([*arguments, *stand_ins.values()], [row.xreplace(stand_ins) for row in rows])
    return lambda *values: outline(*values, *table(*places(*values))), _TABLE_SECONDS


def _separated(rows: Sequence[sp.Expr], x: Sequence[sp.Symbol], unknowns: Sequence[sp.Symbol]) -> Separated | None:
    """Write each row as a sum of products f(x)·g(unknowns), or return None if expanding does not give that form.

    The equations of a sample then depend on it only through the means of the f.
    """
    terms: dict[sp.Expr, sp.Expr] = {}
    affine = []
    for row in rows:
        if sp.count_ops(row) > _MOST_OPERATIONS or any(p.exp.is_number and abs(p.exp) > 4 for p in row.atoms(sp.Pow)):
            return None
        total = sp.S.Zero
        for product in sp.Add.make_args(sp.expand(row)):
            factor, term = product.as_independent(*x, as_Add=False)
            if term.has(*unknowns):
                return None
            total += factor * (terms.setdefault(term, sp.Dummy(real=True)) if term.has(*x) else term)
        affine.append(total)
    return Separated(terms=for_numpy(x, list(terms)), rows=for_numpy([*terms.values(), *unknowns], affine))


def _function(function: sp.Expr, unknowns: tuple[sp.Symbol, ...], limits: Sequence[float]) -> Function:
    """Compile a function of the estimates and n.

    Its largest costly parts without n are compiled apart, to be tabulated.

    Those are the parts with an integral. If doubles would spoil the coefficient of some power of n near the ``limits``,
    they are those coefficients instead, in wide numbers.
    """
    parts: dict[sp.Expr, sp.Expr] = {}
    near = [limit * (1 - place / 1000) for place, limit in enumerate(limits, 1)]  # A part may be zero at the limits.
    powers = _by_powers_of_n(function)
    wide = any(c.args and c.has(*unknowns) and guarded.cancels(unknowns, c, near) for c in powers.values())
    wide = wide or bool(removable((function,)))  # Some sample's estimate will be beside such a pole.

    def outlined(expression: sp.Expr) -> sp.Expr:
        if not expression.has(*unknowns) or not compiled.has_integrals((expression,)):
            return expression
        if not expression.has(n):
            return parts.setdefault(expression, sp.Dummy(real=True))
        return expression.func(*map(outlined, expression.args))

    if wide:
        parts |= {c: sp.Dummy(real=True) for c in powers.values() if c.args and c.has(*unknowns)}
    outline = sp.Add(*(power * parts.get(c, c) for power, c in powers.items())) if wide else outlined(function)
    used = [unknown for unknown in unknowns if sp.Tuple(*parts).has(unknown)]
    # A likelihood ratio stays random, so its degrees of freedom stand for its limit.
    settled = outline.xreplace({x: (x.tag + x) / n for x in MeanRatio.within([outline])})
    limit = settled.xreplace({n: 1 / (small := sp.Dummy(positive=True))}).subs(small, 0)
    if limit.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        limit = sp.limit(settled, n, sp.oo)
    rows = (guarded.in_wide if wide else for_numpy)(used, list(parts))
    return Function(
        value=for_numpy([n, *unknowns, *parts.values()], [outline]),
        taylor=for_taylor(
            [n, *unknowns], [locally(function, dict(zip(unknowns, map(sp.Rational, limits), strict=True)))]
        ),
        limit=for_numpy(unknowns, [limit.xreplace({name: part for part, name in parts.items()})]),
        parts=Parts(rows=rows, places=tuple(map(unknowns.index, used))) if parts else None,
    )


def _by_powers_of_n(x: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Write x as Σ g(n)·c, where each c is free of n and is not multiplied out, and return the c by their g."""
    if not x.has(n):
        return {sp.S.One: x}
    if not (x.is_Add or x.is_Mul):
        return {x: sp.S.One}
    each = [_by_powers_of_n(arg).items() for arg in x.args]
    products = (zip(*choice, strict=True) for choice in itertools.product(*each))
    terms = itertools.chain(*each) if x.is_Add else ((sp.Mul(*powers), sp.Mul(*cs)) for powers, cs in products)
    found: dict[sp.Expr, sp.Expr] = {}
    for power, c in terms:
        found[power] = found.get(power, 0) + c
    return found
