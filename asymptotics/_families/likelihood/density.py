"""A user's density, and estimators that solve equations on a sample from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.design import listed
from asymptotics._expansion.text import text
from asymptotics._families.means.laws import Law

CENSORED = sp.Symbol("censored'", real=True)  # a name that no user can type
"""1 for an observation that is censored, whose variable then holds the censoring time, and otherwise 0."""
GAIN = sp.Symbol("gain'", real=True)
"""As a function to expand, the sample's mean log-likelihood at the estimate less that at the truth."""


@dataclass(frozen=True, kw_only=True)
class Covariates:
    """Known parameters that change from one observation to the next.

    Those in ``fixed`` take the ``rows`` of a design, which are repeated equally as n grows. Each of those in ``drawn``
    is drawn with the observation, independently, from a named law: its name, and its arguments in the parameters.
    """

    fixed: tuple[sp.Symbol, ...] = ()
    rows: tuple[tuple[sp.Rational, ...], ...] = ()
    drawn: tuple[tuple[sp.Symbol, str, tuple[sp.Expr, ...]], ...] = ()

    @property
    def symbols(self) -> tuple[sp.Symbol, ...]:
        return *self.fixed, *(symbol for symbol, _, _ in self.drawn)

    @property
    def laws(self) -> dict[sp.Symbol, Law]:
        return {symbol: Law(name, arguments) for symbol, name, arguments in self.drawn}

    def column(self, symbol: sp.Symbol) -> tuple[sp.Rational, ...]:
        place = self.fixed.index(symbol)
        return tuple(row[place] for row in self.rows)

    def __hash__(self) -> int:
        """A hash of the first rows only, since a density is looked up often and a design may have thousands."""
        return hash((self.fixed, len(self.rows), self.rows[:8], self.drawn))

    def describe(self) -> str:
        fixed = [f"{symbol} in {listed(self.column(symbol))}" for symbol in self.fixed]
        return "; ".join([*fixed, *(f"{symbol} ~ {law}" for symbol, law in self.laws.items())])


@dataclass(frozen=True, kw_only=True)
class Density:
    """The law of one observation: a density on (lower, upper), or a mass function on the integers in [lower, upper].

    ``ranges`` has the open interval of each parameter. ``known`` are the parameters that are not estimated.

    An observation above ``censored``, which is one of the known parameters, is known only to be so. The parameters in
    ``given`` were given as numbers. They stay symbols while a formula is derived, and users never see them.

    Where there are ``covariates``, the density is that given them. ``predictor`` is a parameter that stands for Xβ.
    """

    variable: sp.Symbol
    log_density: sp.Expr
    lower: sp.Expr
    upper: sp.Expr
    discrete: bool
    parameters: tuple[sp.Symbol, ...]
    ranges: tuple[tuple[sp.Expr, sp.Expr], ...]
    known: tuple[sp.Symbol, ...] = ()
    censored: sp.Symbol | None = None
    given: tuple[tuple[sp.Symbol, sp.Rational], ...] = ()
    covariates: Covariates = Covariates()
    predictor: sp.Symbol | None = None

    @property
    def range_of(self) -> dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]:
        """The open interval of each parameter, by its symbol."""
        return dict(zip(self.parameters, self.ranges, strict=True))

    @property
    def is_plain(self) -> bool:
        """Whether an observation is its variable alone."""
        return self.censored is None and not self.covariates.symbols

    @property
    def free(self) -> tuple[sp.Symbol, ...]:
        """The parameters that an expansion holds."""
        return tuple(
            symbol for symbol in self.parameters if symbol not in (*dict(self.given), *self.covariates.symbols)
        )

    @property
    def estimated(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol in self.parameters if symbol not in self.known)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """An estimator that solves equations on a sample from a density.

    The estimate of ``unknowns`` makes the sample mean of each of ``equations`` zero, and tends to ``limits``.

    The equations are in the density's variable, the unknowns and the known parameters. The limits are in the
    parameters. An unknown that is a parameter's own symbol stands for its estimate, and has that symbol as its limit.
    For maximum likelihood the equations are the scores, and ``log_likelihood`` is that of one observation. Under
    censoring both hold `CENSORED`.
    """

    density: Density
    unknowns: tuple[sp.Symbol, ...]
    equations: tuple[sp.Expr, ...]
    limits: tuple[sp.Expr, ...]
    log_likelihood: sp.Expr | None = None

    @property
    def is_likelihood(self) -> bool:
        return self.log_likelihood is not None

    @property
    def truth(self) -> dict[sp.Symbol, sp.Expr]:
        """What each unknown tends to."""
        return dict(zip(self.unknowns, self.limits, strict=True))

    @property
    def ranges(self) -> dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]:
        """The open interval of each unknown: that of the parameter that it estimates, or what its sign allows."""
        given = self.density.range_of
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
        if density.censored is not None:
            stated["censored"] = f"above {text(density.censored.xreplace(dict(density.given)))}"
        if density.predictor is not None:
            stated["predictor"] = density.predictor.name
        if density.covariates.symbols:
            stated["covariates"] = density.covariates.describe()
        known = [symbol.name for symbol in density.known if symbol in density.free and symbol != density.censored]
        return stated | ({"known": ", ".join(known)} if known else {})


def stacked(fits: Sequence[tuple[Fit, Mapping[sp.Symbol, sp.Symbol]]]) -> Fit:
    """Fits to one density as a single system, each with new names for its unknowns."""
    only = fits[0][0].log_likelihood if len(fits) == 1 else None
    return Fit(
        density=fits[0][0].density,
        unknowns=tuple(names[x] for fit, names in fits for x in fit.unknowns),
        equations=tuple(equation.xreplace(names) for fit, names in fits for equation in fit.equations),
        limits=tuple(limit for fit, _ in fits for limit in fit.limits),
        log_likelihood=only.xreplace(fits[0][1]) if only is not None else None,
    )
