"""Closed forms with removable poles, such as (ψ(b) - ψ(2))/(b - 2).

A function that is integrated term by term may have terms that diverge where it does not. Where all converge, their sum
is the moment. Both are analytic in the parameters, so the sum is the moment wherever that is finite, and any pole that
the sum seems to have there is removable.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.held import substituted
from asymptotics._algebra.named import Definition, definitions
from asymptotics._algebra.tidy import tidy
from asymptotics._algebra.untidy import Untidy
from asymptotics._families.likelihood.expectations.differences import changed, differences
from asymptotics._families.likelihood.expectations.logs import LogField, with_powers

_SHORT = 40
_SHORT_TOGETHER = 80


@dataclass(frozen=True, kw_only=True, eq=False)
class Continued(Definition):
    """A formula that stands for its limit where one of ``removable`` is zero."""

    removable: tuple[sp.Expr, ...]

    @property
    def poles(self) -> tuple[sp.Expr, ...]:
        return self.removable

    def simplified(self, *args: sp.Expr) -> sp.Expr | None:
        values = dict(zip(self.parameters, args, strict=True))
        met = [pole for pole in self.removable if pole.xreplace(values) == 0]
        if not met and not all(arg.is_Integer for arg in args):
            return None
        field = LogField({})
        value = field(self.body.xreplace({call: call.spelled_out() for call in self.uses}))
        try:
            for pole in met:
                value = _limit(value, field(pole))
        except ZeroDivisionError:
            return sp.zoo
        return substituted(with_powers(tidy(value)), values)


def is_regular(field: LogField, value: Ratio) -> bool:
    """Whether the gamma and polygamma functions have positive arguments, so that every pole is in the denominator."""
    return all(field.sign(field(f.args[-1])) > 0 for f in value.atoms if isinstance(f, sp.gamma | sp.polygamma))


def are_short(values: Sequence[Ratio]) -> bool:
    """Whether closed forms have few terms in few special functions, and none stands for a formula with poles."""
    special = {atom for value in values for atom in value.atoms if not atom.is_Symbol}
    named = any(isinstance(found, Continued) for found in definitions(special))
    return not named and len(special) * sum(map(len, values)) <= _SHORT_TOGETHER


def continued(field: LogField, value: Ratio) -> Ratio | None:
    """``value``, as a multiple of a named quantity if it has removable poles. The name keeps them from spreading.

    None if a gamma or polygamma function may cancel a pole that cannot be solved for, such as that of 1/(exp(b) - 2).
    """
    doubtful = [pole for pole, _ in value.denominator.factors()[1] if not field.sign(pole)]
    shapes = [f.args[-1] for f in value.atoms if isinstance(f, sp.gamma | sp.polygamma)]
    for pole, shape in itertools.product(doubtful, shapes):
        # The shape b² has a pole at b = 1 too. Emitted code cannot take that limit beside the others' integrals.
        if pole.expr.has(*shape.free_symbols) and not (_root(pole) and _root(field(shape - 2).numerator)):
            return None
    poles = [pole for pole in doubtful if (root := _root(pole)) and _vanishes(value.numerator, root)]
    if not poles:
        return value
    value = changed(value, differences(value))
    constant, factors = value.factors()
    outside = product(field, [constant, *(base**k for base, k in factors if base.expr.is_Symbol and base not in poles)])
    value /= outside
    body = with_powers((Untidy(field) if len(value) > _SHORT else tidy)(value.numerator) / tidy(value.denominator))
    parameters = tuple(sorted(body.free_symbols, key=str))
    removable = tuple(sp.ordered(pole.expr for pole in poles))
    return outside * field(Continued(stem="K", parameters=parameters, body=body, removable=removable)(*parameters))


def _root(pole: Ratio) -> dict[sp.Symbol, Ratio]:
    """A value for one symbol that makes ``pole`` zero, if it is linear in any."""
    for symbol in pole.atoms:
        if symbol.is_Symbol and pole.atoms_with(symbol) == [symbol] and max(pole.powers(symbol)) == 1:
            return {symbol: -pole / pole.diff(symbol) + symbol}
    return {}


def _vanishes(x: Ratio, root: dict[sp.Symbol, Ratio]) -> bool:
    try:
        return not x.subs(root)
    except ZeroDivisionError:
        return False


def _limit(value: Ratio, pole: Ratio) -> Ratio:
    """The value where ``pole`` is zero, by l'Hôpital's rule. Raises ZeroDivisionError unless it is found finite."""
    (symbol,) = root = _root(pole)
    above, below = value.numerator, value.denominator
    while _vanishes(above, root) and _vanishes(below, root):
        above, below = above.diff(symbol), below.diff(symbol)
    return above.subs(root) / below.subs(root)
