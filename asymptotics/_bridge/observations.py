"""The law of one observation from a user's density, in the numeric layer's terms."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from asymptotics._bridge.posed import only
from asymptotics._codegen import pointwise
from asymptotics._codegen.compiled import for_numpy
from asymptotics._codegen.stability import in_logs, landmarks
from asymptotics._families.likelihood.density import CENSORED, Fit
from numeric.experiments import NamedLaw, Observations, law_of
from numeric.experiments.law import Atoms


def law(fit: Fit, fits: Sequence[Fit], point: dict[sp.Symbol, sp.Rational]) -> Atoms | Observations:
    """Return the law from which samples are drawn to refit ``fit``, which joins the problem's ``fits``.

    Under censoring, their derived survival function is passed on too, for the numeric layer to test.
    """
    density, covariates = fit.density, fit.density.covariates
    compiled = for_numpy([density.variable, *covariates.symbols, *point], [in_logs(density.log_density)])

    def log_density(*observation: Any) -> Any:
        return compiled(*observation, *point.values())[0]

    rough = landmarks(sp.S.One, [density.log_density, *fit.equations], density.variable)
    knots = [place for knot in rough if (place := knot.xreplace(point)).free_symbols <= set(covariates.symbols)]
    lower, upper = (end.xreplace(point) for end in (density.lower, density.upper))
    if density.is_plain:
        return law_of(log_density, float(lower), float(upper), discrete=density.discrete, knots=[*map(float, knots)])
    time, log_survival = None, None
    if density.censored is not None:
        time = point[density.censored]
        for unseen in [own.log_likelihood.xreplace(own.truth) for own in fits if own.log_likelihood is not None][:1]:
            unseen = unseen.xreplace({CENSORED: sp.S.One, density.variable: time})
            log_survival = only(for_numpy(covariates.symbols, [in_logs(unseen.xreplace(point))]))
    return Observations(
        log_density=log_density,
        edges=for_numpy(covariates.symbols, [lower, upper, *knots]),
        discrete=density.discrete,
        design=tuple(tuple(map(float, row)) for row in covariates.rows) or ((),),
        drawn=tuple(NamedLaw(name, tuple(pointwise.values(given, point, 15))) for _, name, given in covariates.drawn),
        time=None if time is None else float(time),
        log_survival=log_survival,
    )
