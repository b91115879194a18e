"""What an expansion needs to know of the quantity that it expands, above all to judge its value at a finite n."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence

import sympy as sp

from asymptotics._codegen import pointwise
from asymptotics._expansion.truncation import OfNoUse, Unseen, has_ended, is_useful, truncation_error

Point = Mapping[str, sp.Rational]
"""Values of the parameters, and of n, by name."""


class Subject(ABC):
    """The definition of a quantity. Subclasses are frozen, hashable and picklable."""

    @property
    @abstractmethod
    def title(self) -> str:
        """The quantity in a few characters, such as ``bias(posterior)``."""

    @property
    @abstractmethod
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols, other than n, that the quantity is a function of."""

    def describe(self) -> dict[str, str]:
        """The conventions, by keyword. A series that is only formal says so under "series"."""
        return {}

    @property
    def texts(self) -> tuple[str, ...]:
        """The names in the title and the conventions that are words, however much they look like formulas."""
        return ()

    def positives(self) -> list[sp.Expr]:
        """Expressions that are positive over the parameters' ranges. Printing chooses its signs by them."""
        return []

    def derive(self, order: int) -> tuple[sp.Expr, ...]:
        """The coefficients of 1, 1/n, ..., 1/n^order. No order beyond `max_order` is asked for."""
        raise NotImplementedError

    @property
    def max_order(self) -> int:
        """The highest order that is derived."""
        return 0

    @property
    def cheap_order(self) -> int:
        """The highest order that is derived just to judge the truncation error of a lower one."""
        return 0

    def remainder(self, order: int) -> sp.Rational:
        """The power of 1/n in what is left after that order. It is the next whole one, unless a half comes first."""
        return sp.S(order + 1)

    @property
    def last_order(self) -> int | None:
        """The order by which the series has ended if its terms then vanish, as for a polynomial in means, or None."""
        return None

    @property
    def bounds(self) -> tuple[float, float]:
        """The range in which the quantity must lie."""
        return -math.inf, math.inf

    def require(self, point: Point, order: int) -> None:  # noqa: B027  (by default every point is allowed)
        """Refuse values of the parameters, and of n, at which the series fails by that order. Any may be absent."""

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        """The parameters that are ratios of sizes, each with its formula, such as p/n for ``ratio``.

        A function that is made from the series takes those sizes as arguments, in place of the ratio.
        """
        return {}

    def growth(self, point: Point) -> float:
        """Return the least ratio of successive coefficients to assume beyond those that are known."""
        return 1.0

    def unseen(self, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        """The errors that show in no term of the series, such as that of a kink beside the limit point."""
        yield from ()

    def beyond_zeros(self, point: Point, order: int) -> float:
        """Estimate the error of a series whose corrections through ``order`` are all zero.

        It is infinite if unknown.
        """
        return math.inf

    def remedy(self, point: Point) -> str:
        """What to do where the series is of no use."""
        return "raise n"

    def error(self, terms: Sequence[float], point: Point, ahead: int) -> float:
        """Estimate how far the sum of ``terms`` is from the quantity, deriving about ``ahead`` further terms to tell.

        Raises `OfNoUse` where that exceeds half the largest correction, or the sum is outside the quantity's range.
        """
        order, size, (low, high) = len(terms) - 1, point["n"], self.bounds
        if not low <= (value := math.fsum(terms)) <= high:
            raise OfNoUse(f"it gives {value:.3g}, outside [{low:g}, {high:g}]", self.remedy(point))

        def through(further: int) -> list[float]:
            self.require(point, further)
            later = numbers(self.derive(further)[order + 1 :], self.parameters, point, 2) if further > order else []
            return [*terms, *(c * float(size**-k) for k, c in enumerate(later, order + 1))]

        known, ends = through(min(order + ahead, self.cheap_order)), False
        if has_ended(known) and self.last_order is not None:
            known = through(min(max(self.last_order, len(known) - 1), self.max_order))
            ends = has_ended(known) and len(known) > self.last_order
        rest = truncation_error(known, order, self.growth(point) / float(size), ends=ends)
        cause = "its error may exceed half its largest correction"
        if not any(known[1:]):
            if self.last_order is None and math.isfinite(allowed := self.beyond_zeros(point, len(known) - 1)):
                return allowed + math.fsum(error.size for error in self.unseen(point, terms))
            cause = "every correction at hand is zero, so nothing shows the size of what is left out"
        errors = [Unseen(rest, cause)]
        errors += self.unseen(point, terms) if is_useful(known, order, rest) else ()
        total = math.fsum(error.size for error in errors)
        if not is_useful(known, order, total):
            raise OfNoUse(max(errors).cause, self.remedy(point))
        return total


def numbers(
    expressions: Sequence[sp.Expr], symbols: Sequence[sp.Symbol], point: Point, digits: int = 11
) -> list[float]:
    """Evaluate expressions in ``symbols`` at a point, to ``digits`` digits. Raises `OfNoUse` if one is not finite."""
    found = pointwise.values(expressions, {s: point[s.name] for s in symbols if s.name in point}, digits)
    if not all(map(math.isfinite, found)):
        raise OfNoUse("a coefficient is not finite", "choose other values")
    return found
