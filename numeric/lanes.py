"""Eight numbers that compiled code handles as one, so that a loop over points uses the processor's vector registers.

Numba vectorises a simple loop by itself, but not one that looks up tables or keeps several sums, and on a hundred
points most of its time goes on entering and leaving the loop. ``Lanes`` hold doubles or unsigned 64-bit words. They
take Python's arithmetic and bitwise operators, with a plain number standing for eight copies of itself. LLVM splits
them to suit a processor with narrower registers. This is the inner product of two rows of a matrix from `padded`::

    sums = repeated(0.0)
    for i in range(0, z.shape[1], LANES):
        sums += load(z, (0, i)) * load(z, (1, i))
    return total(sums)

Nothing checks an index, so the last axis must be contiguous and hold whole lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 8
Lanes = Any
"""The annotation of such a value, which exists only in compiled code."""

_BYTES = 8 * LANES
# A product and a sum may be fused. No other rearrangement is allowed, whatever the options of the calling function.
_FUSED = ("contract",)
# Such a function is given its arguments' types, after a context that callers omit, and returns what generates its code.
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic


def aligned(shape: tuple[int, ...], dtype: DTypeLike = float) -> NDArray[Any]:
    """An unfilled array of 8-byte numbers that starts on a cache line, from which lanes load twice as fast."""
    size = math.prod(shape)
    spare = np.empty(size + LANES, dtype)
    return spare[-spare.ctypes.data % _BYTES // 8 :][:size].reshape(shape)


def padded(rows: int, n: int) -> NDArray[np.float64]:
    """An `aligned` matrix of zeros, with n columns and then as many as make up whole lanes."""
    matrix = aligned((rows, n + -n % LANES))
    matrix.fill(0.0)
    return matrix


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        vector = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES)
        super().__init__(manager, lanes, vector)  # type: ignore[no-untyped-call]


_DOUBLES, _WORDS = _LanesType(types.float64), _LanesType(types.uint64)


def _shuffled(builder: Any, value: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(ir.IntType(32), LANES), places))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    if given == lanes:
        return value
    number = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(context.get_value_type(lanes)(ir.Undefined), number, ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * LANES)


def _lane_by_lane(lanes: _LanesType, emit: Callable[..., Any]) -> Callable[..., Any]:
    """The code generator that calls ``emit(builder, *arguments)`` with every argument made into these lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, value, given, lanes) for value, given in pairs))

    return generate


def _define(operation: Any, on_doubles: str | None, on_words: str | None) -> None:
    """Give lanes a binary operator, by the names of LLVM's instructions for it."""

    def result(a: Any, b: Any) -> Any:
        return next((given for given in (a, b) if isinstance(given, _LanesType)), None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type
        name, flags = (on_doubles, _FUSED) if lanes == _DOUBLES else (on_words, ())
        emit = _lane_by_lane(lanes, lambda _, a, b: getattr(builder, str(name))(a, b, flags=flags))
        return emit(context, builder, signature, values)

    type_callable(operation)(lambda _: result)
    for pair in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
        lower_builtin(operation, *pair)(generate)


for _name, _instructions in {
    "add": ("fadd", "add"),
    "sub": ("fsub", "sub"),
    "mul": ("fmul", None),
    "truediv": ("fdiv", None),
    "and": (None, "and_"),
    "or": (None, "or_"),
    "xor": (None, "xor"),
    "lshift": (None, "shl"),
    "rshift": (None, "lshr"),
}.items():
    _define(getattr(operator, f"__{_name}__"), *_instructions)
    _define(getattr(operator, f"__i{_name}__"), *_instructions)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (kind, index, *_), array = signature.args, context.make_array(signature.args[0])(context, builder, values[0])
    places = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    indices = [context.cast(builder, place, given, types.intp) for place, given in places]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(pointer, context.get_value_type(_LanesType(kind.dtype)).as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """``load(array, index)`` has the entry at a tuple of indices, and the seven that follow it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _LanesType(array.dtype)(array, index), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """``store(array, index, lanes)`` writes where `load` reads."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.none(array, index, _LanesType(array.dtype)), generate


@_intrinsic
def repeated(_: Any, number: Any) -> Any:
    """Eight copies of a double."""
    return _DOUBLES(number), _lane_by_lane(_DOUBLES, lambda _, lanes: lanes)


@_intrinsic
def reinterpreted(_: Any, lanes: Any) -> Any:
    """The bits of doubles as words, or those of words as doubles."""
    other = _WORDS if lanes == _DOUBLES else _DOUBLES
    return other(lanes), lambda context, builder, _, values: builder.bitcast(values[0], context.get_value_type(other))


def _select(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)


@_intrinsic
def if_above(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, ``then if a > b else otherwise``."""
    return _DOUBLES(a, b, then, otherwise), _lane_by_lane(_DOUBLES, _select)


def _function(name: str) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        kind = ir.FunctionType(x.type, [x.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64"), [x])

    return _intrinsic(lambda _, lanes: (_DOUBLES(lanes), _lane_by_lane(_DOUBLES, emit)))


def _reduction(combine: Callable[..., Any]) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        for distance in (4, 2, 1):
            x = combine(builder, x, _shuffled(builder, x, [place ^ distance for place in range(LANES)]))
        return builder.extract_element(x, ir.IntType(32)(0))

    return _intrinsic(lambda _, lanes: (types.float64(lanes), _lane_by_lane(_DOUBLES, emit)))


absolute, square_root = _function("fabs"), _function("sqrt")
# Each of these makes one number of the eight.
total = _reduction(lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
product = _reduction(lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
largest = _reduction(lambda builder, a, b: _select(builder, a, b, a, b))


@_intrinsic
def polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    """Σ cₖxᵏ for a tuple of the cₖ. Terms are joined in pairs (Estrin's scheme), so few steps wait for another."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        power, numbers = values[0], cgutils.unpack_tuple(builder, values[1])
        terms = [_as_lanes(context, builder, number, types.float64, _DOUBLES) for number in numbers]
        while len(terms) > 1:
            pairs = zip(terms[::2], terms[1::2], strict=False)
            joined = [builder.fadd(a, builder.fmul(b, power, flags=_FUSED), flags=_FUSED) for a, b in pairs]
            terms, power = joined + terms[2 * len(joined) :], builder.fmul(power, power, flags=_FUSED)
        return terms[0]

    return _DOUBLES(x, coefficients), generate
