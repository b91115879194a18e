"""What a linear rule's score tends to.

The training population is a sum of spherical normal components on one line. By symmetry the slope tends to that line,
so the limit is an intercept and a scale along it.
"""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.named import Measure, Named, abbreviation
from asymptotics._algebra.root import roots
from asymptotics._algebra.special import logit, phi
from asymptotics._algebra.symbols import w
from asymptotics._families.classification.components import Component, class_moments

_INTERCEPT, _SCALE = sp.Symbol("alpha", real=True), sp.Symbol("beta", positive=True)
_Z = sp.Symbol("z", real=True)
_STANDARD = Measure(variable=_Z, density=phi(_Z), normal=(sp.S.Zero, sp.S.One))
_PROBES = (sp.Rational(1, 3), sp.Rational(7, 5), sp.Integer(3))


class Limit(NamedTuple):
    """The score ``intercept + scale*x``, where x is measured along the line from the midpoint of the class means."""

    intercept: sp.Expr
    scale: sp.Expr

    @property
    def named(self) -> "Limit":
        """The same limit, with an abbreviation for each part that is more than a product."""
        intercept, scale = (
            abbreviation(symbol.name, part, positive=symbol is _SCALE) if _is_long(part) else part
            for symbol, part in zip((_INTERCEPT, _SCALE), self, strict=True)
        )
        return Limit(intercept, scale)


def _is_long(part: sp.Expr) -> bool:
    return not isinstance(part, Named | logit) and part.has(sp.Add)


def _log_odds(parts: Sequence[Component]) -> sp.Expr:
    return logit(sp.expand(sum(c.weight for c in parts if c.sign == 1)))


def of_discriminant(parts: Sequence[Component]) -> Limit:
    """The linear discriminant's limit: the log-odds of normal classes with the labels' means and pooled variance."""
    first, second, pooled = class_moments(parts)
    scale = sp.factor((first - second) / pooled)
    return Limit(_log_odds(parts) - sp.factor(scale * (first + second) / 2), scale)


def of_nearest_mean(parts: Sequence[Component]) -> Limit:
    """The nearest-mean rule's limit, which is the discriminant's with the variance taken to be one."""
    first, second, _ = class_moments(parts)
    return Limit(_log_odds(parts) - sp.factor((first**2 - second**2) / 2), sp.factor(first - second))


def of_loss(loss: sp.Expr, parts: Sequence[Component], *, is_standard: bool) -> Limit:
    """The limit of the rule that minimises a loss: explicit where the loss allows, and otherwise a named root.

    ``is_standard`` says that the classes are normal with one covariance and true labels.
    """
    if is_standard and (unit := log_odds_unit(loss)) is not None:
        return Limit(*(part / unit for part in of_discriminant(parts)))
    if loss.is_polynomial(w) and sp.degree(loss, w) == 2:
        return _least_squares(loss, parts)
    return least_risk(loss, parts)


@functools.lru_cache(maxsize=64)
def log_odds_unit(loss: sp.Expr) -> sp.Expr | None:
    """The k for which the score tends to the true log-odds over k, if there is one.

    The best score at a point makes loss'(-w)/loss'(w) equal to the odds there. So this holds if that ratio is exp(kw),
    which is tried to 25 digits at a few margins.
    """
    rate = -loss.diff(w, 2) / loss.diff(w)
    unit = 2 * rate.subs(w, 0)
    gaps = ((rate.subs(w, x).evalf(40) + rate.subs(w, -x).evalf(40) - unit.evalf(40)) for x in _PROBES)
    return unit if unit.is_positive and all(gap.is_real and abs(gap) < 1e-25 for gap in gaps) else None


def least_risk(loss: sp.Expr, parts: Sequence[Component]) -> Limit:
    """The intercept and the scale that minimise the population's mean loss, as named roots.

    Where the labels mirror one another the intercept is zero, and one label's parts serve.
    """
    parts, restored = _apart(parts)
    if own := _mirrored(parts):
        risk, curvature = (_risk(function, own, sp.S.Zero) for function in (loss, loss.diff(w, 2)))
        found = [sp.S.Zero, *roots(risk, (_SCALE,), _STANDARD, curvature)]
    else:
        found = roots(_risk(loss, parts, _INTERCEPT), (_INTERCEPT, _SCALE), _STANDARD)
    return Limit(*(x.xreplace(restored) for x in found))


def of_residual(residuals: Mapping[int, sp.Expr], parts: Sequence[Component]) -> Limit:
    """The root of the rule's equations, given the residual for each sign of the label, which falls as w rises."""
    parts, restored = _apart(parts)
    gap = residuals[1] + residuals[-1].xreplace({w: -w})
    own = _mirrored(parts) if all(abs(gap.subs(w, x).evalf(40)) < 1e-25 for x in (*_PROBES, -_PROBES[1])) else []
    intercept, first, second = sp.S.Zero if own else _INTERCEPT, sp.S.Zero, sp.S.Zero
    for c in own or parts:
        x = c.mean + c.sd * _Z
        term = -c.weight * residuals[c.sign].xreplace({w: _INTERCEPT + _SCALE * x})
        first, second = first + term, second + term.xreplace({_INTERCEPT: intercept}) * x
    if own:
        found = [
            intercept,
            *roots((second,), (_SCALE,), _STANDARD, first.diff(_INTERCEPT).xreplace({_INTERCEPT: intercept})),
        ]
    else:
        found = roots((first, second), (_INTERCEPT, _SCALE), _STANDARD)
    return Limit(*(x.xreplace(restored) for x in found))


def _mirrored(parts: Sequence[Component]) -> list[Component]:
    """Where the labels mirror one another, the parts of one label with the weights of both."""
    if {part._replace(sign=-part.sign, mean=-part.mean) for part in parts} != set(parts):
        return []
    return [part._replace(weight=2 * part.weight) for part in parts if part.sign == 1]


def _apart(parts: Sequence[Component]) -> tuple[list[Component], dict[sp.Symbol, sp.Symbol]]:
    """The components with a prime on each symbol whose name the root uses, and the map that takes the primes off."""
    own, symbols = {x.name for x in (_INTERCEPT, _SCALE, _Z)}, sp.Tuple(*(sp.Tuple(*c) for c in parts)).free_symbols
    moved = {x: sp.Symbol(f"{x.name}'", **x.assumptions0) for x in symbols if x.name in own}
    parts = [Component(c.weight.xreplace(moved), c.sign, c.mean, c.sd.xreplace(moved)) for c in parts]
    return parts, {new: old for old, new in moved.items()}


def _risk(loss: sp.Expr, parts: Sequence[Component], intercept: sp.Expr) -> sp.Expr:
    """A function of a standard normal variable whose mean is the population's mean loss."""
    return sp.Add(
        *(c.weight * loss.xreplace({w: c.sign * intercept + _SCALE * (c.sign * (c.mean + c.sd * _Z))}) for c in parts)
    )


def _least_squares(loss: sp.Expr, parts: Sequence[Component]) -> Limit:
    """The score is the regression of the labels' signs on x, times the margin at which the loss is least."""
    field, best = Field(), -loss.diff(w).subs(w, 0) / loss.diff(w, 2).expand()
    sign, x, product, square = (
        field.sum(c.weight * value for c, value in zip(parts, values, strict=True))
        for values in zip(*((c.sign, c.mean, c.sign * c.mean, c.mean**2 + c.sd**2) for c in parts), strict=True)
    )
    slope = (product - sign * x) / (square - x**2)
    return Limit(((sign - slope * x) * best).expr, (slope * best).expr)
