"""Rewrites a formula that is given by cases as a sum of steps."""

from collections.abc import Sequence

import sympy as sp

from numeric.errors import InputError

Condition = tuple[str, sp.Expr] | None
"""A relation, such as "<=", with the left side minus the right. None is the condition that always holds."""

_SIDES = {"<": -1, "<=": -1, ">": 1, ">=": 1}


def by_cases(cases: Sequence[tuple[sp.Expr, Condition]], variable: str, *, whole: bool) -> sp.Expr:
    """Return, in Heaviside steps, the value of the first case whose condition on ``variable`` holds.

    ``whole`` says that the variable takes only whole values.

    >>> x = sp.Symbol("x", real=True)
    >>> by_cases([(x, ("<=", x - 2)), (sp.S.Zero, None)], "x", whole=True)
    x*Heaviside(5/2 - x)
    """
    (value, condition), *others = cases
    if condition is None:
        return value
    if not others:
        raise InputError("The last case of Piecewise must have the condition True.")
    if variable not in (symbol.name for symbol in condition[1].free_symbols):
        raise InputError(f"Each condition of Piecewise must be about the observation {variable}.")
    holds = _indicator(*condition, whole)
    return holds * value + (1 - holds) * by_cases(others, variable, whole=whole)


def _indicator(relation: str, gap: sp.Expr, whole: bool) -> sp.Expr:
    """Return the indicator of a condition. For a whole variable, the step is put between two of its values."""
    if not whole:
        if relation not in _SIDES:
            raise InputError("Only a discrete observation can be equal to something; use < or >, or discrete=True.")
        return sp.Heaviside(_SIDES[relation] * gap)
    if len(gap.free_symbols) > 1 or not gap.is_polynomial() or not all(c.is_Rational for c in gap.as_poly().coeffs()):
        raise InputError("Compare a discrete observation with a number, as in Eq(x, 0) or x < 3.")
    scaled = gap.as_poly().clear_denoms()[1].as_expr()
    if relation in _SIDES:
        return sp.Heaviside(_SIDES[relation] * scaled + (sp.S.Half if "=" in relation else -sp.S.Half))
    equal = sp.Heaviside(scaled + sp.S.Half) * sp.Heaviside(sp.S.Half - scaled)
    return equal if relation == "==" else 1 - equal


def power_of_zero(exponent: sp.Expr) -> sp.Expr:
    """Return 0^exponent for a whole variable, which is 1 where the exponent is 0, and 0 elsewhere."""
    return _indicator("==", exponent.args[0] if isinstance(exponent, sp.Abs) else exponent, True)
