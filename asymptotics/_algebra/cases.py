"""A formula that is given by cases, as a sum of steps."""

from collections.abc import Collection, Sequence

import sympy as sp

from numeric.errors import InputError

Condition = tuple[str, sp.Expr] | None
"""A relation, such as "<=", and the left side less the right. None always holds."""

_SIDES = {"<": -1, "<=": -1, ">": 1, ">=": 1}


def by_cases(cases: Sequence[tuple[sp.Expr, Condition]], whole: Collection[sp.Symbol]) -> sp.Expr:
    """The value of the first case whose condition holds. The symbols in ``whole`` take only whole values.

    >>> x = sp.Symbol("x", real=True)
    >>> by_cases([(x, ("<=", x - 2)), (sp.S.Zero, None)], [x])
    x*Heaviside(5/2 - x)
    """
    (value, condition), *others = cases
    if condition is None:
        return value
    if not others:
        raise InputError("The last case of Piecewise must have the condition True.")
    holds = _indicator(*condition, whole)
    return holds * value + (1 - holds) * by_cases(others, whole)


def _indicator(relation: str, gap: sp.Expr, whole: Collection[sp.Symbol]) -> sp.Expr:
    """A tie has no chance unless a whole variable is compared. Its step is then put between two of its values."""
    if gap.free_symbols.isdisjoint(whole):
        if relation not in _SIDES:
            raise InputError("Only a discrete observation can be equal to something; use < or >, or discrete=True.")
        return sp.Heaviside(_SIDES[relation] * gap)
    if not (
        gap.is_polynomial() and gap.free_symbols <= set(whole) and all(c.is_Rational for c in gap.as_poly().coeffs())
    ):
        raise InputError("Compare a discrete observation with a number, as in Eq(x, 0) or x < 3.")
    scaled = gap.as_poly().clear_denoms()[1].as_expr()
    if relation in _SIDES:
        return sp.Heaviside(_SIDES[relation] * scaled + (sp.S.Half if "=" in relation else -sp.S.Half))
    equal = sp.Heaviside(scaled + sp.S.Half) * sp.Heaviside(sp.S.Half - scaled)
    return equal if relation == "==" else 1 - equal
