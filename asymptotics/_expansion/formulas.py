"""Formulas that belong together and are no series in 1/n, printed and evaluated as an expansion's coefficients are."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.latex import displayed, sheet_latex, stacked
from asymptotics._expansion.notation import notation_of
from asymptotics._expansion.printed import IN_PYTHON
from asymptotics._expansion.sheet import Series, Sheet, Term
from asymptotics._expansion.shown import remark, shown, with_numbers
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import definition_text, sheet_text, value_text
from numeric.precision import methods_in_turn

Statement = tuple[str, str, dict[tuple[str, str], sp.Expr]]
"""The two sides of an equation as text, and the formula for each name in it, by that name's stem and index."""


@methods_in_turn
@dataclass(frozen=True, repr=False)
class Formulas(ABC):
    """The base of results that are a set of formulas, and no series in 1/n.

    The formulas are stored as the terms of the expansion ``held``, which keeps their parameters and their range with
    them.
    """

    held: Expansion

    @abstractmethod
    def statements(self) -> Sequence[Statement]:
        """Return the equations that are printed above the definitions."""

    @property
    def subject(self) -> Subject:
        assert self.held.subject
        return self.held.subject

    @property
    def title(self) -> str:
        return self.held.title

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that need a value."""
        return self.held.parameters

    @property
    def conventions(self) -> dict[str, str]:
        """The settings under which the formulas hold."""
        return self.held.conventions

    def _stem(self, candidates: str) -> str:
        """Return the first of these letters that is not yet in use with a number after it."""
        notation = self.held.notation()
        return next(stem for stem in candidates if not notation.has_numbered(stem, labels=True))

    def _sheet(self, remedy: str | None = None) -> Sheet:
        statements = self.statements()
        notation = notation_of([x for *_, own in statements for x in own.values()], self.parameters)
        values, entries = shown(notation, self.subject.positives, briefly=bool(remedy))
        rest = iter(values)
        series = tuple(
            Series(left, sp.S.Zero, tuple(Term(*name, (), next(rest)) for name in own), right)
            for left, right, own in statements
        )
        return Sheet(
            series=series,
            entries=tuple(with_numbers(notation, values, entries)),
            conventions=self.conventions,
            notation=notation,
            texts=self.subject.texts,
            remark=remark(((term.name, term.value) for one in series for term in one.terms), remedy),
            error_rate=self.held.of_error_rate,
        )

    def latex(self) -> str:
        """The formulas and their definitions as an ``aligned`` block, for use in math mode with amsmath."""
        return stacked([sheet_latex(self._sheet())])

    def display(self) -> str:
        """Return `latex` as a displayed equation, for use in running text."""
        return displayed([sheet_latex(self._sheet())])

    def summary(self, remedy: str = IN_PYTHON) -> str:
        """Return the text, with each formula longer than a screen left out. ``remedy`` says how to see those."""
        return sheet_text(self._sheet(remedy))

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        sheet = self._sheet()
        return {
            "quantity": self.title,
            "conventions": self.conventions,
            "parameters": [symbol.name for symbol in self.parameters],
            "statements": [f"{one.title} = {one.formula}" for one in sheet.series],
            "formulas": {term.name: value_text(term.value) for one in sheet.series for term in one.terms},
            "definitions": [definition_text(entry) for entry in sheet.entries],
            "latex": stacked([sheet_latex(sheet)]),
        }

    def __str__(self) -> str:
        return sheet_text(self._sheet())

    def __repr__(self) -> str:
        return self.summary()

    def _repr_latex_(self) -> str:
        return f"$${stacked([sheet_latex(self._sheet(IN_PYTHON))])}$$"
