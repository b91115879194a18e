"""Smooth functions of sample means and covariances.

Each argument of the function is a mean or a covariance of *summands*, functions of one observation. With Y the summands
less their means, the sample mean of Y has the cumulant generating function Σ_α κ_α t^α/(α! n^(|α|-1)). A sample
covariance is mean(Y₁Y₂) - mean(Y₁) mean(Y₂), so that no location enters its cumulants.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.piecewise import stepwise_term
from asymptotics._algebra.series import Series
from asymptotics._algebra.tagged import Constant, Tagged
from asymptotics._engines.delta import DeltaMethod
from asymptotics._expansion.reach import Spread
from asymptotics._expansion.subject import Point, numbers
from asymptotics._expansion.text import text
from asymptotics._families.means.germ import EPSILON, Germ, derivatives
from asymptotics._families.means.laws import Condition
from asymptotics._families.means.moments import Powers, central_radius, multi_indices, splits
from asymptotics._families.means.smooth_problem import SmoothProblem, germs_of
from asymptotics._families.means.summands import Summands, cumulant_symbol
from asymptotics._problem.problem import Coefficients, Functions, Problem
from numeric.errors import InputError, TooLargeError

MAX_ORDER = 8
MAX_SUMMANDS = 9
_MOST_DERIVATIVES = 1400
_MOST_CUMULANTS = 45
_MOST_PAIRS = 10**7
"""The most pairs of terms in one product. Moments have many variables, so products hardly collect."""


class Mean(Tagged):
    """A sample mean or a sample covariance. Its tag has the one summand, or the two."""

    __slots__ = ()

    @classmethod
    def of(cls, *summands: sp.Expr) -> Mean:
        if len(summands) == 1:
            return cls(f"mean({summands[0]})", summands, real=True, positive=summands[0].is_positive or None)
        x, y = sp.ordered(summands)
        return cls(f"var({x})", (x, y), positive=True) if x == y else cls(f"cov({x}, {y})", (x, y), real=True)


def products_of(means: Sequence[Mean]) -> list[tuple[sp.Expr, ...]]:
    """The summands, singly and in the pairs that covariances multiply."""
    return list(dict.fromkeys([*((summand,) for mean in means for summand in mean.tag), *(mean.tag for mean in means)]))


@dataclass(frozen=True)
class OfMeans(SmoothProblem):
    """The problem of functions of sample means and covariances, whose random arguments are `Mean`s.

    An observation holds the ``variables``. If there are no ``laws``, results are written in the variables' cumulants.

    Examples
    --------
    >>> from asymptotics._families.means.formulas import read_means
    >>> problem, function = read_means("1/mean(x)", {"x": "exponential(r)"}, (), {})
    >>> problem.cumulant((function,), 2)
    (r, r, r)
    """

    variables: tuple[sp.Symbol, ...]

    @property
    def has_law(self) -> bool:
        return bool(self.laws)

    def joined(self, other: Problem) -> Problem:
        if not isinstance(other, OfMeans):
            return super().joined(other)
        laws = self._joined_laws(other)
        variables = [x for own, _ in laws for x in own] or sorted({*self.variables, *other.variables}, key=str)
        return OfMeans(laws, tuple(variables))

    def degree(self, means: Sequence[Mean]) -> int | None:
        """The highest degree in the observation of anything averaged, if all are polynomials."""
        products = [sp.Mul(*summands) for summands in products_of(means)]
        if not all(product.is_polynomial(*self.variables) for product in products):
            return None
        return max((int(sp.total_degree(product, *self.variables)) for product in products), default=1)

    def arguments(self, functions: Functions) -> dict[sp.Symbol, int | None]:
        return {mean: len(mean.tag) if self.laws else None for mean in Mean.within(functions)}

    def _with_summands(self, functions: Functions) -> Functions:
        return *functions, *(summand for mean in Mean.within(functions) for summand in mean.tag)

    def constants(self, functions: Functions) -> list[Constant]:
        return Constant.within([*self._with_summands(functions), *(x for _, law in self.laws for x in law.arguments)])

    def parameters(self, functions: Functions) -> tuple[sp.Symbol, ...]:
        own = tuple(x for x in super().parameters(self._with_summands(functions)) if x not in self.variables)
        if self.laws:
            return own
        highest = (self.degree(Mean.within(functions)) or 1) * (self.max_order(functions) + 1 + self._pole(functions))
        return *own, *map(cumulant_symbol, multi_indices(len(self.variables), highest))

    def _pole(self, functions: Functions) -> int:
        return sum(germ.pole for germ in germs_of(self, functions))

    def max_order(self, functions: Functions) -> int:
        """The highest order whose Taylor polynomial and list of cumulants stay short, and that surely has moments."""
        means, least = Mean.within(functions), max(len(functions) - 1, 2)
        count, size = len(products_of(means)), len(self.variables)

        def fits(order: int) -> bool:
            cumulants = 0 if self.laws else math.comb((self.degree(means) or 1) * (order + 1) + size, size)
            finite = all(c.value.is_positive for c in self._divergences(means, order + 1 + self._pole(functions)))
            return math.comb(2 * order + count, count) <= _MOST_DERIVATIVES and cumulants <= _MOST_CUMULANTS and finite

        return next((order for order in range(MAX_ORDER, least, -1) if fits(order)), least)

    def cheap_order(self, functions: Functions) -> int:
        return super().cheap_order(functions) if self.laws else 0

    def refusal(self, verb: str, functions: Functions) -> str | None:
        if verb == "simulate" and not self.laws:
            return "Cumulants give no law to draw samples from; name a distribution for the variables."
        return super().refusal(verb, functions)

    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        require_few(functions)
        return super().cumulant(functions, order)

    def _divergences(self, means: Sequence[Mean], power: int) -> Iterator[Condition]:
        """What it takes for the summands to have moments of this order."""
        for summands in products_of(means):
            for term in sp.Add.make_args(sp.expand(sp.Mul(*summands))):
                for variables, law in self.laws:
                    if law.divergence(term, variables[0]):
                        yield from filter(None, [law.divergence(term**power, variables[0])])

    def conditions(self, functions: Functions) -> Iterator[Condition]:
        for _, law in self.laws:
            yield from law.conditions()
        needed = self._divergences(Mean.within(functions), self.max_order(functions) + 1 + self._pole(functions))
        yield from (condition for condition in needed if not condition.value.is_number)

    def describe(self, functions: Functions) -> dict[str, str]:
        stated = super().describe(functions) | (
            {"divisor": "n"} if any(mean.tag[1:] for mean in Mean.within(functions)) else {}
        )
        if self.laws:
            return stated
        names = ", ".join(map(str, self.variables))
        return {"k": f"cumulants of ({names})", **stated, "series": "formal (the moments are taken to exist)"}

    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        return {mean: self._growth(mean) for mean in Mean.within(functions)}

    def lattice(self, function: sp.Expr) -> str | None:
        discrete = [x for variables, law in self.laws if law.is_discrete for x in variables]
        summands = (summand for mean in Mean.within([function]) for summand in mean.tag)
        counted = next(filter(None, (stepwise_term(x, self.variables, discrete) for x in summands)), None)
        return counted and f"the mean of {text(counted)}, which takes separate values"

    def _growth(self, mean: Mean) -> Growth:
        """What is known of the tails of a sample mean or covariance, far out and near zero.

        A mean of positive values of a continuous law comes near zero only if they all do.
        """
        summands, degree = mean.tag, self.degree([mean])
        signs = {x: sp.Dummy(real=True, positive=law.is_positive or None) for xs, law in self.laws for x in xs}
        positive = summands[0].xreplace(signs).is_positive if len(summands) == 1 else len(set(summands)) == 1
        laws = [law for variables, law in self.laws if sp.Tuple(*summands).has(*variables)]
        light = degree == 1 and all(law.name != "lognormal" for law in laws)
        above = Level.UNKNOWN if any(self._divergences([mean], 2)) else Level.LIGHT if light else Level.TAME
        if all(law.name in ("beta", "uniform", "bernoulli", "binomial") for law in laws) and degree:
            above = Level.BOUNDED
        below = Level.TAME if positive and not all(law.is_discrete for law in laws) else Level.UNKNOWN
        return Growth.of(mean, above, below, int(bool(positive)))

    def spread(self, argument: sp.Symbol, point: Point) -> Spread:
        """The limit of a sample mean or covariance, and how far it strays from that at the point's n.

        A covariance is the mean of the centred product, less the product of two centred means.
        """
        if not self.laws:
            return Spread(0.0, math.inf)
        summands, products = argument.tag, products_of([argument])
        law = Summands(self.laws, self.variables, products, Field())
        power = next((m for m in (8, 4) if all(c.holds(point) for c in self._divergences([argument], m))), 2)

        def values(ratios: Sequence[Ratio]) -> list[float]:
            return numbers([ratio.expr for ratio in ratios], self.parameters((argument,)), point)

        def radius(product: tuple[sp.Expr, ...]) -> float:
            one = values([law.cumulant(tuple(j * (x == product) for x in products)) for j in range(1, power + 1)])
            return central_radius([cumulant / float(point["n"]) ** j for j, cumulant in enumerate(one)])

        centring = radius(summands[:1]) * radius(summands[1:]) if len(summands) == 2 else 0
        return Spread(values([law.limit(summands)])[0], radius(summands) + centring, power)

    def estimates(self, term: sp.Expr, known: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr]:
        """Estimates of a term's unknown parameters, by the method of moments.

        General cumulants are estimated by the sample's. A named law gets the parameters that match the sample's first
        two moments.
        """
        if not self.laws:
            highest = max((sum(map(int, re.findall(r"\d", x.name))) for x in term.free_symbols - known), default=0)
            indices = multi_indices(len(self.variables), highest)
            return {cumulant_symbol(k): self._sample_cumulant(k) for k in indices if term.has(cumulant_symbol(k))}
        found: dict[sp.Symbol, sp.Expr] = {}
        for variables, law in self.laws:
            for argument, estimate in law.by_moments(variables, Mean.of):
                if len(unknown := argument.free_symbols - known - self.given - set(found)) == 1:
                    symbol, value = unknown.pop(), sp.Dummy(real=True, positive=argument.is_positive or None)
                    if len(roots := sp.solve(argument - value, symbol)) == 1:
                        found[symbol] = roots[0].xreplace(found | {value: estimate})
        return found

    def _sample_cumulant(self, powers: Powers) -> sp.Expr:
        factors = [x for x, k in zip(self.variables, powers, strict=True) for _ in range(k)]
        if len(factors) < 3:
            return Mean.of(*factors)

        def moment(own: Powers) -> sp.Expr:
            return Mean.of(sp.Mul(*map(sp.Pow, self.variables, own)))

        return moment(powers) - sum(
            k * self._sample_cumulant(part) * moment(rest) for k, part, rest in splits(powers) if any(rest)
        )

    def germs(self, functions: Functions) -> list[Germ]:
        means = Mean.within(functions)
        law = Summands(self.laws, self.variables, products_of(means), Field(_MOST_PAIRS))
        for low, high in (named.arguments for _, named in self.laws if named.name == "uniform"):
            constant, factors = law.field(high - low).factors()
            law.field.positive += [factor * sp.sign(constant) for factor, _ in factors if len(factors) == 1]
        return [Germ(law.field, function, {mean: law.limit(mean.tag) for mean in means}, {}) for function in functions]

    def expected(self, germs: Sequence[Germ], degree: int) -> list[Ratio]:
        field, means = germs[0].field, germs[0].arguments[:-1]
        products, has_size = products_of(means), any(germ.function.atoms_with(EPSILON) for germ in germs)
        law, count = Summands(self.laws, self.variables, products, field), len(products)
        if math.comb(degree - 1 + count, count) > 10 * _MOST_DERIVATIVES:
            raise TooLargeError
        cumulants = {
            powers: law.cumulant(powers) for powers in multi_indices(count, degree // 2 + 1) if sum(powers) > 1
        }
        atoms = {atom for value in cumulants.values() for atom in value.atoms}
        divisors = {factor.expr for value in cumulants.values() for factor, _ in value.denominator.factors()[1]}
        # Where n is absent, the odd powers vanish and the last need not be formed.
        top = degree if has_size else degree - degree % 2
        method = DeltaMethod(field, 0, len(atoms) + len(divisors) + count + len(means) + 1, spare=top)

        def generating(t: list[Series]) -> Series:
            total = method.ring(0)
            for powers, value in cumulants.items():
                term = method.constant(value / math.prod(map(math.factorial, powers)))
                for x, k in zip(t, powers, strict=True):
                    term = term * x**k if k else term
                total += term.shift(2 * sum(powers) - 2)
            return total

        deviation = dict(zip(products, method.jointly(count, generating), strict=True))
        exponent = method.ring(0)
        for summands in (mean.tag for mean in means):
            centring = deviation[summands[:1]] * deviation[summands[1:]] if len(summands) == 2 else 0
            exponent += (deviation[summands] - centring) * method.operator()
        exponent += method.operator().shift(1) * int(has_size)
        return [*method.in_epsilon(exponent.exp(), derivatives(germs)), *[field(0)] * (degree - top)]


def require_few(functions: Functions) -> None:
    if (count := len(products_of(Mean.within(functions)))) > MAX_SUMMANDS:
        raise InputError(f"The formula needs {count} sample means; the limit is {MAX_SUMMANDS}.")
