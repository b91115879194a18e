"""The definition of a statistic of error-rate estimators, and its derivation."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import sympy as sp

from asymptotics._algebra import compiled
from asymptotics._algebra.growth import formality
from asymptotics._algebra.named import Integral, calls
from asymptotics._algebra.symbols import delta, n, p, ratio
from asymptotics._derive import unseen
from asymptotics._derive.splits import design_share
from asymptotics._derive.statistics import Statistics
from asymptotics._expansion.subject import Subject
from asymptotics._expansion.text import text
from asymptotics._expansion.truncation import Unseen
from asymptotics._models.error_rates.conventions import Conventions
from asymptotics._models.error_rates.estimator import DETAILS, Estimator, Term
from asymptotics._models.error_rates.model import Model
from asymptotics._models.error_rates.quadratic.closed import require_boundary
from asymptotics._models.error_rates.quadratic.fit import far_branch
from numeric.errors import InputError, NoExpansionError, UnsupportedError

Statistic = Literal["mean", "variance", "mean_square"]
STATISTICS: dict[str, Statistic] = {"mean": "mean", "bias": "mean", "variance": "variance", "mse": "mean_square"}


@dataclass(frozen=True, kw_only=True)
class ErrorRateQuantity(Subject):
    """A statistic, over training samples, of the sum of ``terms``."""

    name: str
    terms: tuple[Term, ...]
    statistic: Statistic = "mean"
    model: Model
    conventions: Conventions
    notes: tuple[tuple[str, str], ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)

    @property
    def title(self) -> str:
        return self.name

    @property
    def bounds(self) -> tuple[float, float]:
        return self.limits

    def describe(self) -> dict[str, str]:
        unclipped = sp.Add(*(estimator.formula for estimator in self.estimators if not estimator.clipped))
        stated = dict(self.notes) | describe(self.model, self.conventions, self.estimators)
        return stated | formality(unclipped, self.model.tails)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return tuple(dict.fromkeys([*self.model.parameters(self.conventions), *self._shares, *self._counts]))

    @property
    def _shares(self) -> list[sp.Symbol]:
        tests = [estimator.detail for estimator in self.estimators if estimator.on == "holdout"]
        shares = (self.conventions.prior, self.conventions.fraction, self.conventions.labelled, *tests)
        return [share for share in shares if isinstance(share, sp.Symbol)]

    @property
    def _counts(self) -> list[sp.Symbol]:
        return [e.detail for e in self.estimators if e.on != "holdout" and isinstance(e.detail, sp.Symbol)]

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return {ratio: p / n} if self.conventions.regime == "proportional" else {}

    @property
    def estimators(self) -> list[Estimator]:
        """Those that vary from sample to sample."""
        return [term.estimator for term in self.terms if not term.at_limit]

    @property
    def is_integrable(self) -> bool:
        return self.statistic == "mean" and all("exact" in self.model.verbs(found) for found in self.estimators)

    def require_verb(self, verb: str) -> None:
        self.model.require(verb, self.estimators)
        if verb != "simulate" and self.model.pools and not self.conventions.is_standard:
            raise UnsupportedError(
                f"Under the {self.model.name} model {verb} needs equal covariances, given by p and delta; "
                "use simulate, or the quadratic model."
            )
        if verb == "exact" and self.statistic != "mean":
            raise UnsupportedError(f"Quadrature gives means only, not {self.name}; use simulation.")

    @property
    def max_order(self) -> int:
        return Statistics(self.model, self.conventions, self.terms).max_order(spread=self.statistic != "mean")

    @property
    def cheap_order(self) -> int:
        cheap = [self.model.cheap_order(estimator, self.conventions) for estimator in self.estimators]
        return min([self.max_order, *cheap, *([] if self.statistic == "mean" else [3])])

    def derive(self, order: int) -> tuple[sp.Expr, ...]:
        self.require_verb("derive")
        if self.in_sizes and any(estimator.is_split for estimator in self.estimators):
            raise UnsupportedError("A split changes p/n; expand actual in the proportional regime at the design size.")
        if self.conventions.mixed and not self.conventions.is_standard and any(e.is_split for e in self.estimators):
            raise UnsupportedError("With shift or variances a split needs fixed class sizes; use sampling='separate'.")
        if order > self.max_order:
            raise InputError(
                f"order={order} is past the limit of {self.max_order} for this quantity and these settings; lower it."
            )
        return _coefficients(self, order)

    def require(self, point: Mapping[str, sp.Rational]) -> None:
        dimension = point.get("p", self.conventions.geometry.get("p", sp.S.One))
        if not dimension.is_Integer or dimension < 1:
            raise InputError(f"p must be a whole number of at least 1, not {float(dimension):g}.")
        variances = self._variances(point)
        if isinstance(self.conventions.variances, sp.Symbol) and (variances == 1 or variances.is_nonpositive):
            raise InputError(f"{self.conventions.variances} must be positive and not 1; for 1, drop variances.")
        if point.get("delta", 1) < 0 and variances != 1:
            raise InputError(f"delta must be at least 0, not {float(point['delta']):g}.")
        if point.get("delta", 1) <= 0 and variances == 1:
            raise InputError("An expansion needs delta > 0; at delta = 0 use exact or simulate.")
        for symbol in (*self._shares, *self.in_sizes):
            if not 0 < point.get(symbol.name, sp.S.Half) < 1:
                raise InputError(f"{symbol.name} must lie strictly between 0 and 1, not {float(point[symbol.name]):g}.")
        for symbol in self._counts:
            if point.get(symbol.name, 2) < 2:
                raise InputError(f"{symbol.name} must be at least 2, not {float(point[symbol.name]):g}.")
        if self.in_sizes and {"n", "ratio"} <= point.keys():
            dimension = point["n"] * point["ratio"]
        if "n" in point and point["n"] < dimension + 4:
            raise InputError(f"n={point['n']} is too small for p={dimension}; use n of at least {dimension + 4}.")
        require_boundary(self.conventions, point)
        if "n" in point and not self.model.pools and self._smaller_class(point) < dimension + 2:
            raise InputError(
                f"n={point['n']} is too small for each class's covariance at p={dimension}; "
                f"raise it until each class is fitted on {dimension + 2} points."
            )

    def _variances(self, point: Mapping[str, sp.Rational]) -> sp.Expr:
        variances = self.conventions.variances
        return sp.Tuple(*variances) if isinstance(variances, tuple) else point.get(str(variances), variances)

    def _smaller_class(self, point: Mapping[str, sp.Rational]) -> float:
        share = point.get(str(self.conventions.fraction), self.conventions.fraction)
        return float(point["n"] * min(share, 1 - share)) * self._design_share(point)

    def growth(self, point: Mapping[str, sp.Rational]) -> float:
        share = point.get(str(self.conventions.fraction), self.conventions.fraction)
        if self.in_sizes:
            return float(4 / (1 - point["ratio"]))
        dimension = int((self.conventions.geometry | dict(point))["p"])
        spare = self._design_share(point) - float(dimension / point["n"])  # the degrees of freedom left, over n
        return self.model.growth(dimension, self._apart(point), float(share)) / max(spare, 1e-9)

    def _apart(self, point: Mapping[str, sp.Rational]) -> float:
        """Delta, with what a difference in the covariances adds to the spread of the margin."""
        at, variances = self.conventions.geometry | dict(point), self._variances(point)
        each = variances if isinstance(variances, sp.Tuple) else [variances]
        unequal = sum(math.log(variance) ** 2 / 2 for variance in each) * int(at["p"]) / len(each)
        return math.hypot(at["delta"], math.sqrt(unequal))

    def _design_share(self, point: Mapping[str, sp.Rational]) -> float:
        values = {symbol: point[symbol.name] for symbol in (*self._shares, *self._counts)}
        return min((float(design_share(e).xreplace(values)) for e in self.estimators if e.is_split), default=1.0)

    def unseen(self, point: Mapping[str, sp.Rational], terms: Sequence[float]) -> Iterator[Unseen]:
        model, conventions, degree = self.model, self.conventions, 1 if self.statistic == "mean" else 2
        size = self._wrong_way(point) * max(1, abs(terms[0]))
        yield Unseen(size, "the fitted rule too often points the wrong way, which no power of 1/n shows")

        def again(rounded: Conventions, order: int) -> tuple[sp.Expr, ...]:
            return _coefficients(replace(self, conventions=rounded), order)

        yield from unseen.rounded_classes(again, conventions, point, terms)
        for term in (term for term in self.terms if not term.at_limit):
            if term.estimator.is_split:
                yield from unseen.rounded_split(term, model, conventions, point, terms, degree)
            slack = sum(map(abs, terms)) ** (1 / degree)
            yield from unseen.kinks_in_reach(term, model, conventions, point, degree, slack)

    def _wrong_way(self, point: Mapping[str, sp.Rational]) -> float:
        """The chance that the difference of the sample means points the wrong way, or that a curve bends back."""
        share = point.get(str(self.conventions.fraction), self.conventions.fraction)
        size = point["n"] * self._design_share(point)
        if not self.model.pools:
            return far_branch(self._apart(point), float(size * share * (1 - share)))
        chance = math.erfc(point["delta"] * math.sqrt(size * share * (1 - share) / 2)) / 2
        return 0.0 if self.in_sizes else chance

    def remedy(self, point: Mapping[str, sp.Rational]) -> str:
        ways = "use exact or simulate" if self.is_integrable else "use simulate"
        crowded = "regime" in self.model.keywords and point.get("p", 0) * 20 >= point["n"] and point.get("p", 0) >= 4
        return f"{ways}, or, as p/n is not small, regime='proportional'" if crowded else ways


def describe(model: Model, conventions: Conventions, estimators: Iterable[Estimator] = ()) -> dict[str, str]:
    """The conventions that bear on a result, by keyword."""
    stated = {"model": model.name, "prior": text(conventions.prior), "sampling": conventions.sampling}
    if not conventions.mixed:
        stated["fraction"] = text(conventions.fraction)
    stated |= {keyword: str(getattr(conventions, keyword)) for keyword in model.keywords}
    if isinstance(conventions.variances, tuple):
        stated |= {"shift": _listed(conventions.shift or ()), "variances": _listed(conventions.variances)}
    elif not (model.pools and conventions.is_standard):
        stated["variances"] = text(conventions.variances)
    if conventions.regime == "fixed":
        stated.pop("regime", None)
    stated |= {
        DETAILS[estimator.on]: text(estimator.detail) for estimator in estimators if estimator.detail is not None
    }
    return stated | {"population": str(conventions.population or "both")}


def _listed(numbers: Iterable[sp.Expr]) -> str:
    return f"[{', '.join(f'{float(number):.12g}' for number in numbers)}]"


@functools.lru_cache(maxsize=128)
def _coefficients(quantity: ErrorRateQuantity, order: int) -> tuple[sp.Expr, ...]:
    statistics = Statistics(quantity.model, quantity.conventions, quantity.terms)
    coefficients: tuple[sp.Expr, ...] = getattr(statistics, quantity.statistic)(order)
    _require_finite(quantity, coefficients)
    return coefficients


def _require_finite(quantity: ErrorRateQuantity, coefficients: tuple[sp.Expr, ...]) -> None:
    """Try a user's integrals at one ordinary point, so that a formula with no mean is refused and not printed."""
    integrals = [c for c in calls(coefficients) if isinstance(c.definition, Integral) and not c.definition.reflection]
    if integrals:
        point = [{p: 3, delta: 1.7}.get(symbol, 0.45) for symbol in quantity.parameters]
        if not all(map(math.isfinite, compiled.for_numpy(quantity.parameters, integrals)(*point))):
            raise NoExpansionError(
                f"An integral over w in {quantity.name} diverges or is not real; keep the formula finite for all w."
            )
