"""Expressions as Python functions, and their values to a known number of digits."""

import contextlib
import decimal
import functools
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import sympy as sp

from asymptotics._algebra.named import Integral, Named, definitions, within
from asymptotics._algebra.special import normal_quantile
from asymptotics._codegen import precise, runtime, wide
from asymptotics._codegen.careful import Table
from asymptotics._codegen.program import Assignment, Program, lower, needed
from asymptotics._codegen.python_source import PythonWriter, QuickWriter
from asymptotics._codegen.rounding import bounded
from asymptotics._codegen.size_factors import at_each_size, set_apart
from numeric.errors import ConvergenceError, InputError
from numeric.precision import in_turn, mp

Backend = Literal["numpy", "mpmath"]
_MAX_DIGITS = 2000
_MAX_INTEGRAL_DIGITS = 200
_TYPICAL = 0.1
"""The usual error of an integral in doubles, as a share of its bound."""
_DECIMALS = decimal.Context(prec=60, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[decimal.DivisionByZero])


@functools.lru_cache(maxsize=256)
@in_turn()
def _code(arguments: tuple[sp.Symbol, ...], expressions: tuple[sp.Expr, ...], backend: Backend) -> Any:
    return as_code(lower(arguments, expressions, share=backend == "numpy"), backend)


def as_code(program: Program, backend: Backend, *, quick: bool = False) -> Any:
    # No name of the user's reaches the source: arguments and temporaries are numbered.
    names = {argument: f"a{place}" for place, argument in enumerate(program.arguments)}
    writer = (QuickWriter if quick else PythonWriter)(backend, names, program.aliases)
    lines = [*writer.steps(program.steps), f"return [{writer.listing(program.outputs)}]"]
    lines = QuickWriter.freeing(lines) if quick else lines
    return compile("\n    ".join([f"def formula({', '.join(names.values())}):", *lines]), "<formula>", "exec")


def _link(code: Any, **namespace: Any) -> Callable[..., list[Any]]:
    namespace["_dzeta"] = runtime.dzeta
    exec(code, namespace)
    function: Callable[..., list[Any]] = namespace["formula"]
    return function


def in_numpy(code: Any) -> Callable[..., list[Any]]:
    """The function that ``code`` defines. It takes NumPy's doubles or arrays of them."""
    from scipy import special

    routines = {"_integrate": runtime.integrate, "_summate": runtime.summate, "_shake": runtime.shake}
    return _link(code, np=np, special=special, **routines)


def as_arrays(values: Sequence[Any]) -> list[Any]:
    try:
        return [np.asarray(value, dtype=float) for value in values]
    except (TypeError, ValueError):
        raise InputError("A formula takes numbers or arrays of numbers; check each argument.") from None


def for_numpy(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """A function of arrays, in doubles. Each result has the shape of the arguments that it uses."""
    outlines, parts = set_apart(tuple(expressions))
    formula = in_numpy(_code((*arguments, *parts.values()), outlines, "numpy"))
    places = [[i for i, argument in enumerate(arguments) if part.has(argument)] for part in parts]
    factors = [at_each_size(for_mpmath([arguments[i] for i in own], [x])) for x, own in zip(parts, places, strict=True)]

    def function(*values: Any) -> list[Any]:
        with np.errstate(all="ignore"):
            arrays = as_arrays(values)
            return formula(*arrays, *(f(*(arrays[i] for i in own)) for f, own in zip(factors, places, strict=True)))

    return function


def for_other_numbers(
    arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], special: Any, extend: Callable[..., Any]
) -> Callable[..., list[Any]]:
    """The code of `for_numpy`, with a stand-in for `scipy.special`, and with its routines of integration extended."""
    code = _code(tuple(arguments), tuple(expressions), "numpy")
    return _link(code, np=np, special=special, _integrate=extend(runtime.integrate), _summate=extend(runtime.summate))


def for_mpmath(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """A function of numbers, in the working precision of `numeric.precision.mp`."""
    return _in_mpmath(_code(tuple(arguments), tuple(expressions), "mpmath"))


def _in_mpmath(code: Any) -> Callable[..., list[Any]]:
    formula = _link(code, mpmath=mp, _integrate=precise.integrate, _summate=precise.summate, _qnorm=normal_quantile)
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
    found = _if_well_conditioned(arguments, wanted, at, digits) if has_integrals(tuple(wanted)) else None
    results = iter(found or _settled(arguments, wanted, at, digits + 4))
    return [float(next(results)) if expression != 0 else 0.0 for expression in expressions]


def to_working_precision(arguments: Sequence[sp.Symbol], expression: sp.Expr, at: Sequence[Any]) -> Any:
    """The expression at a point, with all the digits of `numeric.precision.mp` right, or NaN."""
    # The later of two runs has at least eight digits more than they agree to.
    return +_settled(tuple(arguments), [expression], at, max(mp.dps - 6, 4))[0]


@functools.lru_cache(maxsize=256)
def has_integrals(expressions: tuple[sp.Expr, ...]) -> bool:
    """Whether the expressions rest on a named integral or sum."""
    return any(isinstance(definition, Integral) for definition in definitions(expressions))


@functools.lru_cache(maxsize=256)
def _degree(expressions: tuple[sp.Expr, ...]) -> int:
    powers = within(expressions, sp.Pow)
    return max((abs(int(x.exp)) for x in powers if x.exp.is_Integer), default=1)


@functools.lru_cache(maxsize=256)
@in_turn()
def _in_stages(
    arguments: tuple[sp.Symbol, ...], expressions: tuple[sp.Expr, ...]
) -> tuple[Callable[..., list[Any]], list[tuple[Callable[..., list[Any]], list[int]]]]:
    """A function for the integrals and their errors. Then each expression's `Table`, with a function for its leaves."""
    program = lower(arguments, expressions, share=False)
    passes = bounded(replace(program, steps=needed(program.steps, (), program.aliases), outputs=()))
    errors, algebra = passes.errors, [step for step in program.steps if isinstance(step, Assignment)]
    tables = []
    for table in (Table(output, program) for output in program.outputs):
        steps = needed(algebra, table.leaves, program.aliases)
        leaves = Program((*arguments, *errors), steps, tuple(table.leaves), program.aliases)
        tables.append((_in_mpmath(as_code(leaves, "mpmath")), list(table.codes())))
    return in_numpy(as_code(replace(passes, outputs=(*errors, *errors.values())), "numpy")), tables


def _if_well_conditioned(
    arguments: tuple[sp.Symbol, ...], expressions: Sequence[sp.Expr], at: list[sp.Rational], digits: int
) -> list[float] | None:
    """Integrals in doubles and the algebra to 60 digits, if disturbing the integrals' last digits changes little."""
    integrate, tables = _in_stages(arguments, tuple(expressions))
    with np.errstate(all="ignore"):
        integrals = np.array(integrate(*map(np.float64, at))).reshape(2, -1).T.tolist()
    noise = random.Random(0)

    def run(size: float) -> Iterator[decimal.Decimal]:
        moved = [mp.mpf(value) + (noise.gauss(0, size * error) if size else 0) for value, error in integrals]
        for leaves, codes in tables:  # Decimals are ten times as fast as mpmath's numbers.
            yield wide.wide_table(codes, [decimal.Decimal(str(x)) for x in _real(leaves, at + moved)], decimal.Decimal)

    with mp.workdps(60), decimal.localcontext(_DECIMALS), contextlib.suppress(ZeroDivisionError):
        first, *others = (list(run(size)) for size in (0, _TYPICAL, _TYPICAL))
        steady = all(abs(a - b) * 10**digits <= abs(a) for other in others for a, b in zip(first, other, strict=True))
        if steady or any(value.is_nan() for value in first):
            return [float(value) for value in first]
    return None


def _real(function: Callable[..., list[Any]], at: Sequence[Any]) -> list[Any]:
    try:
        results = function(*at)
    except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
        raise InputError("The formula has a pole at this point; choose other values.") from None
    return [value if isinstance(value, mp.mpf) and mp.isfinite(value) else mp.nan for value in results]


def _settled(
    arguments: tuple[sp.Symbol, ...], expressions: Sequence[sp.Expr], at: Sequence[Any], digits: int
) -> list[Any]:
    """Raise the precision until two runs agree. A value that shrinks with every digit added is a zero."""
    function = for_mpmath(arguments, expressions)
    limit, patience = (_MAX_INTEGRAL_DIGITS, 4) if has_integrals(tuple(expressions)) else (_MAX_DIGITS, 6)
    # Terms that differ by more than the working precision would hide one another in every run alike.
    span = max((abs(mp.log10(abs(x))) for x in map(_to_mpf, at) if x and mp.isfinite(x)), default=0)
    working, history = digits + 6 + int(_degree(tuple(expressions)) * span), []
    while working <= digits + limit:
        with mp.workdps(working):
            history.append((working, _real(function, at)))
            if len(history) > 1:
                each = ([(d, run[i]) for d, run in history] for i in range(len(expressions)))
                results = [_verdict(runs, digits, patience) for runs in each]
                if None not in results:
                    return results
        working += 8 * 2 ** (len(history) - 1)
    raise ConvergenceError("The formula loses too many digits at this point; move away from its singularity.")


def _verdict(runs: list[tuple[int, Any]], digits: int, patience: int) -> Any:
    """The value, or None while it is in doubt. It takes ``patience`` runs to call it zero."""
    (_, before), (_, last) = runs[-2:]
    if mp.isnan(last) or (last and abs(last - before) <= abs(last) * mp.mpf(10) ** -digits):
        return last
    noise = max((abs(value) * mp.mpf(10) ** working for working, value in runs[:-2]), default=0)
    if len(runs) >= patience and all(abs(value) <= (noise or 1) * mp.mpf(10) ** (8 - d) for d, value in runs[-2:]):
        return mp.mpf(0)
    return None


@functools.lru_cache(maxsize=256)
def _to_bits(call: Named, bits: int) -> Any:
    with mp.workprec(bits):
        return to_working_precision((), call, ())


def evalf(call: Named, bits: int) -> sp.Expr:
    """What SymPy's ``evalf`` gives for a named quantity. Precisions that are near share one computation."""
    value = _to_bits(call, (bits + 20) // 16 * 16)
    return sp.Float(value, precision=bits) if mp.isfinite(value) else sp.nan
