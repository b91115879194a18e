"""What functions of sample means and of named variables share: all but the law of the arguments."""

from __future__ import annotations

import functools
import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.core.assumptions import failing_assumptions
from sympy.utilities.iterables import multiset_partitions

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.piecewise import ROUGH
from asymptotics._algebra.symbols import n
from asymptotics._algebra.tidy import tidy
from asymptotics._expansion.reach import Spread, missed
from asymptotics._expansion.subject import Point
from asymptotics._expansion.text import text
from asymptotics._expansion.truncation import Unseen
from asymptotics._families.means.germ import LOG_SIZE, Germ
from asymptotics._families.means.laws import Condition, Law
from asymptotics._problem.problem import Coefficients, Functions, Problem
from numeric.errors import InputError, NoExpansionError, UnsupportedError

Laws = tuple[tuple[tuple[sp.Symbol, ...], Law], ...]
"""Independent laws, each with its variables."""


@dataclass(frozen=True)
class SmoothProblem(Problem):
    """Random arguments whose moments are known, so that the delta method gives those of any smooth function."""

    laws: Laws

    @abstractmethod
    def arguments(self, functions: Functions) -> dict[sp.Symbol, int | None]:
        """The random arguments in use, each with the number of powers of 1/n that it adds to a mean, if finite."""

    @abstractmethod
    def germs(self, functions: Functions) -> list[Germ]:
        """The functions near their limits, in a new field."""

    @abstractmethod
    def conditions(self, functions: Functions) -> Iterator[Condition]:
        """What the laws ask of their parameters."""

    @abstractmethod
    def expected(self, germs: Sequence[Germ], degree: int) -> list[Ratio]:
        """The coefficients of 1, ε, ..., ε^degree in the mean of the product of the germs' smooth parts."""

    @abstractmethod
    def spread(self, argument: sp.Symbol, point: Point) -> Spread:
        """How far a random argument strays at the point's n."""

    def estimates(self, term: sp.Expr, known: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        """Estimates of those of a term's parameters that are not ``known``, as far as the sample has them."""
        return {}

    def _joined_laws(self, other: SmoothProblem) -> Laws:
        laws = tuple(dict.fromkeys(self.laws + other.laws))
        names = [x.name for variables, _ in laws for x in variables]
        if len(set(names)) < len(names) or bool(self.laws) != bool(other.laws):
            raise InputError("These estimators are not computed on one sample; give each variable the same law in all.")
        return laws

    def describe(self, functions: Functions) -> dict[str, str]:
        return {", ".join(map(str, variables)): str(law) for variables, law in self.laws}

    def positives(self, functions: Functions) -> list[sp.Expr]:
        return [condition.value for condition in self.conditions(functions) if condition.must_be == "positive"]

    def parameters(self, functions: Functions) -> tuple[sp.Symbol, ...]:
        random = {n, *self.arguments(functions), *(x for variables, _ in self.laws for x in variables)}
        parts = [*(x for _, law in self.laws for x in law.arguments), *functions]
        return tuple(dict.fromkeys(x for part in parts for x in sp.ordered(part.free_symbols - random)))

    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        return _cumulant(self, functions, order)

    def last_order(self, functions: Functions) -> int | None:
        """An order by which the series has ended if its terms then vanish, or None if none is known.

        There is one for a polynomial in the arguments, whose mean is a rational function of n.
        """
        degrees = self.arguments(functions)
        above, below = sp.fraction(sp.together(sp.Mul(*(germ.smooth for germ in self.germs(functions)))))
        if (
            None in degrees.values()
            or below.has(*degrees)
            or not all(x.is_polynomial(*degrees, n) for x in (above, below))
        ):
            return None
        weighted = above.xreplace({x: x**degree for x, degree in degrees.items()})
        return int(sp.total_degree(weighted, *degrees) + 2 * sp.degree(below, n))

    def unseen(self, functions: Functions, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        slack = sum(map(abs, terms)) ** (1 / len(functions))
        for function in (function for function in dict.fromkeys(functions) if function.has(*ROUGH)):
            spreads = {argument: self.spread(argument, point) for argument in self.arguments((function,))}
            constants = {x: point[x.name] for x in function.free_symbols - set(spreads)}
            for branch in self.germs((function,))[0].branches():
                size = missed(branch, spreads, constants, len(functions), slack)
                yield Unseen(size, f"a kink of {text(function)} is within reach")

    def require(self, functions: Functions, point: Point, order: int) -> None:
        for condition in self.conditions(functions):
            condition.require(point)
        for x in self.parameters(functions):
            if x.name in point and (broken := failing_assumptions(point[x.name], **x.assumptions0)):
                wanted = next(key for key in ("positive", "negative", "integer", *broken) if key in broken)
                raise InputError(f"{x} was derived with {wanted}={x.assumptions0[wanted]}; choose another value.")
        for germ in germs_of(self, functions):
            for condition in germ.conditions:
                condition.require(point, NoExpansionError)

    def corrected(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        """A parameter that the estimator itself holds is known to whoever computes it."""
        known = {n, *function.free_symbols, *self.constants((function,))}
        estimates = self.estimates(term, known)
        if left := sorted(x.name for x in term.free_symbols - known - set(estimates) if x not in self.given):
            raise UnsupportedError(
                f"The bias depends on {' and '.join(left)}, which the sample does not estimate; give a number for it."
            )
        return function + term.xreplace(estimates)

    @property
    def given(self) -> set[sp.Symbol]:
        """The parameters that are known to the experimenter: numbers of trials."""
        return {x for _, law in self.laws if law.name == "binomial" for x in law.arguments[0].free_symbols}


@functools.lru_cache(maxsize=128)
def germs_of(problem: SmoothProblem, functions: Functions) -> list[Germ]:
    """A cached `SmoothProblem.germs`, for callers that only read the germs' poles and conditions."""
    return problem.germs(functions)


@functools.lru_cache(maxsize=128)
def _cumulant(problem: SmoothProblem, functions: Functions, order: int) -> Coefficients:
    """The series of the joint cumulant of the functions, from the moments of their products.

    The remainder is said to be a whole power of 1/n, so the half power after the last term must vanish too.
    """
    germs = problem.germs(functions)
    field, pole = germs[0].field, sum(germ.pole for germ in germs)
    degree = 2 * order + pole + 1
    moment = functools.cache(lambda places: problem.expected([germs[i] for i in places], degree))

    def times(a: Sequence[Ratio], b: Sequence[Ratio]) -> list[Ratio]:
        return [field.sum(a[j] * b[k - j] for j in range(k + 1)) for k in range(degree + 1)]

    total = [field(0)] * (degree + 1)
    for blocks in multiset_partitions(len(functions)):
        moments = [moment(tuple(sorted(functions.index(functions[i]) for i in block))) for block in blocks]
        weight = (-1) ** (len(blocks) - 1) * math.factorial(len(blocks) - 1)
        total = [sum_ + term * weight for sum_, term in zip(total, functools.reduce(times, moments), strict=True)]
    terms = [field.reduced(term) for term in total]
    what = f"The {({1: 'mean', 2: 'variance'}).get(len(functions), 'cumulant')} of {text(functions[0])}"
    for k, term in enumerate(terms, -pole):
        if term and (k < 0 or k % 2 or term.atoms_with(LOG_SIZE)):
            shown = tidy(term).xreplace({LOG_SIZE: sp.log(n)}) * n ** sp.Rational(-k, 2)
            if k < 0:
                divisor = n ** sp.Rational(-k, 2 * len(functions))
                raise NoExpansionError(f"{what} grows with n, as {shown}; divide the formula by {divisor}.")
            raise NoExpansionError(
                f"{what} has the term {shown}, so it is no power series in 1/n; take that term out of the formula."
            )
    if any(germ.function.atoms_with(LOG_SIZE) for germ in germs):
        raise NoExpansionError(f"{what} has terms in log(n), so it is no power series in 1/n; take them out.")
    return tuple(map(tidy, terms[pole::2]))
