"""What the translation of a problem gives, and the parts that the families' translations share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp

from asymptotics._expansion.subject import Point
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
    cost model would be far off.
    """

    experiment: Experiment
    rows: Mapping[sp.Expr, Row]
    neglected: Callable[[int], float] = lambda _: 0.0
    replicates: int | None = None

    @classmethod
    def plain(cls, experiment: Experiment, functions: Mapping[sp.Expr, str]) -> "Posed":
        """Each function is one of the experiment's estimators."""
        return cls(experiment, {function: Row(((1.0, name),)) for function, name in functions.items()})


def values_of(symbols: Iterable[sp.Symbol], point: Point) -> dict[sp.Symbol, sp.Rational]:
    """The point's value for each symbol."""
    symbols = list(symbols)
    if missing := [symbol.name for symbol in symbols if symbol.name not in point]:
        raise InputError(f"A value is needed for {' and '.join(missing)}; give {missing[0]}=... as well.")
    return {symbol: point[symbol.name] for symbol in symbols}
