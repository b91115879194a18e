"""Expressions as source text, in any of the languages of the table of special functions."""

import functools
import re
from collections.abc import Iterable, Mapping

import sympy as sp

from asymptotics._algebra.held import Held
from asymptotics._algebra.special import TABLE
from numeric.errors import UnsupportedError

_LONGEST_CHAIN = 50
_POWERS = {"numpy": "{0}**{1}", "mpmath": "{0}**{1}", "r": "{0}^{1}", "c": "pow({0}, {1})"}


class Writer:
    """Writes expressions in one language. A symbol that is not in ``names`` is a temporary, and is numbered.

    ``routines`` collects the support routines that the text calls, by their names without the ``prefix``.
    """

    prefix = "_"

    def __init__(self, language: str, names: Mapping[sp.Symbol, str], aliases: Mapping[sp.Expr, sp.Symbol]) -> None:
        self.language = language
        self.names = dict(names)
        self.aliases = aliases
        self.routines: set[str] = set()

    def temporary(self, symbol: sp.Symbol) -> str:
        return f"_{len(self.names)}"

    def routine(self, name: str) -> str:
        self.routines.add(name)
        return self.prefix + name

    def listing(self, expressions: Iterable[sp.Expr]) -> str:
        return ", ".join(map(self.expression, expressions))

    def expression(self, x: sp.Expr) -> str:
        x = self.aliases.get(x, x)
        if x.is_Symbol:
            if x not in self.names:
                self.names[x] = self.temporary(x)
            return str(self.names[x])
        if x.is_Rational or x.is_Float:
            return self._number(x)
        if x.is_Atom:
            return self._number(x.value) if isinstance(x, Held) else self._spelled(x)
        if x.is_Add:
            terms = sorted(x.args, key=lambda term: term.is_Number)
            return self._chain([self.expression(term) for term in terms]).replace("+ -", "- ")
        if x.is_Mul or (x.is_Pow and x.exp.is_Rational and x.exp < 0):
            return self._product(x)
        if x.is_Pow:
            if x.exp == sp.S.Half:
                return self._spelled(sp.sqrt, self.expression(x.base))
            power = str(x.exp) if x.exp.is_Integer else self._operand(x.exp)
            return _POWERS[self.language].format(self._operand(x.base), power)
        args = [self.expression(arg) for arg in x.args]
        if isinstance(x, sp.Min | sp.Max):
            return functools.reduce(functools.partial(self._spelled, x.func), args)
        if isinstance(x, sp.zeta):
            args.append(self._number(sp.S.One))
        return self._spelled(x.func, *args)

    def _spelled(self, key: object, *args: str) -> str:
        if key not in TABLE:
            raise UnsupportedError(f"No numerical form of {key} is known; write the formula without it.")
        return re.sub(r"@(\w+)", lambda found: self.routine(found[1]), getattr(TABLE[key], self.language)).format(*args)

    def _number(self, x: sp.Expr) -> str:
        if self.language == "mpmath":
            x = sp.Rational(x)
            return f"mpmath.mpf({x.p})" if x.is_Integer else f"(mpmath.mpf({x.p})/{x.q})"
        if abs(value := float(x)) == float("inf"):
            return self._spelled(sp.oo * sp.sign(x))
        return repr(value).removesuffix(".0" if self.language == "r" else "")

    def _operand(self, x: sp.Expr) -> str:
        text = self.expression(x)
        return text if x.is_Symbol or x.is_Function or (x.is_Atom and not text.startswith("-")) else f"({text})"

    def _product(self, x: sp.Expr) -> str:
        c, factors = x.as_coeff_mul()
        if max(abs(c.p), c.q) > 1e100 and self.language != "mpmath":
            c, factors = sp.sign(c), (abs(c), *factors)
        above, below = ([sp.Integer(k)] if k != 1 else [] for k in (abs(c.p), c.q))
        for factor in factors:
            inverted = factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0
            (below if inverted else above).append(sp.Pow(factor.base, -factor.exp) if inverted else factor)
        texts = [[self.expression(f) if f.is_Pow else self._operand(f) for f in part] for part in (above, below)]
        return "-" * bool(c.p < 0) + "/".join(["*".join(texts[0]) or self._number(sp.S.One), *texts[1]])

    def _chain(self, parts: list[str]) -> str:
        """Python's compiler and R's evaluator recurse once for each operand, so long sums are bracketed in groups."""
        if len(parts) <= _LONGEST_CHAIN:
            return " + ".join(parts)
        starts = range(0, len(parts), _LONGEST_CHAIN)
        return self._chain([f"({' + '.join(parts[i : i + _LONGEST_CHAIN])})" for i in starts])
