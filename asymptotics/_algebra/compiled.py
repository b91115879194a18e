"""Expressions as Python functions, and their values to a known number of digits."""

import functools
import math
import random
from collections.abc import Callable, Sequence
from typing import Any, Literal

import mpmath
import numpy as np
import sympy as sp

from asymptotics._algebra import precise, runtime
from asymptotics._algebra.named import Definition, Named
from asymptotics._algebra.program import lower
from asymptotics._algebra.python_source import PythonWriter
from numeric.errors import ConvergenceError, InputError
from numeric.precision import at_users_precision, in_turn, mp

Backend = Literal["numpy", "mpmath"]
_MAX_DIGITS = 2000
_MAX_INTEGRAL_DIGITS = 200


@functools.lru_cache(maxsize=256)
@in_turn()
def _code(arguments: tuple[sp.Symbol, ...], expressions: tuple[sp.Expr, ...], backend: Backend) -> Any:
    # No name of the user's reaches the source: arguments and temporaries are numbered.
    program = lower(arguments, expressions, share=backend == "numpy")
    names = {argument: f"a{place}" for place, argument in enumerate(arguments)}
    writer = PythonWriter(backend, names, program.aliases)
    lines = [*writer.steps(program.steps), f"return [{writer.listing(program.outputs)}]"]
    return compile("\n    ".join([f"def formula({', '.join(names.values())}):", *lines]), "<formula>", "exec")


def _link(code: Any, **namespace: Any) -> Callable[..., list[Any]]:
    exec(code, namespace)
    function: Callable[..., list[Any]] = namespace["formula"]
    return function


def for_numpy(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """A function of arrays, in doubles. Each result has the shape of the arguments that it uses."""
    from scipy import special

    code = _code(tuple(arguments), tuple(expressions), "numpy")
    formula = _link(code, np=np, special=special, _integrate=runtime.integrate, _summate=runtime.summate)

    def function(*values: Any) -> list[Any]:
        try:
            arrays = [np.asarray(value, dtype=float) for value in values]
        except (TypeError, ValueError):
            raise InputError("A formula takes numbers or arrays of numbers; check each argument.") from None
        with np.errstate(all="ignore"):
            return formula(*arrays)

    return function


def for_mpmath(
    arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], replay: Any = None
) -> Callable[..., list[Any]]:
    """A function of numbers, in the working precision of `numeric.precision.mp`."""
    code = _code(tuple(arguments), tuple(expressions), "mpmath")
    formula = _link(code, mpmath=mp, _integrate=replay or precise.integrate, _summate=replay or precise.summate)
    return lambda *values: formula(*map(_to_mpf, values))


def _to_mpf(value: Any) -> Any:
    if isinstance(value, float):
        return mp.mpf(repr(float(value)))
    return mp.mpf(value.p) / value.q if isinstance(value, sp.Rational) else mp.convert(value)


def values(expressions: Sequence[sp.Expr], point: dict[sp.Symbol, sp.Rational], digits: int = 11) -> list[float]:
    """The expressions at a point, with the precision raised until cancellation leaves at least ``digits`` digits.

    NaN stands for a value that is not real and finite.
    """
    wanted = [expression for expression in expressions if expression != 0]
    arguments, at = tuple(point), list(point.values())
    has_integrals = any(expression.has(Named) for expression in wanted)
    found = _if_well_conditioned(arguments, wanted, at, digits) if has_integrals else None
    if found is None:
        # Terms that differ by more than the working precision would hide one another in every run alike.
        degree = max((abs(x.exp) for x in sp.Tuple(*wanted).atoms(sp.Pow) if x.exp.is_Integer), default=1)
        span = max((abs(math.log10(abs(value.p)) - math.log10(value.q)) for value in at if value), default=0)
        most = _MAX_INTEGRAL_DIGITS if has_integrals else _MAX_DIGITS
        found = _settled(for_mpmath(arguments, wanted), at, digits + 4, int(degree * span), most)
    results = iter(found)
    return [float(next(results)) if expression != 0 else 0.0 for expression in expressions]


def _if_well_conditioned(
    arguments: tuple[sp.Symbol, ...], expressions: Sequence[sp.Expr], at: list[sp.Rational], digits: int
) -> list[float] | None:
    """Integrals in doubles and the algebra in mpmath, if disturbing the integrals' last digits changes little."""
    from scipy import special

    found: list[Any] = []

    def recorded(routine: Any, integrand: Any, inputs: Any, edges: Any, whole: bool) -> Any:
        results = routine(integrand, inputs, edges, whole)
        # How far a whole law's mass is from one shows the rounding error in its density.
        found.append((results, 1e-15 + (abs(float(results[0]) - 1) if whole and len(results) > 1 else 0)))
        return results

    with np.errstate(all="ignore"):
        code = _code(arguments, tuple(expressions), "numpy")
        routines = {f"_{f.__name__}": functools.partial(recorded, f) for f in (runtime.integrate, runtime.summate)}
        _link(code, np=np, special=special, **routines)(*(np.float64(value) for value in at))
    noise = random.Random(0)

    def run(size: float) -> list[Any]:
        passes = iter(found)

        def replay(*_: Any, whole: bool) -> list[Any]:
            results, error = next(passes)
            return [mp.mpf(float(value)) * (1 + mp.mpf(noise.gauss(0, size * error))) for value in results]

        return _real(for_mpmath(arguments, expressions, replay), at)

    with mp.workdps(60):
        first, *others = (run(size) for size in (0, 1, 1))
        if all(abs(a - b) <= 10.0**-digits * abs(a) for other in others for a, b in zip(first, other, strict=True)):
            return [float(value) for value in first]
        return [float(value) for value in first] if any(map(mp.isnan, first)) else None


def _real(function: Callable[..., list[Any]], at: Sequence[Any]) -> list[Any]:
    try:
        results = function(*at)
    except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
        raise InputError("The formula has a pole at this point; choose other values.") from None
    return [value if isinstance(value, mp.mpf) and mp.isfinite(value) else mp.nan for value in results]


def _settled(function: Callable[..., list[Any]], at: Sequence[Any], digits: int, spare: int, most: int) -> list[Any]:
    """Raise the precision until two runs agree. A value that shrinks with every digit added is a zero."""
    working, history = digits + 6 + spare, []
    while working <= most:
        with mp.workdps(working):
            history.append((working, _real(function, at)))
            if len(history) > 1:
                results = [_verdict([(d, run[i]) for d, run in history], digits) for i in range(len(history[0][1]))]
                if None not in results:
                    return results
        working += 8 * 2 ** (len(history) - 1)
    raise ConvergenceError("The formula loses too many digits at this point; move away from its singularity.")


def _verdict(runs: list[tuple[int, Any]], digits: int) -> Any:
    (_, before), (_, last) = runs[-2:]
    if mp.isnan(last) or (last and abs(last - before) <= abs(last) * mp.mpf(10) ** -digits):
        return last
    noise = max((abs(value) * mp.mpf(10) ** working for working, value in runs[:-2]), default=0)
    if len(runs) > 3 and all(abs(value) <= (noise or 1) * mp.mpf(10) ** (8 - d) for d, value in runs[-2:]):
        return mp.mpf(0)
    return None


def evalf(call: Named, bits: int) -> sp.Expr:
    """What SymPy's ``evalf`` gives for a named quantity."""
    with mp.workprec(bits + 30):
        (value,) = for_mpmath((), [call])()
    return sp.Float(value, precision=bits) if mp.isfinite(value) else sp.nan


def call_definition(definition: Definition, args: Sequence[Any]) -> Any:
    """A named quantity at numbers or arrays: in mpmath if any argument is an mpf."""
    formula = definition.parameters, [definition(*definition.parameters)]
    if any(isinstance(arg, mpmath.mpf) for arg in args):
        return at_users_precision(lambda: for_mpmath(*formula)(*args)[0])
    return for_numpy(*formula)(*args)[0]
