"""What a linear rule's score tends to, for a rule that minimises the mean of a loss in the margin.

The training population is a sum of spherical normal components on one line. By symmetry the slope tends to that line,
so the limit is an intercept and a scale along it.
"""

import functools
from typing import NamedTuple

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.named import Measure
from asymptotics._algebra.root import roots
from asymptotics._algebra.special import logit, phi
from asymptotics._algebra.symbols import delta, w

_INTERCEPT, _SCALE = sp.Symbol("alpha", real=True), sp.Symbol("beta", positive=True)
_Z = sp.Symbol("z", real=True)
_SHARE = sp.Symbol("share", positive=True)
_STANDARD = Measure(variable=_Z, density=phi(_Z), normal=(sp.S.Zero, sp.S.One))
_PROBES = (sp.Rational(1, 3), sp.Rational(7, 5), sp.Integer(3))


class Component(NamedTuple):
    """A ``weight`` of the training points, whose label has this ``sign``, with their law along the line."""

    weight: sp.Expr
    sign: int
    mean: sp.Expr
    sd: sp.Expr = sp.S.One


class Limit(NamedTuple):
    """The score ``intercept + scale*x``, where x is measured along the line from the midpoint of the class means."""

    intercept: sp.Expr
    scale: sp.Expr


def components(share: sp.Expr) -> list[Component]:
    """The training population, in which class 1 has this share."""
    return [Component(share, 1, delta / 2), Component(1 - share, -1, -delta / 2)]


def score_limit(loss: sp.Expr | None, share: sp.Expr) -> Limit:
    """Explicit where the loss allows, and otherwise a named root. A rule with no loss tends to the true log-odds."""
    if loss is None:
        return Limit(logit(share), delta)
    if (unit := log_odds_unit(loss)) is not None:
        return Limit(logit(share) / unit, delta / unit)
    if loss.is_polynomial(w) and sp.degree(loss, w) == 2:
        return _least_squares(loss, components(share))
    if share.is_number:
        return least_risk(loss, components(share))
    # A user's symbol is only an argument, since it may have the name of an unknown.
    return Limit(*(part.xreplace({_SHARE: share}) for part in least_risk(loss, components(_SHARE))))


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


def least_risk(loss: sp.Expr, parts: list[Component]) -> Limit:
    """The limit as a root. Where the labels mirror one another the intercept is zero, and one label's parts serve."""
    if {part._replace(sign=-part.sign, mean=-part.mean) for part in parts} == set(parts):
        own = [part._replace(weight=2 * part.weight) for part in parts if part.sign == 1]
        risk, curvature = (_risk(function, own, sp.S.Zero) for function in (loss, loss.diff(w, 2)))
        return Limit(sp.S.Zero, *roots(risk, (_SCALE,), _STANDARD, curvature))
    return Limit(*roots(_risk(loss, parts, _INTERCEPT), (_INTERCEPT, _SCALE), _STANDARD))


def _risk(loss: sp.Expr, parts: list[Component], intercept: sp.Expr) -> sp.Expr:
    """A function of a standard normal variable whose mean is the population's mean loss."""
    return sp.Add(
        *(c.weight * loss.xreplace({w: c.sign * intercept + _SCALE * (c.sign * (c.mean + c.sd * _Z))}) for c in parts)
    )


def _least_squares(loss: sp.Expr, parts: list[Component]) -> Limit:
    """The score is the regression of the labels' signs on x, times the margin at which the loss is least."""
    field, best = Field(), -loss.diff(w).subs(w, 0) / loss.diff(w, 2).expand()
    sign, x, product, square = (
        field.sum(c.weight * value for c, value in zip(parts, values, strict=True))
        for values in zip(*((c.sign, c.mean, c.sign * c.mean, c.mean**2 + c.sd**2) for c in parts), strict=True)
    )
    slope = (product - sign * x) / (square - x**2)
    return Limit(((sign - slope * x) * best).expr, (slope * best).expr)
