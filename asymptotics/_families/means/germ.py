"""A smooth function of n and of a few random arguments, each of which has a limit.

With ε = n^(-1/2), the function is written as g(arguments, ε)/ε^pole for a g that is smooth at the limit. The delta
method expands E g, with ε as one more argument, and whatever is no whole power of 1/n is refused by name.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence

import sympy as sp

from asymptotics._algebra import symbols
from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.piecewise import with_steps
from asymptotics._algebra.special import dzeta, logit, qnorm
from asymptotics._algebra.stirling import by_stirling
from asymptotics._expansion.reach import Branch, branches
from asymptotics._families.means.laws import Condition
from numeric.errors import NoExpansionError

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

    expression = by_stirling(expression.xreplace({symbols.n: EPSILON**-2}), EPSILON).replace(
        lambda x: x.is_Pow and not x.exp.is_Rational and x.base.has(EPSILON), lambda x: sp.exp(x.exp * sp.log(x.base))
    )
    expression = expression.replace(lambda x: isinstance(x, sp.log) and x.has(EPSILON), lambda x: log(x.args[0]))
    return field.reduced(field(expression))


def hazards(formula: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr, str]]:
    """Each part that is not smooth everywhere, with an expression that must be "positive" or "nonzero" for it."""
    for node in sp.postorder_traversal(formula):
        if (node.is_Pow or isinstance(node, sp.log)) and isinstance(node.args[0], sp.gamma):
            continue  # It is positive where its own argument is.
        if node.is_Pow and not (node.exp.is_Integer and node.exp > 0):
            yield node, node.base, "nonzero" if node.exp.is_Integer else "positive"
        elif isinstance(node, (sp.log, sp.zeta, *_GAMMAS)):
            yield node, node.args[-1], "positive"
        elif isinstance(node, logit | qnorm):
            yield node, node.args[0] * (1 - node.args[0]), "positive"
        elif isinstance(node, sp.asin | sp.acos | sp.atanh):
            yield node, 1 - node.args[0] ** 2, "positive"
        elif isinstance(node, sp.acosh | dzeta):
            yield node, node.args[-1] - 1, "positive"
        elif isinstance(node, sp.tan):
            yield node, sp.cos(node.args[0]), "nonzero"


class Germ:
    """A formula near the limits of its arguments. ``scaled`` puts growing variables in terms of the arguments."""

    def __init__(
        self, field: Field, formula: sp.Expr, limits: Mapping[sp.Symbol, Ratio], scaled: Mapping[sp.Symbol, sp.Expr]
    ) -> None:
        self.field, self._scaled = field, scaled
        self.arguments = [*limits, EPSILON]
        self.limits = {**limits, EPSILON: field(0)}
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
            raise self.singular() from None
        except NoExpansionError as error:
            raise NoExpansionError(str(error).replace("exact or simulate", "simulate")) from None
        self.pole = max(-valuation(whole), 0)
        if self.pole > _MAX_POLE:
            raise NoExpansionError(f"{formula} grows with n; divide it by {symbols.n ** sp.Rational(self.pole, 2)}.")
        self.function = whole * field(EPSILON) ** self.pole

    def _leading(self, x: sp.Expr) -> sp.Expr:
        """The limit of x over its own power of n."""
        value = in_epsilon(self.field, x.xreplace(_BACK).xreplace(self._scaled))
        return self.field.reduced((value / self.field(EPSILON) ** valuation(value)).subs(self.limits)).expr

    def branches(self) -> list[Branch]:
        """The formula beyond each of its kinks."""
        found = branches(self._formula.xreplace(_ASIDE), self._leading)
        return [Branch(*(x.xreplace(_BACK) for x in (b.test, b.expanded, b.beyond))) for b in found]

    def singular(self) -> NoExpansionError:
        return NoExpansionError(
            f"{self._formula} has a pole, or a function of something that grows with n, at the limit point; "
            "write it so that each function's argument has a finite limit."
        )


def derivatives(germs: Sequence[Germ]) -> Callable[[Sequence[int]], Ratio]:
    """The derivatives at the limit of the product of the germs' smooth parts, by their counts for each argument."""
    first = germs[0]

    @functools.cache
    def derived(counts: tuple[int, ...]) -> Ratio:
        if not any(counts):
            return product(first.field, (germ.function for germ in germs))
        i = max(i for i, count in enumerate(counts) if count)
        return derived((*counts[:i], counts[i] - 1, *counts[i + 1 :])).diff(first.arguments[i])

    @functools.cache
    def at_limit(counts: tuple[int, ...]) -> Ratio:
        try:
            return first.field.reduced(derived(counts).subs(first.limits))
        except ZeroDivisionError:
            raise first.singular() from None

    return lambda counts: at_limit(tuple(counts))
