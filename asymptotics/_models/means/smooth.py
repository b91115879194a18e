"""A statistic that is a smooth function of n and of a few random arguments, each of which has a limit.

With ε = n^(-1/2), the function is written as g(arguments, ε)/ε^pole for a g that is smooth at the limit. The delta
method expands E g, with ε as one more argument, and whatever is no whole power of 1/n is refused by name.
"""

from __future__ import annotations

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy as sp
from sympy.core.assumptions import failing_assumptions

from asymptotics._algebra import symbols
from asymptotics._algebra.field import Field
from asymptotics._algebra.piecewise import ROUGH, with_steps
from asymptotics._algebra.rational import Ratio
from asymptotics._algebra.reach import Branch, Spread, branches, missed
from asymptotics._algebra.special import logit
from asymptotics._algebra.tidy import tidy
from asymptotics._models.means.laws import Condition, Moments
from asymptotics._models.statistic import Statistic
from numeric.errors import InputError, NoExpansionError

EPSILON = sp.Symbol("n^(-1/2)", positive=True)
LOG_SIZE = sp.Symbol("log(n)", positive=True)
_MAX_POLE = 4
# `with_steps` gives the symbol w a meaning of its own, so a user's w is set aside.
_ASIDE = {symbols.w: sp.Dummy("w", real=True)}
_BACK = {aside: w for w, aside in _ASIDE.items()}
_GAMMAS = (sp.gamma, sp.loggamma, sp.polygamma)


def valuation(x: Ratio) -> int:
    """The power of ε that is a factor of x."""
    return min(x.numerator.powers(EPSILON), default=0) - min(x.denominator.powers(EPSILON))


def in_epsilon(field: Field, expression: sp.Expr) -> Ratio:
    """An expression in n as one in ε, with the powers of ε taken out of every logarithm."""

    def log(argument: sp.Expr) -> sp.Expr:
        x = field.reduced(field(argument))
        power = valuation(x)
        return sp.log((x / field(EPSILON) ** power).expr) - power * LOG_SIZE / 2

    expression = expression.xreplace({symbols.n: EPSILON**-2}).replace(
        lambda x: x.is_Pow and not x.exp.is_Rational and x.base.has(EPSILON), lambda x: sp.exp(x.exp * sp.log(x.base))
    )
    expression = expression.replace(lambda x: isinstance(x, sp.log) and x.has(EPSILON), lambda x: log(x.args[0]))
    return field.reduced(field(expression))


def hazards(formula: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, str]]:
    """Each part that is not smooth everywhere, with an expression that must be "positive" or "nonzero" for it."""
    for node in sp.postorder_traversal(formula):
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node, node.base, "nonzero" if node.exp.is_Integer else "positive"
        elif isinstance(node, (sp.log, *_GAMMAS)):
            yield node, node.args[-1], "positive"
        elif isinstance(node, logit):
            yield node, node.args[0] * (1 - node.args[0]), "positive"
        elif isinstance(node, sp.tan):
            yield node, sp.cos(node.args[0]), "nonzero"


class Germ:
    """A formula near the limits of its arguments. ``scaled`` puts growing variables in terms of the arguments."""

    def __init__(
        self, field: Field, formula: sp.Expr, limits: Mapping[sp.Symbol, Ratio], scaled: Mapping[sp.Symbol, sp.Expr]
    ) -> None:
        self.field, self._scaled = field, scaled
        self.arguments = [*limits, EPSILON]
        self._limits = {**limits, EPSILON: field(0)}
        self.conditions: list[Condition] = []
        self._formula = formula
        try:
            smooth = with_steps(formula.xreplace(_ASIDE), self._leading).xreplace(_BACK)
            self.smooth = smooth
            for node, inner, must_be in hazards(smooth):
                message = (
                    f"{node} is not smooth at the limit point unless the limit of {inner} is {must_be}, so there is "
                    "no power series; change the law or the formula."
                )
                self.conditions.append(Condition(self._leading(inner), must_be, message))
                self.conditions[-1].require({}, NoExpansionError)
            whole = in_epsilon(field, smooth.xreplace(scaled))
        except ZeroDivisionError:
            raise self._singular() from None
        except NoExpansionError as error:
            raise NoExpansionError(str(error).replace("exact or simulate", "simulate")) from None
        self.pole = max(-valuation(whole), 0)
        if self.pole > _MAX_POLE:
            raise NoExpansionError(f"{formula} grows with n; divide it by {symbols.n ** sp.Rational(self.pole, 2)}.")
        self.function = whole * field(EPSILON) ** self.pole

    def _leading(self, x: sp.Expr) -> sp.Expr:
        """The limit of x over its own power of n."""
        value = in_epsilon(self.field, x.xreplace(_BACK).xreplace(self._scaled))
        return self.field.reduced((value / self.field(EPSILON) ** valuation(value)).subs(self._limits)).expr

    def branches(self) -> list[Branch]:
        """The formula beyond each of its kinks."""
        found = branches(self._formula.xreplace(_ASIDE), self._leading)
        return [Branch(*(x.xreplace(_BACK) for x in (b.test, b.expanded, b.beyond))) for b in found]

    def _singular(self) -> NoExpansionError:
        return NoExpansionError(
            f"{self._formula} has a pole, or a function of something that grows with n, at the limit point; "
            "write it so that each function's argument has a finite limit."
        )

    def derivatives(self, power: int) -> Callable[[Sequence[int]], Ratio]:
        """The derivatives at the limit of a power of the smooth part, by their counts for each of ``arguments``."""

        @functools.cache
        def derived(counts: tuple[int, ...]) -> Ratio:
            if not any(counts):
                return self.function**power
            i = max(i for i, count in enumerate(counts) if count)
            return derived((*counts[:i], counts[i] - 1, *counts[i + 1 :])).diff(self.arguments[i])

        @functools.cache
        def at_limit(counts: tuple[int, ...]) -> Ratio:
            try:
                return self.field.reduced(derived(counts).subs(self._limits))
            except ZeroDivisionError:
                raise self._singular() from None

        return lambda counts: at_limit(tuple(counts))


@dataclass(frozen=True)
class SmoothStatistic(Statistic):
    """What functions of sample means and of named variables share: all but the law of the arguments."""

    text: str
    expression: sp.Expr

    @property
    def name(self) -> str:
        return self.text

    @abstractmethod
    def germ(self) -> Germ:
        """The formula near its limit, in a new field."""

    @abstractmethod
    def conditions(self) -> Iterator[Condition]:
        """What the laws ask of their parameters."""

    @abstractmethod
    def expected(self, germ: Germ, power: int, degree: int) -> list[Ratio]:
        """The coefficients of 1, ε, ..., ε^degree in the mean of a power of the germ's smooth part."""

    @property
    @abstractmethod
    def degrees(self) -> dict[sp.Symbol, int | None]:
        """The random arguments. Each has the number of powers of 1/n that it adds to a mean, if that is finite."""

    @abstractmethod
    def spread(self, argument: sp.Symbol, point: Mapping[str, sp.Rational]) -> Spread:
        """How far a random argument strays at the point's n."""

    @property
    def last_order(self) -> int | None:
        degrees, pieces = self.degrees, sp.fraction(sp.together(self.germ().smooth))
        if (
            None in degrees.values()
            or pieces[1].has(*degrees)
            or not all(x.is_polynomial(*degrees, symbols.n) for x in pieces)
        ):
            return None
        weighted = pieces[0].xreplace({x: x**degree for x, degree in degrees.items()})
        return int(sp.total_degree(weighted, *degrees) + 2 * sp.degree(pieces[1], symbols.n))

    def kinks_in_reach(self, point: Mapping[str, sp.Rational], degree: int, slack: float) -> Iterator[float]:
        if self.expression.has(*ROUGH):
            spreads = {argument: self.spread(argument, point) for argument in self.degrees}
            constants = {x: point[x.name] for x in self.expression.free_symbols - set(spreads)}
            yield from (missed(branch, spreads, constants, degree, slack) for branch in self.germ().branches())

    def require(self, point: Mapping[str, sp.Rational]) -> None:
        for condition in self.conditions():
            condition.require(point)
        for x in self.parameters:
            if x.name in point and (broken := failing_assumptions(point[x.name], **x.assumptions0)):
                wanted = next(key for key in ("positive", "negative", "integer", *broken) if key in broken)
                raise InputError(f"{x} was derived with {wanted}={x.assumptions0[wanted]}; choose another value.")
        for condition in _smoothness(self):
            condition.require(point, NoExpansionError)

    def mean(self, order: int) -> tuple[sp.Expr, ...]:
        return tuple(map(tidy, self._moment(self.germ(), 1, order)))

    def squared_error(self, order: int, *, centred: bool) -> tuple[sp.Expr, ...]:
        """E f² - (E f)² or E f² - 2 θ E f + θ², for the limit θ of E f."""
        germ = self.germ()
        first, second = self._moment(germ, 1, order), self._moment(germ, 2, order)
        other = first if centred else [first[0], *[germ.field(0)] * order]
        rest = [2 * a - b for a, b in zip(first, other, strict=True)]
        return tuple(
            tidy(second[k] - germ.field.sum(other[j] * rest[k - j] for j in range(k + 1))) for k in range(order + 1)
        )

    def _moment(self, germ: Germ, power: int, order: int) -> list[Ratio]:
        """The half power after the last term is looked at too, since the remainder is said to be O(n^-(order+1))."""
        if order > self.max_order:
            raise InputError(f"order={order} is past the limit of {self.max_order} here; lower it.")
        pole, field = germ.pole * power, germ.field
        what = f"The mean of {self.text}" if power == 1 else f"The mean square of {self.text}"
        terms = [field.reduced(term) for term in self.expected(germ, power, 2 * order + pole + 1)]
        for k, term in enumerate(terms, -pole):
            logarithmic = bool(term.atoms_with(LOG_SIZE))
            if term and (k < 0 or k % 2 or logarithmic):
                shown = tidy(term).xreplace({LOG_SIZE: sp.log(symbols.n)}) * symbols.n ** sp.Rational(-k, 2)
                if k < 0:
                    divisor = symbols.n ** sp.Rational(-k, 2 * power)
                    raise NoExpansionError(f"{what} grows with n, as {shown}; divide the formula by {divisor}.")
                raise NoExpansionError(
                    f"{what} has the term {shown}, so it is no power series in 1/n; take that term out of the formula."
                )
        if germ.function.atoms_with(LOG_SIZE):
            raise NoExpansionError(f"{what} has terms in log(n), so it is no power series in 1/n; take them out.")
        return terms[pole::2]


@functools.lru_cache(maxsize=128)
def _smoothness(statistic: SmoothStatistic) -> tuple[Condition, ...]:
    return tuple(statistic.germ().conditions)


def central_radius(cumulant: Callable[[int], float], power: int) -> float:
    """The root of an even central moment, from the cumulants."""
    moment = Moments(lambda powers: cumulant(powers[0]) * (powers[0] > 1), 1.0).moment((power,))
    return float(max(moment, 0) ** (1 / power))
