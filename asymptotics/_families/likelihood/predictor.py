"""A parameter that stands for Xβ, for a design X of any width."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy as sp

from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import canonical
from asymptotics._families.likelihood.density import Covariates, Density, Fit
from numeric.errors import InputError, UnsupportedError


def with_predictor(fit: Fit, name: Any) -> Fit:
    """The fit in which the estimated parameter of this name stands for Xβ."""
    density, unknowns = fit.density, {x.name: x for x in fit.unknowns}
    if (name := canonical(str(name))) not in unknowns:
        raise InputError(
            f"The predictor must be one of the estimated parameters, {', '.join(unknowns)}, "
            f"not {name!r}{suggestion(name, unknowns)}."
        )
    if covariates := density.covariates.symbols:
        raise UnsupportedError(
            f"A predictor gets its rows from the design; declare {covariates[0]} known and not a covariate, "
            "and give its values with the design."
        )
    return replace(fit, density=replace(density, predictor=unknowns[name]))


def require_no_predictor(density: Density) -> None:
    if (eta := density.predictor) is not None:
        raise UnsupportedError(
            f"{eta} is a linear predictor of any width, for which only the first-order bias of the whole fit is "
            f"derived. For other quantities or the second order, write {eta} out as a + b*z and give z as covariates=; "
            "on data, estimate corrects any function of the parameters."
        )


def on_design(
    fit: Fit, design: Sequence[Sequence[float]], beta: Sequence[float], values: Mapping[sp.Symbol, Any]
) -> tuple[Fit, dict[sp.Symbol, sp.Rational]]:
    """The same model with the predictor written out in covariates, and its point. The coefficients come first.

    ``values`` has a number for each other parameter, or a list if it is known and changes from row to row.
    """
    density, eta = fit.density, fit.density.predictor
    assert eta is not None
    assert fit.log_likelihood is not None
    coefficients, columns = ([sp.Symbol(f"{stem}{j}_", real=True) for j in range(len(beta))] for stem in ("_b", "_x"))
    line = {eta: sp.Add(*(b * z for b, z in zip(coefficients, columns, strict=True)))}
    varying = {x: value for x, value in values.items() if isinstance(value, list)}
    rows = (tuple(map(_exact, [*row, *more])) for row, *more in zip(design, *varying.values(), strict=True))
    ranges = dict.fromkeys([*coefficients, *columns], (-sp.oo, sp.oo))
    ranges |= {x: ends for x, ends in density.range_of.items() if x != eta}
    scores = {x: score.xreplace(line) for x, score in zip(fit.unknowns, fit.equations, strict=True)}
    scores = {b: z * scores[eta] for b, z in zip(coefficients, columns, strict=True)} | scores
    del scores[eta]
    written = replace(
        density,
        **{part: getattr(density, part).xreplace(line) for part in ("log_density", "lower", "upper")},
        parameters=tuple(ranges),
        ranges=tuple(ranges.values()),
        known=(*density.known, *columns),
        covariates=Covariates(fixed=(*columns, *varying), rows=tuple(rows)),
        predictor=None,
    )
    point = dict(zip(coefficients, beta, strict=True)) | {x: values[x] for x in values if x not in varying}
    found = Fit(
        density=written,
        unknowns=tuple(scores),
        equations=tuple(scores.values()),
        limits=tuple(scores),
        log_likelihood=fit.log_likelihood.xreplace(line),
    )
    return found, {x: _exact(value) for x, value in point.items()}


def _exact(value: float) -> sp.Rational:
    return sp.Rational(repr(float(value)))
