"""Gamma functions of large numbers, kept as calls.

SymPy writes polygamma(1, 3000) as π²/6 less a fraction of thousands of digits. It leaves the call alone if the number
is `Held`.
"""

from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy.printing.precedence import PRECEDENCE

from asymptotics._algebra.named import Named

_LARGEST_WRITTEN_OUT = {sp.gamma: 200, sp.loggamma: 200, sp.polygamma: 20}


class Held(sp.AtomicExpr):
    """A positive rational number that prints and evaluates as itself, and takes no part in exact arithmetic."""

    __slots__ = ("value",)
    is_commutative = is_number = is_positive = True
    precedence = PRECEDENCE["Add"]  # In a product it gets brackets, so that its digits never join a neighbour's.
    value: sp.Rational

    def __new__(cls, value: sp.Rational) -> "Held":
        held: Held = super().__new__(cls)
        held.value = value
        return held

    def __getnewargs__(self) -> tuple[sp.Rational]:
        return (self.value,)

    _hashable_content = __getnewargs__

    def _eval_evalf(self, prec: int) -> sp.Expr:
        return self.value._eval_evalf(prec)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.value))

    _latex = _sympyrepr = _numpycode = _mpmathcode = _pythoncode = _lambdacode = _sympystr


def _held(x: sp.Expr, largest: int) -> sp.Expr:
    return Held(x) if x.is_Rational and x > largest else x


def applied(function: Any, *args: sp.Expr) -> sp.Expr:
    """``function(*args)``, with the argument of a gamma function held if it is large."""
    if largest := _LARGEST_WRITTEN_OUT.get(function):
        return function(*args[:-1], _held(sp.S(args[-1]), largest))
    return function(*args)


def substituted(x: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Return ``x.xreplace(values)``, but with large arguments of gamma functions and of named quantities `Held`."""
    if not any(value.is_number for value in values.values()):
        return x.xreplace(values)
    calls = {}
    for call in x.atoms(Named, *_LARGEST_WRITTEN_OUT):
        args = [substituted(arg, values) for arg in call.args]
        if isinstance(call, Named):
            args = [_held(arg, _LARGEST_WRITTEN_OUT[sp.gamma]) for arg in args]
        calls[call] = applied(call.func, *args)
    return x.xreplace({**calls, **values})
