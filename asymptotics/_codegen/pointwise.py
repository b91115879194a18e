"""The values of expressions at one point, to a known number of digits.

No code is written for the sums and products of a formula, which may run to megabytes. They are read as a `Table` and
done in decimals. Only its leaves, the special functions and the integrals, are compiled.
"""

import decimal
import functools
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.named import Integral, Named, fingerprint, unlabelled, within
from asymptotics._algebra.special import Phi
from asymptotics._codegen import compiled, wide
from asymptotics._codegen.careful import Table
from asymptotics._codegen.lowering import lower
from asymptotics._codegen.poles import removable
from asymptotics._codegen.program import Assignment, Program, needed
from asymptotics._codegen.rounding import bounded
from numeric.errors import ConvergenceError, InputError
from numeric.precision import in_turn, mp

_MAX_DIGITS = 2000
_MAX_INTEGRAL_DIGITS = 200
_POLE_ORDER = 4
"""The usual order of a removable pole, which sets the precision that is tried first near one."""
_TYPICAL = 0.1
"""The usual error of an integral in doubles, as a share of its bound."""
_POLE = "The formula has a pole at this point; choose other values."
_Symbols = tuple[sp.Symbol, ...]


def values(expressions: Sequence[sp.Expr], point: dict[sp.Symbol, sp.Rational], digits: int = 11) -> list[float]:
    """Evaluate expressions at a point, raising the precision until cancellation leaves at least ``digits`` digits.

    NaN stands for a value that is not real and finite.
    """
    return list(_values(tuple(expressions), tuple(point), tuple(point.values()), digits))


@functools.lru_cache(maxsize=64)
def _values(expressions: tuple[sp.Expr, ...], arguments: _Symbols, at: tuple[Any, ...], digits: int) -> list[float]:
    """They are kept, since a series is usually evaluated where its coefficients have just been."""
    outline = _outline(arguments, tuple(expression for expression in expressions if expression != 0))
    found = _if_well_conditioned(outline, at, digits) if outline.integrals and outline.gap(at, digits) > 1e-6 else None
    results = iter(found or _settled(outline, at, digits + 4))
    return [float(next(results)) if expression != 0 else 0.0 for expression in expressions]


def to_working_precision(arguments: Sequence[sp.Symbol], expression: sp.Expr, at: Sequence[Any]) -> Any:
    """The expression at a point, with all the digits of `numeric.precision.mp` right, or NaN."""
    # The later of two runs has at least eight digits more than they agree to.
    return +_settled(_outline(tuple(arguments), (expression,)), tuple(at), max(mp.dps - 6, 4))[0]


def to_digits(constants: Sequence[sp.Expr], digits: int) -> list[Any]:
    """Expressions without symbols as mpmath's numbers, with so many digits right, or NaN."""
    return _settled(_outline((), tuple(constants)), (), digits)


def to_digits_quickly(constants: Sequence[sp.Expr], digits: int) -> list[Any]:
    """`to_digits` for expressions that rest on integrals, with None wherever doubles do not give those well enough."""
    pairs = zip(*_by_doubles(_outline((), tuple(constants)), ()), strict=True)
    return [value if change * 10**digits < abs(value) else None for value, change in pairs]


def _meaning(x: sp.Expr) -> sp.Expr:
    if not isinstance(x, Named) or isinstance(x.definition, Integral):
        return x
    return x.definition.body if x.args == x.definition.parameters else x.spelled_out()


def _has_a_stable_form(x: sp.Expr) -> bool:
    """Whether x is a difference such as 1 - Phi(y), which lowering may write in a form that does not cancel."""
    return x.is_Add and len(x.args) == 2 and any(isinstance(y.as_coeff_Mul()[1], Phi | sp.exp | sp.log) for y in x.args)


class _Outline:
    """Expressions as tables. Their leaves are rational numbers, ``functions``, and what rests on ``integrals``."""

    def __init__(self, arguments: _Symbols, expressions: tuple[sp.Expr, ...]) -> None:
        tables = [Table(unlabelled(x), _meaning, _has_a_stable_form) for x in expressions]
        self._tables = [(table.leaves, list(table.codes())) for table in tables]
        leaves = {leaf for table in tables for leaf in table.leaves}
        self._fractions = [leaf for leaf in leaves if leaf.is_Rational]
        others = sorted(leaves.difference(self._fractions), key=fingerprint)
        integrals, functions = sp.sift(others, lambda leaf: compiled.has_integrals((leaf,)), binary=True)
        self.arguments, self.integrals, self._functions = arguments, tuple(integrals), tuple(functions)
        powers = within(expressions, sp.Pow)
        self.degree = max((abs(int(x.exp)) for x in powers if x.exp.is_Integer), default=1)
        self._poles = removable(expressions)

    def gap(self, at: tuple[Any, ...], digits: int) -> Any:
        """How far the point is from a removable pole, to so many decimals, and at most 1."""
        with mp.workdps(2 * digits + 20):
            return min([1, *map(abs, _precise(self.arguments, self._poles, at))]) if self._poles else 1

    def run(self, at: tuple[Any, ...], integrals: Sequence[Any]) -> list[Any]:
        """The expressions in the working precision, given the values of the leaves that rest on integrals."""
        functions = _precise(self.arguments, self._functions, at)
        context = decimal.Context(mp.dps, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[decimal.DivisionByZero])
        pairs = zip((*self._functions, *self.integrals), (*functions, *integrals), strict=True)
        known = {leaf: decimal.Decimal(mp.nstr(value, mp.dps + 3)) for leaf, value in pairs}
        # With spare digits, 3x - 1 and x - 1/3 are exactly zero at a third, so that a pole is seen to be one.
        exact = [*zip(self.arguments, at, strict=True), *((x, x) for x in self._fractions)]
        spare = decimal.Context(mp.dps + 3)
        known |= {leaf: spare.divide(x.p, x.q) for leaf, x in exact if isinstance(x, sp.Rational)}
        with decimal.localcontext(context):  # Decimals are ten times as fast as mpmath's numbers.
            try:
                found = [
                    wide.wide_table(codes, [known[x] for x in own], decimal.Decimal) for own, codes in self._tables
                ]
            except ZeroDivisionError:
                raise InputError(_POLE) from None
        return [mp.mpf(str(value)) if value.is_finite() else mp.nan for value in found]


_outline = functools.lru_cache(maxsize=256)(in_turn()(_Outline))


def _real(function: Callable[..., list[Any]], at: Sequence[Any]) -> list[Any]:
    try:
        results = function(*at)
    except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
        raise InputError(_POLE) from None
    return [value if isinstance(value, mp.mpf) and mp.isfinite(value) else mp.nan for value in results]


def _precise(arguments: _Symbols, leaves: tuple[sp.Expr, ...], at: tuple[Any, ...]) -> list[Any]:
    """The leaves in the working precision. They are kept, since the series of one fit rest on the same integrals."""
    return [mp.convert(value) for value in _kept(arguments, leaves, tuple(map(compiled.to_mpf, at)), mp.prec)]


@functools.lru_cache(maxsize=64)
def _kept(arguments: _Symbols, leaves: tuple[sp.Expr, ...], at: tuple[Any, ...], bits: int) -> list[Any]:
    return _real(compiled.for_mpmath(arguments, leaves), at)


@functools.lru_cache(maxsize=256)
@in_turn()
def _in_stages(arguments: _Symbols, leaves: tuple[sp.Expr, ...]) -> tuple[Callable[..., list[Any]], ...]:
    """A function for the integrals and their errors in doubles, and one from those integrals to the leaves."""
    program = lower(arguments, leaves, share=False)
    passes = bounded(replace(program, steps=needed(program.steps, (), program.aliases), outputs=()))
    errors, algebra = passes.errors, [step for step in program.steps if isinstance(step, Assignment)]
    rest = Program(
        (*arguments, *errors), needed(algebra, program.outputs, program.aliases), program.outputs, program.aliases
    )
    integrate = compiled.as_code(replace(passes, outputs=(*errors, *errors.values())), "numpy")
    return compiled.in_numpy(integrate), compiled.in_mpmath(compiled.as_code(rest, "mpmath"))


def _by_doubles(outline: _Outline, at: tuple[sp.Rational, ...]) -> tuple[list[Any], list[Any]]:
    """Evaluate with integrals in doubles and algebra to 60 digits.

    Also return how far their errors move each result.
    """
    integrate, finish = _in_stages(outline.arguments, outline.integrals)
    with np.errstate(all="ignore"):
        integrals = np.array(integrate(*map(np.float64, at))).reshape(2, -1).T.tolist()
    noise = random.Random(0)

    def run(size: float) -> list[Any]:
        moved = [mp.mpf(value) + (noise.gauss(0, size * error) if size else 0) for value, error in integrals]
        return outline.run(at, _real(finish, [*at, *moved]))

    with mp.workdps(60):
        first, *others = (run(size) for size in (0, _TYPICAL, _TYPICAL))
        return first, [max(abs(a - b) for b in moved) for a, *moved in zip(first, *others, strict=True)]


def _if_well_conditioned(outline: _Outline, at: tuple[sp.Rational, ...], digits: int) -> list[Any] | None:
    """Return the values of `_by_doubles` if the integrals' errors leave enough digits, or None if nothing cheap does.

    If it changes more, but leaves some digits, that tells how many the integrals need, and one precise run is enough.
    """
    first, changes = _by_doubles(outline, at)

    def leave(count: int) -> bool:
        return all(change * 10**count <= abs(a) for change, a in zip(changes, first, strict=True))

    if leave(digits) or any(map(mp.isnan, first)):
        return first
    for more in (5, 10, 16):
        if leave(max(digits + 2 - more, 2)):
            with mp.workdps(16 + more):
                precise = _precise(outline.arguments, outline.integrals, at)
            with mp.workdps(60):
                last = outline.run(at, precise)
                rows = zip(first, last, changes, strict=True)
                return last if all(abs(a - b) <= 100 * change + abs(a) / 10**15 for a, b, change in rows) else None
    return None


def _settled(outline: _Outline, at: tuple[Any, ...], digits: int) -> list[Any]:
    """The expressions to so many digits. At a removable pole they are taken closer to it than those digits can tell.

    Two points are taken there, since a value may also grow without bound, or shrink to zero.
    """
    if (gap := outline.gap(at, digits)) > (step := mp.mpf(10) ** -(digits + 6)):
        return _refined(outline, at, digits, gap)
    with mp.workdps(2 * digits + 20):
        points = [[compiled.to_mpf(x) * (1 + k * step * 3**i) for i, x in enumerate(at)] for k in (10, 100)]
    near, far = (_refined(outline, tuple(point), digits, step) for point in points)
    return [mp.nan if abs(a) > 2 * abs(b) else a * (2 * abs(a) > abs(b)) for a, b in zip(near, far, strict=True)]


def _refined(outline: _Outline, at: tuple[Any, ...], digits: int, gap: Any) -> list[Any]:
    """Raise the precision until two runs agree. A value that shrinks with every digit added is a zero."""
    limit, patience = (_MAX_INTEGRAL_DIGITS, 4) if outline.integrals else (_MAX_DIGITS, 6)
    # Terms that differ by more than the working precision would hide one another in every run alike.
    span = max((abs(mp.log10(abs(x))) for x in map(compiled.to_mpf, at) if x and mp.isfinite(x)), default=0)
    lost = int(-_POLE_ORDER * mp.log10(gap))
    working, history = digits + 6 + lost + int(outline.degree * span), []
    while working <= digits + lost + limit:
        with mp.workdps(working):
            history.append((working, outline.run(at, _precise(outline.arguments, outline.integrals, at))))
            if len(history) > 1:
                each = ([(d, run[i]) for d, run in history] for i in range(len(history[0][1])))
                results = [_verdict(runs, digits, patience) for runs in each]
                if None not in results:
                    return results
        working += 8 * 2 ** (len(history) - 1)
    raise ConvergenceError("The formula loses too many digits at this point; move away from its singularity.")


def _verdict(runs: list[tuple[int, Any]], digits: int, patience: int) -> Any:
    """Return the value on which the last runs agree, or None while it is in doubt. A zero takes ``patience`` runs."""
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
