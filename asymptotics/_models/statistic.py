"""A user's own estimator of a function of parameters, whatever its kind."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._expansion.emit import emit
from asymptotics._expansion.text import settings_text
from numeric.errors import UnsupportedError


class Statistic(ABC):
    """An estimator from a sample of size n, with the law of that sample. Subclasses are frozen and picklable."""

    @property
    @abstractmethod
    def name(self) -> str:
        """The estimator in a few characters."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that the law depends on."""

    @property
    @abstractmethod
    def max_order(self) -> int:
        """The highest order that is derived."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """The law and the conventions, by keyword. A series that is only formal says so here."""

    @abstractmethod
    def require(self, point: Mapping[str, sp.Rational]) -> None:
        """Refuse values of the parameters, and of n, at which the expansion does not hold. Any may be absent."""

    @abstractmethod
    def mean(self, order: int) -> tuple[sp.Expr, ...]:
        """The coefficients of the mean. The first is the true value, which the estimator tends to."""

    @abstractmethod
    def squared_error(self, order: int, *, centred: bool) -> tuple[sp.Expr, ...]:
        """The coefficients of the mean squared distance from the true value or, if ``centred``, from the mean."""

    @property
    def has_law(self) -> bool:
        """False where the law is left general, so that each order brings in further parameters."""
        return True

    @property
    def last_order(self) -> int | None:
        """See `Subject.last_order`."""
        return None

    def kinks_in_reach(self, point: Mapping[str, sp.Rational], degree: int, slack: float) -> Iterator[float]:
        """What the series of a moment misses beyond each kink; see `missed`."""
        yield from ()

    def debiased(self, order: int) -> Statistic:
        """An estimator of the same thing whose bias is of order n^-(order + 1)."""
        raise UnsupportedError(f"{self.name} cannot be debiased; debias takes error-rate estimators and MLEs.")

    def formula(self) -> sp.Expr:
        """The estimator as a function of n and of the fitted values, which go by the parameters' names."""
        raise UnsupportedError(f"{self.name} is no function of fitted parameters; emit its expansion instead.")

    def code(self, language: str, *, name: str = "f") -> str:
        """Source text of `formula` in "python", "r" or "c"."""
        formula = self.formula()
        arguments = [n, *sp.ordered(formula.free_symbols - {n})]
        header = [self.name, "The arguments are the sample size and the fitted values.", settings_text(self.describe())]
        return emit(language, name, arguments, formula, header)
