"""The terms of a printed formula: the symbols that stand for labels and decimals, their order, and their length."""

from __future__ import annotations

import functools
import re
from typing import Any

import sympy as sp

from asymptotics._algebra.named import Named


class Label(sp.Symbol):
    """The printed name of a defined quantity. It goes last in a product, where a function would."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 4, 0, "Label"

    def sort_key(self, order: Any = None) -> Any:
        return self.class_key(), (1, (_in_order(self.name),)), sp.S.One.sort_key(), sp.S.One


class Figure(sp.Symbol):
    """A rounded number, whose name is its digits. It goes first in a product, and SymPy does no arithmetic with it."""

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 1, 1, "Figure"


@functools.lru_cache(maxsize=2**14)
def _in_order(name: str) -> str:
    """Return a key that sorts I_2 before I_10."""
    return re.sub(r"(?<=_)\d+$", lambda number: number[0].zfill(6), name)


def length(x: sp.Expr) -> int:
    """Estimate how many characters a formula takes as text, with labels. That is far quicker than printing it."""
    if isinstance(x, Named):
        return 4
    if not x._args:
        return len(x.name) if x.is_Symbol else len(str(x.p)) + len(str(x.q)) * (x.q > 1) if x.is_Rational else 3
    around = 3 * len(x.args) - 1 if x.is_Add else len(x.args) - 1 + (len(type(x).__name__) + 2) * bool(x.is_Function)
    return around + sum(map(length, x.args))


@functools.lru_cache(maxsize=2**14)
def _marks(factor: sp.Expr) -> tuple[Any, ...]:
    """What one factor adds to each part of `_place`. It is kept, as the terms of a long formula share their factors."""
    base, k = factor.as_base_exp()
    degree = 0 if not k.is_Number or type(base) is Figure else -(k.p if k.is_Integer else k)
    return (
        type(base) is Figure or bool(base.is_Rational and k.is_Integer),
        (isinstance(base, Label), _in_order(str(base))) if base.is_Function or type(base) is Label else None,
        *(degree if base.is_Symbol and base.name == name else 0 for name in ("n", "p", "delta")),
        degree if base.is_Symbol else 0,
        factor.is_number,
        degree if base is sp.pi else 0,
    )


def _place(term: sp.Expr) -> tuple[Any, ...]:
    """The key by which the terms of a sum are sorted."""
    factors = [x for x in sp.Mul.make_args(term) if not x.is_Rational] or [sp.S.One]
    rational, special, *degrees, number, of_pi = zip(*map(_marks, factors), strict=True)
    return all(rational), sorted(filter(None, special)), *map(sum, degrees), all(number), sum(of_pi)


def _is_negated(term: sp.Expr) -> bool:
    """Say whether a term is printed with a minus sign. A fraction in front shows that far sooner than SymPy does."""
    first = sp.Mul.make_args(term)[0]
    return bool(first.p < 0 if first.is_Rational else term.could_extract_minus_sign())


def ordered_terms(total: sp.Expr, *, inner: bool = False) -> list[sp.Expr]:
    """The terms of a sum as they are printed: by special function, then by falling powers of p and of delta.

    A number goes last. A sum of two terms, or an ``inner`` one, opens with a minus sign only if it must.
    """
    terms = sorted(sp.Add.make_args(total), key=_place)
    if inner or len(terms) == 2:
        first = next((place for place, term in enumerate(terms) if not _is_negated(term)), 0)
        terms.insert(0, terms.pop(first))
    return terms
