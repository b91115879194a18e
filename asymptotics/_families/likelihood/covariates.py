"""Reading ``covariates=``: the columns of a fixed design, and named laws for covariates that are drawn."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number, parse
from asymptotics._families.likelihood.density import Covariates, Density
from asymptotics._families.means.laws import POSITIVE_KINDS, SIGNATURES, Law, written_law
from asymptotics._problem.arguments import mapping
from numeric.errors import InputError, UnsupportedError

_EXAMPLE = '{"z": [-1, 0, 2]} or {"z": "normal(0, 1)"}'
_RANGES = {"real": ("-oo", "oo"), "probability": (0, 1)} | dict.fromkeys(("positive", "count"), (0, "oo"))


@dataclass(frozen=True)
class Typed:
    """The covariates as users gave them: each column's numbers, and each law's name and unparsed arguments."""

    columns: Mapping[str, tuple[sp.Rational, ...]]
    laws: Mapping[str, tuple[str, Sequence[Any]]]

    @classmethod
    def read(cls, given: Any) -> Typed:
        if hasattr(given, "columns"):
            given = {name: given[name] for name in given.columns}
        named = mapping(given, "covariates", _EXAMPLE)
        laws = {name: written_law(x) for name, x in named.items() if isinstance(x, str | sp.Expr)}
        columns = {name: _column(name, x) for name, x in named.items() if name not in laws}
        if len({len(column) for column in columns.values()}) > 1:
            lengths = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
            raise InputError(f"The columns of a design must have the same number of rows, but {lengths}.")
        for name, (law, _) in laws.items():
            if law == "bivariate_normal":
                raise UnsupportedError(
                    f"The covariate {name} needs a law of one variable; write a correlated pair in two normal ones."
                )
        return cls(columns, laws)

    @property
    def names(self) -> list[str]:
        return [*self.columns, *self.laws]

    def positive(self, formulas: Iterable[sp.Expr]) -> list[str]:
        """The covariates that are taken to be positive.

        Emitted code takes any design, so a positive column is one of them only where a logarithm or root needs it.
        """
        whole = sp.Tuple(*formulas)
        inside = [call.args[0] for call in whole.atoms(sp.log, sp.gamma, sp.loggamma)]
        inside += [power.base for power in whole.atoms(sp.Pow) if not (power.exp.is_Integer and power.exp > 0)]
        bare = (x.xreplace({call: sp.Dummy() for call in x.atoms(sp.Function)}) for x in inside)
        needed = {symbol.name for x in bare for symbol in x.free_symbols}
        drawn = ("exponential", "gamma", "chi_square", "lognormal", "beta")
        return [name for name, column in self.columns.items() if name in needed and min(column) > 0] + [
            name
            for name, (law, arguments) in self.laws.items()
            if law in drawn or (law == "uniform" and parse(arguments[0], {}, new_symbol=sp.Symbol).is_nonnegative)
        ]

    @property
    def constants(self) -> dict[str, tuple[Any, Any]]:
        """The names in the laws' arguments. One that is a whole argument has that argument's range."""
        found: dict[str, tuple[Any, Any]] = {}
        for law, arguments in self.laws.values():
            for kind, argument in zip(SIGNATURES[law].values(), arguments, strict=True):
                formula = parse(argument, {}, new_symbol=sp.Symbol)
                found = dict.fromkeys(sorted(map(str, formula.free_symbols)), _RANGES["real"]) | found
                if formula.is_Symbol and kind in POSITIVE_KINDS:
                    found[formula.name] = _RANGES[kind]
        return found

    def put_in(self, density: Density) -> Density:
        """The density with its covariates marked. They must be among its known parameters already."""
        symbols, ranges = {x.name: x for x in density.parameters}, density.range_of
        drawn = []
        for name, (law, arguments) in self.laws.items():
            parsed = tuple(parse(argument, symbols) for argument in arguments)
            for symbol in sp.Tuple(*parsed).free_symbols:
                if symbol in density.estimated or symbol.name in self.names:
                    raise UnsupportedError(
                        f"The law of {name} holds {symbol}, which is estimated or is a covariate; "
                        "write it in numbers, known parameters or new names."
                    )
            for condition in Law(law, parsed).conditions():
                condition.require({})
            drawn.append((symbols[name], law, parsed))
        for name, column in self.columns.items():
            lower, upper = ranges[symbols[name]]
            if not (lower < min(column) and max(column) < upper):
                raise InputError(f"The column {name} leaves its declared range ({lower}, {upper}); drop that range.")
            ends = (density.lower, density.upper) if density.discrete else ()
            if symbols[name] in ends and not all(x.is_Integer for x in column):
                raise InputError(f"The support must end at whole numbers, so the column {name} must hold only those.")
        covariates = Covariates(
            fixed=tuple(symbols[name] for name in self.columns),
            rows=tuple(zip(*self.columns.values(), strict=True)),
            drawn=tuple(drawn),
        )
        return replace(density, covariates=covariates)


def _column(name: str, given: Any) -> tuple[sp.Rational, ...]:
    listed = isinstance(given, Iterable) and not isinstance(given, Mapping | set | frozenset | bytes)
    values = list(given) if listed and getattr(given, "ndim", 1) == 1 else []
    if not values:
        raise InputError(f"The covariate {name} must be one column of numbers or a law, as in {_EXAMPLE}.")
    return tuple(
        exact_number(int(x) if isinstance(x, bool | np.bool_) else x, f"Row {place} of the covariate {name}")
        for place, x in enumerate(values, 1)
    )
