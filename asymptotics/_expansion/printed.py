"""An expansion as it is printed: with its signs arranged, and on request with decimals or in the class sizes."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Protocol

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._expansion.class_sizes import SIZES, in_class_sizes
from asymptotics._expansion.composed import is_resized, put
from asymptotics._expansion.decimals import MOST_DIGITS
from asymptotics._expansion.latex import displayed, sheet_latex, stacked
from asymptotics._expansion.notation import Notation, notation_of
from asymptotics._expansion.sheet import Series, Sheet, Term
from asymptotics._expansion.shown import remark, shown, with_numbers
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import definition_text, divisor_text, sheet_text, text, values_text
from numeric.errors import InputError, UnsupportedError
from numeric.precision import methods_in_turn

IN_PYTHON = "print() or .latex() gives it whole"


class _Expansion(Protocol):
    """The parts of an `Expansion` that printing reads. The class itself cannot be imported, as it imports this file."""

    @property
    def terms(self) -> tuple[sp.Expr, ...]: ...
    @property
    def parameters(self) -> tuple[sp.Symbol, ...]: ...
    @property
    def subject(self) -> Subject | None: ...
    @property
    def fixed(self) -> tuple[tuple[sp.Symbol, sp.Expr], ...]: ...
    @property
    def of_error_rate(self) -> bool: ...
    @property
    def remainder(self) -> sp.Rational: ...
    @property
    def title(self) -> str: ...
    @property
    def conventions(self) -> dict[str, str]: ...


@methods_in_turn
class Printed:
    """Expansions in the form that `Expansion.printed` asked for. ``str`` gives the text, and `latex` the LaTeX.

    Examples
    --------
    >>> from asymptotics import mean
    >>> print(mean("D^2", fraction="f", order=1).printed(class_sizes=True))  # doctest: +ELLIPSIS
    mean(D^2) = c0 + a1/n1 + a2/n2 + a3/n + O(n^-2)
    <BLANKLINE>
      c0 = delta^2
      a1 = p
      a2 = p
      a3 = delta^2*(p + 1)
    ...
    """

    def __init__(self, each: Sequence[_Expansion], *, digits: int | None = None, class_sizes: bool = False) -> None:
        if digits is not None and (not isinstance(digits, Integral) or not 1 <= int(digits) <= MOST_DIGITS):
            raise InputError(f"digits must be a whole number from 1 to {MOST_DIGITS}, not {digits!r}.")
        self._each, self._digits, self._class_sizes = tuple(each), digits and int(digits), class_sizes
        self._terms = [
            in_class_sizes(one.terms, _share(one)) if class_sizes else {(2,) * k: c for k, c in enumerate(one.terms)}
            for one in each
        ]

    @property
    def expr(self) -> sp.Expr:
        """The truncated series in the printed sizes, with exact constants. Several series make a tuple."""
        terms = iter(self._notation().as_calls())
        totals = [sp.Add(*(next(terms) / sp.Mul(*(SIZES[i] for i in key)) for key in own)) for own in self._terms]
        return totals[0] if len(totals) == 1 else sp.Tuple(*totals)

    def _notation(self) -> Notation:
        symbols = [symbol for one in self._each for symbol in (*one.parameters, *dict(one.fixed))]
        return notation_of([c for own in self._terms for c in own.values()], [*symbols, *SIZES * self._class_sizes])

    def _positives(self) -> list[sp.Expr]:
        return [put(x, one.fixed) for one in self._each if one.subject for x in one.subject.positives()]

    def sheet(self, remedy: str | None = None, *, with_values: bool = True) -> Sheet:
        """Return what is to be printed. With a ``remedy``, a coefficient longer than a screen is left out."""
        notation = self._notation()
        values, entries = shown(notation, self._positives, digits=self._digits, briefly=bool(remedy))
        rest, series = iter(values), []
        for one, own in zip(self._each, self._terms, strict=True):
            terms = (Term(*self._name(key, notation), tuple(SIZES[i] for i in key), next(rest)) for key in own)
            series.append(Series(one.title, one.remainder, tuple(terms)))
        conventions = {key: stated for one in self._each for key, stated in one.conventions.items()}
        return Sheet(
            series=tuple(series),
            entries=tuple(with_numbers(notation, values, entries, self._digits) if with_values else entries),
            conventions=conventions | ({"fraction": "n1/n", "n": "n1 + n2"} if self._class_sizes else {}),
            notation=notation,
            texts=tuple(words for one in self._each if one.subject for words in one.subject.texts),
            remark=remark(((term.name, term.value) for one in series for term in one.terms), remedy),
            error_rate=any(one.of_error_rate for one in self._each),
        )

    def _name(self, places: tuple[int, ...], notation: Notation) -> tuple[str, str]:
        """Name a coefficient: c1 multiplies 1/n. In the class sizes each order has a letter, so b13 is over n1·n."""
        if not (self._class_sizes and places):
            return "c", f"[{len(places)}]" if notation.has_numbered("c") else str(len(places))
        stems = [stem for stem in "abeghqrsuvxyz" if not notation.has_numbered(stem, labels=True)]
        return stems[len(places) - 1], "".join(str(i + 1) for i in places)

    def _apart(self) -> list[Printed]:
        if len(self._each) == 1:
            return [self]
        return [Printed([one], digits=self._digits, class_sizes=self._class_sizes) for one in self._each]

    def latex(self) -> str:
        """The formulas and their definitions, for use in math mode with amsmath."""
        return stacked([sheet_latex(one.sheet()) for one in self._apart()])

    def display(self) -> str:
        """Return `latex` as a displayed equation, for use in running text. A tall one may break across pages."""
        return displayed([sheet_latex(one.sheet()) for one in self._apart()])

    def summary(self, remedy: str = IN_PYTHON) -> str:
        """Return the text, with each coefficient longer than a screen left out. ``remedy`` says how to see those."""
        return sheet_text(self.sheet(remedy))

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold. The terms of several series follow one another."""
        sheet = self.sheet()
        terms = [
            {"quantity": one.title, "name": term.name, "divisor": divisor_text(term), "coefficient": text(term.value)}
            for one in sheet.series
            for term in one.terms
        ]
        return {
            "terms": terms,
            "definitions": [line for entry in sheet.entries for line in (definition_text(entry), *values_text(entry))],
            "latex": self.latex(),
        }

    def __str__(self) -> str:
        return sheet_text(self.sheet())

    def __repr__(self) -> str:
        return self.summary()

    def _repr_latex_(self) -> str:
        return f"$${stacked([sheet_latex(one.sheet(IN_PYTHON)) for one in self._apart()])}$$"


def _share(expansion: _Expansion) -> sp.Symbol:
    """Return the symbol that stands for n1/n, or refuse a series that cannot be written in the class sizes."""
    stated, symbols = expansion.conventions, {symbol.name: symbol for symbol in expansion.parameters}
    if not expansion.of_error_rate:
        raise UnsupportedError("Only an error rate has two class sizes; print this series in 1/n.")
    if stated.get("sampling") != "separate":
        raise UnsupportedError("Under mixed sampling the class sizes are random; derive it with sampling='separate'.")
    if is_resized(expansion.subject):
        raise UnsupportedError(
            f"After a change of {n} the classes no longer add up to it; print the series as derived."
        )
    if stated["fraction"] not in symbols or stated["fraction"] == stated["prior"]:
        raise InputError("A form in n1 and n2 needs their ratio left free; derive it with a new symbol, fraction='f'.")
    if clash := [size.name for size in SIZES if size.name in symbols]:
        raise InputError(f"{clash[0]} is the size of a class here; give your symbol another name.")
    return symbols[stated["fraction"]]
