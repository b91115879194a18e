"""What an expansion expands: a joint cumulant of estimators, or a mean square."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.coefficients import product
from asymptotics._expansion.subject import Point, Subject, numbers
from asymptotics._expansion.truncation import Unseen, error_by_spread, truncation_error
from asymptotics._problem.arguments import require_inside
from asymptotics._problem.estimator import Estimator, described, parameters_of
from asymptotics._problem.problem import Coefficients, Functions, Problem, Target
from numeric.errors import InputError, NoExpansionError

MOST_JOINT = 4
ROUNDED = "the sizes must be rounded to whole numbers, which may move it by half its largest correction"


def target_of(problem: Problem, estimator: Estimator, target: Estimator | str) -> Target:
    """What an estimator is compared with: another estimator, or one of the problem's words.

    On new points the aim is the formula as it was typed, or a correction would be taken from both sides.
    """
    if isinstance(target, Estimator):
        return Target(target.function(problem))
    return problem.target(target, (estimator.before_debiasing if target == "new" else estimator).function(problem))


@dataclass(frozen=True, kw_only=True)
class Quantity(Subject):
    """The joint cumulant of ``functions``: a mean for one, a covariance for two, and so on.

    The limit of ``centre`` is subtracted from a single function. With ``squared``, the quantity is the mean of the
    square of that difference. ``notes`` are added to the conventions, ``limits`` is the range in which the quantity
    must lie, and ``words`` are the parts of its name that are not formulas.

    With f an estimator's function and t its target's, the bias is ``functions=(f - t,)``, the variance ``(f, f)``, and
    the mean squared distance from the true value ``functions=(f,), centre=f, squared=True``.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> rate = MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")
    >>> f = rate.function(rate.problem)
    >>> Quantity(name="mse", problem=rate.problem, functions=(f,), centre=f, squared=True).derive(2)
    (0, r**2, 5*r**2)
    """

    name: str
    problem: Problem
    functions: Functions
    centre: sp.Expr = sp.S.Zero
    squared: bool = False
    notes: tuple[tuple[str, str], ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)
    compared: Functions = ()
    """An estimator and its target. Their symbols are parameters even where they cancel in the difference."""
    words: tuple[str, ...] = ()

    @property
    def factors(self) -> Functions:
        """The functions of the highest cumulant that is needed."""
        return self.functions * (1 + self.squared)

    @property
    def title(self) -> str:
        return self.name

    @property
    def texts(self) -> tuple[str, ...]:
        return self.words

    def positives(self) -> list[sp.Expr]:
        return self.problem.positives(self.factors)

    @property
    def bounds(self) -> tuple[float, float]:
        return self.limits

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return parameters_of(self.problem, self.factors if self.functions != (0,) else self.compared)

    def describe(self) -> dict[str, str]:
        return dict(self.notes) | described(self.problem, self.functions)

    @property
    def max_order(self) -> int:
        return min(self.problem.max_order(functions) for functions in {self.functions, self.factors})

    @property
    def cheap_order(self) -> int:
        return min(self.problem.cheap_order(functions) for functions in {self.functions, self.factors})

    def remainder(self, order: int) -> sp.Rational:
        return self.problem.remainder(self.factors, order)

    @property
    def last_order(self) -> int | None:
        return self.problem.last_order(self.factors)

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return self.problem.in_sizes

    def derive(self, order: int) -> Coefficients:
        self.problem.require_verb("derive", self.factors)
        if order > self.max_order:
            raise InputError(
                f"order={order} is past the limit of {self.max_order} for this quantity and these settings; lower it."
            )
        return _coefficients(replace(self, name="", notes=(), compared=(), words=()), order)

    def require(self, point: Point, order: int) -> None:
        for constant in self.problem.constants(self.functions):
            require_inside(constant, constant.tag, point)
        self.problem.require(self.factors, point, order)
        self.problem.require_limit(self.centre, point)

    def growth(self, point: Point) -> float:
        """Estimate the factor by which each coefficient exceeds the one before.

        Where only one correction is cheap to derive, it is guessed from the estimator's squared bias over its variance.
        """
        known, count = self.problem.growth(self.factors, point), len(self.factors)
        if self.cheap_order > max(count - 1, 1) or self.problem.refusal("derive", self.functions[:1] * 2):
            return known
        try:
            first = [self.problem.cumulant(self.functions[:1] * k, 1)[1] for k in (1, 2)]
        except NoExpansionError:
            return known
        if not all(symbol.name in point for symbol in sp.Tuple(*first).free_symbols):
            return known
        bias, variance = numbers(first, self.parameters, point, 3)
        return max(known, count * (4 + 2 * bias**2 / (variance or math.inf)))

    def unseen(self, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        """Yield the problem's unseen errors, and the error from rounding shares of n to whole numbers.

        A series takes the shares as exact, so its leading terms are derived again at the shares that n allows.
        """
        yield from self.problem.unseen(self.factors, point, terms)
        if rounded := self.problem.rounded(point):
            problem, relative = rounded
            order = min(next((k for k, term in enumerate(terms) if k and term), 1), len(terms) - 1)
            again = numbers(replace(self, problem=problem).derive(order), self.parameters, point)
            moved = math.fsum(c * float(point["n"] ** -k) - terms[k] for k, c in enumerate(again))
            later = sum(k * abs(term) for k, term in enumerate(terms) if k > order)
            yield Unseen(1.25 * abs(moved) + 2 * relative * later, ROUNDED)

    def beyond_zeros(self, point: Point, order: int) -> float:
        """Estimate the error of a series whose corrections are all zero, from later terms or else from the variance.

        It is infinite where that cannot be done. That includes error rates, whose later terms grow with the dimension
        in a way that no variance shows.
        """
        problem, pairs = self.problem, [(function, function) for function in self.factors]
        if problem.of_error_rate or order < 2 or any(problem.cheap_order(pair) < 2 for pair in pairs):
            return math.inf

        def terms(quantity: Quantity, last: int) -> list[float]:
            quantity.require(point, last)
            found = numbers(quantity.derive(last), self.parameters, point, 3)
            return [c * float(point["n"] ** -k) for k, c in enumerate(found)]

        try:
            if any((own := terms(self, self.max_order))[1:]):
                return truncation_error(own, order, 1 / float(point["n"]))
            variances = [terms(replace(self, functions=pair, centre=sp.S.Zero, squared=False), 2) for pair in pairs]
        except InputError:  # A later term or the variance does not exist, at least at this point.
            return math.inf
        return error_by_spread(variances, self.max_order, 1 / float(point["n"]))

    def remedy(self, point: Point) -> str:
        return self.problem.remedy(self.factors, point)


@functools.lru_cache(maxsize=128)
def _coefficients(quantity: Quantity, order: int) -> Coefficients:
    """Derive a quantity's series. A mean square is the variance plus the square of the mean."""
    problem = quantity.problem
    if quantity.squared:  # Where the mean tends to zero, its last coefficient is not needed.
        mean = replace(quantity, squared=False)
        gap = _coefficients(mean, max(order - 1, 0))
        gap = (*gap, sp.S.Zero) if gap[0] == 0 else _coefficients(mean, order)
        pairs = zip(problem.cumulant(quantity.factors, order), product(gap, gap), strict=False)
        return tuple(problem.tidy(spread + square) if square != 0 else spread for spread, square in pairs)
    first, *rest = problem.cumulant(quantity.functions, order)
    return (first if quantity.centre == 0 else problem.tidy(first - problem.limit(quantity.centre)), *rest)
