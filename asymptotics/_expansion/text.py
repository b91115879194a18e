"""Formulas as terminal text, in a form that the parser reads back."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from asymptotics._algebra.design import Design
from asymptotics._expansion.notation import Entry, Notation
from asymptotics._expansion.sheet import Sheet, Term
from asymptotics._expansion.terms import ordered_terms


@functools.lru_cache(maxsize=2**14)
def _power_of_symbol(x: sp.Expr) -> tuple[Any, str] | None:
    """The sort key and the text of a symbol or of a positive whole power of one. Anything else has None."""
    base, k = x.as_base_exp()
    return (x.sort_key(), text(x)) if base.is_Symbol and k.is_Integer and k.p > 0 else None


class _Printer(StrPrinter):
    def _print_Add(self, expr: sp.Expr, order: Any = None) -> str:
        terms = ordered_terms(expr, inner=self._print_level > 1)
        first, *rest = (f"({self._print(term)})" if term.is_Add else self._print(term) for term in terms)
        return " ".join([first, *(f"- {term[1:]}" if term[0] == "-" else f"+ {term}" for term in rest)])

    def _print_Mul(self, expr: sp.Expr) -> str:
        """A fraction times powers of symbols and a sum is written at once. A long formula has tens of thousands."""
        first, *rest = expr.args
        c, factors = (first, rest) if first.is_Rational else (sp.S.One, expr.args)
        sums, powers = [x for x in factors if x.is_Add], [_power_of_symbol(x) for x in factors if not x.is_Add]
        if None in powers or len(sums) > 1:
            return str(super()._print_Mul(expr))
        parts = sorted([*filter(None, powers), *(((x.class_key(),), f"({self._print(x)})") for x in sums)])
        above = [str(abs(c.p))] * (abs(c.p) != 1) + [written for _, written in parts]
        return ("-" if c.p < 0 else "") + "*".join(above) + (f"/{c.q}" if c.q != 1 else "")

    def _print_Abs(self, expr: sp.Expr) -> str:
        return f"abs({self._print(expr.args[0])})"

    def _print_MinMaxBase(self, expr: sp.Expr) -> str:
        return f"{type(expr).__name__.lower()}({self.stringify(sp.ordered(expr.args), ', ')})"

    def _print_Exp1(self, expr: sp.Expr) -> str:
        return "exp(1)"


def text(expression: sp.Expr) -> str:
    """Write a formula as text, with ^ for powers."""
    return str(_Printer().doprint(expression)).replace("**", "^")


def power_text(power: sp.Rational) -> str:
    """Write n^-power as text."""
    return f"n^-{power}" if power.is_Integer else f"n^(-{power})"


def definition_text(entry: Entry) -> str:
    law = entry.law
    if law is None:
        return f"{entry.label} = {text(entry.value)}"
    if isinstance(law, Design):
        columns = ", ".join(map(text, law.columns))
        return f"{entry.label} = the mean of {text(entry.value)} over the rows of {columns}{entry.rows}"
    x = text(law.variable)
    if not law.normal:
        support = ("the integers from {} to {}" if law.discrete else "({}, {})").format(
            text(law.lower), text(law.upper)
        )
        if law.is_part:  # E[...] would read as a mean given that part.
            value = (
                "" if entry.value == 1 else f"({text(entry.value)})*" if entry.value.is_Add else f"{text(entry.value)}*"
            )
            return (
                f"{entry.label} = the {'sum' if law.discrete else 'integral'} of {value}{entry.density} over {support}"
            )
        where = f"{x} with {'probabilities' if law.discrete else 'density'} {entry.density} on {support}"
        return f"{entry.label} = {entry.mean}[{text(entry.value)}],  {where}"
    ends = [text(end) for end in (law.lower, law.variable, law.upper) if not end.is_infinite]
    region = f"; {' < '.join(ends)}" if len(ends) > 1 else ""
    normal = f"{entry.normal}({', '.join(map(text, law.normal))})"
    mean = f"{entry.mean}[{text(entry.value)}{region}]"
    if entry.unknowns:
        others = "".join(f", with {other}," for other in entry.unknowns if other != entry.label)
        mean = f"the root{others} of {mean} = 0"
    return f"{entry.label} = {mean},  {x} ~ {normal}"


def values_text(entry: Entry) -> list[str]:
    """Return a line with the numerical values of what an entry defines, or no line if it has none."""
    return [", ".join(f"{label} = {text(value)}" for label, value in entry.values)] * bool(entry.values)


def where_text(entries: Sequence[Entry]) -> list[str]:
    """The lines of a list of definitions."""
    lines = ["where"] * bool(entries)
    for entry in entries:
        lines += [f"  {definition_text(entry)}", *(f"    so {line}" for line in values_text(entry))]
    return lines


def value_text(value: sp.Expr | str) -> str:
    """A formula, or in brackets the words that stand for a long one."""
    return f"[{value}]" if isinstance(value, str) else text(value)


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


def coefficient_names(stem: str, count: int, notation: Notation) -> list[str]:
    """c0, c1, ..., or c[0], c[1], ... where the user has such a symbol."""
    return [f"{stem}[{k}]" if notation.has_numbered(stem) else f"{stem}{k}" for k in range(count)]


def divisor_text(term: Term) -> str:
    return "*".join(size.name + f"^{k}" * (k > 1) for size, k in term.divisor) or "1"


def sheet_text(sheet: Sheet) -> str:
    lines = []
    for series in sheet.series:
        below = ({0: "", 1: "/{}"}.get(len(term.divisor), "/({})").format(divisor_text(term)) for term in series.terms)
        total = " + ".join(term.name + divisor for term, divisor in zip(series.terms, below, strict=True))
        total = series.formula or f"{total} + {sheet.notation.word('O')}({power_text(series.remainder)})"
        lines += ["", f"{series.title} = {total}", ""]
        lines += [f"  {term.name} = {value_text(term.value)}" for term in series.terms]
    lines += ["", *where_text(sheet.entries)] * bool(sheet.entries)
    if sheet.conventions:
        lines += ["", f"with {settings_text(sheet.conventions)}"]
    return "\n".join([*lines[1:], *["", sheet.remark] * bool(sheet.remark)])
