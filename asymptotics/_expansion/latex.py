"""Formulas as LaTeX that needs only amsmath, broken into lines that fit a page."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.printing.latex import LatexPrinter

from asymptotics._algebra.design import Design
from asymptotics._algebra.named import within
from asymptotics._algebra.special import Phi, besseli, dzeta, latex_call, phi, qnorm
from asymptotics._algebra.vocabulary import NAMES
from asymptotics._expansion.breaking import broken, width
from asymptotics._expansion.lettering import ERROR_RATE_LETTERS, lettering, words
from asymptotics._expansion.notation import Entry, Notation
from asymptotics._expansion.sheet import Sheet, Term
from asymptotics._expansion.terms import Figure, Label, ordered_terms
from asymptotics._expansion.typeset import Sentence

_PAGE = 34.5
"""The width of the text of a plain LaTeX article, in ems."""
_MARGIN, _LEAST_ROOM, _SMALL = 2.6, 16, 0.82
_LINES_ON_A_PAGE = 18
_MOST_INLINE = 13
_INDENT = r"&\mathrel{\phantom{=}} "
_POWER_ON_NAME = (Phi, phi, sp.gamma, sp.polygamma, sp.Abs, TrigonometricFunction, HyperbolicFunction)
_OWN_LETTERS = {
    Phi: r"\Phi",
    qnorm: r"\Phi",
    besseli: "I",
    dzeta: r"\zeta",
    phi: r"\varphi",
    sp.gamma: r"\Gamma",
    sp.loggamma: r"\Gamma",
    sp.zeta: r"\zeta",
    sp.EulerGamma: r"\gamma_{\mathrm{E}}",
}


class _Printer(LatexPrinter):
    """The printer for one block, in which each symbol has a look of its own. ``others`` are further names in it."""

    def __init__(
        self, notation: Notation, formulas: Iterable[sp.Expr], others: Iterable[str] = (), *, error_rate: bool = False
    ) -> None:
        shown = sp.Tuple(*formulas)
        reserved = [letter for meaning, letter in _OWN_LETTERS.items() if shown.has(meaning)]
        reserved += [_psi(call.args[0]) for call in shown.atoms(sp.polygamma)]
        reserved += [letter for letter in "ENO" if notation.word(letter) == letter]
        names = {*notation.symbols, *others, *(x.name for x in within([shown], sp.Symbol) if type(x) is not Figure)}
        fixed = {"n": "n"} | (ERROR_RATE_LETTERS if error_rate else {})
        self.letters = lettering(names, fixed, reserved)
        self.letters.setdefault("pi", r"\mathrm{pi}" if r"\pi" in self.letters.values() else r"\pi")
        has_words = any(re.search(r"^\{?\\(math|text)", letter) for letter in self.letters.values())
        super().__init__({"mul_symbol": r"\,"} if has_words else {})

    def _print(self, expr: Any, **options: Any) -> str:
        """Print an expression.

        Constants are caught here, as they print themselves before a printer's methods are tried.
        """
        if expr is sp.pi:
            return self.letters["pi"]
        if expr is sp.E and "e" in self.letters:
            return r"\exp(1)"
        return _OWN_LETTERS[expr] if expr is sp.EulerGamma else str(super()._print(expr, **options))

    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return ordered_terms(expr, inner=self._print_level > 1)

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        if isinstance(expr, Figure):
            return re.sub(r"e(.*)", r" \\cdot 10^{\1}", expr.name)
        letter = self.letters[expr.name]
        return f"{{{letter}}}" if letter == ERROR_RATE_LETTERS.get(expr.name) else letter

    def _print_Mul(self, expr: sp.Expr) -> str:
        """Put a small fraction in front, and after it the long sums, the special functions and the named quantities."""
        factors = sp.Mul.make_args(expr)
        after = [factor for factor in factors if _stands_apart(factor)]
        front = sp.Mul(*(factor for factor in factors if factor not in after), evaluate=False)
        if not after or not any(_divides(factor) for factor in factors):
            return str(super()._print_Mul(expr))
        after.sort(
            key=lambda factor: (not factor.is_Add, isinstance(factor.as_base_exp()[0], Label), factor.is_Function)
        )
        rest = (rf"\left({self._print(factor)}\right)" if factor.is_Add else self._print(factor) for factor in after)
        return r"\,".join([self._print(front), *rest])

    def _print_Pow(self, expr: sp.Expr) -> str:
        """A whole power stands on the name of sin, Φ and their like. Other powers of functions get brackets."""
        base, power = expr.args
        is_root_or_fraction = power.is_Rational and (power < 0 or power.p == 1)
        if not base.is_Function or is_root_or_fraction or (power.is_Integer and isinstance(base, _POWER_ON_NAME)):
            return str(super()._print_Pow(expr))
        return rf"\left({self._print(base)}\right)^{{{self._print(power)}}}"

    def _print_ExpBase(self, expr: sp.Expr, exp: str | None = None) -> str:
        if "e" in self.letters or _leaves(expr.args[0]) > _MOST_INLINE:
            return latex_call(self, r"\exp", expr.args, exp)
        return str(super()._print_ExpBase(expr, exp))

    def _print_polygamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        return latex_call(self, _psi(self._print(expr.args[0])), expr.args[1:], exp)

    def _print_loggamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        return latex_call(self, r"\log\Gamma", expr.args, exp)

    def _print_Heaviside(self, expr: sp.Expr, exp: str | None = None) -> str:
        return rf"\mathbf{{1}}\{{{self._print(expr.args[0])} > 0\}}"


def _psi(order: Any) -> str:
    return r"\psi" if str(order) == "0" else rf"\psi_{{{order}}}"


def _operator(word: str) -> str:
    return word if len(word) == 1 else words(word)


def _divides(factor: sp.Expr) -> bool:
    return bool(factor.q != 1 if factor.is_Rational else factor.as_base_exp()[1].could_extract_minus_sign())


def _leaves(x: sp.Expr) -> int:
    return sum(map(_leaves, x.args)) or 1


def _stands_apart(factor: sp.Expr) -> bool:
    base = factor.as_base_exp()[0]
    named = base.is_Function or (factor.is_Pow and base.is_Mul)
    return not _divides(factor) and (named or isinstance(base, Label) or (base.is_Add and _leaves(base) > _MOST_INLINE))


_Row = tuple[str, str]
"""The two sides of an equation. A row with nothing on the left is a title or a note."""


def _definition(printer: _Printer, entry: Entry) -> Iterator[_Row]:
    law, latex = entry.law, printer.doprint
    label, value = latex(entry.label), latex(entry.value)
    if isinstance(law, Design):
        body = rf"\left[{value}\right]" if entry.value.is_Add or value.startswith("-") else value
        value = rf"\operatorname*{{mean}}_{{\text{{rows of }}{', '.join(map(latex, law.columns))}}}{{}}{body}"
        value += rf"\quad {words(entry.rows)}" * bool(entry.rows)
    elif law and law.normal:
        ends = [latex(end) for end in (law.lower, law.variable, law.upper) if not end.is_infinite]
        region = rf";\ {' < '.join(ends)}" if len(ends) > 1 else ""
        operator = r"\operatorname{E}" if entry.mean == "E" else words(entry.mean)
        normal = rf"{_operator(entry.normal)}\!\left({', '.join(map(latex, law.normal))}\right)"
        value = rf"{operator}\!\left[{value}{region}\right]"
        if entry.unknowns:
            others = "".join(rf"\text{{, with }}{latex(x)}\text{{,}}" for x in entry.unknowns if x != entry.label)
            value = rf"{{\text{{the root}}{others}\text{{ of }}}}{value} = 0"
        value = rf"{value}, \quad {{{latex(law.variable)} \sim {normal}}}"
    elif law:
        x, lower, upper = map(latex, (law.variable, law.lower, law.upper))
        sign = rf"\sum_{{{x} = {lower}}}^{{{upper}}}" if law.discrete else rf"\int_{{{lower}}}^{{{upper}}}"
        d = r"\mathrm{d}" if "d" in printer.letters else "d"
        body = rf"\left[{value}\right]" if entry.value.is_Add or value.startswith("-") else value
        value = rf"{sign}{{}}{body}\,{latex(entry.density)}" + ("" if law.discrete else rf"{{\,{d}{x}}}")
    if entry.values and entry.values[0][0] == entry.label and not entry.unknowns:
        yield label, f"{value} = {latex(entry.values[0][1])}"
        return
    yield label, value
    yield from ((latex(member), latex(number)) for member, number in entry.values)


def _lines(rows: Sequence[_Row], notes: Sequence[tuple[str, bool]] = ()) -> list[str]:
    """Set the rows and then the notes, broken to fit beside the widest left side. A note's flag asks for small type."""
    room, lines = max(_PAGE - _MARGIN - max(width(left) for left, _ in rows), _LEAST_ROOM), []
    for left, right in rows:
        first, *rest = broken(right, room)
        lines += [f"{left} &= {first}" if left else _INDENT + first, *(rf"&\qquad {{}}{line}" for line in rest)]
    for note, is_small in notes:
        if is_small:
            lines += [rf"{_INDENT}{{\scriptstyle {line}}}" for line in broken(note, room / _SMALL)]
        else:
            lines += [(r"&\qquad {}" if k else _INDENT) + line for k, line in enumerate(broken(note, room))]
    return lines


def _notes(
    sheet: Sheet, stated: dict[str, tuple[Sentence, Sentence]], printer: _Printer, *, display: bool = True
) -> list[tuple[str, bool]]:
    """The laws and formulas among the conventions, each on a line, and then the rest in small type."""
    large, small = [], []
    for key, (name, value) in stated.items():
        content = sheet.conventions[key]
        call = re.fullmatch(r"(\w+)\(.*\)", content)
        is_law = call and (call[1] not in NAMES or (call[1] in ("gamma", "beta", "binomial") and "," in content))
        is_law = is_law and not sheet.error_rate and key not in (*sheet.notation.symbols, "target", "log-density")
        is_large = bool(is_law or key == "log-density" or content.startswith("estimating equations"))
        left = words(key) if key in ("prior", "fraction") and sheet.error_rate else name.latex(printer.letters)
        right = value.latex(printer.letters, display=display and is_large, is_title=False)
        right = words(content) if key == "model" else right
        if is_large:
            large.append(left + (r" \sim " if is_law else " = " if key == "log-density" else r"\text{: }") + right)
        else:
            small.append(left + (r"\text{: }" if key == "support" else "{=}") + right)
    rest = [r",\ ".join(small)] * bool(small) + [words(sheet.remark)] * bool(sheet.remark)
    return [*((note, False) for note in large), *((note, True) for note in rest)]


def _subscripted(term: Term) -> str:
    return f"{term.stem}_{{{term.index}}}"


def _quotient(term: Term, printer: _Printer) -> str:
    name = re.sub(r"\{([01])\}", r"\1", _subscripted(term))
    below = " ".join(printer.letters[size.name] + f"^{{{k}}}" * (k > 1) for size, k in term.divisor)
    return rf"\frac{{{name}}}{{{below}}}" if below else name


def _read(sheet: Sheet, content: str) -> Sentence:
    return Sentence(content, sheet.notation.symbols, sheet.texts)


def _lettered(
    sheet: Sheet, more: Iterable[str] = ()
) -> tuple[_Printer, list[Sentence], dict[str, tuple[Sentence, Sentence]]]:
    """A printer for all that is on the sheet, with its titles and the two sides of each convention."""
    titles = [_read(sheet, series.title) for series in sheet.series]
    stated = {key: (_read(sheet, key), _read(sheet, value)) for key, value in sheet.conventions.items()}
    lines = [*titles, *(_read(sheet, series.formula) for series in sheet.series)]
    others = [name for line in (*lines, *(line for pair in stated.values() for line in pair)) for name in line.names]
    formulas = [term.value for series in sheet.series for term in series.terms if not isinstance(term.value, str)]
    formulas += [part for entry in sheet.entries for part in (*entry.parts, *dict(entry.values))]
    return _Printer(sheet.notation, formulas, [*others, *more], error_rate=sheet.error_rate), titles, stated


def caption_latex(sheet: Sheet) -> tuple[str, str]:
    """The first title, and the conventions, as mathematics for a line of text."""
    printer, titles, stated = _lettered(sheet)
    notes = (note for note, _ in _notes(sheet, stated, printer, display=False))
    return titles[0].latex(printer.letters, display=False), r",\ ".join(notes)


def sheet_latex(sheet: Sheet) -> list[str]:
    """Set a sheet as the lines of a LaTeX alignment."""
    (printer, titles, stated), notation, rows = _lettered(sheet), sheet.notation, []
    for series, title in zip(sheet.series, titles, strict=True):
        total = " + ".join(_quotient(term, printer) for term in series.terms)
        remainder = f"{_operator(notation.word('O'))}(n^{{-{series.remainder}}})"
        total = _read(sheet, series.formula).latex(printer.letters) if series.formula else f"{total} + {remainder}"
        rows.append(("", f"{title.latex(printer.letters)} = {total}"))
        for term in series.terms:
            value = words(f"[{term.value}]") if isinstance(term.value, str) else printer.doprint(term.value)
            rows.append((_subscripted(term), value))
    rows += [row for entry in sheet.entries for row in _definition(printer, entry)]
    return _lines(rows, _notes(sheet, stated, printer))


def entries_latex(
    sheet: Sheet, arranged: Callable[[list[_Row], Callable[[sp.Symbol], str]], list[_Row]], names: Iterable[str]
) -> list[str]:
    """Set a sheet that has only definitions. ``arranged`` adds rows of its own, which may use further ``names``."""
    printer, _, stated = _lettered(sheet, names)
    rows = [row for entry in sheet.entries for row in _definition(printer, entry)]
    return _lines(arranged(rows, printer.doprint), _notes(sheet, stated, printer))


def formula_latex(name: str, arguments: Sequence[sp.Symbol], notation: Notation) -> str:
    """An ``aligned`` block that defines one function."""
    names, (formula,) = [argument.name for argument in arguments], notation.expressions
    printer = _Printer(notation, [formula, *(x for entry in notation.entries for x in entry.parts)], [name, *names])
    function = words(name) if name in names else printer.letters[name]
    rows = [(f"{function}({', '.join(map(printer.doprint, arguments))})", printer.doprint(formula))]
    return stacked([_lines([*rows, *(row for entry in notation.entries for row in _definition(printer, entry))])])


def stacked(blocks: Sequence[Sequence[str]]) -> str:
    """Alignments, one above the other, for use in math mode."""
    each = [_within("aligned", " \\\\\n".join(lines)) for lines in blocks]
    return each[0] if len(each) == 1 else _within("gathered", "\n\\\\[2ex]\n".join(each))


def displayed(blocks: Sequence[Sequence[str]]) -> str:
    """Set alignments as a displayed equation. No page breaks within ``aligned``, so a tall one uses ``align*``."""
    if sum(map(len, blocks)) <= _LINES_ON_A_PAGE:
        return _within("equation*", stacked(blocks))
    each = (_within("align*", " \\\\\n".join(lines)) for lines in blocks)
    return "\n".join([r"\begingroup\allowdisplaybreaks", *each, r"\endgroup"])


def _within(environment: str, content: str) -> str:
    return f"\\begin{{{environment}}}\n{content}\n\\end{{{environment}}}"
