"""A user's density, and estimators that solve equations on a sample from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._expansion.text import text


@dataclass(frozen=True, kw_only=True)
class Density:
    """The law of one observation: a density on (lower, upper), or a mass function on the integers in [lower, upper].

    ``ranges`` has the open interval of each parameter. ``known`` are the parameters that are not estimated.
    """

    variable: sp.Symbol
    log_density: sp.Expr
    lower: sp.Expr
    upper: sp.Expr
    discrete: bool
    parameters: tuple[sp.Symbol, ...]
    ranges: tuple[tuple[sp.Expr, sp.Expr], ...]
    known: tuple[sp.Symbol, ...] = ()

    @property
    def estimated(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol in self.parameters if symbol not in self.known)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The estimate of ``unknowns`` makes the sample mean of each of ``equations`` zero, and tends to ``limits``.

    The equations are in the density's variable, the unknowns and the known parameters. The limits are in the
    parameters. An unknown that is a parameter's own symbol stands for its estimate, and has that symbol as its limit.
    For maximum likelihood the equations are the scores.
    """

    density: Density
    unknowns: tuple[sp.Symbol, ...]
    equations: tuple[sp.Expr, ...]
    limits: tuple[sp.Expr, ...]
    is_likelihood: bool

    @property
    def truth(self) -> dict[sp.Symbol, sp.Expr]:
        return dict(zip(self.unknowns, self.limits, strict=True))

    @property
    def ranges(self) -> dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]:
        """The open interval of each unknown: that of the parameter that it estimates, or what its sign allows."""
        given = dict(zip(self.density.parameters, self.density.ranges, strict=True))
        return {x: given.get(limit, (sp.S.Zero if x.is_positive else -sp.oo, sp.oo)) for x, limit in self.truth.items()}

    def describe(self) -> dict[str, str]:
        density = self.density
        ends = f"{density.lower}, {density.upper}"
        stated = {
            "log-density": text(density.log_density),
            "support": f"{density.variable} in " + (f"the integers of [{ends}]" if density.discrete else f"({ends})"),
            "method": "maximum likelihood",
        }
        if not self.is_likelihood:
            stated["method"] = f"estimating equations {', '.join(map(text, self.equations))}"
        if others := [f"{unknown} -> {text(limit)}" for unknown, limit in self.truth.items() if unknown != limit]:
            stated["limits"] = ", ".join(others)
        return stated | ({"known": ", ".join(map(str, density.known))} if density.known else {})


def stacked(fits: Sequence[tuple[Fit, Mapping[sp.Symbol, sp.Symbol]]]) -> Fit:
    """Fits to one density as a single system, each with new names for its unknowns."""
    return Fit(
        density=fits[0][0].density,
        unknowns=tuple(names[x] for fit, names in fits for x in fit.unknowns),
        equations=tuple(equation.xreplace(names) for fit, names in fits for equation in fit.equations),
        limits=tuple(limit for fit, _ in fits for limit in fit.limits),
        is_likelihood=len(fits) == 1 and fits[0][0].is_likelihood,
    )
