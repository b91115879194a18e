"""Titles and conventions in LaTeX. The formulas in them are set as they were typed, and the rest stays text."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterator, Mapping

from asymptotics._algebra.parser import as_python, as_typed
from asymptotics._algebra.symbols import canonical
from asymptotics._expansion.breaking import width
from asymptotics._expansion.lettering import is_letter, words

_PRIME = "\u02b9"
"""A letter that stands for ' while Python reads a name."""
_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_RELATIONS = {ast.Lt: "<", ast.LtE: r"\le", ast.Gt: ">", ast.GtE: r"\ge", ast.Eq: "=", ast.NotEq: r"\ne"}
_FUNCTIONS = {"Phi": r"\Phi", "Φ": r"\Phi", "phi": r"\varphi", "φ": r"\varphi", "qnorm": r"\Phi^{-1}"}
_FUNCTIONS |= {"gamma": r"\Gamma", "loggamma": r"\log\Gamma", "lgamma": r"\log\Gamma", "zeta": r"\zeta"}
_FUNCTIONS |= {"digamma": r"\psi", "trigamma": r"\psi_{1}"}
_FUNCTIONS |= {name: f"\\{name}" for name in ("log", "ln", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
_AROUND = {"sqrt": r"\sqrt{%s}", "abs": r"\left|%s\right|", "Abs": r"\left|%s\right|"}
_AROUND |= {"Heaviside": r"\mathbf{1}\{%s > 0\}"}
_CONSTANTS = {"oo": r"\infty", "EulerGamma": r"\gamma_{\mathrm{E}}"}
_LINKS = {" in ": r" \in ", " -> ": r" \to "}
_WIDEST_BAR = 8


class Sentence:
    r"""A title or a convention, split into prose and formulas.

    ``symbols`` are the names known to be symbols, and ``texts`` are the user's own words, which stay text.

    Examples
    --------
    >>> line = Sentence("bias(1/r)", {"r"})
    >>> print(line.latex({"r": "r"}))
    \operatorname{bias}\!\left(\frac{1}{r}\right)
    """

    def __init__(self, content: str, symbols: Collection[str], texts: Collection[str] = ()) -> None:
        self._symbols = symbols
        own = sorted({*texts, *(name for name in symbols if not name.isidentifier())} - {""}, key=len, reverse=True)
        marks = {text: f"_text{place}_" for place, text in enumerate(own)}
        self._texts = {mark: text for text, mark in marks.items()}
        if own:
            alone = rf"(?<![^(= ])({'|'.join(map(re.escape, own))})(?![^), ])"
            content = re.sub(alone, lambda found: marks[found[0]], content)
        self._parts = list(self._split(" ".join(content.split())))

    @property
    def names(self) -> set[str]:
        """The symbols in its formulas."""
        nodes = [node for part in self._parts if not isinstance(part, str) for node in ast.walk(part)]
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = (as_typed(node.id) for node in nodes if isinstance(node, ast.Name) and node not in called)
        return set(filter(self._is_symbol, (name.rstrip(_PRIME) for name in names)))

    def _is_symbol(self, name: str) -> bool:
        return name in self._symbols or (is_letter(name) and name not in ("pi", "π"))

    def _split(self, content: str) -> Iterator[str | ast.expr]:
        prose, start = "", 0
        while start < len(content):
            end = _end_of_formula(content, start)
            if (found := self._formula(content[start:end])) is None:
                end = start + len(re.findall(r"^\w[\w'-]*|^.", content[start:])[0])
                prose += content[start:end]
            else:
                yield from (prose, found)
                prose = ""
            start = end
        yield prose

    def _formula(self, source: str) -> ast.expr | None:
        """Parse text as a formula, or return None for a word, words with hyphens, or anything else that is none."""
        is_words = re.fullmatch(r"[^\W\d][\w'-]+", source)
        if (is_words and not any(self._is_symbol(canonical(x)) for x in re.split("['-]", source)[:1])) or "#" in source:
            return None
        readable = as_python(source.replace("'", _PRIME))
        try:
            tree = ast.parse(readable, mode="eval").body
            _Setter({}, {}, display=True).set(tree)
        except (SyntaxError, ValueError, RecursionError):
            return None
        return tree

    def latex(self, letters: Mapping[str, str], *, display: bool = True, is_title: bool = True) -> str:
        """Set the line in LaTeX. Without ``display``, a fraction has a slash.

        In a title, the outer mean(...) is an expectation, and so gets no bar as a sample mean does.
        """
        setter, found = _Setter(letters, self._texts, display=display), []
        for part, after in zip(self._parts, [*self._parts[1:], ""], strict=True):
            if not isinstance(part, str):
                found.append(setter.set(part, outer=is_title)[0])
            elif part in _LINKS and after:
                found.append(_LINKS[part])
            elif part:
                plain = re.sub(r"_text\d+_", lambda mark: self._texts.get(mark[0], mark[0]), part)
                found.append(words(plain, trim=False))
        return "".join(found)


def _end_of_formula(content: str, start: int) -> int:
    """Where a formula that began at ``start`` would end: at punctuation outside its brackets, or before a word."""
    depth = 0
    for found in re.finditer(r"[(\[)\],;|]| ->|(?<=[\w)\]']) (?=[\w(\[|])|^ ", content[start:]):
        depth += (found[0] in "([") - (found[0] in ")]")
        if depth < 0 or (depth == 0 and found[0] not in ")]"):
            return start + len(content[start : start + found.start()].rstrip())
    return len(content)


class _Setter:
    """LaTeX for the tree of a formula, with how tightly each part binds. It raises ValueError on any other tree."""

    def __init__(self, letters: Mapping[str, str], texts: Mapping[str, str], *, display: bool) -> None:
        self._letters, self._texts, self._display = letters, texts, display

    def set(self, node: ast.expr, *, outer: bool = False) -> tuple[str, int]:
        def part(inner: ast.expr, least: int = _SUM) -> str:
            latex, binding = self.set(inner, outer=outer)
            return latex if binding >= least else rf"\left({latex}\right)"

        match node:
            case ast.Constant(value=int() | float() as value):
                digits, _, power = repr(value).partition("e")
                return (rf"{digits} \cdot 10^{{{int(power)}}}", _SUM) if power else (digits, _ATOM)
            case ast.Name(id=name):
                return self._symbol(as_typed(name)), _ATOM
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as op, operand=operand):
                return ("-" if isinstance(op, ast.USub) else "+") + part(operand, _PRODUCT), _SUM
            case ast.BinOp(op=ast.Add() | ast.Sub() as op):
                return f"{part(node.left)} {'+' if isinstance(op, ast.Add) else '-'} {part(node.right, _PRODUCT)}", _SUM
            case ast.BinOp(op=ast.Mult() | ast.Div()) if (positive := _without_minus(node)) is not None:
                return "-" + part(positive, _PRODUCT), _SUM
            case ast.BinOp(op=ast.Mult()):
                is_slashed = not self._display and isinstance(getattr(node.left, "op", None), ast.Div)
                left, right = part(node.left, _POWER if is_slashed else _PRODUCT), part(node.right, _PRODUCT)
                return left + (r" \cdot " if re.match(r"\d|\\frac", right) else r"\,") + right, _PRODUCT
            case ast.BinOp(op=ast.Div()) if self._display:
                return rf"\frac{{{part(node.left)}}}{{{part(node.right)}}}", _PRODUCT
            case ast.BinOp(op=ast.Div()):
                return f"{part(node.left, _PRODUCT)}/{part(node.right, _POWER)}", _PRODUCT
            case ast.BinOp(op=ast.Pow()):
                power = _Setter(self._letters, self._texts, display=False).set(node.right)[0]
                return f"{part(node.left, _ATOM)}^{{{power}}}", _POWER
            case ast.Compare(ops=[op], comparators=[right]) if type(op) in _RELATIONS:
                return f"{part(node.left)} {_RELATIONS[type(op)]} {part(right)}", _SUM
            case ast.List(elts=[ast.List(), *_] as rows) if self._display and outer:
                cells = (" & ".join(map(part, getattr(row, "elts", [row]))) for row in rows)
                return r"{\begin{pmatrix}" + r" \\ ".join(cells) + r"\end{pmatrix}}", _ATOM
            case ast.Tuple(elts=items) | ast.List(elts=items):
                left, right = "()" if isinstance(node, ast.Tuple) else "[]"
                return rf"\left{left}{', '.join(map(part, items))}\right{right}", _ATOM
            case ast.Call(func=ast.Name(id=name)):
                return self._call(as_typed(name), node, outer=outer), _POWER
        raise ValueError

    def _symbol(self, name: str) -> str:
        if name in self._texts:
            return words(self._texts[name])
        bare = name.rstrip(_PRIME)
        letter = self._letters.get(bare) or _CONSTANTS.get(bare) or (self._letters.get("pi") if bare == "π" else None)
        if letter is None:
            return words(name.replace(_PRIME, "'"))
        return letter if bare == name else "{" + letter + "'" * (len(name) - len(bare)) + "}"

    def _call(self, name: str, node: ast.Call, *, outer: bool) -> str:
        args = [self.set(arg)[0] for arg in node.args]
        args += [f"{words(str(item.arg))}{{=}}{self.set(item.value)[0]}" for item in node.keywords]
        if len(args) == 1 and name in _AROUND:
            return _AROUND[name] % args[0]
        if len(args) == 1 and name == "mean" and not outer and width(args[0]) <= _WIDEST_BAR:
            return rf"\overline{{{args[0]}}}"
        if len(args) == 2 and name == "polygamma":
            return rf"\psi_{{{args[0]}}}\!\left({args[1]}\right)"
        name = name.lower() if name in ("Min", "Max") else name
        head = rf"\operatorname{{{name}}}" if name.isascii() and name.isalnum() else words(name)
        return rf"{_FUNCTIONS.get(name, head) if len(args) == 1 else head}\!\left({', '.join(args)}\right)"


def _without_minus(node: ast.expr) -> ast.expr | None:
    """A product that opens with a minus sign, less that sign."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return node.operand
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        left = _without_minus(node.left)
        return left and ast.BinOp(left, node.op, node.right)
    return None
