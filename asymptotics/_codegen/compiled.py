"""Expressions as Python functions, in doubles or in mpmath."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
import sympy as sp

from asymptotics._algebra.named import Integral, Measure, definitions
from asymptotics._algebra.special import normal_quantile
from asymptotics._codegen import precise, runtime
from asymptotics._codegen.lowering import lower, lower_products
from asymptotics._codegen.program import Program
from asymptotics._codegen.python_source import PythonWriter, QuickWriter
from asymptotics._codegen.size_factors import at_each_size, set_apart
from numeric.errors import InputError
from numeric.precision import in_turn, mp

Backend = Literal["numpy", "mpmath"]


@functools.lru_cache(maxsize=256)
@in_turn()
def _code(arguments: tuple[sp.Symbol, ...], expressions: tuple[sp.Expr, ...], backend: Backend) -> Any:
    program = lower(arguments, expressions, share=backend == "numpy")
    # An integrand runs on thousands of nodes, where NumPy's powers would take most of the time.
    return as_code(program, backend, quick=backend == "numpy" and has_integrals(expressions))


def as_code(program: Program, backend: Backend, *, quick: bool = False) -> Any:
    """Compile a program to a code object that defines ``formula``. ``quick`` writes it for speed on arrays."""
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


def in_numpy(code: Any, **limits: Any) -> Callable[..., list[Any]]:
    """The function that ``code`` defines. It takes NumPy's doubles or arrays of them. ``limits`` are for its sums."""
    from scipy import special

    summate = functools.partial(runtime.summate, **limits)
    routines = {"_integrate": runtime.integrate, "_summate": summate, "_shake": runtime.shake}
    return _link(code, np=np, special=special, _solve=runtime.solve, _average=runtime.average, **routines)


def as_arrays(values: Sequence[Any]) -> list[Any]:
    try:
        return [np.asarray(value, dtype=float) for value in values]
    except (TypeError, ValueError):
        raise InputError("A formula takes numbers or arrays of numbers; check each argument.") from None


def for_numpy(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """Compile expressions to a function of arrays, in doubles. Each result has the shape of the arguments it uses."""
    outlines, parts = set_apart(tuple(expressions))
    formula = in_numpy(_code((*arguments, *parts.values()), outlines, "numpy"))
    places = [[i for i, argument in enumerate(arguments) if part.has(argument)] for part in parts]
    factors = [at_each_size(for_mpmath([arguments[i] for i in own], [x])) for x, own in zip(parts, places, strict=True)]

    def function(*values: Any) -> list[Any]:
        with np.errstate(all="ignore"):
            arrays = as_arrays(values)
            return formula(*arrays, *(f(*(arrays[i] for i in own)) for f, own in zip(factors, places, strict=True)))

    return function


def bare(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], **limits: int) -> Callable[..., list[Any]]:
    """Compile as `for_numpy` does, for an inner loop that passes NumPy's doubles and silences their warnings itself."""
    return in_numpy(_code(tuple(arguments), tuple(expressions), "numpy"), **limits)


def for_products(
    arguments: Sequence[sp.Symbol], law: Measure, kernels: Sequence[sp.Expr], products: Sequence[Sequence[int]]
) -> Callable[..., list[Any]]:
    """`lower_products` as a function of arrays of doubles."""
    return in_numpy(as_code(lower_products(arguments, law, kernels, products), "numpy", quick=True))


def for_other_numbers(
    arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr], special: Any, extend: Callable[..., Any]
) -> Callable[..., list[Any]]:
    """Compile for numbers of another kind, such as Taylor numbers.

    ``special`` stands in for `scipy.special`, and ``extend`` adapts each routine of integration to those numbers.
    """
    code = _code(tuple(arguments), tuple(expressions), "numpy")
    routines = {"_integrate": extend(runtime.integrate), "_summate": extend(runtime.summate)}
    return _link(code, np=np, special=special, _average=functools.partial(_by_rows, np.float64), **routines)


def _by_rows(number: Callable[[Any], Any], integrand: Any, inputs: Any, columns: Any) -> list[Any]:
    """`runtime.average` for numbers that make no arrays."""
    terms = [integrand(0, 0, *inputs, *map(number, row)) for row in zip(*columns, strict=True)]
    return [sum(column) / len(terms) for column in zip(*terms, strict=True)]


def for_mpmath(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """Compile expressions to a function of numbers, in the working precision of `numeric.precision.mp`."""
    return in_mpmath(_code(tuple(arguments), tuple(expressions), "mpmath"))


def in_mpmath(code: Any) -> Callable[..., list[Any]]:
    """The function that ``code`` defines. It takes any numbers."""
    routines = {"_integrate": precise.integrate, "_summate": precise.summate, "_solve": precise.solve}
    formula = _link(
        code, mpmath=mp, np=np, _qnorm=normal_quantile, _average=functools.partial(_by_rows, mp.mpf), **routines
    )
    return lambda *values: formula(*map(to_mpf, values))


def to_mpf(value: Any) -> Any:
    if isinstance(value, float):
        return mp.mpf(repr(float(value)))
    return mp.mpf(value.p) / value.q if isinstance(value, sp.Rational) else mp.convert(value)


@functools.lru_cache(maxsize=256)
def has_integrals(expressions: tuple[sp.Expr, ...]) -> bool:
    """Whether the expressions rest on a named integral or sum."""
    return any(isinstance(definition, Integral) for definition in definitions(expressions))
