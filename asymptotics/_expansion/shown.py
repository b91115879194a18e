"""Formulas and the definitions that they rest on, as they are shown: arranged, rounded on request, or summarised."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import sympy as sp

from asymptotics._expansion.decimals import Decimals, figures, quick_figures
from asymptotics._expansion.notation import Entry, Notation
from asymptotics._expansion.signs import Signs, arranged
from asymptotics._expansion.terms import Label, length
from numeric.errors import AsymptoticsError

_SCREEN_LINES, _SCREEN_COLUMNS = 40, 100
_DIGITS_OF_VALUES = 7


def shown(
    notation: Notation, positives: Callable[[], Sequence[sp.Expr]], *, digits: int | None = None, briefly: bool = False
) -> tuple[list[sp.Expr | str], list[Entry]]:
    """Return the notation's expressions and the definitions that they need, ready to print.

    With ``briefly``, a few words stand for each expression that is longer than a screen.

    ``positives`` gives what is positive over the parameters' ranges, and ``digits`` asks for decimals.
    """
    signs, decimals = Signs(positives, notation.meanings), Decimals(digits or 0, notation.meanings)

    @functools.cache
    def formula(x: sp.Expr) -> sp.Expr:
        x = notation.labelled(decimals.collapsed(x) if digits else x)
        x = x if notation.is_long else arranged(x, signs.of)
        return decimals.folded(x) if digits else x

    def value(x: sp.Expr) -> sp.Expr | str:
        if briefly and (lines := _lines(notation, formula(x) if digits else x)) > _SCREEN_LINES:
            return f"about {float(f'{lines:.2g}'):,.0f} lines" + " with its definitions" * bool(notation.needed([x]))
        return formula(x)

    def definition(entry: Entry) -> Entry:
        """An abbreviation is shown as a coefficient is. An integrand, a density and the log odds stay as they are."""
        return replace(entry, value=formula(entry.value)) if isinstance(entry.label, Label) and not entry.law else entry

    values = list(map(value, notation.given))
    return values, notation.needed((x for x in values if not isinstance(x, str)), definition)


def with_numbers(
    notation: Notation, values: Iterable[sp.Expr | str], entries: list[Entry], digits: int | None = None
) -> list[Entry]:
    """The definitions, with the value of each integral without parameters that is used.

    Unless ``digits`` were asked for, a value that doubles do not settle is left out, since printing must be quick.
    """
    labels = notation.constant_integrals([*(x for x in values if not isinstance(x, str)), *(e.value for e in entries)])
    constants, numbers = [notation.meanings[label.name] for label in labels], {}
    with contextlib.suppress(AsymptoticsError):
        if digits:
            numbers = dict(zip(constants, figures(constants, digits), strict=True))
        else:
            numbers = quick_figures(constants, _DIGITS_OF_VALUES)
    found: dict[sp.Expr, list[tuple[Label, sp.Expr]]] = {}
    for (label, home), constant in zip(labels.items(), constants, strict=True):
        if constant in numbers:
            found.setdefault(home, []).append((label, numbers[constant]))
    return [replace(entry, values=tuple(found.get(entry.label, ()))) for entry in entries]


def remark(coefficients: Iterable[tuple[str, sp.Expr | str]], remedy: str | None) -> str:
    """Return the sentence that names the coefficients that were left out as too long, or "" if none was."""
    long = list(dict.fromkeys(name for name, value in coefficients if isinstance(value, str)))
    return f"What is longer than a screen is left out ({', '.join(long)}); {remedy}." * bool(long)


def _lines(notation: Notation, x: sp.Expr) -> int:
    """Estimate how many lines of a screen a formula fills, with its definitions."""
    lengths = [length(x), *(length(entry.value) + 40 * bool(entry.law) for entry in notation.needed([x]))]
    return sum(math.ceil((size + 8) / _SCREEN_COLUMNS) for size in lengths)
