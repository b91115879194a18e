"""The keywords ``mislabelled`` and ``contamination``: how they are read, and the ranges of their numbers."""

from collections.abc import Iterable
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._expansion.subject import Point
from asymptotics._families.classification.conventions import Conventions, at
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.populations import entries, symbol_of
from numeric.errors import InputError, UnsupportedError


def _pair(name: str, given: Any, form: str) -> list[sp.Expr]:
    """The one or two entries of a keyword, each as a number or a symbol. ``form`` describes them for the error."""
    if not 1 <= len(items := entries(given)) <= 2:
        raise InputError(f"{name} takes {form}, not {len(items)} entries.")
    return [symbol_of(name, item) or exact_number(item, name) for item in items]


def _flips(given: Any) -> tuple[sp.Expr, sp.Expr] | None:
    flips = _pair("mislabelled", given, "one chance, or one for each class")
    _require_flips(flips)
    return (flips[0], flips[-1]) if any(flips) else None


def _contamination(given: Any) -> tuple[sp.Expr, sp.Expr] | None:
    form = "a share and the factor of its covariance, as in (0.1, 9)"
    share, *rest = _pair("contamination", given, form)
    if not rest and share != 0:
        raise InputError(f"contamination takes {form}, not one number.")
    _require_contamination(share, factor := rest[0] if rest else sp.S.One)
    return None if share == 0 or factor == 1 else (share, factor)


def read_faults(model: Model, values: dict[str, Any]) -> dict[str, Any]:
    """Wrong labels and contamination, as `Conventions` holds them, and the share of the labels that follows."""
    readers = {"mislabelled": _flips, "contamination": _contamination}
    found = {name: read(values[name]) for name, read in readers.items() if values[name] is not None}
    for name in found:
        if not (model.any_populations and model.pools):
            raise UnsupportedError(f"The {model.name} model has no {name}; drop it, or use the normal model.")
        if values.get("shift") is not None or isinstance(values.get("variances"), tuple):
            raise UnsupportedError(f"{name} needs populations given by p, delta and at most one number for variances.")
    if found.get("mislabelled") and values["sampling"] != "mixed":
        raise InputError("Wrong labels make the class sizes random; with mislabelled, use sampling='mixed'.")
    if flips := found.get("mislabelled"):
        return found | {"fraction": sp.expand(values["prior"] * (1 - flips[0]) + (1 - values["prior"]) * flips[1])}
    return dict(found)


def _require_flips(flips: Iterable[sp.Expr]) -> None:
    for flip in flips:
        if flip.is_number and not 0 <= flip < sp.S.Half:
            raise InputError(
                f"mislabelled must be at least 0 and under 1/2, not {float(flip):g}; "
                "from 1/2 on a label is no more often right than wrong."
            )


def _require_contamination(share: sp.Expr, factor: sp.Expr) -> None:
    if share.is_number and not 0 <= share < 1:
        raise InputError(f"The share of contamination must be at least 0 and under 1, not {float(share):g}.")
    if factor.is_number and factor <= 0:
        raise InputError(f"The factor of contamination must be positive, not {float(factor):g}.")


def require_faults(conventions: Conventions, point: Point) -> None:
    """Refuse the values that a point gives to symbols in ``mislabelled`` and ``contamination``."""
    _require_flips(at(flip, point) for flip in conventions.mislabelled or ())
    if conventions.contamination:
        _require_contamination(*(at(x, point) for x in conventions.contamination))
