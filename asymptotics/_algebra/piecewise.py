"""Steps and kinks of a formula: where they lie, and the smooth pieces between them."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.special import Phi, logit, qnorm
from asymptotics._algebra.symbols import w
from asymptotics._algebra.tagged import Constant, sign_of
from numeric.errors import InputError, NoExpansionError, UnsupportedError

MAX_KINKS = 8
ROUGH = (sp.Abs, sp.sign, sp.Heaviside, sp.Min, sp.Max)
_RISING: dict[Any, tuple[Any, Any, Any]] = {
    Phi: (qnorm, 0, 1),
    sp.atan: (sp.tan, -sp.pi / 2, sp.pi / 2),
    sp.asinh: (sp.sinh, None, None),
}
"""Increasing functions, each with its inverse and the ends of its range."""


@dataclass(frozen=True)
class _Switch:
    """A rough function, which equals ``above`` where ``test`` is positive and ``below`` where it is negative."""

    node: sp.Expr
    test: sp.Expr
    above: sp.Expr
    below: sp.Expr

    def resolved(self, expression: sp.Expr, sign: int) -> sp.Expr:
        return expression.xreplace({self.node: self.above if sign > 0 else self.below})


def require_smooth(expression: sp.Expr, arguments: Iterable[sp.Symbol], what: str, known: str = "") -> None:
    """Refuse a step or kink in any of the arguments. ``known`` adds to the remedy, with {} for the argument."""
    for kink in sp.ordered(expression.atoms(*ROUGH)):
        if moving := [argument.name for argument in arguments if kink.has(argument)]:
            raise NoExpansionError(
                f"{what} has a kink or step in {moving[0]}, at {kink}, so there is no power series in 1/n; "
                f"smooth it{known.format(moving[0])}."
            )


def _innermost(expression: sp.Expr) -> _Switch | None:
    """Return a step or kink that has no other inside it, or None if the expression is smooth."""
    nodes = expression.atoms(*ROUGH)
    if len(nodes) > MAX_KINKS:
        raise InputError(f"The formula has {len(nodes)} steps and kinks; the limit is {MAX_KINKS}.")
    for node in sorted(nodes, key=sp.default_sort_key):
        if not any(arg.has(*ROUGH) for arg in node.args):
            x = node.args[0]
            if isinstance(node, sp.Min | sp.Max):
                y, others = node.args[1], node.args[2:]
                test = x - y if isinstance(node, sp.Max) else y - x
                return _Switch(node, test, node.func(x, *others), node.func(y, *others))
            above, below = {sp.Abs: (x, -x), sp.sign: (1, -1), sp.Heaviside: (1, 0)}[node.func]
            return _Switch(node, x, sp.S(above), sp.S(below))
    return None


def _logarithm(level: sp.Expr) -> sp.Expr:
    """Return log(level). The log of the odds q/(1 - q) of a constant is written logit(q)."""
    for constant in level.atoms(Constant):
        for sign in (1, -1):
            if sp.cancel(level**sign - constant / (1 - constant)) == 0:
                return sign * logit(constant)
    return sp.log(level)


def _sign_changes(test: sp.Expr) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """Return the values of w at which ``test`` changes sign, and factors whose product has its sign for large w."""
    constant, factors = Field()(test).factors()
    roots, signs = [], [constant]
    for factor, power in factors:
        if power % 2 == 0 or factor.expr.is_positive:
            continue
        atoms = factor.atoms_with(w)
        if not atoms:
            signs.append(factor.expr)
            continue
        atom, parts = atoms[0], factor.powers(atoms[0])
        level = -(parts[0] / parts[1]).expr if set(parts) == {0, 1} else sp.S.Zero
        if isinstance(atom, sp.exp):
            line = atom.args[0] - _logarithm(level)
        elif atom.func in _RISING and len(atoms) == 1 and max(parts) == 1:
            inverse, low, high = _RISING[atom.func]
            sides = {1} if low is None else {sign_of(level - low), sign_of(high - level)}
            if sides != {1} and (-1 in sides or level in (low, high)):  # The level is never reached.
                signs += [parts[1].expr, low + high - 2 * level]
                continue
            line = atom.args[0] - inverse(level) if sides == {1} else sp.zoo
        else:
            line = atom - level
        if len(atoms) > 1 or max(parts) > 1 or line.diff(w).has(w) or line.has(sp.I, sp.zoo):
            raise UnsupportedError(f"Cannot locate where {test} changes sign; write the step or kink as linear in w.")
        roots.append(sp.expand(-line.subs(w, 0) / line.diff(w)))
        signs += [parts[1].expr, line.diff(w)]
    return roots, signs


def kinks(expression: sp.Expr) -> tuple[set[sp.Expr], bool]:
    """Every value of w at which the formula may jump or bend, and whether it is constant in w between them."""
    if not expression.has(w):
        return set(), True
    switch = _innermost(expression)
    if switch is None:
        return set(), False
    (above, flat_above), (below, flat_below) = (kinks(switch.resolved(expression, sign)) for sign in (1, -1))
    return {*_sign_changes(switch.test)[0], *above, *below}, flat_above and flat_below


def with_steps(
    expression: sp.Expr, at_limit: Callable[[sp.Expr], sp.Expr], named: Callable[[sp.Expr], str] = str
) -> sp.Expr:
    """Rewrite the formula, near its limit point, as a sum of smooth functions times steps ``Heaviside(w - c)``.

    In that form it can be differentiated: a moving step gives a point mass times a smooth function. A refusal
    calls a kink what ``named`` does.
    """

    def sign(x: sp.Expr, node: sp.Expr) -> int:
        limit = at_limit(x)
        if found := sign_of(limit):
            return found
        where = "at the limit point" if limit == 0 else "that lies at the limit point for some settings"
        raise NoExpansionError(f"{named(node)} has a kink {where}, so there is no power series; use exact or simulate.")

    def step(end: sp.Expr) -> sp.Expr:
        return sp.Heaviside(w - end, evaluate=False) if end.is_infinite is not True else sp.S(int(end == -sp.oo))

    def at_most(a: sp.Expr, b: sp.Expr, node: sp.Expr) -> bool:
        if a.is_infinite or b.is_infinite:
            return bool(a == -sp.oo or b == sp.oo)
        return a == b or sign(b - a, node) > 0

    def split(piece: sp.Expr, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
        switch = _innermost(piece)
        if switch is None:
            return piece * (step(lower) - step(upper))
        roots, signs = _sign_changes(switch.test)
        side = sp.prod(sign(factor, switch.node) for factor in signs)
        for root in roots:
            if at_most(upper, root, switch.node):
                side = -side
            elif not at_most(root, lower, switch.node):
                return split(piece, lower, root) + split(piece, root, upper)
        return split(switch.resolved(piece, side), lower, upper)

    return sp.Add(*(split(term, -sp.oo, sp.oo) for term in sp.Add.make_args(expression)))


def stepwise_term(
    formula: sp.Expr, variables: Collection[sp.Symbol], discrete: Collection[sp.Symbol] = ()
) -> sp.Expr | None:
    """Find a term that changes with the variables only by steps, or only with the ``discrete`` ones, if there is one.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> stepwise_term(x + 2 * sp.sign(x), [x]), stepwise_term(x * sp.Heaviside(x), [x])
    (sign(x), None)
    """
    if not discrete and not formula.has(*ROUGH):
        return None
    for product in sp.Add.make_args(sp.expand_mul(formula)):
        term = product.as_independent(*variables, as_Add=False)[1]
        pieces = term.replace(sp.Abs, lambda x: x * sp.sign(x))  # This shows abs(x)/x to be a step.
        smooth = pieces.xreplace({step: sp.Dummy() for step in pieces.atoms(sp.Heaviside, sp.sign)})
        if term.has(*variables) and not smooth.has(*(x for x in variables if x not in discrete)):
            return term
    return None
