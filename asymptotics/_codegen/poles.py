"""The removable poles of a formula: the places where it reads 0/0, and stands for its limit."""

import functools
from collections.abc import Iterable, Mapping

import sympy as sp

from asymptotics._algebra.named import Integral, Named, abbreviation, calls, definitions
from asymptotics._codegen import compiled
from numeric.precision import mp

_NEAR, _DEGREE = 0.2, 4


@functools.lru_cache(maxsize=256)
def removable(expressions: tuple[sp.Expr, ...]) -> tuple[sp.Expr, ...]:
    """Return functions of the symbols that are zero at the removable poles. Each named quantity declares its own."""
    ordered = definitions(expressions)
    if not any(definition.poles for definition in ordered):
        return ()
    found: dict[str, set[sp.Expr]] = {}

    def through(used: Iterable[Named]) -> set[sp.Expr]:
        return {
            pole.xreplace(dict(zip(call.definition.parameters, call.args, strict=True)))
            for call in used
            for pole in found[call.definition.key]
        }

    for definition in ordered:
        found[definition.key] = {*definition.poles, *through(definition.uses)}
    return tuple(sp.ordered(pole for pole in through(calls(expressions)) if pole.free_symbols))


def locally(expression: sp.Expr, point: Mapping[sp.Symbol, sp.Rational]) -> sp.Expr:
    """Return an expression with the same low derivatives at the point, which doubles can compute though a pole is near.

    A named function of one symbol that has a removable pole there becomes its Taylor polynomial.
    """

    @functools.cache
    def local(call: Named) -> sp.Expr:
        poles = removable((call,))
        if isinstance(call.definition, Integral) or all(abs(pole.xreplace(point)) > _NEAR for pole in poles):
            return call
        if not call.definition.poles or len(call.free_symbols) > 1:
            return abbreviation(call.definition.stem, locally_all(call.spelled_out()))
        (x,) = call.free_symbols
        function = compiled.for_mpmath([x], [call])
        with mp.workdps(80):
            terms = mp.taylor(lambda at: function(at)[0], compiled.to_mpf(point[x]) + 1e-15, _DEGREE)
        return sp.Add(*(sp.Rational(float(c)) * (x - point[x]) ** k for k, c in enumerate(terms)))

    def locally_all(x: sp.Expr) -> sp.Expr:
        return x.xreplace({call: local(call) for call in calls([x])})

    return locally_all(expression) if removable((expression,)) else expression
