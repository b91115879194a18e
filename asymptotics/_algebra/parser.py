"""The one door through which text becomes mathematics. Nothing that a user types is executed."""

import ast
import keyword
import math
import operator
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import Any

import sympy as sp

from asymptotics._algebra.cases import Condition, by_cases, power_of_zero
from asymptotics._algebra.named import Named, unlabelled
from asymptotics._algebra.spelling import misspelling, suggestion
from asymptotics._algebra.symbols import canonical
from asymptotics._algebra.vocabulary import FUNCTIONS, NAMES
from numeric.errors import InputError
from numeric.precision import in_turn

MAX_LENGTH = 20_000
MAX_EXPONENT = 64
MAX_DIGITS = 400
MAX_NESTING = 12
MAX_CHOICES = 12
_TOO_HIGH = f"A power in the formula is too large; keep exponents within ±{MAX_EXPONENT}."

_CONSTANTS = {"pi": sp.pi, "oo": sp.oo}
RESERVED = frozenset({*_CONSTANTS, "Phi", "phi", "exp", "log", "sqrt"})
_OPERATORS: dict[type, Callable[..., sp.Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_TYPOGRAPHY = str.maketrans({"^": "**", "−": "-", "·": "*", "×": "*", "∆": "Δ"})
_SPELLED = {"Δ": "delta", "Φ": "Phi", "φ": "phi", "π": "pi"}
"""What these letters mean where they are no symbol of the user's."""
_KEYWORD = re.compile(rf"\b({'|'.join(keyword.kwlist)})\b")
_ESCAPE = "_keyword_"


def as_python(text: str) -> str:
    """Rewrite a formula so that Python's parser can read it: ^ becomes **, and a keyword such as lambda a name."""
    return _KEYWORD.sub(_ESCAPE + r"\1", text.translate(_TYPOGRAPHY))


def as_typed(name: str) -> str:
    """Return a name from `as_python` as the user typed it."""
    return name.removeprefix(_ESCAPE)


def exact_number(value: Any, name: str) -> sp.Rational:
    """Read a number as the rational that the user meant: 0.3 and "3/10" are both 3/10, and the float 1/3 is a third."""
    if isinstance(value, str):
        try:
            value = parse(value, {})
        except InputError:
            raise InputError(f"{name} must be a number, not {value!r}.") from None
    if isinstance(value, sp.Rational):
        return value
    if isinstance(value, Rational) and not isinstance(value, bool):
        return sp.Rational(int(value.numerator), int(value.denominator))
    real = isinstance(value, Real) or (isinstance(value, sp.Expr) and value.is_number and value.is_real)
    if real and not isinstance(value, bool) and math.isfinite(value):
        decimal = Fraction(repr(float(value)))
        simple = decimal.limit_denominator(1000) if decimal.denominator > 10**12 else decimal
        return sp.Rational(simple if float(simple) == float(value) else decimal)
    raise InputError(f"{name} must be a finite number, not {value!r}.")


def whole_number(name: str, value: Any, least: int) -> int:
    """Read a whole number of at least ``least``, as `exact_number` does any number. ``name`` is for the error."""
    number = exact_number(value, name)
    if not number.is_Integer or number < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value}.")
    return int(number)


def split_arguments(text: str) -> list[str]:
    """Split text at the commas that lie outside all brackets."""
    pieces, depth = [""], 0
    for letter in text:
        depth += {"(": 1, ")": -1}.get(letter, 0)
        if letter == "," and not depth:
            pieces.append("")
        else:
            pieces[-1] += letter
    return [piece.strip() for piece in pieces]


@in_turn()
def parse(
    formula: Any,
    symbols: Mapping[str, sp.Expr],
    *,
    new_symbol: Callable[[str], sp.Symbol] | None = None,
    declared: Collection[str] = (),
    observation: str | None = None,
    whole: bool = False,
) -> sp.Expr:
    """Read text, a number or a SymPy expression as an exact expression in ``symbols``, which are matched by name.

    Other names are refused, unless ``new_symbol`` is given to make symbols of them. A name is a function only where it
    is called, so ``gamma``, ``E`` and ``lambda`` are free to be parameters. The letter π is the
    constant, unless it is among ``symbols`` or the names that the user has ``declared``.

    Only a formula in an ``observation``, which may take only ``whole`` values, can be given as a ``Piecewise``.
    """
    reader = _Reader(symbols, new_symbol, declared, observation, whole)
    if isinstance(formula, str):
        expression = reader.text(formula)
    elif isinstance(formula, sp.Expr):
        expression = reader.expression(unlabelled(formula))
    elif isinstance(formula, Real):
        expression = exact_number(formula, "A formula")
    else:
        raise InputError(f"A formula must be text or a SymPy expression, not {type(formula).__name__}.")
    if expression.has(sp.nan, sp.zoo, sp.I):
        raise InputError(f"The formula {formula} is not real and finite; look for a division by zero or a bad root.")
    return expression


def _nesting(x: sp.Expr) -> int:
    """Return how deep calls lie within calls. The length of a derivative grows as a high power of that depth."""
    return max(map(_nesting, x.args), default=0) + bool(x.is_Function or isinstance(x, sp.Min | sp.Max))


@dataclass(frozen=True)
class _Reader:
    """Builds an expression from Python's syntax tree or from a SymPy expression. Its fields are those of `parse`."""

    symbols: Mapping[str, sp.Expr]
    new_symbol: Callable[[str], sp.Symbol] | None
    declared: Collection[str]
    observation: str | None
    whole: bool

    def text(self, text: str) -> sp.Expr:
        if len(text) > MAX_LENGTH:
            raise InputError(f"The formula has {len(text)} characters; the limit is {MAX_LENGTH}.")
        source = as_python(" ".join(text.split()))
        try:
            if "#" in source:
                raise SyntaxError
            return self.node(ast.parse(source, mode="eval").body)
        except InputError:
            raise
        except (SyntaxError, ValueError):
            raise InputError(
                f"Cannot read the formula {text!r}; check its brackets, and write products with *, as in 2*w."
            ) from None
        except (RecursionError, MemoryError):
            raise InputError("The formula is nested too deeply; write it with fewer brackets.") from None

    def expression(self, expression: sp.Expr) -> sp.Expr:
        if expression.is_Symbol:
            return self.symbol(canonical(expression.name))
        if expression.is_Float:
            return exact_number(expression, "A number in a formula")
        if expression.is_Atom:
            return expression
        if isinstance(expression, sp.Piecewise) and all(c is sp.true or c.is_Relational for _, c in expression.args):
            tests = [None if c is sp.true else (c.rel_op, self.expression(c.lhs - c.rhs)) for _, c in expression.args]
            return self.cases([self.expression(value) for value, _ in expression.args], tests)
        if not all(isinstance(arg, sp.Expr) for arg in expression.args):
            raise InputError(f"{type(expression).__name__} is not allowed in a formula; write steps with Heaviside.")
        args = [self.expression(arg) for arg in expression.args]
        if isinstance(expression, sp.Pow):
            return self.power(*args)
        if isinstance(expression, sp.Add | sp.Mul | Named):
            return expression.func(*args)
        return self.call(type(expression).__name__, args[:1] if isinstance(expression, sp.Heaviside) else args)

    def node(self, node: ast.expr) -> sp.Expr:
        match node:
            case ast.Constant(value=int() | float() as value):
                return exact_number(value, "A number in a formula")
            case ast.Name(id=name):
                return self.symbol(as_typed(name))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self.power(self.node(left), self.node(right))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.node(left), self.node(right))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.node(operand))
            case ast.Call(func=ast.Name(id="Piecewise"), args=args, keywords=[]):
                pairs = [arg.elts for arg in args if isinstance(arg, ast.Tuple) and len(arg.elts) == 2]
                if not args or len(pairs) < len(args):
                    raise InputError("Piecewise takes pairs, as in Piecewise((a, x < 1), (b, True)).")
                return self.cases([self.node(value) for value, _ in pairs], [self.condition(c) for _, c in pairs])
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                return self.call(as_typed(name), [self.node(arg) for arg in args])
        found = ast.unparse(node).replace(_ESCAPE, "")
        hint = "write a step as Heaviside(x)" if isinstance(node, ast.Compare) else "use + - * / ^ and functions"
        raise InputError(f"{found!r} is not allowed in a formula; {hint}.")

    def condition(self, node: ast.expr) -> Condition:
        match node:
            case ast.Name(id=name) if name == _ESCAPE + "True":
                return None
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _RELATIONS:
                return _RELATIONS[type(op)], self.node(left) - self.node(right)
            case ast.Call(func=ast.Name(id="Eq" | "Ne" as name), args=[left, right], keywords=[]):
                return "==" if name == "Eq" else "!=", self.node(left) - self.node(right)
        found = ast.unparse(node).replace(_ESCAPE, "")
        raise InputError(f"{found!r} is not allowed as a condition; use one comparison, or True for the last case.")

    def cases(self, values: list[sp.Expr], conditions: list[Condition]) -> sp.Expr:
        if self.observation is None:
            raise InputError("Piecewise is allowed only in a density or its equations; write steps with Heaviside.")
        return by_cases(list(zip(values, conditions, strict=True)), self.observation, whole=self.whole)

    def symbol(self, name: str) -> sp.Expr:
        if name in self.symbols:
            return self.symbols[name]
        if name in _CONSTANTS and name in self.declared:
            raise InputError(f"{name} is a constant; give the parameter another name, such as π or q.")
        spelled = name if name in self.declared else _SPELLED.get(name, name)
        if spelled in _CONSTANTS:
            return _CONSTANTS[spelled]
        if self.new_symbol is None:
            if spelled in self.symbols:
                return self.symbols[spelled]
            known = ", ".join(self.symbols) or "numbers only"
            raise InputError(f"Unknown symbol {name!r}{suggestion(name, self.symbols)}; use {known}.")
        return self.new_symbol(name)

    def power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if base == 0 and self.whole and [symbol.name for symbol in exponent.free_symbols] == [self.observation]:
            return power_of_zero(exponent)

        def too_high(value: sp.Expr) -> bool:
            return bool(value.is_Rational and abs(value) > MAX_EXPONENT)

        too_long = any(max(abs(number.p), number.q) > 10**MAX_DIGITS for number in base.atoms(sp.Rational))
        if not too_high(exponent) and not too_long:
            result = base**exponent
            if not any(too_high(power.exp) for power in result.atoms(sp.Pow)):
                return result
        raise InputError(_TOO_HIGH)

    def call(self, name: str, args: list[sp.Expr]) -> sp.Expr:
        name = name if name in NAMES else _SPELLED.get(name, name)
        if name not in NAMES:
            raise InputError(f"Unknown function {name!r}{misspelling(name, NAMES)}; use one of {', '.join(FUNCTIONS)}.")
        if any(_nesting(arg) >= MAX_NESTING for arg in args):
            raise InputError(f"Functions are nested more than {MAX_NESTING} deep in the formula; simplify it.")
        if (kind := NAMES[name]) in (sp.Min, sp.Max):
            count = sum(len(arg.args) if arg.func is kind else 1 for arg in args)
            if count > MAX_CHOICES:
                raise InputError(f"{name} chooses among {count} values; the limit is {MAX_CHOICES}.")
        logs = [term for arg in args for term in sp.Add.make_args(arg) if term.has(sp.log)]
        if name in ("exp", "expm1") and any(abs(term.as_coeff_Mul()[0]) > MAX_EXPONENT for term in logs):
            raise InputError(_TOO_HIGH)
        try:
            if not args:
                raise TypeError
            value = NAMES[name](*args)
        except TypeError:
            raise InputError(f"{name} does not take {len(args)} arguments; check its commas.") from None
        if value.is_number and value.is_extended_real is False:
            raise InputError(f"{name}({', '.join(map(str, args))}) is not real and finite; check its argument.")
        return value
