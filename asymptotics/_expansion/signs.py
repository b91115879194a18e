"""The signs with which a formula reads best: what is positive looks positive, and no two minus signs cancel.

Every change is exact, whatever the signs of the sums are. They only choose between equal forms, so they are judged by
the values at a few points inside the parameters' ranges.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence

import sympy as sp

from asymptotics._algebra.named import unsorted, within
from asymptotics._algebra.tagged import Constant
from asymptotics._codegen import compiled, guarded
from asymptotics._expansion.terms import Label, length, ordered_terms
from asymptotics._expansion.text import text
from numeric.errors import AsymptoticsError

_STEPS = (0.06, 0.31, 0.58, 0.93, 1.4, 2.6, 4.7, 11.3)
_FAR_STEPS = (1e-6, 0.002, 57.0, 1300.0, 1e5)
"""These find a change of sign near an end of a range. Integrals, which are slow there, are not tried at them."""
_POINTS, _POINTS_WITH_INTEGRALS, _TRIES = 30, 3, 90
_LONGEST_JUDGED = 150
_MOST_GATHERED = 6


class Signs:
    """The signs of sums where all of ``positives`` are positive. ``meanings`` leads from labels to what they name."""

    def __init__(self, positives: Callable[[], Sequence[sp.Expr]], meanings: Mapping[str, sp.Expr]) -> None:
        self._positives, self._meanings = functools.cache(positives), meanings
        self.of = functools.cache(self._of)
        self._points = functools.cache(self._points_of)

    def _of(self, total: sp.Expr) -> int:
        """1 or -1 if the sum has that sign at every point tried, and otherwise 0."""
        total = total.xreplace({x: self._meanings[x.name] for x in total.free_symbols if x.name in self._meanings})
        symbols, signs = sorted(total.free_symbols, key=str), set()
        is_closed = not compiled.has_integrals((total,))
        points = self._points(tuple(symbols), _STEPS + _FAR_STEPS * is_closed)
        with contextlib.suppress(AsymptoticsError, ArithmeticError, ValueError):
            if is_closed and points:
                signs = guarded.sure_signs(symbols, total, points)
            elif points:
                function = compiled.for_numpy(symbols, [total])
                values = [float(function(*point)[0]) for point in points[:_POINTS_WITH_INTEGRALS]]
                signs = {1 if x > 0 else -1 for x in values if math.isfinite(x) and x}
        return signs.pop() if len(signs) == 1 else 0

    def _points_of(self, symbols: tuple[sp.Symbol, ...], steps: tuple[float, ...]) -> list[list[float]]:
        """Choose points inside the ranges. Each symbol runs through its values in a random order of its own."""
        names = {symbol.name for symbol in symbols}
        joint = [x for x in self._positives() if len(own := _names(x)) > 1 and own & names]
        everything = {x.name: x for x in (*sorted(within(joint, sp.Symbol), key=str), *symbols)}
        rng, columns = random.Random(0), []
        for values in (self._values(symbol, steps) for symbol in everything.values()):
            columns.append([x for _ in range(0, _TRIES, len(values) or 1) for x in rng.sample(values, len(values))])
        tried = (dict(zip(everything, row, strict=True)) for row in zip(*columns, strict=False)) if symbols else [{}]
        allowed = (point for point in tried if all(_holds(x, point) for x in joint))
        return [[point[symbol.name] for symbol in symbols] for point in itertools.islice(allowed, _POINTS)]

    def _values(self, symbol: sp.Symbol, steps: Sequence[float]) -> list[float]:
        """Values on both sides of zero and of each end of its range, as far as they are allowed."""
        own = [x for x in self._positives() if _names(x) == {symbol.name}]
        own += [symbol] if symbol.is_nonnegative else [-symbol] if symbol.is_nonpositive else []
        own += between(symbol, *symbol.tag) if isinstance(symbol, Constant) else []
        slopes = ((x, s, x.diff(s)) for x in own for s in x.free_symbols)
        ends = sorted({float(-x.subs(s, 0) / slope) for x, s, slope in slopes if slope.is_number and slope}) or [0.0]
        values = [end + sign * step for end in ends for step in steps for sign in (1, -1)]
        values += [ends[0] + (ends[-1] - ends[0]) * step for step in _STEPS if step < 1 and len(ends) > 1]
        values = [float(round(value)) for value in values] if symbol.is_integer else values
        return [value for value in values if all(_holds(x, {symbol.name: value}) for x in own)]


def between(symbol: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> list[sp.Expr]:
    """Return the expressions that are positive just where a symbol is inside an interval."""
    return [gap for end, gap in ((lower, symbol - lower), (upper, upper - symbol)) if not sp.S(end).is_infinite]


def _names(x: sp.Expr) -> set[str]:
    return {symbol.name for symbol in x.free_symbols}


def _holds(positive: sp.Expr, point: Mapping[str, float]) -> bool:
    return bool(positive.xreplace({x: sp.Float(point[x.name]) for x in positive.free_symbols}).is_positive)


def arranged(x: sp.Expr, sign: Callable[[sp.Expr], int]) -> sp.Expr:
    """Choose the signs with which a formula reads best. The result is for printing, and not for computing with.

    ``sign`` gives the sign of a sum, or 0 if it is not known.

    Examples
    --------
    >>> q = sp.Symbol("q")
    >>> print(text(arranged(-q/(q**2 - 1), lambda total: -1)), text(arranged(-q - 1, lambda total: 0)))
    q/(1 - q^2) -(q + 1)
    """
    x = _arranged(x, sign, leads=True)
    if not x.is_Add or len(x.args) > _MOST_GATHERED or not all(_is_monomial(term) for term in x.args):
        return x
    common, rest = sp.Add(*x.args).primitive()
    if _minuses(x) == len(x.args):
        return unsorted(sp.Mul, [-common, _negated(rest)])
    return x if common == 1 else min(x, unsorted(sp.Mul, [common, rest]), key=lambda form: len(text(form)))


def _is_monomial(term: sp.Expr) -> bool:
    powers = (factor.as_base_exp() for factor in term.as_coeff_mul()[1])
    return all(base.is_Atom and power.is_positive for base, power in powers)


def _minuses(total: sp.Expr) -> int:
    return sum(term.as_coeff_Mul(rational=True)[0].p < 0 for term in total.args)


def _negated(total: sp.Expr) -> sp.Expr:
    return sp.Add(*(-term for term in total.args))


def _arranged(x: sp.Expr, sign: Callable[[sp.Expr], int], *, leads: bool = False) -> sp.Expr:
    """Arrange the signs in each product.

    One that ``leads`` is the whole formula, where a minus in front is worth removing.
    """
    if x.is_Add:
        terms = [_arranged(term, sign) for term in x.args]
        return x if terms == list(x.args) else unsorted(sp.Add, [t for term in terms for t in sp.Add.make_args(term)])
    if not any(factor.is_Add or factor.is_Pow for factor in sp.Mul.make_args(x)):
        return x
    constant, factors = x.as_coeff_mul()
    given = [tuple(factor.args) if factor.is_Pow else (factor, sp.S.One) for factor in factors]
    if not any(base.is_Add for base, _ in given):
        return x
    turned = [(_arranged(base, sign) if base.is_Add else base, power) for base, power in given]
    # Divisors come first, since the sign that they leave decides what is best for the other sums.
    for place, (base, power) in sorted(enumerate(turned), key=lambda item: not item[1][1].is_negative):
        if base.is_Add and power.is_Integer and _reads_better_negated(base, int(power), constant, sign, leads=leads):
            turned[place], constant = (_negated(base), power), constant * (-1) ** abs(int(power))
    powers: dict[sp.Expr, sp.Expr] = {}
    for base, power in turned:
        powers[base] = powers.get(base, sp.S.Zero) + power
    if list(powers.items()) == given:
        return x
    return unsorted(
        sp.Mul, [constant] * (constant != 1) + [base**power for base, power in powers.items() if power != 0]
    )


def _reads_better_negated(
    total: sp.Expr, power: int, constant: sp.Expr, sign: Callable[[sp.Expr], int], *, leads: bool
) -> bool:
    if not _minuses(total):
        return False
    if _minuses(total) == len(total.args):
        return True
    if (
        len(total.args) == 2 and (x := 1 - total).is_Symbol and x.is_positive and not sign(total)
    ):  # A shape b, and no share, has b - 1.
        return True
    if power < 0:
        return sign(total) < 0
    cancels = bool(constant < 0 and power % 2)
    is_cheap = length(total) <= _LONGEST_JUDGED and not within([total], Label)
    if is_cheap and (cancels or len(total.args) == 2 or not power % 2) and (found := sign(total)):
        return found < 0
    is_as_short = leads and is_cheap and len(total.args) <= 3 and 2 * _minuses(total) >= len(total.args)
    return cancels and (is_as_short or ordered_terms(total)[0].could_extract_minus_sign())
