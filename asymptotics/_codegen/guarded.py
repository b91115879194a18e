"""A formula as a Python function that is right however its terms cancel: what `Expansion.lambdify` returns."""

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import flint
import mpmath
import numpy as np
import sympy as sp

from asymptotics._algebra.named import Definition, Evaluator, Named
from asymptotics._codegen import compiled, pointwise, wide, wide_functions
from asymptotics._codegen.careful import careful
from asymptotics._codegen.rounding import TOLERANCE, programs
from numeric.errors import ConvergenceError, InputError
from numeric.precision import at_users_precision, in_turn

_BLOCK = 16000
"""How many points are computed at once. A step's result then stays in the processor's cache for the next."""
_LONG_TABLE = 500


def _table(codes: Sequence[int], leaves: Sequence[Any]) -> Any:
    """Do what `wide.wide_table` does.

    A long table is done in FLINT's balls, which are alike and several times faster.
    """
    if len(codes) < _LONG_TABLE:
        return wide.wide_table(codes, leaves)
    with in_turn(), flint.ctx.workprec(256):
        balls = [flint.arb((x.digits, x.exponent), (x.error, x.exponent)) for x in map(wide.wide, leaves)]
        ball = wide.wide_table(codes, balls, flint.arb)
    if not ball.is_finite():
        return wide.wide_nan()
    (digits, exponent), (error, scale) = (map(int, part.man_exp()) for part in (ball.mid(), ball.rad()))
    return wide.Wide(digits, exponent, 0) + wide.Wide(0, scale, error)


class _Formula:
    """Three ways to compute one expression, each slower and surer than the last."""

    def __init__(self, arguments: tuple[sp.Symbol, ...], expression: sp.Expr) -> None:
        self._expression = expression
        self._lowest = [0.0 if symbol.is_positive else -math.inf for symbol in arguments]
        self._program, program = programs(arguments, expression)
        self._errors = program.errors
        integrals = (*self._errors, *self._errors.values())
        self._columns = (*arguments, *integrals)
        program = replace(program, outputs=program.outputs + integrals)
        self.rough = compiled.in_numpy(compiled.as_code(program, "numpy", quick=True))
        """From the arguments: the value in doubles, a bound on its error, the integrals, and their errors."""

    @functools.cached_property
    @in_turn()
    def _careful(self) -> tuple[Callable[..., float], list[int]]:
        source, inputs = careful(self._program, self._errors, "")
        exec(source, namespace := vars(wide) | vars(wide_functions) | {"wide_table": _table})
        return namespace["careful"], [self._columns.index(symbol) for symbol in inputs]

    def widely(self, *row: float) -> float:
        function, places = self._careful
        return function(*(row[place] for place in places))

    def again(self, rough: float, *row: float) -> float:
        """The value at a doubtful point. The ``row`` has the arguments, the integrals, and their errors."""
        point = row[: len(self._lowest)]
        if not all(math.isfinite(x) and x >= low for x, low in zip(point, self._lowest, strict=True)):
            return rough
        with contextlib.suppress(ArithmeticError, ValueError):
            if value := self.widely(*row):  # A zero may stand for a number that was lost.
                return value
        with contextlib.suppress(InputError, ConvergenceError):
            exact = dict(zip(self._program.arguments, (sp.Rational(repr(x)) for x in point), strict=True))
            return pointwise.values([self._expression], exact, digits=9)[0]
        return math.nan


_formula = functools.lru_cache(maxsize=256)(in_turn()(_Formula))


def in_doubles(arguments: Sequence[sp.Symbol], expression: sp.Expr) -> Callable[..., Any]:
    """Compile an expression to a function of arrays that is right to six digits.

    A point at which doubles may not give six is computed in wide numbers and, failing that, in mpmath. The value is NaN
    where mpmath finds none. It is left as doubles gave it where an argument is not finite, or is negative and declared
    positive.
    """
    formula = _formula(tuple(arguments), expression)

    def block(arrays: Sequence[Any]) -> Any:
        value, error, *integrals = formula.rough(*arrays)
        excess = error - TOLERANCE * np.abs(value)  # NaN if the value is not finite
        if np.max(excess, initial=0) <= 0:
            return value
        return wide.redo(formula.again, value, ~(excess <= 0), [value, *arrays, *integrals])

    def function(*values: Any) -> Any:
        arrays = compiled.as_arrays(values)
        with np.errstate(all="ignore"):
            if not any(array.ndim for array in arrays):
                point = [array[()] for array in arrays]
                value, error, *integrals = formula.rough(*point)
                if not error <= TOLERANCE * abs(value) < math.inf:
                    value = formula.again(*map(float, (value, *point, *integrals)))
                return np.float64(value)
            result = np.empty(np.broadcast_shapes(*(array.shape for array in arrays)))
            if result.size <= _BLOCK or any(1 < array.size < result.size for array in arrays):
                # On a grid, what depends on one axis alone is computed once.
                result[...] = block(arrays)
                return result
            flat = [array.reshape(-1) for array in arrays]
            for start in range(0, result.size, _BLOCK):
                part = slice(start, start + _BLOCK)
                result.reshape(-1)[part] = block([x[part] if x.size > 1 else x[0] for x in flat])
            return result

    return function


def cancels(arguments: Sequence[sp.Symbol], expression: sp.Expr, point: Sequence[float]) -> bool:
    """Whether doubles may leave fewer than six digits at this point."""
    with np.errstate(all="ignore"):
        value, error, *_ = _formula(tuple(arguments), expression).rough(*map(np.float64, point))
    return not error <= TOLERANCE * abs(value)


def sure_signs(arguments: Sequence[sp.Symbol], expression: sp.Expr, points: Sequence[Sequence[float]]) -> set[int]:
    """Return the signs that the expression takes at those points where doubles leave no doubt of it."""
    with np.errstate(all="ignore"):
        value, error, *_ = _formula(tuple(arguments), expression).rough(*np.array(points, dtype=float).T)
        return set(np.sign(np.extract(error < np.abs(value), value)).astype(int).tolist())


def in_wide(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """A function of arrays that takes every point in wide numbers. It is slow, but smooth enough to interpolate."""

    def function(*values: Any) -> list[Any]:
        formulas = [_formula(tuple(arguments), expression) for expression in expressions]
        arrays = compiled.as_arrays(values)
        with np.errstate(all="ignore"):
            found = [(formula.widely, *formula.rough(*arrays)) for formula in formulas]
            return [wide.redo(again, value, True, [*arrays, *integrals]) for again, value, _, *integrals in found]

    return function


def in_mpmath(arguments: Sequence[sp.Symbol], expression: sp.Expr) -> Callable[..., Any]:
    """A function of arrays, to mpmath's working precision. It works with as many more digits as cancellation takes."""

    def at_point(*point: Any) -> Any:
        return at_users_precision(lambda: pointwise.to_working_precision(arguments, expression, point))

    function: Callable[..., Any] = np.frompyfunc(at_point, len(arguments), 1)
    return function


@functools.lru_cache(maxsize=256)
def _definition(definition: Definition, precise: bool) -> Callable[..., Any]:
    return (in_mpmath if precise else in_doubles)(definition.parameters, definition(*definition.parameters))


def call_definition(definition: Definition, args: Sequence[Any]) -> Any:
    """A named quantity at numbers or arrays: in mpmath if any argument is an mpf."""
    return _definition(definition, any(isinstance(arg, mpmath.mpf) for arg in args))(*args)


Named.evaluator = Evaluator(call_definition, pointwise.evalf)
