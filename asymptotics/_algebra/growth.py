"""Whether a formula in random arguments is known to have moments, once n is large enough.

Each part of the formula gets a `Level` for how large it can be, and one for how near zero. The test is sufficient and
not necessary: exp(w)/(1 + exp(w)) is bounded, but only 1/(1 + exp(-w)) is seen to be.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

import sympy as sp

from asymptotics._algebra.named import Integral, Named
from asymptotics._algebra.special import Phi, besseli, logit, phi, qnorm
from numeric.precision import in_turn


class Level(IntEnum):
    """How heavy the tail of a random variable is. The exponential of a LIGHT one is TAME, and of a TAME one WILD."""

    BOUNDED = 0
    LIGHT = 1
    """Its exponential has every moment, as for a normal mean."""
    TAME = 2
    """It has every moment."""
    WILD = 3
    """Its logarithm has every moment."""
    UNKNOWN = 4


@dataclass(frozen=True, order=True)
class Tail:
    """The level of a tail, with its cause in words for a message."""

    level: Level
    cause: str = ""


@dataclass(frozen=True)
class Growth:
    """The tails of |x| and of 1/|x|. ``sign`` is 1 if x is never negative, -1 if never positive, and otherwise 0."""

    above: Tail
    below: Tail
    sign: int = 0

    @classmethod
    def of(cls, name: object, above: Level, below: Level = Level.UNKNOWN, sign: int = 0) -> Growth:
        return cls(Tail(above, f"{name} may have heavy tails"), Tail(below, f"{name} can come near zero"), sign)


_BOUNDED = Tail(Level.BOUNDED)
_HELD = (Phi, phi, sp.sin, sp.cos, sp.tanh, sp.atan, sp.sign, sp.Heaviside)


def formality(formula: sp.Expr, arguments: Mapping[sp.Expr, Growth]) -> dict[str, str]:
    """Return a "series" convention that marks a series as formal, or {} if the formula has every moment."""
    tail = growth(formula, arguments).above
    cause = tail.cause.replace("**", "^")
    return {} if tail.level <= Level.TAME else {"series": f"formal ({cause}, so the moment need not exist)"}


@in_turn()
def growth(formula: sp.Expr, arguments: Mapping[sp.Expr, Growth]) -> Growth:
    """The growth of a formula, from that of its random ``arguments``. Symbols that none of them holds are constants."""
    random = sp.Tuple(*arguments).free_symbols

    @functools.cache
    def of(x: sp.Expr) -> Growth:
        if x in arguments:
            return arguments[x]
        if x.free_symbols.isdisjoint(random):
            return Growth(_BOUNDED, _BOUNDED, 1 if x.is_positive else -1 if x.is_negative else 0)
        if isinstance(x, Named) and not isinstance(x.definition, Integral) and not x.definition.poles:
            return of(x.spelled_out())
        if isinstance(x, logit | qnorm):  # The normal quantile is the smaller.
            return of(sp.log(x.args[0]) - sp.log(1 - x.args[0]))
        if x.is_Pow and not x.exp.free_symbols.isdisjoint(random):
            return _exponential(x, of(x.exp * sp.log(x.base)))
        return _applied(x, [of(arg) for arg in x.args])

    return of(formula)


def _applied(x: sp.Expr, parts: list[Growth]) -> Growth:
    """Return the growth of a sum, product, power or call, given the growth of each of its arguments."""
    first, unknown = parts[0], Growth.of(x, Level.UNKNOWN)
    above, signs = max(part.above for part in parts), {part.sign for part in parts}
    if x.is_Add:
        alike = signs in ({1}, {-1})
        return Growth(above, min(part.below for part in parts) if alike else unknown.below, first.sign * alike)
    if x.is_Mul:
        sign = functools.reduce(lambda a, b: a * b, (part.sign for part in parts))
        return Growth(_product([part.above for part in parts]), _product([part.below for part in parts]), sign)
    if x.is_Pow:
        return _power(x, first)
    if isinstance(x, sp.Abs):
        return replace(first, sign=1)
    if isinstance(x, sp.Min | sp.Max):
        return _extreme(parts, 1 if isinstance(x, sp.Max) else -1, unknown)
    if isinstance(x, sp.exp):
        return _exponential(x, first)
    if isinstance(x, sp.sinh | sp.cosh):
        size = _raised(x, first.above)
        return Growth(size, _BOUNDED, 1) if isinstance(x, sp.cosh) else Growth(size, first.below, first.sign)
    if isinstance(x, sp.asinh):
        return first
    if isinstance(x, besseli):  # Order 0 lies between 1 and cosh, and order 1 between x/2 and sinh.
        size, inner = _raised(x, above), parts[1]
        return Growth(size, inner.below, inner.sign) if x.args[0] else Growth(size, _BOUNDED, 1)
    if isinstance(x, sp.asin | sp.acos | sp.acosh | sp.atanh):
        tail = Tail(Level.UNKNOWN, f"{x.args[0]} is not known to stay inside the domain of {x.func}")
        return Growth(tail, tail)
    if isinstance(x, Phi | phi):
        return Growth(_BOUNDED, _raised(1 / x, _product([first.above] * 2)), 1)
    if isinstance(x, _HELD):
        return Growth(_BOUNDED, unknown.below, int(isinstance(x, sp.Heaviside)))
    if not isinstance(x, sp.log | sp.loggamma | sp.polygamma | sp.gamma):
        return unknown
    inner = parts[-1]
    if inner.sign != 1:
        return _undefined(x.args[-1])
    worst = max(inner.above, inner.below)
    if isinstance(x, sp.log):
        level = worst.level if worst.level in (Level.BOUNDED, Level.UNKNOWN) else max(worst.level - 1, Level.LIGHT)
        return Growth(replace(worst, level=Level(level)), unknown.below)
    size = _product([worst] * 2)
    if isinstance(x, sp.gamma):
        return Growth(max(_raised(x, _product([inner.above] * 2)), size), size, 1)
    order = int(x.args[0]) if isinstance(x, sp.polygamma) and x.args[0].is_Integer else 0
    return Growth(size, size, (-1) ** (order + 1)) if order else Growth(size, unknown.below)


def _undefined(inner: sp.Expr) -> Growth:
    tail = Tail(Level.UNKNOWN, f"{inner} can be zero or negative")
    return Growth(tail, tail)


def _product(tails: list[Tail]) -> Tail:
    """Return the tail of a product. Two LIGHT factors give a TAME one, and otherwise the worst factor decides."""
    *_, second, worst = sorted([_BOUNDED, *tails])
    return replace(worst, level=Level.TAME) if second.level == worst.level == Level.LIGHT else worst


def _power(x: sp.Expr, base: Growth) -> Growth:
    if not x.exp.is_integer and base.sign != 1:
        return _undefined(x.base)
    above, below = (
        _product([tail] * (1 if (abs(x.exp) - 1).is_nonpositive else 2)) for tail in (base.above, base.below)
    )
    sign = 1 if x.exp.is_even or base.sign == 1 else base.sign * bool(x.exp.is_odd)
    if x.exp.is_positive or x.exp.is_negative:
        return Growth(above, below, sign) if x.exp.is_positive else Growth(below, above, sign)
    return Growth(max(above, below), max(above, below), sign)


def _raised(x: sp.Expr, tail: Tail) -> Tail:
    """The tail of x, which is about the exponential of something with the given tail."""
    if tail.level in (Level.BOUNDED, Level.UNKNOWN):
        return tail
    return Tail(Level(tail.level + 1), f"{x} may have heavy tails")


def _exponential(x: sp.Expr, exponent: Growth) -> Growth:
    above, below = (_raised(part, exponent.above) for part in (x, 1 / x))
    return Growth(_BOUNDED if exponent.sign < 0 else above, _BOUNDED if exponent.sign > 0 else below, 1)


def _extreme(parts: list[Growth], side: int, unknown: Growth) -> Growth:
    """Return the growth of a maximum (``side`` 1) or minimum (-1). One part on that side of zero decides the sign."""
    if beyond := [part for part in parts if part.sign == side]:
        above = max(part.above for part in parts if part.sign != -side)
        return Growth(above, min(part.below for part in beyond), side)
    if all(part.sign == -side for part in parts):
        return Growth(min(part.above for part in parts), max(part.below for part in parts), -side)
    return Growth(max(part.above for part in parts if part.sign != -side), unknown.below)
