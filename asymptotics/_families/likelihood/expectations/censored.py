"""Means under a law that is censored on the right: an integral up to the censoring time, and one atom for the rest."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from sympy.integrals.manualintegrate import manualintegrate

from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.named import Integral, Named, abbreviation
from asymptotics._algebra.special import Phi
from asymptotics._algebra.tidy import tidy
from asymptotics._families.likelihood.density import CENSORED, Density
from asymptotics._families.likelihood.expectations.basis import Basis
from asymptotics._families.likelihood.expectations.charts import Chart, charts
from asymptotics._families.likelihood.expectations.logs import with_powers
from asymptotics._families.likelihood.expectations.means import Features, Form, Means
from asymptotics._families.likelihood.expectations.standard import standard_chart
from asymptotics._families.likelihood.expectations.tails import Point, Tails

_ELEMENTARY = (sp.exp, sp.log, sp.atan, Phi)


class Observed(Means):
    """The means of products of features, times the indicator that the observation is not censored."""

    def __init__(self, density: Density) -> None:
        super().__init__(density)
        self._plain = self._cut(Chart(density, density.variable, (density.variable,), self.field(density.log_density)))
        self._parts.cache_clear()
        self._pulled.cache_clear()
        self._below: Any = functools.cache(lambda t: Tails(self._short, self._log_density, t.point))
        self._short = replace(density, upper=density.censored)

    def _cut(self, chart: Chart) -> Chart:
        assert self.density.censored is not None
        return chart.up_to(self.field, self.density.censored)

    @functools.cached_property
    def _standard(self) -> Chart:
        """The censoring time has one place only in a chart with one branch."""
        single = (chart for chart in charts(self.field, self.density) if len(chart.branches) == 1)
        own = replace(self._plain, cut=None)
        return self._cut(standard_chart(self.field, own, single, self.trials[0].point))

    @functools.cached_property
    def _written(self) -> Chart:
        """The standard chart, with a name for the place of its cut. Location and scale then leave the formulas."""
        chart = self._standard
        assert chart.cut is not None
        side, place = chart.cut
        name = place if place.is_Symbol else abbreviation("u", place, positive=bool(chart.variable.is_positive))
        return replace(chart, cut=(side, name))

    def at_cut(self, function: Ratio) -> Ratio:
        """A function of the observation and the censoring time, with both in terms of that name."""
        chart, density = self._written, self.density
        assert chart.cut is not None
        time = chart.branches[0].xreplace({chart.variable: chart.cut[1]})
        return self.field.reduced(function.subs({density.variable: time, density.censored: time}))

    @functools.cached_property
    def survival(self) -> Ratio:
        """The chance of censoring. It is closed where that agrees with quadrature, and otherwise a named integral."""
        law, is_rising = self._standard.beyond, bool(self._standard.cut and self._standard.cut[0])
        parameters = tuple(x for x in self.density.parameters if sp.Tuple(law.density, law.lower, law.upper).has(x))
        named = Integral(stem="S", parameters=parameters, body=sp.S.One, law=law)(*parameters)
        if (
            not law.discrete
            and (closed := _mass(law.density, law.variable, law.lower, law.upper, is_rising=is_rising)) is not None
        ):
            claimed, found = self.evaluated([closed, named], [tails.point for tails in self.trials])
            if (np.abs(claimed - found) < 1e-9)[np.isfinite(found)].all() and np.isfinite(found).any():
                return self.field.reduced(self.field(closed))
        return self.field(named)

    def _new_basis(self, by_parts: bool) -> Basis:
        points, named = [tails.point for tails in self.trials], functools.partial(self._named, self._written)
        return Basis(self.field, self._written, points, named, by_parts=by_parts, mass=1 - self.at_cut(self.survival))

    def _mirrored(self, feature: int | None) -> int:
        return 0

    def _has_unit_mass(self, point: Point) -> bool:
        survival = self.evaluated([self.survival.expr], [point]).item()
        return not abs(self.numbers([()], [point]).item() + survival - 1) > 1e-6

    def diverges(self, features: Features, tails: Tails) -> bool:
        return super().diverges(features, self._below(tails))

    def partial(self, features: Features, *, used: bool) -> Ratio:
        return self.integral(features, "by parts", used=used) if features else 1 - self.at_cut(self.survival)


def _mass(density: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr, *, is_rising: bool) -> sp.Expr | None:
    """The integral from a cut upwards if the chart is rising, or else up to it, if it comes out in plain functions."""
    primitive = manualintegrate(sp.powsimp(density), x).replace(sp.erf, lambda z: 2 * Phi(sp.sqrt(2) * z) - 1)
    primitive = primitive.replace(sp.Piecewise, lambda *cases: cases[0][0])
    if primitive.has(sp.Integral) or not all(isinstance(f, _ELEMENTARY) for f in primitive.atoms(sp.Function)):
        return None
    end, cut = (upper, lower) if is_rising else (lower, upper)
    try:
        far = sp.limit(
            primitive.replace(Phi, lambda z: (1 + sp.erf(z / sp.sqrt(2))) / 2), x, end, "-" if is_rising else "+"
        )
    except (NotImplementedError, sp.PoleError):
        return None
    mass = (far - primitive.xreplace({x: cut})) * (1 if is_rising else -1)
    if not far.is_finite and not far.free_symbols:
        return None
    # The upper tail keeps its digits as a single term.
    tails = [Phi(-call.args[0]) for call in mass.atoms(Phi) if sp.expand(mass + call) == 1]
    return tails[0] if tails else None if mass.has(sp.Limit, sp.oo, sp.sign) else mass


class Censored(Means):
    """Means under a law that is censored on the right.

    A feature is one of the observation where that is seen, together with a value for where it is censored.
    """

    def __init__(self, density: Density) -> None:
        self._observed = observed = Observed(density)
        self.density, self.field, self.trials = density, observed.field, observed.trials
        self._pairs: list[tuple[Features | None, Ratio]] = []
        self._featured, self._derivatives = {}, {}
        self.closed = functools.cache(self._closed)
        self.all_trials, self.is_whole, self.tails = observed.all_trials, observed.is_whole, observed.tails  # type: ignore[method-assign]
        self.cross_check = observed.cross_check  # type: ignore[method-assign]

    is_full_family = False

    @functools.cached_property
    def _survival(self) -> Ratio:
        return self._observed.at_cut(self._observed.survival)

    @functools.cached_property
    def log_survival(self) -> sp.Expr:
        survival = self._observed.survival
        return with_powers(tidy(self.field.log(survival)))

    def feature(self, function: Ratio) -> tuple[Ratio, Features]:
        if (key := function.text) not in self._featured:
            seen = function.replace({CENSORED: 0})
            atom = self._observed.at_cut(function.replace({CENSORED: 1}))
            constant, own = self._observed.feature(seen) if seen else (atom, None)
            if not constant or (own == () and atom == constant):
                self._featured[key] = constant, ()
            else:
                if (pair := (own, atom / constant)) not in self._pairs:
                    self._pairs.append(pair)
                self._featured[key] = constant, (self._pairs.index(pair),)
        return self._featured[key]

    def _seen(self, features: Features) -> Features | None:
        """The product where the observation is seen; None if it is zero there."""
        parts = [self._pairs[i][0] for i in features]
        return None if None in parts else tuple(sorted(j for own in parts for j in own or ()))

    def _of_atom(self, features: Features) -> Ratio:
        return product(self.field, [self._survival, *(self._pairs[i][1] for i in features)])

    def diverges(self, features: Features, tails: Tails) -> bool:
        return (seen := self._seen(features)) is not None and self._observed.diverges(seen, tails)

    def _closed(self, features: Features) -> Ratio | None:
        """The mean, if integration by parts leaves no integral in it, and otherwise None."""
        atoms = self.integral(features, "by parts", used=False).atoms
        is_closed = not any(isinstance(atom, Named) and isinstance(atom.definition, Integral) for atom in atoms)
        return self.integral(features, "by parts") if is_closed else None

    def integral(self, features: Features, form: Form, *, used: bool = True) -> Ratio:
        """The mean, in named integrals up to the censoring time. It is taken by parts, whatever the ``form``."""
        seen = self._seen(features)
        part = self.field(0) if seen is None else self._observed.partial(seen, used=used)
        return self.field.reduced(part + self._of_atom(features))

    def numbers(self, wanted: Sequence[Features], points: Sequence[Point], *, standard: bool = False) -> Any:
        seen = [self._seen(features) for features in wanted]
        parts = self._observed.numbers([own or () for own in seen], points, standard=standard)
        atoms = self.evaluated([self._of_atom(features).expr for features in wanted], points)
        return np.where([[own is not None] for own in seen], parts, 0) + atoms

    def text(self, features: Features) -> str:
        return self._observed.text(self._seen(features) or ())
