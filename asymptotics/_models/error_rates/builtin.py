"""The built-in models, and the class of users' linear rules."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.piecewise import kinks
from asymptotics._algebra.symbols import D, w
from asymptotics._engines.two_point import MAX_ORDER
from asymptotics._models.error_rates.conventions import Conventions, Sampling
from asymptotics._models.error_rates.estimator import Estimator, Term
from asymptotics._models.error_rates.linear import LinearProblem
from asymptotics._models.error_rates.model import Model
from asymptotics._models.error_rates.normal import normal_mean
from asymptotics._models.error_rates.normal_variance import normal_variance
from asymptotics._models.error_rates.quadratic.expansions import quadratic_mean, quadratic_variance
from asymptotics._models.error_rates.rule import LOGISTIC, RuleEquations, mixture
from numeric.errors import UnsupportedError


@dataclass(frozen=True)
class NormalModel(Model):
    name = "normal"
    samplings = ("separate", "mixed")
    keywords = ("divisor", "regime")
    max_correction = 5
    any_populations = True

    def mean(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return normal_mean(terms, conventions, order)

    def variance(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return normal_variance(terms, conventions, order)

    def max_variance_order(self, estimators: Sequence[Estimator], conventions: Conventions) -> int:
        if conventions.regime == "proportional":
            raise UnsupportedError("The proportional regime gives means and biases only; simulate the variance.")
        return 2 + conventions.symmetric

    def max_order(self, estimator: Estimator, conventions: Conventions) -> int:
        """Each order costs three to four times the last, so the limit falls with what has to be carried along."""
        if conventions.regime == "proportional":
            return 2
        formula = estimator.formula
        extras: int = (not conventions.symmetric) + conventions.mixed + (not conventions.fraction.is_Rational)
        extras += 2 * (formula.has(w) and formula.has(D))
        return (10 if formula.has(w) else 12) - extras - bool(extras)

    @property
    def tails(self) -> dict[sp.Expr, Growth]:
        """D² has an F law, whose upper tail gains moments with n. Its density near zero goes as a power set by p."""
        return {w: Growth.of(w, Level.TAME), D: Growth.of(D, Level.TAME, Level.WILD, 1)}

    def cheap_order(self, estimator: Estimator, conventions: Conventions) -> int:
        highest = self.max_order(estimator, conventions)
        return 4 if highest > 7 else min(highest, 3)

    def verbs(self, estimator: Estimator) -> tuple[str, ...]:
        return ("simulate",) if estimator.is_simulated_only else ("derive", "exact", "simulate")


@dataclass(frozen=True)
class LinearModel(Model):
    """A linear rule that is known by its estimating equations, which may depend on the share that is labelled."""

    name: str
    equations: RuleEquations | Callable[[sp.Expr], RuleEquations]
    samplings: tuple[Sampling, ...] = ("mixed", "separate")
    keywords: tuple[str, ...] = ()
    usual_point: tuple[int, int] = (3, 2)
    fitter: Callable[..., Any] | None = None
    any_populations: bool = False

    def problem(self, conventions: Conventions) -> LinearProblem:
        rule = self.equations(conventions.labelled) if callable(self.equations) else self.equations
        return LinearProblem(rule, conventions)

    def mean(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return self.problem(conventions).mean(terms, order)

    def variance(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return self.problem(conventions).variance(terms, order)

    def max_order(self, estimator: Estimator, conventions: Conventions) -> int:
        return MAX_ORDER

    @property
    def tails(self) -> dict[sp.Expr, Growth]:
        """Where the labels are seen, each class has at least two of them."""
        return {x: tail for x, tail in super().tails.items() if x in (w, D) or "labelled" in self.keywords}

    def growth(self, p: int, delta: float, share: float) -> float:
        """Only the points near the boundary inform such a fit, and their share is about the error rate."""
        return (p + 1) / max(math.sqrt(share * (1 - share)) * math.erfc(delta / math.sqrt(8)), 1e-300)

    def verbs(self, estimator: Estimator) -> tuple[str, ...]:
        derivable = not estimator.is_simulated_only and not (estimator.is_split and "separate" not in self.samplings)
        return ("derive",) * derivable + ("simulate",) * bool(self.fitter or self.name in MODELS)


@dataclass(frozen=True)
class QuadraticModel(Model):
    """Each class has its own sample covariance, with the divisor n_i - 1."""

    name = "quadratic"
    samplings = ("separate", "mixed")
    max_correction = 0
    any_populations = True
    pools = False

    def mean(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return quadratic_mean(terms, conventions, order)

    def variance(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return quadratic_variance(terms, conventions, order)

    def max_variance_order(self, estimators: Sequence[Estimator], conventions: Conventions) -> int:
        return super().max_variance_order(estimators, conventions) if conventions.is_standard else 1

    def growth(self, p: int, delta: float, share: float) -> float:
        """Fitting p (p + 3)/2 numbers for each class adds to the margin's variance, which is about ``delta``²."""
        noise = p * (p + 3) / (2 * share * (1 - share))
        return (p + 3) / min(share, 1 - share) + noise / (2 * min(delta**2, 8))

    def max_order(self, estimator: Estimator, conventions: Conventions) -> int:
        return 2 if conventions.is_standard else 1

    def computes(self, estimator: Estimator) -> bool:
        return not estimator.formula.has(D)

    def verbs(self, estimator: Estimator) -> tuple[str, ...]:
        if not self.computes(estimator) or (estimator.on == "new" and not kinks(estimator.formula)[1]):
            return ()
        return ("derive", "simulate") if estimator.is_count and not estimator.is_simulated_only else ("simulate",)

    def require(self, verb: str, estimators: Iterable[Estimator]) -> None:
        for estimator in estimators:
            if estimator.formula.has(D):
                raise UnsupportedError(
                    f"{estimator.name} uses D, which the quadratic rule does not have; use another estimator or model."
                )
            super().require(verb, [estimator])


MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        NormalModel(),
        LinearModel("logistic", LOGISTIC, any_populations=True),
        LinearModel("mixture", mixture, samplings=("mixed",), keywords=("labelled",), usual_point=(2, 3)),
        QuadraticModel(),
    )
}
