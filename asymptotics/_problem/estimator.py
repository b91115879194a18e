"""Estimators as users hold them: each has a name, and gives a function of a problem's random arguments."""

from __future__ import annotations

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.growth import formality
from asymptotics._algebra.symbols import n
from asymptotics._expansion.emit import emit
from asymptotics._expansion.notation import Notation
from asymptotics._expansion.shown import remark, shown, with_numbers
from asymptotics._expansion.text import coefficient_names, value_text, where_text
from asymptotics._problem.problem import Coefficients, Problem, Written
from numeric.errors import InputError
from numeric.precision import in_turn, methods_in_turn


@methods_in_turn
@dataclass(frozen=True, kw_only=True, repr=False)
class Estimator(ABC):
    """An estimator, which every verb accepts. It is immutable and picklable.

    ``home`` is the problem that it was defined in. ``settings`` are keywords that the verbs take as their defaults.

    Examples
    --------
    >>> from asymptotics import MLE, debias
    >>> debias(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")).expr
    r - r/n
    """

    name: str
    home: Problem
    settings: tuple[tuple[str, Any], ...] = ()

    @abstractmethod
    def function(self, problem: Problem) -> sp.Expr:
        """Return the estimator as a function of the random arguments of ``problem``, which comes from its `home`."""

    @property
    def texts(self) -> tuple[str, ...]:
        """The parts of its name that are words, and so must not be typeset as a formula."""
        return () if isinstance(self.name, Typed) else (self.name,)

    @property
    def before_debiasing(self) -> Estimator:
        """The estimator with any correction for bias taken off."""
        return self

    @property
    def is_corrected(self) -> bool:
        """Whether its formula holds a derived correction for bias."""
        return False

    @property
    @in_turn()
    def problem(self) -> Problem:
        """The problem under the estimator's own settings."""
        return posed([self], {})

    def _own(self) -> tuple[Problem, sp.Expr]:
        return self.problem, self.function(self.problem)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that need a value: those of the law and the settings, then the constants."""
        problem, function = self._own()
        return parameters_of(problem, (function,))

    @property
    @in_turn()
    def max_order(self) -> int:
        """The highest order to which its mean is derived."""
        problem, function = self._own()
        return problem.max_order((function,))

    def mean(self, order: int) -> Coefficients:
        """Return the coefficients of 1, 1/n, ..., n^-order in its mean."""
        problem, function = self._own()
        return problem.cumulant((function,), order)

    def describe(self) -> dict[str, str]:
        """Return the law and the conventions as text, by keyword. A series that is only formal has the key "series"."""
        problem, function = self._own()
        return described(problem, (function,))

    def _written(self) -> Written:
        problem, function = self._own()
        return problem.written(function)

    @property
    @in_turn()
    def expr(self) -> sp.Expr:
        """The estimator as a SymPy expression in n and the values on the sample, before any clipping to a range.

        Printing the estimator explains the symbols.
        """
        return Notation([self._written().formula]).as_calls()[0]

    def code(self, language: str, *, name: str = "f") -> str:
        """Return the source of a function that computes the estimator from the symbols in `expr`.

        ``language`` is "python", "r" or "c", and ``name`` is the name of the function.
        """
        formula, arguments, notes, ends = self._written()
        arguments += tuple(sp.ordered(formula.free_symbols - set(arguments)))
        return emit(language, name, arguments, held(formula, *ends) if ends else formula, [self.name, *notes])

    @property
    @in_turn()
    def definition(self) -> str:
        """The estimator in a few words."""
        problem, function = self._own()
        return problem.definition(function) or self.name

    def __str__(self) -> str:
        return self.summary(None)

    def __repr__(self) -> str:
        return self.summary("print() gives it whole")

    def summary(self, remedy: str | None) -> str:
        """Return the estimator as text.

        If a ``remedy`` is given, a coefficient longer than a screen is summarised, and the remedy says how to see it
        whole.
        """
        problem, function = self._own()
        if not self.is_corrected and (words := problem.definition(function)):
            return f"{self.name}: {words}"
        formula, _, notes, _ = problem.written(function)
        powers = [
            -int(k)
            for term in sp.Add.make_args(formula)
            for x, k in term.as_powers_dict().items()
            if x == n and k.is_Integer
        ]
        orders = [formula.coeff(n, -k) for k in range(1, max(powers, default=0) * self.is_corrected + 1)]
        notation = Notation([formula - sp.Add(*(term / n**k for k, term in enumerate(orders, 1))), *orders])
        values, entries = shown(notation, lambda: problem.positives((function,)), briefly=bool(remedy))
        (first, *rest), names = map(value_text, values), coefficient_names("b", len(orders) + 1, notation)[1:]
        head = self.name if first == self.name else f"{self.name} = {first}"
        blocks = [
            [head + "".join(f" + {b}/n" + f"^{k}" * (k > 1) for k, b in enumerate(names, 1))],
            [f"  {b} = {term}" for b, term in zip(names, rest, strict=True)],
            where_text(with_numbers(notation, values, entries)),
            list(notes),
            remark(zip([self.name, *names], values, strict=True), remedy).splitlines(),
        ]
        return "\n\n".join("\n".join(block) for block in blocks if block)


@dataclass(frozen=True, kw_only=True, repr=False)
class Defined(Estimator):
    """An estimator that is given outright, as an ``expression`` in the arguments of its home."""

    expression: sp.Expr

    def function(self, problem: Problem) -> sp.Expr:
        return problem.adopted(self.expression, self.home)


@dataclass(frozen=True, kw_only=True, repr=False)
class Combined(Estimator):
    """A smooth ``expression`` in symbols that stand for other estimators on the same sample."""

    expression: sp.Expr
    parts: tuple[tuple[sp.Symbol, Estimator], ...]

    def function(self, problem: Problem) -> sp.Expr:
        return self.expression.xreplace({symbol: part.function(problem) for symbol, part in self.parts})

    @property
    def is_corrected(self) -> bool:
        return any(part.is_corrected for _, part in self.parts)


class Several(ABC):
    """Something that stands for several estimators, as a fit does for its parameters."""

    @abstractmethod
    def each(self) -> list[Estimator]:
        """The estimators, in order."""

    def matrix_bias(self) -> Any:
        """Return their bias in matrix notation if a design decides how many they are, and otherwise None."""
        return None


class Typed(str):
    """A name that is a formula, and so is typeset as one."""

    __slots__ = ()


def title_of(formula: Any, name: Any) -> str:
    """An estimator's name: the user's, or else its formula as it was typed."""
    if name is None:
        return Typed(" ".join(str(formula).split()))
    return name if isinstance(name, Typed) else str(name)


def held(value: sp.Expr, low: int, high: int) -> sp.Expr:
    """The value clipped to [low, high]."""
    return sp.Max(low, sp.Min(high, value, evaluate=False), evaluate=False)


def home_of(estimators: Iterable[Estimator]) -> Problem:
    """The problem that holds all the estimators, before any settings."""
    return functools.reduce(lambda whole, home: whole.joined(home), (estimator.home for estimator in estimators))


def inherited(estimators: Iterable[Estimator], settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that debiased estimators bring, and that the user leaves open."""
    merged: dict[str, Any] = {}
    for key, value in (pair for estimator in estimators for pair in estimator.settings):
        if settings.get(key) is None and str(merged.setdefault(key, value)) != str(value):
            raise InputError(f"The estimators were debiased under different values of {key}; give the {key} to use.")
    return merged


def posed(estimators: Sequence[Estimator], settings: Mapping[str, Any]) -> Problem:
    """The problem that holds all the estimators, under the user's settings and then their own."""
    given = {key: value for key, value in settings.items() if value is not None}
    return home_of(estimators).posed(inherited(estimators, given) | given)


def parameters_of(problem: Problem, functions: tuple[sp.Expr, ...]) -> tuple[sp.Symbol, ...]:
    """The problem's parameters and the functions' constants, no two of which may share a name."""
    found = tuple(dict.fromkeys([*problem.parameters(functions), *problem.constants(functions)]))
    for a, b in itertools.combinations(found, 2):
        if a.name == b.name:
            raise InputError(
                f"Two different symbols are called {a.name}; give a constant one range and a name of its own."
            )
    return found


def described(problem: Problem, functions: tuple[sp.Expr, ...]) -> dict[str, str]:
    """Return the conventions, and mark the series as formal unless each function is known to have moments."""
    stated, tails = problem.describe(functions), problem.tails(functions)
    marks = (formality(function, tails) for function in functions)
    return stated if "series" in stated else stated | next(filter(None, marks), {})


def require_distinct_names(estimators: Iterable[Estimator]) -> None:
    if any(a.name == b.name and a != b for a, b in itertools.combinations(estimators, 2)):
        raise InputError("Two different estimators have one name; tell them apart with name=... where you define them.")
