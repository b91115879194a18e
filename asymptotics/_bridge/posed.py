"""What the translation of a problem gives, and the parts that the families' translations share."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from asymptotics._codegen import compiled
from asymptotics._expansion.subject import Point
from numeric.contamination import SPECIAL, under_the_integral
from numeric.errors import InputError
from numeric.experiment import Experiment, Sum


class Row(NamedTuple):
    """An estimator as a weighted sum of an experiment's own, plus a constant."""

    terms: Sum
    constant: float = 0.0


@dataclass(frozen=True)
class Posed:
    """An experiment, with the row of each function that was asked for.

    ``neglected(n)`` bounds what quadrature leaves out. ``replicates`` is a check's budget where the experiment's own
    cost model would be far off. ``needs_samples`` says that a part of the definition, a user's fitter, is beyond
    quadrature, so that a check may not cut its simulation short.
    """

    experiment: Experiment
    rows: Mapping[sp.Expr, Row]
    neglected: Callable[[int], float] = lambda _: 0.0
    replicates: int | None = None
    needs_samples: bool = False

    @classmethod
    def plain(cls, experiment: Experiment, functions: Mapping[sp.Expr, str]) -> "Posed":
        """Return the `Posed` in which each function is simply one of the experiment's estimators."""
        return cls(experiment, {function: Row(((1.0, name),)) for function, name in functions.items()})


def for_taylor(arguments: Sequence[sp.Symbol], expressions: Sequence[sp.Expr]) -> Callable[..., list[Any]]:
    """Return a function that evaluates the expressions at Taylor numbers or doubles. It is compiled on first use."""
    formula = functools.cache(lambda: compiled.for_other_numbers(arguments, expressions, SPECIAL, under_the_integral))
    return lambda *values: formula()(*(np.float64(x) if isinstance(x, int | float | sp.Number) else x for x in values))


def only(formula: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    """Turn a compiled function that returns a list of one result into a function that returns the result."""
    return lambda *values: formula(*values)[0]


def values_of(symbols: Iterable[sp.Symbol], point: Point) -> dict[sp.Symbol, sp.Rational]:
    """The point's value for each symbol."""
    symbols = list(symbols)
    if missing := [symbol.name for symbol in symbols if symbol.name not in point]:
        raise InputError(f"A value is needed for {' and '.join(missing)}; give {missing[0]}=... as well.")
    return {symbol: point[symbol.name] for symbol in symbols}
