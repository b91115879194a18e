"""What is printed of one or more series, ready to be set as text or as LaTeX."""

from collections.abc import Mapping
from dataclasses import dataclass

import sympy as sp

from asymptotics._expansion.notation import Entry, Notation


@dataclass(frozen=True)
class Term:
    """One printed coefficient, named ``stem`` with an ``index``, and divided by the product of ``sizes``.

    A ``value`` that is text stands for a formula too long to show.
    """

    stem: str
    index: str
    sizes: tuple[sp.Symbol, ...]
    value: sp.Expr | str

    @property
    def name(self) -> str:
        return self.stem + self.index

    @property
    def divisor(self) -> list[tuple[sp.Symbol, int]]:
        """Each size with its power."""
        return [(size, self.sizes.count(size)) for size in dict.fromkeys(self.sizes)]


@dataclass(frozen=True)
class Series:
    """``title`` is the sum of ``terms``, with a remainder in this power of 1/n.

    Given a ``formula`` in the terms' names, it is that instead. One such as [[a, b], [b, c]] is a matrix.
    """

    title: str
    remainder: sp.Rational
    terms: tuple[Term, ...]
    formula: str = ""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Series over one list of definitions. ``texts`` are the user's own words in the titles and conventions.

    The ``remark`` says how to get what is left out. For an ``error_rate``, delta is the distance Δ.
    """

    series: tuple[Series, ...]
    entries: tuple[Entry, ...]
    conventions: Mapping[str, str]
    notation: Notation
    texts: tuple[str, ...] = ()
    remark: str = ""
    error_rate: bool = False
