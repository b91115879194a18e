"""Named means over the rows of a design."""

from __future__ import annotations

import functools
import hashlib
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from asymptotics._algebra.named import Integral, Measure, abbreviation, definitions

_MOST_LISTED = 12


def listed(column: Sequence[sp.Rational]) -> str:
    """Write a column as text in brackets. A long one is cut short, and ends with its number of rows."""
    first = [str(x) if x.q < 10 else f"{float(x):.6g}" for x in column[:_MOST_LISTED]]
    return f"({', '.join(first)}{f', ... {len(column)} rows' * (len(column) > _MOST_LISTED)})"


class Rows:
    """A table of numbers. It is compared and hashed by a digest, so that a formula costs the same for any length."""

    def __init__(self, rows: Iterable[tuple[sp.Rational, ...]]) -> None:
        self.rows = tuple(rows)
        self._key = hashlib.sha256(repr([[(x.p, x.q) for x in row] for row in self.rows]).encode()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"Rows({self._key})"

    @cached_property
    def doubles(self) -> list[tuple[float, ...]]:
        """The columns of the table, as floats."""
        return [tuple(x.p / x.q for x in column) for column in zip(*self.rows, strict=True)]


@dataclass(frozen=True, kw_only=True)
class Design(Measure):
    """The law that gives each row of ``table`` the same weight. ``variable`` is the first of its ``columns``."""

    columns: tuple[sp.Symbol, ...]
    table: Rows

    @classmethod
    def of(cls, columns: tuple[sp.Symbol, ...], table: Rows) -> Design:
        return cls(variable=columns[0], density=sp.S.One, columns=columns, table=table)


@dataclass(frozen=True, kw_only=True, eq=False)
class RowMean(Integral):
    """The mean over a design's rows of ``body`` · Π factors[i]^powers[i]. Means with the same body form a family.

    Examples
    --------
    >>> z, b = sp.symbols("z b", real=True)
    >>> design = Design.of((z,), Rows([(sp.S(0),), (sp.S(2),)]))
    >>> mean = RowMean(stem="W", parameters=(b,), body=sp.exp(b * z), law=design, factors=(z,), powers=(1,))
    >>> mean(b).spelled_out(), mean(b).diff(b).spelled_out()
    (exp(2*b), 2*exp(2*b))
    """

    law: Design
    factors: tuple[sp.Expr, ...]
    powers: tuple[int, ...]

    @cached_property
    def family(self) -> str:
        return replace(self, powers=()).key

    @property
    def name(self) -> str:
        return "_".join([self.stem, *map(str, self.powers)])

    @property
    def monomial(self) -> sp.Expr:
        return sp.Mul(*map(sp.Pow, self.factors, self.powers))

    @property
    def kernel(self) -> sp.Expr:
        return self.body * self.monomial

    def written_out(self, values: dict[sp.Symbol, sp.Expr]) -> sp.Expr:
        rows = self.law.table.rows
        terms = (self.kernel.xreplace(values | dict(zip(self.law.columns, row, strict=True))) for row in rows)
        return sp.Add(*terms) / len(rows)

    def derivative(self, parameter: sp.Symbol) -> sp.Expr:
        """Differentiate the mean. Any ``factors`` that this brings out join ``powers``, so that few families arise."""
        if (slope := sp.factor_terms(self.body.diff(parameter))) == 0:
            return slope
        found = slope.as_powers_dict()
        more = [k if (k := sp.S(found.get(x, 0))).is_Integer and k > 0 else 0 for x in self.factors]
        body = slope / sp.Mul(*map(sp.Pow, self.factors, more))
        powers = tuple(int(j + k) for j, k in zip(self.powers, more, strict=True))
        return replace(self, stem=self.stem if body == self.body else f"d{self.stem}", body=body, powers=powers)(
            *self.parameters
        )

    def about_centres(self) -> sp.Expr:
        """The same mean by the binomial theorem, from means of powers of each factor less a centre.

        The powers of a column such as calendar years are nearly proportional, so a formula cancels most digits of
        their means. Here it cancels sums that can be taken with more digits. Any centre is exact. This one is near the
        factor's mean if that is large beside its spread, and otherwise near zero, so that nothing new cancels.
        """
        moves = tuple(sp.Symbol(f"centre{j}'", real=True) for j in range(len(self.factors)))
        moved = _Centred(
            stem=f"{self.stem}c",
            parameters=(*self.parameters, *moves),
            body=self.body,
            law=self.law,
            factors=tuple(x - move for x, move in zip(self.factors, moves, strict=True)),
            powers=(),
        )
        centres, terms = [_centre(self.law, x) for x in self.factors], []
        for own in itertools.product(*(range(k + 1) for k in self.powers)):
            weights = (math.comb(k, j) * c ** (k - j) for c, k, j in zip(centres, self.powers, own, strict=True))
            terms.append(sp.Mul(*weights, replace(moved, powers=own)(*self.parameters, *centres)))
        return sp.Add(*terms)

    @property
    def has_centres(self) -> bool:
        return not self.factors or isinstance(self, _Centred)


class _Centred(RowMean):
    """A mean that `RowMean.about_centres` is written in."""


@functools.lru_cache(maxsize=64)
def _centre(design: Design, factor: sp.Expr) -> sp.Expr:
    mean, square = (
        RowMean(stem=stem, parameters=(), body=body, law=design, factors=(), powers=())()
        for stem, body in (("mean", factor), ("square", factor**2))
    )
    return abbreviation("centre", mean * (mean**2 / (square + sp.Rational(1, 10**60))) ** 16)


def designs(expressions: Iterable[sp.Expr]) -> list[Design]:
    """List the designs that the expressions average over, at any depth."""
    return list(dict.fromkeys(found.law for found in definitions(expressions) if isinstance(found, RowMean)))
