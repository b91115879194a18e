"""A formula with its constants folded into decimals, for printing.

The constants that multiply one product of symbols are added exactly. Only their sum is computed, with as many digits
as its cancellation calls for, and rounded once.
"""

from __future__ import annotations

import decimal
import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from mpmath.libmp import prec_to_dps

from asymptotics._algebra.named import Integral, Named, abbreviation, unsorted, unsorted_product, within
from asymptotics._codegen import compiled, pointwise
from asymptotics._expansion.terms import Figure, length, ordered_terms
from numeric.errors import ConvergenceError
from numeric.precision import mp

MOST_DIGITS = 30
_DIGITS_OF_DOUBLES = 12
_GUARD = 12
_MOST_TERMS = 400
_Terms = dict[sp.Expr, list[sp.Expr]]
"""For each product that holds symbols, the constants whose sum multiplies it."""


def figures(constants: Sequence[sp.Expr], digits: int) -> list[sp.Expr]:
    """Round each constant to ``digits`` significant digits. A whole number with no more digits stays as it is.

    Examples
    --------
    >>> figures([sp.pi - sp.Rational(355, 113), sp.Rational(1, 4), sp.S(12)], 3)
    [-2.67e-7, 0.25, 12]
    """
    # A coefficient that was found by quadrature has only so many digits to give.
    digits = min([digits, *(prec_to_dps(x._prec) for x in within(constants, sp.Float))])
    context, found = _context(digits), quick_figures(constants, digits)
    for x in (x for x in constants if x.is_Rational):
        found[x] = x if (number := context.divide(x.p, x.q)) == x.p and x.is_Integer else _figure(number)
    if open_ := [x for x in dict.fromkeys(constants) if x not in found]:
        for x, value in zip(open_, pointwise.to_digits(open_, digits + _GUARD), strict=True):
            if not mp.isfinite(value):
                raise ConvergenceError("A constant in the formula has no finite value; print it without digits.")
            found[x] = _figure(_rounded(value, context))
    return [found[x] for x in constants]


def quick_figures(constants: Sequence[sp.Expr], digits: int) -> dict[sp.Expr, sp.Expr]:
    """Round those constants that depend on integrals and whose digits quadrature in doubles can settle."""
    context = _context(digits)
    found: dict[sp.Expr, sp.Expr] = {}
    open_ = [x for x in dict.fromkeys(constants) if compiled.has_integrals((x,))]
    for known in (k for k in (digits + 2, digits + 4) if k <= _DIGITS_OF_DOUBLES):
        for x, value in zip(open_, pointwise.to_digits_quickly(open_, known + 1) if open_ else (), strict=True):
            ends = {_rounded(value * (1 + sign * 10.0**-known), context) for sign in (-1, 1) if value is not None}
            found |= {x: _figure(ends.pop())} if len(ends) == 1 else {}
        open_ = [x for x in open_ if x not in found]
    return found


def _context(digits: int) -> decimal.Context:
    return decimal.Context(prec=digits, rounding=decimal.ROUND_HALF_UP)


def _rounded(value: Any, context: decimal.Context) -> decimal.Decimal:
    """Round to the context's precision, keeping any zeros at the end."""
    number = context.create_decimal(mp.nstr(value, context.prec + _GUARD))
    last = decimal.Decimal(1).scaleb(number.adjusted() - context.prec + 1)
    return number.quantize(last, context=context) if number and number.is_finite() else number


def _figure(number: decimal.Decimal) -> sp.Expr:
    if not number:
        return sp.S.Zero
    size = number.copy_abs()
    is_plain = -5 < size.adjusted() < len(size.as_tuple().digits)
    shown = Figure(f"{size:f}" if is_plain else f"{size:e}".replace("e+", "e"))
    return -shown if number < 0 else shown


class Decimals:
    """Folds the constants of formulas into decimals. ``meanings`` maps each label to the quantity that it names.

    Examples
    --------
    >>> k = sp.Symbol("k")
    >>> Decimals(5, {}).folded(18*k*(sp.pi**2 - 2*sp.zeta(3))/sp.pi**4)
    1.3795*k
    """

    def __init__(self, digits: int, meanings: Mapping[str, sp.Expr]) -> None:
        self._digits, self._as_product = digits, functools.cache(self._product_of)
        self._constants = {name: meaning for name, meaning in meanings.items() if not meaning.free_symbols}

    def collapsed(self, x: sp.Expr) -> sp.Expr:
        """Write out each abbreviation that is only a constant times a product of parameters."""
        found = {call: self._as_product(call) for call in within([x], Named) if call.free_symbols}
        return x.xreplace({call: product[0] * product[1] for call, product in found.items() if product})

    def _product_of(self, x: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """Split an expression into a constant and a product of parameters, or return None if it has no such form."""
        if x.is_Symbol:
            return sp.S.One, x
        if not x.free_symbols:
            return x, sp.S.One
        if isinstance(x, Named):
            inner = None if isinstance(x.definition, Integral) else self._as_product(x.spelled_out())
            return inner and (abbreviation("k", inner[0]), inner[1])
        if x.is_Pow:
            base = self._as_product(x.base) if x.exp.is_Integer else None
            return base and (base[0] ** x.exp, base[1] ** x.exp)
        parts = list(itertools.takewhile(bool, map(self._as_product, x.args))) if x.is_Add or x.is_Mul else []
        if not parts or len(parts) < len(x.args):
            return None
        constants, products = zip(*parts, strict=True)
        if x.is_Mul:
            return sp.Mul(*constants), sp.Mul(*products)
        return (sp.Add(*constants), products[0]) if len(set(products)) == 1 else None

    def _is_constant(self, x: sp.Expr) -> bool:
        return all(symbol.name in self._constants for symbol in within([x], sp.Symbol))

    def _is_irrational(self, x: sp.Expr) -> bool:
        """Whether it holds a constant other than a fraction."""
        return not x.is_Rational and (self._is_constant(x) or any(map(self._is_irrational, x.args)))

    def folded(self, x: sp.Expr) -> sp.Expr:
        """Fold the constants.

        A sum that holds constants is multiplied out or left in brackets, whichever is shorter.
        """
        if x.is_Add or self._is_constant(x):
            return self._sum(x)
        constant, factors = self._split(x)
        sums = [factor for factor in factors if factor.is_Add and self._is_irrational(factor)]
        if not sums:
            return unsorted_product([*self._figures([constant]), *map(self._inside, factors)])
        factors.remove(sums[0])
        total = self._sum(sums[0], constant)
        if factors and total.is_Add and ordered_terms(total)[0].could_extract_minus_sign():
            total = unsorted_product([sp.S.NegativeOne, unsorted(sp.Add, [-term for term in total.args])])
        return unsorted_product([*map(self._inside, factors), total])

    def _split(self, x: sp.Expr) -> tuple[sp.Expr, list[sp.Expr]]:
        constants, others = sp.sift(sp.Mul.make_args(x), self._is_constant, binary=True)
        return sp.Mul(*constants), others

    def _figures(self, constants: Sequence[sp.Expr]) -> list[sp.Expr]:
        named = {x: self._constants[x.name] for x in within(constants, sp.Symbol)}
        return figures([x.xreplace(named) for x in constants], self._digits)

    def _inside(self, factor: sp.Expr) -> sp.Expr:
        """Fold inside a power or a call. An argument with only rational constants, as in phi(delta/2), stays exact."""
        if not self._is_irrational(factor):
            return factor
        if factor.is_Add:
            return self._sum(factor)
        return factor.func(*(self.folded(x) if self._is_irrational(x) else x for x in factor.args), evaluate=False)

    def _sum(self, total: sp.Expr, scale: sp.Expr = sp.S.One) -> sp.Expr:
        forms = [self._terms(total, deep=deep) for deep in (False, True)]
        terms = min((form for form in forms if form is not None), key=self._length)
        constants = [scale * sp.Add(*each) for each in terms.values()]
        if len(terms) == len(sp.Add.make_args(total)) and any(map(self._has_open_sum, terms)):
            parts = [self.folded(unsorted_product([c, rest])) for c, rest in zip(constants, terms, strict=True)]
        else:
            pairs = zip(self._figures(constants), terms, strict=True)
            parts = [unsorted_product([c, *map(self._inside, self._split(rest)[1])]) for c, rest in pairs if c != 0]
        return unsorted(sp.Add, [term for part in parts for term in sp.Add.make_args(part)])

    def _has_open_sum(self, product: sp.Expr) -> bool:
        return any(factor.is_Add and self._is_irrational(factor) for factor in sp.Mul.make_args(product))

    def _length(self, terms: _Terms) -> int:
        """Estimate the printed length of the terms, counting each constant as one decimal."""

        def of(x: sp.Expr) -> int:
            if self._is_constant(x) and not x.is_Rational:
                return self._digits + 2
            return sum(map(of, x.args)) + len(x.args) if x.args else length(x)

        return sum(of(rest) + (self._digits + 4) * (not self._has_open_sum(rest)) for rest in terms)

    def _terms(self, x: sp.Expr, *, deep: bool) -> _Terms | None:
        """Group a sum's constants by what they multiply.

        ``deep`` multiplies out, and gives None if that is too long.
        """
        found: _Terms = {}
        for term in sp.Add.make_args(x):
            constant, factors = self._split(term)
            product = [(sp.S.One, constant)]
            for factor in factors:
                base, power = factor.as_base_exp()
                if not (deep and base.is_Add and power.is_Integer and power > 0):
                    product = [(rest * factor if rest != 1 else factor, c) for rest, c in product]
                    continue
                if (inner := self._terms(base, deep=True)) is None or len(product) * len(inner) ** power > _MOST_TERMS:
                    return None
                for _ in range(power):
                    pairs = itertools.product(product, inner.items())
                    product = [(rest * other, c * sp.Add(*each)) for (rest, c), (other, each) in pairs]
            for rest, c in product:
                number, others = self._split(rest)
                found.setdefault(sp.Mul(*others), []).append(c * number)
        return {rest: found[rest] for rest in sorted(found, key=sp.default_sort_key)}
