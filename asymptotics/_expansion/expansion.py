"""A truncated series in 1/n that knows its order and what it is the expansion of."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra import compiled, named, symbols
from asymptotics._algebra.parser import exact_number, parse, suggestion
from asymptotics._algebra.tidy import tidied
from asymptotics._expansion.emit import as_json, emit, known_language
from asymptotics._expansion.latex import expansion_latex
from asymptotics._expansion.notation import Notation, notation_of
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import definition_text, expansion_text, settings_text, text
from asymptotics._expansion.truncation import SeriesValue, is_useful, truncation_error
from numeric.errors import InputError, SeriesRangeError
from numeric.precision import at_users_precision, methods_in_turn

_MOST_SHOWN = 40


@dataclass(frozen=True, repr=False)
@methods_in_turn
class Expansion:
    """c0 + c1/n + ... + ck/n^k + O(n^-(k+1)), with exact SymPy coefficients.

    Expansions are immutable and picklable. Sums and differences have the lower of the two orders.

    Attributes
    ----------
    terms
        The coefficients, from c0 on.
    parameters
        The symbols, other than n, that need a value.
    subject
        The definition of the quantity, which `check` tests the coefficients against. It is None after an operation
        whose result has no such definition.
    fixed
        The values that `subs` has put for parameters of the subject.
    of_error_rate
        Whether delta is the distance between two classes, which is typeset as Δ.
    """

    terms: tuple[sp.Expr, ...]
    parameters: tuple[sp.Symbol, ...]
    subject: Subject | None = None
    fixed: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    of_error_rate: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", self.notation().as_calls())

    def notation(self) -> Notation:
        """The names under which the coefficients' integrals and abbreviations are printed."""
        return notation_of(self.terms, [*self.parameters, *(symbol for symbol, _ in self.fixed)])

    @property
    def order(self) -> int:
        """The last power of 1/n that is kept."""
        return len(self.terms) - 1

    @property
    def title(self) -> str:
        return self.subject.title if self.subject else "series"

    @property
    def conventions(self) -> dict[str, str]:
        """The settings under which the coefficients hold."""
        stated = self.subject.describe() if self.subject else {}
        values = {symbol.name: text(value) for symbol, value in self.fixed}
        return {key: values.get(value, value) for key, value in stated.items()} | values

    def coefficient(self, k: int) -> sp.Expr:
        """The coefficient of n^-k."""
        if not isinstance(k, Integral) or not 0 <= k <= self.order:
            raise InputError(
                f"This expansion has coefficients 0 to {self.order}, not {k!r}; derive it to a higher order."
            )
        return self.terms[k]

    @property
    def expr(self) -> sp.Expr:
        """The truncated series as one SymPy expression."""
        return sp.Add(*(term / symbols.n**k for k, term in enumerate(self.terms)))

    def truncate(self, order: int) -> Expansion:
        """The same expansion through a lower order."""
        self.coefficient(order)
        return replace(self, terms=self.terms[: order + 1])

    def __add__(self, other: Any) -> Expansion:
        return self._plus(other, 1)

    def __sub__(self, other: Any) -> Expansion:
        return self._plus(other, -1)

    def __rsub__(self, other: Any) -> Expansion:
        return (-self)._plus(other, 1)

    def __neg__(self) -> Expansion:
        return self * -1

    def __mul__(self, factor: Any) -> Expansion:
        constant = self._constant(factor)
        return self._loose([term * constant for term in self.terms], self.parameters)

    def __truediv__(self, divisor: Any) -> Expansion:
        return self.__mul__(1 / self._constant(divisor))

    __radd__ = __add__
    __rmul__ = __mul__

    def _plus(self, other: Any, sign: int) -> Expansion:
        if not isinstance(other, Expansion):
            return self._loose([self.terms[0] + sign * self._constant(other), *self.terms[1:]], self.parameters)
        ours = {symbol.name: symbol for symbol in self.parameters}
        same = {symbol: ours[symbol.name] for symbol in other.parameters if ours.get(symbol.name, symbol) != symbol}
        terms = [a + sign * b.xreplace(same) for a, b in zip(self.terms, other.terms, strict=False)]
        total = self._loose(terms, (*self.parameters, *(s for s in other.parameters if s not in same)))
        total = replace(total, of_error_rate=self.of_error_rate or other.of_error_rate)
        if self.subject and other.subject and self.fixed == other.fixed:
            return replace(total, subject=self.subject.plus(other.subject, sign), fixed=self.fixed)
        return total

    def _constant(self, value: Any) -> sp.Expr:
        if isinstance(value, Expansion):
            raise InputError("Expansions can be added and subtracted, but multiplied only by constants.")
        constant = self._read(value)
        if constant.has(symbols.n):
            raise InputError("Only terms and factors free of n combine with an expansion; use subs to change n.")
        return constant

    def _read(self, value: Any) -> sp.Expr:
        own = {symbol.name: symbol for symbol in map(symbols.renamed, getattr(value, "free_symbols", ()))}
        known = {symbol.name: symbol for symbol in (symbols.n, *self.parameters)}
        if self.of_error_rate:
            known.setdefault("Δ", known.get("delta", symbols.delta))
        return parse(value, own | known, new_symbol=lambda name: sp.Symbol(name, real=True))

    def subs(self, values: Mapping[Any, Any] | Any = (), new: Any = None, /, **keywords: Any) -> Expansion:
        """Put numbers or expressions for parameters, matched by name, or a·n + b for n.

        >>> b.subs(p=1); b.subs({"delta": 2}); b.subs(n="n - 1")  # doctest: +SKIP
        """
        if new is None and isinstance(values, str | sp.Expr):
            raise InputError(f"subs needs a value for {values}, as in subs({values}=2).")
        given = symbols.by_name(dict(values) if new is None else {values: new}) | symbols.by_name(keywords)
        size = given.pop("n", None)
        changes = {self._parameter(name): self._constant(value) for name, value in given.items()}
        if self.subject:
            self.subject.require({symbol.name: value for symbol, value in changes.items() if value.is_Rational})
        try:
            result = self._loose(
                [term.xreplace(changes) for term in self.terms],
                [symbol for old in self.parameters for symbol in sp.ordered(changes.get(old, old).free_symbols)],
            )
        except ZeroDivisionError:
            raise InputError(f"The expansion has a pole at {settings_text(given)}; choose other values.") from None
        if size is not None:
            return result._resized(self._read(size))
        earlier = {symbol: value.xreplace(changes) for symbol, value in self.fixed}
        original = self.subject.parameters if self.subject else ()
        fixed = {symbol: value for symbol, value in (changes | earlier).items() if symbol in original}
        return replace(result, subject=self.subject, fixed=tuple(sorted(fixed.items(), key=str)))

    def _resized(self, size: sp.Expr) -> Expansion:
        """Re-expand in 1/n, by (a n + b)^-j = Σ_i C(-j, i) b^i (a n)^(-j-i)."""
        a, b = size.diff(symbols.n), size.subs(symbols.n, 0)
        if a.has(symbols.n) or a.is_nonpositive:
            raise InputError("Only a*n + b with a > 0 can be put for n; use evaluate for a value at one n.")
        terms = [
            sp.Add(*(self.terms[j] * sp.binomial(-j, k - j) * b ** (k - j) / a**k for j in range(k + 1)))
            for k in range(self.order + 1)
        ]
        return self._loose(terms, self.parameters)

    def _loose(self, terms: list[sp.Expr], parameters: Any) -> Expansion:
        """An expansion with no subject, from coefficients that are not yet tidy."""
        tidy = tuple(map(tidied, terms))
        others = sp.ordered(set().union(*(term.free_symbols for term in tidy)))
        return Expansion(tidy, tuple(dict.fromkeys([*parameters, *others])), of_error_rate=self.of_error_rate)

    def _parameter(self, name: str) -> sp.Symbol:
        known = {symbol.name: symbol for symbol in self.parameters}
        if name not in known:
            listed = ", ".join(known) or "none"
            raise InputError(
                f"{name!r} is not a parameter of this expansion{suggestion(name, known)}; it has {listed}."
            )
        return known[name]

    def point(self, values: Mapping[str, Any]) -> dict[sp.Symbol, sp.Rational]:
        """Exact, validated values for the parameters, with those that `subs` fixed."""
        point = {self._parameter(name): exact_number(value, name) for name, value in symbols.by_name(values).items()}
        if missing := [symbol.name for symbol in self.parameters if symbol not in point]:
            raise InputError(f"A value is needed for {' and '.join(missing)}; give {missing[0]}=... as well.")
        whole = point | {symbol: exact_number(value.xreplace(point), symbol.name) for symbol, value in self.fixed}
        if self.subject:
            self.subject.require({symbol.name: value for symbol, value in whole.items()})
        return whole

    def coefficients(self, **values: Any) -> list[float]:
        """[c0, c1, ...] as floats, computed with as many digits as cancellation calls for."""
        return self._numbers(self.terms, values)

    def _numbers(self, terms: tuple[sp.Expr, ...], values: Mapping[str, Any], digits: int = 11) -> list[float]:
        self.point(values := symbols.by_name(values))
        numbers = compiled.values(terms, {s: exact_number(values[s.name], s.name) for s in self.parameters}, digits)
        if not all(map(math.isfinite, numbers)):
            raise SeriesRangeError(f"A coefficient is not finite at {settings_text(values)}; choose other values.")
        return numbers

    def evaluate(self, *, n: Any, **values: Any) -> SeriesValue:
        """The truncated series at a point, with an estimate of its truncation error.

        Raises
        ------
        SeriesRangeError
            Where that error exceeds half the largest correction, or the value is outside the quantity's range.
        """
        return self.judged(n, values, ahead=2)

    def judged(self, n: Any, values: dict[str, Any], *, ahead: int) -> SeriesValue:
        """`evaluate`, deriving at most ``ahead`` further terms to judge the error by."""
        if np.ndim(n):
            raise InputError("evaluate takes one point; use lambdify for arrays.")
        size = exact_number(n, "n")
        if not size.is_Integer or size < 1:
            raise InputError(f"n must be a whole number of at least 1, not {n}.")
        if "p" in values and symbols.ratio in self._in_sizes and "ratio" not in values:
            values["ratio"] = exact_number(values.pop("p"), "p") / size
        point = {symbol.name: value for symbol, value in self.point(values).items()} | {"n": size}
        numbers, unseen, growth = self.coefficients(**values), 0.0, 1.0
        if self.subject:
            self.subject.require(point)
            growth = self.subject.growth(point)
            unseen = self.subject.beyond_all_orders(point) * max(1, abs(numbers[0]))
            if (further := min(self.order + ahead, self.subject.cheap_order)) > self.order:
                later = self.subject.derive(further)[self.order + 1 :]
                numbers += self._numbers(tuple(term.xreplace(dict(self.fixed)) for term in later), values, digits=2)
        terms = [c * float(size**-k) for k, c in enumerate(numbers)]
        value = math.fsum(terms[: self.order + 1])
        error = truncation_error(terms, self.order, growth / float(size)) + unseen
        low, high = self.subject.bounds if self.subject else (-math.inf, math.inf)
        if not is_useful(terms, self.order, error) or not low <= value <= high:
            cause = "its error may exceed half its largest correction"
            if not low <= value <= high:
                cause = f"it gives {value:.3g}, outside [{low:g}, {high:g}]"
            remedy = self.subject.remedy(point) if self.subject else "raise n"
            raise SeriesRangeError(
                f"The series is of no use at {settings_text({'n': n, **values})}: {cause}; {remedy}."
            )
        stated = self.conventions | {name: str(value) for name, value in {"n": n, **values}.items()}
        return SeriesValue(value=value, error=error, terms=tuple(terms[: self.order + 1]), conventions=stated)

    @property
    def _in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return {s: value for s, value in self.subject.in_sizes.items() if s in self.parameters} if self.subject else {}

    def _as_function(self) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
        """Arguments and value of the truncated series. It takes p, and not p/n, in either regime."""
        arguments = (symbols.p if symbol in self._in_sizes else symbol for symbol in self.parameters)
        return (symbols.n, *arguments), self.expr.xreplace(self._in_sizes)

    def lambdify(self, modules: compiled.Backend = "numpy") -> Callable[..., Any]:
        """The truncated series as a function of n and the parameters, in that order or by name.

        It broadcasts over arrays, in doubles or in mpmath's working precision. Unlike `evaluate`, it neither judges
        the point nor adds digits against cancellation.
        """
        if modules not in ("numpy", "mpmath"):
            raise InputError(f"lambdify takes 'numpy' or 'mpmath', not {modules!r}.")
        arguments, value = self._as_function()
        names = [symbol.name for symbol in arguments]
        inner = (compiled.for_numpy if modules == "numpy" else compiled.for_mpmath)(arguments, [value])

        def series(*args: Any, **keywords: Any) -> Any:
            keywords = symbols.by_name(keywords)
            if len(args) > len(names) or set(keywords) != set(names[len(args) :]):
                raise InputError(f"The series takes exactly {', '.join(names)}.")
            values = [*args, *(keywords[name] for name in names[len(args) :])]
            if modules == "mpmath":
                return np.frompyfunc(lambda *x: at_users_precision(lambda: inner(*x)[0]), len(values), 1)(*values)
            return inner(*values)[0] + np.zeros(np.broadcast_shapes(*map(np.shape, values)))

        series.__doc__ = f"{self.title} at ({', '.join(names)})"
        return series

    def latex(self) -> str:
        """The formulas and their definitions as an ``aligned`` block, for use in math mode with amsmath."""
        return expansion_latex(self.title, self.conventions, self.notation(), error_rate=self.of_error_rate)

    def code(self, language: str, *, name: str = "f") -> str:
        """The truncated series in "python", "r" or "c", as a self-contained ``name(n, ...)``, or as "latex" or "json".

        Like `lambdify`, the function computes in doubles and does not judge the point.
        """
        language = known_language(language)
        if language == "latex":
            return self.latex() + "\n"
        if language == "json":
            return as_json(self.to_dict())
        header = [f"{self.title}, to order {self.order} in 1/n: the remainder is O(n^-{self.order + 1})."]
        header += [f"Conventions: {settings_text(self.conventions)}."] * bool(self.conventions)
        return emit(language, name, *self._as_function(), header)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        notation = self.notation()
        return {
            "quantity": self.title,
            "conventions": self.conventions,
            "order": self.order,
            "parameters": [symbol.name for symbol in self.parameters],
            "coefficients": [text(term) for term in notation.expressions],
            "definitions": [definition_text(entry) for entry in notation.entries],
            "latex": self.latex(),
        }

    def __repr__(self) -> str:
        return expansion_text(self.title, self.conventions, self.notation())

    @property
    def is_long(self) -> bool:
        """Whether the list of definitions is too long to show unasked."""
        return sum(not isinstance(found, named.Integral) for found in named.definitions(self.terms)) > _MOST_SHOWN

    def _repr_latex_(self) -> str | None:
        return None if self.is_long else f"$${self.latex()}$$"
