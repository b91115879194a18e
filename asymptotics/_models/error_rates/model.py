"""What a model is: the questions that every way of fitting the rule answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.symbols import D, L, delta, n1, n2, p, ratio, w
from asymptotics._models.error_rates.conventions import Conventions, Sampling
from asymptotics._models.error_rates.estimator import Estimator, Term
from numeric.errors import UnsupportedError


class Model(ABC):
    """A way of fitting the rule. ``samplings`` lists those that it allows, the default first."""

    name: str
    samplings: tuple[Sampling, ...]
    keywords: tuple[str, ...] = ()
    """The conventions that only some models have."""
    max_correction: int = 1
    """The highest order to which a bias is removed."""
    usual_point: tuple[int, int] = (3, 2)
    """The p and delta at which a check is made unless the user names others."""
    fitter: Callable[..., Any] | None = None
    """A fitter that the numeric layer does not know by the model's name."""
    any_populations: bool = False
    """Whether it can be simulated on populations whose covariances differ."""
    pools: bool = True
    """Whether the rule takes the covariances to be equal. Its derivations then do so too."""

    @abstractmethod
    def mean(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        """The coefficients of the mean of a weighted sum of estimators."""

    @abstractmethod
    def variance(self, terms: Sequence[Term], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        """The coefficients of the variance of a weighted sum of estimators on training and new points."""

    def max_variance_order(self, estimators: Sequence[Estimator], conventions: Conventions) -> int:
        """By default the leading order, which is the second for the overall actual error."""
        actual = all(estimator.is_actual for estimator in estimators)
        return 2 if actual and not conventions.population else 1

    def parameters(self, conventions: Conventions) -> tuple[sp.Symbol, ...]:
        """The symbols that describe the two populations."""
        if isinstance(conventions.variances, tuple):
            return ()
        return (p if conventions.regime == "fixed" else ratio), delta, *conventions.variances.free_symbols

    @abstractmethod
    def max_order(self, estimator: Estimator, conventions: Conventions) -> int:
        """The highest order that is derived."""

    def cheap_order(self, estimator: Estimator, conventions: Conventions) -> int:
        """The highest order that takes no more than a moment."""
        return self.max_order(estimator, conventions)

    def growth(self, p: int, delta: float, share: float) -> float:
        """The least that the ratio of successive coefficients should be taken to be."""
        return p + 1

    @property
    def tails(self) -> dict[sp.Expr, Growth]:
        """What is known of the tails of a formula's arguments. Of a rule that is found by iteration, nothing is."""
        sizes = {size: Growth.of(size, Level.BOUNDED, sign=1) for size in (n1, n2)}
        return sizes | {x: Growth.of(x, Level.UNKNOWN, sign=int(x == D)) for x in (w, D, L)}

    @abstractmethod
    def verbs(self, estimator: Estimator) -> tuple[str, ...]:
        """Those of "derive", "exact" and "simulate" that apply to the estimator."""

    def computes(self, estimator: Estimator) -> bool:
        """Whether the estimator can be computed on a data set."""
        return True

    def require(self, verb: str, estimators: Iterable[Estimator]) -> None:
        """Refuse a verb that does not apply, and list those that do."""
        from asymptotics._models.error_rates.builtin import MODELS  # late, because it imports this module

        for estimator in estimators:
            if verb not in (verbs := self.verbs(estimator)):
                others = [name for name, model in MODELS.items() if verb in model.verbs(estimator)]
                ways = [" or ".join(verbs), others and f"the {' or '.join(others)} model"]
                raise UnsupportedError(
                    f"{verb} does not apply to {estimator.name} under the {self.name} model; "
                    f"use {', or '.join(way for way in ways if way) or 'another estimator'}."
                )
