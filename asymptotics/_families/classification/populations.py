"""From the keywords that describe two populations to their canonical form.

Both rules commute with affine maps. So class 1 may be taken as N(0, I), and a rotation then makes the covariance of
class 2 diagonal.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import RESERVED, exact_number
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, renamed
from asymptotics._problem.arguments import require_free
from numeric.errors import InputError

KEYWORDS = ("shift", "variances", "means", "covariances")
MAX_COORDINATES = 200
Numbers = tuple[sp.Expr, ...]
_DIGITS = 12


def symbol_of(name: str, value: Any) -> sp.Symbol | None:
    """The symbol that the user means, if it is not a number."""
    if isinstance(value, str) and value.isidentifier() and value not in ("nan", "inf"):
        value = sp.Symbol(value, positive=True)
    if not isinstance(value, sp.Symbol):
        return None
    require_free([value := renamed(value)], {"delta", "ratio", *FORMULA_SYMBOLS, *RESERVED}, name)
    return value


def populations(settings: Mapping[str, Any]) -> tuple[sp.Expr | Numbers, Numbers | None]:
    """The variances and the shift of class 2, as `Conventions` holds them."""
    shift, variances, means, covariances = (settings.get(keyword) for keyword in KEYWORDS)
    if means is not None or covariances is not None:
        if means is None or covariances is None or shift is not None or variances is not None:
            raise InputError("Give means and covariances together, and then neither shift nor variances.")
        shift, variances = _reduced(_array("means", means), _array("covariances", covariances))
    spread = _numbers("variances", 1 if variances is None else variances)
    if min(spread) <= 0:
        raise InputError(f"variances must be positive, not {float(min(spread)):g}.")
    if shift is None and not _is_list(variances):
        return spread[0], None
    centre = (sp.S.Zero,) * len(spread) if shift is None else _numbers("shift", shift)
    spread *= 1 if _is_list(variances) else len(centre)
    if len(centre) != len(spread):
        raise InputError(f"shift has {len(centre)} entries and variances {len(spread)}; give one for each coordinate.")
    if not any(centre) and set(spread) == {1}:
        raise InputError("The two populations are identical, so no rule tells them apart; change a mean or a variance.")
    return spread, centre


def entries(value: Any) -> list[Any]:
    """The entries of a list, or of text with commas. Anything else is a single entry."""
    if isinstance(value, str):
        return [entry.strip() for entry in value.strip("[]() ").split(",")]
    return list(value) if _is_list(value) else [value]


def _is_list(value: Any) -> bool:
    if isinstance(value, str):
        return "," in value or "[" in value
    return isinstance(value, list | tuple) or bool(np.ndim(value))


def _numbers(name: str, value: Any) -> Numbers:
    items = entries(value)
    if not 1 <= len(items) <= MAX_COORDINATES:
        raise InputError(f"{name} must have from 1 to {MAX_COORDINATES} entries, not {len(items)}.")
    return tuple(exact_number(item, f"Each entry of {name}" if len(items) > 1 else name) for item in items)


def _array(name: str, value: Any) -> Any:
    try:
        array = np.array(json.loads(value) if isinstance(value, str) else value, dtype=float)
    except (TypeError, ValueError, OverflowError, RecursionError):
        array = np.array(np.nan)
    if not np.isfinite(array).all():
        example = "[[0, 0], [1, 0]]" if name == "means" else "[[[1, 0], [0, 1]], [[2, 1], [1, 2]]]"
        raise InputError(f"{name} must be two arrays of finite numbers with one shape, as in {example}.")
    return array


def _reduced(means: Any, covariances: Any) -> tuple[list[float], list[float]]:
    """The shift and the variances of class 2, once class 1 is whitened and the axes are those of class 2.

    Both are rounded to twelve digits, so that variances that should be equal are.
    """
    if means.ndim != 2 or len(means) != 2 or not 1 <= means.shape[1] <= MAX_COORDINATES:
        raise InputError(f"means must be two vectors of 1 to {MAX_COORDINATES} entries, not of shape {means.shape}.")
    size = means.shape[1]
    if covariances.shape != (2, size, size):
        raise InputError(f"covariances must be two {size} by {size} matrices, not of shape {covariances.shape}.")
    for i, matrix in enumerate(covariances, 1):
        scale = np.sqrt(np.abs(np.outer(matrix.diagonal(), matrix.diagonal())))
        if (np.abs(matrix - matrix.T) > 1e-9 * scale).any():
            raise InputError(f"The covariance of class {i} is not symmetric; check its entries.")
        if not scale.all() or np.linalg.eigvalsh(matrix / scale)[0] < 1e-10:
            raise InputError(f"The covariance of class {i} is not positive definite; drop redundant variables.")
    whiten = np.linalg.inv(np.linalg.cholesky(covariances[0]))
    variances, axes = np.linalg.eigh(whiten @ covariances[1] @ whiten.T)
    shift = np.abs(axes.T @ whiten @ (means[1] - means[0]))
    return [round(float(x), _DIGITS) for x in shift], [float(f"{x:.{_DIGITS}g}") for x in variances]
