"""Gamma functions of the sample size, which overflow or cancel in doubles long before their ratios do."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.symbols import n, n1, n2, p
from numeric.precision import in_turn, mp


def _has_gammas(x: sp.Expr) -> bool:
    return any(call.has(n, n1, n2) for call in x.atoms(sp.gamma, sp.loggamma, sp.polygamma))


@functools.lru_cache(maxsize=256)
@in_turn()
def set_apart(expressions: tuple[sp.Expr, ...]) -> tuple[tuple[sp.Expr, ...], dict[sp.Expr, sp.Symbol]]:
    """Put a symbol for each largest part that depends only on the sizes and holds a gamma function.

    It returns the expressions that are left, and the symbol of each part.
    """
    parts: dict[sp.Expr, sp.Symbol] = {}

    def outlined(x: sp.Expr) -> sp.Expr:
        if not _has_gammas(x):
            return x
        if not (others := x.free_symbols - {n, n1, n2, p}):
            return parts.setdefault(x, sp.Dummy(real=True))
        if x.is_Add or x.is_Mul:
            varying, sizes = sp.sift(x.args, lambda arg: arg.has(*others), binary=True)
            return x.func(outlined(x.func(*sizes)), *map(outlined, varying))
        return x.func(*map(outlined, x.args))

    return tuple(map(outlined, expressions)), parts


def at_each_size(precise: Callable[..., list[Any]]) -> Callable[..., Any]:
    """A formula in mpmath as a function of arrays. It is computed once for each size, with digits to spare."""

    @functools.lru_cache(maxsize=4096)
    def value(*sizes: float) -> float:
        if not all(map(math.isfinite, sizes)):
            return math.nan
        with mp.workdps(30 + 3 * len(str(int(max(sizes))))):
            try:
                found = precise(*sizes)[0]
            except (ZeroDivisionError, ValueError):  # how mpmath reports a pole
                return math.nan
            return float(found) if isinstance(found, mp.mpf) else math.nan

    return np.vectorize(value, otypes=[float])
