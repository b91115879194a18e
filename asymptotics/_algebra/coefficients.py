"""Arithmetic on lists of the coefficients of 1, 1/n, ..."""

from collections.abc import Sequence

import sympy as sp

Coefficients = Sequence[sp.Expr]


def total(order: int, *parts: Coefficients) -> list[sp.Expr]:
    """Add series through n^-order. A list that ends early is an exact series, whose later terms are zero."""
    return [sp.Add(*(part[k] for part in parts if k < len(part))) for k in range(order + 1)]


def scaled(series: Coefficients, factor: sp.Expr | int, size: sp.Expr | int = 1) -> list[sp.Expr]:
    """Return ``factor`` times the series at the sample size ``size``·n, which divides coefficient k by size^k."""
    return [factor * term / sp.S(size) ** k for k, term in enumerate(series)]


def product(a: Coefficients, b: Coefficients) -> list[sp.Expr]:
    """Multiply two series, as far as the shorter one goes."""
    return [sp.Add(*(a[j] * b[k - j] for j in range(k + 1))) for k in range(min(len(a), len(b)))]
