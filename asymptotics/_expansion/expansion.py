"""A truncated series in 1/n that knows its order and what it is the expansion of."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra import named, symbols
from asymptotics._algebra.design import RowMean
from asymptotics._algebra.held import substituted
from asymptotics._algebra.parser import exact_number, parse, whole_number
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.tidy import tidied
from asymptotics._codegen import compiled, guarded, pointwise
from asymptotics._expansion.composed import Bare, Composed, Part, require_free_of, with_values
from asymptotics._expansion.emit import document, emit, known_language
from asymptotics._expansion.notation import Notation, notation_of
from asymptotics._expansion.printed import Printed
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import definition_text, power_text, settings_text, text
from asymptotics._expansion.truncation import OfNoUse, SeriesValue
from numeric.errors import InputError, SeriesRangeError
from numeric.precision import methods_in_turn

_MOST_SHOWN = 40
_ROUNDING, _ROUNDING_OF_INTEGRALS = 1e-15, 1e-11


@dataclass(frozen=True, repr=False)
@methods_in_turn
class Expansion:
    """The series c0 + c1/n + ... + ck/n^k + O(n^-(k+1)), with exact SymPy coefficients.

    `mean`, `bias` and the other verbs that derive return one. It can be printed, evaluated, written as `code`, and
    passed to `check`.

    Expansions are immutable and picklable. They can be multiplied by constants, and added or subtracted, which gives
    the lower of the two orders.

    Attributes
    ----------
    terms
        The coefficients, from c0 on.
    parameters
        The symbols, other than n, that need a value.
    subject
        The definition of the quantity, which `evaluate` judges a point by and `check` tests the coefficients against.
    fixed
        The values that `subs` has put for parameters of the subject.
    of_error_rate
        Whether delta is the distance between two classes, which is typeset as Δ.

    Examples
    --------
    This is the bias of the estimate of an exponential law's rate. Its exact value is r/(n - 1).

    >>> from asymptotics import MLE, bias
    >>> b = bias(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"))
    >>> b.expr
    r/n + r/n**2
    >>> round(b.evaluate(n=20, r=2).value, 4)
    0.105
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
    def remainder(self) -> sp.Rational:
        """The power of 1/n in what is left out: ``order`` + 1, or a half less for some resampled estimators."""
        return self._subject.remainder(self.order)

    @property
    def _subject(self) -> Subject:
        return self.subject or Bare(self.parameters)

    @property
    def title(self) -> str:
        """The name of the quantity, such as ``bias(plugin)``."""
        return self._subject.title

    @property
    def conventions(self) -> dict[str, str]:
        """The settings under which the coefficients hold."""
        return with_values(self._subject.describe(), self.fixed)

    def coefficient(self, k: int) -> sp.Expr:
        """Return the coefficient of n^-k, as a SymPy expression. A k beyond the `order` is refused."""
        if not isinstance(k, Integral):
            raise InputError(f"An order must be an integer, such as 1, not {k!r}.")
        if not 0 <= k <= self.order:
            raise InputError(
                f"This expansion has coefficients 0 to {self.order}, not {k!r}; derive it to a higher order."
            )
        return self.terms[k]

    @property
    def expr(self) -> sp.Expr:
        """The truncated series as one SymPy expression."""
        return sp.Add(*(term / symbols.n**k for k, term in enumerate(self.terms)))

    def truncate(self, order: int) -> Expansion:
        """Return the same expansion without the terms beyond n^-order."""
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
        return self._composed([term * constant for term in self.terms], self.parameters, *self._parts(constant))

    def __truediv__(self, divisor: Any) -> Expansion:
        if (constant := self._constant(divisor)) == 0:
            raise InputError("An expansion cannot be divided by zero.")
        return self.__mul__(1 / constant)

    __radd__ = __add__
    __rmul__ = __mul__

    def _plus(self, other: Any, sign: int) -> Expansion:
        parts, constant = self._parts(sp.S.One)
        if not isinstance(other, Expansion):
            added = sign * self._constant(other)
            return self._composed([self.terms[0] + added, *self.terms[1:]], self.parameters, parts, constant + added)
        ours = {symbol.name: symbol for symbol in self.parameters}
        same = {symbol: ours[symbol.name] for symbol in other.parameters if ours.get(symbol.name, symbol) != symbol}
        terms = [a + sign * b.xreplace(same) for a, b in zip(self.terms, other.terms, strict=False)]
        theirs, added = other._parts(sp.S(sign))
        parts += tuple(replace(part, weight=part.weight.xreplace(same)) for part in theirs)
        parameters = (*self.parameters, *(s for s in other.parameters if s not in same))
        total = self._composed(terms, parameters, parts, constant + added.xreplace(same))
        return replace(total, of_error_rate=self.of_error_rate or other.of_error_rate)

    def _parts(self, factor: sp.Expr) -> tuple[tuple[Part, ...], sp.Expr]:
        """``factor`` times this series, as the parts and the constant of a `Composed`."""
        if isinstance(self.subject, Composed) and not self.fixed:
            return self.subject.scaled(factor)
        return (self._part(factor),), sp.S.Zero

    def _part(self, weight: sp.Expr, size: sp.Expr = symbols.n) -> Part:
        return Part(weight, self._subject, self.terms, self.parameters, self.fixed, size)

    def _composed(self, terms: list[sp.Expr], parameters: Any, parts: tuple[Part, ...], constant: sp.Expr) -> Expansion:
        """The series of a sum of parts, from coefficients that are not yet tidy."""
        others = sp.Tuple(constant, *(x for part in parts for x in (part.weight, part.size))).free_symbols
        known = tuple(dict.fromkeys([*parameters, *sp.ordered(others - {symbols.n})]))
        subject = Composed(parts, constant, known)
        return Expansion(tuple(map(tidied, terms)), known, subject, of_error_rate=self.of_error_rate)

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
        """Return the expansion with numbers or expressions put for parameters, or with a·n + b put for n.

        Parameters are matched by name. They may be given as keywords, as a mapping, or as ``subs(old, new)``. After a
        change of n the series is expanded again in 1/n.

        Examples
        --------
        >>> from asymptotics import MLE, bias
        >>> b = bias(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"))
        >>> b.subs(r=2).terms, b.subs(n="n + 1").terms
        ((0, 2, 2), (0, r, 0))
        """
        if new is None and isinstance(values, str | sp.Expr):
            raise InputError(f"subs needs a value for {values}, as in subs({values}=2).")
        try:
            named_values = dict(values) if new is None else {values: new}
        except (TypeError, ValueError):
            raise InputError(f"subs takes names with their values, as in subs(p=2), and not {values!r}.") from None
        given = symbols.by_name(named_values) | symbols.by_name(keywords)
        size = given.pop("n", None)
        changes = {self._parameter(name): self._constant(value) for name, value in given.items()}
        subject = self._subject
        subject.require({symbol.name: value for symbol, value in changes.items() if value.is_Rational}, self.order)
        parameters = [symbol for old in self.parameters for symbol in sp.ordered(changes.get(old, old).free_symbols)]
        require_free_of(subject.in_sizes, parameters)
        try:
            terms = tuple(tidied(substituted(term, changes)) for term in self.terms) if changes else self.terms
        except ZeroDivisionError:
            raise InputError(f"The expansion has a pole at {settings_text(given)}; choose other values.") from None
        earlier = {symbol: value.xreplace(changes) for symbol, value in self.fixed}
        fixed = sorted(((s, value) for s, value in (changes | earlier).items() if s in subject.parameters), key=str)
        result = Expansion(terms, tuple(dict.fromkeys(parameters)), subject, tuple(fixed), self.of_error_rate)
        return result if size is None else result._resized(result._read(size))

    def _resized(self, size: sp.Expr) -> Expansion:
        """Re-expand in 1/n, by (a n + b)^-j = Σ_i C(-j, i) b^i (a n)^(-j-i)."""
        a, b = size.diff(symbols.n), size.subs(symbols.n, 0)
        if a.has(symbols.n) or a.is_nonpositive:
            raise InputError("Only a*n + b with a > 0 can be put for n; use evaluate for a value at one n.")
        terms = [
            sp.Add(*(self.terms[j] * sp.binomial(-j, k - j) * b ** (k - j) / a**k for j in range(k + 1)))
            for k in range(self.order + 1)
        ]
        return self._composed(terms, self.parameters, (self._part(sp.S.One, size),), sp.S.Zero)

    def _parameter(self, name: str) -> sp.Symbol:
        known = {symbol.name: symbol for symbol in self.parameters}
        if name not in known:
            listed = ", ".join(known) or "none"
            raise InputError(
                f"{name!r} is not a parameter of this expansion{suggestion(name, known)}; it has {listed}."
            )
        return known[name]

    def point(self, values: Mapping[str, Any]) -> dict[sp.Symbol, sp.Rational]:
        """Validate values for the parameters, and return them as rationals by symbol, with those that `subs` fixed."""
        point = {self._parameter(name): exact_number(value, name) for name, value in symbols.by_name(values).items()}
        if missing := [symbol.name for symbol in self.parameters if symbol not in point]:
            raise InputError(f"A value is needed for {' and '.join(missing)}; give {missing[0]}=... as well.")
        whole = point | {symbol: exact_number(value.xreplace(point), symbol.name) for symbol, value in self.fixed}
        self._subject.require({symbol.name: value for symbol, value in whole.items()}, self.order)
        return whole

    def coefficients(self, **values: Any) -> list[float]:
        """Return [c0, c1, ...] as floats, at the values of the parameters that are given by name.

        They are computed with as many digits as their cancellation calls for.
        """
        self.point(values := symbols.by_name(values))
        point = {s: exact_number(values[s.name], s.name) for s in self.parameters}
        if not all(map(math.isfinite, numbers := pointwise.values(self.terms, point))):
            raise SeriesRangeError(
                f"A coefficient is not finite at {settings_text(values)}{self._divergent(point)}; choose other values."
            )
        return numbers

    def _divergent(self, point: dict[sp.Symbol, sp.Rational]) -> str:
        """A clause that names the first integral or sum with no value at the point, if there is one."""
        integrals = {
            label: call
            for label, call in self.notation().meanings.items()
            if isinstance(call, named.Named) and isinstance(call.definition, named.Integral)
            if call.free_symbols <= point.keys() and not isinstance(call.definition, RowMean)
        }
        for label, value in zip(integrals, pointwise.values([*integrals.values()], point, 1), strict=True):
            if math.isnan(value):
                meaning = definition_text(self.notation().needed([integrals[label]])[-1])
                return f", since {label} diverges or does not settle there ({meaning.replace(',  ', ', ')})"
        return ""

    def evaluate(self, *, n: Any, **values: Any) -> SeriesValue:
        """Return the truncated series at the sample size n and the values of the parameters that are given by name.

        The result has the sum as ``value`` and its parts as ``terms``. Its ``error`` estimates the distance from the
        exact quantity at that n. It is a heuristic, based on the sizes of the terms, and not a bound.

        Raises
        ------
        SeriesRangeError
            Where that error exceeds half the largest correction, or the value is outside the quantity's range.
        """
        return self.judged(n, values, ahead=2)

    def judged(self, n: Any, values: dict[str, Any], *, ahead: int) -> SeriesValue:
        """Do what `evaluate` does, deriving at most ``ahead`` further terms to judge the error by."""
        if np.ndim(n):
            raise InputError("evaluate takes one point; use lambdify for arrays.")
        size = sp.Integer(whole_number("n", n, 1))
        if "p" in values and "ratio" not in values and (ratio := self._in_sizes.get(symbols.ratio)) is not None:
            at = {symbols.p: exact_number(values.pop("p"), "p"), symbols.n: size}
            values["ratio"] = ratio.xreplace(
                {s: exact_number(values.get(s.name, 1), s.name) for s in ratio.free_symbols} | at
            )
        point = {symbol.name: value for symbol, value in self.point(values).items()} | {"n": size}
        self._subject.require(point, self.order)
        terms = [c * float(size**-k) for k, c in enumerate(self.coefficients(**values))]
        try:
            error = self._subject.error(terms, point, ahead)
        except OfNoUse as refusal:
            cause, remedy = refusal.args
            where = settings_text({"n": n, **values})
            raise SeriesRangeError(f"The series is of no use at {where}: {cause}; {remedy}.") from None
        rounding = _ROUNDING_OF_INTEGRALS if any(term.has(named.Named) for term in self.terms) else _ROUNDING
        error += rounding * math.fsum(map(abs, terms))
        stated = self.conventions | {name: str(value) for name, value in {"n": n, **values}.items()}
        return SeriesValue(value=math.fsum(terms), error=error, terms=tuple(terms), conventions=stated)

    @property
    def _in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return {s: value for s, value in self._subject.in_sizes.items() if s in self.parameters}

    def _as_function(self) -> tuple[tuple[sp.Symbol, ...], sp.Expr]:
        """Arguments and value of the truncated series. It takes p, and not p/n, in either regime."""
        arguments = (symbols.p if symbol in self._in_sizes else symbol for symbol in self.parameters)
        return (symbols.n, *arguments), self.expr.xreplace(self._in_sizes)

    def lambdify(self, modules: compiled.Backend = "numpy") -> Callable[..., Any]:
        """Return the truncated series as a Python function of n and the parameters, in that order or by name.

        It broadcasts over arrays, and is right to six digits with "numpy" and to the working precision with "mpmath".
        Points at which terms cancel are computed with more digits. Unlike `evaluate`, it does not judge the point.
        """
        if modules not in ("numpy", "mpmath"):
            raise InputError(f"lambdify takes 'numpy' or 'mpmath', not {modules!r}.")
        arguments, value = self._as_function()
        names = [symbol.name for symbol in arguments]
        inner = (guarded.in_doubles if modules == "numpy" else guarded.in_mpmath)(arguments, value)

        def series(*args: Any, **keywords: Any) -> Any:
            keywords = symbols.by_name(keywords)
            if len(args) > len(names) or set(keywords) != set(names[len(args) :]):
                raise InputError(f"The series takes exactly {', '.join(names)}.")
            return inner(*args, *(keywords[name] for name in names[len(args) :]))

        series.__doc__ = f"{self.title} at ({', '.join(names)})"
        return series

    def printed(self, *, digits: int | None = None, class_sizes: bool = False) -> Printed:
        """The same series in another printed form, as text and as LaTeX.

        Parameters
        ----------
        digits
            Fold constants such as pi, zeta(3) and integrals without parameters into decimals of so many digits.
        class_sizes
            Write an error rate in 1/n1, 1/n2 and 1/n. It must have been derived with a symbol for ``fraction``.
        """
        return Printed([self], digits=digits, class_sizes=class_sizes)

    def latex(self) -> str:
        """The formulas and their definitions as an ``aligned`` block, for use in math mode with amsmath."""
        return self.printed().latex()

    def code(self, language: str, *, name: str = "f") -> str:
        """Return the truncated series as a self-contained function ``name(n, ...)`` in "python", "r" or "c".

        The languages "latex" and "json" give the formulas instead.

        The function is right to six digits or gives NaN. Like `lambdify`, it does not judge the point.
        """
        if written := document(self, language := known_language(language)):
            return written
        header = [f"{self.title}, to order {self.order} in 1/n: the remainder is O({power_text(self.remainder)})."]
        header += [f"Conventions: {settings_text(self.conventions)}."] * bool(self.conventions)
        return emit(language, name, *self._as_function(), header)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        sheet = self.printed().sheet(with_values=False)
        return {
            "quantity": self.title,
            "conventions": self.conventions,
            "order": self.order,
            "parameters": [symbol.name for symbol in self.parameters],
            "coefficients": [text(term.value) for term in sheet.series[0].terms],
            "definitions": [definition_text(entry) for entry in sheet.entries],
            "latex": self.latex(),
        }

    def __str__(self) -> str:
        return str(self.printed())

    def __repr__(self) -> str:
        return repr(self.printed())

    @property
    def is_long(self) -> bool:
        """Whether the list of definitions is too long to show unasked."""
        return sum(not isinstance(found, named.Integral) for found in named.definitions(self.terms)) > _MOST_SHOWN

    def _repr_latex_(self) -> str:
        return self.printed()._repr_latex_()
