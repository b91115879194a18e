"""Formulas as LaTeX that needs only amsmath, broken into lines that fit a page."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sympy as sp
from sympy.functions.elementary.hyperbolic import HyperbolicFunction
from sympy.functions.elementary.trigonometric import TrigonometricFunction
from sympy.printing.latex import LatexPrinter

from asymptotics._algebra.special import Phi, besseli, dzeta, latex_call, phi, qnorm
from asymptotics._expansion.lettering import ERROR_RATE_LETTERS, greek_names, lettering, sentence, words
from asymptotics._expansion.notation import Entry, Label, Notation, ordered_terms
from asymptotics._expansion.text import settings_text, text

_WIDTH = 72
_INDENT = r"&\mathrel{\phantom{=}} "
_POWER_ON_NAME = (Phi, phi, sp.gamma, sp.polygamma, sp.Abs, TrigonometricFunction, HyperbolicFunction)
_OWN_LETTERS = {
    Phi: r"\Phi",
    qnorm: r"\Phi",
    besseli: "I",
    dzeta: r"\zeta",
    phi: r"\varphi",
    sp.gamma: r"\Gamma",
    sp.zeta: r"\zeta",
    sp.EulerGamma: r"\gamma_{\mathrm{E}}",
}


class _Printer(LatexPrinter):
    """The printer for one block, in which each symbol has a look of its own. ``others`` are further names in it."""

    def __init__(self, notation: Notation, others: Iterable[str] = (), *, error_rate: bool = False) -> None:
        shown = sp.Tuple(*notation.expressions, *(part for entry in notation.entries for part in _parts(entry)))
        reserved = [letter for meaning, letter in _OWN_LETTERS.items() if shown.has(meaning)]
        reserved += [_psi(call.args[0]) for call in shown.atoms(sp.polygamma)]
        reserved += [letter for letter in "ENO" if notation.word(letter) == letter]
        names = {*notation.symbols, *others, *(symbol.name for symbol in shown.free_symbols)}
        fixed = {"n": "n"} | (ERROR_RATE_LETTERS if error_rate else {})
        self.letters = lettering(names, fixed, reserved)
        self.letters.setdefault("pi", r"\mathrm{pi}" if r"\pi" in self.letters.values() else r"\pi")
        has_words = any(re.search(r"^\{?\\(math|text)", letter) for letter in self.letters.values())
        super().__init__({"mul_symbol": r"\,"} if has_words else {})

    def _print(self, expr: Any, **options: Any) -> str:
        """The constants are caught here, since they print themselves before any method of a printer is tried."""
        if expr is sp.pi:
            return self.letters["pi"]
        if expr is sp.E and "e" in self.letters:
            return r"\exp(1)"
        return _OWN_LETTERS[expr] if expr is sp.EulerGamma else str(super()._print(expr, **options))

    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return ordered_terms(expr)

    def _print_Symbol(self, expr: sp.Symbol, style: str = "plain") -> str:
        letter = self.letters[expr.name]
        return f"{{{letter}}}" if letter == ERROR_RATE_LETTERS.get(expr.name) else letter

    def _print_Mul(self, expr: sp.Expr) -> str:
        """A small fraction in front, and after it the long sums, the special functions and the named quantities."""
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
        if "e" in self.letters:
            return latex_call(self, r"\exp", expr.args, exp)
        return str(super()._print_ExpBase(expr, exp))

    def _print_polygamma(self, expr: sp.Expr, exp: str | None = None) -> str:
        return latex_call(self, _psi(self._print(expr.args[0])), expr.args[1:], exp)

    def _print_Heaviside(self, expr: sp.Expr, exp: str | None = None) -> str:
        return rf"\mathbf{{1}}\{{{self._print(expr.args[0])} > 0\}}"


def _psi(order: Any) -> str:
    return r"\psi" if str(order) == "0" else rf"\psi_{{{order}}}"


def _parts(entry: Entry) -> list[sp.Expr]:
    """The expressions that a definition shows."""
    law = entry.law
    return [entry.label, entry.value, *([law.variable, law.lower, law.upper, *law.normal] if law else [])]


def _operator(word: str) -> str:
    return word if len(word) == 1 else words(word)


def _divides(factor: sp.Expr) -> bool:
    return bool(factor.q != 1 if factor.is_Rational else factor.as_base_exp()[1].could_extract_minus_sign())


def _stands_apart(factor: sp.Expr) -> bool:
    base = factor.as_base_exp()[0]
    named = base.is_Function or (factor.is_Pow and base.is_Mul)
    return not _divides(factor) and (named or isinstance(base, Label) or (base.is_Add and _width(base) > 24))


def _width(expression: sp.Expr) -> int:
    """About how many characters wide the expression is set."""
    return len(re.sub(r"\^\d+|[*_]", "", re.sub(r"[A-Za-z]{2,}", "x", text(expression))))


def _chunks(printer: _Printer, expression: sp.Expr) -> Iterator[tuple[str, int]]:
    """Pieces, with their widths, between which a line may break."""
    latex = printer.doprint
    for place, term in enumerate(ordered_terms(expression)):
        negative = term.could_extract_minus_sign()
        term, sign = (-term, "- ") if negative else (term, "+ " * bool(place))
        sums = [factor for factor in sp.Mul.make_args(term) if factor.is_Add]
        if _width(term) <= _WIDTH * 0.8 or not sums:
            yield sign + (rf"\left({latex(term)}\right)" if term.is_Add else latex(term)), _width(term) + 3
            continue
        rest = sp.Mul(*(factor for factor in sp.Mul.make_args(term) if not factor.is_Add))
        yield sign + (latex(rest) if rest != 1 else ""), _width(rest) + 3
        for factor in sums:
            yield from _bracketed(printer, factor)


def _bracketed(printer: _Printer, total: sp.Expr) -> list[tuple[str, int]]:
    inner = list(_chunks(printer, total))
    inner[0] = (r"\bigl[" + inner[0][0], inner[0][1])
    inner[-1] = (inner[-1][0] + r"\bigr]", inner[-1][1])
    return inner


def _equation(printer: _Printer, left: str, expression: sp.Expr, before: str = "", after: str = "") -> list[str]:
    lines, room = [f"{left} &= {before}".strip()], _WIDTH - 12 * bool(before)
    chunks = _bracketed(printer, expression) if before and expression.is_Add else _chunks(printer, expression)
    for chunk, width in chunks:
        if width > room and room < _WIDTH:
            lines.append(
                r"&\qquad {}" + (r"\times" if chunk.startswith(r"\bigl") and "[" not in lines[-1][-1:] else "")
            )
            room = _WIDTH - 4
        lines[-1] += " " + chunk
        room -= width
    lines[-1] += after
    return lines


def _definition(printer: _Printer, entry: Entry) -> list[str]:
    law, latex = entry.law, printer.doprint
    if law is None:
        return _equation(printer, latex(entry.label), entry.value)
    x = latex(law.variable)
    if not law.normal:
        lower, upper = latex(law.lower), latex(law.upper)
        sign = rf"\sum_{{{x} = {lower}}}^{{{upper}}}" if law.discrete else rf"\int_{{{lower}}}^{{{upper}}}"
        d = r"\mathrm{d}" if "d" in printer.letters else "d"
        after = rf"\,{latex(entry.density)}" + ("" if law.discrete else rf"\,{d}{x}")
        return _equation(printer, latex(entry.label), entry.value, sign, after)
    ends = [latex(end) for end in (law.lower, law.variable, law.upper) if not end.is_infinite]
    region = rf";\ {' < '.join(ends)}" if len(ends) > 1 else ""
    operator = r"\operatorname{E}" if entry.mean == "E" else words(entry.mean)
    mean = rf"{operator}\!\left[{latex(entry.value)}{region}\right]"
    normal = rf"{_operator(entry.normal)}\!\left({', '.join(map(latex, law.normal))}\right)"
    return [rf"{latex(entry.label)} &= {mean}, \quad {x} \sim {normal}"]


def _definitions(printer: _Printer, notation: Notation) -> list[str]:
    return [line for entry in notation.entries for line in _definition(printer, entry)]


def _conventions(conventions: Mapping[str, str], letters: Mapping[str, str]) -> Iterator[str]:
    """Lines of four."""
    items = list(conventions.items())
    for start in range(0, len(items), 4):
        yield rf"{_INDENT}{{\scriptstyle {sentence(settings_text(dict(items[start : start + 4])), letters)}}}"


def expansion_latex(title: str, conventions: Mapping[str, str], notation: Notation, *, error_rate: bool) -> str:
    """An ``aligned`` block, for use in math mode. For an ``error_rate``, delta is the distance Δ."""
    # The conventions of other quantities state their laws, whose variables may stand in no coefficient.
    stated = "" if error_rate else " ".join([*conventions, *conventions.values()])
    printer, count = _Printer(notation, greek_names(stated), error_rate=error_rate), len(notation.expressions)
    pattern = "c_{{[{}]}}" if notation.has_numbered("c") else "c_{{{}}}"
    names = [pattern.format(k) for k in range(count)]
    short = [re.sub(r"\{([01])\}", r"\1", name) for name in names]
    terms = [short[0], *(rf"\frac{{{c}}}{{n{f'^{{{k}}}' * (k > 1)}}}" for k, c in enumerate(short[1:], 1))]
    remainder = f"{_operator(notation.word('O'))}(n^{{-{count}}})"
    lines = [f"{_INDENT}{sentence(title, printer.letters)} = {' + '.join(terms)} + {remainder}"]
    for name, coefficient in zip(names, notation.expressions, strict=True):
        lines += _equation(printer, name, coefficient)
    return _aligned([*lines, *_definitions(printer, notation), *_conventions(conventions, printer.letters)])


def formula_latex(name: str, arguments: Sequence[sp.Symbol], notation: Notation) -> str:
    """An ``aligned`` block that defines one function."""
    names = [argument.name for argument in arguments]
    printer = _Printer(notation, [name, *names])
    function = words(name) if name in names else printer.letters[name]
    left = f"{function}({', '.join(map(printer.doprint, arguments))})"
    return _aligned([*_equation(printer, left, notation.expressions[0]), *_definitions(printer, notation)])


def _aligned(lines: list[str]) -> str:
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
