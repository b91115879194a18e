"""Mass functions that treat a few values apart, as a zero-inflated law treats zero."""

import sympy as sp

_MOST = 8


def by_exceptions(log_mass: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """The log-mass as its usual form, plus an indicator times a constant for each value that departs from it.

    The departures are those of 0^x, and of steps in x near the lower end. However they were spelled, the scores are
    then linear in the indicators.
    """
    steps = [node for node in log_mass.atoms(sp.Heaviside, sp.sign, sp.Pow) if _place(node, x) is not None]
    if not steps or not lower.is_Integer or not (upper - lower - _MOST).is_extended_positive:
        return log_mass
    near = [step for step in steps if _place(step, x) < lower + _MOST]
    *table, beyond = ({step: step.subs(x, lower + k) for step in near} for k in range(_MOST + 1))
    usual, parts = log_mass.xreplace(beyond), []
    for k, own in enumerate(table):
        if (gap := log_mass.xreplace(own).subs(x, lower + k) - usual.subs(x, lower + k)) != 0:
            parts.append(sp.Heaviside(sp.S.Half - (abs(x - lower - k) if k else x - lower)) * gap)
    return log_mass if (found := sp.Add(usual, *parts)).has(sp.nan, sp.zoo, sp.oo, -sp.oo) else found


def _place(node: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """Where a step, or a power of zero, in a line changes its value."""
    line = node.args[0] if not node.is_Pow else node.exp if node.base == 0 else sp.S.Zero
    if line.free_symbols != {x} or line.diff(x).has(x) or not line.is_polynomial(x):
        return None
    return -line.subs(x, 0) / line.diff(x)
