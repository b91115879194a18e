"""Symbols that carry their meaning with them, so that a formula needs no table beside it."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any, Self, cast

import sympy as sp

from asymptotics._algebra.named import fingerprint


class Tagged(sp.Symbol):
    """A symbol with a ``tag``: a SymPy expression, a tuple or a dataclass. Two are equal only if their tags are too."""

    __slots__ = ("_key", "tag")
    tag: Any

    def __new__(cls, name: str, tag: Any, **assumptions: Any) -> Self:
        cls._sanitize(assumptions, cls)
        symbol: Self = sp.Symbol.__xnew__(cls, name, **assumptions)
        symbol.tag, symbol._key = tag, fingerprint(tag)
        return symbol

    def _hashable_content(self) -> tuple[Any, ...]:
        return *super()._hashable_content(), self._key

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.tag), self._assumptions_orig

    @classmethod
    def within(cls, expressions: Iterable[sp.Expr]) -> list[Self]:
        """The symbols of this class that the expressions hold, in a reproducible order."""
        return list(_within(cast(Any, cls), *expressions))


@functools.lru_cache(maxsize=256)
def _within(kind: type[Tagged], *expressions: sp.Expr) -> tuple[Any, ...]:
    """Find the symbols of a kind. It is cached, since a verb asks about the same few expressions many times."""
    return tuple(sorted(sp.Tuple(*expressions).atoms(kind), key=lambda symbol: (symbol.name, symbol._key)))


class Constant(Tagged):
    """A constant of the user's, such as a bandwidth. Its tag is the open interval in which it lies.

    Examples
    --------
    >>> level = Constant.between("q", sp.S.Zero, sp.S.One)
    >>> sign_of(1 - level), sign_of(level - sp.S.Half)
    (1, 0)
    """

    __slots__ = ()

    @classmethod
    def between(cls, name: str, lower: sp.Expr, upper: sp.Expr) -> Constant:
        sign = {"positive": True} if lower >= 0 else {"negative": True} if upper <= 0 else {"real": True}
        return cls(name, (lower, upper), **sign)


def inside(ends: tuple[sp.Expr, sp.Expr], t: sp.Expr) -> sp.Expr:
    """A point that runs over an interval as t runs over the positive numbers."""
    lower, upper = ends
    if lower.is_infinite:
        return t - 1 / t if upper.is_infinite else upper - t
    return lower + t if upper.is_infinite else (lower + upper * t) / (1 + t)


def sign_of(x: sp.Expr, ranges: Mapping[sp.Symbol, tuple[sp.Expr, sp.Expr]] | None = None) -> int:
    """1 or -1 where x is seen to have that sign over the ranges of its constants and other symbols, and otherwise 0."""
    if x.is_positive or x.is_negative:
        return 1 if x.is_positive else -1
    known = {constant: constant.tag for constant in x.atoms(Constant)} | dict(ranges or {})
    finite = {symbol: ends for symbol, ends in known.items() if x.has(symbol) and any(end.is_finite for end in ends)}
    above, below = x.xreplace({s: inside(ends, sp.Dummy(positive=True)) for s, ends in finite.items()}).as_numer_denom()
    signs = [1 if part.is_positive else -1 if part.is_negative else 0 for part in (sp.expand_mul(above), below)]
    if isinstance(x, sp.log) and not all(signs):
        return sign_of(x.args[0] - 1, ranges)
    return signs[0] * signs[1]
