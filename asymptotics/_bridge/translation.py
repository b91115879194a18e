"""A problem and a quantity at a point, in the numeric layer's terms."""

import pkgutil
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._bridge.posed import Posed, Row
from asymptotics._expansion.subject import Point
from asymptotics._problem.arguments import require_inside
from asymptotics._problem.problem import Problem
from asymptotics._problem.quantity import Quantity
from numeric import experiment
from numeric.errors import InputError, UnsupportedError
from numeric.precision import in_turn

# The translator of each class of problem. It is loaded on first use, so that no command waits for another family.
_FAMILIES = {
    "Classification": "classification:error_rates",
    "Likelihood": "likelihood:refits",
    "Ratios": "ratios:refits",
    "OfMeans": "means:of_means",
    "OfVariables": "means:of_variables",
}


@in_turn()
def posed_at(problem: Problem, functions: Mapping[sp.Expr, str], point: Point, verb: str) -> Posed:
    """Return the experiment in which ``verb``, "simulate" or "exact", finds the functions, which map to their names."""
    for constant in problem.constants(tuple(functions)):
        require_inside(constant, constant.tag, point)
    translate: Callable[..., Posed] = pkgutil.resolve_name(f"{__package__}.{_FAMILIES[type(problem).__name__]}")
    return translate(problem, functions, point, verb)


@in_turn()
def translated(quantity: Quantity, point: Point, verb: str) -> tuple[Posed, experiment.Quantity]:
    """Return a quantity's experiment, and the quantity in that experiment's terms.

    Refuse a verb that does not apply.
    """
    quantity.problem.require_verb(verb, quantity.factors)
    wanted = dict.fromkeys([*quantity.functions, *[quantity.centre] * (quantity.centre != 0)])
    names = {function: quantity.name + "'" * place for place, function in enumerate(wanted)}
    posed = posed_at(quantity.problem, names, point, verb)
    rows = [posed.rows[function] for function in quantity.functions]
    return posed, asked(rows, posed.rows.get(quantity.centre), squared=quantity.squared)


def translated_for_check(quantity: Quantity, point: Point, method: str) -> tuple[Posed, experiment.Quantity]:
    """Translate for one method of `check`.

    Where `exact` does not apply, quadrature gets the form that simulation does.
    """
    if method == "quadrature":
        with suppress(UnsupportedError):
            return translated(quantity, point, "exact")
    return translated(quantity, point, "simulate")


def asked(rows: list[Row], centre: Row | None, *, squared: bool) -> experiment.Quantity:
    """The joint cumulant of rows or, for one, its mean or mean square about the limit of ``centre``."""
    centre = centre or Row(())
    limits = tuple((-weight, name) for weight, name in centre.terms)
    return experiment.Quantity(tuple(row.terms for row in rows), limits, rows[0].constant - centre.constant, squared)


def generator(rng: Any) -> tuple[np.random.Generator, dict[str, Any]]:
    """Return a random generator, and the seed to report. If the user gives none, a fresh seed is drawn."""
    if rng is None:
        rng = secrets.randbelow(10**9)
    try:
        return np.random.default_rng(rng), {"seed": int(rng)} if isinstance(rng, int | np.integer) else {}
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number of at least 0 or a NumPy generator, not {rng!r}.") from None
