"""Whether the law of a fitted value has jumps, which an Edgeworth series cannot follow.

An estimate is to the leading order a mean of its influence function. Whole observations give that separate values,
unless it moves with a covariate that is drawn from a continuous law. If it moves by τ where neighbouring observations
are h apart, the jumps in the law of a sum of n are damped by about exp(-2π²nτ²/h²).
"""

from collections.abc import Mapping, Sequence

import numpy as np
import sympy as sp

from asymptotics._algebra.piecewise import stepwise_term
from asymptotics._codegen.compiled import for_numpy
from asymptotics._expansion.text import text
from asymptotics._families.likelihood.density import CENSORED, Density, Fit
from asymptotics._families.likelihood.rows import typical_rows
from asymptotics._families.means.laws import Law

_WHOLE = "observations that are whole numbers"
_LEAST_BLUR, _LARGE = 0.25, 1e16
"""The least nτ²/h², which damps a jump to under a hundredth, and the n at which only a τ of zero falls short."""
_COUNTS = 2000


def _continuous(density: Density) -> list[sp.Symbol]:
    return [z for z, name, given in density.covariates.drawn if not Law(name, given).is_discrete]


def count_in(fit: Fit) -> str | None:
    """What gives the estimate's law jumps at all values of the parameters, in words, or None if nothing does."""
    density, smooth = fit.density, _continuous(fit.density)
    if density.discrete and (fit.log_likelihood is None or not all(eq.has(*smooth) for eq in fit.equations)):
        return _WHOLE
    x, counts = density.variable, [z for z in density.covariates.laws if z not in smooth]
    varying = smooth if density.discrete else [x]
    terms = (stepwise_term(eq, varying) if eq.has(x) else stepwise_term(eq, counts, counts) for eq in fit.equations)
    counted = next(filter(None, terms), None)
    return counted and f"the mean of {text(counted)}, which takes separate values"


def unblurred(
    fit: Fit, weights: Sequence[float], point: Mapping[sp.Symbol, sp.Rational], size: float | None
) -> str | None:
    """Why the law of an estimate from whole observations has jumps at this point, in words, or None if it has none.

    The influence function is the scores times ``weights``, and ``size`` is n if that is known.
    """
    density, smooth = fit.density, _continuous(fit.density)
    rows, symbols = typical_rows(density, point, smooth), density.covariates.symbols
    formulas = [density.lower, density.upper, density.log_density, *fit.equations]
    seen = {CENSORED: sp.S.Zero, **fit.truth}
    compiled = for_numpy([density.variable, *symbols, *point], [x.xreplace(seen) for x in formulas])
    y = np.arange(-_COUNTS, _COUNTS)[:, None, None]
    columns = (np.array([[float(row[z]) for row in group] for group in rows]) for z in symbols)
    lower, upper, height, *scores = compiled(y, *columns, *point.values())
    with np.errstate(all="ignore"):
        influence = sum(weight * score for weight, score in zip(weights, scores, strict=True))
        influence, height = np.broadcast_arrays(np.where((lower <= y) & (y <= upper), influence, np.nan), height)
        chances = np.exp(height[..., 0] - np.nanmax(np.where(np.isfinite(influence), height, np.nan)))
        blur = np.nansum(chances * influence.var(axis=-1))
        gaps = np.nansum((chances[1:] + chances[:-1]) * np.diff(influence[..., 0], axis=0) ** 2) / 2
    if (size or _LARGE) * blur >= _LEAST_BLUR * gaps:
        return None
    return f"{_WHOLE}, and moves too little with {' and '.join(map(str, smooth))} to hide that"
