"""A smooth function of fitted parameters, expanded by the two-point engine.

A function that holds n is first written g₀ + g₁/n + g₂/n². Each gⱼ is expanded to order 2 - j, and the results added.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.graph import Value
from asymptotics._algebra.named import Integral, Named
from asymptotics._algebra.shortest import shortest
from asymptotics._algebra.symbols import n
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.two_point import MAX_ORDER
from asymptotics._models.likelihood.density import Fit
from asymptotics._models.likelihood.escapes import formality_of
from asymptotics._models.likelihood.expectations.logs import with_powers
from asymptotics._models.likelihood.expectations.means import means
from asymptotics._models.likelihood.expectations.trials import described
from asymptotics._models.likelihood.regularity import has_closed_slopes, require_informative
from asymptotics._models.likelihood.sample import TRUE_VALUE, Sample
from asymptotics._models.statistic import Statistic
from numeric.errors import InputError, NoExpansionError, UnsupportedError
from numeric.precision import in_turn

Series = tuple[sp.Expr, ...]
_SHORT = 100
_MOST_WITH_INTEGRALS = 3
_STEP = sp.Symbol("_h'", positive=True)


@dataclass(frozen=True)
class FittedFunction(Statistic):
    """``function`` is in the fit's unknowns, the known parameters and n."""

    fit: Fit
    function: sp.Expr
    label: str

    @property
    def name(self) -> str:
        return self.label

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.fit.density.parameters

    @property
    def max_order(self) -> int:
        """Two, but one for four unknowns whose information has no closed form: that takes too many integrals."""
        if len(self.fit.unknowns) <= _MOST_WITH_INTEGRALS:
            return MAX_ORDER
        return MAX_ORDER if has_closed_slopes(Sample(self.fit)) else 1

    @in_turn()
    def __repr__(self) -> str:
        stated = "".join(f"\n  {key}: {value}" for key, value in self.describe().items())
        formula = "" if self.function.has(Named) or str(self.function) == self.label else f" = {self.function}"
        return f"{self.label}{formula}, at the fitted values{stated}"

    def describe(self) -> dict[str, str]:
        return self.fit.describe() | formality_of(self.fit, self.function)

    def formula(self) -> sp.Expr:
        return self.function

    def mean(self, order: int) -> Series:
        series = _in_powers(self.function, order)
        # The last term is added as it stands, so that a bias which was subtracted cancels to exactly zero.
        pairs = [(_coefficient(self.fit, series[:k], "mean"), self._at_truth(series[k])) for k in range(order + 1)]
        return tuple(_added(self.fit, *pair) for pair in pairs)

    def squared_error(self, order: int, *, centred: bool) -> Series:
        series = _in_powers(self.function, order)
        return tuple(_coefficient(self.fit, series[:k], "variance" if centred else "mse") for k in range(order + 1))

    def _at_truth(self, function: sp.Expr) -> sp.Expr:
        value = function.xreplace(self.fit.truth)
        if value.has(sp.zoo, sp.nan):
            raise _not_smooth(function)
        return value

    def debiased(self, order: int) -> FittedFunction:
        if not 0 <= order <= self.max_order:
            raise InputError(f"order={order} is past the limit of {self.max_order} here; lower it.")
        result, label = self, f"debias({self.label}, order={order})"
        for k in range(1, order + 1):
            bias = _in_fitted_values(self.fit, result.mean(k)[k])
            result = FittedFunction(self.fit, result.function - bias / n**k, label)
        return result

    def require(self, point: Mapping[str, sp.Rational], order: int = MAX_ORDER) -> None:
        """Refuse values out of range, and those at which a moment that is used through ``order`` diverges."""
        density = self.fit.density
        at = {symbol: point[symbol.name] for symbol in density.parameters if symbol.name in point}
        for symbol, (lower, upper) in zip(density.parameters, density.ranges, strict=True):
            if symbol in at and not lower < at[symbol] < upper:
                raise InputError(f"{symbol} must lie strictly between {lower} and {upper}, not at {at[symbol]}.")
        ends = [end.xreplace(at) for end in (density.lower, density.upper)]
        if density.discrete and any(end.is_Rational and not end.is_Integer for end in ends):
            raise InputError(f"The support must end at whole numbers, and does not at {described(at)}.")
        if (ends[1] - ends[0]).is_extended_nonpositive:
            raise InputError(f"The support is empty at {described(at)}; choose other values.")
        if len(at) == len(density.parameters):
            _require_point(self, tuple(at.items()), min(order, self.max_order))


@functools.lru_cache(maxsize=256)
def _require_point(statistic: FittedFunction, at: tuple[tuple[sp.Symbol, sp.Rational], ...], order: int) -> None:
    fit, point = statistic.fit, dict(at)
    tails = means(fit.density).tails(point)
    if not tails.is_real or tails.diverges([]):
        raise InputError(f"The formula is no density at {described(point)}; choose other values.")
    sample = Sample(fit, [tails])
    for _, features in sample.jets(0) + sample.jets(1):
        if sample.means.diverges(features, tails):
            raise sample.divergence(features, "the fit")
    require_informative(sample, point)
    # No moment has more than order + 1 factors, so it is enough that each feature has that power.
    if any(sample.means.diverges(own * (order + 1), tails) for k in range(2 * order + 1) for _, own in sample.jets(k)):
        series, anywhere = _in_powers(statistic.function, order), Sample(fit)
        for k in range(1, order + 1):
            for kind in ("mean", "mse"):
                try:
                    _value(anywhere, series[:k], kind)
                except NoExpansionError:  # That coefficient is refused everywhere, so it is not being evaluated.
                    continue
                _value(sample, series[:k], kind)


def _not_smooth(function: sp.Expr) -> NoExpansionError:
    return NoExpansionError(f"{function} is not smooth at the true values, so there is no power series in 1/n.")


@functools.lru_cache(maxsize=128)
def _in_powers(function: sp.Expr, order: int) -> Series:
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
    slope = field(function.xreplace({n: 1 / _STEP}))
    for k in range(order + 1):
        try:
            found[k] = with_powers(tidy(slope.subs({_STEP: 0}) / math.factorial(k)))
        except ZeroDivisionError:
            raise NoExpansionError(
                f"{function} has no power series in 1/n; use n in ratios such as n/(n - 1)."
            ) from None
        slope = field.reduced(slope.diff(_STEP))
    return tuple(found)


def _value(sample: Sample, series: Series, kind: str) -> Value:
    """The coefficient of n^-k that the first k terms of the series give."""
    k, first = len(series), series[0]
    true_value = first.xreplace(sample.fit.truth)

    def term(statistic: sp.Expr, order: int) -> Value:
        return sample.engine(statistic, true_value).mean(order)[order] if statistic != 0 else sample.graph.constant(0)

    try:
        if kind == "mean":
            total = sample.graph.sum(term(part, k - j) for j, part in enumerate(series))
        else:
            error = first - TRUE_VALUE
            total = term(error**2, k)
            if k == 2:
                total += term(2 * error * series[1], 1) + term(series[1] ** 2, 0)
            if k == 2 and kind == "variance":
                bias = term(first, 1) + term(series[1], 0)
                total += bias * bias * -1
    except ZeroDivisionError:
        raise _not_smooth(first) from None
    sample.require_finite([total], f"the n^-{k} term of the {'mean' if kind == 'mean' else 'squared error'}")
    return total


@functools.lru_cache(maxsize=256)
def _coefficient(fit: Fit, series: Series, kind: str) -> sp.Expr:
    if not series:
        return sp.S.Zero
    sample = Sample(fit)
    value = _value(sample, series, kind)
    sample.means.cross_check()
    return with_powers(shortest(sample.field, value, short=_SHORT))


def _added(fit: Fit, derived: sp.Expr, own: sp.Expr) -> sp.Expr:
    total = derived + own
    if 0 in (derived, own, total) or any(not isinstance(call.definition, Integral) for call in total.atoms(Named)):
        return total
    return with_powers(tidy(means(fit.density).field(total)))


def _in_fitted_values(fit: Fit, function: sp.Expr) -> sp.Expr:
    """A function of the parameters as one of the unknowns. Each limit is solved for one linear parameter."""
    field = Field()
    missing = [symbol for symbol in fit.density.estimated if symbol not in fit.unknowns]
    gaps = [field(limit - unknown) for unknown, limit in fit.truth.items() if unknown != limit]
    while gaps:
        gap = gaps.pop().numerator
        for symbol in missing:
            if gap.atoms_with(symbol) == [symbol] and max(parts := gap.powers(symbol)) == 1:
                solution = {symbol: (-parts.get(0, field(0)) / parts[1]).expr}
                function, gaps = function.xreplace(solution), [other.subs(solution) for other in gaps]
                function = function if function.has(Named) else with_powers(tidy(field(function)))
                break
    if left := [symbol.name for symbol in missing if function.has(symbol)]:
        raise UnsupportedError(
            f"The bias depends on {' and '.join(left)}, which cannot be found from the fitted values; "
            "write the equations in the density's own parameters."
        )
    return function
