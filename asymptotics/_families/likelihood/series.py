"""Joint cumulants of smooth functions of a fit's unknowns, by the second engine.

A function that holds n is first written g₀ + g₁/n + g₂/n² + ... A cumulant is linear in each of its functions, so the
gⱼ are expanded apart, each to an order lower by j, and the results added.
"""

import contextlib
import functools
import itertools
import math

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.graph import Value
from asymptotics._algebra.shortest import shortest
from asymptotics._algebra.stirling import by_stirling
from asymptotics._algebra.symbols import n
from asymptotics._algebra.tidy import tidy
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.expectations.differences import name_differences
from asymptotics._families.likelihood.expectations.known import means
from asymptotics._families.likelihood.expectations.logs import with_powers
from asymptotics._families.likelihood.expectations.trials import described
from asymptotics._families.likelihood.regularity import require_informative
from asymptotics._families.likelihood.rows import extreme_rows
from asymptotics._families.likelihood.sample import Sample
from asymptotics._problem.problem import Coefficients, Functions
from numeric.errors import InputError, NoExpansionError

_SHORT = 100
_STEP = sp.Symbol("_h'", positive=True)
_NAMES = {1: "mean", 2: "variance"}


def _not_smooth(function: sp.Expr) -> NoExpansionError:
    return NoExpansionError(f"{function} is not smooth at the true values, so there is no power series in 1/n.")


@functools.lru_cache(maxsize=128)
def in_powers(function: sp.Expr, order: int) -> Coefficients:
    """The coefficients of the function's Taylor series in 1/n."""
    found = [sp.S.Zero] * (order + 1)
    for term in sp.Add.make_args(function):
        constant, varying = term.as_independent(n, as_Add=False)
        base, exponent = varying.as_base_exp()
        if varying == 1 or (base == n and exponent.is_Integer and exponent < 0):
            if (k := 0 if varying == 1 else int(-exponent)) <= order:
                found[k] += constant
            continue
        break
    else:
        return tuple(found)
    field = Field()
    slope = field.reduced(field(by_stirling(function.xreplace({n: 1 / _STEP}), _STEP)))
    for k in range(order + 1):
        try:
            found[k] = with_powers(tidy(slope.subs({_STEP: 0}) / math.factorial(k)))
        except ZeroDivisionError:
            raise NoExpansionError(
                f"{function} has no power series in 1/n; use n in ratios such as n/(n - 1)."
            ) from None
        slope = field.reduced(slope.diff(_STEP))
    return tuple(found)


def at_truth(fit: Fit, function: sp.Expr) -> sp.Expr:
    value = function.xreplace(fit.truth)
    if value.has(sp.zoo, sp.nan):
        raise _not_smooth(function)
    return value


def _depth(powers: tuple[Coefficients, ...]) -> int:
    """Which term of a cumulant is asked for: 1 for the leading one."""
    return len(powers[0]) - max(len(powers) - 2, 0)


def _value(sample: Sample, powers: tuple[Coefficients, ...]) -> Value:
    """The part of the coefficient of n^-k that the first k terms of each function give."""
    order, parts = len(powers[0]), list(dict.fromkeys(term for terms in powers for term in terms))
    try:
        engine = sample.engine(parts)
        total = sample.graph.sum(
            engine.coefficient(
                [parts.index(terms[j]) for terms, j in zip(powers, taken, strict=True)], order - sum(taken)
            )
            for taken in itertools.product(range(order), repeat=len(powers))
            if sum(taken) < order
        )
    except ZeroDivisionError:
        raise _not_smooth(parts[0]) from None
    sample.require_finite([total], f"the n^-{order} term of the {_NAMES.get(len(powers), 'cumulant')}")
    return total


@functools.lru_cache(maxsize=256)
def coefficient(fit: Fit, powers: tuple[Coefficients, ...]) -> sp.Expr:
    """What the first k terms in 1/n of each function add to their joint cumulant's n^-k term, as a formula."""
    if len(powers[0]) < max(len(powers) - 1, 1):
        return sp.S.Zero
    sample = Sample(fit, order=_depth(powers))
    value = _value(sample, powers)
    sample.means.cross_check()
    name_differences(value)
    return with_powers(shortest(sample.field, value, short=_SHORT))


@functools.lru_cache(maxsize=256)
def require_point(fit: Fit, functions: Functions, at: tuple[tuple[sp.Symbol, sp.Rational], ...], order: int) -> None:
    """Refuse a point at which there is no density, no information, or no moment that is used through ``order``."""
    point = dict(at)
    for row in extreme_rows(fit.density, point) if fit.density.covariates.symbols else [{}]:
        _require_row(fit, functions, point | row, order)


def _require_row(fit: Fit, functions: Functions, point: dict[sp.Symbol, sp.Rational], order: int) -> None:
    tails = means(fit.density).tails(point)
    if not tails.is_real or tails.diverges([]) or not means(fit.density).is_whole(point):
        raise InputError(f"The formula is no density at {described(point)}; choose other values.")
    sample = Sample(fit, [tails], order=order)
    for _, features in sample.jets(0) + sample.jets(1):
        if sample.means.diverges(features, tails):
            raise sample.divergence(features, "the fit")
    if not fit.density.covariates.symbols:
        require_informative(sample, point)
    # No moment has more than order + 1 factors, so it is enough that each feature has that power.
    highest = min(2 * order, 4)
    if any(sample.means.diverges(own * (order + 1), tails) for k in range(highest + 1) for _, own in sample.jets(k)):
        for k, joint in itertools.product(range(1, order + 1), {functions[:1], functions[:1] * 2, functions}):
            if k < 3 or len(joint) > 2:
                powers, derived = tuple(in_powers(function, k)[:k] for function in joint), None
                with contextlib.suppress(NoExpansionError):  # A coefficient that is refused everywhere is not in use.
                    derived = _value(Sample(fit, order=_depth(powers)), powers)
                if derived is not None:
                    _value(sample, powers)
