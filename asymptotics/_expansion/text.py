"""Formulas as terminal text, in a form that the parser reads back."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from asymptotics._expansion.notation import Entry, Notation, ordered_terms


class _Printer(StrPrinter):
    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return ordered_terms(expr)

    def _print_Abs(self, expr: sp.Expr) -> str:
        return f"abs({self._print(expr.args[0])})"

    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"


def text(expression: sp.Expr) -> str:
    return str(_Printer().doprint(expression)).replace("**", "^")


def definition_text(entry: Entry) -> str:
    law = entry.law
    if law is None:
        return f"{entry.label} = {text(entry.value)}"
    x = text(law.variable)
    if not law.normal:
        support = ("the integers from {} to {}" if law.discrete else "({}, {})").format(
            text(law.lower), text(law.upper)
        )
        where = f"{x} with {'probabilities' if law.discrete else 'density'} {entry.density} on {support}"
        return f"{entry.label} = {entry.mean}[{text(entry.value)}],  {where}"
    ends = [text(end) for end in (law.lower, law.variable, law.upper) if not end.is_infinite]
    region = f"; {' < '.join(ends)}" if len(ends) > 1 else ""
    normal = f"{entry.normal}({', '.join(map(text, law.normal))})"
    return f"{entry.label} = {entry.mean}[{text(entry.value)}{region}],  {x} ~ {normal}"


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def coefficient_names(stem: str, count: int, notation: Notation) -> list[str]:
    """c0, c1, ..., or c[0], c[1], ... where the user has such a symbol."""
    return [f"{stem}[{k}]" if notation.has_numbered(stem) else f"{stem}{k}" for k in range(count)]


def expansion_text(titles: Sequence[tuple[str, int]], conventions: Mapping[str, str], notation: Notation) -> str:
    """Series over one list of definitions. Each has a title, and so many of the notation's expressions as its terms."""
    lines, values = [], iter(notation.expressions)
    for title, count in titles:
        names = coefficient_names("c", count, notation)
        series = " + ".join(name + {0: "", 1: "/n"}.get(k, f"/n^{k}") for k, name in enumerate(names))
        lines += ["", f"{title} = {series} + {notation.word('O')}(n^-{count})", ""]
        lines += [f"  {name} = {text(next(values))}" for name in names]
    if notation.entries:
        lines += ["", "where", *(f"  {definition_text(entry)}" for entry in notation.entries)]
    if conventions:
        lines += ["", f"with {settings_text(conventions)}"]
    return "\n".join(lines[1:])
