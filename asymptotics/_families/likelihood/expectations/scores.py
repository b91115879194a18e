"""Moments in a full exponential family, whatever its statistics look like."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.logs import LogField, Powers, monomials, separated

_Row = dict[Any, Ratio]


class Scores:
    """The means of products of scores in a full exponential family.

    A family is a full exponential one if the derivatives of its scores U are affine in the scores.

    For any polynomial f in the scores, E[f Uⱼ] = ∂ⱼE[f] - E[∂ⱼf] then lowers the degree, and so gives the mean of every
    product of functions that are affine in the scores. The statistics are never named: they may be log(x(2 - x)), or
    an indicator.
    """

    def __init__(self, field: LogField, x: sp.Symbol, scores: dict[sp.Symbol, Ratio]) -> None:
        self._field, self._x, self._symbols = field, x, list(scores)
        self._below = product(field, (separated(score.denominator, x)[1] for score in scores.values()))
        self._pivots: list[tuple[Powers, _Row]] = []
        self._moment: Any = functools.cache(self._lowered)
        self._affine: dict[int, tuple[Ratio, list[Ratio] | None]] = {}
        for place, function in enumerate([field(1), *scores.values()]):
            row = self._reduced(function, {place: field(-1)})
            if (pivot := next((key for key in row if not isinstance(key, int)), None)) is not None:
                self._pivots.append((pivot, row))
        self._slopes = [[self._in_scores(score.diff(symbol)) for symbol in scores] for score in scores.values()]

    @classmethod
    def find(cls, field: LogField, density: Density) -> Scores | None:
        """The family in the estimated parameters, if they leave the support alone."""
        if sp.Tuple(density.lower, density.upper).has(*density.estimated):
            return None
        scores = {symbol: field.reduced(field(density.log_density).diff(symbol)) for symbol in density.estimated}
        found = cls(field, density.variable, scores)
        return found if all(slope is not None for slope in itertools.chain(*found._slopes)) else None

    def _reduced(self, function: Ratio, start: _Row) -> _Row:
        """The function's monomials, less those of 1 and of the scores. Under each one's number is what was taken."""
        row: _Row = {**monomials(self._field.reduced(function * self._below), self._x), **start}
        for pivot, own in self._pivots:
            if pivot in row:
                factor = row[pivot] / own[pivot]
                row |= {key: row.get(key, self._field(0)) - factor * c for key, c in own.items()}
                row = {key: c for key, c in row.items() if c}
        return {key: c for key, c in row.items() if c}

    def _in_scores(self, function: Ratio) -> list[Ratio] | None:
        """The coefficients of 1 and of each score, if the function is affine in them."""
        if id(function) not in self._affine:
            row, places = self._reduced(function, {}), range(1 + len(self._symbols))
            found = [row.get(place, self._field(0)) for place in places] if row.keys() <= set(places) else None
            self._affine[id(function)] = function, found
        return self._affine[id(function)][1]

    def expect(self, factors: Sequence[Ratio]) -> Ratio | None:
        """The mean of a product of functions, or None unless each is affine in the scores."""
        forms = [form for factor in factors if (form := self._in_scores(factor)) is not None]
        if len(forms) < len(factors):
            return None
        choices = itertools.product(*([(place, c) for place, c in enumerate(form) if c] for form in forms))
        return self._field.reduced(
            self._field.sum(
                product(self._field, (c for _, c in choice)) * self._of([place for place, _ in choice])
                for choice in choices
            )
        )

    def _of(self, places: Sequence[int]) -> Ratio:
        """The mean of a product of scores, which are numbered from 1. Number 0 is the constant."""
        moment: Ratio = self._moment(tuple(sorted(filter(None, places))))
        return moment

    def _lowered(self, places: tuple[int, ...]) -> Ratio:
        if not places:
            return self._field(1)
        *others, last = places
        moved = (
            c * self._of([*others[:i], *others[i + 1 :], new])
            for i, place in enumerate(others)
            for new, c in enumerate(self._slopes[place - 1][last - 1] or ())
            if c
        )
        return self._of(others).diff(self._symbols[last - 1]) - self._field.sum(moved)
