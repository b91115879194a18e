"""Censoring on the right: the time that users give, and the likelihood that follows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import RESERVED, exact_number
from asymptotics._algebra.symbols import canonical
from asymptotics._families.likelihood.density import CENSORED, Density, Fit
from asymptotics._families.likelihood.expectations.known import means
from numeric.errors import InputError


def with_censoring(density: Density, time: Any) -> Density:
    """The density with the censoring time as one more known parameter.

    If the time is a number, that is put in only once a formula has been derived.
    """
    is_name = isinstance(time, sp.Symbol) or (isinstance(time, str) and time.isidentifier())
    name = canonical(str(time)) if is_name else "time'"
    if name in ("n", "nan", "inf", *RESERVED, density.variable.name, *map(str, density.parameters)):
        raise InputError(f"censored is a finite number or a name of its own, and {name!r} is not free.")
    lower = (
        density.lower - int(density.discrete)
        if density.lower.is_number
        else sp.S.Zero
        if density.lower.is_nonnegative
        else -sp.oo
    )
    upper = density.upper if density.upper.is_number else sp.oo
    symbol = sp.Symbol(name, positive=True) if lower >= 0 else sp.Symbol(name, real=True)
    found = replace(
        density,
        parameters=(*density.parameters, symbol),
        ranges=(*density.ranges, (lower, upper)),
        known=(*density.known, symbol),
        censored=symbol,
        given=density.given if is_name else (*density.given, (symbol, exact_number(time, "censored"))),
    )
    require_censoring(found, dict(found.given))
    return found


def require_censoring(density: Density, point: Mapping[sp.Symbol, sp.Expr]) -> None:
    """Refuse a time that censors everything or nothing, as far as the values at hand show."""
    if density.censored is None or density.censored not in point:
        return
    time, lower, upper = (x.xreplace(point) for x in (density.censored, density.lower, density.upper))
    if density.discrete and not time.is_Integer:
        raise InputError(f"The observations are whole numbers, so censored must be one, not {float(time):g}.")
    if (time - lower + int(density.discrete)).is_extended_nonpositive or (upper - time).is_extended_nonpositive:
        raise InputError(f"censored={float(time):g} must lie inside the support, which runs from {lower} to {upper}.")


def under_censoring(fit: Fit) -> Fit:
    """The fit in which a censored observation has the logarithm of the survival function as its log-likelihood."""
    unseen = means(fit.density).log_survival

    def either(seen: sp.Expr, censored: sp.Expr) -> sp.Expr:
        return (1 - CENSORED) * seen + CENSORED * censored

    scores = (either(score, unseen.diff(x)) for score, x in zip(fit.equations, fit.unknowns, strict=True))
    return replace(fit, equations=tuple(scores), log_likelihood=either(fit.log_likelihood, unseen))
