"""The built-in models, and the class of users' linear rules."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.piecewise import kinks
from asymptotics._algebra.special import Phi
from asymptotics._algebra.symbols import D, w
from asymptotics._families.classification.averages import Average, Sum, on_whole_fit
from asymptotics._families.classification.conventions import Conventions, Sampling
from asymptotics._families.classification.limit import log_odds_unit
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.normal_cumulants import normal_cumulant
from asymptotics._families.classification.rule import (
    LABEL,
    LABEL_SHARE,
    NEAREST_MEAN,
    RuleEquations,
    discriminant,
    logistic,
    minimising,
    mixture,
)

_WORDS = {
    "logistic": "logistic regression",
    "mixture": "linear discriminant analysis from a mixture (two normal components, one covariance)",
    "probit": "probit regression",
    "least_squares": "least squares on the labels 1 and -1",
    "nearest_mean": "the nearest class mean (in the columns' own units)",
}


def _averages(sums: Sequence[Sum]) -> list[Average]:
    return [average for terms in sums for _, average in terms]


@dataclass(frozen=True)
class NormalModel(Model):
    """Linear discriminant analysis, whose fit has an exact law in a few scalars."""

    name = "normal"
    samplings = ("separate", "mixed")
    keywords = ("divisor", "regime")
    max_correction = 5
    usual_replicates = 20_000
    any_populations = True
    words = "linear discriminant analysis (normal classes, one covariance)"

    def without_equations(self, conventions: Conventions) -> int:
        return 2 * conventions.is_standard

    def cumulant(self, sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        """Means and covariances come from the delta method, and everything else from the estimating equations.

        The equations also give what left-out points add to the 1/n² term of a covariance.
        """
        averages, whole = _averages(sums), [on_whole_fit(terms) for terms in sums]
        if len(sums) > self.without_equations(conventions) or any(average.is_resampled for average in averages):
            return self.posed(conventions, averages).cumulant(sums, order)
        if len(sums) == 1:
            return normal_cumulant(sums, conventions, order)
        series = normal_cumulant(whole, conventions, order)
        if order < 2 or all(average.on != "left_out" for average in averages):
            return series
        problem = self.posed(conventions, averages)
        return (*series[:2], problem.written(problem.given(series[2]) + problem.left_out_term(sums)))

    def rule(self, conventions: Conventions) -> RuleEquations:
        return replace(discriminant(LABEL, LABEL_SHARE.symbol), shrunk=2 * (conventions.divisor == "unbiased"))

    def max_variance_order(self, averages: Sequence[Average], conventions: Conventions) -> int:
        return 2 + (conventions.symmetric and conventions.is_standard)

    def max_order(self, estimator: Average, conventions: Conventions) -> int:
        """The highest order of a mean, which is 12 at most.

        Each order costs three to four times the last, so the limit falls with what has to be carried along.
        """
        if conventions.regime == "proportional" or estimator.is_resampled or not conventions.is_standard:
            return 2
        formula = estimator.formula
        extras: int = (not conventions.symmetric) + conventions.mixed + (not conventions.fraction.is_Rational)
        extras += 2 * (formula.has(w) and formula.has(D))
        return (10 if formula.has(w) else 12) - extras - bool(extras)

    @property
    def tails(self) -> dict[sp.Expr, Growth]:
        """The margin has all its moments in large samples, but 1/D does not.

        D² has an F law, whose upper tail gains moments with n. Its density near zero goes as a power set by p.
        """
        return {w: Growth.of(w, Level.TAME), D: Growth.of(D, Level.TAME, Level.WILD, 1)}

    def cheap_order(self, estimator: Average, conventions: Conventions) -> int:
        highest = self.max_order(estimator, conventions)
        return 4 if highest > 7 else min(highest, 3)

    def verbs(self, estimator: Average) -> tuple[str, ...]:
        return "derive", "exact", "simulate"


@dataclass(frozen=True)
class LinearModel(Model):
    """A linear rule that is known by its estimating equations, which may depend on the conventions."""

    name: str
    equations: RuleEquations | Callable[[Conventions], RuleEquations]
    samplings: tuple[Sampling, ...] = ("mixed", "separate")
    keywords: tuple[str, ...] = ()
    usual_point: tuple[int, int] = (3, 2)
    fitter: Callable[..., Any] | None = None
    any_populations: bool = False

    @property
    def words(self) -> str:
        return _WORDS.get(self.name) or super().words

    def cumulant(self, sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        return self.posed(conventions, _averages(sums)).cumulant(sums, order)

    def rule(self, conventions: Conventions) -> RuleEquations:
        return self.equations(conventions) if callable(self.equations) else self.equations

    @property
    def knows_covariance(self) -> bool:
        return self.equations is NEAREST_MEAN

    def max_order(self, estimator: Average, conventions: Conventions) -> int:
        return 2

    @property
    def tails(self) -> dict[sp.Expr, Growth]:
        """As for any model, but a rule that sees the labels has at least two points of each class."""
        return {x: tail for x, tail in super().tails.items() if x in (w, D) or self.fits_unlabelled}

    def growth(self, p: int, delta: float, share: float) -> float:
        """p + 1 over about the error rate, since only the points near the boundary inform such a fit."""
        return (p + 1) / max(math.sqrt(share * (1 - share)) * math.erfc(delta / math.sqrt(8)), 1e-300)

    def verbs(self, estimator: Average) -> tuple[str, ...]:
        return "derive", "simulate"


@dataclass(frozen=True)
class LossModel(LinearModel):
    """The linear rule that minimises the sample mean of a smooth loss in the margin. `by_loss` makes one."""

    equations: RuleEquations

    @property
    def loss(self) -> sp.Expr:
        return self.equations.loss

    @property
    def estimates_log_odds(self) -> bool:
        return self.equations.is_log_odds

    def tends_to_best(self, conventions: Conventions) -> bool:
        in_proportion = conventions.prior == conventions.fraction and log_odds_unit(self.loss) is not None
        return conventions.is_mirrored or (conventions.is_standard and (in_proportion or self.estimates_log_odds))

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the loss and not the equations, whose symbols belong to one process."""
        return by_loss, (self.name, self.loss, self.fitter)


def by_loss(name: str, loss: sp.Expr, fitter: Callable[..., Any] | None = None) -> LossModel:
    return LossModel(name, minimising(loss), fitter=fitter, any_populations=True)


@dataclass(frozen=True)
class QuadraticModel(Model):
    """Quadratic discriminant analysis, where each class has its own sample covariance, with the divisor n_i - 1.

    Its derivations are loaded on first use.
    """

    name = "quadratic"
    samplings = ("separate", "mixed")
    max_correction = 0
    any_populations = True
    pools = False
    words = "quadratic discriminant analysis (normal classes, a covariance for each)"

    def cumulant(self, sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        from asymptotics._families.classification.quadratic.covariances import quadratic_covariance
        from asymptotics._families.classification.quadratic.expansions import quadratic_mean

        if len(sums) == 1:
            return quadratic_mean(sums[0], conventions, order)
        whole = tuple(map(on_whole_fit, sums))
        return quadratic_covariance(whole, conventions, order) if all(whole) else (sp.S.Zero,) * (order + 1)

    def max_variance_order(self, averages: Sequence[Average], conventions: Conventions) -> int:
        """The leading order, which is the second for the overall actual error."""
        actual = all(average.is_actual for average in averages)
        return 1 + (actual and conventions.is_standard and not conventions.population)

    def joint_objection(self, sums: Sequence[Sum] | None, conventions: Conventions) -> str | None:
        from asymptotics._families.classification.quadratic.covariances import needs_the_fit

        if sums is None or len(sums) > 2:
            return "Under the quadratic model only means and covariances of weighted sums are derived; use simulate."
        if needs_the_fit(sums, conventions) and not conventions.is_standard:
            return (
                "One class's variance under the quadratic model needs equal covariances; drop population, or simulate."
            )
        return None

    def growth(self, p: int, delta: float, share: float) -> float:
        """A guess at the ratio of successive coefficients, from the size of the covariances' noise.

        Fitting p (p + 3)/2 numbers for each class adds to the margin's variance, which is about ``delta``².
        """
        noise = p * (p + 3) / (2 * share * (1 - share))
        return (p + 3) / min(share, 1 - share) + noise / (2 * min(delta**2, 8))

    def max_order(self, estimator: Average, conventions: Conventions) -> int:
        return 2 if conventions.is_standard else 1

    def verbs(self, estimator: Average) -> tuple[str, ...]:
        if not estimator.scheme.own_points and not kinks(estimator.formula)[1]:
            return ()
        return ("derive", "simulate") if estimator.is_count and not estimator.is_resampled else ("simulate",)

    def objection(self, average: Average) -> str | None:
        if average.formula.has(D):
            return f"{average.name} uses D, which the quadratic rule does not have; use another estimator or model."
        return None


NORMAL, QUADRATIC = NormalModel(), QuadraticModel()
MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        NORMAL,
        LinearModel("logistic", logistic, any_populations=True),
        LinearModel("mixture", mixture, samplings=("mixed",), keywords=("labelled",), usual_point=(2, 3)),
        QUADRATIC,
        by_loss("probit", -sp.log(Phi(w))),
        by_loss("least_squares", (1 - w) ** 2),
        LinearModel("nearest_mean", NEAREST_MEAN, samplings=("separate", "mixed"), any_populations=True),
    )
}
SPELLINGS = {"lda": NORMAL.name, "qda": QUADRATIC.name}
"""Other names of the models."""
CLASSIFIER = "scikit-learn"
"""The name of the model that is made from a scikit-learn classifier."""
