"""Mass functions that treat a few values apart, as a zero-inflated law treats zero."""

import sympy as sp

_MOST, _FARTHEST = 8, 1000


def by_exceptions(log_mass: sp.Expr, x: sp.Symbol, lower: sp.Expr, upper: sp.Expr) -> sp.Expr:
    """The log-mass as its usual form, plus an indicator times a constant for each value that departs from it.

    The departures are those of steps in x, if they are few. However they were spelled, the scores are then linear in
    the indicators.
    """
    lines = {step: step.args[0] for step in log_mass.atoms(sp.Heaviside, sp.sign) if step.free_symbols == {x}}
    places = {step: -u.subs(x, 0) / u.diff(x) for step, u in lines.items() if u.is_polynomial(x) and not u.diff(x, 2)}
    if not places or not lower.is_Integer or max(places.values()) > lower + _FARTHEST:
        return log_mass
    values = range(lower, max(sp.floor(max(places.values())) + 1, lower) + 1)
    *table, beyond = ({step: step.subs(x, value) for step in places} for value in values)
    apart = [(k, steps) for k, steps in zip(values, table, strict=False) if not (upper - k).is_extended_negative]
    usual = log_mass.xreplace(beyond)
    gaps = {k: (own - usual).subs(x, k) for k, steps in apart if (own := log_mass.xreplace(steps)) != usual}
    found = usual + sum(sp.Heaviside(sp.S.Half - (x - k if k == lower else abs(x - k))) * gaps[k] for k in gaps)
    return log_mass if len(gaps) > _MOST or found.has(sp.nan, sp.zoo, sp.oo, -sp.oo) else found
