"""What a model is: the questions that every way of fitting the rule answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import sympy as sp

from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.symbols import D, L, delta, n1, n2, p, ratio, w
from asymptotics._families.classification.averages import Average, Sum
from asymptotics._families.classification.conventions import Conventions, Sampling
from asymptotics._families.classification.rule import RuleEquations

if TYPE_CHECKING:
    from asymptotics._families.classification.linear import LinearProblem


class Model(ABC):
    """A way of fitting the rule. ``samplings`` lists those that it allows, the default first.

    A new model gives `cumulant`, `max_order` and `verbs`. The other methods have defaults that suit a linear rule.
    """

    name: str
    samplings: tuple[Sampling, ...]
    keywords: tuple[str, ...] = ()
    """The conventions that only some models have."""
    max_correction: int = 1
    """The highest order to which a bias is removed."""
    usual_point: tuple[int, int] = (3, 2)
    """The p and delta at which a check is made unless the user names others."""
    usual_replicates: int = 2000
    """How many samples a ranking draws."""
    fitter: Callable[..., Any] | None = None
    """A fitter that the numeric layer does not know by the model's name."""
    any_populations: bool = False
    """Whether it serves populations other than two normal ones with one covariance."""
    pools: bool = True
    """Whether the rule takes the covariances to be equal, and so is linear."""
    notes: tuple[str, ...] = ()
    """What a table of estimates should say of it."""

    @property
    def words(self) -> str:
        """The rule, named for a reader who does not know the models."""
        return f"the linear rule {self.name!r}"

    @property
    def fits_unlabelled(self) -> bool:
        """Whether points without a label enter the fit, which then finds the priors too."""
        return "labelled" in self.keywords

    @property
    def estimates_log_odds(self) -> bool:
        """Whether the score tends to the true log-odds, so that D estimates delta."""
        return True

    @property
    def knows_covariance(self) -> bool:
        """Whether the rule takes the covariance to be the identity, so that on data D is in their own units."""
        return False

    def tends_to_best(self, conventions: Conventions) -> bool:
        """Whether the rule is known to tend to the Bayes rule."""
        return conventions.is_standard or conventions.is_mirrored or not self.pools

    def least_class_size(self, p: int) -> int:
        """The fewest points of a class on which the rule can be fitted, with one to spare."""
        return 2 if self.pools else p + 2

    @abstractmethod
    def cumulant(self, sums: Sequence[Sum], conventions: Conventions, order: int) -> tuple[sp.Expr, ...]:
        """The series of the joint cumulant of weighted sums of averages on training, new and left-out points."""

    def without_equations(self, conventions: Conventions) -> int:
        """The most sums whose joint cumulant the model finds by another route than its estimating equations."""
        return 0

    def posed(self, conventions: Conventions, averages: Iterable[Average]) -> "LinearProblem":
        """The rule as the second engine takes it, for the joint cumulants of these averages."""
        from asymptotics._families.classification.linear import LinearProblem  # Most work does without that engine.

        return LinearProblem(self.rule(conventions), conventions, tuple(averages))

    def rule(self, conventions: Conventions) -> RuleEquations:
        """The estimating equations of a linear rule."""
        raise NotImplementedError

    def max_variance_order(self, averages: Sequence[Average], conventions: Conventions) -> int:
        """The highest order of a covariance."""
        return 2

    def parameters(self, conventions: Conventions) -> tuple[sp.Symbol, ...]:
        """The symbols that describe the two populations."""
        if isinstance(conventions.variances, tuple):
            return ()
        symbols = sp.Tuple(conventions.variances, *conventions.faults).free_symbols
        return (p if conventions.regime == "fixed" else ratio), delta, *sorted(symbols, key=str)

    @abstractmethod
    def max_order(self, estimator: Average, conventions: Conventions) -> int:
        """The highest order that is derived."""

    def cheap_order(self, estimator: Average, conventions: Conventions) -> int:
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
    def verbs(self, average: Average) -> tuple[str, ...]:
        """The verbs among "derive", "exact" and "simulate" that the model has for such an average; see ``support``."""

    def is_usual(self, average: Average) -> bool:
        """Whether `estimate` gives this average without being asked for it.

        Where the score is no log-odds, only the averages that its scale does not affect estimate the error.
        """
        return average.is_count or average.normal_tail or self.estimates_log_odds

    def objection(self, average: Average) -> str | None:
        """Why the average cannot even be computed under this model, or None if it can."""
        return None

    def joint_objection(self, sums: Sequence[Sum] | None, conventions: Conventions) -> str | None:
        """Why the joint cumulant of these sums is not derived, or None if it is.

        ``sums`` is None for functions of averages that are not weighted sums.
        """
        return None
