"""What every family of estimators answers, so that no verb has to ask which one it holds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import sympy as sp

from asymptotics._algebra.growth import Growth
from asymptotics._algebra.symbols import n
from asymptotics._algebra.tagged import Constant
from asymptotics._algebra.tidy import tidied
from asymptotics._expansion.subject import Point
from asymptotics._expansion.text import settings_text
from asymptotics._expansion.truncation import Unseen
from numeric.errors import InputError, UnsupportedError

Functions = tuple[sp.Expr, ...]
"""Smooth functions of a problem's random arguments, of constants and of n. Each is one estimator."""
Coefficients = tuple[sp.Expr, ...]
"""The coefficients of 1, 1/n, 1/n², ... in a series."""


class Target(NamedTuple):
    """What an estimator is compared with: ``function`` on the same sample, plus the limit of ``centre``."""

    function: sp.Expr = sp.S.Zero
    centre: sp.Expr = sp.S.Zero


class Written(NamedTuple):
    """An estimator as a formula to print or emit.

    ``arguments`` are the first arguments of emitted code, ``notes`` explain the symbols, and ``held`` is the range that
    the estimator is clipped to, if there is one.
    """

    formula: sp.Expr
    arguments: tuple[sp.Symbol, ...]
    notes: tuple[str, ...]
    held: tuple[int, int] | None = None


class Problem(ABC):
    """A sample of size n, with what is fitted to it. Subclasses are frozen, hashable and picklable.

    A problem offers random *arguments*, such as fitted parameters. An estimator is a smooth function of those, and the
    methods here take such functions. A ``point`` gives values to the parameters and to n, by name.

    Examples
    --------
    The estimates of an exponential law's rate and of its mean have the covariance -1/n.

    >>> from asymptotics import MLE
    >>> rate = MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")
    >>> r = rate.function(rate.problem)
    >>> rate.problem.cumulant((r, 1 / r), 1)
    (0, -1)
    """

    targets: ClassVar[tuple[str, ...]] = ("limit",)
    """The words that name a target, the default first."""
    keywords: ClassVar[tuple[str, ...]] = ()
    """The settings that `posed` takes."""
    counts: ClassVar[tuple[str, ...]] = ()
    """The parameters that take whole values only."""
    of_error_rate: ClassVar[bool] = False
    """Whether this is a problem of classification, in which delta is the distance between the two classes."""

    # Posing.

    def posed(self, settings: Mapping[str, Any]) -> Problem:
        """The problem under the settings that a verb was given."""
        if given := [name for name, value in settings.items() if value is not None]:
            raise InputError(
                f"{given[0]} does not apply to this estimator; give values to coefficients or check instead."
            )
        return self

    def joined(self, other: Problem) -> Problem:
        """A problem that holds the estimators of both, on one sample."""
        if other != self:
            raise InputError(
                "These estimators are not computed on one sample; give them the same law, in the same way."
            )
        return self

    def adopted(self, function: sp.Expr, home: Problem) -> sp.Expr:
        """Rewrite a function of the arguments of ``home`` in those of this problem, which was made from ``home``."""
        return function

    def target(self, word: str, function: sp.Expr) -> Target:
        """Return the target that ``word``, one of `targets`, names for the estimator ``function``."""
        return Target(centre=function)

    def idle(self, functions: Functions) -> tuple[str, ...]:
        """Return the names of the settings that were given but have no effect here. `require_meant` refuses them."""
        return ()

    def require_meant(self, functions: Functions) -> None:  # noqa: B027  (most problems have no settings)
        """Refuse a setting that can only have been meant for one of the estimators, and does not apply to it."""

    # Deriving.

    @property
    def has_law(self) -> bool:
        """False where the law is left general, so that each order brings in further parameters."""
        return True

    @abstractmethod
    def parameters(self, functions: Functions) -> tuple[sp.Symbol, ...]:
        """The symbols of the law and of the settings."""

    def constants(self, functions: Functions) -> list[Constant]:
        """The user's constants in the functions."""
        return Constant.within(functions)

    @abstractmethod
    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        """Return the coefficients of the functions' joint cumulant through n^-order.

        For one function, it is the mean.
        """

    def limit(self, function: sp.Expr) -> sp.Expr:
        """What the function tends to."""
        return self.cumulant((function,), 0)[0]

    def tidy(self, coefficient: sp.Expr) -> sp.Expr:
        """Put a sum or product of coefficients in the form in which it is printed."""
        return tidied(coefficient)

    @abstractmethod
    def max_order(self, functions: Functions) -> int:
        """The highest order to which `cumulant` goes."""

    def is_quick(self, functions: Functions) -> bool:
        """Whether their second moments are derived in about a second, so that a ranking can show them unasked."""
        return True

    def remainder(self, functions: Functions, order: int) -> sp.Rational:
        """Return the power of 1/n in the remainder of a series that stops at ``order``."""
        return sp.S(order + 1)

    def cheap_order(self, functions: Functions) -> int:
        """The highest order that takes no more than a moment."""
        return min(self.max_order(functions), 3)

    def refusal(self, verb: str, functions: Functions) -> str | None:
        """Return the reason that a verb does not apply, or None if it does.

        "derive" and "exact" are asked about the functions' joint cumulant, and "simulate" about the functions
        themselves.
        """
        return "exact does not apply to this estimator; use simulate, or expand it." if verb == "exact" else None

    def require_verb(self, verb: str, functions: Functions) -> None:
        """Raise `UnsupportedError` if there is a `refusal`."""
        if reason := self.refusal(verb, functions):
            raise UnsupportedError(reason)

    # Describing, and judging a point.

    @abstractmethod
    def describe(self, functions: Functions) -> dict[str, str]:
        """The law and the conventions that bear on the functions, by keyword."""

    @abstractmethod
    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        """What is known of the tails of the random arguments, from which a series is marked as formal."""

    @abstractmethod
    def lattice(self, function: sp.Expr) -> str | None:
        """Name a count that the function depends on, or may, so that its law may have jumps. None if there is none."""

    def lattice_at(self, function: sp.Expr, point: Point) -> str | None:
        """The same at a point, for a function that has a continuous part at most others."""
        return None

    def positives(self, functions: Functions) -> list[sp.Expr]:
        """Return expressions that are positive over the parameters' ranges, which decide the signs in print."""
        return []

    def bounds(self, function: sp.Expr) -> tuple[float, float] | None:
        """The range in which the estimator must lie, if it has one."""
        return None

    @abstractmethod
    def require(self, functions: Functions, point: Point, order: int) -> None:
        """Refuse a point at which there is no series to that order. The point may leave out any parameter, and n."""

    def require_limit(self, function: sp.Expr, point: Point) -> None:  # noqa: B027  (most hold where the series does)
        """Refuse values at which the formula for what a target tends to does not hold."""

    @property
    def usual_point(self) -> dict[str, Any]:
        """Values of parameters at which a check is made unless the user names others."""
        return {}

    @property
    def usual_replicates(self) -> int:
        """How many samples a ranking draws, unless the user says."""
        return 20_000

    @property
    def shorthands(self) -> dict[str, sp.Expr]:
        """Names that a claim may use, besides those that the printed series defines."""
        return {}

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        """Symbols written in terms of the class sizes, for printing. See `Subject.in_sizes`."""
        return {}

    def last_order(self, functions: Functions) -> int | None:
        """Return the order at which the series is known to end, or None. See `Subject.last_order`."""
        return None

    def growth(self, functions: Functions, point: Point) -> float:
        """Estimate the factor by which each coefficient exceeds the one before. See `Subject.growth`."""
        return 1.0

    def unseen(self, functions: Functions, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        """Yield the errors that a moment's series cannot show, such as that of a kink nearby, given its ``terms``."""
        yield from ()

    def rounded(self, point: Point) -> tuple[Problem, float] | None:
        """Return the problem at the nearest shares that split n into whole numbers, and their relative change.

        It is None if the shares already do so.
        """
        return None

    def remedy(self, functions: Functions, point: Point) -> str:
        """Return the advice for a message which says that the series is of no use at this point."""
        return "use simulate" if self.refusal("exact", functions) else "use exact or simulate"

    # Removing bias, and writing the result down.

    def for_correction(self, function: sp.Expr, order: int) -> Problem:
        """Return the problem from which to derive a correction. It has a symbol for everything that is estimated."""
        if order > (most := self.max_order((function,))):
            raise InputError(f"order={order} is past the limit of {most} here; lower it.")
        return self

    @abstractmethod
    def corrected(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        """The function plus a term in the parameters and n, with estimates in place of the parameters."""

    def estimate(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        """Return an estimate of ``term``, with the same estimates of the parameters that `corrected` would use."""
        return self.corrected(function, term) - function

    def finished(self, function: sp.Expr, name: str, target: Target) -> sp.Expr:
        """Return a corrected function in its final form, clipped to the range of its target if that has one."""
        return function

    def written(self, function: sp.Expr) -> Written:
        """The function in symbols that a reader can compute from a sample."""
        notes = (
            "the symbols stand for their values on the sample",
            f"with {settings_text(self.describe((function,)))}",
        )
        return Written(function, (n,), notes)

    def definition(self, function: sp.Expr) -> str | None:
        """The function in a few words, if it has such a form."""
        return None
