"""The symbols that formulas and expansions are written in, and the one spelling of each name."""

import unicodedata
from collections.abc import Mapping
from typing import Any

import sympy as sp

from numeric.errors import InputError

n = sp.Symbol("n", positive=True)
p = sp.Symbol("p", positive=True)
delta = sp.Symbol("delta", positive=True)
ratio = sp.Symbol("ratio", positive=True)
"""p/n, in the proportional regime."""

w = sp.Symbol("w", real=True)
D = sp.Symbol("D", positive=True)
L = sp.Symbol("L", real=True)
n1 = sp.Symbol("n1", positive=True)
n2 = sp.Symbol("n2", positive=True)

FORMULA_SYMBOLS: dict[str, sp.Symbol] = {symbol.name: symbol for symbol in (w, D, L, n1, n2, n, p)}


def canonical(name: Any) -> str:
    """A name, or a symbol's name, as Python reads it in a formula or a keyword: the micro sign is the Greek μ."""
    name = str(name)
    return unicodedata.normalize("NFKC", name) if name.isidentifier() else name


def renamed(symbol: sp.Symbol) -> sp.Symbol:
    """A user's own SymPy symbol, under its `canonical` name."""
    name = canonical(symbol.name)
    return symbol if name == symbol.name else sp.Symbol(name, **symbol.assumptions0)


def by_name(given: Mapping[Any, Any]) -> dict[str, Any]:
    """The same values, under the `canonical` names of their keys."""
    found: dict[str, Any] = {}
    for key, value in given.items():
        if canonical(key) in found:
            raise InputError(f"{canonical(key)} is given twice, in two spellings of one name; drop one.")
        found[canonical(key)] = value
    return found
