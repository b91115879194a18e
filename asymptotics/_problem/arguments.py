"""Checks of the arguments that users pass, whatever the verb or the family."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import RESERVED, parse
from asymptotics._algebra.symbols import by_name
from asymptotics._algebra.tagged import Constant
from numeric.errors import InputError


def choice(name: str, value: Any, allowed: Sequence[Any]) -> Any:
    """Return ``value`` if it is among ``allowed``, and the first of those if it is None. Refuse anything else."""
    if value is not None and (not isinstance(value, str | Real) or value not in allowed):
        listed = ", ".join(str(option) for option in allowed if option is not None)
        raise InputError(f"{name} must be one of {listed}, not {value!r}.")
    return allowed[0] if value is None else allowed[allowed.index(value)]


def mapping(given: Any, keyword: str, example: str) -> dict[str, Any]:
    """Return the mapping that was given for ``keyword``, under canonical names. None is an empty one."""
    if not isinstance(given, Mapping | None):
        raise InputError(f"{keyword} must be a mapping, such as {example}.")
    return by_name(given or {})


def interval(pair: Any, what: str, symbols: Mapping[str, sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    """Read a pair of ends, each a number, "oo", "-oo" or a formula in ``symbols``. ``what`` names it in an error."""
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(f'{what} must be a pair of ends, such as (0, "oo").')
    spelled = [{"inf": "oo", "-inf": "-oo"}.get(str(end).strip(), end) for end in pair]
    lower, upper = (parse(end, symbols) for end in spelled)
    if lower == upper or (upper - lower).is_extended_negative:
        raise InputError(f"{what} is empty; put the lower end first.")
    return lower, upper


def require_free(given: Iterable[sp.Symbol], taken: Collection[str], role: str = "setting") -> None:
    """Refuse a user's symbol whose name the result uses for something else."""
    for symbol in given:
        if symbol.name in taken:
            raise InputError(f"The symbol {symbol.name} has another meaning; call the {role} something else.")


def read_constants(given: Any, taken: Iterable[str] = ()) -> dict[str, Constant]:
    """Read the keyword ``constants=``, which maps names to ranges, into a `Constant` for each name."""
    found = {}
    for name, ends in mapping(given, "constants", '{"h": (0, "oo")}').items():
        if not name.isidentifier():
            raise InputError(f"{name!r} cannot name a constant; use a plain name such as h.")
        found[name] = Constant.between(name, *interval(ends, f"The range of {name}", {}))
    require_free(found.values(), {"n", *RESERVED, *taken}, "constant")
    return found


def require_used(constants: Mapping[str, Constant], *expressions: sp.Expr) -> None:
    if unused := [name for name, constant in constants.items() if not sp.Tuple(*expressions).has(constant)]:
        raise InputError(f"The constant {unused[0]} is not in the formula; check its spelling, or drop it.")


def require_inside(symbol: sp.Symbol, ends: tuple[sp.Expr, sp.Expr], point: Mapping[str, sp.Rational]) -> None:
    """Refuse a value outside a symbol's open interval, if the point has one for it."""
    if symbol.name in point and not ends[0] < point[symbol.name] < ends[1]:
        raise InputError(f"{symbol} must lie strictly between {ends[0]} and {ends[1]}, not at {point[symbol.name]}.")
